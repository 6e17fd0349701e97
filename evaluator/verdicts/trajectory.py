"""Which calls fed which. Nothing stores that: it shows in handles and in values passed on."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from domains.model import Task
from domains.values import Cell, is_commonplace, mentions
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from vakra_common.errors import shorten

_LONGEST_EARLIER_ANSWER = 2_000  # some published ones run to megabytes


class Trajectory:
    def __init__(
        self,
        moves: Sequence[Move],
        task: Task,
        supplies: Mapping[Move, frozenset[Cell]] | None = None,
    ) -> None:
        """`supplies` has the values that document steps are known to give."""
        self.moves = moves
        self.successes = [move for move in moves if move.ok]
        self._task = task
        self._supplies = {} if supplies is None else supplies
        self._sources: dict[Move, dict[Cell, list[Move]]] = {}

    def was_told(self, value: Cell) -> bool:
        """Whether the question or an earlier turn gives a value, so that no call need."""
        return mentions(self._told, value)

    def sources(self, move: Move) -> dict[Cell, list[Move]]:
        """The values of a call that came out of earlier results, and out of which."""
        if move not in self._sources:
            earlier = [other for other in self.successes if other.number < move.number]
            trace = self._trace_query if move.family == "retriever" else self._trace_values
            self._sources[move] = trace(move, earlier) if earlier else {}
        return self._sources[move]

    def feeders(self, move: Move) -> list[Move]:
        by_value = (source for found in self.sources(move).values() for source in found)
        return list(dict.fromkeys([*move.tables, *by_value]))

    def route(self, ends: Iterable[Move]) -> list[Move]:
        """These calls, and then all that fed them."""
        found = dict.fromkeys(ends)
        pending = list(found)
        while pending:
            fresh = [feeder for feeder in self.feeders(pending.pop()) if feeder not in found]
            found |= dict.fromkeys(fresh)
            pending += fresh
        return list(found)

    @cached_property
    def _told(self) -> str:
        earlier = (
            f"{turn.question} {shorten(str(turn.answer), _LONGEST_EARLIER_ANSWER)}"
            for turn in self._task.history
        )
        return " ".join([*earlier, self._task.question])

    def _trace_values(self, move: Move, earlier: list[Move]) -> dict[Cell, list[Move]]:
        computes = move.operation in LIST_OPERATIONS
        found = {}
        for value in move.values:
            givers = [other for other in earlier if self._gave(other, value, computes)]
            if not computes:
                givers = [giver for giver in givers if self._explains(giver, value)]
            if givers:
                # A result that is the value explains it better than a preview that has it.
                found[value] = [giver for giver in givers if not giver.result.table] or givers
        return found

    def _trace_query(self, search: Move, earlier: list[Move]) -> dict[Cell, list[Move]]:
        query = str(search.settings.get("question"))
        found: dict[Cell, list[Move]] = {}
        for other in earlier:
            for value in self._output(other):
                if mentions(query, value) and self._explains(other, value):
                    found.setdefault(value, []).append(other)
        return found

    def _output(self, move: Move) -> frozenset[Cell]:
        return self._supplies.get(move, move.shown.cells)

    def _gave(self, move: Move, value: Cell, computes: bool) -> bool:
        if move.family == "retriever" and move not in self._supplies:
            return any(mentions(passage["text"], value) for passage in move.passages)
        if table := move.result.table:
            # A wide preview holds many values by chance, so it explains only a computation.
            if computes:
                return value == table.count or value in move.shown.cells
            return move.operation == "retrieve" and value in move.shown.cells
        return value in self._output(move)

    def _explains(self, giver: Move, value: Cell) -> bool:
        """A result may hold by chance a value that the task gave, unless it is about just that."""
        if not self.was_told(value):
            return True
        if self._output(giver) == {value}:
            return not (is_commonplace(value) and mentions(self._task.question, value))
        is_one_record = len(giver.shown.rows) == 1 and value not in giver.values
        return is_one_record and not is_commonplace(value)
