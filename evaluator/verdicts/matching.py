"""Hold the content of one result against that of one gold step."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

from domains.domain import Domain
from domains.values import Cell, is_commonplace, restates
from evaluator.verdicts.arithmetic import operands_of
from evaluator.verdicts.candidates import could_choose
from evaluator.verdicts.endpoints import query_of
from evaluator.verdicts.grids import Grid, Row, stream
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.routes import Route
from evaluator.verdicts.tables import pages_of, rows_if_just, shown_whole
from evaluator.verdicts.trajectory import Trajectory


class Strength(IntEnum):
    NONE = 0
    DOUBTFUL = 1  # it may be a coincidence
    PARTIAL = 2  # the agent had a last step to do in its head: only a right answer shows it did
    FULL = 3


class Match:
    def __init__(self, step: Move, reference: Reference, agent: Trajectory, domain: Domain) -> None:
        self._step = step
        self._reference = reference
        self._agent = agent
        self._domain = domain

    @cached_property
    def wanted(self) -> Grid:
        return self._reference.content(self._step)

    @cached_property
    def _gold_route(self) -> list[Move]:
        return self._reference.trajectory.route([self._step])

    def strength(self, move: Move) -> Strength:
        whole = shown_whole(move, self._agent.moves)
        if move.operation == "get_data" and not whole:
            return Strength.NONE
        if self.wanted.cells <= {None}:
            is_empty = move.shown.cells <= {None} and move.operation != "read_rows"
            return Strength.FULL if is_empty and self._follows([move]) else Strength.NONE
        strength = max(
            self._by_rows(move, whole),
            self._by_length(move),
            self._by_tally(move),
            self._by_figure(move),
            self._by_trial(move),
        )
        if strength and self._is_echo(move):
            return Strength.NONE
        if strength is Strength.FULL and self._went_on_from(move):
            return Strength.PARTIAL
        return strength

    def last_piece(self, read: list[Move]) -> Move | None:
        """The last of several results that have gold's values between them."""
        cells = self.wanted.cells - {None}
        pieces = [move for move in read if cells & move.shown.cells and not self._is_echo(move)]
        together = len(pieces) > 1 and len(cells) > 1 and cells <= _cells_of(pieces)
        return pieces[-1] if together and self._follows(pieces) else None

    def last_operand(self, read: list[Move]) -> Move | None:
        """The last of the results from which plain arithmetic gives a REST tool's lone number."""
        if self._step.family != "rest" or len(self.wanted.cells) != 1:
            return None
        [number] = self.wanted.cells
        found = operands_of(number, read)
        return next((moves[-1] for moves in found if self._follows(moves)), None)

    def _by_rows(self, move: Move, whole: bool) -> Strength:
        wanted, rows = self.wanted, self._rows_including_wanted(move, whole)
        if rows is None:
            return self._by_top_rows(move)
        if rows.distinct == wanted.distinct and not move.result.cut:
            if self._may_coincide(move):
                return Strength.PARTIAL if self._is_before_golds_table(move) else Strength.DOUBTFUL
            reordered = self._reference.gold.ordered and _order(rows) != _order(wanted)
            # A skipped filter can leave only more of the same values.
            size = move.result.table.count if move.result.table else len(rows.rows)
            padded = size > len(wanted.rows) and not self._follows([move])
            return Strength.PARTIAL if reordered or padded else Strength.FULL
        return self._by_superset(move, rows) if whole else Strength.NONE

    def _by_superset(self, move: Move, rows: Grid) -> Strength:
        wanted = self.wanted
        follows = self._follows([move], _cells_of([move, *pages_of(move, self._agent.moves)]))
        if all(map(is_commonplace, wanted.cells)):
            return Strength.FULL if follows else Strength.DOUBTFUL
        if len(move.shown.columns) > len(wanted.columns):
            return Strength.FULL if follows else Strength.PARTIAL
        # A list of nothing but candidates does not say which of them is the answer.
        on_top = set(_order(rows)[: len(wanted.distinct)]) == wanted.distinct
        if on_top and move.family == "table" and self._follows([move]):
            return Strength.FULL
        can_choose = could_choose(wanted.cells, move, self._agent, _values_of(self._gold_route))
        return Strength.PARTIAL if can_choose else Strength.DOUBTFUL

    def _by_trial(self, move: Move) -> Strength:
        """The answer was one of several values that the agent tried in a tool, to compare them."""
        wanted = self.wanted.cells
        is_name = len(wanted) == 1 and not any(map(is_commonplace, wanted))
        if move.family != "rest" or not is_name or self._step not in self._reference.finals:
            return Strength.NONE
        rivals = [other for other in self._agent.successes if other.name == move.name]
        tried = wanted <= move.values and any(wanted - other.values for other in rivals)
        return Strength.DOUBTFUL if tried and self._follows([move]) else Strength.NONE

    def _may_coincide(self, move: Move) -> bool:
        """Two clubs share a city as easily as two queries share a count."""
        return len(self.wanted.cells) == 1 and not self._follows([move])

    def _is_before_golds_table(self, move: Move) -> bool:
        """Whether gold only narrows this table down further, which cannot change its one value."""
        step = self._step
        while len(step.tables) == 1 and self.wanted.names:
            step = step.tables[0]
            if step.plan == move.plan:
                return True
        return False

    def _rows_including_wanted(self, move: Move, whole: bool) -> Grid | None:
        wanted, table, shown = self.wanted, move.result.table, move.shown
        if table and table.count > len(shown.rows):
            if whole:
                return Grid(list(stream(table)), shown.names).aligned_with(wanted)
            names = wanted.names or (shown.names if len(shown.names) == 1 else ())
            return rows_if_just(move, names, wanted)
        if rows := shown.aligned_with(wanted):
            return rows
        # A flat list does not say whether it is one row or one column.
        flat = all(1 in (len(grid.rows), len(grid.columns)) for grid in (wanted, shown))
        unnamed = not (wanted.names and shown.names)
        return wanted if flat and unnamed and wanted.cells == shown.cells else None

    def _by_top_rows(self, move: Move) -> Strength:
        """The preview of a sorted table gives its top rows with no further call."""
        top = Grid(move.shown.rows[: len(self.wanted.rows)], move.shown.names)
        if not move.result.table or not top.aligned_with(self.wanted):
            return Strength.NONE
        if not any(fed.operation == "sort" for fed in self._agent.route([move])):
            return Strength.NONE
        return Strength.DOUBTFUL if self._may_coincide(move) else Strength.PARTIAL

    def _by_length(self, move: Move) -> Strength:
        """A list, when gold is its count."""
        wanted = self.wanted
        if len(wanted.rows) != 1 or len(wanted.columns) != 1:
            return Strength.NONE
        if (count := wanted.rows[0][0]) not in lengths_of(move) or not self._counts():
            return Strength.NONE
        if self._follows([move]):
            return Strength.FULL
        return Strength.DOUBTFUL if count else Strength.NONE

    def _by_tally(self, move: Move) -> Strength:
        """A wider list, in which the rows with gold's values can be counted."""
        step = self._step
        if step.family != "rest" or not step.values or len(self.wanted.cells) != 1:
            return Strength.NONE
        tally = sum(step.values.issubset(row) for row in move.shown.rows) if lengths_of(move) else 0
        if not tally or self.wanted.cells != {tally} or not self._counts():
            return Strength.NONE
        return Strength.PARTIAL if self._follows([move], step.values) else Strength.NONE

    def _by_figure(self, move: Move) -> Strength:
        """A difference taken the other way round, or a figure that gold rounds."""
        wanted, shown = self.wanted.cells, move.shown.cells
        if len(wanted) != 1 or len(shown) != 1 or wanted == shown or move.result.table:
            return Strength.NONE
        counts = restates(*shown, *wanted) and self._follows([move])
        return Strength.PARTIAL if counts else Strength.NONE

    def _counts(self) -> bool:
        step = self._step
        if step.tool and step.family == "rest":
            return query_of(step.tool, self._domain).counts
        return bool(step.settings.get("aggregation_operation") == "count")

    def _is_echo(self, move: Move) -> bool:
        """Whether the result only hands back what the agent itself put in."""
        agent, cells = self._agent, self.wanted.cells
        if move.family == "rest" and all(map(is_commonplace, cells)):
            return False  # a count may well equal an id that was passed
        if move.operation == "aggregate" or not cells <= move.shown.cells:
            return False
        typed = {v for fed in agent.route([move]) for v in fed.values - agent.sources(fed).keys()}
        if move.operation not in LIST_OPERATIONS:
            typed = {value for value in typed if not agent.was_told(value)}
        golds = self._reference.trajectory
        return cells <= typed.difference(
            *(fed.values - golds.sources(fed).keys() for fed in self._gold_route)
        )

    def _went_on_from(self, move: Move) -> bool:
        """Whether a table only holds the evidence somewhere, and was not the agent's last word."""
        wanted = self.wanted
        if move.family != "table" or move.shown.distinct == wanted.distinct:
            return False
        if move.operation == "retrieve" and list(move.shown.names) == list(wanted.names):
            return False
        if self._only_needs_reading(move) and shown_whole(move, self._agent.moves):
            return False
        later = (other for other in self._agent.moves if other.number > move.number)
        return any(not (other.ok and other.operation == "read_rows") for other in later)

    def _only_needs_reading(self, move: Move) -> bool:
        """Whether this is the very table from which gold's final step reads a whole column."""
        step = self._step
        reads = step.operation in ("retrieve", "get_column") and step in self._reference.finals
        if not reads or step.tables[0].plan != move.plan:
            return False
        rows = self._rows_including_wanted(move, whole=False)
        return rows is not None and rows.distinct == self.wanted.distinct

    def _follows(self, ends: list[Move], seen: Iterable[Cell] = ()) -> bool:
        earlier_hops = {hop.plan for hop in self._gold_route[1:] if hop.family == "rest"}
        if all(end.plan in earlier_hops for end in ends):
            return False  # it stopped short of this step
        route = Route(self._agent.route(ends), self._reference, self._domain, seen)
        return route.follows(self._step)


def _order(grid: Grid) -> list[Row]:
    return list(dict.fromkeys(grid.rows))


def _cells_of(moves: Iterable[Move]) -> frozenset[Cell]:
    return frozenset().union(*(move.shown.cells for move in moves))


def _values_of(moves: Iterable[Move]) -> frozenset[Cell]:
    return frozenset().union(*(move.values for move in moves))


def lengths_of(move: Move) -> set[int]:
    """How many rows a table has, or a whole list with and without its repeats."""
    if move.result.table:
        return {move.result.table.count}
    value = move.result.value
    parts = value.values() if isinstance(value, dict) else [value]
    is_list = any(isinstance(part, list) for part in parts)
    if (
        not is_list
        or move.result.cut
        or move.operation == "read_rows"
        or move.family == "retriever"
    ):
        return set()
    return {len(move.shown.rows), len(move.shown.distinct)}
