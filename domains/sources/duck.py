"""Read a DuckDB file, or Parquet files by way of DuckDB."""

import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection as Connection
from duckdb.sqltypes import DuckDBPyType

from domains.sources.engines import describe_table, leave_out
from domains.sources.tables import (
    BATCH_ROWS,
    Batches,
    ForeignKey,
    Row,
    Source,
    SourceError,
    Table,
    Type,
    quoted,
)
from vakra_common.errors import InputError, one_line

_CONFIG = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "memory_limit": "512MB",  # it would otherwise cache all that it reads
}
# By a pattern for DuckDB's name of a type: the snapshot's type, and how to select such a value.
_TYPES: tuple[tuple[str, Type, str], ...] = (
    (r".*\]|(STRUCT|MAP|UNION)\(.*", "TEXT", "to_json({})::VARCHAR"),
    (r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER", "INTEGER", "{}"),
    (r"DECIMAL\(\d+,0\)", "INTEGER", "{}::HUGEINT"),
    (r"DOUBLE", "REAL", "{}"),
    (r"DECIMAL.*|FLOAT", "REAL", "{}::VARCHAR::DOUBLE"),  # the nearest to the digits as written
    (r"BOOLEAN", "BOOLEAN", "{}"),
    (r"BLOB", "BLOB", "{}"),
    (r"DATE", "DATE", "{}::VARCHAR"),
    (r"TIMESTAMP.*", "DATETIME", "replace({}::VARCHAR, '+00', '')"),
    (r".*", "TEXT", "{}::VARCHAR"),
)
_WIDE = re.compile(r"U?HUGEINT|UBIGINT|DECIMAL\((1[6-9]|[23]\d),\d+\)")
_TABLES = """
SELECT table_schema, table_name, table_type = 'VIEW' FROM information_schema.tables
WHERE table_catalog = current_database() ORDER BY 1, 2
"""
_KEYS = """
SELECT constraint_type, schema_name, table_name, constraint_column_names, referenced_table,
       referenced_column_names
FROM duckdb_constraints() ORDER BY schema_name, table_name, constraint_index
"""


@contextmanager
def open_duckdb(path: Path) -> Iterator[Source]:
    """While the file is open for reading, DuckDB lets no process write to it."""
    with connect(path) as connection:
        yield Source(
            path.stem, _tables(connection), "duckdb", partial(_ask, connection), path.parent
        )


@contextmanager
def connect(path: Path | None = None) -> Iterator[Connection]:
    with tempfile.TemporaryDirectory(prefix="vakra-duckdb-") as spill:
        try:
            connection = duckdb.connect(
                path.resolve() if path else ":memory:",
                read_only=bool(path),
                config={**_CONFIG, "temp_directory": spill},
            )
        except duckdb.Error as error:
            raise InputError(
                f"Cannot open {path}: {_cause(error)}. "
                "Close any program that writes to it, or give --db a sound copy."
            ) from error
        with closing(connection):
            connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            yield connection


def parquet_table(connection: Connection, path: Path, files: list[Path]) -> Table:
    """`path` is the one file, or the folder of a table that comes in parts."""
    # DuckDB reads each name as a pattern.
    patterns = [re.sub(r"[*?[]", r"[\g<0>]", str(file.resolve())) for file in files]
    origin = (
        f"read_parquet({duckdb.ConstantExpression(patterns)}, union_by_name = true,"
        f" hive_partitioning = {path.is_dir()})"
    )
    try:
        return _table(connection, path.stem, origin)
    except SourceError as error:
        raise InputError(f"Cannot read {path}: {error}. Export it again, or move it.") from error


def _tables(connection: Connection) -> list[Table]:
    tables: dict[tuple[str, str], Table] = {}
    [(catalog,)] = connection.execute("SELECT current_database()").fetchall()
    for schema, name, is_view in connection.execute(_TABLES).fetchall():
        try:
            table = _table(connection, name, quoted(catalog, schema, name))
        except SourceError as error:
            if not is_view:
                raise InputError(f"Cannot read {schema}.{name}: {error}.") from error
            leave_out(f"{schema}.{name}", error)
            continue
        table.schema, table.is_visible, table.is_view = schema, schema == "main", is_view
        tables[schema, name.lower()] = table
    for kind, schema, name, own, parent, theirs in connection.execute(_KEYS).fetchall():
        table = tables[schema, name.lower()]
        if kind == "PRIMARY KEY":
            table.key = tuple(own)
        elif kind == "UNIQUE":
            table.unique.append(tuple(own))
        elif kind == "FOREIGN KEY":  # DuckDB allows none across schemas
            key = ForeignKey(tuple(own), tables[schema, parent.lower()], tuple(theirs))
            table.foreign_keys.append(key)
    return list(tables.values())


def _table(connection: Connection, name: str, origin: str) -> Table:
    with _refusals():
        rows = connection.sql(f"SELECT * FROM {origin}")
        [(size,)] = connection.execute(f"SELECT count(*) FROM {origin}").fetchall()
    columns = [
        (column, _stored(type)[0], bool(_WIDE.fullmatch(str(type))))
        for column, type in zip(rows.columns, rows.types, strict=True)
    ]
    return describe_table(name, origin, columns, size, partial(_select, connection))


def _stored(type: DuckDBPyType) -> tuple[Type, str]:
    return next((stored, how) for name, stored, how in _TYPES if re.fullmatch(name, str(type)))


def _select(connection: Connection, sql: str, batch: int = BATCH_ROWS) -> Batches:
    with _refusals():
        types = enumerate(connection.sql(sql).types, 1)
        terms = ", ".join(_stored(type)[1].format(f"#{place}") for place, type in types)
        connection.execute(f"SELECT {terms} FROM ({sql})")
        while rows := connection.fetchmany(batch):
            yield rows


def _ask(connection: Connection, sql: str, most: int, seconds: float) -> Sequence[Row]:
    done = threading.Event()

    def stop() -> None:
        while not done.wait(0.05):  # one interrupt could fall between binding and running
            connection.interrupt()

    timer = threading.Timer(seconds, stop)
    timer.start()
    try:
        with closing(_select(connection, sql, most)) as batches:
            return next(batches, [])
    finally:
        done.set()
        timer.cancel()
        timer.join()


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException as error:
        raise SourceError("it was stopped at the time limit") from error
    except duckdb.Error as error:
        raise SourceError(_cause(error)) from error


def _cause(error: duckdb.Error) -> str:
    return one_line(str(error).partition("\n\n")[0]).rstrip(".!?")
