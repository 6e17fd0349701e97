"""Say a query's values and conditions in English."""

import re
from collections.abc import Callable

from sqlglot import exp

from domains.compiler.labels import (
    AGGREGATE_WORDS,
    average_of,
    bare,
    branches,
    counted_noun,
    counted_rows,
    date_part,
    is_percentage,
    is_time,
    json_keys,
    label,
    slice_bounds,
)
from domains.compiler.literals import COMPARISONS, literal_value
from domains.compiler.query import Query
from domains.compiler.scope import Field, Node
from domains.compiler.words import listed, plural, spaced, with_unit

_VERBS = {
    "=": "is",
    "!=": "is not",
    ">": "is more than",
    ">=": "is at least",
    "<": "is less than",
    "<=": "is at most",
}
_TIME_VERBS = {">": "is after", ">=": "is not before", "<": "is before", "<=": "is not after"}
_PATTERN_VERBS = {
    "contains": ("contains", "does not contain"),
    "prefix": ("starts with", "does not start with"),
    "suffix": ("ends with", "does not end with"),
    "like": ("is, in any letter case,", "is not, in any letter case,"),
}
_OPERATORS: dict[type[Node], str] = {
    exp.Add: "plus",
    exp.Sub: "minus",
    exp.Mul: "times",
    exp.Div: "divided by",
    exp.Mod: "modulo",
    exp.DPipe: "followed by",
}
_FUNCTIONS: dict[type[Node], str] = {
    exp.Length: "the length of {}",
    exp.Abs: "the size of {}",
    exp.Lower: "{} in lower case",
    exp.Upper: "{} in upper case",
    exp.Round: "{}, rounded",
    exp.Date: "the date of {}",
    exp.GroupConcat: "a list of {}",
    exp.Neg: "minus {}",
    exp.Trim: "{}",
    exp.AtTimeZone: "{}",
    exp.Replace: "{}",
    exp.Coalesce: "{}",
    exp.Nullif: "{}",
    exp.Collate: "{}",
    exp.Escape: "{}",
}


def extreme(term: Node, query: Query) -> str:
    """How an ORDER BY term ranks: "highest", "fewest", "latest" and so on."""
    node = query.scope.term(term.find_ancestor(exp.Select) or term, term.this)
    found = query.scope.resolve(node)
    if isinstance(found, Node) and counted_rows(found):
        words = ("fewest", "most")
    else:
        words = (
            ("earliest", "latest") if is_time(label(node, query.scope)) else ("lowest", "highest")
        )
    return words[bool(term.args.get("desc"))]


