"""The example agents, on their real frameworks, against a scripted model."""

import json
import re
import shlex
import uuid
from pathlib import Path

import pytest

from tests.runner.museum import outcomes, traces_of
from tests.runner.scripted import fails, reply, says, tool_call

pytestmark = pytest.mark.frameworks


def calls(name, arguments):
    """With an id of its own, on which the Agents SDK insists."""
    call = tool_call(name, arguments) | {"id": uuid.uuid4().hex}
    return reply({"content": None, "tool_calls": [call]}, "tool_calls")


EXAMPLES = sorted((Path(__file__).parents[2] / "examples/agents").glob("*.py"))
STADIUM = "get_team_stadium"
# For the task "What is the home ground of Dundee United?"
TASK, RIGHT = "a5c1a035a53c-rest", {"team_name": "Dundee United"}
PLAYS = {
    "right": ([calls(STADIUM, RIGHT)], None),
    "invented-tool": ([calls("look_up_ground", RIGHT)], "tool_selection"),
    "invented-argument": ([calls(STADIUM, {"club": "Dundee United"})], "argument_names"),
    "wrong-type": ([calls(STADIUM, {"team_name": 7})], "argument_values"),
    "wrong-value": ([calls(STADIUM, {"team_name": "Dundee FC"})], "argument_values"),
    "not-json": ([calls(STADIUM, '{"team_name": ')], "argument_names"),
    "repaired": ([calls(STADIUM, {"club": "Dundee United"}), calls(STADIUM, RIGHT)], None),
}


@pytest.fixture
def play(vakra_run, model, football, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("MODEL", "scripted")

    def run(example, *options):
        player = ("--agent", f"{example}:solve") if example else ("--model", "scripted")
        return vakra_run("--domain", "european_football", "--traces", tmp_path, *player, *options)

    return run


def by_name(example):
    return example.stem if example else "baseline"


@pytest.mark.parametrize("example", [None, *EXAMPLES], ids=by_name)
def test_each_mistake_gets_the_stage_that_it_gets_in_the_baseline(play, model, tmp_path, example):
    replies = iter(PLAYS.values())
    steps = []

    def script(request):
        if len(request["messages"]) == 1:
            steps[:] = next(replies)[0]
        return steps.pop(0) if steps else says("ANSWER: Tannadice Park")

    model.script = script
    finished = play(example, "--tasks", TASK, "--trials", len(PLAYS))
    assert finished.status == 0, finished.err

    episodes = outcomes(*shlex.split(finished.out.splitlines()[-1])[1:])
    assert [(e["verdict"], e["stage"]) for e in episodes] == [
        ("fail" if stage else "pass", stage) for _, stage in PLAYS.values()
    ]
    assert episodes[3]["reason"].count("of type string") == 1
    assert all(trace.answer.messages[0]["role"] == "user" for trace in traces_of(tmp_path))


@pytest.mark.parametrize("example", EXAMPLES, ids=by_name)
def test_a_chain_of_table_tools_passes(play, model, example):
    def step(name, **arguments):
        return lambda request: calls(name, arguments | handle_in(request))

    def handle_in(request):
        found = re.findall(r'"handle\\*": ?\\*"(\w+)', json.dumps(request["messages"][-1]))
        return {"data_label": found[0]} if found else {}

    model.play(
        step("get_data", tool_universe_id="486ea46224d1"),
        step("select_data_equal_to", key_name="play_speed", value=31),
        step("select_data_equal_to", key_name="play_dribble", value=53),
        step("select_data_equal_to", key_name="play_passing", value=32),
        step("get_team_name"),
        says("ANSWER: FC Barcelona"),
    )
    finished = play(example, "--tasks", "486ea46224d1")
    [episode] = outcomes(*shlex.split(finished.out.splitlines()[-1])[1:])
    assert (episode["verdict"], episode["calls"]) == ("pass", 5), episode["reason"]


@pytest.mark.parametrize("example", EXAMPLES, ids=by_name)
def test_a_wrong_key_is_the_providers_failure(play, model, tmp_path, example):
    model.play(fails(401))
    finished = play(example, "--tasks", TASK)
    assert finished.status == 1 and "model provider failed" in finished.err
    assert [trace.answer.status for trace in traces_of(tmp_path)] == ["provider_error"]
