"""Turn a query into SLOT or SEL calls. Each call is run, so the handles are the real ones."""

from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from domains.compiler.labels import bare, branches, counted_rows, slice_bounds
from domains.compiler.literals import COMPARISONS, MIRRORED, literal_value, split_pattern
from domains.compiler.query import Query
from domains.compiler.report import Rejected
from domains.compiler.scope import Node, aggregates
from domains.compiler.universes import Layout, NoChain, lay_out
from domains.model import Call
from domains.replay import ReplayedCall
from domains.sqlite.operations import DATE_PATTERNS, ORDERINGS
from domains.sqlite.table import Table
from domains.toolbox import Result, Toolbox

_CONDITIONS = {"=": "equal_to", "!=": "not_equal_to"} | {v: k for k, v in ORDERINGS.items()}
_AGGREGATIONS: dict[type[Node], str] = {
    exp.Sum: "sum",
    exp.Avg: "mean",
    exp.Min: "min",
    exp.Max: "max",
}
_ARITHMETIC: dict[type[Node], str] = {
    exp.Add: "add",
    exp.Sub: "subtract",
    exp.Mul: "multiply",
    exp.Div: "divide",
}


@dataclass(frozen=True)
class _Rows:
    handle: str
    table: Table
    layout: Layout
    transformed: frozenset[tuple[str, str]] = frozenset()  # column, and what it was turned into


