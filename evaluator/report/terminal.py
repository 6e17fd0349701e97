"""What the terminal shows: a summary that leads with where episodes broke, or single episodes."""

from collections.abc import Iterable, Mapping, Sequence

from evaluator.outcome import STAGES, Outcome, ShownCall, ending, suspicions
from evaluator.report import lead_wording, wording
from evaluator.report.disputes import Dispute
from evaluator.report.readers import correction
from evaluator.report.score import Comparison, Flip, Score, by_run, grouped
from evaluator.report.screen import Screen
from evaluator.report.summary import RunSummary, Summary
from evaluator.report.wording import label, percent
from vakra_common.errors import counted

_EXAMPLES = 3  # reasons shown for each stage of a lone run
_ENOUGH_TASKS = 30  # below this, finer tables are noise
_LISTED = 6
_WIDEST_ID = 25  # a published task id, which is told from others only by its end
_STAGE_COLUMNS = ("policy", "tool", "names", "values", "answer")
_COLOURS = {"pass": "green", "fail": "red", "unfinished": "magenta", "undecided": "yellow"}


def print_summary(summary: Summary, outcomes: Sequence[Outcome]) -> None:
    """Several runs are each told briefly, so that their comparison stays in view."""
    screen = Screen()
    lone = len({run.run for run in summary.runs}) <= 1
    groups = by_run(outcomes)
    for run in summary.runs:
        own = groups.get((run.run, run.split), [])
        _headline(screen, run)
        _fix_first(screen, run, own, in_full=lone)
        _repairs(screen, run)
        _breaks(screen, run, own, _EXAMPLES if lone else 1)
        _labels(screen, run, own)
        _tables(screen, run)
        if lone and run.score.decided and run.score.tasks >= _ENOUGH_TASKS:
            _finer_tables(screen, wording.breakdowns(run))
            _findings(screen, run)
        elif run.score.decided and run.by_tag:  # the user asked for these, by tagging
            _finer_tables(screen, {"tag": run.by_tag})
    for comparison in summary.comparisons:
        _comparison(screen, comparison)
    _disputes(screen, summary.disputed_gold)
    if outside := [outcome for outcome in outcomes if outcome.task_id is None]:
        screen.gap()
        screen.line((f"Outside any task: {counted(len(outside), 'episode')}, not scored", "bold"))
        shown = _examples(outside, _EXAMPLES)
        _reasons(screen, shown, outside, _id_width(shown))
    screen.gap()
    one_run = "" if lone else "one run with --run NAME, "
    hint = f"See {one_run}one episode with --episode ID, or all of them with --html FILE."
    screen.paragraph(hint, style="dim")


def _headline(screen: Screen, run: RunSummary) -> None:
    score = run.score
    episodes = counted(score.episodes, "episode")
    by_task = f" as a mean over {counted(score.tasks, 'task')}" * (score.tasks < score.episodes)
    result = (
        f"{score.passed:,} of {episodes} passed, {percent(score.accuracy)}{by_task} "
        f"(95% interval {wording.interval(score)})"
        if score.decided
        else f"{episodes}, none decided"
    )
    screen.gap()
    screen.paragraph(f"Run {wording.title(run)}: {result}", style="bold")
    for note in wording.notes(run):
        screen.paragraph(note)


def _fix_first(screen: Screen, run: RunSummary, outcomes: list[Outcome], *, in_full: bool) -> None:
    if not run.score.failed:
        return
    screen.gap()
    if not (fix := run.fix_first):
        screen.paragraph(str(run.fix_first_note), ("Fix first: ", "bold"))
        return
    screen.paragraph(f"Fix first: {lead_wording.heading(fix)}", style="bold")
    [example] = (outcome for outcome in outcomes if outcome.episode_id == fix.example.episode_id)
    lines = {
        "Meaning": in_full and fix.meaning,
        "Example": in_full and f"{_short_id(example)}: {wording.reason(example)}",
        "Change": fix.advice,
        "Worth": lead_wording.worth(run),
        "Note": run.fix_first_note,
    }
    for name, text in lines.items():
        if text:
            screen.paragraph(str(text), (f"  {name:9}", "dim"), max_lines=5)


def _repairs(screen: Screen, run: RunSummary) -> None:
    if not run.repairs:
        return
    screen.gap()
    screen.line(("What mending each stage is worth, in points of accuracy", "bold"))
    for each in run.repairs:
        screen.line((f"  {each.stage}", "red"), f": {lead_wording.gain(each)}")
        screen.paragraph(lead_wording.repair_story(each), "    ")


