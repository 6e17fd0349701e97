"""Functions given to SQLite where its own differ from the benchmark's."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from typing import Any


def _contains(value: object, lowered: str) -> bool:
    return isinstance(value, str) and lowered in value.lower()


def _like(value: object, pattern: str) -> bool:
    return isinstance(value, str) and _like_regex(pattern).fullmatch(value) is not None


@lru_cache(maxsize=64)
def _like_regex(pattern: str) -> re.Pattern[str]:
    first, *rest = (re.escape(part).replace("_", ".") for part in pattern.split("%"))
    # Atomic groups keep "%a%a%a..." from backtracking, which no time limit could interrupt.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""))


def _slice(value: Any, start: int | None, end: int | None) -> Any:
    return value[start:end] if isinstance(value, str | bytes) else value


def _date_part(value: Any, pattern: str) -> Any:
    try:
        date = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return value
    return {"%Y": date.year, "%m": date.month, "%d": date.day}[pattern]


SQL_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "vakra_contains": _contains,
    "vakra_like": _like,
    "vakra_slice": _slice,
    "vakra_date_part": _date_part,
}
