"""What a question asks about the row that a reference points at."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import median
from typing import Any

from domains.drafts import tools
from domains.drafts.documents import Reading, reading
from domains.drafts.references import MOST_COMPARED, Reference, Step, named, pick
from domains.drafts.things import LONG_LIST, Attribute, Group, Key, require
from domains.drafts.tools import PAGE, PREVIEW, Lookup
from domains.drafts.wording import (
    MULTIPLES,
    Unit,
    extremes,
    having,
    loose,
    preposition,
    superlative,
)
from domains.values import mentions, scaled

_ADDS_UP = re.compile(
    r"^number of|\b(amount|area|budget|cost|duration|length|population|price|quantity|revenue|"
    r"runtime|sales|size|total|weight)$"
)
_PLACES = ("second", "third", "fourth", "fifth")
_MOST_SHARED = 15
_SAMPLED = 20
FEWEST_COUNTED = 10  # with fewer, reading every row is as natural as the counting tool


@dataclass(frozen=True)
class Question:
    text: str
    steps: tuple[Step, ...]
    tags: frozenset[str]
    about: Reference
    answer: Any = None  # None: the last step gives it
    scale: float | None = None


def name(random: Random, about: Reference) -> Question:
    thing = about.thing
    require(about.is_related and not about.is_common and thing.has_own_name(about.key))
    require(thing.names[about.key] not in map(thing.names.get, about.rivals))
    # As a list, a name that the last call does not return is still read as a value.
    answer = thing.names[about.key]
    text = about.which or f"Name {about.phrase}."
    about = replace(about, lead=about.lead[:-1]) if about.which else about
    return _question(text, about, [], answer=[answer] if "fan_out" in about.tags else answer)


def attribute(random: Random, about: Reference) -> Question:
    asked = _telling(random, about, about.thing.attributes)
    step, value = tools.reader(about.thing, asked, about.key), asked.values[about.key]
    about, text = _asking(about, asked)
    if asked.kind == "measure":
        return _amount(random, text, about, step, asked, value)
    return _question(f"{text}?", about, [step], answer=value)


def documented(random: Random, about: Reference) -> Question:
    thing, key = about.thing, about.key
    require(
        thing.withheld
        and key in thing.names
        and not any(isinstance(s, Reading) for s in about.steps)
    )
    # Nothing in the question warns that the documents have others of this name.
    if namesakes := [k for k in thing.namesakes[loose(thing.names[key])] if k != key]:
        tags = about.tags.union(["shared_name"] * (len(thing.called(thing.names[key])) > 1))
        about = replace(about, rivals=(*about.rivals, *namesakes), tags=tags)
    asked = _telling(random, about, thing.withheld)
    value, unit = asked.values[key], asked.units[0].name
    require(loose(value) not in loose(thing.names[key]) and len(namesakes) < MOST_COMPARED)
    about, text = _asking(about, asked)
    text = " ".join([*about.lead, f"{text}, in {unit}?" if unit else f"{text}?"])
    _require_unstated(text, value)
    step = reading(thing, asked, key)
    if about.name:  # the documents have the name too
        return Question(text, (step,), about.tags - {"id_only"}, about)
    return Question(text, (*about.steps, step), about.tags | {"cross_source"}, about)


def count(random: Random, about: Reference) -> Question:
    group, about = pick(random, about.groups), about.brief
    size = _own(about, lambda key: len(group.of(key)))
    require(size > 2)
    text = f"How many {group.member.nouns} does {about.subject} have?"
    if not group.is_owned:
        members = about.members(group).removeprefix(f"the {group.member.nouns} ")
        text = f"How many {group.member.nouns} are there {members}?"
    return _question(text, about, [tools.count(group, about.key)])


def aggregate(random: Random, about: Reference) -> Question:
    group, asked, values = _measured(random, about, fewest=3)
    is_sum = bool(_ADDS_UP.search(asked.label)) and random.random() < 0.5

    def result(key: Key) -> float:
        found = _values(group, asked, key)
        return round(sum(found) / (1 if is_sum else len(found) or 1), 6)

    require(len(set(values)) > 1)
    step = tools.aggregate(group, asked, about.key, is_sum=is_sum)
    about = about.brief
    text = _summing("total" if is_sum else "average", asked, about.members(group))
    return _amount(random, text, about, step, asked, _own(about, result))


def threshold(random: Random, about: Reference) -> Question:
    """The bound is in another unit than the tool's, or else some row is exactly on it."""
    group, asked, values = _measured(random, about, fewest=FEWEST_COUNTED)
    bound, words, tag = bound_for(random, asked, values)
    strict = random.random() < 0.5

    def result(key: Key) -> int:
        return sum(v > bound if strict else v >= bound for v in _values(group, asked, key))

    require(2 < _own(about, result) < len(values))
    about, test = about.brief, f"{'more than' if strict else 'at least'} {words}"
    text = f"How many of {about.members(group)} have {having(asked.label, test)}?"
    step = tools.threshold(group, asked, about.key, bound, strict=strict)
    return _question(text, about, [step], tag)


