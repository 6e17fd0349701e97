import hashlib
import json
import shutil
import signal
import subprocess
import sys

import pytest

from domains.catalog import open_domain
from domains.model import Manifest
from domains.pack import Pack
from domains.pack_writer import write_pack
from domains.published.importing import checkout
from domains.published.importing.checksums import verify
from domains.replay import replay
from domains.toolbox import Toolbox
from tests.domains.published import zoo
from vakra_common.errors import InputError
from vakra_common.tasks import TaskKey

KEYS = {
    TaskKey("zoo", "u-slot", 1, "test"),
    TaskKey("zoo", "chain", 1, "train"),
    TaskKey("zoo", "pen", 2, "train"),
    TaskKey("zoo", "kg", 2, "train"),
    TaskKey("zoo", "pen", 4, "train"),
}


@pytest.fixture
def imported(tmp_path):
    return zoo.import_zoo(tmp_path)


def test_tasks_keep_their_split_policy_and_gold(imported):
    pack = Pack(imported / "zoo")
    assert set(pack.task_keys()) == KEYS
    assert pack.gold(pack.find_task("u-slot")) is None
    assert pack.find_task("pen", 2).turn_id == 1  # the input says 0
    task = pack.find_task("pen", 4)
    assert (task.question, task.policy) == ("Is it sad?", zoo.NO_DOCUMENTS)
    assert [turn.question for turn in task.history] == ["Who is heavy?"]
    assert pack.gold(task).refusal


def test_a_train_chain_gets_its_universe_and_tools_from_gold(imported):
    domain = open_domain("zoo", imported)
    task = domain.pack.find_task("chain")
    steps = replay(Toolbox.for_task(domain, task), domain.pack.gold(task).calls)
    assert domain.pack.universe("chain").vocabulary == "sel"
    assert (steps[0].name, steps[-1].result.value) == ("get_data", ["Émile", "Bo"])


def test_splits_that_share_an_id_keep_their_own_universes(tmp_path, imported):
    files = {("train", 1, "output"): [zoo.answered("u-slot", ["Bo"], *zoo.CHAIN)]}
    zoo.run(imported, "zoo", dataset=zoo.write_dataset(tmp_path / "more", files))
    pack = Pack(imported / "zoo")
    tasks = (pack.find_task("u-slot", split=split) for split in ("test", "train"))
    assert [len(pack.universe(task.universe_id).sources) for task in tasks] == [1, 2]


def test_five_retrievers_are_listed_and_say_how_to_get_the_index(imported):
    toolbox = Toolbox(open_domain("zoo", imported), 4)
    assert list(toolbox.tools)[-5:] == [f"query_{name}" for name in zoo.RETRIEVERS]
    assert toolbox.tools["query_zoo"].description == "Zoo papers."
    assert "vakra-domains import zoo --index" in toolbox.call("query_zoo", {"question": "x"}).text


def test_without_a_database_a_call_says_how_to_get_it(tmp_path):
    zoo.run(tmp_path / "data", repo=zoo.write_checkout(tmp_path / "repo"))
    result = Toolbox(open_domain("zoo", tmp_path / "data"), 2).call("get_pen", {"name": "Cy"})
    assert "vakra-domains import zoo" in result.text


@pytest.mark.parametrize("sources", ["repo", "dataset", "databases", "inputs", "cut_file"])
def test_importing_again_with_fewer_sources_loses_nothing(tmp_path, imported, sources):
    def content():
        pack = Pack(imported / "zoo")
        tasks = {key: (pack.task(key), pack.gold(key)) for key in pack.task_keys()}
        return tasks, pack.endpoints, pack.universe_ids(), pack.database_path.resolve()

    before = content()
    inputs = {("train", 1, "input"): zoo.DATASET["train", 1, "input"]}
    cut = {("train", 2, "output"): '[{"uuid": "kg", "dom'}
    options = {
        "repo": {"repo": tmp_path / "repo"},
        "dataset": {"dataset": tmp_path / "dataset"},
        "databases": {"databases": tmp_path / "dataset/databases"},
        "inputs": {"dataset": zoo.write_dataset(tmp_path / "inputs", inputs)},
        "cut_file": {"dataset": zoo.write_dataset(tmp_path / "cut", cut)},
    }[sources]
    zoo.run(imported, *([] if sources == "repo" else ["zoo"]), **options)
    assert content() == before


def test_the_same_sources_give_the_same_fingerprint(tmp_path, imported):
    before = Pack(imported / "zoo").fingerprint
    zoo.run(imported, repo=tmp_path / "repo", dataset=tmp_path / "dataset")
    assert Pack(imported / "zoo").fingerprint == before


KILL_AT = """
import os, signal, sys
from pathlib import Path
from tests.domains.published import zoo

folder, left = Path(sys.argv[1]), int(sys.argv[2])

def trace(frame, event, argument):
    global left
    if event == "call" and frame.f_code.co_name == "dump":
        if not (left := left - 1):
            os.kill(os.getpid(), signal.SIGKILL)

sys.setprofile(trace)
zoo.run(folder / "data", repo=folder / "repo", dataset=folder / "dataset")
"""


