"""Name a tool for what its query means."""

import re
from collections.abc import Iterator
from itertools import count, product

from sqlglot import exp

from domains.compiler.labels import (
    counted_noun,
    counted_rows,
    entity,
    is_time,
    label,
    subject,
    without_name,
)
from domains.compiler.query import Query
from domains.compiler.scope import Node, first_select
from domains.compiler.words import merged, plural, singular, snake
from domains.tools.vocabularies import LONGEST_NATIVE_NAME

_PLACES = {"0": "", "1": "second", "2": "third", "3": "fourth", "4": "fifth"}
_TENSES: dict[type[Node], str] = {
    exp.GT: "recent",
    exp.GTE: "recent",
    exp.EQ: "current",
    exp.LT: "past",
    exp.LTE: "past",
}
_FILTERED = "filtered"
_LONGEST_FILTER = 24
_NUMBER_ROOM = len("_v99")
_DANGLING = {
    "and",
    "by",
    "of",
    "with",
    "per",
    "minus",
    "plus",
    "times",
    "for",
    "in",
    "to",
    "most",
    "via",
}


def candidate_names(query: Query) -> Iterator[str]:
    """Names for a query's tool, best first. They depend on no other query, and never run out."""
    heads, tails, fixed = _heads(query), _conditions(query), _fixed_filters(query)
    room = LONGEST_NATIVE_NAME - len(fixed)
    best = _fit(heads, tails, room)
    yield best + fixed
    said = {singular(word) for word in (best + fixed).split("_")} | _DANGLING
    for qualifier in map(snake, _qualifiers(query)):
        stem = _fit(heads, tails, room - len(qualifier) - 1)
        keeps_meaning = stem == best or (
            "_by_" in stem and stem.count("_and_") == best.count("_and_")
        )
        if keeps_meaning and not {singular(word) for word in qualifier.split("_")} <= said:
            yield f"{stem}{fixed}_{qualifier}"
    # Where the name had no room for every condition, another of them may tell it apart.
    for noun in _tested(query):
        if snake(_clipped(noun)) not in best:
            yield _fit(heads, [f"by {noun}", f"by {_clipped(noun)}"], room) + fixed
    stem = _fit(heads, tails, room - _NUMBER_ROOM)
    yield from (f"{stem}{fixed}_v{number}" for number in count(2))


def _fit(heads: list[str], tails: list[str], room: int) -> str:
    """The fullest wording that fits: detail goes before any whole part does."""
    options = product(enumerate(heads), enumerate(tails))
    for (_, head), (_, tail) in sorted(options, key=lambda pair: pair[0][0] + pair[1][0]):
        name = snake(f"{head} {tail}")
        if len(name) <= room:
            return name
    words = name[: max(room, 0) + 1].split("_")[:-1]
    while len(words) > 1 and words[-1] in _DANGLING:
        words.pop()
    return "_".join(words) if len(words) > 1 else name[:room]


def _clipped(noun: str) -> str:
    """The words that carry a long label: "speed class" of "build up play speed class"."""
    words = noun.split()
    return noun if _DANGLING & set(words) else " ".join(words[-2:])


