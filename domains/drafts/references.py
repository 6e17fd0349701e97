"""Ways for a question to point at one row, each built together with the calls that find it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any, TypeVar

from domains.drafts import tools
from domains.drafts.documents import Reading, reading
from domains.drafts.things import Attribute, Group, Key, Link, Thing, require
from domains.drafts.tools import PREVIEW, Lookup
from domains.drafts.wording import (
    extremes,
    indefinite,
    is_statable,
    loose,
    may_be_person,
    preposition,
    quoted,
    respelt,
    superlative,
)

Step = Lookup | Reading
_T = TypeVar("_T")

MOST_COMPARED = 9  # rows that each need a call of their own
_MOST_FOUND = 30  # by one search
_OPENINGS = ("Consider", "I am interested in", "I have a question about")


@dataclass(frozen=True)
class Reference:
    thing: Thing
    key: Key
    phrase: str
    steps: tuple[Step, ...] = ()
    tags: frozenset[str] = frozenset()
    rivals: tuple[Key, ...] = ()  # the rows that a slip leads to, which must give other answers
    passed: tuple[tuple[Thing, Key], ...] = ()  # rows that the question names or goes through
    name: str | None = None  # as the question has it, if that alone picks the row
    is_related: bool = False  # only the database's relations lead to it
    is_common: bool = False  # most rows lead to it, so it is an easy guess
    lead: tuple[str, ...] = ()  # the sentences that come before the one with the phrase
    is_long: bool = False  # the phrase is too long to be part of another
    clue: Attribute | None = None  # what the question picks it by, and so cannot ask for
    which: str = ""  # the question for its name, in place of the last sentence of the lead

    @property
    def brief(self) -> "Reference":
        """With a long phrase moved to a sentence of its own."""
        if not self.is_long:
            return self
        opening = _OPENINGS[len(self.phrase) % len(_OPENINGS)]
        return replace(self, phrase=self.that, lead=(f"{opening} {self.phrase}.",), is_long=False)

    @property
    def that(self) -> str:
        """Not "that song" where the question has spoken of another."""
        is_second = any(thing is self.thing for thing, _ in self.passed)
        return "that one" if is_second else f"that {self.thing.noun}"

    @property
    def subject(self) -> str:
        is_person = self.thing.name_columns[1:] or may_be_person(self.thing.noun)
        # After "the country of the city", "its population" could be either's.
        is_clear = self.which or not self.is_related
        return "it" if self.phrase == self.that and is_clear and not is_person else self.phrase

    def its(self, words: str) -> str:
        if self.subject == "it":
            return f"its {words}"
        is_short = self.phrase == self.that
        return f"{self.phrase}'s {words}" if is_short else f"the {words} of {self.phrase}"

    def members(self, group: Group) -> str:
        if group.is_owned and (group.preposition == "of" or self.phrase == self.that):
            return self.its(group.member.nouns)
        owner = self.phrase
        if group.role and self.name:
            owner = f"the {group.role} {self.name}"
        elif group.role:
            owner = f"{group.role} {self.thing.key_word} {quoted(self.key)}"
            return f"the {group.member.nouns} with {owner}"
        return f"the {group.member.nouns} {group.preposition} {owner}"

    @property
    def groups(self) -> list[Group]:
        """Not "whose colour is the colour of", which nobody would say."""
        return [
            group for group in self.thing.groups if self.name or not (group.role and self.steps)
        ]

    def then(
        self,
        thing: Thing,
        key: Key,
        phrase: str,
        steps: Sequence[Step],
        rivals: Sequence[Key],
        *tags: str,
    ) -> "Reference":
        passed = (*self.passed, (self.thing, self.key))
        require((thing, key) not in passed and key not in rivals)
        tagged = self.tags | {"implicit_hop", *tags}
        others = tuple(dict.fromkeys(rival for rival in rivals if rival is not None))
        found = Reference(thing, key, phrase, (*self.steps, *steps), tagged, others, passed)
        return replace(found, is_related=True, lead=self.lead, is_long=not self.lead)


def pick(random: Random, choices: Sequence[_T]) -> _T:
    require(choices)
    return random.choice(choices)


# Where a reference starts.


def by_id(random: Random, thing: Thing) -> Reference:
    require(thing.has_id or thing.is_category)
    if thing.is_category:
        return by_name(random, thing)
    key = pick(random, thing.keys)
    require(is_statable(key))
    return Reference(thing, key, f"the {thing.noun} with {thing.key_word} {quoted(key)}")


def by_name(random: Random, thing: Thing) -> Reference:
    return named(thing, pick(random, thing.keys))


def by_long_list(random: Random, thing: Thing) -> Reference:
    """Few rows have one, so a row drawn from all would seldom do."""
    group = pick(random, [group for group in thing.groups if group.paged or group.is_shared])
    drawn = (pick(random, group.long), pick(random, group.long))
    return named(thing, max(drawn, key=lambda key: len(group.of(key))))


def named(thing: Thing, key: Key) -> Reference:
    require(thing.has_own_name(key))
    name = quoted(key if thing.is_category else thing.names[key])
    found = Reference(thing, key, f"the {thing.noun} {name}", name=name)
    if not thing.has_id:
        return found
    return replace(
        found, steps=(_search(thing, thing.names[key], key),), tags=frozenset({"id_only"})
    )


def by_other_spelling(random: Random, thing: Thing) -> Reference:
    name = thing.names[key := pick(random, thing.respellable)]
    spelling = str(respelt(name))
    require(thing.has_own_name(key) and thing.containing(name) == [key])
    kept = [word for word in re.findall(r"[A-Za-z]{3,}", spelling) if word in name]
    require(kept)
    search = _search(thing, longest := max(kept, key=len), key)
    words = [loose(word) for word in spelling.split() if loose(word) not in ("the", "and")]
    others = (loose(thing.names[k]) for k in thing.containing(longest) if k != key)
    require(not any(all(word in other for word in words) for other in others))  # in any order
    return Reference(
        thing,
        key,
        f"the {thing.noun} {quoted(spelling)}",
        (search,),
        frozenset({"other_spelling", *["id_only"] * thing.has_id}),
        name=quoted(spelling),
    )


def by_shared_name(random: Random, thing: Thing) -> Reference:
    keys = sorted(pick(random, thing.shared_names))
    name = thing.names[key := pick(random, keys[1:])]  # never the one that comes first
    require(is_statable(name) and thing.called(name)[0] != key)
    found = _told_apart(random, thing, key, keys, name, "look_alike")
    return replace(found, phrase=f"the {thing.noun} {quoted(name)} {found.phrase}")


def by_part_of_name(random: Random, thing: Thing) -> Reference:
    key = pick(random, thing.keys)
    name = thing.names.get(key, "")
    require(thing.has_id and is_statable(name) and thing.noun != "address")
    word = pick(
        random, [w for w in name.split() if w != name and re.fullmatch(r"[A-Z][A-Za-z]{3,}", w)]
    )
    keys = thing.containing(word)
    require(any(word in thing.names[other].split() for other in keys if other < key))
    found = _told_apart(random, thing, key, keys, word)
    fact = re.sub("^, with ", " and ", f", {found.phrase}")
    sought = f"{indefinite(thing.noun)} with {quoted(word)} in the name{fact}"
    return replace(found, phrase=found.that, lead=(f"I am looking for {sought}.",), is_long=False)


def by_document(random: Random, thing: Thing) -> Reference:
    """A search by meaning finds words, but not one number among others like it."""
    attribute, key = pick(random, thing.withheld), pick(random, thing.keys)
    value = attribute.values.get(key)
    require(isinstance(value, str) and is_statable(value) and re.search(r"[A-Za-z]{4}", value))
    require(thing.has_own_name(key) and len(attribute.rows[value]) == 1)
    require(sum(loose(value) in loose(other) for other in attribute.rows) == 1)
    require(loose(value) not in loose(thing.names[key]))
    step = Reading(thing, key, f"{thing.noun} whose {attribute.label} is {value}", key, attribute)
    phrase = f"the {thing.noun} whose {attribute.label} is {quoted(value)}"
    tags = frozenset({"cross_source"})
    return Reference(thing, key, phrase, (step,), tags, is_long=True, clue=attribute)


def _search(thing: Thing, text: str, key: Key) -> Lookup:
    require(len(thing.containing(text)) <= _MOST_FOUND)
    return tools.search(thing, text, key)


def _told_apart(
    random: Random, thing: Thing, key: Key, keys: list[Key], text: str, *tags: str
) -> Reference:
    """One of the rows that a name fits, picked by a fact that the search does not show.

    The phrase is only that fact, said in passing: nothing warns that the name fits several.
    """
    require(1 < len(keys) <= MOST_COMPARED)
    rivals = tuple(other for other in keys if other != key)
    facts: list[Attribute | Link] = [*thing.details, *(k for k in thing.links if k.target.names)]
    fact = pick(random, facts)
    passed: tuple[tuple[Thing, Key], ...] = ()
    if isinstance(fact, Link):
        values = {k: fact.target.names.get(fact.to.get(k)) for k in keys}
        step, label, passed = tools.follow(fact, key), fact.role, ((fact.target, fact.to.get(key)),)
    else:
        values = {k: fact.values.get(k) for k in keys}
        step, label = tools.record(thing, key), fact.label
    require(all(values.values()) and is_statable(values[key]))
    is_owner = isinstance(fact, Link) and fact.is_owner
    word = preposition(label, "from" if is_owner else "with")
    stated = f"{word} the {label} {quoted(values[key])}"
    if isinstance(fact, Attribute) and fact.kind == "date":
        values = {k: str(date)[:4] for k, date in values.items()}
        stated = f"with {indefinite(label)} in {values[key]}"
    own = loose(values[key])
    require(not any(own in loose(values[k]) or loose(values[k]) in own for k in rivals))
    require(own not in loose(thing.names[key]) and loose(text) not in own)
    return Reference(
        thing,
        key,
        stated,
        (_search(thing, text, key), step),
        frozenset({"shared_name", "id_only", *tags}),
        rivals,
        passed,
        is_long=True,
        clue=fact if isinstance(fact, Attribute) else None,
    )


# How it goes on to another row.


def hop(random: Random, start: Reference) -> Reference:
    return _along(start.brief, pick(random, start.thing.links))


def leap(random: Random, start: Reference) -> Reference:
    """ "The artist of the track", where the question does not say that an album lies between."""
    found = start = start.brief
    for link in pick(random, _sure_paths(start.thing)):
        found = _along(found, link)
    return replace(found, phrase=start.its(found.thing.noun))


def best(random: Random, start: Reference) -> Reference:
    """The member of a group that comes top by something that takes a call for each."""
    return _best(random, start, documented=False)


def best_documented(random: Random, start: Reference) -> Reference:
    return _best(random, start, documented=True)


def _best(random: Random, start: Reference, *, documented: bool) -> Reference:
    group, start = pick(random, start.groups), start.brief
    thing, keys = group.member, group.of(start.key)
    require(thing.key and 3 <= len(keys) <= MOST_COMPARED)
    by, words, value, lookup, sign = _ranking(random, group, documented=documented)

    def top(among: list[Key]) -> Key:
        return sorted(among, key=value)[sign]

    values = [value(key) for key in keys]
    require(all(values))
    winner = top(keys)
    require(values.count(value(winner)) == 1)
    require(keys.index(winner) >= (PREVIEW if len(keys) > PREVIEW else 1))
    rivals = [key for key in keys if key != winner]
    for rival in start.rivals:
        rivals += [top(known)] if (known := list(filter(value, group.of(rival)))) else []
    found = start.then(
        thing,
        winner,
        "",
        [tools.members(group, start.key), *map(lookup, keys)],
        rivals,
        "fan_out",
        *["cross_source"] * documented,
        *["look_alike"] * (keys.index(winner) >= PREVIEW),
    )
    members = start.members(group)
    return replace(
        found,
        phrase=found.that,
        lead=(*start.lead, f"Among {members}, take the one with the {words}."),
        is_long=False,
        clue=by,
        which=f"Which of {members} has the {words}?",
    )


def _ranking(
    random: Random, group: Group, *, documented: bool
) -> tuple[Attribute | None, str, Callable[[Key], Any], Callable[[Key], Step], int]:
    """Any attribute, the words, each row's value, the step for that, and the winner's index."""
    thing = group.member
    attributes = thing.withheld if documented else thing.attributes
    options: list[Attribute | Group] = [
        a for a in attributes if a.kind in ("measure", "date") and a not in group.paged
    ]
    options += (own for own in thing.groups if own.is_owned and not documented)
    by = pick(random, options)
    if isinstance(by, Group):
        return (
            None,
            f"most {by.member.nouns}",
            lambda k: len(by.of(k)),
            partial(tools.count, by),
            -1,
        )
    end = random.randrange(2)
    word = (("latest", "earliest") if by.kind == "date" else extremes(by.label))[end]
    step = partial(reading if documented else tools.reader, thing, by)
    return by, superlative(word, by.label), by.values.get, step, end - 1


def _along(start: Reference, link: Link) -> Reference:
    require(start.key in link.to)
    key = link.to[start.key]
    if name := link.target.names.get(key):  # as an event's name may tell its sport
        require(loose(name) not in loose(start.thing.names.get(start.key, "")))
    found = start.then(
        link.target,
        key,
        start.its(link.role),
        [tools.follow(link, start.key)],
        [*map(link.to.get, start.rivals), *(twin.to.get(start.key) for twin in link.twins)],
        *["look_alike"] * bool(link.twins),
    )
    return replace(found, is_common=3 * len(link.rows[key]) > len(link.to))


def _sure_paths(thing: Thing) -> list[tuple[Link, ...]]:
    """Two or three plain links to a named thing, where no other way to it is as short."""
    paths: list[tuple[Link, ...]] = []
    level: list[tuple[Link, ...]] = [(link,) for link in thing.links]
    reached = [thing, *(link.target for link in thing.links), *(g.member for g in thing.groups)]
    for _ in range(2):
        level = [(*path, link) for path in level for link in path[-1].target.links]
        ends = [path[-1].target for path in level]
        for path, end in zip(level, ends, strict=True):
            on_the_way = (
                a for link in path for a in (*link.source.attributes, *link.source.withheld)
            )
            is_sure = end not in reached and ends.count(end) == 1 and all(k.is_plain for k in path)
            if (
                is_sure
                and thing.names
                and end.names
                and all(end.noun not in a.label for a in on_the_way)
            ):
                paths.append(path)
        reached += ends
    return paths
