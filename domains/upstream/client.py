"""Call an upstream's tools from any thread, and start it again when it has died or hung."""

import itertools
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from typing import Any, NamedTuple

from domains.errors import ToolError
from domains.upstream.wires import Down, HttpWire, Message, SessionEnded, StdioWire
from vakra_common.errors import InputError

# It comes to a `result`, an `error` or a `failure`, by name. Cancelling it tells the upstream.
Pending = Future[Message]

_START_LIMITS = 4  # a start may take this many times as long as a call, as it may download
_WATCH_SECONDS = 0.2
_METHOD_NOT_FOUND = -32601


class _Request(NamedTuple):
    reply: Pending
    sent_at: float
    seconds: float


class _Connection:
    """One run of the upstream, or one session with it."""

    def __init__(self, address: str, seconds: float, *, shows_log: bool) -> None:
        self.failure: Down | None = None
        self.has_new_tools = True
        self.is_http = bool(re.match(r"(?i)[a-z]+://", address))
        self._ids = itertools.count(1)
        self._waiting: dict[int, _Request] = {}
        self._is_open = threading.Event()  # a wire may deliver before it is assigned
        self._closing = threading.Lock()
        self._wire = (
            HttpWire(address, self._receive, seconds * _START_LIMITS)
            if self.is_http
            else StdioWire(address, self._receive, shows_log=shows_log)
        )
        self._is_open.set()
        threading.Thread(target=self._watch, daemon=True).start()

    def request(self, method: str, params: Message, seconds: float) -> Pending:
        id, reply = next(self._ids), Pending()

        def forget(reply: Pending) -> None:
            del self._waiting[id]
            if reply.cancelled():
                self.send(method="notifications/cancelled", params={"requestId": id})

        self._waiting[id] = _Request(reply, time.monotonic(), seconds)
        reply.add_done_callback(forget)
        if self.failure:
            _settle(reply, {"failure": self.failure})
        else:
            self.send(id=id, method=method, params=params)
        return reply

    def send(self, **message: Any) -> None:
        self._wire.send({"jsonrpc": "2.0", **message})

    def close(self, why: Down) -> None:
        with self._closing:
            if self.failure is None:
                self.failure = why
                for request in list(self._waiting.values()):
                    _settle(request.reply, {"failure": why})
                self._wire.close()

    def _watch(self) -> None:
        while not self.failure:
            time.sleep(_WATCH_SECONDS)
            for id, request in list(self._waiting.items()):
                if time.monotonic() - request.sent_at > request.seconds:
                    self.send(method="notifications/cancelled", params={"requestId": id})
                    self.close(Down(f"gave no reply within {request.seconds:g} s"))

    def _receive(self, message: Message | Down) -> None:
        self._is_open.wait()
        match message:
            case Down():
                self.close(message)
            case {"method": "ping", "id": id}:
                self.send(id=id, result={})
            case {"method": _, "id": id}:  # sampling, elicitation and roots were not offered
                self.send(id=id, error={"code": _METHOD_NOT_FOUND, "message": "Method not found"})
            case {"method": "notifications/tools/list_changed"}:
                self.has_new_tools = True
            case {"id": int(id)} if request := self._waiting.get(id):
                _settle(request.reply, _read_reply(message))


