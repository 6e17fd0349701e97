"""REST tools: every endpoint is a row of data, run by this one executor."""

import copy
from itertools import islice
from typing import Any

from domains.database import Values
from domains.errors import ToolError
from domains.limits import cut_notice, take_rows
from domains.model import Endpoint
from domains.shapes import lay_out, reads_all_rows
from domains.tools.tool import Output, Tool
from domains.tools.workspace import Workspace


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
        ignores_unknown=published,
    )


def _run(endpoint: Endpoint, workspace: Workspace, arguments: dict[str, Any]) -> Output:
    if endpoint.problem:
        raise ToolError("unavailable", f"{endpoint.name} cannot run: {endpoint.problem}")
    domain = workspace.domain
    with domain.database.cursor(endpoint.sql, _bind(endpoint, arguments)) as cursor:
        needed = cursor if reads_all_rows(endpoint.shape) else islice(cursor, 1)
        rows, cut = take_rows(needed, domain.limits.result_characters)
    if not rows:
        return Output(copy.deepcopy(endpoint.empty))
    try:
        value = lay_out(endpoint.shape, rows)
    except IndexError as error:
        message = f"{endpoint.name} cannot run: it reads a cell that its SQL does not return."
        raise ToolError("unavailable", message) from error
    return Output({**value, **cut_notice(len(rows))} if cut else value, cut=cut)


def _bind(endpoint: Endpoint, arguments: dict[str, Any]) -> Values:
    values = {}
    for parameter in endpoint.parameters:
        value: Any = arguments.get(parameter.name, parameter.default)
        is_number = parameter.type == "number" and value is not None
        values[parameter.name] = float(value) if is_number else value
    if endpoint.bindings is None:
        return values
    return [
        values[binding.parameter] if binding.parameter else binding.template.format_map(values)
        for binding in endpoint.bindings
    ]
