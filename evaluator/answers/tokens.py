"""Cut text into words, numbers and dates. Gold, questions and answers are all cut alike."""

import re
import unicodedata
from dataclasses import dataclass

from evaluator.answers import dates, numerals
from evaluator.answers.dates import Date
from evaluator.answers.numerals import Number
from evaluator.answers.words import COMMON

Key = str | int | float

_DIGITS = re.compile(
    rf"(?P<date>{dates.DATE})|(?P<season>{dates.SEASON})|(?P<numeral>{numerals.NUMERAL})",
    re.IGNORECASE | re.VERBOSE,
)
_SPELLED = re.compile(numerals.SPELLED, re.IGNORECASE | re.VERBOSE)
_NUMERAL = re.compile(rf"(?P<numeral>{numerals.NUMERAL})", re.IGNORECASE | re.VERBOSE)
_START = re.compile(
    r"""
    (?P<amount>(?:(?<![\w)%-])-)?(?:(?:US)?[$€£¥]-?)?(?:(?<![\w.])\.)?\d)
    | (?:A|B|AB|C|D|O)-(?![\w-])                    # a grade or a blood group
    | [^\W_]++(?:_[^\W_]++)*+(?:\+{1,2}|\#)?
    | &
    | (?<![^\s"'`*(])[-+\#=](?=["'`*)]|[.,]?$|,)     # a sign used as a code
    """,
    re.VERBOSE,
)
_CLOCK = re.compile(r"0?(\d{1,3}:[0-5]\d(?::(?!00)\d\d)?(?:\.\d{1,9})?)(?::00)?(?!\d)")
_CODE = re.compile(r"\W*+([^\W_]++(?:(?:_|\.(?=\d))[^\W_]++)*+)")
_CONTRACTION = re.compile(r"\b(can)(?:'t|not)\b|n't\b", re.IGNORECASE)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_THIN_SPACE = re.compile(r"(?<=\d)[\u00a0\u2009\u202f](?=\d{3}\b)")
_MARKS = re.compile("[\u0300-\u036f\u200b-\u200d\u00ad\ufeff\ufe0f]")
_SPELLINGS = {"&": "and", "blonde": "blond", "color": "colour", "gray": "grey"}
_PLAIN_FORMS = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2212øØłŁđĐ\u0131", "''\"\"----oOlLdDi"
)


@dataclass(slots=True)
class Token:
    key: Key  # equal for equal values, however they are written
    text: str
    gap: str  # what stands between the previous token and this one
    value: Number | Date | None = None
    tail: str = ""  # what stands after it, on its line
    # Where it stands, once `layout` has read the whole text.
    line: int = 0
    sentence: int = 0
    clause: int = 0
    opens: bool = False  # starts a sentence, so its capital means nothing
    bold: bool = False
    aside: bool = False  # in parentheses

    @property
    def is_content(self) -> bool:
        return self.key not in COMMON

    @property
    def is_capitalised(self) -> bool:
        return self.value is None and self.text != self.text.lower()


def normalise(text: str) -> str:
    """Drop accents and typography, and spell out "not"."""
    if "\\u" in text:  # copied from a tool's JSON
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _THIN_SPACE.sub(",", text))
        text = _MARKS.sub("", text).translate(_PLAIN_FORMS)
    is_contracted = "'" in text or "nnot" in text or "NNOT" in text
    return _CONTRACTION.sub(r"\1 not", text) if is_contracted else text


def tokenise(text: str) -> list[Token]:
    """The tokens of normalised text."""
    tokens: list[Token] = []
    position = 0
    while match := _START.search(text, position):
        start = match.start()
        key, value, end = _read_amount(text, start) if match["amount"] else _read_word(match)
        gap = text[position:start]
        if tokens:
            tokens[-1].tail = gap
        tokens.append(Token(key, text[start:end], gap, value))
        position = end
    if tokens:
        tokens[-1].tail = text[position:]
    return tokens


def keys_of(text: str) -> tuple[Key, ...]:
    return tuple([token.key for token in tokenise(normalise(text))])


_Read = tuple[Key, Number | Date | None, int]


def _read_word(match: re.Match[str]) -> _Read:
    word = match[0].casefold()
    if word in numerals.FIRST_WORDS and (spelled := _SPELLED.match(match.string, match.start())):
        number = numerals.from_spelled(spelled)
        return number.value, number, spelled.end()
    if word[:3] in dates.MONTHS and (written := _DIGITS.match(match.string, match.start())):
        date = dates.read_date(written)
        return date.key, date, written.end()
    return _SPELLINGS.get(word, word), None, match.end()


def _read_amount(text: str, start: int) -> _Read:
    if clock := _CLOCK.match(text, start):
        return clock[1], None, clock.end()
    match = _DIGITS.match(text, start)
    if match and match["date"]:
        date = dates.read_date(match)
        return date.key, date, match.end()
    if match and match["season"]:
        if key := dates.season_key(match):
            return key, None, match.end()
        match = _NUMERAL.match(text, start)
    if match:
        number = numerals.from_numeral(match)
        return number.value, number, match.end()
    code = _CODE.match(text, start)  # such as 3DS or 1.2.3
    assert code
    return code[1].casefold(), None, code.end()
