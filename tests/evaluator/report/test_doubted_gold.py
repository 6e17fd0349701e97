"""What the reports say of suspect gold, of gold that several runs dispute, and of tags."""

import sqlite3
from contextlib import closing

import pytest

from domains.compiler.build import compile_domain
from domains.compiler.questions import read_questions
from tests.evaluator.pipeline.trains import Station, vakra_eval
from vakra_mcp import Env

QUESTIONS = """
- id: suspect
  question: How many trains ran to Ely in 2019?
  sql: SELECT COUNT(*) FROM train WHERE town = 'Ely'
  tool: {name: count_trains}
  capabilities: [2]
  tags: [counting, dates]
- id: sound
  question: How many trains ran to Frome?
  sql: SELECT COUNT(*) FROM train WHERE town = 'Frome'
  capabilities: [2]
  tags: [counting]
"""


@pytest.fixture
def played(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rail.db")) as database, database:
        database.execute("CREATE TABLE train (town TEXT, year INTEGER)")
        rows = [("Ely", 2018), ("Ely", 2019), *[("Frome", 2019)] * 3]
        database.executemany("INSERT INTO train VALUES (?, ?)", rows)
    (tmp_path / "questions.yaml").write_text(QUESTIONS)
    questions = read_questions(tmp_path / "questions.yaml")
    compile_domain(
        "rail", database=tmp_path / "rail.db", questions=questions, folder=tmp_path / "rail"
    )
    env = Env("rail", data=tmp_path, traces=tmp_path / "traces")
    for task, town, answer in [
        ("suspect", "Ely", 17),
        ("suspect", "Ely", 2),
        ("sound", "Frome", 9),
    ]:
        env.reset(task)
        env.call("count_trains", {"town": town})
        env.submit(f"ANSWER: {answer}")
    return lambda *options: vakra_eval(tmp_path / "traces", "--data", tmp_path, *options)


def test_a_warning_stands_beside_each_failure_on_its_task_and_no_other_episode(played):
    warning = "Gold is suspect: The question names 2019, which the SQL never uses."
    summary = " ".join(played().out.split())
    assert summary.count(warning) == 1
    assert "The compiler suspects the gold of 1 failed episode." in summary
    assert " ".join(played("--episode", "suspect").out.split()).count(warning) == 1
    assert "suspect" not in played("--episode", "sound").out


def test_a_task_counts_under_each_of_its_tags(played):
    [run] = played("--json").json["summary"]["runs"]
    counts = {tag: (score["passed"], score["episodes"]) for tag, score in run["by_tag"].items()}
    assert counts == {"counting": (1, 3), "dates": (1, 2)}
    assert "By tag" in played().out


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        pytest.param("ANSWER: Leeds", "It is clear.\nANSWER: **leeds**.", True, id="wording"),
        pytest.param("ANSWER: Leeds, York", ["York", "Leeds"], True, id="order"),
        pytest.param("ANSWER: 1,200", "ANSWER: 1200.0", True, id="number"),
        pytest.param("ANSWER: 2", "ANSWER: two", True, id="number-word"),
        pytest.param("ANSWER: Leeds", "ANSWER: York", False, id="two-answers"),
        pytest.param("ANSWER: 1.5", "ANSWER: 5.1", False, id="two-numbers"),
        pytest.param("ANSWER: 2020-01-02", "ANSWER: 2020-02-01", False, id="two-dates"),
        pytest.param("ANSWER: cannot answer", "ANSWER: cannot answer", False, id="refusals"),
        pytest.param("ANSWER: Avon", "ANSWER: Avon", False, id="gold"),
    ],
)
def test_runs_that_agree_on_another_answer_dispute_gold(tmp_path, first, second, agree):
    station = Station(tmp_path)
    station.record({"t0": "tool_selection"}, run="a", answer=first)
    station.record({"t0": "pass"}, run="b", answer=second)
    found = station.report()["summary"]["disputed_gold"]
    assert [(task["task_id"], task["runs"]) for task in found] == [("t0", ["a", "b"])] * agree


def test_a_dispute_takes_two_runs_and_survives_saving(tmp_path):
    station = Station(tmp_path)
    station.record([("t0", "final_response")] * 2, run="a")
    assert "Gold to check" not in station.evaluate().out
    station.record({"t0": "final_response"}, run="b")
    station.record({"t0": "pass"}, run="c")
    (tmp_path / "saved.json").write_text(station.evaluate("--json").out)
    said = 'Runs a, b agree on Leeds, but gold has [["Avon"]]. It passed in 1 run.'
    for ran in (vakra_eval(tmp_path / "saved.json"), station.evaluate("--episode", "t0")):
        assert f"Gold to check: 1 task t0 {said}" in " ".join(ran.out.split())
