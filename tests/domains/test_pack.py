import sqlite3
from contextlib import closing

import pytest

from domains.catalog import domain_names, open_pack
from domains.model import Gold, Manifest, Task
from domains.pack_writer import write_pack
from vakra_common.errors import InputError
from vakra_common.tasks import TaskKey, select_tasks

TASKS = [
    (Task(id="a1", capability=1, question="One?", split="train"), Gold(answer=[[1]])),
    (Task(id="a1", capability=2, question="Two?", split="train"), Gold(answer=[[2]])),
    (Task(id="b2", capability=2, question="Three?", split="test"), None),
]
KEYS = [TaskKey("zoo", task.id, task.capability, task.split) for task, _ in TASKS]


def write(folder, tasks=TASKS, **manifest):
    return write_pack(folder / "zoo", Manifest(name="zoo", **manifest), tasks=tasks)


def test_tasks_are_found_by_id_and_capability(tmp_path):
    pack = write(tmp_path)
    assert pack.gold(pack.find_task("a1", 2)).answer == [[2]]
    assert pack.gold(pack.find_task("b2")) is None
    with pytest.raises(InputError, match="'a1' is in capability 1, split train and capability 2"):
        pack.find_task("a1")
    with pytest.raises(InputError, match="'a1' is in capability 1"):
        pack.find_task("a1", 3)
    with pytest.raises(InputError, match="Did you mean 'b2'"):
        pack.find_task("b3")


def test_the_fingerprint_follows_content_and_not_place(tmp_path):
    fingerprint = write(tmp_path / "one", database="/here").fingerprint
    assert write(tmp_path / "two", database="/there").fingerprint == fingerprint
    assert write(tmp_path / "three", TASKS[:2]).fingerprint != fingerprint


def test_a_failed_write_leaves_the_previous_pack(tmp_path):
    def failing():
        yield TASKS[0]
        raise InputError("bad record")

    write(tmp_path)
    with pytest.raises(InputError, match="bad record"):
        write(tmp_path, failing())
    assert open_pack("zoo", tmp_path).task_keys() == KEYS


def test_an_open_pack_is_not_changed_by_its_replacement(tmp_path):
    pack = write(tmp_path)
    write(tmp_path, [])
    assert pack.task_keys() == KEYS


def test_a_replaced_pack_is_kept_for_the_traces_made_on_it(tmp_path):
    earlier = write(tmp_path).fingerprint
    write(tmp_path)
    assert not list(tmp_path.rglob("replaced-*"))
    current = write(tmp_path, TASKS[:1])
    assert current.version(earlier).task_keys() == KEYS
    assert current.version("0123abcd") is current.version("../pack") is current


def test_a_newer_or_damaged_pack_is_named(tmp_path):
    path = write(tmp_path).folder / "pack.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"pack format 99.*Upgrade"):
        open_pack("zoo", tmp_path)
    newer = path.read_bytes()
    with pytest.raises(InputError, match="Upgrade"):
        write(tmp_path)
    assert path.read_bytes() == newer
    path.write_text("not a database, but long enough to have a header" * 5)
    with pytest.raises(InputError, match=r"Cannot read .*pack\.sqlite"):
        open_pack("zoo", tmp_path)


def test_an_unknown_domain_names_the_nearest(tmp_path):
    write(tmp_path)
    assert domain_names(tmp_path) == ["european_football", "zoo"]
    with pytest.raises(InputError, match="Did you mean 'european_football'"):
        open_pack("football", tmp_path)


@pytest.mark.parametrize("name", ["../zoo", "/zoo", "a/b", "..", "", "zoo\n", "a\0"])
def test_a_name_cannot_lead_outside_the_data_folder(tmp_path, name):
    write(tmp_path)
    with pytest.raises(InputError, match="cannot name a domain"):
        open_pack(name, tmp_path / "inner")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        (None, KEYS),
        ("train", KEYS[:2]),
        ("b2", KEYS[2:]),
        ("b2, a1", KEYS),
        ("b2," * 500, KEYS[2:]),
    ],
    ids=["all", "split", "id", "ids", "longer-than-a-file-name"],
)
def test_selection(selection, expected):
    assert select_tasks(KEYS, selection) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["# café\r\n\r\nb2 \r\n", '["b2"]'])
def test_a_file_of_ids_reads_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "ids.txt").write_bytes(text.encode(encoding))
    assert select_tasks(KEYS, str(tmp_path / "ids.txt")) == KEYS[2:]


@pytest.mark.parametrize(
    "text",
    [
        "task_id\nb2\n",
        '"Task ID"\r\n"b2"\r\n',
        'id,question\nb2,"Who, and when?"\n',
        "Failed on Monday\n\nid;verdict;task_id\n7;fail;b2\n;;\n",
        "#\tuuid\n1\tb2\n",
    ],
)
def test_a_table_gives_its_column_of_ids(tmp_path, text):
    (tmp_path / "ids.csv").write_text(text)
    assert select_tasks(KEYS, str(tmp_path / "ids.csv")) == KEYS[2:]


def test_a_file_of_ids_is_found_in_the_home_folder_or_named_as_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match=r"Cannot read .*ids\.txt"):
        select_tasks(KEYS, "~/ids.txt")
    (tmp_path / "ids.txt").write_text("b2")
    assert select_tasks(KEYS, "~/ids.txt") == KEYS[2:]


def test_a_selection_that_matches_nothing_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'train'"):
        select_tasks(KEYS, "b2,trian")
