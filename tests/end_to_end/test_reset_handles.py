"""A later revision of the benchmark starts the handles again with an unlisted argument."""

import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from domains.toolbox import Toolbox
from evaluator import score_episode
from tests.mcp_server.harness import Agent

TASK = "486ea46224d1"
TEAM = "FC Barcelona"


def select(handle, key, value):
    return "select_data_equal_to", {"data_label": handle, "key_name": key, "value": value}


CALLS = [
    ("get_data", {"tool_universe_id": TASK}),
    select("retrieved_team_1", "play_speed", 70),
    ("get_data", {"tool_universe_id": TASK, "reset_handles": True}),
    select("retrieved_team_1", "play_speed", 31),
    select("filtered_team_1", "play_dribble", 53),
    select("filtered_team_2", "play_passing", 32),
    ("get_team_name", {"data_label": "filtered_team_3"}),
]


@pytest.mark.parametrize(
    ("reset", "handle"), [(True, "retrieved_team_1"), (False, "retrieved_team_2")]
)
def test_the_argument_is_taken_but_not_listed(football, reset, handle):
    toolbox = Toolbox(football, 1, TASK)
    for call in CALLS[:2]:
        toolbox.call(*call)
    assert toolbox.call("get_data", {"reset_handles": reset}).value["handle"] == handle
    assert toolbox.call("get_team_name", {"data_label": "filtered_team_1"}).unknown_handle == reset
    assert list(toolbox.tools["get_data"].schema["properties"]) == ["tool_universe_id"]


def test_a_served_episode_passes(football, data, tmp_path):
    options = ["--domain", "european_football", "--data", str(data), "--traces", str(tmp_path)]
    server = StdioServerParameters(command=sys.executable, args=["-m", "mcp_server", *options])

    async def play():
        async with Client(server) as client:
            agent = Agent(client)
            await agent.call("start_task", task_id=TASK)
            results = [await agent.call(name, **arguments) for name, arguments in CALLS]
            assert results[-1] == [TEAM]
            return await agent.call("submit_answer", answer=TEAM)

    assert score_episode(tmp_path, anyio.run(play)["episode_id"], data=data).verdict == "pass"


@pytest.mark.parametrize(
    "first", [0, 1, 2], ids=["whole", "opened-by-the-harness", "from-the-reset"]
)
def test_a_prediction_passes(football, tmp_path, first):
    calls = [{"name": name, "arguments": arguments} for name, arguments in CALLS[first:]]
    turn = {"turn_id": 0, "answer": TEAM, "sequence": {"tool_call": calls}}
    path = tmp_path / "european_football.json"
    path.write_text(json.dumps([{"uuid": TASK, "domain": "european_football", "output": [turn]}]))
    report = subprocess.check_output([sys.executable, "-m", "evaluator", path, "--json"])
    assert [episode["verdict"] for episode in json.loads(report)["episodes"]] == ["pass"]
