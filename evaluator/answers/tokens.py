"""Cut text into words, numbers and dates. Gold, questions and answers are all cut alike."""

import re
import unicodedata
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from number_parser import parse

from domains.values import same_value

Key = str | int | float  # equal for equal values, however they are written

_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_RARE_NUMBER_WORDS = {"once": "1", "twice": "2", "nought": "0", "fourty": "40"}
_BEFORE_A_PRONOUN = ("the", "this", "that", "which", "each", "no", "any", "every", "other")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"[12]\d{3}"
_FLAGS = re.IGNORECASE | re.VERBOSE
# No group is possessive: Python 3.11.2, which Debian 12 has, gets those wrong.
_DATE = re.compile(
    rf"""(?P<day>{_YEAR}[-/][01]?\d[-/][0-3]?\d | [0-3]?\d[-/.][0-3]?\d[-/.]{_YEAR}
        | {_DAY}[- ](?:of[ ])?{_MONTH},?[- ]{_YEAR} | {_MONTH}[ ](?:{_DAY}[ ]?,?[ ])?{_YEAR}
        | {_YEAR}-(?:0[1-9]|1[0-2])(?![-/]))(?!\d)
    (?:(?:T|,?[ ](?:at[ ])?)(?P<clock>\d{{1,2}}:\d\d(?::\d\d)?)(?:\.\d{{1,9}})?
        (?:[ ]?(?P<half>[ap])\.?m\b)?(?:Z|\+00:00)?)?(?!\w)""",
    _FLAGS,
)
_SEASON = re.compile(rf"({_YEAR})[-/]({_YEAR}|\d\d)(?![-/]?\w)")
_CLOCK = re.compile(r"0?(\d{1,3}:[0-5]\d(?::(?!00)\d\d)?(?:\.\d{1,9})?)(?::00)?(?!\d)")
_NUMERAL = re.compile(
    rf"""(?P<sign>-)?(?:(?:US)?[$€£¥](?P<late_sign>-)?)?
    (?P<digits>(?:(?<!\d,)[1-9]\d{{0,2}}(?:,\d{{3}}){{1,9}}(?!,?\d)|\d{{1,30}})(?:\.\d{{1,30}})?
        (?:e[-+]\d{{1,2}})? | \.\d{{1,30}})(?!\.?\d)
    (?:[ ]?(?P<power>{"|".join(_POWERS)})\b | (?P<short_power>(?-i:{"|".join(_SHORT_POWERS)}))\b)?
    (?:(?P<percent>[ ]?%|[ ]per[ ]?cent\b) | (?P<ordinal>st|nd|rd|th)\b
        | (?-i:kg|g|cm|mm|km|m|lbs?|ft|min|h|s|x|pts)?(?!_?[^\W_]))""",
    _FLAGS,
)
_START = re.compile(
    r"""(?P<amount>(?:(?<![\w)%-])-)?(?:(?:US)?[$€£¥]-?)?(?:(?<![\w.])\.)?\d)
    | [A-Z]{1,2}-(?![\w-])                          # a grade or a blood group
    | [^\W_]+(?:_[^\W_]+)*(?:\+{1,2}|\#)?
    | &
    | (?<![^\s"'`*(])[-+\#=](?=["'`*)]|[.,]?$|,)     # a sign used as a code
    """,
    re.VERBOSE,
)
_WHOLE = re.compile(r"""[1-9][0-9]{0,14}(?=[\n)"';!?*|\]}]|[.,]?$|[.,]\s)""")  # and plainly no more
_CODE = re.compile(r"\W*([^\W_]+(?:(?:_|\.(?=\d))[^\W_]+)*)")  # such as 3DS or 1.2.3
_MORE_WORDS = re.compile(r"(?:[- ][A-Za-z]+){0,15}")
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:text\w*|math\w+|operatorname)\{([^{}]*)\}", r"\1"),
        (r"\\d?frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2"),
        (r"\{,\}|(?<=\d)(?:\\[,;]|[\u00a0\u2009\u202f])(?=\d{3}\b)", ","),
        (r"\\([%$&#_*])|\\[][()!]|\\approx|</?(?:code|em|i|u|p|span)>", r"\1"),
        (r"(?<=\d)\+(?! ?[\d(])", " or more"),
        (r"[<\u2264] ?(?=\d)", " under "),
        (r"\u2265 ?(?=\d)|(?<![-=\w])>(?=\d)", " over "),
        (r"\\times|\\cdot", "*"),
        (r"</?(?:b|strong)>|(?<!\w)__(?=\w)|(?<=\w)__(?!\w)", "**"),
        # Scripts that put no space between words: each character is a token.
        (r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]", r" \g<0> "),
    )
]
_MARKUP = re.compile(r"[\\{<>+_]")  # ASCII text with none of these needs no rewrite
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_SIGN = re.compile(r"(?i)(?:(?<![\w*)])-|(?<!\d )\b(?:negative|minus) )([*_`]*)(?=[$€£¥]?\d)")
_CONTRACTION = re.compile(r"\b(can)(?:'t|not)\b|n't\b", re.IGNORECASE)
_ACCENTS = re.compile("[\u0300-\u036f\u200b-\u200d\u00ad\ufeff\ufe0f]")
_PLAIN_FORMS = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2212øØłŁđĐ\u0131", "''\"\"----oOlLdDi"
)


