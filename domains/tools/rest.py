"""REST tools: every endpoint is a row of data, run by this one executor."""

import copy
from itertools import islice
from typing import Any

from domains.errors import ToolError, invalid_value
from domains.limits import cut_notice, take_rows
from domains.model import Binding, Endpoint
from domains.shapes import lay_out, reads_all_rows
from domains.sqlite.database import Database, Values
from domains.tools.tool import Output, Tool
from domains.tools.workspace import Workspace
from vakra_common.errors import shorten

REPEATED_PLACEHOLDER = "?*"  # in SQL: one ? for each item of a comma-separated argument


def rest_tool(endpoint: Endpoint, *, published: bool) -> Tool:
    schema = {
        "type": "object",
        "properties": {
            parameter.name: {"type": parameter.type, "description": parameter.description}
            for parameter in endpoint.parameters
        },
        "required": [parameter.name for parameter in endpoint.parameters if parameter.required],
    }
    return Tool(
        endpoint.name,
        endpoint.description,
        schema,
        "rest",
        lambda workspace, arguments: _run(endpoint, workspace, arguments),
        endpoint=endpoint,
        ignores_unknown=published,
    )


def _run(endpoint: Endpoint, workspace: Workspace, arguments: dict[str, Any]) -> Output:
    if endpoint.problem:
        raise ToolError("unavailable", f"{endpoint.name} cannot run: {endpoint.problem}")
    domain = workspace.domain
    with domain.database.cursor(*_statement(endpoint, arguments)) as cursor:
        names = [column[0] for column in cursor.description or ()]
        needed = cursor if reads_all_rows(endpoint.shape) else islice(cursor, 1)
        rows, cut = take_rows(needed, domain.limits.result_characters)
    if not rows:
        return Output(copy.deepcopy(endpoint.empty))
    try:
        value = lay_out(endpoint.shape, rows, names)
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
