"""Dates as people and databases write them."""

import re
from dataclasses import dataclass

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_YEAR = r"[12]\d{3}"

DATE = rf"""
    (?P<day>{_YEAR}[-/][01]?\d[-/][0-3]?\d | [0-3]?\d[-/.][0-3]?\d[-/.]{_YEAR}
        | {_DAY}[- ](?:of[ ])?{_MONTH},?[- ]{_YEAR} | {_MONTH}[ ](?:{_DAY}[ ]?,?[ ])?{_YEAR}
        | {_YEAR}-(?:0[1-9]|1[0-2])(?![-/]))(?!\d)
    (?:(?:T|,?[ ](?:at[ ])?)(?P<clock>\d{{1,2}}:\d\d(?::\d\d)?)(?:\.\d{{1,9}})?
        (?:[ ]?(?P<half>[ap])\.?m\b)?(?:Z|\+00:00)?)?(?!\w)
"""
SEASON = rf"(?P<from_year>{_YEAR})[-/](?P<to_year>{_YEAR}|\d\d)(?![-/]?\w)"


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

    @property
    def swapped_key(self) -> str:
        return f"{self.year}-{self.day}-{self.month}"


def read_date(match: re.Match[str]) -> Date:
    text, seconds = match["day"], _seconds(match["clock"], match["half"])
    parts = [int(part) for part in re.findall(r"\d+", text)]
    if name := re.search("|".join(MONTHS), text.casefold()):
        month = MONTHS.index(name[0]) + 1
        return Date(parts[-1], month, parts[0] if len(parts) == 2 else None, seconds)
    if parts[0] > 99:
        return Date(parts[0], parts[1], parts[2] if len(parts) == 3 else None, seconds)
    month, day, year = parts
    if month > 12 or ("." in text and day <= 12):
        month, day = day, month
    return Date(year, month, day, seconds, either_way=day <= 12 and day != month)


def season_key(match: re.Match[str]) -> str | None:
    """One spelling for 2015/16 and 2015-2016. None if the years are not consecutive."""
    following = str(int(match["from_year"]) + 1)
    return f"{match['from_year']}/{following}" if following.endswith(match["to_year"]) else None


def _seconds(clock: str | None, half: str | None) -> int:
    if not clock:
        return 0
    hours, minutes, seconds, *_ = map(int, [*clock.split(":"), "0"])
    if half:
        hours = hours % 12 + (12 if half.lower() == "p" else 0)
    return 3600 * hours + 60 * minutes + seconds
