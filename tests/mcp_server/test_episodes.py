import json
import subprocess
import sys

import anyio
import pytest

from mcp_server import sessions
from tests.mcp_server.harness import attempts, read_traces, verdicts
from tests.mcp_server.zoo import NO_DOCUMENTS, SECRET

pytestmark = pytest.mark.anyio


async def test_an_episode_is_recorded_and_its_receipt_evaluates_it(serve, traces):
    async with serve(run="my model/v2") as agent:
        task = await agent.call("start_task", task_id="guarded")
        assert await agent.call("get_weight", name="animal 1") == {"value": 1001}
        receipt = await agent.call("submit_answer", answer=1001, usage={"tokens": 7})

    assert task["question"] in task.pop("prompt")
    assert task == {
        "task_id": "guarded",
        "capability": 4,
        "split": None,
        "question": "And how heavy is it?",
        "history": [{"question": "Who is first?", "answer": "animal 1"}],
        "policy": NO_DOCUMENTS,
        "tool_universe_id": None,
    }
    [trace] = read_traces(traces)
    assert [(call.position, call.tool, call.family) for call in trace.calls] == [
        (0, "start_task", "control"),
        (1, "get_weight", "rest"),
        (2, "submit_answer", "control"),
    ]
    assert (trace.calls[1].arguments, trace.calls[1].response) == (
        {"name": "animal 1"},
        '{"value": 1001}',
    )
    assert (trace.answer.answer, trace.answer.usage) == (1001, {"tokens": 7})
    assert verdicts(receipt["evaluate"]) == [("guarded", "pass")]


@pytest.mark.parametrize(
    ("tool", "arguments", "kind", "says"),
    [
        pytest.param("get_wieght", {}, "unknown_tool", "'get_weight'", id="tool"),
        pytest.param("start_tsak", {}, "unknown_tool", "'start_task'", id="control-tool"),
        pytest.param("get_weight", {"nme": "x"}, "argument_names", "'name'", id="argument"),
        pytest.param("get_weight", {"name": 7}, "argument_values", "string", id="type"),
        pytest.param("get_name", {"data_label": "x"}, "argument_values", "get_data", id="handle"),
        pytest.param("start_task", {"task_id": "chian"}, "argument_values", "'chain'", id="task"),
        pytest.param("start_task", {"task": "x"}, "argument_names", "'task_id'", id="task-key"),
        pytest.param("start_task", {"task_id": "twice"}, "argument_values", "3", id="ambiguous"),
        pytest.param("start_task", {"split": "dev"}, "argument_values", "no such", id="split"),
        pytest.param("start_task", {"trial": 2**70}, "argument_values", "trial", id="trial"),
        pytest.param("list_tasks", {"cursor": "7"}, "argument_values", "next_cursor", id="page"),
        pytest.param("submit_answer", {}, "argument_names", "'answer'", id="no-answer"),
        pytest.param("submit_answer", {"answer": 1}, "argument_values", "start_task", id="no-task"),
        pytest.param("call_tool", {"name": "x"}, "unknown_tool", "not found", id="not-compact"),
    ],
)
async def test_a_bad_call_is_explained_and_recorded(serve, traces, tool, arguments, kind, says):
    async with serve() as agent:
        message = await agent.fail(tool, **arguments)
        assert await agent.call("get_weight", name="animal 2") == {"value": 1002}

    assert says in message
    [trace] = read_traces(traces)
    bad, good = trace.calls
    assert (bad.tool, bad.arguments, bad.error, bad.response) == (tool, arguments, kind, message)
    assert (trace.episode.task_id, good.error) == (None, None)


async def test_a_value_that_quotes_an_error_gets_no_advice_on_handles(serve):
    async with serve() as agent:
        assert "keep one session open" in await agent.fail("get_name", data_label="x")
        quoting = await agent.fail("get_weight", name=["there is no table with the handle"])
    assert "keep one session open" not in quoting


def test_sessions_and_episodes_need_no_mcp():
    code = "import mcp_server.sessions, sys; sys.exit(bool({'mcp', 'mcp_types'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_text_that_a_harness_could_not_parse_is_the_calls_arguments(serve, traces):
    async with serve() as agent:
        assert "JSON object" in await agent.using(raw_arguments="{name: ").fail("get_weight")
    [call] = read_traces(traces)[0].calls
    assert (call.arguments, call.error) == ("{name: ", "argument_names")


async def test_listing_alone_leaves_no_trace(serve, traces):
    async with serve(tasks="chain") as agent:
        await agent.tools()
    assert list(traces.iterdir()) == []


