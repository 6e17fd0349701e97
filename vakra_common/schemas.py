"""Write a JSON schema without `$ref`, which some model servers drop in silence."""

from typing import Any
from urllib.parse import unquote

# A few definitions that each use the next twice would otherwise fill the memory.
MOST_INLINED = 500

_DEFINITIONS = ("$defs", "definitions")
_DATA = ("const", "default", "enum", "example", "examples")
_SCHEMAS_BY_NAME = ("properties", "patternProperties", "dependentSchemas")


def inline_refs(schema: dict[str, Any]) -> dict[str, Any]:
    """A copy with each reference replaced by its definition. Keywords beside a reference win.

    A definition that is met inside itself, or past `MOST_INLINED`, gives only its type. A
    reference that leads nowhere in the schema allows any value.
    """
    inlined = 0

    def inline(node: Any, around: tuple[str, ...]) -> Any:
        nonlocal inlined
        if isinstance(node, list):
            return [inline(item, around) for item in node]
        if not isinstance(node, dict):
            return node
        copy: dict[str, Any] = {}
        if isinstance(reference := node.get("$ref"), str):
            definition = _follow(reference, schema)
            inlined += 1
            if reference not in around and inlined <= MOST_INLINED:
                copy = inline(definition, (*around, reference))
            elif "type" in definition:
                copy = {"type": definition["type"]}
        for keyword, value in node.items():
            if keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
                named = {name: inline(part, around) for name, part in value.items()}
                copy[keyword] = copy.get(keyword, {}) | named
            elif keyword not in ("$ref", *_DEFINITIONS):
                copy[keyword] = value if keyword in _DATA else inline(value, around)
        return copy

    return dict(inline(schema, ("#",)))


def _follow(reference: str, schema: dict[str, Any]) -> dict[str, Any]:
    start, *steps = unquote(reference).split("/")
    node: Any = schema if start == "#" else None
    for step in steps:
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        name = step.replace("~1", "/").replace("~0", "~")
        node = node.get(name) if isinstance(node, dict) else None
    return node if isinstance(node, dict) else {}
