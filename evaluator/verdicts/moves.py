"""A call as it ran, be it gold's or the agent's."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from domains.errors import ToolError
from domains.limits import check_argument_size
from domains.replay import ReplayedCall
from domains.toolbox import Result
from domains.tools.tool import Tool
from domains.values import Cell, cell, cells_in
from evaluator.verdicts.grids import Grid, grid_of

HANDLE_ARGUMENTS = ("data_label", "data_label_1", "data_label_2")
LIST_OPERATIONS = ("calculate", "unique", "truncate")  # these take values, and read no table

# The arguments of table tools that hold data, unlike handles, columns and options.
DATA_ARGUMENTS = ("value", "input_1", "input_2", "unique_array", "truncate_array", "ranking_array")


@dataclass(frozen=True, eq=False)
class Move:
    number: int  # from 1; 0 is a get_data that the benchmark's runner made for the agent
    name: str
    arguments: Any
    tool: Tool | None  # None: there is no such tool
    result: Result
    tables: "tuple[Move, ...]" = ()  # the calls whose handles it names

    @property
    def ok(self) -> bool:
        return self.result.error is None

    @property
    def operation(self) -> str | None:
        return self.tool.operation if self.tool else None

    @property
    def family(self) -> str | None:
        return self.tool.family if self.tool else None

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
        is_table_tool = self.family == "table"
        names = [name for name in self.settings if not is_table_tool or name in DATA_ARGUMENTS]
        return frozenset(cells_in([self.settings[name] for name in names])) - {None}

    @cached_property
    def filter_run(self) -> "tuple[Move, ...]":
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
            return (frozenset(move.request for move in run), run[0].tables[0].plan)
        return (self.request, *(table.plan for table in self.tables))

    @cached_property
    def shown(self) -> Grid:
        """The data in the response. Of a table, that is its preview."""
        value = self.result.value
        if not self.ok or self.family == "retriever":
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
        return self.result.value["results"] if self.ok and self.family == "retriever" else []


def link(steps: Iterable[ReplayedCall], *, start: int = 1) -> list[Move]:
    """Number the calls, and tie each to the calls that made the handles it names."""
    moves = []
    made: dict[str, Move] = {}
    for number, step in enumerate(steps, start):
        given = step.arguments if isinstance(step.arguments, dict) else {}
        handles = [given.get(name) for name in HANDLE_ARGUMENTS]
        tables = tuple(made[h] for h in handles if isinstance(h, str) and h in made)
        moves.append(Move(number, step.name, step.arguments, step.tool, step.result, tables))
        if step.result.table:
            made[step.result.value["handle"]] = moves[-1]
    return moves
