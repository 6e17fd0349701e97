"""What reading a table has in common between PostgreSQL and DuckDB."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from domains.sources.tables import Batches, Table, Type, quoted, unused
from vakra_common.errors import warn

# Past these, an INTEGER overflows, and a REAL merges whole numbers.
_LARGEST = {"INTEGER": 2**63 - 1024, "REAL": 2**53}


def describe_table(
    name: str,
    origin: str,
    columns: Iterable[tuple[str, Type, bool]],
    size: int,
    select: Callable[[str], Batches],
) -> Table:
    """`origin` is what follows FROM. A column's flag says that it may hold very large numbers."""
    types: dict[str, Type] = {}
    terms = []
    for column, type, is_wide in columns:
        term = quoted(column)
        if is_wide:
            test = f"abs(CAST({term} AS double precision)) BETWEEN {_LARGEST[type]} AND 1e308"
            with closing(select(f"SELECT 1 FROM {origin} WHERE {test} LIMIT 1")) as found:
                if any(found):
                    warn(f"{name}.{column} has numbers too large for SQLite, so it is text.")
                    type, term = "TEXT", f"CAST({term} AS text)"
        stored = unused(column, list(types))
        if stored != column:
            warn(f"{name}.{column} is {stored} in the snapshot, as SQLite ignores letter case.")
        types[stored] = type
        terms.append(term)
    return Table(name, types, size, partial(select, f"SELECT {', '.join(terms)} FROM {origin}"))


def leave_out(name: str, cause: object) -> None:
    warn(f"{name} is left out of the snapshot: {str(cause).removesuffix('.')}.")
