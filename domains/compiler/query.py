"""A question's SQL, parsed, with its inputs lifted into named parameters."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError

from domains.compiler.labels import has_own_name, label, parameter_name
from domains.compiler.literals import Input, Value, find_inputs, with_lists
from domains.compiler.report import Rejected
from domains.compiler.schema import Schema
from domains.compiler.scope import (
    Node,
    Relation,
    Scope,
    aggregates,
    conditions,
    first_select,
    has_only_inner_joins,
)
from domains.compiler.words import initials, singular, spaced
from domains.errors import ToolError
from domains.sources.dialects import HAS_PLACEHOLDER, fix_for_name
from vakra_common.errors import shorten

# sqlglot warns of statements it does not know, which are then rejected with a better message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)
_MEASURES = spaced(
    "count number num total sum average avg mean min max highest lowest percent percentage pct "
    "share ratio rate difference diff year month day of per by"
).split()
_ARITHMETIC = exp.Add | exp.Sub | exp.Mul | exp.Div
_CLAUSES = exp.Query | exp.Where | exp.Having | exp.Join | exp.Group | exp.Ordered


@dataclass(frozen=True, eq=False)
class Query:
    text: str
    tree: Node
    scope: Scope
    names: dict[Input, str]  # the same value in the same test is one parameter

    @cached_property
    def parameters(self) -> dict[str, Input]:
        return {name: found for found, name in self.names.items()}

    @property
    def arguments(self) -> dict[str, Value | list[Value]]:
        return {
            name: _values(found, self.names) if found.list else found.value
            for name, found in self.parameters.items()
        }

    @property
    def has_lists(self) -> bool:
        return any(found.list for found in self.names)

    @property
    def select(self) -> Node:
        return first_select(self.tree)

    @cached_property
    def template(self) -> str:
        """The author's own text, so that nothing is lost in translation, with :parameters."""
        return self._with_parameters("SELECT value FROM json_each(:{})")

    @cached_property
    def shown(self) -> str:
        """The template on one line. A comment or an alias may tell of one task's values."""
        sql = self._with_parameters(":{}")
        aliases = [a.alias.lower() for a in self.tree.find_all(exp.Alias) if not has_own_name(a)]
        text, end = "", 0
        for token in sqlglot.tokenize(sql, read="sqlite"):
            word = sql[token.start : token.end + 1]
            is_name = token.token_type in (TokenType.VAR, TokenType.IDENTIFIER)
            is_name = (is_name and not text.endswith(":")) or text.upper().endswith(" AS")
            if is_name and token.text.lower() in aliases:
                word = f"value_{aliases.index(token.text.lower()) + 1}"
            text += f" {word}" if token.start > end else word
            end = token.end + 1
        return text.strip()

    @cached_property
    def parts(self) -> dict[str, object]:
        """Each clause, in a form that is equal where `key` would find no difference."""
        select, scope, form = self.select, self.scope, self._canonical
        sources = (
            s.table.name if isinstance(s, Relation) else form(s) for s in scope.sources(select)
        )
        pairs = ({(f.column.table, f.column.name) for f in pair} for pair in scope.joins(select))
        sides = [join.side for join in select.args.get("joins") or [] if join.side]
        return {
            "what it selects": form(select.expressions),
            "whether it keeps repeats": bool(select.args.get("distinct")),
            "what it reads from": sorted(sources),
            "its joins": (sorted(map(sorted, pairs)), sides),
            "its filters": sorted(map(form, scope.filters(select))),
            "its groups": form([select.args.get("group"), select.args.get("having")]),
            "its order": form(self.tree.args.get("order")),
            "how many rows it keeps": form([self.tree.args.get(k) for k in ("limit", "offset")]),
        }

    @cached_property
    def key(self) -> str:
        """Equal for queries that differ only in inputs, aliases, spacing or the order of joins."""
        return self._canonical(self.tree)

    @property
    def key_with_values(self) -> tuple[str, frozenset[tuple[str, Value]]]:
        """Equal for queries that make the same call."""
        return self.key, frozenset((name, found.value) for found, name in self.names.items())

    @cached_property
    def gives_one_row(self) -> bool:
        limit = self.tree.args.get("limit")
        if limit and limit.expression.name == "1":
            return True
        if not isinstance(self.tree, exp.Select) or self.tree.args.get("group"):
            return False
        return not self.tree.args.get("from_") or any(map(aggregates, self.tree.expressions))

    @cached_property
    def looked_up(self) -> Relation | None:
        """The one thing that the caller names, if the query only reads its properties."""
        relations = self.scope.relations(self.select)
        for found in self.parameters.values():
            field = self.scope.field(found.operand) if found.operand and found.test == "=" else None
            is_only_test = not found.node.find_ancestor(exp.Or, exp.In, exp.Case, exp.If)
            if field and field.identifies and field.relation in relations and is_only_test:
                others = (relation for relation in relations if relation is not field.relation)
                if all(relation.is_looked_up for relation in others):
                    return field.relation
        return None

    @property
    def gives_a_list(self) -> bool:
        return not self.gives_one_row and not self.looked_up

    def name_of(self, node: Node) -> str | None:
        return next((name for found, name in self.names.items() if found.node is node), None)

    def text_with(self, old: Input, value: Value) -> str:
        """The SQL with another value in place of one, wherever its parameter has that."""
        same = (f for f in self.names if (self.names[f], f.value) == (self.names[old], old.value))
        return self._with(dict.fromkeys(same, exp.convert(value).sql("sqlite")))

    def _with_parameters(self, list_form: str) -> str:
        replacements = {}
        for found, name in self.names.items():
            spans = [other.span for other in self.names if found.list and other.list is found.list]
            if not spans:
                replacements[found] = f":{name}"
            elif found.span == spans[0]:
                whole = replace(found, span=(spans[0][0], spans[-1][1]))
                replacements[whole] = list_form.format(name)
        return self._with(replacements)

    def _with(self, replacements: dict[Input, str]) -> str:
        text = self.text
        for found in sorted(replacements, key=lambda found: found.span, reverse=True):
            start, end = found.span
            sql = found.template.format(replacements[found])
            gap = " " if text[end : end + 1].isalnum() else ""  # as in 'x'AND
            text = f"{text[:start]}{sql}{gap}{text[end:]}"
        return text

    def _canonical(self, node: object) -> str:
        if isinstance(node, list):
            return ",".join(map(self._canonical, node))
        if not isinstance(node, Node):
            return str(node)
        if isinstance(node, exp.Literal | exp.Neg) and (name := self.name_of(node)):
            found = self.parameters[name]
            return f":{name}:{found.type == 'string'}{found.template}"
        if isinstance(node, exp.Alias | exp.Paren):
            return self._canonical(node.this)
        field = self.scope.field(node)
        if field and any(field.relation in self.scope.relations(s) for s in _enclosing(node)):
            return f"{field.relation.name}.{field.column.name}"
        if any(found.list is node for found in self.names):
            return f"list({self._canonical([node.this, node.expressions[0]])})"
        if isinstance(node, exp.EQ):
            return "=".join(
                sorted(f"({self._canonical(side)})" for side in node.iter_expressions())
            )
        parts = {k: v for k, v in node.args.items() if v is not None and v is not False and v != []}
        sources = self.scope.sources(node)
        if sources and all(isinstance(s, Relation) for s in sources) and has_only_inner_joins(node):
            if len(sources) == 1 + len(parts.pop("joins", [])):
                parts["from_"] = sorted(r.name for r in self.scope.relations(node))
                parts["where"] = sorted(map(self._canonical, conditions(node)))
            else:
                parts["joins"] = node.args["joins"]
        inner = ";".join(f"{k}={self._canonical(v)}" for k, v in sorted(parts.items()))
        return f"{node.key}({inner})"


