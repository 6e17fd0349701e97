"""Play episodes with a user's own function or program, in worker processes that can be killed."""

import codecs
import json
import os
import re
import signal
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
from anyio.abc import Process, TaskGroup
from anyio.streams.buffered import BufferedByteReceiveStream

from runner.agent import AgentError
from runner.messages import function_for
from runner.model import ProviderError
from runner.records import OwnAgent
from runner.relay import Relay, open_relay
from runner.server import RemoteEpisode
from vakra_common.errors import InputError, one_line, warn
from vakra_common.excerpts import cut_middle
from vakra_common.llm import Message
from vakra_common.tool_calls import function_name, parse_arguments
from vakra_common.upstream import PRIVATE_VARIABLES

LOADING_SECONDS = 120

_SCRIPT = Path(__file__).with_name("worker.py")
_CANNOT_RUN = (126, 127)  # a shell's statuses for a command that it cannot start
_LAST_WORDS = 2_000  # characters
_LONGEST_TOLD_RESULT = 16_000


class _Worker:
    """One process, which plays one episode at a time."""

    def __init__(self, process: Process) -> None:
        assert process.stdout
        self._process = process
        self._replies = BufferedByteReceiveStream(process.stdout)
        self._said = ""
        self._is_silent = anyio.Event()
        self.is_stopped = False

    async def ask(self, task: dict[str, str] | None) -> dict[str, Any]:
        """The next reply, or how the process ended instead. With no task, whether it is ready."""
        assert self._process.stdin
        try:
            if task:
                self._said = ""
                await self._process.stdin.send(json.dumps(task).encode() + b"\n")
            return dict(json.loads(await self._replies.receive_until(b"\n", sys.maxsize)))
        except (anyio.IncompleteRead, anyio.BrokenResourceError):
            with anyio.move_on_after(1):  # for its own status, and not that of our kill
                await self._process.wait()
            await self.stop()
            return {"status": self._process.returncode}

    async def pass_on_output(self) -> None:
        assert self._process.stderr
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        with suppress(anyio.ClosedResourceError):
            async for piece in self._process.stderr:
                text = decoder.decode(piece)
                sys.stderr.write(text)
                self._said = (self._said + text)[-_LAST_WORDS:]
        self._is_silent.set()

    @property
    def last_words(self) -> str:
        """The last line that tells of an error, or else the last of all."""
        lines = self._said.strip().splitlines()
        errors = [line for line in lines if re.search(r"(?i)(error|exception)\w*:", line)]
        return f" It said: {one_line((errors or lines)[-1], 300)}" if lines else ""

    async def stop(self) -> None:
        """Kill it, and whatever it started."""
        if self.is_stopped:
            return
        self.is_stopped = True
        with suppress(ProcessLookupError, PermissionError):  # they have all gone
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        with anyio.move_on_after(1, shield=True):
            await self._is_silent.wait()
        with anyio.move_on_after(1, shield=True):
            await self._process.aclose()


class Workers:
    """A worker is used again, since an agent's framework takes seconds to import."""

    def __init__(self, agent: OwnAgent, time_limit: float, relay: Relay, group: TaskGroup) -> None:
        self.agent, self.time_limit, self.relay = agent, time_limit, relay
        self._group = group
        self._idle: list[_Worker] = []

    @asynccontextmanager
    async def player(self, episode: RemoteEpisode) -> AsyncIterator["OwnPlayer"]:
        worker = self._idle.pop() if self._idle else await self._start()
        try:
            yield OwnPlayer(self, worker, episode)
        except BaseException:
            await worker.stop()
            raise
        if not worker.is_stopped:
            self._idle.append(worker)

    async def stop(self) -> None:
        for worker in self._idle:
            await worker.stop()

    async def _start(self) -> _Worker:
        agent = self.agent
        process = await anyio.open_process(
            [sys.executable, "-P", "-u", str(_SCRIPT), agent.kind, agent.target],
            # A worker of a cluster may not have the folder that the run was started in.
            cwd=agent.folder if agent.folder.is_dir() else None,
            env=_environment(),
            start_new_session=True,
        )
        worker = _Worker(process)
        self._group.start_soon(worker.pass_on_output)
        reply = {"raised": f"it was not loaded after {LOADING_SECONDS} s"}
        try:
            with anyio.move_on_after(LOADING_SECONDS):
                reply = await worker.ask(None)
        finally:
            if reply:
                await worker.stop()
        if reply:
            why = reply.get("raised") or f"it exited with status {reply['status']}"
            raise InputError(
                f"Cannot load --agent {agent.target}: {one_line(why).rstrip('.')}. It must name a "
                f"function of one argument, whose imports are installed for {sys.executable}."
            )
        return worker


