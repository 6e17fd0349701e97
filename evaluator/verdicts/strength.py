"""How well one of the agent's results stands for one of gold's steps."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import IntEnum
from functools import cached_property
from itertools import combinations, takewhile
from math import isclose

from domains.values import (
    Cell,
    cell,
    fold,
    from_column,
    from_pair,
    is_commonplace,
    mentions,
    restates,
)
from evaluator.verdicts.calls import LIST_OPERATIONS, LinkedCall, has_list
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.routes import Route, loosely, pages_of, rows_if_just, shown_whole, sql_facts
from evaluator.verdicts.rows import Grid, Row, stream
from evaluator.verdicts.trajectory import Trajectory

_READING = ("retrieve", "get_column", "read_rows", "unique", "truncate")
_FIGURING = ("aggregate", "calculate")
_NARROWING = ("filter", "sort")
_MOST_PAIRED = 8  # among more, some pair gives any small number
_NAME = re.compile(r"(?<=\w )[A-Z]\w+")
_NEAR = 1e-4
_SMALL = 100  # ten passages on any subject hold many of the numbers below this


class Strength(IntEnum):
    NONE = 0
    MAYBE_CHANCE = 1  # gold's value is there, but nothing shows that the agent could know it
    WORKED_OUT = 2  # evidence too: the agent had only to read, count or calculate
    FULL = 3


class StepMatch:
    """Holds one gold step against any of the agent's calls."""

    def __init__(self, step: LinkedCall, gold: ReplayedGold, agent: Trajectory) -> None:
        self._step = step
        self._gold = gold
        self._agent = agent

    @cached_property
    def wanted(self) -> Grid:
        return self._gold.content(self._step)

    @cached_property
    def _gold_route(self) -> list[LinkedCall]:
        return self._gold.trajectory.route([self._step])

    def strength(self, call: LinkedCall) -> Strength:
        whole = shown_whole(call, self._agent)
        if call.operation == "get_data" and not whole:
            return self._by_opening(call)
        if self.wanted.cells <= {None}:
            is_empty = call.shown.cells <= {None} and call.operation != "read_rows"
            return Strength.FULL if is_empty and self._follows([call]) else Strength.NONE
        is_last_hop = len(call.shown.rows) == 1 and call.shown.cells <= self._step.values
        if is_last_hop and call.gives == "rows" and call.name != self._step.name:
            return Strength.NONE  # it gave what this step takes, and is no list of one to count
        strength = max(
            self._by_rows(call, whole),
            self._by_length(call),
            self._by_tally(call),
            self._by_named_row(call),
            self._by_figure(call),
            self._by_trial(call),
        )
        if strength and self._is_echo(call):
            return Strength.NONE
        if strength is Strength.FULL and self._is_buried(call):
            return Strength.MAYBE_CHANCE
        return strength

    def went_astray(self, call: LinkedCall) -> bool:
        """Whether the agent did not stop to work the rest out, but made a faulty table call."""
        last_fault, built_on = self._faulty_calls
        return call.number < last_fault or call in built_on

    @cached_property
    def _faulty_calls(self) -> tuple[int, set[LinkedCall]]:
        """The last one that failed or tried to finish, and the calls that fed any other."""
        right = {step.plan for step in self._gold.steps}
        operations = {*_FIGURING, *(step.operation for step in self._gold.finals)}
        last_steps = {step.request for step in self._gold.finals}  # on another table, a fault
        figures = _cells_of(step for step in self._gold.steps if step.operation in _FIGURING)
        last, built_on = 0, set()
        for call in self._agent.calls:
            reads = call.operation in _READING and call.request not in last_steps
            sums = call.operation in _FIGURING and _is_among(call.shown.cells, figures)
            is_sound = call.ok and (reads or sums or call.plan in right)
            if is_sound or call.gives not in ("table", None):
                continue
            if not call.ok or call.operation in operations:
                last = call.number
            else:
                built_on.update(self._agent.route([call])[1:])
        return last, built_on

    def last_piece(self, read: list[LinkedCall]) -> LinkedCall | None:
        """The last of several results that have gold's values between them."""
        cells = self.wanted.cells - {None}
        if len(cells) < 2:
            return None
        held = {call: cells & call.shown.cells for call in read}
        pieces = [call for call in read if held[call] and not self._is_echo(call)]
        together = len(pieces) > 1 and cells == frozenset().union(*map(held.__getitem__, pieces))
        return pieces[-1] if together and self._follows(pieces) else None

    def last_operand(self, read: list[LinkedCall]) -> LinkedCall | None:
        """The last of the results from which plain arithmetic gives a REST tool's lone number."""
        if self._step.gives != "rows" or len(self.wanted.cells) != 1:
            return None
        [number] = self.wanted.cells
        found = operands_of(number, read)
        return next((calls[-1] for calls in found if self._follows(calls)), None)

    def _by_opening(self, call: LinkedCall) -> Strength:
        """get_data shows how many rows there are, and the first few."""
        counts_all = [table.plan for table in self._step.tables] == [call.plan]
        if (counts_all and self._by_length(call)) or self._by_named_row(call):
            return Strength.WORKED_OUT
        values = _values_of(self._gold_route)
        is_in_view = (
            not all(map(is_commonplace, values)) and values | self.wanted.cells <= call.shown.cells
        )
        return Strength.MAYBE_CHANCE if is_in_view else Strength.NONE

    def _by_rows(self, call: LinkedCall, whole: bool) -> Strength:
        wanted, rows = self.wanted, self._rows_including_wanted(call, whole)
        if rows is None:
            return self._by_top_rows(call)
        filled = {row for row in rows.distinct if row in wanted.distinct or set(row) != {None}}
        if filled == wanted.distinct and not call.result.cut:
            if self._may_coincide(call):
                is_on_the_way = self._is_before_golds_table(call)
                return Strength.WORKED_OUT if is_on_the_way else Strength.MAYBE_CHANCE
            reordered = self._gold.ordered and _order(rows) != _order(wanted)
            # A skipped filter can leave only more of the same values.
            size = call.result.table.count if call.result.table else len(rows.rows)
            padded = size > len(wanted.rows) and not self._follows([call])
            if reordered:
                return Strength.MAYBE_CHANCE
            return Strength.WORKED_OUT if padded else Strength.FULL
        return self._by_superset(call, rows) if whole else Strength.NONE

    def _by_superset(self, call: LinkedCall, rows: Grid) -> Strength:
        wanted = self.wanted
        follows = self._follows([call], _cells_of([call, *pages_of(call, self._agent)]))
        if all(map(is_commonplace, wanted.cells)):
            return Strength.FULL if follows else Strength.MAYBE_CHANCE
        if len(call.shown.columns) > len(wanted.columns):
            return Strength.FULL if follows else self._by_eye(call)
        # A list of nothing but candidates does not say which of them is the answer.
        on_top = set(_order(rows)[: len(wanted.distinct)]) == wanted.distinct
        if on_top and call.gives == "table" and self._follows([call]):
            return Strength.FULL
        can_choose = could_choose(wanted.cells, call, self._agent, _values_of(self._gold_route))
        return Strength.WORKED_OUT if can_choose else Strength.MAYBE_CHANCE

    def _by_eye(self, call: LinkedCall) -> Strength:
        """It left some of gold's filters out, but was shown the columns that they test."""
        asked = {step.request: step for step in self._gold_route if step.operation in _NARROWING}
        made = {fed.request for fed in self._agent.route([call]) if fed.operation in _NARROWING}
        left_out = {asked[request].settings["key_name"] for request in asked.keys() - made}
        is_shown = (
            call.gives == "table" and made <= asked.keys() and left_out <= set(call.shown.names)
        )
        return Strength.WORKED_OUT if is_shown else Strength.MAYBE_CHANCE

    def _by_named_row(self, call: LinkedCall) -> Strength:
        """A row that shows gold's one result beside every value that gold looks it up by."""
        wanted, values = self.wanted, self._looked_up_by
        if len(wanted.rows) != 1 or not values or self._counts() or not self._step.tables:
            return Strength.NONE
        is_shown = call.shown.aligned_with(wanted) and any(
            (values | wanted.cells).issubset(row) for row in call.shown.rows
        )
        reads = self._step.operation in ("retrieve", "get_column")
        return Strength.WORKED_OUT if is_shown and reads else Strength.NONE

    @cached_property
    def _looked_up_by(self) -> frozenset[Cell]:
        """The values that pick gold's rows out, if equality with them is all that does."""
        if self._step.gives == "rows":
            return self._step.values
        earlier = [step for step in self._gold_route[1:] if step.operation != "get_data"]
        is_lookup = all(step.settings.get("condition") == "equal_to" for step in earlier)
        return _values_of(earlier) if is_lookup else frozenset()

    def _by_trial(self, call: LinkedCall) -> Strength:
        """The answer was one of several values that the agent tried in a tool, to compare them."""
        wanted = self.wanted.cells
        is_name = len(wanted) == 1 and not any(map(is_commonplace, wanted))
        if call.gives != "rows" or not is_name or self._step not in self._gold.finals:
            return Strength.NONE
        if not wanted <= call.values:
            return Strength.NONE
        tried = call.name in self._tools_given_others and self._follows([call])
        return Strength.MAYBE_CHANCE if tried or self._agent.was_told(*wanted) else Strength.NONE

    @cached_property
    def _tools_given_others(self) -> set[str]:
        return {call.name for call in self._agent.successes if self.wanted.cells - call.values}

    def _may_coincide(self, call: LinkedCall) -> bool:
        """Two clubs share a city as easily as two queries share a count."""
        return len(self.wanted.cells) == 1 and not self._follows([call])

    def _is_before_golds_table(self, call: LinkedCall) -> bool:
        """Whether gold only narrows this table down further, which cannot change its one value."""
        step = self._step
        while len(step.tables) == 1 and self.wanted.names:
            step = step.tables[0]
            if step.plan == call.plan:
                return True
        return False

    def _rows_including_wanted(self, call: LinkedCall, whole: bool) -> Grid | None:
        wanted, table, shown = self.wanted, call.result.table, call.shown
        if table and table.count > len(shown.rows):
            if whole:
                return Grid(list(stream(table)), shown.names).aligned_with(wanted)
            names = wanted.names or (shown.names if len(shown.names) == 1 else ())
            return rows_if_just(call, names, wanted)
        if rows := shown.aligned_with(wanted):
            return rows
        # A flat list does not say whether it is one row or one column.
        flat = all(1 in (len(grid.rows), len(grid.columns)) for grid in (wanted, shown))
        unnamed = not (wanted.names and shown.names)
        return wanted if flat and unnamed and wanted.cells == shown.cells else None

    def _by_top_rows(self, call: LinkedCall) -> Strength:
        """The preview of a sorted table gives its top rows with no further call."""
        top = Grid(call.shown.rows[: len(self.wanted.rows)], call.shown.names)
        if not call.result.table or not top.aligned_with(self.wanted):
            return Strength.NONE
        if not any(fed.operation == "sort" for fed in self._agent.route([call])):
            return Strength.NONE
        return self._by_eye(call) if self._may_coincide(call) else Strength.WORKED_OUT

    def _by_length(self, call: LinkedCall) -> Strength:
        """A list, when gold is its count."""
        wanted = self.wanted
        if len(wanted.rows) != 1 or len(wanted.columns) != 1:
            return Strength.NONE
        if (count := wanted.rows[0][0]) not in lengths_of(call) or not self._counts():
            return Strength.NONE
        if self._follows([call]):
            return Strength.FULL
        return Strength.MAYBE_CHANCE if count else self._by_emptiness(call)

    def _by_emptiness(self, call: LinkedCall) -> Strength:
        """If some of gold's tests leave no row, so do all of them, however each was written."""
        ours, golds = (
            {
                (c.settings["key_name"], loosely(cell(c.settings.get("value")))): c
                for c in route
                if c.operation == "filter"
            }
            for route in (self._agent.route([call]), self._gold_route)
        )
        if not ours or not ours.keys() <= golds.keys():
            return Strength.NONE
        is_as_wide = all(
            made.settings["condition"] in ("like", "contains")
            or made.request == golds[test].request
            for test, made in ours.items()
        )
        return Strength.WORKED_OUT if is_as_wide else Strength.MAYBE_CHANCE

    def _by_tally(self, call: LinkedCall) -> Strength:
        """A wider list, in which the rows with gold's values can be counted."""
        values = self._looked_up_by
        if not values or len(self.wanted.cells) != 1 or not lengths_of(call):
            return Strength.NONE
        pages = pages_of(call, self._agent)
        is_whole = shown_whole(call, self._agent)
        rows = [row for page in {p.request: p for p in pages}.values() for row in page.shown.rows]
        tally = sum(map(values.issubset, rows or call.shown.rows)) if is_whole else 0
        if not tally or self.wanted.cells != {tally} or not self._counts():
            return Strength.NONE
        return Strength.WORKED_OUT if self._follows([call], values) else Strength.NONE

    def _by_figure(self, call: LinkedCall) -> Strength:
        """Gold's figure in another form."""
        wanted, shown = self.wanted.cells, call.shown.cells
        if len(wanted) != 1 or len(shown) != 1 or wanted == shown or call.result.table:
            return Strength.NONE
        if _is_among(shown, wanted):
            return Strength.WORKED_OUT if self._follows([call]) else Strength.NONE
        [ours], [golds] = shown, wanted
        # Two means of nearly the same rows can differ by less than an answer's rounding.
        if (
            isinstance(ours, float)
            and isinstance(golds, float)
            and isclose(ours, golds, rel_tol=_NEAR)
        ):
            return Strength.MAYBE_CHANCE
        return Strength.NONE

    def _counts(self) -> bool:
        step = self._step
        if step.tool and step.gives == "rows":
            return sql_facts(step.tool).counts
        return bool(step.settings.get("aggregation_operation") == "count")

    def _is_echo(self, call: LinkedCall) -> bool:
        """Whether the result only hands back what the agent itself put in."""
        agent, cells = self._agent, self.wanted.cells
        if call.gives == "rows" and all(map(is_commonplace, cells)):
            return False  # a count may well equal an id that was passed
        if call.operation == "aggregate" or not cells <= call.shown.cells:
            return False
        typed = {v for fed in agent.route([call]) for v in fed.values - agent.sources(fed).keys()}
        if call.operation not in LIST_OPERATIONS:
            typed = {value for value in typed if not agent.was_told(value)}
        golds = self._gold.trajectory
        return cells <= typed.difference(
            *(fed.values - golds.sources(fed).keys() for fed in self._gold_route)
        )

    def _is_buried(self, call: LinkedCall) -> bool:
        """Whether a table holds the evidence, but was left unread or was not the last word."""
        wanted = self.wanted
        if call.gives != "table" or call.shown.distinct == wanted.distinct:
            return False
        if call.operation == "retrieve" and list(call.shown.names) == list(wanted.names):
            return False
        is_shown = shown_whole(call, self._agent)
        if is_shown and self._only_needs_reading(call):
            return False
        if is_shown or self._by_length(call):
            return self.went_astray(call)
        table, read = call.result.table, [call, *pages_of(call, self._agent)]
        if table and not self._gold.has_only_previews and not wanted.cells <= _cells_of(read):
            return True
        later = takewhile(lambda other: other is not call, reversed(self._agent.calls))
        return any(not (other.ok and other.operation == "read_rows") for other in later)

    def _only_needs_reading(self, call: LinkedCall) -> bool:
        """Whether this is the very table from which gold's final step reads a whole column."""
        step = self._step
        reads = step.operation in ("retrieve", "get_column") and step in self._gold.finals
        if not reads or step.tables[0].plan != call.plan:
            return False
        rows = self._rows_including_wanted(call, whole=False)
        return rows is not None and rows.distinct == self.wanted.distinct

    def _follows(self, ends: list[LinkedCall], seen: Collection[Cell] = ()) -> bool:
        earlier_hops = {hop.plan for hop in self._gold_route[1:] if hop.gives == "rows"}
        if all(end.plan in earlier_hops for end in ends):
            return False  # it stopped short of this step
        route = Route(self._agent.route(ends), self._gold, seen)
        return route.follows(self._step)


