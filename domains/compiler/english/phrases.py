"""Say a query's values and conditions in English, or refuse to.

Each form that is understood is listed here. Any other raises `Unsure`, and its SQL is shown.
"""

from sqlglot import exp

from domains.compiler.labels import date_part
from domains.compiler.literals import COMPARISONS, literal_value
from domains.compiler.query import Query
from domains.compiler.schema import Schema
from domains.compiler.scope import Field, Node
from domains.compiler.words import listed, plural, with_unit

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
    "contains": "contains",
    "prefix": "starts with",
    "suffix": "ends with",
    "like": "is, in any letter case,",
    "pattern": "fits the pattern",
}
_AGGREGATES: dict[type[Node], str] = {
    exp.Sum: "the sum of the {}",
    exp.Avg: "the average of the {}",
    exp.Max: "the highest {}",
    exp.Min: "the lowest {}",
}


class Unsure(Exception):
    """A part of the query that English might get wrong."""


def require(is_understood: object) -> None:
    if not is_understood:
        raise Unsure


def has_only(node: Node, *parts: str) -> bool:
    return all(name in parts or not value for name, value in node.args.items())


class Phrases:
    def __init__(self, query: Query, schema: Schema) -> None:
        self._query, self._scope, self._schema = query, query.scope, schema
        self._has_one_table = len(list(query.tree.find_all(exp.Table))) == 1

    def row(self, select: Node) -> str:
        """What one row of a join is. A table without a key of its own may repeat a thing."""
        joins = select.args.get("joins") or []
        require(len(self._scope.relations(select)) == len(joins) + 1)
        require(not any(join.side or join.method for join in joins))
        grains = self._scope.grains(select)
        if not grains:
            return "joined row"
        return grains[0].noun if len(grains[0].table.key) == 1 else f"{grains[0].noun} row"

    def column(self, field: Field) -> str:
        """Beside other tables, a column is named with its own."""
        label, noun = with_unit(field.label), field.relation.noun
        is_clear = self._has_one_table or f"{label} ".startswith(f"{noun} ")
        return label if is_clear else f"{noun}'s {label}"

    def value(self, node: Node) -> str:
        node = node.unalias().unnest()
        if name := self._query.name_of(node):
            return f"`{name}`"
        found = self._scope.resolve(node)
        if isinstance(found, Field):
            return f"the {self.column(found)}"
        if (value := literal_value(found)) is not None:
            return repr(value)
        if isinstance(found, exp.Boolean):
            return "1" if found.this else "0"
        if isinstance(found, exp.Count):
            return f"the number of {self.counted(found)}"
        if type(found) in _AGGREGATES and not found.expressions:
            field = self._field(found.this)
            order = self.order_note(field) if isinstance(found, exp.Min | exp.Max) else ""
            # SQLite adds up '$1,000' as 0.
            require(order or self._schema.holds(field.column) not in ("text", "amounts as text"))
            return _AGGREGATES[type(found)].format(self.column(field)) + order
        if isinstance(found, exp.Round):
            places = found.args.get("decimals")
            decimals = self.value(places) if places else 0
            return f"{self.value(found.this)} (rounded to {decimals} decimals)"
        if isinstance(found, exp.Lower | exp.Upper):
            return f"{self.value(found.this)} in {found.key} case"
        part = date_part(found, self._scope)
        require(part and part != "weekday")
        whole = found.this.this if isinstance(found.this, exp.TsOrDsToTimestamp) else found.this
        require(self._schema.holds(self._field(whole).column) in ("dates", "nothing"))
        return f"the {part} of {self.value(whole)}"

    def counted(self, count: Node) -> str:
        """COUNT(x) counts rows, and not the things that x names."""
        argument = count.this
        if isinstance(argument, exp.Distinct):
            require(len(argument.expressions) == 1)
            return f"distinct values of the {self.column(self._field(argument.expressions[0]))}"
        rows = plural(self.row(count.find_ancestor(exp.Select) or count))
        if argument is None or isinstance(argument, exp.Star | exp.Literal):
            return rows
        field = self._field(argument)
        may_be_missing = self._schema.has_null(field.column)
        return f"{rows} in which the {self.column(field)} is known" if may_be_missing else rows

    def condition(self, node: Node) -> str:
        node = node.unnest()
        if isinstance(node, exp.And | exp.Or):
            return self.joined(list(node.flatten()), node.key)
        negated = isinstance(node, exp.Not)
        node = node.this.unnest() if negated else node
        negated ^= bool(node.args.get("negate"))
        require(isinstance(node, exp.Predicate) and node.this.find(exp.Column, exp.Count))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return f"{self.value(node.this)} is {'known' if negated else 'missing'}"
        subject, field = self.value(node.this), self._scope.field(node.this)
        others = [part for part in node.iter_expressions() if part is not node.this]
        if not field and date_part(node.this.unnest(), self._scope):
            require(all(other.is_string for other in others))  # text never equals a number
        values = [self.value(other) for other in others]
        if (negated or isinstance(node, exp.NEQ)) and field and self._schema.has_null(field.column):
            subject += " is known and"
        if isinstance(node, exp.In):
            require(node.expressions)
            among = listed(list(dict.fromkeys(values)), "or")
            return f"{subject} is {'none' if negated else 'one'} of {among}"
        require(not negated)
        if isinstance(node, exp.Like):
            found = self._query.parameters.get(self._query.name_of(node.expression) or "")
            require(found)
            return f"{subject} {_PATTERN_VERBS[found.test if found else '']} {values[0]}"
        note = self.order_note(field)
        if isinstance(node, exp.Between):
            return f"{subject} is between {values[0]} and {values[1]}{note}"
        require(type(node) in COMPARISONS)
        test = COMPARISONS[type(node)]
        verbs = _VERBS | _TIME_VERBS if self._is_time(node.this) else _VERBS
        return f"{subject} {verbs[test]} {values[0]}{note if test in _TIME_VERBS else ''}"

    def joined(self, conditions: list[Node], word: str = "and") -> str:
        return f" {word} ".join(
            f"({self.condition(part)})"
            if conditions[1:] and isinstance(part.unnest(), exp.Connector)
            else self.condition(part)
            for part in conditions
        )

    def rank(self, node: Node, *, descending: bool) -> str:
        """An ORDER BY term, as "the highest price" or "the fewest products"."""
        found = self._scope.resolve(node)
        if isinstance(found, exp.Count):
            return f"the {'most' if descending else 'fewest'} {self.counted(found)}"
        require(isinstance(found, Field) or found.find(exp.Column))
        words = ("earliest", "latest") if self._is_time(node) else ("lowest", "highest")
        text = f"the {words[descending]} {self.value(node).removeprefix('the ')}"
        fields = [found] if isinstance(found, Field) else self._scope.fields_in(found)
        if not descending and any(self._schema.has_null(field.column) for field in fields):
            text += " (a missing one comes first)"
        return text + self.order_note(self._scope.field(node))

    def order_note(self, field: Field | None) -> str:
        """As text, '9' is more than '10', and 'Feb 1' is before 'Jan 1'."""
        is_text = field and self._schema.holds(field.column).endswith("text")
        return " (compared as text)" if is_text else ""

    def _is_time(self, node: Node) -> bool:
        field = self._scope.field(node)
        if field is None:
            return bool(date_part(node.unnest(), self._scope))
        return self._schema.holds(field.column) == "dates"

    def _field(self, node: Node) -> Field:
        if field := self._scope.field(node):
            return field
        raise Unsure
