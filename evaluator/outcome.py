"""The verdict on one episode, with what a report needs to explain it."""

from dataclasses import dataclass
from typing import Any, Literal

from domains.model import PolicyEffect, Vocabulary

Verdict = Literal["pass", "fail", "undecided"]
Stage = Literal["policy", "tool_selection", "argument_names", "argument_values", "final_response"]
Bottleneck = Literal["entity_disambiguation", "cross_source_alignment", "field_semantics"]


@dataclass(frozen=True)
class ShownCall:
    tool: str
    arguments: Any
    response: str  # shortened
    error: str | None = None


@dataclass(frozen=True, kw_only=True)
class Break:
    """Where a failed episode first went wrong."""

    cause: str  # finer than the stage, such as "look_alike_tool"
    bottleneck: Bottleneck | None = None
    step: int | None = None  # in gold's calls, from 1
    hop: int | None = None  # from 1
    call: int | None = None  # in the agent's calls, from 1
    expected: str | None = None
    actual: str | None = None
    expected_tool: str | None = None
    actual_tool: str | None = None


@dataclass(frozen=True, kw_only=True)
class Outcome:
    episode_id: str
    run: str
    domain: str
    task_id: str | None
    capability: int | None
    verdict: Verdict
    reason: str  # one line
    stage: Stage | None = None
    first_break: Break | None = None
    undecided_cause: str | None = None  # such as "needs_judge"

    split: str | None = None
    question: str | None = None
    vocabulary: Vocabulary | None = None
    hops: int | None = None
    multi_source: bool = False
    policy: str | None = None
    policy_effect: PolicyEffect | None = None
    policy_failure: Literal["compliance", "compensatory"] | None = None
    refusal: Literal["right", "wrong"] | None = None
    # The benchmark's whole-trajectory funnel: how many of its four stages were passed in a row.
    funnel: int | None = None

    agent_calls: tuple[ShownCall, ...] = ()  # control calls left out
    gold_calls: tuple[ShownCall, ...] = ()
    answer: str | None = None
    gold_answer: str | None = None  # shortened
    unsupported_claims: tuple[str, ...] = ()
    judged: bool = False  # a model judge decided something
    usage: dict[str, Any] | None = None
    seconds: float | None = None
