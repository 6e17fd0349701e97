import json
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.mcp_server.harness import read_traces, running
from tests.upstream.desk import QUESTIONS, SECRET, eventually, is_gone
from tests.upstream.helpdesk import PROTOCOL_ERROR, RESULTS, SCHEMAS, schema


def recorded(desk):
    return [c for trace in read_traces(desk.traces) for c in trace.calls if not c.is_control]


def give(server, kind, wrapped=False):
    call = {"name": "give", "arguments": {"kind": kind}}
    server.send("tools/call", {"name": "call_tool", "arguments": call} if wrapped else call)
    return server.read()


def text(result):
    return result["content"][0]["text"]


def assert_passes_everything(server, wrapped=False):
    for kind, result in RESULTS.items():
        assert give(server, kind, wrapped)["result"] == {"isError": False, **result}
    assert give(server, "protocol_error", wrapped)["error"] == PROTOCOL_ERROR
    assert len(text(give(server, "long", wrapped)["result"])) == 2_000_000


def assert_passes_cancellation(server, desk):
    server.send("tools/call", {"name": "give", "arguments": {"kind": "wait"}}, id=7)
    eventually(lambda: {"kind": "wait"} in desk.logged("arguments"))
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}}
    server.write(json.dumps(cancel).encode())
    eventually(lambda: desk.logged("cancelled"))
    assert text(server.call("get_city", name="Bob Ray")) == "Lyon"
    assert [call.error for call in recorded(desk)[-2:]] == ["cancelled", None]


@contextmanager
def over_http(desk, mode, port=0):
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*desk.words, mode, str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            eventually(listens)
            yield port
        finally:
            process.kill()


def test_everything_passes_unchanged_and_is_recorded_as_text(desk):
    hidden = {"VAKRA_TOKEN": "a", "OPENAI_API_KEY": "b", "VAKRA_UPSTREAM_AUTHORIZATION": "c"}
    with desk.serving(upstream=f"OWN='x y' {desk.command}", MINE="1", **hidden) as server:
        tools = {tool["name"]: tool for tool in server.ask("tools/list", {})["tools"]}
        assert_passes_everything(server)
        assert_passes_cancellation(server, desk)
        assert text(server.call("upstream_list_tasks")) == "water the plants"
        assert text(server.call("get_city", who=[7], big="x" * 200_000)).startswith("Bad call")
        server.process.stdin.close()
        assert server.process.wait() == 0
        assert server.process.stderr.read() == b""
    assert tools["get_person"]["inputSchema"] == SCHEMAS["get_person"]
    assert tools["close_ticket"]["annotations"] == {"readOnlyHint": False}
    assert desk.logged("arguments")[-1] == {"who": [7], "big": "x" * 200_000}
    assert [(call.response, call.error) for call in recorded(desk)[:7]] == [
        ("A chart.\n[image/png sha256:333d6b3a3c1f5db6]", None),
        ("[audio/wav sha256:333d6b3a3c1f5db6]", None),
        ("naïve 😀\n[resource sha256:333d6b3a3c1f5db6]\nthird note://3", None),
        ('Done.\n{"total": 917, "rest": null}', None),
        ("", None),
        ("503\n[image/png sha256:333d6b3a3c1f5db6]", "upstream_error"),
        ("Quota used up.", "upstream_error"),
    ]
    [environment] = desk.logged("environment")
    assert (environment["OWN"], environment["MINE"]) == ("x y", "1")
    assert not hidden.keys() & environment.keys()
    assert all(map(is_gone, desk.logged("started"))) and SECRET.encode() not in desk.stored_bytes()


def test_tool_search_finds_its_tools_and_call_tool_changes_nothing(desk):
    with desk.serving("--tool-search") as server:
        tools = {tool["name"]: tool for tool in server.ask("tools/list", {})["tools"]}
        assert "annotations" not in tools["call_tool"]
        found = json.loads(text(server.call("find_tools", query="read_file")))["tools"]
        assert found[0]["inputSchema"] == SCHEMAS["read_file"]
        assert_passes_everything(server, wrapped=True)


