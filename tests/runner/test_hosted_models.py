"""Models that need another request than the usual one, or whose endpoint keeps a call back."""

import json

import pytest

from runner.agent import Agent
from tests.runner import providers
from tests.runner.museum import AWKWARD_NAME, curator, tool_calls, verdicts
from tests.runner.providers import function_call, output_text, reasoning, reasoning_model, responds
from tests.runner.scripted import calls, says

VASE = {"name": "Vase 0"}
LOOK_UP = calls("get_year", VASE)


@pytest.fixture
def stages(server, museum):
    def of(finished):
        name = finished.traces[0].episode.run
        found = verdicts(server.traces, "--data", museum, "--run", name)
        return [stage or verdict for _, _, verdict, stage, _ in found]

    return of


def test_a_refused_temperature_is_left_out_for_the_run_and_recorded(run, model):
    model.script = providers.without_temperature(curator)
    finished = run("year-0,year-1")
    assert finished.status == 0
    assert ["temperature" in request for request in model.requests] == [True] + [False] * 4
    assert [t.answer.usage["adjustments"] for t in finished.traces] == [["no_temperature"]] * 2
    assert finished.err.count("good refuses a temperature of 0") == 1


def test_a_temperature_that_the_user_set_is_never_left_out(run, model):
    model.script = providers.without_temperature(curator)
    finished = run("year-0", "--params", '{"temperature": 0}')
    assert (finished.status, len(model.requests)) == (1, 1)
    assert "leave it out of --params" in finished.err


def test_a_reasoning_model_runs_and_gets_its_reasoning_back(run, model, stages):
    first = [reasoning(1), output_text("Looking.", "commentary"), function_call("get_year", VASE)]
    model.script = reasoning_model(responds(*first), responds(output_text("ANSWER: 1990")))
    finished = run("year-0")
    assert stages(finished) == ["pass"]
    assert model.paths == ["/v1/chat/completions", *["/v1/responses"] * 3]
    result = {"type": "function_call_output", "call_id": "call_1", "output": '{"values": [1990]}'}
    assert model.requests[-1]["input"] == [*model.requests[0]["messages"], *first, result]
    usage = finished.traces[0].answer.usage
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (200, 14)
    assert usage["adjustments"] == ["no_temperature", "responses_only"]


def test_a_reasoning_models_faulty_calls_do_not_spoil_its_next_request(run, model):
    model.script = reasoning_model(
        responds(output_text("A plan."), reasoning(1), function_call("get_year", VASE)),
        responds(reasoning(2), function_call("get_year", "{"), function_call("get_year", VASE)),
        responds(output_text("1990")),
    )
    [trace] = run("year-0", "--strategy", "plan").traces
    assert [call.arguments for call in tool_calls(trace)] == ["{", VASE]
    assert trace.answer.answer == "1990"


def test_the_conversation_is_in_chat_format_with_the_calls_that_the_server_got(
    run, model, monkeypatch
):
    agents, answer = [], Agent.answer
    monkeypatch.setattr(Agent, "answer", lambda self: agents.append(self) or answer(self))

    def script(request):
        awkward = request["tools"][-1].get("name", "")
        called = responds(reasoning(1), function_call(awkward, "{"))
        is_first = len(request.get("input", ())) == 1
        return reasoning_model(called if is_first else responds(output_text("40")))(request)

    model.script = script
    [trace] = run("year-0").traces
    call = {
        "id": "call_1",
        "type": "function",
        "function": {"name": AWKWARD_NAME, "arguments": "{"},
    }
    assert agents[0].messages == [
        *model.requests[0]["messages"],
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": tool_calls(trace)[0].response},
        {"role": "assistant", "content": "40"},
    ]


def written(name, arguments):
    return providers.groq_rejects(json.dumps({"name": name, "arguments": arguments}))


@pytest.mark.parametrize(
    ("rejection", "stage"),
    [
        pytest.param(written("get_age", VASE), "tool_selection", id="groq-tool"),
        pytest.param(written("get_year", {"vase": "0"}), "argument_names", id="groq-argument"),
        pytest.param(written("get_year", {"name": [0]}), "argument_values", id="groq-type"),
        pytest.param(
            providers.ollama_rejects('{"name": "Vase 0"}]'), "argument_names", id="ollama"
        ),
        pytest.param(providers.ollama_rejects('{"a": 1,}'), "argument_names", id="ollama-no-tool"),
    ],
)
def test_a_call_that_the_endpoint_rejects_gets_its_stage(run, model, stages, rejection, stage):
    model.play(rejection, says("ANSWER: cannot answer"))
    finished = run("year-0")
    assert (finished.status, stages(finished)) == (0, [stage])
    assert finished.traces[0].answer.usage["rejected_calls"] == 1


def test_the_model_goes_on_after_any_number_of_rejected_calls(run, model, stages):
    model.play(*[providers.ollama_rejects("ls -R")] * 6, LOOK_UP, says("1990"))
    finished = run("year-0")
    assert stages(finished) == ["pass"]
    assert [call.arguments for call in tool_calls(finished.traces[0])] == ["ls -R"] * 6 + [VASE]
    assert "could not be read" in model.requests[1]["messages"][-1]["content"]


def test_one_flagged_prompt_costs_one_episode(run, model):
    model.play(providers.MODERATION, curator)
    finished = run("year-0,year-1")
    assert [trace.answer.status for trace in finished.traces] == ["provider_error", "success"]
    assert "OPENAI_API_KEY" not in finished.err


@pytest.mark.parametrize(("tokens", "status"), [(4096, 2), (2050, 2), (8600, 0)])
def test_a_prompt_that_ollama_cut_stops_the_run(vakra_run, model, tmp_path, tokens, status):
    """The sample's 128 tools are 47,000 characters, and 8,600 tokens at their briefest."""
    model.play(providers.with_usage(says("What is your question?"), {"prompt_tokens": tokens}))
    finished = vakra_run(
        *("--domain", "european_football", "--capability", 2, "--limit", 1, "--traces", tmp_path),
        *("--model", "m", "--base-url", model.url),
    )
    assert (finished.status, "OLLAMA_CONTEXT_LENGTH" in finished.err) == (status, status == 2)


def test_an_azure_address(run, model):
    model.script = curator
    address = model.url.replace("/v1", "/openai/deployments/d?api-version=2024-10-21")
    assert run("year-0", "--base-url", address).status == 0
    assert set(model.paths) == {"/openai/deployments/d/chat/completions?api-version=2024-10-21"}
