"""What the environments of one process share: opened domains, their tools, and trace files."""

import os
import sys
import threading
import weakref
from collections import Counter
from copy import deepcopy
from functools import lru_cache
from pathlib import Path
from typing import Any

from domains.catalog import open_pack
from domains.tools.tool import Tool
from evaluator.verdicts.replay import GoldCache
from mcp_server.served import ServedDomain
from mcp_server.settings import Settings
from tracestore import TraceError, TraceWriter
from tracestore.sinks import TraceSink
from vakra_common.errors import InputError
from vakra_common.tasks import TaskKey
from vakra_common.tool_calls import chat_tool

_OPEN_DOMAINS = 8
_KEPT_TOOLS = 2_048

_opening = threading.Lock()
_can_search = True


class SharedDomain:
    def __init__(self, name: str, data: Path) -> None:
        # Only handing out tasks reads the traces folder, and an Env is told its task.
        self.served = ServedDomain(name, Settings(data=data, traces=Path()), TraceSink())
        if self.served.pack.manifest.upstream_tools:
            raise InputError(f"{name!r} needs vakra-run with --upstream, so Env cannot play it.")
        self.golds = GoldCache()
        keys = self.served.tasks()
        uses = Counter(key.id for key in keys)
        self.keys = {key.id if uses[key.id] == 1 else _long_id(key): key for key in keys}


class SharedTraces:
    """Its file is closed when the last environment lets go of it, or when Python exits."""

    def __init__(self, folder: Path) -> None:
        try:
            self.writer = TraceWriter(folder)
        except TraceError as error:
            raise InputError(str(error)) from error
        weakref.finalize(self, self.writer.close)


# Both caches go by process, as SQLite's connections must not be used after a fork.
_traces: weakref.WeakValueDictionary[tuple[int, Path], SharedTraces] = weakref.WeakValueDictionary()


def shared_domain(name: str, data: Path) -> SharedDomain:
    """The domain as it is now, so a notebook sees one that was compiled again."""
    pack = open_pack(name, data)
    with _opening:
        return _domain(name, data, (os.getpid(), pack.fingerprint, pack.database_path))


def shared_traces(folder: Path) -> SharedTraces:
    key = (os.getpid(), folder)
    with _opening:
        traces = _traces[key] = _traces.get(key) or SharedTraces(folder)
    return traces


@lru_cache(_KEPT_TOOLS)
def chat_function(tool: Tool) -> dict[str, Any]:
    """A user may change it, so it shares nothing with the schema that checks the calls."""
    return chat_tool(tool.name, tool.description, deepcopy(tool.schema))


@lru_cache(_OPEN_DOMAINS)
def _domain(name: str, data: Path, version: object) -> SharedDomain:
    return SharedDomain(name, data)


def check_can_search() -> None:
    if not _can_search:
        raise InputError(
            "This process was forked from one that had searched documents, so its own search "
            "would hang. Start it with multiprocessing.get_context('spawn')."
        )


def _after_fork() -> None:
    """Chroma waits for threads of its own, which a fork does not keep."""
    global _can_search
    _can_search = "domains.index" not in sys.modules


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_after_fork)


def _long_id(key: TaskKey) -> str:
    """The published benchmark reuses ids across capabilities and splits."""
    return "/".join(filter(None, [key.id, str(key.capability), key.split]))
