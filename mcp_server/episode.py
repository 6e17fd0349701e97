"""An episode in progress: it checks, runs and records each call, whatever the transport."""

import hashlib
import json
import logging
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from domains.errors import ToolError
from domains.limits import check_argument_size, time_limit
from domains.toolbox import Toolbox
from domains.tools.tool import Tool
from domains.upstream.client import Pending
from mcp_server.progress import Assignment
from mcp_server.search import shortlist
from mcp_server.served import CONTROL_NAMES, ServedDomain
from mcp_server.settings import PolicyMode
from tracestore import Answer, Call, Episode, TraceError
from tracestore.records import now
from tracestore.sinks import TraceSink
from vakra_common.errors import InputError, nearest, shorten
from vakra_common.schemas import inline_refs

logger = logging.getLogger(__name__)

QUICK_SECONDS = 0.002  # a call that takes no longer is not worth a thread
_SLOW_SECONDS = 0.02  # longer than a wait for the GIL; SQLite cannot stop inside a count(*)
_LOST_ARGUMENT_CHARACTERS = 2_000  # they wait in memory, for as long as the disk is full
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_NEW_SESSIONS = (
    "If your client opens a new session for each call, add ?episode=NAME to the server's URL."
)
_NEW_PROCESSES = (
    "If your client starts a new server for each call, keep one session open, or serve HTTP "
    "and add ?episode=NAME to the URL."
)
_RELEASED = "Use the same episode name in every call; one left idle for an hour is released."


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
    session: str | None = None  # MCP's own id, over HTTP
    client: str | None = None
    over_http: bool = False
    is_browsing: bool = False  # a person at /docs, who has named no episode

    @property
    def key(self) -> tuple[str, str]:
        return ("name", self.name) if self.name else self.connection

    @property
    def connection(self) -> tuple[str, str]:
        """The key that the same client's requests have when they carry no _meta."""
        if self.url_name:
            return ("name", self.url_name)
        if self.is_browsing:
            return ("docs", "")
        return ("session", self.session) if self.session else ("default", "")

    @property
    def how_to_keep_state(self) -> str:
        """For a caller that seems to have lost its episode."""
        if self.name or self.url_name:
            return _RELEASED
        return _NEW_SESSIONS if self.over_http else _NEW_PROCESSES


@dataclass(frozen=True)
class IncomingCall:
    """A call as it arrived, before it is run."""

    tool: str
    arguments: Any  # as sent, so not always an object
    meta: Mapping[str, Any] = field(default_factory=dict)
    fault: ToolError | None = None  # why it cannot be run, when that is known on arrival
    in_a_hurry: bool = False  # raise NotQuick, and record nothing, if it takes over QUICK_SECONDS
    started_at: str = field(default_factory=now)
    clock: float = field(default_factory=time.perf_counter)

    @property
    def traceparent(self) -> str | None:
        """W3C Trace Context has a receiver ignore a malformed one."""
        given = self.meta.get("traceparent")
        return given if isinstance(given, str) and _TRACEPARENT.fullmatch(given) else None


@dataclass(frozen=True)
class Reply:
    text: str
    error: str | None = None  # the kind of failure, as the trace has it
    note: str = ""  # a second block, where `text` must stay as the tool gave it
    tools_changed: bool = False
    passed: dict[str, Any] | None = (
        None  # an upstream's own reply, which is sent in place of `text`
    )

    @classmethod
    def failure(cls, error: ToolError) -> Self:
        return cls(error.with_hint, error.kind)


class NotQuick(Exception):
    """A call in a hurry was stopped, and must be made again."""


