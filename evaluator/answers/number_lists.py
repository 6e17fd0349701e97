"""Short ways to write a list of numbers: "3-7", and "100,200" without spaces."""

import re
from dataclasses import replace
from itertools import pairwise

from evaluator.answers.gold import Gold
from evaluator.answers.mentions import Mention, Reading

_PACKED = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?![\d.])")


def split_packed_numbers(source: str, gold: Gold) -> str:
    """Commas that look like thousands separate items, if gold has the parts and not the whole."""
    if len(gold.cells) < 2 or "," not in source:
        return source
    keys = {cell.keys for cell in gold.cells}

    def split(match: re.Match[str]) -> str:
        parts = match[0].split(",")
        is_whole = len(parts) < 10 and (int("".join(parts)),) in keys
        is_list = not is_whole and all((int(part),) in keys for part in parts)
        return ", ".join(parts) if is_list else match[0]

    return _PACKED.sub(split, source)


def fill_ranges(reading: Reading, given: list[Mention]) -> tuple[list[Mention], int | None]:
    """The mentions with every number inside a range, and the first of those that gold lacks."""
    if len(reading.gold.rows[0]) > 1:
        return given, None
    cells = {cell.keys: index for index, cell in enumerate(reading.gold.cells)}
    filled = given[:1]
    for left, right in pairwise(given):
        for number in _between(reading, left, right):
            if (number,) not in cells:
                return given, number
            filled.append(replace(left, cell=cells[number,]))
        filled.append(right)
        if len(filled) > len(given) + len(cells):  # the same range, over and over
            return given, None
    return filled, None


def _between(reading: Reading, left: Mention, right: Mention) -> range:
    low, high = reading.first(left), reading.first(right)
    if not (isinstance(low.key, int) and isinstance(high.key, int)) or low.line != high.line:
        return range(0)
    words = [token.key for token in reading.text.tokens[left.end : min(right.start, left.end + 2)]]
    is_range = words in (["to"], ["through"]) or (not words and high.gap.strip() == "-")
    return range(low.key + 1, high.key) if is_range else range(0)
