"""Read the calls that a model asked for out of its messages, which may have any shape."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from domains.errors import ToolError
from domains.limits import check_argument_size
from domains.values import fold
from vakra_common.errors import shorten
from vakra_common.replies import text_of
from vakra_common.tool_calls import function_name, parse_arguments

START_TASK, SUBMIT_ANSWER, FIND_TOOLS = "start_task", "submit_answer", "find_tools"

_CALL_TOOL = "call_tool"
_CONTROL_TOOLS = ("list_tasks", START_TASK, SUBMIT_ANSWER, FIND_TOOLS)
_PREFIX_END = re.compile(r"^|(?<=[_.:/-])")
_USUAL_PREFIX = re.compile(r"^mcp__.+?__")


class AskedCall(NamedTuple):
    tool: str
    arguments: Any  # text, if they are not a JSON object


def asked_calls(
    messages: Sequence[Any], question: str, tools: Collection[str], arrived: Sequence[str]
) -> list[AskedCall]:
    """This task's calls, as the server would have named them. Control calls are left out.

    `arrived` has the tool of each recorded call.
    """
    written = [call for message in from_question(messages, question) for call in calls_in(message)]
    if not written:
        return []
    spellings = {function_name(name): name for name in (*tools, *arrived)}
    prefix = _client_prefix([call.tool for call in written], [*arrived, _CALL_TOOL])
    calls: list[AskedCall] = []
    for name, arguments in written:
        name = _USUAL_PREFIX.sub("", name) if prefix is None else name.removeprefix(prefix)
        call = _unwrapped(AskedCall(spellings.get(name, name), arguments))
        if call.tool == START_TASK:
            calls.clear()  # one conversation can play several tasks
        elif call.tool not in _CONTROL_TOOLS:
            calls.append(AskedCall(shorten(call.tool), _comparable(call.arguments)))
    return calls


def from_question(messages: Sequence[Any], question: str) -> Sequence[Any]:
    """What comes before the question is an earlier turn or a worked example."""
    for index, message in enumerate(messages):
        is_users = isinstance(message, dict) and message.get("role") == "user"
        if is_users and fold(question) in fold(text_of(message)):
            return messages[index:]
    return messages


def calls_in(message: Any) -> Iterator[AskedCall]:
    match message:
        case {"role": "assistant", "tool_calls": [_, *_] as calls}:
            functions = [call.get("function") for call in calls if isinstance(call, dict)]
        case {"role": "assistant", "function_call": function}:
            functions = [function]
        case {"type": "function_call"}:  # an item of the Responses API
            functions = [message]
        case _:
            functions = []
    for function in functions:
        if isinstance(function, dict) and isinstance(function.get("name"), str):
            yield AskedCall(function["name"], parse_arguments(function.get("arguments")))


def _client_prefix(written: Sequence[str], arrived: Sequence[str]) -> str | None:
    """What the client puts before every tool's name, or None if no call shows it."""
    recorded = Counter(arrived)
    explained: Counter[str] = Counter()
    for name, count in Counter(map(shorten, written)).items():
        for end in _PREFIX_END.finditer(name):
            explained[name[: end.start()]] += min(count, recorded[name[end.start() :]])
    return max(+explained, key=lambda prefix: (explained[prefix], -len(prefix)), default=None)


def _unwrapped(call: AskedCall) -> AskedCall:
    match call.arguments:
        case {"name": str(name), **rest} if call.tool == _CALL_TOOL:
            return AskedCall(name, {} if rest.get("arguments") is None else rest["arguments"])
    return call


def _comparable(arguments: Any) -> Any:
    try:
        check_argument_size(arguments)
    except ToolError as error:
        return error.message
    return arguments
