"""Run the calls of gold or of a prediction file, which no server has checked."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from domains.errors import ToolError
from domains.model import Call
from domains.toolbox import Result, Toolbox
from domains.tools.tool import Schema, Tool
from domains.tools.upstream import response_value

SET_UP_CALLS = ("get_data", "initialize_active_data")

_ADDED_BY_CLIENTS = ("args", "config", "kwargs")
_OLDER_ARGUMENTS = {
    "data_source": "data_label",
    "data_source_1": "data_label_1",
    "data_source_2": "data_label_2",
    "query": "question",
}
_OLDER_RETRIEVER = "retriever_clapnq_"
_HANDLE_PREFIXES = {
    "retrieved": (*SET_UP_CALLS, "retrieve_data"),
    "filtered": ("filter_data", "select_data_"),
    "sorted": ("sort_data",),
    "transformed": ("transform_data",),
    "concatenated": ("concatenate_data",),
}
_RETRIEVED = re.compile(r"retrieved_.*_(\d{1,6})")
_INTEGER = re.compile(r"\s*[+-]?[0-9]+\s*")


@dataclass(frozen=True, eq=False)
class ReplayedCall:
    """A call as it ran: the tool's current name, coerced arguments and real handles."""

    name: str
    arguments: Any
    tool: Tool | None  # None: there is no such tool
    result: Result


def replay(toolbox: Toolbox, calls: Iterable[Call]) -> list[ReplayedCall]:
    """One step for each call. A call that names its passages or its response is given those.

    Where the calls rely on a `get_data` that their harness made, it is run too, and is no step.
    """
    calls = list(calls)
    steps: list[ReplayedCall] = []
    labelled: dict[str, Result] = {}
    if _relies_on_harness(toolbox, calls):
        labelled["starting_table_var"] = toolbox.call("get_data", {})
    for call in calls:
        name = resolve_name(call.name, toolbox)
        tool = toolbox.tools.get(name)
        arguments = {} if call.name == "initialize_active_data" else call.arguments
        if tool and tool.gives != "content" and isinstance(arguments, dict):
            arguments = _prepare(tool, arguments, labelled)
        if call.passages:
            value = {"results": [passage.model_dump() for passage in call.passages]}
            result = Result(json.dumps(value), value)
        elif call.response is not None:
            result = Result(call.response, response_value(call.response))
        else:
            result = toolbox.call(name, arguments)
        if call.label:
            labelled[call.label] = result
        steps.append(ReplayedCall(name, arguments, tool, result))
    return steps


def current_name(name: str) -> str:
    return name.replace(_OLDER_RETRIEVER, "query_")


def resolve_name(name: str, toolbox: Toolbox) -> str:
    """The listed tool that an older, prefixed or lower-cased name means, or else that name."""
    if name in toolbox.tools:
        return name
    pack = toolbox.domain.pack
    listed = {tool: tool for tool in toolbox.tools}
    aliases = {**pack.manifest.aliases, "initialize_active_data": "get_data"}
    meanings = {old: new for old, new in aliases.items() if new in listed} | listed
    current = current_name(name)
    # Only a client's prefix is dropped: "do_not_get_x" is not a way to call "get_x".
    prefix_ends = (f"{pack.name}_", "__", ".", "/", ":")
    for spelling in dict.fromkeys((current, current.rpartition("_v1_")[0])):
        if spelling in meanings:
            return meanings[spelling]
        for fold in (str, str.casefold):
            matches = {
                tool
                for known, tool in meanings.items()
                if fold(spelling) == fold(known)
                or fold(spelling).endswith(tuple(fold(end + known) for end in prefix_ends))
            }
            if matches:
                return matches.pop() if len(matches) == 1 else name
    return name


def handle_prefix(tool: str) -> str | None:
    """How the handles that a table tool makes begin, or None if it makes no table."""
    return next((key for key, names in _HANDLE_PREFIXES.items() if tool.startswith(names)), None)


