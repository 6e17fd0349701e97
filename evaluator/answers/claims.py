"""Find what an answer claims that no response supports."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import permutations
from typing import Any

from evaluator.answers.dates import Date
from evaluator.answers.gold import Gold
from evaluator.answers.layout import read_text
from evaluator.answers.mentions import Mention, Reading, find_mentions
from evaluator.answers.numerals import Number
from evaluator.answers.question import read_question
from evaluator.answers.seen import Seen, columns_of
from evaluator.answers.structured import as_text, decode
from evaluator.answers.tokens import Key, normalise, tokenise
from evaluator.answers.words import is_verb

_WORD_END = re.compile(r"[.,;:)\"]*+\s")
_MOST_EXAMINED = 2_000  # each costs a pass over the responses
_MOST_CLAIMS = 20
_MOST_OPERANDS = 12


def unsupported_claims(answer: Any, *, question: str, responses: Iterable[Any]) -> list[str]:
    """Numbers, dates and names found in no response, nor derived from one by plain arithmetic."""
    text = read_text(as_text(decode(answer)))
    reading = find_mentions(text, Gold([], [], 0, written=False), read_question(question), Seen())
    claims = [mention for mention in reading.mentions if _is_claim(reading, mention)]
    del claims[_MOST_EXAMINED:]
    if not claims:
        return []
    support = _Support([[question], *columns_of(responses)])
    unsupported = [mention for mention in claims if not support.holds(reading, mention)]
    if any(mention.kind == "number" for mention in unsupported):
        doubtful = set(unsupported)
        stated = [reading.first(mention).value for mention in claims if mention not in doubtful]
        derived = support.derived([value.value for value in stated if isinstance(value, Number)])
        unsupported = [m for m in unsupported if not _among(reading.first(m).value, derived)]
    shown = (reading.shown(mention) for mention in unsupported)
    return list(dict.fromkeys(shown))[:_MOST_CLAIMS]


def _is_claim(reading: Reading, mention: Mention) -> bool:
    """A heading, a label or a sentence's first word has its capital for another reason."""
    token = reading.first(mention)
    if mention.kind != "name":
        return True
    line = reading.text.lines[token.line]
    following = reading.text.after(mention.end, 1)
    if (line.introduces and mention.start == line.start) or any(":" in t.gap for t in following):
        return False
    is_first_word = token.opens and mention.end - mention.start == 1
    return not is_first_word or all(is_verb(word.text) for word in following)


class _Support:
    def __init__(self, columns: list[list[Any]]) -> None:
        self._columns = columns
        values = {value for column in columns for value in column if isinstance(value, str)}
        self._source = normalise("\n".join(values))
        self._folded = f"\n{self._source.casefold()}\n"
        self._cells = set(self._folded.split("\n"))
        self._numbers = sorted({n for column in columns for n in _numbers_in(column)})
        self._keys: set[Key] | None = None

    def holds(self, reading: Reading, mention: Mention) -> bool:
        value = reading.first(mention).value
        shown = reading.shown(mention).casefold()
        if _among(value, self._numbers) or shown in self._cells or self._has_words(shown):
            return True
        if all(key in reading.question.positions for key in reading.keys(mention)):
            return True
        keys = self._read_text()
        return _among(value, self._numbers) or keys.issuperset(reading.keys(mention))

    def derived(self, stated: list[float]) -> list[float]:
        """Counts, sums and means of columns, and one operation on two numbers."""
        results: set[float] = {0}
        for column in self._columns[1:]:
            results |= {len(column), len(set(map(str, column)))}
            if numbers := _numbers_in(column):
                results |= {sum(numbers), sum(numbers) / len(numbers)}
        operands = self._numbers if len(self._numbers) <= _MOST_OPERANDS else stated
        for one, other in permutations(operands[:_MOST_OPERANDS], 2):
            results |= {one + other, one - other}
            if other:
                results |= {one / other, 100 * one / other, 100 * (one - other) / other}
        return sorted(results)

    def _has_words(self, words: str) -> bool:
        """Most claims are copied letter for letter, which is quick to see."""
        start = self._folded.find(words)
        while start >= 0:
            end = start + len(words)
            if self._folded[start - 1] in ' \n("' and _WORD_END.match(self._folded, end):
                return True
            start = self._folded.find(words, end)
        return False

    def _read_text(self) -> set[Key]:
        """Passages are long, so they are cut into tokens only when a claim needs it."""
        if self._keys is None:
            tokens = [token for line in self._source.split("\n") for token in tokenise(line)]
            dates = [token.value for token in tokens if isinstance(token.value, Date)]
            self._keys = {token.key for token in tokens} | {date.year for date in dates}
            self._keys |= {f"{date.year}-{date.month}-" for date in dates}
            seasons = [key for key in self._keys if isinstance(key, str) and "/" in key]
            self._keys |= {int(year) for season in seasons for year in season.split("/")}
            written = [key for key in self._keys if not isinstance(key, str)]
            self._numbers = sorted({*self._numbers, *written})
        return self._keys


def _numbers_in(column: list[Any]) -> list[float]:
    return [value for value in column if type(value) in (int, float) and abs(value) < 1e30]


def _among(written: Number | Date | None, values: list[float]) -> bool:
    if not isinstance(written, Number):
        return False
    readings = [written]
    if written.percent or written.power:
        readings.append(written.shifted(-2 if written.percent else -written.power))
    for reading in readings:
        place = bisect_left(values, reading.value)
        if any(reading.rounds(value) for value in values[max(place - 1, 0) : place + 1]):
            return True
    return False
