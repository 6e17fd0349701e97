import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from types import SimpleNamespace

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.mcp_server.harness import (
    HANDSHAKE,
    Agent,
    attempts,
    peak_megabytes,
    read_banner,
    read_traces,
    running,
)
from tests.mcp_server.zoo import ENDPOINTS, SECRET

pytestmark = pytest.mark.anyio

ROUTES = ["/", "/zoo/mcp", "/zoo/docs", "/zoo/openapi.json", "/v1/zoo/kg", "/_static/favicon.png"]
ACCEPT = {"accept": "application/json, text/event-stream", "content-type": "application/json"}


@pytest.fixture(scope="module")
def server(zoo, tmp_path_factory):
    """Every domain, on loopback, with one tool forbidden."""
    traces = tmp_path_factory.mktemp("traces")
    options = ["--domain", "all", "--data", zoo, "--traces", traces, "--port", 0]
    policy = ["--policy", "rules: [deny: {tool: get_ticket_price_1}]", "--policy-mode", "enforce"]
    with running(*options, *policy, VAKRA_TIME_LIMIT="600") as process:
        root = read_banner(process)[1]["url"].removesuffix("/european_football/mcp")
        with httpx2.Client(base_url=root, timeout=60) as http:
            yield SimpleNamespace(root=root, http=http, traces=traces, process=process)


@asynccontextmanager
async def connect(server, path="/zoo/mcp", mode="auto", headers=None):
    # Loading certificates for each of many clients would take most of these tests' time.
    async with (
        httpx2.AsyncClient(verify=False, timeout=60, headers=headers) as http,
        Client(streamable_http_client(server.root + path, http_client=http), mode=mode) as client,
    ):
        yield Agent(client)


async def test_the_episode_is_chosen_by_meta_then_url_then_session(server):
    async def start(agent, number):
        await agent.call("start_task", task_id=f"weight-{number}")

    async def finish(agent):
        return (await agent.call("submit_answer", answer=0))["task_id"]

    async with (
        connect(server, "/zoo/mcp?episode=url", "legacy") as by_url,
        connect(server, mode="legacy") as by_session,
        connect(server, mode="legacy") as by_other_session,
        connect(server) as by_default,
    ):
        agents = [by_url.using(episode="meta"), by_url, by_session, by_other_session, by_default]
        for number, agent in enumerate(agents):
            await start(agent, number)
        assert [await finish(agent) for agent in agents] == [f"weight-{n}" for n in range(5)]


async def test_a_client_that_opens_a_session_for_each_call_needs_only_a_url(server):
    async def in_new_session(path, tool, **arguments):
        async with connect(server, path, "legacy") as agent:
            return (await agent.send(tool, arguments)).content[0].text

    for path, works in [("/zoo/mcp?episode=kept", True), ("/zoo/mcp", False)]:
        await in_new_session(path, "start_task", task_id="chain")
        await in_new_session(path, "get_data")
        names = await in_new_session(path, "get_name", data_label="retrieved_data_1", n=1)
        receipt = await in_new_session(path, "submit_answer", answer=1)
        if works:
            assert (names, receipt[:17]) == ('["animal 0"]', '{"recorded": true')
        else:
            assert "add ?episode=NAME" in names and "add ?episode=NAME" in receipt


def test_the_reply_that_changes_the_tools_says_so_first(server):
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HANDSHAKE}
    session = server.http.post("/zoo/mcp", json=opening, headers=ACCEPT).headers["mcp-session-id"]

    def call(tool):
        message = {**opening, "method": "tools/call", "params": {"name": tool}}
        headers = {**ACCEPT, "mcp-session-id": session}
        return server.http.post("/zoo/mcp", json=message, headers=headers)

    started = call("start_task")
    events = [json.loads(line[6:]) for line in started.iter_lines() if line.startswith("data: ")]
    assert started.headers["content-type"] == "text/event-stream"
    assert [event.get("method") for event in events] == ["notifications/tools/list_changed", None]
    assert not call("list_tasks").json()["result"]["isError"]


async def test_each_domain_has_its_own_server_and_episodes(server):
    async with connect(server) as zoo, connect(server, "/park/mcp") as park:
        await zoo.using(episode="same").call("start_task", task_id="chain")
        assert "No task" in await park.using(episode="same").fail("submit_answer", answer=1)
        assert (zoo.client.server_info.name, park.client.server_info.name) == (
            "vakra-zoo",
            "vakra-park",
        )
    assert server.http.get("/").json().keys() == {"european_football", "park", "zoo"}
    assert "Did you mean 'zoo'?" in server.http.post("/zooo/mcp").json()["error"]
    assert "/DOMAIN/mcp" in server.http.post("/mcp").json()["error"]
    assert server.http.get("/..%2Fzoo/mcp").status_code == 404