def _is_among(values: frozenset[Cell], figures: frozenset[Cell]) -> bool:
    """As it is, with the other sign, unrounded, or as the fraction that a percentage is."""
    numbers = [value for value in values if isinstance(value, int | float)]
    forms = [*numbers, *(cell(100 * number) for number in numbers if number % 1)]
    return any(restates(form, figure) for form in forms for figure in figures)


def _order(grid: Grid) -> list[Row]:
    return list(dict.fromkeys(grid.rows))


def _cells_of(calls: Iterable[LinkedCall]) -> frozenset[Cell]:
    return frozenset().union(*(call.shown.cells for call in calls))


def _values_of(calls: Iterable[LinkedCall]) -> frozenset[Cell]:
    return frozenset().union(*(call.values for call in calls))


def lengths_of(call: LinkedCall) -> set[int]:
    """How many rows a table has, or a whole list with and without its repeats."""
    if call.result.table:
        return {call.result.table.count}
    is_list = call.is_large or has_list(call.value)
    if not is_list or call.result.cut or call.operation == "read_rows" or call.gives == "passages":
        return set()
    return {len(call.shown.rows), len(call.shown.distinct)}


def could_choose(
    wanted: frozenset[Cell], listing: LinkedCall, agent: Trajectory, gold_values: frozenset[Cell]
) -> bool:
    is_sorted = any(call.operation == "sort" for call in agent.route([listing]))
    return (
        is_sorted
        or _read_another_column(listing, agent)
        or _looked_several_up(wanted, listing, agent)
        or _shows_in_the_text(wanted, gold_values)
    )


