"""Recover a call that the model wrote and its endpoint would not pass on.

Groq checks calls against their schemas, and Ollama parses their arguments. Each answers a faulty
call with an HTTP error that quotes it. The fault is the model's, so the error is read as its reply.
"""

import json
import re
from contextlib import suppress
from typing import Any

from vakra_common.llm_failures import error_in

UNNAMED = "unreadable_call"

_NAMESPACE = "functions."  # of every tool, in the template of OpenAI's open models
_GROQ_CODES = ("tool_use_failed", "output_parse_failed")
_OLLAMA = re.compile(r"error parsing tool call(?:: raw='(.*)', err=)?", re.DOTALL)
# As JSON, or in the Llama models' own form: <function=name>{...}</function>
_NAME = re.compile(
    r'"name"\s*:\s*"([^"]+)"[\s,}]*"(?:arguments|parameters)"\s*:'
    r"|<function=([\w.-]+)[\s>=(]*"
    r"|^\s*([\w.-]+)>?(?=\{)"
)
_NAME_IN_MESSAGE = re.compile(r"to call tool '([^']+)'|parameters for tool (\S+) did not")
_AFTER_ARGUMENTS = re.compile(r"\s*(?:$|[}),<>;])")
_KEY = re.compile(r'"(\w+)"\s*:')


def is_rejected_call(error: dict[str, Any]) -> bool:
    error = _innermost(error)
    return error.get("code") in _GROQ_CODES or bool(_OLLAMA.search(str(error.get("message"))))


def rejected_call(error: dict[str, Any], tools: list[dict[str, Any]]) -> dict[str, str]:
    """The call's name and arguments. Arguments that are not JSON stay as they were written."""
    error = _innermost(error)
    message = str(error.get("message"))
    if ollama := _OLLAMA.search(message):
        written = ollama[1] or ""  # the arguments alone
    else:
        generation = error.get("failed_generation")
        if isinstance(generation, dict):
            generation = generation.get("attempted_arguments")
        written = str(generation or "")
        if call := _named_call(written):
            return call
    # No arguments at all would be another call than the model made, and perhaps a valid one.
    arguments = written.strip() or message
    if found := _NAME_IN_MESSAGE.search(message):
        return {"name": found[1] or found[2], "arguments": arguments}
    return {"name": _only_tool_for(written, tools), "arguments": arguments}


def _innermost(error: dict[str, Any]) -> dict[str, Any]:
    """OpenRouter and LiteLLM pass a provider's own error on as text."""
    match error:
        case {"metadata": {"raw": str(text)}} | {"message": str(text)}:
            return error_in(text[text.find('{"error"') : text.rfind("}") + 1]) or error
    return error


def _named_call(written: str) -> dict[str, str] | None:
    with suppress(ValueError, RecursionError):
        match json.loads(written):
            case {"name": str(name), **rest} if rest.keys() <= {"arguments"}:
                arguments = _arguments(json.dumps(rest.get("arguments", {}), ensure_ascii=False))
                return {"name": name.removeprefix(_NAMESPACE), "arguments": arguments}
    if found := _NAME.search(written):
        name = found[found.lastindex or 0].removeprefix(_NAMESPACE)
        return {"name": name, "arguments": _arguments(written[found.end() :])}
    return None


def _arguments(text: str) -> str:
    """The JSON value that the text starts with, if only the end of the call follows it."""
    text = text.strip()
    try:
        value, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return text.removesuffix("</function>")
    if not _AFTER_ARGUMENTS.match(text, end):
        return text
    return value if isinstance(value, str) else text[:end]


def _only_tool_for(arguments: str, tools: list[dict[str, Any]]) -> str:
    """The one tool that takes these arguments' names and needs no others."""
    names = set(_KEY.findall(arguments))
    fitting = [
        function["name"]
        for function in (tool["function"] for tool in tools)
        if names
        and names <= set(function["parameters"].get("properties", ()))
        and names >= set(function["parameters"].get("required", ()))
    ]
    return str(fitting[0]) if len(fitting) == 1 else UNNAMED
