"""Say which table and column each name in a query stands for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlglot import exp

from domains.compiler.schema import Schema, SchemaColumn, SchemaTable
from domains.compiler.words import KEY_WORDS, merged, singular

Node = exp.Expr

# Words that say little until their table is named.
_GENERIC = {"id", "name", "title", "type", "code", "description", "date", "value", "status", "text"}


@dataclass(eq=False)
class Relation:
    """One use of a table. Joined through `eye_colour_id`, its noun is "eye colour"."""

    table: SchemaTable
    name: str  # the table's, numbered from its second use
    noun: str
    is_looked_up: bool = False  # joined on its own key, so it adds no rows

    @property
    def has_role(self) -> bool:
        return self.noun != self.table.noun

    @property
    def fields(self) -> "list[Field]":
        return [Field(self, column) for column in self.table.columns.values()]

    def is_picked_by(self, fields: "set[Field]") -> bool:
        return bool(self.table.key) and all(Field(self, c) in fields for c in self.table.key)


@dataclass(frozen=True)
class Field:
    relation: Relation
    column: SchemaColumn

    @property
    def label(self) -> str:
        label = self.column.label
        if self.relation.has_role or label in _GENERIC:
            return merged(self.relation.noun, label)
        return label

    @property
    def identifies(self) -> bool:
        """Whether a value is likely to pick out one row."""
        names = (self.relation.noun, "full", "official full")
        is_name = self.label in (f"{noun} {word}" for noun in names for word in ("name", "title"))
        return self.column.is_key or is_name


class Scope:
    def __init__(self, tree: Node, schema: Schema) -> None:
        self._sources: dict[int, dict[str, Relation | Node]] = {}
        self._resolved: dict[int, Field | Node | None] = {}
        self._uses: Counter[str] = Counter()
        named = {cte.alias.lower(): cte.this for cte in tree.find_all(exp.CTE)}
        selects = list(tree.find_all(exp.Select))
        for select in selects:
            self._sources[id(select)] = dict(self._read_sources(select, schema, named))
        for select in selects:
            for pair in self.joins(select):
                _note_lookup(*pair)
                _note_lookup(*reversed(pair))
            nouns = [relation.noun for relation in self.relations(select)]
            for position, relation in enumerate(self.relations(select)):
                if relation.noun in nouns[:position]:
                    relation.noun = f"other {relation.noun}"

    @property
    def table_names(self) -> list[str]:
        return list(self._uses)

    def sources(self, select: Node) -> list[Relation | Node]:
        return list(self._sources.get(id(select), {}).values())

    def relations(self, select: Node) -> list[Relation]:
        return [source for source in self.sources(select) if isinstance(source, Relation)]

    def width(self, query: Node) -> int:
        """How many columns a query gives, at least."""
        select = first_select(query)
        sources, joins = self._sources.get(id(select), {}), select.args.get("joins") or []
        if any(join.method for join in joins):
            return len(select.expressions)
        shared = sum(len(join.args.get("using") or []) for join in joins)

        def width_of(output: Node) -> int:
            if not isinstance(output, exp.Star | exp.Column) or not output.is_star:
                return 1
            qualifier = output.text("table").lower()
            total = sum(
                len(source.table.columns) if isinstance(source, Relation) else self.width(source)
                for alias, source in sources.items()
                if qualifier in ("", alias)
            )
            return max(total if qualifier else total - shared, 1)

        return sum(map(width_of, select.expressions))

    def resolve(self, node: Node) -> Field | Node:
        """What a node stands for, past brackets, aliases and subqueries in FROM."""
        while isinstance(node, exp.Paren | exp.Alias):
            node = node.this
        if not isinstance(node, exp.Column):
            return node
        if id(node) not in self._resolved:
            self._resolved[id(node)] = None  # a recursive query may name itself
            self._resolved[id(node)] = self._look_up(node)
        return self._resolved[id(node)] or node

    def field(self, node: Node) -> Field | None:
        found = self.resolve(node)
        return found if isinstance(found, Field) else None

    def fields_in(self, node: Node) -> list[Field]:
        found = (self.field(column) for column in node.find_all(exp.Column, bfs=False))
        return list(dict.fromkeys(field for field in found if field))

    def term(self, select: Node, node: Node) -> Node:
        """An ORDER BY or GROUP BY term, where a number stands for an output."""
        if node.is_int and 0 < int(node.name or 0) <= len(select.expressions):
            return select.expressions[int(node.name) - 1]  # type: ignore[no-any-return]
        return node

    def joined_fields(self, condition: Node) -> tuple[Field, Field] | None:
        if isinstance(condition, exp.EQ):
            left, right = self.field(condition.this), self.field(condition.expression)
            if left and right and left.relation is not right.relation:
                return left, right
        return None

    def joins(self, select: Node) -> list[tuple[Field, Field]]:
        """The columns that must be equal, by ON, WHERE or USING."""
        pairs = [pair for pair in map(self.joined_fields, conditions(select)) if pair]
        sources = self._sources.get(id(select), {})
        for join in select.args.get("joins") or []:
            joined = sources.get(join.this.alias_or_name.lower())
            for name in (column.name.lower() for column in join.args.get("using") or []):
                left, *_ = [
                    *filter(None, (self._column_of(s, name) for s in sources.values())),
                    None,
                ]
                right = joined and self._column_of(joined, name)
                if isinstance(left, Field) and isinstance(right, Field):
                    pairs.append((left, right))
        return pairs

    def determined(self, select: Node, known: Iterable[Field]) -> set[Field]:
        """The columns that have one value once these have, through keys and joins."""
        found, pairs, size = set(known), self.joins(select), -1
        while size != (size := len(found)):
            found.update(field for pair in pairs if not found.isdisjoint(pair) for field in pair)
            for relation in self.relations(select):
                if relation.is_picked_by(found):
                    found.update(relation.fields)
        return found

    def grains(self, select: Node) -> list[Relation]:
        """The tables whose rows the join does not repeat, so that to count it is to count them."""
        relations = self.relations(select)
        return [
            relation
            for relation in relations
            if (known := self.determined(select, relation.fields))
            and all(other is relation or other.is_picked_by(known) for other in relations)
        ]

    def columns(self, select: Node) -> Iterator[tuple[Node, Field | Node | None]]:
        """Every named column of a query's sources: as it would write it, and what it stands for."""
        for alias, source in self._sources[id(select)].items():
            if isinstance(source, Relation):
                names = list(source.table.columns)
            else:
                inner = first_select(source)
                names = [
                    o.alias_or_name
                    for o in inner.expressions
                    if isinstance(o, exp.Alias | exp.Column)
                ]
                names += (
                    n for r in self.relations(inner) if inner.is_star for n in r.table.columns
                )
            for name in names:
                if name != "*":
                    column = exp.column(name, None if alias.isdigit() else alias, quoted=True)
                    yield column, self._column_of(source, name.lower())

    def filters(self, select: Node) -> list[Node]:
        """The conditions that choose rows, without those that join tables."""
        return [c for c in conditions(select) if not self.joined_fields(c)]

    def _read_sources(
        self, select: Node, schema: Schema, named: dict[str, Node]
    ) -> Iterator[tuple[str, Relation | Node]]:
        clauses = [select.args.get("from_"), *(select.args.get("joins") or [])]
        for position, source in enumerate(clause.this for clause in clauses if clause):
            alias = source.alias_or_name.lower() or str(position)
            if isinstance(source, exp.Subquery):
                yield alias, source.unnest()
            elif source.name.lower() in named:
                yield alias, named[source.name.lower()]
            elif table := schema.table(source.name):
                earlier = self._uses[table.name]
                self._uses[table.name] += 1
                name = f"{table.name}_{earlier}" if earlier else table.name
                yield alias, Relation(table, name, table.noun)

    def _look_up(self, column: exp.Column) -> Field | Node | None:
        name, qualifier = column.name.lower(), column.table.lower()
        select = column.find_ancestor(exp.Select)
        aliased = None
        if select and not qualifier:
            outputs = (e for e in select.expressions if e.alias.lower() == name)
            aliased = next((e for e in outputs if all(n is not column for n in e.walk())), None)
        if aliased and isinstance(column.parent, exp.Ordered):
            return self.resolve(aliased)
        while select:
            for alias, source in self._sources[id(select)].items():
                if qualifier in ("", alias) and (found := self._column_of(source, name)):
                    return found
            select = select.find_ancestor(exp.Select)
        return self.resolve(aliased) if aliased else None

    def _column_of(self, source: Relation | Node, name: str) -> Field | Node | None:
        if isinstance(source, Relation):
            column = source.table.columns.get(name)
            return Field(source, column) if column else None
        select = first_select(source)
        for output in select.expressions:
            if output.alias_or_name.lower() == name:
                return self.resolve(output)
        inner = self.relations(select) if select.is_star else []
        return next((found for r in inner if (found := self._column_of(r, name))), None)


