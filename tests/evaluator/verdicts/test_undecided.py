"""Episodes that are neither the agent's success nor its fault."""

from dataclasses import replace

import pytest

from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, record, summary

LION, LIONS = z.LIONS.gold.calls[0], "Ada and Bo"


@pytest.mark.parametrize(
    ("fields", "cause", "words"),
    [
        pytest.param(
            {"task": None, "gold": None, "task_id": None},
            "no_task",
            "outside any task",
            id="no-task",
        ),
        pytest.param(
            {"task": None, "gold": None, "task_id": "gone"},
            "no_task",
            "no task 'gone'",
            id="unknown-task",
        ),
        pytest.param({"gold": None}, "no_gold", "no gold", id="no-gold"),
        pytest.param(
            {"status": "provider_error", "error": "HTTP 503"},
            "provider_error",
            "HTTP 503",
            id="provider",
        ),
        pytest.param(
            {"policy": "Be careful."}, "unchecked_policy", "not understood", id="unknown-wording"
        ),
        pytest.param({"policy": "rules: 3"}, "unchecked_policy", "one list", id="malformed-rules"),
        pytest.param(
            {"pack_fingerprint": "0123"}, "pack_changed", "replaced-0123.sqlite", id="another-pack"
        ),
    ],
)
def test_an_episode_that_would_pass(zoo, fields, cause, words):
    outcome = play(zoo, z.LIONS, [LION], LIONS, **fields)
    assert (outcome.verdict, outcome.stage, outcome.undecided_cause) == ("undecided", None, cause)
    assert words in outcome.reason
    assert [shown.tool for shown in outcome.agent_calls] == [LION.name]


def test_an_unchecked_policy_does_not_excuse_a_failure(zoo):
    assert play(zoo, z.LIONS, [], LIONS, policy="Be careful.").stage == "tool_selection"


@pytest.mark.parametrize("gold", [call("get_broken"), call("get_nothing"), call(LION.name)])
def test_two_equal_errors_are_broken_gold_and_no_pass(zoo, gold):
    outcome = play(zoo, quiz("Anything?", [gold], 1), [gold], "1")
    assert summary(outcome) == "undecided/broken_gold"
    assert gold.name in outcome.reason


@pytest.mark.parametrize("sql", [None, "SELECT 1"], ids=["stated", "from-sql"])
@pytest.mark.parametrize("dialect", ["zoo", "published_zoo"])
@pytest.mark.parametrize(
    ("step", "stale", "answers"),
    [
        pytest.param(z.OTTER_COUNT.gold.calls[0], 4, ["4", "5", "7"], id="another-count"),
        pytest.param(call(LION.name, species="yak"), ["Ada"], ["Ada", "None"], id="no-rows"),
        pytest.param(
            call(LION.name, species="otter"),
            ["Cleo", "Dax"],
            ["Cleo, Dax", z.OTTER_NAMES],
            id="rows-were-added",
        ),
    ],
)
def test_gold_that_its_own_calls_do_not_give(request, dialect, sql, step, stale, answers):
    task = quiz("Which?", [step], stale, sql=sql)
    outcomes = [play(request.getfixturevalue(dialect), task, [step], said) for said in answers]
    assert set(map(summary, outcomes)) == {"undecided/broken_gold"}


@pytest.mark.parametrize(
    ("offered", "calls", "expected"),
    [
        pytest.param({"get_animals"}, [], "undecided/tool_not_offered", id="never-offered"),
        pytest.param(
            {z.KEEPER_OF_ADA.name},
            [z.KEEPER_OF_ADA],
            "final_response/wrong_answer",
            id="not-needed",
        ),
        pytest.param(
            {z.PEN_OF_ADA.name, "get_warden"},
            [],
            "tool_selection/stopped_early",
            id="equivalent-offered",
        ),
        pytest.param(
            {z.KEEPER_OF_PEN.name},
            [call(z.PEN_OF_ADA.name)],
            "argument_names/missing_argument",
            id="known-anyway",
        ),
        pytest.param({z.PEN_OF_ADA.name}, [], "tool_selection/stopped_early", id="broke-before-it"),
        pytest.param(
            {z.PEN_OF_ADA.name}, [z.PEN_OF_ADA], "undecided/tool_not_offered", id="got-as-far-as-it"
        ),
        pytest.param(None, [], "tool_selection/stopped_early", id="list-unknown"),
    ],
)
def test_gold_tools_that_were_not_offered(zoo, offered, calls, expected):
    assert summary(play(zoo, z.KEEPER, calls, "Jonas", offered=offered)) == expected


def test_published_slot_tools_show_too_few_rows(zoo, published_zoo):
    episode = (z.ALL_OTTERS, z.ALL_OTTERS.gold.calls, "Cleo, Dax and Edda")
    assert summary(play(published_zoo, *episode)) == "undecided/unreadable_table"
    assert summary(play(zoo, *episode)) == "final_response/wrong_answer"  # it has read_rows
    assert play(published_zoo, z.HEAVIEST, z.HEAVIEST.gold.calls, "Gus").stage == "final_response"
    assert play(published_zoo, z.ALL_OTTERS, chain(), "Ada").stage == "tool_selection"


def with_last_call(attempt, **changes):
    *earlier, last = attempt.recorded
    return replace(attempt, recorded=(*earlier, replace(last, **changes)))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        pytest.param(
            {"response": '{"result": ["Ada"]}'}, "undecided/replay_differs", id="other-data"
        ),
        pytest.param({"response": '{"result":["Ada","Bo"]}'}, "pass", id="other-spacing"),
        pytest.param(
            {"error": "unavailable", "response": "disk"}, "undecided/tool_failed", id="our-failure"
        ),
        pytest.param(
            {"error": "limit", "response": "slow"}, "undecided/tool_failed", id="time-limit"
        ),
        pytest.param(
            {"error": "argument_values", "response": "no"},
            "argument_values/wrong_value",
            id="stays-failed",
        ),
    ],
)
def test_what_the_agent_saw_rules(zoo, changes, expected):
    attempt = with_last_call(record(zoo, z.LIONS, [LION], LIONS), **changes)
    assert summary(evaluate(attempt, zoo)) == expected
