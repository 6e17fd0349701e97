"""A small database of our own, and short ways to compile questions about it."""

import json
import re
import sqlite3
from contextlib import closing

from domains.compiler import compile_domain
from domains.domain import Domain
from domains.pack import Pack

SHOP = """
CREATE TABLE city (id INTEGER PRIMARY KEY, name TEXT, country TEXT, population INTEGER);
CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT, city_id INTEGER);
CREATE TABLE colour (id INTEGER PRIMARY KEY, colour TEXT);
CREATE TABLE product (
    id INTEGER PRIMARY KEY, name TEXT, price REAL, stock INTEGER, launch_date TEXT,
    maker_id INTEGER, body_colour_id INTEGER, trim_colour_id INTEGER, note TEXT
);
INSERT INTO city VALUES
    (1, 'Porto', 'Portugal', 230), (2, 'Turin', 'Italy', 850), (3, 'Ghent', 'Belgium', 260),
    (4, 'Milan', 'Italy', 1350), (5, 'Braga', 'Portugal', 190), (6, 'Graz', 'Austria', NULL);
INSERT INTO maker VALUES (1, 'Arda', 1), (2, 'Brio', 2), (3, 'Cello', 3), (4, 'Duna', 4);
INSERT INTO colour VALUES (1, 'Red'), (2, 'Blue'), (3, 'Green'), (4, 'Amber');
INSERT INTO product VALUES
    (1, 'Kettle', 30.0, 4, '2019-03-01', 1, 1, 2, 'steel'),
    (2, 'Toaster', 45.5, 0, '2020-07-15', 2, 1, 1, NULL),
    (3, 'Blender', 80.0, 7, '2020-11-30', 2, 2, 3, 'glass'),
    (4, 'Grinder', 30.0, 7, '2021-01-20', 3, 3, 1, 'steel'),
    (5, 'Mixer', 120.0, -2, '2022-05-05', 2, 1, 2, NULL),
    (6, 'Juicer', 55.0, 3, '2018-09-09', 4, 2, 2, 'O''Neill');
"""
BY_MAKER = "FROM product AS p JOIN maker AS m ON p.maker_id = m.id"


def create(path, script=SHOP):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {script}")
    return path


def _asking(number, sql):
    ids = "".join(f" {id}" for id in re.findall(r"id\W+(\d+)", sql))
    return {"question": f"Question {chr(65 + number)}{ids}?", "sql": sql}


class Compiled:
    """Entries are dictionaries, or bare SQL."""

    def __init__(self, folder, *entries, topic=None, **options):
        database = folder / "shop.sqlite"
        if not database.exists():
            create(database)
        entries = [_asking(n, e) if isinstance(e, str) else e for n, e in enumerate(entries)]
        questions = folder / "questions.json"
        questions.write_text(json.dumps({"topic": topic, "questions": entries}))
        self.report = compile_domain(
            "shop", database=database, questions=questions, folder=folder / "data/shop", **options
        )
        self.pack = Pack(folder / "data/shop")
        self.domain = Domain(self.pack)
        self.tools = self.pack.endpoints
        self.tasks = {key.id: self.pack.task(key) for key in self.pack.task_keys()}

    def gold(self, ending):
        [task] = [task for id, task in self.tasks.items() if id.endswith(ending)]
        return self.pack.gold(task)

    def reasons(self, missing):
        return [p.reason for p in self.report.problems if p.missing == missing]
