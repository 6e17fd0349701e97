import json
import os
import sqlite3
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from types import SimpleNamespace

import pytest

from domains.catalog import open_domain
from domains.cli import main
from domains.model import Call, Cell, Endpoint, Fields, Gold, Manifest, Task
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from tests.domains.compiler.shop import create
from tests.domains.published import zoo

QUESTIONS = """question,sql
What does the Kettle cost?,SELECT price FROM product WHERE name = 'Kettle'
Which is cheapest?,SELECT name FROM product ORDER BY price LIMIT 1
Clear \x1b[2Jit,DELETE FROM product
"""
COMPILE = "compile shop --db shop.sqlite --questions q.csv"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """The command, in a folder that holds shop.sqlite and q.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VAKRA_DATA", str(tmp_path / "data"))
    create(tmp_path / "shop.sqlite")
    (tmp_path / "q.csv").write_text(QUESTIONS)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["vakra-domains", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=out, err=err)

    return run


def test_compile_names_each_row_that_it_left_out(run):
    compiled = run(COMPILE)
    assert compiled.status == 0
    assert "shop: 2 tools from 3 questions" in compiled.out
    assert "row 3, no task: The answer rests on a tie" in compiled.out
    assert "row 4, no tool: Only a single read-only SELECT" in compiled.out
    assert "\x1b" not in compiled.out


def test_compile_warns_of_what_it_ignores(run, tmp_path):
    (tmp_path / "q.csv").write_text("question,sql,capabilites,question_toks\nA?,SELECT 1,2,A")
    (tmp_path / "notes").mkdir()
    for name in ("hours.txt", "returns.pdf", "logo.png"):
        (tmp_path / "notes" / name).write_text("Nine to five.")
    fields, documents, _ = run(f"{COMPILE} --documents notes").err.splitlines()
    assert fields.endswith("'capabilites' in q.csv is ignored. Did you mean 'capabilities'?")
    assert documents.endswith("Left out of notes: returns.pdf")


def test_check_goes_on_past_a_damaged_pack(run, tmp_path):
    run(COMPILE)
    create(tmp_path / "data/broken/pack.sqlite")
    checked = run("check broken shop")
    assert checked.status == 1
    assert "broken: 1 mismatched" in checked.out and "shop: ok" in checked.out


def test_list_shows_every_readable_domain(run, tmp_path):
    run(COMPILE)
    create(tmp_path / "data/broken/pack.sqlite")
    listed = run("list --json")
    built_in, shop = json.loads(listed.out)
    tasks = {"1": 2, "2": 1, "3": 0, "4": 0}
    assert shop == {"name": "shop", "tools": 2, "upstream": False, "documents": 0, "tasks": tasks}
    assert built_in["name"] == "european_football"
    assert "broken" in listed.err
    assert run("list").out.splitlines()[-1].split() == ["shop", "2", "0", "2", "1", "0", "0"]


def test_check_fails_once_the_database_has_changed(run):
    run(COMPILE)
    assert (run("check shop").status, run("check shop").out) == (0, "shop: ok (3 tasks replayed)\n")
    with closing(sqlite3.connect("shop.sqlite")) as connection, connection:
        connection.execute("UPDATE product SET price = 31 WHERE name = 'Kettle'")
    checked = run("check shop --json")
    [result] = json.loads(checked.out)
    assert (checked.status, result["ok"], len(result["mismatches"])) == (1, False, 3)
    assert "is 30.0, but the SQL now gives 31.0" in result["mismatches"][0]["reason"]
    assert "(What does the Kettle cost?)" in result["mismatches"][0]["reason"]


def test_check_fails_without_the_database(run, tmp_path):
    run(COMPILE)
    (tmp_path / "shop.sqlite").unlink()
    checked = run("check shop")
    assert (checked.status, "is missing" in checked.out) == (1, True)


@pytest.mark.parametrize(
    ("manifest", "answer", "status", "said"),
    [
        pytest.param({}, [[6]], 0, "ok (1 task replayed)", id="rows"),
        pytest.param({}, "There are 6.", 0, "ok (1 task replayed)", id="sentence"),
        pytest.param({}, [[7]], 1, "No call gives 7", id="another-answer"),
        pytest.param({"checksums": {2: "0" * 64}}, 6, 1, "checksum", id="checksum"),
        pytest.param({"database": None}, 7, 0, "No gold was replayed", id="no-database"),
    ],
)
def test_check_on_a_published_pack(run, tmp_path, manifest, answer, status, said):
    shape = Fields({"n": Cell()})
    sql = "SELECT count(*) FROM product"
    endpoint = Endpoint(name="n", path="n", description="", sql=sql, shape=shape, empty={})
    gold = Gold(calls=(Call(name="n", arguments={}),), answer=answer)
    fields = {"database": str(tmp_path / "shop.sqlite"), **manifest}
    write_pack(
        tmp_path / "data/shop",
        Manifest(name="shop", dialect="published", **fields),
        endpoints=[endpoint],
        tasks=[(Task(id="t", capability=2, question="How many?"), gold)],
    )
    checked = run("check shop")
    assert (checked.status, said in checked.out) == (status, True), checked.out
    assert "an imported domain" in run(COMPILE).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (COMPILE.replace("shop.sqlite", "none.sqlite"), "no database at none.sqlite"),
        (COMPILE.replace("shop.sqlite", "q.csv"), "not a database"),
        (COMPILE.replace("shop.sqlite", "other.sqlite"), "No question compiled"),
        (COMPILE.replace("shop.sqlite", "."), "needs a 'db_id'"),
        (COMPILE.replace("q.csv", "none.csv"), "Cannot read none.csv"),
        (COMPILE.replace("q.csv", "ids.csv"), "Did you mean 'shops'?"),
        (COMPILE.replace("q.csv", "idle.json"), "no entry asks for a tool or a task"),
        (COMPILE.replace("shop ", "../shop "), "cannot name a domain"),
        (COMPILE.replace("shop ", "european_football "), "built-in"),
        (f"{COMPILE} --documents data", "no documents"),
        ("check shap", "Did you mean 'shop'?"),
    ],
    ids=lambda value: value if "--" not in value else "",
)
def test_bad_input_is_explained_and_leaves_the_pack_as_it_was(run, tmp_path, line, message):
    run(COMPILE)
    create(tmp_path / "other.sqlite", "CREATE TABLE other (a)")
    (tmp_path / "ids.csv").write_text("db_id,question,sql\nshops,A?,SELECT 1\nzoo,B?,SELECT 2")
    (tmp_path / "idle.json").write_text('[{"question": "A?", "refusal": true, "capabilities": []}]')
    before = (tmp_path / "data/shop/pack.sqlite").read_bytes()
    failed = run(line)
    assert (failed.status, failed.out) == (2, "")
    assert message in failed.err
    assert (tmp_path / "data/shop/pack.sqlite").read_bytes() == before


def test_a_folder_of_databases_compiles_all_that_can_be(run, tmp_path):
    create(tmp_path / "dbs/north/north.sqlite")
    create(tmp_path / "dbs/south.db")
    (tmp_path / "dbs/torn.sqlite").write_text("not a database")
    rows = [
        f"{id},How many?,SELECT COUNT(*) FROM city" for id in ("north", "south", "torn", "west")
    ]
    (tmp_path / "q.csv").write_text("\n".join(["db_id,question,sql", *rows]))
    compiled = run("compile all --db dbs --questions q.csv --json")
    assert [report["name"] for report in json.loads(compiled.out)] == ["north", "south"]
    assert (compiled.status, "west" in compiled.err, "error: torn" in compiled.err) == (
        2,
        True,
        True,
    )
    assert run("check north south").status == 0


def test_a_worker_that_dies_is_explained(run, tmp_path, monkeypatch):
    def dying_pool(workers):
        return ProcessPoolExecutor(workers, get_context("spawn"), os._exit, (1,))

    monkeypatch.setattr("domains.compiler.command.worker_pool", dying_pool)
    (tmp_path / "q.csv").write_text("db_id,question,sql\nshop,A?,SELECT 1")
    compiled = run("compile all --db . --questions q.csv")
    assert (compiled.status, "A worker process died" in compiled.err) == (2, True)


@pytest.mark.parametrize(
    "line", [COMPILE.replace("shop ", "zoo "), "import zoo --repo repo --dataset dataset"]
)
def test_a_pack_of_a_later_release_is_not_replaced(run, tmp_path, line):
    zoo.import_zoo(tmp_path)
    pack = create(tmp_path / "data/zoo/pack.sqlite", "PRAGMA user_version = 99")
    before = pack.read_bytes()
    refused = run(line)
    assert (refused.status, pack.read_bytes()) == (2, before)
    assert refused.err.startswith("error: ") and "Upgrade vakra-mcp" in refused.err


def test_documents_are_indexed_when_compiled(run, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/returns.md").write_text("# Returns\n\nGoods may be sent back for 30 days.")
    (tmp_path / "notes/hours.txt").write_text("The shop opens at nine.")
    assert "Indexing 2 passages: 100%" in run(f"{COMPILE} --documents notes").err
    found = Toolbox(open_domain("shop"), 4).call("query_shop", {"question": "Can I return it?"})
    assert [passage["id"] for passage in found.value["results"]] == ["returns", "hours"]
