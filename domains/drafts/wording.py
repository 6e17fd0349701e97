"""Decide which names can be put into a question, and how a person might write them."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from anyascii import anyascii

from domains.compiler.flaws import before_garbling
from domains.compiler.words import plural, singular

LONGEST_VALUE = 60

# A dictionary also has "min", "pen" and "ref", which in a schema are short for something else.
_SHORT_WORD = re.compile(
    "of|in|per|age|air|art|bar|bed|box|bus|car|day|end|eye|fax|fee|gas|gym|hub|job|key|lab|law|"
    "leg|map|net|pay|pet|rep|run|sex|tag|tax|top|toy|use|web|win|zip"
)
_ACRONYM = re.compile("abv|gdp|gnp|gpa|iata|iban|ibu|icao|isbn|iso|mpaa|sku|upc|url|vat")
_SPELT_OUT = {
    "addr": "address",
    "amt": "amount",
    "avg": "average",
    "cust": "customer",
    "dept": "department",
    "desc": "description",
    "dest": "destination",
    "dob": "date of birth",
    "firstname": "first name",
    "fname": "first name",
    "lastname": "last name",
    "lname": "last name",
    "qty": "quantity",
    "surname": "last name",
}
_PLACEHOLDER = re.compile(r"(?i)n/?a|nan|null|none|unknown|other|various|tbd|no \w+|not \w+")


class Unit(NamedTuple):
    name: str  # empty for a plain number
    size: float  # in the smallest unit of its kind


PLAIN = Unit("", 1)
MULTIPLES = (PLAIN, Unit("thousands", 1e3), Unit("millions", 1e6))
_TIME = (Unit("milliseconds", 1), Unit("seconds", 1e3), Unit("minutes", 6e4))
_DATA = (
    Unit("bytes", 1),
    Unit("kilobytes of 1,000 bytes", 1e3),
    Unit("megabytes of 1,000,000 bytes", 1e6),
)
_LENGTH = (Unit("centimetres", 1), Unit("metres", 100), Unit("inches", 2.54))
_WEIGHT = (Unit("grams", 1), Unit("kilograms", 1e3))
_CASH = (Unit("cents", 1), Unit("dollars", 100))
# A label's last word: the stored unit, its kind, and what is measured if the label does not say.
_UNITS = {
    "milliseconds": (_TIME[0], _TIME, "duration"),
    "ms": (_TIME[0], _TIME, ""),
    "seconds": (_TIME[1], _TIME, "duration"),
    "minutes": (_TIME[2], _TIME, ""),
    "bytes": (_DATA[0], _DATA, "size"),
    "cm": (_LENGTH[0], _LENGTH, ""),
    "inches": (_LENGTH[2], _LENGTH, ""),
    "grams": (_WEIGHT[0], _WEIGHT, "weight"),
    "kg": (_WEIGHT[1], _WEIGHT, "weight"),
    "hours": (Unit("hours", 1), (), ""),
    "days": (Unit("days", 1), (), ""),
    "cents": (_CASH[0], _CASH, "amount"),
    "dollars": (_CASH[1], (), "amount"),
    "usd": (_CASH[1], (), "amount"),
    "ounces": (Unit("ounces", 1), (), "size"),
    "miles": (Unit("miles", 1), (), "distance"),
}
_MONEY = re.compile(r"\b(cost|earning|expense|fee|profit|revenue|sale|saving|taxe|wage)s$")
_SCORED = re.compile(r"\b(assist|foul|goal|win)$")
_PREPOSITIONS = {
    "at": r"address|school|university",
    "by": r"artist|author|band|composer|director|writer",
    "from": r"(\w+ )?company|brand|brewery|maker|manufacturer|publisher|store|studio|supplier",
    "on": r"album|continent|platform|playlist",
    "in": r"category|city|country|county|department|district|division|genre|league|"
    r"region|season|sport|state|year",
}
_EXTREMES = {
    "duration|length|runtime|time": ("longest", "shortest"),
    "size|area|population|capacity|budget": ("largest", "smallest"),
    "height|weight": ("greatest", "lowest"),
}


def english(label: str) -> str | None:
    """The label as a question can use it, or None if any word of it is cryptic."""
    label = re.sub(r"^(num|no|nb) (of )?(?=\w+s$)", "number of ", label)
    label = re.sub(r"\b(phone|fax)$", r"\1 number", label)
    label = re.sub(r"\bzip$", "zip code", label)
    label = re.sub(r"(?<= )(pct|percent)$", "percentage", label)
    words = " ".join(_SPELT_OUT.get(word, word) for word in label.split()).split()
    if not words or len(words) > 4 or not all(map(_is_word, words)) or words[-1] in ("of", "in"):
        return None
    return " ".join(word.upper() if _ACRONYM.fullmatch(word) else word for word in words)


def split_unit(label: str) -> tuple[str, tuple[Unit, ...]]:
    """What "height cm" measures, and the units for it, with the stored one first."""
    *words, last = label.split()
    if last in _UNITS:
        stored, kind, default = _UNITS[last]
        measured = " ".join(words).removesuffix(" in") or default
        if stored in _TIME or last in ("hours", "days"):
            measured = re.sub(r"(?<!dura)(tion|ing|response|wait)$", r"\1 time", measured)
            is_span = re.search(r"(age|delay|duration|length|period|time)$", measured)
            measured = measured if is_span or stored in _TIME else ""  # "sick days" are counted
        if measured:
            return measured, (stored, *(unit for unit in kind if unit != stored))
    return label, (PLAIN,)


def quantity(label: str, values: set[float]) -> str:
    """A measure's label as a singular, since nobody says "a points of 3"."""
    is_whole = all(value % 1 == 0 for value in values)
    if is_whole and _SCORED.search(label) and max(values) < 100:  # a larger goal is a target
        label = plural(label)
    if is_whole and re.match(r"\w+[^siu]s (in|on) ", label):  # "units in stock"
        return f"number of {label}"
    if singular(label) == label or re.search(r"\b(of|per|in)\b", label):
        return label
    if not is_whole or _MONEY.search(label) or label.startswith("average "):
        return f"{label} figure"
    return f"number of {label.removeprefix('total ')}"


