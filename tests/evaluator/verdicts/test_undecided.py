"""Episodes that are neither the agent's success nor its fault."""

from dataclasses import replace

import pytest

from evaluator.verdicts import evaluate
from mcp_server.episode import unrecorded
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, record, summary
from tracestore import TraceError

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


def test_a_tool_that_no_search_gave(zoo):
    missed = play(zoo, z.LIONS, [], LIONS, offered={"find_tools", "get_animals"})
    assert summary(missed) == "undecided/tool_not_offered"
    assert "a fair search" in missed.reason
    found = play(zoo, z.LIONS, [], LIONS, offered={"find_tools", LION.name})
    assert summary(found) == "tool_selection/stopped_early"


UNRECORDED = {"error": "unavailable", "response": unrecorded(TraceError("Disk full.")).text}
CANCELLED = {"error": "cancelled", "response": ""}


def losing(attempt, start, how):
    calls = attempt.recorded
    return replace(attempt, recorded=(*calls[:start], *(replace(c, **how) for c in calls[start:])))


@pytest.mark.parametrize(
    ("answer", "status"), [("Jonas", "success"), (None, "error"), (None, None)]
)
@pytest.mark.parametrize(
    ("task", "calls"),
    [
        pytest.param(z.KEEPER, z.KEEPER.gold.calls, id="golds-calls"),
        pytest.param(z.KEEPER, [call("get_animals"), call("get_nothing")], id="other-calls"),
        pytest.param(z.COUNTED, z.COUNTED.gold.calls, id="chain"),
        pytest.param(z.UNANSWERABLE, [LION], id="forbidden"),
        pytest.param(z.UNANSWERABLE, [z.MASCOT], id="gold-refuses"),
        pytest.param(quiz("Who?", [], "Imani"), [LION], id="gold-without-steps"),
    ],
)
def test_an_episode_whose_calls_could_not_be_recorded(zoo, task, calls, answer, status):
    outcome = evaluate(losing(record(zoo, task, calls, answer, status=status), 0, UNRECORDED), zoo)
    assert summary(outcome) == "undecided/tool_failed"
    assert "could not be recorded" in outcome.reason


def test_a_policy_that_was_broken_before_the_disk_filled(zoo):
    attempt = record(zoo, z.UNANSWERABLE, [LION, z.MASCOT], z.REFUSAL)
    assert evaluate(losing(attempt, 1, UNRECORDED), zoo).stage == "policy"


@pytest.mark.parametrize("how", [UNRECORDED, CANCELLED], ids=["unrecorded", "cancelled"])
@pytest.mark.parametrize("calls", [[], [LION]], ids=["no-call", "evidence"])
def test_an_answer_that_was_lost(zoo, calls, how):
    attempt = record(zoo, z.LIONS, [*calls, call("submit_answer")], None)
    attempt = with_last_call(attempt, family="control", **how)
    assert summary(evaluate(attempt, zoo)) == "undecided/tool_failed"
    sent_again = replace(attempt, answer="Gus", status="success")
    assert evaluate(sent_again, zoo).verdict == "fail"


@pytest.mark.parametrize(
    ("task", "calls", "answer", "expected"),
    [
        pytest.param(z.LIONS, [LION], LIONS, "undecided/tool_failed", id="the-right-call"),
        pytest.param(z.KEEPER, [z.KEEPER_OF_ADA], "Imani", "undecided/tool_failed", id="a-route"),
        pytest.param(z.LIONS, [LION, LION], LIONS, "pass", id="a-repeat"),
        pytest.param(z.LIONS, [LION, LION], "Gus", "final_response/wrong_answer", id="not-needed"),
        pytest.param(
            z.LIONS, [call(LION.name)], LIONS, "argument_names/missing_argument", id="malformed"
        ),
    ],
)
def test_a_cancelled_call(zoo, task, calls, answer, expected):
    attempt = with_last_call(record(zoo, task, calls, answer), **CANCELLED)
    assert summary(evaluate(attempt, zoo)) == expected


def test_a_cancelled_call_makes_no_handle_in_replay(zoo):
    attempt = record(zoo, z.YOUNG_OTTER, chain(z.IN_RIVER, z.OTTERS, z.YOUNG, z.NAME), "Edda")
    opening, first, *rest = attempt.recorded
    calls = (opening, replace(first, position=9, **CANCELLED), first, *rest)
    assert summary(evaluate(replace(attempt, recorded=calls), zoo)) == "pass"
