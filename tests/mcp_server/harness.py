"""Ways to start a server, to talk to it, and to read what it recorded."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import mcp_types as types

from tracestore import list_episodes, load_traces

SERVER = [sys.executable, "-m", "mcp_server"]
CONTROL = ["list_tasks", "start_task", "submit_answer"]
HANDSHAKE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "raw", "version": "1"},
}


def read_traces(folder):
    listing = list_episodes([folder])
    assert listing.problems == []
    return list(load_traces(listing.entries))


def attempts(folder):
    return [trace for trace in read_traces(folder) if trace.episode.task_id]


def verdicts(command):
    """Run a receipt's command, from a folder and a shell that know nothing of the server."""
    done = subprocess.run(
        f"{command} --json", shell=True, cwd="/", env={}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return [(e["task_id"], e["verdict"]) for e in json.loads(done.stdout)["episodes"]]


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


class Agent:
    """An MCP client, and the _meta that goes with each of its requests."""

    def __init__(self, client, **meta):
        self.client = client
        self.meta = {f"vakra/{key}": value for key, value in meta.items()} or None

    def using(self, **meta):
        return Agent(self.client, **meta)

    async def tools(self):
        return [tool.name for tool in (await self.client.list_tools(meta=self.meta)).tools]

    async def call(self, tool, /, **arguments):
        result = await self.send(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    async def fail(self, tool, /, **arguments):
        result = await self.send(tool, arguments)
        assert result.is_error, result.content
        return "\n".join(block.text for block in result.content)

    async def send(self, tool, arguments):
        # call_tool would list the tools behind the test's back, to look for an output schema.
        params = types.CallToolRequestParams(name=tool, arguments=arguments, _meta=self.meta)
        request = types.CallToolRequest(params=params)
        return await self.client.session.send_request(request, types.CallToolResult)

    async def find_animal(self, kg):
        """A chain of three calls."""
        table = await self.call("get_data")
        one = await self.call(
            "select_data_equal_to", data_label=table["handle"], key_name="kg", value=kg
        )
        return one["handle"], await self.call("get_name", data_label=one["handle"])


class Pipe:
    """A server on stdio, spoken to in raw JSON-RPC."""

    def __init__(self, process):
        self.process = process
        self.ask("initialize", HANDSHAKE)

    def write(self, *pieces):
        self.process.stdin.writelines([*pieces, b"\n"])
        self.process.stdin.flush()

    def send(self, method, params, id=1):
        message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
        self.write(json.dumps(message).encode())

    def read(self):
        while "id" not in (message := json.loads(self.process.stdout.readline())):
            pass
        return message

    def ask(self, method, params):
        self.send(method, params)
        return self.read()["result"]

    def call(self, tool, /, **arguments):
        return self.ask("tools/call", {"name": tool, "arguments": arguments})


@contextmanager
def running(*options, stdin=subprocess.PIPE, command=SERVER, **variables):
    with subprocess.Popen(
        [*command, *map(str, options)],
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_banner(process):
    """What an HTTP server prints at start, and the client configuration in it."""
    banner = ""
    while not banner.endswith("\n}\n"):
        line = process.stderr.readline().decode()
        assert line, banner
        banner += line
    return banner, json.loads(banner[banner.index("\n{") :])["mcpServers"]["vakra"]


async def solve_the_example(call):
    """The benchmark's best-known task, on the built-in domain. Gives the receipt."""
    task = await call("start_task", task_id="486ea46224d1")
    table = await call("get_data", tool_universe_id=task["tool_universe_id"])
    for column, value in (("play_speed", 31), ("play_dribble", 53), ("play_passing", 32)):
        table = await call(
            "select_data_equal_to", data_label=table["handle"], key_name=column, value=value
        )
    [name] = await call("get_team_name", data_label=table["handle"], n=1)
    return await call("submit_answer", answer=name)
