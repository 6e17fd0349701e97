import pytest

from domains.catalog import open_domain
from domains.model import Call, Document
from domains.replay import coerce, replay, resolve_name
from domains.toolbox import Toolbox
from tests.domains.published import zoo
from tests.domains.published.zoo import call

START = call("get_data", "S")
HEAVY = {"key_name": "kg", "condition": "greater_than", "value": 5}
COUNT = {"aggregation_operation": "count"}


@pytest.fixture(scope="module")
def domain(tmp_path_factory):
    return open_domain("zoo", zoo.import_zoo(tmp_path_factory.mktemp("zoo")))


def last_step(domain, *calls):
    steps = replay(Toolbox(domain), [Call(**stated) for stated in calls])
    assert len(steps) == len(calls)
    return steps[-1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        pytest.param("get_pen_v1_zoo_pen_get", "get_pen", id="long"),
        pytest.param(zoo.LONG_NAME, "get_kg", id="long-shortened-by-hand"),
        pytest.param(f"zoo_{zoo.LONG_NAME}", "get_kg", id="prefixed-alias"),
        pytest.param("retriever_clapnq_farm", "query_farm", id="retriever"),
        pytest.param("task_2_zoo_get_pen", "get_pen", id="task-prefix"),
        pytest.param("zoo_get_pen_v1_zoo_pen_get", "get_pen", id="prefixed-long"),
        pytest.param("mcp__my_server__query_zoo", "query_zoo", id="client-prefix"),
        pytest.param("get_penname", "get_PenName", id="lower-cased"),
        pytest.param("zoo_get_penname", "get_PenName", id="prefixed-lower-cased"),
        pytest.param("do_not_get_pen", "do_not_get_pen", id="not-a-prefix"),
        pytest.param("", "", id="empty"),
    ],
)
def test_names(domain, name, expected):
    assert resolve_name(name, Toolbox(domain)) == expected


def test_an_ambiguous_name_is_unknown_unless_its_case_decides(tmp_path):
    module = zoo.endpoint("get_Ab", "SELECT 1") + zoo.endpoint("get_aB", "SELECT 2")
    zoo.run(tmp_path, repo=zoo.write_checkout(tmp_path / "repo", {"zoo": module}))
    toolbox = Toolbox(open_domain("zoo", tmp_path), 2)
    assert [resolve_name(name, toolbox) for name in ("get_ab", "zoo_get_aB")] == [
        "get_ab",
        "get_aB",
    ]


@pytest.mark.parametrize(
    ("stated", "arguments"),
    [
        (call("get_PenName", pen="2"), {"pen": 2}),
        (call("get_PenName", pen=" 02"), {"pen": 2}),
        (call("get_PenName", pen=[2]), {"pen": 2}),
        (call("get_PenName", pen="two"), {"pen": "two"}),
        (call("get_by_code", code=12), {"code": "12"}),
        (call("get_pen", name="Cy", args=[], config={}, kwargs=None), {"name": "Cy"}),
        (call("select_unique_values", unique_array=3), {"unique_array": [3]}),
        (call("select_unique_values", unique_array='["1", 1]'), {"unique_array": ["1", 1]}),
        (call("Calculator", input_1=["1", 2], input_2="3"), {"input_1": [1, 2], "input_2": 3}),
        (call("sort_data", ascending="True"), {"ascending": True}),
        (call("filter_data", value="4"), {"value": "4"}),
    ],
)
def test_arguments_are_coerced_by_the_schema(domain, stated, arguments):
    assert last_step(domain, stated).arguments == arguments


def test_undecodable_arguments_are_that_calls_fault(domain):
    step = last_step(domain, {"name": "get_pen", "arguments": '{"name": '})
    assert step.result.error == "argument_names"


@pytest.mark.parametrize("argument", ["data_source", "data_label"])
@pytest.mark.parametrize("reference", ["$F.data_path$", "$F$", "F", "filtered_data_1"])
def test_table_references(domain, argument, reference):
    filtered = call("filter_data", "F", data_label="S", **HEAVY)
    counted = call("aggregate_data", **{argument: reference}, **COUNT)
    assert last_step(domain, START, filtered, counted).result.value == 1


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (call("Calculator", input_1="N", input_2="$N$", operation="add"), 6),
        (call("Calculator", input_1=["$N$", 1], input_2=2, operation="add"), [5, 3]),
        (call("Calculator", input_value="N", input_2=1, operation="add"), 4),
        (call("select_unique_values", input_value="P"), [1, 2]),
        (call("truncate", truncate_array="$P$", n=1), [1]),
        (call("get_PenName", pen="$R$"), {"k": "South"}),
        (call("get_pen", name="R"), {"k": []}),
    ],
)
def test_value_references(domain, stated, expected):
    earlier = [
        call("aggregate_data", "N", data_label="S", **COUNT),
        call("retrieve_data", "P", data_label="S", key_name="pen_id"),
        call("get_pen", "R", name="Cy"),
    ]
    assert last_step(domain, START, *earlier, stated).result.value == expected


def test_a_reference_to_a_failed_call_fails(domain):
    failed = call("filter_data", "F", data_label="S", **{**HEAVY, "key_name": "nothing"})
    step = last_step(domain, START, failed, call("aggregate_data", data_label="$F$", **COUNT))
    assert step.result.error == "argument_values"


def first_row(handle):
    return call("retrieve_data", data_label=handle, key_name="id", limit=1)


@pytest.mark.parametrize(
    ("calls", "handle"),
    [
        pytest.param([first_row("retrieved_data_1")], "retrieved_data_2", id="omitted"),
        pytest.param([START, first_row("retrieved_data_1")], "retrieved_data_2", id="stated"),
        pytest.param(
            [START, first_row("retrieved_data_2")], "retrieved_data_3", id="after-harness"
        ),
        pytest.param(
            [call("initialize_active_data", "S", **zoo.ANIMALS), first_row("$S$")],
            "retrieved_data_2",
            id="older-set-up",
        ),
    ],
)
def test_handles_are_those_that_the_agent_saw(domain, calls, handle):
    counted = call("aggregate_data", data_label=handle, **COUNT)
    assert last_step(domain, *calls, counted).result.value == 1


def test_a_gold_retrieval_gets_its_passages_with_no_search(domain):
    stated = {
        **call("retriever_clapnq_zoo", query="NONE"),
        "passages": [Document(id="1", text="x")],
    }
    step = last_step(domain, stated)
    assert (step.name, step.arguments) == ("query_zoo", {"question": "NONE"})
    assert step.result.value["results"][0]["text"] == "x"


@pytest.mark.parametrize(
    ("text", "type", "expected"),
    [
        (" +07 ", "integer", 7),
        (".5", "number", 0.5),
        ("1e3", "number", 1000.0),
        ("NaN", "number", "NaN"),
        ("1e999", "number", "1e999"),
        ("seven", "integer", "seven"),
        ("[7]", "integer", 7),
        (" True", "boolean", True),
        ("0", "boolean", False),
        ("Maybe", "boolean", "Maybe"),
        ("007", "string", "007"),
    ],
)
def test_text_is_brought_to_a_type_or_left_for_the_tool_to_refuse(text, type, expected):
    assert repr(coerce(text, {"type": type})) == repr(expected)
