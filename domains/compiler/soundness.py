"""Run a query, and say whether its result can be trusted as the one right answer."""

import json
import re
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from domains.compiler.flaws import flaws, idle_conditions, rows_of
from domains.compiler.query import Query
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema
from domains.compiler.scope import Node, Scope, aggregates
from domains.errors import ToolError
from domains.limits import Limits, json_cell, take_rows
from domains.sources.dialects import BY_CHANCE
from domains.sqlite.database import Database
from domains.values import Rows, mentions, same_rows

_TIE = (
    "The answer rests on a tie: other rows fit the query as well. "
    "Ask for all of them, or break the tie in the question and the SQL."
)
_ANY_ROW = (
    "The answer rests on chance: rows are ranked by any one of their values, or by the rounding "
    "errors of equal totals. Rank by MIN or MAX of the column, or by a rounded total."
)
_NULL_FIRST = (
    "The answer rests on a NULL, which SQLite ranks below every value. "
    "Leave those rows out with IS NOT NULL."
)
_BY_PLACE = (
    exp.RowNumber | exp.Ntile | exp.Lag | exp.Lead | exp.FirstValue | exp.LastValue | exp.NthValue
)
CHANGING = re.compile(r"(?i)'now'|\bcurrent_(date|time)|\b(random|date|time|datetime)\s*\(\s*\)")
_ASKS_FOR_ORDER = re.compile(
    r"(?i)^\W*(please )?(rank|sort)\b|\b((ascending|descending|alphabetical|chronological)(ly)?"
    r"|sorted|(sort|rank|order)(ed)? (them |it )?(by|from)|(sort|rank) them|(in|de)creasing order"
    r"|in (?!(an|each|every|one|that|this|which) )(\w+ )?order(?! to| id| number| \W?\d)"
    r"|(\w+est|most \w+) first"
    r"|(from|starting with) (the )?(\w+est|first|last|most|least)( \w+)? (to|down|up))\b"
)


@dataclass(frozen=True)
class SqlAnswer:
    columns: list[str]
    rows: Rows
    flaw: str | None = None  # why it cannot be gold
    has_order: bool = False  # the query puts its rows in one definite order

    @property
    def value(self) -> Any:
        """As gold states it: a scalar, a flat list or rows."""
        if len(self.columns) > 1:
            return self.rows
        return self.rows[0][0] if len(self.rows) == 1 else [row[0] for row in self.rows]

    def agrees_with(self, stated: Any) -> bool:
        """An author's own answer may be rounded or a sentence, but must state the first row."""
        text = json.dumps(stated, ensure_ascii=False) if isinstance(stated, list) else str(stated)
        cells = [cell for cell in self.rows[0] if cell is not None]
        spellings = (
            [round(c, n) for n in range(16)] if isinstance(c, float) else [c] for c in cells
        )
        return all(any(mentions(text, value) for value in values) for values in spellings)

    def is_ordered_for(self, question: str) -> bool:
        """ "The three tallest" has an ORDER BY, yet any order answers it."""
        return self.has_order and bool(_ASKS_FOR_ORDER.search(question))


def find_answer(query: Query, schema: Schema, question: str) -> SqlAnswer:
    try:
        with schema.database.cursor(query.text) as cursor:
            columns = [column[0] for column in cursor.description]
            rows, cut = take_rows(cursor, Limits.from_environment().result_characters)
    except ToolError as error:
        advice = " If it is slow, add an index or raise VAKRA_TIME_LIMIT."
        advice = advice if error.kind == "limit" else ""
        raise Rejected(f"The SQL fails: {str(error).rstrip('.')}.{advice}") from error
    if cut:
        return SqlAnswer(columns, rows, "The answer is larger than a tool may return.")
    try:
        if all(cell is None or cell == "" for row in rows for cell in row):
            what = "only NULL or blanks" if rows else "no rows"
            cause = next(idle_conditions(query, schema, rows), "")
            return SqlAnswer(
                columns, rows, f"The answer is empty: the SQL returns {what}. {cause}".strip()
            )
        if CHANGING.search(query.text):
            return SqlAnswer(columns, rows, BY_CHANCE)
        in_order = bool(_ASKS_FOR_ORDER.search(question))
        if flaw := next(flaws(query, schema, rows, in_order=in_order), None):
            return SqlAnswer(columns, rows, flaw)
        return SqlAnswer(columns, rows, *_probe(query, schema, rows))
    except ToolError as error:
        return SqlAnswer(columns, rows, f"The answer could not be checked: {error}")


