"""An episode's calls in order, and which of them fed which."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from domains.model import Task
from domains.values import Cell, is_commonplace, mentions
from evaluator.verdicts.calls import LIST_OPERATIONS, LinkedCall
from evaluator.verdicts.content import parts_of, words_of
from vakra_common.errors import shorten

Repeats = list[LinkedCall]  # calls that asked the same and got the same, in their order

_LONGEST_EARLIER_ANSWER = 2_000  # some published ones run to megabytes
_MOST_PARTS = 100  # an argument may be a whole file


class Trajectory:
    def __init__(
        self,
        calls: Sequence[LinkedCall],
        task: Task,
        supplies: Mapping[LinkedCall, frozenset[Cell]] | None = None,
    ) -> None:
        """Gold has `supplies`: the values that its document steps are known to give."""
        self.calls = calls
        self.successes = [call for call in calls if call.ok]
        self._task = task
        self._is_gold = supplies is not None
        self._supplies = {} if supplies is None else supplies
        self._sources: dict[LinkedCall, dict[Cell, list[LinkedCall]]] = {}

    @cached_property
    def passed(self) -> frozenset[Cell]:
        """Every value that a successful call was given."""
        return frozenset().union(*(call.values for call in self.successes))

    def was_told(self, value: Cell) -> bool:
        """Whether the question or an earlier turn gives a value, so that no call need."""
        return mentions(self._told, value)

    @cached_property
    def told_words(self) -> frozenset[str]:
        return words_of([self._told])

    def readers(self, table: LinkedCall) -> list[LinkedCall]:
        """The successful calls that name a call's handle."""
        return self._readers.get(table, [])

    def sources(self, call: LinkedCall) -> dict[Cell, list[LinkedCall]]:
        """The values of a call that came out of earlier results, and out of which."""
        if call not in self._sources:
            special = {"passages": self._trace_query, "content": self._trace_content}
            trace = special.get(call.gives or "", self._trace_values)
            has_earlier = self.successes and self.successes[0].number < call.number
            self._sources[call] = trace(call) if has_earlier else {}
        return self._sources[call]

    def feeders(self, call: LinkedCall) -> list[LinkedCall]:
        by_value = (source for found in self.sources(call).values() for source in found)
        return list(dict.fromkeys([*call.tables, *by_value]))

    def route(self, ends: Iterable[LinkedCall]) -> list[LinkedCall]:
        """These calls, and then all that fed them."""
        found = dict.fromkeys(ends)
        pending = list(found)
        followed: dict[Hashable, int] = {}
        while pending:
            call = pending.pop()
            # A later repeat had all the sources that this one had.
            feeders: Sequence[LinkedCall] = call.tables
            if call.number > followed.get(likeness := self._likeness(call), -1):
                followed[likeness], feeders = call.number, self.feeders(call)
            fresh = [feeder for feeder in feeders if feeder not in found]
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

    @cached_property
    def _readers(self) -> dict[LinkedCall, list[LinkedCall]]:
        readers = defaultdict(list)
        for call in self.successes:
            for table in call.tables:
                readers[table].append(call)
        return readers

    def _likeness(self, call: LinkedCall) -> Hashable:
        """Each of gold's steps has its own part to play, so none is a repeat."""
        if self._is_gold:
            return call
        return call.plan, None if call.result.table else call.result.text

    @cached_property
    def _repeats(self) -> list[Repeats]:
        alike = defaultdict(list)
        for call in self.successes:
            alike[self._likeness(call)].append(call)
        return list(alike.values())

    @cached_property
    def _holders(self) -> dict[Cell, list[Repeats]]:
        """For each value that a call was given, the results with rows that may have given it."""
        given = frozenset().union(*(call.values for call in self.calls))
        computes = any(call.operation in LIST_OPERATIONS for call in self.calls)
        holders = defaultdict(list)
        for repeats in self._repeats:
            call = repeats[0]
            may_give = call.gives != "passages" and (computes or not _is_wide(call))
            if may_give and call.number < self.calls[-1].number:
                count = {call.result.table.count} if call.result.table else set()
                for value in (given & self._output(call)) | (given & count):
                    holders[value].append(repeats)
        return holders

    @cached_property
    def _searches(self) -> list[Repeats]:
        return [repeats for repeats in self._repeats if repeats[0].gives == "passages"]

    def _trace_values(self, call: LinkedCall) -> dict[Cell, list[LinkedCall]]:
        computes = call.operation in LIST_OPERATIONS
        found = {}
        for value in call.values:
            givers = [
                giver
                for giver in _before(call, [*self._holders.get(value, ()), *self._searches])
                if self._gave(giver, value, computes) and (computes or self._explains(giver, value))
            ]
            if givers:
                # A result that is the value explains it better than a preview that has it.
                found[value] = [giver for giver in givers if not giver.result.table] or givers
        return found

    def _trace_query(self, search: LinkedCall) -> dict[Cell, list[LinkedCall]]:
        query = str(search.settings.get("question"))
        found: dict[Cell, list[LinkedCall]] = {}
        for other in _before(search, self._repeats):
            for value in self._output(other):
                if mentions(query, value) and self._explains(other, value):
                    found.setdefault(value, []).append(other)
        return found

    def _trace_content(self, call: LinkedCall) -> dict[Cell, list[LinkedCall]]:
        """An argument may be an earlier value whole, or be put together from some."""
        earlier, found = _before(call, self._repeats), {}

        def trace(value: Cell) -> bool:
            if self.was_told(value):
                return True
            if givers := [other for other in earlier if other.gave(value)]:
                found[value] = givers
            return bool(givers)

        for value in call.values:
            if not trace(value):
                for part in parts_of(value)[:_MOST_PARTS]:
                    trace(part)
        return found

    def _output(self, call: LinkedCall) -> frozenset[Cell]:
        return self._supplies.get(call, call.shown.cells)

    def _gave(self, call: LinkedCall, value: Cell, computes: bool) -> bool:
        """For a search, or for one of the value's holders."""
        if call.gives == "passages":
            if call in self._supplies:
                return value in self._supplies[call]
            return any(mentions(passage["text"], value) for passage in call.passages)
        return (
            computes or not call.result.table or (not _is_wide(call) and value in call.shown.cells)
        )

    def _explains(self, giver: LinkedCall, value: Cell) -> bool:
        """A result may hold by chance a value that the task gave, unless it is about just that."""
        if not self.was_told(value):
            return True
        if self._output(giver) == {value}:
            return not (is_commonplace(value) and mentions(self._task.question, value))
        is_one_record = len(giver.shown.rows) == 1 and value not in giver.values
        return is_one_record and not is_commonplace(value)


def _is_wide(call: LinkedCall) -> bool:
    """Such a preview holds many values by chance, so it explains only a computation."""
    return call.result.table is not None and call.operation != "retrieve"


def _before(call: LinkedCall, candidates: Iterable[Repeats]) -> list[LinkedCall]:
    """Of each call that was repeated, the first and the latest stand for all."""
    found = set()
    for repeats in candidates:
        if earlier := bisect_left(repeats, call.number, key=_number):
            found |= {repeats[0], repeats[earlier - 1]}
    return sorted(found, key=_number)


def _number(call: LinkedCall) -> int:
    return call.number
