"""vakra-run --repair: what it plays, what it refuses, and where its episodes never count."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.evaluator.pipeline.trains import vakra_eval
from tests.runner.museum import curator, report, tool_calls, traces_of
from tests.runner.scripted import calls, fails, says
from tests.runner.test_own_agent import AGENT
from vakra_mcp import score_episode

MISSPELT = ("year-1", "year-10", "year-11")  # by the model "sloppy"


@pytest.fixture
def play(vakra_run, model, museum, tmp_path):
    def run(*options, traces="traces"):
        baseline = () if "--agent" in options else ("--base-url", model.url)
        return vakra_run(*options, *baseline, "--data", museum, "--traces", tmp_path / traces)

    return run


@pytest.fixture
def evaluate(museum, tmp_path):
    """Also saves the results, for the next repair."""

    def run(*options):
        return report(tmp_path / "traces", "--data", museum, *options, save=tmp_path / "r.json")

    return run


@pytest.fixture
def saved(play, evaluate, model, tmp_path):
    model.script = curator
    play("--domain", "museum", "--tasks", "years", "--model", "sloppy", "--params", '{"seed": 7}')
    evaluate()
    model.requests.clear()
    return tmp_path / "r.json"


def test_it_says_what_it_will_play_and_takes_the_player_from_the_results(play, saved, model):
    finished = play("--repair", saved)

    assert finished.status == 0
    assert finished.out.splitlines()[0] == (
        "Repairing run sloppy-react will play 6 episodes: "
        "3 repaired, and 3 controls with no repair."
    )
    assert finished.out.rstrip().endswith("--run sloppy-react")
    assert {(request["model"], request["seed"]) for request in model.requests} == {("sloppy", 7)}


def test_repairs_count_in_no_score_comparison_gate_or_export(play, saved, evaluate, tmp_path):
    play("--domain", "museum", "--tasks", "years", "--model", "good")
    before = evaluate()

    def exported(name):
        evaluate("--run", "sloppy-react", "--export", tmp_path / name)
        return [path.read_text() for path in sorted((tmp_path / name).rglob("*.json"))]

    submission = exported("before")
    play("--repair", saved)
    assert exported("after") == submission != []
    after = evaluate()

    assert len(after["repair_episodes"]) == 6
    assert after["summary"]["runs"][0]["repairs"][0]["gain"] == pytest.approx(3 / 12)
    assert report(saved) == after
    for each in (before, after):
        del each["repair_episodes"], each["summary"]["runs"][0]["repairs"]
    assert after == before


def test_a_repaired_episode_can_be_shown_by_its_id(play, saved, evaluate, museum):
    play("--repair", saved)
    id = evaluate()["repair_episodes"][0]["episode_id"]
    shown = vakra_eval(saved.parent / "traces", "--data", museum, "--episode", id).out
    assert id in shown and "played for a repair" in shown.splitlines()[0]
    passed = next(e for e in evaluate()["repair_episodes"] if e["verdict"] == "pass")
    assert score_episode(saved.parent / "traces", passed["episode_id"], data=museum).reward == 0


def test_it_resumes_where_the_provider_failed(play, saved, evaluate, model, museum):
    model.play(curator, curator, curator, fails(401))
    stopped = play("--repair", saved)
    halfway = report(saved.parent / "traces", "--data", museum)
    model.script = curator
    resumed, again = play("--repair", saved), play("--repair", saved)

    assert stopped.status == 2
    assert halfway["summary"]["runs"][0]["repairs"][0]["played"] == 1
    assert "will play 4 episodes" in resumed.out
    assert "will play 0 episodes: every repair is done" in again.out
    assert len(evaluate()["repair_episodes"]) == 6


def test_each_failed_trial_of_a_task_is_repaired(play, evaluate, model, tmp_path):
    model.script = curator
    play("--domain", "museum", "--tasks", "year-1,year-2", "--model", "sloppy", "--trials", 3)
    evaluate()

    assert "will play 12 episodes" in play("--repair", tmp_path / "r.json", "--trials", 2).out
    [repair] = evaluate()["summary"]["runs"][0]["repairs"]
    assert (repair["episodes"], repair["gain"], repair["repaired"]) == (3, 0.5, {"pass": 6})


def test_a_forbidden_call_is_left_out_of_the_repair_and_not_of_the_control(
    play, evaluate, model, tmp_path
):
    def tries_the_api_first(request):
        has_tried = request["messages"][-1]["role"] == "tool"
        return says("ANSWER: cannot answer") if has_tried else calls("get_first_year", {})

    model.script = tries_the_api_first
    play("--domain", "museum", "--tasks", "forbidden", "--model", "m")
    evaluate()
    play("--repair", tmp_path / "r.json")

    [repair] = evaluate()["summary"]["runs"][0]["repairs"]
    assert (repair["stage"], repair["gain"]) == ("policy", 1)
    assert (repair["repaired"], repair["controls"]) == ({"pass": 1}, {"policy": 1})
    [repaired] = traces_of(tmp_path / "traces", "m-react/repaired")
    assert [call.error for call in tool_calls(repaired)] == ["refused"]


def test_a_wrong_answer_is_not_played_and_is_told_as_what_is_left(play, evaluate, model, tmp_path):
    def misreads_vase_2(request):
        is_reading = "1992" in request["messages"][-1]["content"]
        return says("ANSWER: 1066") if is_reading else curator(request)

    model.script = misreads_vase_2
    play("--domain", "museum", "--tasks", "years", "--model", "sloppy")
    evaluate()
    finished = play("--repair", tmp_path / "r.json")

    assert "will play 6 episodes" in finished.out
    assert "no call to put in: 1 that failed at final_response" in finished.out
    _, left = evaluate()["summary"]["runs"][0]["repairs"]
    assert (left["stage"], left["played"]) == ("final_response", 0)
    assert left["gain"] == pytest.approx(1 / 12)


def test_an_own_agent_is_told_of_the_calls_in_its_prompt(play, evaluate, tmp_path):
    agent = tmp_path / "agent.py"
    agent.write_text(
        f"""{AGENT}