def _probe(query: Query, schema: Schema, rows: Rows) -> tuple[str | None, bool]:
    """Settle whatever SQL leaves open both ways. A sound answer comes out the same."""
    if _ties_in_a_group(query, schema.database, rows):
        return _TIE, False
    selects = list(query.tree.find_all(exp.Select, exp.SetOperation))
    if not any(map(_leaves_a_choice, selects)) and not query.tree.find(exp.Window):
        return None, False

    def run(*, descending: bool, nulls_last: bool = False) -> Rows:
        tree = query.tree.copy()
        pairs = list(zip(query.tree.walk(), tree.walk(), strict=True))
        for node, copy in pairs:
            if isinstance(node, exp.Ordered):
                _settle_sort_key(node, copy, query.scope)
        for node, copy in pairs:
            if isinstance(node, exp.Window):
                _settle_window(node, copy, query.scope, descending=descending)
        for node, copy in pairs:
            if isinstance(node, exp.Select | exp.SetOperation):
                _settle(copy, query.scope.width(node), descending=descending, nulls_last=nulls_last)
        return rows_of(tree.sql("sqlite", copy=False), schema)

    first, last = run(descending=False), run(descending=True)
    if not same_rows(first, last):
        return _TIE, False
    if not same_rows(first, rows):
        return _ANY_ROW, False
    ascends = any(not term.args.get("desc") for term in query.tree.find_all(exp.Ordered))
    if ascends and not same_rows(first, run(descending=False, nulls_last=True)):
        return _NULL_FIRST, False
    is_sorted = len(rows) > 1 and bool(query.tree.args.get("order"))
    return None, is_sorted and same_rows(first, last, ordered=True)


def _settle_sort_key(term: Node, copy: Node, scope: Scope) -> None:
    """Sort by what the author meant, where SQLite sorts by something that chance decides."""
    select = term.find_ancestor(exp.Select, exp.SetOperation)
    if not isinstance(select, exp.Select):
        return
    key = scope.term(select, term.this)
    key = next(
        (o for o in select.expressions if o.alias and exp.column(o.alias) == key), key
    ).unalias()
    found = scope.resolve(key)
    if isinstance(found, Node) and isinstance(found, exp.Sum | exp.Avg):
        # Equal totals differ in their last digits when they are added in another order.
        copy.set("this", exp.Round(this=key.copy(), decimals=exp.Literal.number(7)))
        return
    if term.find_ancestor(exp.Window, exp.Select) is not select or not select.args.get("limit"):
        return
    outputs = [output.unalias() for output in select.expressions]
    group, merged = select.args.get("group"), copy.parent_select
    if not merged or select.is_star or aggregates(key) or key in outputs or key.find(exp.Window):
        return
    if not group and select.args.get("distinct") and not _own_aggregates(select):
        merged.group_by(*(output.copy() for output in outputs), copy=False)
    elif not group or any(isinstance(c, exp.Min | exp.Max) for c in _own_aggregates(select)):
        return
    # A merged row has many values of the key, and SQLite sorts by any one.
    copy.set("this", (exp.Max if term.args.get("desc") else exp.Min)(this=key.copy()))
    copy.meta["settled"] = True


def _settle_window(window: Node, copy: Node, scope: Scope, *, descending: bool) -> None:
    """RANK and a running total treat equal rows alike. These take them in some order."""
    frame = window.args.get("spec")
    by_place = isinstance(window.this, _BY_PLACE) or (
        frame and frame.text("kind").upper() == "ROWS"
    )
    if by_place and (select := window.parent_select):
        named = next(
            (w for w in select.args.get("windows") or [] if w.name == window.text("alias")), None
        )
        if named:
            copy.set("alias", None)
            for part in ("partition_by", "order", "spec"):
                copy.set(part, copy.args.get(part) or deepcopy(named.args.get(part)))
        group, order = select.args.get("group"), copy.args.get("order")
        keys = (
            [scope.term(select, key).unalias() for key in group.expressions]
            if group
            else [column for column, _ in scope.columns(select)]
        )
        breakers = [exp.Ordered(this=key.copy(), desc=descending) for key in keys]
        copy.set("order", exp.Order(expressions=[*(order.expressions if order else []), *breakers]))


