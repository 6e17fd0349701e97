"""What the control tools do. None reads gold."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from domains.errors import ToolError
from mcp_server.briefing import briefing
from mcp_server.control_tools import FIND_TOOLS, START_TASK, SUBMIT_ANSWER, control_tools
from mcp_server.episode import Caller, IncomingCall, LiveEpisode, Reply, described, or_failure
from mcp_server.progress import Assignment
from mcp_server.search import search, within_reach
from mcp_server.served import ServedDomain
from mcp_server.settings import check_run_name, is_run_name
from mcp_server.short_replies import as_many_as_fit
from tracestore import Answer, TraceError
from vakra_common.errors import InputError, shorten
from vakra_common.repairs import REPAIR_OF, RepairOf

PAGE_SIZE = 100

Fields = Mapping[str, Any]

_ANSWERED = "The last task has its answer, which cannot be changed."


class Control:
    """One session's control tools, which decide the episode that its other calls go to."""

    def __init__(self, served: ServedDomain, caller: Caller) -> None:
        self._served = served
        self._settings = served.settings
        self._progress = served.progress
        self._caller = caller
        self._inside: LiveEpisode | None = None  # of a task
        self._outside: LiveEpisode | None = None
        self._starts_inside = None if caller.is_browsing else served.only_task
        self.tools = control_tools(served.settings)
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
        if self._inside:
            self._inside.abandon()
        self._end_episode()

    def _end_episode(self) -> None:
        if self._inside and self._inside.is_taken and self._inside.assignment:
            self._progress.give_back(self._inside.assignment)
        self._inside = self._outside = self._starts_inside = None

    def call(self, call: IncomingCall, held: Sequence[str] | None) -> Reply:
        messages = None
        if call.tool == SUBMIT_ANSWER.name:
            call, messages = _without_messages(call)

        def run(call: IncomingCall) -> Reply:
            if call.fault:
                raise call.fault
            arguments = self.tools[call.tool].check(call.arguments)
            if call.tool == START_TASK.name:
                return self._start_task(call, arguments)
            if call.tool == SUBMIT_ANSWER.name:
                return self._submit_answer(call, arguments | {"messages": messages}, held)
            if call.tool == FIND_TOOLS.name:
                return self._find_tools(arguments["query"])
            return self._list_tasks(call, arguments)

        try:
            reply = or_failure(run, call)
            if not reply.tools_changed:  # starting and submitting have written theirs
                self._episode_of(call).write_call(call, reply, "control")
        except TraceError as error:
            self._episode_of(call).lose_call(call, error, "control")
            raise
        return reply

    def _find_tools(self, query: str) -> Reply:
        episode = self.current_episode()
        try:
            found = search(episode.listed_tools(), query)
            if not episode.calls_written:  # the server started inside the task
                self._offer_what_a_search_gives(episode)
        except InputError as error:  # the embedding model is missing
            raise ToolError("unavailable", str(error)) from error
        episode.write_offer([*self.tools, *(tool.name for tool in found)])
        return _json_reply(as_many_as_fit([described(tool) for tool in found]))

    def _offer_what_a_search_gives(self, episode: LiveEpisode) -> None:
        """Missing one of these tools is the agent's fault, whether or not it searched for it."""
        if episode.assignment:
            task = self._served.pack.task(episode.assignment.task)
            reach = within_reach(episode.listed_tools(), task)
            episode.write_offer([*self.tools, *(tool.name for tool in reach)])

    def _list_tasks(self, call: IncomingCall, arguments: Fields) -> Reply:
        run = self._run_name(call)
        keys = self._served.tasks(arguments.get("capability"))
        cursor = arguments.get("cursor") or "0"
        if cursor not in map(str, range(0, len(keys) or 1, PAGE_SIZE)):
            raise InputError(
                f"There is no page {shorten(cursor)!r}. Pass the last page's next_cursor, or none."
            )
        end = int(cursor) + PAGE_SIZE
        page, on_page = [], keys[int(cursor) : end]
        for key, trials in zip(on_page, self._progress.finished_trials(run, on_page), strict=True):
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
                "played_by": self._progress.played_by(run),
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
            searches = self._settings.tool_search
            fields = briefing(
                task, episode, history_in_prompt=history_in_prompt, tool_search=searches
            )
            if searches:
                self._offer_what_a_search_gives(episode)
            if self._settings.compact:
                fields["tools"] = episode.offer_in_reply()
            reply = _json_reply(fields, tools_changed=True)
            episode.write_call(call, reply, "control")
        except BaseException:
            self._progress.give_back(assignment)
            raise
        if self._inside and self._inside is not episode:
            self._inside.abandon()
        self._end_episode()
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
        if assignment := self._progress.take_next(self._progress.unfinished(run, keys, trial)):
            return assignment
        if waiting := self._progress.unfinished(run, keys, trial):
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
        repair_of = RepairOf.read(episode.record.repair)
        evaluated = repair_of.run if repair_of else episode.record.run
        receipt = {
            "recorded": True,
            "task_id": episode.record.task_id,
            "episode_id": episode.record.id,
            "run": episode.record.run,
            "evaluate": self._settings.evaluate_command(evaluated),
        }
        reply = _json_reply(receipt, tools_changed=True)
        episode.write_call(call, reply, "control", answer=answer, held=held)
        self._end_episode()
        self._has_answered = True
        return reply

    def _episode_of(self, call: IncomingCall) -> LiveEpisode:
        """Looking around must not count as an attempt at the task that a server starts inside."""
        if call.tool == FIND_TOOLS.name:
            return self.current_episode()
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


def _without_messages(call: IncomingCall) -> tuple[IncomingCall, list[dict[str, Any]] | None]:
    """A conversation is stored once, with the answer, and may pass the limits on arguments."""
    match call.arguments:
        case {"messages": list(messages), **others} if all(isinstance(m, dict) for m in messages):
            return replace(call, arguments=others), messages
    return call, None  # any other `messages` is refused like any bad argument


def _episode_options(meta: Fields) -> dict[str, Any]:
    """What a harness asked of one episode. It may tighten the policy mode, never loosen it."""
    size, mode = meta.get("vakra/shortlist"), meta.get("vakra/policy_mode")
    if size is not None and (type(size) is not int or size < 1):
        raise InputError("_meta['vakra/shortlist'] must be a whole number above 0.")
    if mode not in (None, "observe", "enforce"):
        raise InputError("_meta['vakra/policy_mode'] must be 'observe' or 'enforce'.")
    try:
        repair_of = RepairOf.read(meta.get(REPAIR_OF))
    except ValueError:
        raise InputError(f"_meta[{REPAIR_OF!r}] is only for vakra-run --repair.") from None
    repair = repair_of and asdict(repair_of)
    return {"size": size, "mode": "enforce" if mode == "enforce" else None, "repair": repair}


def _history_in_prompt(meta: Fields) -> bool:
    wanted = meta.get("vakra/history_in_prompt")
    if not isinstance(wanted, bool | None):
        raise InputError("_meta['vakra/history_in_prompt'] must be true or false.")
    return wanted is not False


def _json_reply(value: Any, *, tools_changed: bool = False) -> Reply:
    return Reply(json.dumps(value, ensure_ascii=False), tools_changed=tools_changed)
