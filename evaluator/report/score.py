"""Accuracy over a set of episodes."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar, get_args

from evaluator.causes import Stage
from evaluator.outcome import Outcome
from evaluator.pipeline.results import task_of
from evaluator.report.statistics import Interval, wilson_interval

STAGES: tuple[Stage, ...] = get_args(Stage)

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Score:
    """Every task weighs the same, however many trials it had."""

    tasks: int
    episodes: int
    passed: int
    failed: int
    undecided: int
    accuracy: float  # undecided episodes count as no pass
    upper_bound: float  # they count as passes
    interval: Interval  # of `accuracy`
    stages: dict[Stage, int]

    @property
    def decided(self) -> int:
        return self.passed + self.failed


def score(outcomes: Sequence[Outcome]) -> Score:
    tasks = grouped(outcomes, task_of).values()
    verdicts = Counter(outcome.verdict for outcome in outcomes)
    stages = Counter(outcome.stage for outcome in outcomes)
    accuracy = mean([pass_rate(trials) for trials in tasks])
    return Score(
        tasks=len(tasks),
        episodes=len(outcomes),
        passed=verdicts["pass"],
        failed=verdicts["fail"],
        undecided=verdicts["undecided"],
        accuracy=accuracy,
        upper_bound=mean([mean([t.verdict != "fail" for t in trials]) for trials in tasks]),
        interval=wilson_interval(accuracy, len(tasks)),
        stages={stage: stages[stage] for stage in STAGES},
    )


def pass_rate(trials: Sequence[Outcome]) -> float:
    return mean([trial.verdict == "pass" for trial in trials])


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values) if values else 0.0


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], K]) -> dict[K, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return dict(groups)
