"""Tell whether a database still has the rows that a file of questions was drafted from."""

import hashlib
from collections.abc import Iterable

from domains.compiler.questions import Questions
from domains.compiler.schema import Schema
from domains.errors import ToolError
from domains.sqlite.database import quote
from vakra_common.errors import InputError, counted, shorten


def digests(schema: Schema, tables: Iterable[str]) -> dict[str, str]:
    """Equal for equal rows, in any order of rows and columns, and however the file was written."""
    found = {}
    for name in tables:
        if table := schema.table(name):
            columns = ", ".join(quote(table.columns[key].name) for key in sorted(table.columns))
            size = total = 0
            with schema.database.cursor(f"SELECT {columns} FROM {quote(name)}") as rows:
                for row in rows:
                    cells = [int(c) if isinstance(c, float) and c.is_integer() else c for c in row]
                    total += int.from_bytes(hashlib.sha256(ascii(cells).encode()).digest())
                    size += 1
            found[name] = f"{counted(size, 'row')}, {total % 2**64:016x}"
    return found


def require_same_data(asked: Questions, schema: Schema) -> None:
    """A draft's steps, answers and documents hold values that running its SQL would not renew."""
    try:
        now = digests(schema, asked.drafted_from)
    except ToolError as error:
        raise InputError(f"Cannot read {schema.database.path}: {error}") from error
    if changed := [name for name, then in asked.drafted_from.items() if now.get(name) != then]:
        raise InputError(
            f"The data has changed since {asked.path} was drafted, in "
            f"{shorten(', '.join(changed))}, so its answers and documents may be wrong. "
            "Leave out --questions and --documents to draft again. To keep your edits, give --db "
            "the data as it was, such as a copy of the file in the domain's snapshots folder."
        )
