import json

import pytest

from domains.catalog import open_domain
from domains.published.importing.endpoints import read_endpoints
from domains.toolbox import Toolbox
from tests.domains.published import zoo
from tests.domains.published.zoo import endpoint
from vakra_common.errors import InputError

PENS = "SELECT id, name FROM pen"
SHAPES = {
    "one_cell": ("one", '{"k": found[1]}', {"k": "North"}),
    "one_column": ("all", '{"k": [x[0] for x in found]}', {"k": [1, 2]}),
    "raw_rows": ("all", '{"k": found}', {"k": [[1, "North"], [2, "South"]]}),
    "records": (
        "all",
        '{"k": [{"y": r[1]} for r in found]}',
        {"k": [{"y": "North"}, {"y": "South"}]},
    ),
    "named_cells": ("one", '{"y": found[1], "x": found[0]}', {"y": "North", "x": 1}),
    "one_record": ("one", '{"k": {"x": found[0]}}', {"k": {"x": 1}}),
    "raw_row": ("one", '{"k": found}', {"k": [1, "North"]}),
    "parallel": (
        "all",
        '{"x": [r[0] for r in found], "y": [r[1] for r in found]}',
        {"x": [1, 2], "y": ["North", "South"]},
    ),
    "head": ("all", '{"a": found[0][0], "b": [r[0] for r in found[1:]]}', {"a": 1, "b": [2]}),
    "tail": ("all", '{"a": [r[0] for r in found[:-1]], "b": found[-1][0]}', {"a": [1], "b": 2}),
    "fixed_cells": ("all", '{"a": found[1][1]}', {"a": "South"}),
    "cells_as_list": ("one", '{"k": [found[1], found[0]]}', {"k": ["North", 1]}),
    "cells_joined": ("one", '{"k": found[1] + " " + found[1]}', {"k": "North North"}),
    "numbered": (
        "all",
        '{"k": [{"n": i + 1, "y": r[1]} for i, r in enumerate(found)]}',
        {"k": [{"n": 1, "y": "North"}, {"n": 2, "y": "South"}]},
    ),
    "by_column_name": (
        "all",
        '{"k": [dict(r) for r in found]}',
        {"k": [{"id": 1, "name": "North"}, {"id": 2, "name": "South"}]},
    ),
}
TEXT = 'a: str = Query(..., description="Text")'
BINDINGS = {
    "prefix": (TEXT, 'a + "%"', {"a": "x"}, "x%"),
    "both_sides": (TEXT, '"%{" + a + "}%"', {"a": "{a}"}, "%{{a}}%"),
    "f_string": ("a: int, b: str", 'f"{a}-{b}%"', {"a": 7.0, "b": "'"}, "7-'%"),
    "constant": (TEXT, '""', {"a": "x"}, ""),
    "number_is_real": ("a: float = Query(...)", "a", {"a": 5}, 5.0),
    "default": ("a: int = Query(4)", "a", {}, 4),
    "null_default": ("a: str = Query(None)", "a", {"other": 1}, None),
}
WITH_STATEMENTS = """
@app.get("/v1/zoo/a", operation_id="in_variables")
def a():
    cursor.execute("SELECT kg FROM animal ORDER BY kg")
    rows = cursor.fetchall()
    if not rows:
        return {"other": {"n": 0}}
    first = rows[0][0] if rows[0][0] is not None else 0
    known = [row[0] for row in rows if row[0] is not None]
    return {"first": first, "known": known}

@app.get("/v1/zoo/b", operation_id="own_empty_result")
def b():
    cursor.execute("SELECT id FROM pen WHERE 0")
    row = cursor.fetchone()
    if not row:
        return {"other": {"n": 0}, "k": None}
    return {"k": row[0]}

@app.get("/v1/zoo/c", operation_id="any_number")
def c(names: str, pen: int):
    parts = names.split(",")
    cursor.execute(
        "SELECT id FROM animal WHERE name IN (" + ",".join(["?"] * len(parts)) + ") AND pen_id = ?",
        tuple(parts + [pen]),
    )
    rows = cursor.fetchall()
    if not rows:
        return {"k": []}
    return {"k": rows}

@app.get("/v1/zoo/d", operation_id="two_integers")
def d(ids: str, last: int):
    numbers = [int(part) for part in ids.split(",")]
    cursor.execute("SELECT ?, ?, ?", (*numbers, last))
    row = cursor.fetchone()
    if not row:
        return {"k": []}
    return {"k": row}

@app.get("/v1/zoo/e", operation_id="either")
def e(kg: int, or_unknown: bool):
    if or_unknown:
        cursor.execute("SELECT count(*) FROM animal WHERE kg IS NULL OR kg = ?", (kg,))
    else:
        cursor.execute("SELECT count(*) FROM animal WHERE kg = ?", (kg,))
    row = cursor.fetchone()
    if not row:
        return {"k": []}
    return {"k": row[0]}
"""


