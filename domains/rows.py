"""Compare results: rows with rows, and a value with a text."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

Rows = list[list[Any]]


def same_rows(first: Rows, second: Rows, *, ordered: bool = False) -> bool:
    """Numbers may differ by rounding, since a sum depends on the order of its terms."""
    if len(first) != len(second):
        return False
    if not ordered:
        first, second = sorted(first, key=_sort_key), sorted(second, key=_sort_key)
    return all(
        len(one) == len(other) and all(map(_same_value, one, other))
        for one, other in zip(first, second, strict=True)
    )


def leaves(value: Any) -> Iterator[Any]:
    """Every plain value inside some JSON, without the names of fields."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def mentions(text: str, value: object) -> bool:
    """Whether the text states the value as a whole word or number, in any letter case."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float):
        text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
        zeros = "0*" if isinstance(value, float) else r"(\.0+)?"
        return bool(re.search(rf"(?<!\d)(?<!\d\.){re.escape(str(value))}{zeros}(?!\.?\d)", text))
    wanted = " ".join(str(value).casefold().split())
    return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", " ".join(text.casefold().split())))


def _same_value(one: Any, other: Any) -> bool:
    if isinstance(one, int | float) and isinstance(other, int | float):
        return one == other or (isinstance(one + other, float) and math.isclose(one, other))
    return bool(one == other)


def _sort_key(row: Sequence[Any]) -> list[tuple[float, str]]:
    return [
        (float(f"{cell:.9g}"), "") if isinstance(cell, int | float) else (0, repr(cell))
        for cell in row
    ]
