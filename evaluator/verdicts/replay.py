"""Run gold's calls and the agent's again."""

import json
import re
import threading
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

import tracestore
from domains.check import answer_problem
from domains.domain import Domain
from domains.errors import ErrorKind
from domains.model import Call, Gold, Task
from domains.replay import SET_UP_CALLS, ReplayedCall, replay, resolve_name
from domains.toolbox import Result, Toolbox
from domains.tools.families import family_named
from domains.tools.upstream import response_value
from domains.values import Cell, cell, cells_in, decode_text
from evaluator.answers import check_answer
from evaluator.verdicts.calls import (
    HANDLE_ARGUMENTS,
    LinkedCall,
    compact,
    link,
    named,
    quote,
    rejection,
)
from evaluator.verdicts.content import words_of
from evaluator.verdicts.rows import Grid, grid_of, stream
from evaluator.verdicts.terms import Terms
from evaluator.verdicts.trajectory import Trajectory
from vakra_common.errors import shorten
from vakra_common.scratch import FREE_TEMP

_MOST_KEPT = 512
_MOST_CHAINS_KEPT = 32  # each can keep a universe's temporary copy open
_LARGEST_KEPT_ROWS = 1_000
_YES_OR_NO = ("yes", "no", "true", "false")
_NO_PASSAGES = Result(json.dumps({"results": []}), {"results": []})

# How the tools say that the database, or the folder for its temporary copies, cannot be used.
_UNUSABLE_FILE = re.compile(
    r"database of .* is missing|unable to open database|not a database|disk image is malformed"
    r"|database is locked|disk is full|disk I/O error|TMPDIR"
)

_OPENING = Call(name="get_data", arguments={}, label="starting_table_var")


class BrokenGold(Exception):
    """Gold's steps fail, or do not give gold's answer."""


class UnusableFile(Exception):
    """The database or the temporary folder lets no replay run here."""


class ReplayDiffers(Exception):
    """One of the agent's calls no longer gives what it saw."""


def unusable_file(failure: str) -> str | None:
    """The cause and the fix, if a failure is due to this machine's files and so to no call."""
    if not _UNUSABLE_FILE.search(failure):
        return None
    lacks_fix = re.search("disk is full|disk I/O", failure) and "TMPDIR" not in failure
    return f"{failure}. {FREE_TEMP}" if lacks_fix else failure


def _checked(result: Result) -> Result:
    if result.error == "unavailable" and (problem := unusable_file(result.text)):
        raise UnusableFile(problem)
    return result


