"""Call an upstream's tools from any thread, and start it again when it has died or hung."""

import itertools
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from domains.errors import ToolError
from domains.limits import CANCELLATION
from domains.upstream.wires import Down, HttpWire, Message, SessionEnded, StdioWire
from vakra_common.errors import InputError

_START_LIMITS = 4  # a start may take this many times as long as a call, as it may download
_METHOD_NOT_FOUND = -32601
_CANCELLED: Message = {}


class _Connection:
    """One run of the upstream, or one session with it."""

    def __init__(self, address: str, seconds: float, *, shows_log: bool) -> None:
        self.failure: Down | None = None
        self.has_new_tools = True
        self._ids = itertools.count(1)
        self._waiting: dict[object, SimpleQueue[Message]] = {}
        self._is_open = threading.Event()  # a wire may deliver before it is assigned
        self._closing = threading.Lock()
        self._wire = (
            HttpWire(address, self._receive, seconds * _START_LIMITS)
            if re.match(r"(?i)[a-z]+://", address)
            else StdioWire(address, self._receive, shows_log=shows_log)
        )
        self._is_open.set()

    def request(self, method: str, params: Message, seconds: float) -> Message:
        """The reply's `result` or its `error`, under that name."""
        id, replies = next(self._ids), SimpleQueue[Message]()
        self._waiting[id] = replies
        try:
            if self.failure:
                raise self.failure
            self.send(id=id, method=method, params=params)
            if method == "tools/call" and (cancellation := CANCELLATION.get()):
                cancellation.add_done_callback(lambda _: replies.put(_CANCELLED))
            reply = replies.get(timeout=seconds)
        except Empty:
            self.send(method="notifications/cancelled", params={"requestId": id})
            self.close(failure := Down(f"gave no reply within {seconds:g} s"))
            raise failure from None
        finally:
            del self._waiting[id]
        if reply is _CANCELLED:
            self.send(method="notifications/cancelled", params={"requestId": id})
            raise ToolError(
                "cancelled", "The client cancelled the call, and the upstream was told."
            )
        match reply:
            case {"failure": Down() as failure}:
                raise failure
            case {"error": {"code": int(), "message": str()} as error}:
                return {"error": error}
            case {"result": dict(result)}:
                return {"result": result}
        raise Down("sent a reply that is not valid MCP")

    def send(self, **message: Any) -> None:
        self._wire.send({"jsonrpc": "2.0", **message})

    def close(self, why: Down) -> None:
        with self._closing:
            if self.failure is None:
                self.failure = why
                for replies in list(self._waiting.values()):
                    replies.put({"failure": why})
                self._wire.close()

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
            case {"id": int(id)} if replies := self._waiting.get(id):
                replies.put(message)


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
        try:
            self._connected()
        except Down as error:
            raise InputError(
                f"The upstream {error}. Check --upstream: a command must run by itself and speak "
                "MCP on stdio, and a URL must serve Streamable HTTP, mostly at /mcp."
            ) from None

    def call(self, name: str, arguments: Message) -> Message:
        """A call that may have run is never sent twice, since it may change things."""
        params = {"name": name, "arguments": arguments}
        try:
            connection = self._connected()
            try:
                return connection.request("tools/call", params, self._seconds)
            except SessionEnded as ended:
                connection.close(ended)
                return self._connected().request("tools/call", params, self._seconds)
        except Down as error:
            raise ToolError("unavailable", f"The upstream {error}.", "Try again.") from None

    def close(self) -> None:
        self._is_closed = True
        if self._connection:
            self._connection.close(Down("was stopped"))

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
                    self._on_tools(self._list_tools(connection))
            except BaseException:
                connection.close(Down("could not be started"))
                raise
            return connection

    def _shake_hands(self, connection: _Connection) -> None:
        client = {"name": "vakra-mcp", "version": version("vakra-mcp")}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self._ask(connection, "initialize", params)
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
        reply = connection.request(method, params, self._seconds * _START_LIMITS)
        if "error" in reply:
            raise Down(f"refused {method} with error {reply['error']['code']}")
        return dict(reply["result"])


def _is_tool(listed: object) -> bool:
    from mcp_types import Tool

    with suppress(ValueError):
        return bool(Tool.model_validate(listed, by_name=False))
    return False
