"""Find the values that an answer mentions, gold's and others."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from domains.errors import shorten
from evaluator.answers.dates import Date
from evaluator.answers.gold import Gold
from evaluator.answers.layout import Text
from evaluator.answers.matching import RIVAL, Index, Match
from evaluator.answers.numerals import Number
from evaluator.answers.question import Question
from evaluator.answers.seen import Seen
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import COMMON, stem, word_set

Kind = Literal["number", "date", "name"]
Stance = Literal["stated", "echoed", "background", "negated", "doubted", "hedged"]

# These leave a name the same name.
_AFFIXES = word_set("fc cf afc mr mrs ms dr sir inc ltd")
_BEFORE_PRONOUN_ONE = word_set("the this that which no each any another")


@dataclass(slots=True, eq=False)
class Mention:
    start: int
    end: int
    kind: Kind
    cell: int | None = None  # of gold
    loose: bool = False
    rival: bool = False  # stood beside gold's value in a response
    contains: int | None = None  # a longer name, with this cell of gold inside it
    stance: Stance = "stated"


@dataclass
class Reading:
    """An answer, with everything that it is read against."""

    text: Text
    gold: Gold
    question: Question
    seen: Seen
    mentions: list[Mention]
    aliases: dict[int, int]  # cells that the answer's rounding makes one

    @cached_property
    def covered(self) -> set[int]:
        """The tokens that belong to a mention."""
        return {index for mention in self.mentions for index in range(mention.start, mention.end)}

    def first(self, mention: Mention) -> Token:
        return self.text.tokens[mention.start]

    def keys(self, mention: Mention) -> tuple[Key, ...]:
        return tuple([token.key for token in self.text.tokens[mention.start : mention.end]])

    def shown(self, mention: Mention) -> str:
        first, *rest = self.text.tokens[mention.start : min(mention.end, mention.start + 8)]
        text = first.text + "".join(token.gap.replace("*", "") + token.text for token in rest)
        return shorten(" ".join(text.split()), 60)

    def quoted(self, mention: Mention) -> str:
        return repr(self.shown(mention)) if mention.kind == "name" else self.shown(mention)


def find_mentions(text: Text, gold: Gold, question: Question, seen: Seen) -> Reading:
    reading = Reading(text, gold, question, seen, [], {})
    index = Index(gold, question, seen.rivals)
    position = 0
    while position < len(text.tokens):
        mention = _mention_at(reading, index, position)
        position = mention.end if mention else position + 1
        if mention and not (reading.mentions and _join(reading, reading.mentions[-1], mention)):
            reading.mentions.append(mention)
    for mention in reading.mentions:
        if mention.cell in reading.aliases:
            mention.cell = reading.aliases[mention.cell]
    return reading


def _mention_at(reading: Reading, index: Index, start: int) -> Mention | None:
    text = reading.text
    token = text.tokens[start]
    if (phrase := index.phrase(text.tokens, start)) and not _is_plain_word(
        reading, start, phrase[1]
    ):
        cell, end = phrase
        return Mention(start, end, "name", None if cell == RIVAL else cell, rival=cell == RIVAL)
    if isinstance(token.value, Date):
        return _value(reading, Mention(start, start + 1, "date"), index.date(token.value))
    if isinstance(token.value, Number):
        if _is_pronoun(text, start):
            return None
        return _value(reading, Mention(start, start + 1, "number"), index.number(token.value))
    return Mention(start, start + 1, "name") if _is_name(text, start, reading.question) else None


def _value(reading: Reading, mention: Mention, match: Match | None) -> Mention:
    if match:
        mention.cell, mention.loose = match.cells[0], match.loose
        for other in match.cells[1:]:
            reading.aliases[other] = match.cells[0]
    return mention


def _is_name(text: Text, index: int, question: Question) -> bool:
    token = text.tokens[index]
    if token.value is not None or token.key in COMMON or token.key in _AFFIXES:
        return False
    if not token.is_capitalised:
        return not token.text.replace("_", "").isalpha()  # a code, or a season
    word = token.text.casefold()
    if stem(word) in question.nouns:
        return False
    return not (token.opens and len(word) > 5 and word.endswith(("ly", "ed", "ing")))


def _is_plain_word(reading: Reading, start: int, end: int) -> bool:
    """Gold may be a code such as "A" or "in", which most sentences hold by chance."""
    token = reading.text.tokens[start]
    if end - start > 1 or token.key not in COMMON:
        return False
    if token.gap == "'" and not token.opens:  # the s of a possessive
        return True
    if token.tail != " " or any(
        word.key in ("and", "or") for word in reading.text.tokens[end : end + 1]
    ):
        return False
    starts_prose = token.opens and not reading.text.lines[token.line].listed
    return starts_prose or not token.is_capitalised or token.key == "i"


def _is_pronoun(text: Text, index: int) -> bool:
    """The "one" of "the one with" counts nothing."""
    if text.tokens[index].text.casefold() != "one":
        return False
    return any(token.key in _BEFORE_PRONOUN_ONE for token in text.before(index, 2)) or any(
        token.key in ("such", "of") for token in text.after(index + 1, 1)
    )


def _join(reading: Reading, left: Mention, right: Mention) -> bool:
    """Grow a name by what touches it: "Real Madrid Castilla" does not mention Real Madrid."""
    token = reading.first(right)
    if left.kind != "name" or left.end != right.start or token.gap not in (" ", "-"):
        return False
    if left.cell is not None and right.cell is not None:
        return False
    if right.kind != "name" and not _ends_name(reading, left, right):
        return False
    gold, other = (left, right) if left.cell is not None else (right, left)
    if gold.cell is not None:
        if reading.keys(other) in reading.seen.others:  # such as a surname from the next column
            return False
        left.contains = gold.cell
    left.end, left.cell, left.rival = right.end, None, False
    return True


def _ends_name(reading: Reading, name: Mention, number: Mention) -> bool:
    """Whether a number is that of "Schalke 04" or "FIFA 14", not that of "Ada 36"."""
    token, last = reading.first(number), reading.text.tokens[name.end - 1]
    if not token.text.isdecimal() or not last.is_capitalised:
        return False
    if len(reading.gold.cells) > 1 and number.cell is not None:
        return False
    following = reading.text.after(number.end, 1)
    if following and following[0].gap == " " and following[0].text.islower():
        unit = following[0]
        return not (unit.is_content and stem(unit.text) in reading.question.counted)
    return True
