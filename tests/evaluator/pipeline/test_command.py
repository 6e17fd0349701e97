import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import tracestore
from domains.catalog import open_domain
from domains.compiler import compile_domain
from domains.toolbox import Toolbox
from evaluator.pipeline import scorer
from tests.evaluator.pipeline.trains import MIXED, Station, install, vakra_eval
from tests.evaluator.report.reader import details_in


@pytest.fixture
def station(tmp_path):
    return Station(tmp_path)


def endings(report):
    return {e["task_id"]: e["stage"] or e["verdict"] for e in report["episodes"]}


def test_json_has_each_episode_in_the_order_played(station):
    station.record(MIXED)
    command = [sys.executable, "-m", "evaluator", station.traces, "--data", station.data, "--json"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(ran.stdout)
    assert ran.stderr == ""
    assert list(endings(report).items()) == list(MIXED.items())
    failed = report["episodes"][1]
    expected = {"domain": "trains", "run": "one", "capability": 2, "calls": 1, "verdict": "fail"}
    assert failed.items() >= expected.items()
    assert "get_town_by_train" in failed["reason"]


def test_runs_and_splits_are_never_pooled(station):
    station.record({"t0": "pass", "t1": "pass", "x0": "final_response"}, run="zeta")
    station.record({"t0": "final_response", "t1": "pass"}, run="alpha")
    summary = station.report()["summary"]
    assert [(r["run"], r["split"], r["score"]["accuracy"]) for r in summary["runs"]] == [
        ("zeta", "test", 0.0),
        ("zeta", "train", 1.0),
        ("alpha", "train", 0.5),
    ]
    [comparison] = summary["comparisons"]
    assert (comparison["baseline"], comparison["difference"]) == ("zeta", -0.5)
    [turned] = station.report("--run", "alpha", "--run", "zeta")["summary"]["comparisons"]
    assert (turned["baseline"], turned["difference"]) == ("alpha", 0.5)


def test_episodes_outside_tasks_are_shown_but_not_scored(station):
    station.record({"t0": "pass", None: "pass"})
    summary = station.report()["summary"]
    assert (summary["outside_tasks"], summary["runs"][0]["score"]["accuracy"]) == (1, 1.0)
    assert "Outside any task: 1 episode" in station.evaluate().out


def test_listing_tasks_is_no_episode(station):
    station.record({"t0": "pass"})
    episode = tracestore.Episode(run="one", domain="trains", pack_fingerprint="")
    call = {"tool": "list_tasks", "family": "control", "arguments": {}, "response": "{}"}
    with tracestore.TraceWriter(station.traces) as writer:
        writer.write(episode, tracestore.Call(episode_id=episode.id, position=0, **call))
    assert endings(station.report()) == {"t0": "pass"}


@pytest.mark.parametrize(
    ("played", "options", "status"),
    [
        pytest.param(["t0"], [], 1, id="died-after-one-task"),
        pytest.param(["t0", "t1", "t2"], [], 0, id="exactly-at-the-threshold"),
        pytest.param(["t0", "t0", "t0", "t0"], [], 1, id="repeats-count-once"),
        pytest.param(["t0", "t1", "t2", "t4"], [], 1, id="a-second-capability-was-touched"),
        pytest.param(["t0", "t1", "t2", "x0"], [], 1, id="each-split-on-its-own"),
        pytest.param(["t0"], ["--tasks", "t0"], 0, id="over-named-tasks"),
        pytest.param(["t0"], ["--tasks", "t0,t4"], 1, id="a-named-task-was-not-run"),
        pytest.param(["t0"], ["--tasks", "t1"], 1, id="no-named-task-was-run"),
        pytest.param(["t0", "t1", "t2", "t3"], ["--tasks", "train"], 1, id="a-whole-split"),
        pytest.param([None], [], 1, id="no-task-at-all"),
    ],
)
def test_gate(station, played, options, status):
    station.record([(task, "pass") for task in played])
    ran = station.evaluate("--fail-under", "0.75", "--json", *options)
    assert ran.status == status
    assert bool(ran.err) == bool(status)
    assert "summary" in ran.json


def test_gate_counts_undecided_as_no_pass(station):
    station.record({"t0": "pass"}, status="provider_error", answer="", tool="nothing")
    assert endings(station.report()) == {"t0": "undecided"}
    assert station.evaluate("--tasks", "t0", "--fail-under", "0.1").status == 1


def test_a_named_task_of_an_untouched_domain_is_expected(station):
    station.record({"t0": "pass"})
    unattempted = station.report("--tasks", "t0,486ea46224d1")["unattempted"]
    assert [task["domain"] for task in unattempted] == ["european_football"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", "onr"], "Did you mean 'one'?"),
        (["--episode", "t00"], "Did you mean 't0'?"),
        (["--tasks", "trian"], "Did you mean 'train'?"),
        (["--fail-under", "80"], "write 0.8"),
        (["--fail-under", "nan"], "not from 0 to 1"),
        (["--fail-under", "0.5"], "Choose one with --run"),
        (["--fail-under", "0.5", "--shard", "1/2"], "a whole run"),
        (["--shard", "0/2"], "from 1 to N"),
        (["--judge-model", "m"], "both --judge-url and --judge-model"),
        (["--gold", "."], "for prediction files"),
        (["--html", "."], "such as report.html"),
        (["--htm", "x"], "--html"),
    ],
)
def test_bad_options(station, options, message):
    station.record({"t0": "pass"})
    station.record({"t0": "pass"}, run="two")
    ran = station.evaluate(*options)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert len(ran.err.splitlines()) <= 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        pytest.param(None, "does not exist", id="missing"),
        pytest.param({}, "holds no traces or predictions", id="empty"),
        pytest.param({"notes.txt": "hello"}, "holds no traces or predictions", id="foreign"),
        pytest.param({"a.sqlite": ""}, "not a trace file", id="foreign-database"),
        pytest.param({"a.sqlite": "x" * 999}, "a.sqlite is damaged", id="only-damage"),
        pytest.param({"package.json": '{"name": "x"}'}, "package.json", id="foreign-json"),
        pytest.param({"a.json": '{"results_format": 1, "su'}, "not a whole result", id="cut"),
        pytest.param({"a.json": '{"results_format": 99}'}, "Upgrade", id="newer-results"),
    ],
)
def test_bad_folders(tmp_path, files, message):
    folder = tmp_path / "traces"
    if files is not None:
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
    ran = vakra_eval(folder, "--json")
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
    assert len(ran.err.splitlines()) <= 2


