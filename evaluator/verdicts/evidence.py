"""How far the agent's results recover each of gold's steps, by content."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from domains.domain import Domain
from evaluator.verdicts.cells import Cell, is_commonplace, mentions
from evaluator.verdicts.endpoints import query_of
from evaluator.verdicts.grids import Grid, has_just, stream
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.passages import holds_values, is_gold_passage
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.routes import Route
from evaluator.verdicts.tables import same_table, shown_whole
from evaluator.verdicts.trajectory import Trajectory


class Strength(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # it may be a coincidence
    PARTIAL = 2  # the agent had a last step to do in its head: only a right answer shows it did
    FULL = 3


class Support(NamedTuple):
    strength: Strength
    move: Move | None = None


class Evidence:
    def __init__(self, agent: Trajectory, reference: Reference, domain: Domain) -> None:
        self.agent = agent
        self.reference = reference
        self.domain = domain
        self._supports: dict[Move, Support] = {}

    @property
    def weakest(self) -> Support:
        """The support of the final step that has least."""
        return min(map(self.support, self.reference.finals), key=lambda support: support.strength)

    def support(self, step: Move) -> Support:
        """The first call that best recovers a gold step."""
        if step not in self._supports:
            self._supports[step] = self._find(step)
        return self._supports[step]

    def _find(self, step: Move) -> Support:
        moves = self.agent.successes
        if repeated := next((move for move in moves if self._repeats(step, move)), None):
            return Support(Strength.FULL, repeated)
        if step.result.table and step not in self.reference.finals:
            made = next((move for move in moves if same_table(step, move)), None)
            return Support(Strength.FULL if made else Strength.NONE, made)
        best = Support(Strength.NONE)
        for move in moves:
            strength = self._by_passage(step, move) if move.passages else self._by_rows(step, move)
            if strength > best.strength:
                best = Support(strength, move)
            if strength is Strength.FULL:
                return best
        if best.strength < Strength.PARTIAL and (basis := self._basis(step)):
            return Support(Strength.PARTIAL, basis)
        return best

    def _repeats(self, step: Move, move: Move) -> bool:
        """The usual case, which needs no query: gold's own call on gold's own input."""
        if step.family == "retriever" or step.operation in LIST_OPERATIONS:
            return False
        if step.result.table:
            return step.plan == move.plan and same_table(step, move)
        return step.result.value == move.result.value and step.plan == move.plan

    def _by_passage(self, step: Move, move: Move) -> Strength:
        if step.family != "retriever":
            # Prose that names the value need not say of it what the database does.
            cells = self.reference.content(step).cells
            return Strength.DOUBTFUL if holds_values(move, cells) else Strength.NONE
        wanted = self.reference.wanted_from(step)
        if is_gold_passage(move, step) or holds_values(move, wanted):
            return Strength.FULL
        # With no passage and no stated value, gold does not say what a search had to find.
        unknown = not step.passages and step not in self.reference.supplies
        return Strength.DOUBTFUL if unknown and move.name == step.name else Strength.NONE

    def _by_rows(self, step: Move, move: Move) -> Strength:
        if step.family == "retriever":
            wanted = self.reference.wanted_from(step)
            if not wanted or move.shown.cells != wanted:
                return Strength.NONE
            return Strength.DOUBTFUL if all(map(is_commonplace, wanted)) else Strength.PARTIAL
        whole = shown_whole(move, self.agent.moves)
        if move.family == "retriever" or (move.operation == "get_data" and not whole):
            return Strength.NONE
        wanted_rows = self.reference.content(step)
        if wanted_rows.cells <= {None}:
            return self._by_absence(step, move)
        if self._echoes(step, move):
            return Strength.NONE
        strength = max(self._by_content(step, move, whole), self._by_length(step, move))
        if strength is Strength.FULL and self._went_on_from(move, wanted_rows):
            return Strength.PARTIAL
        return strength

    def _by_absence(self, step: Move, move: Move) -> Strength:
        is_empty = move.shown.cells <= {None} and move.operation != "read_rows"
        return Strength.FULL if is_empty and self._follows(step, [move]) else Strength.NONE

    def _by_content(self, step: Move, move: Move, whole: bool) -> Strength:
        wanted = self.reference.content(step)
        equal, rows = _compare(wanted, move, whole)
        if not equal and (rows is None or not (whole or _leads(wanted, rows, move))):
            return Strength.NONE
        numbers_only = all(map(is_commonplace, wanted.cells))
        if equal:
            if numbers_only and len(wanted.cells) == 1 and not self._follows(step, [move]):
                return Strength.DOUBTFUL
            reordered = self.reference.gold.ordered and rows and rows.rows != wanted.rows
            return Strength.PARTIAL if reordered else Strength.FULL
        if whole and self._follows(step, [move], self._seen(move)):
            return Strength.FULL
        return (
            Strength.DOUBTFUL
            if numbers_only and not self._follows(step, [move])
            else Strength.PARTIAL
        )

    def _by_length(self, step: Move, move: Move) -> Strength:
        """A list, when gold is its count."""
        wanted, table = self.reference.content(step), move.result.table
        if len(wanted.rows) != 1 or len(wanted.columns) != 1 or not self._counts(step):
            return Strength.NONE
        if table:
            lengths = {table.count}
        elif move.result.cut or not _is_list(move.result.value) or move.operation == "read_rows":
            return Strength.NONE
        else:
            lengths = {len(move.shown.rows), len(move.shown.distinct)}
        if wanted.rows[0][0] not in lengths:
            return Strength.NONE
        if self._follows(step, [move]):
            return Strength.FULL
        return Strength.DOUBTFUL if wanted.rows[0][0] else Strength.NONE

    def _basis(self, step: Move) -> Move | None:
        """A result from which the agent could work this step out without a tool."""
        if step.operation in LIST_OPERATIONS:
            operands = [
                max(map(self.support, givers), key=lambda support: support.strength)
                for givers in self.reference.trajectory.sources(step).values()
            ]
            weakest = min(operands, key=lambda support: support.strength, default=None)
            return weakest.move if weakest and weakest.strength >= Strength.PARTIAL else None
        read = [m for m in self.agent.successes if shown_whole(m, self.agent.moves)]
        if step.operation == "aggregate":
            return next((move for move in read if _shows_input(step, move)), None)
        if step.family == "retriever":
            return None
        cells = self.reference.content(step).cells - {None}
        pieces = [m for m in read if cells & m.shown.cells and not self._echoes(step, m)]
        together = len(pieces) > 1 and len(cells) > 1 and cells <= self._union(pieces)
        return pieces[-1] if together and self._follows(step, pieces) else None

    def _echoes(self, step: Move, move: Move) -> bool:
        """Whether the result only hands back what the agent itself put in."""
        typed = {
            value
            for fed in self.agent.route([move])
            for value in fed.values - self.agent.sources(fed).keys()
            if move.operation in LIST_OPERATIONS or not mentions(self.agent.question, value)
        }
        cells = self.reference.content(step).cells
        if not cells <= typed or all(map(is_commonplace, cells)):
            return False
        return not self._follows(step, [move])

    def _went_on_from(self, move: Move, wanted: Grid) -> bool:
        """A table that only holds the evidence, and was not the agent's last word."""
        if move.family != "table" or move.shown.distinct == wanted.distinct:
            return False
        if move.operation == "retrieve" and list(move.shown.names) == list(wanted.names):
            return False
        later = (other for other in self.agent.moves if other.number > move.number)
        return any(not (other.ok and other.operation == "read_rows") for other in later)

    def _counts(self, step: Move) -> bool:
        if step.tool and step.family == "rest":
            return query_of(step.tool, self.domain).counts
        return bool(step.settings.get("aggregation_operation") == "count")

    def _follows(self, step: Move, ends: list[Move], seen: Iterable[Cell] = ()) -> bool:
        return Route(self.agent.route(ends), self.reference, self.domain).follows(step, seen)

    def _seen(self, move: Move) -> frozenset[Cell]:
        pages = (m for m in self.agent.successes if m.operation == "read_rows" and move in m.tables)
        return self._union([move, *pages])

    @staticmethod
    def _union(moves: Iterable[Move]) -> frozenset[Cell]:
        return frozenset().union(*(move.shown.cells for move in moves))


