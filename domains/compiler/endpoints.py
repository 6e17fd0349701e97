"""Gather queries into REST tools."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from domains.compiler.english.examples import describe_parameters
from domains.compiler.english.naming import candidate_names, could_be_named
from domains.compiler.english.sentences import Wording
from domains.compiler.labels import label, subject
from domains.compiler.query import Query
from domains.compiler.questions import ToolText
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema, SchemaColumn
from domains.compiler.scope import Field, conditions
from domains.compiler.words import adds_words, listed, plural, snake, spaced
from domains.model import Cell, Each, Endpoint, Fields, Parameter, Shape
from domains.tools.vocabularies import TABLE_TOOL_NAMES

_RESERVED = TABLE_TOOL_NAMES | {"list_tasks", "start_task", "submit_answer"}


@dataclass
class _Tool:
    queries: list[Query] = field(default_factory=list)
    secrets: list[Any] = field(default_factory=list)  # its tasks' arguments and answers
    columns: list[str] = field(default_factory=list)
    name: str | None = None
    description: str | None = None


class ToolSet:
    """Add every query, then take the endpoints; only then do the tools have names."""

    def __init__(self, schema: Schema, reserved: Iterable[str]) -> None:
        self._schema = schema
        self._tools: dict[str, _Tool] = defaultdict(_Tool)
        self._taken = {*_RESERVED, *reserved}
        self._used_values: dict[SchemaColumn, list[Any]] = defaultdict(list)

    def add(self, query: Query, text: ToolText, columns: list[str], answer: list[Any]) -> None:
        known = self._tools.get(query.key, _Tool())
        for what, given, earlier in (
            ("name", text.name, known.name),
            ("description", text.description, known.description),
        ):
            if given and earlier and given != earlier:
                raise Rejected(f"It shares a tool whose {what} is already set to {earlier!r}.")
        if text.name and text.name != known.name:
            self._claim(text.name)
        tool = self._tools[query.key]
        tool.name = tool.name or text.name
        tool.description = tool.description or text.description
        tool.columns = tool.columns or columns
        tool.queries.append(query)
        tool.secrets += [*query.arguments.values(), *answer]
        for found in query.parameters.values():
            if found.operand and found.test == "=" and (used := query.scope.field(found.operand)):
                self._used_values[used.column].append(found.value)

    def keep_secret(self, query: Query, values: Iterable[Any]) -> None:
        self._tools[query.key].secrets += values

    def name_of(self, query: Query) -> str:
        return str(self._tools[query.key].name)

    def endpoints(self, previous: Iterable[Endpoint]) -> list[Endpoint]:
        """`previous` is the pack being replaced, whose tools keep their names."""
        self._assign_names(
            {_numbered(e.sql, [p.name for p in e.parameters]): e.name for e in previous}
        )
        tools = list(self._tools.values())
        texts = [tool.description or _describe(tool) for tool in tools]
        repeats = Counter(texts)
        return [
            self._endpoint(
                tool, text if tool.description or repeats[text] == 1 else _spell_out(tool)
            )
            for tool, text in zip(tools, texts, strict=True)
        ]

    def _claim(self, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
            raise Rejected(f"A tool's name is up to 64 letters, digits, '_' and '-', not {name!r}.")
        if name in self._taken:
            raise Rejected(f"Another tool is already named {name!r}. Choose another name.")
        self._taken.add(name)

    def _assign_names(self, previous: dict[str, str]) -> None:
        for tool in self._tools.values():
            for query in tool.queries:
                old = previous.get(_numbered(query.template, list(query.parameters)))
                # An override that was since removed is not a name that the compiler would give.
                if old and not tool.name and old not in self._taken and could_be_named(query, old):
                    tool.name = old
                    self._taken.add(old)
        for tool in self._tools.values():
            if not tool.name:
                tool.name = next(
                    n for n in candidate_names(tool.queries[0]) if n not in self._taken
                )
                self._taken.add(tool.name)

    def _endpoint(self, tool: _Tool, description: str) -> Endpoint:
        query = tool.queries[0]
        parameters = []
        texts, examples = describe_parameters(query, self._schema, tool.secrets, self._used_values)
        # Questions are full of names, so a search by meaning finds a tool that shows some.
        names = [f"{n.replace('_', ' ')} {v!r}" for n, v in examples.items() if isinstance(v, str)]
        if names and not tool.description:
            description += f" For example: {', '.join(names)}."
        for name, found in query.parameters.items():
            types = {other.parameters[name].type for other in tool.queries}
            value_type = "number" if "number" in types else found.type
            parameters.append(Parameter(name=name, type=value_type, description=texts[name]))
        shape, empty = _shape(query, _result_keys(tool))
        return Endpoint(
            name=str(tool.name),
            path=str(tool.name),
            description=description,
            parameters=tuple(parameters),
            sql=query.template,
            shape=shape,
            empty=empty,
        )


def _numbered(sql: str, parameters: list[str]) -> str:
    """SQL without its parameters' names, which another release may spell differently."""
    numbers = {f":{name}": f":{number}" for number, name in enumerate(parameters)}
    return re.sub(r":\w+", lambda found: numbers.get(found[0], found[0]), sql)


