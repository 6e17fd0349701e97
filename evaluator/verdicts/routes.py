"""Tell another route to gold's result from a coincidence."""

from collections.abc import Iterable, Sequence

from domains.domain import Domain
from domains.values import Cell, cell, fold
from evaluator.verdicts.endpoints import Query, query_of
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.tables import same_table


class Route:
    """Some of the agent's calls, followed by all that fed them."""

    def __init__(
        self, moves: Sequence[Move], reference: Reference, domain: Domain, seen: Iterable[Cell]
    ) -> None:
        """`seen` is data that let the agent apply a value itself, instead of passing it on."""
        self._moves = moves
        self._gold = reference.trajectory
        self._domain = domain
        self._seen = set(map(_loosely, seen))
        self._passed = {_loosely(value) for move in moves for value in move.values}
        self._constants = {_loosely(c) for query in self._queries(moves) for c in query.constants}

    def follows(self, step: Move) -> bool:
        """Whether it used gold's values up to this step, on a table that gold reads."""
        gold_route = self._gold.route([step])
        if not self._tables(self._moves) & self._tables(gold_route):
            return False
        if not any(move.values for move in gold_route) and step.family == "rest":
            return not self._passed  # gold narrows nothing down, so neither may the route
        return self._covers(step)

    def _covers(self, step: Move) -> bool:
        is_wide = step.result.table and step.operation != "retrieve"  # too wide to coincide
        if is_wide and any(same_table(step, move) for move in self._moves):
            return True
        if not all(map(self._covers, step.tables)):
            return False
        sources = self._gold.sources(step)
        givers = {giver for found in sources.values() for giver in found}
        covered = {giver for giver in givers if giver.family != "retriever" and self._covers(giver)}
        reached = {value for value, found in sources.items() if covered.intersection(found)}
        if step.operation in LIST_OPERATIONS:
            return reached == sources.keys()  # its other values are constants, such as 100
        left = set(map(_loosely, step.values - reached))
        if step.family == "rest":
            return left <= self._passed | self._constants | self._seen
        if step.operation == "filter" and not reached:
            # The same value on another column, or with another condition, is another query.
            same = any(move.request == step.request for move in self._moves)
            return same or (bool(left) and left <= self._seen)
        return bool(self._seen) or self._reads_columns_of(step)

    def _reads_columns_of(self, step: Move) -> bool:
        read = {column for move in self._moves for column in _columns(move)}
        if step.operation in ("retrieve", "get_column"):
            read.update(self._moves[0].shown.names)
        return _columns(step) <= read

    def _tables(self, moves: Sequence[Move]) -> set[object]:
        tables = {table for query in self._queries(moves) for table in query.tables}
        return {*tables, *(move.plan for move in moves if move.operation == "get_data")}

    def _queries(self, moves: Sequence[Move]) -> list[Query]:
        return [query_of(m.tool, self._domain) for m in moves if m.tool and m.family == "rest"]


def _columns(move: Move) -> set[str]:
    key = move.settings.get("key_name") if move.family == "table" else None
    return set(key) if isinstance(key, list) else {key} if key else set()


def _loosely(value: Cell) -> Cell:
    """Two tools may want one value in another case, or as a LIKE pattern."""
    return cell(fold(value.strip("%"))) if isinstance(value, str) else value
