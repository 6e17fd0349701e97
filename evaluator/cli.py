"""The `vakra-eval` command."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from evaluator.pipeline.plan import ScoringOptions, ScoringPlan, make_plan
from evaluator.pipeline.results import Results, ScoredEpisode, json_report
from evaluator.pipeline.workers import collect_garbage_seldom, score_episodes
from evaluator.report.summary import Summary, summarise
from evaluator.report.wording import alarms, percent, title
from tracestore import Entry
from vakra_common.cli import DataOption, JsonOption, new_app, run_command
from vakra_common.errors import InputError, counted, printable, shorten, warn
from vakra_common.scratch import scratch_folder
from vakra_common.tasks import Shard

if TYPE_CHECKING:
    from evaluator.judge import Judge
    from evaluator.labels import Labels
    from evaluator.otlp import SpanSender

_WARNINGS = 20
_ROUNDING = 1e-9

app = new_app()


@app.command()
def evaluate(
    paths: Annotated[
        list[Path],
        Argument(metavar="PATH", help="Traces, prediction files, or results saved by --json."),
    ],
    data: DataOption = None,
    gold: Annotated[
        Path | None,
        Option(metavar="PATH", help="Gold for prediction files: a file, dataset folder or zip."),
    ] = None,
    as_json: JsonOption = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a page that works offline.")
    ] = None,
    episode: Annotated[
        str | None, Option(metavar="ID", help="Show one episode, or every episode of one task.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the traces as a benchmark submission.")
    ] = None,
    as_questions: Annotated[
        bool,
        Option(
            "--as-questions", help="Print episodes on an upstream as a questions file, to edit."
        ),
    ] = False,
    otlp: Annotated[
        str | None, Option(metavar="URL", help="Also send the episodes as OpenTelemetry spans.")
    ] = None,
    run: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this run. Repeat it to compare runs with the first."),
    ] = None,
    tasks: Annotated[
        str | None, Option(metavar="SELECTION", help="Only these: a split, ids, or a file of ids.")
    ] = None,
    judge_url: Annotated[
        str | None,
        Option(metavar="URL", help="An OpenAI-compatible endpoint for what rules cannot settle."),
    ] = None,
    judge_model: Annotated[str | None, Option(metavar="M", help="The judge's model.")] = None,
    judge_all: Annotated[
        bool, Option("--judge-all", help="Have the judge also read prose that the rules passed.")
    ] = False,
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="Overrule verdicts or mark faulty gold: CSV or JSON Lines."),
    ] = None,
    fail_under: Annotated[
        float | None,
        Option(metavar="0..1", help="Exit 1 if accuracy over the whole task set is lower."),
    ] = None,
    shard: Annotated[
        str, Option(metavar="I/N", help="Score part I of N, to save with --json and merge later.")
    ] = "1/1",
) -> None:
    """Score recorded episodes, and name the stage where each failed one first broke.

    Example: vakra-eval traces/ --html report.html
    """
    options = ScoringOptions(
        paths=paths,
        data=data,
        gold=gold,
        runs=run or (),
        tasks=tasks,
        episode=episode,
        shard=Shard.parse(shard),
    )
    judge = _judge(judge_url, judge_model, judge_all=judge_all)
    sender = None if otlp is None else _span_sender(otlp)
    if html:
        _check_page_path(html)
    with scratch_folder(), Results() as results:
        plan = make_plan(options, results)
        if as_questions:
            if as_json or html or export or otlp or labels or fail_under is not None:
                raise InputError(
                    "--as-questions scores nothing. Make the report in another command."
                )
            _print_questions(plan, results, data)
            return
        if fail_under is not None:
            _check_gate(fail_under, options, plan)
        if judge_all and not plan.unscored and results.episode_keys():
            raise InputError(
                "--judge-all cannot read saved results again. Give the traces or the predictions."
            )
        overruling = _labels(labels, options, plan) if labels else None
        to_send = _trace_entries(plan, "--otlp") if sender else []
        _warn_of(results.problems)
        if export:
            _export(plan, options, export)
        scoring = score_episodes(plan.unscored, data, judge, judge_all=judge_all)
        for scored in _with_progress(scoring, len(plan.unscored)):
            results.add(scored)
        if overruling:
            overruling.apply(results)
        summary = summarise(results)
        _warn_of(alarms(summary))
        try:
            _print(results, summary, as_json=as_json, in_full=episode is not None)
        finally:  # also when the output is piped to head
            if html:
                _write_page(html, summary, results)
            if sender:
                spans = sender.send(to_send, results.outcomes())
                _note(f"Sent {counted(spans, 'span')} to the --otlp receiver.")
    if fail_under is not None and (reasons := _shortfalls(summary, fail_under)):
        _note("\n".join(reasons))
        raise typer.Exit(1)


def _judge(url: str | None, model: str | None, *, judge_all: bool) -> "Judge | None":
    if url is None and model is None:
        if judge_all:
            raise InputError("--judge-all needs a judge. Add --judge-url URL and --judge-model M.")
        return None
    if not url or not model:
        raise InputError("A judge needs both --judge-url and --judge-model.")
    from evaluator.judge import Judge

    return Judge(url, model)


def _labels(path: Path, options: ScoringOptions, plan: ScoringPlan) -> "Labels":
    from evaluator.labels import Labels

    return Labels(path, plan, is_narrowed=options.is_narrowed)


def _check_page_path(path: Path) -> None:
    """Before the scoring, which can be long."""
    is_page = path.is_file() and path.suffix.lower() in (".html", ".htm")
    if path.exists() and not is_page:
        raise InputError(f"--html would replace {path}. Name a file, such as report.html.")


def _write_page(path: Path, summary: Summary, results: Results) -> None:
    from evaluator.report.page import write_page

    write_page(path, summary, results)
    _note(f"Wrote {path}")


def _check_gate(threshold: float, options: ScoringOptions, plan: ScoringPlan) -> None:
    if not 0 <= threshold <= 1:
        raise InputError(f"--fail-under {threshold:g} is not from 0 to 1. For 80%, write 0.8.")
    if options.episode is not None or options.shard.parts > 1:
        raise InputError("--fail-under judges a whole run. Leave out --episode and --shard.")
    if len(runs := plan.scored_runs()) > 1:
        raise InputError(
            f"--fail-under judges one run, and there are {len(runs)}: "
            f"{shorten(', '.join(runs))}. Choose one with --run."
        )


def _shortfalls(summary: Summary, threshold: float) -> list[str]:
    """Why the gate is shut, if it is. Each split must reach the threshold on its own."""
    if not summary.runs and threshold > 0:
        return ["No episode was inside a task, so nothing passed."]
    return [
        f"Run {title(run)} scored {percent(run.coverage.accuracy)} over "
        f"{counted(run.coverage.tasks, 'task')} ({run.coverage.attempted:,} attempted), "
        f"below --fail-under {threshold:g}."
        for run in summary.runs
        if run.coverage.accuracy < threshold - _ROUNDING
    ]


def _warn_of(problems: list[str]) -> None:
    for problem in problems[:_WARNINGS]:
        warn(problem)
    if len(problems) > _WARNINGS:
        warn(f"{len(problems) - _WARNINGS:,} more problems. --json lists them all.")


def _export(plan: ScoringPlan, options: ScoringOptions, folder: Path) -> None:
    from evaluator.export import export

    if options.episode is not None or options.shard.parts > 1:
        raise InputError("--export writes a whole submission. Leave out --episode and --shard.")
    for note in export(_trace_entries(plan, "--export"), folder, options.data):
        _note(note)


def _print_questions(plan: ScoringPlan, results: Results, data: Path | None) -> None:
    from evaluator.questions import as_questions

    _warn_of(results.problems)
    sys.stdout.buffer.write(as_questions(_trace_entries(plan, "--as-questions"), data).encode())


def _span_sender(url: str) -> "SpanSender":
    from evaluator.otlp import SpanSender

    return SpanSender(url)


def _trace_entries(plan: ScoringPlan, option: str) -> list[Entry]:
    entries = [episode.source for episode in plan.unscored if isinstance(episode.source, Entry)]
    if len(entries) < len(plan.episode_keys()):
        raise InputError(f"{option} takes traces only, not predictions or saved results.")
    return [entry for entry in entries if not entry.episode.repair]  # a repair has seen gold


def _with_progress(scored: Iterable[ScoredEpisode], total: int) -> Iterable[ScoredEpisode]:
    if not sys.stderr.isatty():
        return scored
    from rich.console import Console
    from rich.progress import track

    return track(scored, "Scoring", total=total, console=Console(stderr=True), transient=True)


def _print(results: Results, summary: Summary, *, as_json: bool, in_full: bool) -> None:
    if as_json:
        sys.stdout.writelines(json_report(results, summary))
    elif in_full:
        from evaluator.report.terminal import print_episodes

        found = [*results.outcomes(), *results.repair_outcomes()]
        print_episodes(map(results.with_calls, found), summary.disputed_gold)
    else:
        from evaluator.report.terminal import print_summary

        print_summary(summary, results.outcomes())
    sys.stdout.flush()


def _note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def main() -> None:
    collect_garbage_seldom()
    run_command(app, "vakra-eval")
