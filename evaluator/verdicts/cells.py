"""Values in a form that compares by content: 7, 7.0 and "7" are one cell."""

import re
from collections.abc import Hashable, Iterator
from functools import lru_cache
from typing import Any

from domains.limits import json_cell
from domains.rows import leaves

Cell = Hashable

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


def cells_in(value: Any) -> Iterator[Cell]:
    return map(cell, leaves(value))


def is_commonplace(value: Cell) -> bool:
    """Whether unrelated queries often give this value too."""
    return not isinstance(value, str) or not value or value.casefold() in _TWO_WAY


def restates(value: Cell, number: Cell) -> bool:
    """Whether a value is a number with the other sign, as a difference may be, or unrounded."""
    if not isinstance(value, int | float) or not isinstance(number, int | float):
        return False
    decimals = len(repr(number).partition(".")[2].rstrip("0"))
    return abs(value) == abs(number) or (decimals > 0 and round(value, decimals) == number)


def mentions(text: str, value: Cell) -> bool:
    """Whether prose holds a value as whole words, or as a whole number."""
    if isinstance(value, str):
        words = fold(value)
        if not words or words not in (folded := fold(text)):
            return False
        return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", folded))
    if not isinstance(value, int | float):
        return False
    numbers = re.findall(
        r"(?<![\w.])[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)?", text
    )
    return any(float(number.replace(",", "")) == abs(value) for number in numbers)


@lru_cache(maxsize=256)
def fold(text: str) -> str:
    return " ".join(text.casefold().split())
