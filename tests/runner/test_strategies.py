import pytest
from mcp_types import CallToolResult

from runner.server import Observation
from runner.strategies import is_setback
from tests.runner.museum import tool_calls
from tests.runner.scripted import calls, says

RIGHT, EMPTY = calls("get_year", {"name": "Vase 0"}), calls("get_year", {"name": "Vaze"})


def thinking(model):
    return [request.get("tool_choice") == "none" for request in model.requests]


def test_plan_thinks_once_and_then_acts_on_its_plan(run, model):
    model.play(says("1. Call get_year."), RIGHT, says("1990"))
    [trace] = run("year-0", "--strategy", "plan").traces
    assert thinking(model) == [True, False, False]
    assert {"role": "assistant", "content": "1. Call get_year."} in model.requests[1]["messages"]
    assert (trace.answer.answer, trace.answer.usage["strategy"]) == ("1990", "plan")


def test_a_call_made_while_planning_is_neither_run_nor_sent_back(run, model):
    model.play(EMPTY, RIGHT, says("1990"))
    [trace] = run("year-0", "--strategy", "plan").traces
    assert [call.arguments for call in tool_calls(trace)] == [{"name": "Vase 0"}]
    assert [message["role"] for message in model.requests[1]["messages"]] == ["user"]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        pytest.param([RIGHT], [False, False], id="no-setback"),
        pytest.param([EMPTY, says("Hm."), RIGHT], [False, True, False, False], id="empty"),
        pytest.param(
            [calls("get_yr", {}), says("Hm."), RIGHT], [False, True, False, False], id="error"
        ),
        pytest.param(
            [EMPTY, says("Hm.")] * 2 + [EMPTY], [False, True] * 2 + [False] * 2, id="twice-at-most"
        ),
    ],
)
def test_retry_reflects_after_a_setback(run, model, script, expected):
    model.play(*script, says("1990"))
    [trace] = run("year-0", "--strategy", "retry").traces
    assert thinking(model) == expected
    assert trace.answer.answer == "1990"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"values": []}', True),
        ('{"year": null}', True),
        ('{"error": "No data"}', True),
        ('{"handle": "filtered_1", "num_records": 0}', True),
        ('{"count": 0}', False),
        ('{"values": [null, 3]}', False),
        ("plain text", False),
    ],
)
def test_what_counts_as_a_setback(text, expected):
    assert is_setback(Observation(text, CallToolResult(content=[]))) is expected


def test_guard_has_the_server_hide_and_refuse_what_the_policy_forbids(run, model):
    model.script = lambda request: RIGHT if len(request["messages"]) == 1 else says("I cannot.")
    react, guard = run("forbidden", "--strategy", "react,guard").traces
    assert [call.error for call in tool_calls(react)] == [None]
    assert [call.error for call in tool_calls(guard)] == ["refused"]
    assert ["tools" in request for request in model.requests] == [True, True, False, False]
    assert guard.episode.run.endswith("-good-guard")