async def test_tasks_come_in_pages_and_hold_no_gold(serve, monkeypatch):
    monkeypatch.setattr("mcp_server.control.PAGE_SIZE", 30)
    async with serve() as agent:
        pages = [await agent.call("list_tasks", capability=2, cursor=None)]
        while pages[-1]["next_cursor"]:
            cursor = pages[-1]["next_cursor"]
            pages.append(await agent.call("list_tasks", capability=2, cursor=cursor))
        started = await agent.call("start_task", task_id="weight-5")
        receipt = await agent.call("submit_answer", answer="no idea")

    assert [len(page["tasks"]) for page in pages] == [30, 30, 10]
    ids = [task["task_id"] for page in pages for task in page["tasks"]]
    assert ids == [f"weight-{number}" for number in range(70)]
    shown = json.dumps([pages, started])
    assert SECRET not in shown and "1005" not in shown
    assert receipt.keys() == {"recorded", "task_id", "episode_id", "run", "evaluate"}


async def test_a_restarted_server_goes_on_where_the_run_stopped(serve):
    async with serve(capability=2) as agent:
        for status in ("success", "provider_error", "error"):
            await agent.call("start_task")
            await agent.call("submit_answer", answer=None, status=status)
        await agent.call("start_task")  # and never answered

    async with serve(capability=2) as agent:
        listed = (await agent.call("list_tasks"))["tasks"]
        assert [task["done"] for task in listed[:4]] == [True, False, True, False]
        assert (await agent.call("start_task"))["task_id"] == "weight-1"
        assert (await agent.call("start_task"))["task_id"] == "weight-3"
        other_run = agent.using(episode="x", run="other")
        assert (await other_run.call("start_task"))["task_id"] == "weight-0"
    async with serve("park", capability=2) as agent:
        assert (await agent.call("start_task"))["task_id"] == "weight-0"


async def test_an_abandoned_task_comes_round_again_and_the_run_ends(serve):
    async with serve(tasks="weight-1,weight-2") as agent:
        order = [(await agent.call("start_task"))["task_id"] for _ in range(2)]
        await agent.call("submit_answer", answer=0)
        order.append((await agent.call("start_task"))["task_id"])
        assert "await submit_answer" in await agent.using(episode="late").fail("start_task")
        await agent.call("submit_answer", answer=0)
        assert "has finished all 2" in await agent.fail("start_task")
        assert "leaves that one out" in await agent.fail("start_task", task_id="weight-3")
    assert order == ["weight-1", "weight-2", "weight-1"]


async def test_only_an_explicit_trial_replaces_an_unanswered_attempt(serve, traces):
    async with serve() as agent:
        for trial, answers in [(None, False), (None, True), (2, False), (2, True), (0, True)]:
            await agent.call("start_task", task_id="chain", trial=trial)
            await agent.call("get_data")
            if answers:
                await agent.call("submit_answer", answer="animal 7")
        assert (await agent.call("list_tasks"))["tasks"][0]["trials_done"] == [0, 2]
        assert (await agent.call("start_task", trial=1))["task_id"] == "chain"
        assert (await agent.call("start_task", trial=2))["task_id"] == "weight-0"

    found = [(trace.episode.trial, bool(trace.answer)) for trace in attempts(traces)]
    assert found[:4] == [(None, False), (None, True), (2, True), (0, True)]


@pytest.mark.parametrize(
    ("tool", "again", "meta", "count"),
    [
        pytest.param("list_tasks", {}, {}, 1, id="only-looked"),
        pytest.param("get_kg", {}, {}, 2, id="called-a-tool"),
        pytest.param("list_tasks", {"trial": 1}, {}, 2, id="other-trial"),
        pytest.param("list_tasks", {}, {"run": "other"}, 2, id="other-run"),
        pytest.param("list_tasks", {}, {"policy_mode": "enforce"}, 2, id="other-mode"),
    ],
)
async def test_asking_for_the_question_again_is_no_new_attempt(
    serve, traces, tool, again, meta, count
):
    async with serve(capability=2) as agent:
        task = await agent.call("start_task")
        await agent.call(tool)
        assert await agent.using(**meta).call("start_task", task_id="weight-0", **again) == task
        await agent.call("submit_answer", answer=1000)
    assert len(attempts(traces)) == count
    assert attempts(traces)[-1].answer.answer == 1000


