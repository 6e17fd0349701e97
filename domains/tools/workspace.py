"""What a tool works with: the domain's data, and one episode's universe and handles."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from domains.errors import ToolError, UnknownHandle, invalid_value
from domains.limits import MAX_HANDLES, Limits, json_cell
from domains.model import Universe
from domains.pack import Pack
from domains.sqlite.database import Database
from domains.sqlite.table import Kind, Table
from vakra_common.errors import did_you_mean, shorten

if TYPE_CHECKING:
    from domains.index import Index
    from domains.upstream.client import Pending, Upstream

PREVIEW_ROWS = 3

_DTYPES = {"integer": "int64", "real": "float64", "text": "object", "mixed": "object"}


class Output(NamedTuple):
    """What running a tool gives."""

    value: Any  # ready for JSON
    table: Table | None = None
    cut: bool = False


@dataclass(eq=False, kw_only=True)
class Workspace:
    pack: Pack
    limits: Limits
    # Functions, because each is opened on first use and then shared by the domain's episodes.
    database: Callable[[], Database]
    index: Callable[[], "Index"]
    universe_table: Callable[[Universe], Table]
    upstream: "Upstream | None"  # only in a server or a compile
    capability: int | None
    universe: Universe | None
    task_universe: Universe | None  # None: outside a task
    sent: "Pending | None" = None  # the call in hand, if it was sent ahead to the upstream
    _tables: dict[str, Table] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def get_data(self, universe_id: str | None, *, reset_handles: bool = False) -> Output:
        """Store the universe under a new handle. Another universe resets the handles too."""
        universe = self.universe
        if universe_id not in (None, universe and universe.id):
            universe = self.pack.universe(universe_id)
        if universe is None:
            message = f"Error: Unknown universe ID {shorten(universe_id or '')!r}."
            # Within a task, the nearest id would lead to another task's table.
            valid = [self.task_universe.id] if self.task_universe else self.pack.universe_ids()
            hint = did_you_mean(universe_id or "", valid)
            raise ToolError("argument_values", message, hint, as_json=True)
        table = self.universe_table(universe)
        if reset_handles or universe != self.universe:
            self.universe = universe
            self._tables.clear()
            self._counts.clear()
        return self.store("retrieved", table)

    def table(self, handle: str, columns: list[str] | None = None) -> Table:
        """The table behind a handle, which must have these columns."""
        if handle not in self._tables:
            raise invalid_value(
                f"there is no table with the handle {shorten(handle)!r}.",
                did_you_mean(handle, self._tables) or "Call get_data first, and pass its handle.",
                UnknownHandle,
            )
        table = self._tables[handle]
        if unknown := [name for name in columns or () if name not in table.columns]:
            raise ToolError(
                "argument_values",
                f"Invalid key_name {shorten(repr(unknown))}. Valid keys in current universe "
                f"({self.universe and self.universe.id!r}): {list(table.columns)}",
                did_you_mean(unknown[0], table.columns),
                as_json=True,
            )
        return table

    def store(self, prefix: str, table: Table, *, python_types: bool = False) -> Output:
        """Give a table a handle and preview it. `python_types` names types by the first row."""
        if len(self._tables) >= MAX_HANDLES:
            raise ToolError("limit", f"An episode holds at most {MAX_HANDLES:,} handles.")
        count = table.count
        rows = list(table.rows(limit=min(count, PREVIEW_ROWS)))
        details: list[dict[str, Any]] = []
        for index, (name, column) in enumerate(table.columns.items()):
            values = [json_cell(row[index]) for row in rows]
            dtype = _python_type(values, column.kind) if python_types else _DTYPES[column.kind]
            details.append({"name": name, "dtype": dtype, "first_3_values": values})
        stem, underscore, _ = next(iter(table.columns)).partition("_")
        self._counts[prefix] += 1
        handle = f"{prefix}_{stem if underscore else 'data'}_{self._counts[prefix]}"
        self._tables[handle] = table
        return Output({"handle": handle, "num_records": count, "key_details": details}, table)


def _python_type(values: list[Any], kind: Kind) -> str:
    if not values:
        return "unknown"
    return "float" if kind == "real" else type(values[0]).__name__
