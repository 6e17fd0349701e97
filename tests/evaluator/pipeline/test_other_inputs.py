"""Prediction files, submissions and a judge, through the command."""

import json
import threading

import pytest

from domains.model import Call, Gold, Manifest, Retriever, Task
from domains.pack_writer import write_pack
from evaluator.pipeline.scope import TaskSet
from tests.evaluator.judge.scripted import fails, rules, scripted_endpoint
from tests.evaluator.pipeline.trains import MIXED, TOWNS, Station, vakra_eval
from vakra_common.tasks import TaskKey


@pytest.fixture
def station(tmp_path, monkeypatch):
    monkeypatch.setenv("VAKRA_JUDGE_CACHE", str(tmp_path / "cache"))
    return Station(tmp_path)


def item(n, domain="trains", answer=None):
    call = {"name": "get_town_by_train", "arguments": {"train": f"train {n}"}}
    turn = {"turn_id": 0, "query": f"Where does train {n} go?", "answer": answer or TOWNS[n]}
    output = [{**turn, "sequence": {"tool_call": [call]}}]
    return {"uuid": f"t{n}", "domain": domain, "status": "success", "output": output}


def write(folder, items):
    path = folder / "capability_2_dashboard_apis" / f"{items[0]['domain']}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(items))
    return folder


def test_gold_items_are_the_one_denominator_and_a_repeat_counts_once(station):
    gold = write(station.folder / "gold", [item(0), item(1), item(2), item(3)])
    write(gold, [item(0, "not_installed")])
    mine = write(station.folder / "mine", [item(0), item(1, answer="Leeds"), item(1)])
    ran = vakra_eval(mine, "--gold", gold, "--data", station.data, "--json")
    runs = ran.json["summary"]["runs"]
    domains = {d: (s["passed"], s["failed"]) for r in runs for d, s in r["by_domain"].items()}
    assert domains == {"trains": (1, 3), "not_installed": (0, 1)}
    assert ran.json["unattempted"] == []
    assert "t1 is repeated" in ran.err


def test_without_gold_the_gate_counts_the_tasks_of_the_pack(station):
    mine = write(station.folder / "mine", [item(0), item(1)])
    options = (mine, "--data", station.data, "--fail-under")
    assert [vakra_eval(*options, threshold).status for threshold in (0.5, 0.6)] == [0, 1]


def test_an_export_scores_as_its_traces_do(station):
    station.record(MIXED)
    station.record({"t0": "final_response"}, run="other")
    folder = station.folder / "submission"
    assert station.evaluate("--run", "one", "--export", folder).status == 0
    episodes = vakra_eval(folder, "--data", station.data, "--json").json["episodes"]
    assert {e["task_id"]: e["stage"] or e["verdict"] for e in episodes} == MIXED
    assert "whole submission" in station.evaluate("--shard", "1/2", "--export", folder).err
    assert "traces only" in vakra_eval(folder, "--data", station.data, "--export", folder).err


UNSURE = "It goes to Avonn."


def test_a_judge_is_asked_about_several_episodes_at_once(station):
    station.record({"t0": "pass"}, answer=UNSURE)
    station.record({"t1": "pass"}, answer="It goes to Brilll.")
    assert station.report()["summary"]["runs"][0]["undecided_causes"] == {"needs_judge": 2}
    both_waiting = threading.Barrier(2, timeout=60)

    def agree(request):
        both_waiting.wait()
        return rules("yes")

    with scripted_endpoint(agree, agree, rules("yes")) as judge:
        report = station.report("--judge-url", judge.url, "--judge-model", "m")
    [run] = report["summary"]["runs"]
    assert (run["score"]["passed"], run["judged"], both_waiting.broken) == (2, 2, False)


def test_a_failed_judge_gives_bounds_and_no_zero(station):
    station.record({"t0": "pass"}, answer=UNSURE)
    station.record({"t1": "pass"})
    with scripted_endpoint(fails(400)) as judge:
        report = station.report("--judge-url", judge.url, "--judge-model", "m")
    [run] = report["summary"]["runs"]
    assert (run["score"]["accuracy"], run["score"]["upper_bound"]) == (0.5, 1)
    assert run["undecided_causes"] == {"judge_failed": 1}


@pytest.mark.parametrize("search", ["query_trams", "retriever_clapnq_trams"])
def test_an_unattempted_task_is_multi_source_by_either_name_of_its_retriever(tmp_path, search):
    retriever = Retriever(name="query_trams", description="Papers.", collection="trams")
    gold = Gold(calls=(Call(name=search, arguments={}), Call(name="get_town", arguments={})))
    write_pack(
        tmp_path / "trams",
        Manifest(name="trams", retrievers=(retriever,)),
        tasks=[(Task(id="t", capability=4, question="Where?"), gold)],
    )
    touched = [TaskKey("trams", "other", 4, None)]
    [task] = TaskSet(None, touched, tmp_path).expected("one", touched, {})
    assert task.multi_source


def test_judge_all_overturns_a_pass_and_counts_only_what_the_rules_passed(station):
    station.record({"t0": "pass"}, answer="The train goes to Avon, on the moon.")
    station.record({"t1": "pass"}, answer="The train goes to Brill.")
    station.record({"t2": "pass"}, answer="It goes to Corbyy, on the moon.")
    assert [e["verdict"] == "pass" for e in station.report()["episodes"]] == [True, True, False]

    def read(request):
        return rules("no" if "the moon" in request["messages"][-1]["content"] else "yes")

    with scripted_endpoint(read) as judge:
        options = ("--judge-url", judge.url, "--judge-model", "m")
        assert station.report(*options)["summary"]["runs"][0]["score"]["passed"] == 2
        report, ran = (
            station.report(*options, "--judge-all"),
            station.evaluate(*options, "--judge-all"),
        )
    found = [(e["stage"], e["second_reading"]) for e in report["episodes"]]
    assert found == [("final_response", "overturned"), (None, "upheld"), ("final_response", None)]
    assert report["summary"]["runs"][0]["prose_passes"] == 0
    assert "The judge read 2 answers that the rules passed, and overturned 1." in ran.out


def test_judge_all_needs_a_judge_and_something_to_score(station):
    station.record({"t0": "pass"})
    ran = station.evaluate("--judge-all")
    assert (ran.status, "Add --judge-url URL" in ran.err) == (2, True)
    saved = station.folder / "results.json"
    saved.write_text(station.evaluate("--json").out)
    with scripted_endpoint(rules("yes")) as judge:
        ran = vakra_eval(saved, "--judge-all", "--judge-url", judge.url, "--judge-model", "m")
    assert (ran.status, "Give the traces" in ran.err) == (2, True)