@pytest.mark.parametrize("mode", ["json", "streams"])
def test_an_http_upstream_gets_the_header_and_may_go_and_come_back(desk, mode):
    variables = {"VAKRA_UPSTREAM_AUTHORIZATION": f"Bearer {SECRET}", "no_proxy": "127.0.0.1"}
    with over_http(desk, mode) as port:
        url = f"http://127.0.0.1:{port}/mcp?key={SECRET}"
        with desk.serving(upstream=url, **variables) as server:
            assert_passes_everything(server)
            assert_passes_cancellation(server, desk)
            lost = [give(server, kind)["result"] for kind in ("death", "nothing")]
            assert all(text(result).startswith("The upstream ") for result in lost)
            with over_http(desk, mode, port):
                assert text(server.call("get_city", name="Ann Lee")) == "Paris"
    assert [call.error for call in recorded(desk)[-3:]] == ["unavailable", "unavailable", None]
    assert set(desk.logged("authorization")) == {f"Bearer {SECRET}"}
    assert SECRET.encode() not in desk.stored_bytes()


def test_an_upstream_that_dies_or_hangs_is_started_again_and_leaves_no_child(desk):
    with desk.serving(VAKRA_TIME_LIMIT="2", VAKRA_RESULT_LIMIT="1000") as server:
        assert "exited with status 3" in text(give(server, "death")["result"])
        assert "no reply within 2 s" in text(give(server, "hang")["result"])
        eventually(lambda: all(map(is_gone, desk.logged("started") + desk.logged("child"))))
        assert "the limit is 1,000" in text(give(server, "long")["result"])
        assert "not valid MCP" in text(give(server, "invalid")["result"])
    errors = [call.error for call in recorded(desk)]
    assert errors == ["unavailable", "unavailable", "limit", "unavailable"]
    assert (len(desk.logged("started")), len(desk.logged("tool"))) == (3, 4)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_hung_upstream_does_not_outlive_the_server(desk, stop):
    with desk.serving() as server:
        server.send("tools/call", {"name": "give", "arguments": {"kind": "hang"}})
        eventually(lambda: desk.logged("child"))
        server.process.send_signal(stop)
        eventually(lambda: all(map(is_gone, desk.logged("started") + desk.logged("child"))))


def test_a_changed_list_is_reported_and_a_refused_call_goes_nowhere(desk):
    desk.change(tools={"get_city": schema("town"), "get_phone": None, "extra": schema()})
    policy = "rules: [documents: {tool: 'search_*'}, deny: {source: documents}]"
    with desk.serving("--policy", policy, "--policy-mode", "enforce") as server:
        names = [tool["name"] for tool in server.ask("tools/list", {})["tools"]]
        assert "refused" in text(server.call("search_articles", query="refund"))
        assert "no longer lists the tool" in text(server.call("get_phone", person_id="e-1"))
        warning = server.process.stderr.readline().decode()
    assert "get_phone" in names and not {"extra", "search_articles"} & set(names)
    assert "(gone: get_phone; new, and not served: extra; changed: get_city)" in warning
    assert desk.logged("tool") == [] and recorded(desk)[-1].error == "unavailable"


def test_an_upstream_with_none_of_the_tools_is_refused(desk):
    desk.change(tools=dict.fromkeys(SCHEMAS) | {"extra": schema()})
    with running(*desk.options, "--upstream", desk.command) as process:
        [said] = process.stderr.read().decode().splitlines()
        assert process.wait() == 2
    assert "none of the tools of 'desk'" in said and "It lists extra" in said
    assert all(map(is_gone, desk.logged("started")))


def test_its_instructions_reach_the_agent(desk):
    desk.change(instructions="Names are case-sensitive.")
    desk.compile(QUESTIONS[:1])
    with desk.serving() as server:
        assert "Names are case-sensitive." in text(server.call("start_task", task_id="city"))
        client = {"name": "test", "version": "1"}
        again = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        assert server.ask("initialize", again)["instructions"].endswith("case-sensitive.")


def test_a_domain_and_the_option_must_go_together(desk, football):
    for options, expected in (
        (desk.options, "Give its command or URL"),
        (["--domain", "european_football", "--upstream", SECRET], "takes no --upstream"),
    ):
        with running(*options) as process:
            said = process.stderr.read().decode()
        assert expected in said and SECRET not in said and "Env" not in said