def preposition(label: str, default: str) -> str:
    """Books are "by" an author and "in" a category."""
    return next((p for p, nouns in _PREPOSITIONS.items() if re.fullmatch(nouns, label)), default)


def may_be_person(noun: str) -> bool:
    """It errs on the side of people, whom "it" would not suit."""
    return bool(re.search(r"(er|or|ist|ian|[ae]nt|ee|man|hero|person|athlete|coach|guest)$", noun))


def indefinite(words: str) -> str:
    """An acronym is read by its letters."""
    is_vowel = re.match(r"(?!eu|one|uni|us[aeu]|ut)[aeiou]|hour|[AEFHILMNORSX][A-Z]", words)
    return f"{'an' if is_vowel else 'a'} {words}"


def having(label: str, amount: str) -> str:
    """As in "a price of at least 5", or "at least 5 pages"."""
    if label.startswith("number of "):
        return label.replace("number of", amount)
    return f"{indefinite(label)} of {amount}"


def superlative(word: str, label: str) -> str:
    if label.startswith("number of "):
        return label.replace("number of", "most" if word == "highest" else "fewest")
    return f"{word} {label}"


def extremes(label: str) -> tuple[str, str]:
    label = "" if label.startswith("number of ") else label
    fitting = (pair for ends, pair in _EXTREMES.items() if re.search(rf"\b({ends})$", label))
    return next(fitting, ("highest", "lowest"))


@lru_cache(maxsize=2**12)
def is_statable(value: Any) -> bool:
    """Whether a question can quote the value, and an answer can be told from a near miss."""
    if not isinstance(value, str):
        return value is not None
    return (
        1 < len(value) <= LONGEST_VALUE
        and value == " ".join(value.split())
        and value.isprintable()
        and len(loose(value)) > 1
        and not re.search(r'["%_\\|\ufffd]', value)
        and not _PLACEHOLDER.fullmatch(value)
        and not before_garbling(value)
    )


def quoted(value: Any) -> str:
    return f'"{value}"' if isinstance(value, str) else str(value)


@lru_cache(maxsize=2**16)
def loose(value: Any) -> str:
    """Equal for values that a reader would take for the same."""
    text = anyascii(str(value)).lower().replace("&", "and")
    return re.sub(r"[^a-z0-9]", "", re.sub(r"^the ", "", text))


def respelt(name: str) -> str | None:
    """The name as it may be typed from memory, such that a search for all of it finds nothing."""
    if re.search(r"[^\x00-\u024f]", name):
        return None  # nobody would recognise it in Latin letters
    if re.search(r", (The|An?)$", name):
        return None  # the comma is all that makes sense of the order
    text = anyascii(name)
    text = text.replace(" & ", " and ") if " & " in text else re.sub(r" [Aa]nd ", " & ", text)
    text = re.sub(r"(?<=[A-Za-z]{2})[-/](?=[A-Za-z]{2})", " ", text)
    text = re.sub(r"(?<=[A-Za-z])(?:'(?=[a-z])|[.:,](?= ))", "", text)
    return text if text.lower() not in name.lower() and loose(text) == loose(name) else None


@cache
def _is_word(word: str) -> bool:
    if _SHORT_WORD.fullmatch(word) or _ACRONYM.fullmatch(word):
        return True
    uses = _dictionary()
    american = re.sub(r"tre(?=s?$)", "ter", word).replace("our", "or").replace("isat", "izat")
    if len(word) > 3 and max(uses[word], uses[american]) >= 100:
        return True
    halves = ((word[:cut], word[cut:]) for cut in range(3, len(word) - 3))  # "play" and "list"
    return len(word) < 10 and any(
        all(_is_word(half) and uses[half] >= 2_000 for half in pair) for pair in halves
    )


@cache
def _dictionary() -> Any:
    """How often each English word is used."""
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency
