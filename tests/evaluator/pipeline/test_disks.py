"""Databases that move or break, and a temporary folder that fills or is abandoned."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import tracestore
from domains.catalog import open_domain
from domains.compiler import compile_domain
from domains.replay import replay
from domains.toolbox import Toolbox
from tests.evaluator.pipeline.trains import vakra_eval

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs signals and ulimit")

TABLES = """
CREATE TABLE lines (id INTEGER PRIMARY KEY, colour TEXT);
CREATE TABLE trains (line INTEGER REFERENCES lines (id), name TEXT);
INSERT INTO lines VALUES (1, 'red'), (2, 'blue');
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 40000)
INSERT INTO trains SELECT 1 + i % 2, 'train ' || i FROM n;
"""
JOINED = "SELECT colour FROM lines JOIN trains ON trains.line = lines.id WHERE name = 'train {}'"


class Railway:
    """A compiled domain whose chain needs a join, and traces that pass each of its tasks."""

    def __init__(self, folder):
        self.folder, self.database, self.temp = folder, folder / "rail.db", folder / "temp"
        self.arguments = [folder / "traces", "--data", folder / "data", "--json"]
        self.temp.mkdir()
        with closing(sqlite3.connect(self.database)) as connection:
            connection.executescript(TABLES)
        self.compile(7)

    def compile(self, *trains):
        rows = [{"question": f"What colour is train {n}?", "sql": JOINED.format(n)} for n in trains]
        questions = self.folder / "questions.json"
        questions.write_text(json.dumps(rows))
        options = {"database": self.database, "questions": questions, "documents": None}
        compile_domain("rail", folder=self.folder / "data" / "rail", **options)

    def play(self, trials=1, capability=None):
        domain = open_domain("rail", self.folder / "data")
        with tracestore.TraceWriter(self.folder / "traces") as writer:
            for task in map(domain.pack.task, domain.pack.task_keys(capability)):
                steps = replay(Toolbox.for_task(domain, task), domain.pack.gold(task).calls)
                for _ in range(trials):
                    self._write(writer, domain, task, steps)

    def _write(self, writer, domain, task, steps):
        episode = tracestore.Episode(
            run="one",
            domain="rail",
            pack_fingerprint=domain.pack.fingerprint,
            task_id=task.id,
            capability=task.capability,
        )
        calls = (
            tracestore.Call(
                episode_id=episode.id,
                position=position,
                tool=step.name,
                family=step.tool.family,
                arguments=step.arguments,
                response=step.result.text,
            )
            for position, step in enumerate(steps)
        )
        writer.write(episode, *calls, tracestore.Answer(episode_id=episode.id, answer="blue"))

    def start(self, setup, **options):
        """The command, in a process that has first run some Python."""
        program = f"{setup}\nfrom evaluator.cli import main\nmain()"
        environment = {**os.environ, "TMPDIR": str(self.temp), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", program, *self.arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=environment, **pipes, **options)


@pytest.fixture
def railway(tmp_path):
    return Railway(tmp_path)


def endings(report):
    return {(e["capability"], e["undecided_cause"] or e["verdict"]) for e in report["episodes"]}


def files_up_to(size):
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def test_older_traces_are_judged_on_the_database_where_it_has_moved(railway):
    railway.play()
    railway.database = railway.database.rename(railway.folder / "moved.db")
    railway.compile(7, 9)
    assert endings(vakra_eval(*railway.arguments).json) == {(1, "pass"), (2, "pass")}


def test_older_traces_keep_their_own_database_while_it_is_there(railway):
    railway.play()
    railway.database = railway.folder / "other.db"
    with closing(sqlite3.connect(railway.database)) as connection:
        connection.executescript(TABLES.replace("blue", "green"))
    railway.compile(7)
    assert endings(vakra_eval(*railway.arguments).json) == {(1, "pass"), (2, "pass")}


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        pytest.param(lambda path: path.unlink(), "is missing", id="missing"),
        pytest.param(lambda path: path.write_text("text " * 99), "not a database", id="replaced"),
        pytest.param(lambda path: os.truncate(path, 20_000), "malformed", id="cut-short"),
    ],
)
def test_an_unusable_database_is_bad_input(railway, spoil, words):
    railway.play()
    spoil(railway.database)
    report = vakra_eval(*railway.arguments).json
    assert endings(report) == {(1, "bad_input"), (2, "bad_input")}
    assert all(words in episode["reason"] for episode in report["episodes"])


@pytest.mark.parametrize("room", [0, 20_000])
def test_a_full_temporary_folder_is_bad_input_where_it_is_needed(railway, room):
    railway.play()
    report = json.loads(railway.start(files_up_to(room)).communicate(timeout=120)[0])
    assert endings(report) == {(1, "bad_input"), (2, "pass")}
    assert all("TMPDIR" in e["reason"] for e in report["episodes"] if e["capability"] == 1)
    assert not any(railway.temp.iterdir())


def test_results_that_do_not_fit_in_the_temporary_folder(railway):
    railway.play(trials=20)
    setup = "from evaluator.pipeline import results; results._KEPT_IN_MEMORY = 1"
    process = railway.start(f"{setup}\n{files_up_to(20_000)}")
    _, error = process.communicate(timeout=120)
    assert process.returncode == 2
    assert error.startswith("error: Cannot keep the results") and "TMPDIR" in error


# The command waits once a worker has scored a batch, so that each holds a copy of the join.
WAIT_WITH_A_WORKER = """
import time
from evaluator.pipeline import workers

def wait(batches, scorer, count, real=workers.score_in_processes):
    scoring = real(batches[:1], scorer, count)
    next(scoring)
    print("waiting", flush=True)
    time.sleep(100)

workers.score_in_processes = wait
workers._TRIAL_SECONDS, workers._SECONDS_PER_WORKER, workers.cores = 0, 1e-9, lambda: 2
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-the-command", "to-its-group"])
def test_sigterm_leaves_nothing_in_the_temporary_folder(railway, send):
    railway.play(trials=150, capability=1)
    process = railway.start(WAIT_WITH_A_WORKER, start_new_session=True)
    assert process.stdout.readline() == "waiting\n"
    copies = [path for path in railway.temp.rglob("*") if path.is_file()]
    send(process.pid, signal.SIGTERM)
    process.communicate(timeout=60)
    assert (len(copies), process.returncode) == (2, -signal.SIGTERM)
    assert not any(railway.temp.iterdir())
