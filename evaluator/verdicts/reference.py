"""Gold, replayed: its steps, what feeds what, and the content that each one is needed for."""

import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

from domains.domain import Domain
from domains.model import Call, Gold, Task
from domains.replay import ReplayedCall, replay, resolve_name
from domains.toolbox import Result, Toolbox
from domains.values import Cell, cells_in
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.grids import Grid, stream
from evaluator.verdicts.moves import Move, link
from evaluator.verdicts.playback import OPENING, lacks_opening
from evaluator.verdicts.trajectory import Trajectory
from vakra_common.errors import shorten

_KEPT_REFERENCES = 32  # each can keep a universe's temporary copy open
_LARGEST_KEPT_ROWS = 1_000
_NO_PASSAGES = Result(json.dumps({"results": []}), {"results": []})

_kept: WeakKeyDictionary[Domain, OrderedDict[object, "Reference"]] = WeakKeyDictionary()
_lock = threading.Lock()


class Reference:
    def __init__(self, task: Task, gold: Gold, domain: Domain) -> None:
        self.task = task
        self.gold = gold
        calls = (
            (OPENING, *gold.calls) if gold.calls and lacks_opening(gold.calls, task) else gold.calls
        )
        self.steps = link(_replay_gold(calls, task, domain))
        self.answer_cells = frozenset(cells_in(gold.answer)) - {None}
        self.supplies = {
            step: frozenset(cells_in(call.supplies))
            for step, call in zip(self.steps, calls, strict=True)
            if call.supplies is not None
        }
        self.trajectory = Trajectory(self.steps, task, self.supplies)
        self.feeders = {step: self.trajectory.feeders(step) for step in self.steps}
        for step in self.steps:
            if step.family == "retriever":
                self._tie_in(step)
        self._contents: dict[Move, Grid] = {}

    @cached_property
    def finals(self) -> list[Move]:
        """The steps that feed no later one. Their content is the evidence."""
        steps = [step for step in self.steps if step.operation != "get_data"]
        return [step for step in steps if not self.consumers(step)]

    def consumers(self, step: Move) -> list[Move]:
        return [later for later in self.steps if step in self.feeders[later]]

    def hop(self, step: Move) -> int:
        """A whole chain of table operations is one hop."""
        return max(1, sum(other.family != "table" for other in self.steps[: step.number]))

    def wanted_from(self, step: Move) -> frozenset[Cell]:
        """The values that a step is there for: those it passes on, or else the answer's."""
        if step in self.supplies:
            return self.supplies[step]
        if step in self.finals:
            return self.answer_cells
        return frozenset(
            value
            for later in self.consumers(step)
            for value, givers in self.trajectory.sources(later).items()
            if step in givers
        )

    def content(self, step: Move) -> Grid:
        """A step's rows, on the columns that are needed."""
        if step not in self._contents:
            table, grid = step.result.table, step.shown
            if table and table.count > len(grid.rows):
                grid = Grid(list(stream(table)), grid.names)
            self._contents[step] = grid.narrowed_to(self.wanted_from(step))
        return self._contents[step]

    def _tie_in(self, step: Move) -> None:
        """Link a document step whose query is a placeholder, or whose value is not stated as used.

        Published gold gives such a step no value, and often no query or passage either.
        """
        if step.settings.get("question") == "NONE" and step.number > 1:
            self.feeders[step] = [self.steps[step.number - 2]]
        if step is self.steps[-1] or self.consumers(step):
            return
        following, trajectory = self.steps[step.number], self.trajectory
        if following.family == "retriever":
            return
        unexplained = following.values - trajectory.sources(following).keys()
        values = frozenset(value for value in unexplained if not trajectory.was_told(value))
        if values:
            trajectory.sources(following).update({value: [step] for value in values})
            self.feeders[following].append(step)
            if not step.passages:
                self.supplies.setdefault(step, values)


def reference_for(task: Task, gold: Gold, domain: Domain) -> Reference:
    """Trials and runs repeat tasks, so the latest small references are kept."""
    key = (task.id, task.capability, task.split)
    with _lock:
        kept = _kept.setdefault(domain, OrderedDict())
        reference = kept.get(key)
    if reference and (reference.task, reference.gold) == (task, gold):
        return reference
    reference = Reference(task, gold, domain)
    if _is_small(reference):
        with _lock:
            kept[key] = reference
            if len(kept) > _KEPT_REFERENCES:
                kept.popitem(last=False)
    return reference


def _is_small(reference: Reference) -> bool:
    rows = sum(step.result.table.count for step in reference.finals if step.result.table)
    characters = sum(len(step.result.text) for step in reference.steps)
    return rows + characters // 50 + len(reference.answer_cells) < _LARGEST_KEPT_ROWS


def _replay_gold(calls: Sequence[Call], task: Task, domain: Domain) -> list[ReplayedCall]:
    toolbox = Toolbox.for_task(domain, task)

    def unrecorded_search(call: Call) -> ReplayedCall | None:
        # Gold's query may be a placeholder, and what it finds is no more gold than the agent's.
        tool = toolbox.tools.get(resolve_name(call.name, toolbox))
        if not tool or tool.family != "retriever" or call.passages:
            return None
        given = call.arguments if isinstance(call.arguments, dict) else {}
        query = given.get("question", given.get("query"))
        return ReplayedCall(tool.name, {"question": query}, tool, _NO_PASSAGES)

    searches = [unrecorded_search(call) for call in calls]
    others = (call for call, search in zip(calls, searches, strict=True) if not search)
    replayed = iter(replay(toolbox, others))
    steps = [search or next(replayed) for search in searches]
    for number, step in enumerate(steps, 1):
        if step.result.error or step.tool is None:
            cause = shorten(step.result.text) if step.tool else "there is no such tool"
            raise Undecided("broken_gold", f"gold's step {number} ({step.name}) fails: {cause}")
    return steps
