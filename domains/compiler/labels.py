"""Short labels for the parts of a query. Tool, argument and result names are made of them."""

import re

from sqlglot import exp

from domains.compiler.literals import Input, literal_value
from domains.compiler.scope import Field, Node, Relation, Scope, aggregates, first_select
from domains.compiler.words import KEY_WORDS, merged, plural, singular, snake, spaced

AGGREGATE_WORDS: dict[type[Node], str] = {
    exp.Sum: "total",
    exp.Avg: "average",
    exp.Max: "highest",
    exp.Min: "lowest",
}
DATE_PARTS = {
    "%Y": "year",
    "%m": "month",
    "%d": "day",
    "%Y-%m": "year and month",
    "%Y-%m-%d": "date",
    "%H": "hour",
    "%w": "weekday",
}

_DATE_SLICES: dict[tuple[int | None, int | None], str] = {
    (1, 4): "year",
    (1, 7): "year and month",
    (1, 10): "date",
    (6, 2): "month",
}
_LONGEST_PARAMETER = 40
_TESTS = {
    "!=": "excluded {}",
    ">": "{} above",
    ">=": "min {}",
    "<": "{} below",
    "<=": "max {}",
    "contains": "{} contains",
    "prefix": "{} prefix",
    "suffix": "{} suffix",
    "pattern": "{} pattern",
    "wildcards": "{} pattern",
    "glob": "{} pattern",
}
_TIME_TESTS = {">": "{} after", ">=": "{} from", "<": "{} before", "<=": "{} until"}


def parameter_name(found: Input, scope: Scope) -> str:
    if found.operand is None:
        return "limit"
    noun = label(found.operand, scope)
    wording = (_TESTS | _TIME_TESTS if is_time(noun) else _TESTS).get(found.test, "{}")
    noun = plural(noun) if found.list else noun
    name = snake(wording.format(snake(noun)[:_LONGEST_PARAMETER]))
    return f"value_{name}" if name[0].isdigit() else name


def is_time(noun: str) -> bool:
    if " minus " in noun:
        return False
    return bool(re.search(r"(date|\b(year|month|time|timestamp|birthday|dob|at|on))$|^date", noun))


def label(node: Node, scope: Scope) -> str:
    """What an expression is, in a few words."""
    found = scope.resolve(node)
    if isinstance(found, Field):
        return found.label
    if len(node.alias) > 4 and has_own_name(node):
        return spaced(node.alias)
    node = found
    if isinstance(node, exp.Subquery | exp.Query):
        return label(first_select(node).expressions[0], scope)
    if counted := counted_rows(node):
        return f"{counted_noun(counted, scope)} count"
    if word := AGGREGATE_WORDS.get(type(node)):
        return merged(word, label(node.this, scope))
    if part := date_part(node, scope):
        return merged(
            re.sub(r"\b(date|time|at|on)\b", "", label(node.this, scope)), part.replace(" and", "")
        )
    if isinstance(node, exp.Add | exp.Sub | exp.Mul | exp.Div):
        return _arithmetic_label(node, scope)
    if keys := json_keys(node):
        return merged(label(node.this, scope), spaced(keys[-1]))
    if isinstance(node, exp.DPipe) and (name := _full_name(node, scope)):
        return name
    if isinstance(node, exp.Window):
        return label(node.this, scope) if node.this.find(exp.Column) else "rank"
    if isinstance(node, exp.Case | exp.If) and (outcomes := _outcome_columns(node)):
        return label(outcomes[0], scope)
    if isinstance(node, exp.Column):
        return "details" if node.is_star else spaced(node.name)
    inner = next((n for n in node.iter_expressions() if n.find(exp.Column, exp.Star)), None)
    if inner is None:
        return "details" if node.is_star else "value"
    suffixes: dict[type[Node], str] = {
        exp.Length: "length",
        exp.Substring: "part",
        exp.Case: "check",
        exp.If: "check",
    }
    return merged(label(inner, scope), suffixes.get(type(node), ""))


