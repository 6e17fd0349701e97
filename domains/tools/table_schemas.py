"""Input schemas of the table tools, in our own plain form and in the benchmark's exact one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from domains.tools.signature import Schema

REQUIRED: Any = object()


def of_type(name: str) -> Schema:
    return {"type": name}


def any_of(*options: str | Schema) -> Schema:
    return {"anyOf": [of_type(o) if isinstance(o, str) else o for o in options]}


def list_of(item: str | Schema) -> Schema:
    return {"items": of_type(item) if isinstance(item, str) else item, "type": "array"}


def choice(values: Sequence[str]) -> Schema:
    return {"enum": list(values), "type": "string"}


@dataclass(frozen=True)
class Argument:
    name: str
    description: str
    schema: Schema
    default: Any = REQUIRED
    published: Schema | None = None  # where the benchmark's schema is not `schema`
    definition: str | None = None  # the benchmark puts its enums under $defs, by this name


def native_schema(arguments: Sequence[Argument], fixed: Mapping[str, Any]) -> Schema:
    """No $ref, type lists or boolean schemas, which some model APIs refuse."""
    shown = [argument for argument in arguments if argument.name not in fixed]
    properties = {a.name: {**a.schema, **_default(a), "description": a.description} for a in shown}
    required = [argument.name for argument in shown if argument.default is REQUIRED]
    return {"type": "object", "properties": properties, "required": required}


def published_schema(arguments: Sequence[Argument], fixed: Mapping[str, Any], title: str) -> Schema:
    definitions, properties = {}, {}
    for argument in arguments:
        name = argument.name
        titled = {"title": name.replace("_", " ").title(), "description": argument.description}
        if name in fixed:
            constant = {"const": fixed[name], "default": fixed[name]}
            properties[name] = {**constant, **titled, "type": argument.schema["type"]}
        elif argument.definition:
            definitions[argument.definition] = {**argument.schema, "title": argument.definition}
            reference = f"#/$defs/{argument.definition}"
            properties[name] = {"$ref": reference, "description": argument.description}
        elif name.startswith("data_label"):
            properties[name] = {**argument.schema, "description": argument.description}
        else:
            properties[name] = {**(argument.published or argument.schema), **_default(argument)}
            properties[name] |= titled
    required = [a.name for a in arguments if a.default is REQUIRED and a.name not in fixed]
    return {
        **({"$defs": definitions} if definitions else {}),
        **({"additionalProperties": False, "required": required} if required else {}),
        "properties": properties,
        "title": title,
        "type": "object",
    }


def _default(argument: Argument) -> Schema:
    return {} if argument.default is REQUIRED else {"default": argument.default}
