"""The real `inspect eval`, from an installed wheel, with a scripted model on loopback."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.runner.scripted import ScriptedModel, calls, fails, says
from tests.vakra_mcp.sample import DOMAIN, MANUAL, RIGHT, STADIUM, TASK, solve
from vakra_mcp import Env

pytestmark = pytest.mark.integrations

SCRIPTS = Path(sys.executable).parent
ANSWER = says("ANSWER: Tannadice Park")
# Inspect rejects all but the first two itself, so they never reach the Env.
PLAYS = [
    ([calls(STADIUM, RIGHT)], "C", None, None, "gave the evidence"),
    ([calls(STADIUM, {"team_name": "Dundee FC"})], "I", "argument_values", "wrong_entity", "FC"),
    ([calls("get_ground", RIGHT)], "I", "tool_selection", "invented_tool", "get_ground"),
    ([calls(STADIUM, {"club": "x"})], "I", "argument_names", "invented_argument", '"club"'),
    ([calls(STADIUM, {})], "I", "argument_names", "missing_argument", "team_name"),
    ([calls(STADIUM, {"team_name": 7})], "I", "argument_values", "wrong_type", "team_name=7"),
    ([calls(STADIUM, '{"team_name": ')], "I", "argument_names", "malformed_arguments", "JSON"),
    ([calls(STADIUM, {}), calls(STADIUM, RIGHT)], "C", None, None, "call 2"),
    ([calls(STADIUM, RIGHT)] * 3, "C", None, None, "gave the evidence"),
]


@pytest.fixture
def model():
    with closing(ScriptedModel()) as model:
        yield model


@pytest.fixture
def inspect_eval(model, tmp_path):
    def run(*options, command=("eval", "vakra_mcp/vakra")):
        from inspect_ai.log import read_eval_log

        scripted = ["--model", "openai-api/scripted/model", "--max-samples", "1"]
        done = subprocess.run(
            [SCRIPTS / "inspect", *command, *options, *scripted, "--display", "none"],
            cwd=tmp_path,
            env=os.environ | {"SCRIPTED_BASE_URL": model.url, "SCRIPTED_API_KEY": "none"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        [log] = tmp_path.glob("logs/*.eval")
        return read_eval_log(log)

    return run


def evaluated(folder):
    report = subprocess.check_output([SCRIPTS / "vakra-eval", folder, "--json"])
    return json.loads(report)["episodes"]


def test_scores_carry_the_stage_and_the_reason(inspect_eval, model, tmp_path):
    endless = [calls(STADIUM, RIGHT)] * 4
    model.play(*(reply for steps, *_ in PLAYS for reply in (*steps, ANSWER)), *endless)
    options = ["-T", f"tasks={TASK}", "-T", "traces=traces", "-T", "max_calls=3"]
    log = inspect_eval(*options, "--epochs", str(len(PLAYS) + 1))
    assert log.status == "success", log.error
    *scores, cut_off = (sample.scores["stage"] for sample in log.samples)
    for score, (_, value, stage, cause, words) in zip(scores, PLAYS, strict=True):
        about = score.metadata
        assert (score.value, about["stage"], about["cause"]) == (value, stage, cause)
        assert words in score.explanation and about["reward"] == (value == "C")
    assert (cut_off.value, cut_off.metadata["cause"]) == ("I", "crashed")
    assert log.results.scores[0].metrics["accuracy"].value == pytest.approx(0.3)
    assert len(model.requests[0]["tools"]) == 128

    assert {e["episode_id"]: (e["stage"], e["reason"]) for e in evaluated(tmp_path / "traces")} == {
        s.metadata["episode_id"]: (s.metadata["stage"], s.explanation) for s in (*scores, cut_off)
    }


def test_the_manuals_command_plays_every_kind_of_task(inspect_eval, model, football):
    """The model makes gold's calls, so Inspect must let each through as it is."""
    [line] = re.findall(r"(?m)^inspect (eval .*)", MANUAL)
    env, scripts, pack = Env(DOMAIN), {}, football.pack
    ids = env.hold_out(0.2)[1]
    for id in ids:
        prompt, outcome = env.reset(id).prompt, solve(env, pack, id)
        steps = [calls(call.tool, call.arguments) for call in outcome.agent_calls]
        scripts[prompt] = [*steps, says(outcome.answer)]

    def script(request):
        return scripts[request["messages"][0]["content"]][len(request["messages"]) // 2]

    model.script = script
    log = inspect_eval("-T", "shortlist=null", command=shlex.split(line))
    assert log.status == "success", log.error
    assert {sample.id: sample.scores["stage"].value for sample in log.samples} == dict.fromkeys(
        ids, "C"
    )
    assert {sample.metadata["capability"] for sample in log.samples} == {1, 2, 3, 4}


def test_a_providers_failure_is_not_the_agents_and_a_time_limit_is(inspect_eval, model, tmp_path):
    model.play(calls(STADIUM, RIGHT), fails(401), calls(STADIUM, RIGHT), model.never_replies)
    options = ["-T", f"tasks={TASK}", "-T", "traces=traces", "-T", "shortlist=null"]
    log = inspect_eval(*options, "--epochs", "2", "--no-fail-on-error", "--time-limit", "8")
    failed, slow = log.samples
    assert failed.error and slow.scores["stage"].metadata["cause"] == "crashed"
    assert [e["undecided_cause"] for e in evaluated(tmp_path / "traces")] == [
        "provider_error",
        None,
    ]
