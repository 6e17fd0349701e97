"""Find each caller's session, run its calls in order off the event loop, and release idle ones."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

import anyio

from domains.tools.tool import Signature
from mcp_server.control import CALL_TOOL, CONTROL_TOOLS, Control, unwrap
from mcp_server.episode import Caller, IncomingCall, Reply, unrecorded
from mcp_server.served import ServedDomain
from tracestore import TraceError
from vakra_common.errors import warn

IDLE_SECONDS = 3600.0
MAX_OPEN_EPISODES = 4096
_MAX_RESTING = 1024
_THREADS = 256  # this many slow queries must run at once before any other call waits

T = TypeVar("T")
Key = tuple[str, str]


class Session:
    """One caller at the server, in one episode at a time. Use it from one thread at a time."""

    def __init__(self, served: ServedDomain, caller: Caller) -> None:
        self._settings = served.settings
        self.control = Control(served, caller)
        self.sent: tuple[str, ...] | None = None  # the last tool list that it gave
        # The rest is how `Sessions` keeps its requests in order.
        self.queue = anyio.Lock(fast_acquire=True)
        # A cancelled request leaves the queue while its thread is still at work.
        self.working = threading.Lock()
        self.requests = 0
        self.used_at = 0.0

    @property
    def in_use(self) -> bool:
        return self.requests > 0 or self.working.locked()

    def list_tools(self) -> list[Signature]:
        episode = self.control.current_episode()
        control: list[Signature] = [] if self._settings.bare else [*CONTROL_TOOLS.values()]
        tools = [*control, *([CALL_TOOL] if self._settings.compact else episode.listed_tools())]
        names = tuple(tool.name for tool in tools)
        if episode.calls_written:
            episode.write_offer(names)
        self.sent = names
        return tools

    def call(self, call: IncomingCall, sent_before: tuple[str, ...] | None = None) -> Reply:
        """Run and record any call. `sent_before` is the list that its connection was last sent."""
        held = self.sent or sent_before
        call = unwrap(call) if self._settings.compact else call
        try:
            if call.tool in CONTROL_TOOLS or (call.fault and call.tool == CALL_TOOL.name):
                return self.control.call(call, held)
            return self.control.current_episode().call(call, held)
        except TraceError as error:
            warn(str(error))
            return unrecorded(error)


class Sessions:
    """Use it from the event loop only."""

    def __init__(self, served: ServedDomain) -> None:
        self.served = served
        self._threads = anyio.CapacityLimiter(_THREADS)
        # Least recently used first. Sessions between episodes remember only their last tool list,
        # and are kept apart so that any number of finished episodes cannot push out an open one.
        self._open: OrderedDict[Key, Session] = OrderedDict()
        self._resting: OrderedDict[Key, Session] = OrderedDict()

    async def list_tools(self, caller: Caller) -> list[Signature]:
        return await self._run(caller, Session.list_tools)

    async def call(self, caller: Caller, call: IncomingCall) -> Reply:
        connection = self._open.get(caller.connection) or self._resting.get(caller.connection)
        sent = connection.sent if connection else None
        return await self._run(caller, lambda session: session.call(call, sent))

    def release(self, key: Key) -> None:
        session = self._open.get(key) or self._resting.get(key)
        if session and not session.in_use:
            self._remove(key)
            session.control.leave()

    async def _run(self, caller: Caller, work: Callable[[Session], T]) -> T:
        self._release_idle()
        key = caller.key
        session = self._remove(key) or Session(self.served, caller)

        def in_thread() -> T:
            with session.working:
                return work(session)

        session.requests += 1
        self._file(key, session)
        try:
            async with session.queue:
                return await anyio.to_thread.run_sync(
                    in_thread, abandon_on_cancel=True, limiter=self._threads
                )
        finally:
            session.requests -= 1
            self._file(key, session)

    def _remove(self, key: Key) -> Session | None:
        return self._open.pop(key, None) or self._resting.pop(key, None)

    def _file(self, key: Key, session: Session) -> None:
        self._remove(key)
        session.used_at = time.monotonic()
        is_open = session.in_use or session.control.holds_episode
        (self._open if is_open else self._resting)[key] = session

    def _release_idle(self) -> None:
        idle_since = time.monotonic() - IDLE_SECONDS
        for sessions, most in ((self._open, MAX_OPEN_EPISODES), (self._resting, _MAX_RESTING)):
            leaving: list[Key] = []
            for key, session in sessions.items():
                if session.used_at > idle_since and len(sessions) - len(leaving) <= most:
                    break
                # The default session is a person at a stdio client, who may take any time.
                if key != Caller().key and not session.in_use:
                    leaving.append(key)
            for key in leaving:
                self.release(key)
