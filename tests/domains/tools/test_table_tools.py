import json

import pytest

from domains.toolbox import Toolbox
from tests.domains.tools.packs import make_domain, rows_endpoint, run_chain, whole_table


@pytest.fixture(scope="module")
def zoo(tmp_path_factory):
    endpoints = [rows_endpoint("get_name", "SELECT 'from REST'")]
    return make_domain(tmp_path_factory.mktemp("zoo"), endpoints=endpoints)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return make_domain(tmp_path_factory.mktemp("zoo"), manifest={"dialect": "published"})


def where(condition, key, value):
    return (f"select_data_{condition}", {"key_name": key, "value": value})


NAMES = ("get_name", {})


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        pytest.param(
            [where("equal_to", "kg", "9"), NAMES], ["Otter", "Asp"], id="digits-as-number"
        ),
        pytest.param([where("equal_to", "id", 2.5), NAMES], [], id="no-truncation"),
        pytest.param([where("equal_to", "kg", None), NAMES], ["Emu"], id="null"),
        pytest.param(
            [where("not_equal_to", "kg", 9), NAMES], ["Emu", "Yak", "Owl"], id="keeps-nulls"
        ),
        pytest.param([where("contains", "name", "O"), NAMES], ["Otter", "Owl"], id="contains"),
        pytest.param([where("contains", "name", "O."), NAMES], [], id="contains-is-literal"),
        pytest.param([where("like", "name", "o%"), NAMES], [], id="like-minds-case"),
        pytest.param([where("like", "name", "O_l"), NAMES], ["Owl"], id="like"),
        pytest.param([where("less_than", "born", 2020), NAMES], ["Otter"], id="date-stays-text"),
        pytest.param(
            [("sort_data_descending", {"key_name": "kg"}), NAMES],
            ["Yak", "Otter", "Asp", "Owl", "Emu"],
            id="stable-with-nulls-last",
        ),
        pytest.param([("get_kg", {"n": 2})], [9.0, None], id="null-makes-floats"),
        pytest.param([("compute_data_count", {"key_name": "kg"})], 5, id="count-has-nulls"),
        pytest.param([("compute_data_mean", {"key_name": "kg"})], 105.0, id="mean"),
        pytest.param([("compute_data_argmax", {"key_name": "kg"})], 2, id="argmax"),
        pytest.param(
            [
                ("transform_data_to_datetime_part", {"key_name": "born", "datetime_pattern": "%m"}),
                ("get_born", {}),
            ],
            [4, 12, None, 1, "unknown"],
            id="month",
        ),
        pytest.param(
            [
                (
                    "transform_data_to_substring",
                    {"key_name": "name", "start_index": 1, "end_index": 3},
                ),
                ("get_name", {"n": 1}),
            ],
            ["tt"],
            id="substring",
        ),
        pytest.param(
            [("read_rows", {"offset": 4, "limit": 10})],
            {
                "columns": ["id", "name", "kg", "born", "pen_id"],
                "rows": [[5, "Owl", 2.0, "unknown", None]],
                "num_records": 5,
                "offset": 4,
            },
            id="read-rows",
        ),
    ],
)
def test_sel_chain(zoo, calls, expected):
    assert run_chain(zoo, "animals-sel", *calls).text == json.dumps(expected)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Calculator", {"input_1": 6, "input_2": 4, "operation": "subtract"}, "2"),
        ("Calculator", {"input_1": 6, "input_2": -4, "operation": "divide"}, "-1.5"),
        ("Calculator", {"input_1": 6, "input_2": 0, "operation": "divide"}, "null"),
        ("Calculator", {"input_1": [1, None], "input_2": 2, "operation": "add"}, "[3.0, null]"),
        ("select_unique_values", {"unique_array": [1, 1.0, True, "a", "a"]}, '[1, "a"]'),
        ("truncate", {"truncate_array": [1, 2, 3], "n": 2.0}, "[1, 2]"),
        ("truncate", {"truncate_array": {"a": [1, 2, 3]}, "n": 1}, '{"a": [1]}'),
    ],
)
def test_tools_on_plain_values(zoo, name, arguments, expected):
    assert Toolbox(zoo, 1, "housed").call(name, arguments).text == expected


def test_a_join_is_prefixed_and_typed_by_its_own_rows(zoo):
    preview = run_chain(zoo, "housed").value
    dtypes = {detail["name"]: detail["dtype"] for detail in preview["key_details"]}
    assert (preview["handle"], preview["num_records"]) == ("retrieved_animal_1", 4)
    assert (dtypes["animal_pen_id"], dtypes["animal_kg"]) == ("int64", "float64")


