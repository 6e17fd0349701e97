"""SQLite compares dates as text, so a date in a query must be written as its column's are."""

import re

from sqlglot import exp

from domains.compiler.literals import COMPARISONS, Input
from domains.compiler.query import Query
from domains.compiler.schema import Schema

_IN_NUMBERS = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})([ T].*)?")


def date_mismatch(found: Input, query: Query, schema: Schema) -> tuple[str, list[str]] | None:
    """If the value is in another format: what to say, and each value that it may stand for."""
    operand, test = found.operand, found.node.parent
    if not operand or not isinstance(test, (*COMPARISONS, exp.Between, exp.In)):
        return None
    text, written = str(found.value), found.node.sql("sqlite")
    if isinstance(operand, exp.TimeToStr) and not found.node.is_string:
        advice = f"strftime gives text, which ranks above any number, such as {written}."
        return f"{advice} Write '{text.zfill(2)}'.", [text.zfill(2)]
    is_day = isinstance(operand, exp.Date)
    field = query.scope.field(operand.this if is_day else operand)
    stored = [str(value) for value in schema.samples(field.column)] if field else []
    if not field or not stored or not re.search(r"\d", text):
        return None
    if schema.holds(field.column) == "dates":
        # Beside a column that is declared DATE, even '2024' becomes a number.
        stays_text = found.node.is_string if is_day else field.column.affinity == "text"
        is_number = text.isdigit() and not stays_text
        forms = (f"9999-99-99{value[10:11] or ' '}99:99:99" for value in stored)
        own = re.sub(r"\d", "9", re.sub(r"\D+$", "", text[:19]))
        if not is_number and any(form.startswith(own) for form in forms):
            return None
        readings = [f"{text}-"] if re.fullmatch(r"\d{4}", text) else _readings(text, stored[0])
    elif all(map(_IN_NUMBERS.fullmatch, stored)) and _IN_NUMBERS.fullmatch(text):
        if is_day or _order(text) in map(_order, stored):
            return None
        readings = []
    else:
        return None
    return (
        f"{field.column.name} holds dates such as {stored[0]!r}, and SQLite compares them as "
        f"text. Write {written} in that format."
    ), readings


def _readings(text: str, stored: str) -> list[str]:
    """1/6/2024 may be in January or in June."""
    if not (parts := _IN_NUMBERS.fullmatch(text)):
        return []
    a, b, c, time = parts.groups("")
    days = [(a, b, c)] if len(a) == 4 else [(c, a, b), (c, b, a)] if len(c) == 4 else []
    time = time and f"{stored[10:11] or ' '}{time[1:]}"
    return [f"{year}-{month:0>2}-{day:0>2}{time}" for year, month, day in days if int(month) <= 12]


def _order(date: str) -> str:
    """Where the year stands, and what parts the numbers."""
    return re.sub(r"\d\d?", "n", re.sub(r"\d{4}", "y", re.split("[ T]", date)[0]))