def parse_query(sql: str, schema: Schema, *, lists: bool = True) -> Query:
    """Without `lists`, each value of an IN is a parameter of its own."""
    # SQL copied from a web page has no-break spaces, which SQLite reads as letters.
    text = re.sub(r"""('[^']*'|"[^"]*"|`[^`]*`)|\xa0""", lambda found: found[1] or " ", sql)
    text = text.strip().rstrip("; \t\n")
    tree = _parse(text)
    _require_valid(text, tree, schema)
    if '"' in text and (strict := _read_quoted_strings(text, tree, Scope(tree, schema))) != text:
        _require_valid(strict, tree, schema, "Text goes between single quotes.")
    scope = Scope(tree, schema)
    inputs = find_inputs(text, tree, scope)
    _mark_misleading_aliases(tree, scope, inputs)
    return Query(text, tree, scope, _name_inputs(with_lists(inputs) if lists else inputs, scope))


def _values(found: Input, inputs: Iterable[Input]) -> list[Value]:
    return [other.value for other in inputs if other.list is found.list]


def _mark_misleading_aliases(tree: Node, scope: Scope, inputs: list[Input]) -> None:
    """An alias such as `sales_in_usa` was written for one question's values."""
    values = [str(found.value) for found in inputs]
    starts = {word[:4] for value in values for word in (*spaced(value).split(), initials(value))}
    relations = (r for select in tree.find_all(exp.Select) for r in scope.relations(select))
    names = " ".join(f"{f.column.table} {f.label}" for r in relations for f in r.fields)
    known = {*map(singular, spaced(names).split()), *_MEASURES}
    for alias in tree.find_all(exp.Alias) if inputs else ():
        words = spaced(alias.alias).split()
        new = [word for word in words if singular(word) not in known]
        has_input = any(node is found.node for node in alias.walk() for found in inputs)
        alias.meta["misleads"] = any(
            word[:4] in starts
            or word in ("in", "from", "over", "under")
            or re.search(r"\d\d", word)
            or (has_input and not isinstance(alias.this, exp.Case))
            for word in new
        )


