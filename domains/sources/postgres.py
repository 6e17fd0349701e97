"""Read a PostgreSQL database, all in one read-only transaction. No message quotes its URL."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.types import TypeInfo
from psycopg.types.string import TextLoader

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

Connection = psycopg.Connection[Any]

_CONNECT_SECONDS = 10
_TYPES: dict[str, Type] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), "INTEGER"),
    **dict.fromkeys(("float4", "float8", "numeric", "money"), "REAL"),
    **dict.fromkeys(("timestamp", "timestamptz"), "DATETIME"),
    "bool": "BOOLEAN",
    "bytea": "BLOB",
    "date": "DATE",
}
# So that equal data gives an equal snapshot, whatever the server's and the role's settings.
_SETTINGS = """
SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres';
SET LOCAL extra_float_digits = 1; SET LOCAL synchronize_seqscans = off;
SET LOCAL standard_conforming_strings = on; SET LOCAL lock_timeout = '30s';
SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL cursor_tuple_fraction = 1
"""
_TABLES = """
SELECT c.oid, n.nspname, c.relname, c.relkind, pg_table_is_visible(c.oid), c.reltuples,
       has_schema_privilege(n.oid, 'USAGE')
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
  AND n.nspname !~ '^(pg_|information_schema$)'
  AND c.oid NOT IN (
      SELECT objid FROM pg_depend WHERE deptype = 'e' AND classid = 'pg_class'::regclass)
ORDER BY 2, 3
"""
_COLUMNS = """
SELECT attname, has_column_privilege(attrelid, attnum, 'SELECT') FROM pg_attribute
WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
# A key does not hold across the tables that inherit from its own.
_KEYS = """
SELECT contype, conrelid, confrelid,
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = ANY(conkey)
          ORDER BY array_position(conkey, attnum)),
    ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = confrelid AND attnum = ANY(confkey)
          ORDER BY array_position(confkey, attnum))
FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
WHERE contype IN ('p', 'u', 'f') AND NOT (c.relkind = 'r' AND c.relhassubclass) ORDER BY conname
"""


@contextmanager
def open_postgres(url: str) -> Iterator[Source]:
    try:
        with closing(_connect(url)) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(_SETTINGS)
            _load_as_sqlite_values(connection)
            name = connection.info.dbname
            yield Source(name, _tables(connection), "postgres", partial(_ask, connection))
    except psycopg.Error as error:
        raise InputError(
            f"Cannot read from PostgreSQL: {_cause(error)}. Check the server and the URL. "
            "The password can also be in PGPASSWORD or ~/.pgpass."
        ) from None


def _connect(url: str) -> Connection:
    """libpq quotes what it cannot parse, and takes a part of a misread password for the host."""
    try:
        options: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        options = {"port": "unreadable"}
    is_split = re.search(r"://.*[/?@].*@", url)
    if is_split or not re.fullmatch(r"[\d,]*", options.get("port", "")):
        raise InputError(
            "--db is not a valid URL. Write postgresql://USER@HOST:PORT/DATABASE, and put the "
            "password in PGPASSWORD. Inside a URL, write @ as %40, / as %2F, ? as %3F and % as %25."
        )
    options.setdefault("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT", _CONNECT_SECONDS))
    options["client_encoding"] = "utf8"
    return psycopg.connect(**options)


def _cause(error: psycopg.Error) -> str:
    return one_line(error.diag.message_primary or str(error)).rstrip(".?")


class _Number(Loader):
    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return int(text) if len(text) < 21 and text.lstrip(b"-").isdigit() else float(text)


