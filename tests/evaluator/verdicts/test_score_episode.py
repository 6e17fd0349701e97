"""The public function that scores one episode."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from evaluator import score_episode
from tests.evaluator.verdicts import zoo as z
from tracestore import Answer, Episode, TraceWriter
from vakra_common.errors import InputError


def write(writer, domain, id, answer):
    episode = Episode(
        id=id,
        run="training",
        domain="zoo",
        pack_fingerprint=domain.pack.fingerprint,
        task_id=z.LIONS.task.id,
    )
    calls = z.record(domain, z.LIONS, z.LIONS.gold.calls, answer).recorded
    writer.write(
        episode,
        *(replace(call, episode_id=id) for call in calls),
        Answer(episode_id=id, answer=answer),
    )


def test_episodes_are_scored_while_the_server_writes(zoo, tmp_path):
    data = str(zoo.pack.folder.parent)
    with TraceWriter(tmp_path) as writer:
        write(writer, zoo, "right", "Ada and Bo")
        assert score_episode(str(tmp_path), "right", data=data).verdict == "pass"
        write(writer, zoo, "wrong", "Ada")
        assert score_episode(tmp_path, "wrong", data=data).stage == "final_response"


def test_another_episodes_damage_is_never_read(zoo, tmp_path):
    with TraceWriter(tmp_path) as writer:
        write(writer, zoo, "whole", "Ada and Bo")
        write(writer, zoo, "damaged", "Ada")
    with closing(sqlite3.connect(next(tmp_path.glob("*.sqlite")))) as file, file:
        file.execute("UPDATE calls SET arguments = '{' WHERE episode_id = 'damaged'")
    assert score_episode(tmp_path, "whole", data=zoo.pack.folder.parent).verdict == "pass"
    with pytest.raises(InputError, match="is damaged"):
        score_episode(tmp_path, "damaged", data=zoo.pack.folder.parent)


@pytest.mark.parametrize(
    ("place", "advice"), [(".", "submit_answer"), ("missing", "does not exist")]
)
def test_an_unknown_episode_is_an_error(tmp_path, place, advice):
    with pytest.raises(InputError, match=f"No episode 'x' in .*{advice}"):
        score_episode(tmp_path / place, "x")


def test_importing_the_package_loads_nothing_else():
    code = "import evaluator, sys; print({'domains', 'pydantic', 'sqlite3'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
