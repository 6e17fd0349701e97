"""Pass one HTTP request to the SDK's Streamable HTTP transport."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import PARSE_ERROR
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Message as Event
from starlette.types import Receive, Send

from mcp_server.messages import MAX_MESSAGE_BYTES, Message, UnreadableMessage
from mcp_server.protocol import TOOLS_CHANGED, DomainServer
from mcp_server.seats import IDLE_SECONDS, Seats

_NOTIFICATION = b'{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}'


def new_sessions(seats: Seats) -> StreamableHTTPSessionManager:
    return StreamableHTTPSessionManager(
        DomainServer(seats),
        json_response=True,  # an event stream for every reply would cost more than the call
        session_idle_timeout=IDLE_SECONDS,
        max_request_body_size=MAX_MESSAGE_BYTES,
    )


async def exchange(sessions: StreamableHTTPSessionManager, request: Request, send: Send) -> None:
    scope, receive = request.scope, request.receive
    try:
        if request.method == "POST":
            receive = await _read_body(request)
    except ClientDisconnect:
        return
    except UnreadableMessage as error:
        fault = {"code": PARSE_ERROR, "message": str(error)}
        refusal = JSONResponse({"jsonrpc": "2.0", "id": None, "error": fault}, 400)
        await refusal(scope, receive, send)
        return
    await sessions.handle_request(scope, receive, _with_notification(request, send))


async def _read_body(request: Request) -> Receive:
    """Give the SDK a body that it can parse, whatever the size or depth of the arguments."""
    message = Message()
    async for piece in request.stream():
        message.add(piece)
    _, body = message.read()
    MutableHeaders(scope=request.scope)["content-length"] = str(len(body))
    waiting: list[Event] = [{"type": "http.request", "body": body}]

    async def receive() -> Event:
        return waiting.pop() if waiting else await request.receive()

    return receive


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
