"""A snapshot's life in its domain's folder, and what else `--db` and `--questions` can be."""

import json
import subprocess
import sys

import openpyxl
import pytest

from tests.domains.compiler.shop import create
from vakra_mcp import Env

PRICE = {
    "question": "What does the Kettle cost?",
    "sql": "SELECT price FROM product WHERE name = 'Kettle'",
}
PRODUCTS = "name,price\nKettle,30\nMixer,{}\n"
KILLED_BEFORE = """
import os, importlib, sys
from domains.cli import main
setattr(importlib.import_module(sys.argv.pop(1)), sys.argv.pop(1), lambda *_, **__: os._exit(9))
main()
"""


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.sqlite")}


def test_older_traces_are_scored_on_their_own_snapshot(compiler, tmp_path):
    compiler(compiler.write(product=PRODUCTS.format(120)), PRICE)
    first = compiler.pack
    env = Env("shop", data=tmp_path / "data", traces=tmp_path / "traces")
    env.reset("1-rest")
    env.call(first.endpoints[0].name, {first.endpoints[0].parameters[0].name: "Kettle"})
    env.submit("ANSWER: 30")
    compiler(compiler.write(product=PRODUCTS.format(99)), PRICE)  # no task changes
    assert compiler.pack.fingerprint != first.fingerprint
    assert compiler.pack.version(first.fingerprint).database_path == first.database_path
    compiler(compiler.write(product="name,price\nKettle,35\n"), PRICE)
    assert compiler.answer(1) == 35
    evaluate = [sys.executable, "-m", "evaluator", "traces", "--data", "data", "--json"]
    [episode] = json.loads(subprocess.check_output(evaluate))["episodes"]
    assert episode["verdict"] == "pass"


def test_equal_data_is_kept_once_and_a_snapshot_goes_with_its_last_pack(compiler, tmp_path):
    folder = tmp_path / "data/shop"
    compiler(compiler.write(product=PRODUCTS.format(120)), PRICE)
    before = contents(folder)
    compiler("files", PRICE)
    assert contents(folder) == before
    compiler(compiler.write(product=PRODUCTS.format(99)), PRICE)
    assert len(list(folder.glob("snapshots/*"))) == 2
    next(folder.glob("replaced-*")).unlink()
    compiler("files", PRICE)
    assert list(folder.glob("snapshots/*/*")) == [compiler.pack.database_path]


def test_a_compile_that_fails_or_is_killed_changes_nothing(compiler, tmp_path):
    compiler(compiler.write(product=PRODUCTS.format(120)), PRICE)
    before = contents(tmp_path / "data")
    compiler.write(product=PRODUCTS.format(99))
    for step in ("domains.sources.snapshot _store", "domains.compiler.command compile_domain"):
        arguments = f"{step} compile shop --db files --questions q.json --data data".split()
        assert subprocess.run([sys.executable, "-c", KILLED_BEFORE, *arguments]).returncode == 9
        assert contents(tmp_path / "data").items() > before.items()
        assert compiler.run("check", "shop").status == 0
    compiler("files", "SELECT nothing FROM product", status=2)
    assert contents(tmp_path / "data") == before


def test_the_domain_needs_neither_its_source_nor_its_place(compiler, tmp_path):
    compiler(compiler.write(product=PRODUCTS.format(120)) + "/product.csv", PRICE)
    (tmp_path / "files/product.csv").unlink()
    (tmp_path / "data/shop").rename(tmp_path / "data/moved")
    assert compiler.run("check", "moved").status == 0


def test_the_questions_and_the_data_folder_can_lie_among_the_files(compiler, tmp_path):
    (tmp_path / "product.csv").write_text(PRODUCTS.format(120))
    (tmp_path / "q.csv").write_text(f"db_id,question,sql\nshop,{PRICE['question']},{PRICE['sql']}")
    for _ in range(2):
        assert compiler.run("compile", "shop", "--db", ".", "--questions", "q.csv").status == 0
        assert compiler.rows("SELECT name FROM sqlite_master") == [("product",)]


def test_sqlite_files_that_the_questions_name_come_before_csv_files(compiler, tmp_path):
    compiler.write(notes="a,b\n1,2\n")
    database = create(tmp_path / "files/shop/shop.sqlite")
    compiler("files", {**PRICE, "db_id": "shop"})
    assert compiler.pack.database_path == database


def test_column_descriptions_come_along(compiler, tmp_path):
    compiler.write(product=PRODUCTS.format(120))
    (tmp_path / "files/database_description").mkdir()
    notes = "original_column_name,column_name\nprice,list price\n"
    (tmp_path / "files/database_description/product.csv").write_text(notes)
    compiler("files", PRICE)
    assert "list_price" in compiler.pack.endpoints[0].name


def test_a_long_copy_shows_its_progress(compiler, monkeypatch):
    monkeypatch.setattr("domains.compiler.command._MANY_ROWS", 1000)
    assert "Copying t: 50%" in compiler.files(t="n\n" + "1\n" * 4000).err


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Questions")
    sheet.append(["Our questions"])
    sheet.append(["ID", "Question", "SQL", "Answer", "Capabilities"])
    sheet.append(["007", PRICE["question"], PRICE["sql"].replace(" FROM", "_x000D_\nFROM"), 30, 2])
    sheet.append([])
    sheet.append([8, "Nothing?"])
    book.save(tmp_path / "q.xlsx")
    return ["compile", "shop", "--db", create(tmp_path / "shop.sqlite"), "--questions", "q.xlsx"]


def test_questions_can_be_a_workbook(compiler, workbook):
    assert "row 5, no tool: It has no 'sql'" in compiler.run(*workbook).out
    assert compiler.answer("007") == 30


def test_a_workbook_needs_the_extra(compiler, workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    assert "pip install '.[sources]'" in compiler.run(*workbook).err
