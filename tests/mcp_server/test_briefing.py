"""The prompt that start_task returns."""

import json

import pytest

from domains.model import Task, Turn
from tests.mcp_server.harness import CONTROL
from tests.mcp_server.zoo import NO_DOCUMENTS, SECRET, write_zoo
from vakra_common.replies import HOW_TO_ANSWER

pytestmark = pytest.mark.anyio


async def prompt_of(agent, task_id):
    return (await agent.call("start_task", task_id=task_id))["prompt"]


async def test_a_prompt_has_the_policy_the_turns_the_question_and_how_to_answer(serve):
    async with serve() as agent:
        prompt = await prompt_of(agent, "guarded")
    assert prompt.split("\n\n")[1:] == [
        f"Tool Usage Constraint: {NO_DOCUMENTS}",
        "The conversation so far:\nUser: Who is first?\nAssistant: animal 1",
        "Question: And how heavy is it?",
        HOW_TO_ANSWER,
    ]


@pytest.mark.parametrize("compact", [False, True])
async def test_a_prompt_names_no_control_tool_and_no_gold(serve, compact):
    async with serve(compact=compact) as agent:
        prompts = [await prompt_of(agent, id) for id in ("chain", "weight-1", "guarded")]
    for word in (*CONTROL, "call_tool", SECRET, "1001", "animal 7", "get_weight", "select_data"):
        assert word not in "".join(prompts)


async def test_only_a_task_with_a_universe_is_told_how_to_open_it(serve):
    async with serve() as agent:
        assert 'get_data(tool_universe_id="sel")' in await prompt_of(agent, "chain")
        assert "get_data" not in await prompt_of(agent, "weight-1")


async def test_the_servers_policy_is_told_in_words_and_a_forbidden_call_is_not_advised(serve):
    async with serve(policy="rules: [{deny: {source: api}}]") as agent:
        task = await agent.call("start_task", task_id="chain")
    assert f"Tool Usage Constraint: {task['policy']}" in task["prompt"]
    assert "get_data" not in task["prompt"]


@pytest.mark.parametrize(
    ("turns", "length", "is_cut"),
    [
        pytest.param(1, 15_000, False, id="long-but-fits"),
        pytest.param(1, 2_000_000, True, id="one-huge-turn"),
        pytest.param(30, 50_000, True, id="many-long-turns"),
        pytest.param(20_000, 0, True, id="very-many-short-turns"),
    ],
)
async def test_history_is_bounded_in_the_prompt_and_whole_in_its_field(
    serve, tmp_path, turns, length, is_cut
):
    history = [Turn(question=f"{n}?", answer=[["x" * length]]) for n in range(turns)]
    long = Task(id="long", capability=4, question="And now?", history=history)
    write_zoo(tmp_path / "data", extra_tasks=[long])
    async with serve(data=tmp_path / "data") as agent:
        task = await agent.call("start_task", task_id="long")
    assert task["history"] == [turn.model_dump() for turn in history]
    assert len(task["prompt"]) < 17_000
    assert ("cut ...]" in task["prompt"]) == is_cut
    assert f"User: {turns - 1}?\n" in task["prompt"]
    assert task["prompt"].endswith(f"Question: And now?\n\n{HOW_TO_ANSWER}")


async def test_a_harness_may_show_the_turns_itself(serve):
    async with serve() as agent:
        task = await agent.using(history_in_prompt=False).call("start_task", task_id="guarded")
        refusal = await agent.using(history_in_prompt="no").fail("start_task", task_id="guarded")
    assert "Who is first?" not in task["prompt"]
    assert "Who is first?" in json.dumps(task["history"])
    assert "must be true or false" in refusal


async def test_every_text_asks_for_the_same_last_line(serve):
    async with serve() as agent:
        [message] = (await agent.client.get_prompt("solve_task")).messages
        tools = {tool.name: tool for tool in (await agent.client.list_tools()).tools}
        texts = agent.client.instructions, message.content.text, tools["submit_answer"].description
    assert [HOW_TO_ANSWER in text for text in texts] == [True] * 3
