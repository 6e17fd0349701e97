"""Which episodes are wanted, and which tasks a run is measured on."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from domains.catalog import domain_names, find_pack
from evaluator.attempt import is_multi_source
from evaluator.pipeline.results import ExpectedTask
from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.tasks import Shard, TaskKey, select_tasks, selected_names


def in_shard(task: TaskKey, shard: Shard) -> bool:
    """It depends on the task alone, so on no machine or file layout."""
    digest = hashlib.sha256(ascii((task.domain, task.id or None)).encode()).digest()
    return int.from_bytes(digest[:8]) % shard.parts == shard.number - 1


def select_runs(present: Sequence[str], wanted: Sequence[str]) -> list[str]:
    for name in wanted:
        if name not in present:
            raise InputError(
                f"--run: there is no run {shorten(name)!r}. {did_you_mean(name, present)}"
            )
    return list(dict.fromkeys(wanted or present))


class TaskSet:
    """The meaning of `--tasks`, or of its absence, for one evaluation."""

    def __init__(self, selection: str | None, seen: Collection[TaskKey], data: Path | None) -> None:
        self._data = data
        self._names = None if selection is None else set(selected_names(selection))
        self._elsewhere: list[TaskKey] = []  # named tasks of domains that no run touched
        if self._names is not None:
            known = {*seen, *self._installed({task.domain for task in seen})}
            if unknown := self._names - {task.id for task in known} - {t.split for t in known}:
                installed = self._installed(domain_names(data))
                self._elsewhere = [task for task in installed if {task.id, task.split} & unknown]
                select_tasks([*known, *installed], selection)

    def holds(self, task: TaskKey) -> bool:
        return self._names is None or task.id in self._names or task.split in self._names

    def expected(
        self, run: str, touched: Collection[TaskKey], versions: Mapping[str, str | None]
    ) -> Iterator[ExpectedTask]:
        """The tasks that a run should have an episode of, given those that it has."""
        domains = {task.domain for task in (*touched, *self._elsewhere)}
        for domain in sorted(domains):
            if pack := find_pack(domain, self._data, versions.get(domain)):
                for task in self._narrow(pack.task_keys(), touched):
                    gold = pack.gold(task) if task.capability == 4 else None  # no other is weighed
                    yield ExpectedTask(
                        run=run,
                        domain=domain,
                        capability=task.capability,
                        split=task.split,
                        task_id=task.id,
                        multi_source=is_multi_source(gold, pack),
                    )

    def _narrow(self, tasks: list[TaskKey], touched: Collection[TaskKey]) -> list[TaskKey]:
        capabilities = {task.capability for task in touched}
        if self._names is None:
            splits = {task.split for task in touched}
            return [t for t in tasks if t.capability in capabilities and t.split in splits]
        domains = {task.domain for task in touched}
        elsewhere = set(self._elsewhere)
        # The benchmark reuses ids: one means the task of the run's own capability, if there is one.
        near = {task.id for task in tasks if task.capability in capabilities}
        return [
            task
            for task in tasks
            if task.domain in domains or task in elsewhere
            if task.split in self._names
            or (task.id in self._names and (task.capability in capabilities or task.id not in near))
        ]

    def _installed(self, domains: Collection[str]) -> list[TaskKey]:
        packs = (find_pack(domain, self._data) for domain in domains)
        return [task for pack in packs if pack for task in pack.task_keys()]
