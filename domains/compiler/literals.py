"""Find the literals of a query that are its inputs, as opposed to part of its structure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp

from domains.compiler.scope import Node, Scope
from domains.sources.dialects import CLOCKS

Value = str | int | float
ValueType = Literal["string", "integer", "number"]

COMPARISONS: dict[type[Node], str] = {
    exp.EQ: "=",
    exp.NEQ: "!=",
    exp.GT: ">",
    exp.GTE: ">=",
    exp.LT: "<",
    exp.LTE: "<=",
}
MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}

_WRAPPERS = (
    exp.Paren,
    exp.Lower,
    exp.Upper,
    exp.Date,
    exp.Anonymous,
    exp.Cast,
    exp.DPipe,
    exp.Collate,
)
_AFFIXES = {("%", "%"): "contains", ("", "%"): "prefix", ("%", ""): "suffix", ("", ""): "like"}


@dataclass(frozen=True, eq=False)
class Input:
    node: Node
    span: tuple[int, int]  # in the query's text
    value: Value
    type: ValueType
    operand: Node | None  # what it is compared with; None for a LIMIT
    test: str  # a comparison, "limit", or a kind of text search
    template: str = "{}"  # the SQL that takes the literal's place
    list: Node | None = None  # the IN, if all its values are one parameter


def find_inputs(text: str, tree: Node, scope: Scope) -> list[Input]:
    found = []
    for node, operand, test in _compared_literals(tree, scope):
        value, span = literal_value(node), _span(text, node)
        if value is None or span is None or value in ("", "now", "%"):
            continue
        template = "{}"
        if test == "pattern":
            value, test, template = split_pattern(str(value))
        value, value_type = _typed(value, operand, test, scope)
        found.append(Input(node, span, value, value_type, operand, test, template))
    return sorted(found, key=lambda found: found.span)


def with_lists(inputs: list[Input]) -> list[Input]:
    """Mark the values of each IN that holds several inputs of one kind, and nothing else."""
    is_text = {id(found.node): found.type == "string" for found in inputs}

    def is_list(node: Node | None) -> bool:
        items = node.expressions if isinstance(node, exp.In) else []
        return len(items) > 1 and {is_text.get(id(item)) for item in items} in ({True}, {False})

    return [replace(f, list=f.node.parent) if is_list(f.node.parent) else f for f in inputs]


def literal_value(node: Node) -> Value | None:
    if isinstance(node, exp.Neg):
        value = literal_value(node.this)
        return -value if isinstance(value, int | float) else None
    if not isinstance(node, exp.Literal):
        return None
    return node.name if node.is_string else _number(node.name)


def split_pattern(pattern: str) -> tuple[str, str, str]:
    """A LIKE pattern as the text to look for, where to look, and the SQL that rebuilds it."""
    parts = re.fullmatch(r"(%?)([^%]+)(%?)", pattern)
    if not parts or "__" in pattern:
        return pattern, "pattern", "{}"
    before, text, after = parts.groups()
    template = " || ".join(["'%'"] * len(before) + ["{}"] + ["'%'"] * len(after))
    return text, _AFFIXES[before, after], f"({template})"


def _compared_literals(tree: Node, scope: Scope) -> Iterator[tuple[Node, Node | None, str]]:
    for node in tree.walk():
        for side, operand, test in _comparisons(node):
            # "a - b > 0" and "instr(a, b) > 0" ask a question of their own, with no input.
            is_sign_test = (
                isinstance(operand.unnest(), exp.Sub | exp.StrPosition) and side.name == "0"
            )
            if operand.find(exp.Column, exp.Star) and not is_sign_test:
                yield from ((literal, operand, test) for literal in _literals(side))
        if isinstance(node, exp.Limit) and node.parent and not node.parent.args.get("offset"):
            count = literal_value(node.expression)
            if isinstance(count, int) and count > 1:
                yield node.expression, None, "limit"


def _comparisons(node: Node) -> Iterator[tuple[Node, Node, str]]:
    """Each side that may be an input, what it is compared with, and how."""
    negated = isinstance(node.parent, exp.Not)
    if isinstance(node, exp.EQ) and isinstance(node.this, exp.Tuple):
        pairs = zip(node.expression.expressions, node.this.expressions, strict=False)
        yield from ((side, operand, "=") for side, operand in pairs)
    elif test := COMPARISONS.get(type(node)):
        test = "!=" if negated and test == "=" else test
        yield node.expression, node.this, test
        yield node.this, node.expression, MIRRORED.get(test, test)
    elif isinstance(node, exp.Like | exp.Glob):
        plain = isinstance(node.expression, exp.Literal) and not isinstance(node.parent, exp.Escape)
        test = (
            "pattern" if plain else "contains" if node.expression.find(exp.DPipe) else "wildcards"
        )
        yield node.expression, node.this, "glob" if isinstance(node, exp.Glob) else test
    elif isinstance(node, exp.Between):
        yield node.args["low"], node.this, ">="
        yield node.args["high"], node.this, "<="
    elif isinstance(node, exp.In):
        yield from ((item, node.this, "!=" if negated else "=") for item in node.expressions)
    elif isinstance(node, exp.Is):
        yield node.expression, node.this, "!=" if negated else "="
    elif isinstance(node, exp.Case) and node.this:
        yield from ((branch.this, node.this, "=") for branch in node.args["ifs"])
    elif isinstance(node, exp.StrPosition) and isinstance(node.parent, exp.Predicate):
        yield node.args["substr"], node.this, "contains"


def _literals(side: Node) -> list[Node]:
    """The side itself, or the one value inside a call such as date('2020-01-01', '+1 day')."""
    if isinstance(side, exp.Literal | exp.Neg):
        return [side]
    if not isinstance(side, _WRAPPERS) or side.find(exp.Column, exp.Select, *CLOCKS):
        return []
    inside = [n for n in side.find_all(exp.Literal, bfs=False) if n.name != "%"]
    if isinstance(side, exp.Anonymous) and side.name.lower() == "strftime":
        inside = inside[1:]  # its format comes first
    return (
        list(inside[:1]) if inside and (inside[0].is_string or side.unnest() is inside[0]) else []
    )


def _span(text: str, node: Node) -> tuple[int, int] | None:
    meta = (node.this if isinstance(node, exp.Neg) else node).meta
    if "start" not in meta:  # sqlglot loses the place of a number written as .5
        places = list(re.finditer(rf"(?<![\w.'-]){re.escape(node.name[1:])}\b", text))
        return places[0].span() if node.name.startswith("0.") and len(places) == 1 else None
    start = text.rindex("-", 0, meta["start"]) if isinstance(node, exp.Neg) else meta["start"]
    return start, meta["end"] + 1


def _typed(value: Value, operand: Node | None, test: str, scope: Scope) -> tuple[Value, ValueType]:
    """SQLite converts a literal to its column's type, so 2 and '2' are the same input."""
    field = scope.field(operand) if operand else None
    affinity = field.column.affinity if field and test in (*MIRRORED, "=", "!=") else None
    if affinity == "text" and isinstance(value, int):
        value = str(value)
    elif affinity in ("integer", "real") and isinstance(value, str):
        number = _number(value)
        value = value if number is None else number
    if isinstance(value, str):
        return value, "string"
    computed = operand and operand.find(exp.Avg, exp.Div, exp.Sum, exp.Mul) and not field
    is_fractional = isinstance(value, float) or affinity == "real" or computed
    return value, "number" if is_fractional and abs(value) < 2**53 else "integer"


def _number(text: str) -> int | float | None:
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    return (
        float(text) if re.fullmatch(r"-?[0-9]*\.?[0-9]+\.?([eE][-+]?[0-9]{1,2})?", text) else None
    )
