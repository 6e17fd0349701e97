"""Tell whether calls that are not gold's own reach the same place, or only coincide with it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from domains.model import Endpoint
from domains.sqlite.table import Table
from domains.tools.tool import Tool
from domains.values import Cell, cell, fold
from evaluator.verdicts.calls import LIST_OPERATIONS, LinkedCall
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.rows import Grid, Row, stream
from evaluator.verdicts.trajectory import Trajectory


class SqlFacts(NamedTuple):
    """What the SQL behind a tool says about it."""

    tables: frozenset[str] = frozenset()
    constants: frozenset[str] = frozenset()  # text that is written into the SQL
    counts: bool = False


class Route:
    """Some of the agent's calls, followed by all that fed them."""

    def __init__(
        self, calls: Sequence[LinkedCall], gold: ReplayedGold, seen: Collection[Cell]
    ) -> None:
        """`seen` is data that let the agent apply a value itself, instead of passing it on."""
        self._calls = calls
        self._gold = gold.trajectory
        self._seen = seen
        self._passed = {loosely(value) for call in calls for value in call.values}
        self._constants = {loosely(c) for query in self._queries(calls) for c in query.constants}

    def follows(self, step: LinkedCall) -> bool:
        """Whether it used gold's values up to this step, on a table that gold reads."""
        gold_route = self._gold.route([step])
        # A tool that does not say what it reads is vouched for by gold's values alone.
        is_opaque = any(c.gives == "rows" and c.tool and not c.tool.endpoint for c in self._calls)
        is_vouched = is_opaque and any(call.values for call in gold_route)
        if not is_vouched and not self._tables(self._calls) & self._tables(gold_route):
            return False
        end = self._calls[0]
        if step.gives == "rows" and end.name == step.name and not self._seen:
            return set(map(loosely, step.values)) == set(map(loosely, end.values))
        if not any(call.values for call in gold_route) and step.gives == "rows":
            return not self._passed  # gold narrows nothing down, so neither may the route
        return self._covers(step)

    def _covers(self, step: LinkedCall) -> bool:
        is_wide = step.result.table and step.operation != "retrieve"  # too wide to coincide
        if is_wide and any(same_table(step, call) for call in self._calls):
            return True
        if not all(map(self._covers, step.tables)):
            return False
        sources = self._gold.sources(step)
        givers = {giver for found in sources.values() for giver in found}
        covered = {giver for giver in givers if giver.gives != "passages" and self._covers(giver)}
        reached = {value for value, found in sources.items() if covered.intersection(found)}
        if step.operation in LIST_OPERATIONS:
            return reached == sources.keys()  # its other values are constants, such as 100
        left = set(map(loosely, step.values - reached))
        if step.gives == "rows":
            return self._saw(left - self._passed - self._constants)
        if step.operation == "filter" and not reached:
            # The same value on another column, or with another condition, is another query.
            same = any(call.request == step.request for call in self._calls)
            return same or (bool(left) and self._saw(left))
        return bool(self._seen) or self._reads_columns_of(step)

    def _saw(self, values: set[Cell]) -> bool:
        return all(value in map(loosely, self._seen) for value in values)

    def _reads_columns_of(self, step: LinkedCall) -> bool:
        read = {column for call in self._calls for column in _columns(call)}
        if step.operation in ("retrieve", "get_column"):
            read.update(self._calls[0].shown.names)
        return _columns(step) <= read

    def _tables(self, calls: Sequence[LinkedCall]) -> set[object]:
        tables = {table for query in self._queries(calls) for table in query.tables}
        return {*tables, *(call.plan for call in calls if call.operation == "get_data")}

    def _queries(self, calls: Sequence[LinkedCall]) -> list[SqlFacts]:
        return [sql_facts(call.tool) for call in calls if call.tool and call.tool.endpoint]


def _columns(call: LinkedCall) -> set[str]:
    key = call.settings.get("key_name") if call.gives == "table" else None
    return set(key) if isinstance(key, list) else {key} if key else set()


def loosely(value: Cell) -> Cell:
    """Two tools may want one value in another case, or as a LIKE pattern."""
    return cell(fold(value.strip("%"))) if isinstance(value, str) else value