@pytest.mark.parametrize(
    ("path", "status", "says", "tool"),
    [
        pytest.param("weight?name=animal 1", 200, "1001", "get_weight", id="text"),
        pytest.param("heavier?kg=1060.5&pen=1", 200, ": 5}", "get_heavier", id="numbers"),
        pytest.param("episode?episode=pilot", 200, "pilot", "get_episode", id="own-episode"),
        pytest.param("weight?name=' OR 1 --", 200, "[]", "get_weight", id="quotes-stay-values"),
        pytest.param("heavier?kg=nan&pen=1", 422, "'number'", "get_heavier", id="not-a-number"),
        pytest.param("heavier?kg=[5]&pen=1", 422, "'[5]'", "get_heavier", id="list-of-one"),
        pytest.param("heavier?kg=null&pen=1", 422, "'null'", "get_heavier", id="null"),
        pytest.param("heavier?kg=true&pen=1", 422, "'true'", "get_heavier", id="true"),
        pytest.param("weight?nam=x", 422, "'name'", "get_weight", id="argument"),
        pytest.param("ticket_price_1", 403, "policy", "get_ticket_price_1", id="forbidden"),
        pytest.param("wieght", 404, "/v1/zoo/weight?", "/v1/zoo/wieght", id="route"),
    ],
)
def test_rest_goes_through_the_same_tools_policy_and_trace(server, path, status, says, tool):
    response = server.http.get(f"/v1/zoo/{path}", headers={"Vakra-Episode": path})
    assert response.status_code == status
    assert says in response.text
    [call] = read_traces(server.traces)[-1].calls
    assert (call.tool, bool(call.error), bool(call.violation)) == (
        tool,
        status > 200,
        status == 403,
    )


async def test_rest_calls_join_an_mcp_episode(server):
    async with connect(server, "/zoo/mcp?episode=mixed") as agent:
        await agent.call("start_task", task_id="weight-9")
        server.http.get("/v1/zoo/weight", params={"name": "animal 9", "episode": "mixed"})
        await agent.call("submit_answer", answer=1009)
    call = attempts(server.traces)[-1].calls[1]
    assert (call.arguments, call.response) == ({"name": "animal 9"}, '{"value": 1009}')


def test_the_api_is_described_with_no_gold_and_no_outside_address(server):
    from fastapi.openapi.models import OpenAPI

    described = server.http.get("/zoo/openapi.json")
    paths = OpenAPI.model_validate(described.json()).paths
    assert list(paths) == [f"/v1/zoo/{endpoint.path}" for endpoint in ENDPOINTS]
    assert SECRET not in described.text and "SELECT" not in described.text
    page = server.http.get("/zoo/docs").text
    assert "://" not in page and "/_static/swagger-ui-bundle.js" in page
    assert server.http.get("/_static/swagger-ui-bundle.js").status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        pytest.param({"Host": "other.example"}, 421, id="host"),
        pytest.param({"Host": "127.0.0.1.example"}, 421, id="look-alike-host"),
        pytest.param({"Origin": "http://other.example"}, 403, id="origin"),
        pytest.param({"Origin": "null"}, 403, id="null-origin"),
    ],
)
def test_host_and_origin_are_checked_on_every_route(server, headers, status):
    found = [server.http.get(path, headers=headers).status_code for path in [*ROUTES, "/healthz"]]
    assert set(found) == {status}


def test_another_site_may_link_to_the_docs_but_not_to_a_call(server):
    linked = {"Sec-Fetch-Site": "cross-site"}
    assert server.http.get("/zoo/docs", headers=linked).status_code == 200
    assert server.http.get("/v1/zoo/kg", headers=linked).status_code == 403
    assert server.http.get("/", headers={"Origin": "http://localhost:6274"}).status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="uses /proc")
@pytest.mark.parametrize(
    ("value", "says"),
    [
        pytest.param([b'"', *[b"x" * 1_000_000] * 100, b'"'], "too large", id="100-MB"),
        pytest.param([b"[" * 10_000, b"]" * 10_000], "too deep", id="10000-levels"),
    ],
)
def test_a_huge_argument_gets_a_clear_answer_in_little_memory(server, value, says):
    opening = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HANDSHAKE}
    session = server.http.post("/zoo/mcp", json=opening, headers=ACCEPT).headers["mcp-session-id"]

    def call(*value):
        head = b'{"jsonrpc": "2.0", "id": 5, "method": "tools/call", "params": '
        body = iter([head, b'{"name": "get_weight", "arguments": {"name": ', *value, b"}}}"])
        headers = {**ACCEPT, "mcp-session-id": session}
        return server.http.post("/zoo/mcp", content=body, headers=headers).text

    before = peak_megabytes(server.process)
    reply = call(*value)
    assert says in reply and '"id":5' in reply
    assert peak_megabytes(server.process) < before + 30
    assert "1001" in call(b'"animal 1"')
    assert [call.error for call in read_traces(server.traces)[-1].calls] == ["limit", None]


