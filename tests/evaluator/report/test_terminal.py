import os
import subprocess
import sys
import unicodedata

import pytest

from evaluator.outcome import STAGES
from tests.evaluator.pipeline.trains import MIXED, Station, vakra_eval
from tests.evaluator.report.made_up import hostile_outcome, outcome, save


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    station = Station(tmp_path_factory.mktemp("station"))
    station.record(MIXED, usage={"prompt_tokens": 1200, "completion_tokens": 30})
    return station


def test_the_headline_says_when_its_rate_is_not_that_of_the_episodes(tmp_path):
    station = Station(tmp_path)
    for result in ({"t0": "pass", "t1": "final_response"}, {"t0": "pass"}):
        station.record(result)
    assert "2 of 3 episodes passed, 50.0% as a mean over 2 tasks" in station.evaluate().out


def test_the_summary_leads_with_each_break_and_its_reason(station):
    out = station.evaluate().out
    assert out.startswith("Run one (train): 2 of 6 episodes passed, 33.3% (95% interval 10-70%)")
    breaks, tables = " ".join(out.split()).split("By capability")
    for episode in station.report()["episodes"][1:5]:
        assert f"{episode['stage']}: 1 {episode['task_id']} {episode['reason']}" in breaks
    assert "2 tool selection 1/4 25% 5-70% - 1 1 1 -" in tables
    assert "prompt tokens 1,200 1,200 1,200 7,200" in tables


def test_one_episode_by_its_task_or_the_start_of_its_id(station):
    out = station.evaluate("--episode", "t1").out
    assert out.startswith("Task t1: fail at tool_selection")
    assert '>  1  get_driver_by_train(train="train 1")' in out
    assert '>  1  get_town_by_train(train="train 1")' in out
    assert "1,200 prompt tokens" in out
    id = station.report()["episodes"][1]["episode_id"]
    assert station.evaluate("--episode", id[:8]).out == out


def test_a_large_report_is_short_and_fits_80_columns(tmp_path):
    endings = ["pass", "undecided", *STAGES]
    outcomes = [
        outcome(
            f"{n:036}",
            endings[(n + len(run)) % 7],
            run=run,
            reason=f"Reason {n} " + "is long " * 60,
            domain=("world_development_indicators", "trains")[n % 2],
            capability=n % 4 + 1,
            hops=n % 3 + 1,
            policy_effect=(None, "updates_answer")[n % 2],
            funnel=n % 5,
        )
        for run in ("old", "newer")
        for n in range(1050)
    ]
    path = save(tmp_path / "results.json", outcomes)
    for options, starts in [
        (["--run", "old"], ["By hops", "By policy", "By domain", "Funnel", "Leaderboard"]),
        ([], ["Run old", "Run newer:", "Run newer against old", "Moved from"]),
    ]:
        lines = vakra_eval(path, *options).out.splitlines()
        assert [line for line in lines if len(line) > 80 or line != line.rstrip()] == []
        assert len(lines) < 145
        assert [s for s in starts if not any(line.startswith(s) for line in lines)] == []


def test_a_run_with_no_gold_is_not_shown_as_scoring_zero(tmp_path):
    outcomes = [outcome(f"t{n}", "undecided", undecided_cause="no_gold") for n in range(40)]
    out = vakra_eval(save(tmp_path / "results.json", outcomes)).out
    assert out.startswith("Run one: 40 episodes, none decided")
    assert "(no gold 40)" in out
    assert "%" not in out


@pytest.mark.parametrize("options", [[], ["--episode", "t1"]])
def test_agents_text_stays_text(tmp_path, options):
    outcomes = [hostile_outcome(f"t{n}") for n in range(40)]
    outcomes += [hostile_outcome(), hostile_outcome(None), hostile_outcome(ending="pass", run="b")]
    out = vakra_eval(save(tmp_path / "results.json", outcomes), *options).out
    assert "\\x1b[2J\\x9b\\u202e[bold" in out
    assert {c for c in out if unicodedata.category(c).startswith("C")} == {"\n"}


def test_a_terminal_without_unicode(tmp_path):
    path = save(tmp_path / "results.json", [outcome("t", "policy", reason="It said 東京.")])
    ran = subprocess.run(
        [sys.executable, "-m", "evaluator", path],
        env={**os.environ, "PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    assert b"It said \\u6771\\u4eac." in ran.stdout


def test_a_published_task_id_is_shown_whole(tmp_path):
    id = "0123456789ab-cdef01234567"
    assert id in vakra_eval(save(tmp_path / "results.json", [outcome(id, "policy")])).out


def test_unfinished_episodes_are_counted_apart_from_the_stages(tmp_path):
    fields = {"funnel": 0, "policy_failure": "compensatory"}
    outcomes = [outcome(f"t{n}", "unfinished", **fields) for n in range(39)]
    outcomes += [outcome("t39", funnel=4), outcome("t0", run="two")]
    path = save(tmp_path / "results.json", outcomes)
    summary = vakra_eval(path, "--json").json["summary"]
    run, score = summary["runs"][0], summary["runs"][0]["score"]
    assert (score["failed"], score["unfinished"], score["upper_bound"]) == (39, 39, 1 / 40)
    assert score["stages"] == dict.fromkeys(STAGES, 0)
    assert (run["causes"], run["unfinished_causes"]) == ([], {"crashed": 39})
    assert (run["funnel"]["episodes"], run["policy_failures"]["compensatory"]) == (1, 0)
    assert summary["comparisons"][0]["moves"] == [
        {"before": "unfinished", "after": "pass", "tasks": 1}
    ]
    out = vakra_eval(path, "--run", "one").out
    assert "  unfinished: 39  (crashed 39)" in out
    assert "unfinished: 39 in capability 2" in out
    assert vakra_eval(path, "--episode", "t1").out.startswith("Task t1: fail, unfinished")


def test_the_reports_say_how_many_passes_rest_on_prose(tmp_path):
    readings = [("pass", "prose"), ("pass", "prose"), ("pass", "value"), ("policy", "prose")]
    outcomes = [outcome(f"t{n}", e, answer_read_as=read) for n, (e, read) in enumerate(readings)]
    path, page = save(tmp_path / "results.json", outcomes), tmp_path / "report.html"
    [run] = vakra_eval(path, "--json").json["summary"]["runs"]
    assert run["prose_passes"] == 2
    assert run["answers_read_as"] == {"value": 1, "prose": 3, "judge": 0, "label": 0}
    for text in (vakra_eval(path, "--html", page).out, page.read_text("utf-8")):
        assert "2 passes rest on prose" in text
        assert "--judge-all" in text
    assert "Read as      a value" in vakra_eval(path, "--episode", "t2").out
