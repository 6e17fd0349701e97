"""A table is an immutable query plan that SQLite runs, never a copy of the rows."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from domains.errors import ToolError
from domains.limits import MAX_PLAN_STEPS
from domains.sqlite.copies import Copy
from domains.sqlite.database import Database

# "real" holds floats and nulls, "text" holds no numbers, and "mixed" is not known to be either.
Kind = Literal["integer", "real", "text", "mixed"]

_serial = itertools.count()
_SAMPLE_ROWS = 1_000


class Column(NamedTuple):
    sql: str
    kind: Kind


class SortKey(NamedTuple):
    sql: str
    direction: str = "ASC"


@dataclass(frozen=True, eq=False)
class Table:
    database: Database | Copy
    source: str
    columns: Mapping[str, Column]
    order: tuple[SortKey, ...]  # total, so row order is defined at every step
    where: tuple[str, ...] = ()
    stages: Mapping[str, str] = field(default_factory=dict)  # the WITH clause
    values: Mapping[str, Any] = field(default_factory=dict)  # every value is bound, never spliced
    steps: int = 0
    known_count: int | None = None

    def __post_init__(self) -> None:
        if self.steps > MAX_PLAN_STEPS:
            raise ToolError(
                "limit",
                f"A table can rest on at most {MAX_PLAN_STEPS} operations. "
                "Start again from an earlier handle.",
            )

    @cached_property
    def count(self) -> int:
        return int(self.one("count(*)")[0]) if self.known_count is None else self.known_count

    def rows(
        self, names: Sequence[str] | None = None, *, limit: int = -1, offset: int = 0
    ) -> Iterator[tuple[Any, ...]]:
        """Stream the rows in order: all columns, or the named ones."""
        selected = ", ".join(self.columns[name].sql for name in names or self.columns)
        sql = f"{self._select(selected)} ORDER BY {self.ordering} LIMIT {limit} OFFSET {offset}"
        with self.database.cursor(self._with_stages(sql), self.values) as cursor:
            yield from cursor

    def one(self, selected: str, tail: str = "") -> Any:
        """The first row of a query over this table, or None."""
        sql = self._with_stages(f"{self._select(selected)} {tail} LIMIT 1")
        with self.database.cursor(sql, self.values) as cursor:
            return cursor.fetchone()

    def any_row(self, condition: str) -> bool:
        return replace(self, where=(*self.where, condition)).one("1") is not None

    @property
    def ordering(self) -> str:
        return ", ".join(" ".join(key) for key in self.order)

    def bind(self, value: Any) -> tuple["Table", str]:
        """This table with one more bound value, and the SQL that stands for the value."""
        name = f"v{next(_serial)}"
        return self._same_rows(values={**self.values, name: value}), f":{name}"

    def filtered(self, condition: str) -> "Table":
        where = (*self.where, condition)
        return replace(self, where=where, steps=self.steps + 1, known_count=None)

    def sorted_by(self, sql: str, *, ascending: bool) -> "Table":
        key = SortKey(sql, f"{'ASC' if ascending else 'DESC'} NULLS LAST")
        return self._same_rows(order=(key, *self.order), steps=self.steps + 1)

    def with_columns(self, columns: Mapping[str, Column]) -> "Table":
        return self._same_rows(columns=columns)

    def first(self, count: int) -> "Table":
        keys = [f"{key.sql} AS k{index}" for index, key in enumerate(self.order)]
        sql = f"{self._select_columns(*keys)} ORDER BY {self.ordering} LIMIT {count}"
        return self._staged(
            sql, (SortKey(f"t.k{i}", k.direction) for i, k in enumerate(self.order))
        )

    def numbered(self) -> "Table":
        """The same rows, each with its `position`, counted from 1."""
        sql = self._select_columns(f"row_number() OVER (ORDER BY {self.ordering}) AS position")
        return self._staged(sql, [SortKey("t.position")])

    def distinct(self) -> "Table":
        """The first occurrence of each row."""
        table = self if len(self.order) == 1 else self.numbered()
        groups = ", ".join(str(index + 1) for index in range(len(self.columns)))
        sql = table._select_columns(f"min({table.order[0].sql}) AS position")
        return table._staged(f"{sql} GROUP BY {groups}", [SortKey("t.position")])

    def followed_by(self, other: "Table") -> "Table":
        """These rows, then those of a table with the same column names."""
        other = other.with_columns({name: other.columns[name] for name in self.columns})
        parts = (
            table._select_columns(
                f"{part} AS part", f"row_number() OVER (ORDER BY {table.ordering}) AS position"
            )
            for part, table in enumerate((self, other))
        )
        both = replace(
            self,
            columns={
                name: Column("", kind if kind == other.columns[name].kind else "mixed")
                for name, (_, kind) in self.columns.items()
            },
            stages={**self.stages, **other.stages},
            values={**self.values, **other.values},
            steps=self.steps + other.steps,
        )
        joined = both._staged(" UNION ALL ".join(parts), [SortKey("t.part"), SortKey("t.position")])
        return replace(joined, known_count=self.count + other.count)

    def _same_rows(self, **changes: Any) -> "Table":
        known = self.__dict__.get("count", self.known_count)
        return replace(self, known_count=known, **changes)

    def _staged(self, sql: str, order: Iterable[SortKey]) -> "Table":
        """A table over the result of `sql`, which starts with this one's columns."""
        name = f"stage{next(_serial)}"
        columns = {
            column_name: Column(f"t.c{index}", column.kind)
            for index, (column_name, column) in enumerate(self.columns.items())
        }
        stages = {**self.stages, name: sql}
        return Table(
            self.database, name, columns, tuple(order), (), stages, self.values, self.steps + 1
        )

    def _select_columns(self, *extras: str) -> str:
        # The "+" drops a column's affinity, which would convert the values of another.
        columns = (f"+{c.sql} AS c{index}" for index, c in enumerate(self.columns.values()))
        return self._select(", ".join([*columns, *extras]))

    def _select(self, selected: str) -> str:
        conditions = " AND ".join(f"({condition})" for condition in self.where) or "1"
        return f"SELECT {selected} FROM {self.source} AS t WHERE {conditions}"

    def _with_stages(self, sql: str) -> str:
        stages = ", ".join(f"{name} AS ({body})" for name, body in self.stages.items())
        return f"WITH {stages} {sql}" if stages else sql


