"""The evaluator, beside a process that only runs the same episodes' tool calls."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.speed.processes import ENVIRONMENT, Row
from domains.catalog import BUILT_IN, open_domain
from domains.toolbox import Toolbox
from tracestore import Answer, Call, Episode, TraceWriter

EPISODES = 5_187


def measure(scratch: Path) -> Iterator[Row]:
    data = scratch / "data"
    calls_alone = [sys.executable, "-m", "benchmarks.speed.evaluation", str(data)]

    def evaluate(episodes: int) -> tuple[float, float]:
        traces = scratch / f"traces-{episodes}"
        write_traces(data, traces, episodes)
        command = [sys.executable, "-m", "evaluator", str(traces), "--data", str(data)]
        return min(seconds_and_megabytes(command) for _ in range(2))

    (seconds, megabytes), (longer, larger) = evaluate(EPISODES), evaluate(EPISODES * 10)
    for name, families in (("their calls", ["retriever"]), ("calls less searches", [])):
        floor, _ = seconds_and_megabytes([*calls_alone, "rest", "table", *families])
        yield Row(f"{EPISODES:,} verdicts, to {name}", seconds, floor, "s", "<= 3x")
    yield Row("10x the episodes: time", longer, seconds, "s", "<= 12x")
    yield Row("10x the episodes: memory", larger, megabytes, "MB", "")


def write_traces(data: Path, folder: Path, episodes: int) -> None:
    """The built-in tasks in turn, each with its gold calls; every third stops one call short."""
    domain = open_domain(BUILT_IN, data)
    played = []
    for key in domain.pack.task_keys():
        task, gold = domain.pack.task(key), domain.pack.gold(key)
        toolbox = Toolbox.for_task(domain, task)
        calls = [
            {
                "tool": call.name,
                "family": toolbox.tools[call.name].family,
                "arguments": call.arguments,
                "response": toolbox.call(call.name, call.arguments).text,
            }
            for call in gold.calls
        ]
        played.append((task, gold, calls))
    with TraceWriter(folder) as writer:
        for number, (task, gold, calls) in enumerate(islice(cycle(played), episodes)):
            episode = Episode(
                run="benchmark",
                domain=BUILT_IN,
                pack_fingerprint=domain.pack.fingerprint,
                task_id=task.id,
                capability=task.capability,
                policy=task.policy,
            )
            made = enumerate(made_calls(calls, number))
            writer.write(
                episode,
                *(Call(episode_id=episode.id, position=at, **call) for at, call in made),
                Answer(episode_id=episode.id, answer=f"The answer is {json.dumps(gold.answer)}."),
            )


def made_calls(calls: list, episode_number: int) -> list:
    return calls if episode_number % 3 else calls[:-1]


def run_calls_alone(data: Path, families: list[str]) -> None:
    domain = open_domain(BUILT_IN, data)
    tasks = [(domain.pack.task(key), domain.pack.gold(key)) for key in domain.pack.task_keys()]
    for number, (task, gold) in enumerate(islice(cycle(tasks), EPISODES)):
        toolbox = Toolbox.for_task(domain, task)
        for call in made_calls(gold.calls, number):
            if toolbox.tools[call.name].family in families:
                toolbox.call(call.name, call.arguments)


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


if __name__ == "__main__":
    run_calls_alone(Path(sys.argv[1]), sys.argv[2:])