def _breaks(screen: Screen, run: RunSummary, outcomes: list[Outcome], examples: int) -> None:
    groups = grouped(outcomes, ending)
    names = (*STAGES, "unfinished", "undecided")
    shown = {name: _examples(groups[name], examples) for name in names if name in groups}
    if not shown:
        return
    width = max(map(_id_width, shown.values()))
    screen.gap()
    screen.line(("Where episodes broke", "bold"))
    for name in shown:
        count = f": {len(groups[name]):,}  "
        room = screen.width - len(f"  {name}{count}")
        causes = wording.causes(run, name) if len(groups[name]) > len(shown[name]) else {}
        colour = _COLOURS.get(name, "red")
        screen.line((f"  {name}", colour), count, (_fitting(causes, room), "dim"))
        _reasons(screen, shown[name], groups[name], width)


def _labels(screen: Screen, run: RunSummary, outcomes: list[Outcome]) -> None:
    if run.labels.overruled:
        groups = grouped(outcomes, correction)
        rows = [
            [
                wording.change(each.before, each.after),
                f"{each.episodes:,}",
                _short_id(groups[each.before, each.after][0]),
            ]
            for each in run.labels.corrections
        ]
        screen.table(["Overruled by labels", "episodes", "such as"], rows, text_columns=(0, 2))
    if rows := [[name, *wording.marks(each)] for name, each in wording.readers(run).items()]:
        screen.table(["Against the labels", "right", "wrong", "undecided"], rows)


def _fitting(causes: dict[str, int], room: int) -> str:
    """As many of the commonest as fit on the line."""
    for kept in range(len(causes), 0, -1):
        text = f"({_counts(dict(list(causes.items())[:kept]))}{', ...' * (kept < len(causes))})"
        if len(text) <= room:
            return text
    return ""


def _examples(outcomes: list[Outcome], most: int) -> list[Outcome]:
    """Each reason once, or when those are too many, one of each of the commonest causes."""
    groups = list(grouped(outcomes, lambda outcome: outcome.reason).values())
    if len(groups) > most:
        groups = sorted(grouped(outcomes, wording.cause_name).values(), key=len, reverse=True)
    return [group[0] for group in groups[:most]]


def _reasons(screen: Screen, shown: list[Outcome], among: list[Outcome], id_width: int) -> None:
    for outcome in shown:
        others = sum(other.reason == outcome.reason for other in among) - 1
        reason = wording.reason(outcome) + (f" (and {others:,} more)" if others else "")
        lines = 9 if suspicions(outcome) else 5
        screen.paragraph(reason, (f"    {_short_id(outcome):{id_width}}  ", "dim"), max_lines=lines)


def _id_width(outcomes: list[Outcome]) -> int:
    return max(len(_short_id(outcome)) for outcome in outcomes)


def _short_id(outcome: Outcome | Dispute) -> str:
    """What --episode takes."""
    fits = outcome.task_id and len(outcome.task_id) <= _WIDEST_ID
    return outcome.task_id if outcome.task_id and fits else outcome.episode_id[:12]


def _tables(screen: Screen, run: RunSummary) -> None:
    rows = [
        [wording.capability(number), *_accuracy(s), *(str(n or "-") for n in s.stages.values())]
        for number, s in run.by_capability.items()
    ]
    if run.score.decided:
        screen.table(["By capability", "passed", "rate", "95% CI", *_STAGE_COLUMNS], rows)
    if run.score.unfinished:  # a column for them would not fit
        scores = run.by_capability.items()
        counts = ", ".join(f"{s.unfinished:,} in capability {n}" for n, s in scores if s.unfinished)
        screen.paragraph(f"unfinished: {counts}", "  ", style="dim")
    if run.score.decided and len(run.trials) > 1:
        rows = [
            [f"k = {t.k}", f"{t.tasks:,}", percent(t.pass_at_k), percent(t.pass_all_k)]
            for t in run.trials
        ]
        screen.table(["Over trials", "tasks", "pass@k", "pass^k"], rows)
    if run.usage.keys() - {"seconds"}:
        rows = [
            [label(name), *(wording.amount(name, v) for v in (s.mean, s.median, s.p95, s.total))]
            for name, s in run.usage.items()
        ]
        screen.table(["Per episode", "mean", "median", "p95", "total"], rows)


def _finer_tables(screen: Screen, breakdowns: dict[str, dict[str, Score]]) -> None:
    tables = {
        f"By {heading}": [[name, *_accuracy(s), _usual_stage(s)] for name, s in scores.items()]
        for heading, scores in breakdowns.items()
        if heading != "capability"
    }
    screen.tables(tables, ["passed", "rate", "95% CI", "broke most at"], text_columns=(0, 4))