@dataclass(frozen=True, slots=True)
class Number:
    value: int | float
    step: float = 1  # the place of the last digit written: 0.01 for 3.14, 100,000 for 1.2 million
    power: int = 0  # 6 for "million"
    percent: bool = False
    ordinal: bool = False

    @property
    def is_year(self) -> bool:
        return self.step == 1 and not self.percent and 1500 <= self.value <= 2100

    @property
    def is_distinctive(self) -> bool:
        """Too long to turn up by chance."""
        return abs(self.value) >= 100 * self.step and not self.is_year

    @property
    def is_coarse(self) -> bool:
        """A single digit is the rounding of too many values, unless it is the usual 0.07."""
        return not self.value or (abs(self.value) < 9.5 * self.step and self.step > 0.01)

    def rounds(self, exact: float) -> bool:
        return same_value(self.value, exact) or abs(self.value - exact) <= self.step * 0.500001

    def shifted(self, places: int) -> "Number":
        return Number(_plain(Decimal(str(self.value)).scaleb(places)), self.step * 10.0**places)


@dataclass(frozen=True, slots=True)
class Date:
    year: int
    month: int
    day: int | None = None
    seconds: int = 0  # since midnight
    either_way: bool = False  # 03/04/2015 may be in March or in April

    @property
    def key(self) -> str:
        return f"{self.year}-{self.month}-{self.day or ''}"


@dataclass(slots=True)
class Token:
    key: Key
    text: str
    gap: str  # what stands between the previous token and this one
    value: Number | Date | None = None

    @property
    def is_capitalised(self) -> bool:
        return self.value is None and self.text != self.text.lower()


def normalise(text: str) -> str:
    """Drop accents, typography, LaTeX and HTML, put signs on their numbers, and spell out "not"."""
    if not text.isascii() or _MARKUP.search(text):
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)  # copied from a tool's JSON
        for pattern, plain in _REWRITES:
            text = pattern.sub(plain, text)
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN_FORMS)
    lowered = text.lower()
    if "-" in text or "negative" in lowered or "minus" in lowered:
        text = _SIGN.sub(r"\1-", text)
    return _CONTRACTION.sub(r"\1 not", text) if "n't" in lowered or "nnot" in lowered else text


def tokenise(text: str) -> list[Token]:
    """The tokens of normalised text."""
    tokens: list[Token] = []
    position = 0
    while match := _START.search(text, position):
        start, end = match.span()
        if not match.lastgroup and (plain := _plain_word(word := match[0])):
            tokens.append(Token(plain, word, text[position:start]))
            position = end
            continue
        key, value, end = _read_amount(text, start) if match["amount"] else _read_word(match)
        if match[0] == "one" and key == 1 and tokens and tokens[-1].key in _BEFORE_A_PRONOUN:
            value = None
        tokens.append(Token(key, text[start:end], text[position:start], value))
        position = end
    return tokens


def keys_of(text: str) -> tuple[Key, ...]:
    return tuple([token.key for token in tokenise(normalise(text))])


def number_of(value: int | float) -> Number:
    if isinstance(value, int) or same_value(value, round(value)):
        return Number(round(value))
    return Number(value, _step(Decimal(str(value))))


