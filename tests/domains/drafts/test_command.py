import os
import shlex
import subprocess
import sys

import pytest
import yaml

from domains.drafts import save_draft
from domains.pack import Pack
from tests.domains.compiler.shop import create
from tests.domains.drafts import studio


def run(folder, *arguments, hash_seed="0"):
    environment = os.environ | {"PYTHONHASHSEED": hash_seed, "VAKRA_DATA": str(folder / "data")}
    command = [sys.executable, "-m", "domains", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def printed_command(done):
    assert done.returncode == 0, done.stderr
    return shlex.split(done.stderr.split("vakra-domains ")[1].splitlines()[0])


def test_the_printed_command_gives_the_same_domain_and_so_does_another_process(tmp_path):
    database = studio.create(tmp_path / "my studio.sqlite")
    done = run(tmp_path, "compile", "studio", "--db", database.name, "--draft", "30", "--seed", "5")
    assert "from 30 questions" in done.stdout
    drafted = Pack(tmp_path / "data/studio").fingerprint
    assert run(tmp_path, *printed_command(done), hash_seed="1").returncode == 0
    assert Pack(tmp_path / "data/studio").fingerprint == drafted
    questions, _ = save_draft("studio", database, data=tmp_path / "data", size=30, seed=5)
    assert questions == tmp_path / "data/studio.drafts/1/questions.yaml"


def test_a_new_draft_leaves_edits_alone(tmp_path):
    database = studio.create(tmp_path / "studio.sqlite")

    def save(seed):
        return save_draft("studio", database, data=tmp_path, size=10, seed=seed)[0]

    first = save(0)
    text = first.read_text()
    first.write_text(edited := text.replace("What is", "Tell me"))
    again, other = save(0), save(1)
    assert (first.read_text(), again.read_text(), again.parent.name) == (edited, text, "2")
    asked = [
        {q["question"] for q in yaml.safe_load(f.read_text())["questions"]} for f in (again, other)
    ]
    assert len(asked[0] - asked[1]) >= 9


def test_one_csv_file_is_enough(tmp_path):
    names = (f"{one} {other}" for one in studio.FIRST[:5] for other in studio.SECOND[:8])
    rows = (f"{name},{studio.MOODS[n % 6]},{100 + n * 37 % 90}" for n, name in enumerate(names))
    (tmp_path / "csv").mkdir()
    (tmp_path / "csv/songs.csv").write_text("\n".join(["name,mood,duration_seconds", *rows]))
    done = run(tmp_path, "compile", "songs", "--db", "csv", "--draft", "30")
    assert all(f"of capability {n}" in done.stdout for n in (1, 2, 3)), done
    assert "capability 4 has no tasks" in done.stderr
    drafted = Pack(tmp_path / "data/songs").fingerprint
    assert run(tmp_path, *printed_command(done)).returncode == 0
    assert Pack(tmp_path / "data/songs").fingerprint == drafted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--db", "t.sqlite"], "No question could be drafted"),
        (["--db", "gone.sqlite"], "There is no database"),
        (["--db", "URL"], "postgresql://USER@HOST/DATABASE"),
        (["--db", "."], "drafted for one database"),
        (["--db", "t.sqlite", "--seed", "0", "--questions", "q.csv"], "are for drafting"),
        (["--db", "t.sqlite", "--documents", "."], "go with --questions"),
    ],
)
def test_a_clear_error_and_nothing_written(tmp_path, options, message):
    create(tmp_path / "t.sqlite", "CREATE TABLE t (xq, zv); INSERT INTO t VALUES (1, 2), (3, 4);")
    done = run(tmp_path, "compile", "t", *options)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert not (tmp_path / "data").exists()
