"""Every figure of a report. These records are the `summary` of `--json`, field for field."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any, get_args

from domains.model import PolicyEffect
from evaluator.causes import Bottleneck, Stage
from evaluator.outcome import STAGES, Outcome, ReadAs, ending, suspicions
from evaluator.pipeline.results import ExpectedTask, Results, task_of
from evaluator.report.disputes import Dispute, disputes
from evaluator.report.fix_first import FixFirst, lead
from evaluator.report.readers import LabelSummary, summarise_labels
from evaluator.report.repairs import Repairs, StageRepair
from evaluator.report.score import (
    Comparison,
    Score,
    by_run,
    compare,
    grouped,
    mean,
    pass_rate,
    score,
)
from evaluator.report.statistics import pass_all_k, pass_at_k

_CONFUSIONS = 10
_POLICY_CLASSES = ("no_policy", *get_args(PolicyEffect), "unknown")
_COSTS = ("prompt_tokens", "completion_tokens", "seconds")


@dataclass(frozen=True)
class Coverage:
    attempted: int
    tasks: int
    accuracy: float  # over all of `tasks`: what --fail-under tests


@dataclass(frozen=True)
class Leaderboard:
    """The benchmark's formula on our verdicts, so unofficial."""

    overall: float
    capabilities: dict[int, float]


@dataclass(frozen=True)
class Trials:
    k: int
    tasks: int  # those with at least k trials
    pass_at_k: float
    pass_all_k: float


@dataclass(frozen=True)
class CauseCount:
    stage: Stage
    cause: str
    episodes: int


@dataclass(frozen=True)
class Confusion:
    expected: str
    called: str
    episodes: int


@dataclass(frozen=True)
class Spread:
    """A quantity, over the episodes that reported it."""

    episodes: int
    total: float
    mean: float
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """One run on one split."""

    run: str
    split: str | None
    fix_first: FixFirst | None
    fix_first_note: str | None  # why there is none, or how sure it is
    repairs: list[StageRepair]
    score: Score
    coverage: Coverage
    leaderboard: Leaderboard
    by_capability: dict[int, Score]
    by_domain: dict[str, Score]
    by_vocabulary: dict[str, Score]
    by_hops: dict[int, Score]
    by_policy: dict[str, Score]
    by_tag: dict[str, Score]  # a task counts under each of its tags
    funnel: dict[str, int]  # "episodes", then how many got past each stage
    trials: list[Trials]
    causes: list[CauseCount]
    unfinished_causes: dict[str, int]
    undecided_causes: dict[str, int]
    bottlenecks: dict[str, int]
    confused_tools: list[Confusion]
    policy_failures: dict[str, int]
    refusals: dict[str, int]
    answers_read_as: dict[str, int]
    prose_passes: int  # the rules found gold's value in prose, and no judge read it
    judged: int
    second_readings: dict[str, int]
    labels: LabelSummary
    with_unsupported_claims: int
    failed_on_suspect_gold: int
    usage: dict[str, Spread]


@dataclass(frozen=True)
class Summary:
    episodes: int
    outside_tasks: int  # episodes with no task, which are in no run's figures
    runs: list[RunSummary]
    comparisons: list[Comparison]  # of each later run with the first
    disputed_gold: list[Dispute]
    problems: list[str]


def summarise(results: Results) -> Summary:
    outcomes = results.outcomes()
    groups = by_run(outcomes)
    unattempted: dict[tuple[str, str | None], list[ExpectedTask]] = {}
    for task in results.unattempted():
        unattempted.setdefault((task.run, task.split), []).append(task)
    played = by_run(results.repair_outcomes())
    keys = sorted({*groups, *unattempted}, key=lambda k: (results.runs.index(k[0]), k[1] or ""))
    baselines: dict[str | None, list[Outcome]] = {}
    comparisons = []
    for run, split in filter(groups.__contains__, keys):
        baseline = baselines.setdefault(split, groups[run, split])
        if baseline[0].run != run:
            comparisons.append(compare(baseline, groups[run, split]))
    return Summary(
        episodes=len(outcomes),
        outside_tasks=sum(outcome.task_id is None for outcome in outcomes),
        runs=[
            _summarise_run(*k, groups.get(k, []), played.get(k, []), unattempted.get(k, []))
            for k in keys
        ],
        comparisons=comparisons,
        disputed_gold=disputes(outcomes),
        problems=results.problems,
    )


