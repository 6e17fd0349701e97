"""Results as rows and columns, whatever shape a tool gave them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product
from typing import Any

from domains.sqlite.table import Table
from domains.values import Cell, cell, rows_of

Row = tuple[Cell, ...]

_MOST_COLUMN_PAIRINGS = 64


@dataclass(frozen=True)
class Grid:
    rows: Sequence[Row]
    names: Sequence[str] = ()  # the universe's columns, when the rows come from a table

    @cached_property
    def distinct(self) -> frozenset[Row]:
        return frozenset(self.rows)

    @cached_property
    def columns(self) -> list[frozenset[Cell]]:
        return [frozenset(column) for column in zip(*self.rows, strict=True)]

    @cached_property
    def cells(self) -> frozenset[Cell]:
        return frozenset().union(*self.columns)

    def project(self, positions: Sequence[int]) -> "Grid":
        rows = [tuple(row[position] for position in positions) for row in self.rows]
        return Grid(rows, [self.names[position] for position in positions] if self.names else ())

    def narrowed_to(self, wanted: frozenset[Cell]) -> "Grid":
        """The columns that hold nothing but wanted values, or all if there are none such."""
        kept = [position for position, column in enumerate(self.columns) if column <= wanted]
        return self.project(kept) if 0 < len(kept) < len(self.columns) else self

    def aligned_with(self, other: "Grid") -> "Grid | None":
        """These rows on the columns where they include all of `other`'s, if there are such."""
        if self.names and other.names and set(other.names) <= set(self.names):
            options = [[self.names.index(name)] for name in other.names]
        else:
            options = [
                [position for position, own in enumerate(self.columns) if column <= own]
                for column in other.columns
            ]
        pairings = islice(product(*options), _MOST_COLUMN_PAIRINGS)
        projections = (self.project(pairing) for pairing in pairings if pairing)
        including = (grid for grid in projections if other.distinct <= grid.distinct)
        return min(including, key=lambda grid: len(grid.distinct), default=None)


def grid_of(value: Any, names: Sequence[str] = ()) -> Grid:
    """Lay a JSON result out as rows. A flat list is one column."""
    while isinstance(value, dict) and len(value) == 1:  # the same rows, without copying them
        [value] = value.values()
    rows = [tuple(map(cell, row)) for row in rows_of(value)]
    width = max(widths := set(map(len, rows)), default=0)
    if len(widths) > 1:
        rows = [row + (None,) * (width - len(row)) for row in rows]
    return Grid(rows, names)


def stream(table: Table, names: Sequence[str] | None = None) -> Iterator[Row]:
    for row in table.rows(names):
        yield tuple(map(cell, row))
