"""Accuracy over a set of episodes, and how it differs between two runs, task by task."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from evaluator.causes import Cause, Stage
from evaluator.outcome import STAGES, Outcome, ending
from evaluator.pipeline.results import task_of
from evaluator.report.statistics import (
    SIGNIFICANCE,
    Interval,
    paired_interval,
    sign_test,
    wilson_interval,
)
from vakra_common.tasks import TaskKey

_MOST_UNDECIDED = 0.1  # of the tasks; with more, the rest are no fair sample
# No run could decide a task with one of these, so leaving it out favours neither.
_ABOUT_GOLD = {
    cause.name
    for cause in (Cause.no_gold, Cause.broken_gold, Cause.faulty_gold, Cause.gold_breaks_policy)
}

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Score:
    """Every task weighs the same, however many trials it had."""

    tasks: int
    episodes: int
    passed: int
    failed: int
    unfinished: int  # the failures that are at none of `stages`
    undecided: int
    accuracy: float  # undecided episodes count as no pass
    upper_bound: float  # they count as passes
    interval: Interval  # of `accuracy`
    stages: dict[Stage, int]

    @property
    def decided(self) -> int:
        return self.passed + self.failed


@dataclass(frozen=True)
class Flip:
    domain: str
    task_id: str
    before: str  # "pass", or how it failed most often: a stage, or "unfinished"
    after: str
    capability: int
    passed: tuple[int, int]  # before and after
    trials: tuple[int, int]  # those that were decided, before and after

    @property
    def change(self) -> float:
        """In the share of trials that passed."""
        return self.passed[1] / self.trials[1] - self.passed[0] / self.trials[0]


@dataclass(frozen=True)
class StageMove:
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
    undecided: int  # of `left_out`: both runs played them, and their gold is not the cause
    baseline_undecided_causes: dict[str, int]  # episodes, of the tasks that both played
    run_undecided_causes: dict[str, int]
    bounds: Interval  # of the difference, however the `undecided` tasks would have ended
    conclusive: bool  # False: too many are `undecided` for the other tasks to speak for the runs
    better: list[Flip]
    worse: list[Flip]
    moves: list[StageMove]


def score(outcomes: Sequence[Outcome]) -> Score:
    tasks = grouped(outcomes, task_of).values()
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    endings = Counter(map(ending, outcomes))
    accuracy = mean([pass_rate(trials) for trials in tasks])
    return Score(
        tasks=len(tasks),
        episodes=len(outcomes),
        passed=verdicts["pass"],
        failed=verdicts["fail"],
        unfinished=endings["unfinished"],
        undecided=verdicts["undecided"],
        accuracy=accuracy,
        upper_bound=mean([mean([t.verdict != "fail" for t in trials]) for trials in tasks]),
        interval=wilson_interval(accuracy, len(tasks)),
        stages={stage: endings[stage] for stage in STAGES},
    )


def compare(baseline: Sequence[Outcome], other: Sequence[Outcome]) -> Comparison:
    """Compare the episodes of two runs on one split."""
    before, after = _decided(baseline), _decided(other)
    flips = task_flips(baseline, other)
    changes = {task: flip.change for task, flip in flips.items()}
    better = [flips[task] for task, change in changes.items() if change > 0]
    worse = [flips[task] for task, change in changes.items() if change < 0]
    moves = Counter((f.before, f.after) for f in flips.values() if f.before != f.after)
    p_value = sign_test(len(better), len(worse))
    shared = _tasks_with_gold(baseline) & _tasks_with_gold(other)
    undecided = shared - changes.keys()
    ranges = [(change, change) for change in changes.values()]
    for task in undecided:
        (least, most), (low, high) = _rate_range(before.get(task)), _rate_range(after.get(task))
        ranges.append((low - most, high - least))
    lowest, highest = mean([low for low, _ in ranges]), mean([high for _, high in ranges])
    holds_anyway = p_value < SIGNIFICANCE and (lowest > 0 or highest < 0)
    return Comparison(
        baseline=baseline[0].run,
        run=other[0].run,
        split=other[0].split,
        tasks=len(changes),
        left_out=len({task_of(outcome) for outcome in (*baseline, *other)}) - len(changes),
        difference=mean(list(changes.values())),
        interval=paired_interval(list(changes.values())),
        p_value=p_value,
        significant=p_value < SIGNIFICANCE,
        undecided=len(undecided),
        baseline_undecided_causes=_undecided_causes(baseline, shared),
        run_undecided_causes=_undecided_causes(other, shared),
        bounds=(lowest, highest),
        conclusive=bool(changes)
        and (holds_anyway or len(undecided) <= _MOST_UNDECIDED * len(shared)),
        better=better,
        worse=worse,
        moves=[StageMove(*states, count) for states, count in moves.most_common()],
    )


def task_flips(baseline: Sequence[Outcome], other: Sequence[Outcome]) -> dict[TaskKey, Flip]:
    """Every task that was decided in both runs, whether or not it changed."""
    before, after = _decided(baseline), _decided(other)
    return {task: _flip(task, before[task], after[task]) for task in before if task in after}


def _decided(outcomes: Sequence[Outcome]) -> dict[TaskKey, list[Outcome]]:
    return grouped((outcome for outcome in outcomes if outcome.verdict != "undecided"), task_of)


def _tasks_with_gold(outcomes: Sequence[Outcome]) -> set[TaskKey]:
    return {task_of(outcome) for outcome in outcomes if outcome.undecided_cause not in _ABOUT_GOLD}


def _undecided_causes(outcomes: Sequence[Outcome], tasks: set[TaskKey]) -> dict[str, int]:
    causes = (o.undecided_cause for o in outcomes if o.undecided_cause and task_of(o) in tasks)
    return dict(Counter(causes).most_common())


def _rate_range(decided: list[Outcome] | None) -> Interval:
    return (pass_rate(decided), pass_rate(decided)) if decided else (0.0, 1.0)


def _flip(task: TaskKey, before: list[Outcome], after: list[Outcome]) -> Flip:
    was, now = (sum(trial.verdict == "pass" for trial in trials) for trials in (before, after))
    states, trials = (_state(before), _state(after)), (len(before), len(after))
    return Flip(task.domain, task.id, *states, task.capability, (was, now), trials)


def _state(trials: list[Outcome]) -> str:
    failures = Counter(ending(trial) for trial in trials if trial.verdict == "fail")
    return failures.most_common(1)[0][0] if failures else "pass"


def pass_rate(trials: Sequence[Outcome]) -> float:
    return mean([trial.verdict == "pass" for trial in trials])


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if values else 0.0


def by_run(outcomes: Iterable[Outcome]) -> dict[tuple[str, str | None], list[Outcome]]:
    """By run and split, without the episodes that are outside any task."""
    return grouped((o for o in outcomes if o.task_id is not None), lambda o: (o.run, o.split))


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], K]) -> dict[K, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return dict(groups)
