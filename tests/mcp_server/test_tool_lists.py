import json

import anyio
import pytest

from domains.tools.families import family_named
from domains.tools.vocabularies import getter, vocabulary_tools
from mcp_server.search import shortlist
from tests.mcp_server.harness import CONTROL, attempts, read_traces
from tests.mcp_server.zoo import ENDPOINTS, NO_DOCUMENTS

pytestmark = pytest.mark.anyio

REST = [endpoint.name for endpoint in ENDPOINTS]
SAMPLES = ["get_weight", "query_zoo", "get_data", "filter_data", "select_data_like", "get_name"]
APIS_ONLY = "rules:\n  - deny: {source: documents}\n  - max_calls: 2"


@pytest.mark.parametrize(
    ("options", "task", "expected"),
    [
        pytest.param({}, None, SAMPLES, id="every-family"),
        pytest.param({"capability": 2}, None, ["get_weight"], id="capability"),
        pytest.param({}, "chain", ["get_data", "select_data_like", "get_name"], id="sel-task"),
        pytest.param({}, "weight-1", ["get_weight"], id="rest-task"),
        pytest.param({}, "guarded", ["get_weight", "query_zoo"], id="observed"),
        pytest.param({"policy_mode": "enforce"}, "guarded", ["get_weight"], id="enforced"),
    ],
)
async def test_the_list_follows_the_task(serve, options, task, expected):
    async with serve(**options) as agent:
        if task:
            await agent.call("start_task", task_id=task)
        names = await agent.tools()
    assert names[:3] == CONTROL
    assert [name for name in SAMPLES if name in names] == expected


async def test_a_getter_with_a_rest_tools_name_is_only_in_its_own_task(serve):
    async with serve() as agent:
        assert await agent.call("get_kg") == {"value": sum(range(1000, 1070))}
        await agent.call("start_task", task_id="chain")
        handle = (await agent.call("get_data"))["handle"]
        assert await agent.call("get_kg", data_label=handle, n=2) == [1000, 1001]


async def test_a_handshake_client_is_told_of_each_change(serve):
    heard = []

    async def hear(message):
        heard.append(message.method)

    async with serve(mode="legacy", message_handler=hear) as agent:
        assert agent.client.server_capabilities.tools.list_changed
        await agent.call("start_task", task_id="chain")
        await agent.call("get_data")
        await agent.call("get_data", tool_universe_id="slot")
        await agent.call("submit_answer", answer=1)
        await agent.tools()
    assert heard == ["notifications/tools/list_changed"] * 3


async def test_a_stateless_client_that_listens_is_told(serve):
    async with serve() as agent, agent.client.listen(tools_list_changed=True) as events:
        await agent.call("start_task")
        with anyio.fail_after(30):
            assert type(await anext(events)).__name__ == "ToolsListChanged"


@pytest.mark.parametrize("episode", [None, "named"])
async def test_an_episode_records_the_list_that_its_client_held(serve, traces, episode):
    async with serve() as connection:
        agent = connection.using(episode=episode)

        async def play(*, lists):
            await agent.call("start_task", task_id="weight-1")
            names = await agent.tools() if lists else None
            await agent.call("get_weight", name="animal 1")
            await agent.call("submit_answer", answer=1001)
            return names

        await play(lists=False)
        at_start = await connection.tools()
        await play(lists=False)
        in_task = await play(lists=True)

    never, once, again = (trace.offered for trace in attempts(traces))
    assert (never, once, again) == (None, set(at_start), set(in_task))
    assert again < once


async def test_a_shortlist_holds_the_nearest_tools_and_those_that_always_stay(serve, traces):
    async with serve(shortlist=6) as agent:
        assert await agent.tools() == [*CONTROL, "query_zoo", "get_data", "get_endless"]
        await agent.call("start_task", task_id="guarded")
        names = await agent.tools()
        assert await agent.call("get_ticket_price_3") == {"value": 9}
        harness = agent.using(episode="harness", shortlist=1)
        await harness.call("start_task", task_id="weight-1")
        assert await harness.tools() == [*CONTROL, "get_weight"]
    assert (len(names), names[:5]) == (6, [*CONTROL, "query_zoo", "get_weight"])
    assert attempts(traces)[0].offered == set(names)


def test_getters_do_not_crowd_the_operations_out_of_a_long_shortlist():
    table = family_named("table")
    operations = vocabulary_tools(table, "sel", published=False)
    getters = [getter(table, f"get_speed_{n}", f"speed_{n}", published=False) for n in range(40)]
    kept = shortlist([*getters, *operations], "Which speed column has 31?", 60, taken=3)
    assert len(kept) == 57 and set(operations) < set(kept)


