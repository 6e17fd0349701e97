"""Read a database into things. Whatever cannot be worded surely is left out."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

from domains.compiler.schema import Schema, SchemaColumn, SchemaTable
from domains.compiler.words import KEY_WORDS, singular, spaced
from domains.drafts.things import Attribute, Group, Key, Link, Thing, identifier, inverted
from domains.drafts.wording import MULTIPLES, PLAIN, english, loose, quantity, split_unit
from domains.errors import ToolError
from domains.sqlite.database import quote

MOST_ROWS = 250_000  # a table is held in memory

_LONG_TEXT = 60  # characters, on average
_LARGE = 50_000  # a measure that may be given in thousands
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?")
_AMOUNT = re.compile(r"[-$\d.,% ]+")
_ANY_TABLE = re.compile(r"(data|dataset|table|sheet|export|main|master)( ?\d+)?")
_COUNTABLE = {"inventory": "inventory item", "staff": "staff member", "stock": "stock item"}
# Several such rows describe one thing, so "its" value has no one meaning.
_HISTORY = re.compile(r"\b(attribute|audit|detail|history|info|log|snapshot|stat|text|version)$")
# With no name and two foreign keys, such a row is somebody's part in something.
_PART = re.compile(r"\b(actor|attendee|cast|competitor|crew|entrant|member|participant|player)$")
_PAPER = re.compile(r"\b(booking|invoice|item|line|order|payment|review|ticket|transaction)$")
# A genre does not "have" its tracks in the way that an album does.
_KIND = re.compile(
    r"\b(alignment|category|class|colou?r|currency|format|gender|genre|job|kind|language|level|"
    r"method|plan|race|role|size|status|style|type)$"
)
_NOT_ASKED = re.compile(
    r"\b(id|uuid|key|index|update|updated|modified|password|hash|salt|secret|token|notes?|"
    r"comments?|description)\b|^(is|has|unnamed) "
)
_FIRM = re.compile(r"account|client|customer|merchant|partner|shipper|supplier|tenant|vendor")
_PRICED = re.compile(
    r"\b(amount|balance|budget|charge|cost|discount|fee|freight|gross|income|net|paid|pay|payment|"
    r"price|profit|rate|refund|revenue|salary|sale|spend|subtotal|tax|total|value|wage)s?\b"
)
# Numbers that are not amounts: nobody adds them, or agrees on which is the highest.
_NOT_MEASURED = re.compile(
    r"\b(code|number|zip|phone|fax|rank|ranking|position|order|place|level|round|stage|status|"
    r"type|class|grade|priority|month|day|week|quarter|hour|time|date|latitude|longitude)$"
)


@dataclass(eq=False)
class _Table:
    schema: SchemaTable
    cells: dict[str, list[Any]]  # by column; those with blobs or long texts are left out
    foreign: dict[str, tuple[str, str | None]]  # column -> table and column, in lower case
    in_foreign_keys: set[str]  # those of several columns too

    @property
    def columns(self) -> list[SchemaColumn]:
        return [column for column in self.schema.columns.values() if column.name in self.cells]

    @property
    def own_columns(self) -> list[SchemaColumn]:
        return [column for column in self.columns if column.name not in self.in_foreign_keys]

    def identifies(self, column: SchemaColumn) -> bool:
        cells = self.cells[column.name]
        return {*map(type, cells)} in ({int}, {str}) and len(set(cells)) == len(cells)


def survey(schema: Schema) -> tuple[list[Thing], list[str]]:
    """The things, and the names of the tables that are too large to read."""
    tables, too_large = [], []
    for name in schema.own_tables:
        if schema.database.rows(f"SELECT 1 FROM {quote(name)} LIMIT 1 OFFSET {MOST_ROWS}"):
            too_large.append(name)
        elif table := _read(schema, name):
            tables.append(table)
    things: dict[_Table, Thing] = {}
    for table in tables:
        thing = _thing(table, tables)
        if thing and all(thing.noun != other.noun for other in things.values()):
            things[table] = thing
    by_name = {thing.table.lower(): thing for thing in things.values()}
    for table, thing in things.items():  # a book's "book language" is its language
        for target in filter(None, (by_name.get(name) for name, _ in table.foreign.values())):
            short = target.noun.removeprefix(f"{thing.noun} ")
            if sum(other.noun.endswith(short) for other in things.values()) == 1:
                target.noun = target.noun if re.match("type|status|code", short) else short
    ids = [set(thing.keys) for thing in things.values() if thing.has_id]
    for table, thing in things.items():
        thing.attributes = _attributes(table, thing, ids, [t.noun for t in things.values()])
        _mind_currencies(table, thing, tables)
        _add_links(table, thing, by_name)
    for table in tables:
        if table not in things:
            _add_pairs(table, by_name)
    return list(things.values()), too_large


def categories(thing: Thing) -> list[Thing]:
    """A thing for each attribute whose values group the rows, as a country groups customers."""
    found = []
    for attribute in thing.attributes:
        values = sorted(attribute.rows)
        is_place = re.search("address|street|postal|zip", attribute.label)
        is_shared = 3 <= len(values) <= len(attribute.values) / 2
        if attribute.kind in ("text", "year") and is_shared and not is_place:
            column, names = attribute.column, {value: str(value) for value in values}
            category = Thing(thing.table, attribute.label, column, values, "name", (column,), names)
            category.is_category = True
            members = attribute.rows
            test = (f"{identifier(column)} = ", "")
            category.groups.append(Group(category, thing, attribute.label, test, members))
            found.append(category)
    return found


def _read(schema: Schema, name: str) -> _Table | None:
    table, database = schema.table(name), schema.database
    assert table
    names = []
    for column in table.columns.values():
        with suppress(ToolError):  # a generated column may need a function that we lack
            cell = quote(column.name)
            bulky = f"max(typeof({cell}) = 'blob') OR avg(length({cell})) > {_LONG_TEXT}"
            is_used = column.is_key or not re.search(r"[a-z] ?\d+$", column.label)  # as "line 2"
            if is_used and not database.rows(f"SELECT {bulky} FROM {quote(name)}")[0][0]:
                names.append(column.name)
    rows = names and database.rows(f"SELECT {', '.join(map(quote, names))} FROM {quote(name)}")
    if not rows:
        return None
    keys = defaultdict(list)
    sql = 'SELECT id, "from", lower("table"), lower("to") FROM pragma_foreign_key_list(?)'
    for id, column, *target in database.rows(sql, [name]):
        keys[id].append((table.columns[column.lower()].name, tuple(target)))
    return _Table(
        table,
        dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)),
        dict(key[0] for key in keys.values() if len(key) == 1 and key[0][0] in names),
        {column for key in keys.values() for column, _ in key},
    )


def _thing(table: _Table, tables: list[_Table]) -> Thing | None:
    raw = table.schema.noun
    noun = None if _ANY_TABLE.fullmatch(raw) else _COUNTABLE.get(raw) or english(raw)
    joined = [singular(spaced(target)) for target, _ in table.foreign.values()]
    words = [singular(word) for word in raw.split()]
    is_pairing = len(words) > 1 and len(joined) > 1 and words[-1] in " ".join(joined).split()
    if _HISTORY.search(raw) or is_pairing or not (noun or len(tables) == 1):
        return None
    name_columns = _name_columns(table)
    is_named_for_end = len(words) > 1 and bool({*words} & {*" ".join(joined).split()})
    is_link = _PART.search(raw) or (is_named_for_end and not _PAPER.search(raw))
    if is_link and len(joined) > 1 and not name_columns:
        return None
    parts = zip(*(table.cells[column.name] for column in name_columns), strict=True)
    names = [" ".join(p) if all(isinstance(s, str) for s in p) else None for p in parts]
    known = [loose(name) for name in names if name]
    # Rows that mostly repeat a name are seasons or visits, unless other tables refer to them.
    is_referred = any(name == _name(table) for t in tables for name, _ in t.foreign.values())
    repeats = len(set(known)) < (0.25 if is_referred else 0.6) * len(known)
    key = _key(table, tables, name_columns)
    if not key or (repeats and len(name_columns) > 1):
        is_clear = len(words) == 1 or not table.in_foreign_keys
        rows = list(range(len(next(iter(table.cells.values())))))
        noun = "record" if noun in (None, "record") else f"{noun} record"
        return Thing(table.schema.name, noun, None, rows) if is_clear else None
    thing = Thing(table.schema.name, noun or "record", key.name, table.cells[key.name])
    thing.key_word = "code" if key.label.endswith("code") else "id"
    if known and not repeats:
        thing.name_columns = tuple(column.name for column in name_columns)
        thing.names = {key: name for key, name in zip(thing.keys, names, strict=True) if name}
        thing.key_word = thing.key_word if thing.has_id else "name"
    return thing


def _key(table: _Table, tables: list[_Table], names: list[SchemaColumn]) -> SchemaColumn | None:
    """The column that other tables refer to, or else one that is declared or named as the key."""
    own, noun = table.own_columns, table.schema.noun
    targets = [to for t in tables for name, to in t.foreign.values() if name == _name(table)]
    referred = sorted(
        (column for column in own if column.name.lower() in targets),
        key=lambda column: -targets.count(column.name.lower()),
    )
    declared = [column for column in own if table.schema.key == (column,)]
    named = [column for column in own if column.label in ("id", f"{noun} id")]
    ids = (
        column
        for column in (*referred, *declared, *named)
        if column.label.split()[-1] in (*KEY_WORDS, noun) or column.affinity == "integer"
        if not re.search(r"\b(year|season)$", column.label)
    )
    is_named = len(names) == 1 and table.schema.key in ((), tuple(names))
    return next(filter(table.identifies, (*ids, *names[: int(is_named)])), None)


def _name(table: _Table) -> str:
    return table.schema.name.lower()


def _name_columns(table: _Table) -> list[SchemaColumn]:
    noun = table.schema.noun
    texts = [c for c in table.own_columns if any(isinstance(v, str) for v in table.cells[c.name])]
    by_label = {_short_label(column.label, noun): column for column in reversed(texts)}
    kinds = ["full", "display", *["company", "business"] * bool(_FIRM.fullmatch(noun))]
    for labels in (
        ["name"],
        ["first name", "last name"],
        ["title"],
        *([f"{k} name"] for k in kinds),
    ):
        if all(label in by_label for label in labels):
            return [by_label[label] for label in labels]
    others = [column for column in texts if not column.is_key]
    is_list = len(table.schema.columns) == 2 and table.schema.key
    return others if is_list else [column for column in others if column.label == noun]


def _short_label(label: str, noun: str) -> str | None:
    """Without a first word that stands for the table, as in "pub name"."""
    first, _, rest = label.partition(" ")
    if rest and singular(first) == noun:
        return english(rest)
    stands_for_table = rest and (
        first in noun.split() or noun.startswith(first) or noun.endswith(first)
    )
    return english(
        label.removeprefix(f"{noun} ") if noun in label else rest if stands_for_table else label
    )


def _attributes(
    table: _Table, thing: Thing, ids: list[set[Key]], nouns: list[str]
) -> list[Attribute]:
    found: dict[str, Attribute | None] = {}
    for column in table.own_columns:
        if column.name in (thing.key, *thing.name_columns) or _NOT_ASKED.search(column.label):
            continue
        cells = zip(thing.keys, table.cells[column.name], strict=True)
        values = {key: value for key, value in cells if value not in (None, "")}
        attribute = _attribute(column, values, table.schema.noun)
        if attribute and attribute.label not in (thing.noun, "name"):
            distinct = set(attribute.rows)
            # An undeclared foreign key, such as a country's "capital", looks like a measure.
            may_refer = attribute.label in nouns or len(distinct) > 0.9 * len(values)
            if attribute.kind != "measure" or not (may_refer and any(distinct <= i for i in ids)):
                found[attribute.label] = None if attribute.label in found else attribute
    for label, attribute in found.items():
        # Not "the movie status of the movie", unless it has another status.
        short = label.removeprefix(f"{thing.noun} ")
        is_alone = sum(c.label.endswith(short.lower()) for c in table.columns) < 2
        if attribute and is_alone and short not in (thing.key_word, "name", "number"):
            attribute.label = short
    return list(filter(None, found.values()))


def _attribute(column: SchemaColumn, values: dict[Key, Any], noun: str) -> Attribute | None:
    types, distinct = set(map(type, values.values())), set(values.values())
    is_number = types <= {int, float}
    label, units = split_unit(column.label) if is_number else (column.label, (PLAIN,))
    words = english(re.sub(r"ed (at|on)$", "ed date", label)) or _short_label(label, noun)
    if not words or len(distinct) < 2 + is_number:  # a flag has two values
        return None
    if types == {str}:
        if all(map(_DATE.fullmatch, distinct)):
            return Attribute(column.name, words, "date", {k: v[:10] for k, v in values.items()})
        is_list = singular(words) != words  # "features" may be asked whole, or one of them
        is_amount = all(map(_AMOUNT.fullmatch, distinct)) and not _NOT_MEASURED.search(words)
        is_unsure = is_list or is_amount or max(map(len, distinct)) < 2
        return None if is_unsure else Attribute(column.name, words, "text", values)
    if re.search(r"\b(year|season|founded|established|born)\b", words):
        is_year = types == {int} and all(1_000 < year < 3_000 for year in distinct)
        return Attribute(column.name, words, "year", values) if is_year else None
    is_measured = units != (PLAIN,) or not _NOT_MEASURED.search(words)
    if not is_number or not is_measured or not all(abs(v) < 1e14 for v in distinct):
        return None
    values = {key: value for key, value in values.items() if value}  # 0 often stands for unknown
    units = MULTIPLES if units == (PLAIN,) and median(values.values()) >= _LARGE else units
    return Attribute(column.name, quantity(words, distinct), "measure", values, units)


def _mind_currencies(table: _Table, thing: Thing, tables: list[_Table]) -> None:
    """Yen cannot be added to dollars. The currency may be the row's own, or its parent's."""
    parents = {name for name, _ in table.foreign.values()}
    near = (t for t in tables if t is table or _name(t) in parents)
    found = [{*t.cells[c.name]} - {None} for t in near for c in t.columns if "currency" in c.label]
    for attribute in thing.measures if found else []:
        is_cents = attribute.units[0].name == "cents"
        if any(len(kinds) > 1 for kinds in found) and (is_cents or _PRICED.search(attribute.label)):
            thing.attributes.remove(attribute)
        elif is_cents and any(kinds != {"USD"} for kinds in found):
            attribute.units = attribute.units[:1]


def _target(table: _Table, column: str, things: dict[str, Thing]) -> Thing | None:
    name, to = table.foreign[column]
    target = things.get(name)
    if not target or not target.key or to not in (None, target.key.lower()):
        return None
    # SQLite takes '7' for 7 and Python does not, so the two would find different rows.
    types = {type(cell) for cell in table.cells[column] if cell is not None}
    return target if types == {type(target.keys[0])} else None


def _role(column: SchemaColumn, target: Thing) -> str | None:
    words = column.label.split()
    while words and words[-1] in (*KEY_WORDS, "api", "fk"):
        words.pop()
    role = " ".join(words)
    is_short_for = role and (target.noun.startswith(role) or target.noun.endswith(role))
    is_short_for = is_short_for or role == target.nouns
    return target.noun if is_short_for else english(role)


def _add_links(table: _Table, thing: Thing, things: dict[str, Thing]) -> None:
    links = []
    for column in table.columns:
        if column.name in table.foreign and (target := _target(table, column.name, things)):
            known = set(target.keys)
            cells = zip(thing.keys, table.cells[column.name], strict=True)
            to = {key: value for key, value in cells if value in known}
            links.append(Link(thing, column.name, _role(column, target) or "", target, to))
    for link in links:
        # Of two keys to one table, each must say what it is.
        roles = [other.role for other in links if other.target is link.target]
        labels = [attribute.label for attribute in thing.attributes]
        is_clear = all(roles) and len(set(roles)) == len(roles) and link.role not in labels
        if is_clear and link.to and not (link.target is thing and link.is_plain):
            thing.links.append(link)
            is_owner = link.is_plain and len(roles) == 1 and not _KIND.search(link.role)
            if thing.noun.endswith(" line"):  # an order has its lines, and a product does not
                is_owner &= link.role.split()[-1] in thing.noun
            role = None if is_owner else link.role
            test, members = (f"{identifier(link.column)} = ", ""), link.rows
            link.target.groups.append(Group(link.target, thing, role, test, members))


def _add_pairs(table: _Table, things: dict[str, Thing]) -> None:
    """A table that only pairs two things, and is named for them, gives each the other."""
    ends = {column: _target(table, column, things) for column in table.foreign}
    if len(ends) != 2 or any(not _NOT_ASKED.search(c.label) for c in table.own_columns):
        return
    (left, one), (right, other) = ends.items()
    if not one or not other or one is other:
        return
    nouns = f"{one.noun} {other.noun}"
    is_related = any(g.member in (one, other) for g in (*one.groups, *other.groups))
    if is_related or not all(singular(word) in nouns for word in table.schema.noun.split()):
        return
    first = one if singular(table.schema.noun.split()[0]) in one.noun else other  # hero_power
    for own, owner, theirs, member in ((left, one, right, other), (right, other, left, one)):
        known = set(member.keys)
        pairs = dict.fromkeys(zip(table.cells[theirs], table.cells[own], strict=True))
        select = f"SELECT {identifier(theirs)} FROM {identifier(table.schema.name)}"
        test = f"{identifier(str(member.key))} IN ({select} WHERE {identifier(own)} = ", ")"
        members = inverted(pair for pair in pairs if pair[0] in known)
        is_inverse = owner is not first
        owner.groups.append(Group(owner, member, None, test, members, True, is_inverse))
