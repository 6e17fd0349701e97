"""Play episodes in this process, with the server's episode logic and the evaluator's verdict."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from domains.errors import ToolError
from evaluator.verdicts import attempt_from_trace, evaluate
from mcp_server.briefing import briefing
from mcp_server.control_tools import START_TASK, SUBMIT_ANSWER
from mcp_server.episode import Caller, IncomingCall, LiveEpisode, Reply
from mcp_server.progress import Assignment
from mcp_server.settings import DEFAULT_RUN, check_run_name
from tracestore import Answer, Status
from tracestore.sinks import TraceBuffer, TraceSink
from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.files import data_folder
from vakra_common.tasks import TaskKey, select_tasks
from vakra_common.tool_calls import function_name, parse_arguments
from vakra_mcp.holdout import split_tasks
from vakra_mcp.reward import MAX_CALLS, Outcome, check_count, rewarded
from vakra_mcp.shared import chat_function, check_can_search, shared_domain, shared_traces

_CALLER = Caller(name="env", client="vakra_mcp.Env")  # named, as a harness's episode is


@dataclass(frozen=True, kw_only=True)
class Task:
    id: str
    capability: int
    question: str
    prompt: str = field(repr=False)  # the whole text to give a model
    tools: list[dict[str, Any]] = field(repr=False)  # in OpenAI's chat format


class Env:
    """Plays one episode at a time. Give each thread or process an Env of its own.

    `tasks` is a list of ids, or what `--tasks` takes: a split, ids or a file of ids. Traces are
    written only if `traces` names a folder. `shortlist` keeps that many tools for each task.
    """

    _playing: tuple[LiveEpisode, TraceBuffer] | None

    def __init__(
        self,
        domain: str,
        *,
        data: Path | str | None = None,
        tasks: Path | str | Iterable[str] | None = None,
        capability: int | None = None,
        traces: Path | str | None = None,
        run: str = DEFAULT_RUN,
        max_calls: int = MAX_CALLS,
        shortlist: int | None = None,
    ) -> None:
        check_count("max_calls", max_calls)
        if (shortlist := shortlist or None) is not None:  # as for vakra-run, 0 is every tool
            check_count("shortlist", shortlist)
        self._name, self._data = domain, data_folder(Path(data) if data else None).absolute()
        self._folder = Path(traces).expanduser().absolute() if traces else None
        self._run, self._max_calls, self._shortlist = check_run_name(run), max_calls, shortlist
        self._open()
        self._keys = _selected(self._shared.keys, tasks, capability)
        self.task_ids = list(self._keys)

    def reset(self, task_id: str) -> Task:
        """Start an episode. One that is still open is left with no answer."""
        if not isinstance(task_id, str) or task_id not in self._keys:
            raise _unknown_task(task_id, self._keys)
        if self._process != os.getpid():
            self._open()
        if self._playing:
            self._playing[0].abandon()
            self._playing = None
        served, key = self._shared.served, self._keys[task_id]
        buffer = TraceBuffer(self._traces.writer if self._traces else TraceSink())
        assignment = Assignment(self._run, key, None)
        episode = LiveEpisode(served, _CALLER, assignment, size=self._shortlist, writer=buffer)
        episode.is_taken = True
        tools, task = episode.listed_tools(), served.pack.task(key)
        told = briefing(task, episode, history_in_prompt=True, tool_search=False)
        episode.write_call(
            IncomingCall(START_TASK.name, {"task_id": key.id}),
            Reply(json.dumps(told, ensure_ascii=False)),
            "control",
            held=[tool.name for tool in tools],
        )
        self._playing = episode, buffer
        return Task(
            id=task_id,
            capability=task.capability,
            question=task.question,
            prompt=told["prompt"],
            tools=list(map(chat_function, tools)),
        )

    def call(self, name: str, arguments: Any = None) -> str:
        """Run a tool on a dict, or on a model's JSON text. A faulty call gives its error's text."""
        episode, _ = self._open_episode()
        try:
            arguments = parse_arguments(arguments)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"Give the arguments as JSON values or text: {error}.") from error
        name, tools = str(name), episode.toolbox.tools
        if name not in tools:
            name = next((own for own in tools if function_name(own) == name), name)
        if name in tools and tools[name].gives == "passages":
            check_can_search()
        reply = episode.call(IncomingCall(name, arguments))
        return f"{reply.text}\n{reply.note}" if reply.note else reply.text

    def submit(
        self,
        answer: Any,
        *,
        messages: list[dict[str, Any]] | None = None,
        usage: dict[str, Any] | None = None,
        status: Status | None = None,
        error: str | None = None,
    ) -> Outcome:
        """End the episode and judge it. The options are those of the server's `submit_answer`."""
        episode, buffer = self._open_episode()
        given = {"answer": answer, "usage": usage, "status": status, "error": error}
        try:
            arguments = SUBMIT_ANSWER.check(given)
        except ToolError as refusal:
            raise InputError(f"Cannot submit this. {refusal.with_hint}") from refusal
        episode.write_call(
            IncomingCall(SUBMIT_ANSWER.name, arguments),
            Reply('{"recorded": true}'),
            "control",
            answer=Answer(episode_id=episode.record.id, messages=_plain(messages), **arguments),
        )
        self._playing = None
        domain = self._shared.served.domain
        attempt = attempt_from_trace(buffer.trace(), domain.pack)
        return rewarded(evaluate(attempt, domain, cache=self._shared.golds), self._max_calls)

    def hold_out(self, share: float, *, seed: int = 0) -> tuple[list[str], list[str]]:
        """The ids to train on, and those to test on, which are about `share` of both together.

        No question has tasks on both sides. A multi-hop task that draws on both is in neither.
        """
        if not isinstance(share, float) or not 0 < share < 1:
            raise InputError(f"The share {share!r} is not between 0 and 1. For 20%, write 0.2.")
        sides = split_tasks(self._shared.served.pack, share, seed)
        train, test = ([id for id, key in self._keys.items() if key in side] for side in sides)
        if not train or not test:
            raise InputError(
                f"These tasks come from too few questions to hold out {share:g} of them. "
                "Choose more tasks, or a share nearer 0.5."
            )
        return train, test

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as for another process, opens the domain itself and has no episode open."""
        return vars(self) | dict.fromkeys(("_process", "_shared", "_traces", "_playing"))

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def _open(self) -> None:
        self._process = os.getpid()
        self._shared = shared_domain(self._name, self._data)
        self._traces = shared_traces(self._folder) if self._folder else None
        self._playing = None

    def _open_episode(self) -> tuple[LiveEpisode, TraceBuffer]:
        if not self._playing or self._process != os.getpid():
            raise InputError("No episode is open. Call reset(task_id) first.")
        return self._playing


def _selected(
    keys: dict[str, TaskKey], tasks: Path | str | Iterable[str] | None, capability: int | None
) -> dict[str, TaskKey]:
    if isinstance(tasks, Path | str):
        wanted = set(select_tasks(list(keys.values()), str(tasks)))
        keys = {id: key for id, key in keys.items() if key in wanted}
    elif tasks is not None:
        ids = list(tasks)
        if unknown := [id for id in ids if not isinstance(id, str) or id not in keys]:
            raise _unknown_task(unknown[0], keys)
        keys = {id: keys[id] for id in ids}
    chosen = {id: key for id, key in keys.items() if capability in (None, key.capability)}
    if not chosen:
        there = sorted({key.capability for key in keys.values()})
        advice = f"Set capability to one of the numbers {there}." if there else "Name at least one."
        raise InputError(f"No task is selected. {advice}")
    return chosen


def _unknown_task(id: object, known: Iterable[str]) -> InputError:
    hint = did_you_mean(id, known) if isinstance(id, str) else "An id is text, from task_ids."
    return InputError(f"There is no task {shorten(repr(id))} among those selected. {hint}")


def _plain(messages: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
    """The evaluator would pass over an SDK's own message objects, and the calls in them."""
    if messages is None:
        return None
    try:
        match json.loads(json.dumps(messages)):
            case list(copy) if all(isinstance(message, dict) for message in copy):
                return copy
        raise TypeError(f"got {shorten(repr(messages), 60)}")
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Give messages as a list of dicts of JSON values: {error}.") from error