def _heads(query: Query) -> list[str]:
    """What the tool returns, from the fullest wording to the shortest."""
    scope, select = query.scope, query.select
    outputs = select.expressions
    ranking = _ranking(query)
    group = select.args.get("group")
    if group and not ranking and any(not scope.field(output) for output in outputs):
        ranking = f"per {entity(scope.term(select, group.expressions[0]), scope)}"
    if len(outputs) == 1 and (counted := counted_rows(outputs[0])):
        noun = counted_noun(counted, scope)
        if scope.relations(select) and not scope.grains(select) and not counted.find(exp.Distinct):
            noun += " join row"  # the join may repeat each of them
        return [f"count {plural(noun)} {ranking}"]
    many = query.gives_a_list
    verb = "list" if many else "get"
    labels = [_owned(output, query) for output in outputs]
    fields = scope.fields_in(outputs[0])
    owner = fields[0].relation.noun if fields else subject(select, scope)
    if len(outputs) == 1 and labels != ["details"]:
        nouns = [labels[0], entity(outputs[0], scope) if ranking else labels[0]]
        if labels[0].endswith(" check"):
            return [f"check {labels[0].removesuffix(' check')}"]
        nouns = [plural(noun) if many and scope.field(outputs[0]) else noun for noun in nouns]
    else:
        whole = " ".join([*labels[:-1], "and", labels[-1]])
        nouns = [_without_repeats(whole), f"{owner} details"]
        if {"first name", "last name"} <= set(labels) and len(labels) <= 3:
            nouns = [f"{owner} {'names' if many else 'name'}"]
        elif len(outputs) > 3 or "details" in labels:
            nouns = nouns[1:]
        elif len(outputs) > 1:
            nouns.insert(1, nouns[0])  # worth more than the detail of a condition
    short = " ".join([*ranking.split()[:2], _clipped(" ".join(ranking.split()[2:]))])
    if worked_out := re.fullmatch(r"(with .*?est) .* (times|plus|minus|per) .*", ranking):
        short = f"{worked_out[1]} computed value"  # half of a formula would name another thing
    heads = [f"{verb} {noun} {ranking}" for noun in nouns]
    return [*heads, f"{verb} {nouns[-1]} {short}", f"{verb} {_clipped(nouns[-1])} {short}"]


def _without_repeats(phrase: str) -> str:
    """ "first name and last name" as "first and last name"."""
    left, _, right = phrase.rpartition(" and ")
    first, second = left.split(), right.split()
    if len(first) > 1 and len(second) > 1 and first[-1] == second[-1]:
        first.pop()
    elif len(second) > 1 and first[:1] == second[:1]:
        second.pop(0)
    return " ".join([*first, "and", *second])


def _ranking(query: Query) -> str:
    scope = query.scope
    for select in query.tree.find_all(exp.Select):
        order = select.args.get("order")
        if order and select.args.get("limit"):
            term = order.expressions[0]
            key = scope.term(select, term.this)
            found, noun = scope.resolve(key), _owned(key, query)
            words = ("earliest", "latest") if is_time(noun) else ("lowest", "highest")
            if isinstance(found, Node) and counted_rows(found):
                words, noun = ("fewest", "most"), plural(noun.removesuffix(" count"))
            word = words[bool(term.args.get("desc"))]
            place = select.args.get("offset")
            word = f"{_PLACES.get(place.expression.name, 'next')} {word}" if place else word
            return f"with {merged(word, noun)}"
        for condition in scope.filters(select):
            if inner := _extreme_of(condition):
                return f"with {label(inner, scope)}"
    return ""


def _tested(query: Query) -> list[str]:
    operands = (found.operand for found in query.parameters.values())
    return list(dict.fromkeys(label(operand, query.scope) for operand in operands if operand))


def _conditions(query: Query) -> list[str]:
    """What the tool selects by, from the fullest wording to none."""
    full = _tested(query)
    short = list(dict.fromkeys(map(without_name, full)))
    shortest = list(dict.fromkeys(map(_clipped, short)))
    if not full:
        return [""]
    wordings = [
        *(f"by {' and '.join(nouns)}" for nouns in (full, short, shortest)),
        f"by {merged(*shortest)}",
        *(f"by {' and '.join(shortest[:kept])}" for kept in range(len(shortest) - 1, 0, -1)),
    ]
    wordings = list(dict.fromkeys(wordings))
    # Repeated, so that a shorter head is tried before the conditions are given up.
    return [*wordings, *[wordings[-1]] * 4, ""]


