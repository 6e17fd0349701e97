"""A join keeps SQLite's row order, follows its database, and takes little temporary room."""

import gc
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domains.limits import Limits
from domains.model import Source, Universe
from domains.toolbox import Toolbox
from tests.domains.tools.packs import ZOO, make_domain, rows_endpoint, run_chain, whole_table
from tests.small_disk import on_small_disk

COUNT = rows_endpoint("count", "SELECT count(*) FROM animal JOIN pen ON pen_id = pen.id")
ADD_A_ROW = "INSERT INTO animal VALUES (6, 'Gnu', 120.5, NULL, 1)"


def join(id, first, second, *, on):
    sources = [Source(table=table, alias=table, prefix=table) for table in (first, second)]
    joins = [(f"{first}.{on}", f"{second}.{on}")]
    return Universe(id=id, vocabulary="slot", sources=sources, joins=joins)


def numbers(count):
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count})"


def write(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(sql)


@pytest.fixture
def temp(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temp")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


ROWS = st.lists(st.tuples(st.integers(0, 2), st.sampled_from("cba")), min_size=3, max_size=9)
LAYOUTS = st.sampled_from(
    [
        "CREATE TABLE {0} (id INTEGER PRIMARY KEY, key, word)",
        "CREATE TABLE {0} (id, key, word); CREATE INDEX {0}_key ON {0} (key)",
        "CREATE TABLE {0} (id, key, word); CREATE INDEX {0}_two ON {0} (key, word DESC)",
        "CREATE TABLE {0} (id, key, word); CREATE INDEX {0}_all ON {0} (word, key, id)",
        "CREATE TABLE {0} (id, key, word, PRIMARY KEY (word, id)) WITHOUT ROWID",
        "CREATE TABLE {0} (_rowid_, key, word)",
    ]
)


@settings(max_examples=150)
@given(tables=st.tuples(st.tuples(LAYOUTS, ROWS), st.tuples(LAYOUTS, ROWS)), analyse=st.booleans())
def test_rows_come_in_the_order_of_selecting_every_column(tables, analyse):
    script = ""
    for name, (layout, rows) in zip("ab", tables, strict=True):
        values = ", ".join(repr((-number, *row)) for number, row in enumerate(rows))
        script += f"{layout.format(name)}; INSERT INTO {name} VALUES {values};"
    with tempfile.TemporaryDirectory() as folder:
        universes = [join("u", "a", "b", on="key")]
        domain = make_domain(Path(folder), script + "ANALYZE" * analyse, universes=universes)
        expected = domain.database.rows("SELECT * FROM a JOIN b ON a.key = b.key")
        assert list(run_chain(domain, "u").table.rows()) == expected


@pytest.mark.parametrize(
    ("joined", "left_out", "dtype"),
    [
        ("7", "NULL", "int64"),
        ("7", "'x'", "int64"),
        ("NULL", "7", "float64"),
        ("'x'", "7", "object"),
    ],
)
def test_a_column_has_the_type_of_its_joined_rows(tmp_path, joined, left_out, dtype):
    script = f"""
        CREATE TABLE a (key INTEGER); {numbers(3000)} INSERT INTO a SELECT 1 + i / 3000 FROM n;
        CREATE TABLE b (key INTEGER PRIMARY KEY, value);
        INSERT INTO b VALUES (1, 7), (2, {joined}), (3, {left_out});
    """
    domain = make_domain(tmp_path, script, universes=[join("u", "a", "b", on="key")])
    assert run_chain(domain, "u").value["key_details"][-1]["dtype"] == dtype


def test_a_database_in_utf_16_can_be_joined(tmp_path):
    domain = make_domain(tmp_path, f"PRAGMA encoding = 'UTF-16'; {ZOO}")
    assert run_chain(domain, "housed").value["num_records"] == 4


@pytest.mark.parametrize("universe", [whole_table("u", "a"), join("u", "a", "b", on="c0")])
def test_a_universe_can_have_1200_columns(tmp_path, universe):
    names = ", ".join(f"c{number}" for number in range(1200))
    script = f"""
        CREATE TABLE a ({names}); INSERT INTO a VALUES ({", ".join(map(str, range(1200)))});
        CREATE TABLE b (c0); INSERT INTO b VALUES (0), (1);
    """
    domain = make_domain(tmp_path, script, universes=[universe])
    key = "a_c1199" if universe.joins else "c1199"
    result = run_chain(
        domain,
        "u",
        ("filter_data", {"key_name": key, "condition": "equal_to", "value": 1199}),
        ("sort_data", {"key_name": key}),
    )
    assert result.value["key_details"][1199]["first_3_values"] == [1199]


def in_place(database):
    write(database, ADD_A_ROW)


def by_replacing_the_file(database):
    write(shutil.copy(database, database.with_name("new")), ADD_A_ROW)
    database.with_name("new").replace(database)


def within_one_tick_of_the_clock(database):
    before = database.stat()
    write(database, ADD_A_ROW)
    os.utime(database, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("journal", "add"),
    [
        ("DELETE", in_place),
        ("WAL", in_place),
        ("DELETE", by_replacing_the_file),
        ("DELETE", within_one_tick_of_the_clock),
    ],
)
def test_every_tool_sees_an_added_row(tmp_path, journal, add):
    domain = make_domain(tmp_path, f"PRAGMA journal_mode = {journal}; {ZOO}", endpoints=[COUNT])
    toolbox = Toolbox(domain, universe="housed")
    earlier = toolbox.call("get_data", {}).value
    assert toolbox.call("count", {}).value == {"rows": [[4]]}
    assert (earlier["num_records"], run_chain(domain, "animals").value["num_records"]) == (4, 5)

    add(tmp_path / "zoo.sqlite")

    assert toolbox.call("count", {}).value == {"rows": [[5]]}
    assert run_chain(domain, "housed").value["num_records"] == 5
    assert run_chain(domain, "animals").value["num_records"] == 6
    gnu = {"data_label": earlier["handle"], "key_name": "animal_name", "value": "Gnu"}
    assert toolbox.call("select_data_equal_to", gnu).value["num_records"] == 1


def test_a_locked_or_moved_database_is_unavailable_until_it_is_back(tmp_path):
    toolbox = Toolbox(make_domain(tmp_path, endpoints=[COUNT], limits=Limits(seconds=0.5)))
    database = tmp_path / "zoo.sqlite"
    assert toolbox.call("count", {}).error is None
    with closing(sqlite3.connect(database)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert {toolbox.call(tool, {}).error for tool in ("count", "get_data")} == {"unavailable"}
    moved = database.rename(tmp_path / "moved")
    assert "Put it back" in toolbox.call("count", {}).text
    moved.rename(database)
    assert toolbox.call("count", {}).value == {"rows": [[4]]}


def test_a_copy_is_smaller_than_its_database_and_goes_with_its_domain(tmp_path, temp):
    domain = make_domain(tmp_path, seven_tables(20_000), universes=SEVEN_JOINS)
    assert run_chain(domain, "t0").value["num_records"] == 20_000
    [copy] = temp.glob("*/*")
    assert copy.stat().st_size < (tmp_path / "zoo.sqlite").stat().st_size / 2
    del domain
    gc.collect()
    assert not list(temp.iterdir())


def test_a_copy_that_was_cleared_away_is_made_again(tmp_path, temp):
    table = run_chain(make_domain(tmp_path), "housed").table
    with table.database.cursor("SELECT 1"):  # the next query needs a connection of its own
        shutil.rmtree(*temp.iterdir())
        assert len(list(table.rows())) == 4


SEVEN_JOINS = [join(f"t{number}", "sale", f"t{number}", on="key") for number in range(7)]
OPEN_EACH_THEN_READ_EACH = """
import shutil, sys, tempfile; from pathlib import Path
from domains.catalog import open_domain; from domains.toolbox import Toolbox
domain = open_domain("zoo", Path(sys.argv[1]))
episodes = [Toolbox(domain, 1, f"t{number}") for number in range(7)]
for episode in episodes:
    result = episode.call("get_data", {})
    print(result.error, result.text if result.error else result.value["num_records"])
for episode in episodes:
    print(episode.call("read_rows", {"data_label": "retrieved_sale_1", "limit": 1}).error)
print(shutil.disk_usage(tempfile.gettempdir()).used)
"""


def seven_tables(rows):
    small = "CREATE TABLE t{0} (key INTEGER PRIMARY KEY); INSERT INTO t{0} VALUES (0), (1);"
    return f"""
        CREATE TABLE sale (key INTEGER, note TEXT); {"".join(map(small.format, range(7)))}
        {numbers(rows)} INSERT INTO sale SELECT i % 2, 'a note on sale number ' || i FROM n;
    """


def seven_episodes(folder, kilobytes):
    make_domain(folder / "zoo", seven_tables(50_000), universes=SEVEN_JOINS)  # 550 kB a copy
    disk = folder / "temp"
    done = on_small_disk(disk, kilobytes, "-c", OPEN_EACH_THEN_READ_EACH, folder, TMPDIR=disk)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize(("kilobytes", "most_used"), [(2_400, 1_200), (800, 600)])
def test_seven_joins_share_a_small_temporary_folder(tmp_path, kilobytes, most_used):
    *lines, used = seven_episodes(tmp_path, kilobytes)
    assert lines == ["None 50000"] * 7 + ["None"] * 7
    assert 500 < int(used) / 1024 <= most_used


def test_a_join_that_cannot_fit_names_tmpdir_and_leaves_nothing(tmp_path):
    lines = seven_episodes(tmp_path, 200)
    assert all(line.startswith("unavailable ") and "TMPDIR" in line for line in lines[:7])
    assert lines[-1] == "0"
