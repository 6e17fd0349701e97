"""What an answer is held against: the question, and gold's cells."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from domains.values import as_text, fold, rows_of
from evaluator.answers.tokens import (
    Date,
    Key,
    Number,
    Token,
    keys_of,
    normalise,
    number_of,
    tokenise,
)
from vakra_common.errors import shorten

Row = tuple[int | None, ...]  # indexes of cells; None is NULL


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


COPULAS = word_set("is are was were be been s")
_AUXILIARIES = COPULAS | word_set("do does did has have had can could will would should may might")
NULLS = word_set("null none nan")
NEGATORS = word_set("not no never neither nor none nothing without")
# Words that name nothing, although they have a capital at the start of a sentence.
COMMON = (
    _AUXILIARIES
    | NEGATORS
    | word_set(
        "a an the in on at of for from to by with as into during across among between within per "
        "via over under after before since until against through about around i me my we our you "
        "your he him his she her it its they them their this that these those there here who whom "
        "whose which what when where why how and or but so if then than also both all any each "
        "every some many much either other another such same only just yes ok okay sure well now "
        "note please let however because while although based according using overall answer "
        "list tell give show state provide find found calculate indicate identify maybe "
        "sorry wait actually"
    )
)
_MOST_NEIGHBOURS = 64


class Question:
    def __init__(self, text: str) -> None:
        text = normalise(text)
        self.text = fold(text)
        asked, hint, _ = text.partition("\nHint:")
        tokens = tokenise(text)
        self._asked = tokenise(asked) if hint else tokens
        self._sequence = [token.key for token in tokens]
        self.keys = set(self._sequence)

    @cached_property
    def stems(self) -> set[str]:
        return stems_of(self._asked)

    @cached_property
    def topic(self) -> set[str]:
        return stems_of(token for token in self._asked if not token.is_capitalised)

    @cached_property
    def asks_count(self) -> bool:
        return self._has(r"how (many|much)|(number|count) of")

    @cached_property
    def asks_share(self) -> bool:
        return self._has(r"percent\w*|proportion|ratio|rate|share|fraction")

    @cached_property
    def asks_place(self) -> bool:
        return self._has(r"position|place|rank\w*|finish\w*") and not self.asks_count

    @property
    def asks_order(self) -> bool:
        return self._has(
            r"(ascending|descending|alphabetical|chronological)(ly)?|in (the )?order(?! to| id)"
            r"|(in|de)creasing order|(sort|rank|order)(ed)? (them |it )?(by|from)|sorted"
            r"|from (the )?(\w+est|most|least|high|low) to|(\w+est|most) first|^(rank|sort)"
        )

    @property
    def asks_yes_or_no(self) -> bool:
        opening = rf"(^|[.?,] )({'|'.join(_AUXILIARIES)}) (?!you )"
        return bool(re.search(opening, self.text)) or self._has(r"whether|if|or not|true|yes")

    @property
    def only_selects_by_amount(self) -> bool:
        """It ranks or filters by an amount, and does not ask for that amount."""
        asked = re.split(r"[.?] ", self.text.partition(" hint:")[0])[-1]
        ranks = re.search(r"\b(top|most|least|rank|\w{2,}est|(more|less|fewer) than)\b", asked)
        return bool(ranks) and not re.search(r"\b(and|with their|along|how)\b", asked)

    def holds(self, keys: Sequence[Key]) -> bool:
        """Whether it has these words in a row."""
        own = self._sequence
        starts = range(len(own)) if self.keys.issuperset(keys) else ()
        return any(own[start : start + len(keys)] == list(keys) for start in starts)

    def _has(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self.text))


@lru_cache(maxsize=256)
def read_question(text: str) -> Question:
    """Once for an answer, its claims and every trial."""
    return Question(text)


def stems_of(tokens: Iterable[Token]) -> set[str]:
    """Enough to see that a sentence restates the question, in another tense or number."""
    words = (token.key for token in tokens if token.key not in COMMON)
    return {re.sub(r"(?<=\w{3})(ing|ed|es|e|s)$", "", w) for w in words if isinstance(w, str)}


@dataclass
class GoldCell:
    text: str
    keys: tuple[Key, ...]
    value: Number | Date | None = None  # None: it is text

    @cached_property
    def letters(self) -> int:
        return len("".join(map(str, self.keys)))

    @cached_property
    def before_brackets(self) -> tuple[Key, ...]:
        return keys_of(self.text.partition("(")[0])

    def __str__(self) -> str:
        return shorten(self.text, 60) if self.value else repr(shorten(self.text, 60))


def read_cell(raw: Any) -> GoldCell | None:
    if raw is None or raw != raw:  # NaN is a NULL too
        return None
    if type(raw) in (int, float) and abs(raw) < 1e30:
        number = number_of(raw)
        return GoldCell(str(number.value), (number.value,), number)
    if not (text := as_text(raw).strip()):
        return None
    tokens = tokenise(normalise(text))
    tokens = tokens[len(tokens) > 1 and tokens[0].key == "the" :]
    keys = tuple([token.key for token in tokens]) or (text,)
    return GoldCell(text, keys, tokens[0].value if len(tokens) == 1 else None)


class GoldAnswer:
    """Gold in any of its shapes, as distinct rows of distinct cells."""

    def __init__(self, value: Any, question: Question) -> None:
        self.question = question
        self.text = value if isinstance(value, str) else None
        self.cells: list[GoldCell] = []
        self._indexes: dict[object, int] = {}
        self._by_key: dict[Key, list[int]] = defaultdict(list)
        stated = [[_without_frame(value, question)]] if isinstance(value, str) else rows_of(value)
        rows = dict.fromkeys(tuple(map(self._add, row)) for row in stated)
        self.rows: list[Row] = [row for row in rows if row.count(None) < len(row)]
        self.kinds = {type(cell.value) for cell in self.cells}
        self._numbers = sorted(
            (cell.value.value, index, cell.value)
            for index, cell in enumerate(self.cells)
            if isinstance(cell.value, Number)
        )

    def _add(self, raw: Any) -> int | None:
        if (cell := read_cell(raw)) is None:
            return None
        identity = cell.value if isinstance(cell.value, Date) else cell.keys
        index = self._indexes.setdefault(identity, len(self.cells))
        if index == len(self.cells):
            self.cells.append(cell)
            if cell.value:
                self._by_key[cell.keys[0]].append(index)
        return index

    def has(self, cell: GoldCell) -> bool:
        return cell.keys in self._indexes

    def find(self, written: Number | Date) -> tuple[list[int], bool]:
        """The cells that a number or a date stands for, and whether it surely does."""
        return self._number(written) if isinstance(written, Number) else self._date(written)

    def _number(self, written: Number) -> tuple[list[int], bool]:
        question = self.question
        is_no_count = written.percent and question.asks_count and not question.asks_share
        if is_no_count or (written.ordinal and not question.asks_place):
            return [], False
        readings = [written, *([written.shifted(-2)] if written.percent else [])]
        bare = written.shifted(-written.power) if written.power >= 3 else None
        if bare and (bare.step < 1 or re.search("illion|thousand", question.text)):
            readings.append(bare)  # the column may be in millions
        for reading in readings:
            if cells := self._by_key.get(reading.value):
                return cells, True
            if cells := self._rounded(reading):
                return cells, not reading.is_coarse
        if question.asks_share and not written.percent and not written.is_coarse:
            return self._rounded(written.shifted(2 if abs(written.value) < 1 else -2)), False
        if re.search(r"difference\b.*\b(between|and)\b|\b(more|fewer|less)\b", question.text):
            return self._rounded(replace(written, value=-written.value)), False
        return [], False

    def _rounded(self, written: Number) -> list[int]:
        """Cells that round to the written number, or are themselves its rounding."""
        first = bisect_left(self._numbers, (written.value - written.step,))
        near = self._numbers[max(first - 1, 0) : first + _MOST_NEIGHBOURS]
        return [cell for value, cell, _ in near if written.rounds(value)] or [
            cell
            for _, cell, gold in near
            if gold.step <= 0.01 and gold.is_distinctive and gold.rounds(written.value)
        ]

    def _date(self, written: Date) -> tuple[list[int], bool]:
        def is_at_that_time(cell: int) -> bool:
            gold = self.cells[cell].value
            assert isinstance(gold, Date)
            return written.seconds in (0, gold.seconds, gold.seconds - gold.seconds % 60)

        if same_day := self._by_key.get(written.key):
            return list(filter(is_at_that_time, same_day[:_MOST_NEIGHBOURS])), True
        swapped = f"{written.year}-{written.day}-{written.month}"
        if written.either_way and swapped in self._by_key:
            return self._by_key[swapped], False
        month = self._by_key.get(f"{written.year}-{written.month}-")
        return month or self._by_key.get(written.year, []), not self.question.asks_count


def _without_frame(sentence: str, question: Question) -> str:
    """The "3" of "There are 3 games", where the other words add nothing to the question's."""
    tokens = tokenise(normalise(sentence))
    values = [token for token in tokens if token.value and token.key not in question.keys]
    is_plain = stems_of(tokens) <= question.stems and not NEGATORS & {t.key for t in tokens}
    return values[0].text if len(values) == 1 and is_plain else sentence