def _ties_in_a_group(query: Query, database: Database, rows: Rows) -> bool:
    """`SELECT name, MAX(x) ... GROUP BY g` takes the name from one of the rows with that x."""
    select = query.tree.copy()
    extremes = {call for call in _own_aggregates(select) if isinstance(call, exp.Min | exp.Max)}
    group = select.args.get("group")
    if not group or len(extremes) != 1 or select.is_star or not (loose := _ungrouped(select)):
        return False
    places = [n for n, output in enumerate(select.expressions) if output in loose]
    answered = [[row[place] for place in places] for row in rows]
    aliased = {output.alias.lower(): output for output in select.expressions if output.alias}

    def spelled_out(term: Node) -> str:
        field = query.scope.field(term)
        is_column = field and field.column.name.lower() == term.name.lower()
        is_name = isinstance(term, exp.Column) and not is_column and not term.table
        term = aliased.get(term.name.lower(), term) if is_name else query.scope.term(select, term)
        return term.unalias().sql("sqlite")

    keys = ", ".join(map(spelled_out, query.tree.args["group"].expressions))
    columns = ", ".join(output.unalias().sql("sqlite") for output in loose)
    extreme = (call := extremes.pop()).sql("sqlite")
    direction = "DESC" if isinstance(call, exp.Max) else "NULLS LAST"
    # Appended, because the other clauses may use the outputs' aliases.
    rank = f"RANK() OVER (PARTITION BY {keys} ORDER BY {extreme} {direction})"
    peers = f"COUNT(*) OVER (PARTITION BY {keys}, {extreme})"
    select.append("expressions", exp.var(f"{rank} = 1 AND {peers} > 1"))
    group.append("expressions", exp.var(columns))
    for clause in ("having", "order", "limit", "offset"):
        select.set(clause, None)
    with database.cursor(select.sql("sqlite")) as cursor:
        tied = ([json_cell(row[place]) for place in places] for row in cursor if row[-1])
        return any(values in answered for values in tied)


def _leaves_a_choice(select: Node) -> bool:
    ranks = select.args.get("order") or select.args.get("limit")
    return bool(ranks or _is_single_value(select) or _loose_outputs(select))


def _settle(select: Node, width: int, *, descending: bool, nulls_last: bool) -> None:
    _rank_by_lone_extreme(select)
    for output in _loose_outputs(select):
        column = output.unalias()
        extreme = (exp.Max if descending else exp.Min)(this=column.copy())
        output.replace(exp.alias_(extreme, output.alias_or_name, quoted=True))
    if not (select.args.get("order") or select.args.get("limit") or _is_single_value(select)):
        return
    terms = select.args["order"].expressions if select.args.get("order") else []
    if nulls_last:
        for term in terms:
            term.set("nulls_first", False)
    breakers = [
        exp.Ordered(this=exp.Literal.number(position), desc=descending, nulls_first=not descending)
        for position in range(1, width + 1)
    ]
    select.set("order", exp.Order(expressions=[*terms, *breakers]))


def _is_single_value(select: Node) -> bool:
    """A subquery used as a value gives its first row, however many it has."""
    holder = select.parent.parent if isinstance(select.parent, exp.Subquery) else None
    is_value = isinstance(holder, exp.Binary | exp.Select | exp.Alias | exp.Between)
    return is_value and not any(map(aggregates, select.expressions))


def _own_aggregates(select: Node) -> list[Node]:
    parts = [*select.expressions, select.args.get("order"), select.args.get("having")]
    found = (call for part in parts if part for call in aggregates(part))
    return [call for call in found if not (call.parent and call.parent.meta.get("settled"))]


def _loose_outputs(select: Node) -> list[Node]:
    """Columns beside an aggregate that are not grouped by: SQLite takes them from any row."""
    group, found = select.args.get("group"), _own_aggregates(select)
    if not isinstance(select, exp.Select) or not (group or found):
        return []
    if group and any(isinstance(call, exp.Min | exp.Max) for call in found):
        return []  # then it takes them from the extreme row
    return _ungrouped(select)


def _ungrouped(select: Node) -> list[Node]:
    group = select.args.get("group")
    terms = group.expressions if group else []
    return [
        output
        for position, output in enumerate(select.expressions, 1)
        if isinstance(column := output.unalias(), exp.Column)
        and not column.is_star
        and not {term.name.lower() for term in terms}
        & {column.name.lower(), output.alias_or_name.lower(), str(position)}
    ]


def _rank_by_lone_extreme(select: Node) -> None:
    """`SELECT name, MAX(x)` means the top row by x, and may tie as that does."""
    found = _own_aggregates(select)
    if len(found) == 1 and isinstance(found[0], exp.Min | exp.Max) and _loose_outputs(select):
        key, descending = found[0].this, isinstance(found[0], exp.Max)
        found[0].replace(key.copy())
        term = exp.Ordered(this=key.copy(), desc=descending, nulls_first=False)
        select.set("order", exp.Order(expressions=[term]))
        select.set("limit", exp.Limit(expression=exp.Literal.number(1)))
