"""SLOT and SEL: two sets of names over the same operations. SEL moves a choice into the name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, get_args

from domains.errors import ToolError
from domains.model import Vocabulary
from domains.sqlite.operations import AGGREGATIONS, CONDITIONS
from domains.sqlite.universe import universe_columns
from domains.tools import table_tools as op
from domains.tools.table_tools import REQUIRED, Argument
from domains.tools.tool import Family, Schema, Tool
from domains.tools.workspace import Workspace

LONGEST_NATIVE_NAME = 48  # leaves room for a client's prefix within 64 characters

_NEW_TABLE = "Returns a new table's handle and preview."
_CONDITION_TEXTS = {
    "equal_to": "equals a value (null finds the nulls)",
    "not_equal_to": "differs from a value (nulls are kept)",
    "greater_than": "is greater than a value",
    "less_than": "is less than a value",
    "greater_than_equal_to": "is at least a value",
    "less_than_equal_to": "is at most a value",
    "contains": "contains a piece of text, in any letter case",
    "like": "fits a case-sensitive pattern, where % is any text and _ is one character",
}
_AGGREGATION_TEXTS = {
    "min": "Find the smallest number in a column.",
    "max": "Find the largest number in a column.",
    "sum": "Add up the numbers in a column.",
    "mean": "Average the numbers in a column.",
    "count": "Count a table's rows, or with distinct the different values in a column.",
    "std": "Find the population standard deviation of a column.",
    "argmin": "Find the position, from 0, of a column's smallest value.",
    "argmax": "Find the position, from 0, of a column's largest value.",
}

Spec = tuple[str, op.Operation, str, dict[str, Any]]

_CALCULATOR: Spec = (
    "Calculator",
    op.CALCULATE,
    "Add, subtract, multiply or divide two numbers, or two lists position by position.",
    {},
)
_CONCATENATE: Spec = (
    "concatenate_data",
    op.CONCATENATE,
    f"Append the rows of a second table with the same columns. {_NEW_TABLE}",
    {},
)
_UNIQUE: Spec = ("select_unique_values", op.UNIQUE, "Remove repeats from a list of values.", {})
_READ_ROWS: Spec = ("read_rows", op.READ_ROWS, "Read a table's rows, past its preview.", {})
_GET_DATA: Spec = (
    "get_data",
    op.GET_DATA,
    "Open the task's starting table; call this first. Returns its handle, row count, "
    "column names and the first three values of each.",
    {},
)
_SLOT: list[Spec] = [
    ("aggregate_data", op.AGGREGATE, "Reduce a column of a table to one number.", {}),
    _CALCULATOR,
    _CONCATENATE,
    ("filter_data", op.FILTER, f"Keep the rows whose column meets a condition. {_NEW_TABLE}", {}),
    ("retrieve_data", op.RETRIEVE, f"Keep only some columns of a table. {_NEW_TABLE}", {}),
    _UNIQUE,
    ("sort_data", op.SORT, f"Sort a table, by default largest first. {_NEW_TABLE}", {}),
    ("transform_data", op.TRANSFORM, f"Change every value of one column. {_NEW_TABLE}", {}),
]
_SEL: list[Spec] = [
    _CALCULATOR,
    _CONCATENATE,
    _UNIQUE,
    *(
        (
            f"transform_data_to_{name}",
            operation,
            f"Replace {what}. {_NEW_TABLE}",
            {"operation_type": kind},
        )
        for name, kind, operation, what in (
            ("substring", "substring", op.SUBSTRING, "a column's text with a slice of it"),
            ("absolute_value", "abs", op.ABSOLUTE_VALUE, "a column's numbers with their size"),
            (
                "datetime_part",
                "datetime",
                op.DATE_PART,
                "a column's dates with a year, month or day",
            ),
        )
    ),
    ("truncate", op.TRUNCATE, "Keep the first items of a list.", {}),
    *(
        (
            f"select_data_{condition}",
            op.FILTER,
            f"Keep the rows whose column {_CONDITION_TEXTS[condition]}. {_NEW_TABLE}",
            {"condition": condition},
        )
        for condition in CONDITIONS
    ),
    ("sort_data_ascending", op.SORT, f"Sort, smallest first. {_NEW_TABLE}", {"ascending": True}),
    ("sort_data_descending", op.SORT, f"Sort, largest first. {_NEW_TABLE}", {"ascending": False}),
    *(
        (
            f"compute_data_{name}",
            op.AGGREGATE,
            _AGGREGATION_TEXTS[name],
            {"aggregation_operation": name, "limit": -1},
        )
        for name in AGGREGATIONS
    ),
]

SLOT_NAMES = frozenset(spec[0] for spec in _SLOT)
SEL_NAMES = frozenset(spec[0] for spec in _SEL)
TABLE_TOOL_NAMES = SLOT_NAMES | SEL_NAMES | {_READ_ROWS[0], _GET_DATA[0]}


def universe_tools(family: Family, workspace: Workspace) -> list[Tool]:
    """The universe's vocabulary, or outside any capability both. SEL's getters come first."""
    universe, published = workspace.universe, workspace.pack.published
    if universe is None:
        return []
    vocabularies = get_args(Vocabulary) if workspace.capability is None else [universe.vocabulary]
    tools: list[Tool] = []
    if "sel" in vocabularies:
        with suppress(ToolError):  # the other tools must still be listed; get_data gives the cause
            columns = universe_columns(workspace.database(), universe)
            for column, name in getter_names(columns, published=published).items():
                tools.append(getter(family, name, column, published=published))
    for vocabulary in vocabularies:
        tools += vocabulary_tools(family, vocabulary, published=published)
    return tools


@cache
def vocabulary_tools(
    family: Family, vocabulary: Vocabulary, *, published: bool
) -> tuple[Tool, ...]:
    """A vocabulary's tools in listed order, without the getters."""
    specs = [*(_SLOT if vocabulary == "slot" else _SEL), *([] if published else [_READ_ROWS])]
    return tuple(_tool(family, *spec, published=published) for spec in (*specs, _GET_DATA))


