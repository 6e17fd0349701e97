"""Split a domain's tasks so that no question is on both sides.

A pack does not record where a task came from. So each task is given the marks of the questions that
it asks or builds on, each mark is put on one side, and a task goes where all of its marks are.
"""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from domains.model import Call, Gold, Task
from domains.pack import Pack
from domains.replay import current_name
from domains.values import cell, fold, mentions
from vakra_common.tasks import TaskKey

Mark = str
Kind = tuple[int, str | None]  # a capability and a split, of which each gets its share

_MOST_EXCESS = 0.05  # of the number to hold out


class _Origin(NamedTuple):
    key: TaskKey
    own: list[Mark]  # of its question, in any form and under any policy
    borrowed: list[Mark]  # of the questions behind its hops and its earlier turns

    @property
    def kind(self) -> Kind:
        return self.key.capability, self.key.split

    @property
    def marks(self) -> list[Mark]:
        return self.own + self.borrowed


class _Groups:
    """Marks that stay together, and the tasks that lie wholly within each group."""

    def __init__(self) -> None:
        self._parent: dict[Mark, Mark] = {}
        self._tasks: dict[Mark, Counter[Kind]] = {}

    def of(self, marks: Iterable[Mark]) -> set[Mark]:
        return set(map(self._root, marks))

    def joined(self, marks: Iterable[Mark], kind: Kind) -> Counter[Kind]:
        """The tasks that one group would hold after `join`."""
        return sum((self._tasks.get(root, Counter()) for root in self.of(marks)), Counter([kind]))

    def join(self, marks: list[Mark], kind: Kind | None) -> None:
        first, *others = sorted(self.of(marks))
        tasks = self._tasks.setdefault(first, Counter())
        tasks.update([kind] if kind else [])
        for other in others:
            self._parent[other] = first
            tasks.update(self._tasks.pop(other, ()))

    def _root(self, mark: Mark) -> Mark:
        root = mark
        while root in self._parent:
            root = self._parent[root]
        if root != mark:
            self._parent[mark] = root
        return root


def split_tasks(pack: Pack, share: float, seed: int) -> tuple[set[TaskKey], set[TaskKey]]:
    """The tasks to train on and those held out."""
    if share > 0.5:  # tasks that tie no questions together go best with the larger side
        return split_tasks(pack, 1 - share, seed)[::-1]

    def shuffled(name: str) -> bytes:  # the same on every Python
        return hashlib.sha256(f"{seed} {name!a}".encode()).digest()

    origins = sorted(_origins(pack), key=lambda origin: shuffled(json.dumps(origin.key[1:])))
    wanted = {kind: n * share for kind, n in Counter(origin.kind for origin in origins).items()}
    groups = _grouped(origins, most={kind: n / 2 for kind, n in wanted.items()})
    roots = {origin.key: groups.of(origin.marks) for origin in origins}
    touching = defaultdict(list)
    for origin in origins:
        for root in roots[origin.key]:
            touching[root].append(origin)
    # Of each kind, how far the held-out tasks fall short of their share of those on either side.
    lacking, held = wanted, set[Mark]()
    for root in sorted(touching, key=shuffled):
        then, gained = dict(lacking), 0
        for origin in touching[root]:
            leaves_training = roots[origin.key].isdisjoint(held)
            becomes_held = roots[origin.key] - held == {root}
            then[origin.kind] -= share * leaves_training + (1 - share) * becomes_held
            gained += becomes_held
        overshoots = held and -sum(then.values()) > _MOST_EXCESS * share * len(origins)
        if gained and not overshoots and _distance(then) < _distance(lacking):
            lacking = then
            held.add(root)
    return (
        {key for key in roots if roots[key].isdisjoint(held)},
        {key for key in roots if roots[key] <= held},
    )


def _distance(lacking: dict[Kind, float]) -> float:
    """From the share that was asked for, in each kind and in all of them together."""
    return sum(n * n for n in lacking.values()) + sum(lacking.values()) ** 2


def _grouped(origins: list[_Origin], most: dict[Kind, float]) -> _Groups:
    """Multi-hop tasks tie their questions together, as long as the group stays small.

    Without that limit they would chain most of a domain into one group.
    """
    groups = _Groups()
    for origin in origins:
        groups.join(origin.own, None if origin.borrowed else origin.kind)
    for origin in filter(lambda origin: origin.borrowed, origins):
        joined = groups.joined(origin.marks, origin.kind)
        if all(n <= max(most[kind], 1) for kind, n in joined.items()):
            groups.join(origin.marks, origin.kind)
    return groups


def _origins(pack: Pack) -> Iterator[_Origin]:
    tasks = [(key, pack.task(key), pack.gold(key) or Gold()) for key in pack.task_keys()]
    lookups: defaultdict[str, list[Call]] = defaultdict(list)
    for _, task, gold in tasks:
        if task.capability == 2:
            for call in gold.calls:
                lookups[current_name(call.name)].append(call)
    retrievers = {retriever.name for retriever in pack.manifest.retrievers}
    for key, task, gold in tasks:
        own, borrowed = [_wording(task.question)], [_wording(t.question) for t in task.history]
        if task.capability <= 2 and gold.sql:
            own.append(f"sql {gold.sql}")
        if task.capability == 2:
            own += map(_call_mark, gold.calls)
        elif task.capability > 2:
            for hop in gold.calls:
                if not hop.passages and (tool := current_name(hop.name)) not in retrievers:
                    sources = [hop, *_may_have_given(hop, task, lookups[tool])]
                    borrowed += map(_call_mark, sources)
        yield _Origin(key, own, borrowed)


def _may_have_given(hop: Call, task: Task, lookups: list[Call]) -> Iterator[Call]:
    """A hop keeps its question's values, but for those that it takes from the hop before."""
    stated = {n: cell(v) for n, v in _arguments(hop).items() if mentions(task.question, v)}
    for call in lookups:
        if all(cell(_arguments(call).get(name)) == value for name, value in stated.items()):
            yield call


def _wording(question: str) -> Mark:
    return " ".join(["question", *re.findall(r"\w+", fold(question.partition("\nHint: ")[0]))])


def _call_mark(call: Call) -> Mark:
    return f"call {current_name(call.name)} {json.dumps(call.arguments, sort_keys=True)}"


def _arguments(call: Call) -> dict[str, Any]:
    return call.arguments if isinstance(call.arguments, dict) else {}