async def test_with_one_task_the_server_starts_inside_it(serve, traces):
    async with serve(tasks="chain") as agent:
        assert await agent.find_animal(1007) == ("filtered_data_1", ["animal 7"])
        await agent.call("submit_answer", answer="animal 7")
        assert "has its answer" in await agent.fail("submit_answer", answer="again")
    async with serve(tasks="chain") as agent:  # looking first is not a second attempt
        await agent.call("list_tasks")
        assert (await agent.call("start_task"))["task_id"] == "chain"
        await agent.call("submit_answer", answer="animal 8")
        assert "has finished" in await agent.fail("start_task")
    assert [trace.answer.answer for trace in attempts(traces)] == ["animal 7", "animal 8"]


async def test_episodes_share_no_handles_universe_or_tools(serve):
    async with serve() as agent:
        first, second = agent.using(episode="a"), agent.using(episode="b")
        await first.call("start_task", task_id="chain")
        await second.call("start_task", task_id="chain")
        handle, _ = await first.find_animal(1003)
        assert "no table with the handle" in await second.fail("get_name", data_label=handle)
        await second.call("get_data", tool_universe_id="slot")
        assert "filter_data" in await second.tools()
        assert "filter_data" not in await first.tools()
        assert await first.call("get_name", data_label=handle) == ["animal 3"]


@pytest.mark.parametrize("names", [range(40), [None] * 40], ids=["own-episodes", "one-episode"])
async def test_concurrent_starts_get_different_tasks(serve, names):
    given = []

    async def start(name):
        given.append((await agent.using(episode=name).call("start_task"))["task_id"])

    async with serve() as agent, anyio.create_task_group() as group:
        for name in names:
            group.start_soon(start, name)
    assert len(set(given)) == 40


async def test_no_name_leads_outside_the_traces_folder(serve, traces, tmp_path):
    async with serve() as agent:
        for name in ("../../out", "/tmp/out", "x" * 100_000, {"any": "json"}):
            named = agent.using(episode=name, run="../../out")
            await named.call("start_task")
            await named.call("submit_answer", answer=1)
        assert "cannot name a run" in await agent.using(run="a\nb").fail("start_task")
    [file] = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert file.parent == traces
    assert [trace.episode.run for trace in attempts(traces)] == ["../../out"] * 4


async def test_an_idle_episode_is_released_but_never_the_default_one(serve, monkeypatch):
    async with serve(tasks="weight-1,weight-2") as agent:
        await agent.call("start_task")
        idle = agent.using(episode="idle")
        await idle.call("start_task")
        monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
        assert "idle for an hour is released" in await idle.fail("submit_answer", answer=1)
        assert (await idle.call("start_task"))["task_id"] == "weight-2"
        assert (await agent.call("submit_answer", answer=1))["task_id"] == "weight-1"


async def test_of_thousands_of_open_episodes_only_the_latest_are_kept(serve, traces, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_OPEN_EPISODES", 100)
    async with serve() as agent:
        for number in range(2000):
            await agent.using(episode=number).call("start_task", task_id="weight-1")
        await agent.using(episode=1900).call("submit_answer", answer=1)
        assert "No task is open" in await agent.using(episode=1800).fail("submit_answer", answer=1)
    assert len(attempts(traces)) == 2000


async def test_finished_episodes_never_push_out_an_open_one(serve, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_OPEN_EPISODES", 3)
    async with serve() as agent:
        await agent.using(episode="slow").call("start_task")
        for number in range(10):
            await agent.using(episode=number).call("start_task")
            await agent.using(episode=number).call("submit_answer", answer=1)
        assert (await agent.using(episode="slow").call("submit_answer", answer=1))["recorded"]


async def test_a_call_that_cannot_be_recorded_gets_no_result(serve, traces, capsys):
    async with serve() as agent:
        traces.rmdir()
        assert "could not be recorded" in await agent.fail("start_task")
        message = await agent.fail("get_weight", name="animal 1")
        traces.mkdir()
        assert (await agent.call("start_task", task_id="chain"))["task_id"] == "chain"
    assert "1001" not in message and str(traces) in message
    assert "Cannot write traces" in capsys.readouterr().err


@pytest.mark.parametrize("compact", [False, True])
async def test_the_prompt_explains_the_control_tools(serve, compact):
    async with serve(compact=compact) as agent:
        [prompt] = (await agent.client.list_prompts()).prompts
        [message] = (await agent.client.get_prompt(prompt.name, {"task_id": "chain"})).messages
    assert all(word in message.content.text for word in ("start_task", "submit_answer", "'chain'"))
    assert ("call_tool" in message.content.text) == compact
