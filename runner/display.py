"""What the terminal shows of a run: a progress bar on stderr, then a summary."""

import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from runner.episodes import Tally
from runner.errors import one_line
from runner.jobs import Result


@contextmanager
def progress(pending: int, done: int) -> Iterator[Tally]:
    """A tally that moves the bar, and is summed up however the run ends."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console)
    episodes = bar.add_task("Episodes", total=pending + done, completed=done)

    def show(result: Result) -> None:
        bar.advance(episodes)
        # A log file gets no bar, so it gets every episode.
        if result.status == "provider_error" or not console.is_terminal:
            job, position = result.job, f"{done + len(tally.results)}/{pending + done}"
            outcome = result.error or "answered"
            console.print(
                one_line(f"[{position}] {job.run.name} {job.task.task_id}: {outcome}", 600)
            )

    tally = Tally(show)
    try:
        if console.is_terminal and pending:
            bar.start()
        yield tally
    finally:
        if bar.live.is_started:
            bar.stop()
        if tally.results or done:
            print(_summary(tally.results, pending, done))


def _summary(results: list[Result], pending: int, done: int) -> str:
    statuses = Counter(result.status for result in results)
    left = pending - statuses["success"] - statuses["error"]
    counts = {
        "done before": done,
        "answered": statuses["success"],
        "ended with no answer": statuses["error"],
        "failed at the provider": statuses["provider_error"],
        "not finished": pending - len(results),
    }
    parts = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    tokens = sum(result.tokens for result in results)
    return (
        f"Episodes: {parts}."
        + (f" Tokens: {tokens:,}." if tokens else "")
        + (f"\nRun the same command again for the other {left:,}." if left else "")
    )


def print_evaluation(*arguments: object) -> None:
    """A command that works in this shell, with or without the virtual environment active."""
    script = Path(sys.executable).with_name("vakra-eval")
    if shutil.which(script.name) == str(script):
        program = [script.name]
    else:
        program = [str(script)] if script.exists() else [sys.executable, "-m", "evaluator"]
    print(f"Evaluate with:\n  {shlex.join([*program, *map(str, arguments)])}")


def print_remote_evaluation(results: list[Result]) -> None:
    """Only a server that someone else started knows where its traces are."""
    for command in dict.fromkeys(result.evaluate for result in results):
        print(f"Evaluate on the server's machine with:\n  {one_line(command, 2000)}")