def _relies_on_harness(toolbox: Toolbox, calls: Sequence[Call]) -> bool:
    """Whether a call uses a starting table, or a handle's number, that no earlier call gave."""
    if toolbox.universe is None:
        return False
    retrieved = 0
    for call in calls:
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        for name, value in arguments.items():
            if _OLDER_ARGUMENTS.get(name, name).startswith("data_label"):
                handle = _RETRIEVED.fullmatch(str(value))
                number = int(handle[1]) if handle else 0
                if not retrieved or number == retrieved + 1:
                    return True
        if coerce(arguments.get("reset_handles"), {"type": "boolean"}) is True:
            break  # no later handle can be the harness's
        retrieved += handle_prefix(resolve_name(call.name, toolbox)) == "retrieved"
    return False


def _prepare(tool: Tool, given: dict[str, Any], labelled: dict[str, Result]) -> dict[str, Any]:
    arguments = {}
    for name, value in given.items():
        if name == "input_value" and isinstance(value, str) and value in labelled:
            value = f"${value}$"
        if name not in tool.parameters:
            if name in _ADDED_BY_CLIENTS or (name in tool.fixed and tool.fixed[name] == value):
                continue
            name = _current_argument(name, tool, given)
        value = _follow_reference(tool, name, value, labelled)
        arguments[name] = coerce(value, tool.accepted.get(name, {}))
    return arguments


def _current_argument(name: str, tool: Tool, given: dict[str, Any]) -> str:
    missing = [required for required in tool.required if required not in given]
    if name == "input_value" and tool.gives == "table" and len(missing) == 1:
        return missing[0]
    current = _OLDER_ARGUMENTS.get(name, name)
    return current if current in missing else name


def _follow_reference(tool: Tool, name: str, value: Any, labelled: dict[str, Result]) -> Any:
    if isinstance(value, list) and labelled and tool.operation == "calculate":
        return [_follow_reference(tool, name, item, labelled) for item in value]
    if not isinstance(value, str):
        return value
    is_marked = value.startswith("$") and value.endswith("$")
    result = labelled.get(value[1:-1].removesuffix(".data_path") if is_marked else value)
    if result is None or result.error:
        return value
    if name.startswith("data_label"):
        return result.value["handle"] if result.table else value
    # A bare word is a reference only where a plain string could not be meant.
    if not is_marked and _types(tool.parameters.get(name, {})) & {"string", None}:
        return value
    try:
        return _content(result)
    except ToolError:
        return value


def _content(result: Result) -> Any:
    """A result as an argument: a table stands for its first column, a lone field for its value."""
    if result.table:
        return [row[0] for row in result.table.rows()]
    if isinstance(result.value, dict) and len(result.value) == 1:
        return next(iter(result.value.values()))
    return result.value


def _types(schema: Schema) -> set[str | None]:
    return {option.get("type") for option in schema.get("anyOf", [schema])}


def coerce(value: Any, schema: Schema) -> Any:
    """Bring a value to a type that the schema takes, if it is not of one and nothing is lost."""
    types = _types(schema)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if isinstance(value, str) and not types & {"string", None}:
        decoded = _decode(value.lower() if "boolean" in types else value)
        if not isinstance(decoded, str):
            return coerce(decoded, schema)
    if is_number and "string" in types and not types & {"integer", "number"}:
        return str(value)
    if is_number and types == {"boolean"} and value in (0, 1):
        return bool(value)
    if isinstance(value, list) and len(value) == 1 and not types & {"array", None}:
        return coerce(value[0], schema)
    if types - {"null", "object"} == {"array"} and not isinstance(value, list | dict | None):
        value = [value]
    if isinstance(value, list):
        options = schema.get("anyOf", [schema])
        items: Schema = next((option["items"] for option in options if "items" in option), {})
        return [item if isinstance(item, list) else coerce(item, items) for item in value]
    return value


def _decode(text: str) -> Any:
    """The number, such as "02" or ".5", or the JSON that a text spells, or else that text."""
    try:
        number = int(text) if _INTEGER.fullmatch(text) else float(text)
    except ValueError:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text
    return number if isinstance(number, int) or math.isfinite(number) else text
