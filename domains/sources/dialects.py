"""Translate a query from the source's dialect to SQLite's, and prove that the two agree."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import sqlglot
from sqlglot import ErrorLevel, TokenType, exp
from sqlglot.errors import SqlglotError

from domains.errors import ToolError
from domains.limits import Limits
from domains.sources.snapshot import Snapshot
from domains.sources.tables import Row, Source, SourceError
from domains.sqlite.database import Database, quote
from vakra_common.errors import counted, did_you_mean, shorten

Node = exp.Expr

ENGINES = {"sqlite": "SQLite", "postgres": "PostgreSQL", "duckdb": "DuckDB"}
CLOCKS = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp)
HAS_PLACEHOLDER = "The SQL has a placeholder. Write the question's value there."
BY_CHANCE = "The answer depends on the clock or on chance. Write the date or value in."

_MOST_ROWS = 10_000
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_AS_SQLITE = "write it for SQLite and set its 'dialect' to sqlite"
_IF_SQLITE = "If the questions are written for SQLite, add --dialect sqlite."
_PARTS = {
    "year": "%Y",
    "month": "%m",
    "day": "%d",
    "hour": "%H",
    "minute": "%M",
    "dow": "%w",
    "doy": "%j",
}
_STARTS = {
    "year": "%Y-01-01 00:00:00",
    "month": "%Y-%m-01 00:00:00",
    "day": "%Y-%m-%d 00:00:00",
    "hour": "%Y-%m-%d %H:00:00",
}
_STORED_AS_TEXT = ("UUID", "JSON", "JSONB", "ENUM", "USERDEFINED")


class Untranslatable(Exception):
    """The message gives the reason and the fix."""


def fix_for_name(unknown: str, known: Iterable[str]) -> str:
    if unknown.startswith(("\u2018", "\u201c")):  # as a word processor writes them
        return "Write text between straight quotes, as in 'this'."
    return did_you_mean(unknown, known)


class Translator:
    def __init__(self, source: Source, snapshot: Snapshot) -> None:
        self._source, self._tables = source, snapshot.tables
        self.dialect, self._engine = source.dialect, ENGINES[source.dialect]
        self._database = Database(snapshot.path)

    def translate(self, sql: str) -> str:
        """The source sees the query last, once it is known to be a SELECT that SQLite can run."""
        text, tree = self._parse(sql)
        translated = ""
        try:
            for node in reversed(list(tree.dfs())):  # the inner ones first
                node.replace(self._for_sqlite(node))
            translated = tree.sql("sqlite", unsupported_level=ErrorLevel.RAISE, comments=False)
            ours = self._rows(translated)
        except (SqlglotError, ToolError) as error:
            cause = str(error).splitlines()[0].removeprefix("SQL error: ").rstrip(".")
            fix = f"Say it another way, or {_AS_SQLITE}."
            if lacking := next(self._lacking_functions(tree), None):
                fix = f"SQLite has no {lacking}(). {fix}"
            fix += f" It was translated as: {translated}" if translated else ""
            if missing := re.match(r"no such (table|column): (?:\w+\.)?(.*)", cause):
                names = (t.columns if missing[1] == "column" else [t.name] for t in self._tables)
                fix = fix_for_name(missing[2], chain.from_iterable(names))
            raise Untranslatable(f"Its translation to SQLite fails: {cause}. {fix}") from error
        if len(ours) > _MOST_ROWS:
            raise Untranslatable(f"It gives over {_MOST_ROWS:,} rows. Ask for fewer.")
        try:
            assert self._source.ask
            theirs = self._source.ask(text, _MOST_ROWS + 1, Limits.from_environment().seconds)
        except SourceError as error:
            raise Untranslatable(f"{self._engine} cannot run it: {error}. {_IF_SQLITE}") from error
        if not self._fixes_order(tree, ours):
            ours, theirs = sorted(ours, key=_sort_key), sorted(theirs, key=_sort_key)
        if difference := _difference(theirs, ours):
            raise Untranslatable(
                f"{self._engine} gives {difference} in the snapshot. {_likely_cause(tree)}"
                f"Say it another way, or {_AS_SQLITE}. It was translated as: {translated}"
            )
        return translated

    def _parse(self, sql: str) -> tuple[str, Node]:
        dialect = self.dialect
        try:
            tokens = [
                t for t in sqlglot.tokenize(sql, dialect) if t.token_type != TokenType.SEMICOLON
            ]
            sql = sql[: tokens[-1].end + 1] if tokens else ""
            tree, *others = sqlglot.parse(sql, read=dialect)
        except (SqlglotError, RecursionError) as error:
            cause = re.sub(r"\x1b\[\d+m| but got <Token.*>| for <class.*?>", "", str(error))
            raise Untranslatable(
                f"It is not {self._engine}'s SQL: {shorten(cause.splitlines()[0])} {_IF_SQLITE}"
            ) from error
        is_query = isinstance(tree, exp.Select | exp.SetOperation) and not others
        if not (tree and is_query) or tree.find(exp.DML, exp.Into, exp.Lock, exp.Command):
            raise Untranslatable("Only a single read-only SELECT can become a tool.")
        if tree.find(exp.Placeholder, exp.Parameter):
            raise Untranslatable(HAS_PLACEHOLDER)
        calls = {call.name.lower() for call in tree.find_all(exp.Anonymous)}
        if tree.find(*CLOCKS, exp.Rand) or calls & {"now", "today"}:
            raise Untranslatable(BY_CHANCE)
        return sql, tree

    def _lacking_functions(self, tree: Node) -> Iterator[str]:
        for call in tree.find_all(exp.Func):
            if name := re.match(
                r"\w+(?=\()", call.sql("sqlite", unsupported_level=ErrorLevel.IGNORE)
            ):
                try:
                    self._rows(f"EXPLAIN SELECT {name[0]}()")
                except ToolError as error:
                    if "no such function" in str(error):
                        yield name[0].lower()

    def _for_sqlite(self, node: Node) -> Node:
        """What sqlglot leaves as it is, or says in a way that the compiler cannot follow."""
        match node:
            case exp.Table(db=schema) if schema:
                return self._stored_table(node)
            case exp.Column():
                node.set("db", None)
                node.set("catalog", None)
            case exp.Extract():
                return _date_part(node.name, node.expression) or node
            case exp.Year() | exp.Month() | exp.Day() | exp.Hour() | exp.Quarter():
                return _date_part(node.key, node.this) or node
            case exp.Anonymous(expressions=[part, value]) if node.name.lower() == "date_part":
                return _date_part(part.name, value) or node
            case exp.TimestampTrunc() if start := _STARTS.get(node.text("unit").lower()):
                is_day = _is_compared_with_days(node)
                return _call("STRFTIME", start.removesuffix(" 00:00:00" * is_day), node.this)
            case exp.Add() | exp.Sub() if isinstance(node.expression, exp.Interval):
                sign, span = "+" if isinstance(node, exp.Add) else "-", node.expression
                return _call(
                    "DATETIME", node.this, f"{sign}{span.name} {span.text('unit').lower()}"
                )
            case exp.Cast(this=exp.Expr() as value) if (
                getattr(node.to.this, "name", "") in _STORED_AS_TEXT
            ):
                return value.copy()
            case exp.Cast(this=exp.Literal(name=day)) if node.to.is_type("date"):
                return exp.Literal.string(day) if _DAY.fullmatch(day) else node
            case exp.ILike():  # SQLite's LIKE ignores case
                return exp.Like(**node.copy().args)
            case exp.TimeToStr(this=exp.Literal(name=form)) if "%" in form:  # DuckDB takes both
                return _call("STRFTIME", form, node.args["format"])
            case exp.Left():
                return _call("SUBSTR", node.this, 1, node.expression)
            case exp.Ordered() if self._is_never_null(node):  # then it needs no NULLS LAST
                node.set("nulls_first", not node.args.get("desc"))
        return node

    def _stored_table(self, node: exp.Table) -> Node:
        named = (node.db.lower(), node.name.lower())
        for table in self._tables:
            if (table.schema.lower(), table.name.lower()) == named:
                if table.stored_as == table.name:
                    return exp.Table(this=node.this.copy(), alias=node.args.get("alias"))
                return exp.table_(table.stored_as, quoted=True, alias=node.alias_or_name)
        return node

    def _is_never_null(self, term: exp.Ordered) -> bool:
        query = term.root()
        is_plain = len(list(query.find_all(exp.Select))) == 1 and not any(
            join.side for join in query.find_all(exp.Join)
        )
        aliases = {alias.alias.lower() for alias in query.find_all(exp.Alias)}
        if (
            not is_plain
            or not isinstance(term.this, exp.Column)
            or term.this.name.lower() in aliases
        ):
            return isinstance(term.this, exp.Count)
        name, used = term.this.name.lower(), {t.name.lower() for t in query.find_all(exp.Table)}
        return not any(
            self._database.rows(
                f"SELECT 1 FROM {quote(t.stored_as)} WHERE {quote(name)} IS NULL LIMIT 1"
            )
            for t in self._tables
            if used & {t.name.lower(), t.stored_as.lower()} and name in map(str.lower, t.columns)
        )

    def _fixes_order(self, tree: Node, rows: Sequence[Row]) -> bool:
        """It does if no rows tie: then it makes no difference how ties are broken."""
        if not rows or not tree.args.get("order"):
            return False
        places = range(1, len(rows[0]) + 1)
        one, other = (
            self._rows(tree.order_by(*(f"{n} {way}" for n in places)).sql("sqlite"))  # type: ignore[attr-defined]
            for way in ("ASC", "DESC")
        )
        return one == other

    def _rows(self, sql: str) -> list[Row]:
        with self._database.cursor(sql) as cursor:
            return list(islice(cursor, _MOST_ROWS + 1))


def _call(function: str, *arguments: Node | str | int) -> Node:
    return exp.Anonymous(this=function, expressions=[exp.convert(a, copy=True) for a in arguments])


def _is_compared_with_days(node: Node) -> bool:
    """As text, '2024-03-01 00:00:00' is not '2024-03-01'."""
    test = node.parent
    others = [part for part in test.iter_expressions() if part is not node] if test else []
    return isinstance(test, exp.Predicate) and all(_DAY.fullmatch(part.name) for part in others)


def _date_part(part: str, value: Node) -> Node | None:
    if part.lower() == "quarter":
        month = exp.cast(_call("STRFTIME", "%m", value), "int").sql("sqlite")
        return sqlglot.parse_one(f"(({month} + 2) / 3)", read="sqlite")
    form = _PARTS.get(part.lower())
    return exp.cast(_call("STRFTIME", form, value), "int") if form else None


def _sort_key(row: Row) -> list[tuple[str, Any]]:
    return [
        ("number", float(f"{cell:.9g}"))
        if isinstance(cell, float)
        else ("number", cell)
        if isinstance(cell, int)
        else (type(cell).__name__, cell or "")
        for cell in row
    ]


def _difference(theirs: Sequence[Row], ours: Sequence[Row]) -> str:
    if len(theirs) != len(ours):
        return f"{counted(len(theirs), 'row')}, against {len(ours):,}"
    for their_row, our_row in zip(theirs, ours, strict=True):
        if len(their_row) != len(our_row) or not all(map(_same, their_row, our_row)):
            shown = (shorten(", ".join(map(repr, row)), 80) for row in (their_row, our_row))
            return ", against ".join(shown)
    return ""


def _same(theirs: Any, ours: Any) -> bool:
    """Sums of decimals are exact in the source, and a little off in SQLite."""
    if isinstance(theirs, int | float) and isinstance(ours, float):
        return math.isclose(theirs, ours, rel_tol=1e-11, abs_tol=1e-9)
    return bool(theirs == ours)


def _likely_cause(tree: Node) -> str:
    texts = (literal.name for literal in tree.find_all(exp.Literal))
    causes = {
        "If rows tie, add a column to ORDER BY. ": tree.find(exp.Limit, exp.Fetch, exp.RowNumber),
        "SQLite's LIKE ignores the case of A to Z, and of no other letter. ": tree.find(exp.Like),
        "SQLite compares dates as text, so write < the next day, not <= or = a day. ": any(
            map(_DAY.fullmatch, texts)
        ),
        "SQLite drops the remainder when it divides whole numbers. ": tree.find(exp.Div),
        "SQLite sorts text and enums by character code. ": tree.args.get("order"),
    }
    return next((cause for cause, applies in causes.items() if applies), "")
