import os
import shlex
import signal
import socket
import sys
import threading

import pytest

from tests.runner.museum import curator, traces_of, verdicts
from tests.runner.scripted import fails
from tests.runner.test_own_agent import AGENT


@pytest.fixture
def cluster(tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
        local_directory=tmp_path / "workers",
    ) as local:
        yield local


@pytest.fixture
def sweep(vakra_run, model, museum):
    def run(traces, *options):
        return vakra_run(
            *("--domain", "museum", "--data", museum, "--traces", traces, "--tasks", "years"),
            *("--model", "good,sloppy", "--strategy", "react,plan", "--trials", "2"),
            *("--base-url", model.url, "--limit", "4", "--concurrency", "4", *options),
        )

    return run


def printed_verdicts(finished):
    assert finished.status == 0, finished.err
    return verdicts(*shlex.split(finished.out.splitlines()[-1])[1:])


@pytest.mark.cluster
def test_a_cluster_gives_the_verdicts_of_one_process(sweep, model, museum, cluster, tmp_path):
    on_cluster = ("--scheduler", cluster.scheduler_address)
    model.script = curator
    expected = printed_verdicts(sweep(tmp_path / "here"))
    assert len(expected) == 32
    assert sum(verdict == "fail" for _, _, verdict, _, _ in expected) == 4
    # The printed command merges the workers' own evaluations.
    assert printed_verdicts(sweep(tmp_path / "there", *on_cluster)) == expected

    def kill_a_worker(request):
        os.kill(workers[0], signal.SIGKILL)
        return curator(request)

    def wait_for_the_other_worker(request):
        both_are_busy.wait()
        return curator(request)

    workers = [worker.pid for worker in cluster.workers.values()]
    both_are_busy = threading.Barrier(8, timeout=300)
    model.play(*[wait_for_the_other_worker] * 8, *[curator] * 8, kill_a_worker, curator)
    assert printed_verdicts(sweep(tmp_path / "killed", *on_cluster)) == expected
    assert len(model.requests) > 3 * 80  # the dead worker's shard was begun twice
    assert verdicts(tmp_path / "killed", "--data", museum) == expected


@pytest.mark.cluster
def test_a_wrong_key_stops_the_cluster_and_its_traces_come_back(sweep, model, cluster, tmp_path):
    model.play(fails(401))
    finished = sweep(tmp_path / "there", "--scheduler", cluster.scheduler_address)
    assert finished.status == 2
    assert "Check OPENAI_API_KEY" in finished.err.splitlines()[-1]
    assert {t.answer.status for t in traces_of(tmp_path / "there") if t.answer} == {
        "provider_error"
    }


@pytest.mark.cluster
def test_a_dead_scheduler(sweep, tmp_path):
    with socket.socket() as ours:  # bound and not listening
        ours.bind(("127.0.0.1", 0))
        finished = sweep(tmp_path, "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert finished.status == 2
    assert finished.err.startswith("error: Cannot reach a Dask scheduler")


def test_without_dask_the_error_says_how_to_install_it(sweep, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "runner.cluster", raising=False)
    finished = sweep(tmp_path, "--scheduler", "unused")
    assert finished.status == 2
    assert "pip install '.[dask]'" in finished.err


@pytest.mark.cluster
def test_a_cluster_plays_the_users_own_agent(vakra_run, museum, cluster, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    finished = vakra_run(
        *("--domain", "museum", "--data", museum, "--traces", tmp_path / "traces"),
        *("--tasks", "years", "--agent", f"{tmp_path}/agent.py:solve", "--concurrency", "2"),
        *("--scheduler", cluster.scheduler_address),
    )
    assert [verdict for _, _, verdict, _, _ in printed_verdicts(finished)] == ["pass"] * 12