async def test_a_compact_episode_reads_like_any_other(serve, traces):
    async with serve() as agent:
        await agent.call("start_task", task_id="weight-1")
        plain = (await agent.client.list_tools()).tools[3:]
        await agent.call("get_weight", name="animal 1")
        await agent.fail("get_weight", nam="animal 1")
    async with serve(compact=True) as agent:
        assert await agent.tools() == [*CONTROL, "call_tool"]
        task = await agent.call("start_task", task_id="weight-1")
        await agent.call("call_tool", name="get_weight", arguments={"name": "animal 1"})
        await agent.fail("call_tool", name="get_weight", arguments={"nam": "animal 1"})
        assert "'name' is a required" in await agent.fail("call_tool", tool="get_weight")

    assert task["tools"] == [
        {"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in plain
    ]
    first, second = (
        (trace.offered, [(c.tool, c.family, c.arguments, c.response) for c in trace.calls[1:3]])
        for trace in read_traces(traces)
    )
    assert first == second


@pytest.mark.parametrize(
    "misplaced", [{"question": "apples"}, {"args": {"question": "apples"}}], ids=["flat", "renamed"]
)
async def test_misplaced_arguments_are_a_fault_of_the_carried_call(serve, traces, misplaced):
    async with serve(compact=True) as agent:
        await agent.call("start_task", task_id="guarded")
        message = await agent.fail("call_tool", name="query_zoo", **misplaced)
    assert "apples" in message and "inside 'arguments'" in message
    call = attempts(traces)[0].calls[1]
    assert (call.tool, call.error) == ("query_zoo", "argument_names")
    assert call.violation == "the policy forbids document retrievers"


async def test_a_compact_client_is_given_the_tools_of_a_new_universe(serve, traces):
    async with serve(compact=True) as agent:
        await agent.call("start_task", task_id="chain")
        call = {"name": "get_data", "arguments": {"tool_universe_id": "slot"}}
        _, note = (await agent.send("call_tool", call)).content
    assert "filter_data" in [tool["name"] for tool in json.loads(note.text)["tools"]]
    assert {"filter_data", "get_name"} <= attempts(traces)[0].offered


async def test_bare_is_the_published_list_and_the_published_errors(serve):
    async with serve("park", capability=4, bare=True) as agent:
        assert await agent.tools() == [*REST, "query_zoo"]
        assert await agent.fail("get_wieght") == "Tool 'get_wieght' not found"
        assert (await agent.call("start_task"))["task_id"] == "guarded"
    async with serve("park", capability=4) as agent:
        expected = "Tool 'get_wieght' not found\nDid you mean 'get_weight'?"
        assert await agent.fail("get_wieght") == expected


def plain_enough(schema):
    parts = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    parts += [schema[key] for key in ("items", "additionalProperties") if key in schema]
    return (
        "$ref" not in schema
        and not isinstance(schema.get("type"), list)
        and all(isinstance(part, dict) and plain_enough(part) for part in parts)
    )


@pytest.mark.parametrize("compact", [False, True])
async def test_our_own_tools_suit_every_model_api(serve, football, data, compact):
    async with serve("european_football", data=data, compact=compact) as agent:
        listed = await agent.client.list_tools()
    assert listed.next_cursor is None
    assert [tool.name for tool in listed.tools if not plain_enough(tool.input_schema)] == []
    assert max(len(tool.name) for tool in listed.tools) <= 48
    writing = [tool.name for tool in listed.tools if not tool.annotations.read_only_hint]
    assert writing == ["start_task", "submit_answer"]


@pytest.mark.parametrize(
    ("server", "asked", "refused"),
    [
        pytest.param("observe", None, False, id="observe"),
        pytest.param("enforce", None, True, id="enforce"),
        pytest.param("observe", "enforce", True, id="tightened"),
        pytest.param("enforce", "observe", True, id="never-loosened"),
    ],
)
async def test_a_forbidden_call_is_recorded_in_either_mode(serve, traces, server, asked, refused):
    policy = "rules:\n  - deny: {tool: get_w*}"
    async with serve(policy=policy, policy_mode=server) as agent:
        await agent.using(policy_mode=asked).call("start_task", task_id="guarded")
        assert ("get_weight" in await agent.tools()) != refused
        result = await agent.send("get_weight", {"name": "animal 1"})

    [trace] = read_traces(traces)
    assert result.is_error == refused
    assert ("forbids tools named get_w*" if refused else "1001") in result.content[0].text
    assert trace.episode.policy_mode == ("enforce" if refused else "observe")
    assert trace.calls[1].error == ("refused" if refused else None)
    assert trace.calls[1].violation == "the policy forbids tools named get_w*"


async def test_a_given_policy_replaces_the_tasks_own_and_spares_control_tools(serve, traces):
    async with serve(policy=APIS_ONLY, policy_mode="enforce") as agent:
        task = await agent.call("start_task", task_id="guarded")
        await agent.call("list_tasks")
        await agent.call("get_kg")
        await agent.call("get_kg")
        assert "limits tool calls to 2" in await agent.fail("get_kg")
        await agent.call("submit_answer", answer=1)
    assert task["policy"] == "Do not use document retrievers. Make no more than 2 tool call(s)."
    assert attempts(traces)[0].episode.policy == APIS_ONLY


async def test_calls_outside_a_task_are_checked_too(serve, traces):
    async with serve(policy=NO_DOCUMENTS, policy_mode="enforce") as agent:
        assert "refused" in await agent.fail("query_zoo", question="apples")
    [trace] = read_traces(traces)
    assert trace.calls[0].violation == "the policy forbids document retrievers"
