"""An upstream's tools: as the pack stores them, and how a call is passed on to it."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from domains.errors import ToolError
from domains.pack import Pack
from domains.tools.tool import Family, Schema, Tool, require_plain_object
from domains.tools.workspace import Output, Workspace
from domains.upstream.client import reply_of
from vakra_common.errors import shorten
from vakra_common.schemas import inline_refs
from vakra_common.upstream import TOOLS_DIFFER

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

Definition = dict[str, Any]  # a tool as MCP lists it

_SERVERS_OWN = ("list_tasks", "start_task", "submit_answer", "find_tools", "call_tool")
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_DEEPEST = 64
_OPENS_SCHEMA = ("patternProperties", "anyOf", "oneOf", "allOf")


@dataclass(frozen=True, eq=False, kw_only=True)
class UpstreamTool(Tool):
    """Its schema may be of any draft, or invalid, so `check` reads only names and types from it."""

    definition: Definition

    @property
    def read_only_hint(self) -> object:
        return (self.definition.get("annotations") or {}).get("readOnlyHint")

    @property
    def is_read_only(self) -> bool:
        return self.read_only_hint is True

    @cached_property
    def parameters(self) -> dict[str, Schema]:
        listed = self.schema.get("properties")
        named = listed.items() if isinstance(listed, dict) else ()
        return {name: {} for name in self.required} | {n: _outline(schema) for n, schema in named}

    @property
    def required(self) -> list[str]:
        listed = self.schema.get("required")
        return [name for name in listed if isinstance(name, str)] if type(listed) is list else []

    def takes(self, name: str) -> bool:
        return name in self.parameters or self._is_open

    def admit(self, arguments: Any) -> dict[str, Any]:
        """The upstream decides what is wrong, and fills in its own defaults."""
        require_plain_object(arguments)
        return dict(arguments)

    @cached_property
    def _is_open(self) -> bool:
        others = self.schema.get("additionalProperties", "properties" not in self.schema)
        return others is not False or any(keyword in self.schema for keyword in _OPENS_SCHEMA)

    @cached_property
    def _validator(self) -> "Validator":
        from jsonschema import Draft202012Validator

        names = {"required": self.required, "additionalProperties": self._is_open}
        return Draft202012Validator({"properties": self.parameters, **names})


def upstream_tools(family: Family, pack: Pack) -> list[Tool]:
    return [
        UpstreamTool(
            served_name(definition["name"]),
            definition.get("description") or "",
            inline_refs(definition["inputSchema"]),
            family,
            partial(_pass_on, definition["name"]),
            definition=definition,
        )
        for definition in pack.manifest.upstream_tools
    ]


def served_name(name: str) -> str:
    """A to-do server's own list_tasks must not be hidden by the control tool."""
    return f"upstream_{name}" if name in _SERVERS_OWN else name


def tool_changes(pack: Pack, listed: Iterable[Definition]) -> str | None:
    """How the upstream's tools now differ from those of the pack, if they do."""
    then, now = ({t["name"]: t for t in tools} for tools in (pack.manifest.upstream_tools, listed))
    # An import reads these from source code, so it knows nothing else of a tool.
    parts = ["inputSchema"] + ["description", "outputSchema", "annotations"] * (not pack.published)
    kept = [name for name in then if name in now]
    found = {
        "gone": [name for name in then if name not in now],
        "new, and not served": [name for name in now if name not in then],
        "changed": [n for n in kept if any(then[n].get(p) != now[n].get(p) for p in parts)],
    }
    said = "; ".join(f"{how}: {shorten(', '.join(names))}" for how, names in found.items() if names)
    verb = "import" if pack.published else "compile"
    advice = f"Agents are shown the stored list. Check --upstream, or {verb} {pack.name} again."
    return f"{TOOLS_DIFFER} since the {verb} ({said}). {advice}" if said else None


def response_value(text: str) -> Any:
    """The JSON of a response, or else its text. Many servers send a list as one block an item."""
    text = text.strip()
    try:
        first, *others = _documents(text)
    except (ValueError, RecursionError):
        return text
    value = [first, *others] if others else first
    return value if _is_shallow(value) else text


def _is_shallow(value: Any) -> bool:
    """Whether it can be walked without running out of stack."""
    level = [value]
    for _ in range(_DEEPEST):
        nested = (part for part in level if isinstance(part, dict | list))
        level = [x for part in nested for x in (part.values() if isinstance(part, dict) else part)]
    return not level


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(parse_constant=str), 0
    while position < len(text):
        value, position = decoder.raw_decode(text, position)
        if text[position : position + 1] not in ("", "\n"):
            raise ValueError("text follows")
        position += 1
        yield value


def _pass_on(name: str, workspace: Workspace, arguments: dict[str, Any]) -> Output:
    from mcp_types import CallToolResult

    if workspace.upstream is None:
        raise ToolError(
            "unavailable", f"Only the upstream can run {name}, and no trace records it."
        )
    reply = reply_of(workspace.sent or workspace.upstream.send(name, arguments))
    try:
        if "result" in reply:
            reply["result"].setdefault("content", [])
            CallToolResult.model_validate(reply["result"], by_name=False)
        size = len(json.dumps(reply, ensure_ascii=False))
    except (ValueError, RecursionError):
        raise ToolError("unavailable", "The upstream's result is not valid MCP.") from None
    if size > (limit := workspace.limits.result_characters):
        message = (
            f"The call ran, but its result has {size:,} characters, and the limit is {limit:,}."
        )
        raise ToolError("limit", message, "Narrow the request.")
    return Output(reply)


def _outline(schema: Any) -> Schema:
    """An argument's types and its default."""
    if not isinstance(schema, dict):
        return {}
    options = schema.get("anyOf") or schema.get("oneOf")
    stated = [
        option.get("type") if isinstance(option, dict) else None
        for option in (options if isinstance(options, list) else [schema])
    ]
    types = [kind for each in stated for kind in (each if isinstance(each, list) else [each])]
    types += ["null"] * (schema.get("nullable") is True)
    outline = {"default": schema["default"]} if "default" in schema else {}
    if types and all(kind in _TYPES for kind in types):
        outline["type"] = types[0] if len(types) == 1 else list(dict.fromkeys(types))
    return outline
