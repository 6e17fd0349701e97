"""A question's SQL, parsed, with its inputs lifted into named parameters."""

import logging
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from domains.compiler.labels import label, parameter_name
from domains.compiler.literals import Input, Value, find_inputs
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
from domains.errors import ToolError
from vakra_common.errors import did_you_mean, shorten

# sqlglot warns of statements it does not know, which are then rejected with a better message.
logging.getLogger("sqlglot").setLevel(logging.ERROR)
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
    def arguments(self) -> dict[str, Value]:
        return {name: found.value for name, found in self.parameters.items()}

    @property
    def select(self) -> Node:
        return first_select(self.tree)

    @cached_property
    def template(self) -> str:
        """The author's own text, so that nothing is lost in translation, with :parameters."""
        return self._with({found: f":{name}" for found, name in self.names.items()})

    @cached_property
    def key(self) -> str:
        """Equal for queries that differ only in inputs, aliases, spacing or the order of joins."""
        return self._canonical(self.tree)

    @property
    def key_with_values(self) -> tuple[str, frozenset[tuple[str, Value]]]:
        """Equal for queries that make the same call."""
        return self.key, frozenset(self.arguments.items())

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

    def text_with(self, name: str, value: Value) -> str:
        """The SQL with another value for one parameter."""
        literal = exp.convert(value).sql("sqlite")
        return self._with({found: literal for found in self.names if self.names[found] == name})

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


def parse_query(sql: str, schema: Schema) -> Query:
    # SQL copied from a web page has no-break spaces, which SQLite reads as letters.
    text = re.sub(r"""('[^']*'|"[^"]*"|`[^`]*`)|\xa0""", lambda found: found[1] or " ", sql)
    text = text.strip().rstrip("; \t\n")
    tree = _parse(text)
    _require_valid(text, tree, schema)
    if '"' in text and (strict := _read_quoted_strings(text, tree, Scope(tree, schema))) != text:
        _require_valid(strict, tree, schema, "Text goes between single quotes.")
    scope = Scope(tree, schema)
    return Query(text, tree, scope, _name_inputs(find_inputs(text, tree, scope), scope))


def _require_valid(text: str, tree: Node, schema: Schema, advice: str = "") -> None:
    try:
        schema.database.rows(f"EXPLAIN {text}")
    except ToolError as error:
        if tree.find(exp.Placeholder, exp.Parameter):
            raise Rejected(
                "The SQL has a placeholder. Write the question's value there."
            ) from error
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
    if missing[2].startswith(("\u2018", "\u201c")):
        return "Write text between straight quotes, as in 'this'."
    if missing[1] == "table":
        return did_you_mean(missing[2], schema.table_names)
    tables = (schema.table(table.name) for table in tree.find_all(exp.Table))
    return did_you_mean(missing[2], (c.name for t in tables if t for c in t.columns.values()))


def _name_inputs(inputs: list[Input], scope: Scope) -> dict[Input, str]:
    identities = {
        found: (
            parameter_name(found, scope),
            label(found.operand, scope) if found.operand else "",
            repr(found.value),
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