def _summarise_run(
    run: str,
    split: str | None,
    outcomes: list[Outcome],
    repair_outcomes: list[Outcome],
    unattempted: list[ExpectedTask],
) -> RunSummary:
    tasks = list(grouped(outcomes, task_of).values())
    rates = [pass_rate(trials) for trials in tasks] + [0.0] * len(unattempted)
    breaks = [outcome.first_break for outcome in outcomes if outcome.first_break]
    undecided = [outcome.undecided_cause for outcome in outcomes]
    finished = [outcome for outcome in outcomes if ending(outcome) != "unfinished"]
    unfinished = [o.first_break.cause for o in outcomes if o.first_break and not o.stage]
    by_policy = _split_by(outcomes, policy_class)
    tags = sorted({tag for outcome in outcomes for tag in outcome.tags})
    repairs = Repairs(outcomes, repair_outcomes)
    by_stage = repairs.by_stage()
    fix_first, note = lead(outcomes, repairs, by_stage)
    return RunSummary(
        run=run,
        split=split,
        fix_first=fix_first,
        fix_first_note=note,
        repairs=by_stage,
        score=score(outcomes),
        coverage=Coverage(len(tasks), len(rates), mean(rates)),
        leaderboard=_leaderboard(tasks, unattempted),
        by_capability=_split_by(outcomes, lambda outcome: outcome.capability),
        by_domain=_split_by(outcomes, lambda outcome: outcome.domain),
        by_vocabulary=_split_by(outcomes, lambda outcome: outcome.vocabulary),
        by_hops=_split_by(outcomes, lambda outcome: outcome.hops),
        by_policy={name: by_policy[name] for name in _POLICY_CLASSES if name in by_policy},
        by_tag={tag: score([o for o in outcomes if tag in o.tags]) for tag in tags},
        funnel=_funnel([outcome.funnel for outcome in finished if outcome.funnel is not None]),
        trials=_trials(tasks),
        causes=_causes(outcomes),
        unfinished_causes=dict(Counter(unfinished).most_common()),
        undecided_causes=dict(Counter(filter(None, undecided)).most_common()),
        bottlenecks=_count((b.bottleneck for b in breaks), get_args(Bottleneck)),
        confused_tools=_confusions(outcomes),
        policy_failures=_count(
            (o.policy_failure for o in finished), ("compliance", "compensatory")
        ),
        refusals=_count((outcome.refusal for outcome in outcomes), ("right", "wrong")),
        answers_read_as=_count((o.answer_read_as for o in outcomes), get_args(ReadAs)),
        prose_passes=sum(o.verdict == "pass" and o.answer_read_as == "prose" for o in outcomes),
        judged=sum(outcome.judged for outcome in outcomes),
        second_readings=_count((o.second_reading for o in outcomes), ("upheld", "overturned")),
        labels=summarise_labels(outcomes),
        with_unsupported_claims=sum(bool(outcome.unsupported_claims) for outcome in outcomes),
        failed_on_suspect_gold=sum(bool(suspicions(outcome)) for outcome in outcomes),
        usage=_usage(outcomes),
    )


def _split_by(outcomes: list[Outcome], key: Callable[[Outcome], Any]) -> dict[Any, Score]:
    groups = grouped(outcomes, key)
    return {value: score(groups[value]) for value in sorted(groups.keys() - {None})}


def policy_class(outcome: Outcome) -> str:
    return outcome.policy_effect or ("unknown" if outcome.policy else "no_policy")


def _count(values: Iterable[str | None], names: Sequence[str]) -> dict[str, int]:
    counts = Counter(values)
    return {name: counts[name] for name in names}


def _funnel(depths: list[int]) -> dict[str, int]:
    names = ("episodes", *STAGES[1:])  # the benchmark's funnel has no policy stage
    return {name: sum(depth >= level for depth in depths) for level, name in enumerate(names)}


def _leaderboard(tasks: list[list[Outcome]], unattempted: list[ExpectedTask]) -> Leaderboard:
    items: list[tuple[Outcome | ExpectedTask, float]] = [(task, 0.0) for task in unattempted]
    items += [(max(trials, key=lambda t: t.multi_source), pass_rate(trials)) for trials in tasks]
    rates: dict[int, list[float]] = {capability: [] for capability in (1, 2, 3, 4)}
    for task, rate in items:
        if task.capability in rates:
            weight = 2 if task.capability == 4 and task.multi_source else 1
            rates[task.capability] += [rate] * weight
    capabilities = {capability: mean(values) for capability, values in rates.items()}
    return Leaderboard(mean(list(capabilities.values())), capabilities)


def _trials(tasks: list[list[Outcome]]) -> list[Trials]:
    counts = [(sum(t.verdict == "pass" for t in trials), len(trials)) for trials in tasks]
    most = max((trials for _, trials in counts), default=0)
    rows = []
    for k in range(1, most + 1):
        if k <= 5 or k == most or k.bit_count() == 1:
            enough = [count for count in counts if count[1] >= k]
            any_passes = mean([pass_at_k(*count, k) for count in enough])
            all_pass = mean([pass_all_k(*count, k) for count in enough])
            rows.append(Trials(k, len(enough), any_passes, all_pass))
    return rows


def _causes(outcomes: list[Outcome]) -> list[CauseCount]:
    counts = Counter((o.stage, o.first_break.cause) for o in outcomes if o.stage and o.first_break)
    return [CauseCount(*key, count) for key, count in counts.most_common()]


def _confusions(outcomes: list[Outcome]) -> list[Confusion]:
    breaks = (o.first_break for o in outcomes if o.first_break and o.stage == "tool_selection")
    pairs = Counter(
        (b.expected_tool, b.actual_tool)
        for b in breaks
        if b.expected_tool and b.actual_tool and b.expected_tool != b.actual_tool
    )
    return [Confusion(*pair, count) for pair, count in pairs.most_common(_CONFUSIONS)]


def _usage(outcomes: list[Outcome]) -> dict[str, Spread]:
    reported = [costs(outcome) for outcome in outcomes]
    spreads = {}
    for name in _COSTS:
        if values := sorted(cost[name] for cost in reported if name in cost):
            p95 = values[math.ceil(0.95 * len(values)) - 1]
            total = math.fsum(values)
            spreads[name] = Spread(len(values), total, mean(values), median(values), p95)
    return spreads


def costs(outcome: Outcome) -> dict[str, float]:
    """The tokens and seconds that are known. `usage` is whatever the agent sent."""
    given: dict[str, Any] = {**(outcome.usage or {}), "seconds": outcome.seconds}
    return {
        n: given[n] for n in _COSTS if type(given.get(n)) in (int, float) and 0 <= given[n] < 1e15
    }
