"""A task with its gold as editable moves, and a rehearsal that shows what edited moves return."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from random import Random
from typing import Any, NamedTuple, Self

from domains.domain import Domain
from domains.model import Gold, Task
from domains.replay import replay
from domains.sqlite.database import quote
from domains.sqlite.table import Table
from domains.toolbox import Result, Toolbox
from domains.tools.tool import Tool
from domains.tools.workspace import PREVIEW_ROWS

Row = list[Any]

_MOST_ROWS_COMPARED = 2_000


class From(NamedTuple):
    """An argument that is carried from the result of an earlier gold step."""

    step: int


@dataclass(frozen=True)
class Move:
    tool: str
    arguments: dict[str, Any] | str  # a string is sent as text that is not JSON
    step: int | None = None  # the gold step whose result this one stands for

    def setting(self, **changes: Any) -> Self:
        return replace(self, arguments={**self.arguments, **changes})

    def without(self, name: str) -> Self:
        return replace(self, arguments={k: v for k, v in self.arguments.items() if k != name})


class Played(NamedTuple):
    tool: str
    arguments: Any
    result: Result


@dataclass(frozen=True)
class Plan:
    """What an agent does in one episode."""

    moves: Sequence[Move]
    answer: Any
    status: str | None = "success"  # None: it never submits
    meta: dict[str, Any] = field(default_factory=dict)


class Case:
    def __init__(self, domain: Domain, task: Task, gold: Gold) -> None:
        self.domain, self.task, self.gold = domain, task, gold
        self.rows = _as_rows(gold.answer)

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return Toolbox.for_task(self.domain, self.task).tools

    @cached_property
    def moves(self) -> list[Move]:
        steps = replay(Toolbox.for_task(self.domain, self.task), self.gold.calls)
        moves, supplied = [], {}
        for index, step in enumerate(steps):
            arguments = {
                name: supplied.get(repr(value), value) for name, value in step.arguments.items()
            }
            moves.append(Move(step.name, arguments, index))
            if (value := self._carry(index, step.result)) is not None:
                supplied[repr(value)] = From(index)
        return moves

    @cached_property
    def played(self) -> list[Played]:
        return self.rehearse(self.moves)

    @property
    def steps(self) -> list[Move]:
        """Gold's moves after the set-up call."""
        return [move for move in self.moves if move.tool != "get_data"]

    def steps_of(self, *kinds: str) -> list[Move]:
        """The steps of these tool families or table operations."""
        tools = self.tools
        return [m for m in self.steps if {tools[m.tool].family, tools[m.tool].operation} & {*kinds}]

    @property
    def is_linear(self) -> bool:
        """Whether each step takes the result of the one before it, and no other."""
        return all(sources(move) == [move.step - 1] for move in self.moves[1:])

    @property
    def forbidden(self) -> str | None:
        """The tool family that the task's policy rules out, read from its wording."""
        text = (self.task.policy or "").lower()
        topic = (self.domain.pack.manifest.topic or "").lower()
        if not text or ("pertains to" in text and f"pertains to {topic}," not in text):
            return None
        return "retriever" if "do not use document retrievers" in text else "rest"

    def instead(self, old: Move, *new: Move) -> list[Move]:
        return [*self.moves[: old.step], *new, *self.moves[old.step + 1 :]]

    def rehearse(self, moves: Sequence[Move]) -> list[Played]:
        """Run moves as an agent would, which stops where it lacks a value to carry."""
        toolbox = Toolbox.for_task(self.domain, self.task)
        played, carried = [], {}
        for move in moves:
            if not all(step in carried for step in sources(move)):
                break
            arguments = move.arguments
            if isinstance(arguments, dict):
                arguments = {
                    name: carried[value.step] if isinstance(value, From) else value
                    for name, value in arguments.items()
                }
            result = toolbox.call(move.tool, arguments)
            played.append(Played(move.tool, arguments, result))
            if move.step is not None and (value := self._carry(move.step, result)) is not None:
                carried[move.step] = value
        return played

    def shows_answer(self, played: Sequence[Played]) -> bool:
        """Whether a result could be taken for the answer, in which case no fault was planted."""
        wanted = {_plain(cell) for row in self.rows for cell in row}
        for tool, _, result in (call for call in played if not call.result.error):
            if table := result.table:
                cells = [table.count, *leaves(self._rows_that_count(tool, table))]
            elif passages := passages_in(result):
                cells = [
                    cell for cell in wanted if any(cell in p["text"].lower() for p in passages)
                ]
            else:
                cells = [*leaves(result.value), *_lengths(result.value)]
            if wanted <= {_plain(cell) for cell in cells}:
                return True
        return False

    def another(self, value: Any, dice: Random) -> Any:
        """A value that could be mistaken for this one: a near number, or one from its column."""
        if isinstance(value, int | float):
            return value + dice.choice([-2, -1, 1, 2, 10]) * max(1, int(abs(value)) // 500)
        database = self.domain.database
        for table, column in self._columns_read:
            source = f"FROM {quote(table)} WHERE {quote(column)}"
            if database.rows(f"SELECT 1 {source} = ? LIMIT 1", [value]):
                sql = f"SELECT DISTINCT {quote(column)} {source} NOT IN (?, '') LIMIT 200"
                if others := database.rows(sql, [value]):
                    return dice.choice(others)[0]
        return None

    def sql_of(self, tool: str) -> str:
        return next((e.sql for e in self.domain.pack.endpoints if e.name == tool), "")

    @cached_property
    def _columns_read(self) -> list[tuple[str, str]]:
        sql = " ".join([self.gold.sql or "", *(self.sql_of(move.tool) for move in self.moves)])
        columns = self.domain.database.rows(
            "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c"
            " WHERE t.type = 'table'"
        )
        return [
            names
            for names in columns
            if all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.I) for name in names)
        ]

    def _rows_that_count(self, tool: str, table: Table) -> list[Any]:
        if table.count <= PREVIEW_ROWS or table.count == len(self.rows):
            return list(table.rows())
        if self._has_the_distinct_answer(table):
            return self.rows
        is_ranking = self.tools[tool].operation == "sort"  # its preview shows the top rows
        return list(table.rows(limit=min(len(self.rows), PREVIEW_ROWS))) if is_ranking else []

    def _has_the_distinct_answer(self, table: Table) -> bool:
        """Rows that differ from gold's only by repeats."""
        if "DISTINCT" not in (self.gold.sql or "").upper() or table.count > _MOST_ROWS_COMPARED:
            return False
        columns = [set(column) for column in zip(*table.rows(), strict=True)]
        return all(set(column) in columns for column in zip(*self.rows, strict=True))

    def _carry(self, step: int, result: Result) -> Any:
        if result.error:
            return None
        if result.table:
            return result.value["handle"]
        if self.task.capability == 1:
            return result.value
        if passages := passages_in(result):
            supplies = self.gold.calls[step].supplies
            return supplies if any(str(supplies) in p["text"] for p in passages) else None
        return next(leaves(result.value), None)


