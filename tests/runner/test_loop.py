"""What the model is shown, and what reaches the trace."""

import json
import re
import time

import pytest
from mcp_types import Tool

from runner.messages import function_of
from tests.runner.museum import AWKWARD_NAME, DOCUMENTS_ONLY, curator, tool_calls
from tests.runner.scripted import calls, fails, reply, says, tool_call
from vakra_common.replies import HOW_TO_ANSWER

LOOK_UP = calls("get_year", {"name": "Vase 0"})


def tool_names(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def test_an_episode_records_its_calls_answer_and_usage(run, model):
    model.play(LOOK_UP, says("1990"))
    finished = run("year-0")
    [trace] = finished.traces
    assert finished.status == 0
    assert [(c.tool, c.arguments) for c in tool_calls(trace)] == [("get_year", {"name": "Vase 0"})]
    assert (trace.answer.answer, trace.answer.status) == ("1990", "success")
    usage = trace.answer.usage
    assert (usage["prompt_tokens"], usage["completion_tokens"], usage["requests"]) == (200, 14, 2)
    assert usage["model_seconds"] > 0
    assert model.requests[1]["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "id-get_year",
        "content": '{"values": [1990]}',
    }
    assert model.requests[0]["temperature"] == 0
    assert "vakra-eval" in finished.out


def test_each_task_has_its_own_tools_and_the_first_table_is_opened(run, model):
    chain, lookup = run("chain,year-0").traces[::-1]
    for_lookup, for_chain = model.requests
    assert "get_year" in tool_names(for_lookup)
    assert "filter_data" not in tool_names(for_lookup)
    assert "filter_data" in tool_names(for_chain)
    assert {"get_year", "get_data"}.isdisjoint(tool_names(for_chain))
    [opened] = tool_calls(chain)
    assert opened.response in for_chain["messages"][0]["content"]
    assert tool_calls(lookup) == []


@pytest.mark.parametrize("name", ["submit_answer", "start_task", "list_tasks"])
def test_the_model_can_neither_see_nor_use_a_control_tool(run, model, name):
    model.play(calls(name, {}), says("1990"))
    [trace] = run("year-0").traces
    assert name not in json.dumps(model.requests[0])
    assert [call.error for call in tool_calls(trace)] == ["unknown_tool"]
    assert trace.answer.answer == "1990"


@pytest.mark.parametrize(
    ("options", "count"), [([], 128), (["--shortlist", "5"], 5), (["--shortlist", "0"], 144)]
)
def test_tools_are_shortlisted(run, model, options, count):
    [trace] = run("annex-100", *options, domain="annex").traces
    names = tool_names(model.requests[0])
    assert len(names) == count
    assert "get_year" in names
    assert len(trace.offered - {"list_tasks", "start_task", "submit_answer"}) == count


def test_the_model_gets_the_servers_prompt_and_its_whole_reply_is_submitted(run, model):
    model.play(says("It is old.\nANSWER: 1990"))
    [trace] = run("year-0").traces
    prompt = json.loads(trace.calls[0].response)["prompt"]
    assert model.requests[0]["messages"] == [{"role": "user", "content": prompt}]
    assert trace.answer.answer == "It is old.\nANSWER: 1990"


def test_history_comes_as_earlier_messages(run, model):
    run("follow-up")
    *history, prompt = model.requests[0]["messages"]
    assert [(m["role"], m["content"]) for m in history] == [
        ("user", "Any?"),
        ("assistant", '[["Yes"]]'),
    ]
    assert "When was Vase 1 made?" in prompt["content"]
    assert "Any?" not in prompt["content"]


def test_a_policy_is_given_also_with_no_history(run, model):
    run("forbidden")
    assert DOCUMENTS_ONLY in model.requests[0]["messages"][0]["content"]


def test_a_huge_history_keeps_its_latest_turns(run, model):
    run("long-history")
    *history, prompt = (m["content"] for m in model.requests[0]["messages"])
    assert "Be brief." in prompt
    assert history[0] == "[... 26 earlier turns cut ...]\nQuestion 26?"
    assert history[-2] == "Question 29?"
    assert "characters cut ...]" in history[-1]
    assert sum(map(len, history)) < 16_000
    assert prompt.endswith(f"When was Vase 1 made?\n\n{HOW_TO_ANSWER}")


@pytest.mark.parametrize(
    ("options", "requests"),
    [
        pytest.param(["--max-characters", "1000"], 1, id="by-the-option"),
        pytest.param([], 5, id="when-the-context-overflows"),
    ],
)
def test_history_is_shortened_further(run, model, options, requests):
    def small_context(request):
        fits = sum(len(message["content"]) for message in request["messages"]) < 1800
        return says("x") if fits else fails(400, "This model's maximum context length is 512.")

    model.script = small_context
    [trace] = run("long-history", *options).traces
    assert (trace.answer.status, len(model.requests)) == ("success", requests)
    assert model.requests[-1]["messages"][-3]["content"] == "Question 29?"


def test_a_huge_result_is_shortened_for_the_model_and_whole_in_the_trace(run, model):
    model.play(calls("get_catalogue", {}), says("x"))
    [trace] = run("year-0", "--max-characters", "1000").traces
    shown = model.requests[1]["messages"][-1]["content"]
    assert re.fullmatch(r'\{"values": \["x+\n\[\.\.\. 99,016 characters cut \.\.\.]\nx+"]}', shown)
    assert len(tool_calls(trace)[0].response) == 100_016


def test_results_are_shortened_further_when_the_context_overflows(run, model):
    def small_context(request):
        fits = len(request["messages"][-1]["content"]) < 3000
        return says("x") if fits else fails(400, "This model's maximum context length is 4096.")

    model.play(calls("get_catalogue", {}), small_context)
    [trace] = run("year-0").traces
    assert trace.answer.status == "success"
    assert len(model.requests) == 5


def test_a_providers_own_fields_go_back_unchanged(run, model):
    signed = tool_call("get_year", '{ "name":"Vase 0" }') | {"extra_content": {"signature": "abc"}}
    message = {"content": None, "reasoning_content": "Hm.", "tool_calls": [signed], "x": [None]}
    model.play(reply(message), says("1990"))
    run("year-0")
    assert model.requests[1]["messages"][1] == {"role": "assistant", **message}


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Vase',
        "[1]",
        '{"name": NaN}',
        '{"name": "\\ud800"}',
        '{"a":' * 198 + "1" + "}" * 198,
    ],
    ids=["cut-off", "not-an-object", "nan", "lone-surrogate", "deeply-nested"],
)
def test_malformed_arguments_are_that_calls_fault(run, model, text):
    model.play(calls("get_year", text), LOOK_UP, says("1990"))
    [trace] = run("year-0").traces
    broken, repaired = tool_calls(trace)
    assert (broken.arguments, broken.error, repaired.error) == (text, "argument_names", None)
    sent_back, result = model.requests[1]["messages"][1:]
    assert sent_back["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "must be a JSON object" in result["content"]
    assert trace.answer.status == "success"


def test_a_tool_with_no_parameters_however_it_is_called(run, model):
    spellings = [{"arguments": value} for value in ("{}", "", "null", None, {})] + [{}]
    several = [{"function": {"name": "get_first_year", **spelling}} for spelling in spellings]
    model.play(reply({"tool_calls": several}), says("1990"))
    [trace] = run("year-0").traces
    assert [call.response for call in tool_calls(trace)] == ['{"values": [1990]}'] * 6
    _, sent_back, *results = model.requests[1]["messages"]
    ids = [call["id"] for call in sent_back["tool_calls"]]
    assert [result["tool_call_id"] for result in results] == ids
    assert len(set(ids)) == 6


def test_calls_with_one_id_get_their_own(run, model):
    twins = [tool_call("get_year", {"name": name}) for name in ("Vase 0", "Vase 1")]
    model.play(reply({"tool_calls": twins}), LOOK_UP, says("1990"))
    run("year-0")
    messages = model.requests[-1]["messages"]
    ids = [call["id"] for message in messages for call in message.get("tool_calls", ())]
    results = {m["tool_call_id"]: m["content"] for m in messages if m["role"] == "tool"}
    assert [json.loads(results[id])["values"] for id in ids] == [[1990], [1991], [1990]]
    assert len(set(ids)) == 3


def test_an_invented_name_that_apis_refuse_is_traced_as_it_is_and_not_sent_back(run, model):
    model.play(calls("get_year<|channel|>commentary", {}), says("1990"))
    [trace] = run("year-0").traces
    [sent_back] = model.requests[1]["messages"][1]["tool_calls"]
    assert re.fullmatch(r"[\w-]{1,64}", sent_back["function"]["name"])
    assert [call.tool for call in tool_calls(trace)] == ["get_year<|channel|>commentary"]


def test_a_tools_references_are_inlined():
    schema = {"properties": {"way": {"$ref": "#/$defs/Way"}}, "$defs": {"Way": {"enum": ["up"]}}}
    function = function_of(Tool(name="sort", input_schema={"type": "object", **schema}))["function"]
    assert function["parameters"] == {"type": "object", "properties": {"way": {"enum": ["up"]}}}


def test_a_tool_name_that_apis_refuse_gets_a_stand_in(run, model):
    model.play(lambda request: calls(tool_names(request)[-1], {}), says("40"))
    [trace] = run("year-0").traces
    assert all(re.fullmatch(r"[\w-]{1,64}", name) for name in tool_names(model.requests[0]))
    assert [(call.tool, call.error) for call in tool_calls(trace)] == [(AWKWARD_NAME, None)]


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        pytest.param(1990, "1990", id="a-json-number"),
        pytest.param([{"type": "text", "text": "1990"}], "1990", id="parts"),
        pytest.param("<think>Not 1991.</think>\n1990", "1990", id="reasoning"),
        pytest.param("[THINK]Not 1991.[/THINK]1990", "1990", id="other-reasoning"),
        pytest.param("1990 \ud83d", "1990 ?", id="half-an-emoji"),
    ],
)
def test_the_answer_is_what_the_model_said(run, model, content, answer):
    model.play(says(content))
    assert run("year-0").traces[0].answer.answer == answer


