import copy
import json

import pytest

from vakra_common.schemas import MOST_INLINED, inline_refs

ORDER = {"type": "string", "enum": ["up", "down"], "description": "An order."}
TO_ORDER = {"$ref": "#/$defs/Order"}
DEFINITIONS = {
    "Order": ORDER,
    "a/b c": {"anyOf": [TO_ORDER, {"type": "null"}]},
    "Tree": {"type": "object", "properties": {"child": {"$ref": "#/$defs/Tree"}}},
}


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        pytest.param(TO_ORDER, ORDER, id="plain"),
        pytest.param(
            TO_ORDER | {"description": "Mine."}, ORDER | {"description": "Mine."}, id="with-more"
        ),
        pytest.param({"items": TO_ORDER}, {"items": ORDER}, id="in-an-array"),
        pytest.param(
            {"$ref": "#/$defs/a~1b%20c"}, {"anyOf": [ORDER, {"type": "null"}]}, id="nested-escaped"
        ),
        pytest.param({"$ref": "#/$defs/a~1b c/anyOf/1"}, {"type": "null"}, id="through-a-list"),
        pytest.param(
            {"$ref": "#/$defs/Tree"},
            {"type": "object", "properties": {"child": {"type": "object"}}},
            id="recursive",
        ),
        pytest.param({"$ref": "#"}, {"type": "object"}, id="the-whole-schema"),
        pytest.param({"$ref": "#/$defs/Gone", "title": "X"}, {"title": "X"}, id="missing"),
        pytest.param({"$ref": "other.json#/$defs/Order"}, {}, id="in-another-file"),
        pytest.param({"default": TO_ORDER}, {"default": TO_ORDER}, id="data-is-not-a-schema"),
        pytest.param(
            {"properties": {"definitions": TO_ORDER, "default": TO_ORDER}},
            {"properties": {"definitions": ORDER, "default": ORDER}},
            id="parameters-named-like-keywords",
        ),
    ],
)
def test_a_reference_is_replaced_by_its_definition(parameter, expected):
    schema = {"type": "object", "properties": {"x": parameter}, "$defs": DEFINITIONS}
    before = copy.deepcopy(schema)
    assert inline_refs(schema) == {"type": "object", "properties": {"x": expected}}
    assert schema == before


def test_definitions_that_double_at_each_level_stay_small():
    levels = {str(n): {"anyOf": [{"$ref": f"#/$defs/{n + 1}"}] * 2} for n in range(40)}
    inlined = json.dumps(inline_refs({"$ref": "#/$defs/0", "$defs": levels}))
    assert "$ref" not in inlined
    assert inlined.count("anyOf") <= MOST_INLINED
