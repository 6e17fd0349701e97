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
class _TableCall:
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
    if tool.gives != "table" or not isinstance(arguments, dict):
        return None
    handles = [value for name, value in arguments.items() if name.startswith("data_label")]
    inputs = [tables[handle] for handle in handles if isinstance(handle, str) and handle in tables]
    call = _TableCall(tool.operation, {**arguments, **tool.fixed}, inputs)
    if call.get("key_name") == "" and call.operation in ("sort", "aggregate"):
        return "an empty key_name"
    has_total = call.kind and call.get("aggregation_operation") in ("count", "sum", "mean", "std")
    needs_rows = has_total or call.operation in ("filter", "sort", "concatenate")
    if needs_rows and any(not table.count for table in inputs):
        return "a table with no rows"
    check = _CHECKS.get(call.operation or "")
    return check(call) if check else None


def _filter(call: _TableCall) -> str | None:
    condition, value = call.get("condition"), call.get("value")
    if condition == "contains" and _PATTERN_CHARACTERS.search(str(value)):
        return "contains, with a character that is special in a regular expression"
    if condition == "like" and "." in str(value):
        return "like, with a full stop"
    if condition == "like" and call.has_null:
        return "like, on a column with nulls"
    if call.kind == "integer" and isinstance(value, float) and not value.is_integer():
        # Their server cuts the fraction off, which these comparisons do not notice.
        alike = (
            ("greater_than", "less_than_equal_to")
            if value > 0
            else ("less_than", "greater_than_equal_to")
        )
        return None if condition in alike else "a fraction compared with an integer column"
    if type(value) is int and call.starts_with_null and call.has_text:
        return "a number compared with a text column that starts with null"
    return None


def _aggregate(call: _TableCall) -> str | None:
    operation = call.get("aggregation_operation")
    if operation in ("argmin", "argmax"):
        is_misled = call.starts_with_null or (call.kind != "real" and call.has_null)
        return (
            f"{operation}, on a column with nulls"
            if is_misled and call.holds("{} NOT NULL")
            else None
        )
    if operation != "count" and call.kind == "mixed" and call.has_null and not call.has_text:
        return "arithmetic on nulls that retrieve_data left"
    return _distinct(call)


def _distinct(call: _TableCall) -> str | None:
    if call.get("distinct") and isinstance(call.get("key_name"), list):
        return "distinct, with a list of columns"
    counts_nulls = call.operation == "retrieve" or call.get("aggregation_operation") == "count"
    if call.get("distinct") and counts_nulls and call.kind == "real" and call.has_null:
        return "distinct, on numbers with nulls"
    return None


def _transform(call: _TableCall) -> str | None:
    kind, given = call.get("operation_type"), call.get("operation_args")
    settings = call.arguments | (given if isinstance(given, dict) else {})
    if kind == "substring" and "end_index" not in settings:
        return "substring, with no end_index"
    if kind == "substring" and call.has_null and call.has_text:
        return "substring, on a column with nulls"
    if kind == "abs" and call.kind == "mixed" and call.has_null and not call.has_text:
        return "arithmetic on nulls that retrieve_data left"
    pattern = settings.get("pattern", settings.get("datetime_pattern", "%Y"))
    if kind == "datetime" and pattern not in DATE_PATTERNS:
        return "a date pattern other than %Y, %m and %d"
    return None


def _calculate(call: _TableCall) -> str | None:
    divisors = (
        call.get("input_2") if isinstance(call.get("input_2"), list) else [call.get("input_2")]
    )
    is_negative = any(isinstance(divisor, int | float) and divisor < 0 for divisor in divisors)
    return "a negative divisor" if call.get("operation") == "divide" and is_negative else None


def _truncate(call: _TableCall) -> str | None:
    return "truncate, on an object" if isinstance(call.get("truncate_array"), dict) else None


_CHECKS: dict[str, Callable[[_TableCall], str | None]] = {
    "filter": _filter,
    "aggregate": _aggregate,
    "retrieve": _distinct,
    "transform": _transform,
    "calculate": _calculate,
    "truncate": _truncate,
}
