"""The verdict on one episode, with what a report needs to explain it."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from domains.model import PolicyEffect, Vocabulary
from evaluator.causes import Bottleneck, Cause, Stage
from vakra_common.repairs import Repair, RepairOf

Verdict = Literal["pass", "fail", "undecided"]
ReadAs = Literal["value", "prose", "judge", "label"]
Reader = Literal["rules", "judge"]

STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(frozen=True)
class ShownCall:
    tool: str
    arguments: Any
    response: str  # a very long one is cut, and then ends by saying so
    error: str | None = None


@dataclass(frozen=True)
class ShownTurn:
    question: str
    answer: str | None


@dataclass(frozen=True)
class ShownMessage:
    role: str
    text: str = ""
    reasoning: str = ""
    calls: tuple[str, ...] = ()  # those that it asks for, as the model wrote them
    response_of: int | None = None  # the agent's call whose response it is, in place of `text`


@dataclass(frozen=True)
class Pairing:
    """One of gold's steps, and the agent's call that stands for it."""

    step: int  # from 1
    call: int | None = None  # from 1
    recovered: bool = False  # the agent got what the step is there for
    # The names of the arguments that differ, if it did not.
    call_arguments: tuple[str, ...] = ()
    step_arguments: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Break:
    """Where a failed episode first went wrong."""

    cause: str  # the name of a `Cause`
    bottleneck: Bottleneck | None = None
    step: int | None = None  # in gold's calls, from 1
    hop: int | None = None  # from 1
    call: int | None = None  # in the agent's calls, from 1
    expected: str | None = None
    actual: str | None = None
    expected_tool: str | None = None
    actual_tool: str | None = None


@dataclass(frozen=True)
class Finding:
    """The verdict itself: the fields of an `Outcome` that `verdicts/decide.py` decides."""

    verdict: Verdict
    reason: str
    stage: Stage | None = None
    first_break: Break | None = None
    undecided_cause: str | None = None

    @classmethod
    def passed(cls, reason: str) -> Self:
        return cls("pass", reason)

    @classmethod
    def failed(cls, cause: Cause, reason: str, *, at: Stage | None = None, **where: Any) -> Self:
        """`at` is for a cause that has several stages; `where` has the fields of its `Break`."""
        about = cause.value
        assert (about.stage or about.is_unfinished) and at in (
            None,
            about.stage,
            *about.other_stages,
        )
        found = Break(cause=cause.name, bottleneck=about.bottleneck, **where)
        return cls("fail", reason, at or about.stage, found)

    @classmethod
    def undecided(cls, cause: Cause, reason: str) -> Self:
        assert not (cause.value.stage or cause.value.is_unfinished)
        return cls("undecided", reason, undecided_cause=cause.name)


@dataclass(frozen=True)
class Label:
    """What `--labels` says of an episode, whether or not that overrules it."""

    expected: tuple[str, ...] = ()  # the acceptable endings; "fail" stands for any failure
    faulty_gold: bool = False
    note: str | None = None

    def accepts(self, ending: str) -> bool:
        is_failure = ending not in ("pass", "undecided")
        return ending in self.expected or (is_failure and "fail" in self.expected)


@dataclass(frozen=True, kw_only=True)
class Overruled(Finding):
    """Every field of an `Outcome` that a label replaced, so that it can be put back."""

    by: Reader  # which gave this verdict
    answer_read_as: ReadAs | None = None
    policy_failure: Literal["compliance", "compensatory"] | None = None
    refusal: Literal["right", "wrong"] | None = None
    funnel: int | None = None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    episode_id: str
    run: str
    domain: str
    task_id: str | None
    capability: int | None
    verdict: Verdict
    reason: str  # one line
    stage: Stage | None = None  # of a failure, unless the episode is unfinished
    first_break: Break | None = None
    undecided_cause: str | None = None  # the name of a `Cause`

    split: str | None = None
    question: str | None = None
    vocabulary: Vocabulary | None = None
    hops: int | None = None
    multi_source: bool = False
    tags: tuple[str, ...] = ()  # what the task tests
    policy: str | None = None
    policy_effect: PolicyEffect | None = None
    policy_failure: Literal["compliance", "compensatory"] | None = None
    refusal: Literal["right", "wrong"] | None = None
    # The benchmark's whole-trajectory funnel: how many of its four stages were passed in a row.
    funnel: int | None = None
    steps_recovered: float | None = None  # the share of gold's; None: no steps were replayed

    agent_calls: tuple[ShownCall, ...] = ()  # control calls left out
    gold_calls: tuple[ShownCall, ...] = ()
    alignment: tuple[Pairing, ...] = ()  # empty if the verdict needed no replay
    history: tuple[ShownTurn, ...] = ()  # the turns before `question`
    messages: tuple[ShownMessage, ...] = ()  # from the question on, if the trace has them
    answer: str | None = None
    answer_read_as: ReadAs | None = None  # None: there was no answer to read
    wrong_value: str | None = None  # a failure's answer, if it is a short value and not gold's
    gold_answer: str | None = None
    gold_warnings: tuple[str, ...] = ()  # why the compiler suspects gold
    unsupported_claims: tuple[str, ...] = ()
    judged: bool = False  # a model judge decided something
    # What the judge made of an episode that the rules alone pass.
    second_reading: Literal["upheld", "overturned"] | None = None
    label: Label | None = None
    overruled: Overruled | None = None
    repair: Repair | None = None  # how `vakra-run --repair` can mend its first break
    repair_of: RepairOf | None = None  # if set, it is no part of its run
    usage: dict[str, Any] | None = None
    seconds: float | None = None


def ending(outcome: Outcome | Finding) -> str:
    """The verdict and the stage in one word: "pass", a stage, "unfinished" or "undecided"."""
    return outcome.stage or ("unfinished" if outcome.verdict == "fail" else outcome.verdict)


def cause_of(outcome: Outcome) -> str | None:
    """The name of the `Cause` of a failure, or of an undecided episode."""
    return outcome.first_break.cause if outcome.first_break else outcome.undecided_cause


def suspicions(outcome: Outcome) -> tuple[str, ...]:
    """Gold's warnings, where gold could be why the episode failed."""
    return outcome.gold_warnings if outcome.stage not in (None, "policy") else ()


def broke_again(outcome: Outcome | Finding, repair_of: RepairOf | None) -> bool:
    """Whether a repaired episode failed at the mended stage, in another of gold's steps."""
    if not repair_of or repair_of.control or outcome.stage != repair_of.stage:
        return False
    return bool(outcome.first_break and outcome.first_break.step not in (None, *repair_of.steps))


def decided_by(outcome: Outcome) -> Reader:
    """Who gave the verdict of an episode that no label has overruled."""
    has_failed = outcome.undecided_cause == Cause.judge_failed.name
    return "judge" if outcome.judged or outcome.answer_read_as == "judge" or has_failed else "rules"