@pytest.mark.parametrize("records_written", [2, 10, 19])
def test_a_killed_import_leaves_the_pack_whole(tmp_path, imported, records_written, pytestconfig):
    before = Pack(imported / "zoo").fingerprint
    zoo.write_dataset(tmp_path / "dataset", {("test", 2, "input"): [zoo.asked("new", "Who?")]})
    command = [sys.executable, "-c", KILL_AT, tmp_path, str(records_written)]
    assert subprocess.run(command, cwd=pytestconfig.rootpath).returncode == -signal.SIGKILL
    pack = Pack(imported / "zoo")
    assert (pack.fingerprint, set(pack.task_keys())) == (before, KEYS)
    zoo.run(imported, "zoo", dataset=tmp_path / "dataset")
    assert set(Pack(imported / "zoo").task_keys()) == KEYS | {TaskKey("zoo", "new", 2, "test")}


def test_the_command_sums_up_what_is_broken(tmp_path):
    files = {
        ("test", 1, "input"): [zoo.asked("lost", "Who?")],
        ("test", 2, "input"): [zoo.asked("a", "Who?"), 7, zoo.asked("b", "Why?")],
    }
    options = {
        "--repo": zoo.write_checkout(tmp_path / "repo"),
        "--dataset": zoo.write_dataset(tmp_path / "dataset", files),
        "--databases": zoo.write_databases(tmp_path / "databases"),
        "--data": tmp_path / "data",
    }
    arguments = [f"{option}={value}" for option, value in options.items()]
    command = [sys.executable, "-m", "domains", "import", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "6 tools (1 cannot run) and 2 tasks" in done.stdout
    assert "get_wings: SQL error: no such column: wings" in done.stdout
    assert "non-commercial" in done.stdout
    assert "zoo.json, record 2 (line 15): it is not a JSON object" in done.stderr
    assert "task lost is left out: it has no universe" in done.stderr


@pytest.mark.parametrize(
    ("names", "options", "words"),
    [
        (["zo"], {}, "no domain 'zo'. Did you mean 'zoo'"),
        (["../zoo"], {}, "no domain '../zoo'"),
        ([], {"repo": "empty"}, "not a checkout of IBM/vakra"),
        ([], {"dataset": "empty"}, "not a copy of the dataset"),
        ([], {"databases": "empty"}, "holds no database"),
        ([], {"databases": "absent"}, "is not a folder"),
        ([], {"databases": "pointers"}, "not a readable SQLite database"),
    ],
)
def test_bad_input_is_explained(tmp_path, names, options, words):
    zoo.write_checkout(tmp_path / "repo")
    zoo.write(tmp_path / "pointers/zoo/zoo.sqlite", "version 1\noid sha256:0\n" * 9)
    (tmp_path / "empty").mkdir()
    folders = {option: tmp_path / name for option, name in {"repo": "repo", **options}.items()}
    with pytest.raises(InputError, match=words):
        zoo.run(tmp_path / "data", *names, **folders)


def test_a_compiled_domain_is_not_replaced_and_stops_no_other(tmp_path):
    own = write_pack(tmp_path / "data/farm", Manifest(name="farm")).fingerprint
    repo = zoo.write_checkout(tmp_path / "repo", {"farm": zoo.MODULE, "zoo": zoo.MODULE})
    with pytest.raises(InputError, match="a domain that you compiled"):
        zoo.run(tmp_path / "data", repo=repo)
    assert Pack(tmp_path / "data/farm").fingerprint == own
    assert Pack(tmp_path / "data/zoo").count("endpoints") == 6


def test_checksums_are_verified(tmp_path):
    listed = '[{"inputSchema":{"properties":{},"required":[],"type":"object"},"name":"a"}]'
    right = hashlib.sha256(listed.encode()).hexdigest()
    checksums = {"2": {"zoo": right}, "4": {"zoo": right}}  # 4 also lists retrievers
    repo = zoo.write_checkout(tmp_path / "repo", {"zoo": zoo.endpoint("a", "SELECT 1")}, checksums)
    zoo.run(tmp_path / "data", repo=repo)
    [problem] = verify(open_domain("zoo", tmp_path / "data"))
    assert "capability 4" in problem


def test_without_a_checkout_the_pinned_commit_is_fetched_once(tmp_path, monkeypatch):
    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", "-C", origin, *identity, *arguments], text=True)

    origin = zoo.write_checkout(tmp_path / "origin", {"trains": zoo.MODULE, "cars": ""})
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "Pinned")
    monkeypatch.setattr(checkout, "COMMIT", git("rev-parse", "HEAD").strip())
    zoo.write(origin / "tool_checksums.json", json.dumps("not the pinned content"))
    git("commit", "-qam", "Later")
    databases = zoo.write_databases(tmp_path / "databases", "trains")

    monkeypatch.setattr(checkout, "URL", (tmp_path / "absent").as_uri())
    with pytest.raises(InputError, match=r"(?s)Cannot fetch the benchmark.*pass --repo"):
        zoo.run(tmp_path / "data", "trains", databases=databases)
    monkeypatch.setattr(checkout, "URL", origin.as_uri())
    assert zoo.run(tmp_path / "data", "trains", databases=databases)[0].tools == 6
    assert Pack(tmp_path / "data/trains").manifest.topic == "Transportation & Mobility"
    shutil.rmtree(origin)
    assert zoo.run(tmp_path / "data", "cars", databases=databases)[0].tools == 0
