"""Each fault gets a clear answer, harms nothing, and leaves the next call working."""

import threading
from _thread import interrupt_main

import pytest

from domains.limits import MAX_HANDLES, Limits
from domains.model import Parameter
from domains.sqlite.database import Database
from domains.toolbox import Toolbox
from tests.domains.tools.packs import ZOO, make_domain, rows_endpoint, run_chain, whole_table

FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
NAME = Parameter(name="name", type="string", description="An animal.")
ID = Parameter(name="id", type="integer", description="An animal's id.")


@pytest.fixture
def toolbox(tmp_path):
    domain = make_domain(
        tmp_path,
        f"{ZOO} CREATE VIEW endless AS {FOR_EVER} SELECT i FROM n WHERE i < 0;",
        limits=Limits(seconds=0.3, result_characters=1_000),
        universes=[whole_table("animals", "animal"), whole_table("endless", "endless")],
        endpoints=[
            rows_endpoint("by_name", "SELECT id FROM animal WHERE name = :name", [NAME]),
            rows_endpoint("by_id", "SELECT name FROM animal WHERE id = :id", [ID]),
            rows_endpoint("runaway", f"{FOR_EVER} SELECT count(*) FROM n"),
            rows_endpoint("huge", f"{FOR_EVER} SELECT i FROM n"),
            rows_endpoint("huge_cell", "SELECT hex(zeroblob(200000))"),
            rows_endpoint("vast_cell", "SELECT zeroblob(900000000)"),
        ],
    )
    toolbox = Toolbox(domain)
    yield toolbox
    assert toolbox.call("by_name", {"name": "Yak"}).value == {"rows": [[3]]}


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "words"),
    [
        pytest.param("runaway", {}, "limit", "time limit", id="runaway-query"),
        pytest.param(
            "get_data",
            {"tool_universe_id": "endless"},
            "unavailable",
            "VAKRA_TIME_LIMIT",
            id="runaway-view",
        ),
        pytest.param("vast_cell", {}, "limit", "too big", id="vast-cell"),
        pytest.param("by_name", {"name": "x" * 2_000_000}, "limit", "too large", id="long-text"),
        pytest.param("by_name", {"name": nested(10_000)}, "limit", "too large", id="deep-json"),
        pytest.param("by_name", "Yak", "argument_names", "JSON object", id="not-an-object"),
        pytest.param("by_name", {"name": "\ud800"}, "argument_values", "outside", id="surrogate"),
        pytest.param("by_id", {"id": 2**70}, "argument_values", "cannot hold", id="huge-integer"),
        pytest.param("by_id", {"id": float("nan")}, "argument_values", "outside", id="nan"),
        pytest.param("x" * 100_000, {}, "unknown_tool", "not found", id="long-name"),
    ],
)
def test_a_fault_is_a_short_clear_error(toolbox, name, arguments, kind, words):
    result = toolbox.call(name, arguments)
    assert result.error == kind
    assert words in result.text and len(result.text) < 400


def test_a_cut_result_says_so(toolbox):
    result = toolbox.call("huge", {})
    assert result.cut and result.value["rows"][:2] == [[1], [2]]
    assert f"after {len(result.value['rows'])} rows" in result.value["truncated"]
    assert toolbox.call("huge_cell", {}).text.endswith('[cut from 400000 characters]"]]}')


def test_handles_are_capped(toolbox):
    results = [toolbox.call("get_data", {}) for _ in range(MAX_HANDLES + 1)]
    assert [result.error for result in results[-2:]] == [None, "limit"]
    assert toolbox.call("read_rows", {"data_label": "retrieved_data_1"}).error is None


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("concatenate_data", lambda h: {"data_label_1": h, "data_label_2": h}),
        ("sort_data", lambda h: {"data_label": h, "key_name": "kg"}),
        ("transform_data_to_absolute_value", lambda h: {"data_label": h, "key_name": "kg"}),
        ("retrieve_data", lambda h: {"data_label": h, "key_name": "kg", "distinct": True}),
    ],
)
def test_an_endless_chain_ends_at_a_limit(toolbox, name, arguments):
    result = toolbox.call("get_data", {})
    while not result.error:
        result = toolbox.call(name, arguments(result.value["handle"]))
    assert result.error == "limit", result.text


