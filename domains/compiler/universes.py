"""Find the joined table that a query's chain starts from."""

from collections import Counter
from dataclasses import dataclass, replace

from sqlglot import exp

from domains.compiler.report import Rejected
from domains.compiler.scope import Field, Node, Relation, Scope, conditions, has_only_inner_joins
from domains.errors import ToolError
from domains.model import Source, Universe, Vocabulary
from domains.sqlite.database import Database, quote

# get_data copies a join, and must do so well within its time limit on a slow machine.
MOST_CELLS = 10_000_000

_CLAUSES = {"group": "GROUP BY", "having": "HAVING", "offset": "OFFSET", "with_": "WITH"}


class NoChain(Rejected):
    def __init__(self, what: str) -> None:
        super().__init__(f"The table tools cannot express {what}.")


@dataclass(frozen=True)
class Layout:
    sources: tuple[Source, ...]
    joins: tuple[tuple[str, str], ...]
    columns: tuple[Field, ...]  # in the universe's order

    @property
    def shape(self) -> str:
        """Equal for two layouts of the same join."""
        return repr(([source.table for source in self.sources], self.joins))

    def is_too_large(self, database: Database) -> bool:
        if not self.joins:
            return False  # one table is read in place
        most_rows = MOST_CELLS // len(self.columns)
        tables = ", ".join(f"{quote(source.table)} AS {source.alias}" for source in self.sources)
        equal = " AND ".join(" = ".join(map(_quoted, join)) for join in self.joins)
        try:
            return bool(
                database.rows(f"SELECT 1 FROM {tables} WHERE {equal} LIMIT 1 OFFSET {most_rows}")
            )
        except ToolError as error:
            raise Rejected(f"Its join cannot be opened: {error}") from error

    def within(self, outer: "Layout") -> "Layout":
        """A subquery's columns in the outer universe: it reads that join, or one table of it."""
        if self.shape == outer.shape:
            return self
        tables = [source.table for source in outer.sources]
        if len(self.sources) > 1 or tables.count(self.sources[0].table) != 1:
            raise NoChain("a subquery over other tables")
        own = {field.column: field for field in self.columns}
        return replace(outer, columns=tuple(own.get(f.column, f) for f in outer.columns))

    def universe(self, id: str, vocabulary: Vocabulary) -> Universe:
        return Universe(id=id, vocabulary=vocabulary, sources=self.sources, joins=self.joins)


def lay_out(select: Node, scope: Scope) -> Layout:
    if not isinstance(select, exp.Select):
        raise NoChain("UNION, INTERSECT or EXCEPT")
    for clause, words in _CLAUSES.items():
        if select.args.get(clause):
            raise NoChain(words)
    relations = scope.relations(select)
    if len(relations) != 1 + len(select.args.get("joins") or []):
        raise NoChain("a subquery in place of a table")
    if not has_only_inner_joins(select):
        raise NoChain("an outer, NATURAL or USING join")
    pairs = [pair for c in conditions(select) if (pair := scope.joined_fields(c))]
    if any(field.relation not in relations for pair in pairs for field in pair):
        raise NoChain("a correlated subquery")
    # One order for every spelling of a join, so that their tasks share one open table.
    relations.sort(key=lambda relation: (relation.is_looked_up, relation.table.name))
    aliases = {relation: f"T{number}" for number, relation in enumerate(relations, 1)}
    prefixes = _prefixes(relations)
    joins = {
        (min(sides), max(sides))
        for sides in ([f"{aliases[f.relation]}.{f.column.name}" for f in pair] for pair in pairs)
    }
    return Layout(
        tuple(
            Source(
                table=r.table.name, alias=aliases[r], prefix=prefixes[r], withheld=r.table.withheld
            )
            for r in relations
        ),
        _connected(sorted(joins), len(relations)),
        tuple(field for r in relations for field in r.fields if not field.column.is_withheld),
    )


def _prefixes(relations: list[Relation]) -> dict[Relation, str]:
    """Bare names for one table. A table used twice goes by its role, as in `home_team_name`."""
    if len(relations) == 1:
        return {relations[0]: ""}
    uses = Counter(relation.table.name for relation in relations)
    prefixes: dict[Relation, str] = {}
    for relation in relations:
        by_role = uses[relation.table.name] > 1 and relation.has_role
        stem = "_".join((relation.noun if by_role else relation.table.name).split())
        numbered = (f"{stem}_{number}" for number in range(1, len(relations) + 1))
        prefixes[relation] = next(p for p in (stem, *numbered) if p not in prefixes.values())
    return prefixes


def _connected(joins: list[tuple[str, str]], tables: int) -> tuple[tuple[str, str], ...]:
    """The joins, each of which touches a table that an earlier one reached."""
    reached, ordered = {"T1"}, []
    while join := next((j for j in joins if reached & _aliases(j)), None):
        joins.remove(join)
        ordered.append(join)
        reached |= _aliases(join)
    if len(reached) < tables:
        raise NoChain("a join that is not on equal columns")
    return tuple(ordered)


def _quoted(side: str) -> str:
    alias, _, column = side.partition(".")
    return f"{alias}.{quote(column)}"


def _aliases(join: tuple[str, str]) -> set[str]:
    return {side.partition(".")[0] for side in join}
