"""Start servers and talk to them as lightly as possible, so that the client hides nothing."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ECHO = [sys.executable, str(Path(__file__).with_name("echo_server.py"))]
INITIALIZE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
# Without cached bytecode, every start would compile its source again.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}


class Row(NamedTuple):
    measure: str
    ours: float
    floor: float | None
    unit: str
    target: str


def vakra_mcp(scratch: Path, domain: str, *options: str) -> list[str]:
    folders = ["--data", str(scratch / "data"), "--traces", str(scratch / "served")]
    return [sys.executable, "-m", "mcp_server", "--domain", domain, *folders, *options]


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


class StdioServer:
    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENVIRONMENT
        )
        self.request("initialize", INITIALIZE)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: dict) -> dict:
        self._send({"id": 1, "method": method, "params": params})
        while "id" not in (reply := json.loads(self.process.stdout.readline())):
            pass  # a notification
        return reply["result"]

    def call(self, name: str, arguments: dict) -> str:
        result = self.request("tools/call", {"name": name, "arguments": arguments})
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def _send(self, message: dict) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def __enter__(self) -> "StdioServer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.communicate()


@contextmanager
def http_server(command: list[str]) -> Iterator[tuple[int, int]]:
    """Run a command that ends with its port, on loopback. Gives the port and the process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, str(port)], env=ENVIRONMENT, **quiet) as process:
        try:
            while not _listens(port):
                assert process.poll() is None, f"{command} stopped"
                time.sleep(0.05)
            yield port, process.pid
        finally:
            process.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
