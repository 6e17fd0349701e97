"""Turn models x strategies x tasks x trials into the episodes that are still to run."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product, zip_longest
from pathlib import Path

from runner.errors import RunError, one_line
from runner.jobs import Job, Run, Settings, TaskKey
from runner.server import connect, list_tasks, output_of, own_command
from runner.strategies import STRATEGIES


@dataclass(frozen=True, kw_only=True)
class Sweep:
    runs: Sequence[Run]
    domains: Sequence[str]
    capability: int | None
    tasks: str | None
    limit: int | None
    trials: int
    shard: tuple[int, int]  # which, from 1, of how many

    @property
    def run_options(self) -> list[str]:
        """For vakra-eval, which compares the other runs with the first."""
        return [part for run in self.runs for part in ("--run", run.name)]


def name_runs(models: Sequence[str], strategies: Sequence[str], name: str | None) -> list[Run]:
    """One run for each model and strategy, so that the evaluator compares them."""
    if unknown := [strategy for strategy in strategies if strategy not in STRATEGIES]:
        raise RunError(f"No strategy {unknown[0]!r}. Choose from {', '.join(STRATEGIES)}.")
    pairs = list(product(models, strategies))
    if name and len(pairs) == 1:
        return [Run(name, *pairs[0])]
    runs = [
        Run("-".join(filter(None, (name, file_name(model), strategy))), model, strategy)
        for model, strategy in pairs
    ]
    if len({run.name for run in runs}) < len(runs):
        raise RunError("Two models differ only in punctuation. Run each with its own --run.")
    return runs


def file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-._")


def installed_domains(data: Path | None) -> list[str]:
    listing = json.loads(output_of(own_command("domains", data, "list", "--json")))
    return [domain["name"] for domain in listing]


async def plan(sweep: Sweep, settings: Settings) -> tuple[list[Job], int]:
    """The jobs still to run, and how many are already done."""
    finished: dict[Run, dict[TaskKey, set[int]]] = {run: {} for run in sweep.runs}
    for domain in sweep.domains:
        async with connect(domain, settings) as client:
            for run in sweep.runs:
                finished[run] |= await list_tasks(client, domain, run.name)
    tasks = _choose(list(finished[sweep.runs[0]]), sweep)
    jobs = [
        Job(run, task, trial)
        for run, trial, task in product(sweep.runs, range(1, sweep.trials + 1), tasks)
    ]
    which, shards = sweep.shard
    jobs = sorted(jobs[which - 1 :: shards], key=lambda job: job.task.domain)  # as they will run
    done = [job.trial in finished[job.run][job.task] for job in jobs]
    # Go on from the last finished job, so that those a provider always fails on come last.
    start = max((index for index, is_done in enumerate(done) if is_done), default=0)
    order = [*range(start, len(jobs)), *range(start)]
    return [jobs[index] for index in order if not done[index]], sum(done)


def _choose(tasks: list[TaskKey], sweep: Sweep) -> list[TaskKey]:
    if sweep.tasks is not None:
        tasks = _select(tasks, selected_names(sweep.tasks))
    tasks = [task for task in tasks if sweep.capability in (None, task.capability)]
    if not tasks:
        raise RunError(
            "There is no task to run. Check --capability and --tasks against 'vakra-domains list'."
        )
    return _in_turn(tasks)[: sweep.limit]


def _in_turn(tasks: Iterable[TaskKey]) -> list[TaskKey]:
    """One task of each domain and capability after another, so that any first N cover them."""
    groups = defaultdict(list)
    for task in tasks:
        groups[task.domain, task.capability].append(task)
    return [task for row in zip_longest(*groups.values()) for task in row if task]


def selected_names(selection: str) -> list[str]:
    """`--tasks` as the other commands read it. A remote server cannot read our files."""
    text = selection
    if os.path.isfile(selection):  # noqa: PTH113 (Path.is_file raises on a long list)
        content = Path(selection).read_bytes()
        text = content.decode(json.detect_encoding(content), errors="replace")
    lines = [line for line in text.splitlines() if not line.lstrip().startswith("#")]
    if names := re.findall(r"""[^\s,;"'\[\]]+""", " ".join(lines)):
        return names
    raise RunError(f"--tasks {selection!r} names no task. Give a split, ids or a file of ids.")


def _select(tasks: list[TaskKey], names: list[str]) -> list[TaskKey]:
    known = {task.task_id for task in tasks} | {task.split for task in tasks if task.split}
    if unknown := [name for name in names if name not in known]:
        name = one_line(unknown[0], 200)
        nearest = get_close_matches(name, known, n=1)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise RunError(f"--tasks: {name!r} is not a task, a split or a file.{hint}")
    wanted = set(names)
    return [task for task in tasks if task.task_id in wanted or task.split in wanted]