def bound_for(random: Random, asked: Attribute, values: list[Any]) -> tuple[Any, str, str]:
    """A bound as it is stored, as a question says it, and what it tests."""
    stored, value = asked.units[0], pick(random, values)
    larger = [u for u in asked.units[1:] if u.size % stored.size == 0 and u not in MULTIPLES]
    unit = pick(random, [u for u in larger if 2 <= value * stored.size / u.size < 1000] or [stored])
    if unit == stored:
        require(round(value, 2) == value)
        return scaled(value, 1), f"{scaled(value, 1):,} {unit.name}".strip(), "look_alike"
    stated = round(value * stored.size / unit.size)
    return scaled(stated, unit.size / stored.size), f"{stated} {unit.name}", "unit"


def total_count(random: Random, about: Reference) -> Question:
    """No tool counts an artist's tracks, so each album's must be added up."""
    outer = pick(random, about.groups)
    inner = pick(random, outer.member.groups)
    keys = outer.of(about.key)
    require(inner.is_owned and not inner.is_shared and inner.member is not about.thing)
    require(2 < len(keys) <= MOST_COMPARED and all(map(inner.of, keys)))
    total = _own(about, lambda key: sum(len(inner.of(member)) for member in outer.of(key)))
    require(total > len(keys))
    about = about.brief
    text = f"How many {inner.member.nouns} do {about.members(outer)} have in all?"
    steps = [tools.members(outer, about.key), *(tools.count(inner, key) for key in keys)]
    tags = ["fan_out", "implicit_hop", *["look_alike"] * (len(keys) > PREVIEW)]
    return _question(text, about, steps, *tags, answer=total)


