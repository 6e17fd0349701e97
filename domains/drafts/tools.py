"""The tools of a draft. Each takes one small step, and its description tells the whole truth."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

from domains.compiler.words import listed, plural, snake
from domains.drafts.things import Attribute, Group, Key, Link, Thing, identifier, literal
from domains.drafts.wording import PLAIN, Unit

PREVIEW = 5
PAGE = 25


@dataclass(frozen=True)
class Lookup:
    """One call of a tool."""

    name: str
    description: str
    sql: str
    beside: "tuple[Lookup, ...]" = ()  # tools that could be taken for it, and are offered with it
    unit: Unit = PLAIN


def search(thing: Thing, text: str, key: Key) -> Lookup:
    """`key` is a row that it finds."""
    table, name = identifier(thing.table), thing.name_sql()
    how = "Accents, spaces and punctuation must match, but the case of A to Z need not."
    where = f"FROM {table} WHERE {name} LIKE {literal(f'%{text}%')}"
    if thing.is_category:
        member = thing.groups[0].member
        return Lookup(
            _name("search", member.noun, thing.nouns),
            f"List the values of the {member.noun} {thing.noun} that contain a text. {how}",
            f"SELECT DISTINCT {name} AS {_alias(thing.noun)} {where}",
        )
    form = ' Names are written as "First Last".' * (len(thing.name_columns) > 1)
    first = Lookup(
        _name("find", thing.noun),
        f"Get the {thing.key_word} of the {thing.noun} with exactly this name. If several have "
        f"the name, it gives only the one with the lowest {thing.key_word}.{form}",
        f"SELECT {_columns(thing)} FROM {table} WHERE {name} = {literal(thing.names[key])} "
        f"ORDER BY {_key(thing)} LIMIT 1",
    )
    return Lookup(
        _name("search", thing.nouns),
        f"List every {thing.noun} whose name contains a text.{form} {how}",
        f"SELECT {_columns(thing)} {where} ORDER BY {_key(thing)}",
        (first,) if thing.has_id else (),
    )


def record(thing: Thing, key: Key) -> Lookup:
    columns = [_columns(thing), *(f"{a.sql()} AS {_alias(a.label)}" for a in thing.details)]
    labels = ["name"] * bool(thing.names) + [attribute.label for attribute in thing.details]
    return Lookup(
        _name("get", thing.noun),
        f"Get the {listed(labels)} of {_one(thing)}.",
        f"SELECT {', '.join(columns)} {_row(thing, key)}",
    )


def measure(thing: Thing, attribute: Attribute, key: Key) -> Lookup:
    unit = _unit(attribute, 0)
    return Lookup(
        _name("get", thing.noun, attribute.label),
        f"Get the {attribute.label} of {_one(thing)}.{_given_in(unit)}",
        f"SELECT {_converted(attribute.sql(), attribute, unit)} AS {_alias(attribute.label)} "
        + _row(thing, key),
        unit=unit,
    )


def reader(thing: Thing, attribute: Attribute, key: Key) -> Lookup:
    return measure(thing, attribute, key) if attribute.kind == "measure" else record(thing, key)


def follow(link: Link, key: Key, *, alone: bool = False) -> Lookup:
    source, target = link.source, link.target
    what = "" if link.is_plain else f" The {link.role} is one of the {target.nouns}."
    gives = listed([target.key_word] * target.has_id + ["name"] * bool(target.names))
    return Lookup(
        _name("get", source.noun, link.role),
        f"Get the {gives} of the {link.role} of {_one(source)}.{what}",
        f"SELECT a.{_key(source)} AS {_alias(source.noun, source.key_word)}, "
        f"{_columns(target, 'b.', link.role)} FROM {identifier(source.table)} AS a "
        f"JOIN {identifier(target.table)} AS b ON b.{_key(target)} = a.{identifier(link.column)} "
        f"WHERE a.{_key(source)} = {literal(key)} LIMIT 1",
        () if alone else tuple(follow(twin, key, alone=True) for twin in link.twins),
    )


def members(group: Group, key: Key) -> Lookup:
    member = group.member
    select = f"SELECT {_columns(member)} {group.rows_sql(key)}"
    preview = Lookup(
        _name("get", group.role or group.owner.noun, member.nouns),
        f"Get {_whose(group)}. It stops after the {PREVIEW} with the lowest {member.key_word}s.",
        f"{select} ORDER BY {_key(member)} LIMIT {PREVIEW} OFFSET 0",  # so it is no parameter
    )
    return Lookup(
        _name("list", member.nouns, _by(group)), f"List {_whose(group)}.", select, (preview,)
    )


def page(group: Group, attribute: Attribute, key: Key, number: int) -> Lookup:
    member, label = group.member, _alias(attribute.label)
    shown = [member.key_word] * member.has_id + ["name"] * bool(member.names)
    fields = ", ".join([*(_alias(member.noun, word) for word in shown), label])
    place = f"ROW_NUMBER() OVER (ORDER BY {_key(member)})"
    return Lookup(
        _name("browse", member.noun, attribute.label, _by(group)),
        f"List {_whose(group)}, each with its {attribute.label}. It gives one page of up to "
        f"{PAGE}, and the first page is 1.{_given_in(attribute.units[0])}",
        f"SELECT {fields} FROM (SELECT {_columns(member)}, {attribute.sql()} AS {label}, "
        f"({place} - 1) / {PAGE} + 1 AS page {group.rows_sql(key)}) WHERE page = {number}",
    )


def count(group: Group, key: Key) -> Lookup:
    return Lookup(
        _name("count", group.member.nouns, _by(group)),
        f"Count {_whose(group)}.",
        f"SELECT COUNT(*) AS {_alias(group.member.noun, 'count')} {group.rows_sql(key)}",
    )


def aggregate(group: Group, attribute: Attribute, key: Key, *, is_sum: bool) -> Lookup:
    def tool(word: str, function: str, unit: Unit, *beside: Lookup) -> Lookup:
        value = _converted(f"{function}({attribute.sql()})", attribute, unit)
        return Lookup(
            _name("get", word, group.member.noun, attribute.label, _by(group)),
            f"Get the {word} of the {attribute.label} over {_whose(group)}.{_given_in(unit)}",
            f"SELECT {value} AS {_alias(word, attribute.label)} {group.rows_sql(key)}",
            beside,
            unit,
        )

    total, mean = ("sum", "SUM", _unit(attribute, 1)), ("mean", "AVG", _unit(attribute, 2))
    return tool(*total, tool(*mean)) if is_sum else tool(*mean, tool(*total))


def threshold(group: Group, attribute: Attribute, key: Key, bound: Any, *, strict: bool) -> Lookup:
    def tool(word: str, operator: str, meaning: str, *beside: Lookup) -> Lookup:
        unit = attribute.units[0]
        return Lookup(
            _name("count", group.member.nouns, _by(group), word, attribute.label),
            f"Among {_whose(group)}, count those whose {attribute.label} is {meaning} a bound."
            + (f" The bound is in {unit.name}." if unit.name else ""),
            f"{count(group, key).sql} AND {attribute.sql()} {operator} {literal(bound)}",
            beside,
        )

    over, at_least = ("past", ">", "greater than"), ("from", ">=", "greater than or equal to")
    return tool(*over, tool(*at_least)) if strict else tool(*at_least, tool(*over))


def _unit(attribute: Attribute, turn: int) -> Unit:
    """The tools for one measure take turns, so that no unit can be assumed from another tool."""
    return attribute.units[(crc32(attribute.label.encode()) + turn) % len(attribute.units)]


def _converted(sql: str, attribute: Attribute, unit: Unit) -> str:
    stored = attribute.units[0]
    if unit.size < stored.size:
        return f"{sql} * {float(stored.size / unit.size)}"
    return sql if unit == stored else f"{sql} / {float(unit.size / stored.size)}"


def _given_in(unit: Unit) -> str:
    return f" The result is in {unit.name}." if unit.name else ""


def _columns(thing: Thing, prefix: str = "", role: str = "") -> str:
    noun = role or thing.noun
    id = [f"{prefix}{_key(thing)} AS {_alias(noun, thing.key_word)}"] * thing.has_id
    name = [f"{thing.name_sql(prefix)} AS {_alias(noun, 'name')}"] * bool(thing.names)
    return ", ".join(id + name)


def _row(thing: Thing, key: Key) -> str:
    return f"FROM {identifier(thing.table)} WHERE {_key(thing)} = {literal(key)} LIMIT 1"


def _key(thing: Thing) -> str:
    return identifier(str(thing.key))


def _one(thing: Thing) -> str:
    return f"one {thing.noun}, given its {'' if thing.has_id else 'exact '}{thing.key_word}"


def _whose(group: Group) -> str:
    if group.owner.is_category:
        return f"the {plural(group.member.noun)} with exactly this {group.role}"
    owner = f"the {group.owner.noun} with this {group.owner.key_word}"
    if group.role in (None, group.owner.noun):
        return f"the {group.member.nouns} {group.preposition} {owner}"
    return f"the {group.member.nouns} whose {group.role} is {owner}"


def _by(group: Group) -> str:
    return f"by {group.role or group.owner.noun}"


def _name(*words: str) -> str:
    return snake(" ".join(words))


def _alias(*words: str) -> str:
    return identifier(_name(*words))
