"""Tell another route to gold's result from a coincidence."""

from collections.abc import Iterable, Sequence

from domains.domain import Domain
from evaluator.verdicts.cells import Cell, cell, fold
from evaluator.verdicts.endpoints import query_of
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.tables import same_table


class Route:
    """Some of the agent's calls, with all that fed them."""

    def __init__(self, moves: Sequence[Move], reference: Reference, domain: Domain) -> None:
        self._moves = moves
        self._reference = reference
        self._domain = domain

    def follows(self, step: Move, seen: Iterable[Cell] = ()) -> bool:
        """Whether it used gold's values up to this step, on a table that gold reads.

        `seen` is data that let the agent apply a value itself, instead of passing it to a tool.
        """
        gold_route = self._reference.trajectory.route([step])
        if not self._tables(self._moves) & self._tables(gold_route):
            return False
        passed = {value for move in self._moves for value in move.values}
        if step.family == "rest" and not any(move.values for move in gold_route):
            return not passed  # gold narrows nothing down, so neither may the route
        constants = (c for m in self._moves if m.family == "rest" for c in self._constants(m))
        in_view = set(map(_loosely, seen))
        return self._covers(step, {*map(_loosely, [*passed, *constants]), *in_view}, in_view)

    def _covers(self, step: Move, used: set[Cell], in_view: set[Cell]) -> bool:
        if step.result.table and any(same_table(step, move) for move in self._moves):
            return True
        if not all(self._covers(table, used, in_view) for table in step.tables):
            return False
        sources = self._reference.trajectory.sources(step)
        reached = {
            value
            for value, givers in sources.items()
            if any(g.family != "retriever" and self._covers(g, used, in_view) for g in givers)
        }
        if step.operation in LIST_OPERATIONS:
            return reached == sources.keys()  # its other values are constants, such as 100
        left = set(map(_loosely, step.values - reached))
        if step.family == "rest":
            return left <= used
        if step.operation == "filter" and not reached:
            # The same value on another column, or with another condition, is another query.
            same = any(move.request == step.request for move in self._moves)
            return same or (bool(left) and left <= in_view)
        return bool(in_view) or self._names_column(step)

    def _names_column(self, step: Move) -> bool:
        wanted = _columns(step)
        return wanted <= {column for move in self._moves for column in _columns(move)} or any(
            move.result.table and step.operation in ("retrieve", "get_column")
            for move in self._moves[:1]  # a handle that is itself the result has every column
        )

    def _tables(self, moves: Sequence[Move]) -> set[object]:
        rest = (move.tool for move in moves if move.tool and move.family == "rest")
        tables = {table for tool in rest for table in query_of(tool, self._domain).tables}
        return {*tables, *(move.plan for move in moves if move.operation == "get_data")}

    def _constants(self, move: Move) -> frozenset[str]:
        return query_of(move.tool, self._domain).constants if move.tool else frozenset()


def _columns(move: Move) -> set[str]:
    key = move.settings.get("key_name") if move.family == "table" else None
    return set(key) if isinstance(key, list) else {key} if key else set()


def _loosely(value: Cell) -> Cell:
    """Two tools may want one value in another case, or as a LIKE pattern."""
    return cell(fold(value.strip("%"))) if isinstance(value, str) else value
