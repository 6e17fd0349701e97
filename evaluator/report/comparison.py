"""Two runs, task by task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from evaluator.outcome import Outcome
from evaluator.pipeline.results import TaskRef, task_of
from evaluator.report.score import grouped, mean, pass_rate
from evaluator.report.statistics import Interval, paired_interval, sign_test

_SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Flip:
    domain: str
    task_id: str | None
    before: str  # "pass", or the stage that failed most often
    after: str


@dataclass(frozen=True)
class Move:
    before: str
    after: str
    tasks: int


@dataclass(frozen=True, kw_only=True)
class Comparison:
    baseline: str
    run: str
    split: str | None
    tasks: int  # decided in both runs
    left_out: int  # in one run only, or undecided in either
    difference: float  # in accuracy, over `tasks`
    interval: Interval
    p_value: float
    significant: bool
    better: list[Flip]
    worse: list[Flip]
    moves: list[Move]


def compare(baseline: Sequence[Outcome], other: Sequence[Outcome]) -> Comparison:
    """Compare the episodes of two runs on one split."""
    before, after = _decided(baseline), _decided(other)
    changes = {t: pass_rate(after[t]) - pass_rate(before[t]) for t in before if t in after}
    flips = {t: Flip(t.domain, t.id, _state(before[t]), _state(after[t])) for t in changes}
    better = [flips[task] for task, change in changes.items() if change > 0]
    worse = [flips[task] for task, change in changes.items() if change < 0]
    moves = Counter((f.before, f.after) for f in flips.values() if f.before != f.after)
    p_value = sign_test(len(better), len(worse))
    return Comparison(
        baseline=baseline[0].run,
        run=other[0].run,
        split=other[0].split,
        tasks=len(changes),
        left_out=len({task_of(outcome) for outcome in (*baseline, *other)}) - len(changes),
        difference=mean(list(changes.values())),
        interval=paired_interval(list(changes.values())),
        p_value=p_value,
        significant=p_value < _SIGNIFICANCE,
        better=better,
        worse=worse,
        moves=[Move(*states, count) for states, count in moves.most_common()],
    )


def _decided(outcomes: Sequence[Outcome]) -> dict[TaskRef, list[Outcome]]:
    return grouped((outcome for outcome in outcomes if outcome.verdict != "undecided"), task_of)


def _state(trials: list[Outcome]) -> str:
    stages = Counter(trial.stage for trial in trials if trial.stage)
    return stages.most_common(1)[0][0] if stages else "pass"