class Upstream:
    """Safe to share between threads. `on_tools` gets the tool list at each start and change."""

    def __init__(
        self,
        address: str,
        seconds: float,
        on_tools: Callable[[list[Message]], object],
        *,
        shows_log: bool = False,
    ) -> None:
        self._address, self._seconds, self._shows_log = address, seconds, shows_log
        self._on_tools = on_tools
        self._starting = threading.Lock()
        self._connection: _Connection | None = None
        self._is_closed = False
        self.tool_names: frozenset[str] = frozenset()  # as last listed
        self.instructions = ""
        try:
            self._connected()
        except Down as error:
            raise InputError(
                f"The upstream {error}. Check --upstream: a command must run by itself and speak "
                "MCP on stdio, and a URL must serve Streamable HTTP, mostly at /mcp."
            ) from None

    def send(self, name: str, arguments: Message) -> Pending:
        """This never waits, and the reply comes within the time limits. `reply_of` reads it."""
        params, connection = {"name": name, "arguments": arguments}, self._connection
        is_ready = connection and not (connection.failure or connection.has_new_tools)
        is_ready = is_ready and name in self.tool_names and not self._starting.locked()
        if connection and is_ready and not connection.is_http:
            return connection.request("tools/call", params, self._seconds)
        reply = Pending()
        threading.Thread(target=self._connect_and_send, args=[params, reply], daemon=True).start()
        return reply

    def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.close(Down("was stopped"))

    def _connect_and_send(self, params: Message, reply: Pending) -> None:
        """Only a call that surely did not run is sent again, since it may change things."""

        def attempt() -> Message:
            connection = self._connected()
            if reply.cancelled():
                raise CancelledError
            if params["name"] not in self.tool_names:  # its own error would count against the agent
                raise Down(f"no longer lists the tool {params['name']}")
            sent = connection.request("tools/call", params, self._seconds)
            reply.add_done_callback(lambda _: sent.cancel())
            if isinstance(failure := sent.result().get("failure"), SessionEnded):
                connection.close(failure)
            return sent.result()

        try:
            first = attempt()
            _settle(reply, attempt() if isinstance(first.get("failure"), SessionEnded) else first)
        except Exception as error:
            failure = error if isinstance(error, Down) else Down(f"failed ({type(error).__name__})")
            _settle(reply, {"failure": failure})

    def _connected(self) -> _Connection:
        with self._starting:
            if self._is_closed:
                raise Down("was stopped")
            connection = self._connection
            is_new = not connection or connection.failure
            if not connection or is_new:
                if connection:
                    connection.close(Down("was stopped"))  # waits for the old process to go
                connection = _Connection(self._address, self._seconds, shows_log=self._shows_log)
                self._connection = connection
            try:
                if is_new:
                    self._shake_hands(connection)
                if connection.has_new_tools:
                    connection.has_new_tools = False
                    tools = self._list_tools(connection)
                    self.tool_names = frozenset(tool["name"] for tool in tools)
                    self._on_tools(tools)
            except BaseException:
                connection.close(Down("could not be started"))
                raise
            return connection

    def _shake_hands(self, connection: _Connection) -> None:
        from importlib.metadata import version

        client = {"name": "vakra-mcp", "version": version("vakra-mcp")}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        said = self._ask(connection, "initialize", params).get("instructions")
        self.instructions = said.strip() if isinstance(said, str) else ""
        connection.send(method="notifications/initialized")

    def _list_tools(self, connection: _Connection) -> list[Message]:
        tools: list[Message] = []
        cursors: list[object] = []
        while True:
            page = self._ask(connection, "tools/list", {"cursor": cursors[-1]} if cursors else {})
            listed = page.get("tools")
            if not isinstance(listed, list) or not all(map(_is_tool, listed)):
                raise Down("sent a tool list that is not valid MCP")
            tools += listed
            if page.get("nextCursor") in (None, "", *cursors):
                return tools
            cursors.append(page["nextCursor"])

    def _ask(self, connection: _Connection, method: str, params: Message) -> Message:
        reply = connection.request(method, params, self._seconds * _START_LIMITS).result()
        if "failure" in reply:
            raise reply["failure"]
        if "error" in reply:
            raise Down(f"refused {method} with error {reply['error']['code']}")
        return dict(reply["result"])


def reply_of(pending: Pending) -> Message:
    """Wait for the upstream's `result` or `error`, under that name."""
    if pending.cancelled():
        raise ToolError("cancelled", "The client cancelled the call, and the upstream was told.")
    if failure := pending.result().get("failure"):
        raise ToolError("unavailable", f"The upstream {failure}.", "Try again.")
    return pending.result()


def _read_reply(message: Message) -> Message:
    match message:
        case {"failure": Down() as failure}:
            return {"failure": failure}
        case {"error": {"code": int(), "message": str()} as error}:
            return {"error": error}
        case {"result": dict(result)}:
            return {"result": result}
    return {"failure": Down("sent a reply that is not valid MCP")}


def _settle(pending: Pending, reply: Message) -> None:
    with suppress(InvalidStateError):  # it was cancelled, or has failed
        pending.set_result(reply)


def _is_tool(listed: object) -> bool:
    from mcp_types import Tool

    with suppress(ValueError):
        return bool(Tool.model_validate(listed, by_name=False))
    return False