@asynccontextmanager
async def open_workers(agent: OwnAgent, time_limit: float) -> AsyncIterator[Workers]:
    async with open_relay() as relay, anyio.create_task_group() as group:
        workers = Workers(agent, time_limit, relay, group)
        try:
            yield workers
        finally:
            await workers.stop()


class OwnPlayer:
    """The user's agent at work on one episode."""

    def __init__(self, workers: Workers, worker: _Worker, episode: RemoteEpisode) -> None:
        self._workers, self._worker, self._episode = workers, worker, episode
        self.usage: dict[str, Any] = {}
        self.messages: list[Message] = []

    async def answer(self) -> Any:
        reply = await self._play()
        if (status := reply.get("status")) is not None:
            how = f"exited with status {status}" if status >= 0 else f"died of signal {-status}"
            why = f"The agent {how}.{self._worker.last_words}"
            if self._workers.agent.kind == "command" and status in _CANNOT_RUN:
                raise ProviderError(f"{why.rstrip('.')}. Check --agent-command.", fatal=True)
            raise AgentError(why)
        if raised := reply.get("raised"):
            if reply["by_provider"]:
                raise ProviderError(f"The agent's model provider failed with {one_line(raised)}")
            raise AgentError(f"The agent raised {one_line(raised)}")
        return self._read(reply)

    async def _play(self) -> dict[str, Any]:
        task, limit = self._episode.task, self._workers.time_limit
        prompt = task["prompt"] + await self._make_given_calls()
        fields = {"prompt": prompt, "id": task["task_id"], "question": task["question"]}
        with self._workers.relay.route_to(self._episode) as route:
            route.playing.deadline = anyio.current_time() + limit
            with route.playing:
                reply = await self._worker.ask({**fields, "url": route.url})
        if route.failure:
            raise route.failure
        if not route.playing.cancelled_caught:
            return reply
        waited = time.monotonic() - min(route.waiting_since, default=time.monotonic())
        await self._worker.stop()
        if waited > limit / 2:
            raise ProviderError(
                f"The server gave no reply to a call for {waited:.0f} s, so the agent ran out of "
                "time. Raise --time-limit, or lower --concurrency."
            )
        raise AgentError(
            f"No answer within the time limit of {limit:g} s.{self._worker.last_words}"
        )

    async def _make_given_calls(self) -> str:
        """We cannot write in the agent's conversation, so its prompt tells of them."""
        told = ""
        for call in self._episode.given_calls:
            text = function_for(call)["arguments"]
            result = (await self._episode.call(call.tool, parse_arguments(text))).text
            told += f"\n\nCall: {function_name(call.tool)} {text}"
            told += f"\nResult: {cut_middle(result, _LONGEST_TOLD_RESULT)}"
        return told and f"\n\nYou have already made these calls. Go on from here.{told}"

    def _read(self, fields: dict[str, Any]) -> Any:
        self.messages, self.usage = _field(fields, "messages", list), _field(fields, "usage", dict)
        if error := fields.get("error"):
            raise AgentError(f"The agent stopped: {one_line(str(error))}")
        if fields.get("answer") in (None, ""):
            raise AgentError(
                "The agent gave no answer. It must give the answer itself, "
                'or {"answer": ..., "messages": [...]}.'
            )
        return fields["answer"]


def _field(fields: dict[str, Any], name: str, kind: type) -> Any:
    if not isinstance(value := fields.get(name) or kind(), kind):
        shown = one_line(str(value), 80)
        warn(f"The agent's {name!r} is left out, as it is no {kind.__name__}: {shown}")
        return kind()
    return value


def _environment() -> dict[str, str]:
    environment = {
        name: value for name, value in os.environ.items() if name not in PRIVATE_VARIABLES
    }
    # A proxy cannot reach the relay, and the agent would be blamed.
    others = environment.get("no_proxy") or environment.get("NO_PROXY")
    direct = others if others == "*" else ",".join(filter(None, [others, "127.0.0.1"]))
    return environment | {"no_proxy": direct, "NO_PROXY": direct}
