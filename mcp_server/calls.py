"""A call on its way in and its reply on its way out, whatever the transport."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from domains.errors import ToolError
from tracestore.records import now


def episode_name(given: object) -> str | None:
    """Any value names an episode. It is only ever a key in memory, never a path."""
    if given is None or given == "":
        return None
    name = given if isinstance(given, str) else json.dumps(given)
    return name if len(name) <= 128 else hashlib.sha256(ascii(name).encode()).hexdigest()


@dataclass(frozen=True)
class Caller:
    """Whose call this is. Callers with the same `key` share an episode."""

    name: str | None = None  # from _meta
    url_name: str | None = None
    session: str | None = None
    client: str | None = None
    over_http: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return ("name", self.name) if self.name else self.connection

    @property
    def connection(self) -> tuple[str, str]:
        """The key that the same client's requests have when they carry no _meta."""
        if self.url_name:
            return ("name", self.url_name)
        return ("session", self.session) if self.session else ("default", "")


@dataclass(frozen=True)
class Request:
    tool: str
    arguments: Any  # as sent, so not always an object
    meta: Mapping[str, Any] = field(default_factory=dict)
    fault: ToolError | None = None  # why it cannot be run, when that is known on arrival
    started_at: str = field(default_factory=now)
    clock: float = field(default_factory=time.perf_counter)


@dataclass(frozen=True)
class Reply:
    text: str
    error: str | None = None  # the kind of failure, as the trace has it
    note: str = ""  # a second block, where `text` must stay as the tool gave it
    tools_changed: bool = False
    unknown_handle: bool = False

    @classmethod
    def failure(cls, error: ToolError) -> Self:
        return cls(error.with_hint, error.kind)
