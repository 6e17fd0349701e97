"""What the commands tell one another of an upstream: the MCP server that a domain's calls go to."""

import hashlib
import json
import os
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from vakra_common.errors import InputError

SERVER_VARIABLE = "VAKRA_UPSTREAM_SERVER"
AUTHORIZATION_VARIABLE = "VAKRA_UPSTREAM_AUTHORIZATION"
# What only this installation's own commands may see: no agent, and no upstream.
PRIVATE_VARIABLES = ("VAKRA_TOKEN", SERVER_VARIABLE, AUTHORIZATION_VARIABLE)
# In a call's _meta, it asks for an upstream's protocol error as a result, whose _meta then holds
# the error. An MCP client cannot otherwise tell that error from a failure of the connection.
PROTOCOL_ERROR = "vakra/protocol_error"
TOOLS_DIFFER = "The upstream's tools have changed"

_NEAR = 1_000  # characters; searching a long text whole for each of its values takes seconds

UpstreamOption = Annotated[
    str | None,
    typer.Option(
        "--upstream",
        metavar="COMMAND|URL",
        help=f"Your own MCP server, which runs the domain's tools. Default: {SERVER_VARIABLE}.",
    ),
]


def upstream_address(option: str | None) -> str | None:
    if option is not None and not option.strip():
        raise InputError("--upstream is empty. Give the command that starts a server, or its URL.")
    return (option or os.environ.get(SERVER_VARIABLE, "")).strip() or None


def result_text(result: dict[str, Any]) -> str:
    """All that an MCP tool result says, as a trace keeps it and as a model reads it."""
    text = "\n".join(map(_block_text, result["content"]))
    structured = result.get("structuredContent")
    if structured is None or (text and _restates(structured, text)):
        return text
    return "\n".join(filter(None, [text, json.dumps(structured, ensure_ascii=False)]))


def _block_text(block: dict[str, Any]) -> str:
    kind, part = block["type"], block["resource"] if block["type"] == "resource" else block
    if kind == "resource_link":
        return " ".join(filter(None, (block.get(key) for key in ("name", "uri", "description"))))
    if isinstance(part.get("text"), str):
        return str(part["text"])
    digest = hashlib.sha256(str(part.get("data") or part.get("blob")).encode()).hexdigest()
    return f"[{part.get('mimeType') or kind} sha256:{digest[:16]}]"


def _restates(structured: Any, text: str) -> bool:
    """Most servers send the same values twice, and mostly in the same order."""
    position = 0
    for value in _values(structured):
        spellings = (json.dumps(value, ensure_ascii=False), json.dumps(value), str(value))
        near = text[position : position + _NEAR + len(spellings[1])]
        if found := next((s for s in spellings if s in near), None):
            position += near.index(found)
        elif not any(spelling in text for spelling in spellings):
            return False
    return True


def _values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _values(part)
    elif value is not None:
        yield value