@pytest.fixture(scope="module")
def toolbox(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    source = zoo.MODULE + WITH_STATEMENTS
    for name, (fetch, returns, _) in SHAPES.items():
        source += endpoint(name, PENS, "()", returns, fetch=fetch)
    for name, (signature, value, _, _) in BINDINGS.items():
        source += endpoint(name, "SELECT ?", f"({value},)", signature=signature)
    source += endpoint("sum", PENS, "()", '{"k": found[0] + found[0]}', signature=TEXT)
    repo = zoo.write_checkout(folder / "repo", {"zoo": source})
    zoo.run(folder / "data", repo=repo, databases=zoo.write_databases(folder / "databases"))
    return Toolbox(open_domain("zoo", folder / "data"), 2)


@pytest.mark.parametrize("name", SHAPES)
def test_shape(toolbox, name):
    assert toolbox.call(name, {}).text == json.dumps(SHAPES[name][2], indent=2)


@pytest.mark.parametrize("name", BINDINGS)
def test_binding(toolbox, name):
    *_, arguments, bound = BINDINGS[name]
    assert toolbox.call(name, arguments).text == json.dumps({"k": bound}, indent=2)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("in_variables", {}, {"first": 0, "known": [4.0, 90.5]}),
        ("own_empty_result", {}, {"other": {"n": 0}, "k": None}),
        ("any_number", {"names": "Bo", "pen": 1}, {"k": [[2]]}),
        ("any_number", {"names": "Émile,Bo,Cy", "pen": 1}, {"k": [[1], [2]]}),
        ("two_integers", {"ids": "1, 2", "last": 3}, {"k": [1, 2, 3]}),
        ("either", {"kg": 4, "or_unknown": True}, {"k": 2}),
        ("either", {"kg": 4, "or_unknown": False}, {"k": 1}),
    ],
)
def test_longer_functions(toolbox, name, arguments, expected):
    assert toolbox.call(name, arguments).value == expected


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "words"),
    [
        ("two_integers", {"ids": "1", "last": 3}, "argument_values", "must hold 2 comma"),
        ("two_integers", {"ids": "1,x", "last": 3}, "argument_values", "integers, not '1,x'"),
        ("get_wings", {}, "unavailable", "no such column: wings"),
        ("sum", {"a": ""}, "unavailable", "cannot read `found[0] + found[0]`"),
    ],
)
def test_errors_name_their_cause(toolbox, name, arguments, kind, words):
    result = toolbox.call(name, arguments)
    assert result.error == kind
    assert words in result.text


def test_schema_and_description(toolbox):
    assert toolbox.tools["get_pen"].description == "About get_pen."
    assert toolbox.tools["get_pen"].schema == {
        "type": "object",
        "properties": {"name": {"type": "string", "description": "A name"}},
        "required": ["name"],
    }
    assert toolbox.tools["default"].required == []
    assert toolbox.tools["sum"].required == ["a"]


def test_nothing_in_a_module_is_executed(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    source = f"{touch}\nraise SystemExit\n" + "".join(
        [
            endpoint("in_result", PENS, "()", f'{{"k": {touch}}}'),
            endpoint("in_values", PENS, f"({touch},)"),
            endpoint("in_default", PENS, signature=f"a: str = Query({touch})"),
            endpoint("in_body", PENS).replace("    found =", f"    {touch}\n    found ="),
            endpoint("sound", PENS),
        ]
    )
    [summary] = zoo.run(tmp_path / "data", repo=zoo.write_checkout(tmp_path, {"zoo": source}))
    toolbox = Toolbox(open_domain("zoo", tmp_path / "data"), 2)
    unreadable = ["in_result", "in_values", "in_default", "in_body"]
    assert list(toolbox.tools) == [*unreadable, "sound"]
    assert [line.partition(":")[0] for line in summary.broken_tools] == unreadable
    assert all("cannot read `open(" in toolbox.call(name, {}).text for name in unreadable)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [("def (", "is not valid Python"), (endpoint("a", PENS) * 2, "two endpoints named 'a'")],
)
def test_a_bad_module_is_named(tmp_path, source, words):
    with pytest.raises(InputError, match=f"zoo.py .*{words}"):
        read_endpoints(zoo.write(tmp_path / "zoo.py", source))
