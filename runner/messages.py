"""Translate between the server's tasks, tools and results and a model's messages."""

import json
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from mcp_types import CallToolResult, Tool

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


def media_of(result: CallToolResult) -> list[dict[str, Any]]:
    """An upstream's images, sound and other files, as parts of a chat message."""
    parts: list[dict[str, Any]] = []
    for block in result.content:
        own = block.resource if block.type == "resource" else block
        data = getattr(own, "data", None) or getattr(own, "blob", None)
        kind = getattr(own, "mime_type", None) or ""
        url = f"data:{kind};base64,{data}"
        if data and kind.startswith("image/"):
            parts.append({"type": "image_url", "image_url": {"url": url}})
        elif data and kind.startswith("audio/"):
            format = "mp3" if kind == "audio/mpeg" else kind.partition("/")[2].removeprefix("x-")
            parts.append({"type": "input_audio", "input_audio": {"data": data, "format": format}})
        elif data and kind == "application/pdf":
            parts.append({"type": "file", "file": {"filename": "result.pdf", "file_data": url}})
    return parts


def with_media(messages: list[Message], media: dict[str, list[dict[str, Any]]]) -> list[Message]:
    """A tool's message takes only text, so the rest follows the results in a message of its own."""
    sent, parts = [], []
    for message, following in zip_longest(messages, messages[1:]):
        sent.append(message)
        parts += media.get(message.get("tool_call_id", ""), [])
        if parts and not (following and following["role"] == "tool"):
            lead = {"type": "text", "text": "These belong to the results above."}
            sent.append({"role": "user", "content": [lead, *parts]})
            parts = []
    return sent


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
