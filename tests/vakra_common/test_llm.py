import json
from contextlib import ExitStack, nullcontext
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from tests.runner import providers
from tests.runner.providers import (
    NO_TEMPERATURE,
    RESPONSES_ONLY,
    error_with_200,
    groq_rejects,
    ollama_rejects,
    output_text,
    reasoning,
    responds,
)
from tests.runner.scripted import Response, ScriptedModel, fails, says
from vakra_common.llm import AsyncModelClient, ModelClient
from vakra_common.llm_failures import ModelError, failure_kind
from vakra_common.llm_rejected_calls import UNNAMED


@pytest.mark.parametrize(
    ("status", "says", "kind"),
    [
        (413, "", "too_long"),
        (400, "This model's maximum context length is 8192 tokens", "too_long"),
        (400, "the request exceeds the available context size", "too_long"),
        (400, "prompt is too long: 210000 tokens > 200000 maximum", "too_long"),
        (400, "Input is too long for requested model", "too_long"),
        (400, "The input token count exceeds the maximum number of tokens allowed", "too_long"),
        (400, "too many tokens: the prompt cannot exceed 4081", "too_long"),
        (500, "input (5000 tokens) is too large to process", "too_long"),
        (429, "Request too large for this model on tokens per min", "too_long"),
        # A shorter input would mend none of these.
        (400, "Invalid 'tools[0].function.name': string too long", "other_status"),
        (400, "max_tokens is too large: 100000", "other_status"),
        (429, "Too many tokens, please wait before trying again", "other_status"),
        (429, "Too many tokens per day", "other_status"),
        (504, "The request took too long", "other_status"),
        (401, "Incorrect key", "wrong_key"),
        (402, "", "no_credit"),
        (429, "insufficient_quota", "no_credit"),
        (403, "Your plan does not include this context window", "forbidden"),
        (404, "No such model", "not_found"),
        (400, "Unsupported value: 'temperature'", "no_temperature"),
        (500, "temperature", "other_status"),
        (400, "Invalid schema for function 'get_temperature'", "other_status"),
        (403, "Your input was flagged: insufficient_quota", "flagged"),
        (404, "This model is only supported in v1/responses", "responses_only"),
    ],
)
def test_a_failure_is_sorted_into_its_kind(status, says, kind):
    assert failure_kind(status, json.dumps({"error": {"message": says}})) == kind


@pytest.fixture
def model():
    scripted = ScriptedModel()
    yield scripted
    scripted.close()


@pytest.fixture(params=["for-the-judge", "for-the-runner"])
def connect(request):
    """Each test runs on both clients."""
    with start_blocking_portal() as portal, ExitStack() as stack:

        def to(url):
            if request.param == "for-the-judge":
                send = ModelClient(url, retries=2, timeout=30).ask
            else:
                client = AsyncModelClient(url, retries=2)
                stack.callback(portal.call, client.aclose)
                send = partial(portal.call, client.ask)
            return lambda text="Hello", name="m", **fields: send(
                name, [{"role": "user", "content": text}], fields
            )

        yield to


@pytest.fixture
def ask(connect, model):
    return connect(model.url)


def kind_of(ask, *arguments, **fields):
    with pytest.raises(ModelError) as raised:
        ask(*arguments, **fields)
    return raised.value.kind


def tool(name, *required, optional=()):
    properties = {parameter: {"type": "string"} for parameter in (*required, *optional)}
    schema = {"type": "object", "properties": properties, "required": list(required)}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


@pytest.mark.parametrize("provider", NO_TEMPERATURE)
def test_a_refused_temperature_is_remembered_for_that_model(ask, model, provider):
    model.script = providers.without_temperature(lambda _: says("Hi"), NO_TEMPERATURE[provider])
    assert [ask().adjustments, ask().adjustments] == [{"no_temperature"}] * 2
    ask(name="another")
    assert ["temperature" in r for r in model.requests] == [True, False, False, True, False]
    assert kind_of(ask, temperature=0) == "no_temperature"


def test_an_adjustment_that_does_not_help_is_tried_once_and_forgotten(ask, model):
    model.play(*[fails(400, "Invalid schema for the property 'temperature'")] * 2, says("Hi"))
    assert kind_of(ask) == "no_temperature"
    assert ask().adjustments == set()
    assert ["temperature" in request for request in model.requests] == [True, False, True]


