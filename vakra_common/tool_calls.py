"""How a tool and its call are written for a model, for the runner and the evaluator alike."""

import hashlib
import json
import re
from typing import Any

from pydantic_core import from_json

from vakra_common.schemas import inline_refs

_LONGEST_TOOL_NAME = 64


def function_name(name: str) -> str:
    """Some published tools have names that model APIs refuse: too long, or with spaces."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _LONGEST_TOOL_NAME:
        return name
    return f"{plain[: _LONGEST_TOOL_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def chat_tool(name: str, description: str, schema: dict[str, Any]) -> dict[str, Any]:
    """A tool as a chat API takes it."""
    parameters = {"type": "object", "properties": {}, **inline_refs(schema)}
    described = {"name": function_name(name), "description": description}
    return {"type": "function", "function": {**described, "parameters": parameters}}


def parse_arguments(sent: Any) -> dict[str, Any] | str:
    """A call's arguments, or their text when they are not a JSON object that MCP can carry."""
    text = sent if isinstance(sent, str) else json.dumps(sent)
    if text.strip() in ("", "null"):  # how models call a tool with no parameters
        return {}
    try:
        arguments = json.loads(text)
        # MCP's own parser limits nesting, and the request around the arguments adds to it.
        from_json(json.dumps([[[[arguments]]]], allow_nan=False))
    except (ValueError, RecursionError):
        return text
    return arguments if isinstance(arguments, dict) else text