def first_select(query: Node) -> Node:
    """The SELECT that names a query's columns."""
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    return query


def conjuncts(condition: Node | None) -> list[Node]:
    while isinstance(condition, exp.Paren | exp.Where | exp.Having):
        condition = condition.this
    if isinstance(condition, exp.And):
        return [*conjuncts(condition.this), *conjuncts(condition.expression)]
    return [] if condition is None or condition == exp.true() else [condition]


def conditions(select: Node) -> list[Node]:
    joins = select.args.get("joins") or []
    clauses = [*(join.args.get("on") for join in joins), select.args.get("where")]
    return [condition for clause in clauses for condition in conjuncts(clause)]


def has_only_inner_joins(select: Node) -> bool:
    joins = select.args.get("joins") or []
    return not any(join.side or join.method or join.args.get("using") for join in joins)


def aggregates(node: Node) -> list[Node]:
    """The aggregate calls of this query level. MIN and MAX of several values are not any."""
    inside = node.walk(prune=lambda n: isinstance(n, exp.Subquery | exp.Window))
    return [n for n in inside if isinstance(n, exp.AggFunc) and not n.expressions]


def _note_lookup(key: Field, reference: Field) -> None:
    relation = key.relation
    own_words = key.column.label.split()
    named_for_table = own_words[-1] in KEY_WORDS and own_words[0] == relation.table.noun
    if reference.column.is_key or not (key.column.is_key or named_for_table):
        return
    relation.is_looked_up = True
    known = f"{relation.table.noun} {key.column.label} {reference.relation.table.noun}"
    words = [word for word in reference.column.label.split() if word not in KEY_WORDS]
    role = [
        word
        for word in words
        if len(word) > 2
        and singular(word) not in known
        and not word.startswith(relation.table.noun[:4])
        and word not in ("link", "ref")
    ]
    if role and own_words[-1] in KEY_WORDS and not relation.has_role:
        names_table = set(words) & set(relation.table.noun.split())
        relation.noun = merged(*role, relation.table.noun if names_table else "")