@pytest.mark.parametrize("refusal", RESPONSES_ONLY)
def test_the_responses_api_is_used_once_the_endpoint_asks_for_it(ask, model, refusal):
    reply = responds(reasoning(1), output_text("Hm.", "commentary"), output_text("Hi"))
    model.script = providers.reasoning_model(reply, refusal=RESPONSES_ONLY[refusal])
    assert [ask().message["content"], ask().message["content"]] == ["Hi", "Hi"]
    assert model.paths == ["/v1/chat/completions", *["/v1/responses"] * 3]


def test_a_chat_requests_fields_are_translated(connect, model):
    model.script = providers.reasoning_model(responds(output_text("Hi")))
    connect(f"{model.url}/responses")(
        temperature=None,
        max_tokens=9,
        reasoning_effort="low",
        tools=[tool("f")],
        tool_choice={"type": "function", "function": {"name": "f"}},
        response_format={"type": "json_schema", "json_schema": {"name": "r", "schema": {}}},
    )
    assert model.requests == [
        {
            "model": "m",
            "input": [{"role": "user", "content": "Hello"}],
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": 9,
            "reasoning": {"effort": "low"},
            "tools": [{"type": "function", "strict": False, **tool("f")["function"]}],
            "tool_choice": {"type": "function", "name": "f"},
            "text": {"format": {"type": "json_schema", "name": "r", "schema": {}}},
        }
    ]


def test_a_response_that_is_not_whole(connect, model):
    def incomplete(reason):
        return responds(
            output_text("19"), status="incomplete", incomplete_details={"reason": reason}
        )

    ask = connect(f"{model.url}/responses")
    failed = responds(status="failed", error={"code": "server_error", "message": "Sorry."})
    model.play(failed, incomplete("max_output_tokens"), incomplete("content_filter"))
    completion = ask()
    assert (completion.cut, completion.usage["retries"]) == (True, 1)
    assert kind_of(ask) == "interrupted"


IN_A_CHOICE = {"finish_reason": "error", "message": {"content": "It " * 500}}


@pytest.mark.parametrize(
    ("response", "requests", "kind"),
    [
        pytest.param(error_with_200(429), 3, "other_status", id="rate-limit"),
        pytest.param(error_with_200("502"), 3, "other_status", id="server"),
        pytest.param(error_with_200(None), 3, "other_status", id="no-code"),
        pytest.param(error_with_200(400), 1, "other_status", id="refusal"),
        pytest.param(error_with_200("invalid_prompt"), 1, "other_status", id="named-refusal"),
        pytest.param(error_with_200(402), 1, "no_credit", id="no-credit"),
        pytest.param(error_with_200("context_length_exceeded"), 1, "too_long", id="too-long"),
        pytest.param(
            Response({"choices": [IN_A_CHOICE | error_with_200(502).body]}, 200, providers.QUICK),
            3,
            "other_status",
            id="after-some-text",
        ),
    ],
)
def test_an_error_inside_a_200_is_treated_as_that_error(ask, model, response, requests, kind):
    model.play(response)
    with pytest.raises(ModelError, match=r"HTTP 200: .*It went wrong") as raised:
        ask()
    assert (len(model.requests), raised.value.kind) == (requests, kind)


CITY = '{"city": "Ghent"}'
NOT_OFFERED = (
    "tool call validation failed: attempted to call tool 'f' which was not in request.tools"
)
THROUGH_OPENROUTER = {"code": 400, "metadata": {"raw": json.dumps(groq_rejects(f"f{CITY}").body)}}