def _fixed_filters(query: Query) -> str:
    """The end of a name that tells of the filters that no argument sets."""
    tests: list[Node] = [
        node
        for node in query.tree.walk()
        if isinstance(node, exp.Predicate)
        and node.find_ancestor(exp.Where, exp.Having, exp.Join, exp.AggFunc)
    ]
    tests += (c for c in query.scope.filters(query.select) if not c.find(exp.Predicate))
    words = list(dict.fromkeys(filter(None, (_fixed_filter(test, query) for test in tests))))
    is_short = len(words) == 1 and len(words[0]) <= _LONGEST_FILTER
    return f"_{snake(words[0]) if is_short else _FILTERED}" if words else ""


def _fixed_filter(test: Node, query: Query) -> str | None:
    scope = query.scope
    negated = isinstance(test.parent, exp.Not) != bool(test.args.get("negate"))
    if isinstance(test, exp.Not):
        test, negated = test.this, True
    inner = test.find(exp.Select)
    if inner and isinstance(test, exp.Exists | exp.In) and negated:
        return f"without {subject(inner, scope)}"
    has_input = any(found.node is node for node in test.walk() for found in query.names)
    if isinstance(test, exp.GT | exp.GTE | exp.LT | exp.LTE) and test.expression.find(exp.Avg):
        return f"{'above' if isinstance(test, exp.GT | exp.GTE) else 'below'} average"
    if has_input or scope.joined_fields(test) or _extreme_of(test):
        return None
    if isinstance(test, exp.EQ) and all(isinstance(s, exp.Column) for s in test.iter_expressions()):
        return None if isinstance(test.find_ancestor(exp.Join, exp.Select), exp.Join) else _FILTERED
    if flag := _flag(test, query):
        noun, is_set = flag
        return f"{'not' if is_set == negated else 'if'} {noun.removeprefix('is ')}"
    if isinstance(test, exp.Is) and isinstance(test.expression, exp.Null):
        return f"{'with' if negated else 'without'} {entity(test.this, scope)}"
    if type(test) in _TENSES and not negated and _is_now(test.expression):
        return f"with {_TENSES[type(test)]} {label(test.this, scope)}"
    return _FILTERED


def _extreme_of(test: Node) -> Node | None:
    """The subquery of `x = (SELECT MAX(x) ...)`."""
    inner = first_select(test.expression) if isinstance(test, exp.EQ) else None
    is_extreme = isinstance(inner, exp.Select) and isinstance(inner.selects[0], exp.Max | exp.Min)
    return inner if is_extreme else None


def _owned(node: Node, query: Query) -> str:
    """A label, with its table where another of the query's has such a column too."""
    field = query.scope.field(node)
    others = [r for r in query.scope.relations(query.select) if field and r is not field.relation]
    if field and not field.label.endswith(" id"):
        joined = query.scope.determined(query.select, [field])
        if any(f.label == field.label and f not in joined for r in others for f in r.fields):
            return merged(field.relation.noun, field.label)
    return label(node, query.scope)


def _is_now(node: Node) -> bool:
    return not node.find(exp.Column) and bool(re.search(r"(?i)'now'|current_", node.sql("sqlite")))


def _flag(condition: Node, query: Query) -> tuple[str, bool] | None:
    """The column of `paid`, `paid = TRUE` or `paid IS FALSE`, and which it must be."""
    if query.scope.field(condition):
        return label(condition, query.scope), True
    if isinstance(condition, exp.EQ | exp.Is) and isinstance(condition.expression, exp.Boolean):
        return label(condition.this, query.scope), condition.expression.this
    return None


def _qualifiers(query: Query) -> Iterator[str]:
    """What may set a query apart from another with the same name."""
    tests = {found.test for found in query.parameters.values()}
    if {">=", "<="} <= tests or {">", "<"} <= tests:
        yield "range"
    else:
        wordings = {">": "above", ">=": "at least", "<": "below", "<=": "at most", "!=": "excluded"}
        yield from (wordings.get(test, test) for test in sorted(tests - {"="}))
    if query.tree.find(exp.Distinct):
        yield "distinct"
    if query.tree.find(exp.Or) or any(node.expressions for node in query.tree.find_all(exp.In)):
        yield "any of"
    for relation in reversed(query.scope.relations(query.select)):
        yield f"via {relation.noun}"
