"""An opened pack: what all of a domain's episodes can share, because no episode changes it."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from domains.errors import ToolError
from domains.limits import Limits
from domains.model import Universe
from domains.pack import Pack
from domains.sqlite.database import Database
from domains.sqlite.table import Table
from domains.sqlite.universe import open_universe
from domains.tools.tool import Family, Tool

if TYPE_CHECKING:
    from domains.index import Index
    from domains.upstream.client import Upstream

_OPEN_UNIVERSES = 32

T = TypeVar("T")


class Domain:
    """Safe to share between threads."""

    def __init__(
        self,
        pack: Pack,
        *,
        database: Path | None = None,
        limits: Limits | None = None,
        upstream: "Upstream | None" = None,
    ):
        self.pack = pack
        self.upstream = upstream
        self.limits = limits or Limits.from_environment()
        self.published = pack.published
        self._tools: dict[Family, Sequence[Tool]] = {}
        self._named: dict[tuple[Family, ...], dict[str, Tool]] = {}
        self._database = _Once(lambda: _open_database(pack, database or pack.database_path))
        self._index = _Once(lambda: _open_index(pack))
        self._universe = lru_cache(_OPEN_UNIVERSES)(
            lambda universe, version: _Once(lambda: open_universe(self.database, universe))
        )

    @property
    def database(self) -> Database:
        return self._database.get()

    @property
    def index(self) -> "Index":
        return self._index.get()

    def pack_tools(self, family: Family) -> Sequence[Tool]:
        """Made on first use, so that a server pays only for the families that it offers."""
        if family not in self._tools:
            self._tools.setdefault(family, family.pack_tools(family, self.pack))
        return self._tools[family]

    def tools_by_name(self, families: tuple[Family, ...]) -> dict[str, Tool]:
        """Episodes share it, so it must not be changed."""
        if families not in self._named:
            self._named[families] = by_name(map(self.pack_tools, families))
        return self._named[families]

    def universe_table(self, universe: Universe) -> Table:
        # Many universes are the same join under another id.
        join = universe.model_copy(update={"id": "", "vocabulary": "slot"})
        return self._universe(join, self.database.version()).get()


def by_name(groups: Iterable[Iterable[Tool]]) -> dict[str, Tool]:
    """Of two tools with one name, the first counts."""
    tools: dict[str, Tool] = {}
    for tool in chain.from_iterable(groups):
        tools.setdefault(tool.name, tool)
    return tools


class _Once(Generic[T]):
    """A value made on first use. Only the threads that need it wait, and a failure is not kept."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._value: T | None = None

    def get(self) -> T:
        with self._lock:
            if self._value is None:
                self._value = self._make()
            return self._value


def _open_database(pack: Pack, path: Path | None) -> Database:
    if path and path.is_file():
        return Database(path)
    if pack.published:
        fix = f"Run 'vakra-domains import {pack.name}' to download it, or add --databases DIR."
    else:
        fix = "Put it back, or compile the domain again."
    place = f" at {path}" if path else ""
    raise ToolError("unavailable", f"The database of {pack.name!r} is missing{place}. {fix}")


def _open_index(pack: Pack) -> "Index":
    from domains.index import Index  # Chroma takes a second to import

    return Index(pack)
