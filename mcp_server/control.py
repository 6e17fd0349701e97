"""The control tools: what a client is told of them, and what they do. None reads gold."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from domains.errors import ToolError
from domains.tools.tool import Schema, Signature
from mcp_server.briefing import briefing
from mcp_server.episode import Caller, IncomingCall, LiveEpisode, Reply, or_failure
from mcp_server.progress import Assignment
from mcp_server.served import ServedDomain
from mcp_server.settings import check_run_name, is_run_name
from tracestore import Answer
from vakra_common.errors import InputError, shorten
from vakra_common.replies import HOW_TO_ANSWER

PAGE_SIZE = 100

Fields = Mapping[str, Any]

_ANSWERED = "The last task has its answer, which cannot be changed."
_INSTRUCTIONS = """\
This server sets questions that are answered with its tools.
1. Call start_task. With no task_id you get the next unfinished task; list_tasks shows them all.
2. Follow the prompt that it returns, which has the question, earlier turns and the policy to obey.
3. Find the answer with the tools, not from memory. They change with each task.{how}
4. Give your answer to submit_answer. {how_to_answer}\
"""


@dataclass(frozen=True, eq=False, kw_only=True)
class ControlTool(Signature):
    read_only: bool = False
    takes_any: str | None = None  # an argument that may be any JSON, whatever type is listed

    def check(self, arguments: Any) -> dict[str, Any]:
        if isinstance(arguments, dict):  # some clients send null for every optional argument
            arguments = {k: v for k, v in arguments.items() if v is not None or k in self.required}
        return self._lenient.check(arguments)

    @cached_property
    def _lenient(self) -> Signature:
        properties = {k: {} if k == self.takes_any else v for k, v in self.parameters.items()}
        return Signature(self.name, self.description, {**self.schema, "properties": properties})


def _arguments(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _argument(type: str, description: str, **constraints: Any) -> Schema:
    return {"type": type, "description": description, **constraints}


_CAPABILITY = _argument(
    "integer",
    "Only this capability: 1 API chaining, 2 tool selection, 3 multi-hop, 4 multi-source.",
    minimum=1,
    maximum=4,
)

LIST_TASKS = ControlTool(
    "list_tasks",
    "List the tasks, a page at a time, and whether each is done.",
    _arguments(
        capability=_CAPABILITY, cursor=_argument("string", "The next_cursor of the previous page.")
    ),
    read_only=True,
)
START_TASK = ControlTool(
    "start_task",
    "Begin a task; call this first. Returns a prompt to follow, with the question, earlier turns "
    "and policy, and the tools become the task's own. Call submit_answer before starting another "
    "task: an unanswered one counts as failed.",
    _arguments(
        task_id=_argument("string", "Leave out for the next unfinished task."),
        trial=_argument(
            "integer",
            "For harnesses: number this attempt. It replaces an unanswered one with that number.",
            minimum=0,
            maximum=1_000_000_000,
        ),
        capability=_CAPABILITY,
        split=_argument("string", "Only this split, such as train or test."),
    ),
)
SUBMIT_ANSWER = ControlTool(
    "submit_answer",
    f"Give the final answer to the task that is open, and end it. {HOW_TO_ANSWER}",
    _arguments(
        "answer",
        answer=_argument("string", "Your answer, with its last line."),
        status=_argument(
            "string",
            "For harnesses: error if the agent failed, provider_error if its model's API did.",
            enum=["success", "error", "provider_error"],
        ),
        error=_argument("string", "For harnesses: what went wrong."),
        usage=_argument("object", "For harnesses: token counts and the like."),
        messages=_argument(
            "array",
            "For harnesses: the conversation, in OpenAI's chat format.",
            items={"type": "object"},
        ),
    ),
    takes_any="answer",
)
CALL_TOOL = ControlTool(
    "call_tool",
    "Call one of the tools that start_task returned.",
    _arguments(
        "name",
        name=_argument("string", "The tool's name."),
        arguments=_argument("object", "Its arguments, as its inputSchema describes them."),
    ),
    read_only=True,
)

CONTROL_TOOLS = {tool.name: tool for tool in (LIST_TASKS, START_TASK, SUBMIT_ANSWER)}


def instructions(*, compact: bool) -> str:
    how = " start_task returns them; run one with call_tool." if compact else ""
    return _INSTRUCTIONS.format(how=how, how_to_answer=HOW_TO_ANSWER)


def unwrap(call: IncomingCall) -> IncomingCall:
    """A call through call_tool is run and recorded as the call that it carries."""
    if call.tool != CALL_TOOL.name or call.fault:
        return call
    outer = call.arguments
    if not (isinstance(outer, dict) and isinstance(outer.get("name"), str)):
        try:
            CALL_TOOL.check(outer)
        except ToolError as error:
            return replace(call, fault=error)
    inner = outer.get("arguments")  # for the inner tool to judge
    call = replace(call, tool=outer["name"], arguments={} if inner is None else inner)
    if misplaced := {k: v for k, v in outer.items() if k not in CALL_TOOL.parameters}:
        message = f"call_tool takes only name and arguments, and got {shorten(repr(misplaced))}."
        hint = "Put the tool's own arguments inside 'arguments'."
        return replace(call, fault=ToolError("argument_names", message, hint))
    return call


class Control:
    """One session's control tools, which decide the episode that its other calls go to."""

    def __init__(self, served: ServedDomain, caller: Caller) -> None:
        self._served = served
        self._settings = served.settings
        self._progress = served.progress
        self._caller = caller
        self._inside: LiveEpisode | None = None  # of a task
        self._outside: LiveEpisode | None = None
        self._starts_inside = served.only_task
        self._has_answered = False

    @property
    def holds_episode(self) -> bool:
        return any(episode and episode.calls_written for episode in (self._inside, self._outside))

    def current_episode(self) -> LiveEpisode:
        if self._starts_inside and not self._inside:
            assignment = Assignment(self._settings.run, self._starts_inside, None)
            self._inside = LiveEpisode(self._served, self._caller, assignment)
        return self._inside or self._outside_task()

    def leave(self) -> None:
        """End the episode as it stands, so that its task can be handed out again."""
        if self._inside and self._inside.is_taken and self._inside.assignment:
            self._progress.give_back(self._inside.assignment)
        self._inside = self._outside = self._starts_inside = None

    def call(self, call: IncomingCall, held: Sequence[str] | None) -> Reply:
        def run(call: IncomingCall) -> Reply:
            if call.fault:
                raise call.fault
            arguments = CONTROL_TOOLS[call.tool].check(call.arguments)
            if call.tool == START_TASK.name:
                return self._start_task(call, arguments)
            if call.tool == SUBMIT_ANSWER.name:
                return self._submit_answer(call, arguments, held)
            return self._list_tasks(call, arguments)

        reply = or_failure(run, call)
        if not reply.tools_changed:  # starting and submitting have written theirs
            self._episode_for_looking(call).write_call(call, reply, "control")
        return reply

    def _list_tasks(self, call: IncomingCall, arguments: Fields) -> Reply:
        run = self._run_name(call)
        keys = self._served.tasks(arguments.get("capability"))
        cursor = arguments.get("cursor") or "0"
        if cursor not in map(str, range(0, len(keys) or 1, PAGE_SIZE)):
            raise InputError(
                f"There is no page {shorten(cursor)!r}. Pass the last page's next_cursor, or none."
            )
        end = int(cursor) + PAGE_SIZE
        page = []
        for key in keys[int(cursor) : end]:
            trials = self._progress.finished_trials(run, key)
            page.append(
                {
                    "task_id": key.id,
                    "capability": key.capability,
                    "split": key.split,
                    "question": self._served.pack.task(key).question,
                    "done": bool(trials),
                    "trials_done": sorted(trial for trial in trials if trial is not None),
                }
            )
        return _json_reply(
            {
                "tasks": page,
                "total": len(keys),
                "next_cursor": str(end) if end < len(keys) else None,
            }
        )

    def _start_task(self, call: IncomingCall, arguments: dict[str, Any]) -> Reply:
        options, history_in_prompt = _episode_options(call.meta), _history_in_prompt(call.meta)
        if self._starts_inside:
            arguments.setdefault("task_id", self._starts_inside.id)
        assignment = self._take(self._run_name(call), arguments)
        try:
            episode = LiveEpisode(self._served, self._caller, assignment, **options)
            if self._inside and self._inside.is_repeated_by(episode):
                episode = self._inside
            episode.listed_tools()  # a shortlist that cannot be made fails now, not later
            task = self._served.pack.task(assignment.task)
            fields = briefing(task, episode, history_in_prompt=history_in_prompt)
            if self._settings.compact:
                fields["tools"] = episode.offer_in_reply()
            reply = _json_reply(fields, tools_changed=True)
            episode.write_call(call, reply, "control")
        except BaseException:
            self._progress.give_back(assignment)
            raise
        self.leave()
        self._inside, episode.is_taken = episode, True
        return reply

    def _take(self, run: str, arguments: Fields) -> Assignment:
        """The task that start_task names, or else the run's next."""
        trial = arguments.get("trial")
        capability, split = arguments.get("capability"), arguments.get("split") or None
        if arguments.get("task_id"):
            key = self._served.find_task(arguments["task_id"], capability, split)
            return self._progress.take(Assignment(run, key, trial))
        keys = self._served.tasks(capability, split)
        if not keys:
            raise InputError("This server has no such tasks. list_tasks shows those that it has.")
        if assignment := self._progress.take_next(run, keys, trial):
            return assignment
        if waiting := set(self._progress.open_tasks(run)).intersection(keys):
            raise InputError(
                f"No task is left to hand out: {len(waiting)} are open and await submit_answer. "
                "To start one again, give its task_id, which list_tasks shows."
            )
        raise InputError(
            f"Run {run!r} has finished all {len(keys)} task(s). Give a task_id to try one again, "
            f"or evaluate the run: {self._settings.evaluate_command(run)}"
        )

    def _submit_answer(
        self, call: IncomingCall, arguments: Fields, held: Sequence[str] | None
    ) -> Reply:
        episode = self.current_episode()
        if not episode.assignment:
            why = _ANSWERED if self._has_answered else self._caller.how_to_keep_state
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
        episode.write_call(call, reply, "control", answer=answer, held=held)
        if answer.status != "provider_error":
            self._progress.finish(episode.assignment)
        self.leave()
        self._has_answered = True
        return reply

    def _episode_for_looking(self, call: IncomingCall) -> LiveEpisode:
        """Looking around must not count as an attempt at the task that a server starts inside."""
        if self._inside and self._inside.calls_written:
            return self._inside
        run = call.meta.get("vakra/run")
        if is_run_name(run) and run != self._settings.run:
            return LiveEpisode(self._served, self._caller, run=run)
        return self._outside_task()

    def _outside_task(self) -> LiveEpisode:
        self._outside = self._outside or LiveEpisode(self._served, self._caller)
        return self._outside

    def _run_name(self, call: IncomingCall) -> str:
        name = call.meta.get("vakra/run")
        return self._settings.run if name is None else check_run_name(name)


def _episode_options(meta: Fields) -> dict[str, Any]:
    """What a harness asked of one episode. It may tighten the policy mode, never loosen it."""
    size, mode = meta.get("vakra/shortlist"), meta.get("vakra/policy_mode")
    if size is not None and (type(size) is not int or size < 1):
        raise InputError("_meta['vakra/shortlist'] must be a whole number above 0.")
    if mode not in (None, "observe", "enforce"):
        raise InputError("_meta['vakra/policy_mode'] must be 'observe' or 'enforce'.")
    return {"size": size, "mode": "enforce" if mode == "enforce" else None}


def _history_in_prompt(meta: Fields) -> bool:
    wanted = meta.get("vakra/history_in_prompt")
    if not isinstance(wanted, bool | None):
        raise InputError("_meta['vakra/history_in_prompt'] must be true or false.")
    return wanted is not False


def _json_reply(value: Any, *, tools_changed: bool = False) -> Reply:
    return Reply(json.dumps(value, ensure_ascii=False), tools_changed=tools_changed)
