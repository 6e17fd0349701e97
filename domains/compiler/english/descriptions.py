"""Describe a tool: in English where every part of its query is understood, and else by its SQL."""

from sqlglot import exp

from domains.compiler.english.phrases import Phrases, Unsure, has_only, require
from domains.compiler.query import Query
from domains.compiler.schema import Schema
from domains.compiler.scope import Field, Node, aggregates, conjuncts
from domains.compiler.words import adds_words, listed, plural
from domains.errors import ToolError

_CLAUSES = ("expressions", "distinct", "from_", "joins", "where", "group", "having", "order")
_MOST_NOTES = 3


def describe(query: Query, schema: Schema) -> str:
    try:
        text = _Wording(query, schema).text()
    except (Unsure, ToolError):  # or a view is too slow to say what it holds
        return show_sql(query, schema)
    return " ".join([text, *_notes(query, text)])


def show_sql(query: Query, schema: Schema) -> str:
    """The columns come first and in words, for a search by meaning and to spell out short names."""
    joins = (pair for s in query.tree.find_all(exp.Select) for pair in query.scope.joins(s))
    keys = {field for pair in joins for field in pair}
    fields = [field for field in query.scope.fields_in(query.tree) if field not in keys]
    columns = list(dict.fromkeys(map(Phrases(query, schema).column, fields)))
    text = f"Get the result of a query on the {listed(columns)}." if columns else "Run a query."
    return " ".join([text, *_notes(query, text), f"Its SQL is: {query.shown} ;"])


def difference(query: Query, twin: Query, name: str) -> str:
    own, other = (sorted(found.scope.table_names) for found in (query, twin))
    if own and other and own != other:
        return f"It reads {listed(own)}, whereas {name} reads {listed(other)}."
    parts = [part for part, sql in query.parts.items() if sql != twin.parts[part]]
    return f"Its query differs from that of {name} in {listed(parts or ['its form'])}."


class _Wording:
    """One SELECT over inner joins of distinct tables."""

    def __init__(self, query: Query, schema: Schema) -> None:
        self._query, self._scope, self._select = query, query.scope, query.tree
        self._phrases = Phrases(query, schema)
        self._row = self._phrases.row(self._select)

    def text(self) -> str:
        select, scope = self._select, self._scope
        require(list(select.find_all(exp.Select)) == [select])
        require(has_only(select, *_CLAUSES, "limit"))
        joins = self._joins()
        filters = scope.filters(select)
        where = f" where {self._phrases.joined(filters)}" if filters else ""
        if select.args.get("group"):
            return self._groups(where) + joins
        require(not select.args.get("having"))
        is_summary = any(map(aggregates, select.expressions))
        return (self._summary(where) if is_summary else self._rows(where)) + joins

    def _joins(self) -> str:
        """A join is a filter too, and the one that twins most often differ in."""
        relations, pairs = self._scope.relations(self._select), self._scope.joins(self._select)
        require(len({relation.table.name for relation in relations}) == len(relations))
        if len(relations) == 1:
            return ""
        require({field.relation for pair in pairs for field in pair} == set(relations))
        tests = (" = ".join(f"{f.column.table}.{f.column.name}" for f in pair) for pair in pairs)
        return f" Only rows that join on {listed(list(tests))}."

    def _summary(self, where: str) -> str:
        outputs = [output.unalias() for output in self._select.expressions]
        require(all(map(aggregates, outputs)))
        require(not self._select.args.get("order") and not self._select.args.get("limit"))
        rows = plural(self._row)
        if len(outputs) == 1 and isinstance(outputs[0], exp.Count):
            counted = self._phrases.counted(outputs[0])
            among = "" if counted == rows else f", among the {rows}"
            return f"Count the {counted}{among}{where}."
        return f"Get {self._outputs()}, over the {rows}{where}."

    def _rows(self, where: str) -> str:
        require(not any(aggregates(term) for term in self._sort_terms()))
        if self._takes_the_top():
            among = f", among those{where}" if where else ""
            return f"Get {self._outputs()} of the {self._row} with {self._ranking()}{among}."
        return f"List {self._outputs()} of each {self._row}{where}.{self._arrangement()}"

    def _groups(self, where: str) -> str:
        select, scope = self._select, self._scope
        terms = [scope.term(select, term) for term in select.args["group"].expressions]
        having = conjuncts(select.args.get("having"))
        # SQLite takes any other column from some row of the group.
        fixed = scope.determined(select, filter(None, map(scope.field, terms)))
        grouped = [term.unalias() for term in terms]
        for part in (*select.expressions, *self._sort_terms(), *having):
            inside = part.walk(prune=lambda n: isinstance(n, exp.AggFunc) or n in grouped)
            fields = (scope.field(node) for node in inside if isinstance(node, exp.Column))
            require(all(field is None or field in fixed for field in fields))
        rows, keys = plural(self._row), listed([self._phrases.value(term) for term in terms])
        if self._takes_the_top():
            result, arrangement = f"Get {self._outputs()} of the group with {self._ranking()}.", ""
        else:
            result, arrangement = f"List {self._outputs()} of each group.", self._arrangement()
        kept = f" Only groups where {self._phrases.joined(having)}." if having else ""
        return (
            f"{result} The {rows}{where}{where and ','} are grouped by {keys}.{kept}{arrangement}"
        )

    def _outputs(self) -> str:
        outputs = self._select.expressions
        require(all(output.find(exp.Column, exp.Count) for output in outputs))
        return listed([self._phrases.value(output) for output in outputs])

    def _sort_terms(self) -> list[Node]:
        order = self._select.args.get("order")
        return [self._scope.term(self._select, t.this) for t in order.expressions] if order else []

    def _ranking(self) -> str:
        if self._select.args.get("distinct"):  # it keeps one row of each value, before the sort
            shown = [self._scope.resolve(output) for output in self._select.expressions]
            require(all(self._scope.resolve(term) in shown for term in self._sort_terms()))
        ranks = []
        for term, node in zip(
            self._select.args["order"].expressions, self._sort_terms(), strict=True
        ):
            descending = bool(term.args.get("desc"))
            require(bool(term.args.get("nulls_first")) != descending)
            ranks.append(self._phrases.rank(node, descending=descending))
        return ", then ".join(ranks)

    def _takes_the_top(self) -> bool:
        return self._query.gives_one_row and bool(self._sort_terms())

    def _arrangement(self) -> str:
        limit = self._select.args.get("limit")
        text = " Repeats are left out." if self._select.args.get("distinct") else ""
        text += f" Starts with {self._ranking()}." if self._sort_terms() else ""
        if limit:
            require(isinstance(limit.expression, exp.Literal))
            text += f" Gives only the first {self._phrases.value(limit.expression)}."
        return text


def _notes(query: Query, text: str) -> list[str]:
    """What the database's own descriptions add. Each parameter explains its own column."""
    parts = [*query.select.expressions, query.tree.args.get("order")]
    columns = (column for part in parts if part for column in part.find_all(exp.Column, bfs=False))
    uncounted = (c for c in columns if not c.find_ancestor(exp.Count, exp.Predicate))
    fields: list[Field] = list(dict.fromkeys(filter(None, map(query.scope.field, uncounted))))
    return [
        f"The schema's note on {field.column.name}: {field.column.meaning}."
        for field in fields
        if not field.label.endswith(" id")
        and adds_words(field.column.meaning, f"{text} {field.label} {field.column.table}")
    ][:_MOST_NOTES]
