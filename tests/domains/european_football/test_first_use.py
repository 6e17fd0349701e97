import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from domains import european_football
from domains.european_football import ensure_built
from domains.pack import Pack
from tests.small_disk import on_small_disk
from vakra_common.errors import InputError

OPEN = """
import pathlib, sys
from domains.european_football import ensure_built
pack = ensure_built(pathlib.Path(sys.argv[1]))
print(pack.fingerprint, *sorted({"sqlglot", "yaml", "chromadb", "numpy"} & sys.modules.keys()))
"""


def start(folder, code=OPEN, **environment):
    command = [sys.executable, "-c", code, folder]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    )


@pytest.fixture
def built(football, tmp_path):
    """A copy, which also shows that a pack can be moved."""
    ignored = shutil.ignore_patterns("indexes")
    return shutil.copytree(football.pack.folder, tmp_path / "european_football", ignore=ignored)


def open_read_only(data):
    for path in (data, *data.rglob("*")):
        path.chmod(0o555)
    # Root obeys mode bits only in a process that has given up the right to ignore them.
    as_any_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    command = [*as_any_user * (os.getuid() == 0), sys.executable, "-c", OPEN]
    environment = os.environ | {"XDG_CACHE_HOME": str(data.parent / "cache")}
    output = subprocess.check_output([*command, data / "european_football"], env=environment)
    return output.decode().split()


def make_stale(folder):
    with closing(sqlite3.connect(folder / "pack.sqlite")) as connection, connection:
        connection.execute("UPDATE manifest SET record = json_set(record, '$.source_version', '0')")


def test_eight_starts_at_once_share_one_build_that_is_the_same_everywhere(football, tmp_path):
    starts = [start(tmp_path / "new", PYTHONHASHSEED=str(seed), LC_ALL="C") for seed in range(8)]
    outputs = sorted(process.communicate()[0].strip() for process in starts)

    fingerprint = football.pack.fingerprint
    assert outputs == [fingerprint] * 7 + [f"{fingerprint} sqlglot yaml"]
    assert not (tmp_path / "new" / "indexes").exists()


def test_a_build_that_is_killed_midway_is_done_again(football, tmp_path):
    die_with_a_draft = "import os; os.replace = lambda *paths: os._exit(9)" + OPEN
    killed = start(tmp_path, die_with_a_draft)
    killed.communicate()
    assert killed.returncode == 9
    assert list(tmp_path.glob("*.draft"))

    assert ensure_built(tmp_path).fingerprint == football.pack.fingerprint
    assert not list(tmp_path.glob("*.draft"))


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(make_stale, id="other-sources"),
        pytest.param(lambda folder: Pack(folder).database_path.unlink(), id="database-deleted"),
    ],
)
def test_a_spoiled_pack_is_rebuilt(football, built, spoil):
    spoil(built)

    pack = ensure_built(built)

    assert pack.fingerprint == football.pack.fingerprint
    assert pack.manifest.source_version != "0"
    assert pack.database_path.is_file()


def test_a_pack_of_a_newer_format_is_named_and_left_alone(built):
    with closing(sqlite3.connect(built / "pack.sqlite")) as connection:
        connection.execute("PRAGMA user_version = 999")
    before = (built / "pack.sqlite").read_bytes()

    with pytest.raises(InputError, match="Upgrade vakra-mcp"):
        ensure_built(built)
    assert (built / "pack.sqlite").read_bytes() == before


def test_a_new_release_rebuilds_the_pack(built, monkeypatch):
    monkeypatch.setattr(european_football, "version", lambda name: "99.0")

    assert ensure_built(built).manifest.source_version.startswith("99.0+")


def test_an_empty_read_only_folder_is_served_from_the_cache(football, tmp_path):
    (tmp_path / "data").mkdir()

    assert open_read_only(tmp_path / "data")[0] == football.pack.fingerprint
    assert not list((tmp_path / "data").iterdir())


def test_a_read_only_folder_serves_the_pack_that_it_has(football, built, tmp_path):
    make_stale(shutil.copytree(built, tmp_path / "data" / "european_football"))

    assert open_read_only(tmp_path / "data") == [football.pack.fingerprint]
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("variable", "kilobytes", "advice"),
    [
        ("VAKRA_DATA", 4, "--data"),
        ("VAKRA_DATA", 300, "--data"),
        ("TMPDIR", 4, "TMPDIR"),
        ("TMPDIR", 250, "TMPDIR"),
    ],
)
def test_a_full_disk_at_the_first_start_is_one_clear_line(tmp_path, variable, kilobytes, advice):
    folders = {"VAKRA_DATA": tmp_path / "data", variable: tmp_path / "disk"}
    start = ["-m", "mcp_server", "--domain", "european_football", "--traces", tmp_path / "traces"]
    done = on_small_disk(tmp_path / "disk", kilobytes, *start, **folders)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and line.startswith("error: Cannot") and advice in line


def test_a_folder_that_is_a_file_is_named(tmp_path):
    (tmp_path / "data").write_text("")

    with pytest.raises(InputError, match=r"Cannot build european_football in .*--data"):
        ensure_built(tmp_path / "data" / "european_football")
