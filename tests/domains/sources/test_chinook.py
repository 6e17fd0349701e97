"""The Chinook store and an analyst's questions, from each kind of source to a report."""

import csv
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from domains.compiler.questions import read_questions
from tests.domains.sources.compiling import duckdb_file

pytestmark = pytest.mark.postgres

# It asks the one tool that it knows, as a model would, and so passes one task.
AGENT = """
from mcp import Client

async def solve(task):
    async with Client(task.url) as client:
        tools = (await client.list_tools()).tools
        [tool] = [tool for tool in tools if tool.name == "count_customers_by_country"]
        result = await client.call_tool(tool.name, {"country": "Brazil"})
    return "ANSWER: " + result.content[0].text.strip("{} \\n").split(":")[1]
"""


def export(database, folder):
    folder.mkdir()
    with closing(sqlite3.connect(f"{database.as_uri()}?immutable=1", uri=True)) as connection:
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            rows = connection.execute(f"SELECT * FROM {table}")
            with (folder / f"{table}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                csv.writer(file).writerows([[column[0] for column in rows.description], *rows])
    return folder


def with_underscores(sql):
    """The PostgreSQL edition calls InvoiceLine invoice_line."""
    return re.sub(r"('[^']*')|(?<=[a-z])(?=[A-Z])", lambda found: found[1] or "_", sql)


def test_every_source_gives_the_same_answers_and_a_report(compiler, test_data, postgres, tmp_path):
    chinook = test_data / "data/chinook"
    files = export(chinook / "chinook.sqlite", tmp_path / "chinook")
    load = (f"CREATE TABLE {file.stem} AS FROM '{file}';" for file in files.iterdir())
    dump = (chinook / "postgresql.sql").read_text().partition("\\c chinook;")[2]
    sources = {
        "sqlite": (chinook / "chinook.sqlite", str),
        "csv": (files, str),
        "duckdb": (duckdb_file(tmp_path / "chinook.duckdb", "".join(load)), str),
        "postgres": (postgres(dump), with_underscores),
    }
    (tmp_path / "agent.py").write_text(AGENT)
    asked, answers, keys = read_questions(chinook / "questions.csv").entries, {}, {}
    for source, (db, spell) in sources.items():
        entries = ({"question": entry.question, "sql": spell(entry.sql)} for entry in asked)
        compiler(db, *entries, options=["--dialect", "sqlite"])
        pack = compiler.pack
        golds = {key.id.removesuffix("-rest"): pack.gold(key) for key in pack.task_keys(2)}
        answers[source] = {row: gold.answer for row, gold in golds.items()}
        keys[source] = {key.lower().replace("_", "") for key in compiler.declared_keys()}
        pack.folder.rename(pack.folder.with_name(source))
    assert len(answers["sqlite"]) >= 30
    assert answers["csv"] == answers["duckdb"] == answers["postgres"] == answers["sqlite"]
    assert keys["postgres"] == keys["sqlite"]
    unnamed = {"customer.supportrepid -> employee.employeeid"}
    assert keys["csv"] == keys["duckdb"] == keys["sqlite"] - unnamed

    play = f"--domain {','.join(sources)} --agent agent.py:solve --tasks 1-rest --data data"
    subprocess.run([sys.executable, "-m", "runner", *play.split()], check=True)
    evaluate = ["traces", "--data", "data", "--json", "--html", "report.html"]
    report = json.loads(subprocess.check_output([sys.executable, "-m", "evaluator", *evaluate]))
    assert {e["domain"]: e["verdict"] for e in report["episodes"]} == dict.fromkeys(sources, "pass")
    assert asked[0].question in (tmp_path / "report.html").read_text()


def test_one_command_leads_from_a_source_to_a_report(test_data, postgres, tmp_path):
    dump = (test_data / "data/chinook/postgresql.sql").read_text().partition("\\c chinook;")[2]
    settings = [f"DB={postgres(dump)}", f"OUT={tmp_path / 'my traces'}", "COMPILE=--draft 20"]
    out = subprocess.check_output(
        ["make", "-C", Path(__file__).parents[3], "report", *settings],
        env=os.environ | {"VAKRA_DATA": str(tmp_path / "data")},
        text=True,
    )
    assert "from 20 questions" in out and "Run own-agent:" in out
    assert "postgresql://" not in out
    assert "Accuracy by tag" in (tmp_path / "my traces/report.html").read_text()
