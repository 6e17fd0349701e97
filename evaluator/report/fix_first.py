"""Name the one cause that costs a run most: by repair where it was played, or else by count."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evaluator.causes import Cause, Stage
from evaluator.outcome import Outcome, cause_of
from evaluator.pipeline.results import task_of
from evaluator.report.repairs import Repairs, StageRepair
from evaluator.report.score import grouped
from evaluator.report.statistics import SIGNIFICANCE, sign_test
from vakra_common.errors import counted

_FEWEST_FAILED_TASKS = 5
_FEWEST_OF_ONE_CAUSE = 3


@dataclass(frozen=True)
class Example:
    episode_id: str
    task_id: str | None
    question: str | None
    reason: str


@dataclass(frozen=True, kw_only=True)
class FixFirst:
    stage: Stage | None  # None: the episodes are unfinished
    cause: str
    episodes: int
    meaning: str
    advice: str
    example: Example
    rests_on: Literal["counts", "repair"]


class Lead(NamedTuple):
    fix_first: FixFirst | None
    note: str | None  # why there is none, or how sure it is


def lead(outcomes: Sequence[Outcome], repairs: Repairs, by_stage: list[StageRepair]) -> Lead:
    # A cause that a label gave, or a later release, says nothing of what to change.
    known = Cause.__members__.keys() - {Cause.labelled.name}
    failures = [each for each in outcomes if each.verdict == "fail" and cause_of(each) in known]
    if not failures:
        is_clean = all(outcome.verdict != "fail" for outcome in outcomes)
        return Lead(None, "No episode failed." if is_clean else "No failure has a known cause.")
    causes = sorted(grouped(failures, _cause).values(), key=repairs.share, reverse=True)
    if _tasks(failures) < _FEWEST_FAILED_TASKS or _tasks(causes[0]) < _FEWEST_OF_ONE_CAUSE:
        return Lead(
            None,
            f"Too few episodes to tell. Play more tasks, until {_FEWEST_FAILED_TASKS} have failed "
            f"and {_FEWEST_OF_ONE_CAUSE} of those share a cause.",
        )
    if not by_stage:
        return Lead(_fix(causes[0], "counts"), _close_count(causes))
    measured = {each.stage for each in by_stage}
    if unplayed := sorted({f.stage for f in failures if f.stage and f.stage not in measured}):
        note = f"This rests on counts, as no failure at {' or '.join(unplayed)} was repaired."
        return Lead(_fix(causes[0], "counts"), note)
    return _by_repair(causes, repairs, by_stage)


def _by_repair(causes: list[list[Outcome]], repairs: Repairs, by_stage: list[StageRepair]) -> Lead:
    best, *others = by_stage
    own = [cause for cause in causes if cause[0].stage == best.stage]
    if causes[0][0].stage is None and repairs.share(causes[0]) > best.gain:
        note = "These episodes cannot be repaired, and they outweigh what any repair gained."
        return Lead(_fix(causes[0], "counts"), note)
    if best.gain <= 0 or not own:
        note = "This rests on counts, as no repair of one stage alone did better than its control."
        return Lead(_fix(causes[0], "counts"), note)
    failures = max(own, key=repairs.gain)
    doubts = []
    if best.interval[0] <= 0:
        is_partial = any(0 < each.played < each.episodes for each in by_stage)
        remedy = "Repair the other failures" if is_partial else "Play more tasks"
        doubts.append(f"The gain is within noise. {remedy} to be sure.")
    if others and others[0].gain > 0 and others[0].gain >= best.interval[0]:
        doubts.append(_runner_up(others[0].stage))
    mended = list(filter(repairs.is_mended, failures))
    return Lead(_fix(failures, "repair", mended), " ".join(doubts) or None)


def _close_count(causes: list[list[Outcome]]) -> str | None:
    first, *others = causes
    if not others or sign_test(_tasks(first), _tasks(others[0])) < SIGNIFICANCE:
        return None
    return _runner_up(f"{cause_of(others[0][0])} ({counted(len(others[0]), 'episode')})")


def _runner_up(name: str) -> str:
    return f"Next comes {name}, and the gap is within noise."


def _fix(
    failures: list[Outcome], rests_on: Literal["counts", "repair"], mended: Sequence[Outcome] = ()
) -> FixFirst:
    stage, name = _cause(failures[0])
    plainest = min(mended or failures, key=lambda f: (bool(f.gold_warnings), f.hops or 0))
    return FixFirst(
        stage=stage,
        cause=name,
        episodes=len(failures),
        meaning=Cause[name].value.meaning,
        advice=Cause[name].value.advice,
        example=Example(plainest.episode_id, plainest.task_id, plainest.question, plainest.reason),
        rests_on=rests_on,
    )


def _cause(failure: Outcome) -> tuple[Stage | None, str]:
    return failure.stage, str(cause_of(failure))


def _tasks(failures: Sequence[Outcome]) -> int:
    return len(set(map(task_of, failures)))
