"""One-call episodes with their rewards: in `Env`, and through a server and `score_episode`."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.processes import ENVIRONMENT, Row, StdioServer, peak_megabytes, vakra_mcp
from benchmarks.speed.serving import medians
from domains.catalog import BUILT_IN, open_pack
from domains.model import Call
from vakra_mcp import Env, score_episode

ROUNDS = 9
EPISODES_A_ROUND = 264  # each lookup twice
FIRST, LAST = 10_000, 100_000


class Script(NamedTuple):
    task_id: str
    call: Call
    answer: str


def measure(scratch: Path) -> Iterator[Row]:
    data = scratch / "data"
    scripts, env = lookups(data), Env(BUILT_IN, data=data)
    with StdioServer(vakra_mcp(scratch, BUILT_IN)) as server:

        def served(script: Script) -> float:
            server.call("start_task", {"task_id": script.task_id})
            server.call(script.call.name, script.call.arguments)
            receipt = json.loads(server.call("submit_answer", {"answer": script.answer}))
            return score_episode(scratch / "served", receipt["episode_id"], data=data).reward

        players = (served, lambda script: in_process(env, script))
        for name, chosen in (("one task", scripts[:1]), (f"{len(scripts)} tasks", scripts)):
            rounds = [[episodes_a_second(p, chosen) for p in players] for _ in range(ROUNDS)]
            floor, ours = medians(rounds)
            yield Row(f"Env episodes/s, {name}, to a server", ours, floor, "", ">= 8x")
    command = [sys.executable, "-m", __name__, str(data)]
    early, late = map(float, subprocess.check_output(command, env=ENVIRONMENT).split())
    yield Row(f"Env memory, {LAST:,} episodes to {FIRST:,}", late, early, "MB", "flat")


def lookups(data: Path) -> list[Script]:
    pack = open_pack(BUILT_IN, data)
    golds = {key.id: pack.gold(key) for key in pack.task_keys(capability=2)}
    return [Script(id, g.calls[0], f"ANSWER: {json.dumps(g.answer)}") for id, g in golds.items()]


def in_process(env: Env, script: Script) -> float:
    env.reset(script.task_id)
    env.call(script.call.name, script.call.arguments)
    return env.submit(script.answer).reward


def episodes_a_second(
    play: Callable[[Script], float], scripts: Sequence[Script], count: int = EPISODES_A_ROUND
) -> float:
    started = time.perf_counter()
    assert sum(map(play, islice(cycle(scripts), count))) == count
    return count / (time.perf_counter() - started)


def print_peaks(data: Path) -> None:
    """In a process of its own, whose peak owes nothing to the other measures."""
    scripts, env = lookups(data), Env(BUILT_IN, data=data)
    for count in (FIRST, LAST - FIRST):
        episodes_a_second(lambda script: in_process(env, script), scripts, count)
        print(peak_megabytes(os.getpid()))


if __name__ == "__main__":
    print_peaks(Path(sys.argv[1]))
