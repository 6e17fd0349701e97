"""Pair inputs with gold by id, and make tasks of them."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from domains.model import Gold, Task, Universe
from domains.published.calls import as_chain, as_list, vocabulary_of
from domains.published.files import RecordFile
from domains.published.records import Item, OnProblem, read_items
from domains.published.universes import universe_of
from domains.replay import SET_UP_CALLS

_REFUSAL = re.compile(r"(?i)\bi\s+can(\s*not|['\u2019]t)\s+answer")


class Published(NamedTuple):
    """A task as the dataset states it."""

    domain: str
    task: Task
    gold: Gold | None
    universe: Universe | None = None  # the join that its gold sets up


def read_tasks(files: Iterable[RecordFile], on_problem: OnProblem) -> Iterator[Published]:
    groups: defaultdict[tuple[str | None, int | None], list[RecordFile]] = defaultdict(list)
    for file in files:
        if not file.is_tool_log:
            groups[file.split, file.capability].append(file)
    for (split, capability), group in groups.items():
        for asked, gold in _pairs(group, on_problem):
            try:
                yield _published(asked, gold, split, capability or likely_capability(gold or asked))
            except ValueError as error:
                on_problem(f"{(gold or asked).place}: {error}.")


def likely_capability(item: Item) -> int:
    """For a record that is in no capability folder."""
    names = [call.name for call in item.calls]
    arguments = [name for call in item.calls for name in call.arguments]
    if set(SET_UP_CALLS) & set(names) or {"data_label", "data_source"} & set(arguments):
        return 1
    if item.history or item.policy or any(n.startswith(("query_", "retriever_")) for n in names):
        return 4
    return 3 if len(names) > 1 else 2


def _pairs(files: list[RecordFile], on_problem: OnProblem) -> Iterator[tuple[Item, Item | None]]:
    """Each input with its gold, then gold that has no input. Gold waits on disk, not in memory."""
    with closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE gold (domain, id, item, UNIQUE (domain, id))")
        outputs = _unrepeated((file for file in files if not file.is_input), on_problem)
        rows = ((item.domain, item.id, item.model_dump_json()) for item in outputs)
        waiting.executemany("INSERT INTO gold VALUES (?, ?, ?)", rows)
        for asked in _unrepeated((file for file in files if file.is_input), on_problem):
            key = (asked.domain, asked.id)
            found = waiting.execute("SELECT item FROM gold WHERE (domain, id) = (?, ?)", key)
            gold = next((Item.model_validate_json(row[0]) for row in found.fetchall()), asked)
            waiting.execute("DELETE FROM gold WHERE (domain, id) = (?, ?)", key)
            yield asked, gold if gold.answered else None
        for (record,) in waiting.execute("SELECT item FROM gold ORDER BY rowid"):
            item = Item.model_validate_json(record)
            yield item, item if item.answered else None


def _unrepeated(files: Iterable[RecordFile], on_problem: OnProblem) -> Iterator[Item]:
    seen = set()
    for file in files:
        for item in read_items(file, on_problem):
            if (item.domain, item.id) in seen:
                on_problem(
                    f"{item.place}: the uuid {item.id} is repeated; its first record counts."
                )
            else:
                seen.add((item.domain, item.id))
                yield item


def _published(asked: Item, gold: Item | None, split: str | None, capability: int) -> Published:
    stated = gold or asked
    question = asked.question or stated.question
    if not question:
        raise ValueError("its last turn has no query")
    history = asked.history
    if len(history) == len(stated.history):
        pairs = zip(history, stated.history, strict=True)
        history = tuple(theirs if own.answer is None else own for own, theirs in pairs)
    turn_ids = (stated.turn_id, asked.turn_id, len(history))  # the official scorer wants gold's
    task = Task(
        id=asked.id,
        capability=capability,
        split=split,
        question=question,
        history=history,
        policy=asked.policy or stated.policy,
        universe_id=asked.id if capability == 1 else None,
        turn_id=next(id for id in turn_ids if id is not None),
    )
    universe = _universe(stated) if capability == 1 else None
    return Published(asked.domain, task, _gold(stated, capability), universe)


def _universe(gold: Item) -> Universe | None:
    if gold.calls and gold.calls[0].name == "initialize_active_data":
        return universe_of(gold.id, vocabulary_of(gold.calls), gold.calls[0].arguments)
    return None


def _gold(item: Item, capability: int) -> Gold | None:
    if item.answer is None and not item.calls:
        return None
    calls = as_chain(item.calls, item.id) if capability == 1 and item.calls else item.calls
    answer = item.answer
    while len(as_list(answer)) == 1 and isinstance(answer, list):
        answer = answer[0]
    refusal = isinstance(answer, str) and bool(_REFUSAL.search(answer))
    return Gold(calls=tuple(calls), answer=item.answer, refusal=refusal)
