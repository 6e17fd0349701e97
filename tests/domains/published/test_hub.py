"""The real download code, against a loopback hub."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from domains.catalog import open_domain
from domains.pack import Pack
from domains.toolbox import Toolbox
from tests.domains.published import zoo
from tests.domains.published.loopback_hub import (
    CHUNK,
    DATABASE,
    GATED,
    INDEX,
    MAIN,
    TOKEN,
    LoopbackHub,
)

TEST_FILE = zoo.dataset_path("test", 1, "input")
ACCESS_FORM = "https://github.com/IBM/vakra/issues/new?template=gated_test_access.yml"


@pytest.fixture
def hub(tmp_path):
    with closing(LoopbackHub(tmp_path / "source")) as server:
        yield server


@pytest.fixture
def run(hub, tmp_path):
    repo = zoo.write_checkout(tmp_path / "repo")
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "HF_ENDPOINT": hub.url,
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "TQDM_POSITION": "-1",  # shows progress although stderr is no terminal
        "VAKRA_DATA": str(tmp_path / "data"),
    }

    def run(*options, **variables):
        hub.sent.clear()
        command = [sys.executable, "-m", "domains", "import", "zoo", "--repo", repo, *options]
        return subprocess.run(command, capture_output=True, text=True, env=environment | variables)

    return run


def test_only_the_named_domain_comes_and_the_gated_split_can_follow(hub, run, tmp_path):
    done = run()
    assert done.returncode == 0, done.stderr
    train = {zoo.dataset_path(*place) for place in zoo.DATASET if place[0] == "train"}
    assert {name for name, _ in hub.sent} == {DATABASE, *train}
    assert "zoo: 7 files, " in done.stderr
    assert "100%" in done.stderr
    assert "You gave no token" in done.stderr
    assert all(way in done.stderr for way in (GATED, ACCESS_FORM, "hf auth login", "HF_TOKEN"))
    assert "tasks: 4 train" in done.stdout

    assert "gated" not in run(HF_TOKEN=TOKEN).stderr
    assert hub.sent == [(TEST_FILE, 0)]
    domain = open_domain("zoo", (tmp_path / "data").rename(tmp_path / "moved"))
    assert domain.pack.count("tasks") == 5
    assert Toolbox(domain, 2).call("get_pen", {"name": "Cy"}).value == {"k": 2}


@pytest.mark.parametrize(
    ("dataset", "path"),
    [
        pytest.param(GATED, TEST_FILE.removeprefix("test/"), id="without-the-splits-folder"),
        pytest.param(MAIN, TEST_FILE, id="in-the-main-dataset"),
    ],
)
def test_the_test_split_is_found_wherever_it_is(hub, run, dataset, path):
    content = hub.datasets.pop(GATED)[TEST_FILE]
    hub.datasets.setdefault(dataset, {})[path] = content
    assert ACCESS_FORM in run().stderr
    done = run(HF_TOKEN=TOKEN)
    assert (done.returncode, "warning" in done.stderr) == (0, False)
    assert "1 test" in done.stdout


@pytest.mark.parametrize("is_private", [False, True])
def test_a_token_with_no_access_still_brings_the_rest(hub, run, is_private):
    hub.is_private = is_private
    done = run(HF_TOKEN="of-a-newcomer")
    assert (done.returncode, "tasks: 4 train" in done.stdout) == (0, True)
    assert "Your token has no access" in done.stderr
    assert ACCESS_FORM in done.stderr


def test_a_broken_download_resumes_where_it_stopped(hub, run, tmp_path):
    hub.cut = INDEX
    done = run("--index")
    assert done.returncode == 2
    assert "Import again to resume" in done.stderr
    pack = Pack(tmp_path / "data/zoo")
    index = pack.folder / pack.manifest.index
    assert (pack.count("tasks"), index.exists()) == (4, False)

    hub.cut = None
    assert run("--index").returncode == 0
    [(name, start)] = hub.sent
    assert (name, start >= CHUNK) == (INDEX, True)
    assert (index / "chroma.sqlite3").read_bytes() == hub.datasets[MAIN][INDEX]


def test_a_damaged_download_is_not_used_and_the_tools_still_come(hub, run, tmp_path):
    hub.damaged = DATABASE
    done = run()
    assert done.returncode == 2
    assert f"{DATABASE} was damaged in transit" in done.stderr
    pack = Pack(tmp_path / "data/zoo")
    assert (pack.count("endpoints"), pack.database_path) == (6, None)
