"""Run a query, and say whether its result can be trusted as the one right answer."""

import json
import re
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from domains.compiler.query import Query
from domains.compiler.report import Rejected
from domains.compiler.scope import Node, aggregates
from domains.database import Database
from domains.errors import ToolError
from domains.limits import Limits, take_rows
from domains.rows import Rows, mentions, same_rows

_CHANGING = re.compile(r"(?i)'now'|\bcurrent_(date|time)|\b(random|date|time|datetime)\s*\(\s*\)")
_ASKS_FOR_ORDER = re.compile(
    r"(?i)\b(sort(ed)?|rank(ed)?|ascending|descending|alphabetical(ly)?|chronological(ly)?"
    r"|order(ed)? by|in( \w+)? order|(\w+est|most \w+) first"
    r"|(from|starting with) (the )?(\w+est|first|last|most|least)( \w+)? (to|down|up))\b"
)


@dataclass(frozen=True)
class Answer:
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


def find_answer(query: Query, database: Database) -> Answer:
    try:
        with database.cursor(query.text) as cursor:
            columns = [column[0] for column in cursor.description]
            rows, cut = take_rows(cursor, Limits.from_environment().result_characters)
    except ToolError as error:
        slow = "It takes longer than a call may. Add an index, or raise VAKRA_TIME_LIMIT."
        raise Rejected(slow if "time limit" in str(error) else f"The SQL fails: {error}") from error
    if cut:
        return Answer(columns, rows, "The answer is larger than a tool may return.")
    if not rows:
        return Answer(columns, rows, "The answer is empty: the SQL returns no rows.")
    if all(cell is None or cell == "" for row in rows for cell in row):
        return Answer(columns, rows, "The answer is empty: the SQL returns only NULL or blanks.")
    if _CHANGING.search(query.text):
        return Answer(columns, rows, "The answer depends on the clock or on chance.")
    try:
        return Answer(columns, rows, *_probe(query, database, rows))
    except ToolError as error:
        return Answer(columns, rows, f"The answer could not be checked for ties: {error}")


def _probe(query: Query, database: Database, rows: Rows) -> tuple[str | None, bool]:
    """Settle whatever SQL leaves open both ways. A sound answer comes out the same."""
    if not any(
        _leaves_a_choice(node) for node in query.tree.find_all(exp.Select, exp.SetOperation)
    ):
        return None, False

    def run(*, descending: bool, nulls_last: bool = False) -> Rows:
        tree = query.tree.copy()
        for node in list(tree.find_all(exp.Select, exp.SetOperation)):
            _settle(node, descending=descending, nulls_last=nulls_last)
        with database.cursor(tree.sql("sqlite", copy=False)) as cursor:
            return take_rows(cursor, Limits.from_environment().result_characters)[0]

    first, last = run(descending=False), run(descending=True)
    if not same_rows(first, last):
        return "The answer rests on a tie: other rows fit the query as well.", False
    ascends = any(not term.args.get("desc") for term in query.tree.find_all(exp.Ordered))
    if ascends and not same_rows(first, run(descending=False, nulls_last=True)):
        return "The answer rests on a NULL, which SQLite ranks below every value.", False
    is_sorted = len(rows) > 1 and bool(query.tree.args.get("order"))
    return None, is_sorted and same_rows(first, last, ordered=True)


def _leaves_a_choice(select: Node) -> bool:
    ranks = select.args.get("order") or select.args.get("limit")
    return bool(ranks or _is_single_value(select) or _loose_outputs(select))


def _settle(select: Node, *, descending: bool, nulls_last: bool) -> None:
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
        for position in range(1, len(select.selects) + 1)  # type: ignore[attr-defined]
    ]
    select.set("order", exp.Order(expressions=[*terms, *breakers]))


def _is_single_value(select: Node) -> bool:
    """A subquery used as a value gives its first row, however many it has."""
    holder = select.parent.parent if isinstance(select.parent, exp.Subquery) else None
    is_value = isinstance(holder, exp.Binary | exp.Select | exp.Alias | exp.Between)
    return is_value and not any(map(aggregates, select.expressions))


def _own_aggregates(select: Node) -> list[Node]:
    parts = [*select.expressions, select.args.get("order"), select.args.get("having")]
    return [found for part in parts if part for found in aggregates(part)]


def _loose_outputs(select: Node) -> list[Node]:
    """Columns beside an aggregate that are not grouped by: SQLite takes them from any row."""
    group, found = select.args.get("group"), _own_aggregates(select)
    if not isinstance(select, exp.Select) or not (group or found):
        return []
    if group and any(isinstance(call, exp.Min | exp.Max) for call in found):
        return []  # then it takes them from the extreme row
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