@pytest.mark.parametrize(
    "value", ["Yak' OR '1'='1", "%", "Yak\0", '"; DROP TABLE animal; --', ":v1"]
)
def test_an_argument_stays_a_value(toolbox, value):
    assert toolbox.call("by_name", {"name": value}).value == {"rows": []}
    for condition in ("equal_to", "contains"):
        call = ("filter_data", {"key_name": "name", "condition": condition, "value": value})
        assert run_chain(toolbox.domain, "animals", call).value["num_records"] == 0


def test_a_like_pattern_cannot_backtrack_for_ever(tmp_path):
    script = f"CREATE TABLE t (word); INSERT INTO t VALUES ('{'a' * 200}')"
    domain = make_domain(tmp_path, script, universes=[whole_table("u", "t")])
    call = ("filter_data", {"key_name": "word", "condition": "like", "value": "%a" * 40 + "%b"})
    assert run_chain(domain, "u", call).value["num_records"] == 0


@pytest.mark.parametrize("kind", ["", "WITHOUT ROWID"])
def test_awkward_names_and_values_work(tmp_path, kind):
    script = f"""
        CREATE TABLE "order `x`" ("Open (Y/N)" PRIMARY KEY, "a""; --`", "名前", "data", "rowid")
            {kind};
        INSERT INTO "order `x`" VALUES ('Y', x'00ff', CAST(x'41ff' AS TEXT), 9e999, 7);
    """
    domain = make_domain(tmp_path, script, universes=[whole_table("u", "order `x`", "sel")])
    result = run_chain(domain, "u", ("sort_data_ascending", {"key_name": 'a";___`'}))
    assert {d["name"]: d["first_3_values"] for d in result.value["key_details"]} == {
        "Open_Y_N": ["Y"],
        'a";___`': ["base64:AP8="],
        "名前": ["A\ufffd"],
        "data": ["Infinity"],
        "rowid": [7],
    }
    getters = list(Toolbox(domain, 1).tools)[:5]
    assert getters == ["get_Open_Y_N", "get_a", "get_column", "get_data_4", "get_rowid"]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM animal",
        "WITH x AS (SELECT 1) UPDATE animal SET kg = 0 RETURNING id",
        "CREATE TEMP TABLE t (x)",
        "ATTACH '{folder}/other.sqlite' AS other",
        "VACUUM INTO '{folder}/other.sqlite'",
        "PRAGMA query_only = OFF",
        "PRAGMA journal_mode = WAL",
        "BEGIN EXCLUSIVE",
        "SELECT load_extension('{folder}/nothing')",
        "SELECT 1; DELETE FROM animal",
    ],
)
def test_a_pack_cannot_write_attach_or_load(tmp_path, sql):
    domain = make_domain(tmp_path, endpoints=[rows_endpoint("harm", sql.format(folder=tmp_path))])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert Toolbox(domain).call("harm", {}).error == "unavailable"
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_database_still_lists_and_names_the_fix(tmp_path):
    domain = make_domain(tmp_path, endpoints=[rows_endpoint("one", "SELECT 1")])
    (tmp_path / "zoo.sqlite").rename(tmp_path / "moved")
    toolbox = Toolbox(domain)
    assert "compile the domain again" in toolbox.call("one", {}).text
    assert toolbox.call("get_data", {}).error == "unavailable"
    (tmp_path / "moved").rename(tmp_path / "zoo.sqlite")
    assert toolbox.call("one", {}).value == {"rows": [[1]]}


def test_ctrl_c_during_a_query_is_not_taken_for_its_time_limit(tmp_path):
    (tmp_path / "empty.sqlite").touch()
    threading.Timer(0.2, interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        Database(tmp_path / "empty.sqlite").rows(f"{FOR_EVER} SELECT count(*) FROM n")
