"""The server, reached as by any other harness: MCP, its control tools and `_meta`."""

import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import (
    CallToolRequest,
    CallToolRequestParams,
    CallToolResult,
    Implementation,
    RequestParamsMeta,
    Tool,
)

from runner.records import PlannedEpisode, RunError, RunSettings, ServerLost, Status
from vakra_common.errors import InputError, one_line, warn
from vakra_common.excerpts import cut_middle
from vakra_common.llm import KEY_VARIABLE, Message
from vakra_common.raw_calls import RAW_ARGUMENTS
from vakra_common.repairs import REPAIR_OF, GivenCall
from vakra_common.tasks import RUNNER, TaskKey
from vakra_common.upstream import PROTOCOL_ERROR, TOOLS_DIFFER, result_text

CONTROL_TOOLS = frozenset({"list_tasks", "start_task", "submit_answer"})
# Together these stay within the server's limits on arguments and on a message.
LONGEST_ANSWER = 300_000  # characters
MESSAGES_BYTES = 2_000_000
_SHORTEST_MESSAGE = 100  # characters

Meta = dict[str, Any]


@dataclass(frozen=True)
class Observation:
    text: str
    result: CallToolResult  # as it came

    @property
    def failed(self) -> bool:
        return self.result.is_error


def own_command(package: str, data: Path | None, *arguments: object) -> list[str]:
    """Another of this installation's commands. -P: no folder of the user's can shadow it."""
    options = ["--data", data] if data else []
    return [sys.executable, "-P", "-m", package, *map(str, (*arguments, *options))]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise RunError(_complaint(done.stderr) or f"{command[3]} exited with {done.returncode}.")
    return done.stdout


@asynccontextmanager
async def connect(domain: str, settings: RunSettings) -> AsyncIterator[Client]:
    """Start a server for the domain, or reach the one that the settings name."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        failure_type = RunError
        try:
            async with AsyncExitStack() as stack:
                if settings.server:
                    http = await stack.enter_async_context(_http_client())
                    url = settings.server.replace("{domain}", domain)
                    transport = streamable_http_client(url, http_client=http)
                else:
                    transport = stdio_client(_server_process(domain, settings), errlog=log)
                info = Implementation(name=RUNNER, version=version("vakra-mcp"))
                client = Client(transport, client_info=info)
                await stack.enter_async_context(client)
                _require_domain(client, domain)
                failure_type = ServerLost
                yield client
        except Exception as group:
            error = first_of(group)
            if not isinstance(error, MCPError | httpx2.HTTPError):
                raise error from error.__cause__
            log.seek(0)
            advice = (
                "Check --server and VAKRA_TOKEN. The address ends in /mcp."
                if settings.server
                else ""
            )
            cause = one_line(str(error) or type(error).__name__).rstrip(".")
            stderr = log.read()
            last_words = one_line(stderr.strip().rpartition("\n")[2])
            failure = f"The MCP server failed: {cause}. {advice or last_words}".strip()
            raise failure_type(_complaint(stderr) or failure) from None
        log.seek(0)
        for line in log:
            if line.startswith(f"warning: {TOOLS_DIFFER}"):
                _warn_once(line.removeprefix("warning: ").strip())


_warn_once = cache(warn)  # each run starts its server at least twice


def first_of(error: BaseException) -> BaseException:
    """Tasks that run side by side fail as a group."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def _require_domain(client: Client, domain: str) -> None:
    name = client.server_info.name if client.server_info else "unnamed"
    if name != f"vakra-{domain}":
        raise InputError(
            f"--server is {one_line(name)!r}, which does not serve {domain!r}. "
            "Correct --domain, or write {domain} in the URL where the name belongs."
        )


def _server_process(domain: str, settings: RunSettings) -> StdioServerParameters:
    options = ["--domain", domain, "--traces", settings.traces, "--transport", "stdio"]
    command, *arguments = own_command("mcp_server", settings.data, *options)
    environment = {name: value for name, value in os.environ.items() if name != KEY_VARIABLE}
    return StdioServerParameters(command=command, args=arguments, env=environment)


def _http_client() -> httpx2.AsyncClient:
    token = os.environ.get("VAKRA_TOKEN", "").strip()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(None, connect=10))


def _complaint(stderr: str) -> str:
    """The error that one of our commands printed as it exited."""
    return one_line(f"\n{stderr}".partition("\nerror: ")[2], 1000)


async def list_tasks(
    client: Client, domain: str, run: str
) -> tuple[dict[TaskKey, set[int]], list[dict[str, Any]]]:
    """Every task, with the trials of it that the run has finished; and who played those."""
    tasks: dict[TaskKey, set[int]] = {}
    arguments: dict[str, Any] = {}
    while True:
        page = await _control(client, "list_tasks", arguments, {"vakra/run": run})
        for task in page["tasks"]:
            key = TaskKey(domain, task["task_id"], task["capability"], task["split"])
            tasks[key] = set(task["trials_done"])
        if not page.get("next_cursor"):
            return tasks, page.get("played_by", [])
        arguments = {"cursor": page["next_cursor"]}


