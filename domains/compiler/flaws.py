"""Find gold that is wrong or that no agent could give, and say how to mend it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import permutations
from typing import Any

from sqlglot import exp

from domains.compiler.dates import date_mismatch
from domains.compiler.literals import COMPARISONS, Input
from domains.compiler.query import Query
from domains.compiler.schema import AMOUNT_MARKS, FEW_VALUES, Schema, as_number
from domains.compiler.scope import Field, Node, conditions
from domains.compiler.words import listed
from domains.limits import Limits, take_rows
from domains.sqlite.database import Database, quote
from domains.values import Rows, leaves, same_rows
from vakra_common.errors import nearest, shorten

MOST_VALUES = 1_000  # about what a model can write in one reply

_PLACEHOLDERS = {"-", "--", "\u2013", "\u2014", "?", "n/a", "null", "nan"}
_ORDERINGS = exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Between
_CALCULATIONS = (
    *(exp.Sum, exp.Avg, exp.Round, exp.Abs),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg),
)
_MOST_OFFERED = 2_000
_MATCHES = ("=", "contains", "prefix", "suffix", "like", "pattern")


def flaws(query: Query, schema: Schema, rows: Rows, *, in_order: bool) -> Iterator[str]:
    """`in_order` says that the question asks for the order of the rows too."""
    if (values := len(rows) * len(rows[0])) > MOST_VALUES:
        yield (
            f"The answer has {values:,} values, and an agent can write about {MOST_VALUES:,}. "
            "Ask for a count or the top few, or add a condition."
        )
    yield from _placeholder(query, schema, rows)
    for value in leaves([list(query.arguments.values()), rows]):
        if isinstance(value, str) and (meant := before_garbling(value)):
            yield (
                f"The text {shorten(value, 40)!r} was read in the wrong encoding. "
                f"Write it as {shorten(meant, 40)!r}, in the data too."
            )
    yield from _numbers_as_text(query, schema, rows, in_order=in_order)
    yield from idle_conditions(query, schema, rows)
    if not any(cell for row in rows for cell in row):  # any other result is only suspect
        yield from lost_remainder(query, schema, rows)


def idle_conditions(query: Query, schema: Schema, rows: Rows) -> Iterator[str]:
    """Conditions that can choose no row, where the answer rests on that."""
    for cast in query.tree.find_all(exp.Cast):
        field = query.scope.field(cast.this)
        is_to_date = cast.to.is_type(*exp.DataType.TEMPORAL_TYPES)
        if is_to_date and (not field or schema.holds(field.column) != "numbers"):
            yield (
                "SQLite has no date type, so a CAST to one keeps only the year, as a number. "
                f"Write date({cast.this.sql('sqlite')})."
            )
    for found in query.names:
        if mismatch := date_mismatch(found, query, schema):
            advice, readings = mismatch
            results = (rows_of(query.text_with(found, reading), schema) for reading in readings)
            if not readings or not all(same_rows(rows, result) for result in results):
                yield advice
    is_nothing = not any(cell for row in rows for cell in row)
    if is_nothing:
        yield from _contradictions(query)
    for found in query.names:
        is_telling = found.test in _MATCHES if is_nothing else found.test in ("=", "!=")
        if is_telling and (fault := _unmatched(found, query, schema.database)):
            said, stored, others = fault
            if stored is not None and (
                is_nothing or not same_rows(rows, rows_of(query.text_with(found, stored), schema))
            ):
                yield f"{said} The data has {stored!r}: write that."
            elif is_nothing:
                yield f"{said} The answer rests on that. {_offer(found, schema.database, others)}"


def _offer(found: Input, database: Database, values_sql: str) -> str:
    values = {shorten(str(value), 40): value for (value,) in database.rows(values_sql)}
    if 0 < len(values) <= FEW_VALUES:
        shown = (repr(text) if isinstance(v, str) else text for text, v in sorted(values.items()))
        return f"The data has only {listed(list(shown))}."
    like = nearest(found.value, values, 0.6) if isinstance(found.value, str) else None
    return f"Use a value that the data has{f', such as {like!r}' if like else ''}."


def rows_of(sql: str, schema: Schema) -> Rows:
    with schema.database.cursor(sql) as cursor:
        return take_rows(cursor, Limits.from_environment().result_characters)[0]


def _placeholder(query: Query, schema: Schema, rows: Rows) -> Iterator[str]:
    cells = [cell for row in rows for cell in row if cell]
    if cells and all(str(cell).strip().lower() in _PLACEHOLDERS for cell in cells):
        # Among "+" and "-", a dash is a value.
        values = (
            v
            for f in query.scope.fields_in(query.select.expressions[0])
            for v in schema.samples(f.column)
        )
        if any(str(value).isalnum() for value in values):
            yield (
                f"The answer is {cells[0]!r}, which stands for a missing value. "
                "Ask about a row that has one."
            )


def before_garbling(text: str) -> str | None:
    """What the text was, if it is UTF-8 that was read as a Western encoding."""
    for encoding in () if text.isascii() else ("cp1252", "latin-1"):
        with suppress(UnicodeError):
            return text.encode(encoding).decode()
    return None


def _numbers_as_text(query: Query, schema: Schema, rows: Rows, *, in_order: bool) -> Iterator[str]:
    """Run the query again with such columns as numbers. Codes of one width come out the same."""
    tree, scope = query.tree.copy(), query.scope
    columns = []
    for node, copy in list(zip(query.tree.walk(), tree.walk(), strict=True)):
        if _is_read_as_number(node):
            fields = scope.fields_in(node)
            if texts := [f for f in fields if schema.holds(f.column) == "amounts as text"]:
                columns.append(texts[0].column)
                _read_as_number(copy, "({} + 0)")
        if not isinstance(node, exp.Ordered | exp.Min | exp.Max | _ORDERINGS):
            continue
        sides: list[Node] = list(node.iter_expressions())
        if is_sort := isinstance(node, exp.Ordered):
            sides = [scope.term(node.find_ancestor(exp.Select) or node, node.this)]
        fields = [field for field in map(scope.field, sides) if field]
        if texts := [f for f in fields if schema.holds(f.column).endswith(" as text")]:
            columns.append(texts[0].column)
            if is_sort:
                copy.set("this", sides[0].unalias().copy())
            for side in list(copy.iter_expressions()):
                _read_as_number(side, "(NULLIF({}, '') + 0)")
    if columns:
        numeric = rows_of(tree.sql("sqlite", copy=False), schema)
        before, after = ([list(map(as_number, row)) for row in r] for r in (rows, numeric))
        if not same_rows(before, after, ordered=in_order):
            name = exp.to_identifier(columns[0].name).sql("sqlite")
            is_amount = schema.holds(columns[0]) == "amounts as text"
            seen = "".join(map(str, schema.samples(columns[0])))
            marks = [mark for mark in AMOUNT_MARKS if is_amount and mark in f"{seen},"]
            effect = "'$5' counts as 0, '1,200' as 1, and " if is_amount else ""
            yield (
                f"{columns[0].name} holds numbers as text, so {effect}'9' ranks above '10'. "
                f"That changes the answer. Write CAST({_without(marks, name)} AS REAL)."
            )


def _is_read_as_number(node: Node) -> bool:
    user = node.parent.parent if isinstance(node.parent, exp.Distinct) else node.parent
    is_cast = isinstance(user, exp.Cast) and user.to.is_type(*exp.DataType.NUMERIC_TYPES)
    is_total = isinstance(user, exp.Anonymous) and user.name.lower() == "total"
    is_value = not isinstance(node, exp.Distinct)
    return is_value and (is_cast or is_total or isinstance(user, _CALCULATIONS))


def _read_as_number(node: Node, form: str) -> None:
    number: Node = exp.maybe_parse(form.format(_without(AMOUNT_MARKS, ":x")), dialect="sqlite")
    node.replace(number)
    next(number.find_all(exp.Placeholder)).replace(node)


def _without(marks: Iterable[str], sql: str) -> str:
    return reduce(lambda inner, mark: f"REPLACE({inner}, '{mark}', '')", marks, sql)


def lost_remainder(query: Query, schema: Schema, rows: Rows) -> Iterator[str]:
    """Run the query again with exact division."""
    tree, divisions = query.tree.copy(), []
    for node, copy in list(zip(query.tree.walk(), tree.walk(), strict=True)):
        if isinstance(node, exp.Div) and not _is_meant_whole(node):
            divisions.append(node)
            copy.set("this", exp.Mul(this=copy.this, expression=exp.Literal.number("1.0")))
    if divisions and not same_rows(rows, rows_of(tree.sql("sqlite", copy=False), schema)):
        yield (
            "A division of whole numbers drops its remainder, and that changes the answer. "
            "Write * 1.0 before the /, or CAST the result AS INTEGER if a whole number is meant."
        )


def _is_meant_whole(division: exp.Div) -> bool:
    """As a quarter, a page, a decade and a median's place are."""
    user = division.parent.parent if isinstance(division.parent, exp.Paren) else division.parent
    return bool(
        (division.right.is_int and division.left.find(exp.TimeToStr, exp.RowNumber))
        or (isinstance(user, exp.Mul) and division.right in (user.left, user.right))
        or isinstance(user, exp.Limit | exp.Offset | exp.EQ | exp.In)
    )


