"""One caller's place at the server: it holds one episode at a time, and runs the control tools."""

import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from domains.errors import ToolError
from domains.tools.tool import Signature
from mcp_server import tasks
from mcp_server.calls import Caller, Reply, Request
from mcp_server.control import CALL_TOOL, CONTROL_TOOLS, describe, unwrap
from mcp_server.environment import Environment
from mcp_server.episode import LiveEpisode, unrecorded
from mcp_server.progress import Assignment
from mcp_server.settings import is_run_name
from tracestore import Answer, TraceError
from vakra_common.errors import InputError, nearest, shorten, warn

logger = logging.getLogger(__name__)

_NEW_SESSIONS = (
    "If your client opens a new session for each call, add ?episode=NAME to the server's URL."
)
_NEW_PROCESSES = (
    "If your client starts a new server for each call, keep one session open, or serve HTTP "
    "and add ?episode=NAME to the URL."
)
_RELEASED = "Use the same episode name in every call; one left idle for an hour is released."
_ANSWERED = "The last task has its answer, which cannot be changed."


class Seat:
    """Use it from one thread at a time."""

    def __init__(self, environment: Environment, caller: Caller) -> None:
        self._environment = environment
        self._settings = environment.settings
        self._caller = caller
        self._task: LiveEpisode | None = None
        self._outside: LiveEpisode | None = None
        self._taken: Assignment | None = None  # set by start_task, so not for the only task
        self._starts_inside = environment.only_task
        self._has_answered = False
        self.sent: tuple[str, ...] | None = None  # the last tool list that this seat gave
        self._held: tuple[str, ...] | None = None  # the list that the client is working from

    @property
    def holds_episode(self) -> bool:
        return any(episode and episode.calls_written for episode in (self._task, self._outside))

    def list_tools(self) -> list[Signature]:
        episode = self._current()
        control: list[Signature] = [] if self._settings.bare else [*CONTROL_TOOLS.values()]
        tools = [*control, *([CALL_TOOL] if self._settings.compact else episode.listed_tools())]
        names = tuple(tool.name for tool in tools)
        if episode.calls_written:
            episode.write_offer(names)
        self.sent = names
        return tools

    def call(self, request: Request, sent_before: tuple[str, ...] | None = None) -> Reply:
        """Run and record any call. `sent_before` is the list that its connection was last sent."""
        self._held = self.sent or sent_before
        request = unwrap(request) if self._settings.compact else request
        try:
            if request.tool in CONTROL_TOOLS or (request.fault and request.tool == CALL_TOOL.name):
                return self._call_control(request)
            return self._call_tool(request)
        except TraceError as error:
            warn(str(error))
            return unrecorded(error)

    def leave(self) -> None:
        """End the episode as it stands, so that its task can be handed out again."""
        if self._taken:
            self._environment.progress.give_back(self._taken)
        self._task = self._outside = self._taken = self._starts_inside = None

    def _current(self) -> LiveEpisode:
        if self._starts_inside and not self._task:
            assignment = Assignment(self._settings.run, self._starts_inside, None)
            self._task = LiveEpisode(self._environment, self._caller.client, assignment)
        return self._task or self._outside_task()

    def _outside_task(self) -> LiveEpisode:
        self._outside = self._outside or LiveEpisode(self._environment, self._caller.client)
        return self._outside

    def _call_tool(self, request: Request) -> Reply:
        episode = self._current()
        tool = episode.toolbox.tools.get(request.tool)
        violation = episode.violation(request.tool)
        reply = self._advise(episode, request, _or_failure(lambda: episode.run(request, violation)))
        if reply.tools_changed and self._settings.compact:
            reply = replace(reply, note=json.dumps({"tools": self._offer_in_reply(episode)}))
        family = tool.family if tool else None
        episode.write_call(request, reply, family, violation=violation, held=self._held)
        return reply

    def _advise(self, episode: LiveEpisode, request: Request, reply: Reply) -> Reply:
        """Add to a failure what only the server knows."""
        if self._settings.bare:
            return replace(reply, note="")
        if reply.error == "unknown_tool" and not self._caller.name:  # a harness hides these
            meant = nearest(request.tool, [*episode.toolbox.tools, *CONTROL_TOOLS])
            if meant in CONTROL_TOOLS:
                text = f"Tool {shorten(request.tool)} not found. Did you mean {meant!r}?"
                return Reply(text, reply.error)
        if reply.unknown_handle and not episode.has_handles and not self._taken:
            return replace(reply, text=f"{reply.text} {self._how_to_keep_state()}")
        return reply

    def _how_to_keep_state(self) -> str:
        if self._caller.name or self._caller.url_name:
            return _RELEASED
        return _NEW_SESSIONS if self._caller.over_http else _NEW_PROCESSES

    def _offer_in_reply(self, episode: LiveEpisode) -> list[dict[str, Any]]:
        tools = episode.listed_tools()
        episode.write_offer([*CONTROL_TOOLS, *(tool.name for tool in tools)])
        return [describe(tool) for tool in tools]

    def _call_control(self, request: Request) -> Reply:
        def run() -> Reply:
            if request.fault:
                raise request.fault
            arguments = CONTROL_TOOLS[request.tool].check(request.arguments)
            if request.tool == "start_task":
                return self._start(request, arguments)
            if request.tool == "submit_answer":
                return self._submit(request, arguments)
            return _json_reply(tasks.list_page(self._environment, arguments, request.meta))

        reply = _or_failure(run)
        if not reply.tools_changed:  # starting and submitting have written theirs
            self._episode_for_control(request).write_call(request, reply, "control")
        return reply

    def _episode_for_control(self, request: Request) -> LiveEpisode:
        """Looking around must not count as an attempt at the task that a server starts inside."""
        if self._task and self._task.calls_written:
            return self._task
        run = request.meta.get("vakra/run")
        if is_run_name(run) and run != self._settings.run:
            return LiveEpisode(self._environment, self._caller.client, run=run)
        return self._outside_task()

    def _start(self, request: Request, arguments: dict[str, Any]) -> Reply:
        environment = self._environment
        options = tasks.episode_options(request.meta)
        if self._starts_inside:
            arguments.setdefault("task_id", self._starts_inside.id)
        assignment = tasks.take(environment, arguments, request.meta)
        try:
            episode = LiveEpisode(environment, self._caller.client, assignment, **options)
            if self._task and self._task.is_repeated_by(episode):
                episode = self._task
            episode.listed_tools()  # a shortlist that cannot be made fails now, not later
            briefing = tasks.briefing(environment.pack.task(assignment.task), episode.policy)
            if self._settings.compact:
                briefing["tools"] = self._offer_in_reply(episode)
            reply = _json_reply(briefing, tools_changed=True)
            episode.write_call(request, reply, "control")
        except BaseException:
            environment.progress.give_back(assignment)
            raise
        self.leave()
        self._task, self._taken = episode, assignment
        return reply

    def _submit(self, request: Request, arguments: Mapping[str, Any]) -> Reply:
        episode = self._current()
        if not episode.assignment:
            why = _ANSWERED if self._has_answered else self._how_to_keep_state()
            raise InputError(f"No task is open. Call start_task first. {why}")
        answer = Answer(episode_id=episode.record.id, **arguments)
        receipt = {
            "recorded": True,
            "task_id": episode.record.task_id,
            "episode_id": episode.record.id,
            "run": episode.record.run,
            "evaluate": self._settings.evaluate_command(episode.record.run),
        }
        reply = _json_reply(receipt, tools_changed=True)
        episode.write_call(request, reply, "control", answer=answer, held=self._held)
        if answer.status != "provider_error":
            self._environment.progress.finish(episode.assignment)
        self.leave()
        self._has_answered = True
        return reply


def _json_reply(value: Any, *, tools_changed: bool = False) -> Reply:
    return Reply(json.dumps(value, ensure_ascii=False), tools_changed=tools_changed)


def _or_failure(run: Callable[[], Reply]) -> Reply:
    """Every call gets a reply that can be recorded. A fault of ours is never the agent's."""
    try:
        return run()
    except ToolError as error:
        return Reply.failure(error)
    except InputError as error:
        return Reply(str(error), "argument_values")
    except TraceError:
        raise
    except Exception as error:
        logger.exception("A call failed inside the server")
        return Reply(f"The server failed ({type(error).__name__}); see its log.", "unavailable")
