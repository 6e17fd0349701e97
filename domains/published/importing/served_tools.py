"""Read the tool list of a FastMCP server from its syntax tree, without running it."""

import ast
from pathlib import Path
from typing import Any

from vakra_common.errors import InputError
from vakra_common.files import read_text

_TYPES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


def read_served_tools(path: Path) -> tuple[dict[str, Any], ...]:
    try:
        functions = (n for n in ast.parse(read_text(path)).body if isinstance(n, ast.FunctionDef))
        tools = tuple(_tool(function) for function in functions if _is_tool(function))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"Cannot read the tools in {path}: {error}. Restore that file.") from error
    if not tools:
        raise InputError(f"{path} defines no tools. Restore that file.")
    return tools


def _is_tool(function: ast.FunctionDef) -> bool:
    return any(ast.unparse(mark) == "mcp.tool()" for mark in function.decorator_list)


def _tool(function: ast.FunctionDef) -> dict[str, Any]:
    parameters, defaults = function.args.args, function.args.defaults
    properties = {parameter.arg: _schema(parameter.annotation) for parameter in parameters}
    required = list(properties)[: len(parameters) - len(defaults)]
    for name, default in zip(list(properties)[len(required) :], defaults, strict=True):
        properties[name]["default"] = ast.literal_eval(default)
    schema = {"properties": properties, **({"required": required} if required else {})}
    return {
        "name": function.name,
        "description": ast.get_docstring(function) or "",
        "inputSchema": schema | {"type": "object"},
    }


def _schema(annotation: ast.expr | None) -> dict[str, Any]:
    match annotation:
        case ast.Name(name) if name in _TYPES:
            return {"type": _TYPES[name]}
        case ast.Subscript(ast.Name("List" | "list"), item):
            return {"items": _schema(item), "type": "array"}
        case ast.Subscript(ast.Name("Optional"), inner):
            return {"anyOf": [_schema(inner), {"type": "null"}]}
    raise ValueError(f"the type {ast.unparse(annotation) if annotation else None} is not known")
