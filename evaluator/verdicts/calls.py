"""A call as it ran, be it gold's or the agent's, and how a reason quotes it."""

import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from domains.errors import ToolError
from domains.limits import check_argument_size
from domains.replay import ReplayedCall
from domains.toolbox import Result
from domains.tools.tool import Gives, Tool
from domains.tools.upstream import UpstreamTool
from domains.values import Cell, as_text, cell, cells_in
from evaluator.verdicts.content import Content
from evaluator.verdicts.rows import Grid, grid_of
from vakra_common.errors import shorten

HANDLE_ARGUMENTS = ("data_label", "data_label_1", "data_label_2")
LIST_OPERATIONS = ("calculate", "unique", "truncate")  # these take values, and read no table

# The arguments of table tools that hold data, unlike handles, columns and options.
DATA_ARGUMENTS = ("value", "input_1", "input_2", "unique_array", "truncate_array", "ranking_array")

HELD_BACK: str = "held_back"  # the error of a call that is only in the messages
CANCELLED: str = "cancelled"
_LONGEST_KEPT_AS_DATA = 100_000  # characters; as data, a response takes many times the room
_IN_TEXT = object()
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
        if error == "unavailable" and self.gives == "content":
            return True  # also if it is faulty: the upstream did not get to say so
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
        if self.gives == "content":  # an argument left out, null or at its default is all one
            defaults = {n: s.get("default") for n, s in self.tool.parameters.items()}
            given = {n: v for n, v in self.given.items() if self.tool.takes(n) and v is not None}
            return defaults | given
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
        if self.tool and self.gives == "content":
            defaults = {n: s.get("default") for n, s in self.tool.parameters.items()}
            chosen = [v for n, v in self.settings.items() if v != defaults.get(n)]
            return frozenset(v for v in cells_in(chosen) if not isinstance(v, bool | None))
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

    @property
    def is_large(self) -> bool:
        """Whether it is kept only as text, which is read again whenever it is needed."""
        return self.result.value is _IN_TEXT

    @property
    def value(self) -> Any:
        return json.loads(self.result.text) if self.is_large else self.result.value

    @property
    def shown(self) -> Grid:
        """The data in the response. Of a table, that is its preview."""
        return _latest_large_grid(self) if self.is_large else self._kept_grid

    @cached_property
    def _kept_grid(self) -> Grid:
        return self._grid()

    def _grid(self) -> Grid:
        value = self.value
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

    @cached_property
    def content(self) -> Content:
        """For a call to an upstream, in place of `shown`."""
        return Content(self.value if self.ok else None)

    def gave(self, value: Cell) -> bool:
        """Whether an upstream's response holds a value that it was not itself given."""
        return self.content.holds(value) and not Content(list(self.values)).holds(value)

    @property
    def is_marked_as_writing(self) -> bool:
        return isinstance(self.tool, UpstreamTool) and self.tool.read_only_hint is False

    @property
    def passages(self) -> list[dict[str, Any]]:
        return self.result.value["results"] if self.ok and self.gives == "passages" else []


_latest_large_grid = lru_cache(maxsize=1)(LinkedCall._grid)


def compact(result: Result, tool: Tool | None) -> Result:
    """A large list without its data, so that an episode's memory does not grow with its calls."""
    is_data = tool and tool.gives in ("rows", "table") and not result.table
    is_large = len(result.text) > _LONGEST_KEPT_AS_DATA and has_list(result.value)
    return replace(result, value=_IN_TEXT) if is_data and is_large else result


def has_list(value: Any) -> bool:
    parts = value.values() if isinstance(value, dict) else [value]
    return any(isinstance(part, list) for part in parts)


@dataclass(frozen=True)
class Responses:
    """Something of each call, made afresh each time that they are gone through."""

    calls: Sequence[LinkedCall]
    read: Callable[[LinkedCall], Any]
    more: Sequence[Any] = ()

    def __iter__(self) -> Iterator[Any]:
        yield from map(self.read, self.calls)
        yield from self.more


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
    unknown = [name for name in arguments if not tool.takes(name)]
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
