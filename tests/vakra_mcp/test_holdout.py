"""The compiler is watched to learn which questions each task came from, which no pack says."""

import json
import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import closing

import pytest

from domains.catalog import open_pack
from domains.compiler import compile_domain, generated
from domains.model import Call, Gold, Manifest, Task, Turn
from domains.pack_writer import write_pack
from tests.vakra_mcp.sample import DOMAIN
from vakra_mcp import Env

THINGS = ["product", "maker", "city", "country"]


def compiled_with_origins(name, database, questions, data, monkeypatch):
    """Each task's id, with the questions that the compiler made it from."""
    extensions, sources = generated._extensions, {}

    def watched(start, endings, uses, schema):
        before = Counter(uses)
        for hops in extensions(start, endings, uses, schema):
            [ending] = uses - before
            earlier = sources.get(start.question, set()) if start.values else {start.texts[0]}
            sources.setdefault(hops.question, earlier | {ending.item.entry.question.strip()})
            yield hops
            before = Counter(uses)

    monkeypatch.setattr(generated, "_extensions", watched)
    compile_domain(name, database=database, questions=questions, folder=data / name)
    pack = open_pack(name, data)
    tasks = list(map(pack.task, pack.task_keys()))
    asked = {task.id: task.question.partition("\nHint")[0].strip() for task in tasks}
    return {t.id: sources[t.question] if t.generated else {asked[t.id]} for t in tasks}


def assert_held_out(env, origins, share, *, within, seeds=5):
    for seed in range(seeds):
        train, test = env.hold_out(share, seed=seed)
        questions = [set().union(*(origins[id] for id in side)) for side in (train, test)]
        assert questions[0].isdisjoint(questions[1])
        assert len(test) / len(train + test) == pytest.approx(share, abs=within)
        yield train, test


def test_no_question_of_a_compiled_domain_is_on_both_sides(tmp_path, monkeypatch):
    """Each thing leads to the next and the last to the first, so the hops tie all together."""
    questions = []
    with closing(sqlite3.connect(tmp_path / "ring.sqlite")) as database, database:
        columns = [f"{thing}_{letter}" for letter in "abcdef" for thing in THINGS]
        database.execute(f"CREATE TABLE ring ({', '.join(f'{c} TEXT' for c in columns)})")
        rows = [[f"{column.title().replace('_', '')}{n}x" for column in columns] for n in range(40)]
        database.executemany(f"INSERT INTO ring VALUES ({','.join('?' * len(columns))})", rows)
    for place, column in enumerate(columns):
        for step in (1, 2):
            wanted, value = columns[(place + step) % len(columns)], rows[place + step][place]
            words = f"the {wanted} of the {column} '{value}'".replace("_", " ")
            sql = f"SELECT {wanted} FROM ring WHERE {column} = '{value}'"
            questions.append({"question": f"What is {words}?", "sql": sql})
    (tmp_path / "q.json").write_text(json.dumps(questions))
    files = (tmp_path / "ring.sqlite", tmp_path / "q.json", tmp_path)
    origins = compiled_with_origins("ring", *files, monkeypatch)
    hops = {id for id in origins if len(origins[id]) > 1}
    assert len(hops) > 50
    for train, test in assert_held_out(Env("ring", data=tmp_path), origins, 0.3, within=0.1):
        assert hops.intersection(train) and hops.intersection(test)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["disney", "superhero"])
def test_no_question_of_a_real_domain_is_on_both_sides(test_data, tmp_path, monkeypatch, name):
    bird = test_data / "data/bird"
    rows = [
        row for part in ("dev", "train") for row in json.loads((bird / f"{part}.json").read_text())
    ]
    (tmp_path / "q.json").write_text(json.dumps([row for row in rows if row["db_id"] == name]))
    files = (test_data / f"data/databases/{name}/{name}.sqlite", tmp_path / "q.json", tmp_path)
    origins = compiled_with_origins(name, *files, monkeypatch)
    assert any(len(questions) > 1 for questions in origins.values())
    for train, test in assert_held_out(Env(name, data=tmp_path), origins, 0.2, within=0.02):
        assert len(train + test) > 0.9 * len(origins)


@pytest.mark.parametrize("share", [0.1, 0.2, 0.5, 0.8])
def test_each_capability_of_the_sample_gets_its_share(football, share):
    pack, env = football.pack, Env(DOMAIN)
    origins = {key.id: {pack.task(key).question} for key in pack.task_keys()}
    for train, test in assert_held_out(env, origins, share, within=0.06):
        assert len(train + test) > 0.9 * len(origins)
        assert {pack.find_task(id).capability for id in test} == {1, 2, 3, 4}


def test_the_seed_alone_decides_whatever_the_process_or_the_selection(football):
    train, test = Env(DOMAIN).hold_out(0.2, seed=3)
    code = f"import vakra_mcp; print(vakra_mcp.Env({DOMAIN!r}).hold_out(0.2, seed=3))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{(train, test)}\n"
    assert Env(DOMAIN).hold_out(0.2, seed=4)[1] != test
    lookups = Env(DOMAIN, capability=2)
    assert lookups.hold_out(0.2, seed=3)[1] == [id for id in test if id in lookups.task_ids]


def test_an_imported_domains_kin_are_found_without_sql_or_telling_ids(tmp_path):
    def kin(n):
        asked, lookup = f"Who owns ship {n}?", Call(name=f"owner_{n}", arguments={"ship": n})
        flag = Call(name="flag", arguments={"ship": n})
        onward = Call(name=f"owner_{n}", arguments={"ship": 9000 + n})
        yield 1, asked.upper(), {}, None
        yield 2, asked, {}, Gold(calls=[lookup])
        yield 2, f"Name the owner of ship {n}.", {}, Gold(calls=[lookup])
        yield 3, f"Who owns the largest ship under the flag of {n}?", {}, Gold(calls=[flag, onward])
        yield 4, asked, {"policy": "Use documents."}, Gold(refusal=True)
        yield 4, f"And in {1900 + n}?", {"history": [Turn(question=asked)]}, None

    tasks = [
        (Task(id=f"{n}.{place}", capability=capability, question=question, **fields), gold)
        for n in range(30)
        for place, (capability, question, fields, gold) in enumerate(kin(n))
    ]
    write_pack(tmp_path / "ships", Manifest(name="ships", dialect="published"), tasks=tasks)
    origins = {task.id: {task.id.partition(".")[0]} for task, _ in tasks}
    for train, test in assert_held_out(Env("ships", data=tmp_path), origins, 0.2, within=0):
        assert len(train + test) == len(tasks)
