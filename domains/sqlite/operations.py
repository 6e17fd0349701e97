"""The table operations behind both the SLOT and the SEL vocabulary."""

import math
from collections.abc import Sequence
from typing import Any

from domains.errors import invalid_value
from domains.limits import json_cell
from domains.model import Scalar
from domains.sqlite.table import Column, Table, settle
from vakra_common.errors import did_you_mean, shorten

ORDERINGS = {
    "greater_than": ">",
    "less_than": "<",
    "greater_than_equal_to": ">=",
    "less_than_equal_to": "<=",
}
CONDITIONS = ("equal_to", "not_equal_to", *ORDERINGS, "contains", "like")
AGGREGATIONS = ("min", "max", "sum", "mean", "count", "std", "argmin", "argmax")
TRANSFORMS = ("substring", "abs", "datetime")
DATE_PATTERNS = ("%Y", "%m", "%d")

_LARGEST_INTEGER = 2**63 - 1


def filter_rows(table: Table, key_name: str, condition: str, value: Scalar) -> Table:
    table = settle(table)
    sql, kind = table.columns[key_name]
    if condition in ("contains", "like"):
        if kind in ("integer", "real"):
            raise invalid_value(
                f"{condition} needs a text column, and {key_name!r} holds numbers.",
                "Use equal_to or a comparison.",
            )
        if not isinstance(value, str | int):
            raise invalid_value(f"{condition} needs a string as its value, not {value!r}.")
        table, bound = table.bind(str(value).lower() if condition == "contains" else str(value))
        return table.filtered(f"vakra_{condition}({sql}, {bound})")

    value = _convert(table, key_name, value)
    if condition in ORDERINGS and value is not None:
        is_text = isinstance(value, str)
        if _holds_numbers(table, key_name) if is_text else _holds_text(table, key_name):
            raise invalid_value(
                f"{key_name!r} holds {'numbers' if is_text else 'text'}, "
                f"which cannot be ordered against {shorten(repr(value))}."
            )
    operator = {"equal_to": "IS", "not_equal_to": "IS NOT", **ORDERINGS}[condition]
    table, bound = table.bind(value)
    # Without the "+", a column's declared type would convert the value.
    compared = sql if kind in ("integer", "real") else f"+{sql}"
    return table.filtered(f"{compared} {operator} {bound}")


def sort_rows(
    table: Table, key_name: str, ascending: bool, ranking_array: Sequence[float] | None
) -> Table:
    table = settle(table)
    if ranking_array is not None:
        return _sort_by_ranking(table, ranking_array, ascending)
    if not key_name:
        raise invalid_value("there is nothing to sort by.", "Give key_name or ranking_array.")
    _require_comparable(table, key_name)
    return table.sorted_by(table.columns[key_name].sql, ascending=ascending)


def retrieve(table: Table, key_name: str | Sequence[str], distinct: bool, limit: int) -> Table:
    names = [key_name] if isinstance(key_name, str) else key_name
    table = _narrow(table, names, distinct, limit)
    # Here the benchmark's NaN becomes a true null, so such a column's type is open again.
    reopened = {
        n: Column(sql, "mixed") for n, (sql, kind) in table.columns.items() if kind == "real"
    }
    return table.with_columns({**table.columns, **reopened})


def aggregate(
    table: Table, key_name: str, aggregation_operation: str, distinct: bool, limit: int
) -> Any:
    operation = aggregation_operation
    if not key_name and operation != "count":
        raise invalid_value(f"{operation} needs a column.", "Give key_name.")
    name = key_name or next(iter(table.columns))
    table = _narrow(table, [name], distinct, limit)
    if operation == "count":
        return table.count
    if operation in ("argmin", "argmax"):
        return _position_of_extreme(table, name, smallest=operation == "argmin")
    if _holds_text(table, name):
        raise invalid_value(
            f"{operation} needs numbers, and {name!r} holds text.",
            "To find the first or last text, sort the table.",
        )
    if operation in ("min", "max") and not table.count:
        raise invalid_value(f"a table with no rows has no {operation}.")
    sql = table.columns[name].sql
    if operation == "std":
        table, mean = table.bind(table.one(f"avg({sql})")[0])
        (variance,) = table.one(f"avg(({sql} - {mean}) * ({sql} - {mean}))")
        return None if variance is None else json_cell(math.sqrt(variance))
    function = {"sum": "total", "mean": "avg"}.get(operation, operation)
    (result,) = table.one(f"{function}({sql})")
    return None if result is None else json_cell(float(result))