def over_pages(random: Random, about: Reference) -> Question:
    """A total, a median or a runner-up, which no tool gives. The first page alone misleads."""
    group = pick(random, [group for group in about.groups if group.paged])
    asked, keys, about = pick(random, group.paged), group.of(about.key), about.brief
    require(len(keys) in LONG_LIST and all(key in asked.values for key in keys))
    steps = [tools.page(group, asked, about.key, n + 1) for n in range(-(-len(keys) // PAGE))]
    members, values = about.members(group), [asked.values[key] for key in keys]
    kind = pick(random, ["median", "place", *["total"] * 2 * bool(_ADDS_UP.search(asked.label))])
    if kind == "place":
        end, place = random.randrange(2), random.randrange(len(_PLACES))
        top = sorted(keys, key=asked.values.__getitem__, reverse=not end)[: place + 3]
        require(len({asked.values[key] for key in top}) == len(top))
        winner = top[place + 1]
        require(group.member.has_own_name(winner) and keys.index(winner) >= PAGE)
        words = f"{_PLACES[place]} {superlative(extremes(asked.label)[end], asked.label)}"
        text, answer = f"Which of {members} has the {words}?", [group.member.names[winner]]
        return _question(text, about, steps, "long_list", answer=answer)

    def result(found: list[Any]) -> Any:
        return round(sum(found) if kind == "total" else median(found or [0]), 6)

    amount = _own(about, lambda key: result(_values(group, asked, key)))
    require(abs(amount - result(values[:PAGE])) > 0.02 * abs(amount) and len(set(values)) > 5)
    require(kind == "total" or amount in values)  # people differ on a median between two values
    text = _summing(kind, asked, members) + _ending(asked.units[0], amount)
    return _question(text, about, steps, "long_list", answer=scaled(amount, 1))


def in_common(random: Random, about: Reference) -> Question:
    thing, about = about.thing, about.brief
    group = pick(random, [g for g in thing.groups if g.is_shared and g.member.names])
    back = next(g for g in group.member.groups if g.is_shared and g.member is thing)
    own = group.of(about.key)
    other = pick(random, back.of(pick(random, own)))
    theirs = group.of(other)
    require(other not in (about.key, *own) and thing.has_id)
    require(all(PREVIEW < len(keys) < LONG_LIST.stop for keys in (own, theirs)))
    shared = set(theirs)
    both = _own(about, lambda key: [member for member in group.of(key) if member in shared])
    require(1 < len(both) < min(len(own), len(theirs), _MOST_SHARED))
    require(both[-1] > min(own[PREVIEW - 1], theirs[PREVIEW - 1]))
    require(all(map(group.member.has_own_name, both)))
    second = named(thing, other)
    text = f"Which {group.member.nouns} does {about.subject} have in common with {second.phrase}?"
    if not group.is_owned:
        also = "also have" if group.preposition == "with" else f"are also {group.preposition}"
        text = f"Which of {about.members(group)} {also} {second.phrase}?"
    steps = [tools.members(group, about.key), *second.steps, tools.members(group, other)]
    tags = ["id_only", "look_alike", *["long_list"] * (min(len(own), len(theirs)) in LONG_LIST)]
    return _question(text, about, steps, *tags, answer=[group.member.names[key] for key in both])


def _asking(about: Reference, asked: Attribute) -> tuple[Reference, str]:
    about = about.brief if about.is_related else about
    if asked.label.startswith("number of ") and len(asked.units) == 1:
        return about, f"{asked.label.replace('number of', 'How many')} does {about.subject} have"
    word = "Who" if preposition(asked.label, "") == "by" else "What"
    return about, f"{word} is {about.its(asked.label)}"


def _summing(word: str, asked: Attribute, members: str) -> str:
    """Not "the total total", nor "the average vote average"."""
    other = {"total": "combined", "average": "mean"}.get(word, word)
    return f"What is the {other if word in asked.label else word} {asked.label} of {members}"


def _ending(unit: Unit, amount: float) -> str:
    require(round(amount * 1000, 6) % 10 != 5)  # it could be rounded either way
    require(abs(amount) >= 1 or round(amount, 2) == amount)
    rounding = " Round to two decimal places." if round(amount, 2) != amount else ""
    return (f", in {unit.name}?" if unit.name else "?") + rounding


def _question(
    text: str,
    about: Reference,
    steps: Sequence[Step],
    *tags: str,
    answer: Any = None,
    scale: float | None = None,
) -> Question:
    text = " ".join([*about.lead, text])
    for value in answer if isinstance(answer, list) else [answer]:
        _require_unstated(text, value)
        require("?" not in str(value))  # the evaluator would take it for a doubt
    # The evaluator tells by a value which call fed which, so no id may be there by chance.
    found = [key for thing, key in (*about.passed, (about.thing, about.key)) if thing.has_id]
    require(not (about.steps and any(mentions(text, key) for key in found)))
    calls = (*(step for step in about.steps if step not in steps), *steps)
    return Question(text, calls, about.tags | {*tags}, about, answer, scale)


def _require_unstated(text: str, value: Any) -> None:
    is_name = isinstance(value, str) and len(value) > 3
    require(not (loose(value) in loose(text) if is_name else mentions(text, value)))


def _own(about: Reference, result: Callable[[Key], Any]) -> Any:
    """The row's result, which no rival may share, and few other rows."""
    own, keys = result(about.key), about.thing.keys
    for other in map(result, about.rivals):
        if isinstance(own, float) and other:
            require(abs(own - other) > 0.02 * abs(own))  # rounding must not hide the slip
        if isinstance(own, str) and other:
            require(loose(own) not in loose(other) and loose(other) not in loose(own))
        require(own != other)
    others = [result(key) for key in keys[:: len(keys) // _SAMPLED + 1] if key != about.key]
    require(4 * others.count(own) <= sum(map(bool, others)))
    return own


def _telling(random: Random, about: Reference, attributes: list[Attribute]) -> Attribute:
    asked = pick(random, attributes)
    require(asked.is_telling(about.key) and asked is not about.clue)
    value = _own(about, asked.values.get)
    others = (*about.thing.attributes, *about.thing.withheld)
    require(all(other.values.get(about.key) != value for other in others if other is not asked))
    return asked


def _measured(
    random: Random, about: Reference, *, fewest: int
) -> tuple[Group, Attribute, list[Any]]:
    """A group in which no value is missing, since a reader could count those in two ways."""
    group = pick(random, [group for group in about.groups if group.summed])
    asked = pick(random, group.summed)
    values = _values(group, asked, about.key)
    require(len(values) == len(group.of(about.key)) >= fewest)
    return group, asked, values


def _values(group: Group, asked: Attribute, key: Key) -> list[Any]:
    return [asked.values[member] for member in group.of(key) if member in asked.values]


def _amount(
    random: Random, text: str, about: Reference, step: Lookup, asked: Attribute, stored: float
) -> Question:
    """Ask for it in a unit of its own. "1.2 million" is read as a number, so never in those."""
    units: list[Unit] = [unit for unit in asked.units if unit not in MULTIPLES[1:]]
    amounts = {unit: scaled(stored, asked.units[0].size / unit.size) for unit in units}
    unit = pick(
        random, [u for u in units if abs(amounts[u]) >= 1 and (not u.name or amounts[u] < 1e6)]
    )
    amount = amounts[unit]
    text += _ending(unit, amount)
    _require_unstated(" ".join([*about.lead, text]), amount)
    if unit == step.unit:
        return _question(text, about, [step])
    return _question(text, about, [step], "unit", scale=step.unit.size / unit.size)