_Read = tuple[Key, Number | Date | None, int]  # and where it ends


@lru_cache(maxsize=8192)
def _plain_word(word: str) -> str | None:
    """Its key, unless it may start a date or a number."""
    key = "and" if word == "&" else word.casefold()
    return None if key[:3] in _MONTHS or _in_digits(key) else key


def _read_word(match: re.Match[str]) -> _Read:
    word = match[0].casefold()
    if word[:3] in _MONTHS and (date := _DATE.match(match.string, match.start())):
        return _read_date(date)
    if _in_digits(word):
        more = _MORE_WORDS.match(match.string, match.end())
        phrase = word + (more[0].lower() if more else "")
        while not (numeral := _in_digits(phrase)):
            phrase = phrase[: max(phrase.rfind(" "), phrase.rfind("-"))]
        number = replace(_read_numeral(numeral), power=0)
        return number.value, number, match.end() + len(phrase) - len(word)
    return word, None, match.end()


@lru_cache(maxsize=8192)
def _in_digits(words: str) -> re.Match[str] | None:
    """The numeral that words spell, if they spell one and nothing else."""
    if len(words) < 3 or not words.isascii() or not words[0].isalpha():
        return None
    whole, point, decimals = words.partition(" point ")
    numeral = _RARE_NUMBER_WORDS.get(whole) or parse(whole, "en")
    if not numeral[0].isdigit() or words.endswith(" and"):
        return None
    if point:  # "seven five" or "seventy-five", but not "five million"
        numeral += "." + re.sub(r"(?<=\d) (?=\d)|\b\d{3,}", "", parse(decimals, "en"))
    is_ordinal = words.endswith(("first", "second", "third", "th"))  # the library drops that
    return _NUMERAL.fullmatch(numeral + "th" * is_ordinal)


def _read_amount(text: str, start: int) -> _Read:
    if whole := _WHOLE.match(text, start):
        return (value := int(whole[0])), Number(value, 1.0), whole.end()
    if clock := _CLOCK.match(text, start):
        return clock[1], None, clock.end()
    if date := _DATE.match(text, start):
        return _read_date(date)
    if (season := _SEASON.match(text, start)) and str(int(season[1]) + 1).endswith(season[2]):
        return f"{season[1]}/{int(season[1]) + 1}", None, season.end()
    if numeral := _NUMERAL.match(text, start):
        number = _read_numeral(numeral)
        return number.value, number, numeral.end()
    code = _CODE.match(text, start)
    assert code
    return code[1].casefold(), None, code.end()


def _read_numeral(match: re.Match[str]) -> Number:
    sign = -1 if match["sign"] or match["late_sign"] else 1
    power = _POWERS.get((match["power"] or "").lower(), _SHORT_POWERS.get(match["short_power"], 0))
    exact = Decimal(match["digits"].replace(",", ""))
    exact = exact.scaleb(power) if power else exact
    is_percent, is_ordinal = bool(match["percent"]), bool(match["ordinal"])
    return Number(sign * _plain(exact), _step(exact), power, is_percent, is_ordinal)


def _read_date(match: re.Match[str]) -> _Read:
    text = match["day"]
    hours, minutes, seconds, *_ = map(int, [*(match["clock"] or "0:0").split(":"), "0"])
    if match["half"]:
        hours = hours % 12 + (12 if match["half"].lower() == "p" else 0)
    seconds += 3600 * hours + 60 * minutes
    parts = [int(part) for part in re.findall(r"\d+", text)]
    if name := re.search("|".join(_MONTHS), text.casefold()):
        month = _MONTHS.index(name[0]) + 1
        date = Date(parts[-1], month, parts[0] if len(parts) == 2 else None, seconds)
    elif parts[0] > 99:
        date = Date(parts[0], parts[1], parts[2] if len(parts) == 3 else None, seconds)
    else:
        month, day, year = parts
        if month > 12 or ("." in text and day <= 12):
            month, day = day, month
        date = Date(year, month, day, seconds, either_way=day <= 12 and day != month)
    return date.key, date, match.end()


def _plain(exact: Decimal) -> int | float:
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def _step(exact: Decimal) -> float:
    return float(10.0 ** int(exact.as_tuple().exponent))
