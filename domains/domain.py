"""An opened pack: what all of a domain's episodes can share, because none of it changes."""

import threading
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from domains.errors import ToolError
from domains.limits import Limits
from domains.model import Universe
from domains.pack import Pack
from domains.sqlite.database import Database
from domains.sqlite.table import Table
from domains.sqlite.universe import open_universe, universe_columns
from domains.tools.rest import rest_tool
from domains.tools.retriever import retriever_tool
from domains.tools.tool import Tool
from domains.tools.vocabularies import getter, getter_names

if TYPE_CHECKING:
    from domains.index import Index

_OPEN_UNIVERSES = 32

T = TypeVar("T")


class Domain:
    """Safe to share between threads."""

    def __init__(self, pack: Pack, *, database: Path | None = None, limits: Limits | None = None):
        self.pack = pack
        self.limits = limits or Limits.from_environment()
        self.published = pack.manifest.dialect == "published"
        self._database = _Once(lambda: _open_database(pack, database or pack.database_path))
        self._index = _Once(lambda: _open_index(pack))
        self._universe = lru_cache(_OPEN_UNIVERSES)(
            lambda universe: _Once(lambda: open_universe(self.database, universe))
        )

    @property
    def database(self) -> Database:
        return self._database.get()

    @property
    def index(self) -> "Index":
        return self._index.get()

    @cached_property
    def rest_tools(self) -> tuple[Tool, ...]:
        return tuple(rest_tool(e, published=self.published) for e in self.pack.endpoints)

    @cached_property
    def retrievers(self) -> tuple[Tool, ...]:
        retrievers = self.pack.manifest.retrievers
        return tuple(retriever_tool(r, published=self.published) for r in retrievers)

    def getters(self, universe: Universe) -> list[Tool]:
        try:
            columns = universe_columns(self.database, universe)
        except ToolError:
            return []  # the tools must still be listed; get_data gives the cause
        names = getter_names(columns, published=self.published)
        return [getter(name, column, published=self.published) for column, name in names.items()]

    def universe_table(self, universe: Universe) -> Table:
        # Many universes are the same join under another id.
        return self._universe(universe.model_copy(update={"id": "", "vocabulary": "slot"})).get()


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
    if pack.manifest.dialect == "published":
        fix = f"Run 'vakra-domains import {pack.name}' to download it, or add --databases DIR."
    else:
        fix = "Put it back, or compile the domain again."
    place = f" at {path}" if path else ""
    raise ToolError("unavailable", f"The database of {pack.name!r} is missing{place}. {fix}")


def _open_index(pack: Pack) -> "Index":
    from domains.index import Index  # Chroma takes a second to import

    return Index(pack)
