"""Run the calls of gold or of a prediction file, which no server has checked."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from domains.model import Call
from domains.toolbox import Result, Toolbox
from domains.tools.tool import Schema, Tool

_ADDED_BY_CLIENTS = ("args", "config", "kwargs")
_OLDER_ARGUMENTS = {
    "data_source": "data_label",
    "data_source_1": "data_label_1",
    "data_source_2": "data_label_2",
    "query": "question",
}
_OLDER_RETRIEVER = "retriever_clapnq_"


@dataclass(frozen=True)
class Step:
    """A call as it ran: the tool's current name, coerced arguments and real handles."""

    name: str
    arguments: Any
    tool: Tool | None  # None: there is no such tool
    result: Result


def replay(toolbox: Toolbox, calls: Iterable[Call]) -> list[Step]:
    """One step for each call. A call that names its passages is given those, with no search."""
    steps: list[Step] = []
    labelled: dict[str, Result] = {}
    for call in calls:
        name = resolve_name(call.name, toolbox)
        tool = toolbox.tools.get(name)
        arguments = call.arguments
        if tool and isinstance(arguments, dict):
            arguments = _prepare(tool, arguments, labelled)
        if call.passages:
            value = {"results": [passage.model_dump() for passage in call.passages]}
            result = Result(json.dumps(value), value)
        else:
            result = toolbox.call(name, arguments)
        if call.label:
            labelled[call.label] = result
        steps.append(Step(name, arguments, tool, result))
    return steps


def resolve_name(name: str, toolbox: Toolbox) -> str:
    """The listed tool that an older, prefixed or lower-cased name means, or else that name."""
    if name in toolbox.tools:
        return name
    current = toolbox.domain.pack.manifest.aliases.get(name) or name.rpartition("_v1_")[0] or name
    current = current.replace(_OLDER_RETRIEVER, "query_")
    if current in toolbox.tools:
        return current
    domain = toolbox.domain.pack.name.casefold()
    folded = current.casefold()
    # Only a client's prefix is dropped: "do_not_get_x" is not a way to call "get_x".
    prefix_ends = (f"{domain}_", "__", ".", "/", ":")
    matches = [
        listed
        for listed in toolbox.tools
        if folded == listed.casefold()
        or folded.endswith(tuple(end + listed.casefold() for end in prefix_ends))
    ]
    return matches[0] if len(matches) == 1 else name


def _prepare(tool: Tool, given: dict[str, Any], labelled: dict[str, Result]) -> dict[str, Any]:
    arguments = {}
    for name, value in given.items():
        if name not in tool.parameters:
            if name in _ADDED_BY_CLIENTS or (name in tool.fixed and tool.fixed[name] == value):
                continue
            if _OLDER_ARGUMENTS.get(name) in tool.parameters:
                name = _OLDER_ARGUMENTS[name]
        if tool.family == "table":
            value = _follow_reference(name, value, labelled)
        arguments[name] = _coerce(value, tool.parameters.get(name, {}))
    return arguments


def _follow_reference(name: str, value: Any, labelled: dict[str, Result]) -> Any:
    if not isinstance(value, str):
        return value
    wants_table = name.startswith("data_label")
    label = value.strip("$").removesuffix(".data_path")
    # A bare word is a reference only where a plain string could not be meant.
    if label in labelled and (wants_table or value != label or name not in ("value", "key_name")):
        result = labelled[label]
        return result.value["handle"] if result.table and wants_table else _content(result)
    return value


def _content(result: Result) -> Any:
    """A result as an argument: a table stands for its first column."""
    return [row[0] for row in result.table.rows()] if result.table else result.value


def _coerce(value: Any, schema: Schema) -> Any:
    """Bring a value to a type that the schema takes, if it is not of one and nothing is lost."""
    types = {option.get("type") for option in schema.get("anyOf", [schema])}
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if isinstance(value, str) and "string" not in types and None not in types:
        try:
            decoded = json.loads(value.lower() if "boolean" in types else value.strip())
        except (ValueError, RecursionError):
            decoded = int(value) if value.isascii() and value.isdigit() else value
        if not isinstance(decoded, str):
            return _coerce(decoded, schema)
    if is_number and "string" in types and not types & {"integer", "number"}:
        return str(value)
    if isinstance(value, list) and len(value) == 1 and not types & {"array", None}:
        return _coerce(value[0], schema)
    if types - {"null", "object"} == {"array"} and not isinstance(value, list | dict | None):
        return [value]
    return value
