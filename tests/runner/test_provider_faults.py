import socket

import pytest

from tests.runner import providers
from tests.runner.museum import curator, tool_calls, verdicts
from tests.runner.scripted import HANG_UP, Response, calls, fails, reply, says

KEY = "sk-not-a-real-key-0123456789"
LOOK_UP = calls("get_year", {"name": "Vase 0"})


def test_429_and_5xx_are_retried(run, model):
    model.play(fails(429), fails(500), fails(503), LOOK_UP, fails(429), says("1990"))
    [trace] = run("year-0").traces
    assert (trace.answer.status, trace.answer.usage["retries"]) == ("success", 4)


@pytest.mark.parametrize(
    ("response", "error"),
    [
        pytest.param(fails(500), "HTTP 500", id="5xx"),
        pytest.param(fails(429), "HTTP 429", id="429"),
        pytest.param(fails(400, "Filtered."), "Filtered.", id="400"),
        pytest.param(fails(400, "exceeds the available context size"), "--shortlist", id="context"),
        pytest.param(Response("<html>Sign in</html>"), "not a chat completion", id="html"),
        pytest.param(Response({"choices": []}), "not a chat completion", id="no-choices"),
        pytest.param(
            providers.error_with_200(502, "Overloaded"), "Overloaded", id="error-with-200"
        ),
        pytest.param(reply({"content": "19"}, "network_error"), "network_error", id="broken-off"),
        pytest.param(reply({"content": ""}, "content_filter"), "content_filter", id="filtered"),
        pytest.param(providers.MODERATION, "moderation refused this episode", id="moderation"),
        pytest.param(None, "No reply from the model within 1 s", id="silence"),
    ],
)
def test_a_providers_failure_keeps_the_calls_so_far(run, model, response, error):
    model.play(LOOK_UP, response or model.never_replies)
    finished = run("year-0", *([] if response else ["--time-limit", "1"]))
    [trace] = finished.traces
    assert (finished.status, trace.answer.status) == (1, "provider_error")
    assert error in trace.answer.error
    assert error in finished.err
    assert [call.tool for call in tool_calls(trace)] == ["get_year"]


def test_a_providers_failure_is_undecided_until_the_run_resumes(run, model, server, museum):
    model.play(LOOK_UP, fails(500))
    name = run("year-0").traces[0].episode.run
    evaluation = (server.traces, "--data", museum, "--run", name)
    assert verdicts(*evaluation) == [(name, "year-0", "undecided", None, 1)]
    model.play(LOOK_UP, says("1990"))
    assert run("year-0").status == 0
    assert verdicts(*evaluation) == [(name, "year-0", "pass", None, 1)]


@pytest.mark.parametrize(
    ("response", "episodes", "advice"),
    [
        pytest.param(fails(401), 1, "Check OPENAI_API_KEY", id="wrong-key"),
        pytest.param(fails(403, "No access to it."), 1, "may use this model", id="forbidden"),
        pytest.param(fails(404), 1, "Check --model", id="wrong-model"),
        pytest.param(fails(429, "insufficient_quota"), 1, "credit", id="no-credit"),
        pytest.param(fails(400, "Unsupported: temperature"), 5, "--params", id="no-temperature"),
        pytest.param(HANG_UP, 1, "correct --base-url", id="dies-midway"),
        pytest.param(fails(503), 5, "failed 5 episodes in a row", id="always-failing"),
    ],
)
def test_a_hopeless_endpoint_stops_the_run_early(run, model, response, episodes, advice):
    model.play(response)
    finished = run("years", "--retries", "0")
    assert finished.status == 2
    assert advice in finished.err.splitlines()[-1]
    assert [trace.answer.status for trace in finished.traces] == ["provider_error"] * episodes


def test_a_dead_endpoint_stops_the_run_before_any_episode(run):
    with socket.socket() as ours:  # bound and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        finished = run("years", "--base-url", f"http://me:{KEY}@{address}/v1")
    assert (finished.status, finished.traces) == (2, [])
    assert finished.err.startswith(f"error: Cannot reach the model endpoint at {address}")
    assert KEY not in finished.err


def test_tasks_that_always_fail_do_not_block_the_rest(run, model):
    def picky(request):
        return fails(400) if len(model.requests) % 2 else says("1990")

    model.script = picky
    run("years", "--limit", "10")
    model.play(says("1990"), says("1990"), fails(400))
    traces = run("years").traces
    answered = {trace.episode.task_id for trace in traces if trace.answer.status == "success"}
    assert answered == {f"year-{n}" for n in (1, 3, 5, 7, 9, 10, 11)}


def test_the_key_is_sent_and_reaches_no_trace_or_output(run, model, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    model.play(curator, fails(401, f"Incorrect API key provided: {KEY}."))
    finished = run("year-0")
    assert set(model.keys) == {f"Bearer {KEY}"}
    assert "provided: [key]." in finished.err
    assert KEY not in finished.out + finished.err
    assert not any(KEY.encode() in file.read_bytes() for file in server.traces.iterdir())


def test_an_endpoints_words_cannot_steer_the_terminal(run, model):
    model.play(Response("\x1b[2Jgone", 400))
    finished = run("year-0")
    assert "\x1b" not in finished.err + finished.traces[0].answer.error
    assert "HTTP 400: \\x1b[2Jgone" in finished.err
