import json
import resource
import signal
import sys
from contextlib import contextmanager

import pytest

from tests.mcp_server.harness import HANDSHAKE, Pipe, peak_megabytes, read_traces, running
from tests.mcp_server.zoo import ENDPOINTS, write_database

CALL = b'{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": '
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and prlimit")


@contextmanager
def piped(zoo, traces, **variables):
    with running("--domain", "zoo", "--data", zoo, "--traces", traces, **variables) as process:
        yield Pipe(process)


@pytest.fixture(scope="module")
def shared_traces(tmp_path_factory):
    return tmp_path_factory.mktemp("traces")


@pytest.fixture(scope="module")
def pipe(zoo, shared_traces):
    with piped(zoo, shared_traces) as pipe:
        yield pipe


def text(result):
    return result["content"][0]["text"]


def last_call(traces):
    return read_traces(traces)[-1].calls[-1]


def assert_next_call_works(pipe):
    assert text(pipe.call("get_weight", name="animal 1")) == '{"value": 1001}'


@pytest.mark.parametrize(
    ("params", "tool", "arguments"),
    [
        pytest.param({"name": "get_kg", "arguments": "x"}, "get_kg", "x", id="text"),
        pytest.param({"name": "get_kg", "arguments": []}, "get_kg", [], id="list"),
        pytest.param({"name": "start_task", "arguments": 0}, "start_task", 0, id="control"),
        pytest.param({"name": 7, "_meta": "x"}, "7", {}, id="name-and-meta"),
        pytest.param(None, "", {}, id="nothing"),
    ],
)
def test_a_malformed_call_is_answered_and_recorded(pipe, shared_traces, params, tool, arguments):
    result = pipe.ask("tools/call", params)
    call = last_call(shared_traces)
    assert result["isError"]
    assert (call.tool, call.arguments, call.response) == (tool, arguments, text(result))
    assert_next_call_works(pipe)


@pytest.mark.parametrize(
    ("line", "id", "code"),
    [(b"hello", None, -32700), (b"\xff\xfe", None, -32700), (b'{"id": 3}', 3, -32600)],
)
def test_a_line_that_is_no_request_is_refused(pipe, line, id, code):
    pipe.write(b"\n", line)
    reply = pipe.read()
    assert (reply["id"], reply["error"]["code"]) == (id, code)
    assert_next_call_works(pipe)


@linux_only
@pytest.mark.parametrize(
    ("value", "says"),
    [
        pytest.param([b'"', *[b"x" * 1_000_000] * 100, b'"'], "too large", id="100-MB"),
        pytest.param([b'"', b"x" * 2_000_000, b'"'], "too large", id="2-MB"),
        pytest.param([b"[" * 10_000, b"]" * 10_000], "too deep", id="10000-levels"),
    ],
)
def test_a_huge_argument_gets_a_clear_answer_in_little_memory(pipe, shared_traces, value, says):
    before = peak_megabytes(pipe.process)
    pipe.write(CALL, b'{"name": "get_weight", "arguments": {"name": ', *value, b"}}}")
    reply = pipe.read()

    assert (reply["id"], reply["result"]["isError"]) == (5, True)
    assert says in text(reply["result"])
    assert peak_megabytes(pipe.process) < before + 30
    call = last_call(shared_traces)
    assert (call.tool, call.error) == ("get_weight", "limit")
    assert len(call.arguments) < 300
    assert_next_call_works(pipe)


@linux_only
def test_on_a_full_disk_a_call_gets_an_error_and_not_its_result(pipe, shared_traces):
    pipe.call("start_task", task_id="weight-1")
    _, most = before = resource.prlimit(pipe.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pipe.process.pid, resource.RLIMIT_FSIZE, (1, most))
    lost = [pipe.call("get_weight", name="animal 1"), pipe.call("submit_answer", answer=1)]
    resource.prlimit(pipe.process.pid, resource.RLIMIT_FSIZE, before)

    assert all(r["isError"] and "could not be recorded" in text(r) for r in lost)
    assert "1001" not in text(lost[0])
    assert_next_call_works(pipe)
    assert not pipe.call("submit_answer", answer=1001)["isError"]
    trace = read_traces(shared_traces)[-1]
    assert [call.error for call in trace.calls] == [None, "unavailable", "unavailable", None, None]
    assert trace.answer.answer == 1001


def test_after_kill_9_every_call_that_got_a_reply_is_there_in_order(zoo, traces):
    with piped(zoo, traces) as pipe:
        for number in range(200):
            arguments = {"name": f"animal {number}"}
            pipe.send("tools/call", {"name": "get_weight", "arguments": arguments}, id=number)
        answered = [pipe.read() for _ in range(50)]
        pipe.process.kill()
        rest = pipe.process.stdout.read().split(b"\n")[:-1]
    answered += map(json.loads, rest)

    [trace] = read_traces(traces)
    recorded = [(call.arguments["name"], call.response) for call in trace.calls]
    assert recorded[: len(answered)] == [(f"animal {r['id']}", text(r["result"])) for r in answered]


@pytest.mark.parametrize("how", ["end-of-input", "SIGTERM"])
def test_a_server_ends_cleanly(zoo, traces, tmp_path, how):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    with piped(zoo, traces, TMPDIR=str(scratch), VAKRA_TIME_LIMIT="600") as pipe:
        pipe.call("get_data", tool_universe_id="slot")
        assert list(scratch.iterdir())  # the copy of the join
        if how == "SIGTERM":
            pipe.send("tools/call", {"name": "get_endless"}, id=2)
            pipe.ask("tools/call", {"name": "get_kg", "_meta": {"vakra/episode": "other"}})
            pipe.process.send_signal(signal.SIGTERM)
        else:
            pipe.process.stdin.close()
        assert pipe.process.wait(timeout=60) == 0
        assert pipe.process.stderr.read() == b""
    assert [path.suffix for path in traces.iterdir()] == [".sqlite"]
    assert read_traces(traces)[0].calls[0].tool == "get_data"
    assert list(scratch.iterdir()) == []


def test_bare_follows_the_benchmarks_variables_and_answers_input_that_has_ended(zoo, tmp_path):
    write_database(tmp_path / "park" / "park.sqlite", weight=5000)
    requests = [
        ("initialize", HANDSHAKE),
        ("tools/list", {}),
        ("tools/call", {"name": "get_weight", "arguments": {"name": "animal 1"}}),
    ]
    lines = "\n".join(
        json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
        for id, (method, params) in enumerate(requests)
    )
    variables = {"MCP_DOMAIN": "park", "CAPABILITY_ID": "2", "MCP_DB_ROOT": str(tmp_path)}
    options = ["--bare", "--data", zoo, "--traces", tmp_path / "traces"]
    with running(*options, PYTHONPROFILEIMPORTTIME="1", **variables) as process:
        out, imports = process.communicate(lines.encode(), timeout=60)

    _, listed, called = (json.loads(line)["result"] for line in out.splitlines())
    assert [tool["name"] for tool in listed["tools"]] == [e.name for e in ENDPOINTS]
    assert json.loads(text(called)) == {"value": 5001}
    imported = {line.split()[-1] for line in imports.decode().splitlines()}
    assert "mcp" in imported
    assert not imported & {"chromadb", "fastapi", "numpy", "onnxruntime", "sqlglot"}
