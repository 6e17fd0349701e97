"""Name a tool for what its query means."""

import re
from collections.abc import Iterator
from itertools import count, islice, product

from sqlglot import exp

from domains.compiler.english.phrases import extreme
from domains.compiler.labels import counted_noun, counted_rows, entity, label, subject, without_name
from domains.compiler.query import Query
from domains.compiler.scope import Node, first_select
from domains.compiler.words import merged, plural, same_but_for_number, singular, snake
from domains.tools.vocabularies import LONGEST_NATIVE_NAME

_PLACES = {"0": "", "1": "second", "2": "third", "3": "fourth", "4": "fifth"}
_TENSES: dict[type[Node], str] = {
    exp.GT: "recent",
    exp.GTE: "recent",
    exp.EQ: "current",
    exp.LT: "past",
    exp.LTE: "past",
}
_REMEMBERED_CANDIDATES = 100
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


def candidate_names(query: Query, room: int = LONGEST_NATIVE_NAME) -> Iterator[str]:
    """Names for a query's tool, best first. They depend on no other query, and never run out."""
    heads, tails = _heads(query), _conditions(query)
    best = _fit(heads, tails, room)
    yield best
    said = {singular(word) for word in best.split("_")} | _DANGLING
    for qualifier in map(snake, _qualifiers(query)):
        stem = _fit(heads, tails, room - len(qualifier) - 1)
        keeps_meaning = stem == best or (
            "_by_" in stem and stem.count("_and_") == best.count("_and_")
        )
        if keeps_meaning and not {singular(word) for word in qualifier.split("_")} <= said:
            yield f"{stem}_{qualifier}"
    # Where the name had no room for every condition, another of them may tell it apart.
    for noun in _tested(query):
        if snake(_clipped(noun)) not in best:
            yield _fit(heads, [f"by {noun}", f"by {_clipped(noun)}"], room)
    stem = _fit(heads, tails, room - _NUMBER_ROOM)
    yield from (f"{stem}_v{number}" for number in count(2))


def could_be_named(query: Query, name: str) -> bool:
    """Whether the compiler may have given this name, even with another release's plurals."""
    words = name.split("_")
    # A plural of another length may have left room for another wording.
    for room in range(LONGEST_NATIVE_NAME - 3, LONGEST_NATIVE_NAME + 4):
        for candidate in islice(candidate_names(query, room), _REMEMBERED_CANDIDATES):
            own = candidate.split("_")
            if len(own) == len(words) and all(map(same_but_for_number, words, own)):
                return True
    return False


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
        return [f"count {plural(counted_noun(counted, scope))} {ranking}"]
    many = query.gives_a_list
    verb = "list" if many else "get"
    labels = [label(output, scope) for output in outputs]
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
            word, noun = extreme(term, query), label(scope.term(select, term.this), scope)
            if word in ("most", "fewest"):
                noun = plural(noun.removesuffix(" count"))
            place = select.args.get("offset")
            word = f"{_PLACES.get(place.expression.name, 'next')} {word}" if place else word
            return f"with {merged(word, noun)}"
        for condition in scope.filters(select):
            inner = first_select(condition.expression) if isinstance(condition, exp.EQ) else None
            if isinstance(inner, exp.Select) and isinstance(inner.selects[0], exp.Max | exp.Min):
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
        fixed = [text for text in _fixed_conditions(query) if text]
        return [*fixed[:1], ""]
    wordings = [
        *(f"by {' and '.join(nouns)}" for nouns in (full, short, shortest)),
        f"by {merged(*shortest)}",
        *(f"by {' and '.join(shortest[:kept])}" for kept in range(len(shortest) - 1, 0, -1)),
    ]
    wordings = list(dict.fromkeys(wordings))
    # Repeated, so that a shorter head is tried before the conditions are given up.
    return [*wordings, *[wordings[-1]] * 4, ""]


def _fixed_conditions(query: Query) -> Iterator[str]:
    for condition in query.scope.filters(query.select):
        inner: Node = condition.this if isinstance(condition, exp.Not) else condition
        negated = (inner is not condition) != bool(inner.args.get("negate"))
        if flag := _flag(inner, query):
            noun, is_set = flag
            yield f"{'not' if is_set == negated else 'if'} {noun.removeprefix('is ')}"
        elif isinstance(inner, exp.Is):
            yield f"{'with' if negated else 'without'} {entity(inner.this, query.scope)}"
        elif isinstance(inner, exp.GT | exp.GTE | exp.LT | exp.LTE) and inner.find(exp.Avg):
            side = "above" if isinstance(inner, exp.GT | exp.GTE) else "below"
            yield f"{side} average {label(inner.this, query.scope)}"
        elif type(inner) in _TENSES and not negated and _is_now(inner.expression):
            yield f"with {_TENSES[type(inner)]} {label(inner.this, query.scope)}"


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
    yield from _fixed_conditions(query)
    for relation in reversed(query.scope.relations(query.select)):
        yield f"via {relation.noun}"