def has_own_name(output: Node) -> bool:
    """Whether it has an alias that holds for any arguments, as `sales_in_usa` does not."""
    return isinstance(output, exp.Alias) and not output.meta.get("misleads")


def date_part(node: Node, scope: Scope) -> str | None:
    if isinstance(node, exp.TimeToStr):
        return DATE_PARTS.get(node.args["format"].name)
    if isinstance(node, exp.Substring) and is_time(label(node.this, scope)):
        return _DATE_SLICES.get(slice_bounds(node))
    return None


def json_keys(node: Node) -> list[str]:
    """The names along the path of json_extract, -> or ->>."""
    is_extract = isinstance(node, exp.JSONExtract | exp.JSONExtractScalar)
    steps = node.expression.expressions if is_extract else []
    return [str(step.this) for step in steps if isinstance(step, exp.JSONPathKey)]


def slice_bounds(substring: Node) -> tuple[int | None, int | None]:
    """SUBSTR's start and length, where they are plain numbers."""
    start, length = (
        literal_value(substring.args.get(k) or exp.null()) for k in ("start", "length")
    )
    return start if isinstance(start, int) else None, length if isinstance(length, int) else None


def branches(node: Node) -> tuple[Node, Node, Node | None] | None:
    """The condition and both outcomes of IIF, or of a CASE with one WHEN."""
    node = bare(node)
    if isinstance(node, exp.Case) and not node.this and len(node.args["ifs"]) == 1:
        [branch] = node.args["ifs"]
        return branch.this, branch.args["true"], node.args.get("default")
    if isinstance(node, exp.If):
        return node.this, node.args["true"], node.args.get("false")
    return None


def counted_rows(node: Node) -> Node | None:
    """The aggregate, if it counts rows: COUNT, or a SUM of ones and zeros."""
    node = bare(node)
    if isinstance(node, exp.Sum):
        parts = branches(node.this)
        if isinstance(bare(node.this), exp.Predicate) or (parts and parts[1].name in ("1", "1.0")):
            return node
    return node if isinstance(node, exp.Count) else None


def counted_noun(count: Node, scope: Scope) -> str:
    argument = count.this
    is_distinct = isinstance(argument, exp.Distinct)
    argument = argument.expressions[0] if is_distinct else argument
    if argument and (parts := branches(argument)):
        argument = parts[1]
    field = scope.field(argument) if argument else None
    select = count.find_ancestor(exp.Select) or count
    if field is None or not (is_distinct or _occurs_once(field, select, scope)):
        return subject(select, scope)
    *stem, last = field.column.label.split()
    if field.column.is_key or field.column.label in ("name", "title"):
        return field.relation.noun
    if stem and last in (*KEY_WORDS, "name"):
        noun = " ".join(stem)
        return field.relation.noun if noun in field.relation.noun else noun
    return singular(field.label) if is_distinct else field.relation.noun


def _occurs_once(field: Field, select: Node, scope: Scope) -> bool:
    """Whether rows are as many as its values: an actor's rows of film_actor are films."""
    grains = scope.grains(select)
    if field.relation in grains and field.identifies:
        return True
    group = select.args.get("group")
    chosen = [f for part in (*scope.filters(select), group) if part for f in scope.fields_in(part)]
    named = (f.relation for f in chosen if f.label.endswith(("name", "title")))
    others = [f for relation in named if relation not in grains for f in relation.fields]
    known = scope.determined(select, [field, *chosen, *others])
    return any(grain.is_picked_by(known) or known.issuperset(grain.fields) for grain in grains)


