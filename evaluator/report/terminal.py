"""The default report: where episodes broke, then the tables that have something to say."""

from collections import Counter
from collections.abc import Mapping, Sequence

from evaluator.outcome import Outcome
from evaluator.report import wording
from evaluator.report.comparison import Comparison, Flip
from evaluator.report.score import STAGES, Score, grouped
from evaluator.report.screen import Screen
from evaluator.report.summary import RunSummary, Summary
from evaluator.report.wording import label, percent, plural

_EXAMPLES = 3  # reasons shown for each stage
_ENOUGH_TASKS = 30  # below this, finer tables are noise
_LISTED = 8
_WIDEST_ID = 16
_STAGE_COLUMNS = ("policy", "tool", "names", "values", "answer")


def print_summary(summary: Summary, outcomes: Sequence[Outcome]) -> None:
    screen = Screen()
    groups = grouped((o for o in outcomes if o.task_id is not None), lambda o: (o.run, o.split))
    for run in summary.runs:
        _headline(screen, run)
        _breaks(screen, run, groups.get((run.run, run.split), []))
        _tables(screen, run)
    for comparison in summary.comparisons:
        _comparison(screen, comparison)
    if outside := [outcome for outcome in outcomes if outcome.task_id is None]:
        screen.gap()
        screen.line((f"Outside any task: {plural(len(outside), 'episode')}, not scored", "bold"))
        _reasons(screen, sorted(outside, key=lambda outcome: outcome.verdict != "fail"), "  ")
    screen.gap()
    screen.line(("See one episode with --episode ID, or all of them with --html FILE.", "dim"))


def _headline(screen: Screen, run: RunSummary) -> None:
    score = run.score
    screen.gap()
    screen.paragraph(
        f"Run {wording.title(run)}: {score.passed:,} of {plural(score.episodes, 'episode')} "
        f"passed, {percent(score.accuracy)} (95% interval {wording.interval(score)})",
        style="bold",
    )
    for note in filter(None, (wording.bounds(run), wording.coverage(run))):
        screen.paragraph(note)


def _breaks(screen: Screen, run: RunSummary, outcomes: list[Outcome]) -> None:
    groups = grouped(outcomes, lambda outcome: outcome.stage or outcome.verdict)
    names = [name for name in (*STAGES, "undecided") if name in groups]
    if names:
        screen.gap()
        screen.line(("Where episodes broke", "bold"))
    for name in names:
        causes = [f"{label(c.cause)} {c.episodes:,}" for c in run.causes if c.stage == name]
        many = len(groups[name]) > _EXAMPLES
        screen.paragraph(
            f"({', '.join(causes)})" if many and causes else "",
            (f"  {name}", "yellow" if name == "undecided" else "red"),
            f": {len(groups[name]):,} ",
            style="dim",
        )
        _reasons(screen, groups[name], "    ")


def _reasons(screen: Screen, outcomes: list[Outcome], indent: str) -> None:
    """A few reasons, from the commonest causes, each said once."""
    repeats = Counter(outcome.reason for outcome in outcomes)
    distinct = [same[0] for same in grouped(outcomes, lambda outcome: outcome.reason).values()]
    if len(distinct) > _EXAMPLES:
        by_cause = grouped(outcomes, lambda o: o.first_break.cause if o.first_break else o.reason)
        distinct = [same[0] for same in sorted(by_cause.values(), key=len, reverse=True)]
    shown = distinct[:_EXAMPLES]
    width = max(len(_short_id(outcome)) for outcome in shown)
    for outcome in shown:
        others = repeats[outcome.reason] - 1
        reason = f"{outcome.reason} (and {others:,} more)" if others else outcome.reason
        screen.paragraph(reason, indent, (f"{_short_id(outcome):{width}}  ", "dim"), max_lines=4)


def _short_id(outcome: Outcome) -> str:
    """What --episode takes."""
    name = outcome.task_id
    return name if name and len(name) <= _WIDEST_ID else (name or outcome.episode_id)[:12]


def _tables(screen: Screen, run: RunSummary) -> None:
    deep = run.score.tasks >= _ENOUGH_TASKS
    for heading, scores in wording.breakdowns(run).items():
        if deep or heading == "capability":
            _scores(screen, f"By {heading}", scores)
    if len(run.trials) > 1:
        rows = [
            [f"k = {t.k}", f"{t.tasks:,}", percent(t.pass_at_k), percent(t.pass_all_k)]
            for t in run.trials
        ]
        screen.table(["Over trials", "tasks", "pass@k", "pass^k"], rows)
    if "prompt_tokens" in run.usage or "completion_tokens" in run.usage:
        rows = [
            [label(name), *(wording.amount(name, v) for v in (s.mean, s.median, s.p95, s.total))]
            for name, s in run.usage.items()
        ]
        screen.table(["Per episode", "mean", "median", "p95", "total"], rows)
    if deep:
        _findings(screen, run)


def _scores(screen: Screen, heading: str, scores: Mapping[str, Score]) -> None:
    head = [heading, "passed", "", "95% CI", *_STAGE_COLUMNS]
    rows = [
        [
            name,
            f"{score.passed}/{score.episodes}",
            f"{score.accuracy:.0%}",
            wording.interval(score),
            *(str(count or "-") for count in score.stages.values()),
        ]
        for name, score in scores.items()
    ]
    screen.table(head, rows)


def _findings(screen: Screen, run: RunSummary) -> None:
    entered, *passed = run.funnel.values()
    stages = zip(_STAGE_COLUMNS[1:], passed, strict=True)
    funnel = " > ".join(f"{name} {count / entered:.0%}" for name, count in stages if entered)
    confused = [f"{c.called} for {c.expected} ({c.episodes})" for c in run.confused_tools[:2]]
    lines = {
        "Bottlenecks": _counts(run.bottlenecks),
        "Confused tools": "; ".join(confused),
        "Policy failures": _counts(run.policy_failures),
        "Refusals": _counts(run.refusals),
        "Side claims": run.with_unsupported_claims
        and f"{plural(run.with_unsupported_claims, 'answer')} with a claim that nothing supports",
        "Judge": run.judged and f"decided {plural(run.judged, 'episode')}",
        "Funnel": funnel and f"{funnel} (the benchmark's, over whole trajectories)",
        "Leaderboard": f"{run.leaderboard.overall * 100:.1f} (unofficial; tasks not run count 0)",
    }
    screen.gap()
    for name, text in lines.items():
        if text:
            screen.paragraph(str(text), (f"{name:17}", "bold"))


def _counts(counts: Mapping[str, int]) -> str:
    listed = ", ".join(f"{label(name)} {count:,}" for name, count in counts.items())
    return listed if any(counts.values()) else ""


def _comparison(screen: Screen, comparison: Comparison) -> None:
    split = f" ({comparison.split})" if comparison.split else ""
    screen.gap()
    screen.paragraph(f"Run {comparison.run} against {comparison.baseline}{split}", style="bold")
    screen.paragraph(wording.finding(comparison), "  ")
    for name, flips in (("better", comparison.better), ("worse", comparison.worse)):
        if flips:
            screen.paragraph(_task_list(flips), (f"  {name:8}", "dim"))
    if comparison.moves:
        rows = [[m.before, m.after, f"{m.tasks:,}"] for m in comparison.moves[:_LISTED]]
        screen.table(["Moved from", "to", "tasks"], rows, left=2)


def _task_list(flips: list[Flip]) -> str:
    rest = f" and {len(flips) - _LISTED:,} more" if len(flips) > _LISTED else ""
    return ", ".join(str(flip.task_id) for flip in flips[:_LISTED]) + rest
