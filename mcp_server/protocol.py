"""Speak MCP: translate between the SDK's requests and the sessions."""

from importlib.metadata import version
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import mcp_types as types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.models import InitializationOptions
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from domains.errors import ToolError
from domains.tools.tool import Signature
from domains.tools.upstream import UpstreamTool
from mcp_server.control_tools import CALL_TOOL, ControlTool, instructions
from mcp_server.episode import Caller, IncomingCall, Reply, episode_name
from mcp_server.served import ServedDomain
from mcp_server.sessions import Key, Sessions
from mcp_server.unreadable import UNREADABLE
from tracestore import TraceError
from vakra_common.errors import InputError, shorten
from vakra_common.raw_calls import Context, admit_malformed_calls, arguments_as_sent
from vakra_common.schemas import inline_refs
from vakra_common.upstream import PROTOCOL_ERROR

TOOLS_CHANGED = "vakra.tools_changed"  # in an HTTP request's scope: tell the client in the reply

_READS = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
_RECORDS = types.ToolAnnotations(
    read_only_hint=False, destructive_hint=False, open_world_hint=False
)
_PROMPT = types.Prompt(
    name="solve_task",
    description="Start a task, answer it with the tools, and submit the answer.",
    arguments=[
        types.PromptArgument(name="task_id", description="Leave out for the next unfinished task.")
    ],
)


class DomainServer(Server[Any]):
    """The MCP server of one domain, for any transport."""

    def __init__(self, sessions: Sessions) -> None:
        served = sessions.served
        bare = served.settings.bare
        self._how_to_solve = instructions(served.settings)
        told = ["" if bare else self._how_to_solve, served.pack.manifest.upstream_instructions]
        super().__init__(
            f"vakra-{served.name}",
            version=version("vakra-mcp"),
            instructions="\n\n".join(filter(None, told)) or None,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=None if bare else _list_prompts,
            on_get_prompt=None if bare else self._get_prompt,
            on_subscriptions_listen=self._listen,
        )
        # Without this, the SDK lists every tool before each stateless HTTP call.
        self.get_tool_input_schema = lambda name: None
        self.middleware = [admit_malformed_calls]
        self._sessions = sessions
        self._listed: WeakKeyDictionary[Signature, types.Tool] = WeakKeyDictionary()
        self._listeners: WeakValueDictionary[Key, InMemorySubscriptionBus] = WeakValueDictionary()

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        return super().create_initialization_options(NotificationOptions(tools_changed=True))

    async def _list_tools(self, ctx: Context, params: object) -> types.ListToolsResult:
        try:
            tools = await self._sessions.list_tools(_caller(ctx))
        except (InputError, TraceError) as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from error
        for tool in tools:
            if tool not in self._listed:
                self._listed[tool] = _as_mcp_tool(tool, self._sessions.served)
        return types.ListToolsResult(tools=[self._listed[tool] for tool in tools])

    async def _call_tool(self, ctx: Context, params: types.CallToolRequestParams) -> Any:
        caller, call = _caller(ctx), _incoming_call(ctx, params)
        reply = await self._sessions.call(caller, call)
        if reply.passed:
            return _as_it_came(reply, errors_as_results=PROTOCOL_ERROR in call.meta)
        if reply.tools_changed and not self._sessions.served.settings.has_fixed_list:
            await self._announce_tools(ctx, caller)
        return as_result(reply)

    async def _get_prompt(
        self, ctx: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        if params.name != _PROMPT.name:
            message = f"There is no prompt {shorten(params.name)!r}. Did you mean {_PROMPT.name!r}?"
            raise MCPError(types.INVALID_PARAMS, message)
        task_id = (params.arguments or {}).get("task_id")
        request = f"Solve the task {task_id!r}." if task_id else "Solve the next task."
        content = types.TextContent(text=f"{self._how_to_solve}\n\n{request}")
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def _announce_tools(self, ctx: Context, caller: Caller) -> None:
        if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
            if bus := self._listeners.get(caller.connection):
                await bus.publish(ToolsListChanged())
        elif ctx.request:
            ctx.request.scope[TOOLS_CHANGED] = True
        else:
            await ctx.session.send_tool_list_changed()

    async def _listen(
        self, ctx: Context, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        bus = self._listeners.setdefault(_caller(ctx).connection, InMemorySubscriptionBus())
        return await ListenHandler(bus)(ctx, params)


def as_result(reply: Reply) -> types.CallToolResult:
    texts = [reply.text, reply.note] if reply.note else [reply.text]
    return types.CallToolResult(
        content=[types.TextContent(text=text) for text in texts], is_error=bool(reply.error)
    )


def _as_it_came(reply: Reply, *, errors_as_results: bool) -> Any:
    assert reply.passed
    if not (error := reply.passed.get("error")):
        return {"isError": False, **reply.passed["result"], "resultType": "complete"}
    if errors_as_results:
        return as_result(reply).model_copy(update={"meta": {PROTOCOL_ERROR: error}})
    raise MCPError(error["code"], error["message"], error.get("data"))


def _caller(ctx: Context) -> Caller:
    http, handshake = ctx.request, ctx.session.client_params
    query = http.query_params if http and http.scope["query_string"] else {}
    return Caller(
        name=episode_name((ctx.meta or {}).get("vakra/episode")),
        url_name=episode_name(query.get("episode")),
        session=http.headers.get("mcp-session-id") if http else None,
        client=shorten(f"{handshake.client_info.name} {handshake.client_info.version}")
        if handshake
        else None,
        over_http=http is not None,
    )


def _incoming_call(ctx: Context, params: types.CallToolRequestParams) -> IncomingCall:
    meta: dict[str, Any] = {**(ctx.meta or {})}
    match meta.get(UNREADABLE):
        case ["limit" | "argument_values" as kind, str(why), str(began)]:
            return IncomingCall(params.name, began, meta, ToolError(kind, why))
    return IncomingCall(params.name, arguments_as_sent(ctx, params), meta)


def _as_mcp_tool(tool: Signature, served: ServedDomain) -> types.Tool:
    if isinstance(tool, UpstreamTool):
        own = {"name": tool.name} | ({} if served.settings.bare else {"inputSchema": tool.schema})
        return types.Tool.model_validate(tool.definition | own | {"execution": None}, by_name=False)
    writes = isinstance(tool, ControlTool) and not tool.read_only
    # No client may be told that call_tool only reads, where it runs whatever an upstream has.
    may_do_anything = tool is CALL_TOOL and served.pack.manifest.upstream_tools
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema if served.settings.bare else inline_refs(tool.schema),
        annotations=None if may_do_anything else _RECORDS if writes else _READS,
    )


async def _list_prompts(ctx: Context, params: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[_PROMPT])
