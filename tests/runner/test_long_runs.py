import shlex
import signal
import subprocess
import sys
import threading
from collections import Counter

import pytest

from tests.runner.museum import curator, tool_calls, traces_of, verdicts
from tests.runner.scripted import fails, says


def attempts(traces):
    return Counter((trace.episode.task_id, trace.episode.trial) for trace in traces)


def test_concurrent_episodes_stay_apart(run, model):
    together = threading.Barrier(4, timeout=60)

    def when_four_are_waiting(request):
        together.wait()
        return curator(request)

    model.script = when_four_are_waiting
    traces = run("years", "--concurrency", "4").traces
    assert {t.episode.task_id: (t.answer.answer, len(tool_calls(t))) for t in traces} == {
        f"year-{n}": (f"[{1990 + n}]", 1) for n in range(12)
    }


def test_a_wider_command_runs_only_what_is_new(run, model):
    run("years", "--limit", "2")
    finished = run("years", "--limit", "3", "--trials", "2")
    assert attempts(finished.traces) == {(f"year-{n}", k): 1 for n in range(3) for k in (1, 2)}
    assert len(model.requests) == 6
    assert "2 done before, 4 answered" in finished.out


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--limit", "3"], ["year-0", "year-1", "follow-up"]),
        (["--capability", "4"], ["follow-up", "long-history"]),
    ],
    ids=["a-limit-covers-the-capabilities", "capability"],
)
def test_choice_of_tasks(run, options, expected):
    assert [trace.episode.task_id for trace in run("years,other", *options).traces] == expected


def test_ids_may_come_from_several_domains(run):
    traces = run("year-3,annex-100", "--shortlist", "0", domain="museum,annex").traces
    assert [(t.episode.domain, t.episode.task_id) for t in traces] == [
        ("annex", "annex-100"),
        ("museum", "year-3"),
    ]


def test_shards_cover_a_sweep_once(run):
    sweep = ("years", "--limit", "5", "--trials", "2", "--shard")
    assert len(run(*sweep, "2/3").traces) == 3
    run(*sweep, "1/3")
    traces = run(*sweep, "3/3").traces
    assert attempts(traces) == {(f"year-{n}", k): 1 for n in range(5) for k in (1, 2)}


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["ctrl-c", "kill"]
)
def test_the_same_command_resumes(vakra_run, model, museum, tmp_path, stop, status):
    options = ["--domain", "museum", "--data", museum, "--traces", tmp_path, "--tasks", "years"]
    options += ["--limit", "4", "--model", "org/good", "--base-url", model.url]

    def stop_within_the_third_episode(request):
        process.send_signal(stop)
        return model.never_replies(request)

    model.play(*[curator] * 5, stop_within_the_third_episode)
    command = [sys.executable, "-m", "runner", *options]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    last = traces_of(tmp_path)[-1]
    assert len(tool_calls(last)) == 1
    assert last.answer is None if stop == signal.SIGKILL else last.answer.status == "provider_error"

    model.script = curator
    finished = vakra_run(*options)
    assert len(model.requests) == 6 + 4
    _, *printed = shlex.split(finished.out.splitlines()[-1])
    assert verdicts(*printed) == [
        ("org-good-react", f"year-{n}", "pass", None, 1) for n in range(4)
    ]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (["--params", '{"seed": 1}'], 'params {}, and this command has params {"seed": 1}'),
        (["--strategy", "plan"], 'strategy "react", and this command has strategy "plan"'),
    ],
    ids=["params", "strategy"],
)
def test_a_run_is_not_resumed_on_other_terms(run, change, difference):
    run("year-0")
    finished = run("annex-1", *change, domain="annex")
    assert finished.status == 2 and difference in finished.err
    assert len(finished.traces) == 1


def test_a_run_is_resumed_with_another_model_only_if_the_first_finished_nothing(
    vakra_run, model, museum, tmp_path
):
    def play(name):
        places = ("--data", museum, "--traces", tmp_path, "--base-url", model.url)
        options = ("--domain", "museum", "--tasks", "year-0", "--run", "base", "--model", name)
        return vakra_run(*places, *options)

    model.play(fails(404), curator)
    assert [play(name).status for name in ("mistyped", "good")] == [2, 0]
    assert 'played with model "good", and this command has model "better"' in play("better").err


def test_the_baseline_records_its_conversation(run, model):
    model.script = curator
    [trace] = run("year-0").traces
    assert [m["role"] for m in trace.answer.messages] == ["user", "assistant", "tool", "assistant"]


def test_a_reply_of_over_a_million_characters_is_shortened(run, model):
    model.play(says("Let me think. " * 400_000 + "\nANSWER: 1990"))
    finished = run("year-0,year-1")
    assert [trace.answer.answer[-12:] for trace in finished.traces] == ["ANSWER: 1990"] * 2
