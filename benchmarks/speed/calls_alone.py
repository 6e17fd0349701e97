"""The evaluator's floor: run the calls of each task's episode, less searches, and nothing else.

Usage: python -m benchmarks.speed.calls_alone DATA DOMAIN...
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from domains.catalog import open_domain
from domains.domain import Domain
from domains.model import Call, Gold, Task
from domains.toolbox import Toolbox


def planned(domain: Domain) -> Iterator[tuple[Task, Gold, Sequence[Call]]]:
    """Each task with gold's calls. Every third stops one call short."""
    for number, key in enumerate(domain.pack.task_keys()):
        gold = domain.pack.gold(key)
        yield domain.pack.task(key), gold, gold.calls if number % 3 else gold.calls[:-1]


def run(domain: Domain) -> None:
    for task, _, calls in planned(domain):
        toolbox = Toolbox.for_task(domain, task)
        for call in calls:
            if toolbox.tools[call.name].gives != "passages":
                toolbox.call(call.name, call.arguments)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        run(open_domain(name, Path(sys.argv[1])))
