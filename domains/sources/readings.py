"""The ways in which the text of a CSV column can be numbers, dates or truth values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from domains.sources.tables import Type

# Among numbers or dates, these stand for no value. Among words they may be words.
BLANKS = frozenset(("", "NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-"))

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAY, _YEAR, _MONTH = r"(?P<day>\d\d?)", r"(?P<year>\d{4})", r"(?P<month>\d\d?)"
_NAMED = rf"(?P<month>(?i:{'|'.join(_MONTHS)}))[a-z]{{0,6}}\.?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d(?:\.\d+)?Z?)?")
_TIME = (
    r"(?:,?[ T](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r" ?(?P<half>(?i:[ap]m))?(?P<zone>Z|[+-]\d\d(?::?\d\d)?)?(?:UTC)?)?"
)


@dataclass(frozen=True)
class Reading:
    type: Type
    habit: str  # what a file's columns have in common if they are read alike
    fits: Callable[[str], object]
    convert: Callable[[str], Any]


def _whole(habit: str, group: str) -> Reading:
    """A leading 0 or + marks a code, and so do more digits than a number can hold."""
    pattern = rf"0|-?[1-9]\d{{0,17}}|-?[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,5}}"
    return Reading(
        "INTEGER",
        habit,
        re.compile(pattern, re.ASCII).fullmatch,
        lambda text: int(text if text.isdigit() else re.sub(group, "", text)),
    )


def _real(habit: str, group: str, point: str) -> Reading:
    whole = rf"0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:{group}\d{{3}}){{1,4}}"
    pattern = rf"-?(?:(?:{whole})(?:[{point}]\d+)?|[{point}]\d+)(?:[eE][+-]\d\d?)?"
    strip = re.compile(group).sub
    return Reading(
        "REAL",
        habit,
        re.compile(pattern, re.ASCII).fullmatch,
        lambda text: float(strip("", text).replace(point, ".")),
    )


def _moment(pattern: re.Pattern[str], type: Type, text: str) -> str | None:
    """As SQLite's date functions write it, in UTC if it names a zone."""
    if not (found := pattern.fullmatch(text)):
        return None
    written = text if _ISO.fullmatch(text) else _as_iso(found.groupdict(""))
    try:
        moment = datetime.fromisoformat(written)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    if type == "DATE" or written[10::3] == " ::":  # it is in that form already
        return written
    return str(moment).rstrip("0") if moment.microsecond else str(moment)


def _as_iso(part: dict[str, str]) -> str:
    month = part["month"] if part["month"].isdigit() else _MONTHS.index(part["month"].lower()) + 1
    day = f"{part['year']}-{month:0>2}-{part['day']:0>2}"
    if not part.get("hour"):
        return day
    hour = int(part["hour"])
    hour = hour % 12 + 12 * (part["half"].lower() == "pm") if part["half"] else hour
    return f"{day} {hour:02}:{part['minute']}:{part['second'] or '00'}{part['zone']}"


def _moments(habit: str, pattern: str) -> list[Reading]:
    forms: dict[Type, str] = {"DATE": pattern, "DATETIME": pattern + _TIME}
    readers = {t: partial(_moment, re.compile(form, re.ASCII), t) for t, form in forms.items()}
    return [Reading(type, habit, read, read) for type, read in readers.items()]


POINT = "a decimal point"
COMMA = "a decimal comma"
_SPACES = " \xa0\u202f'\u2019"
_TRUTH = {"true": 1, "false": 0}

# pandas writes 3.0 where a column of whole numbers has a gap.
ID_FROM_A_DATA_FRAME = Reading(
    "INTEGER",
    POINT,
    re.compile(r"(0|[1-9]\d{0,14})(\.0)?", re.ASCII).fullmatch,
    lambda text: int(text.removesuffix(".0")),
)
# Of those with one habit, the narrowest comes first.
READINGS = (
    _whole(POINT, f"[,{_SPACES}]"),
    _real(POINT, f"[,{_SPACES}]", "."),
    _whole(COMMA, f"[.{_SPACES}]"),
    _real(COMMA, f"[.{_SPACES}]", ","),
    Reading("BOOLEAN", "", lambda text: text.lower() in _TRUTH, lambda text: _TRUTH[text.lower()]),
    *_moments("the year first", rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}"),
    *_moments("the day first", rf"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}"),
    *_moments("the month first", rf"{_MONTH}[-/]{_DAY}[-/]{_YEAR}"),
    *_moments("the day and a month's name", rf"{_DAY}[- ]{_NAMED}[- ]{_YEAR}"),
    *_moments("a month's name first", rf"{_NAMED} {_DAY},? {_YEAR}"),
)
