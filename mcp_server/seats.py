"""Find each caller's seat, run its calls in order off the event loop, and release idle ones."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import anyio

from domains.tools.tool import Signature
from mcp_server.calls import Caller, Reply, Request
from mcp_server.environment import Environment
from mcp_server.seat import Seat

IDLE_SECONDS = 3600.0
MAX_OPEN_EPISODES = 4096
_MAX_RESTING = 1024
_THREADS = 256  # this many slow queries must run at once before any other call waits

T = TypeVar("T")
Key = tuple[str, str]


@dataclass
class _Place:
    seat: Seat
    queue: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))
    # A cancelled request leaves the queue while its thread is still at work.
    working: threading.Lock = field(default_factory=threading.Lock)
    requests: int = 0
    used_at: float = 0.0

    @property
    def in_use(self) -> bool:
        return self.requests > 0 or self.working.locked()


class Seats:
    """Use it from the event loop only."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._threads = anyio.CapacityLimiter(_THREADS)
        # Least recently used first. Seats between episodes remember only their last tool list,
        # and are kept apart so that any number of finished episodes cannot push out an open one.
        self._open: OrderedDict[Key, _Place] = OrderedDict()
        self._resting: OrderedDict[Key, _Place] = OrderedDict()

    async def list_tools(self, caller: Caller) -> list[Signature]:
        return await self._run(caller, Seat.list_tools)

    async def call(self, caller: Caller, request: Request) -> Reply:
        connection = self._open.get(caller.connection) or self._resting.get(caller.connection)
        sent = connection.seat.sent if connection else None
        return await self._run(caller, lambda seat: seat.call(request, sent))

    def release(self, key: Key) -> None:
        place = self._open.get(key) or self._resting.get(key)
        if place and not place.in_use:
            self._remove(key)
            place.seat.leave()

    async def _run(self, caller: Caller, work: Callable[[Seat], T]) -> T:
        self._release_idle()
        key = caller.key
        place = self._remove(key) or _Place(Seat(self.environment, caller))

        def in_thread() -> T:
            with place.working:
                return work(place.seat)

        place.requests += 1
        self._file(key, place)
        try:
            async with place.queue:
                return await anyio.to_thread.run_sync(
                    in_thread, abandon_on_cancel=True, limiter=self._threads
                )
        finally:
            place.requests -= 1
            self._file(key, place)

    def _remove(self, key: Key) -> _Place | None:
        return self._open.pop(key, None) or self._resting.pop(key, None)

    def _file(self, key: Key, place: _Place) -> None:
        self._remove(key)
        place.used_at = time.monotonic()
        is_open = place.in_use or place.seat.holds_episode
        (self._open if is_open else self._resting)[key] = place

    def _release_idle(self) -> None:
        idle_since = time.monotonic() - IDLE_SECONDS
        for places, most in ((self._open, MAX_OPEN_EPISODES), (self._resting, _MAX_RESTING)):
            leaving: list[Key] = []
            for key, place in places.items():
                if place.used_at > idle_since and len(places) - len(leaving) <= most:
                    break
                # The default seat is a person at a stdio client, who may take any time.
                if key != Caller().key and not place.in_use:
                    leaving.append(key)
            for key in leaving:
                self.release(key)
