"""Numbers as people write them, and when a written number is a given value."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_PLACES = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
PLACES = {word: value for value, word in enumerate(_PLACES.split(), 1)}
_TIMES = {"once": 1, "twice": 2}
FIRST_WORDS = frozenset(_WORDS | _TIMES)
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SHORT_POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9}
_ONES = "|".join(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_ONES}))?|{_SMALL.replace(' ', '|')})\b"

NUMERAL = rf"""
    (?P<sign>(?<![\w)%-])-)?(?:(?:US)?[$€£¥])?(?P<late_sign>(?<=[$€£¥])-)?
    (?P<digits>(?:(?<!\d,)[1-9]\d{{0,2}}(?:,\d{{3}}){{1,9}}(?!,?\d)|\d{{1,30}}+)(?:\.\d{{1,30}}+)?+
        (?:e[-+]\d{{1,2}})?+ | (?<![\w.])\.\d{{1,30}}+)(?!\.\d)
    (?:[ ]?(?P<power>{"|".join(_POWERS)})\b | (?P<short_power>(?-i:{"|".join(_SHORT_POWERS)}))\b)?
    (?:(?P<percent>[ ]?%|[ ]per[ ]?cent\b) | (?P<ordinal>st|nd|rd|th)\b
        | (?-i:kg|g|cm|mm|km|m|lbs?|ft|min|h|s|x|pts)?(?!_?[^\W_]))
"""
SPELLED = rf"""
    (?P<spelled>(?:(?:{_ONES})[ ]hundred[ ](?:and[ ])?)?{_BELOW_100}
        | (?:{"|".join(_TIMES)})\b)
    (?:[ ](?P<spelled_power>{"|".join(_POWERS)})\b)?(?P<spelled_percent>[ ]per[ ]?cent\b)?
"""

# Sums of floats drift in their last digits.
_NOISE = 1e-11


@dataclass(slots=True)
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
        return abs(self.value) >= 1000 * self.step and not self.is_year

    @property
    def is_coarse(self) -> bool:
        """A single digit is the rounding of too many values, unless it is the usual 0.07."""
        return not self.value or (abs(self.value) < 9.5 * self.step and self.step > 0.01)

    def rounds(self, exact: float) -> bool:
        return abs(self.value - exact) <= self.step / 2 + abs(exact) * _NOISE

    def shifted(self, places: int) -> "Number":
        return Number(_plain(Decimal(str(self.value)).scaleb(places)), self.step * 10.0**places)


def from_value(value: int | float) -> Number:
    if isinstance(value, int) or value.is_integer():
        return Number(int(value))
    if math.isclose(value, round(value), rel_tol=_NOISE):
        return Number(round(value))
    return Number(value, _step(Decimal(str(value))))


def from_numeral(match: re.Match[str]) -> Number:
    digits = match["digits"].replace(",", "")
    sign = -1 if match["sign"] or match["late_sign"] else 1
    power = _POWERS.get((match["power"] or "").lower()) or _SHORT_POWERS.get(
        match["short_power"], 0
    )
    exact = Decimal(digits).scaleb(power) if power else Decimal(digits)
    value = _plain(exact)
    step = _step(exact) if isinstance(value, int) else max(_step(exact), value * _NOISE)
    return Number(sign * value, step, power, bool(match["percent"]), bool(match["ordinal"]))


def from_spelled(match: re.Match[str]) -> Number:
    value = 0
    for word in re.split("[- ]", match["spelled"].casefold()):
        value = value * 100 if word == "hundred" else value + _WORDS.get(word, _TIMES.get(word, 0))
    power = _POWERS.get((match["spelled_power"] or "").casefold(), 0)
    return Number(value * 10**power, 1, power, bool(match["spelled_percent"]))


def _plain(exact: Decimal) -> int | float:
    return int(exact) if exact == exact.to_integral_value() else float(exact)


def _step(exact: Decimal) -> float:
    return float(10.0 ** int(exact.as_tuple().exponent))