class RemoteEpisode:
    """An episode on the server. `task`, `tools` and `given_calls` are set by `start`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._meta: Meta = {"vakra/episode": uuid.uuid4().hex}
        self.task: dict[str, Any] = {}
        self.tools: list[Tool] = []
        self.given_calls: tuple[GivenCall, ...] = ()  # for the player to make before its own
        self.calls_made = 0

    async def start(self, episode: PlannedEpisode, *, shortlist: int, enforce_policy: bool) -> None:
        self._meta["vakra/run"] = episode.run.name
        # The earlier turns go as messages, which can be shortened again if the context overflows.
        meta = self._meta | {"vakra/history_in_prompt": False}
        if shortlist:
            meta["vakra/shortlist"] = shortlist
        if head_start := episode.head_start:
            self.given_calls = head_start.calls
            meta[REPAIR_OF] = asdict(head_start.repair_of)
            enforce_policy |= head_start.repair_of.leaves_out_forbidden_calls
        if enforce_policy:
            meta["vakra/policy_mode"] = "enforce"
        task = episode.task
        arguments = {"task_id": task.id, "capability": task.capability, "trial": episode.trial}
        split = {"split": task.split} if task.split else {}
        self.task = await _control(self._client, "start_task", arguments | split, meta)
        cursor = None
        while True:
            page = await self._client.list_tools(cursor=cursor, meta=_typed(self._meta))
            self.tools += (tool for tool in page.tools if tool.name not in CONTROL_TOOLS)
            if not (cursor := page.next_cursor):
                break
        if unfit := _why_unfit(self.task, self.tools):
            # Left unanswered, the episode would count against a model that never saw it.
            await self.submit("", "provider_error", unfit, {}, [])
            raise InputError(unfit)

    async def call(self, name: str, arguments: dict[str, Any] | str) -> Observation:
        """Make the model's call. Text stands for arguments that could not be parsed."""
        self.calls_made += 1
        if name in CONTROL_TOOLS:
            name = f"{name} (not offered)"  # recorded as the unknown tool that it is to the model
        meta = self._meta | {PROTOCOL_ERROR: True}
        if isinstance(arguments, str):
            return await _call(self._client, name, {}, meta | {RAW_ARGUMENTS: arguments})
        return await _call(self._client, name, arguments, meta)

    async def submit(
        self,
        answer: Any,
        status: Status,
        error: str | None,
        usage: dict[str, Any],
        messages: list[Message],
    ) -> str:
        """End the episode. Returns the server's command for evaluating its run."""
        arguments = {"answer": _as_text(answer), "status": status, "usage": usage}
        arguments = _sendable(arguments | {"error": error})
        if conversation := _shortened(messages):
            whole = arguments | {"messages": conversation}
            reply = await _call(self._client, "submit_answer", whole, self._meta)
            if not reply.failed:
                return str(json.loads(reply.text)["evaluate"])
            warn(f"An episode is recorded without its messages: {one_line(reply.text)}")
        receipt = await _control(self._client, "submit_answer", arguments, self._meta)
        return str(receipt["evaluate"])


def _as_text(answer: Any) -> str:
    """As text, which has no limit on its depth or its number of values."""
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    return cut_middle(text, LONGEST_ANSWER)


def _shortened(messages: list[Message]) -> list[Message]:
    """Cut what was said and the results until they fit. The calls stay whole, to be attributed."""

    def cut(content: Any) -> Any:
        text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
        return content if len(text) <= room else cut_middle(text, room)

    room, kept = MESSAGES_BYTES, messages
    while len(json.dumps(kept)) > MESSAGES_BYTES and (room := room // 2) >= _SHORTEST_MESSAGE:
        kept = [
            m | {"content": cut(m.get("content"))} if isinstance(m, dict) else m for m in messages
        ]
    return list(_sendable(kept))


def _sendable(value: Any) -> Any:
    """Python's text can hold a lone surrogate, and its numbers NaN. MCP's JSON can hold neither."""
    encoded = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return json.loads(encoded, parse_constant=str)


def _why_unfit(task: dict[str, Any], tools: list[Tool]) -> str | None:
    """Why the server that sent this task cannot be used."""
    if "prompt" not in task:
        return (
            "--server is an older vakra-mcp, whose start_task sends no prompt. "
            "Upgrade and restart it, or leave out --server."
        )
    if {tool.name for tool in tools} - {"find_tools"} == {"call_tool"}:
        return (
            "The server hides its tools behind call_tool. "
            "Start it without --compact or --tool-search."
        )
    return None


async def _call(client: Client, name: str, arguments: dict[str, Any], meta: Meta) -> Observation:
    # call_tool would list the tools outside the episode to validate, which opens another one.
    params = CallToolRequestParams(name=name, arguments=arguments, _meta=_typed(meta))
    result = await client.session.send_request(CallToolRequest(params=params), CallToolResult)
    return Observation(result_text(result.model_dump(mode="json", by_alias=True)), result)


async def _control(client: Client, name: str, arguments: dict[str, Any], meta: Meta) -> Any:
    observation = await _call(client, name, arguments, meta)
    if observation.failed:
        raise RunError(f"The server refused {name}: {one_line(observation.text)}")
    return json.loads(observation.text)


def _typed(meta: Meta) -> RequestParamsMeta:
    return cast(RequestParamsMeta, meta)
