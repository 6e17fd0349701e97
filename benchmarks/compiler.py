"""Compile all of BIRD, and measure coverage, time and how well descriptions can be found.

    VAKRA_TEST_DATA=... python -m benchmarks.compiler [--keep DIR] [--published DIR]

`--published` is a data folder of imported packs, whose descriptions are measured beside ours.
"""

import argparse
import csv
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from domains.catalog import open_pack
from domains.check import final_rows
from domains.compiler.query import Query, parse_query
from domains.compiler.questions import Questions, read_questions
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema
from domains.domain import Domain
from domains.embedding import embed
from domains.limits import json_cell
from domains.model import Call, Endpoint
from domains.pack import Pack
from domains.replay import replay
from domains.toolbox import Toolbox
from domains.values import same_rows

TOP = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="leave the databases and packs here")
    parser.add_argument("--published", type=Path)
    options = parser.parse_args()
    shared = Path(os.environ["VAKRA_TEST_DATA"]) / "data"
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        prepare(shared, work)
        real = sorted(path.name for path in (shared / "databases").iterdir())
        reports = compile_all(work)
        questions = read_questions(work / "questions.json")
        summarise("All of BIRD", list(reports.values()))
        summarise("Real databases", [reports[name] for name in real])
        measure_real([Pack(work / "packs" / name) for name in real], questions, options.published)


def compile_all(work: Path) -> dict[str, Any]:
    command = [
        sys.executable,
        "-m",
        "domains",
        "compile",
        "all",
        "--json",
        "--data",
        work / "packs",
    ]
    command += ["--db", work / "databases", "--questions", work / "questions.json"]
    started = time.perf_counter()
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    cpu = os.times().children_user + os.times().children_system
    print(f"Compiled in {time.perf_counter() - started:.0f} s, with {cpu:.0f} s of CPU")
    (work / "reports.json").write_bytes(output)
    return {report["name"]: report for report in json.loads(output)}


def prepare(shared: Path, work: Path) -> None:
    """BIRD's layout: real databases where we have them, and empty ones elsewhere."""
    bird = shared / "bird"
    notes = json.loads((bird / "column_descriptions.json").read_text())
    for ddl in sorted((bird / "ddl").glob("*.sql")):
        name, real = ddl.stem, shared / "databases" / ddl.stem
        path = work / "databases" / name / f"{name}.sqlite"
        if path.exists():
            continue
        path.parent.mkdir(parents=True)
        if real.exists():
            for file in real.iterdir():
                (path.parent / file.name).symlink_to(file)
        else:
            create_empty(path, ddl.read_text())
        if not (path.parent / "database_description").exists():
            write_notes(path.parent / "database_description", notes.get(name, {}))
    rows = [
        row for part in ("dev", "train") for row in json.loads((bird / f"{part}.json").read_text())
    ]
    (work / "questions.json").write_text(json.dumps(rows))


def create_empty(path: Path, ddl: str) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        statement = ""
        for line in ddl.splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                if "sqlite_sequence" not in statement:
                    connection.executescript(statement)
                statement = ""
        connection.executescript(statement)


def write_notes(folder: Path, tables: dict[str, dict[str, str]]) -> None:
    folder.mkdir()
    for table, columns in tables.items():
        with (folder / f"{table}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(
                [("original_column_name", "column_description"), *columns.items()]
            )


def summarise(title: str, reports: list[Any]) -> None:
    questions = sum(report["questions"] for report in reports)
    without = sum(p["missing"] == "tool" for report in reports for p in report["problems"])
    unrunnable = sum("no such" in p["reason"] for report in reports for p in report["problems"])
    chained = sum(report["with_chain"] for report in reports)
    tasks = sum((Counter(report["tasks"]) for report in reports), Counter())
    print(f"{title}: {len(reports)} domains, {sum(r['tools'] for r in reports):,} tools")
    print(f"  questions with a tool: {share(questions - without, questions)}")
    print(f"  whose SQL names what the schema lacks: {unrunnable}")
    print(f"  with a verified chain: {share(chained, questions)}")
    print(f"  tasks by capability: {dict(tasks)}")