class ReplayedGold:
    """Gold's steps, what feeds what, and the content that each one is needed for."""

    def __init__(self, task: Task, gold: Gold, domain: Domain) -> None:
        self.task = task
        self.answer = gold.answer
        self.ordered = gold.ordered
        self.has_only_previews = domain.published  # its tools cannot page through a table
        calls = (
            (_OPENING, *gold.calls)
            if gold.calls and _lacks_opening(gold.calls, task)
            else gold.calls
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
            if step.gives == "passages":
                self._tie_in(step)
        self._contents: dict[LinkedCall, Grid] = {}
        problem = self._contradiction() if self.finals and not gold.sql else None
        may_be_worked_out = not domain.published and not isinstance(gold.answer, list)
        if self.finals and (gold.sql or (problem and may_be_worked_out)):
            problem = answer_problem(domain, task, gold, self.steps)  # the compiler's own check
        if problem and (unusable := unusable_file(problem)):
            raise UnusableFile(unusable)
        if problem:
            raise BrokenGold(
                f"gold's steps do not give its answer. {problem} "
                "If the database has changed, compile or import the domain again"
            )

    @cached_property
    def finals(self) -> list[LinkedCall]:
        """The steps that feed no later one. Their content is the evidence."""
        steps = [step for step in self.steps if step.operation != "get_data"]
        ends = [step for step in steps if not self.consumers(step)]
        return [step for step in ends if not self._only_looks_around(step)]

    def subject(self, step: LinkedCall) -> frozenset[str]:
        """The words of an upstream step's arguments that come from the task or an earlier step."""
        known = self.trajectory.told_words | words_of(self.trajectory.sources(step))
        return words_of(step.values) & known

    def is_beside_the_answer(self, step: LinkedCall) -> bool:
        """Whether other steps on an upstream give all of the answer, and this one none of it."""
        if step.gives != "content" or not self.answer_cells or self._share_of_answer(step):
            return False
        return all(any(other.gave(v) for other in self.steps) for v in self.answer_cells)

    def _only_looks_around(self, step: LinkedCall) -> bool:
        """As a list of the tables does before a query. An agent may do without it."""
        is_idle = self.is_beside_the_answer(step) and not step.is_marked_as_writing
        return is_idle and not self.subject(step) and step is not self.steps[-1]

    def _share_of_answer(self, step: LinkedCall) -> frozenset[Cell]:
        """None where the answer is a yes or a no, or names one of the things that were compared."""
        values = (v for v in self.answer_cells if str(v).lower() not in _YES_OR_NO)
        return frozenset(filter(step.gave, values))

    def consumers(self, step: LinkedCall) -> list[LinkedCall]:
        return [later for later in self.steps if step in self.feeders[later]]

    def hop(self, step: LinkedCall) -> int:
        """A whole chain of table operations is one hop."""
        return max(1, sum(other.gives != "table" for other in self.steps[: step.number]))

    def wanted_from(self, step: LinkedCall) -> frozenset[Cell]:
        """The values that a step is there for: those it passes on, or else the answer's."""
        if step in self.supplies:
            return self.supplies[step]
        if step in self.finals:
            return self._share_of_answer(step) if step.gives == "content" else self.answer_cells
        return frozenset(
            value
            for later in self.consumers(step)
            for value, givers in self.trajectory.sources(later).items()
            if step in givers
        )

    def content(self, step: LinkedCall) -> Grid:
        """A step's rows, on the columns that are needed."""
        if step not in self._contents:
            table, grid = step.result.table, step.shown
            if table and table.count > len(grid.rows):
                grid = Grid(list(stream(table)), grid.names)
            self._contents[step] = grid.narrowed_to(self.wanted_from(step))
        return self._contents[step]

    def final_past_its_preview(self) -> LinkedCall | None:
        """A last step whose table has more to read than its preview shows."""
        tables = (step for step in self.finals if step.result.table)
        return next((s for s in tables if len(self.content(s).distinct) > len(s.shown.rows)), None)

    def _contradiction(self) -> str | None:
        """An answer with no SQL may be prose, or be worked out from a list. Only a clash counts."""
        *others, last = self.finals
        if others or last.gives in ("passages", "content"):
            return None
        rows = [list(row) for row in self.content(last).rows]
        if len(rows) > 1 and len(grid_of(self.answer).rows) == 1:
            return None
        if check_answer(self.answer, rows, question=self.task.question).verdict != "wrong":
            return None
        return f"The calls give {quote(rows)}, but the answer is {quote(self.answer)}."

    def _tie_in(self, step: LinkedCall) -> None:
        """Link a document step whose query is a placeholder, or whose value is not stated as used.

        Published gold gives such a step no value, and often no query or passage either.
        """
        if step.settings.get("question") == "NONE" and step.number > 1:
            self.feeders[step] = [self.steps[step.number - 2]]
        if step is self.steps[-1] or self.consumers(step):
            return
        following, trajectory = self.steps[step.number], self.trajectory
        if following.gives == "passages":
            return
        unexplained = following.values - trajectory.sources(following).keys()
        values = frozenset(value for value in unexplained if not trajectory.was_told(value))
        if values:
            trajectory.sources(following).update({value: [step] for value in values})
            self.feeders[following].append(step)
            if not step.passages:
                self.supplies.setdefault(step, values)


_Kept = OrderedDict[object, tuple[Gold, ReplayedGold]]


class GoldCache:
    """Trials and runs repeat tasks, so the latest small replays are kept. Safe between threads."""

    def __init__(self) -> None:
        self._chains: _Kept = OrderedDict()
        self._others: _Kept = OrderedDict()
        self._lock = threading.Lock()

    def replay(self, task: Task, gold: Gold, domain: Domain) -> ReplayedGold:
        key = (domain, task.id, task.capability, task.split)
        is_chain = task.capability == 1
        kept, most = (self._chains, _MOST_CHAINS_KEPT) if is_chain else (self._others, _MOST_KEPT)
        with self._lock:
            stated, replayed = kept.get(key, (None, None))
        if replayed and (replayed.task, stated) == (task, gold):
            return replayed
        replayed = ReplayedGold(task, gold, domain)
        if _is_small(replayed):
            with self._lock:
                kept[key] = gold, replayed
                if len(kept) > most:
                    kept.popitem(last=False)
        return replayed


def _is_small(gold: ReplayedGold) -> bool:
    rows = sum(step.result.table.count for step in gold.finals if step.result.table)
    characters = sum(len(step.result.text) for step in gold.steps)
    return rows + characters // 50 + len(gold.answer_cells) < _LARGEST_KEPT_ROWS


def _replay_gold(calls: Sequence[Call], task: Task, domain: Domain) -> list[ReplayedCall]:
    toolbox = Toolbox.for_task(domain, task)

    def unrecorded_search(call: Call) -> ReplayedCall | None:
        # Gold's query may be a placeholder, and what it finds is no more gold than the agent's.
        tool = toolbox.tools.get(resolve_name(call.name, toolbox))
        if not tool or tool.gives != "passages" or call.passages:
            return None
        given = call.arguments if isinstance(call.arguments, dict) else {}
        query = given.get("question", given.get("query"))
        return ReplayedCall(tool.name, {"question": query}, tool, _NO_PASSAGES)

    searches = [unrecorded_search(call) for call in calls]
    others = (call for call, search in zip(calls, searches, strict=True) if not search)
    replayed = iter(replay(toolbox, others))
    steps = [search or next(replayed) for search in searches]
    for number, step in enumerate(steps, 1):
        if _checked(step.result).error or step.tool is None:
            cause = shorten(step.result.text) if step.tool else "there is no such tool"
            raise BrokenGold(f"gold's step {number} ({step.name}) fails: {cause}")
    return steps


def replay_agent(terms: Terms, gold: ReplayedGold) -> Trajectory:
    if terms.attempt.recorded is None:
        return Trajectory(_replay_claims(terms.attempt.claimed, gold.task, terms.domain), gold.task)
    calls = replay_recorded(terms, gold.steps)
    _require_stored_responses(calls, gold.steps)
    return Trajectory(calls, gold.task)


def replay_recorded(terms: Terms, gold: Sequence[LinkedCall] = ()) -> list[LinkedCall]:
    return _replay_trace(terms.calls, terms.toolbox, gold)


def _require_stored_responses(calls: Sequence[LinkedCall], gold: Sequence[LinkedCall]) -> None:
    """Gold's answer may no longer hold if an upstream now answers one of gold's calls otherwise."""
    for step in (step for step in gold if step.gives == "content"):
        stored = [cell(other.value) for other in gold if other.request == step.request]
        same = [call for call in calls if call.request == step.request]
        same = [call for call in same if not rejection(call.tool, call.arguments)]
        # A failure counts only if no other try succeeded.
        failed = [call for call in same if call.result.error == "upstream_error"]
        for call in [call for call in same if call.ok] or failed:
            if not call.ok or cell(call.value) not in stored:
                raise ReplayDiffers(
                    f"{named(call)} is gold's step {step.number}, but the upstream gave "
                    f"{quote(call.result.text)}, where the stored response is "
                    f"{quote(step.result.text)}. If its data has changed, compile the domain again"
                )


def _replay_trace(
    calls: Sequence[tracestore.Call], toolbox: Toolbox, gold: Sequence[LinkedCall]
) -> list[LinkedCall]:
    """A failed call stays failed, and the others must give what the agent saw."""
    known = _as_gold_ran_them([call for call in calls if not call.error], gold)
    confirmed: dict[Hashable, Result] = {}
    steps = []
    for number, call in enumerate(calls, 1):
        tool = toolbox.tools.get(call.tool)
        # Only a table tool's result depends on the calls before it.
        key = call.position if tool and tool.gives == "table" else _as_recorded(call)
        result = known.get(call.position) or confirmed.get(key) or _run_again(call, toolbox)
        if result is None:
            raise ReplayDiffers(
                f"call {number} ({call.tool}) no longer gives what the agent saw: "
                "the database or the limits have changed",
            )
        confirmed[key] = compact(result, tool)
        steps.append(ReplayedCall(call.tool, call.arguments, tool, confirmed[key]))
    return link(steps)


def _as_recorded(call: tracestore.Call) -> Hashable:
    return call.tool, repr(call.arguments), call.response, call.error


def _replay_claims(calls: Sequence[Call], task: Task, domain: Domain) -> list[LinkedCall]:
    """The benchmark's runner opens the universe itself, and its files may or may not show that."""

    def run(*opening: Call) -> list[LinkedCall]:
        steps = replay(Toolbox.for_task(domain, task), [*opening, *calls])
        for step in steps:
            _checked(step.result)
        return link(steps, start=1 - len(opening))

    if _lacks_opening(calls, task):
        return run(_OPENING)
    ran = run()
    # A handle that worked, though no call made it, came from the runner's own get_data.
    handles = (len(m.given.keys() & HANDLE_ARGUMENTS) - len(m.tables) for m in ran if m.ok)
    return run(_OPENING) if task.capability == 1 and any(handles) else ran


def _lacks_opening(calls: Sequence[Call], task: Task) -> bool:
    return task.capability == 1 and not (calls and calls[0].name.endswith(SET_UP_CALLS))


def _as_gold_ran_them(
    calls: list[tracestore.Call], gold: Sequence[LinkedCall]
) -> dict[int, Result]:
    """Results that gold's replay has confirmed, by position. Those calls need not run twice."""

    def repeats(call: tracestore.Call, step: LinkedCall) -> bool:
        ran = (step.name, step.arguments, step.result.text)
        return (call.tool, call.arguments, call.response) == ran

    # A chain's handles live in the toolbox, so it is skipped whole or not at all.
    if len(calls) <= len(gold) and all(map(repeats, calls, gold)):
        pairs = list(zip(calls, gold, strict=False))
    else:
        pairs = [(c, s) for c in calls for s in gold if s.gives == "rows" and repeats(c, s)]
    return {call.position: step.result for call, step in pairs}


def _run_again(call: tracestore.Call, toolbox: Toolbox) -> Result | None:
    """The result, or None if it is not the recorded one."""
    if call.error:
        return Result(call.response, error=cast(ErrorKind, call.error))
    if call.family and not (family := family_named(call.family)).runs_again:
        value = (response_value if family.gives == "content" else decode_text)(call.response)
        is_search = isinstance(value, dict) and isinstance(value.get("results"), list)
        return Result(call.response, value) if is_search or family.gives != "passages" else None
    result = _checked(toolbox.call(call.tool, call.arguments))
    if result.error:
        return None
    if result.text == call.response:
        return replace(result, text=call.response)  # one copy of a long text is enough
    return result if cell(result.value) == cell(decode_text(call.response)) else None
