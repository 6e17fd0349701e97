"""The evaluator, beside a process that only runs the same episodes' tool calls."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed import episodes
from benchmarks.speed.processes import ENVIRONMENT, Row
from evaluator import score_episode
from evaluator.pipeline.scorer import Scorer, UnscoredEpisode
from tracestore import TraceWriter, list_episodes

EPISODES = 5_187
CALLS = 80


def measure(scratch: Path) -> Iterator[Row]:
    yield from many_episodes(scratch)
    yield from many_calls(scratch)
    yield from large_responses(scratch)
    yield from among_many_files(scratch)


def many_episodes(scratch: Path) -> Iterator[Row]:
    def evaluate(count: int) -> tuple[float, float]:
        name = f"tasks-{count}"
        domain = episodes.different_tasks(scratch / "data", name, count)
        episodes.play_each_task(domain, scratch / name)
        return min(run_evaluator(scratch, name) for _ in range(2))

    seconds, megabytes = evaluate(EPISODES)
    calls = [sys.executable, "-m", "benchmarks.speed.calls_alone", str(scratch / "data")]
    floor, _ = min(seconds_and_megabytes([*calls, f"tasks-{EPISODES}"]) for _ in range(2))
    yield Row(f"{EPISODES:,} verdicts, to calls less searches", seconds, floor, "s", "<= 2x")
    longer, larger = evaluate(EPISODES * 10)
    yield Row("10x the episodes: time", longer, seconds, "s", "<= 12x")
    yield Row("10x the episodes: memory", larger, megabytes, "MB", "")


def many_calls(scratch: Path) -> Iterator[Row]:
    domain = episodes.shop(scratch / "data")
    for kind, play in episodes.LONG_EPISODES.items():
        names = [f"{kind}-{calls}" for calls in (CALLS, CALLS * 10)]
        for name, calls in zip(names, (CALLS, CALLS * 10), strict=True):
            play(domain, scratch / name, calls)
        times = [[scoring_seconds(scratch, name) for name in names] for _ in range(7)]
        short, long = map(min, zip(*times, strict=True))
        small, large = (run_evaluator(scratch, name)[1] for name in names)
        yield Row(f"10x the calls, {kind}: time", long, short, "s", "<= 12x")
        yield Row(f"10x the calls, {kind}: memory", large, small, "MB", "flat")


def large_responses(scratch: Path) -> Iterator[Row]:
    domain = episodes.shop(scratch / "data")
    for calls in (1, 10):
        episodes.list_everything(domain, scratch / f"lists-{calls}", calls)
    (short, small), (long, large) = (run_evaluator(scratch, f"lists-{n}") for n in (1, 10))
    yield Row("10x the responses of 100,000 rows: time", long, short, "s", "<= 12x")
    yield Row("10x the responses of 100,000 rows: memory", large, small, "MB", "flat")


def among_many_files(scratch: Path, files: int = 2_000) -> Iterator[Row]:
    """As a trainer calls it: on each new episode of a server that is still writing."""
    domain = episodes.shop(scratch / "data")
    for _ in range(files - 1):
        episodes.go_in_circles(domain, scratch / "many", 2)

    def milliseconds(writer: TraceWriter) -> float:
        id = episodes.play_once(domain, writer)
        started = time.perf_counter()
        score_episode(writer.path.parent, id, data=scratch / "data")
        return (time.perf_counter() - started) * 1000

    with TraceWriter(scratch / "many") as many, TraceWriter(scratch / "one") as one:
        _, *pairs = [(milliseconds(many), milliseconds(one)) for _ in range(101)]
    ours, floor = map(median, zip(*pairs, strict=True))
    yield Row(f"score_episode among {files:,} files, to one", ours, floor, "ms", "<= 3x")


def scoring_seconds(scratch: Path, traces: str) -> float:
    """In this process, because starting the command would hide how the time grows."""
    unscored = list(map(UnscoredEpisode.of, list_episodes([scratch / traces]).entries))
    started = time.process_time()
    [scored] = Scorer(scratch / "data").score(unscored)
    assert scored.outcome.verdict == "fail", scored.outcome.reason
    return time.process_time() - started


def run_evaluator(scratch: Path, traces: str) -> tuple[float, float]:
    paths = [str(scratch / traces), "--data", str(scratch / "data")]
    return seconds_and_megabytes([sys.executable, "-m", "evaluator", *paths])


def seconds_and_megabytes(command: list[str]) -> tuple[float, float]:
    """Wall time, and the peak of the largest process.

    GNU time is not everywhere, and a direct child would start from this process's own peak.
    """
    report = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", report, *command], env=ENVIRONMENT)
    return time.perf_counter() - started, int(kilobytes) / 1024
