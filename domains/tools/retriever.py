"""The retriever tool: a search of one Chroma collection."""

from functools import partial
from typing import Any

from domains.errors import ToolError, invalid_value
from domains.limits import cut_notice, take_rows
from domains.model import Retriever
from domains.pack import Pack
from domains.tools.tool import Family, Schema, Tool
from domains.tools.workspace import Output, Workspace
from vakra_common.errors import InputError

MAX_PASSAGES = 1_000

_PUBLISHED_SCHEMA: Schema = {
    "type": "object",
    "properties": {
        "question": {"type": "string", "title": "Question"},
        "n_results": {"type": "integer", "title": "N Results", "default": 10},
    },
    "required": ["question"],
}
_NATIVE_SCHEMA: Schema = {
    **_PUBLISHED_SCHEMA,
    "properties": {
        "question": {"type": "string", "description": "What to look for, in plain words."},
        "n_results": {"type": "integer", "description": "How many passages.", "default": 10},
    },
}


def retriever_tools(family: Family, pack: Pack) -> list[Tool]:
    schema = _PUBLISHED_SCHEMA if pack.published else _NATIVE_SCHEMA
    return [
        Tool(
            r.name,
            r.description,
            schema,
            family,
            partial(_search, r),
            ignores_unknown=pack.published,
        )
        for r in pack.manifest.retrievers
    ]


def _search(retriever: Retriever, workspace: Workspace, arguments: dict[str, Any]) -> Output:
    count = arguments["n_results"]
    if not 1 <= count <= MAX_PASSAGES:
        raise invalid_value(f"n_results must be from 1 to {MAX_PASSAGES}.")
    try:
        passages = workspace.index().search(retriever.collection, arguments["question"], count)
    except InputError as error:
        raise ToolError("unavailable", str(error)) from error
    texts, cut = take_rows(([p["text"]] for p in passages), workspace.limits.result_characters)
    results = [{**p, "text": text} for p, (text,) in zip(passages, texts, strict=False)]
    return Output({"results": results, **(cut_notice(len(results)) if cut else {})}, cut=cut)
