"""A source's tables, in the terms of the SQLite file that they will become."""

from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from vakra_common.errors import InputError

Row = Sequence[Any]  # of values that SQLite can store
Batches = Generator[Sequence[Row], None, None]
Type = Literal["INTEGER", "REAL", "TEXT", "BOOLEAN", "DATE", "DATETIME", "BLOB"]
# Given a title and the number of rows to come, gives a function to call with the share done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[float], None]]]

BATCH_ROWS = 2_000


class SourceError(InputError):
    """The source refused one query, and can still take others."""


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: "Table"
    parent_columns: tuple[str, ...]


@dataclass(eq=False)
class Table:
    name: str
    columns: dict[str, Type]
    size: int  # about how many rows
    read: Callable[[], Batches]
    schema: str = ""
    is_visible: bool = True  # its name alone finds it in the source
    is_view: bool = False
    key: tuple[str, ...] = ()
    unique: list[tuple[str, ...]] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    stored_as: str = ""  # its name in the snapshot


@dataclass
class Source:
    name: str
    tables: list[Table]
    dialect: str = "sqlite"
    # The first rows of a SELECT in that dialect: (sql, most rows, seconds).
    ask: Callable[[str, int, float], Sequence[Row]] | None = None
    folder: Path | None = None  # where its column descriptions would be


def quoted(*names: str) -> str:
    """A name, or a dotted one, as PostgreSQL, DuckDB and SQLite all read it."""
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def unused(name: str, taken: Sequence[str]) -> str:
    """SQLite takes names that differ only in letter case for one."""
    folded = {other.lower() for other in taken}
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 2))
    return (
        name
        if name.lower() not in folded
        else next(other for other in numbered if other.lower() not in folded)
    )
