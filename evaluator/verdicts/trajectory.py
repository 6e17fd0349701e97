"""Which calls fed which. Nothing stores that: it shows in handles and in values passed on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from evaluator.verdicts.cells import Cell, mentions
from evaluator.verdicts.moves import LIST_OPERATIONS, Move


class Trajectory:
    def __init__(
        self,
        moves: Sequence[Move],
        question: str,
        supplies: Mapping[Move, frozenset[Cell]] | None = None,
    ) -> None:
        """`supplies` has the values that document steps are known to give."""
        self.moves = moves
        self.question = question
        self._supplies = supplies or {}
        self._sources: dict[Move, dict[Cell, list[Move]]] = {}

    @cached_property
    def successes(self) -> list[Move]:
        return [move for move in self.moves if move.ok]

    def sources(self, move: Move) -> dict[Cell, list[Move]]:
        """The values of a call that came out of earlier results, and out of which."""
        if move not in self._sources:
            earlier = [other for other in self.successes if other.number < move.number]
            self._sources[move] = self._trace_values(move, earlier) if earlier else {}
        return self._sources[move]

    def feeders(self, move: Move) -> list[Move]:
        by_value = (source for found in self.sources(move).values() for source in found)
        return list(dict.fromkeys([*move.tables, *by_value]))

    def route(self, ends: Iterable[Move]) -> list[Move]:
        """These calls, and all that fed them."""
        found = dict.fromkeys(ends)
        pending = list(found)
        while pending:
            fresh = [feeder for feeder in self.feeders(pending.pop()) if feeder not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return list(found)

    def _trace_values(self, move: Move, earlier: list[Move]) -> dict[Cell, list[Move]]:
        if move.family == "retriever":
            return self._trace_query(str(move.settings.get("question")), earlier)
        # A value that the question gives needs no earlier call, even if one happens to hold it.
        computes = move.operation in LIST_OPERATIONS
        values = [v for v in move.values if computes or not mentions(self.question, v)]
        found = {v: [other for other in earlier if self._gave(other, v, computes)] for v in values}
        return {value: givers for value, givers in found.items() if givers}

    def _trace_query(self, query: str, earlier: list[Move]) -> dict[Cell, list[Move]]:
        found: dict[Cell, list[Move]] = {}
        for other in earlier:
            for value in self._supplies.get(other, other.shown.cells):
                if mentions(query, value) and not mentions(self.question, value):
                    found.setdefault(value, []).append(other)
        return found

    def _gave(self, move: Move, value: Cell, computes: bool) -> bool:
        if move in self._supplies:
            return value in self._supplies[move]
        if move.family == "retriever":
            return any(mentions(passage["text"], value) for passage in move.passages)
        if table := move.result.table:
            # A wide preview holds many values by chance, so it explains only a computation.
            if computes:
                return value == table.count or value in move.shown.cells
            return move.operation == "retrieve" and value in move.shown.cells
        return value in move.shown.cells