def _accuracy(score: Score) -> list[str]:
    return [f"{score.passed}/{score.episodes}", percent(score.accuracy, 0), wording.interval(score)]


def _usual_stage(score: Score) -> str:
    return max(STAGES, key=score.stages.__getitem__) if any(score.stages.values()) else "-"


def _findings(screen: Screen, run: RunSummary) -> None:
    entered, *passed = run.funnel.values()
    stages = zip(_STAGE_COLUMNS[1:], passed, strict=True)
    funnel = " > ".join(f"{name} {count / entered:.0%}" for name, count in stages if entered)
    repeated = [pair for pair in run.confused_tools[:2] if pair.episodes > 1]
    confused = [f"{pair.called} for {pair.expected} ({pair.episodes})" for pair in repeated]
    seconds = run.usage.get("seconds") if len(run.usage) == 1 else None  # else in its table
    lines = {
        "Bottlenecks": _counts(run.bottlenecks),
        "Confused tools": "; ".join(confused),
        "Policy failures": _counts(run.policy_failures),
        "Refusals": _counts(run.refusals),
        "Side claims": wording.side_claims(run),
        "Answers read as": _counts({n: count for n, count in run.answers_read_as.items() if count}),
        "Latency": seconds and f"median {seconds.median:,.2f} s, p95 {seconds.p95:,.2f} s",
        "Judge": run.judged and f"decided {counted(run.judged, 'episode')}",
        "Funnel": funnel and f"{funnel}. {wording.WHY_THE_FUNNEL_DIFFERS}",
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
        screen.table(["Moved from", "to", "tasks"], rows, text_columns=(0, 1))


def _task_list(flips: list[Flip]) -> str:
    rest = f" and {len(flips) - _LISTED:,} more" if len(flips) > _LISTED else ""
    return ", ".join(flip.task_id for flip in flips[:_LISTED]) + rest


def _disputes(screen: Screen, disputes: Sequence[Dispute]) -> None:
    if not disputes:
        return
    screen.gap()
    screen.line((f"Gold to check: {counted(len(disputes), 'task')}", "bold"))
    for task in disputes[:_EXAMPLES]:
        screen.paragraph(wording.dispute(task), (f"  {_short_id(task)}  ", "dim"), max_lines=5)
    screen.paragraph(wording.CHECK_GOLD, "  ", style="dim")


def print_episodes(outcomes: Iterable[Outcome], disputes: Sequence[Dispute]) -> None:
    screen = Screen()
    for outcome in outcomes:
        _print_episode(screen, outcome)
    _disputes(screen, disputes)


def _print_episode(screen: Screen, outcome: Outcome) -> None:
    first = outcome.first_break
    call, step = wording.marked(outcome)
    verdict = wording.verdict(outcome)
    task = f"Task {outcome.task_id}" if outcome.task_id else "Outside any task"
    task += ", played for a repair" * bool(outcome.repair_of)
    screen.gap()
    screen.line((f"{task}: ", "bold"), (verdict, f"bold {_COLOURS[outcome.verdict]}"))
    screen.paragraph(wording.reason(outcome))
    _fields(
        screen,
        Question=outcome.question,
        Policy=outcome.policy,
        Cause=wording.cause(outcome),
        **lead_wording.about_cause(outcome),
        Expected=first.expected if first else None,
        Actual=first.actual if first else None,
    )
    _calls(screen, "The agent's calls", outcome.agent_calls, call)
    if outcome.gold_calls:
        _calls(screen, "Gold's calls", outcome.gold_calls, step)
    _fields(
        screen,
        Answer="(none)" if outcome.answer is None else outcome.answer,
        Gold=outcome.gold_answer,
        **wording.reading(outcome),
        Cost=wording.cost(outcome),
        Episode=f"{outcome.episode_id} of run {outcome.run}",
        Repair=lead_wording.origin(outcome),
        Task=wording.place(outcome),
    )


def _fields(screen: Screen, **fields: str | None) -> None:
    screen.gap()
    for name, text in fields.items():
        if text:
            screen.paragraph(text, (f"{name:13}", "dim"), max_lines=12)


def _calls(screen: Screen, heading: str, calls: Sequence[ShownCall], broken: int | None) -> None:
    screen.gap()
    screen.line((heading, "bold"), "" if calls else ": none")
    for number, call in enumerate(calls, 1):
        marker, style = (">", "red") if number == broken else (" ", "")
        text = f"{call.tool}({wording.arguments(call)})"
        screen.paragraph(text, (f"{marker} {number:2}  ", style), style=style, max_lines=6)
        outcome = f"error: {call.response}" if call.error else call.response
        screen.paragraph(outcome, "        ", style="dim", max_lines=2)
