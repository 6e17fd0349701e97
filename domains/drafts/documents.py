"""Choose the columns that only documents hold, and write those documents."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

from domains.compiler.words import snake
from domains.drafts.things import Attribute, Key, Thing, require
from domains.drafts.wording import is_statable

_MOST_THINGS = 3
_MOST_COLUMNS = 3
_FEWEST_ROWS = 5
_FILLED_TO = 120  # documents of one thing, so that a search has others to choose from


@dataclass(frozen=True)
class Reading:
    """A search of the documents for one row's."""

    thing: Thing
    key: Key
    search: str
    supplies: Any
    card_of: Attribute | None = None  # it reads that value's card, and not the row's document

    @property
    def document(self) -> str:
        return _id(self.thing, self.key) + (f"/{snake(self.card_of.label)}" if self.card_of else "")


def reading(thing: Thing, attribute: Attribute, key: Key) -> Reading:
    require(is_statable(thing.names.get(key)))
    search = f"{attribute.label} of {_title(thing, key)}"
    return Reading(thing, key, search, attribute.values[key])


def withhold(random: Random, things: list[Thing]) -> None:
    """Move up to half of the attributes of a few things out of the tools' reach."""
    named = [thing for thing in things if len(thing.names) >= _FEWEST_ROWS]
    fit = {t: [a for a in t.attributes if _can_be_withheld(a, t, things)] for t in named}
    ranked = sorted(named, key=lambda thing: (-len(fit[thing]), -len(thing.keys)))
    for thing in ranked[:_MOST_THINGS]:
        most = min(len(fit[thing]), (len(thing.attributes) + 1) // 2, _MOST_COLUMNS)
        chosen = random.sample(fit[thing], most)
        thing.withheld = [attribute for attribute in thing.attributes if attribute in chosen]
        thing.attributes = [attribute for attribute in thing.attributes if attribute not in chosen]


def write_documents(
    random: Random, thing: Thing, needed: Iterable[Key]
) -> Iterator[dict[str, str]]:
    keys = dict.fromkeys(needed)
    for key in random.sample(thing.keys, min(len(thing.keys), _FILLED_TO)):
        if len(keys) < _FILLED_TO:
            keys[key] = None
    for key in sorted(keys.keys() & thing.names):
        facts = [_sentence(thing, a, key) for a in thing.withheld if key in a.values]
        if facts:
            yield {"id": _id(thing, key), "title": _title(thing, key), "text": " ".join(facts)}


def write_card(step: Reading, attribute: Attribute) -> dict[str, str]:
    """A search by meaning often misses a value among a document's other words."""
    value = attribute.values[step.key]
    text = f"{value} is the {attribute.label} of {_title(step.thing, step.key)}."
    return {"id": step.document, "title": f"{attribute.label}: {value}", "text": text}


def _title(thing: Thing, key: Key) -> str:
    """Namesakes differ only in the id."""
    return f"{_name(thing, key)} ({thing.noun}{f' {thing.key_word} {key}' * thing.has_id})"


def _name(thing: Thing, key: Key) -> str:
    """A person's last name comes first, as in a register."""
    words = thing.names[key].split(" ")
    is_person = len(thing.name_columns) == len(words) == 2
    return ", ".join(reversed(words)) if is_person else thing.names[key]


def _sentence(thing: Thing, attribute: Attribute, key: Key) -> str:
    value, unit = attribute.values[key], attribute.units[0].name
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return f"The {attribute.label} of {_name(thing, key)} is {f'{value} {unit}'.strip()}."


def _id(thing: Thing, key: Key) -> str:
    return f"{snake(thing.noun)}/{key}"


def _can_be_withheld(attribute: Attribute, thing: Thing, things: list[Thing]) -> bool:
    """Its values are varied, no other column is a copy of it, and the tools keep a good measure."""
    if attribute is max(thing.measures, key=lambda a: len(a.units), default=None):
        return False
    values = {value for value in attribute.rows if is_statable(value)}
    is_text, word = attribute.kind == "text", attribute.label.split()[-1]
    attributes = (a for t in things for a in t.attributes if a is not attribute)
    others = [a.rows for a in attributes if is_text or word in a.label]  # numbers agree by chance
    # A text that many rows share, such as a continent, can be inferred from the rest of the row.
    fewest = len(attribute.values) / 4 if is_text else min(len(attribute.values) / 4, 20)
    return len(values) >= max(_FEWEST_ROWS, fewest) and all(
        2 * sum(value in other for value in values) < len(values)
        for other in (*others, *(set(thing.names.values()) for thing in things))
    )
