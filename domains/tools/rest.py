"""REST tools: every endpoint is a row of data, run by this one executor."""

import copy
import json
from collections.abc import Sequence
from itertools import islice
from typing import Any

from domains.errors import ToolError, invalid_value
from domains.limits import cut_notice, take_rows
from domains.model import (
    Binding,
    Cell,
    Each,
    Endpoint,
    Fields,
    Items,
    Joined,
    Parameter,
    Position,
    Shape,
    WholeRow,
)
from domains.pack import Pack
from domains.sqlite.database import Database, Values
from domains.tools.tool import Family, Tool
from domains.tools.workspace import Output, Workspace
from domains.values import decode_text
from vakra_common.errors import shorten

REPEATED_PLACEHOLDER = "?*"  # in SQL: one ? for each item of a comma-separated argument


def rest_tools(family: Family, pack: Pack) -> list[Tool]:
    return [_tool(family, endpoint, published=pack.published) for endpoint in pack.endpoints]


def _tool(family: Family, endpoint: Endpoint, *, published: bool) -> Tool:
    schema = {
        "type": "object",
        "properties": {parameter.name: _schema(parameter) for parameter in endpoint.parameters},
        "required": [parameter.name for parameter in endpoint.parameters if parameter.required],
    }
    return Tool(
        endpoint.name,
        endpoint.description,
        schema,
        family,
        lambda workspace, arguments: _run(endpoint, workspace, arguments),
        endpoint=endpoint,
        ignores_unknown=published,
        unlisted={  # a URL can give a list only as text
            p.name: {"anyOf": [_schema(p), {"type": "string"}]}
            for p in endpoint.parameters
            if p.items
        },
    )


def _schema(parameter: Parameter) -> dict[str, Any]:
    if parameter.items:
        items = {"type": parameter.items}
        return {"type": "array", "items": items, "description": parameter.description}
    return {"type": parameter.type, "description": parameter.description}


def _run(endpoint: Endpoint, workspace: Workspace, arguments: dict[str, Any]) -> Output:
    if endpoint.problem:
        raise ToolError("unavailable", f"{endpoint.name} cannot run: {endpoint.problem}")
    with workspace.database().cursor(*_statement(endpoint, arguments)) as cursor:
        names = [column[0] for column in cursor.description or ()]
        needed = cursor if _reads_all_rows(endpoint.shape) else islice(cursor, 1)
        rows, cut = take_rows(needed, workspace.limits.result_characters)
    if not rows:
        return Output(copy.deepcopy(endpoint.empty))
    try:
        value = _lay_out(endpoint.shape, rows, names)
    except IndexError as error:
        message = f"{endpoint.name} cannot run: it reads a cell that its SQL does not return."
        raise ToolError("unavailable", message) from error
    return Output({**value, **cut_notice(len(rows))} if cut else value, cut=cut)


def sql_problem(endpoint: Endpoint, database: Database) -> str | None:
    """Why an endpoint's SQL cannot run on this database. It is compiled, and reads no rows."""
    sql = endpoint.sql.replace(REPEATED_PLACEHOLDER, "?")
    bindings = endpoint.bindings or ()
    count = sql.count("?") if any(binding.split for binding in bindings) else len(bindings)
    try:
        database.rows(f"EXPLAIN {sql}", [None] * count)
    except ToolError as error:
        return error.message
    return None


def _statement(endpoint: Endpoint, arguments: dict[str, Any]) -> tuple[str, Values]:
    values: dict[str, Any] = {}
    for parameter in endpoint.parameters:
        value: Any = arguments.get(parameter.name, parameter.default)
        if parameter.items:
            if not isinstance(value := decode_text(value), list):
                raise invalid_value(
                    f'{parameter.name} must be a list, such as ["a", "b"] or [1, 2].'
                )
            value = json.dumps(value)
        is_number = parameter.type == "number" and value is not None
        values[parameter.name] = float(value) if is_number else value
    if endpoint.bindings is None:
        return endpoint.sql, values
    sql = endpoint.sql
    bound: list[Any] = []
    for binding in endpoint.bindings:
        if binding.parameter is None:
            bound.append(binding.template.format_map(values))
        elif binding.split:
            items = _split(endpoint, binding, values[binding.parameter] or "")
            sql = sql.replace(REPEATED_PLACEHOLDER, ",".join("?" * len(items)), 1)
            bound += items
        else:
            bound.append(values[binding.parameter])
    return sql, bound


def _split(endpoint: Endpoint, binding: Binding, text: str) -> list[Any]:
    items = text.split(",")
    needed = endpoint.sql.count("?") - len(endpoint.bindings or ()) + 1
    if REPEATED_PLACEHOLDER not in endpoint.sql and len(items) != needed:
        raise invalid_value(f"{binding.parameter} must hold {needed} comma-separated values.")
    try:
        return [int(item) if binding.split == "integer" else item for item in items]
    except ValueError as error:
        message = f"{binding.parameter} must hold comma-separated integers, not {shorten(text)!r}."
        raise invalid_value(message) from error


def _lay_out(
    shape: Shape, rows: Sequence[Sequence[Any]], names: Sequence[str] = (), current: int = 0
) -> Any:
    """Fill a shape from at least one row. A cell that is not there raises IndexError."""
    match shape:
        case Cell():
            value = rows[current if shape.row is None else shape.row][shape.column]
            return shape.if_null if value is None else value
        case WholeRow():
            row = rows[current]
            return dict(zip(names, row, strict=True)) if shape.named else list(row)
        case Position():
            return shape.first + current
        case Joined():
            parts = [
                part if isinstance(part, str) else _lay_out(part, rows, names, current)
                for part in shape.parts
            ]
            return None if None in parts else "".join(map(str, parts))
        case Each():
            return [
                _lay_out(shape.item, rows, names, index)
                for index in range(len(rows))[shape.start : shape.stop]
                if shape.skip_null is None or rows[index][shape.skip_null] is not None
            ]
        case Items():
            return [_lay_out(item, rows, names, current) for item in shape.items]
        case Fields():
            return {key: _lay_out(part, rows, names, current) for key, part in shape.fields.items()}


def _reads_all_rows(shape: Shape | str) -> bool:
    match shape:
        case Cell():
            return bool(shape.row)
        case Joined():
            return any(map(_reads_all_rows, shape.parts))
        case Items():
            return any(map(_reads_all_rows, shape.items))
        case Fields():
            return any(map(_reads_all_rows, shape.fields.values()))
    return isinstance(shape, Each)
