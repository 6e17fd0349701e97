"""Whether an answer that lacks a cell of gold may still mean it, in other words."""

import re
from itertools import groupby

from evaluator.answers.dates import Date
from evaluator.answers.gold import Cell
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.tokens import Key
from evaluator.answers.words import APPROXIMATORS, COMMON, stem

_LONGEST_CODE = 4
_LONGEST_NAME = 6  # words; a longer cell is a description, which can be paraphrased
_MOST_COMPARED = 200


def may_mean(reading: Reading, index: int) -> bool:
    cell = reading.gold.cells[index]
    others = [m for m in reading.mentions if m.cell is None and m.stance != "echoed"]
    others = [m for m in others if m.stance != "negated" and not m.rival][:_MOST_COMPARED]
    if isinstance(cell.value, Number):
        return any(_approximates(reading, mention, cell.value) for mention in others)
    if isinstance(cell.value, Date):
        coarser = (cell.value.year, f"{cell.value.year}-{cell.value.month}-")
        return any(reading.first(mention).key in coarser for mention in others)
    if any(mention.contains == index for mention in others):
        return any(_may_be_fuller(reading, m, cell) for m in others if m.contains == index)
    names = [reading.keys(mention) for mention in others if mention.kind == "name"]
    return _is_code_for(reading, cell, names) or _shares_words(reading, cell, names)


def _approximates(reading: Reading, mention: Mention, gold: Number) -> bool:
    """As "about 12,000" does 12,286. A season may be known by one of its years."""
    token = reading.first(mention)
    if mention.kind == "name":
        return str(token.key).startswith(f"{gold.value}/") or (
            mention.contains is not None and (gold.is_distinctive or reading.gold.written)
        )
    if not isinstance(token.value, Number) or not token.value.value:
        return False
    if not any(word.key in APPROXIMATORS for word in reading.text.before(mention.start, 1)):
        return False
    digits = str(token.value.value)
    zeros = len(digits) - len(digits.rstrip("0"))
    return zeros > 0 and Number(token.value.value, 10**zeros).rounds(gold.value)


def _may_be_fuller(reading: Reading, mention: Mention, cell: Cell) -> bool:
    """One word may have gained a first name or a surname; a full name that grows is another."""
    keys = reading.keys(mention)
    if not all(isinstance(key, str) for key in keys if key not in cell.keys):
        return False
    return len(cell.keys) == 1 or keys[-1] == cell.keys[-1]


def _is_code_for(reading: Reading, cell: Cell, names: list[tuple[Key, ...]]) -> bool:
    """As "M" is for male and "USA" for United States, or the other way round."""
    squashed = "".join(map(str, cell.keys))
    initials = "".join(str(key)[0] for key in cell.keys if key not in COMMON)
    if len(initials) > 1 and any("".join(map(str, name)) == initials for name in names):
        return True
    if len(squashed) > _LONGEST_CODE or (cell.text.istitle() and len(squashed) > 2):
        return False
    if not squashed.isalpha():
        return not any(character.isalnum() for character in squashed) and not names
    spelled = re.compile(".{0,12}?".join(map(re.escape, squashed[:2])))
    words = ["".join(map(str, name)) for name in names] + _plain_words(reading)
    return any(len(word) > max(len(squashed), 3) and spelled.match(word) for word in words)


def _plain_words(reading: Reading) -> list[str]:
    tokens = reading.text.tokens[:_MOST_COMPARED]
    return [
        token.key
        for index, token in enumerate(tokens)
        if isinstance(token.key, str) and token.is_content and index not in reading.covered
        if stem(token.key) not in reading.question.stems
    ]


def _shares_words(reading: Reading, cell: Cell, names: list[tuple[Key, ...]]) -> bool:
    wanted = [key for key in cell.keys if key not in COMMON] or list(cell.keys)
    stems = {stem(str(key)) for key in wanted} - reading.question.stems
    plain = _plain_words(reading)
    said = {stem(str(token.key)) for token in reading.text.tokens}
    if len(wanted) > _LONGEST_NAME:
        return not stems.isdisjoint(said)
    if any(mention.rival and mention.stance == "stated" for mention in reading.mentions):
        return False
    squashed = "".join(map(str, cell.keys)).replace("_", "")
    if not squashed.isascii() and any(squashed in word for word in plain):
        return True  # a script without spaces
    if len(wanted) > 1 and stems and stems <= said and all(isinstance(k, str) for k in wanted):
        return True  # in another order, or with a word between
    return any(_is_variant(name, wanted, squashed) for name in [*names, tuple(plain)] if name)


def _is_variant(name: tuple[Key, ...], wanted: list[Key], squashed: str) -> bool:
    """A part of the name, the name with initials or without spaces, or a slip in its spelling."""
    numbers = [re.findall(r"\d+", " ".join(map(str, keys))) for keys in (name, wanted)]
    if numbers[0] != numbers[1] or len(name) > 2 * _LONGEST_NAME:
        return False
    words, full = [stem(str(key)) for key in name], [stem(str(key)) for key in wanted]
    if set(words) <= set(full):
        return True
    if len(words) > 1 and words[-1] == full[-1] and _abbreviates(words[0], full[0]):
        return True
    return _letters("".join(map(str, name))) == _letters(squashed)


def _letters(word: str) -> list[str]:
    """The same after two letters change places, or one is doubled."""
    return sorted(letter for letter, _ in groupby(word))


def _abbreviates(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
