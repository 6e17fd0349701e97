"""Bad input, and the wording of messages that name a cause and the way out."""

import sys
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_NAME = 200


class InputError(Exception):
    """A file, folder or option that the user gave cannot be used."""


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)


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


def one_line(text: str, length: int = 400) -> str:
    return shorten(" ".join(text.split()), length)


def printable(text: str) -> str:
    """Text from an agent or a file, with nothing left that a terminal would act on."""
    return "".join(
        ascii(character)[1:-1]
        if character != "\n" and unicodedata.category(character) in ("Cc", "Cf", "Cs")
        else character
        for character in text
    )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
