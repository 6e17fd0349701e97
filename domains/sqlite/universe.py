"""Open a universe as a Table, with its row order fixed once."""

from collections.abc import Iterable
from typing import NamedTuple

from domains.errors import ToolError
from domains.model import Source, Universe
from domains.sqlite.copies import Copy
from domains.sqlite.database import Database, quote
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
            if column in source.withheld:
                continue
            name = column_name(source, column)
            while name in columns:
                name += "_"
            columns[name] = SourceColumn(source, column, declared_type)
    return columns


def open_universe(database: Database, universe: Universe) -> Table:
    """A plain table is read in place. Anything else needs a copy, to fix the order of its rows."""
    columns = universe_columns(database, universe)
    plain = [source for source in universe.sources if _is_plain_table(database, source)]
    try:
        if plain and len(universe.sources) == 1:
            return _in_place(database, columns, plain[0])
        return _through_copy(database, universe, columns, plain)
    except ToolError as error:
        if error.kind != "limit":
            raise
        # The caller had no way to ask for less.
        message = (
            "The universe is too large to open. It must have fewer than 2,000 columns, "
            "and be read within the time limit, which VAKRA_TIME_LIMIT sets."
        )
        raise ToolError("unavailable", message) from error


def _in_place(database: Database, columns: dict[str, SourceColumn], source: Source) -> Table:
    own = {name: column for name, column in columns.items() if column.source == source}
    unsettled = _unsettled(own, (f"t.{quote(c.name)}" for c in own.values()), [source])
    return settle(
        Table(database, f"main.{quote(source.table)}", unsettled, (SortKey("t._rowid_"),))
    )


def _through_copy(
    database: Database, universe: Universe, columns: dict[str, SourceColumn], plain: list[Source]
) -> Table:
    """The copy holds a plain table's row ids, and the values of any other source."""
    kept, read, lookups = [], [], []
    for index, column in enumerate(columns.values()):
        if column.source in plain:
            read.append(f"{_in_source(column)} AS c{index}")
        else:
            kept.append(f"{_in_source(column)} AS c{index}")
            read.append(f"kept.c{index} AS c{index}")
    for index, source in enumerate(plain):
        alias = _alias(source.alias)
        # Row order is SQLite's plan for selecting every column. This names them, but reads none.
        named = ", ".join(_in_source(c) for c in columns.values() if c.source == source)
        kept.append(f"ifnull({alias}._rowid_, 0 IN ({named})) AS id{index}")
        lookups.append(f"CROSS JOIN {_aliased(source)} ON {alias}._rowid_ = kept.id{index}")
    copy = Copy(database, f"SELECT {', '.join(kept)} {_from_clause(universe)}")
    with copy.cursor("SELECT count(*) FROM copy.kept") as cursor:
        (count,) = cursor.fetchone()
    rows = (
        f"(SELECT kept._rowid_ AS position, {', '.join(read)} FROM copy.kept {' '.join(lookups)})"
    )
    unsettled = _unsettled(columns, (f"t.c{index}" for index in range(len(columns))), plain)
    origins: dict[str, Column] = {}
    for source in plain:  # a table is quicker to scan than a join with as many rows
        if not database.rows(f"SELECT 1 FROM {_aliased(source)} LIMIT 1 OFFSET {count}"):
            origins |= _in_place(database, columns, source).columns
    table = Table(copy, rows, unsettled, (SortKey("t.position"),), known_count=count)
    return settle(table, origins)


def _unsettled(
    columns: dict[str, SourceColumn], stored: Iterable[str], plain: list[Source]
) -> dict[str, Column]:
    return {
        name: Column(f"{sql} COLLATE BINARY", _certain_kind(c) if c.source in plain else "mixed")
        for (name, c), sql in zip(columns.items(), stored, strict=True)
    }


def _certain_kind(column: SourceColumn) -> Kind:
    """A stored column with text affinity cannot hold a number, so it needs no scan."""
    declared = column.declared_type.upper()
    is_text = "INT" not in declared and any(word in declared for word in ("CHAR", "CLOB", "TEXT"))
    return "text" if is_text else "mixed"


def _is_plain_table(database: Database, source: Source) -> bool:
    """Whether its rows can be found by `_rowid_`."""
    sql = """
        SELECT 1 FROM pragma_table_list(:table) WHERE type = 'table' AND NOT wr
        AND NOT EXISTS (SELECT 1 FROM pragma_table_xinfo(:table) WHERE lower(name) = '_rowid_')
    """
    return bool(database.rows(sql, {"table": source.table}))


def _from_clause(universe: Universe) -> str:
    """Start at the first source, and let each condition bring in the side not yet joined."""
    waiting = {source.alias.lower(): source for source in universe.sources}

    def bring_in(alias: str) -> str:
        return _aliased(waiting.pop(alias))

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


def _aliased(source: Source) -> str:
    return f"main.{quote(source.table)} AS {_alias(source.alias)}"


def _in_source(column: SourceColumn) -> str:
    return f"{_alias(column.source.alias)}.{quote(column.name)}"


def _alias(alias: str) -> str:
    return quote(f"source {alias}")
