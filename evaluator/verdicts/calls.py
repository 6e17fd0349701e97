"""A call as it ran, be it gold's or the agent's; which calls fed it; and how a reason quotes it."""

import json
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from domains.errors import ToolError
from domains.limits import check_argument_size
from domains.model import Task
from domains.replay import ReplayedCall
from domains.tools.tool import Gives, Tool
from domains.values import Cell, as_text, cell, cells_in, is_commonplace, mentions
from evaluator.verdicts.rows import Grid, grid_of
from vakra_common.errors import shorten

HANDLE_ARGUMENTS = ("data_label", "data_label_1", "data_label_2")
LIST_OPERATIONS = ("calculate", "unique", "truncate")  # these take values, and read no table

# The arguments of table tools that hold data, unlike handles, columns and options.
DATA_ARGUMENTS = ("value", "input_1", "input_2", "unique_array", "truncate_array", "ranking_array")
_LONGEST_EARLIER_ANSWER = 2_000  # some published ones run to megabytes

HELD_BACK: str = "held_back"  # the error of a call that is only in the messages
CANCELLED: str = "cancelled"
_UNRECORDED = "The call could not be recorded"


@dataclass(frozen=True, eq=False)
class LinkedCall(ReplayedCall):
    """In its place in an episode. One of gold's is called a step."""

    number: int  # from 1; 0 is a get_data that the benchmark's runner made for the agent
    tables: "tuple[LinkedCall, ...]" = ()  # the calls whose handles it names

    @property
    def ok(self) -> bool:
        return self.result.error is None

    @property
    def is_held_back(self) -> bool:
        return self.result.error == HELD_BACK

    @cached_property
    def is_lost(self) -> bool:
        """Whether it was well formed, and yet something other than its tool denied it a result."""
        error = self.result.error
        was_stopped = error in (HELD_BACK, CANCELLED) or is_unrecorded(error, self.result.text)
        return was_stopped and not rejection(self.tool, self.arguments)

    @property
    def operation(self) -> str | None:
        return self.tool.operation if self.tool else None

    @property
    def gives(self) -> Gives | None:
        return self.tool.gives if self.tool else None

    @cached_property
    def given(self) -> dict[str, Any]:
        """The arguments, or none if they are too malformed to compare."""
        try:
            check_argument_size(self.arguments)
        except ToolError:
            return {}
        return self.arguments if isinstance(self.arguments, dict) else {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """What the call asks for, with defaults filled in and handles left out."""
        if self.tool is None:
            return {}
        settings = {
            name: self.given.get(name, schema.get("default"))
            for name, schema in self.tool.parameters.items()
            if name not in HANDLE_ARGUMENTS
        }
        settings = {**self.tool.fixed, **settings}
        if settings.get("aggregation_operation") == "count" and not settings.get("distinct"):
            settings.pop("key_name", None)  # every column has as many rows
        return settings

    @cached_property
    def request(self) -> Hashable:
        """Equal for calls that ask the same of their input, in either vocabulary."""
        return (self.operation or self.name, cell(self.settings))

    @cached_property
    def values(self) -> frozenset[Cell]:
        """The data among the arguments."""
        is_table_tool = self.gives == "table"
        names = [name for name in self.settings if not is_table_tool or name in DATA_ARGUMENTS]
        return frozenset(cells_in([self.settings[name] for name in names])) - {None}

    @cached_property
    def filter_run(self) -> "tuple[LinkedCall, ...]":
        """The consecutive filters that end with this one."""
        if self.operation != "filter" or not self.tables:
            return ()
        return (*self.tables[0].filter_run, self)

    @cached_property
    def plan(self) -> Hashable:
        """Equal for calls that ask the same of the same input, with filters in any order."""
        if self.operation == "get_data" and self.result.table:
            return (tuple(self.result.table.columns), self.result.table.count)
        if run := self.filter_run:
            return (frozenset(call.request for call in run), run[0].tables[0].plan)
        return (self.request, *(table.plan for table in self.tables))

    @cached_property
    def shown(self) -> Grid:
        """The data in the response. Of a table, that is its preview."""
        value = self.result.value
        if not self.ok or self.gives == "passages":
            return Grid([])
        if self.result.table:
            columns = [column["first_3_values"] for column in value["key_details"]]
            rows = [list(row) for row in zip(*columns, strict=True)]
            return grid_of(rows, list(self.result.table.columns))
        if self.operation == "read_rows":
            return grid_of(value["rows"], value["columns"])
        if self.result.cut:
            value = {name: part for name, part in value.items() if name != "truncated"}
        return grid_of(value, [self.settings["key_name"]] if self.operation == "get_column" else ())

    @property
    def passages(self) -> list[dict[str, Any]]:
        return self.result.value["results"] if self.ok and self.gives == "passages" else []


def is_unrecorded(error: str | None, response: str) -> bool:
    """Whether the server withheld a call's result because it could not write the trace."""
    return error == "unavailable" and response.startswith(_UNRECORDED)


def rejection(tool: Tool | None, arguments: Any) -> str | None:
    """Why a framework that knows only the tool's schema would refuse a call."""
    if tool is None:
        return "The server has no such tool."
    try:
        tool.check(arguments)
    except ToolError as error:
        return error.message
    unknown = [name for name in arguments if name not in tool.parameters]
    return f"There is no argument {quote(unknown[0])}." if unknown else None


def link(calls: Iterable[ReplayedCall], *, start: int = 1) -> list[LinkedCall]:
    """Number the calls, and tie each to the calls that made the handles it names."""
    linked = []
    made: dict[str, LinkedCall] = {}
    for number, call in enumerate(calls, start):
        given = call.arguments if isinstance(call.arguments, dict) else {}
        handles = [given.get(name) for name in HANDLE_ARGUMENTS]
        tables = tuple(made[h] for h in handles if isinstance(h, str) and h in made)
        linked.append(LinkedCall(call.name, call.arguments, call.tool, call.result, number, tables))
        if call.result.table:
            made[call.result.value["handle"]] = linked[-1]
    return linked


class Trajectory:
    def __init__(
        self,
        calls: Sequence[LinkedCall],
        task: Task,
        supplies: Mapping[LinkedCall, frozenset[Cell]] | None = None,
    ) -> None:
        """`supplies` has the values that document steps are known to give."""
        self.calls = calls
        self.successes = [call for call in calls if call.ok]
        self._task = task
        self._supplies = {} if supplies is None else supplies
        self._sources: dict[LinkedCall, dict[Cell, list[LinkedCall]]] = {}

    def was_told(self, value: Cell) -> bool:
        """Whether the question or an earlier turn gives a value, so that no call need."""
        return mentions(self._told, value)

    def sources(self, call: LinkedCall) -> dict[Cell, list[LinkedCall]]:
        """The values of a call that came out of earlier results, and out of which."""
        if call not in self._sources:
            earlier = [other for other in self.successes if other.number < call.number]
            trace = self._trace_query if call.gives == "passages" else self._trace_values
            self._sources[call] = trace(call, earlier) if earlier else {}
        return self._sources[call]

    def feeders(self, call: LinkedCall) -> list[LinkedCall]:
        by_value = (source for found in self.sources(call).values() for source in found)
        return list(dict.fromkeys([*call.tables, *by_value]))

    def route(self, ends: Iterable[LinkedCall]) -> list[LinkedCall]:
        """These calls, and then all that fed them."""
        found = dict.fromkeys(ends)
        pending = list(found)
        while pending:
            fresh = [feeder for feeder in self.feeders(pending.pop()) if feeder not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return list(found)

    @cached_property
    def _told(self) -> str:
        earlier = (
            f"{turn.question} {shorten(str(turn.answer), _LONGEST_EARLIER_ANSWER)}"
            for turn in self._task.history
        )
        return " ".join([*earlier, self._task.question])

    def _trace_values(
        self, call: LinkedCall, earlier: list[LinkedCall]
    ) -> dict[Cell, list[LinkedCall]]:
        computes = call.operation in LIST_OPERATIONS
        found = {}
        for value in call.values:
            givers = [other for other in earlier if self._gave(other, value, computes)]
            if not computes:
                givers = [giver for giver in givers if self._explains(giver, value)]
            if givers:
                # A result that is the value explains it better than a preview that has it.
                found[value] = [giver for giver in givers if not giver.result.table] or givers
        return found

    def _trace_query(
        self, search: LinkedCall, earlier: list[LinkedCall]
    ) -> dict[Cell, list[LinkedCall]]:
        query = str(search.settings.get("question"))
        found: dict[Cell, list[LinkedCall]] = {}
        for other in earlier:
            for value in self._output(other):
                if mentions(query, value) and self._explains(other, value):
                    found.setdefault(value, []).append(other)
        return found

    def _output(self, call: LinkedCall) -> frozenset[Cell]:
        return self._supplies.get(call, call.shown.cells)

    def _gave(self, call: LinkedCall, value: Cell, computes: bool) -> bool:
        if call.gives == "passages" and call not in self._supplies:
            return any(mentions(passage["text"], value) for passage in call.passages)
        if table := call.result.table:
            # A wide preview holds many values by chance, so it explains only a computation.
            if computes:
                return value == table.count or value in call.shown.cells
            return call.operation == "retrieve" and value in call.shown.cells
        return value in self._output(call)

    def _explains(self, giver: LinkedCall, value: Cell) -> bool:
        """A result may hold by chance a value that the task gave, unless it is about just that."""
        if not self.was_told(value):
            return True
        if self._output(giver) == {value}:
            return not (is_commonplace(value) and mentions(self._task.question, value))
        is_one_record = len(giver.shown.rows) == 1 and value not in giver.values
        return is_one_record and not is_commonplace(value)


def quote(value: Any, length: int = 60) -> str:
    return shorten(json.dumps(value, ensure_ascii=False, default=str), length)


def shown(value: Any, length: int) -> str:
    return shorten(as_text(value), length)


def signature(call: LinkedCall, handles: Sequence[str] = ()) -> str:
    """A call, with these for its own handles, which mean nothing outside their episode."""
    names = [name for name in HANDLE_ARGUMENTS if name in call.given]
    given = dict(zip(names, handles, strict=False))
    given |= {name: value for name, value in call.given.items() if name not in names}
    arguments = ", ".join(f"{name}={quote(value, 40)}" for name, value in given.items())
    return shorten(f"{shorten(call.name, 80)}({arguments})", 160)


def named(call: LinkedCall) -> str:
    return numbered(call.number, call.name, call.result.error)


def numbered(number: int, tool: str, error: str | None = None) -> str:
    note = ", which never reached the server" if error == HELD_BACK else ""
    return f"call {number} ({shorten(tool, 80)}{note})"
