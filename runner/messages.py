"""Translate between the server's tasks, tools and results and a model's messages."""

import hashlib
import json
import re
from collections.abc import Callable
from typing import Any

from mcp_types import Tool
from pydantic_core import from_json

from vakra_common.excerpts import cut_middle, latest_turns
from vakra_common.llm import Message
from vakra_common.schemas import inline_refs

Function = dict[str, Any]  # a call's name and arguments

_LONGEST_TOOL_NAME = 64


def opening(task: dict[str, Any], table: str | None, limit: int) -> list[Message]:
    """The earlier turns, and then the server's prompt, which is never shortened."""
    messages: list[Message] = []
    for question, answer in latest_turns(task["history"], limit):
        messages += [
            {"role": "user", "content": question},
            {"role": "assistant", "content": answer},
        ]
    opened = f"\n\nThe starting table is already open:\n{cut_middle(table, limit)}" if table else ""
    return [*messages, {"role": "user", "content": task["prompt"] + opened}]


def function_name(name: str) -> str:
    """Some published tools have names that model APIs refuse: too long, or with spaces."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _LONGEST_TOOL_NAME:
        return name
    return f"{plain[: _LONGEST_TOOL_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def function_of(tool: Tool) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}, **inline_refs(tool.input_schema)}
    described = {"name": function_name(tool.name), "description": tool.description or ""}
    return {"type": "function", "function": {**described, "parameters": parameters}}


def with_functions(message: Message, change: Callable[[Function], Function]) -> Message:
    """A copy of the message in which the function of each call is changed."""
    calls = message.get("tool_calls") or ()
    changed = [call | {"function": change(call["function"])} for call in calls]
    return message | {"tool_calls": changed} if changed else message


def sendable(function: Function) -> Function:
    """Endpoints refuse a conversation with an odd name, or with arguments that are not JSON.

    The model's fault would then pass for the provider's.
    """
    arguments = parse_arguments(function.get("arguments"))
    mended = {} if arguments and isinstance(arguments, dict) else {"arguments": "{}"}
    return function | {"name": function_name(str(function.get("name")))} | mended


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
