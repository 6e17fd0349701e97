import json

import pytest

from domains.model import Task, Turn
from mcp_server.search import within_reach
from mcp_server.short_replies import LONGEST_REPLY, as_many_as_fit
from tests.mcp_server.harness import CONTROL, attempts, running, verdicts
from tests.mcp_server.zoo import NO_DOCUMENTS, write_zoo

pytestmark = pytest.mark.anyio

LIST = [*CONTROL, "find_tools", "call_tool"]


async def names(agent, query):
    return [tool["name"] for tool in (await agent.call("find_tools", query=query))["tools"]]


async def test_an_episode_passes_with_a_list_that_never_changes(serve, traces):
    heard = []

    async def hear(message):
        heard.append(message)

    async with serve(tool_search=True, mode="legacy", message_handler=hear) as agent:
        assert await agent.tools() == LIST
        task = await agent.call("start_task", task_id="weight-3")
        [best, *_] = (await agent.call("find_tools", query="the mass of one animal"))["tools"]
        assert await agent.tools() == LIST
        await agent.call("call_tool", name="get_weight", arguments={"name": "animal 3"})
        receipt = await agent.call("submit_answer", answer="ANSWER: 1003")

    assert "find_tools" in task["prompt"] and "tools" not in task and heard == []
    assert best.keys() == {"name", "description", "inputSchema"}
    [trace] = attempts(traces)
    assert [(call.tool, call.family) for call in trace.calls][1:3] == [
        ("find_tools", "control"),
        ("get_weight", "rest"),
    ]
    assert verdicts(receipt["evaluate"]) == [("weight-3", "pass")]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        pytest.param("how heavy is a creature", "get_weight", id="meaning"),
        pytest.param("get_ticket_price_31", "get_ticket_price_31", id="name"),
        pytest.param("Use `GET_KG` for the ticket price", "get_kg", id="name-in-a-sentence"),
        pytest.param("price 17", "get_ticket_price_17", id="words-of-a-name"),
    ],
)
async def test_a_search_goes_by_name_and_by_meaning(serve, query, best):
    async with serve(tool_search=True) as agent:
        await agent.call("start_task", task_id="weight-3")
        assert (await names(agent, query))[0] == best


async def test_a_search_finds_only_the_tasks_own_allowed_tools(serve):
    async with serve(tool_search=True, policy_mode="enforce") as agent:
        assert "query_zoo" in await names(agent, "query_zoo")
        assert (await agent.call("start_task", task_id="guarded"))["policy"] == NO_DOCUMENTS
        assert "query_zoo" not in await names(agent, "query_zoo")
        assert "non-empty" in await agent.fail("find_tools", query="")


async def test_the_retriever_is_always_found_and_an_operation_finds_its_tools(serve):
    async with serve(tool_search=True) as agent:
        await agent.call("start_task", task_id="guarded")
        assert (await names(agent, "ticket price"))[20:] == ["query_zoo"]
        await agent.call("start_task", task_id="chain")
        assert (await names(agent, "filter the animals by mass"))[0].startswith("select_data_")


async def test_without_the_option_there_is_no_search(serve):
    async with serve() as agent:
        assert "not found" in await agent.fail("find_tools", query="weight")


@pytest.mark.parametrize("searches", [[], ["ticket price"]], ids=["none", "for-something-else"])
@pytest.mark.parametrize("options", [{}, {"tasks": "weight-3"}], ids=["any-task", "one-task"])
async def test_not_finding_what_a_fair_search_gives_fails(serve, searches, options):
    async with serve(tool_search=True, **options) as agent:
        await agent.tools()
        await agent.call("start_task", task_id="weight-3")
        for query in searches:
            assert "get_weight" not in await names(agent, query)
        receipt = await agent.call("submit_answer", answer="ANSWER: 9")
    assert verdicts(receipt["evaluate"]) == [("weight-3", "fail")]


def test_a_fair_search_reaches_each_hop_but_not_every_tool(football):
    from domains.toolbox import Toolbox

    question = "What is the home ground of the team that won Serie A in 2022/2023?"
    task = Task(id="hops", capability=3, question=question)
    tools = list(Toolbox.for_task(football, task).tools.values())
    reach = {tool.name for tool in within_reach(tools, task)}
    assert {"get_league_champion", "get_team_stadium"} <= reach and len(reach) < len(tools) * 0.7


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        pytest.param("And now?", "x" * 3_000, id="long-history"),
        pytest.param("And now?", '"\n' * 3_000, id="history-that-json-doubles"),
        pytest.param("Why? " * 20_000 + "And now?", "x", id="long-question"),
    ],
)
async def test_start_task_is_never_too_long(serve, tmp_path, question, answer):
    history = [Turn(question=f"Turn {n}?", answer=answer) for n in range(30)]
    task = Task(id="long", capability=4, question=question, history=history, policy=NO_DOCUMENTS)
    write_zoo(tmp_path, extra_tasks=[task])
    async with serve(tool_search=True, data=tmp_path) as agent:
        text = (await agent.send("start_task", {"task_id": "long"})).content[0].text
    assert len(text) <= LONGEST_REPLY
    prompt = json.loads(text)["prompt"]
    assert all(part in prompt for part in (NO_DOCUMENTS, "Turn 29?", "And now?", "ANSWER:"))


@pytest.mark.parametrize("columns", [100, 5_000])
def test_find_tools_is_never_too_long_and_names_what_it_leaves_out(columns):
    schema = {"properties": {"key": {"enum": [f"column_{n}" for n in range(columns)]}}}
    tools = [{"name": f"tool_{n}", "description": "", "inputSchema": schema} for n in range(20)]
    reply = as_many_as_fit(tools)
    assert len(json.dumps(reply)) <= LONGEST_REPLY
    assert [t["name"] for t in reply["tools"]] + reply["also_found"] == [t["name"] for t in tools]
    assert reply["tools"][0]["inputSchema"]["properties"]["key"]["enum"][0] == "column_0"


def test_it_goes_with_no_other_kind_of_list(zoo, traces):
    with running("--domain", "zoo", "--data", zoo, "--tool-search", "--compact") as process:
        assert process.wait() == 2 and b"Choose one" in process.stderr.read()