def test_the_page_never_replaces_another_kind_of_file(station):
    path = station.record(MIXED)
    before = path.read_bytes()
    assert station.evaluate("--html", path).status == 2
    assert path.read_bytes() == before


def test_a_damaged_file_is_named_and_the_rest_evaluated(station):
    station.record({"t0": "pass"})
    damaged = station.record({"t1": "pass"})
    damaged.write_bytes(damaged.read_bytes()[:5000])
    ran = station.evaluate("--json")
    assert (ran.status, endings(ran.json)) == (0, {"t0": "pass"})
    assert damaged.name in ran.err
    assert damaged.name in ran.json["summary"]["problems"][0]


def test_an_episode_damaged_after_listing_costs_no_other_its_verdict(station):
    path = station.record(MIXED)
    entries = tracestore.list_episodes([path]).entries
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE calls SET arguments = '{' WHERE tool = 'get_driver_by_train'")
    episodes = list(map(scorer.UnscoredEpisode.of, entries))
    outcomes = [scored.outcome for scored in scorer.Scorer(station.data).score(episodes)]
    assert {o.task_id: o.stage or o.verdict for o in outcomes} == {**MIXED, "t1": "undecided"}
    assert path.name in outcomes[1].reason


def test_a_domain_that_is_not_installed_is_undecided_with_the_fix(station):
    install(station.data, "trams")
    station.record({"t0": "pass"})
    station.record({"t1": "pass"}, domain="trams")
    shutil.rmtree(station.data / "trams")
    report = station.report()
    assert endings(report) == {"t0": "pass", "t1": "undecided"}
    assert "vakra-domains import" in report["episodes"][1]["reason"]