def same_table(step: LinkedCall, call: LinkedCall) -> bool:
    """Whether a call made the table that a gold step makes, on the columns that it kept."""
    wanted, made = step.result.table, call.result.table
    if not wanted or not made or wanted.count != made.count:
        return False
    if step.plan == call.plan:
        return True
    if not wanted.count or "get_data" in (step.operation, call.operation):
        return False
    names = [name for name in wanted.columns if name in made.columns]
    changed = [step.settings["key_name"]] if step.operation in ("sort", "transform") else []
    needed = wanted.columns if step.operation == "retrieve" else filter(None, changed)
    if not names or not set(needed) <= set(names):
        return False
    if step.operation == "sort" and _preview(step, names) != _preview(call, names):
        return False
    is_in_place = (wanted.database, wanted.source) == (made.database, made.source)
    # A filter is there for its rows, however a column was reshaped to test them.
    are_alike = all(wanted.columns[name] == made.columns[name] for name in names)
    if is_in_place and (are_alike or step.operation == "filter"):
        if not _keep_the_same_rows(wanted, made):
            return False
        if step.operation != "sort" or wanted.order == made.order:
            return True
    if step.operation == "sort":
        pairs = zip(wanted.rows(names), made.rows(names), strict=True)
        return all(first == second for first, second in pairs)
    return _digest(wanted, names) == _digest(made, names)


def rows_if_just(call: LinkedCall, names: Sequence[str], wanted: Grid) -> Grid | None:
    """A table's rows on these columns, without repeats, if they are the wanted ones."""
    table = call.result.table
    if not table or not names or not set(names) <= table.columns.keys():
        return None
    seen: dict[Row, None] = {}
    # The preview costs no query, and most tables end there.
    for row in chain(_preview(call, names), stream(table, names)):
        if row not in wanted.distinct:
            return None
        seen[row] = None
    return Grid(list(seen)) if len(seen) == len(wanted.distinct) else None


def shown_whole(call: LinkedCall, agent: Trajectory) -> bool:
    """Whether the agent was sent every row of a result: at once, or page by page."""
    table = call.result.table
    if table is None:
        return not call.result.cut and call.operation != "read_rows"
    reached = 0 if call.operation == "get_data" else len(call.shown.rows)
    for page in sorted(pages_of(call, agent), key=lambda page: page.value["offset"]):
        if (offset := page.value["offset"]) <= reached:
            reached = max(reached, offset + len(page.shown.rows))
    return reached >= table.count


def pages_of(call: LinkedCall, agent: Trajectory) -> list[LinkedCall]:
    return [page for page in agent.readers(call) if page.operation == "read_rows"]


def _preview(call: LinkedCall, names: Sequence[str]) -> Sequence[Row]:
    return call.shown.project([call.shown.names.index(name) for name in names]).rows


def _keep_the_same_rows(first: Table, second: Table) -> bool:
    """For tables of one size over one source, which SQLite can compare without sending a row."""
    where, values = (*first.where, *second.where), {**first.values, **second.values}
    return replace(first, where=where, values=values, known_count=None).count == first.count


def _digest(table: Table, names: Sequence[str]) -> int:
    """Equal for the same rows in any order. Hashing twice keeps swapped cells from cancelling."""
    return sum(hash(repr(hash(row))) for row in table.rows(names))


def sql_facts(tool: Tool) -> SqlFacts:
    return _read(tool.endpoint.sql) if tool.endpoint else SqlFacts()


def are_equivalent(first: Tool, second: Tool) -> bool:
    """Whether two tools are one operation under two names."""
    if first.name == second.name:
        return True
    if first.endpoint and second.endpoint:
        return _statement(first.endpoint) == _statement(second.endpoint)
    shared = first.fixed.keys() & second.fixed.keys()
    same_choices = all(first.fixed[name] == second.fixed[name] for name in shared)
    return first.operation is not None and first.operation == second.operation and same_choices


def _statement(endpoint: Endpoint) -> tuple[object, ...]:
    templates = [re.sub(r"\{\w+\}", "", binding.template) for binding in endpoint.bindings or ()]
    return (re.sub(r":\w+", "?", endpoint.sql).split(), templates)


@lru_cache(maxsize=4096)
def _read(sql: str) -> SqlFacts:
    import sqlglot  # slow to import, and needed only for routes other than gold's
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(sql, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return SqlFacts()  # with no table known, nothing can vouch for its result
    temporary = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    return SqlFacts(
        frozenset(table.name.casefold() for table in tree.find_all(exp.Table)) - temporary,
        frozenset(literal.name for literal in tree.find_all(exp.Literal) if literal.is_string),
        counts=tree.find(exp.Count, exp.Case, exp.If) is not None,  # SUM(CASE ...) counts too
    )
