"""Questions for the table tools: one query that filters a table, or a join, and sums it up."""

import re
from dataclasses import dataclass
from random import Random
from typing import Any

from domains.compiler.universes import MOST_CELLS
from domains.drafts.asks import bound_for
from domains.drafts.references import pick
from domains.drafts.things import Attribute, Key, Link, Thing, identifier, literal, require
from domains.drafts.wording import (
    extremes,
    having,
    indefinite,
    is_statable,
    loose,
    preposition,
    quoted,
    superlative,
)

_ASSUMED_COLUMNS = 200  # of a join, most of which a draft may not have read


@dataclass(frozen=True)
class _Filter:
    words: str  # what the rows have
    sql: str
    keys: set[Key]  # the rows that it keeps
    join: str = ""
    tag: str | None = None
    preposition: str = "with"


def chain(random: Random, thing: Thing) -> tuple[str, str, set[str]]:
    """The question, its SQL and its tags. Each filter matters to the rows that are kept."""
    key = pick(random, thing.keys)
    links = [
        k for k in thing.links if k.target.names and len(thing.keys) * _ASSUMED_COLUMNS < MOST_CELLS
    ]
    asked = pick(random, [None, *thing.measures])
    facts: list[Attribute | Link] = [*(a for a in thing.attributes if a is not asked), *links]
    chosen = random.sample(facts, min(len(facts), 2))
    require(sum(isinstance(fact, Attribute) and _is_time(fact) for fact in chosen) < 2)
    filters = [_filter(random, thing, fact, key, f"t{n}") for n, fact in enumerate(chosen, 2)]
    require(filters)
    keys = set.intersection(*(f.keys for f in filters))
    for left_out in filters:
        others = [f.keys for f in filters if f is not left_out]
        require(2 < len(keys) < len(set.intersection(*others) if others else thing.keys))
    source = f"{identifier(thing.table)} AS t1{''.join(f.join for f in filters)}"
    rows = f"FROM {source} WHERE {' AND '.join(f.sql for f in filters)}"
    first, *rest = sorted(filters, key=lambda f: (f.preposition == "with", '"' not in f.words))
    which = f"{first.preposition} {first.words}"
    have = "".join(f" have {f.words}" for f in rest)
    tags = {f.tag for f in filters if f.tag}
    if asked is None:
        counted = f"{which}{have}" if have else f"are there {which}"
        return f"How many {thing.nouns} {counted}?", f"SELECT COUNT(*) {rows}", tags
    lead = f"Consider the {thing.nouns} {which}{have and ' that'}{have}."
    values = {k: asked.values.get(k, 0) for k in sorted(keys)}
    require(all(values.values()) and len(set(values.values())) > 1)
    if not thing.names or len(thing.name_columns) > 1 or random.random() < 0.5:
        unit = f", in {asked.units[0].name}" if asked.units[0].name else ""
        word = "mean" if "average" in asked.label else "average"
        text = f"{lead} What is their {word} {asked.label}{unit}?"
        return text, f"SELECT AVG({asked.sql('t1.')}) {rows}", tags
    end = random.randrange(2)
    winner, second, *_ = sorted(values, key=values.__getitem__, reverse=not end)
    require(values[winner] != values[second] and is_statable(thing.names.get(winner)))
    require(loose(thing.names[winner]) not in loose(lead))
    text = f"{lead} Which has the {superlative(extremes(asked.label)[end], asked.label)}?"
    order = f"ORDER BY {asked.sql('t1.')} {'ASC' if end else 'DESC'} LIMIT 1"
    return text, f"SELECT {thing.name_sql('t1.')} {rows} {order}", tags


def _is_time(attribute: Attribute) -> bool:
    return bool(re.search(r"\b(year|season)$", attribute.label)) or attribute.kind == "date"


def _filter(random: Random, thing: Thing, fact: Attribute | Link, key: Key, alias: str) -> _Filter:
    if isinstance(fact, Link):
        target, to = fact.target, fact.to.get(key)
        require(target.has_own_name(to) and len(target.name_columns) == 1 and target is not thing)
        on = f"{alias}.{identifier(str(target.key))} = t1.{identifier(fact.column)}"
        return _Filter(
            f"the {fact.role} {quoted(target.names[to])}",
            f"{target.name_sql(f'{alias}.')} = {literal(target.names[to])}",
            set(fact.rows[to]),
            f" JOIN {identifier(target.table)} AS {alias} ON {on}",
            "look_alike" if fact.twins else None,
            preposition(fact.role, "for" if fact.is_owner else "with"),
        )
    value: Any = fact.values.get(key)
    column, values = f"t1.{identifier(fact.column)}", fact.rows.items()
    require(is_statable(value))
    if fact.kind == "measure":
        bound, words, tag = bound_for(random, fact, [float(f"{value:.2g}")])
        require(bound > 0)
        keys = set().union(*(rows for v, rows in values if v >= bound))
        tagged = tag if tag == "unit" else None
        return _Filter(
            having(fact.label, f"at least {words}"), f"{column} >= {bound}", keys, tag=tagged
        )
    if fact.kind == "date":
        keys = set().union(*(rows for v, rows in values if v[:4] == value[:4]))
        sql = f"substr({column}, 1, 4) = '{value[:4]}'"
        return _Filter(f"{indefinite(fact.label)} in {value[:4]}", sql, keys)
    require(
        len(fact.rows[value]) > 2 and sum(loose(value) in loose(other) for other in fact.rows) == 1
    )
    keys = set(fact.rows[value])
    words, sql = f"the {fact.label} {quoted(value)}", f"{column} = {literal(value)}"
    return _Filter(words, sql, keys, preposition=preposition(fact.label, "with"))