def test_our_own_bug_is_not_scored_against_the_agent(station, monkeypatch):
    def faulty(attempt, domain, judge, evaluate=scorer.evaluate, **options):
        return 1 / 0 if attempt.task_id == "t1" else evaluate(attempt, domain, judge, **options)

    monkeypatch.setattr(scorer, "evaluate", faulty)
    station.record(MIXED)
    ran = station.evaluate("--json")
    assert endings(ran.json) == {**MIXED, "t1": "undecided"}
    assert "ZeroDivisionError" in ran.json["episodes"][1]["reason"]
    assert "1 undecided episode, because of a bug" in ran.err


def test_a_changed_pack_is_reported(station):
    with closing(sqlite3.connect(station.record(MIXED))) as database, database:
        database.execute("UPDATE episodes SET pack_fingerprint = 'older' WHERE task_id = 't0'")
    ran = station.evaluate("--json")
    assert endings(ran.json) == {**MIXED, "t0": "undecided"}
    assert "another version of the pack" in ran.err


def test_traces_outlive_a_recompile(tmp_path):
    database, questions = tmp_path / "trains.db", tmp_path / "questions.json"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript("CREATE TABLE trains (town); INSERT INTO trains VALUES ('Avon')")

    def compile_with(*selections):
        rows = [{"question": f"Give {s}.", "sql": f"SELECT {s} FROM trains"} for s in selections]
        questions.write_text(json.dumps(rows))
        options = {"database": database, "questions": questions, "documents": None}
        compile_domain("trains", folder=tmp_path / "data" / "trains", **options)
        return open_domain("trains", tmp_path / "data")

    domain = compile_with("town")
    [key] = domain.pack.task_keys(2)
    [call] = domain.pack.gold(key).calls
    episode = tracestore.Episode(
        run="one",
        domain="trains",
        pack_fingerprint=domain.pack.fingerprint,
        task_id=key.id,
        capability=2,
    )
    response = Toolbox(domain, 2).call(call.name, {}).text
    made = {"tool": call.name, "family": "rest", "arguments": {}, "response": response}
    with tracestore.TraceWriter(tmp_path / "traces") as writer:
        writer.write(
            episode,
            tracestore.Call(episode_id=episode.id, position=0, **made),
            tracestore.Answer(episode_id=episode.id, answer="Avon"),
        )
    compile_with("count(*)", "length(town)")
    ran = vakra_eval(tmp_path / "traces", "--data", tmp_path / "data", "--json", "--fail-under", 1)
    assert (ran.status, endings(ran.json)) == (0, {key.id: "pass"})
    [warning] = ran.json["summary"]["problems"]
    assert f"earlier version of 'trains' (fingerprint {episode.pack_fingerprint}," in warning
    assert ran.err == f"warning: {warning}\n"


def test_a_copied_trace_counts_once(station):
    shutil.copy(station.record(MIXED), station.traces / "copy.sqlite")
    assert station.report()["summary"]["episodes"] == len(MIXED)


def test_json_stays_strict_whatever_the_agent_sent(station):
    usage = {"prompt_tokens": float("nan"), "completion_tokens": "many"}
    station.record({"t0": "pass"}, answer="\ud800 NaN", usage=usage)
    assert set(station.report()["summary"]["runs"][0]["usage"]) <= {"seconds"}


def test_a_held_back_call_is_marked_in_every_report_and_is_not_exported(station):
    functions = [
        {"name": "get_town_by_train", "arguments": '{"engine": "train 0"}'},
        {"name": "odd \ud800 <tool>", "arguments": "\ud800"},
    ]
    messages = [{"role": "assistant", "tool_calls": [{"function": f} for f in functions]}]
    station.record({"t0": "tool_selection"}, messages=messages)
    page, submission = station.folder / "report.html", station.folder / "submission"
    [episode] = station.report("--html", page, "--export", submission)["episodes"]
    assert episode["first_break"]["cause"] == "invented_argument"
    assert [call["error"] for call in episode["agent_calls"]] == [None, "held_back", "held_back"]
    assert "Never reached the server" in details_in(page)
    assert "Never reached the server" in station.evaluate("--episode", "t0").out
    [exported] = submission.glob("*/*.json")
    [turn] = json.loads(exported.read_text())[0]["output"]
    assert [call["name"] for call in turn["sequence"]["tool_call"]] == ["get_driver_by_train"]
