"""Compare values: with each other, with a text, and with what can be worked out from them."""

import json
import math
import re
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from domains.limits import json_cell

Cell = Hashable  # a value in a form that compares by content: 7, 7.0 and "7" are one cell
Rows = list[list[Any]]

_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_TWO_WAY = {"yes", "no", "true", "false", "y", "n", "t", "f"}
# Sums of the same floats in another order differ in their last digits.
_SIGNIFICANT_DIGITS = 10


def cell(value: Any) -> Cell:
    if isinstance(value, str):
        number = _PLAIN_NUMBER.fullmatch(value)
        if not number:
            return value
        value = float(value) if number[1] else int(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if value.is_integer() else float(f"{value:.{_SIGNIFICANT_DIGITS}g}")
    if isinstance(value, list | tuple):
        return tuple(map(cell, value))
    if isinstance(value, dict):
        return frozenset((name, cell(part)) for name, part in value.items())
    return cell(json_cell(value)) if isinstance(value, bytes) else str(value)


def leaves(value: Any) -> Iterator[Any]:
    """Every plain value inside some JSON, without the names of fields."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def cells_in(value: Any) -> Iterator[Cell]:
    return map(cell, leaves(value))


def is_commonplace(value: Cell) -> bool:
    """Whether unrelated queries often give this value too."""
    return not isinstance(value, str) or not value or value.casefold() in _TWO_WAY


def rows_of(value: Any) -> Rows:
    """Lay any JSON out as rows. A flat list is one column."""
    if isinstance(value, list | tuple):
        return [
            row
            for item in value
            for row in ([list(item)] if isinstance(item, list | tuple) else rows_of(item))
        ]
    if not isinstance(value, dict):
        return [[value]]
    # Fields sit side by side, and a field with one row goes with every row of the others.
    parts = [part for part in map(rows_of, value.values()) if part]
    return [
        [item for part in parts for item in part[min(index, len(part) - 1)]]
        for index in range(max(map(len, parts), default=0))
    ]


def same_rows(first: Rows, second: Rows, *, ordered: bool = False) -> bool:
    if len(first) != len(second):
        return False
    if not ordered:
        first, second = sorted(first, key=_sort_key), sorted(second, key=_sort_key)
    return all(
        len(one) == len(other) and all(map(same_value, one, other))
        for one, other in zip(first, second, strict=True)
    )


def same_value(one: Any, other: Any) -> bool:
    """Whole numbers must be equal. Others must agree in the digits that a `cell` keeps."""
    are_numbers = isinstance(one, int | float) and isinstance(other, int | float)
    if are_numbers and isinstance(one + other, float):
        return math.isclose(one, other, rel_tol=10 ** (1 - _SIGNIFICANT_DIGITS))
    return bool(one == other)


def rounds_to(number: float, stated: float) -> bool:
    """Whether a number, at the decimal places of a stated one, is that one."""
    return same_value(number, stated) or round(number, _decimals(stated)) == stated


def restates(value: Cell, number: Cell) -> bool:
    """Whether a value is a number with the other sign, as a difference may be, or unrounded."""
    if not isinstance(value, int | float) or not isinstance(number, int | float):
        return False
    return same_value(abs(value), abs(number)) or (
        _decimals(number) > 0 and rounds_to(value, number)
    )


def scaled(number: float, scale: float) -> float:
    """The product, without the noise in a float's last digits."""
    product = float(f"{number * scale:.14g}")
    return int(product) if product.is_integer() else product


def from_pair(first: float, second: float) -> set[float]:
    """What one operation makes of two numbers, taken either way round."""
    results = {first + second, first * second}
    for one, other in ((first, second), (second, first)):
        results.add(one - other)
        if other:
            results |= {one / other, 100 * one / other, 100 * (one - other) / other}
    return results


def from_column(numbers: Sequence[float]) -> set[float]:
    """Its total, its mean and its extremes."""
    total = sum(numbers)
    return {total, total / len(numbers), min(numbers), max(numbers)} if numbers else set()


def mentions(text: str, value: object) -> bool:
    """Whether the text states the value as whole words or a whole number, in any letter case."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float):
        text = re.sub(r"(?<=\d),(?=\d{3})", "", text).replace("\u2212", "-")
        zeros = "0*" if isinstance(value, float) else r"(\.0+)?"
        return bool(re.search(rf"(?<!\d)(?<!\d\.){re.escape(str(value))}{zeros}(?!\.?\d)", text))
    words = fold(value) if isinstance(value, str) else ""
    if not words or words not in (folded := fold(text)):
        return False
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", folded))


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    return " ".join(text.casefold().split())


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def decode_text(value: Any) -> Any:
    """The JSON that a string holds, or else the value as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _decimals(number: float) -> int:
    return len(repr(number).partition(".")[2].rstrip("0"))


def _sort_key(row: Sequence[Any]) -> list[tuple[float, str]]:
    digits = _SIGNIFICANT_DIGITS - 1
    return [
        (float(f"{value:.{digits}g}"), "") if isinstance(value, int | float) else (0, repr(value))
        for value in row
    ]
