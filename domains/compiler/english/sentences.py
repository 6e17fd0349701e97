"""Say in English exactly what a query returns, so that look-alike tools can be told apart."""

from sqlglot import exp

from domains.compiler.english.phrases import Phrases
from domains.compiler.labels import (
    counted_rows,
    date_part,
    entity,
    label,
    subject,
)
from domains.compiler.query import Query
from domains.compiler.scope import Node, Relation, aggregates, conjuncts
from domains.compiler.words import listed, plural, snake, with_unit
from domains.values import mentions

_SET_OPERATIONS = {"union": "together with", "intersect": "that are also", "except": "except for"}


class Wording:
    def __init__(self, query: Query) -> None:
        self.phrases = Phrases(query, self.result)
        self._query = query
        self._scope = query.scope
        self._open: set[int] = set()  # a recursive query names itself

    def sentence(self) -> str:
        text, outputs = self.result(self._query.tree), self._query.select.expressions
        if text.startswith("the number of ") and len(outputs) == 1 and counted_rows(outputs[0]):
            return f"Count the {text.removeprefix('the number of ')}."
        if text.startswith("whether "):
            return f"Tell {text}."
        return f"{'List' if self._query.gives_a_list else 'Get'} {text}."

    def result(self, node: Node) -> str:
        node = node.unnest()
        if id(node) in self._open or not isinstance(node, exp.Select | exp.SetOperation):
            return "the earlier rows"
        self._open.add(id(node))
        if isinstance(node, exp.SetOperation):
            joint = _SET_OPERATIONS[node.key]
            text = f"{self.result(node.this)}, {joint} {self.result(node.expression)}"
        else:
            text = self._outputs(node) + self._rows(node) + self._groups(node)
        text += self._ranking(node)
        self._open.remove(id(node))
        return text

    def _outputs(self, select: Node) -> str:
        """What is returned, and of what: "the titles", but "the length of each film"."""
        if isinstance(select.parent, exp.Exists):
            return plural(subject(select, self._scope))
        outputs = select.expressions
        values = [self.phrases.value(output) for output in outputs]
        is_field = [bool(self._scope.field(output)) for output in outputs]
        owner = self._owner(select)
        is_list = select is self._query.select and self._query.gives_a_list
        is_distinct = bool(select.args.get("distinct"))
        if is_list and is_field == [True] and (is_distinct or not owner or owner in values[0]):
            values[0] = plural(values[0])
        if is_distinct and values[0].startswith("the "):
            values[0] = f"the distinct {values[0].removeprefix('the ')}"
        for position in range(1, len(values)):
            if is_field[position - 1] and is_field[position]:
                values[position] = values[position].removeprefix("the ")
        is_involved = any(" where " in value or "," in value for value in values)
        text = "; and ".join(values) if is_involved else listed(values)
        if not owner or mentions(text, owner) or mentions(text, plural(owner)):
            return text
        if any(map(aggregates, outputs)):
            return f"{text} of the {plural(owner)}"
        if is_list and is_distinct:
            return f"{text} of the {plural(owner)}"
        return f"{text} of {'each' if is_list else 'the'} {owner}"

    def _owner(self, select: Node) -> str | None:
        """Whose values these are: the colour is that of a superhero, not that of a colour."""
        outputs = select.expressions
        if select.args.get("group") or not self._scope.relations(select):
            return None
        if any(counted_rows(call) for output in outputs for call in aggregates(output)):
            return None
        if select is self._query.select and self._query.looked_up:
            return self._query.looked_up.noun
        order = select.args.get("order") if select.args.get("limit") else None
        fields = [f for node in (*outputs, order) if node for f in self._scope.fields_in(node)]
        for field in fields:
            if not field.label.startswith(field.relation.noun) or field is fields[-1]:
                return field.relation.noun
        return subject(select, self._scope)

    def _rows(self, select: Node) -> str:
        sources = self._scope.sources(select)
        text = ""
        if inner := [self.result(s) for s in sources if not isinstance(s, Relation)]:
            text += f" from ({listed(inner)})"
        filters = self._scope.filters(select)
        given = {id(c): noun for c in filters if (noun := self._given(c))}
        others = [condition for condition in filters if id(condition) not in given]
        has_own = filters and any(output.find(exp.Predicate) for output in select.expressions)
        text += ", among those" if has_own else ""
        if given:
            nouns = listed(list(dict.fromkeys(given.values())))
            text += f" {'with' if has_own else 'for'} the given {nouns}{',' if others else ''}"
        return f"{text} where {self.phrases.all_of(others)}" if others else text

    def _given(self, condition: Node) -> str | None:
        """The X of "X is `x`", which reads better as "the given X"."""
        if not isinstance(condition, exp.EQ):
            return None
        noun = label(condition.this, self._scope)
        is_plain = self._scope.field(condition.this) or date_part(condition.this, self._scope)
        is_named_so = self._query.name_of(condition.expression) == snake(noun)
        return with_unit(noun) if is_plain and is_named_so else None

    def _groups(self, select: Node) -> str:
        group, scope = select.args.get("group"), self._scope
        terms = [entity(scope.term(select, e), scope) for e in group.expressions] if group else []
        text = f", for each {listed(terms)}" if terms else ""
        if terms and (select.args.get("limit") or not any(map(aggregates, select.expressions))):
            is_output = terms == [entity(output, scope) for output in select.expressions]
            text = "" if is_output else f", taking the {listed(terms)}"
        if having := conjuncts(select.args.get("having")):
            text += "," if scope.filters(select) and not text else ""
            text += f" for which {self.phrases.all_of(having)}"
        elif not select.args.get("limit") and not text.startswith(", for each"):
            return ", without repeats" if terms else ""
        return text

    def _ranking(self, select: Node) -> str:
        order, limit, offset = (select.args.get(k) for k in ("order", "limit", "offset"))
        terms = [self.phrases.rank(term) for term in order.expressions] if order else []
        ranked = ", then ".join(terms)
        skipping = f", skipping the first {self.phrases.value(offset.expression)}" if offset else ""
        if not limit:
            return f", starting with the {ranked}" if order else ""
        count = self.phrases.value(limit.expression)
        if not order:
            return f" (the first {'match' if count == '1' else count} only){skipping}"
        if count != "1":
            return f", keeping the top {count} with the {ranked}{skipping}"
        is_grouped = isinstance(select, exp.Select) and self._groups(select)
        filtered = self._scope.filters(select) and not is_grouped
        return f"{', taking the one' if filtered else ''} with the {ranked}{skipping}"
