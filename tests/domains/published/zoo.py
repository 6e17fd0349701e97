"""A made-up benchmark in the published layout: a checkout, a database and a dataset."""

import json
import sqlite3
from contextlib import closing

import yaml

from domains.published.importing.importer import ImportOptions, run_import
from domains.published.records.files import CAPABILITY_FOLDERS

DATABASE = """
CREATE TABLE pen (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE animal (id INTEGER PRIMARY KEY, name TEXT, kg REAL, pen_id INTEGER, code TEXT);
INSERT INTO pen VALUES (1, 'North'), (2, 'South');
INSERT INTO animal VALUES
    (1, 'Émile', 4.0, 1, '7'), (2, 'Bo', NULL, 1, '12'), (3, 'Cy', 90.5, 2, 'a.b');
"""
LONG_NAME = "get_weight_of_the_animal_with_this_name_v1_zoo_weight_get"
RETRIEVERS = ["farm", "zoo", "sea", "sky", "cave"]


def endpoint(name, sql, values="()", returns='{"k": found[0]}', *, signature="", fetch="one"):
    return f"""
@app.get("/v1/zoo/{name}", operation_id="{name}", summary="About {name}.")
async def handler({signature}):
    cursor.execute("{sql}", {values})
    found = cursor.fetch{fetch}()
    if not found:
        return {{"k": []}}
    return {returns}
"""


_NAME = 'name: str = Query(..., description="A name")'
_PEN = 'pen: int = Query(..., description="A pen")'
_CODE = 'code: str = Query(..., description="A code")'
MODULE = "".join(
    [
        endpoint("get_pen", "SELECT pen_id FROM animal WHERE name = ?", "(name,)", signature=_NAME),
        endpoint("get_PenName", "SELECT name FROM pen WHERE id = ?", "(pen,)", signature=_PEN),
        endpoint("get_kg", "SELECT kg FROM animal WHERE name = ?", "(name,)", signature=_NAME),
        endpoint("get_by_code", "SELECT id FROM animal WHERE code = ?", "[code]", signature=_CODE),
        endpoint(
            "get_rows", "SELECT id FROM pen", "()", '{"k": [dict(r) for r in found]}', fetch="all"
        ),
        endpoint("get_wings", "SELECT wings FROM animal"),
    ]
)


def table(name):
    return {"original_table_name": name, "modified_table_name": name}


ANIMALS = {"alias_to_table_dict": {"": table("animal")}, "condition_sequence": []}
JOINED = {
    "alias_to_table_dict": {"T1": table("animal"), "T2": table("pen")},
    "condition_sequence": [["T1.pen_id", "T2.id", "INNER"]],
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return path


def write_checkout(folder, modules=None, checksums=None):
    server = folder / "environment/m3/rest/server"
    for name, source in {"__init__": "", **(modules or {"zoo": MODULE})}.items():
        write(server / f"{name}.py", source)
    long_names = {LONG_NAME: "get_kg", "get_pen_v1_zoo_pen_get": "get_pen"}
    write(
        server / "mapping_metadata/all_operation_id_mappings.json",
        {"files": {"zoo.py": long_names}},
    )
    universes = {
        "u-slot": {"domain": "zoo", "init_args": ANIMALS},
        "u-sel": {"domain": "zoo", "server_type": "selection", "init_args": JOINED},
    }
    write(
        folder / "environment/configs/mcp_tool_universe_id_mapping.yaml",
        yaml.safe_dump(universes, sort_keys=False),
    )
    retrievers = folder / "environment/retrievers"
    write(retrievers / "domain_negatives.json", {"zoo": RETRIEVERS})
    write(retrievers / "domain_description_dict.json", {"zoo": {"description": "Zoo papers."}})
    write(folder / "tool_checksums.json", {"_comment": "made up", **(checksums or {})})
    return folder


def write_databases(folder, name="zoo"):
    (folder / name).mkdir(parents=True)
    with closing(sqlite3.connect(folder / name / f"{name}.sqlite")) as connection:
        connection.executescript(DATABASE)
    return folder


def call(tool, label=None, /, **arguments):
    return {"name": tool, "arguments": arguments, **({"label": label} if label else {})}


def asked(uuid, *queries, policy=""):
    turns = [{"turn_id": index, "query": query} for index, query in enumerate(queries)]
    record = {"uuid": uuid, "domain": "zoo", "dialogue": {"turns": turns}}
    return {**record, "additional_instructions": policy}


def answered(uuid, answer, *calls, query="Why?", turn_id=0, **fields):
    turn = {"turn_id": turn_id, "query": query, "answer": answer, "sequence": {"tool_call": calls}}
    return {"uuid": uuid, "domain": "zoo", "output": [turn], **fields}


NO_DOCUMENTS = "Do not use document retrievers to answer questions. Use other types of tools."
CHAIN = [
    call("initialize_active_data", "start", **JOINED, database_path="/nowhere"),
    call(
        "select_data_equal_to",
        "A",
        data_source="$start.data_path$",
        key_name="pen_name",
        value="North",
    ),
    call("get_animal_names", "B", data_source="$A.data_path$"),
]
DATASET = {
    ("train", 1, "input"): [asked("chain", "Who is in North?")],
    ("train", 1, "output"): [answered("chain", ["Émile", "Bo"], *CHAIN)],
    ("train", 2, "input"): [asked("pen", "Where is Cy?"), asked("kg", "What does Cy weigh?")],
    ("train", 2, "output"): [
        answered("kg", [[90.5]], call(LONG_NAME, name="Cy")),
        answered("pen", [[2]], call("get_pen_v1_zoo_pen_get", name="Cy"), turn_id=1),
    ],
    ("train", 4, "input"): [asked("pen", "Who is heavy?", "Is it sad?", policy=NO_DOCUMENTS)],
    ("train", 4, "output"): [answered("pen", "I can not answer.", turn_id=1)],
    ("test", 1, "input"): [asked("u-slot", "How many animals?")],
}


def dataset_path(split, capability, half):
    return f"{split}/{CAPABILITY_FOLDERS[capability]}/{half}/zoo.json"


def write_dataset(folder, files=DATASET):
    for place, records in files.items():
        write(folder / dataset_path(*place), records)
    return folder


def run(data, *names, repo=None, dataset=None, databases=None):
    return list(run_import(ImportOptions(names, repo, dataset, databases, index=False, data=data)))


def import_zoo(folder):
    """Import all of it, and return the data folder."""
    dataset = write_dataset(folder / "dataset")
    write_databases(dataset / "databases")
    run(folder / "data", repo=write_checkout(folder / "repo"), dataset=dataset)
    return folder / "data"
