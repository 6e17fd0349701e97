"""Recognise a table call that the benchmark's own server answers differently from ours."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from domains.sqlite.operations import DATE_PATTERNS
from domains.sqlite.table import Table
from domains.tools.tool import Tool

_PATTERN_CHARACTERS = re.compile(r"[.^$*+?{}\[\]\\|()]")


@dataclass(frozen=True)
class _Use:
    operation: str | None
    arguments: dict[str, Any]  # with what the tool's name fixes
    tables: list[Table]

    def get(self, name: str) -> Any:
        return self.arguments.get(name)

    @property
    def kind(self) -> str | None:
        """Of the column that the call names."""
        key = self.get("key_name")
        column = self.tables[0].columns.get(key) if self.tables and isinstance(key, str) else None
        return column.kind if column else None

    def holds(self, test: str) -> bool:
        """Whether any value in the named column passes an SQL test, with {} for the value."""
        if self.kind is None:
            return False
        table = self.tables[0]
        return table.any_row(test.format(table.columns[self.get("key_name")].sql))

    @property
    def has_null(self) -> bool:
        return self.holds("{} IS NULL")

    @property
    def starts_with_null(self) -> bool:
        first = self.tables[0].rows([self.get("key_name")], limit=1) if self.kind else ()
        return [row[0] for row in first] == [None]

    @property
    def has_text(self) -> bool:
        return self.holds("typeof({}) = 'text'")


def corrected_behaviour(tool: Tool, arguments: Any, tables: Mapping[str, Table]) -> str | None:
    """What the call relies on that we corrected, given the tables behind the episode's handles."""
    if tool.family != "table" or not isinstance(arguments, dict):
        return None
    handles = [value for name, value in arguments.items() if name.startswith("data_label")]
    inputs = [tables[handle] for handle in handles if isinstance(handle, str) and handle in tables]
    use = _Use(tool.operation, {**arguments, **tool.fixed}, inputs)
    if use.get("key_name") == "" and use.operation in ("sort", "aggregate"):
        return "an empty key_name"
    has_total = use.kind and use.get("aggregation_operation") in ("count", "sum", "mean", "std")
    needs_rows = has_total or use.operation in ("filter", "sort", "concatenate")
    if needs_rows and any(not table.count for table in inputs):
        return "a table with no rows"
    check = _CHECKS.get(use.operation or "")
    return check(use) if check else None


def _filter(use: _Use) -> str | None:
    condition, value = use.get("condition"), use.get("value")
    if condition == "contains" and _PATTERN_CHARACTERS.search(str(value)):
        return "contains, with a character that is special in a regular expression"
    if condition == "like" and "." in str(value):
        return "like, with a full stop"
    if condition == "like" and use.has_null:
        return "like, on a column with nulls"
    if use.kind == "integer" and isinstance(value, float) and not value.is_integer():
        # Their server cuts the fraction off, which these comparisons do not notice.
        alike = (
            ("greater_than", "less_than_equal_to")
            if value > 0
            else ("less_than", "greater_than_equal_to")
        )
        return None if condition in alike else "a fraction compared with an integer column"
    if type(value) is int and use.starts_with_null and use.has_text:
        return "a number compared with a text column that starts with null"
    return None


def _aggregate(use: _Use) -> str | None:
    operation = use.get("aggregation_operation")
    if operation in ("argmin", "argmax"):
        is_misled = use.starts_with_null or (use.kind != "real" and use.has_null)
        return (
            f"{operation}, on a column with nulls"
            if is_misled and use.holds("{} NOT NULL")
            else None
        )
    if operation != "count" and use.kind == "mixed" and use.has_null and not use.has_text:
        return "arithmetic on nulls that retrieve_data left"
    return _distinct(use)


def _distinct(use: _Use) -> str | None:
    if use.get("distinct") and isinstance(use.get("key_name"), list):
        return "distinct, with a list of columns"
    counts_nulls = use.operation == "retrieve" or use.get("aggregation_operation") == "count"
    if use.get("distinct") and counts_nulls and use.kind == "real" and use.has_null:
        return "distinct, on numbers with nulls"
    return None


def _transform(use: _Use) -> str | None:
    kind, given = use.get("operation_type"), use.get("operation_args")
    settings = use.arguments | (given if isinstance(given, dict) else {})
    if kind == "substring" and "end_index" not in settings:
        return "substring, with no end_index"
    if kind == "substring" and use.has_null and use.has_text:
        return "substring, on a column with nulls"
    if kind == "abs" and use.kind == "mixed" and use.has_null and not use.has_text:
        return "arithmetic on nulls that retrieve_data left"
    pattern = settings.get("pattern", settings.get("datetime_pattern", "%Y"))
    if kind == "datetime" and pattern not in DATE_PATTERNS:
        return "a date pattern other than %Y, %m and %d"
    return None


def _calculate(use: _Use) -> str | None:
    divisors = use.get("input_2") if isinstance(use.get("input_2"), list) else [use.get("input_2")]
    is_negative = any(isinstance(divisor, int | float) and divisor < 0 for divisor in divisors)
    return "a negative divisor" if use.get("operation") == "divide" and is_negative else None


def _truncate(use: _Use) -> str | None:
    return "truncate, on an object" if isinstance(use.get("truncate_array"), dict) else None


_CHECKS: dict[str, Callable[[_Use], str | None]] = {
    "filter": _filter,
    "aggregate": _aggregate,
    "retrieve": _distinct,
    "transform": _transform,
    "calculate": _calculate,
    "truncate": _truncate,
}