class _Unpadded(TextLoader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").rstrip(" ")


class _InUtc(TextLoader):
    def load(self, data: Buffer) -> str:
        return str(data, "utf-8").removesuffix("+00")


def _load_as_sqlite_values(connection: Connection) -> None:
    """Python's own types would refuse some values, such as the date 'infinity'."""
    adapters = connection.adapters
    for known in adapters.types:
        if _TYPES.get(known.name, "TEXT") in ("TEXT", "DATE", "DATETIME"):
            adapters.register_loader(known.oid, TextLoader)
    adapters.register_loader("numeric", _Number)
    adapters.register_loader("bpchar", _Unpadded)
    adapters.register_loader("timestamptz", _InUtc)
    enums = "SELECT typname, oid, typarray FROM pg_type WHERE typtype = 'e'"
    for name, oid, array_oid in connection.execute(enums).fetchall():
        TypeInfo(name, oid, array_oid).register(connection)  # so that its arrays are lists


def _tables(connection: Connection) -> list[Table]:
    tables: dict[int, Table] = {}
    for oid, schema, name, kind, is_visible, size, may_enter in connection.execute(_TABLES):
        columns = dict(connection.execute(_COLUMNS, [oid]).fetchall())
        readable = [column for column, may_read in columns.items() if may_read and may_enter]
        if kind == "f" or not readable:
            cause = "it is a foreign table" if kind == "f" else "this user may not read it"
            leave_out(f"{schema}.{name}", cause)
            continue
        for column in (column for column in columns if column not in readable):
            leave_out(f"{schema}.{name}.{column}", "this user may not read it")
        try:
            table = _table(connection, schema, name, readable, int(size))
        except SourceError as error:
            if kind not in "vm":
                raise InputError(f"Cannot read {schema}.{name}: {error}.") from None
            leave_out(f"{schema}.{name}", error)
            continue
        table.schema, table.is_visible, table.is_view = schema, is_visible, kind in "vm"
        tables[oid] = table
    for kind, oid, parent_oid, own, theirs in connection.execute(_KEYS):
        child, parent = tables.get(oid), tables.get(parent_oid)
        if not child or not child.columns.keys() >= set(own):
            continue
        if kind == "p":
            child.key = tuple(own)
        elif kind == "u":
            child.unique.append(tuple(own))
        elif parent and parent.columns.keys() >= set(theirs):
            child.foreign_keys.append(ForeignKey(tuple(own), parent, tuple(theirs)))
    return list(tables.values())


def _table(connection: Connection, schema: str, name: str, names: list[str], size: int) -> Table:
    origin, terms, columns = quoted(schema, name), [], []
    # A result's description sees through domains to their base types.
    with _query(connection, f"SELECT {', '.join(map(quoted, names))} FROM {origin}") as cursor:
        described = cursor.description or []
    for column in described:
        known = connection.adapters.types.get(column.type_code)
        base = known.name if known and known.oid == column.type_code else ""
        type = "INTEGER" if base == "numeric" and column.scale == 0 else _TYPES.get(base, "TEXT")
        columns.append((column.name, type, base == "numeric"))
        cast = "::numeric" if base == "money" else ""
        terms.append(quoted(column.name) + cast)
    origin = f"(SELECT {', '.join(terms)} FROM {origin}) AS t"
    return describe_table(name, origin, columns, max(size, 0), partial(_select, connection))


@contextmanager
def _query(connection: Connection, sql: str, seconds: float = 0) -> Iterator[psycopg.Cursor[Any]]:
    """A cursor on the server, which takes nothing but one query. Its effects are rolled back."""
    try:
        with connection.transaction(force_rollback=True), connection.cursor("rows") as cursor:
            if seconds:
                connection.execute(f"SET LOCAL statement_timeout = {max(1, int(seconds * 1000))}")
            yield cursor.execute(sql)
    except psycopg.Error as error:
        if connection.broken:
            raise
        raise SourceError(_cause(error)) from None


def _select(connection: Connection, sql: str) -> Batches:
    with _query(connection, sql) as cursor:
        while rows := _fetch(cursor, BATCH_ROWS):
            yield rows


def _ask(connection: Connection, sql: str, most: int, seconds: float) -> Sequence[Row]:
    with _query(connection, sql, seconds) as cursor:
        return _fetch(cursor, most)


def _fetch(cursor: psycopg.Cursor[Any], most: int) -> Sequence[Row]:
    rows = cursor.fetchmany(most)
    types = [
        (cursor.adapters.types.get(c.type_code), c.type_code) for c in cursor.description or []
    ]
    if not any(known and known.array_oid == oid for known, oid in types):
        return rows
    as_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"), default=bytes.hex)
    return [[as_json(cell) if isinstance(cell, list) else cell for cell in row] for row in rows]
