"""Shards, processes and saved results all give the report that one process gives."""

import json
import multiprocessing
import tracemalloc

import pytest

import tracestore
from evaluator.pipeline import workers
from evaluator.pipeline.scorer import Scorer, UnscoredEpisode
from tests.evaluator.pipeline.trains import MIXED, Station, vakra_eval


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    station = Station(tmp_path_factory.mktemp("station"))
    station.record([*MIXED.items(), ("t1", "pass"), ("x0", "pass"), (None, "pass")], run="zeta")
    station.record({"t0": "final_response", "t1": "pass"}, run="alpha", usage={"prompt_tokens": 9})
    return station


def save_shards(station, folder, count, *options):
    paths = [folder / f"{number}.json" for number in range(1, count + 1)]
    for number, path in enumerate(paths, 1):
        path.write_text(station.evaluate("--json", "--shard", f"{number}/{count}", *options).out)
    return paths


@pytest.mark.parametrize("count", [1, 3, 12])
def test_merged_shards_equal_the_whole_with_no_pack(station, tmp_path, count):
    paths = save_shards(station, tmp_path, count)
    assert sum(len(json.loads(path.read_text())["episodes"]) for path in paths) == 11
    merged = vakra_eval(*reversed(paths), paths[0], "--json", "--data", tmp_path / "nothing")
    assert merged.json == station.report()
    assert vakra_eval(tmp_path).out == station.evaluate().out
    assert vakra_eval(tmp_path, "--episode", "t2").out == station.evaluate("--episode", "t2").out


@pytest.mark.parametrize(("task_id", "number"), [("t0", 70), ("x0", 100), (None, 66)])
def test_every_release_puts_a_task_in_the_same_shard(station, task_id, number):
    episodes = station.report("--shard", f"{number}/100")["episodes"]
    assert {episode["task_id"] for episode in episodes} == {task_id}


def test_a_lost_shard_cannot_raise_the_score(station, tmp_path):
    options = ("--run", "alpha", "--tasks", "t0,t1")
    paths = save_shards(station, tmp_path, 12, *options)
    [good] = [path for path in paths if '"verdict": "pass"' in path.read_text()]
    [run] = vakra_eval(good, "--json").json["summary"]["runs"]
    assert run["coverage"] == {"attempted": 1, "tasks": 2, "accuracy": 0.5}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_results_survive_a_shell_or_a_formatter(station, tmp_path, encoding):
    report = station.report()
    path = tmp_path / "results.json"
    path.write_text(json.dumps(report, indent=4, sort_keys=True), encoding, newline="\r\n")
    assert vakra_eval(path, "--json").json == report


def test_processes_give_the_same_report(station, monkeypatch):
    alone = station.report()
    pools = []

    def spy(batches, scorer, count, real=workers.score_in_processes):
        pools.append(count)
        return real(batches, scorer, count)

    monkeypatch.setattr(workers, "score_in_processes", spy)
    monkeypatch.setattr(workers, "cores", lambda: 2)
    assert (station.report(), pools) == (alone, [])  # too little work to pay for a process
    monkeypatch.setattr(workers, "_BATCH", 2)
    monkeypatch.setattr(workers, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "_SECONDS_PER_WORKER", 1e-9)
    ran = station.evaluate("--json")
    assert (ran.json, ran.err, pools) == (alone, "", [1])


def test_a_killed_worker_loses_nothing(station, capsys):
    entries = tracestore.list_episodes([station.traces]).entries
    batches = [[UnscoredEpisode.of(entry)] for entry in entries] * 10
    others = set(multiprocessing.active_children())
    results = workers.score_in_processes(batches, Scorer(station.data), 1)
    first = next(results)
    for worker in set(multiprocessing.active_children()) - others:
        worker.kill()
    alone = map(Scorer(station.data).score, batches)
    assert sorted(map(repr, [first, *results])) == sorted(map(repr, alone))
    assert "A worker process died" in capsys.readouterr().err


def test_memory_does_not_grow_with_calls(tmp_path, monkeypatch):
    monkeypatch.setattr("evaluator.pipeline.results._KEPT_IN_MEMORY", 1)
    monkeypatch.setattr(workers, "_BATCH", 1)

    def peak(calls):
        station = Station(tmp_path / str(calls))
        station.record([("t0", "pass")] * 60, calls=calls)
        station.evaluate()  # imports are not counted
        tracemalloc.start()
        assert station.evaluate().status == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak(30) < 1.5 * peak(3)
