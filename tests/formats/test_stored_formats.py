"""Files that earlier releases stored must open whole. Never edit or regenerate them."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from domains import pack
from domains.catalog import open_domain
from domains.toolbox import Toolbox
from tracestore import list_episodes, load_traces, schema

STORED = Path(__file__).parent


@pytest.fixture
def first(tmp_path):
    return shutil.copytree(STORED / "1", tmp_path / "1")


def stored_version(path):
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def test_each_format_version_has_a_stored_file():
    for pattern, current in (("pack", pack.FORMAT_VERSION), ("stored", schema.FORMAT_VERSION)):
        found = {stored_version(path) for path in STORED.rglob(f"{pattern}.sqlite")}
        assert found == set(range(1, current + 1))


def test_pack_1_loses_no_field(first):
    opened = open_domain("shop", first / "data").pack
    keys = opened.task_keys()
    records = {
        "record FROM manifest": [opened.manifest],
        "record FROM endpoints": opened.endpoints,
        "record FROM universes": map(opened.universe, opened.universe_ids()),
        "record FROM documents": opened.documents(),
        "record FROM tasks": map(opened.task, keys),
        "gold FROM tasks WHERE gold NOT NULL": filter(None, map(opened.gold, keys)),
    }
    with closing(sqlite3.connect(STORED / "1/data/shop/pack.sqlite")) as connection:
        for query, read in records.items():
            stored = [json.loads(text) for (text,) in connection.execute(f"SELECT {query}")]
            assert [record.model_dump(mode="json", exclude_unset=True) for record in read] == stored


def test_pack_1_runs_every_shape_and_binding(first):
    toolbox = Toolbox(open_domain("shop", first / "data"))
    assert toolbox.call("every_shape", {"ids": "1,3", "letter": "e"}).value == {
        "last_price": 0,
        "record": {"name": "Kettle", "price": 30.0},
        "rest": [[2, "Mixer!"]],
        "priced": [["Kettle", 30.0]],
    }
    assert toolbox.call("broken", {}).error == "unavailable"


def test_trace_1_opens_whole(first):
    listing = list_episodes([first / "traces"])
    traces = list(load_traces(listing.entries))
    assert listing.problems == []
    assert [len(trace.calls) for trace in traces] == [3, 1, 1, 2, 1, 1]
    assert traces[1].episode.trial == 0 and traces[1].answer.answer == ["Brio"]
    assert traces[1].answer.usage == {"prompt_tokens": 10, "completion_tokens": 2}
    assert traces[1].offered == {"get_maker", "every_shape", "broken"}
    assert traces[2].calls[0].arguments == '{"product": '


def test_trace_1_gets_its_verdicts(first):
    command = [sys.executable, "-m", "evaluator", first / "traces", "--data", first / "data"]
    report = json.loads(subprocess.check_output([*command, "--json"]))
    assert [(e["task_id"], e["verdict"], e["stage"]) for e in report["episodes"]] == [
        ("chain", "pass", None),
        ("rest", "pass", None),
        ("rest", "fail", "argument_names"),
        ("sources", "pass", None),
        ("refusal", "fail", "policy"),
        ("no-gold", "undecided", None),
    ]


def test_trace_2_opens_whole_beside_trace_1(first):
    listing = list_episodes([first / "traces", STORED / "2/traces"])
    *older, trace = load_traces(listing.entries)
    assert listing.problems == [] and older[1].answer.messages is None
    assert [call.tool for call in trace.calls] == ["start_task", "get_maker", "submit_answer"]
    assert [m["role"] for m in trace.answer.messages] == ["user", "assistant", "tool", "assistant"]
    assert trace.calls[1].traceparent == "00-5d1c0b7e3a9f4c62b8e07a41d3f6925c-7b2e91c4a05d38f6-01"
    assert older[0].calls[1].traceparent is older[0].episode.repair is trace.episode.repair is None