def settle(table: Table, origins: Mapping[str, Column] | None = None) -> Table:
    """Give each mixed column the kind that its values have. Other columns cost nothing.

    As in the benchmark, a declared type proves nothing. `origins` are settled columns that hold
    every value of their namesakes, and perhaps others.
    """
    unknown = {name: column.sql for name, column in table.columns.items() if column.kind == "mixed"}
    if not unknown:
        return table
    found = _storage_classes(table, unknown, origins or {})
    settled = {name: _column(sql, found[name]) for name, sql in unknown.items()}
    return table.with_columns({**table.columns, **settled})


def _storage_classes(
    table: Table, columns: dict[str, str], origins: Mapping[str, Column]
) -> dict[str, set[str]]:
    """Guess from a sample, then look for rows that disagree: usually one scan for all columns."""
    found: dict[str, set[str]] = {name: set() for name in columns}
    typeofs = {name: f"typeof({sql})" for name, sql in columns.items()}
    classes = table.with_columns({name: Column(sql, "text") for name, sql in typeofs.items()})
    surprises = set(classes.rows(limit=_SAMPLE_ROWS))
    while surprises:
        for row in surprises:
            for name, storage_class in zip(columns, row, strict=True):
                found[name].add(storage_class)
        differs = [
            _outside(columns[name], seen)
            for name, seen in found.items()
            # If a few rows give the kind that the whole origin has, so do any between the two.
            if name not in origins or origins[name].kind != _column("", seen).kind
        ]
        surprises = set(classes.filtered(_any_of(differs)).rows(limit=_SAMPLE_ROWS))
    return found


def _any_of(conditions: Sequence[str]) -> str:
    """In halves, because SQLite refuses a chain of 1,000 ORs as too deep."""
    if len(conditions) < 2:
        return conditions[0] if conditions else "0"
    half = len(conditions) // 2
    return f"({_any_of(conditions[:half])} OR {_any_of(conditions[half:])})"


def _outside(sql: str, seen: set[str]) -> str:
    """A condition for a value that would change the column's kind."""
    numbers, texts = seen & {"integer", "real"}, seen & {"text", "blob"}
    if numbers and texts:
        return "0"
    if texts:
        return f"+{sql} < ''"  # numbers sort before all text
    if seen == {"integer"}:
        return f"typeof({sql}) != 'integer'"
    return f"{sql} >= ''" if numbers else f"{sql} IS NOT NULL"


def _column(sql: str, seen: set[str]) -> Column:
    if not seen & {"integer", "real"}:
        return Column(sql, "text")
    if seen & {"text", "blob"}:
        return Column(sql, "mixed")
    if seen == {"integer"}:
        return Column(sql, "integer")
    return Column(f"CAST({sql} AS REAL)", "real")