def subject(select: Node, scope: Scope) -> str:
    """What one of a query's rows is."""
    sources = scope.sources(select)
    relations = [source for source in sources if isinstance(source, Relation)]
    if relations:
        is_outer = any(join.side == "LEFT" for join in select.args.get("joins") or [])
        missing = [scope.field(c.this) for c in scope.filters(select) if _is_null_test(c)]
        if is_outer and any(field and field.relation is not relations[0] for field in missing):
            return relations[0].noun  # those that have no match
        grains = scope.grains(select) or relations
        many = next((r for r in grains if not r.is_looked_up), grains[0])
        if many.table.is_link:  # a row of book_author, given the author, is a book
            tested = {f.relation for c in scope.filters(select) for f in scope.fields_in(c)}
            group = select.args.get("group")
            tested |= {f.relation for f in scope.fields_in(group)} if group else set()
            rest = [r for r in relations if r not in tested and not r.table.is_link]
            return rest[0].noun if len(rest) == 1 else many.noun
        return many.noun
    inner = first_select(sources[0]) if sources else None  # type: ignore[arg-type]
    if inner is None or any(node is select for node in inner.walk()):
        return "row"
    if group := inner.args.get("group"):
        return entity(scope.term(inner, group.expressions[0]), scope)
    return subject(inner, scope)


def _is_null_test(node: Node) -> bool:
    is_test = isinstance(node, exp.Is) and isinstance(node.expression, exp.Null)
    return is_test and not node.args.get("negate")


def entity(node: Node, scope: Scope) -> str:
    return without_name(label(node, scope))


def without_name(noun: str) -> str:
    """The thing that a label names: a publisher, for "publisher name" or "publisher id"."""
    *stem, last = noun.split()
    whole = stem[-1:] in (["first"], ["last"], ["full"]) or last not in ("id", "name", "title")
    return " ".join(stem if stem and not whole else [*stem, last])


def bare(node: Node) -> Node:
    """An expression without what changes only its type or its name."""
    while isinstance(node, exp.Paren | exp.Alias | exp.Cast | exp.TsOrDsToTimestamp):
        node = node.this
    return node


def average_of(node: Node) -> Node | None:
    """The x of `SUM(x) / COUNT(...)`."""
    if not isinstance(node, exp.Div):
        return None
    total, count = bare(node.this), bare(node.expression)
    is_plain_count = isinstance(count, exp.Count) and not count.find(exp.Distinct, exp.If)
    return (
        total.this
        if is_plain_count and isinstance(total, exp.Sum) and not counted_rows(total)
        else None
    )


def is_percentage(node: Node) -> bool:
    factors = (side for product in node.find_all(exp.Mul) for side in product.iter_expressions())
    return bool(node.find(exp.Div)) and any(literal_value(side) == 100 for side in factors)


def _arithmetic_label(node: Node, scope: Scope) -> str:
    sides = [side for side in node.iter_expressions() if side.find(exp.Column, exp.Star)]
    if not sides:
        return "value"
    first, last = label(sides[0], scope), label(sides[-1], scope)
    if is_percentage(node):
        parts = aggregates(node)
        counted = counted_rows(parts[0]) if parts else None
        noun = counted_noun(counted, scope) if counted else first.removeprefix("total ")
        noun = re.sub(r" (count|ratio|percentage|difference)$", "", noun)
        return f"percentage of {plural(noun)}" if counted else f"{noun} percentage"
    if isinstance(node, exp.Sub) and sides == [node.expression] and is_time(last):
        return "age" if "birth" in last else f"time since {last}"
    if len(sides) == 1:
        return first
    if isinstance(node, exp.Div):
        if average_of(node):
            return merged("average", first.removeprefix("total "))
        if first == last:
            return f"{first.removesuffix(' count')} ratio"
        return f"{first} per {last.removesuffix(' count').removeprefix('total ')}"
    if isinstance(node, exp.Sub):
        if "birth" in last:
            return "age"
        return merged(first, "difference") if first == last else f"{first} minus {last}"
    word = "plus" if isinstance(node, exp.Add) else "times"
    return first if first == last else f"{first} {word} {last}"


def _full_name(joined: Node, scope: Scope) -> str | None:
    labels = [field.label for field in scope.fields_in(joined)]
    first = next((noun for noun in labels if noun.endswith("first name")), None)
    is_whole = first and first.replace("first name", "last name") in labels
    return first.replace("first name", "full name") if first and is_whole else None


def _outcome_columns(node: Node) -> list[Node]:
    outcomes = [branch.args["true"] for branch in node.find_all(exp.If)]
    return [outcome for outcome in outcomes if outcome.find(exp.Column)]
