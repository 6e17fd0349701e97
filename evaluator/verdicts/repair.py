"""Say how to mend a failed episode: which of its calls to keep, and what to put in next."""

from collections.abc import Iterable
from dataclasses import replace

import tracestore
from evaluator.outcome import Finding, broke_again
from evaluator.verdicts.blame import Blame, blame
from evaluator.verdicts.calls import CANCELLED, HANDLE_ARGUMENTS, HELD_BACK, LinkedCall
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.terms import Terms
from vakra_common.repairs import GivenCall, Repair

_NEVER_RAN = (HELD_BACK, CANCELLED, "unavailable")
_LONGEST_CALLS = 100_000  # characters; saved results hold them whole


def repair_for(terms: Terms, finding: Finding, evidence: Evidence | None) -> Repair | None:
    """None if no call can be put in, or if the episode has no trace to play again."""
    repair = _repair(terms, finding, evidence)
    if repair is None or len(str(repair.own_calls)) > _LONGEST_CALLS:
        return None
    calls = filter(None, (*repair.own_calls, repair.gold_call))
    tools = filter(None, (terms.toolbox.tools.get(call.tool) for call in calls))
    return replace(repair, may_write=tuple(sorted({t.name for t in tools if not t.is_read_only})))


def _repair(terms: Terms, finding: Finding, evidence: Evidence | None) -> Repair | None:
    attempt, first = terms.attempt, finding.first_break
    if attempt.recorded is None or attempt.task is None or first is None:
        return None
    if attempt.repair_of and not broke_again(finding, attempt.repair_of):
        return None
    if finding.stage == "policy" and first.call:
        return Repair(_given(terms.calls[: first.call - 1]), None)
    if finding.stage in (None, "final_response") or evidence is None:
        return None
    found = blame(evidence)
    step = found.step
    if step.gives == "passages" and step.settings.get("question") in (None, "", "NONE"):
        return None  # published gold often has no query for a search
    kept = first.call - 1 if first.call else _before_going_on(found, evidence)
    tables = [_own_table(table, found, kept) for table in step.tables]
    if not all(tables):
        return None
    # What the step needs stays, also where the agent got it only after the break.
    values = (fed for fed in evidence.gold.feeders[step] if fed not in step.tables)
    needed = filter(None, (*tables, *map(found.recovered.get, values)))
    kept = max([kept, *(call.number for call in needed)])
    names = (name for name in HANDLE_ARGUMENTS if name in step.given)
    handles = (table.value["handle"] for table in tables if table)
    arguments = step.arguments | dict(zip(names, handles, strict=True))
    return Repair(_given(terms.calls[:kept]), GivenCall(step.name, arguments))


def _given(calls: Iterable[tracestore.Call]) -> tuple[GivenCall, ...]:
    return tuple(GivenCall(c.tool, c.arguments) for c in calls if c.error not in _NEVER_RAN)


def _before_going_on(found: Blame, evidence: Evidence) -> int:
    """With no call for the step, its place is before the first fruitless try at a later one."""
    ahead = {other.name for other in evidence.gold.steps[found.step.number :]}
    calls = evidence.agent.calls
    tries = (c for c in calls if c.name in ahead and c not in found.recovered.values())
    return next((call.number - 1 for call in tries), len(calls))


def _own_table(table: LinkedCall, found: Blame, kept: int) -> LinkedCall | None:
    """The agent's call that stands for one of the step's inputs."""
    step = found.step
    own = {gold: call for gold, call in found.recovered.items() if call.result.table}
    if not step.filter_run:
        return own.get(table)
    # Filters apply in any order, so this one goes on the last of its run that is kept.
    applied = [
        call
        for other, call in own.items()
        if (other in step.filter_run or step in other.filter_run) and call.number <= kept
    ]
    start = own.get(step.filter_run[0].tables[0])
    return max(applied, key=lambda call: call.number, default=start)