async def test_the_sdks_client_is_told_that_its_argument_is_too_large(server):
    async with connect(server) as agent:
        assert "too large" in await agent.fail("get_weight", name="x" * 5_000_000)
    assert server.http.post("/zoo/mcp", content="{", headers=ACCEPT).json()["error"]["code"] < 0


async def test_64_episodes_share_nothing_and_none_waits_for_an_endless_query(zoo, traces):
    options = ["--domain", "zoo", "--data", zoo, "--traces", traces, "--port", 0]
    with running(*options, VAKRA_TIME_LIMIT="600") as process:
        server = SimpleNamespace(root=read_banner(process)[1]["url"])

        async def play(number):
            path, mode = (f"?episode={number}", "auto") if number % 2 else ("", "legacy")
            async with connect(server, path, mode) as agent:
                await agent.call("start_task", task_id="chain")
                handle, [name] = await agent.find_animal(1000 + number)
                await agent.call("submit_answer", answer=[number, handle, name])

        async with connect(server, "?episode=slow") as slow, anyio.create_task_group() as waiting:
            waiting.start_soon(slow.send, "get_endless", {})
            async with anyio.create_task_group() as group:
                for number in range(64):
                    group.start_soon(play, number)
            waiting.cancel_scope.cancel()

        process.send_signal(signal.SIGTERM)  # while the query still runs
        assert process.wait(timeout=60) == 0
        assert process.stderr.read() == b""

    assert [path.suffix for path in traces.iterdir()] == [".sqlite"]
    found = sorted(
        (trace.answer.answer, trace.calls[2].arguments["value"], len(trace.calls))
        for trace in read_traces(traces)
    )
    assert found == [([n, "filtered_data_1", f"animal {n}"], 1000 + n, 5) for n in range(64)]


async def test_off_loopback_a_token_is_made_printed_and_required(zoo, traces):
    options = ["--domain", "zoo", "--data", zoo, "--traces", traces, "--port", 0]
    variables = {"VAKRA_CONTAINER": "1", "VAKRA_ALLOWED_HOSTS": "vakra.test"}
    with running(*options, stdin=subprocess.DEVNULL, **variables) as process:
        banner, client = read_banner(process)
        server = SimpleNamespace(root=client["url"].removesuffix("/mcp"))
        token = client["headers"]["Authorization"].removeprefix("Bearer ")
        assert "on every interface" in banner and len(token) >= 32

        async with connect(server, "/mcp", headers=client["headers"]) as agent:
            assert await agent.call("get_weight", name="animal 1") == {"value": 1001}
        with httpx2.Client(base_url=server.root) as http:
            for wrong in ({}, {"Authorization": f"Bearer {token}x"}, {"Authorization": "Basic ?"}):
                assert {http.get(path, headers=wrong).status_code for path in ROUTES} == {401}
            assert http.get("/docs", auth=("anyone", token)).status_code == 200
            hosts = {"vakra.test:80": 200, "192.0.2.1:8000": 200, "other.example": 421}
            assert {
                h: http.get("/healthz", headers={"Host": h}).status_code for h in hosts
            } == hosts


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "/sse", 404), ("POST", "/", 405), ("POST", "/v1/zoo/kg", 405)],
)
def test_a_wrong_address_is_told_the_right_ones(server, method, path, status):
    reply = server.http.request(method, path)
    assert reply.status_code == status
    assert f"no route {method} {path}. MCP is at /DOMAIN/mcp" in reply.json()["error"]


@pytest.mark.parametrize(
    ("text", "value"),
    [("true", 1), ("False", 0), ("1", 1), ("0", 0), ("maybe", None), ("1.0", None)],
)
def test_a_boolean_can_be_passed_in_a_query(server, text, value):
    reply = server.http.get("/v1/zoo/open", params={"holiday": text})
    assert (reply.status_code, reply.json().get("value")) == (422 if value is None else 200, value)


async def test_a_well_formed_traceparent_is_recorded_on_slow_and_quick_calls(server):
    parents = [f"00-{'ab' * 16}-{number:016x}-01" for number in range(1, 9)]
    async with connect(server, mode="legacy") as agent:
        await agent.call("start_task", task_id="weight-9")
        for parent in [*parents, "00-short-01", 7]:
            agent.meta = {"traceparent": parent}
            await agent.call("get_weight", name="animal 9")
        id = (await agent.call("submit_answer", answer=1009))["episode_id"]
    [trace] = (trace for trace in attempts(server.traces) if trace.episode.id == id)
    assert [call.traceparent for call in trace.calls] == [None, *parents, None, None, None]