def getter_names(columns: Iterable[str], *, published: bool) -> dict[str, str]:
    """The SEL getter of each column of a universe."""
    if published:
        return {column: f"get_{column}s" for column in columns}
    names: dict[str, str] = {}
    for position, column in enumerate(columns, 1):
        # Model APIs take only these characters in a tool's name.
        name = "get_" + (re.sub(r"[^A-Za-z0-9_]+", "", column).rstrip("_") or "column")
        name = name[:LONGEST_NATIVE_NAME]
        while name in TABLE_TOOL_NAMES or name in names.values():
            name = f"{name[: LONGEST_NATIVE_NAME - 5]}_{position}"
            position += 1
        names[column] = name
    return names


@lru_cache(maxsize=2048)
def getter(family: Family, name: str, column: str, *, published: bool) -> Tool:
    operation = op.PUBLISHED_GETTER if published else op.GETTER
    description = f"Read the values of the column {column!r} from a table, as a list."
    return _tool(family, name, operation, description, {"key_name": column}, published=published)


def _tool(
    family: Family,
    name: str,
    operation: op.Operation,
    description: str,
    fixed: dict[str, Any],
    *,
    published: bool,
) -> Tool:
    if published:
        schema = _published_schema(operation.arguments, fixed, operation.title)
    else:
        schema = _native_schema(operation.arguments, fixed)
    ignores_unknown = published and "additionalProperties" not in schema
    return Tool(
        name,
        description,
        schema,
        family,
        operation.run,
        operation.name,
        fixed=fixed,
        unlisted=operation.unlisted,
        ignores_unknown=ignores_unknown,
    )


def _native_schema(arguments: Sequence[Argument], fixed: Mapping[str, Any]) -> Schema:
    """No $ref, type lists or boolean schemas, which some model APIs refuse."""
    shown = [argument for argument in arguments if argument.name not in fixed]
    properties = {a.name: {**a.schema, **_default(a), "description": a.description} for a in shown}
    required = [argument.name for argument in shown if argument.default is REQUIRED]
    return {"type": "object", "properties": properties, "required": required}


def _published_schema(
    arguments: Sequence[Argument], fixed: Mapping[str, Any], title: str
) -> Schema:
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