def _read_another_column(listing: LinkedCall, agent: Trajectory) -> bool:
    return bool(listing.tables) and any(
        call.tables == listing.tables and set(call.shown.names) - set(listing.shown.names)
        for call in agent.readers(listing.tables[0])
        if call.operation in ("retrieve", "get_column")
    )


def _looked_several_up(wanted: frozenset[Cell], listing: LinkedCall, agent: Trajectory) -> bool:
    return wanted < listing.shown.cells & agent.passed


def _shows_in_the_text(wanted: frozenset[Cell], gold_values: frozenset[Cell]) -> bool:
    """As when gold asks for the names that contain a word."""
    parts = [fold(str(value)).strip("%") for value in gold_values]
    return bool(parts) and all(part in fold(str(value)) for part in parts for value in wanted)


def operands_of(number: Cell, read: list[LinkedCall]) -> Iterator[list[LinkedCall]]:
    """Two lone numbers, one tool's lone numbers, or one result's column, that give this number."""
    results = {call.plan: call for call in read if call.gives == "rows"}.values()
    lone = {call: column[0] for call in results if _is_lone(call) for column in _columns(call)}
    for first, second in combinations(lone, 2) if len(lone) <= _MOST_PAIRED else ():
        if number in map(cell, from_pair(lone[first], lone[second])):
            yield [first, second]
    for name in dict.fromkeys(call.name for call in lone):
        calls = [call for call in lone if call.name == name]
        if number in _of_column([lone[call] for call in calls]):
            yield calls
    for call in results:
        if any(number in _of_column(column) for column in _columns(call)):
            yield [call]


