"""REST tools over stdio and HTTP, beside the echo server."""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from benchmarks.speed.generated import sales_database, sales_domain
from benchmarks.speed.processes import (
    ECHO,
    INITIALIZE,
    Row,
    StdioServer,
    http_server,
    peak_megabytes,
    vakra_mcp,
)

ROWS = 10_000
CLIENTS = 32
EPISODE = [
    ("start_task", {"task_id": "a5c1a035a53c-rest"}),
    ("get_team_stadium", {"team_name": "Dundee United"}),
    ("submit_answer", {"answer": "ANSWER: Tannadice Park"}),
]


def measure(scratch: Path) -> Iterator[Row]:
    database = sales_database(scratch / "small.sqlite", ROWS)
    sales_domain(scratch / "data", "rest", database, tools=300)
    ours = vakra_mcp(scratch, "rest", "--capability", "2")

    # Ours and the floor take turns, so that a busy moment hits both.
    starts = [(seconds_to_list(ours), seconds_to_list(ECHO)) for _ in range(9)]
    yield Row("Start to first tools/list, 300 tools", *medians(starts), "s", "<= 1.3x")
    yield from stdio_calls(ours)

    servers = [
        ([*ours, "--port"], "get_price_7"),
        ([*ECHO, "streams"], "echo"),
        ([*ECHO, "json"], "echo"),
    ]
    rate, *floors = medians([[calls_a_second(*server) for server in servers] for _ in range(3)])
    for name, floor in zip(("default", "JSON"), floors, strict=True):
        yield Row(f"HTTP calls/s, {CLIENTS} clients, to {name} echo", rate, floor, "", ">= 0.6x")
    yield every_domain(scratch, database)
    yield from long_lived(scratch)


def medians(rounds: Sequence[Sequence[float]]) -> list[float]:
    return [median(column) for column in zip(*rounds, strict=True)]


def seconds_to_list(command: list[str]) -> float:
    started = time.perf_counter()
    with StdioServer(command) as server:
        server.request("tools/list", {})
        return time.perf_counter() - started


def milliseconds(server: StdioServer, tool: str, calls: int) -> float:
    times = []
    for number in range(calls):
        started = time.perf_counter()
        server.call(tool, {"id": number % ROWS + 1})
        times.append((time.perf_counter() - started) * 1000)
    return median(times)


def stdio_calls(command: list[str]) -> Iterator[Row]:
    with StdioServer(command) as ours, StdioServer(ECHO) as echo:
        for server in (ours, echo):
            server.request("tools/list", {})
        pairs = [
            (milliseconds(ours, "get_price_7", 200), milliseconds(echo, "echo", 200))
            for _ in range(10)
        ]
        yield Row("Traced REST call over stdio, p50", *medians(pairs), "ms", "<= 2x")
        memory = peak_megabytes(ours.process.pid)
        yield Row("Memory serving REST", memory, peak_megabytes(echo.process.pid), "MB", "<= 1.5x")
        later = milliseconds(ours, "get_price_7", 18_000)
        yield Row("10x the calls: time a call", later, medians(pairs)[0], "ms", "<= 1.2x")
        yield Row("10x the calls: memory", peak_megabytes(ours.process.pid), memory, "MB", "flat")


def poster(connection: HTTPConnection, path: str) -> Callable[..., bytes]:
    """Sends the messages of one session."""
    headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}

    def post(**message: object) -> bytes:
        connection.request("POST", path, json.dumps({"jsonrpc": "2.0", **message}), headers)
        response = connection.getresponse()
        if session := response.getheader("mcp-session-id"):
            headers["mcp-session-id"] = session
        return response.read()

    return post


def http_session(port: int, path: str, tool: str, calls: int) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        post = poster(connection, path)
        post(id=0, method="initialize", params=INITIALIZE)
        post(method="notifications/initialized")
        post(id=1, method="tools/list")
        for number in range(2, calls + 2):
            reply = post(
                id=number, method="tools/call", params={"name": tool, "arguments": {"id": number}}
            )
            assert b'"result"' in reply and b'"isError":true' not in reply, reply


def calls_a_second(command: list[str], tool: str, calls: int = 60) -> float:
    with http_server(command) as (port, _), ThreadPoolExecutor(CLIENTS) as clients:
        http_session(port, "/mcp", tool, 5)
        started = time.perf_counter()
        list(clients.map(lambda _: http_session(port, "/mcp", tool, calls), range(CLIENTS)))
        return CLIENTS * calls / (time.perf_counter() - started)


def every_domain(scratch: Path, database: Path) -> Row:
    """As many domains and tools as the published benchmark has, each listed and called."""
    names = [f"domain_{number}" for number in range(80)]
    for name in names:
        sales_domain(scratch / "data", name, database, tools=124)
    with http_server(vakra_mcp(scratch, "all", "--port")) as (port, pid):
        for name in names:
            http_session(port, f"/{name}/mcp", "get_price_7", 5)
        return Row("Memory, 80 domains opened", peak_megabytes(pid), None, "MB", "<= 400 MB")


def long_lived(scratch: Path, first: int = 5_000, last: int = 50_000) -> Iterator[Row]:
    """Each episode has a fresh session, which is never closed."""

    def play(connection: HTTPConnection) -> None:
        post = poster(connection, "/mcp")
        post(id=0, method="initialize", params=INITIALIZE)
        post(method="notifications/initialized")
        for name, arguments in EPISODE:
            reply = post(id=1, method="tools/call", params={"name": name, "arguments": arguments})
            assert b'"result"' in reply and b'"isError":true' not in reply, reply

    def cost(episodes: int) -> tuple[float, float]:
        """The server's CPU for the last thousand, in units of this client's; and its memory."""
        for _ in range(episodes - 1000):
            play(connection)
        server, client = cpu_seconds(pid), time.process_time()
        for _ in range(1000):
            play(connection)
        return (cpu_seconds(pid) - server) / (time.process_time() - client), peak_megabytes(pid)

    with (
        http_server(vakra_mcp(scratch, "european_football", "--port")) as (port, pid),
        closing(HTTPConnection("127.0.0.1", port)) as connection,
    ):
        early, late = cost(first), cost(last - first)
    yield Row("10x the unclosed sessions: CPU an episode", late[0], early[0], "", "<= 1.2x")
    yield Row("10x the unclosed sessions: memory", late[1], early[1], "MB", "flat")


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
