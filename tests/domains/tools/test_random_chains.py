import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from domains.model import Source, Universe
from domains.sqlite.operations import AGGREGATIONS, CONDITIONS
from domains.toolbox import Toolbox
from tests.domains.tools import reference
from tests.domains.tools.packs import make_domain, whole_table

INTEGERS = st.integers(-2, 3)
REALS = st.sampled_from([-1.5, 0.25, 2.5])
TEXTS = st.sampled_from(["", "a", "A", "ab", "b.c", "2", "10", "é", "a\nb", "2020-03-04", "it's"])
ANYTHING = st.one_of(st.none(), INTEGERS, REALS, TEXTS)
COLUMNS = {
    "whole INTEGER": INTEGERS,
    "sparse INTEGER": st.one_of(st.none(), INTEGERS, REALS),
    "word TEXT COLLATE NOCASE": st.one_of(st.none(), TEXTS),
    "day DATE": st.sampled_from([None, "2020-03-04", "1999-12-31 10:00:00", "soon"]),
    "loose": ANYTHING,
}
LIMITS = st.sampled_from([-1, -1, 0, 2, 5])
UNIVERSES = [
    whole_table("u", "t"),
    whole_table("u", "v"),
    Universe(
        id="u",
        vocabulary="slot",
        sources=[Source(table="t", alias="a"), Source(table="every", alias="b")],
        joins=[("a.rowid", "b.place")],
    ),
]


def literal(value):
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    return "NULL" if value is None else repr(value)


def arguments_for(name, table):
    key = st.sampled_from(list(table))
    size = len(next(iter(table.values())))
    index = st.integers(-3, 3)
    return {
        "filter_data": st.fixed_dictionaries(
            {
                "key_name": key,
                "condition": st.sampled_from(CONDITIONS),
                "value": ANYTHING | st.sampled_from(["a%", "%b%", "_", "%.%", "%"]),
            }
        ),
        "sort_data": st.fixed_dictionaries(
            {"key_name": key, "ascending": st.booleans()},
            optional={"ranking_array": st.lists(INTEGERS, min_size=size, max_size=size)},
        ),
        "retrieve_data": st.fixed_dictionaries(
            {
                "key_name": key | st.lists(key, min_size=1, unique=True),
                "distinct": st.booleans(),
                "limit": LIMITS,
            }
        ),
        "aggregate_data": st.fixed_dictionaries(
            {
                "key_name": key,
                "aggregation_operation": st.sampled_from(AGGREGATIONS),
                "distinct": st.booleans(),
                "limit": LIMITS,
            }
        ),
        "transform_data": st.one_of(
            st.fixed_dictionaries(
                {"key_name": key, "operation_type": st.just(kind), "operation_args": extra}
            )
            for kind, extra in {
                "abs": st.none(),
                "datetime": st.fixed_dictionaries({"pattern": st.sampled_from(["%Y", "%d"])}),
                "substring": st.fixed_dictionaries(
                    {}, optional={"start_index": index, "end_index": index}
                ),
            }.items()
        ),
    }[name]


@settings(max_examples=200)
@given(
    st.lists(st.tuples(*COLUMNS.values()), min_size=1, max_size=8),
    st.sampled_from(UNIVERSES),
    st.data(),
)
def test_a_random_chain_equals_the_plain_reference(rows, universe, choices):
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    script = f"""
        CREATE TABLE t ({", ".join(COLUMNS)}); INSERT INTO t VALUES {values};
        CREATE VIEW v AS SELECT * FROM t;
        CREATE TABLE every (place INTEGER); INSERT INTO every SELECT rowid FROM t;
    """
    names = [column.split()[0] for column in COLUMNS]
    start = reference.typed(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
    if universe.joins:
        start["place"] = list(range(1, len(rows) + 1))
    with tempfile.TemporaryDirectory() as folder:
        toolbox = Toolbox(make_domain(Path(folder), script, universes=[universe]), 1)
        tables = {toolbox.call("get_data", {}).value["handle"]: start}
        for _ in range(8):
            play_one_call(toolbox, tables, choices)


def play_one_call(toolbox, tables, choices):
    operations = ["filter", "sort", "retrieve", "aggregate", "transform", "concatenate"]
    name = choices.draw(st.sampled_from(operations)) + "_data"
    handles = st.sampled_from(list(reversed(tables)))
    if name == "concatenate_data":
        labels = {f"data_label_{n}": choices.draw(handles) for n in (1, 2)}
        arguments = {}
    else:
        labels = {"data_label": choices.draw(handles)}
        arguments = choices.draw(arguments_for(name, tables[labels["data_label"]]))
    if name == "filter_data":
        # A column of numbers stays one when no number is left, which a list cannot express.
        column = tables[labels["data_label"]][arguments["key_name"]]
        if all(value is None for value in column):
            arguments |= {"condition": "equal_to", "value": None}

    result = toolbox.call(name, labels | arguments)
    try:
        expected = getattr(reference, name)(*map(tables.get, labels.values()), **arguments)
    except reference.Refused:
        assert result.error == "argument_values", result.text
        return
    assert result.error is None, result.text
    if not result.table:
        assert result.value == pytest.approx(expected, abs=1e-9)
        return
    assert reference.columns_of(result.table) == expected
    assert result.value["num_records"] == len(next(iter(expected.values())))
    previews = {d["name"]: d["first_3_values"] for d in result.value["key_details"]}
    assert previews == {name: column[:3] for name, column in expected.items()}
    tables[result.value["handle"]] = reference.columns_of(result.table)
