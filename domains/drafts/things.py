"""The database as a question sees it: things with names and attributes, and their relations."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, Literal

from sqlglot.dialects.sqlite import SQLite

from domains.compiler.words import plural
from domains.drafts.wording import PLAIN, Unit, is_statable, loose, preposition, respelt

Key = Any  # an integer or a text

LONG_LIST = range(30, 201)  # rows: too many to look up one by one, and few enough to read

_KEYWORDS = {word for keyword in SQLite.Tokenizer.KEYWORDS for word in keyword.split()}


class Unfit(Exception):
    """These random choices give no sound question, so others are tried."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


@cache
def identifier(name: str) -> str:
    """In quotes only where it must be, since people read and edit this SQL."""
    if re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) and name.upper() not in _KEYWORDS:
        with closing(sqlite3.connect(":memory:")) as connection:
            try:
                connection.execute(f"SELECT {name} FROM (SELECT 1 AS {name}) AS {name}")
            except sqlite3.Error:
                pass
            else:
                return name
    return '"{}"'.format(name.replace('"', '""'))


def literal(value: Any) -> str:
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else repr(value)


def inverted(pairs: Iterable[tuple[Key, Any]]) -> dict[Any, list[Key]]:
    """The rows that have each value, in order."""
    rows = defaultdict(list)
    for key, value in pairs:
        rows[value].append(key)
    return {value: sorted(keys) for value, keys in rows.items()}


@dataclass(eq=False)
class Attribute:
    column: str
    label: str
    kind: Literal["text", "date", "year", "measure"]
    values: dict[Key, Any]  # a row whose value is missing is left out
    units: tuple[Unit, ...] = (PLAIN,)  # the stored one first

    def sql(self, prefix: str = "") -> str:
        column = prefix + identifier(self.column)
        return f"substr({column}, 1, 10)" if self.kind == "date" else column

    @cached_property
    def rows(self) -> dict[Any, list[Key]]:
        return inverted(self.values.items())

    def is_telling(self, key: Key) -> bool:
        """Whether the row's value can be an answer: it is there, and is no easy guess."""
        value = self.values.get(key)
        return bool(value) and is_statable(value) and 3 * len(self.rows[value]) <= len(self.values)


@dataclass(eq=False)
class Thing:
    """The rows of a table. Or, with `is_category`, the values of a column that many rows share."""

    table: str
    noun: str
    key: str | None  # None: the rows can be counted, but not named
    keys: list[Key]
    key_word: str = "id"
    name_columns: tuple[str, ...] = ()
    names: dict[Key, str] = field(default_factory=dict)
    attributes: list[Attribute] = field(default_factory=list)
    withheld: list[Attribute] = field(default_factory=list)  # only documents have these
    links: "list[Link]" = field(default_factory=list)
    groups: "list[Group]" = field(default_factory=list)
    is_category: bool = False

    @property
    def nouns(self) -> str:
        return plural(self.noun)

    @property
    def has_id(self) -> bool:
        return self.key is not None and self.name_columns != (self.key,)

    @property
    def measures(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.kind == "measure"]

    @property
    def details(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.kind != "measure"]

    def name_sql(self, prefix: str = "") -> str:
        return " || ' ' || ".join(prefix + identifier(column) for column in self.name_columns)

    @cached_property
    def namesakes(self) -> dict[str, list[Key]]:
        """The rows of each name, whatever its case, accents and punctuation."""
        return inverted((key, loose(name)) for key, name in self.names.items())

    @cached_property
    def shared_names(self) -> list[list[Key]]:
        return [keys for keys in self.namesakes.values() if keys[1:] and self.has_id]

    def called(self, name: str) -> list[Key]:
        """The rows with just this name."""
        return [key for key in self.namesakes[loose(name)] if self.names[key] == name]

    def has_own_name(self, key: Key) -> bool:
        name = self.names.get(key)
        return is_statable(name) and len(self.namesakes[loose(name)]) == 1

    def containing(self, text: str) -> list[Key]:
        """The rows that a reader or a search might take to have this in their name."""
        lines = self._name_lines
        ends = (found.end() for found in re.finditer(f"{loose(text)}.*", lines))
        names = {lines[lines.rfind("\n", 0, end) + 1 : end] for end in ends}
        return sorted(key for name in names for key in self.namesakes[name])

    @cached_property
    def _name_lines(self) -> str:
        return "\n".join(self.namesakes)

    @cached_property
    def respellable(self) -> list[Key]:
        return [key for key, name in self.names.items() if respelt(name)]


@dataclass(eq=False)
class Link:
    """A foreign key."""

    source: Thing
    column: str
    role: str  # what the target is to the source, such as "album" or "eye colour"
    target: Thing
    to: dict[Key, Key]

    @property
    def is_plain(self) -> bool:
        return self.role == self.target.noun

    @property
    def is_owner(self) -> bool:
        """Whether the target can be said to have the rows that refer to it."""
        return any(g.member is self.source and g.is_owned for g in self.target.groups)

    @property
    def twins(self) -> "list[Link]":
        return [k for k in self.source.links if k.target is self.target and k is not self]

    @cached_property
    def rows(self) -> dict[Key, list[Key]]:
        return inverted(self.to.items())


@dataclass(eq=False)
class Group:
    """The rows that belong to each owner, by a foreign key, a table of pairs or a category."""

    owner: Thing
    member: Thing
    role: str | None  # None: they are simply the owner's
    test: tuple[str, str]  # the SQL condition, before and after the owner's key
    members: dict[Key, list[Key]]
    is_shared: bool = False  # a member can have several owners
    is_inverse: bool = False  # each member has the owner, as playlists have a track
    summed: list[Attribute] = field(default_factory=list)  # the measures that tools aggregate
    paged: list[Attribute] = field(default_factory=list)  # those that a tool lists, in pages

    def rows_sql(self, owner: Key) -> str:
        return f"FROM {identifier(self.member.table)} WHERE {literal(owner).join(self.test)}"

    def of(self, owner: Key) -> list[Key]:
        return self.members.get(owner, [])

    @cached_property
    def long(self) -> list[Key]:
        """The owners of long lists."""
        return [owner for owner, keys in self.members.items() if len(keys) in LONG_LIST]

    @property
    def preposition(self) -> str:
        return preposition(self.role or self.owner.noun, "of" if self.is_owned else "with")

    @property
    def is_owned(self) -> bool:
        """Whether the owner can be said to have its members."""
        return not (self.role or self.is_inverse)
