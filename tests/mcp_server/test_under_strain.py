"""Full disks, cancelled calls, forgotten sessions and several servers: no fault is the agent's."""

import json
import resource
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx2
import pytest

from tests.mcp_server.harness import (
    HANDSHAKE,
    Pipe,
    attempts,
    read_banner,
    read_traces,
    running,
    verdicts,
)
from tests.mcp_server.zoo import endpoint, write_zoo

ACCEPT = {"accept": "application/json"}
# The server, with room for only a few sessions.
SMALL = [
    sys.executable,
    "-c",
    "import mcp_server.cli, mcp_server.http.mcp as m; m.MAX_RESTING = 2; mcp_server.cli.main()",
]


@contextmanager
def piped(data, traces, *options, **variables):
    places = ("--domain", "zoo", "--data", data, "--traces", traces)
    with running(*places, *options, **variables) as process:
        yield Pipe(process)


@contextmanager
def served(data, traces, *options, **keywords):
    places = ("--domain", "zoo", "--data", data, "--traces", traces, "--port", 0)
    with running(*places, *options, **keywords) as process:
        root = read_banner(process)[1]["url"].removesuffix("/mcp")
        with httpx2.Client(base_url=root, timeout=120, headers=ACCEPT) as http:
            yield http


class HttpSession:
    def __init__(self, http):
        self.http, self.headers = http, {}
        self.headers["mcp-session-id"] = self.post("initialize", HANDSHAKE).headers[
            "mcp-session-id"
        ]

    def post(self, method, params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.http.post("/mcp", json=message, headers=self.headers)

    def call(self, tool, /, **arguments):
        return self.post("tools/call", {"name": tool, "arguments": arguments}).json()["result"]


def value(result):
    assert not result["isError"], result
    return json.loads(result["content"][0]["text"])


def evaluate(data, traces):
    return verdicts(f"{sys.executable} -m evaluator '{traces}' --data '{data}'")


@contextmanager
def full_disk(process):
    _, most = before = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, most))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit")
@pytest.mark.parametrize("ending", ["next-task", "end-of-input", "SIGTERM"])
def test_every_call_that_a_full_disk_lost_is_recorded_in_the_end(zoo, traces, ending):
    with piped(zoo, traces) as pipe:
        pipe.call("start_task", task_id="weight-1")
        with full_disk(pipe.process):
            for _ in range(30):
                pipe.call("get_weight", name="animal 1")
            assert pipe.call("start_task", task_id="weight-2")["isError"]
            assert pipe.call("submit_answer", answer="ANSWER: cannot answer")["isError"]
        if ending == "next-task":
            pipe.call("start_task", task_id="weight-2")
        else:
            pipe.process.stdin.close() if ending == "end-of-input" else pipe.process.terminate()
            assert pipe.process.wait(timeout=60) == 0

    trace = attempts(traces)[0]
    assert [call.error for call in trace.calls] == [None, *["unavailable"] * 32]
    assert trace.calls[1].arguments == {"name": "animal 1"}
    assert evaluate(zoo, traces)[0] == ("weight-1", "undecided")


def test_calls_that_are_cancelled_in_the_queue_are_traced_in_order(zoo, traces):
    with piped(zoo, traces, VAKRA_TIME_LIMIT="2") as pipe:
        pipe.call("start_task", task_id="weight-1")
        pipe.send("tools/call", {"name": "get_endless"}, id=10)
        for id in (11, 12):
            pipe.send("tools/call", {"name": "get_weight", "arguments": {"name": f"{id}"}}, id=id)
        pipe.ask("ping", {})  # all three have arrived
        for id in (11, 12):
            cancel = {"method": "notifications/cancelled", "params": {"requestId": id}}
            pipe.write(json.dumps({"jsonrpc": "2.0", **cancel}).encode())
        pipe.process.stdin.close()
        pipe.process.wait(timeout=60)
    [trace] = attempts(traces)
    assert [(call.arguments, call.error) for call in trace.calls[1:]] == [
        ({}, "limit"),
        ({"name": "11"}, "cancelled"),
        ({"name": "12"}, "cancelled"),
    ]


def test_a_session_that_is_deleted_during_a_call_gives_its_task_back(zoo, traces):
    with (
        served(zoo, traces, "--tasks", "weight-1,weight-2", VAKRA_TIME_LIMIT="2") as http,
        ThreadPoolExecutor() as background,
    ):
        leaving, staying, next_one = (HttpSession(http) for _ in range(3))
        assert value(leaving.call("start_task"))["task_id"] == "weight-1"
        assert value(staying.call("start_task"))["task_id"] == "weight-2"
        background.submit(leaving.post, "tools/call", {"name": "get_endless"})
        time.sleep(0.5)
        http.delete("/mcp", headers=leaving.headers)
        for _ in range(600):
            if not (started := next_one.call("start_task"))["isError"]:
                break
            time.sleep(0.1)
    assert value(started)["task_id"] == "weight-1"


def test_the_oldest_idle_sessions_make_room_and_one_in_an_episode_stays(zoo, traces):
    with served(zoo, traces, command=SMALL) as http:
        playing = HttpSession(http)
        playing.call("start_task", task_id="weight-1")
        others = [HttpSession(http) for _ in range(6)]
        assert [other.post("ping", {}).status_code for other in others] == [404] * 4 + [200] * 2
        assert value(playing.call("submit_answer", answer=1))["task_id"] == "weight-1"