def _require_valid(text: str, tree: Node, schema: Schema, advice: str = "") -> None:
    try:
        schema.database.rows(f"EXPLAIN {text}")
    except ToolError as error:
        if tree.find(exp.Placeholder, exp.Parameter):
            raise Rejected(HAS_PLACEHOLDER) from error
        sentences = (f"{str(error).rstrip('.')}.", _suggestion(str(error), tree, schema), advice)
        raise Rejected(" ".join(filter(None, sentences))) from error


def _parse(text: str) -> Node:
    try:
        parsed = sqlglot.parse(text, read="sqlite")
    except (SqlglotError, RecursionError) as error:
        cause = re.sub(r"\x1b\[\d+m", "", str(error).splitlines()[0])
        cause = re.sub(r" but got <Token.*>| for <class.*?>", "", cause)
        cause = re.sub(r"Required keyword: '\w+' missing", "Something is missing", cause)
        raise Rejected(f"The SQL cannot be parsed: {shorten(cause)}") from error
    statements = [s for s in parsed if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Select | exp.SetOperation):
        raise Rejected("Only a single read-only SELECT can become a tool.")
    return statements[0]


def _suggestion(message: str, tree: Node, schema: Schema) -> str:
    missing = re.search(r"no such (table|column): (?:\w+\.)?(.*)", message)
    if not missing:
        return ""
    if missing[1] == "table":
        return fix_for_name(missing[2], schema.table_names)
    tables = (schema.table(table.name) for table in tree.find_all(exp.Table))
    return fix_for_name(missing[2], (c.name for t in tables if t for c in t.columns.values()))


def _name_inputs(inputs: list[Input], scope: Scope) -> dict[Input, str]:
    identities = {
        found: (
            parameter_name(found, scope),
            label(found.operand, scope) if found.operand else "",
            repr(_values(found, inputs) if found.list else found.value),
        )
        for found in inputs
    }
    distinct = list(dict.fromkeys(identities.values()))
    uses = Counter(stem for stem, *_ in distinct)
    names: dict[tuple[str, str, str], str] = {}
    for identity in distinct:
        stem, number = identity[0], 1
        name = stem if uses[stem] == 1 else f"{stem}_1"
        while name in names.values():
            number += 1
            name = f"{stem}_{number}"
        names[identity] = name
    return {found: names[identity] for found, identity in identities.items()}


def _enclosing(node: Node) -> list[Node]:
    select = node.find_ancestor(exp.Select)
    return [select, *_enclosing(select)] if select else []


def _read_quoted_strings(text: str, tree: Node, scope: Scope) -> str:
    """Turn the names that are meant as text into literals.

    SQLite reads "Bob" as text when no column has that name. Spider uses that; typos hide in it.
    Returns the SQL with the other unknown names in backticks, so that SQLite must find them.
    """
    unknown = [
        column
        for column in tree.find_all(exp.Column)
        if (start := column.this.meta.get("start")) is not None
        and text[start] == '"'
        and not column.table
        and scope.resolve(column) is column
    ]
    is_text = [_goes_with_a_column(column, unknown) for column in unknown]
    for column, as_text in zip(unknown, is_text, strict=True):
        place = column.this.meta
        if as_text:
            literal = exp.Literal.string(column.name)
            literal.meta.update(place)
            column.replace(literal)
        elif column.name.strip() and not {'"', "`"} & set(column.name):
            text = f"{text[: place['start']]}`{column.name}`{text[place['end'] + 1 :]}"
    return text


def _goes_with_a_column(name: Node, unknown: list[exp.Column]) -> bool:
    """Text is compared or combined with a column. What stands alone is meant to be one."""
    if isinstance(name.parent, _ARITHMETIC):
        return False
    term = name
    while term.parent and not isinstance(term.parent, _CLAUSES):
        term = term.parent
        if isinstance(term, exp.Predicate | exp.AggFunc):
            break
    known = term.find_all(exp.Column, exp.Star)
    return any(all(column is not other for other in unknown) for column in known)
