"""Each operation of the table tools: its arguments, and how a call runs."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from domains.errors import invalid_value
from domains.limits import cut_notice, take_rows
from domains.sqlite import operations as tables
from domains.sqlite.table import Table
from domains.tools.tool import Schema
from domains.tools.workspace import Output, Workspace

REQUIRED: Any = object()
Arguments = dict[str, Any]
Operand = float | list[float | None]

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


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


@dataclass(frozen=True)
class Operation:
    name: str
    title: str  # of the published schema
    arguments: tuple[Argument, ...]
    run: Callable[[Workspace, Arguments], Output]
    unlisted: Mapping[str, Schema] = field(default_factory=dict)  # see `Signature`


def _input(workspace: Workspace, arguments: Arguments, *, key_optional: bool = False) -> Table:
    """Take the handle out of the arguments, and give its table once the columns are checked."""
    key = arguments.get("key_name", "")
    names = [key] if isinstance(key, str) else key
    if not names:
        raise invalid_value("key_name names no column.")
    return workspace.table(arguments.pop("data_label"), [] if key_optional and not key else names)


def _get_data(workspace: Workspace, arguments: Arguments) -> Output:
    reset = bool(arguments.get("reset_handles"))
    return workspace.get_data(arguments["tool_universe_id"], reset_handles=reset)


def _filter(workspace: Workspace, arguments: Arguments) -> Output:
    table = _input(workspace, arguments)
    return workspace.store("filtered", tables.filter_rows(table, **arguments))


def _sort(workspace: Workspace, arguments: Arguments) -> Output:
    table = _input(workspace, arguments, key_optional=True)
    return workspace.store("sorted", tables.sort_rows(table, **arguments))


def _aggregate(workspace: Workspace, arguments: Arguments) -> Output:
    return Output(tables.aggregate(_input(workspace, arguments, key_optional=True), **arguments))


def _retrieve(workspace: Workspace, arguments: Arguments) -> Output:
    table = _input(workspace, arguments)
    return workspace.store("retrieved", tables.retrieve(table, **arguments), python_types=True)


def _transform(workspace: Workspace, arguments: Arguments) -> Output:
    table = _input(workspace, arguments)
    return workspace.store("transformed", tables.transform(table, **arguments), python_types=True)


def _transform_as(kind: str, **renamed: str) -> Callable[[Workspace, Arguments], Output]:
    """SEL spells out as arguments what SLOT passes in `operation_args`."""

    def run(workspace: Workspace, arguments: Arguments) -> Output:
        settings = {setting: arguments.pop(name) for name, setting in renamed.items()}
        arguments |= {"operation_type": kind, "operation_args": settings}
        return _transform(workspace, arguments)

    return run


def _concatenate(workspace: Workspace, arguments: Arguments) -> Output:
    first, second = (workspace.table(arguments[f"data_label_{n}"]) for n in (1, 2))
    return workspace.store("concatenated", tables.concatenate(first, second))


def _get_column(workspace: Workspace, arguments: Arguments) -> Output:
    table = _input(workspace, arguments)
    limit = table.count if arguments.get("n") is None else min(int(arguments["n"]), table.count)
    rows = table.rows([arguments["key_name"]], limit=limit)
    taken, cut = take_rows(rows, workspace.limits.result_characters)
    values = [value for (value,) in taken]
    return Output({"values": values, **cut_notice(len(values))} if cut else values, cut=cut)


def _read_rows(workspace: Workspace, arguments: Arguments) -> Output:
    table = workspace.table(arguments["data_label"])
    offset, limit = (min(arguments[name], table.count) for name in ("offset", "limit"))
    rows, cut = take_rows(
        table.rows(limit=limit, offset=offset), workspace.limits.result_characters
    )
    page = {"columns": list(table.columns), "rows": rows, "num_records": table.count}
    return Output({**page, "offset": offset, **(cut_notice(len(rows)) if cut else {})}, cut=cut)


def _plain(function: Callable[..., Any]) -> Callable[[Workspace, Arguments], Output]:
    """For an operation that takes plain values instead of a handle."""
    return lambda workspace, arguments: Output(function(**arguments))


def _calculate(input_1: Operand, input_2: Operand, operation: str) -> Any:
    """Lists work by position, and a single number is repeated. An undefined result is null."""
    if not isinstance(input_1, list) and not isinstance(input_2, list):
        return _apply(operation, input_1, input_2)
    left = input_1 if isinstance(input_1, list) else [input_1]
    right = input_2 if isinstance(input_2, list) else [input_2]
    if len(left) == 1:
        left = left * len(right)
    elif len(right) == 1:
        right = right * len(left)
    elif len(left) != len(right):
        raise invalid_value(
            f"the lists have {len(left)} and {len(right)} items.",
            "Give lists of one length, or a single number.",
        )
    results = [_apply(operation, a, b) for a, b in zip(left, right, strict=True)]
    if all(isinstance(result, int) for result in results):
        return results
    return [None if result is None else float(result) for result in results]


def _unique_values(unique_array: list[Any]) -> list[Any]:
    if any(isinstance(item, list | dict) for item in unique_array):
        raise invalid_value("unique_array holds a list or an object.", "Give a flat list.")
    return list(dict.fromkeys(unique_array))


def _truncate(truncate_array: list[Any] | dict[str, list[Any]], n: int) -> Any:
    if isinstance(truncate_array, dict):
        return {name: values[:n] for name, values in truncate_array.items()}
    return truncate_array[:n]


def _apply(operation: str, left: float | None, right: float | None) -> Any:
    if left is None or right is None:
        return None
    try:
        result = _ARITHMETIC[operation](left, right)
        return result if math.isfinite(result) else None
    except (ZeroDivisionError, OverflowError):
        return None


_STRING, _INTEGER, _BOOLEAN = of_type("string"), of_type("integer"), of_type("boolean")
_COUNT = {"minimum": 0, "type": "integer"}
_CELL = any_of("string", "number", "boolean", "null")

_HANDLE = Argument("data_label", "The handle of a table, from an earlier result.", _STRING)
_KEY = Argument("key_name", "A column of that table, spelled as in its preview.", _STRING)
_OPTIONAL_KEY = replace(_KEY, default="")
_DISTINCT = Argument("distinct", "Keep only the first of equal values.", _BOOLEAN, False)
_LIMIT = Argument("limit", "Use only the first rows, this many; -1 uses all.", _INTEGER, -1)
_OPERAND = Argument(
    "input_1",
    "A number, or a list of numbers.",
    any_of("number", list_of(any_of("number", "null"))),
    published=any_of(
        "integer",
        "number",
        list_of(any_of("integer", "number", "null")),
        list_of("integer"),
        list_of("number"),
    ),
)
_START = Argument("start_index", "From 0; a negative one counts from the end.", _INTEGER)
_END = Argument("end_index", "The first position left out.", _INTEGER)

GET_DATA = Operation(
    "get_data",
    "GetDataInput",
    (
        Argument(
            "tool_universe_id",
            "The task's universe id. Leave it out for the current one.",
            any_of("string", "null"),
            None,
        ),
    ),
    _get_data,
    # A later revision of the benchmark's harness sends it, and the listed schema is pinned.
    unlisted={"reset_handles": any_of("boolean", "null")},
)
FILTER = Operation(
    "filter",
    "FilterDataInput",
    (
        _HANDLE,
        _KEY,
        Argument(
            "value",
            "What to compare with. Text is case-sensitive, except for contains.",
            any_of("string", "number", "null"),
            published=any_of("string", "number", "integer", "null"),
        ),
        Argument(
            "condition", "How to compare.", choice(tables.CONDITIONS), definition="FilterCondition"
        ),
    ),
    _filter,
)
SORT = Operation(
    "sort",
    "SortDataInput",
    (
        _HANDLE,
        _OPTIONAL_KEY,
        Argument("ascending", "True puts the smallest first.", _BOOLEAN, False),
        Argument(
            "ranking_array",
            "Sort by these numbers, one for each row, instead of by a column.",
            any_of(list_of("number"), "null"),
            None,
            published=any_of(list_of("number"), list_of("integer"), "null"),
        ),
    ),
    _sort,
)
AGGREGATE = Operation(
    "aggregate",
    "AggregateDataInput",
    (
        _HANDLE,
        _OPTIONAL_KEY,
        Argument(
            "aggregation_operation",
            "What to compute. count includes nulls; argmin and argmax give a position from 0.",
            choice(tables.AGGREGATIONS),
            definition="AggregationOperation",
        ),
        _DISTINCT,
        _LIMIT,
    ),
    _aggregate,
)
RETRIEVE = Operation(
    "retrieve",
    "RetrieveDataInput",
    (
        _HANDLE,
        Argument("key_name", "A column, or a list of them.", any_of("string", list_of("string"))),
        _DISTINCT,
        _LIMIT,
    ),
    _retrieve,
)
TRANSFORM = Operation(
    "transform",
    "TransformDataInput",
    (
        _HANDLE,
        _KEY,
        Argument(
            "operation_type",
            "What to do to each value.",
            choice(tables.TRANSFORMS),
            definition="TransformOperation",
        ),
        Argument(
            "operation_args",
            'For substring, {"start_index": 0, "end_index": 4}; for datetime, {"pattern": "%Y"} '
            "(or %m or %d).",
            any_of("object", "null"),
            None,
            published=any_of({"additionalProperties": True, "type": "object"}, "null"),
        ),
    ),
    _transform,
)
SUBSTRING = Operation(
    "transform",
    "TransformDataToSubstringInput",
    (_HANDLE, _KEY, _START, _END),
    _transform_as("substring", start_index="start_index", end_index="end_index"),
)
ABSOLUTE_VALUE = Operation(
    "transform", "TransformDataToAbsoluteValueInput", (_HANDLE, _KEY), _transform_as("abs")
)
DATE_PART = Operation(
    "transform",
    "TransformDataToDatetimePartInput",
    (_HANDLE, _KEY, Argument("datetime_pattern", "%Y (year), %m (month) or %d (day).", _STRING)),
    _transform_as("datetime", datetime_pattern="pattern"),
)
CONCATENATE = Operation(
    "concatenate",
    "ConcatenateDataInput",
    (replace(_HANDLE, name="data_label_1"), replace(_HANDLE, name="data_label_2")),
    _concatenate,
)
CALCULATE = Operation(
    "calculate",
    "CalculatorInput",
    (
        _OPERAND,
        replace(_OPERAND, name="input_2"),
        Argument(
            "operation",
            "Applied as input_1 <operation> input_2.",
            choice(list(_ARITHMETIC)),
            definition="CalculatorOperation",
        ),
    ),
    _plain(_calculate),
)
UNIQUE = Operation(
    "unique",
    "SelectUniqueDataInput",
    (Argument("unique_array", "The values, not a handle.", list_of(_CELL), published=list_of({})),),
    _plain(_unique_values),
)
TRUNCATE = Operation(
    "truncate",
    "TruncateInput",
    (
        Argument(
            "truncate_array",
            "A list, or an object of lists; not a handle.",
            any_of(list_of(_CELL), {"additionalProperties": list_of(_CELL), "type": "object"}),
            published=any_of({"additionalProperties": list_of({}), "type": "object"}, list_of({})),
        ),
        Argument("n", "How many items to keep.", _COUNT),
    ),
    _plain(_truncate),
)
PUBLISHED_GETTER = Operation("get_column", "GetterInput", (_HANDLE,), _get_column)
GETTER = replace(
    PUBLISHED_GETTER,
    arguments=(
        _HANDLE,
        Argument("n", "Only the first values, this many.", any_of(_COUNT, "null"), None),
    ),
)
READ_ROWS = Operation(
    "read_rows",
    "ReadRowsInput",
    (
        _HANDLE,
        Argument("offset", "How many rows to skip.", _COUNT, 0),
        Argument("limit", "How many rows to read.", _COUNT, 50),
    ),
    _read_rows,
)
