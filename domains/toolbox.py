"""The one executor: the server and every replay run their calls here."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from domains.domain import Domain, by_name
from domains.errors import ErrorKind, ToolError, UnknownHandle
from domains.limits import time_limit
from domains.model import Task, Universe
from domains.sqlite.table import Table
from domains.tools.families import FAMILIES
from domains.tools.tool import Tool
from domains.tools.upstream import UpstreamTool
from domains.tools.workspace import Workspace
from domains.upstream.client import Pending
from vakra_common.errors import did_you_mean, shorten
from vakra_common.upstream import result_text


@dataclass(frozen=True)
class Result:
    text: str  # what the agent is sent
    value: Any = None  # the same as data; None after an error
    table: Table | None = None  # the whole table behind a new handle
    cut: bool = False  # the size limit left rows out
    error: ErrorKind | None = None
    hint: str = ""  # advice that is not in `text`, where that must be the published one
    unknown_handle: bool = False
    passed: dict[str, Any] | None = None  # an upstream's own `result` or `error`, to send as it is


class Toolbox:
    """One episode's tools, universe and handles. Make one call at a time."""

    def __init__(
        self, domain: Domain, capability: int | None = None, universe: Universe | str | None = None
    ) -> None:
        """With no capability, every family is offered. The universe can be given by its id."""
        self.domain = domain
        self.capability = capability
        in_task = universe is not None
        if not isinstance(universe, Universe):
            universe = domain.pack.universe(universe) if capability in (None, 1) else None
        self._workspace = Workspace(
            pack=domain.pack,
            limits=domain.limits,
            database=lambda: domain.database,
            index=lambda: domain.index,
            universe_table=domain.universe_table,
            upstream=domain.upstream,
            capability=capability,
            universe=universe,
            task_universe=universe if in_task else None,
        )
        self.tools = self._list_tools()  # replaced, never changed, when the universe changes

    @classmethod
    def for_task(cls, domain: Domain, task: Task) -> Self:
        return cls(domain, task.capability, task.universe or task.universe_id)

    @property
    def universe(self) -> Universe | None:
        return self._workspace.universe

    def call(self, name: str, arguments: Any) -> Result:
        """Run one call. Whatever is wrong with it comes back as a Result, never an exception."""
        universe = self.universe
        try:
            tool = self._find(name)
            with time_limit(self.domain.limits.seconds):
                admitted = arguments if self._workspace.sent else tool.admit(arguments)
                value, table, cut = tool.run(self._workspace, admitted)
        except ToolError as error:
            return self._failure(error)
        finally:
            self._workspace.sent = None
            if self.universe is not universe:
                self.tools = self._list_tools()
        if tool.gives == "content":
            return _passed(value)
        return Result(self._serialise(tool, value), value, table, cut)

    def send_ahead(self, name: str, arguments: Any) -> Pending | None:
        """Start a call to an upstream. Once that is done, the same `call` has no need to wait."""
        tool, upstream = self.tools.get(name), self.domain.upstream
        if isinstance(tool, UpstreamTool) and upstream:
            with suppress(ToolError):  # `call` says what is wrong
                self._workspace.sent = upstream.send(tool.definition["name"], tool.admit(arguments))
        return self._workspace.sent

    def _list_tools(self) -> dict[str, Tool]:
        families = tuple(f for f in FAMILIES if self.capability in (None, *f.capabilities))
        own = {family: family.universe_tools(family, self._workspace) for family in families}
        if not any(own.values()):
            return self.domain.tools_by_name(families)
        return by_name((*self.domain.pack_tools(family), *own[family]) for family in families)

    def _find(self, name: str) -> Tool:
        if name in self.tools:
            return self.tools[name]
        wording = {1: "Unknown tool: {}", 4: "Tool '{}' not found"}
        usual = wording[1] if self.domain.pack.manifest.upstream_tools else "Tool {} not found"
        message = wording.get(self.capability or 0, usual).format(shorten(name))
        raise ToolError("unknown_tool", message, did_you_mean(name, self.tools))

    def _serialise(self, tool: Tool, value: Any) -> str:
        if not self.domain.published:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, indent=None if tool.gives == "table" else 2)

    def _failure(self, error: ToolError) -> Result:
        text, hint = (error.message, error.hint) if self.domain.published else (error.with_hint, "")
        if error.as_json:
            text = json.dumps({"error": text})
        return Result(
            text, error=error.kind, hint=hint, unknown_handle=isinstance(error, UnknownHandle)
        )


def _passed(reply: dict[str, Any]) -> Result:
    """It has no `value`: only a replay needs that, and reads it from the text."""
    if "error" in reply:
        return Result(reply["error"]["message"], error="upstream_error", passed=reply)
    error: ErrorKind | None = "upstream_error" if reply["result"].get("isError") else None
    return Result(result_text(reply["result"]), error=error, passed=reply)
