"""Open a universe as a Table, with its row order fixed once."""

import sqlite3
import tempfile
import weakref
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from domains.errors import ToolError
from domains.model import Source, Universe
from domains.sqlite.database import Database, as_tool_errors, deadline_check, quote
from domains.sqlite.table import Column, Kind, SortKey, Table, settle

_SAFE = str.maketrans({" ": "_", "/": "_", "-": "_", "(": None, ")": None})


class SourceColumn(NamedTuple):
    source: Source
    name: str
    declared_type: str


def column_name(source: Source, column: str) -> str:
    """What a table's column is called in a universe."""
    safe = column.strip().translate(_SAFE)
    return f"{source.prefix}_{safe}" if source.prefix else safe


def universe_columns(database: Database, universe: Universe) -> dict[str, SourceColumn]:
    """The universe's columns by name. This reads no rows."""
    columns: dict[str, SourceColumn] = {}
    for source in universe.sources:
        # Hidden 1 is a virtual table's own column; 2 and 3 are generated columns.
        sql = "SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden != 1"
        declared = database.rows(sql, [source.table])
        if not declared:
            raise ToolError("unavailable", f"{database.path} has no table {source.table!r}.")
        for column, declared_type in declared:
            name = column_name(source, column)
            while name in columns:
                name += "_"
            columns[name] = SourceColumn(source, column, declared_type)
    return columns


def open_universe(database: Database, universe: Universe) -> Table:
    """A plain table is read in place. Anything else is copied once to a temporary file."""
    columns = universe_columns(database, universe)
    if _is_plain_table(database, universe, columns):
        source = f"main.{quote(universe.sources[0].table)}"
        stored = {name: f"t.{quote(column.name)}" for name, column in columns.items()}
    else:
        database = _copy_join(database, universe, columns)
        source = "main.universe"
        stored = {name: f"t.c{index}" for index, name in enumerate(columns)}
    unsettled = {
        name: Column(f"{sql} COLLATE BINARY", _certain_kind(columns[name], source))
        for name, sql in stored.items()
    }
    return settle(Table(database, source, unsettled, (SortKey("t._rowid_"),)))


def _certain_kind(column: SourceColumn, source: str) -> Kind:
    """A stored column with text affinity cannot hold a number, so it needs no scan."""
    declared = column.declared_type.upper()
    is_text = "INT" not in declared and any(word in declared for word in ("CHAR", "CLOB", "TEXT"))
    return "text" if is_text and source != "main.universe" else "mixed"


def _is_plain_table(
    database: Database, universe: Universe, columns: dict[str, SourceColumn]
) -> bool:
    if len(universe.sources) > 1 or any(c.name.lower() == "_rowid_" for c in columns.values()):
        return False
    sql = "SELECT 1 FROM pragma_table_list(?) WHERE type = 'table' AND NOT wr"
    return bool(database.rows(sql, [universe.sources[0].table]))


def _copy_join(
    database: Database, universe: Universe, columns: dict[str, SourceColumn]
) -> Database:
    # Row order is SQLite's plan for selecting every column, and a filter would change that plan.
    selected = ", ".join(f"{_alias(c.source.alias)}.{quote(c.name)}" for c in columns.values())
    folder = tempfile.TemporaryDirectory(prefix="vakra-universe-", ignore_cleanup_errors=True)
    copy = Database(Path(folder.name) / "universe.sqlite")
    weakref.finalize(copy, folder.cleanup)
    with as_tool_errors(), closing(sqlite3.connect(copy.path.as_uri(), uri=True)) as connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
        connection.execute("ATTACH ? AS original", [database.uri])
        connection.set_progress_handler(*deadline_check())
        names = ", ".join(f"c{index}" for index in range(len(columns)))
        connection.execute(f"CREATE TABLE main.universe ({names})")
        connection.execute(f"INSERT INTO main.universe SELECT {selected} {_from_clause(universe)}")
        connection.commit()
    return copy


def _from_clause(universe: Universe) -> str:
    """Start at the first source, and let each condition bring in the side not yet joined."""
    waiting = {source.alias.lower(): source for source in universe.sources}

    def bring_in(alias: str) -> str:
        source = waiting.pop(alias)
        return f"original.{quote(source.table)} AS {_alias(source.alias)}"

    tables = [bring_in(next(iter(waiting)))]
    conditions = []
    for join in universe.joins:
        sides = [side.partition(".")[::2] for side in join]
        tables += [bring_in(alias.lower()) for alias, _ in sides if alias.lower() in waiting]
        conditions.append(" = ".join(f"{_alias(alias)}.{quote(name)}" for alias, name in sides))
    if waiting:
        tables_left = ", ".join(source.table for source in waiting.values())
        raise ToolError("unavailable", f"The universe has no join for {tables_left}.")
    return f"FROM {' JOIN '.join(tables)} WHERE {' AND '.join(conditions) or 1}"


def _alias(alias: str) -> str:
    return quote(f"source {alias}")
