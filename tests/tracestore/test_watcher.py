import os
import shutil
import subprocess
import sys

import pytest

from tests.end_to_end.test_read_only_data import AS_NOBODY
from tests.tracestore.test_tracestore import call, episode, written
from tracestore import Answer, TraceWriter
from tracestore.watcher import Finder, Watcher


def news(watcher):
    return [(item.episode.id, item.status) for item in watcher.look()]


def test_each_beginning_and_each_end_is_told_once(tmp_path):
    watcher = Watcher(tmp_path)
    assert news(watcher) == []
    with TraceWriter(tmp_path / "below") as writer:
        writer.write(episode(id="a"), episode(id="b"))
        assert news(watcher) == [("a", None), ("b", None)]
        writer.write(Answer(episode_id="b", answer=1))
        assert news(watcher) == [("b", "success")]
        assert news(watcher) == []
        writer.write(Answer(episode_id="a", answer=1, status="error"))
    assert news(watcher) == [("a", "error")]
    assert news(watcher) == watcher.problems == []


def test_a_closed_file_is_opened_once_and_a_bad_one_is_named_once(tmp_path):
    closed, watcher = written(tmp_path), Watcher(tmp_path)
    (tmp_path / "notes.sqlite").write_text("notes " * 99)
    assert len(news(watcher)) == 1
    closed.write_text("notes " * 99)
    assert news(watcher) == []
    [problem] = watcher.problems
    assert "notes.sqlite" in problem


def test_the_finder_takes_a_fuller_copy_that_comes_later(tmp_path):
    first, finder = episode(), Finder(tmp_path / "merged")
    with TraceWriter(tmp_path / "live") as writer:
        writer.write(first)
        shutil.copytree(tmp_path / "live", tmp_path / "merged/early")
        assert finder.find(first.id).entries[0].calls == 0
        writer.write(call(first), Answer(episode_id=first.id, answer=1))
    moved = shutil.move(tmp_path / "live", tmp_path / "merged/late")
    assert finder.find(first.id).entries[0].calls == 1
    shutil.move(moved, tmp_path / "merged/renamed")
    assert finder.find(first.id).entries[0].calls == 1
    assert Finder(next((tmp_path / "merged/renamed").iterdir())).find(first.id).entries


@pytest.mark.parametrize("left_out", ["*-shm", "nothing"])
def test_a_killed_servers_files_are_read_whole_from_a_read_only_folder(tmp_path, public, left_out):
    first, copy = episode(), public / "copy"
    with TraceWriter(tmp_path / "live") as writer:
        writer.write(first, call(first))
        shutil.copytree(tmp_path / "live", copy, ignore=shutil.ignore_patterns(left_out))
    for path in (*copy.iterdir(), copy):
        path.chmod(0o555)
    code = (
        "import sys, pathlib, tracestore as t;"
        "found = t.list_episodes([pathlib.Path(sys.argv[1])]);"
        "print([len(trace.calls) for trace in t.load_traces(found.entries)], found.problems)"
    )
    command = [*AS_NOBODY * (os.getuid() == 0), sys.executable, "-c", code, copy]
    assert subprocess.check_output(command, text=True) == "[1] []\n"
