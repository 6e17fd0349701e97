"""Serve MCP on stdin and stdout.

The SDK's own transport reads a line of any length into memory, cannot be stopped while it waits
for one, and drops the calls that are still running when the input ends.
"""

import asyncio
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import anyio
import mcp_types as types
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.server.lowlevel import Server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from mcp_server.unreadable import IncomingMessage, UnreadableMessage
from vakra_common.processes import run_until_stopped, write_if_ready

_LAST_REPLIES_SECONDS = 30
_READ_BYTES = 1 << 16


def serve_stdio(server: Server[Any]) -> None:
    """Returns when the input ends, the output closes, or a signal says to stop."""
    wire = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints must not reach the client
    loop, stopped = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(_Connection(wire, stopped).serve(server))

    def stop() -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(stopped.set)

    run_until_stopped(serve, stop)


class _Connection:
    def __init__(self, wire: int, stopped: asyncio.Event) -> None:
        self._wire = wire
        self._stopped = stopped
        self._incoming: asyncio.Queue[types.JSONRPCMessage | _Refusal | None] = asyncio.Queue()
        self._unanswered: set[types.RequestId | None] = set()

    async def serve(self, server: Server[Any]) -> None:
        to_server, requests = anyio.create_memory_object_stream[SessionMessage | Exception](64)
        replies, from_server = anyio.create_memory_object_stream[SessionMessage](64)
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()
        async with anyio.create_task_group() as group:
            group.start_soon(self._deliver, to_server, replies.clone())
            group.start_soon(self._write, from_server)
            group.start_soon(server.run, requests, replies, server.create_initialization_options())
            await self._stopped.wait()
            group.cancel_scope.cancel()

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                for line in _lines():
                    loop.call_soon_threadsafe(self._incoming.put_nowait, _parse(line))
            finally:
                loop.call_soon_threadsafe(self._incoming.put_nowait, None)

    async def _deliver(
        self,
        to_server: MemoryObjectSendStream[SessionMessage | Exception],
        replies: MemoryObjectSendStream[SessionMessage],
    ) -> None:
        async with to_server, replies:
            while (message := await self._incoming.get()) is not None:
                if isinstance(message, _Refusal):
                    await replies.send(SessionMessage(message))
                    continue
                self._track(message)
                try:
                    to_server.send_nowait(SessionMessage(message))  # saves a turn of the loop
                except anyio.WouldBlock:
                    await to_server.send(SessionMessage(message))
            with anyio.move_on_after(_LAST_REPLIES_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)

    def _track(self, message: types.JSONRPCMessage) -> None:
        match message:
            case types.JSONRPCRequest(id=id, method=method) if method != "subscriptions/listen":
                self._unanswered.add(id)
            case types.JSONRPCNotification(
                method="notifications/cancelled", params={"requestId": str() | int() as id}
            ):
                self._unanswered.discard(id)

    async def _write(self, from_server: MemoryObjectReceiveStream[SessionMessage]) -> None:
        with suppress(OSError):  # the client has gone
            async for item in from_server:
                message = item.message
                line = message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
                if not write_if_ready(self._wire, line):
                    await anyio.to_thread.run_sync(self._send, line, abandon_on_cancel=True)
                if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                    self._unanswered.discard(message.id)
        self._stopped.set()

    def _send(self, line: bytes) -> None:
        rest = memoryview(line)
        while rest:
            rest = rest[os.write(self._wire, rest) :]


class _Refusal(types.JSONRPCError):
    """The answer to a line that is no JSON-RPC message."""


def _lines() -> Iterator[IncomingMessage]:
    message = IncomingMessage()
    with open(0, "rb", closefd=False) as stdin:
        while piece := stdin.readline(_READ_BYTES):
            if message.size or not piece.isspace():
                message.add(piece)
            if message.size and piece.endswith(b"\n"):
                yield message
                message = IncomingMessage()
    if message.size:
        yield message


def _parse(line: IncomingMessage) -> types.JSONRPCMessage:
    try:
        data, _ = line.read()
    except UnreadableMessage as error:
        return _refuse(None, types.PARSE_ERROR, str(error))
    try:
        return types.jsonrpc_message_adapter.validate_python(data, by_name=False)
    except ValidationError:
        id = data.get("id") if isinstance(data, dict) else None
        why = "The message is not a JSON-RPC 2.0 request."
        return _refuse(id if type(id) in (int, str) else None, types.INVALID_REQUEST, why)


def _refuse(id: types.RequestId | None, code: int, why: str) -> _Refusal:
    return _Refusal(jsonrpc="2.0", id=id, error=types.ErrorData(code=code, message=why))
