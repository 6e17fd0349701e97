"""Infer column kinds from values, as the benchmark does: a declared type proves nothing."""

from domains.sqlite.table import Column, Table

_SAMPLE_ROWS = 1_000


def settle(table: Table) -> Table:
    """Give each mixed column the kind that its values have. Other columns cost nothing."""
    unknown = {name: column.sql for name, column in table.columns.items() if column.kind == "mixed"}
    if not unknown:
        return table
    found = _storage_classes(table, unknown)
    settled = {name: _column(sql, found[name]) for name, sql in unknown.items()}
    return table.with_columns({**table.columns, **settled})


def _storage_classes(table: Table, columns: dict[str, str]) -> dict[str, set[str]]:
    """Guess from a sample, then look for rows that disagree: usually one scan for all columns."""
    found: dict[str, set[str]] = {name: set() for name in columns}
    typeofs = {name: f"typeof({sql})" for name, sql in columns.items()}
    classes = table.with_columns({name: Column(sql, "text") for name, sql in typeofs.items()})
    surprises = set(classes.rows(limit=_SAMPLE_ROWS))
    while surprises:
        for row in surprises:
            for name, storage_class in zip(columns, row, strict=True):
                found[name].add(storage_class)
        differs = " OR ".join(_outside(columns[name], seen) for name, seen in found.items())
        surprises = set(classes.filtered(differs).rows(limit=_SAMPLE_ROWS))
    return found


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