def _contradictions(query: Query) -> Iterator[str]:
    required = [c for select in query.tree.find_all(exp.Select) for c in conditions(select)]
    bounds = [
        found
        for found in query.names
        if any(found.node.parent is c for c in required if type(c) in (*COMPARISONS, exp.Between))
    ]
    for low, high in permutations(bounds, 2):
        if (
            low.operand
            and low.operand == high.operand
            and low.node.parent_select is high.node.parent_select
            and low.test in ("=", ">", ">=")
            and high.test in ("=", "<", "<=")
            and (low.type == "string") == (high.type == "string")
        ):
            first: Any = low.value
            is_strict = low.test == ">" or high.test == "<"
            if first > high.value or (is_strict and first == high.value):
                yield (
                    f"No row can have {low.operand.sql('sqlite')} both {low.test} {low.value!r} "
                    f"and {high.test} {high.value!r}. Check the column, or join the two with OR."
                )


def _unmatched(found: Input, query: Query, database: Database) -> tuple[str, Any, str] | None:
    """If no row has the value: a sentence on it, any other spelling, and SQL for the others."""
    test = found.node.parent
    if not found.operand or not isinstance(test, exp.EQ | exp.NEQ | exp.In | exp.Like):
        return None
    fields: list[Field] = query.scope.fields_in(found.operand)
    columns = list(found.operand.find_all(exp.Column))
    if len(columns) != 1 or not fields or found.operand.find(exp.AggFunc, exp.Select, exp.Window):
        return None
    column = fields[0].column
    operand = found.operand.transform(
        lambda node: exp.var(quote(column.name)) if isinstance(node, exp.Column) else node
    ).sql("sqlite")
    select = f"SELECT {operand} FROM {quote(column.table)} WHERE"
    operator = "LIKE" if isinstance(test, exp.Like) else "="
    if database.rows(f"{select} {operand} {operator} {found.node.sql('sqlite')} LIMIT 1"):
        return None
    folded = "ltrim(lower(replace({}, ' ', '')), '0')".format
    near = database.rows(f"{select} {folded(operand)} = {folded('?')} LIMIT 1", [found.value])
    shown = operand.replace("`", "")
    said = f"No row of {column.table} has {shown} {operator} {found.node.sql('sqlite')}."
    others = f"SELECT DISTINCT * FROM ({select} {operand} IS NOT NULL) LIMIT {_MOST_OFFERED}"
    return said, near[0][0] if near else None, others