def test_two_servers_of_one_run_never_hand_out_the_same_task(zoo, traces):
    def play_all(pipe):
        played = []
        while not (started := pipe.call("start_task"))["isError"]:
            played.append(value(started)["task_id"])
            pipe.call("submit_answer", answer=0)
        return played

    with (
        piped(zoo, traces, "--capability", 2) as one,
        piped(zoo, traces, "--capability", 2) as other,
        ThreadPoolExecutor() as both,
    ):
        first, second = both.map(play_all, (one, other))
        assert all(task["done"] for task in value(one.call("list_tasks"))["tasks"])
    assert first and second
    assert sorted(first + second) == sorted(f"weight-{n}" for n in range(70))


def test_a_task_is_held_for_as_long_as_its_server_lives(zoo, traces):
    tasks = ("--tasks", "weight-1,weight-2")
    with piped(zoo, traces, *tasks) as one, piped(zoo, traces, *tasks) as other:
        one.call("start_task", task_id="weight-1")
        assert value(other.call("start_task"))["task_id"] == "weight-2"
        other.call("submit_answer", answer=0)
        assert "1 are open" in other.call("start_task")["content"][0]["text"]
        with piped(zoo, traces, *tasks, "--run", "another") as third:
            assert value(third.call("start_task"))["task_id"] == "weight-1"
            third.process.communicate()
        assert other.call("start_task")["isError"]  # the third's leaving dropped no claim
        one.process.kill()
        one.process.wait()
        assert value(other.call("start_task"))["task_id"] == "weight-1"


@pytest.mark.parametrize("hindrance", ["a-slow-argument", "a-locked-database"])
def test_a_tool_that_was_quick_and_turns_slow_stalls_no_other_episode(
    tmp_path, traces, monkeypatch, hindrance
):
    counting = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :last)"
        " SELECT count(*) + (SELECT min(pen) FROM animal) FROM n"
    )
    tools = [endpoint("get_count", "Count.", counting, last="integer")]
    monkeypatch.setattr("tests.mcp_server.zoo.ENDPOINTS", tools)
    write_zoo(tmp_path)
    with (
        served(tmp_path, traces, VAKRA_TIME_LIMIT="4") as http,
        closing(sqlite3.connect(tmp_path / "zoo/zoo.sqlite", isolation_level=None)) as owner,
        ThreadPoolExecutor() as background,
    ):
        session = HttpSession(http)
        for _ in range(20):
            assert value(session.call("get_count", last=3)) == {"value": 3}
        assert value(session.call("get_count", last=500_000)) == {"value": 500_000}
        for _ in range(20):
            session.call("get_count", last=3)
        if hindrance == "a-locked-database":
            owner.execute("BEGIN EXCLUSIVE")
        slow = background.submit(session.call, "get_count", last=10**12)
        time.sleep(0.5)
        value(HttpSession(http).call("list_tasks"))
        assert not slow.done() and slow.result()["isError"]
    assert len(read_traces(traces)[0].calls) == 42  # none twice


@pytest.mark.parametrize(
    "arguments", [{"name": "animal 1"}, {"name": "é"}, {"name": 1}, {"nmae": "animal 1"}]
)
def test_a_quick_call_gets_the_reply_and_the_record_that_the_sdk_would_give(zoo, traces, arguments):
    with served(zoo, traces) as http:
        session = HttpSession(http)
        for _ in range(20):
            session.call("get_weight", name="animal 1")
        params = {"name": "get_weight", "arguments": arguments}
        quick = session.post("tools/call", params)
        usual = session.post("tools/call", params | {"_meta": {"vakra/run": "default"}})
        session.post("tools/call", params | {"_meta": {"vakra/episode": "another"}})
    assert quick.json() == usual.json()
    assert quick.headers["mcp-session-id"] == usual.headers["mcp-session-id"]
    own, another = read_traces(traces)
    assert len({(c.response, c.error) for c in (*own.calls[20:], *another.calls)}) == 1
    assert (len(own.calls), len(another.calls)) == (22, 1)


def test_a_call_from_the_docs_page_is_never_an_agents(zoo, traces):
    with served(zoo, traces, "--tasks", "weight-1") as http:
        from_docs = {"referer": f"{http.base_url}/docs"}
        http.get("/v1/zoo/weight?name=agent")
        http.get("/v1/zoo/weight?name=visitor", headers=from_docs)
        http.get("/v1/zoo/weight?name=named", headers=from_docs | {"Vakra-Episode": "mine"})
        fields = http.get("/openapi.json").json()["paths"]["/v1/zoo/kg"]["get"]["parameters"]
    assert [(field["name"], field["required"]) for field in fields] == [("Vakra-Episode", False)]
    assert [
        (trace.episode.task_id, [call.arguments["name"] for call in trace.calls])
        for trace in read_traces(traces)
    ] == [("weight-1", ["agent"]), (None, ["visitor"]), ("weight-1", ["named"])]


def test_a_conversation_may_pass_the_limits_on_arguments_and_is_stored_once(zoo, traces):
    messages = [{"role": "tool", "content": "x" * 100}] * 20_000
    with piped(zoo, traces) as pipe:
        pipe.call("start_task", task_id="weight-1")
        assert "'messages'" in str(pipe.call("submit_answer", answer=1, messages="hello"))
        value(pipe.call("submit_answer", answer=1, messages=messages))
    [trace] = attempts(traces)
    assert trace.answer.messages == messages and trace.calls[-1].arguments == {"answer": 1}