def test_a_null_far_down_a_table_changes_its_type(tmp_path):
    script = """CREATE TABLE t AS WITH RECURSIVE n(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5000)
        SELECT i, nullif(i, 4000) AS late_null, iif(i = 5000, 'x', i) AS late_text FROM n"""
    preview = run_chain(make_domain(tmp_path, script, universes=[whole_table("u", "t")]), "u").value
    assert [detail["dtype"] for detail in preview["key_details"]] == ["int64", "float64", "object"]


def test_a_declared_collation_is_ignored(zoo):
    call = ("filter_data", {"key_name": "name", "condition": "equal_to", "value": "north"})
    assert run_chain(zoo, "pens", call).value["num_records"] == 0


def test_switching_universe_drops_handles_and_changes_the_tools(zoo):
    toolbox = Toolbox(zoo, 1, "animals")
    handles = [toolbox.call("get_data", {}).value["handle"] for _ in range(2)]
    assert handles == ["retrieved_data_1", "retrieved_data_2"]
    assert toolbox.call("get_data", {"tool_universe_id": "nowhere"}).error == "argument_values"
    assert "filter_data" in toolbox.tools

    toolbox.call("get_data", {"tool_universe_id": "housed"})
    assert "filter_data" not in toolbox.tools
    assert toolbox.call("get_pen_name", {"data_label": handles[0]}).error == "argument_values"
    assert toolbox.call("get_pen_name", {"data_label": "retrieved_animal_1"}).error is None


def test_within_a_task_an_unknown_universe_leads_back_to_its_own(zoo):
    result = Toolbox(zoo, 1, "pens").call("get_data", {"tool_universe_id": "house"})
    assert "The nearest valid one is 'pens'." in result.text


def test_episodes_share_no_handles(zoo):
    handle = Toolbox(zoo, 1).call("get_data", {}).value["handle"]
    assert Toolbox(zoo, 1).call("read_rows", {"data_label": handle}).error == "argument_values"


def test_outside_a_task_every_family_is_listed_and_rest_hides_a_getter(zoo):
    tools = Toolbox(zoo).tools
    assert {"filter_data", "select_data_like", "get_kg", "get_data"} <= tools.keys()
    assert tools["get_name"].family == "rest"
    assert Toolbox(zoo, 1, "animals-sel").tools["get_name"].family == "table"


FILTER = {"data_label": "retrieved_data_1", "key_name": "kg", "condition": "equal_to", "value": 1}


@pytest.mark.parametrize(
    ("name", "arguments", "kind", "nearest"),
    [
        ("filter_dta", FILTER, "unknown_tool", "filter_data"),
        ("filter_data", {**FILTER, "keyname": "kg"}, "argument_names", "key_name"),
        ("filter_data", {**FILTER, "key_name": "Name"}, "argument_values", "name"),
        ("filter_data", {**FILTER, "condition": "equals"}, "argument_values", "equal_to"),
        ("filter_data", {**FILTER, "data_label": "data_1"}, "argument_values", "retrieved_data_1"),
        ("get_data", {"tool_universe_id": "house"}, "argument_values", "housed"),
    ],
)
def test_an_error_names_the_nearest_valid_choice(zoo, published, name, arguments, kind, nearest):
    for domain in (zoo, published):
        toolbox = Toolbox(domain, 1)
        toolbox.call("get_data", {})
        result = toolbox.call(name, arguments)
        assert result.error == kind
        assert f"Did you mean '{nearest}'?" in (result.hint if domain.published else result.text)
        assert toolbox.call("filter_data", FILTER).value["handle"] == "filtered_data_1"


def test_own_schemas_avoid_what_model_apis_refuse(zoo):
    def check(schema):
        assert isinstance(schema, dict) and schema
        assert "$ref" not in schema and not isinstance(schema.get("type"), list)
        nested = [schema[key] for key in ("items", "additionalProperties") if key in schema]
        for part in (*nested, *schema.get("anyOf", ()), *schema.get("properties", {}).values()):
            check(part)

    for tool in Toolbox(zoo).tools.values():
        check(tool.schema)


def test_a_published_getter_is_named_without_grammar(published):
    assert run_chain(published, "housed", ("get_pen_names", {})).value[:2] == ["south", "North"]