def measure_real(packs: list[Pack], questions: Questions, published: Path | None) -> None:
    counts: Counter[str] = Counter()
    hops: Counter[int] = Counter()
    for pack in packs:
        hops.update(len(gold.calls) for key in pack.task_keys(3) if (gold := pack.gold(key)))
        counts += measure_domain(pack, questions.about(pack.name), published)
    print(f"  multi-hop tasks by hops: {dict(sorted(hops.items()))}")
    print(f"  gold call returns the SQL's result: {share(counts['equal'], counts['questions'])}")
    print(f"  gold tool in the top {TOP}: {share(counts['found'], counts['questions'])}")
    if published:
        print(f"  on the questions that the published tools cover too, top {TOP}:")
        print(f"    ours: {share(counts['ours'], counts['both'])}")
        print(f"    published: {share(counts['theirs'], counts['both'])}")


def measure_domain(pack: Pack, questions: Questions, published: Path | None) -> Counter[str]:
    domain = Domain(pack)
    # The pack's own path has its links resolved, which leads away from the column descriptions.
    schema = Schema(pack.folder.parents[1] / "databases" / pack.name / f"{pack.name}.sqlite")
    asked = embed([entry.question for entry in questions.entries])
    ours = Finder(pack.endpoints, schema)
    theirs = Finder(open_pack(pack.name, published).endpoints, schema) if published else None
    counts = Counter(questions=len(questions.entries))
    for entry, vector in zip(questions.entries, asked, strict=True):
        query = parse_query(str(entry.sql), schema)
        if names := ours.tools_for(query):
            counts["equal"] += any(returns_sql_result(domain, name, query) for name in names)
            counts["found"] += ours.finds(vector, names)
            if theirs and (their_names := theirs.tools_for(query)):
                counts["both"] += 1
                counts["ours"] += ours.finds(vector, names)
                counts["theirs"] += theirs.finds(vector, their_names)
    return counts


class Finder:
    """Ranks a domain's tools by name and description, and knows which run a given query."""

    def __init__(self, endpoints: tuple[Endpoint, ...], schema: Schema) -> None:
        self._names = [endpoint.name for endpoint in endpoints]
        self._vectors = embed([f"{e.name}: {e.description}" for e in endpoints])
        self._outlines = [outline(endpoint.sql, schema) for endpoint in endpoints]
        self._schema = schema

    def tools_for(self, query: Query) -> list[str]:
        wanted = outline(query.template, self._schema)
        return [n for n, found in zip(self._names, self._outlines, strict=True) if found == wanted]

    def finds(self, question: Any, names: list[str]) -> bool:
        nearest = np.argsort(-(self._vectors @ question), kind="stable")[:TOP]
        return any(self._names[index] in names for index in nearest)


def outline(sql: str, schema: Schema) -> str | None:
    """A query without its values, so that a published `?` matches our parameter or literal."""
    blank = re.sub(r"(?i)(?<=LIKE )\s*\((?:'%' \|\| )?:\w+(?: \|\| '%')?\)", "?", sql)
    blank = re.sub(r"'(?:[^']|'')*'|:\w+|\?|(?<![\w`])-?\d+(\.\d+)?(?![\w`])", "''", blank)
    try:
        return parse_query(re.sub(r"(?i)(ORDER|GROUP) BY ''", r"\1 BY 1", blank), schema).key
    except Rejected:
        return None


def returns_sql_result(domain: Domain, name: str, query: Query) -> bool:
    steps = replay(Toolbox(domain, 2), [Call(name=name, arguments=query.arguments)])
    if steps[0].result.error:
        return False
    expected = [[json_cell(cell) for cell in row] for row in domain.database.rows(query.text)]
    found = final_rows(steps, 1)
    # A tool that returns one row gives nulls when there is none.
    return same_rows(found, expected) or (not expected and not any(found[0]))


def share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.1%})"


if __name__ == "__main__":
    main()
