"""For a source that declares none, the keys that names suggest and the rows prove."""

import re
import sqlite3
from collections.abc import Iterator

from domains.sources.tables import ForeignKey, Table, quoted

_MARKS = ("id", "key", "code", "no", "number", "uuid", "sku", "isbn")
_TABLE_PREFIXES = ("dim", "fact", "fct", "tbl", "stg", "raw")
_PEOPLE = ("employee", "staff", "person", "people", "user", "worker")
_SUPERIORS = ("manager", "supervisor", "reports to", "boss")


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def find_keys(staged: sqlite3.Connection, tables: list[Table]) -> Iterator[str]:
    """Give the tables their keys, and say what was found and what was not."""
    tables = [table for table in tables if not table.is_view]
    keyless = [table for table in tables if not table.key]
    for table in keyless:
        suggested = ((column,) for column in _key_names(table, tables))
        table.key = next((key for key in suggested if _identifies(staged, table, key)), ())
    parents = [table for table in tables if len(table.key) == 1]
    for table in tables:
        doubts = [_link(staged, table, column, parents) for column in table.columns]
        linked = {key.columns[0] for key in table.foreign_keys}
        pair = tuple(table.columns)[:2]
        if not table.key and len(linked & set(pair)) == 2 and _identifies(staged, table, pair):
            table.key = pair
        found = [f"key {' + '.join(table.key)}" if table.key else "no key"] * (table in keyless)
        found += (
            f"{key.columns[0]} -> {key.parent.stored_as}.{key.parent_columns[0]}"
            for key in table.foreign_keys
        )
        if found := found + list(filter(None, doubts)):
            yield f"{table.stored_as}: {'; '.join(found)}"


def _stem(parts: list[str]) -> str:
    """The same for a noun and its plural, however its words are joined."""
    return re.sub(r"(ie|[sey])+$", "", "".join(parts))


def _noun(table: Table) -> str:
    parts = words(table.name)
    return _stem(parts[1:] if parts[1:] and parts[0] in _TABLE_PREFIXES else parts)


def _subject(column: str) -> list[str] | None:
    """What an identifier is of: ["order"] for order_id or orderid, and [] for id."""
    *parts, last = words(column) or [""]
    if last in _MARKS:
        return parts
    return [*parts, last[:-2]] if last.endswith("id") else None


def _key_names(table: Table, tables: list[Table]) -> list[str]:
    others = {_noun(other) for other in tables} - {_noun(table)}
    subjects = {c: _stem(parts) for c in table.columns if (parts := _subject(c)) is not None}
    own = [column for column, subject in subjects.items() if subject in ("", _noun(table))]
    first = [c for c in list(table.columns)[:1] if c in subjects and subjects[c] not in others]
    return sorted(own + first, key=lambda column: not column.lower().endswith("id"))


def _identifies(staged: sqlite3.Connection, table: Table, key: tuple[str, ...]) -> bool:
    if any(table.columns[column] not in ("INTEGER", "TEXT") for column in key):
        return False
    name, columns = quoted("staged", table.stored_as), ", ".join(map(quoted, key))
    known = " AND ".join(f"{quoted(column)} IS NOT NULL" for column in key)
    distinct = f"SELECT count(*) FROM (SELECT 1 FROM {name} WHERE {known} GROUP BY {columns})"
    sql = f"SELECT count(*) > 0 AND count(*) = ({distinct}) FROM {name}"
    return bool(staged.execute(sql).fetchone()[0])


def _link(staged: sqlite3.Connection, table: Table, column: str, parents: list[Table]) -> str:
    """Add the column's foreign key, or say why it has none though its name suggests one."""
    fits = {p: _fit(table, column, p) for p in parents if (p, p.key) != (table, (column,))}
    best = max(fits.values(), default=0)
    named = [parent for parent, fit in fits.items() if fit == best > 0]
    named = [parent for parent in named if parent.schema == table.schema] or named
    if len(named) != 1:
        is_id = words(column)[1:][-1:] == ["id"] and (column,) != table.key
        return f"{column} names no one table" if is_id else ""
    [parent], [key] = named, named[0].key
    type = parent.columns[key]
    value = f"CAST({quoted(column)} AS TEXT)" if type == "TEXT" else quoted(column)
    known = f"SELECT {quoted(key)} FROM {quoted('staged', parent.stored_as)}"
    values, strays = staged.execute(
        f"SELECT count({value}), count(*) FILTER (WHERE {value} NOT IN ({known}))"
        f" FROM {quoted('staged', table.stored_as)}"
    ).fetchone()
    if strays:
        why = f"{strays:,} of its {values:,} values are not in {parent.stored_as}.{key}"
        return f"{column} is no link, as {why}" if _subject(column) else ""
    if values:
        table.foreign_keys.append(ForeignKey((column,), parent, parent.key))
        table.columns[column] = type  # 12 beside the codes 007 and 12, or 3.0 from a data frame
    return ""


def _fit(table: Table, column: str, parent: Table) -> int:
    """How much of a column's name points at the parent."""
    parts, subject = words(column), _subject(column)
    about = parts if subject is None else subject
    if parent is table:
        are_people = _noun(table).endswith(tuple(_stem([word]) for word in _PEOPLE))
        if about[:1] == ["parent"] or (are_people and " ".join(about) in _SUPERIORS):
            return 1
    if subject is None:  # only text: a number called "store" or "years" may be a quantity
        is_named = _stem(parts) == _noun(parent) and table.columns[column] == "TEXT"
        return int(is_named and parent is not table)
    endings = [_stem(about[start:]) for start in range(len(about))]
    # The table's own name counts for more than its key's.
    names = {_stem(_subject(parent.key[0]) or []): 0, _noun(parent): 1}
    is_same_code = parts == words(parent.key[0]) and parts in (["sku"], ["isbn"])
    return max(
        (2 * len(e) + names[e] for e in endings if e and e in names), default=int(is_same_code)
    )