def hasty(task):
    told = re.findall(r"Call: get_year .*\\nResult: (.*)", task.prompt)
    return "ANSWER: %s" % (json.loads(told[0])["values"][0] if told else 1066)
"""
    )
    play("--domain", "museum", "--tasks", "year-1,year-2", "--agent", f"{agent}:hasty")
    evaluate()

    unnamed = play("--repair", tmp_path / "r.json")
    working = agent.read_text()
    agent.write_text(working.replace("    told =", "    1 / 0\n    told ="))
    broken = play("--repair", tmp_path / "r.json", "--agent", f"{agent}:hasty")
    assert (broken.status, evaluate()["summary"]["runs"][0]["repairs"]) == (1, [])
    agent.write_text(working)
    play("--repair", tmp_path / "r.json", "--agent", f"{agent}:hasty")

    assert (unnamed.status, "Give the same --agent" in unnamed.err) == (2, True)
    [repair] = evaluate()["summary"]["runs"][0]["repairs"]
    assert (repair["stage"], repair["gain"]) == ("tool_selection", 1)


def test_repairs_in_another_folder_are_evaluated_with_the_saved_results(
    play, saved, museum, tmp_path
):
    finished = play("--repair", saved, traces="elsewhere")
    command = [sys.executable, "-m", "evaluator", tmp_path / "elsewhere", "--data", museum]
    alone = subprocess.run(command, capture_output=True, text=True)

    assert "r.json" in finished.out.splitlines()[-1]
    [run] = report(tmp_path / "elsewhere", saved, "--data", museum)["summary"]["runs"]
    assert (run["score"]["episodes"], run["repairs"][0]["played"]) == (12, 3)
    assert (alone.returncode, "without the failed episodes" in alone.stderr) == (2, True)


def test_repairs_of_results_that_are_out_of_date_are_reported(play, saved, evaluate, tmp_path):
    shutil.rmtree(tmp_path / "traces")
    play("--domain", "museum", "--tasks", "years", "--model", "sloppy", "--params", '{"seed": 7}')
    play("--repair", saved)

    [problem] = evaluate()["summary"]["problems"]
    assert "sloppy-react has 6 repairs without the failed episodes" in problem


def test_a_failure_that_a_label_overruled_is_not_repaired(play, saved, evaluate, tmp_path):
    (tmp_path / "labels.csv").write_text(f"task_id,faulty_gold\n{MISSPELT[0]},true\n")
    evaluate("--labels", tmp_path / "labels.csv")

    assert "will play 4 episodes" in play("--repair", saved).out


def test_results_as_windows_saves_them_are_read(play, saved):
    saved.write_bytes(saved.read_text().replace("\n", "\r\n").encode("utf-16"))

    assert "will play 2 episodes" in play("--repair", saved, "--tasks", MISSPELT[0]).out


def without_repairs(text):
    return json.dumps({k: v for k, v in json.loads(text).items() if k != "repair_episodes"})


@pytest.mark.parametrize(
    ("change", "options", "complaint"),
    [
        (str, ["--model", "good"], "must be played by the agent that failed"),
        (str, ["--params", "{}"], "must be played by the agent that failed"),
        (str, ["--model", "sloppy,good"], "Give one --model"),
        (str, ["--run", "slopy-react"], "Did you mean 'sloppy-react'"),
        (str, ["--domain", "annex"], "has no episode of 'annex'"),
        (lambda text: text[:500], [], "is not a whole result"),
        (lambda text: "[1]", [], "is not a whole result"),
        (lambda text: "7", [], "is not a whole result"),
        (lambda text: text.replace('"strategy"', '"style"'), [], "not played by vakra-run"),
        (without_repairs, [], "from an earlier release"),
        (lambda text: text.replace('"year-1"', '"gone"'), [], "has no task 'gone'"),
        (lambda text: text.replace('"run": "sloppy-react", "d', '"run": "b", "d', 1), [], "--run"),
    ],
)
def test_bad_input_is_refused_before_any_request(play, saved, model, change, options, complaint):
    saved.write_text(change(saved.read_text()))

    finished = play("--repair", saved, *options)

    assert (finished.status, model.requests) == (2, [])
    assert complaint in finished.err