class LiveEpisode:
    """Nothing is written until its first call. Make one call at a time."""

    def __init__(
        self,
        served: ServedDomain,
        caller: Caller,
        assignment: Assignment | None = None,
        *,
        run: str | None = None,
        mode: PolicyMode | None = None,
        size: int | None = None,
        writer: TraceSink | None = None,
        repair: dict[str, Any] | None = None,
    ) -> None:
        settings = served.settings
        self._served = served
        self._writer = writer or served.writer
        self._caller = caller
        self._size = size or settings.shortlist
        # A harness that asks for a shortlist shows its model no control tools.
        self._control_tools_shown = 0 if size or settings.bare else len(CONTROL_NAMES)
        self.assignment = assignment
        self.is_taken = False  # by start_task, so not when the server starts inside the task
        task = assignment and served.pack.task(assignment.task)
        self._question = task.question if task else None
        self._universe_id = task.universe_id if task else None
        self.record = Episode(
            run=assignment.run if assignment else run or settings.run,
            domain=served.name,
            pack_fingerprint=served.pack.fingerprint,
            task_id=task.id if task else None,
            capability=task.capability if task else settings.capability,
            split=task.split if task else None,
            trial=assignment.trial if assignment else None,
            policy=settings.policy or (task.policy if task else None),
            policy_mode=mode or settings.policy_mode,
            client=caller.client,
            repair=repair,
        )
        self.policy = served.policy(self.record.policy)
        self.calls_written = 0
        self._has_offer = False
        self._has_handles = False
        self._tool_calls = 0  # control calls never count against a policy
        self._lost_a_call = False

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox(self._served.domain, self.record.capability, self._universe_id)

    def is_repeated_by(self, other: "LiveEpisode") -> bool:
        """Whether starting `other` would only ask for this one's question again."""
        return not self._tool_calls and self._terms == other._terms

    @property
    def _terms(self) -> tuple[object, ...]:
        return (self.assignment, self.record.policy_mode, self._size, self.record.repair)

    def listed_tools(self) -> list[Tool]:
        """The domain's tools that a client is shown. The others can still be called."""
        tools = [tool for tool in self.toolbox.tools.values() if tool.name not in CONTROL_NAMES]
        if self.record.policy_mode == "enforce":
            tools = [tool for tool in tools if not self.policy.forbids(tool.name, tool.source)]
        if self._size is None:
            return tools
        return shortlist(tools, self._question, self._size, taken=self._control_tools_shown)

    def call(self, call: IncomingCall, held: Sequence[str] | None = None) -> Reply:
        """Check a call to a domain's tool against the policy, run it and record it."""
        tool = self.toolbox.tools.get(call.tool)
        if call.in_a_hurry and not (tool and tool.endpoint):  # only those are safe to run twice
            raise NotQuick
        family, violation = None, None
        if tool:
            family = tool.family
            violation = self.policy.forbids(tool.name, tool.source, calls_made=self._tool_calls)
        if violation and self.record.policy_mode == "enforce":
            reply = Reply(f"The call to {call.tool} was refused: {violation}.", "refused")
        else:
            reply = self._run_and_time(call, tool)
        self._tool_calls += 1
        try:
            if reply.tools_changed and self._served.settings.compact:
                reply = replace(reply, note=json.dumps({"tools": self.offer_in_reply()}))
            self.write_call(call, reply, family, violation=violation, held=held)
        except TraceError as error:
            self.lose_call(call, error, family, violation)
            raise
        return reply

    def send_ahead(self, call: IncomingCall) -> Pending | None:
        """Start a call to an upstream, unless `call` is going to refuse it."""
        tool = self.toolbox.tools.get(call.tool)
        forbidden = tool and self.policy.forbids(
            tool.name, tool.source, calls_made=self._tool_calls
        )
        if call.fault or (forbidden and self.record.policy_mode == "enforce"):
            return None
        return self.toolbox.send_ahead(call.tool, call.arguments)

    def _run_and_time(self, call: IncomingCall, tool: Tool | None) -> Reply:
        quick_tools, started = self._served.quick_tools, time.perf_counter()
        with time_limit(QUICK_SECONDS) if call.in_a_hurry else nullcontext():
            reply = or_failure(self._run, call)
        seconds = time.perf_counter() - started
        was_stopped = reply.error in ("limit", "unavailable")  # the latter by a locked database
        if was_stopped or (call.in_a_hurry and seconds > _SLOW_SECONDS):
            quick_tools.discard(call.tool)
        elif seconds < QUICK_SECONDS and tool and tool.endpoint and not reply.error:
            quick_tools.add(call.tool)
        if call.in_a_hurry and was_stopped:
            raise NotQuick
        return reply

    def _run(self, call: IncomingCall) -> Reply:
        """A failure also gets the advice that only the server can give."""
        tools = self.toolbox.tools
        if call.fault:
            reply, unknown_handle = Reply.failure(call.fault), False
        else:
            result = self.toolbox.call(call.tool, call.arguments)
            if result.passed:
                return Reply(result.text, result.error, passed=result.passed)
            self._has_handles |= result.table is not None
            reply = Reply(result.text, result.error, result.hint, self.toolbox.tools is not tools)
            unknown_handle = result.unknown_handle
        if self._served.settings.bare:
            return replace(reply, note="")
        if reply.error == "unknown_tool" and not self._caller.name:  # a harness hides these
            meant = nearest(call.tool, [*tools, *CONTROL_NAMES])
            if meant in CONTROL_NAMES:
                text = f"Tool {shorten(call.tool)} not found. Did you mean {meant!r}?"
                return Reply(text, reply.error)
        if unknown_handle and not self._has_handles and not self.is_taken:
            return replace(reply, text=f"{reply.text} {self._caller.how_to_keep_state}")
        return reply

    def offer_in_reply(self) -> list[dict[str, Any]]:
        """The tools as `--compact` sends them."""
        tools = self.listed_tools()
        self.write_offer([*CONTROL_NAMES, *(tool.name for tool in tools)])
        return [described(tool) for tool in tools]

    def write_offer(self, names: Sequence[str]) -> None:
        self._writer.write_offer(self.record.id, names)
        self._has_offer = True

    def write_call(
        self,
        call: IncomingCall,
        reply: Reply,
        family: str | None,
        *,
        violation: str | None = None,
        answer: Answer | None = None,
        held: Sequence[str] | None = None,
    ) -> None:
        """Commit a call.

        `held` is the client's last tool list: if it has not asked since the episode began, it is
        working from that one.
        """
        if held is not None and not self._has_offer:
            self.write_offer(held)
        records = self._records(call, reply, family, violation)
        self._writer.write(*records, *([answer] if answer else []))
        self.calls_written += 1

    def lose_call(
        self, call: IncomingCall, why: TraceError, family: str | None, violation: str | None = None
    ) -> None:
        """A call that could not be committed is recorded as a failure, once the disk allows."""
        if len(json.dumps(_storable(call.arguments))) > _LOST_ARGUMENT_CHARACTERS:
            call = replace(call, arguments="[not stored] The disk was full.")
        self._writer.write_later(*self._records(call, unrecorded(why), family, violation))
        self.calls_written += 1
        self._lost_a_call = True

    def _records(
        self, call: IncomingCall, reply: Reply, family: str | None, violation: str | None
    ) -> list[Episode | Call]:
        recorded = Call(
            episode_id=self.record.id,
            position=self.calls_written,
            tool=shorten(call.tool),
            family=family,
            arguments=_storable(call.arguments) if reply.error else call.arguments,
            response=reply.text,
            error=reply.error,
            violation=violation,
            started_at=call.started_at,
            duration_ms=round((time.perf_counter() - call.clock) * 1000, 3),
            traceparent=call.traceparent,
        )
        return [recorded] if self.calls_written else [self.record, recorded]

    def abandon(self) -> None:
        """It ends with no answer. After a lost call, that may not be the agent's doing."""
        if self._lost_a_call and self.assignment:
            why = "A call could not be recorded, and the episode ended with no answer."
            self._writer.write_later(
                Answer(episode_id=self.record.id, answer="", status="provider_error", error=why)
            )
            with suppress(TraceError):
                self._writer.write()


def described(tool: Tool) -> dict[str, Any]:
    """As a reply shows a tool that is not listed."""
    schema = inline_refs(tool.schema)
    return {"name": tool.name, "description": tool.description, "inputSchema": schema}


def or_failure(run: Callable[[IncomingCall], Reply], call: IncomingCall) -> Reply:
    """Every call gets a reply that can be recorded. A fault of ours is never the agent's."""
    try:
        return run(call)
    except ToolError as error:
        return Reply.failure(error)
    except InputError as error:
        return Reply(str(error), "argument_values")
    except TraceError:
        raise
    except Exception as error:
        logger.exception("A call failed inside the server")
        return Reply(f"The server failed ({type(error).__name__}); see its log.", "unavailable")


def unrecorded(error: TraceError) -> Reply:
    return Reply(f"The call could not be recorded, so it has no result. {error}", "unavailable")


def _storable(arguments: Any) -> Any:
    try:
        check_argument_size(arguments)
    except ToolError as error:
        return f"[not stored] {error.message}"
    return arguments