@pytest.mark.parametrize(
    ("response", "name", "arguments"),
    [
        (groq_rejects(f'{{"name": "f", "arguments": {CITY}}}'), "f", CITY),
        (groq_rejects(json.dumps({"name": "functions.f", "arguments": CITY})), "f", CITY),
        (groq_rejects(f'{{"arguments": {CITY}, "name": "f"}}'), "f", CITY),
        (groq_rejects('{"name": "f"}'), "f", "{}"),
        (groq_rejects('{"name": "f", "arguments": {"city": "Gh'), "f", '{"city": "Gh'),
        (groq_rejects(f'{{"name": "f", "arguments": {CITY}"}}'), "f", f'{CITY}"}}'),
        (groq_rejects(f'<tool_call>{{"name": "f", "arguments": {CITY}}}</tool_call>'), "f", CITY),
        (groq_rejects(f'[{{"function": {{"name": "f"}}, "parameters": {CITY}}}]'), "f", CITY),
        (groq_rejects(f"<function=f>{CITY}</function>"), "f", CITY),
        (groq_rejects('<function=f {"name": "x"}</function>'), "f", '{"name": "x"}'),
        (groq_rejects(f"f{CITY}</function>"), "f", CITY),
        (groq_rejects({"attempted_arguments": '{"city": Ghent}'}), "by_city", '{"city": Ghent}'),
        (groq_rejects("", NOT_OFFERED), "f", NOT_OFFERED),
        (groq_rejects("I would look it up."), UNNAMED, "I would look it up."),
        (Response({"error": THROUGH_OPENROUTER}), "f", CITY),
        (fails(400, f"GroqException - {json.dumps(groq_rejects(f'f{CITY}').body)}"), "f", CITY),
        (ollama_rejects(f"{CITY}]"), "by_city", f"{CITY}]"),
        (ollama_rejects('{"year": 1,}'), UNNAMED, '{"year": 1,}'),
        (ollama_rejects("ls -R\n"), UNNAMED, "ls -R"),
    ],
)
def test_a_rejected_call_is_the_models_reply(model, response, name, arguments):
    model.play(response)
    tools = [
        tool("by_city", "city", optional=["limit"]),
        tool("by_city_and_year", "city", "year"),
        *(tool(twin, "year") for twin in ("wins", "losses")),
    ]
    client = ModelClient(model.url, retries=2, timeout=30)
    [call] = client.ask("m", [], {"tools": tools}).message["tool_calls"]
    assert call["function"] == {"name": name, "arguments": arguments}
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("usage", "is_cut"),
    [
        pytest.param({"prompt_tokens": 4096}, True, id="ollama"),
        pytest.param({"prompt_tokens": 4096, "prompt_tokens_details": None}, True, id="no-cache"),
        pytest.param({"prompt_tokens": 9000}, False, id="whole"),
        pytest.param({"prompt_tokens": 4096, "cache_read_input_tokens": 5000}, False, id="cached"),
        pytest.param(
            {"prompt_tokens": 4096, "prompt_tokens_details": {"cached_tokens": 5000}},
            False,
            id="cached-in-details",
        ),
        pytest.param({"prompt_tokens": 12}, False, id="only-what-is-new"),
        pytest.param({"prompt_tokens": None}, False, id="no-count"),
        pytest.param(None, False, id="no-usage"),
    ],
)
def test_a_prompt_that_was_cut_in_silence_is_an_error(ask, model, usage, is_cut):
    model.play(providers.with_usage(says("Hi"), usage))
    with pytest.raises(ModelError, match=r"read 4,096 .* least 9,000") if is_cut else nullcontext():
        assert ask("word " * 9000).message["content"] == "Hi"


def test_what_may_take_few_tokens_or_none_raises_no_alarm(ask, model):
    model.play(providers.with_usage(says("Hi"), {"prompt_tokens": 4096}))
    assert ask(" " * 50_000 + "-" * 50_000).usage["prompt_tokens"] == 4096
    tools = [tool(f"f{number}", "a") for number in range(1000)]
    assert ask(tools=tools, tool_choice="none").usage["prompt_tokens"] == 4096
    assert kind_of(ask, tools=tools) == "truncated"


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_query(connect, model, monkeypatch, ending):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    model.script = providers.reasoning_model(responds(), refusal=RESPONSES_ONLY["azure"])
    deployment, query = "/openai/deployments/d", "?api-version=2025-04-01-preview"
    connect(model.url.replace("/v1", deployment + ending + query))(temperature=None)
    assert model.paths == [f"{deployment}/chat/completions{query}", f"/openai/responses{query}"]
    assert [headers["api-key"] for headers in model.headers] == ["made-up"] * 2