def cases_of(domain: Domain, *, most_rows: int) -> list[Case]:
    """Every task whose answer is short enough for an agent to write out."""
    pack = domain.pack
    cases = (Case(domain, pack.task(key), pack.gold(key)) for key in pack.task_keys())
    return [case for case in cases if case.gold.refusal or 0 < len(case.rows) <= most_rows]


@cache
def single_calls(domain: Domain) -> list[Gold]:
    """The gold of every capability 2 task."""
    return [domain.pack.gold(key) for key in domain.pack.task_keys(2)]


def sources(move: Move) -> list[int]:
    values = move.arguments.values() if isinstance(move.arguments, dict) else ()
    return [value.step for value in values if isinstance(value, From)]


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def passages_in(result: Result) -> list[dict[str, Any]]:
    found = result.value.get("results") if isinstance(result.value, dict) else None
    is_search = isinstance(found, list) and all(isinstance(p, dict) and "text" in p for p in found)
    return found if is_search else []


def _as_rows(answer: Any) -> list[Row]:
    rows = answer if isinstance(answer, list) else [answer]
    return [row if isinstance(row, list) else [row] for row in rows]


def _lengths(value: Any) -> list[int]:
    parts = value.values() if isinstance(value, dict) else [value]
    return [len(part) for part in parts if isinstance(part, list)]


def _plain(cell: Any) -> str:
    return f"{cell:.9g}" if isinstance(cell, int | float) else str(cell).lower()
