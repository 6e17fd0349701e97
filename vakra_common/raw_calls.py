"""Let a malformed tool call through the MCP SDK, which would refuse it before any handler ran."""

import json
from dataclasses import replace
from typing import Any

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp_types import CallToolRequestParams

RAW_ARGUMENTS = "vakra/raw_arguments"  # in _meta: arguments that are not an object

Context = ServerRequestContext[Any, Any]


async def admit_malformed_calls(ctx: Context, call_next: CallNext) -> HandlerResult:
    """A server's middleware. Attribution needs these calls recorded."""
    if ctx.method == "tools/call":
        params = dict(ctx.params or {})
        name, arguments = params.get("name"), params.get("arguments")
        if not isinstance(name, str):
            params["name"] = "" if name is None else json.dumps(name)
        if ctx.meta is None:
            params.pop("_meta", None)  # absent or malformed
        if params != ctx.params:
            ctx = replace(ctx, params=params)
        if not isinstance(arguments, dict | None):
            meta: Any = {**(ctx.meta or {}), RAW_ARGUMENTS: arguments}
            ctx = replace(ctx, params={**params, "arguments": {}}, meta=meta)
    return await call_next(ctx)


def arguments_as_sent(ctx: Context, params: CallToolRequestParams) -> Any:
    meta: dict[str, Any] = {**(ctx.meta or {})}
    return meta.get(RAW_ARGUMENTS, params.arguments or {})
