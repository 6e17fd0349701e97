"""Pair inputs with gold by id, and make tasks of them."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any, NamedTuple

from domains.model import Call, Gold, Source, Task, Universe, Vocabulary
from domains.published.records.files import OnProblem, RecordFile, as_list
from domains.published.records.layouts import RETRIEVER_PREFIXES, TaskRecord, read_task_records
from domains.replay import SET_UP_CALLS, handle_prefix
from domains.tools.vocabularies import SEL_NAMES, SLOT_NAMES
from vakra_common.tasks import TaskKey

# What gold says when a policy leaves no way to answer. An agent may refuse in any words.
GOLD_REFUSAL = re.compile(r"(?i)\bi\s+can(\s*not|['\u2019]t)\s+answer")

_HANDLE = re.compile(r"([a-z]+)_.*_(\d{1,6})")


class StatedTask(NamedTuple):
    """A task as the dataset states it."""

    domain: str
    task: Task
    gold: Gold | None
    universe: Universe | None = None  # the join that its gold sets up

    @property
    def key(self) -> TaskKey:
        return TaskKey(self.domain, self.task.id, self.task.capability, self.task.split)


def read_tasks(files: Iterable[RecordFile], on_problem: OnProblem) -> Iterator[StatedTask]:
    groups: defaultdict[tuple[str | None, int | None], list[RecordFile]] = defaultdict(list)
    for file in files:
        if not file.is_tool_log:
            groups[file.split, file.capability].append(file)
    for (split, capability), group in groups.items():
        for asked, gold in _pairs(group, on_problem):
            try:
                yield _stated_task(
                    asked, gold, split, capability or likely_capability(gold or asked)
                )
            except ValueError as error:
                on_problem(f"{(gold or asked).place}: {error}.")


def likely_capability(record: TaskRecord) -> int:
    """For a record that is in no capability folder."""
    names = [call.name for call in record.calls]
    arguments = [name for call in record.calls for name in call.arguments]
    if set(SET_UP_CALLS) & set(names) or {"data_label", "data_source"} & set(arguments):
        return 1
    if record.history or record.policy or any(n.startswith(RETRIEVER_PREFIXES) for n in names):
        return 4
    return 3 if len(names) > 1 else 2


def _pairs(
    files: list[RecordFile], on_problem: OnProblem
) -> Iterator[tuple[TaskRecord, TaskRecord | None]]:
    """Each input with its gold, then gold that has no input. Gold waits on disk, not in memory."""
    with closing(sqlite3.connect("")) as waiting:
        waiting.execute("CREATE TABLE gold (domain, id, record, UNIQUE (domain, id))")
        outputs = _unrepeated((file for file in files if not file.is_input), on_problem)
        rows = ((record.domain, record.id, record.model_dump_json()) for record in outputs)
        waiting.executemany("INSERT INTO gold VALUES (?, ?, ?)", rows)
        for asked in _unrepeated((file for file in files if file.is_input), on_problem):
            key = (asked.domain, asked.id)
            found = waiting.execute("SELECT record FROM gold WHERE (domain, id) = (?, ?)", key)
            gold = next((TaskRecord.model_validate_json(row[0]) for row in found.fetchall()), asked)
            waiting.execute("DELETE FROM gold WHERE (domain, id) = (?, ?)", key)
            yield asked, gold if gold.answered else None
        for (text,) in waiting.execute("SELECT record FROM gold ORDER BY rowid"):
            record = TaskRecord.model_validate_json(text)
            yield record, record if record.answered else None


def _unrepeated(files: Iterable[RecordFile], on_problem: OnProblem) -> Iterator[TaskRecord]:
    seen = set()
    for file in files:
        for record in read_task_records(file, on_problem):
            if (record.domain, record.id) in seen:
                on_problem(record.repeat_problem)
            else:
                seen.add((record.domain, record.id))
                yield record


def _stated_task(
    asked: TaskRecord, gold: TaskRecord | None, split: str | None, capability: int
) -> StatedTask:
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
    return StatedTask(asked.domain, task, _gold(stated, capability), universe)


def _universe(gold: TaskRecord) -> Universe | None:
    if gold.calls and gold.calls[0].name == "initialize_active_data":
        return universe_of(gold.id, _vocabulary_of(gold.calls), gold.calls[0].arguments)
    return None


def _gold(record: TaskRecord, capability: int) -> Gold | None:
    if record.answer is None and not record.calls:
        return None
    calls = _as_chain(record.calls, record.id) if capability == 1 and record.calls else record.calls
    answer = record.answer
    while len(as_list(answer)) == 1 and isinstance(answer, list):
        answer = answer[0]
    refusal = isinstance(answer, str) and bool(GOLD_REFUSAL.search(answer))
    return Gold(calls=tuple(calls), answer=record.answer, refusal=refusal)


def universe_of(id: str, vocabulary: Vocabulary, arguments: Any) -> Universe:
    """From the arguments of `initialize_active_data`. Raises ValueError if they are malformed."""
    try:
        joins = [(left, right) for left, right, *_ in arguments.get("condition_sequence") or ()]
        sources = [
            Source(
                table=table["original_table_name"],
                alias=alias,
                prefix=table["modified_table_name"] if alias or joins else "",
            )
            for alias, table in arguments["alias_to_table_dict"].items()
        ]
        # With nothing to join on, the benchmark's server keeps only the last table.
        kept = sources if joins and sources else [sources[-1]]
        return Universe(id=id, vocabulary=vocabulary, sources=tuple(kept), joins=tuple(joins))
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError("its alias_to_table_dict or condition_sequence is malformed") from error


def _vocabulary_of(calls: Sequence[Call]) -> Vocabulary:
    """SEL if a call names a tool or a getter that SLOT lacks."""
    others = {call.name for call in calls} - SLOT_NAMES - set(SET_UP_CALLS)
    return "sel" if any(name in SEL_NAMES or name.startswith("get_") for name in others) else "slot"


def _as_chain(calls: Sequence[Call], universe_id: str) -> list[Call]:
    """A gold chain as packs store it: get_data first, and every table passed by label."""
    has_set_up = bool(calls) and calls[0].name in SET_UP_CALLS
    start = Call(
        name="get_data",
        arguments={"tool_universe_id": universe_id},
        label=calls[0].label if has_set_up else "starting_table_var",
    )
    chain = [start, *calls[has_set_up:]]
    return chain if any(call.label for call in calls) else list(_labelled(chain))


def _labelled(chain: list[Call]) -> Iterator[Call]:
    """Without labels, a reference means the previous table, unless it counts out a handle."""
    made: defaultdict[str, list[str]] = defaultdict(list)
    previous = ""

    def reference(value: Any) -> str:
        handle = _HANDLE.fullmatch(str(value))
        counted = handle and made[handle[1]][int(handle[2]) - 1 : int(handle[2])]
        return f"${counted[0] if counted else previous}$"

    for position, call in enumerate(chain):
        arguments = call.arguments
        if isinstance(arguments, dict):
            arguments = {
                name: reference(value) if name.startswith(("data_label", "data_source")) else value
                for name, value in arguments.items()
            }
        label = f"step_{position}"
        if prefix := handle_prefix(call.name):
            made[prefix].append(previous := label)
        yield Call(name=call.name, arguments=arguments, label=label)
