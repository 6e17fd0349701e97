"""Errors that name their cause and the way out."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

# Only the first three are the caller's mistake; "limit" may be, and "unavailable" never is.
ErrorKind = Literal["unknown_tool", "argument_names", "argument_values", "limit", "unavailable"]

_LONGEST_NAME = 200


class InputError(Exception):
    """A file, folder or option that the user gave cannot be used."""


class NewerFormat(InputError):
    """A pack is from a later release, so it must be neither read nor replaced."""


class ToolError(Exception):
    """A tool call failed. The message is for the agent; `hint` says what to try instead."""

    def __init__(
        self, kind: ErrorKind, message: str, hint: str = "", *, as_json: bool = False
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.hint = hint
        self.as_json = as_json  # the benchmark's clients expect some errors as {"error": ...}

    @property
    def with_hint(self) -> str:
        return f"{self.message.removesuffix('.')}. {self.hint}" if self.hint else self.message


def invalid_value(message: str, hint: str = "") -> ToolError:
    """A bad argument value, with the prefix that the benchmark's clients look for."""
    return ToolError("argument_values", f"Input validation error: {message}", hint)


def nearest(name: str, candidates: Iterable[str], likeness: float = 0) -> str | None:
    by_folded = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name[:_LONGEST_NAME].casefold(), by_folded, n=1, cutoff=likeness)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """A sentence naming the nearest candidate, or nothing when there are none."""
    match = nearest(name, candidates)
    if match is None:
        return ""
    is_typo = nearest(name, [match], likeness=0.4)
    return f"Did you mean {match!r}?" if is_typo else f"The nearest valid one is {match!r}."


def shorten(text: str, length: int = _LONGEST_NAME) -> str:
    """Keep a caller's own text from swamping the message that quotes it."""
    return text if len(text) <= length else f"{text[: length - 3]}..."