def _is_lone(call: LinkedCall) -> bool:
    return not call.is_large and len(call.shown.rows) == len(call.shown.columns) == 1


def _columns(call: LinkedCall) -> list[list[float]]:
    columns = zip(*call.shown.rows, strict=True)
    numbers = ([value for value in column if isinstance(value, int | float)] for column in columns)
    return [column for column in numbers if column]


def _of_column(numbers: list[float]) -> set[Cell]:
    return set(map(cell, from_column(numbers))) if len(numbers) > 1 else set()


def document_step_strength(step: LinkedCall, call: LinkedCall, gold: ReplayedGold) -> Strength:
    wanted = gold.wanted_from(step)
    if call.gives != "passages":
        if not wanted or call.shown.cells != wanted or call.gives == "table":
            return Strength.NONE
        return Strength.MAYBE_CHANCE if all(map(is_commonplace, wanted)) else Strength.WORKED_OUT
    if _has_gold_passage(call, step):
        return Strength.FULL
    if holds_values(call, wanted):
        return Strength.FULL if _is_on_topic(call, step, gold) else Strength.MAYBE_CHANCE
    # With no passage and no stated value, gold does not say what a search had to find.
    unknown = not step.passages and step not in gold.supplies
    return Strength.MAYBE_CHANCE if unknown and call.name == step.name else Strength.NONE


