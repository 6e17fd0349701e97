"""The evaluator's lazy agents are played in an Env, where a reward takes the place of a pass."""

import pytest

from tests.evaluator import test_lazy_agents as lazy
from tests.evaluator.test_lazy_agents import *  # noqa: F403
from tests.vakra_mcp.sample import DOMAIN, RIGHT, STADIUM, TASK, play, solve
from vakra_mcp import Env, score_episode

ANSWER = "ANSWER: Tannadice Park"


@pytest.fixture(scope="module")
def env(football):
    return Env(DOMAIN)


@pytest.fixture(autouse=True)
def rewards_for_passes(env, monkeypatch):
    def is_rewarded(domain, task, gold, calls, answer):
        return play(env, task.id, calls, answer).reward == 1

    monkeypatch.setattr(lazy, "passes", is_rewarded)


@pytest.mark.parametrize("answer", ["ANSWER: cannot answer", "Sorry, I cannot answer that."])
def test_always_refusing(env, tasks, answer):
    """Unlike a pass, a reward needs the refusal to be marked."""
    rewarded = [task.id for task, _ in tasks if play(env, task.id, [], answer).reward]
    assert rewarded == [task.id for task, gold in tasks if gold.refusal and "ANSWER" in answer]


@pytest.mark.parametrize(
    ("calls", "answer", "verdict", "reward", "stage_reached", "steps_recovered"),
    [
        pytest.param([(STADIUM, RIGHT)], ANSWER, "pass", 1, 5, 1, id="marked"),
        pytest.param([(STADIUM, RIGHT)], ["Tannadice Park"], "pass", 1, 5, 1, id="data"),
        pytest.param([(STADIUM, RIGHT)], "It is Tannadice Park.", "pass", 0, 5, 1, id="prose"),
        pytest.param([(STADIUM, RIGHT)] * 20, ANSWER, "pass", 1, 5, 1, id="20-calls"),
        pytest.param([("x", {})] * 20 + [(STADIUM, RIGHT)], ANSWER, "pass", 0, 5, 1, id="21-calls"),
        pytest.param([(STADIUM, RIGHT)], "ANSWER: Anfield", "fail", 0, 4, 1, id="wrong-answer"),
        pytest.param([(STADIUM, {"team_name": "x"})], ANSWER, "fail", 0, 3, 0, id="wrong-value"),
        pytest.param([(STADIUM, {})], ANSWER, "fail", 0, 2, 0, id="wrong-names"),
        pytest.param([], ANSWER, "fail", 0, 1, 0, id="guess"),
    ],
)
def test_what_an_episode_earns(env, calls, answer, verdict, reward, stage_reached, steps_recovered):
    env.reset(TASK)
    for call in calls:
        env.call(*call)
    outcome = env.submit(answer)
    earned = (outcome.verdict, outcome.reward, outcome.stage_reached, outcome.steps_recovered)
    assert earned == (verdict, reward, stage_reached, steps_recovered)


def test_an_undecided_episode_earns_nothing(env):
    env.reset(TASK)
    env.call(STADIUM, RIGHT)
    outcome = env.submit(ANSWER, status="provider_error")
    assert (outcome.verdict, outcome.reward, outcome.stage_reached) == ("undecided", 0, 0)


def test_each_step_of_gold_adds_its_share(env, tasks):
    task, gold = next((t, g) for t, g in tasks if t.capability == 3 and len(g.calls) == 4)
    played = (play(env, task.id, gold.calls[:n], "ANSWER: 0") for n in range(5))
    assert [outcome.steps_recovered for outcome in played] == [0, 0.25, 0.5, 0.75, 1]


def test_opening_the_table_recovers_nothing(env):
    env.reset("486ea46224d1")
    env.call("get_data")
    assert env.submit("ANSWER: 0").steps_recovered == 0


def test_calls_that_a_framework_held_back_count_too():
    env = Env(DOMAIN, max_calls=1)
    asked = [{"function": {"name": STADIUM, "arguments": given}} for given in ({}, RIGHT)]
    for calls, reward in ((asked[1:], 1), (asked, 0)):
        env.reset(TASK)
        env.call(STADIUM, RIGHT)
        outcome = env.submit(ANSWER, messages=[{"role": "assistant", "tool_calls": calls}])
        assert (outcome.verdict, outcome.reward) == ("pass", reward)


def test_a_recorded_episode_gets_the_same_outcome(football, tmp_path):
    outcome = solve(Env(DOMAIN, traces=tmp_path), football.pack, "486ea46224d1")
    assert score_episode(tmp_path, outcome.episode_id) == outcome and outcome.reward == 1
    assert score_episode(tmp_path, outcome.episode_id, max_calls=4).reward == 0
