"""Find each caller's session, run its calls in order, and release the idle ones."""

import asyncio
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

import anyio

from domains.errors import ToolError
from domains.tools.tool import Signature
from mcp_server.control import Control
from mcp_server.control_tools import CALL_TOOL, unwrap
from mcp_server.episode import Caller, IncomingCall, NotQuick, Reply, unrecorded
from mcp_server.served import ServedDomain
from tracestore import TraceError
from vakra_common.errors import warn

IDLE_SECONDS = 3600.0
MAX_OPEN_EPISODES = 4096
MAX_RESTING = 1024
_THREADS = 256  # this many slow queries must run at once before any other call waits

_CANCELLED = ToolError("cancelled", "The client cancelled the call before it ran.")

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
        self._working = threading.Lock()
        self._chores: deque[Callable[[], object]] = deque()
        self.requests = 0
        self.used_at = 0.0
        self.is_released = False

    @property
    def in_use(self) -> bool:
        return self.requests > 0 or self._working.locked()

    def work(self, job: Callable[[], T]) -> T:
        try:
            with self._working:
                return job()
        finally:
            self._do_chores()

    def begin_work(self) -> bool:
        """For work on the event loop, which cannot wait for a thread to end its own."""
        return self._working.acquire(blocking=False)

    def end_work(self) -> None:
        self._working.release()
        self._do_chores()

    def when_free(self, chore: Callable[[], object]) -> None:
        """Do it now, or leave it to the thread that is at work. This never waits."""
        self._chores.append(chore)
        self._do_chores()

    def _do_chores(self) -> None:
        while self._chores and self._working.acquire(blocking=False):
            try:
                self.finish_chores()
            finally:
                self._working.release()

    def finish_chores(self) -> None:
        while self._chores:
            self._chores.popleft()()

    def list_tools(self) -> list[Signature]:
        episode = self.control.current_episode()
        control: list[Signature] = [] if self._settings.bare else [*self.control.tools.values()]
        fixed = self._settings.has_fixed_list
        tools = [*control, *([CALL_TOOL] if fixed else episode.listed_tools())]
        names = tuple(tool.name for tool in tools)
        if episode.calls_written:
            episode.write_offer(names)
        self.sent = names
        return tools

    def call(self, call: IncomingCall, sent_before: tuple[str, ...] | None = None) -> Reply:
        """Run and record any call. `sent_before` is the list that its connection was last sent."""
        held = self.sent or sent_before
        try:
            if call.tool in self.control.tools or (call.fault and call.tool == CALL_TOOL.name):
                return self.control.call(call, held)
            return self.control.current_episode().call(call, held)
        except TraceError as error:
            warn(str(error))
            return unrecorded(error)

    async def pass_on(self, call: IncomingCall, sent_before: tuple[str, ...] | None) -> Reply:
        """As `call`, but waiting for an upstream on the event loop, where it can be cancelled."""
        if pending := self.control.current_episode().send_ahead(call):
            try:
                await asyncio.wrap_future(pending)
            except asyncio.CancelledError:
                pending.cancel()
                self.call(call, sent_before)
                raise
        return self.call(call, sent_before)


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
        session = self._session_of(caller)
        return await self._in_thread(caller.key, session, session.list_tools)

    def call_if_quick(self, caller: Caller, call: IncomingCall) -> Reply | None:
        """A thread costs more than most lookups do, so those run here if they can."""
        call, session = self._unwrapped(call), self._open.get(caller.key)
        if not session or session.in_use or call.tool not in self.served.quick_tools:
            return None
        self._file(caller.key, session)
        try:
            return session.call(replace(call, in_a_hurry=True), self._sent_to(caller))
        except NotQuick:
            return None

    async def call(self, caller: Caller, call: IncomingCall) -> Reply:
        sent, session = self._sent_to(caller), self._session_of(caller)
        if reply := self.call_if_quick(caller, call):
            return reply
        call = self._unwrapped(call)
        is_passed_on = self.served.domain.upstream and call.tool not in session.control.tools
        return await self._in_thread(
            caller.key,
            session,
            lambda: session.call(call, sent),
            if_cancelled=lambda: session.call(replace(call, fault=_CANCELLED), sent),
            on_loop=(lambda: session.pass_on(call, sent)) if is_passed_on else None,
        )

    @property
    def open_episodes(self) -> int:
        return len(self._open)

    def holds_episode(self, key: Key) -> bool:
        return key in self._open

    def release(self, key: Key) -> None:
        if session := self._remove(key):
            session.is_released = True
            session.when_free(session.control.leave)

    def close(self) -> None:
        """The server is stopping, and waits for no slow query."""
        for session in (*self._open.values(), *self._resting.values()):
            session.finish_chores()
            session.control.leave()
        self.served.close()

    def _unwrapped(self, call: IncomingCall) -> IncomingCall:
        return unwrap(call) if self.served.settings.has_fixed_list else call

    def _sent_to(self, caller: Caller) -> tuple[str, ...] | None:
        connection = self._find(caller.connection)
        return connection.sent if connection else None

    def _session_of(self, caller: Caller) -> Session:
        self._release_idle()
        session = self._find(caller.key) or Session(self.served, caller)
        self._file(caller.key, session)
        return session

    async def _in_thread(
        self,
        key: Key,
        session: Session,
        job: Callable[[], T],
        if_cancelled: Callable[[], object] = lambda: None,
        on_loop: Callable[[], Awaitable[T]] | None = None,
    ) -> T:
        """`on_loop` does the same job with no thread, and is used if no thread is still at work."""
        turn = threading.Lock()  # the job's thread or its cancellation takes it, never both

        def unless_cancelled() -> T:
            if not turn.acquire(blocking=False):
                raise _CANCELLED  # no one is waiting for it
            return job()

        session.requests += 1
        self._file(key, session)
        try:
            async with session.queue:
                if on_loop and session.begin_work():
                    turn.acquire()
                    try:
                        return await on_loop()
                    finally:
                        session.end_work()
                return await anyio.to_thread.run_sync(
                    session.work, unless_cancelled, abandon_on_cancel=True, limiter=self._threads
                )
        finally:
            if turn.acquire(blocking=False):
                session.when_free(if_cancelled)
            session.requests -= 1
            if not session.is_released:
                self._file(key, session)
            elif not session.requests:  # a call that was waiting may have started a task
                session.when_free(session.control.leave)

    def _find(self, key: Key) -> Session | None:
        return self._open.get(key) or self._resting.get(key)

    def _remove(self, key: Key) -> Session | None:
        return self._open.pop(key, None) or self._resting.pop(key, None)

    def _file(self, key: Key, session: Session) -> None:
        self._remove(key)
        session.used_at = time.monotonic()
        is_open = session.in_use or session.control.holds_episode
        (self._open if is_open else self._resting)[key] = session

    def _release_idle(self) -> None:
        idle_since = time.monotonic() - IDLE_SECONDS
        for sessions, most in ((self._open, MAX_OPEN_EPISODES), (self._resting, MAX_RESTING)):
            leaving: list[Key] = []
            for key, session in sessions.items():
                if session.used_at > idle_since and len(sessions) - len(leaving) <= most:
                    break
                # The default session is a person at a stdio client, who may take any time.
                if key != Caller().key and not session.in_use:
                    leaving.append(key)
            for key in leaving:
                self.release(key)