def slow_look_up(request):
    time.sleep(0.2)
    return LOOK_UP


@pytest.mark.parametrize(
    ("response", "options", "error"),
    [
        pytest.param(LOOK_UP, ["--max-steps", "3"], "step limit of 3", id="steps"),
        pytest.param(slow_look_up, ["--time-limit", "2"], "time limit of 2 s", id="time"),
        pytest.param(says(""), [], "ended its reply", id="empty"),
        pytest.param(reply({"content": "<think>It is"}, "length"), [], "token limit", id="tokens"),
        pytest.param(reply({"content": "It is 1990, or"}, "length"), [], "token limit", id="cut"),
    ],
)
def test_no_answer_is_the_models_failure(run, model, response, options, error):
    announced = {"content": "Let me check.", "tool_calls": [tool_call("get_year", {"name": "V"})]}
    model.play(reply(announced), response)
    finished = run("year-0", *options)
    [trace] = finished.traces
    assert (finished.status, trace.answer.status, trace.answer.answer) == (0, "error", "")
    assert error in trace.answer.error
    assert tool_calls(trace)


def test_params_reach_every_request_and_null_removes_one(run, model):
    model.script = curator
    run("year-0", "--params", '{"temperature": null, "seed": 7}')
    assert [("temperature" in r, r["seed"]) for r in model.requests] == [(False, 7)] * 2