def transform(
    table: Table, key_name: str, operation_type: str, operation_args: dict[str, Any] | None
) -> Table:
    sql, kind = table.columns[key_name]
    if operation_type == "abs":
        if _holds_text(table, key_name):
            raise invalid_value(f"abs needs numbers, and {key_name!r} holds text.")
        column = Column(f"abs({sql})", kind)
    elif operation_type == "substring":
        if _holds_numbers(table, key_name):
            raise invalid_value(f"substring needs text, and {key_name!r} holds numbers.")
        start, end = _slice_bounds(operation_args or {})
        column = Column(f"vakra_slice({sql}, {start}, {end})", "text")
    else:
        pattern = "%Y" if operation_args is None else operation_args.get("pattern")
        if pattern not in DATE_PATTERNS:
            raise invalid_value(
                f"the date pattern is {shorten(repr(pattern))}.",
                f"Use a pattern from: {', '.join(DATE_PATTERNS)}.",
            )
        column = Column(f"vakra_date_part({sql}, '{pattern}')", "mixed")
    return table.with_columns({**table.columns, key_name: column})


def concatenate(first: Table, second: Table) -> Table:
    if different := sorted(first.columns.keys() ^ second.columns.keys()):
        raise invalid_value(f"the tables must have the same columns, and differ in {different}.")
    return settle(first.followed_by(second))


def _narrow(table: Table, names: Sequence[str], distinct: bool, limit: int) -> Table:
    table = table.with_columns({name: table.columns[name] for name in names})
    if distinct:
        table = table.distinct()
    return table.first(min(limit, _LARGEST_INTEGER)) if limit >= 0 else table


def _convert(table: Table, name: str, value: Scalar) -> Scalar:
    """Bring a filter's value to its column's kind."""
    sql, kind = table.columns[name]
    if isinstance(value, str) and kind in ("integer", "real"):
        try:
            number = int(value) if kind == "integer" else float(value)
            if math.isnan(number):
                raise ValueError
        except (ValueError, OverflowError):
            numbers = "whole numbers" if kind == "integer" else "numbers"
            raise invalid_value(f"{name!r} holds {numbers}, not {shorten(value)!r}.") from None
        return number
    if isinstance(value, int) and kind in ("text", "mixed"):
        first = next(table.filtered(f"{sql} IS NOT NULL").rows([name], limit=1), [""])[0]
        return str(value) if isinstance(first, str) else value
    return value


def _sort_by_ranking(table: Table, ranking: Sequence[float], ascending: bool) -> Table:
    if not ranking or len(ranking) != table.count:
        raise invalid_value(
            f"ranking_array needs one number for each of the {table.count} rows, "
            f"and has {len(ranking)}."
        )
    # Four bytes a row in one blob, where SQLite finds a row's rank without a join.
    ranks = {value: rank.to_bytes(4) for rank, value in enumerate(sorted(set(ranking)))}
    table, blob = table.numbered().bind(b"".join(ranks[value] for value in ranking))
    return table.sorted_by(f"substr({blob}, t.position * 4 - 3, 4)", ascending=ascending)


def _position_of_extreme(table: Table, name: str, *, smallest: bool) -> int:
    _require_comparable(table, name)
    table = table.numbered()
    table = table.sorted_by(table.columns[name].sql, ascending=smallest)
    found = table.one("t.position - 1", f"ORDER BY {table.ordering}")
    if found is None:
        raise invalid_value("a table with no rows has no extreme.")
    return int(found[0])


def _slice_bounds(arguments: dict[str, Any]) -> list[str]:
    names = ("start_index", "end_index")
    if unknown := sorted(arguments.keys() - names):
        raise invalid_value(
            f"substring takes no {shorten(unknown[0])!r}.", did_you_mean(unknown[0], names)
        )
    bounds = []
    for name in names:
        index = arguments.get(name)
        if index is not None and type(index) is not int:
            raise invalid_value(f"{name} must be an integer, not {shorten(repr(index))}.")
        bounds.append("NULL" if index is None else str(max(-(2**31), min(index, 2**31))))
    return bounds


def _require_comparable(table: Table, name: str) -> None:
    mixed = table.columns[name].kind == "mixed"
    if mixed and _holds_text(table, name) and _holds_numbers(table, name):
        raise invalid_value(f"{name!r} holds both text and numbers, which cannot be ordered.")


def _holds_text(table: Table, name: str) -> bool:
    sql, kind = table.columns[name]
    return kind in ("text", "mixed") and table.any_row(f"typeof({sql}) IN ('text', 'blob')")


def _holds_numbers(table: Table, name: str) -> bool:
    sql, kind = table.columns[name]
    return kind != "text" and table.any_row(f"typeof({sql}) IN ('integer', 'real')")
