"""One domain's MCP endpoint: the SDK's Streamable HTTP transport, and what we add around it."""

from collections import OrderedDict
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import PARSE_ERROR
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Message as Event
from starlette.types import Receive, Send

from mcp_server.episode import Caller, IncomingCall, episode_name
from mcp_server.protocol import TOOLS_CHANGED, DomainServer, as_result
from mcp_server.sessions import MAX_RESTING, Sessions
from mcp_server.unreadable import MAX_MESSAGE_BYTES, IncomingMessage, UnreadableMessage

_SESSION = "mcp-session-id"
_RESULT_FIELDS = {"content", "is_error"}  # those that every revision with sessions has
_NOTIFICATION = b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'


class McpEndpoint:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self.transport = StreamableHTTPSessionManager(
            DomainServer(sessions),
            json_response=True,  # an event stream for every reply would cost more than the call
            # In the stateless revision that is how a client cancels, which an upstream must hear.
            json_cancel_on_disconnect=sessions.served.domain.upstream is not None,
            session_idle_timeout=None,  # it does not see quick calls
            max_request_body_size=MAX_MESSAGE_BYTES,
        )
        # The SDK's sessions, least recently used first, with the calls that each is waiting for.
        # Many clients never close theirs, and the SDK would refuse new ones once it is full.
        self._waiting: OrderedDict[str, int] = OrderedDict()

    async def answer(self, request: Request, send: Send) -> None:
        session = request.headers.get(_SESSION)
        if session is None:
            await self._exchange(request, self._noting_new_session(send))
            await self._release_oldest(request)
        elif request.method == "POST" and session in self._waiting:
            self._count(session, 1)
            try:
                await self._exchange(request, send)
            finally:
                self._count(session, -1)
        else:
            await self._exchange(request, send)
            if request.method == "DELETE":
                self._forget(session)

    async def _exchange(self, request: Request, send: Send) -> None:
        scope, receive, message = request.scope, request.receive, None
        try:
            if request.method == "POST":
                message, receive = await _read_body(request)
        except ClientDisconnect:
            return
        except UnreadableMessage as error:
            fault = {"code": PARSE_ERROR, "message": str(error)}
            refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, 400)
            await refusal(scope, receive, send)
            return
        if response := self._answer_quick_call(request, message):
            await response(scope, receive, send)
        else:
            await self.transport.handle_request(scope, receive, _with_notification(request, send))

    def _answer_quick_call(self, request: Request, message: Any) -> Response | None:
        """Answer at once, as a session's streams cost more than a lookup does.

        This is only for a well-formed call that can overtake no other. The SDK has all the rest.
        """
        headers = request.headers
        session = headers.get(_SESSION, "")
        if (
            self._waiting.get(session) != 1
            or headers.get("mcp-protocol-version") not in (None, *HANDSHAKE_PROTOCOL_VERSIONS)
            or not headers.get("content-type", "").startswith("application/json")
            or "application/json" not in headers.get("accept", "")
        ):
            return None
        match message:
            case {
                "jsonrpc": "2.0",
                "id": str() | int() as id,
                "method": "tools/call",
                "params": {"name": str(name), "arguments": dict(arguments), **others},
            } if type(id) is not bool and "vakra/" not in str(others):
                url_name = episode_name(request.query_params.get("episode"))
                caller = Caller(url_name=url_name, session=session, over_http=True)
                meta = others.get("_meta")
                call = IncomingCall(name, arguments, meta if isinstance(meta, dict) else {})
                if reply := self._sessions.call_if_quick(caller, call):
                    result = as_result(reply).model_dump(
                        by_alias=True, include=_RESULT_FIELDS, exclude_none=True
                    )
                    answer = {"jsonrpc": "2.0", "id": id, "result": result}
                    return JSONResponse(answer, headers={_SESSION: session})
        return None

    def _noting_new_session(self, send: Send) -> Send:
        async def send_event(event: Event) -> None:
            if event.get("status") == 200 and (session := Headers(scope=event).get(_SESSION)):
                self._waiting[session] = 0
            await send(event)

        return send_event

    def _count(self, session: str, change: int) -> None:
        if session in self._waiting:
            self._waiting[session] += change
            self._waiting.move_to_end(session)

    def _forget(self, session: str) -> None:
        self._waiting.pop(session, None)
        self._sessions.release(Caller(session=session).key)

    async def _release_oldest(self, request: Request) -> None:
        """End idle sessions as their clients should have. One in an episode is passed over."""

        async def nothing() -> Event:
            return {"type": "http.request"}

        async def discard(event: Event) -> None:
            pass

        for _ in range(len(self._waiting)):
            if len(self._waiting) <= self._sessions.open_episodes + MAX_RESTING:
                return
            session, calls = next(iter(self._waiting.items()))
            if calls or self._sessions.holds_episode(Caller(session=session).key):
                self._waiting.move_to_end(session)
                continue
            self._forget(session)
            headers = [(_SESSION.encode(), session.encode())]
            scope = {**request.scope, "method": "DELETE", "headers": headers}
            await self.transport.handle_request(scope, nothing, discard)


async def _read_body(request: Request) -> tuple[Any, Receive]:
    """The message, and a body that the SDK can parse whatever the size of the arguments."""
    message = IncomingMessage()
    async for piece in request.stream():
        message.add(piece)
    data, body = message.read()
    MutableHeaders(scope=request.scope)["content-length"] = str(len(body))
    waiting: list[Event] = [{"type": "http.request", "body": body}]

    async def receive() -> Event:
        return waiting.pop() if waiting else await request.receive()

    return data, receive


def _with_notification(request: Request, send: Send) -> Send:
    """Turn the reply to a call that changed the tools into a stream that says so first.

    The session's own stream will not do: a client need not open one, or may be slow to.
    """

    async def send_event(event: Event) -> None:
        changed = request.scope.get(TOOLS_CHANGED)
        if changed and "text/event-stream" in request.headers.get("accept", ""):
            if event["type"] == "http.response.start":
                headers = MutableHeaders(scope=event)
                headers["content-type"] = "text/event-stream"
                del headers["content-length"]
            else:
                frames = (
                    b"event: message\ndata: %b\n\n" % m for m in (_NOTIFICATION, event["body"])
                )
                event["body"] = b"".join(frames)
        await send(event)

    return send_event
