"""Translate between the server's tasks, tools and results and a model's messages."""

import hashlib
import json
import re
from typing import Any

from mcp_types import Tool
from pydantic_core import from_json

from vakra_common.llm import Message

_ROLE = (
    "You answer questions from data that only your tools can reach. Call tools to get the facts; "
    "never guess. If a call fails, correct it. When you have the answer, reply with the answer "
    'alone. If the tools that you may use cannot give it, reply "I cannot answer this question."'
)
_TABLES = (
    "Table tools return a handle and a preview of three rows. Make one call at a time, and pass "
    "the handle to the next tool as data_label. The starting table:"
)
_LONGEST_TOOL_NAME = 64


def cut_middle(text: str, limit: int) -> str:
    """Keep both ends: a result's own notices often stand last."""
    if len(text) <= limit:
        return text
    tail = limit // 5
    marker = f"\n[... {len(text) - limit:,} characters cut ...]\n"
    return text[: limit - tail] + marker + text[len(text) - tail :]


def opening(task: dict[str, Any], table: str | None, limit: int) -> list[Message]:
    """The instructions, the history and the question. Policy and question are never shortened."""
    parts = [_ROLE]
    if table:
        parts.append(f"{_TABLES}\n{cut_middle(table, limit)}")
    if task["policy"]:
        parts.append(f"Tool Usage Constraint: {task['policy']}")
    return [
        {"role": "system", "content": "\n\n".join(parts)},
        *_history(task["history"] or [], limit),
        {"role": "user", "content": task["question"]},
    ]


def _history(turns: list[dict[str, Any]], limit: int) -> list[Message]:
    """The latest turns that fit in `limit` characters, each shortened so that two always do."""
    messages: list[Message] = []
    room = limit
    for kept, turn in enumerate(reversed(turns)):
        answer = turn["answer"]
        answer = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
        question, answer = cut_middle(turn["question"], limit // 5), cut_middle(answer, limit // 5)
        room -= len(question) + len(answer)
        if room < 0 and messages:
            marker = f"[... {len(turns) - kept} earlier turns cut ...]\n"
            messages[0]["content"] = marker + messages[0]["content"]
            break
        messages[:0] = [
            {"role": "user", "content": question},
            {"role": "assistant", "content": answer},
        ]
    return messages


def function_name(name: str) -> str:
    """Some published tools have names that model APIs refuse: too long, or with spaces."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if plain == name and len(name) <= _LONGEST_TOOL_NAME:
        return name
    return f"{plain[: _LONGEST_TOOL_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def function_of(tool: Tool) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {}, **tool.input_schema}
    described = {"name": function_name(tool.name), "description": tool.description or ""}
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


def text_of(message: Message) -> str:
    """What the model said, without its reasoning."""
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if isinstance(part, dict))
    said = message.get("refusal") or "" if content is None else content
    return str(said).rpartition("</think>")[2].partition("<think>")[0].strip()
