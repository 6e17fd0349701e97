"""Turn identifiers into English words, and words back into identifiers."""

import re
from collections.abc import Sequence
from functools import lru_cache

from anyascii import anyascii

KEY_WORDS = frozenset({"id", "key", "code", "no", "number", "uuid"})

_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_SINGULARS = {many: one for one, many in _IRREGULAR.items()}
_UNCOUNTED = re.compile(r"(data|info|information|staff|series|species|news|weather|\d|\W)$")
_ENDS_IN_IE = ("movies", "cookies", "calories", "goalies", "rookies", "ties", "pies")


@lru_cache(maxsize=8192)
def spaced(identifier: str) -> str:
    """`buildUpPlay_Speed` as "build up play speed"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", identifier)
    text = text.replace("%", " percent ").replace("#", " number ")
    return " ".join(re.findall(r"[^\W_]+", text)).lower() or "value"


def snake(text: str) -> str:
    """Model APIs take only ASCII letters, digits and underscores in a name."""
    return "_".join(re.findall(r"[a-z0-9]+", anyascii(text).lower())) or "value"


def singular(noun: str) -> str:
    *rest, last = noun.split()
    if last in _SINGULARS:
        last = _SINGULARS[last]
    elif last in _ENDS_IN_IE:
        last = last[:-1]
    elif not _UNCOUNTED.search(last):
        last = re.sub(r"(?<=..)ies$", "y", last)
        last = re.sub(r"(ss|ch|sh|x|hero|tus)es$|(?<=..[^sui])s$", r"\1", last)
    return " ".join([*rest, last])


def plural(noun: str) -> str:
    head, preposition, rest = noun.partition(" of ")
    *first, last = head.split()
    if last in _IRREGULAR:
        last = _IRREGULAR[last]
    elif singular(last) != last or last.endswith("ed") or _UNCOUNTED.search(last):
        pass
    elif re.search(r"[^aeiou]y$", last):
        last = f"{last[:-1]}ies"
    elif re.search(r"(s|ch|sh|x|hero)$", last):
        last += "es"
    elif last.isascii() and len(last) > 1:
        last += "s"
    return " ".join([*first, last]) + preposition + rest


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def merged(*phrases: str) -> str:
    """Join phrases without saying a word twice: "eye colour" and "colour" is "eye colour"."""
    return " ".join(dict.fromkeys(" ".join(phrases).split()))


def mentions(text: str, value: object) -> bool:
    """Whether the text states the value as a whole word or number, in any letter case."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | float):
        text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
        zeros = "0*" if isinstance(value, float) else r"(\.0+)?"
        return bool(re.search(rf"(?<!\d)(?<!\d\.){re.escape(str(value))}{zeros}(?!\.?\d)", text))
    wanted = " ".join(str(value).casefold().split())
    return bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", " ".join(text.casefold().split())))
