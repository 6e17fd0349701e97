"""The SLOT operations over plain lists of rows, with no SQL: what the real ones must equal.

A table is a dict of equally long columns. A call that must fail raises `Refused`.
"""

import operator
import re
import statistics
from datetime import datetime


class Refused(Exception):
    pass


def is_number(value):
    return isinstance(value, int | float)


def kind(column):
    present = [value for value in column if value is not None]
    if not present or not all(map(is_number, present)):
        return "object"
    return "int64" if all(isinstance(value, int) for value in column) else "float64"


def typed(table):
    return {
        name: [None if v is None else float(v) for v in column]
        if kind(column) == "float64"
        else column
        for name, column in table.items()
    }


def pick(table, positions):
    return {name: [column[i] for i in positions] for name, column in table.items()}


def require_comparable(values):
    if len({is_number(value) for value in values if value is not None}) > 1:
        raise Refused


def filter_data(table, key_name, condition, value):
    table = typed(table)
    column = table[key_name]
    if condition in ("contains", "like"):
        if kind(column) != "object" or not isinstance(value, str | int):
            raise Refused
        keep = [isinstance(v, str) and fits(condition, v, str(value)) for v in column]
    else:
        keep = compare(column, condition, converted(column, value))
    return pick(table, [i for i, kept in enumerate(keep) if kept])


def fits(condition, text, value):
    if condition == "contains":
        return value.lower() in text.lower()
    pattern = "".join({"%": ".*", "_": "."}.get(c, re.escape(c)) for c in value)
    return bool(re.fullmatch(pattern, text))


def converted(column, value):
    if isinstance(value, str) and kind(column) != "object":
        try:
            return int(value) if kind(column) == "int64" else float(value)
        except ValueError:
            raise Refused from None
    first = next((v for v in column if v is not None), None)
    return str(value) if isinstance(value, int) and isinstance(first, str) else value


def compare(column, condition, value):
    if condition in ("equal_to", "not_equal_to"):
        return [(v == value) == (condition == "equal_to") for v in column]
    if value is None:
        return [False] * len(column)
    require_comparable([*column, value])
    holds = {
        "greater_than": operator.gt,
        "less_than": operator.lt,
        "greater_than_equal_to": operator.ge,
        "less_than_equal_to": operator.le,
    }[condition]
    return [v is not None and holds(v, value) for v in column]


def in_order(keys, ascending):
    require_comparable(keys)
    present = [i for i, key in enumerate(keys) if key is not None]
    nulls = [i for i, key in enumerate(keys) if key is None]
    return sorted(present, key=keys.__getitem__, reverse=not ascending) + nulls


def sort_data(table, key_name="", ascending=False, ranking_array=None):
    table = typed(table)
    if ranking_array == []:
        raise Refused
    return pick(table, in_order(ranking_array or table[key_name], ascending))


def retrieve_data(table, key_name, distinct=False, limit=-1):
    names = [key_name] if isinstance(key_name, str) else key_name
    rows = list(zip(*(table[name] for name in names), strict=True))
    rows = list(dict.fromkeys(rows)) if distinct else rows
    rows = rows[:limit] if limit >= 0 else rows
    return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def aggregate_data(table, aggregation_operation, key_name="", distinct=False, limit=-1):
    name, operation = key_name or next(iter(table)), aggregation_operation
    column = retrieve_data(table, name, distinct, limit)[name]
    if operation == "count":
        return len(column)
    if not column and operation in ("min", "max", "argmin", "argmax"):
        raise Refused
    if operation in ("argmin", "argmax"):
        return in_order(column, operation == "argmin")[0]
    numbers = [value for value in column if value is not None]
    if not all(map(is_number, numbers)):
        raise Refused
    if not numbers and operation != "sum":
        return None
    functions = {"mean": statistics.fmean, "std": statistics.pstdev}
    return float({"min": min, "max": max, "sum": sum, **functions}[operation](numbers))


def transform_data(table, key_name, operation_type, operation_args=None):
    settings = operation_args or {}

    def change(value):
        if operation_type == "datetime":
            try:
                return int(datetime.fromisoformat(value).strftime(pattern))
            except (TypeError, ValueError):
                return value
        if value is None:
            return None
        if is_number(value) != (operation_type == "abs"):
            raise Refused
        if operation_type == "abs":
            return abs(value)
        return value[settings.get("start_index") : settings.get("end_index")]

    pattern = settings.get("pattern", "%Y")
    if pattern not in ("%Y", "%m", "%d"):
        raise Refused
    return {**table, key_name: [change(value) for value in table[key_name]]}


def concatenate_data(first, second):
    if first.keys() != second.keys():
        raise Refused
    return typed({name: first[name] + second[name] for name in first})


def columns_of(table):
    """A real Table in this module's form."""
    rows = list(table.rows())
    return {name: [row[i] for row in rows] for i, name in enumerate(table.columns)}
