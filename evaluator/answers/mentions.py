"""Find the values that an answer mentions, gold's and others."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from evaluator.answers.dates import Date
from evaluator.answers.gold import Gold
from evaluator.answers.layout import Line, Text
from evaluator.answers.matching import RIVAL, Index, Match
from evaluator.answers.numerals import PLACES, Number
from evaluator.answers.question import Question
from evaluator.answers.seen import Seen
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import AFFIXES, ARTICLES, COMMON, stem, word_set
from vakra_common.errors import shorten

Kind = Literal["number", "date", "name"]
Stance = Literal["stated", "echoed", "background", "negated", "doubted", "hedged"]

_INSIDE_NAMES = word_set("of the de del la no van von")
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
    mentions: list[Mention] = field(default_factory=list)
    aliases: dict[int, int] = field(default_factory=dict)  # cells that rounding makes one
    overlaps: dict[int, frozenset[str]] = field(default_factory=dict)  # kept by `focus.overlap`

    @cached_property
    def covered(self) -> set[int]:
        """The tokens that belong to a mention."""
        return {index for mention in self.mentions for index in range(mention.start, mention.end)}

    @cached_property
    def is_only_values(self) -> bool:
        return all(
            index in self.covered or token.key in AFFIXES
            for index, token in enumerate(self.text.tokens)
        )

    def others(self, start: int, end: int) -> list[Mention]:
        """The values that are stated among these tokens and are not gold's."""
        return [
            mention
            for mention in self.mentions
            if mention.cell is None and mention.stance == "stated" and start <= mention.start < end
        ]

    def first(self, mention: Mention) -> Token:
        return self.text.tokens[mention.start]

    def line(self, mention: Mention) -> Line:
        return self.text.lines[self.first(mention).line]

    def keys(self, mention: Mention) -> tuple[Key, ...]:
        return tuple([token.key for token in self.text.tokens[mention.start : mention.end]])

    def shown(self, mention: Mention) -> str:
        first, *rest = self.text.tokens[mention.start : min(mention.end, mention.start + 8)]
        text = first.text + "".join(token.gap.replace("*", "") + token.text for token in rest)
        return shorten(" ".join(text.split()), 60)

    def quoted(self, mention: Mention) -> str:
        return repr(self.shown(mention)) if mention.kind == "name" else self.shown(mention)


def find_mentions(text: Text, gold: Gold, question: Question, seen: Seen) -> Reading:
    reading = Reading(text, gold, question, seen)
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
    if _is_place(reading, start):
        place = Number(PLACES[str(token.key)], ordinal=True)
        return _value(reading, Mention(start, start + 1, "number"), index.number(place))
    return Mention(start, start + 1, "name") if _is_name(text, start, reading.question) else None


def _value(reading: Reading, mention: Mention, match: Match | None) -> Mention:
    if match:
        mention.cell, mention.loose = match.cells[0], match.loose
        for other in match.cells[1:]:
            reading.aliases[other] = match.cells[0]
    return mention


def _is_name(text: Text, index: int, question: Question) -> bool:
    token = text.tokens[index]
    if token.value is not None or token.key in AFFIXES:
        return False
    if token.key in COMMON:  # the "Will" of "Will Turner"
        starts_prose = token.opens and not text.lines[token.line].listed
        if starts_prose or not token.text.istitle() or token.key in ARTICLES or token.tail != " ":
            return False
        return token.key != "i" and any(word.text.istitle() for word in text.after(index + 1, 1))
    if not token.is_capitalised:
        return not token.text.replace("_", "").isalpha()  # a code, or a season
    word = token.text.casefold()
    if stem(word) in question.nouns:
        return False
    if token.opens and len(word) > 5 and word.endswith(("ly", "ed", "ing")):
        return word.endswith("ing") and any(t.is_capitalised for t in text.after(index + 1, 1))
    return True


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


def _is_place(reading: Reading, index: int) -> bool:
    """A word such as "second" is a value only where a position is asked for."""
    token, question = reading.text.tokens[index], reading.question
    if token.key not in PLACES or token.key in question.positions or not question.asks_place:
        return False
    if token.opens and "," in token.tail:  # "First, I looked it up"
        return False
    nouns = {word.key for word in reading.text.after(index + 1, 1) if word.is_content}
    is_number = all(isinstance(cell.value, Number) for cell in reading.gold.cells)
    return is_number and nouns <= {"place", "position", "overall"}


def _is_pronoun(text: Text, index: int) -> bool:
    """The "one" of "the one with" counts nothing."""
    if text.tokens[index].text.casefold() != "one":
        return False
    if ":" in text.tokens[index].gap and not text.after(index + 1, 1):
        return False
    return any(token.key in _BEFORE_PRONOUN_ONE for token in text.before(index, 2)) or any(
        token.key in ("such", "of") for token in text.after(index + 1, 1)
    )


def _join(reading: Reading, left: Mention, right: Mention) -> bool:
    """Grow a name by what touches it: "Real Madrid Castilla" does not mention Real Madrid."""
    token = reading.first(right)
    if left.kind != "name" or token.gap not in (" ", "-"):
        return False
    if left.end != right.start and not _is_bridged(reading, left, right):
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


def _is_bridged(reading: Reading, left: Mention, right: Mention) -> bool:
    """As in "University of Sydney", but not "Ada of Ajax" when Ada is known to be someone."""
    if right.start - left.end > 2 or right.kind != "name" or left.cell is not None or left.rival:
        return False
    last, *between = reading.text.tokens[left.end - 1 : right.start]
    if not all(token.key in _INSIDE_NAMES and token.gap == " " for token in between):
        return False
    is_short = left.end - left.start == 1 or (right.cell is None and not right.rival)
    return (
        is_short
        and last.key not in reading.question.positions
        and (last.key,) not in reading.seen.others
    )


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
