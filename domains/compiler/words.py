"""Turn identifiers into English words, and words back into identifiers."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from anyascii import anyascii

KEY_WORDS = frozenset({"id", "key", "code", "no", "number", "uuid"})

_UNCOUNTED = re.compile(r"(data|info|information|staff|series|species|news|weather|sis|\d|\W)$")
_PARTICIPLE = re.compile(r"([aeiouy].+|[iu])ed$")  # "created" and "tied", but not "bed" or "speed"
# inflect would make singulars of "has", "tennis" and "specimen".
_NOT_PLURAL = re.compile(r"((^..?|[sui])s|(i|do)men)$")
_CLIPPED = ("demo", "geo", "iso", "promo", "repo")  # inflect would end them in "oes"


@lru_cache(maxsize=8192)
def spaced(identifier: str) -> str:
    """`buildUpPlay_Speed` as "build up play speed"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", identifier)
    text = text.replace("%", " percent ").replace("#", " number ")
    return " ".join(re.findall(r"[^\W_]+", text)).lower() or "value"


@lru_cache(maxsize=8192)
def snake(text: str) -> str:
    """Model APIs take only ASCII letters, digits and underscores in a name."""
    return "_".join(re.findall(r"[a-z0-9]+", anyascii(text).lower())) or "value"


def singular(noun: str) -> str:
    *rest, last = noun.split()
    return " ".join([*rest, _singular(last)])


@lru_cache(maxsize=8192)
def plural(noun: str) -> str:
    cut = re.search(r"(?<=\w) (of|in|per|for|to|on|at|by|against)\b", noun)
    head, rest = (noun[: cut.start()], noun[cut.start() :]) if cut else (noun, "")
    *first, last = head.split()
    return " ".join([*first, _plural(last)]) + rest


def initials(name: str) -> str:
    """ "United States of America" as "usa"."""
    return "".join(re.findall(r"\b[A-Z]", name)).lower()


def number_words(number: float) -> list[str]:
    """2 as "two" and "second"."""
    words = _inflect().number_to_words(int(number))
    return [words, _inflect().ordinal(words)]


@lru_cache(maxsize=8192)
def _singular(word: str) -> str:
    # inflect takes any word for a plural. One that it knows as a singular, like "alias", gets "es".
    if _UNCOUNTED.search(word) or _NOT_PLURAL.search(word):
        return word
    if _inflect().plural_noun(word) == f"{word}es":
        return word
    return _inflect().singular_noun(word) or word


@lru_cache(maxsize=8192)
def _plural(word: str) -> str:
    stays = _UNCOUNTED.search(word) or _PARTICIPLE.search(word) or _singular(word) != word
    if stays or len(word) < 2 or not word.isascii():
        return word
    if len(word) == 2:  # an abbreviation: "no" and "it" do not become "noes" and "they"
        return word if word.endswith("s") else f"{word}s"
    many: str = _inflect().plural_noun(word)
    return word if many.endswith("ss") else many  # "ids" is a plural already


@cache
def _inflect() -> Any:
    from unittest.mock import patch

    # Its run-time type checks recompile the module once for each method, which takes seconds.
    with patch("typeguard.typechecked", lambda function: function):
        import inflect

    engine = inflect.engine()
    for word in _CLIPPED:
        engine.defnoun(word, f"{word}s")
    return engine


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