class Phrases:
    def __init__(self, query: Query, subquery: Callable[[Node], str]) -> None:
        self._query = query
        self._scope = query.scope
        self._subquery = subquery

    def value(self, node: Node) -> str:
        found = self._scope.resolve(bare(node))
        if isinstance(found, Field):
            return f"the {with_unit(found.label)}"
        node = bare(found)
        if name := self._query.name_of(node):
            return f"`{name}`"
        if (value := literal_value(node)) is not None:
            return "the current time" if value == "now" else repr(value)
        if isinstance(node, exp.Subquery | exp.Query):
            text = self._subquery(node)
            return f"({text})" if re.search(r" where | given |,", text) else text
        if isinstance(node, exp.AggFunc) and (aggregate := self._aggregate(node)):
            return aggregate
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return f"whether {self.condition(node)}"
        if isinstance(node, exp.Case | exp.If):
            return self._choice(node)
        if part := date_part(node, self._scope):
            whole = self.value(node.this)
            return f"{whole} (without the time)" if part == "date" else f"the {part} of {whole}"
        if type(node) in _OPERATORS:
            return self._arithmetic(node)
        return self._function(node)

    def condition(self, node: Node, *, negated: bool = False) -> str:
        node = node.unnest()
        negated ^= bool(node.args.get("negate"))
        verb = "is not" if negated else "is"
        if isinstance(node, exp.Not):
            return self.condition(node.this, negated=not negated)
        if isinstance(node, exp.Escape):
            return self.condition(node.this, negated=negated)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return f"{self.value(node.this)} is {'known' if negated else 'missing'}"
        if isinstance(node, exp.Is):
            return f"{self.value(node.this)} {verb} {self.value(node.expression)}"
        if isinstance(node, exp.Between):
            low, high = (self.value(node.args[end]) for end in ("low", "high"))
            return f"{self.value(node.this)} {verb} between {low} and {high}"
        if isinstance(node, exp.In):
            inner = node.args.get("query")
            items = [self.value(item) for item in node.expressions] or ["anything"]
            among = f"among {self.value(inner)}" if inner else listed(items, "or")
            return f"{self.value(node.this)} {verb} {among}"
        if isinstance(node, exp.Like | exp.Glob):
            found = self._query.parameters.get(self._query.name_of(node.expression) or "")
            verbs = _PATTERN_VERBS.get(found.test if found else "", ("fits", "does not fit"))
            return f"{self.value(node.this)} {verbs[negated]} {self.value(node.expression)}"
        if isinstance(node, exp.Exists):
            rows = self._subquery(node.this)
            rows = f"({rows})" if " where " in rows else rows
            return f"there are {'no' if negated else 'some'} {rows}"
        if negated and isinstance(node, exp.EQ):
            return f"{self.value(node.this)} is not {self.value(node.expression)}"
        if negated:
            return f"it is not so that ({self.condition(node)})"
        if isinstance(node, exp.Connector):
            return f" {node.key} ".join(self._clause(part) for part in node.flatten())
        if test := COMPARISONS.get(type(node)):
            verbs_by_test = (
                _VERBS | _TIME_VERBS if is_time(label(node.this, self._scope)) else _VERBS
            )
            return f"{self.value(node.this)} {verbs_by_test[test]} {self.value(node.expression)}"
        describe = self._function if isinstance(node, exp.Predicate) else self.value
        return f"{describe(node)} is set"

    def rank(self, term: Node) -> str:
        word = extreme(term, self._query)
        text = self.value(self._scope.term(term.find_ancestor(exp.Select) or term, term.this))
        prefix = "the number of " if word in ("most", "fewest") else "the "
        return f"{word} {text.removeprefix(prefix)}"

    def _clause(self, node: Node) -> str:
        text = self.condition(node)
        return f"({text})" if isinstance(node.unnest(), exp.Connector) else text

    def all_of(self, parts: list[Node]) -> str:
        return (
            self.condition(parts[0]) if len(parts) == 1 else " and ".join(map(self._clause, parts))
        )

    def _aggregate(self, node: Node) -> str | None:
        argument = node.this
        is_distinct = isinstance(argument, exp.Distinct)
        argument = argument.expressions[0] if is_distinct else argument
        parts = branches(argument) if argument else None
        if parts and parts[2] and parts[2].name not in ("0", "NULL"):
            parts = None
        only = f" where {self.condition(parts[0])}" if parts else ""
        if counted_rows(node):
            if argument and isinstance(bare(argument), exp.Predicate):
                only = f" where {self.condition(bare(argument))}"
            noun = plural(counted_noun(node, self._scope))
            return f"the number of {'distinct ' if is_distinct else ''}{noun}{only}"
        if (word := AGGREGATE_WORDS.get(type(node))) and not node.expressions:
            inner = self.value(parts[1] if parts else argument).removeprefix("the ")
            inner = f"of (the {inner})" if type(bare(argument)) in _OPERATORS else inner
            inner = f"distinct {inner}" if is_distinct else inner
            return f"the {word} {inner.removeprefix(f'{word} ')}{only}"
        return None

    def _arithmetic(self, node: Node) -> str:
        if is_percentage(node) and (share := _share(node)):
            part, whole = (self.value(side) for side in share)
            if part.startswith(f"{whole} where "):
                return f"the percentage of {part.removeprefix('the number of ')}"
            return f"{part}, as a percentage of {whole}"
        if (averaged := average_of(node)) and not branches(averaged):
            return f"the average {self.value(averaged).removeprefix('the ')}"
        if isinstance(node, exp.DPipe) and literal_value(node.expression) == " ":
            return self.value(node.this)
        sides = [
            f"({self.value(side)})"
            if type(bare(side)) in _OPERATORS and type(bare(side)) is not type(node)
            else self.value(side)
            for side in (node.this, node.expression)
        ]
        return (
            f"{sides[0]}{',' if ' where ' in sides[0] else ''} {_OPERATORS[type(node)]} {sides[1]}"
        )

    def _choice(self, node: Node) -> str:
        """Fixed outcomes such as 'YES' are left out: one of them is the answer."""
        cases = node.args["ifs"] if isinstance(node, exp.Case) else [node]
        tests = [
            f"{self.value(node.this)} is {self.value(case.this)}"
            if isinstance(node, exp.Case) and node.this
            else self.condition(case.this)
            for case in cases
        ]
        if not any(case.args["true"].find(exp.Column) for case in cases):
            return f"whether {listed(tests, 'or')}"
        outcomes = [self.value(case.args["true"]) for case in cases]
        text = ", ".join(f"{a} if {b}" for a, b in zip(outcomes, tests, strict=True))
        otherwise = node.args.get("default") or node.args.get("false")
        return f"{text}, or else {self.value(otherwise)}" if otherwise else text

    def _moment(self, node: Node) -> str | None:
        """A date function with modifiers, such as date('now', '-30 days')."""
        function = node.name.lower() if isinstance(node, exp.Anonymous) else ""
        if function not in ("date", "datetime") or not node.expressions[1:]:
            return None
        start, *modifiers = node.expressions
        text = "today" if function == "date" and start.name == "now" else self.value(start)
        for modifier in modifiers:
            if shift := re.fullmatch(r"([-+]?) *(\d.*)", modifier.name):
                text += f" {'minus' if shift[1] == '-' else 'plus'} {shift[2]}"
            elif modifier.name.startswith("start of "):
                text = f"the start of the {modifier.name.removeprefix('start of ')} of {text}"
            elif modifier.name not in ("localtime", "utc", "unixepoch"):
                text += f" ({self.value(modifier)})"
        return text

    def _function(self, node: Node) -> str:
        if isinstance(node, exp.CurrentTimestamp | exp.CurrentDate | exp.CurrentTime):
            return "the current time"
        if node.is_star:
            return "all columns"
        if isinstance(node, exp.Column):
            return f"the {spaced(node.name)}"
        if isinstance(node, exp.Filter):
            return f"{self.value(node.this)} where {self.condition(node.expression.this)}"
        if isinstance(node, exp.Tuple):
            return f"({', '.join(map(self.value, node.expressions))})"
        if isinstance(node, exp.Window):
            what = self.value(node.this) if node.this.find(exp.Column) else "the rank"
            within = [self.value(part) for part in node.args.get("partition_by") or []]
            terms = node.args["order"].expressions if node.args.get("order") else []
            ranking = f" from the {', then '.join(map(self.rank, terms))}" if terms else ""
            return what + (f" within {listed(within)}" if within else "") + ranking
        parts = [self.value(part) for part in node.iter_expressions()]
        if not parts:
            return node.sql("sqlite").lower()
        if moment := self._moment(node):
            return moment
        if parts[0] == "the current time" and not node.find(exp.Column):
            return "today" if isinstance(node, exp.Date) else parts[0]
        if keys := json_keys(node):
            return f"the {spaced(' '.join(keys))} in {parts[0]}"
        if wording := _FUNCTIONS.get(type(node)):
            return wording.format(self.value(node.this))
        if isinstance(node, exp.Substring):
            return _slice(parts[0], *slice_bounds(node))
        if isinstance(node, exp.StrPosition):
            return f"the position of {self.value(node.args['substr'])} in {self.value(node.this)}"
        if isinstance(node, exp.TimeToStr):
            return f"{parts[0]} written as {node.args['format'].name}"
        name = spaced(node.name if isinstance(node, exp.Anonymous) else type(node).__name__)
        return f"the {name.replace('julianday', 'day number')} of {listed(parts)}"


def _slice(whole: str, start: int | None, length: int | None) -> str:
    if start is None:
        return f"a part of {whole}"
    if start < 0 and length in (None, -start):
        return f"the last {-start} characters of {whole}"
    end = "the end" if length is None else start + length - 1
    return f"characters {start} to {end} of {whole}"


def _share(node: Node) -> tuple[Node, Node] | None:
    """The part and the whole of `part * 100 / whole`, wherever the 100 stands."""

    def without_hundred(side: Node) -> Node:
        side = bare(side)
        if isinstance(side, exp.Mul):
            rest = [s for s in side.iter_expressions() if literal_value(bare(s)) != 100]
            return bare(rest[0]) if len(rest) == 1 else side
        return side

    quotient = without_hundred(node)
    if not isinstance(quotient, exp.Div):
        return None
    part = without_hundred(quotient.this)
    scaled = (quotient is not node) != (part is not bare(quotient.this))
    return (part, quotient.expression) if scaled else None