def _is_on_topic(search: LinkedCall, step: LinkedCall, gold: ReplayedGold) -> bool:
    """Whether a passage has the step's value beside what the step asks about."""
    wanted = gold.wanted_from(step)
    if step.passages and all(isinstance(value, int) and abs(value) < _SMALL for value in wanted):
        return False
    subjects = [value for fed in gold.feeders[step] for value in gold.wanted_from(fed)]
    subjects = subjects or _NAME.findall(str(step.settings.get("question")).removeprefix("NONE"))
    texts = (passage["text"] for passage in search.passages)
    holding = [text for text in texts if any(mentions(text, value) for value in wanted)]
    return not subjects or any(mentions(text, subject) for text in holding for subject in subjects)


def prose_strength(search: LinkedCall, wanted: frozenset[Cell]) -> Strength:
    """A passage that names a value of the database need not say of it what the database does."""
    return Strength.MAYBE_CHANCE if holds_values(search, wanted) else Strength.NONE


def holds_values(search: LinkedCall, values: frozenset[Cell]) -> bool:
    texts = [passage["text"] for passage in search.passages]
    return bool(values) and all(any(mentions(text, value) for text in texts) for value in values)


def _has_gold_passage(search: LinkedCall, step: LinkedCall) -> bool:
    """Any one of gold's passages will do, at any rank. Ids are unique within one retriever."""
    ids = {passage["id"] for passage in step.passages} if search.name == step.name else set()
    if any(found["id"] in ids for found in search.passages):
        return True
    texts = {fold(passage["text"]) for passage in step.passages} - {""}
    return any(fold(found["text"]) in texts for found in search.passages)
