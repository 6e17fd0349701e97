"""Small real packs for the Toolbox's tests."""

import sqlite3
from contextlib import closing

from domains.domain import Domain
from domains.model import Each, Endpoint, Fields, Manifest, Source, Universe, WholeRow
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox

ZOO = """
CREATE TABLE pen (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE);
CREATE TABLE animal (id INTEGER PRIMARY KEY, name TEXT, kg INTEGER, born DATE, pen_id INTEGER);
INSERT INTO pen VALUES (1, 'North'), (2, 'south');
INSERT INTO animal VALUES
    (1, 'Otter', 9, '2019-04-01', 2), (2, 'Emu', NULL, '2021-12-24', 1),
    (3, 'Yak', 400, NULL, 1), (4, 'Asp', 9, '2020-01-31', 2), (5, 'Owl', 2, 'unknown', NULL);
"""


def whole_table(id, table, vocabulary="slot"):
    return Universe(id=id, vocabulary=vocabulary, sources=[Source(table=table, alias="")])


ZOO_UNIVERSES = [
    whole_table("animals", "animal"),
    whole_table("animals-sel", "animal", "sel"),
    whole_table("pens", "pen"),
    Universe(
        id="housed",
        vocabulary="sel",
        sources=[
            Source(table="animal", alias="T1", prefix="animal"),
            Source(table="pen", alias="T2", prefix="pen"),
        ],
        joins=[("T1.PEN_ID", "T2.id")],
    ),
]


def rows_endpoint(name, sql, parameters=()):
    return Endpoint(
        name=name,
        path=name,
        description="A test query.",
        parameters=parameters,
        sql=sql,
        shape=Fields({"rows": Each(WholeRow())}),
        empty={"rows": []},
    )


def make_domain(
    folder, script=ZOO, *, universes=ZOO_UNIVERSES, limits=None, manifest=None, **parts
):
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "zoo.sqlite")) as connection:
        connection.executescript(f"PRAGMA synchronous = OFF; {script}")
    described = Manifest(name="zoo", database="zoo.sqlite", **(manifest or {}))
    return Domain(write_pack(folder, described, universes=universes, **parts), limits=limits)


def run_chain(domain, universe_id, *calls):
    """Run get_data and then each call on the last handle; give the last result."""
    toolbox = Toolbox(domain, 1, universe_id)
    result = toolbox.call("get_data", {})
    for name, arguments in calls:
        assert result.error is None, result.text
        result = toolbox.call(name, {"data_label": result.value["handle"], **arguments})
    return result
