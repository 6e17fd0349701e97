"""The time and size limits on one tool call."""

import base64
import math
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

from domains.errors import ToolError
from vakra_common.errors import InputError

MAX_HANDLES = 1_000
MAX_PLAN_STEPS = 256
MAX_CELL_CHARACTERS = 250_000
MAX_ARGUMENT_CHARACTERS = 1_000_000
MAX_ARGUMENT_VALUES = 50_000
MAX_ARGUMENT_DEPTH = 16

_CELL_OVERHEAD = 12  # about what quotes, indentation and a number take in JSON
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@dataclass(frozen=True)
class Limits:
    seconds: float = 30
    result_characters: int = 4_000_000

    @classmethod
    def from_environment(cls) -> Self:
        return cls(
            seconds=_positive("VAKRA_TIME_LIMIT", cls.seconds),
            result_characters=int(_positive("VAKRA_RESULT_LIMIT", cls.result_characters)),
        )


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Every query inside shares one deadline, which is never past that of an outer limit."""
    token = _deadline.set(min(time.monotonic() + seconds, _deadline.get() or math.inf))
    try:
        yield
    finally:
        _deadline.reset(token)


def current_deadline() -> float:
    """A query outside any call has a limit of its own."""
    return _deadline.get() or time.monotonic() + Limits.from_environment().seconds


def check_argument_size(arguments: object) -> None:
    """Refuse arguments too large to validate, quote or store. Never recurses."""
    characters = values = 0
    pending = [(arguments, 0)]
    while pending:
        value, depth = pending.pop()
        if isinstance(value, str):
            characters += len(value)
        elif isinstance(value, dict | list):
            values += len(value)
        if (
            characters > MAX_ARGUMENT_CHARACTERS
            or values > MAX_ARGUMENT_VALUES
            or depth > MAX_ARGUMENT_DEPTH
        ):
            raise ToolError(
                "limit",
                f"The arguments are too large: the limits are {MAX_ARGUMENT_CHARACTERS:,} "
                f"characters, {MAX_ARGUMENT_VALUES:,} values and {MAX_ARGUMENT_DEPTH} levels.",
            )
        if isinstance(value, dict | list):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            pending += ((part, depth + 1) for part in parts)


def take_rows(rows: Iterable[Sequence[Any]], characters: int) -> tuple[list[list[Any]], bool]:
    """As many rows as fit, ready for JSON, and whether any were left out."""
    taken: list[list[Any]] = []
    for row in rows:
        if characters < 0:
            return taken, True
        cells = [json_cell(cell) for cell in row]
        characters -= sum(_CELL_OVERHEAD + (len(c) if isinstance(c, str) else 0) for c in cells)
        taken.append(cells)
    return taken, False


def cut_notice(rows: int) -> dict[str, str]:
    return {"truncated": f"Cut at the size limit, after {rows} rows. Narrow the request."}


def json_cell(value: Any) -> Any:
    """An SQLite value as JSON can hold it."""
    if isinstance(value, bytes):
        try:
            value = value.decode()
        except UnicodeDecodeError:
            value = f"base64:{base64.b64encode(value).decode()}"
    if isinstance(value, str) and len(value) > MAX_CELL_CHARACTERS:
        return f"{value[:MAX_CELL_CHARACTERS]}... [cut from {len(value)} characters]"
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def _positive(variable: str, default: float) -> float:
    text = os.environ.get(variable) or default
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{variable} is {text!r}. Set it to a positive number.")
