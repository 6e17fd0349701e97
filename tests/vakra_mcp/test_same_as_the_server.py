"""An Env and a real server are sent the same calls, and `vakra-eval` scores the server's."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.mcp_server.harness import CONTROL, Pipe, read_traces, running
from tests.mcp_server.zoo import write_zoo
from vakra_mcp import Env

COMPARED = ("verdict", "stage", "reason", "undecided_cause", "answer_read_as", "steps_recovered")
RIGHT = ("get_weight", {"name": "animal 1"})
ONE = {"data_label": "retrieved_data_1", "key_name": "kg", "value": 1007}
PLAYS = [
    ("weight-1", [RIGHT], "ANSWER: 1001"),
    ("weight-1", [RIGHT], 1002),
    ("weight-1", [("get_wieght", {}), ("get_weight", {"nam": "x"}), RIGHT], "It weighs 1001 kg."),
    ("weight-1", [("get_weight", {"name": 1})], None),
    ("weight-1", [], ""),
    ("guarded", [RIGHT], [1001]),
    ("chain", [("get_name", {"data_label": "none"})], "ANSWER: cannot answer"),
    ("chain", [("get_data", {}), ("select_data_equal_to", ONE)], "ANSWER: animal 7"),
]


def evaluated(traces, data):
    command = [sys.executable, "-m", "evaluator", traces, "--data", data, "--json"]
    episodes = json.loads(subprocess.check_output(command))["episodes"]
    return {e["episode_id"]: {name: e[name] for name in COMPARED} for e in episodes}


@contextmanager
def side_by_side(domain, data, traces):
    """Gives a function that plays an episode in both: its id on the server, and Env's verdict."""
    env = Env(domain, data=data)
    with running("--domain", domain, "--data", data, "--traces", traces) as process:
        pipe = Pipe(process)

        def served(tool, arguments):
            params = {"name": tool, "arguments": arguments, "_meta": {"vakra/episode": "a"}}
            return "\n".join(block["text"] for block in pipe.ask("tools/call", params)["content"])

        def play(id, calls, answer, **ending):
            task = env.reset(id)
            assert task.prompt == json.loads(served("start_task", {"task_id": id}))["prompt"]
            listed = pipe.ask("tools/list", {"_meta": {"vakra/episode": "a"}})["tools"]
            assert [tuple(tool["function"].values()) for tool in task.tools] == [
                (t["name"], t["description"], {"properties": {}} | t["inputSchema"])
                for t in listed
                if t["name"] not in CONTROL
            ]
            for call in calls:
                assert env.call(*call) == served(*call)
            receipt = json.loads(served("submit_answer", {"answer": answer, **ending}))
            outcome = env.submit(answer, **ending)
            return receipt["episode_id"], {name: getattr(outcome, name) for name in COMPARED}

        yield play


@pytest.mark.parametrize("dialect", ["native", "published"])
def test_right_and_faulty_calls(tmp_path, dialect):
    write_zoo(tmp_path, dialect=dialect)
    with side_by_side("zoo", tmp_path, tmp_path / "traces") as play:
        verdicts = dict(play(*episode) for episode in PLAYS)
    assert verdicts == evaluated(tmp_path / "traces", tmp_path)


@pytest.mark.slow
def test_every_episode_played_blind(test_data, tmp_path):
    # A copy, since opening the built-in domain may build it again.
    data, recorded = tmp_path / "episodes/data", test_data / "episodes/traces"
    shutil.copytree(test_data / "episodes/data", data, copy_function=shutil.copyfile)
    for folder in (data, *data.iterdir()):
        folder.chmod(0o755)
    (tmp_path / "data").symlink_to(test_data / "data")
    traces = [trace for trace in read_traces(recorded) if trace.episode.task_id]
    as_recorded, as_served = {}, {}
    for domain in {trace.episode.domain for trace in traces}:
        with side_by_side(domain, data, tmp_path / "traces") as play:
            for trace in (trace for trace in traces if trace.episode.domain == domain):
                calls = [(call.tool, call.arguments) for call in trace.calls if not call.is_control]
                ending = {"status": trace.answer.status, "error": trace.answer.error}
                id, verdict = play(trace.episode.task_id, calls, trace.answer.answer, **ending)
                as_recorded[trace.episode.id] = as_served[id] = verdict
    assert len(as_served) == 279
    assert as_served == evaluated(tmp_path / "traces", data)
    assert as_recorded == evaluated(recorded, data)