def _compare(wanted: Grid, move: Move, whole: bool) -> tuple[bool, Grid | None]:
    """Whether a result has just the wanted rows; and its rows, if those in view include them."""
    table, shown = move.result.table, move.shown
    if table and table.count > len(shown.rows):
        names = wanted.names or (list(table.columns) if len(table.columns) == 1 else ())
        if not whole:
            comparable = names and set(names) <= table.columns.keys()
            if comparable and has_just(stream(table, names), wanted.distinct):
                return True, None
            return False, shown.aligned_with(wanted)
        shown = Grid(list(stream(table)), shown.names)
    if rows := shown.aligned_with(wanted):
        return rows.distinct == wanted.distinct and not move.result.cut, rows
    # A flat list does not say whether it is one row or one column.
    flat = all(1 in (len(grid.rows), len(grid.columns)) for grid in (wanted, shown))
    return flat and not (wanted.names and shown.names) and wanted.cells == shown.cells, None


def _leads(wanted: Grid, rows: Grid, move: Move) -> bool:
    """Whether a sorted table starts with the wanted rows, so that its preview gives them."""
    table = move.result.table
    is_sorted = table is not None and len(table.order) > 1
    return is_sorted and set(rows.rows[: len(wanted.rows)]) == wanted.distinct


def _shows_input(step: Move, move: Move) -> bool:
    """Whether a result is the whole column that a gold step aggregates."""
    source = move.tables[0] if move.operation == "get_column" else move
    table = source.result.table
    if not table or (source is not move and len(move.shown.rows) < table.count):
        return False
    column = step.settings.get("key_name")
    return (not column or column in move.shown.names) and same_table(step.tables[0], source)


def _is_list(value: object) -> bool:
    parts = value.values() if isinstance(value, dict) else [value]
    return any(isinstance(part, list) for part in parts)
