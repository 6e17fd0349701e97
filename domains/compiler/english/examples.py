"""Describe a parameter, with an example of its format that gives no task away."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, permutations
from typing import Any

from sqlglot import exp

from domains.compiler.english.phrases import Phrases, Unsure, has_only
from domains.compiler.labels import date_part
from domains.compiler.literals import Input, Value
from domains.compiler.query import Query
from domains.compiler.schema import FEW_VALUES, Schema, SchemaColumn
from domains.compiler.scope import Node
from domains.compiler.soundness import CHANGING
from domains.compiler.words import adds_words, listed, spaced
from domains.errors import ToolError
from domains.sqlite.database import quote
from domains.values import mentions

_LIKE_PATTERN = "A pattern for {}, where % is any text and _ is one character"
_ROLES = {
    "!=": "{}, to leave out",
    ">": "Lower bound (excluded) for {}",
    ">=": "Lower bound (included) for {}",
    "<": "Upper bound (excluded) for {}",
    "<=": "Upper bound (included) for {}",
    "contains": "Text to find anywhere in {}",
    "prefix": "The start of {}",
    "suffix": "The end of {}",
    "like": "{}, in any letter case",
    "pattern": _LIKE_PATTERN,
    "wildcards": _LIKE_PATTERN,
    "glob": "A pattern for {}, where * is any text and ? is one character",
}
_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?([ T]\d\d:\d\d(:\d\d)?(\.0+)?)?")
_NUMBERED = ("year", "month", "day", "hour")  # the date parts that a cast leaves whole
_PLACEHOLDERS = (0, "0", "N/A", "NA", "None", "Unknown", "unknown", "null")


def describe_parameters(
    query: Query,
    schema: Schema,
    secrets: Sequence[Any],
    used_values: Mapping[SchemaColumn, list[Any]],
) -> tuple[dict[str, str], dict[str, Value]]:
    """Each parameter's description, and the examples in them.

    `secrets` may not be shown. Other questions' `used_values` stand in for missing rows.
    """
    formats: dict[str, str] = {}
    shown: dict[str, Value] = {}
    for name, found in query.parameters.items():
        real = list(
            dict.fromkeys(_in_own_format(found, _real_values(found, query, schema, used_values)))
        )
        safe = (c for c in real if not _gives_away(c, secrets))
        examples = list(islice(safe, 5))
        if 1 < len(real) <= FEW_VALUES and _needs_every_value(real, examples):
            formats[name] = f"Such as {listed([repr(value) for value in sorted(real)], 'or')}"
        elif examples:
            # A placeholder shows no format, and a second bound should not repeat the first.
            used = list(shown.values())
            shown[name] = min(examples, key=lambda v: (v in _PLACEHOLDERS, v in used))
        else:
            formats[name] = _format_of(str(found.value))
    _put_bounds_in_order(shown, query)
    texts = {}
    for name, found in query.parameters.items():
        if found.list and name in shown:
            formats[name] = f"Example: {json.dumps([shown.pop(name)], ensure_ascii=False)}"
        example = formats.get(name) or f"Example: {shown[name]!r}"
        sentences = [*_meaning(found, query, schema), example]
        texts[name] = " ".join(f"{sentence[0].upper()}{sentence[1:]}." for sentence in sentences)
    return texts, shown


def _needs_every_value(real: list[Value], safe: list[Value]) -> bool:
    """Naming them all favours no task. One code, such as 'N', does not tell an agent the others."""
    are_codes = all(isinstance(value, str) and len(value) == 1 for value in real)
    return are_codes or not any(value not in _PLACEHOLDERS for value in safe)


def _put_bounds_in_order(shown: dict[str, Value], query: Query) -> None:
    for low, high in permutations(shown, 2):
        lower, upper = query.parameters[low], query.parameters[high]
        is_range = lower.test[0] + upper.test[0] == "><" and lower.operand == upper.operand
        if is_range and (lower.type == "string") == (upper.type == "string"):
            shown[low], shown[high] = sorted((shown[low], shown[high]))


def _meaning(found: Input, query: Query, schema: Schema) -> list[str]:
    if found.operand is None:
        return ["How many rows to return"]
    operand = _compared(found.operand, query, schema)
    text = _ROLES.get(found.test, "{}").format(
        f"a list of values for {operand}" if found.list else operand
    )
    call = found.node.parent
    if isinstance(call, exp.Date | exp.Anonymous):
        parts: list[Node] = list(call.iter_expressions())
        steps = [repr(n.name) for n in parts[parts.index(found.node) + 1 :] if n.is_string]
        text += f", after the tool has changed it by {listed(steps)}" if steps else ""
    field = query.scope.field(found.operand)
    if field is None:
        return [text]
    if adds_words(field.column.meaning, f"{text} {field.column.table}"):
        text += f" ({field.column.meaning})"
    notes = [field.column.values_note]
    is_day = found.test in ("<=", ">") and re.fullmatch(r"\d{4}-\d\d-\d\d", str(found.value))
    if is_day and any(re.match(r".{10}[ T]\d", str(v)) for v in schema.samples(field.column)):
        notes.append("A date with no time counts as earlier than every time of that day")
    return [text, *filter(None, notes)]


def _compared(operand: Node, query: Query, schema: Schema) -> str:
    """What a parameter is compared with. Where English is unsure, the columns that it comes of."""
    phrases, node = Phrases(query, schema), operand.unnest()
    while isinstance(node, exp.Collate):
        node = node.this.unnest()
    if isinstance(node, exp.Cast) and date_part(node.this, query.scope) in _NUMBERED:
        node = node.this
    with suppress(Unsure, ToolError):
        if isinstance(node, exp.Date) and has_only(node, "this"):
            return f"the date of {phrases.value(node.this)}"
        if not isinstance(node, exp.DPipe):
            return phrases.value(node)
        parts = ["a space" if p.name == " " else phrases.value(p) for p in node.flatten()]
        return f"the text made of {listed(parts)}"
    columns = list(dict.fromkeys(map(phrases.column, query.scope.fields_in(operand))))
    if not columns and isinstance(node, exp.Column):  # a subquery's own name for its result
        return f"the {spaced(node.name)}"
    return f"a value worked out from the {listed(columns or ['rows'])}"


def _in_own_format(found: Input, values: list[Any]) -> Iterator[Value]:
    own = found.value
    is_date = isinstance(own, str) and _DATE.fullmatch(own)
    for value in values:
        if isinstance(own, str):
            value = _part_of(str(value), found)
            if is_date and _DATE.fullmatch(value) and found.test != "=":
                value = value[: len(own)]  # a bound such as '2012-01-01' on a timestamp
            if re.search(r"[^\W_]", value) and (not is_date or len(value) == len(own)):
                yield value
        elif isinstance(value, int | float) and (found.type == "number" or value % 1 == 0):
            yield int(value) if value % 1 == 0 else round(value, 4)


def _real_values(
    found: Input, query: Query, schema: Schema, used_values: Mapping[SchemaColumn, list[Any]]
) -> list[Any]:
    if found.operand is None:
        return []
    if field := query.scope.field(found.operand):
        return [*schema.samples(field.column), *used_values.get(field.column, [])]
    operand, scope = found.operand.unnest(), query.scope
    fields = scope.fields_in(operand)
    if (
        len({field.relation for field in fields}) == 1
        and all(map(scope.field, operand.find_all(exp.Column)))
        and not operand.find(exp.AggFunc, exp.Select, exp.Window)
        and not CHANGING.search(operand.sql("sqlite"))
    ):
        plain = operand.copy()
        for node, copy in list(zip(operand.walk(), plain.walk(), strict=True)):
            if isinstance(node, exp.Column) and (field := scope.field(node)):
                copy.replace(exp.var(quote(field.column.name)))
        return schema.sample(plain.sql("sqlite"), fields[0].column.table)
    if len(fields) == 1 and _DATE.fullmatch(str(found.value)):
        dates = (str(value) for value in schema.samples(fields[0].column))
        return [date[: len(str(found.value))] for date in dates if _DATE.match(date)]
    return []


def _part_of(value: str, found: Input) -> str:
    """As much of a whole value as a search for part of one would give."""
    own = str(found.value)
    if found.test in ("pattern", "wildcards", "glob"):
        return value[:3] + ("*" if found.test == "glob" else "%")
    if found.test not in ("contains", "prefix", "suffix"):
        return value
    if not re.search(r"[^\W\d_]{2}", own) or (" " not in value and len(value) > len(own) + 8):
        return value[-len(own) :] if found.test == "suffix" else value[: len(own)]
    words = value.split() or [""]
    return {"prefix": words[0], "suffix": words[-1]}.get(found.test, max(words, key=len))


def _gives_away(example: Value, secrets: Sequence[Any]) -> bool:
    text = str(example)
    return any(
        example == secret or (str(secret).lower() in text.lower() and mentions(text, secret))
        for secret in secrets
    )


def _format_of(value: str) -> str:
    """For when every value known is some task's own."""
    if re.fullmatch(r"-?[\d.]+", value):
        return "A number"
    if _DATE.fullmatch(value):
        pattern = "YYYY-MM-DD hh:mm:ss"
        return (
            f"Written as {pattern[: len(value)].replace(' ', value[10:11])}{value[len(pattern) :]}"
        )
    if not re.search(r"[^\W\d_]", value) and re.search(r"\d", value):
        return "Written as " + re.sub(r"\d", "9", value) + ", with any digit for each 9"
    if len(value) == 1:
        return "One capital letter" if value.isupper() else "One character"
    if value.isupper():
        return "Text in capitals"
    return "Text in lower case" if value.islower() else "Text as stored, with its capitals"
