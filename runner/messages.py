"""Translate between the server's tasks, tools and results and a model's messages."""

import json
from collections.abc import Callable
from typing import Any

from mcp_types import Tool

from vakra_common.excerpts import cut_middle, latest_turns
from vakra_common.llm import Message
from vakra_common.repairs import GivenCall
from vakra_common.tool_calls import chat_tool, function_name, parse_arguments

Function = dict[str, Any]  # a call's name and arguments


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


def function_for(call: GivenCall) -> Function:
    """As the model would have written it. Arguments that were not JSON stay as they came."""
    given = call.arguments
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    return {"name": call.tool, "arguments": text}


def function_of(tool: Tool) -> dict[str, Any]:
    return chat_tool(tool.name, tool.description or "", tool.input_schema)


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
