"""Lay the agent's calls beside gold's steps, as the evidence and the blame have paired them."""

from contextlib import suppress
from functools import partial

from domains.errors import ToolError
from evaluator.causes import Cause
from evaluator.outcome import Finding, Pairing
from evaluator.verdicts.blame import blame, name_faults, progress, recoverer, uses_tool_of
from evaluator.verdicts.calls import HANDLE_ARGUMENTS, LinkedCall
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.faults import differences
from evaluator.verdicts.strength import Strength


def align(finding: Finding, evidence: Evidence) -> tuple[Pairing, ...]:
    """A step has the call that was blamed for it, or that recovered it, or the best try at it."""
    first, calls = finding.first_break, evidence.agent.calls
    broken = first.step if first else None
    is_blamed = broken and finding.stage != "final_response"
    recovered = blame(evidence).recovered if is_blamed else _recovered(evidence)
    blamed = next((call for call in calls if first and call.number == first.call), None)
    taken = {blamed, *recovered.values()}
    pairings = []
    for step in evidence.gold.steps:
        if first and step.number == broken:
            pairings.append(_missed(step, blamed, by_handle=first.cause == Cause.wrong_handle.name))
        elif step in recovered:
            pairings.append(Pairing(step.number, recovered[step].number or None, recovered=True))
        else:
            tries = (call for call in calls if call not in taken and uses_tool_of(step, call))
            best = max(tries, key=partial(progress, step), default=None)
            taken.add(best)
            pairings.append(_missed(step, best))
    return tuple(pairings)


def _recovered(evidence: Evidence) -> dict[LinkedCall, LinkedCall]:
    found = {}
    for step in evidence.gold.steps:
        # The verdict may not have needed this step's table, so failing to read it changes nothing.
        with suppress(ToolError, OSError):
            strength, call = evidence.support(step)
            if call and (strength >= Strength.WORKED_OUT or recoverer(step, evidence, True)):
                found[step] = call
    return found


def _missed(step: LinkedCall, call: LinkedCall | None, *, by_handle: bool = False) -> Pairing:
    if call is None or not call.number:
        return Pairing(step.number)
    if not uses_tool_of(step, call):
        return Pairing(step.number, call.number)
    invented, missing = name_faults(call)
    differing = differences(step, call)
    handles = HANDLE_ARGUMENTS if by_handle else ()
    ours = {*invented, *handles, *(each.name for each in differing)}
    golds = {*missing, *handles, *(each.golds_name for each in differing)}
    return Pairing(
        step.number,
        call.number,
        call_arguments=tuple(name for name in call.given if name in ours),
        step_arguments=tuple(name for name in step.given if name in golds),
    )
