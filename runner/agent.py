"""The ReAct loop: ask the model, run its calls, and repeat until it answers."""

import time
import uuid
from collections import Counter
from collections.abc import Sequence
from typing import Any

from runner.messages import (
    Function,
    function_for,
    function_of,
    media_of,
    opening,
    sendable,
    with_functions,
    with_media,
)
from runner.model import ContextOverflow, Provider
from runner.records import Run, RunSettings
from runner.server import Observation, RemoteEpisode
from runner.strategies import STRATEGIES, Pause
from vakra_common.excerpts import cut_middle
from vakra_common.llm import Completion, Message
from vakra_common.llm_rejected_calls import UNNAMED
from vakra_common.llm_responses import ITEMS
from vakra_common.repairs import GivenCall
from vakra_common.replies import text_of
from vakra_common.tool_calls import function_name, parse_arguments

FEWEST_CHARACTERS = 500
# The server would answer that no tool has the stand-in name, which the model never wrote.
_UNREADABLE = "The call could not be read. Call one tool, with one JSON object as its arguments."


class AgentError(Exception):
    """The model reached a limit, or gave no answer."""


class Agent:
    """One model at work on one episode."""

    def __init__(
        self, run: Run, episode: RemoteEpisode, provider: Provider, settings: RunSettings
    ) -> None:
        self._run, self._episode, self._provider, self._settings = run, episode, provider, settings
        self._table: str | None = None
        self._messages: list[Message] = []  # after the prompt, with every result whole
        self._characters = settings.max_characters
        self._counts: Counter[str] = Counter()
        self._adjustments: set[str] = set()
        self._call_ids: set[str] = set()
        self._media: dict[str, list[dict[str, Any]]] = {}  # of each call's result, by its id
        self._model_seconds = self._tool_seconds = 0.0

    @property
    def usage(self) -> dict[str, Any]:
        return {
            "model": self._run.model,
            "strategy": self._run.strategy,
            **self._counts,
            **({"adjustments": sorted(self._adjustments)} if self._adjustments else {}),
            "model_seconds": round(self._model_seconds, 3),
            "tool_seconds": round(self._tool_seconds, 3),
        }

    @property
    def messages(self) -> list[Message]:
        """The conversation so far, in OpenAI's chat format.

        Results are as long as the model saw them. Calls are as the server got them: under the
        tool's own name, and with the arguments that the model wrote, valid or not.
        """
        if not self._episode.task:
            return []
        chat = ({k: v for k, v in m.items() if k != ITEMS} for m in self._conversation())
        return [with_functions(message, self._with_tool_name) for message in chat]

    async def answer(self) -> str:
        given = await self._open_table(self._episode.given_calls)
        steps: list[list[Observation]] = []
        while len(steps) < len(given) + self._settings.max_steps:
            if pause := STRATEGIES[self._run.strategy].pause(steps):
                await self._think(pause)
            if len(steps) < len(given):
                steps.append([await self._act_for_the_model(given[len(steps)])])
                continue
            reply = await self._ask()
            self._messages.append(reply.message)
            if calls := reply.message.get("tool_calls"):
                self._give_own_ids(calls)
                steps.append([await self._act(call) for call in calls])
            elif reply.cut:
                raise AgentError("The model reached its token limit before it ended its answer.")
            elif said := text_of(reply.message):
                return said
            else:
                raise AgentError("The model ended its reply without an answer.")
        raise AgentError(f"No answer within the step limit of {self._settings.max_steps}.")

    async def _open_table(self, given: Sequence[GivenCall]) -> Sequence[GivenCall]:
        """As the published baseline does. A policy may forbid it, and then the model decides.

        Given calls that do not begin so are left as they are, or their handles would shift.
        Returns those that are still to make.
        """
        task = self._episode.task
        call = GivenCall("get_data", {"tool_universe_id": task["tool_universe_id"]})
        if not task["tool_universe_id"] or task["policy"] or (given and given[0] != call):
            return given
        opened = await self._episode.call(call.tool, call.arguments)
        self._table = None if opened.failed else opened.text
        return given[1:]

    async def _act_for_the_model(self, given: GivenCall) -> Observation:
        call = {"type": "function", "function": function_for(given)}
        self._give_own_ids([call])
        self._messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        return await self._act(call)

    async def _think(self, pause: Pause) -> None:
        self._messages.append({"role": "user", "content": pause.think})
        reply = await self._ask(tool_choice="none" if self._episode.tools else None)
        # Some endpoints ignore tool_choice. A call that is not run must not be sent back.
        thought = {key: value for key, value in reply.message.items() if key != "tool_calls"}
        if text_of(thought):
            self._messages += [thought, {"role": "user", "content": pause.resume}]
        else:
            self._messages.pop()

    async def _ask(self, **fields: Any) -> Completion:
        if self._model_seconds + self._tool_seconds > self._settings.time_limit:
            raise AgentError(f"No answer within the time limit of {self._settings.time_limit:g} s.")
        # Shown get_data again, small models invent a universe id for it and give up.
        shown = [t for t in self._episode.tools if not (self._table and t.name == "get_data")]
        tools = [function_of(tool) for tool in shown] or None
        while True:
            messages = [with_functions(m, sendable) for m in self._conversation()]
            messages = with_media(messages, self._media)
            try:
                reply = await self._provider.ask(self._run.model, messages, tools=tools, **fields)
            except ContextOverflow:
                if not self._shrink():
                    raise
            else:
                self._counts.update(reply.usage)
                self._adjustments |= reply.adjustments
                self._model_seconds += reply.seconds
                return reply

    def _conversation(self) -> list[Message]:
        return opening(self._episode.task, self._table, self._characters) + [
            {**m, "content": cut_middle(m["content"], self._characters)}
            if m["role"] == "tool"
            else m
            for m in self._messages
        ]

    def _shrink(self) -> bool:
        """Halve the room for results and history until that cuts something."""
        before = self._conversation()
        while self._characters // 2 >= FEWEST_CHARACTERS:
            self._characters //= 2
            if self._conversation() != before:
                return True
        return False

    def _with_tool_name(self, function: Function) -> Function:
        name = str(function.get("name"))
        tools = (tool.name for tool in self._episode.tools if function_name(tool.name) == name)
        return function | {"name": next(tools, name)}

    def _give_own_ids(self, calls: list[dict[str, Any]]) -> None:
        """Endpoints refuse a conversation in which a call has no id, or that of another."""
        for call in calls:
            given = call.get("id")
            if not given or not isinstance(given, str) or given in self._call_ids:
                call["id"] = uuid.uuid4().hex[:9]  # the one form that Mistral takes
            self._call_ids.add(call["id"])

    async def _act(self, call: dict[str, Any]) -> Observation:
        function = self._with_tool_name(call["function"])
        started = time.monotonic()
        observation = await self._episode.call(
            function["name"], parse_arguments(function.get("arguments"))
        )
        self._tool_seconds += time.monotonic() - started
        self._media[call["id"]] = media_of(observation.result)
        result = _UNREADABLE if function["name"] == UNNAMED else observation.text
        self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        return observation
