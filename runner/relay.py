"""Give each episode of a user's agent an MCP address that serves its task's tools and no others.

The agent never holds the server's own address or token, so it cannot reach a control tool. And
since every call passes through here, a failure of the server is told from one of the agent.
"""

import secrets
import socket
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version

import anyio
import mcp_types as types
import uvicorn
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from runner.messages import function_of
from runner.server import RemoteEpisode
from vakra_common.raw_calls import Context, admit_malformed_calls, arguments_as_sent
from vakra_common.tool_calls import parse_arguments
from vakra_common.upstream import PROTOCOL_ERROR

_ROUTE = "vakra.route"  # in a request's scope


@dataclass
class Route:
    """The way to one episode."""

    url: str
    episode: RemoteEpisode
    playing: anyio.CancelScope = field(default_factory=anyio.CancelScope)  # ended by a `failure`
    failure: Exception | None = None  # of the server, or of the connection to it
    waiting_since: list[float] = field(default_factory=list)  # of each call that has no reply yet
    calls: dict[object, anyio.CancelScope] = field(default_factory=dict)  # those, by request id

    def tools(self) -> dict[str, types.Tool]:
        """By their own names, each as the baseline would show it to a model."""
        tools = {}
        for tool in self.episode.tools:
            function = function_of(tool)["function"]
            shown = {"name": function["name"], "input_schema": function["parameters"]}
            tools[tool.name] = tool.model_copy(update=shown)
        return tools


class Relay:
    def __init__(self, port: int) -> None:
        self._port = port
        self._routes: dict[str, Route] = {}
        server: Server[None] = Server(
            "vakra",
            version=version("vakra-mcp"),
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
        )
        server.get_tool_input_schema = lambda name: None
        server.middleware = [admit_malformed_calls, _pass_on_cancellation]
        # The address names the episode, so an agent may open as many sessions as it likes.
        self.transport = StreamableHTTPSessionManager(
            server, json_response=True, json_cancel_on_disconnect=True, stateless=True
        )

    @contextmanager
    def route_to(self, episode: RemoteEpisode) -> Iterator[Route]:
        path = f"/{secrets.token_hex(16)}/mcp"  # no other user or web page can guess it
        self._routes[path] = Route(f"http://127.0.0.1:{self._port}{path}", episode)
        try:
            yield self._routes[path]
        finally:
            del self._routes[path]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if route := self._routes.get(scope["path"].rstrip("/")):
            await self.transport.handle_request({**scope, _ROUTE: route}, receive, send)
        else:
            error = "No episode is open at this address. Use the address of the current task."
            await JSONResponse({"error": error}, 404)(scope, receive, send)


@asynccontextmanager
async def open_relay() -> AsyncIterator[Relay]:
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        relay = Relay(listener.getsockname()[1])
        config = uvicorn.Config(
            relay,
            log_config=None,
            lifespan="off",
            ws="none",
            timeout_keep_alive=3600,  # a connection must not be cut just as the agent calls
        )
        server = uvicorn.Server(config)
        server.capture_signals = nullcontext  # type: ignore[assignment]  # Ctrl-C is the run's
        server.force_exit = True  # no agent is left by then to wait for

        async def serve() -> None:
            with anyio.CancelScope(shield=True):
                await server.serve([listener])

        async with relay.transport.run(), anyio.create_task_group() as group:
            group.start_soon(serve)
            try:
                yield relay
            finally:
                server.should_exit = True


def _route_of(ctx: Context) -> Route:
    assert ctx.request
    route: Route = ctx.request.scope[_ROUTE]
    return route


async def _list_tools(ctx: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=list(_route_of(ctx).tools().values()))


async def _call_tool(ctx: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
    route, started = _route_of(ctx), time.monotonic()
    name = next((own for own, t in route.tools().items() if t.name == params.name), params.name)
    arguments = arguments_as_sent(ctx, params)
    route.waiting_since.append(started)
    scope = route.calls[ctx.request_id] = anyio.CancelScope()
    try:
        with scope:
            seen = await route.episode.call(
                name, arguments if isinstance(arguments, str) else parse_arguments(arguments)
            )
    except Exception as error:
        route.failure = error
        route.playing.cancel()
        raise MCPError(types.INTERNAL_ERROR, "The server of the tools has failed.") from error
    finally:
        route.waiting_since.remove(started)
        route.calls.pop(ctx.request_id, None)
    if scope.cancelled_caught:
        raise MCPError(types.INTERNAL_ERROR, "The call was cancelled.")
    meta = dict(seen.result.meta or {})
    if sent := meta.get(PROTOCOL_ERROR):
        raise MCPError(sent["code"], sent["message"], sent.get("data"))
    meta.pop(types.SERVER_INFO_META_KEY, None)  # of the server behind us
    return seen.result.model_copy(update={"meta": meta or None})


async def _pass_on_cancellation(ctx: Context, call_next: CallNext) -> HandlerResult:
    """With no sessions, the SDK cannot tell which call a cancellation is for."""
    match ctx.method, ctx.params:
        case "notifications/cancelled", {"requestId": str() | int() as id}:
            if scope := _route_of(ctx).calls.get(id):
                scope.cancel()
    return await call_next(ctx)
