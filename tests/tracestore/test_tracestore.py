import shutil
import sqlite3
from contextlib import closing

import pytest

from tracestore import (
    Answer,
    Call,
    Episode,
    Trace,
    TraceError,
    TraceWriter,
    list_episodes,
    load_traces,
)
from tracestore.sinks import TraceBuffer


def episode(**fields):
    return Episode(run="r", domain="zoo", pack_fingerprint="f", task_id="t", **fields)


def call(of, position=0, arguments=None):
    return Call(
        episode_id=of.id,
        position=position,
        tool="get_name",
        family="rest",
        arguments=arguments,
        response='{"name": "Émeu"}',
    )


def read(*paths):
    listing = list_episodes(paths)
    assert listing.problems == []
    return list(load_traces(listing.entries))


def written(folder):
    with TraceWriter(folder) as writer:
        first = episode()
        writer.write(first, call(first))
    return writer.path


@pytest.mark.parametrize("arguments", [{"n": 1}, "not json {", None, {"s": "é\0\ud800"}, "7"])
def test_what_is_written_is_read_back_while_the_writer_is_open(tmp_path, arguments):
    first = episode(policy="Be brief.")
    made = call(first, arguments=arguments)
    answer = Answer(episode_id=first.id, answer=1990, usage={"prompt_tokens": 3})
    with TraceWriter(tmp_path) as writer:
        writer.write(first, made, answer)
        for tools in (["a", "b"], ["c"], ["c"]):
            writer.write_offer(first.id, tools)
        assert read(tmp_path) == [Trace(first, (made,), answer, frozenset("abc"))]


def test_a_closed_file_stands_alone_and_reading_changes_nothing(tmp_path):
    path = written(tmp_path)
    before = path.read_bytes()
    assert len(read(tmp_path)[0].calls) == 1
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == before


def test_an_idle_writer_leaves_no_file(tmp_path):
    TraceWriter(tmp_path).close()
    assert list(tmp_path.iterdir()) == []


def test_an_episode_in_two_files_counts_once_at_its_fullest(tmp_path):
    first = episode()
    writer = TraceWriter(tmp_path / "b")
    writer.write(first, call(first))
    for copy in "ac":
        shutil.copytree(tmp_path / "b", tmp_path / copy)
    writer.write(call(first, 1))
    writer.close()
    assert [len(trace.calls) for trace in read(tmp_path, writer.path)] == [2]


@pytest.mark.parametrize(
    ("trial", "status", "kept"),
    [(None, None, 2), (0, None, 1), (0, "provider_error", 1), (0, "success", 2), (0, "error", 2)],
)
def test_only_an_explicit_trial_replaces_an_unfinished_attempt(tmp_path, trial, status, kept):
    first, second = episode(trial=trial), episode(trial=trial)
    with TraceWriter(tmp_path) as writer:
        writer.write(first, second)
        if status:
            writer.write(Answer(episode_id=first.id, answer="", status=status))
    assert [trace.episode for trace in read(tmp_path)] == [first, second][-kept:]


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        pytest.param(lambda p: run_sql(p, "PRAGMA user_version = 99"), "Upgrade", id="newer"),
        pytest.param(
            lambda p: run_sql(p, "PRAGMA application_id = 0"), "not a trace", id="foreign"
        ),
        pytest.param(lambda p: p.write_bytes(p.read_bytes()[:9000]), "damaged", id="cut-short"),
        pytest.param(lambda p: p.write_text("notes " * 99), "damaged", id="text"),
        pytest.param(
            lambda p: run_sql(p, "UPDATE calls SET arguments = '{'"), "damaged", id="bad-json"
        ),
    ],
)
def test_a_bad_file_is_named_and_left_alone_and_the_rest_is_read(tmp_path, spoil, words):
    good, bad = written(tmp_path), written(tmp_path)
    spoil(bad)
    before = bad.read_bytes()
    listing = list_episodes([tmp_path])
    assert [entry.path for entry in listing.entries] == [good]
    [problem] = listing.problems
    assert bad.name in problem and words in problem
    assert bad.read_bytes() == before


def test_an_unwritable_folder_fails_at_once(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(TraceError, match="--traces"):
        TraceWriter(tmp_path / "file" / "traces")


def test_writing_to_a_deleted_file_fails_loudly(tmp_path):
    with TraceWriter(tmp_path / "traces") as writer:
        writer.write(episode())
        shutil.rmtree(tmp_path / "traces")
        with pytest.raises(TraceError, match="deleted"):
            writer.write(episode())


def test_repair_is_json_and_null_for_an_ordinary_episode(tmp_path):
    ordinary, repaired = episode(), episode(repair={"stage": "policy", "kept": [1]})
    with TraceWriter(tmp_path) as writer:
        writer.write(ordinary, repaired)
    assert {t.episode.id: t.episode for t in read(tmp_path)} == {
        ordinary.id: ordinary,
        repaired.id: repaired,
    }
    with closing(sqlite3.connect(writer.path)) as connection:
        found = connection.execute("SELECT id FROM episodes WHERE repair IS NULL").fetchall()
    assert found == [(ordinary.id,)]


def test_a_buffer_holds_what_the_file_behind_it_does(tmp_path):
    first = episode()
    with TraceWriter(tmp_path) as writer:
        buffer = TraceBuffer(writer)
        buffer.write(first, call(first))
        buffer.write_offer(first.id, iter(["a", "b"]))
        buffer.write_offer(first.id, ["c"])
        buffer.write_later(call(first, 1))
        buffer.write(Answer(episode_id=first.id, answer=7))
    assert read(tmp_path) == [buffer.trace()]
    assert buffer.trace().offered == {"a", "b", "c"}
