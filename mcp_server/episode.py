"""An episode in progress: its tools, its policy, and the writing of its trace."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from domains.errors import ToolError
from domains.limits import check_argument_size
from domains.toolbox import Toolbox
from domains.tools.tool import Tool
from mcp_server.calls import Reply, Request
from mcp_server.control import CONTROL_TOOLS
from mcp_server.environment import Environment
from mcp_server.progress import Assignment
from mcp_server.settings import PolicyMode
from mcp_server.shortlist import shortlist
from tracestore import Answer, Call, Episode, TraceError
from vakra_common.errors import shorten

_LOST_CALLS_KEPT = 20


class LiveEpisode:
    """Nothing is written until its first call. Make one call at a time."""

    def __init__(
        self,
        environment: Environment,
        client: str | None,
        assignment: Assignment | None = None,
        *,
        run: str | None = None,
        mode: PolicyMode | None = None,
        size: int | None = None,
    ) -> None:
        settings = environment.settings
        self._environment = environment
        self._size = size or settings.shortlist
        # A harness that asks for a shortlist shows its model no control tools.
        self._control_tools_shown = 0 if size or settings.bare else len(CONTROL_TOOLS)
        self.assignment = assignment
        task = assignment and environment.pack.task(assignment.task)
        self._question = task.question if task else None
        self._universe_id = task.universe_id if task else None
        self.record = Episode(
            run=assignment.run if assignment else run or settings.run,
            domain=environment.name,
            pack_fingerprint=environment.pack.fingerprint,
            task_id=task.id if task else None,
            capability=task.capability if task else settings.capability,
            split=task.split if task else None,
            trial=assignment.trial if assignment else None,
            policy=settings.policy or (task.policy if task else None),
            policy_mode=mode or settings.policy_mode,
            client=client,
        )
        self.policy = environment.policy(self.record.policy)
        self.calls_written = 0
        self._has_offer = False
        self.has_handles = False
        self._tool_calls = 0  # control calls never count against a policy
        self._lost: list[Call] = []

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox(self._environment.domain, self.record.capability, self._universe_id)

    def is_repeated_by(self, other: "LiveEpisode") -> bool:
        """Whether starting `other` would only ask for this one's question again."""
        return not self._tool_calls and self._terms == other._terms

    @property
    def _terms(self) -> tuple[object, ...]:
        return (self.assignment, self.record.policy_mode, self._size)

    def listed_tools(self) -> list[Tool]:
        """The domain's tools that a client is shown. The others can still be called."""
        tools = [tool for tool in self.toolbox.tools.values() if tool.name not in CONTROL_TOOLS]
        if self.record.policy_mode == "enforce":
            tools = [tool for tool in tools if not self.policy.forbids(tool.name, tool.source)]
        if self._size is None:
            return tools
        return shortlist(tools, self._question, self._size, taken=self._control_tools_shown)

    def violation(self, name: str) -> str | None:
        """The rule that calling this tool now would break."""
        tool = self.toolbox.tools.get(name)
        return self.policy.forbids(name, tool.source, calls_made=self._tool_calls) if tool else None

    def run(self, request: Request, violation: str | None) -> Reply:
        self._tool_calls += 1
        if violation and self.record.policy_mode == "enforce":
            return Reply(f"The call to {request.tool} was refused: {violation}.", "refused")
        if request.fault:
            return Reply.failure(request.fault)
        tools = self.toolbox.tools
        result = self.toolbox.call(request.tool, request.arguments)
        self.has_handles |= result.table is not None
        changed = self.toolbox.tools is not tools
        return Reply(result.text, result.error, result.hint, changed, result.unknown_handle)

    def write_offer(self, names: Sequence[str]) -> None:
        self._environment.writer.write_offer(self.record.id, names)
        self._has_offer = True

    def write_call(
        self,
        request: Request,
        reply: Reply,
        family: str | None,
        *,
        violation: str | None = None,
        answer: Answer | None = None,
        held: Sequence[str] | None = None,
    ) -> None:
        """Commit a call. If that fails it is kept, as a failure, to go with the next one.

        `held` is the client's last tool list: if it has not asked since the episode began, it is
        working from that one.
        """

        def as_call(response: str, error: str | None) -> Call:
            return Call(
                episode_id=self.record.id,
                position=self.calls_written + len(self._lost),
                tool=shorten(request.tool),
                family=family,
                arguments=_storable(request.arguments) if error else request.arguments,
                response=response,
                error=error,
                violation=violation,
                started_at=request.started_at,
                duration_ms=round((time.perf_counter() - request.clock) * 1000, 3),
            )

        calls = [*self._lost, as_call(reply.text, reply.error)]
        opening = [] if self.calls_written else [self.record]
        try:
            if held is not None and not self._has_offer:
                self.write_offer(held)
            self._environment.writer.write(*opening, *calls, *([answer] if answer else []))
        except TraceError as error:
            if len(self._lost) < _LOST_CALLS_KEPT:
                self._lost.append(as_call(unrecorded(error).text, "unavailable"))
            raise
        self.calls_written += len(calls)
        self._lost.clear()


def unrecorded(error: TraceError) -> Reply:
    return Reply(f"The call could not be recorded, so it has no result. {error}", "unavailable")


def _storable(arguments: Any) -> Any:
    try:
        check_argument_size(arguments)
    except ToolError as error:
        return f"[not stored] {error.message}"
    return arguments
