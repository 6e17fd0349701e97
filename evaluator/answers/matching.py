"""Look up a written value among gold's cells."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from evaluator.answers.dates import Date
from evaluator.answers.gold import Cell, Gold
from evaluator.answers.numerals import Number
from evaluator.answers.question import Question
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import AFFIXES

RIVAL = -1  # in place of a cell: a value that stood beside gold's in a response

_MOST_NEIGHBOURS = 64


class Match(NamedTuple):
    cells: list[int]  # several, if they are written alike once rounded
    loose: bool = False  # it may mean the cell, or may not


class Index:
    def __init__(self, gold: Gold, question: Question, rivals: Iterable[tuple[Key, ...]]) -> None:
        self._gold = gold
        self._question = question
        self._phrases: dict[Key | None, Any] = {}  # a trie; None holds the cell that ends there
        self._exact: dict[Key, list[int]] = {}
        self._numbers: list[tuple[float, int, Number]] = []
        for index, cell in enumerate(gold.cells):  # first, so that a value of its own wins
            if cell.value is None and (short := _short_form(cell)):
                self._add_phrase(short, index)
        for keys in rivals:
            self._add_phrase(keys, RIVAL)
        for index, cell in enumerate(gold.cells):
            if cell.value is None:
                self._add_phrase(cell.keys, index)
                continue
            self._exact.setdefault(cell.keys[0], []).append(index)
            if isinstance(cell.value, Number):
                self._numbers.append((cell.value.value, index, cell.value))
        self._numbers.sort()

    def phrase(self, tokens: list[Token], start: int) -> tuple[int, int] | None:
        """The longest text cell that starts here, and where it ends."""
        node, found, separated = self._phrases.get(tokens[start].key), None, False
        end = start + 1
        while node:
            cell = node.get(None)
            # "Ann, Lee" is two items when "Ann" is one, unless gold has that comma too.
            if cell is not None and not (found and separated and not self._has_comma(cell)):
                found = cell, end
            if end == len(tokens):
                break
            gap = tokens[end].gap
            separated = separated or (gap != " " and any(mark in gap for mark in ",;|\n"))
            node = node.get(tokens[end].key)
            end += 1
        return found

    def number(self, written: Number) -> Match | None:
        is_no_count = written.ordinal or (written.percent and not self._question.asks_share)
        if is_no_count and self._question.counted:
            return None
        if cells := self._exact.get(written.value):
            return Match(cells)
        readings = [written]
        if written.percent:
            readings.append(written.shifted(-2))
        for reading in readings:
            if cells := self._exact.get(reading.value) or self._rounded(reading):
                exact = reading.value in self._exact
                return Match(cells, loose=reading.is_coarse and not exact)
        return self._rescaled(written)

    def date(self, written: Date) -> Match | None:
        same_day = self._exact.get(written.key, [])
        if written.either_way and not same_day:
            same_day = self._exact.get(written.swapped_key, [])
            return Match(same_day, loose=True) if same_day else None
        if written.seconds:
            same_day = [cell for cell in same_day[:_MOST_NEIGHBOURS] if self._at(cell, written)]
        if same_day:
            return Match(same_day[:_MOST_NEIGHBOURS])
        coarser = self._exact.get(f"{written.year}-{written.month}-") or self._exact.get(
            written.year
        )
        return Match(coarser) if coarser and self._question.asks_time else None

    def _add_phrase(self, keys: tuple[Key, ...], cell: int) -> None:
        node = self._phrases
        for key in keys[1:] if len(keys) > 1 and keys[0] == "the" else keys:
            node = node.setdefault(key, {})
        node[None] = cell

    def _has_comma(self, cell: int) -> bool:
        return cell != RIVAL and any(mark in self._gold.cells[cell].text for mark in ",;|\n")

    def _at(self, cell: int, written: Date) -> bool:
        gold = self._gold.cells[cell].value
        assert isinstance(gold, Date)
        return written.seconds in (gold.seconds, gold.seconds - gold.seconds % 60)

    def _rounded(self, written: Number) -> list[int]:
        """Cells that round to the written number, or are themselves its rounding."""
        first = bisect_left(self._numbers, (written.value - written.step * 0.501,))
        cells = []
        for value, cell, _ in self._numbers[first : first + _MOST_NEIGHBOURS]:
            if value > written.value + written.step:
                break
            if written.rounds(value):
                cells.append(cell)
        return cells or [
            cell
            for _, cell, gold in self._numbers[max(first - 1, 0) : first + 1]
            if gold.step <= 0.01 and abs(gold.value) >= 100 * gold.step
            if gold.rounds(written.value)
        ]

    def _rescaled(self, written: Number) -> Match | None:
        """Another unit: a column may be in millions, and a percentage be given as a fraction."""
        if written.power >= 3:
            bare = written.shifted(-written.power)
            cells = self._exact.get(bare.value) or ([] if bare.is_coarse else self._rounded(bare))
            named = any(word in self._question.folded for word in ("illion", "thousand"))
            if cells and (named or bare.step < 1):
                return Match(cells)
        if self._question.asks_share and not written.percent and 0 < written.value < 1:
            share = written.shifted(2)
            if cells := self._rounded(share):
                return Match(cells, loose=True)
        if "differen" in self._question.folded and written.value:
            opposite = Number(-written.value, written.step)
            if cells := self._rounded(opposite):
                return Match(cells, loose=True)
        return None


def _short_form(cell: Cell) -> tuple[Key, ...]:
    """Without an "FC", or the "1." that looks like a list's marker. Empty if it has neither."""
    keys = cell.keys[cell.text.startswith("1. ") :]
    short = tuple([key for key in keys if key not in AFFIXES])
    return short if short != cell.keys else ()
