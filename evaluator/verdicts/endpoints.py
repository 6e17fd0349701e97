"""What the SQL behind a REST tool says about it."""

import re
from functools import lru_cache
from typing import NamedTuple

from domains.domain import Domain
from domains.model import Endpoint
from domains.tools.tool import Tool


class Query(NamedTuple):
    tables: frozenset[str] = frozenset()
    constants: frozenset[str] = frozenset()  # text that is written into the SQL
    counts: bool = False


def query_of(tool: Tool, domain: Domain) -> Query:
    return _read(_endpoint(tool, domain).sql)


def are_equivalent(first: Tool, second: Tool, domain: Domain) -> bool:
    """Whether two tools are one operation under two names."""
    if first.name == second.name:
        return True
    if first.family == second.family == "rest":
        return _statement(_endpoint(first, domain)) == _statement(_endpoint(second, domain))
    shared = first.fixed.keys() & second.fixed.keys()
    same_choices = all(first.fixed[name] == second.fixed[name] for name in shared)
    return first.operation is not None and first.operation == second.operation and same_choices


def _endpoint(tool: Tool, domain: Domain) -> Endpoint:
    return domain.pack.endpoints[domain.rest_tools.index(tool)]


def _statement(endpoint: Endpoint) -> tuple[object, ...]:
    templates = [re.sub(r"\{\w+\}", "", binding.template) for binding in endpoint.bindings or ()]
    return (re.sub(r":\w+", "?", endpoint.sql).split(), templates)


@lru_cache(maxsize=4096)
def _read(sql: str) -> Query:
    import sqlglot  # slow to import, and needed only for routes other than gold's
    from sqlglot import exp

    try:
        tree = sqlglot.parse_one(sql, read="sqlite")
    except sqlglot.errors.SqlglotError:
        return Query()  # with no table known, nothing can vouch for its result
    temporary = {cte.alias.casefold() for cte in tree.find_all(exp.CTE)}
    return Query(
        frozenset(table.name.casefold() for table in tree.find_all(exp.Table)) - temporary,
        frozenset(literal.name for literal in tree.find_all(exp.Literal) if literal.is_string),
        counts=tree.find(exp.Count, exp.Case, exp.If) is not None,  # SUM(CASE ...) counts too
    )
