"""Gather queries into REST tools."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from domains.compiler.english.descriptions import describe, difference, show_sql
from domains.compiler.english.examples import describe_parameters
from domains.compiler.english.naming import candidate_names
from domains.compiler.labels import has_own_name, label, subject
from domains.compiler.query import Query, parse_query
from domains.compiler.questions import ToolText
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema, SchemaColumn
from domains.compiler.words import plural, snake, spaced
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
    named_by_author: bool = False


class ToolSet:
    """Add every query, then take the endpoints; only then do the tools have names."""

    def __init__(
        self, schema: Schema, reserved: Iterable[str], previous: Iterable[Endpoint]
    ) -> None:
        """`previous` is the pack being replaced, whose tools keep their names."""
        self._previous = {_numbered(e.sql, [p.name for p in e.parameters]): e for e in previous}
        self._schema = schema
        self._tools: dict[str, _Tool] = defaultdict(_Tool)
        self._taken = {*_RESERVED, *reserved}
        self._used_values: dict[SchemaColumn, list[Any]] = defaultdict(list)

    def parse(self, sql: str) -> Query:
        """A tool that has a parameter for each value of an IN keeps those, for its callers."""
        query = parse_query(sql, self._schema)
        if query.has_lists and self._earlier(apart := parse_query(sql, self._schema, lists=False)):
            return apart
        return query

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
        tool.named_by_author = bool(tool.name)
        tool.description = tool.description or text.description
        tool.columns = tool.columns or columns
        tool.queries.append(query)
        tool.secrets += [*(found.value for found in query.names), *answer]
        for found in query.parameters.values():
            if found.operand and found.test == "=" and (used := query.scope.field(found.operand)):
                self._used_values[used.column].append(found.value)

    def keep_secret(self, query: Query, values: Iterable[Any]) -> None:
        self._tools[query.key].secrets += values

    def name_of(self, query: Query) -> str:
        return str(self._tools[query.key].name)

    def endpoints(self) -> list[Endpoint]:
        self._assign_names()
        tools = list(self._tools.values())
        texts = [tool.description or describe(tool.queries[0], self._schema) for tool in tools]
        repeats = Counter(texts)
        stems = [next(candidate_names(tool.queries[0])) for tool in tools]
        twins = defaultdict(list)
        for tool, stem in zip(tools, stems, strict=True):
            twins[stem].append(tool)
        endpoints = []
        for tool, text, stem in zip(tools, texts, stems, strict=True):
            query = tool.queries[0]
            if not tool.description:
                text = text if repeats[text] == 1 else show_sql(query, self._schema)
                if twin := next((other for other in twins[stem] if other is not tool), None):
                    text += f" {difference(query, twin.queries[0], str(twin.name))}"
            endpoints.append(self._endpoint(tool, text))
        return endpoints

    def _claim(self, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
            raise Rejected(f"A tool's name is up to 64 letters, digits, '_' and '-', not {name!r}.")
        if name in self._taken:
            raise Rejected(f"Another tool is already named {name!r}. Choose another name.")
        self._taken.add(name)

    def _earlier(self, query: Query) -> Endpoint | None:
        return self._previous.get(_numbered(query.template, list(query.parameters)))

    def _assign_names(self) -> None:
        for tool in self._tools.values():
            for old in filter(None, map(self._earlier, tool.queries)):
                if not (tool.name or old.named_by_author or old.name in self._taken):
                    tool.name = old.name
                    self._taken.add(old.name)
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
            types = {f.type for other in tool.queries for f, n in other.names.items() if n == name}
            value_type = "number" if "number" in types else found.type
            parameters.append(
                Parameter(
                    name=name,
                    type="string" if found.list else value_type,
                    items=value_type if found.list else None,
                    description=texts[name],
                )
            )
        shape, empty = _shape(query, _result_keys(tool))
        return Endpoint(
            name=str(tool.name),
            path=str(tool.name),
            description=description,
            parameters=tuple(parameters),
            sql=query.template,
            shape=shape,
            empty=empty,
            named_by_author=tool.named_by_author,
        )


def _numbered(sql: str, parameters: list[str]) -> str:
    """SQL without its parameters' names, which another release may spell differently."""
    numbers = {f":{name}": f":{number}" for number, name in enumerate(parameters)}
    return re.sub(r":\w+", lambda found: numbers.get(found[0], found[0]), sql)


def _result_keys(tool: _Tool) -> list[str]:
    query = tool.queries[0]
    outputs = query.select.expressions
    if any(output.is_star for output in outputs):
        stems = [snake(spaced(column)) for column in tool.columns]
    else:
        stems = [
            snake(spaced(o.alias) if has_own_name(o) else label(o, query.scope)) for o in outputs
        ]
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