def _describe(tool: _Tool) -> str:
    query = tool.queries[0]
    sentence = Wording(query).sentence()
    notes = [
        f"{found.label.capitalize()}: {found.column.meaning}."
        for found in _explained_fields(query)
        if adds_words(found.column.meaning, f"{sentence} {found.label} {found.column.table}")
    ]
    selects = query.tree.find_all(exp.Select)
    tables = dict.fromkeys(r.table.noun for s in selects for r in query.scope.relations(s))
    source = [f"Uses the {listed(list(tables))} data."] if tables else []
    return " ".join([sentence, *notes[:3], *source])


def _explained_fields(query: Query) -> list[Field]:
    """The columns that a query returns or ranks by. Each parameter explains its own."""
    parts = [*query.select.expressions, query.tree.args.get("order")]
    columns = (column for part in parts if part for column in part.find_all(exp.Column, bfs=False))
    uncounted = (c for c in columns if not c.find_ancestor(exp.Count, exp.Predicate))
    fields = dict.fromkeys(map(query.scope.field, uncounted))
    return [found for found in fields if found and not found.label.endswith(" id")]


def _spell_out(tool: _Tool) -> str:
    """Tools that read alike differ in a join or in the column counted, so say those too."""
    query = tool.queries[0]

    def names(fields: Iterable[Field]) -> Iterator[str]:
        return (f"{found.relation.table.name}.{found.column.name}" for found in fields)

    parts = [*query.select.expressions, *(query.tree.args.get(k) for k in ("group", "order"))]
    read = dict.fromkeys(n for part in parts if part for n in names(query.scope.fields_in(part)))
    selects = list(query.tree.find_all(exp.Select))
    tested = [c for select in selects for c in query.scope.filters(select)]
    pairs = (query.scope.joined_fields(c) for select in selects for c in conditions(select))
    details = {
        "Reads": list(read),
        "Tests": list(dict.fromkeys(n for c in tested for n in names(query.scope.fields_in(c)))),
        "Joins": [" to ".join(names(pair)) for pair in pairs if pair],
    }
    extra = (f"{verb} {listed(items)}." for verb, items in details.items() if items)
    return " ".join([_describe(tool), *extra])


def _result_keys(tool: _Tool) -> list[str]:
    query = tool.queries[0]
    outputs = query.select.expressions
    if any(output.is_star for output in outputs):
        stems = [snake(spaced(column)) for column in tool.columns]
    else:
        stems = [snake(spaced(o.alias) if o.alias else label(o, query.scope)) for o in outputs]
    keys: list[str] = []
    for stem in stems:
        numbered = (f"{stem}_{number}" for number in range(2, len(stems) + 2))
        keys.append(next(key for key in (stem, *numbered) if key not in keys))
    return keys


def _shape(query: Query, keys: list[str]) -> tuple[Shape, Any]:
    """One row is an object, one column a list, and anything else a list of objects."""
    record = Fields({key: Cell(index) for index, key in enumerate(keys)})
    if query.gives_one_row:
        return record, dict.fromkeys(keys)
    if len(keys) == 1:
        return Fields({keys[0]: Each(Cell())}), {keys[0]: []}
    name = snake(plural(subject(query.select, query.scope)))
    name = "rows" if query.select.args.get("group") else name
    return Fields({name: Each(record)}), {name: []}
