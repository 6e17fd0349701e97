"""Which episodes are wanted, and which tasks a run is measured on."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from domains.catalog import domain_names, open_pack
from domains.pack import Pack
from evaluator.pipeline.results import ExpectedTask, TaskRef
from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.tasks import TaskKey, select_tasks, selected_names


@dataclass(frozen=True)
class Shard:
    """Part `number` of `count`. It depends on the task alone, so on no machine or file layout."""

    number: int = 1
    count: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(
                f"--shard {shorten(text)!r} is not I/N with I from 1 to N. Write it like 2/8."
            )
        return cls(int(match[1]), int(match[2]))

    def holds(self, task: TaskRef) -> bool:
        digest = hashlib.sha256(ascii((task.domain, task.id)).encode()).digest()
        return int.from_bytes(digest[:8]) % self.count == self.number - 1


def select_runs(present: Sequence[str], wanted: Sequence[str]) -> list[str]:
    for name in wanted:
        if name not in present:
            raise InputError(
                f"--run: there is no run {shorten(name)!r}. {did_you_mean(name, present)}"
            )
    return list(dict.fromkeys(wanted or present))


class TaskSet:
    """The meaning of `--tasks`, or of its absence, for one evaluation."""

    def __init__(self, selection: str | None, seen: Collection[TaskRef], data: Path | None) -> None:
        self._data = data
        self._names = None if selection is None else set(selected_names(selection))
        self._elsewhere: list[TaskRef] = []  # named tasks of domains that no run touched
        if self._names is not None:
            known = {*seen, *self._installed({task.domain for task in seen})}
            if unknown := self._names - {task.id for task in known} - {t.split for t in known}:
                installed = self._installed(domain_names(data))
                self._elsewhere = [task for task in installed if {task.id, task.split} & unknown]
                select_tasks([_key(task) for task in (*known, *installed)], selection)

    def holds(self, task: TaskRef) -> bool:
        return self._names is None or task.id in self._names or task.split in self._names

    def expected(
        self, run: str, touched: Collection[TaskRef], versions: Mapping[str, str | None]
    ) -> Iterator[ExpectedTask]:
        """The tasks that a run should have an episode of, given those that it has."""
        domains = {task.domain for task in (*touched, *self._elsewhere)}
        for domain in sorted(domains):
            if pack := find_pack(domain, self._data, versions.get(domain)):
                for task in self._narrow(_tasks_of(pack), touched):
                    key = _key(task)
                    yield ExpectedTask(
                        run=run,
                        domain=domain,
                        capability=key.capability,
                        split=key.split,
                        task_id=key.id,
                        multi_source=key.capability == 4 and _is_multi_source(pack, key),
                    )

    def _narrow(self, tasks: list[TaskRef], touched: Collection[TaskRef]) -> list[TaskRef]:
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

    def _installed(self, domains: Collection[str]) -> list[TaskRef]:
        packs = (find_pack(domain, self._data) for domain in domains)
        return [task for pack in packs if pack for task in _tasks_of(pack)]


def find_pack(domain: str, data: Path | None, fingerprint: str | None = None) -> Pack | None:
    try:
        return open_pack(domain, data).version(fingerprint)
    except InputError:
        return None  # each of that domain's episodes is undecided, and says why


def _tasks_of(pack: Pack) -> list[TaskRef]:
    return [TaskRef(pack.name, key.capability, key.split, key.id) for key in pack.task_keys()]


def _key(task: TaskRef) -> TaskKey:
    return TaskKey(task.domain, task.id or "", task.capability or 0, task.split)


def _is_multi_source(pack: Pack, key: TaskKey) -> bool:
    gold = pack.gold(key)
    retrievers = {retriever.name for retriever in pack.manifest.retrievers}
    calls = gold.calls if gold else ()
    return len({bool(call.passages) or call.name in retrievers for call in calls}) == 2
