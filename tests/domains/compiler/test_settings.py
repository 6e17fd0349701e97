"""What stands beside `questions` in a file, and answers that are worked out from the steps."""

import json

import pytest

from domains.check import check_domain
from domains.compiler import compile_domain
from domains.compiler.questions import read_questions
from domains.domain import Domain
from domains.pack import Pack
from tests.domains.compiler.shop import SHOP, Compiled, create
from tests.domains.compiler.test_generated import ENTRIES
from vakra_common.errors import InputError

PRICE = "SELECT price FROM product WHERE name = '{}'"
KETTLE = {"question": "What does the Kettle cost?", "sql": PRICE.format("Kettle")}


def compile_file(folder, *entries, **settings):
    (folder / "q.json").write_text(json.dumps({**settings, "questions": entries}))
    database = create(folder / "shop.sqlite")
    report = compile_domain(
        "shop", database=database, questions=folder / "q.json", folder=folder / "shop"
    )
    return report, Pack(folder / "shop")


def test_listed_tools_serve_the_questions_and_give_no_task(tmp_path):
    tools = [{"name": "price_of", "description": "A price.", "sql": PRICE.format("Mixer")}]
    tools += [{"name": "cities", "sql": "SELECT name FROM city"}, {"name": "no_sql"}]
    report, pack = compile_file(tmp_path, KETTLE, tools=tools)
    assert ([tool.name for tool in pack.endpoints], report.tasks[2]) == (["price_of", "cities"], 1)
    assert [problem.where for problem in report.problems] == ["tool 3"]


def test_generate_false_composes_nothing(tmp_path):
    assert compile_file(tmp_path, *ENTRIES, generate=False)[0].generated == 0


@pytest.mark.parametrize(
    "sql", ["SELECT * FROM product", "SELECT name FROM product WHERE stock > 1"]
)
def test_no_query_may_read_a_withheld_column(tmp_path, sql):
    report, pack = compile_file(
        tmp_path, KETTLE, {"question": "All?", "sql": sql}, withheld=["product.Stock"]
    )
    [problem] = report.problems
    assert "product.stock, which is withheld" in problem.reason
    assert (report.tasks[1], check_domain(Domain(pack)).mismatches) == (2, [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"withheld": ["product.stok"]}, "product.stock"), ({"generate": "maybe"}, "In 'generate'")],
)
def test_a_bad_setting_is_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        compile_file(tmp_path, KETTLE, **settings)


def test_scale_gives_the_answer_in_another_unit(tmp_path):
    cents = {"id": "a", "question": "The Kettle, in cents?", "steps": [{"sql": KETTLE["sql"]}]}
    text = {"question": "Cities?", "steps": [{"sql": "SELECT name FROM city"}], "scale": 2}
    compiled = Compiled(tmp_path, cents | {"scale": 100}, text)
    assert compiled.gold("a").answer == 3000
    assert "must give one number" in compiled.reasons("task")[0]
    create(tmp_path / "shop.sqlite", "UPDATE product SET price = 31")
    assert len(check_domain(compiled.domain).mismatches) == 1


@pytest.mark.parametrize(("answer", "tasks"), [(230, 1), (231, 0)])
def test_an_answer_may_add_up_the_calls_of_one_tool(tmp_path, answer, tasks):
    steps = [{"sql": PRICE.format(name)} for name in ("Kettle", "Mixer", "Blender")]
    entry = {"question": "A Kettle, a Mixer and a Blender?", "steps": steps, "answer": answer}
    assert Compiled(tmp_path, entry).report.tasks[3] == tasks


def test_a_misspelt_setting_is_noticed(tmp_path):
    settings = {"witheld": [], "tool": [], "version": 2, "topic": "Shops"}
    (tmp_path / "q.json").write_text(json.dumps({**settings, "questions": [KETTLE]}))
    assert read_questions(tmp_path / "q.json").misspelt == {"witheld": "withheld", "tool": "tools"}
    (tmp_path / "q.json").write_text(json.dumps({**KETTLE, "tool": "price_of"}))
    assert read_questions(tmp_path / "q.json").misspelt == {}


@pytest.mark.parametrize(
    ("columns", "also", "leak"),
    [
        ("id, code", [], "code"),
        ("id, code AS secret", [], "secret"),
        ("id, code", ["card.code"], None),
        ("id, 'none' AS code", [], None),
    ],
)
def test_a_view_of_a_withheld_column_gives_a_warning(tmp_path, columns, also, leak):
    script = f"""
        CREATE TABLE pin AS SELECT p.id * 9 + m.id AS id, p.name || m.name AS code
        FROM product p, maker m;
        CREATE VIEW card AS SELECT {columns} FROM pin WHERE id > 11"""
    database = create(tmp_path / "shop.sqlite", SHOP + script)
    entries = [{"question": "How many cards?", "sql": "SELECT count(*) FROM card"}, KETTLE]
    asked = tmp_path / "q.json"
    asked.write_text(json.dumps({"withheld": ["pin.code", *also], "questions": entries}))
    report = compile_domain("shop", database=database, questions=asked, folder=tmp_path / "shop")
    fixes = [(found.where, found.reason.split(". ")[-1]) for found in report.warnings]
    assert fixes == ([("row 1", f"Add card.{leak} to 'withheld'.")] if leak else [])
