"""Turn identifiers into English words, and words back into identifiers."""

import re
from collections.abc import Sequence
from functools import lru_cache

from anyascii import anyascii

KEY_WORDS = frozenset({"id", "key", "code", "no", "number", "uuid"})

_IRREGULAR = {"person": "people", "child": "children", "man": "men", "woman": "women"}
_SINGULARS = {many: one for one, many in _IRREGULAR.items()}
_UNCOUNTED = re.compile(r"(data|info|information|staff|series|species|news|weather|sis|\d|\W)$")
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
    cut = re.search(r"(?<=\w) (of|in|per|for|to|on|at|by|against)\b", noun)
    head, rest = (noun[: cut.start()], noun[cut.start() :]) if cut else (noun, "")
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
    return " ".join([*first, last]) + rest


def with_unit(noun: str) -> str:
    return re.sub(r"(?<! in)(?<! per) (cm|kg|km|mm|lbs|usd|eur|inches)$", r" in \1", noun)


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    *rest, last = items
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def adds_words(note: str, text: str) -> bool:
    """Whether a column's description says anything that the text does not."""
    known = f"{text} the of a an for in is that this unique identifier identifying number".lower()
    return any(word.removesuffix("s") not in known for word in re.findall(r"\w+", note.lower()))


def merged(*phrases: str) -> str:
    """Join phrases without saying a word twice: "eye colour" and "colour" is "eye colour"."""
    return " ".join(dict.fromkeys(" ".join(phrases).split()))