class Chain:
    """Raises NoChain for what the table tools cannot say. The caller checks the result."""

    def __init__(self, query: Query, toolbox: Toolbox, universe_id: str) -> None:
        self.steps: list[ReplayedCall] = []
        self._query, self._scope, self._toolbox = query, query.scope, toolbox
        self._layout = lay_out(query.tree, query.scope)
        self._start = self._table(
            self._layout, self._call("get_data", tool_universe_id=universe_id)
        )
        self._read_out(query.tree)

    @property
    def calls(self) -> tuple[Call, ...]:
        return tuple(Call(name=step.name, arguments=step.arguments) for step in self.steps)

    def _read_out(self, select: Node) -> None:
        rows, outputs = self._selected(select), [bare(e) for e in select.expressions]
        if not any(aggregates(output) for output in outputs):
            self._read_columns(rows, select)
        elif len(outputs) == 1 and self._is_extreme_of_text(rows, outputs[0]):
            name = self._name(rows, outputs[0].this)
            ascending = isinstance(outputs[0], exp.Min)
            rows = self._apply(rows, "sort", key_name=name, ascending=ascending)
            self._retrieve(rows, [name], distinct=False, limit=1)
        else:
            for output in outputs:
                self._value(rows, output)

    def _selected(self, select: Node) -> _Rows:
        layout = lay_out(select, self._scope).within(self._layout)
        rows = replace(self._start, layout=layout)
        for condition in self._scope.filters(select):
            rows = self._filter(rows, condition)
        return rows

    def _read_columns(self, rows: _Rows, select: Node) -> None:
        order, limit = select.args.get("order"), select.args.get("limit")
        # A stable sort by the last key first leaves the first key in charge.
        for term in reversed(order.expressions if order else []):
            rows, name = self._column(rows, self._scope.term(select, term.this))
            rows = self._apply(rows, "sort", key_name=name, ascending=not term.args.get("desc"))
        names = []
        for output in select.expressions:
            rows, name = self._column(rows, output)
            names.append(name)
        count = literal_value(limit.expression) if limit else -1
        if not isinstance(count, int):
            raise NoChain("a computed LIMIT")
        self._retrieve(rows, names, distinct=bool(select.args.get("distinct")), limit=count)

    def _retrieve(self, rows: _Rows, names: list[str], *, distinct: bool, limit: int) -> None:
        if "retrieve_data" in self._toolbox.tools:
            options = {"distinct": distinct, "limit": limit}
            key = names[0] if len(names) == 1 else names
            self._call("retrieve", data_label=rows.handle, key_name=key, **options)
            return
        wanted = rows.table.with_columns({name: rows.table.columns[name] for name in names})
        shown = wanted.first(limit) if limit >= 0 else wanted
        if not distinct or shown.distinct().count == shown.count:
            first = {"n": limit} if limit >= 0 else {}
            for name in names:
                self._call("get_column", data_label=rows.handle, key_name=name, **first)
            return
        if len(names) > 1:
            raise NoChain("DISTINCT over several columns, in SEL")
        values = self._call("get_column", data_label=rows.handle, key_name=names[0]).value
        values = self._call("unique", unique_array=values).value
        if 0 <= limit < len(values):
            self._call("truncate", truncate_array=values, n=limit)

    def _filter(self, rows: _Rows, node: Node, *, negated: bool = False) -> _Rows:
        node = node.unnest()
        negated ^= bool(node.args.get("negate"))
        if isinstance(node, exp.Not):
            return self._filter(rows, node.this, negated=not negated)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return self._compare(rows, node.this, "!=" if negated else "=", None)
        if isinstance(node, exp.In) and node.expressions and negated:
            for item in node.expressions:
                rows = self._compare(rows, node.this, "!=", self._value(rows, item))
            return rows
        if negated:
            raise NoChain("a negated condition")
        if isinstance(node, exp.And):
            return self._filter(self._filter(rows, node.this), node.expression)
        if isinstance(node, exp.Or):
            return self._either([self._filter(rows, part) for part in node.flatten()])
        if isinstance(node, exp.In) and node.expressions:
            rows, _ = self._column(rows, node.this)
            values = [self._value(rows, item) for item in node.expressions]
            return self._either([self._compare(rows, node.this, "=", value) for value in values])
        if isinstance(node, exp.Between):
            rows = self._compare(rows, node.this, ">=", self._value(rows, node.args["low"]))
            return self._compare(rows, node.this, "<=", self._value(rows, node.args["high"]))
        if isinstance(node, exp.Like):
            return self._like(rows, node.this, str(self._value(rows, node.expression)))
        if test := COMPARISONS.get(type(node)):
            column, other = node.this, node.expression
            if literal_value(column) is not None:
                column, other, test = other, column, MIRRORED.get(test, test)
            return self._compare(rows, column, test, self._value(rows, other))
        raise NoChain("a condition that the filters lack")

    def _compare(self, rows: _Rows, operand: Node, test: str, value: Any) -> _Rows:
        rows, name = self._column(rows, operand)
        if isinstance(bare(operand), exp.TimeToStr) and str(value).isdecimal():
            value = int(value)  # the date tools give numbers
        rows = self._apply(rows, "filter", key_name=name, condition=_CONDITIONS[test], value=value)
        # The tools' "not equal" keeps nulls, and SQL's does not.
        return self._without_nulls(rows, name) if test == "!=" else rows

    def _like(self, rows: _Rows, operand: Node, pattern: str) -> _Rows:
        """SQL's LIKE ignores case. Of the tools' conditions only `contains` does."""
        text, test, _ = split_pattern(pattern)
        rows, name = self._column(rows, operand)
        if test == "contains" and "_" not in text:
            return self._apply(rows, "filter", key_name=name, condition="contains", value=text)
        if test == "like" and "_" not in text:
            table, bound = rows.table.bind(text)
            stored = table.filtered(f"{table.columns[name].sql} LIKE {bound}").rows([name], limit=1)
            return self._compare(rows, operand, "=", next(iter(list(stored)), [text])[0])
        return self._apply(rows, "filter", key_name=name, condition="like", value=pattern)

    def _either(self, parts: list[_Rows]) -> _Rows:
        rows = parts[0]
        for part in parts[1:]:
            if part.transformed != rows.transformed:
                raise NoChain("OR over a transformed column")
            result = self._call("concatenate", data_label_1=rows.handle, data_label_2=part.handle)
            rows = replace(self._table(rows.layout, result), transformed=rows.transformed)
        return rows

    def _value(self, rows: _Rows, node: Node) -> Any:
        """A single value: a literal, an aggregate, or arithmetic on those."""
        node = bare(node)
        if (value := literal_value(node)) is not None:
            return value
        if isinstance(node, exp.Boolean):
            return int(node.this)
        if isinstance(node, exp.Subquery) and len(node.unnest().expressions) == 1:
            return self._value(self._selected(node.unnest()), node.unnest().expressions[0])
        if operation := _ARITHMETIC.get(type(node)):
            left, right = self._value(rows, node.this), self._value(rows, node.expression)
            return self._call("calculate", input_1=left, input_2=right, operation=operation).value
        if isinstance(node, exp.Count) or (type(node) in _AGGREGATIONS and not node.expressions):
            return self._aggregate(rows, node)
        raise NoChain("a value computed for each row")

    def _aggregate(self, rows: _Rows, node: Node) -> Any:
        argument = node.this or exp.Star()
        options: dict[str, Any] = {}
        if isinstance(argument, exp.Distinct):
            argument, options = argument.expressions[0], {"distinct": True}
        if parts := branches(argument):
            rows, argument = self._filter(rows, parts[0]), parts[1]
        elif isinstance(bare(argument), exp.Predicate):
            rows, argument = self._filter(rows, bare(argument)), exp.Star()
        operation = "count" if counted_rows(node) else _AGGREGATIONS[type(node)]
        if operation != "count" or argument.find(exp.Column):
            rows, options["key_name"] = self._column(rows, argument)
            if operation == "count":  # the tools count nulls, and SQL does not
                rows = self._without_nulls(rows, options["key_name"])
        options["aggregation_operation"] = operation
        return self._call("aggregate", data_label=rows.handle, **options).value

    def _column(self, rows: _Rows, node: Node) -> tuple[_Rows, str]:
        """The column that holds an expression, once any transform has been applied."""
        found = self._scope.resolve(bare(node))
        node = bare(found) if isinstance(found, Node) else bare(node)
        transform = _transform(node)
        name = self._name(rows, node.this if transform else node)
        done = dict(rows.transformed).get(name)
        if done == (repr(transform) if transform else None):
            return rows, name
        if done or not transform:
            raise NoChain("a column used both whole and in part")
        rows = self._transform(rows, name, *transform)
        return replace(rows, transformed=rows.transformed | {(name, repr(transform))}), name

    def _transform(self, rows: _Rows, name: str, kind: str, settings: dict[str, Any]) -> _Rows:
        if "transform_data" in self._toolbox.tools:
            settings = {"operation_args": settings} if settings else {}
        elif kind == "datetime":
            settings = {"datetime_pattern": settings["pattern"]}
        return self._apply(rows, "transform", key_name=name, operation_type=kind, **settings)

    def _name(self, rows: _Rows, node: Node) -> str:
        field = self._scope.field(bare(node))
        if field not in rows.layout.columns:
            raise NoChain("SELECT *" if node.is_star else "a value computed for each row")
        return list(rows.table.columns)[rows.layout.columns.index(field)]

    def _is_extreme_of_text(self, rows: _Rows, node: Node) -> bool:
        if not isinstance(node, exp.Min | exp.Max) or not self._scope.field(node.this):
            return False
        return rows.table.columns[self._name(rows, node.this)].kind == "text"

    def _without_nulls(self, rows: _Rows, name: str) -> _Rows:
        if not rows.table.any_row(f"{rows.table.columns[name].sql} IS NULL"):
            return rows
        return self._apply(rows, "filter", key_name=name, condition="not_equal_to", value=None)

    def _apply(self, rows: _Rows, operation: str, /, **arguments: Any) -> _Rows:
        result = self._call(operation, data_label=rows.handle, **arguments)
        return replace(self._table(rows.layout, result), transformed=rows.transformed)

    def _table(self, layout: Layout, result: Result) -> _Rows:
        assert result.table
        return _Rows(result.value["handle"], result.table, layout)

    def _call(self, operation: str, /, **arguments: Any) -> Result:
        """Call this vocabulary's tool for an operation. SEL's names hold some of the arguments."""
        tool = next(
            tool
            for tool in self._toolbox.tools.values()
            if tool.operation == operation
            and all(arguments.get(name, value) == value for name, value in tool.fixed.items())
        )
        given = {name: value for name, value in arguments.items() if name not in tool.fixed}
        result = self._toolbox.call(tool.name, given)
        if result.error:
            raise Rejected(f"{tool.name} fails: {result.text}")
        self.steps.append(ReplayedCall(tool.name, given, tool, result))
        return result


def _transform(node: Node) -> tuple[str, dict[str, Any]] | None:
    if isinstance(node, exp.Abs):
        return "abs", {}
    if isinstance(node, exp.TimeToStr) and node.args["format"].name in DATE_PATTERNS:
        return "datetime", {"pattern": node.args["format"].name}
    if isinstance(node, exp.Substring):
        start, length = slice_bounds(node)
        if start and length and start > 0:
            return "substring", {"start_index": start - 1, "end_index": start - 1 + length}
    return None
