"""Find the gold step where an episode first went wrong, and the agent's best call for it."""

from collections import Counter
from itertools import takewhile
from typing import NamedTuple

from domains.values import cell
from evaluator.answers.tokens import keys_of
from evaluator.outcome import Finding
from evaluator.verdicts.calls import LinkedCall
from evaluator.verdicts.content import Content
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.routes import Route, are_equivalent, same_table
from evaluator.verdicts.strength import Strength
from evaluator.verdicts.terms import Terms


class Blame(NamedTuple):
    step: LinkedCall
    call: LinkedCall | None  # the best try at it; None: its tool was never used
    spare: list[LinkedCall]  # the calls that neither recovered nor copied another step
    recovered: dict[LinkedCall, LinkedCall]  # gold step -> the agent's call


def _open_steps(evidence: Evidence, *, by_chance: bool) -> list[LinkedCall]:
    """The unrecovered steps that still matter: one behind a recovered step does not."""
    gold = evidence.gold
    found: list[LinkedCall] = []
    for step in reversed(gold.steps):
        needed = step in gold.finals or any(c in found for c in gold.consumers(step))
        if needed and not recoverer(step, evidence, by_chance) and not _was_known(step, evidence):
            found.append(step)
    return found[::-1]


def _was_known(step: LinkedCall, evidence: Evidence) -> bool:
    """Whether the agent did without an earlier hop, as it passed on that hop's value unaided."""
    gold = evidence.gold
    if step.gives == "table" or step in gold.finals:
        return False
    calls = evidence.agent.calls
    if any(uses_tool_of(step, call) for call in calls):
        return False
    wanted = gold.wanted_from(step)
    if step.gives == "content":
        return bool(wanted) and all(map(Content([call.given for call in calls]).holds, wanted))
    tries = (call for call in calls if any(uses_tool_of(c, call) for c in gold.consumers(step)))
    passed = {keys_of(str(value)) for call in tries for value in call.values}
    return bool(wanted) and all(keys_of(str(value)) in passed for value in wanted)


def blame(evidence: Evidence) -> Blame:
    """An agent may pass through the right table by chance, and spoil it with its next call."""
    found = _blame(evidence, by_chance=True)
    step, best = found.step, found.call
    inputs = [found.recovered[table].number for table in step.tables if table in found.recovered]
    if inputs and best and _shows_the_same(best, step):
        return _blame(evidence, by_chance=False)  # it read the right rows, so their source is wrong
    if not inputs or (best and best.request != step.request):
        return found
    literal = _blame(evidence, by_chance=False)
    if literal.call:
        spoilt = literal.call.number > min(inputs)
    else:
        spoilt = best is not None and any(
            min(inputs) < call.number < best.number for call in literal.spare
        )
    return literal if spoilt else found


def _blame(evidence: Evidence, *, by_chance: bool) -> Blame:
    gold, calls = evidence.gold, evidence.agent.calls
    unrecovered = _open_steps(evidence, by_chance=by_chance)
    applied = _applied_filters(evidence, unrecovered)
    step = _first_break([s for s in unrecovered if s not in applied] or unrecovered, evidence)
    recovered = applied | {
        other: call for other in gold.steps if (call := recoverer(other, evidence, by_chance))
    }
    elsewhere = {other.request for other in gold.steps} - {step.request}
    taken = {call for other, call in recovered.items() if _is_for(call, other, step)}
    spare = [call for call in calls if call not in taken and call.request not in elsewhere]
    tries = [call for call in spare if uses_tool_of(step, call)]
    tries = tries or _repeated_branches(step, recovered, evidence)
    best = max(tries, key=lambda call: progress(step, call), default=None)
    return Blame(step, best, spare, recovered)


def was_offered(step: LinkedCall, evidence: Evidence, terms: Terms) -> bool:
    """Whether the agent could know of a tool for this step."""
    offered = terms.attempt.offered
    if offered is None or step.name in offered or step.tool is None:
        return True
    if step.operation == "get_data":
        return True  # a harness calls it itself
    # A client may know a tool from an earlier list.
    called = [call.tool for call in evidence.agent.calls if call.tool]
    listed = [
        tool for tool in terms.toolbox.tools.values() if tool.endpoint and tool.name in offered
    ]
    return any(are_equivalent(step.tool, tool) for tool in (*called, *listed))


def lost_chance(found: Blame, blamed: int | None, evidence: Evidence) -> LinkedCall | None:
    """A lost call that would take the blame, or that might have given the step's result."""
    step, agent = found.step, evidence.agent
    answered = {call.plan for call in agent.successes}

    def might_serve(call: LinkedCall) -> bool:
        if call.gives == "content":
            return True  # any of an upstream's tools might have
        if call.gives != "rows":
            return call.request == step.request or call.gives == step.gives == "passages"
        return Route(agent.route([call]), evidence.gold, ()).follows(step)

    lost = (call for call in agent.calls if call.is_lost and call.plan not in answered)
    return next((call for call in lost if call.number == blamed or might_serve(call)), None)


def name_faults(call: LinkedCall) -> tuple[list[str], list[str]]:
    """The arguments that the tool does not take, and the required ones that were left out."""
    if call.tool is None or not isinstance(call.arguments, dict):
        return [], []
    # The schema says what is required: gold's call can also hold optional arguments.
    return (
        [name for name in call.arguments if not call.tool.takes(name)],
        [name for name in call.tool.required if name not in call.arguments],
    )


def has_right_names(call: LinkedCall) -> bool:
    return isinstance(call.arguments, dict) and not any(name_faults(call))


def _shows_the_same(call: LinkedCall, step: LinkedCall) -> bool:
    reads = step.operation in ("retrieve", "get_column") and call.ok
    return reads and call.shown.rows == step.shown.rows and call.request != step.request


def recoverer(step: LinkedCall, evidence: Evidence, by_chance: bool) -> LinkedCall | None:
    strength, call = evidence.support(step)
    if call is None or (step.result.table and not by_chance and call.plan != step.plan):
        return None
    if step.gives == "content" and strength is Strength.WORKED_OUT:
        return call  # a wider search is no mistake, even if the wrong thing is then picked from it
    if strength is Strength.FULL or step in evidence.gold.finals:
        return call if strength is Strength.FULL else None
    # A value that the agent picked out and passed on was recovered, wherever it stood.
    wanted = evidence.gold.wanted_from(step)
    later = (other for other in evidence.agent.calls if other.number > call.number)
    carried = bool(wanted) and any(wanted <= other.values for other in later)
    return call if carried and (strength is Strength.WORKED_OUT or call.name != step.name) else None


def _applied_filters(
    evidence: Evidence, unrecovered: list[LinkedCall]
) -> dict[LinkedCall, LinkedCall]:
    """Consecutive filters match in any order: credit the agent's longest run of right ones."""
    applied: dict[LinkedCall, LinkedCall] = {}
    for end in unrecovered:
        consumers = evidence.gold.consumers(end)
        if not end.filter_run or (consumers and all(end in c.filter_run for c in consumers)):
            continue
        wanted = {step.request: step for step in end.filter_run}
        start = end.filter_run[0].tables[0]
        runs = [
            run
            for call in evidence.agent.successes
            if (run := call.filter_run)
            and all(other.request in wanted for other in run)
            and same_table(start, run[0].tables[0])
        ]
        # A run that left a recovered filter behind went on from a stale handle.
        done = {step.request for step in end.filter_run if step not in unrecovered}
        best = max(runs, key=lambda r: (done <= {c.request for c in r}, len(r)), default=())
        applied |= {wanted[call.request]: call for call in best}
    return applied


def _first_break(candidates: list[LinkedCall], evidence: Evidence) -> LinkedCall:
    """A filter that was asked for rightly, but after a faulty one, only follows from that."""
    calls, right = evidence.agent.calls, {step.request for step in evidence.gold.steps}
    run = [step for step in candidates if candidates[0] in step.filter_run]

    def inherits_fault(call: LinkedCall) -> bool:
        if call.tables:
            return any(earlier.request not in right for earlier in call.filter_run)
        failures = takewhile(lambda other: not other.ok, reversed(calls[: calls.index(call)]))
        return any(other.request != call.request for other in failures)  # its handle was never made

    asked = {step.request for step in run}
    excused = {
        call.request
        for call in calls
        if call.request in asked and has_right_names(call) and inherits_fault(call)
    }
    return next((step for step in run if step.request not in excused), candidates[0])


def _repeated_branches(
    step: LinkedCall, recovered: dict[LinkedCall, LinkedCall], evidence: Evidence
) -> list[LinkedCall]:
    """Calls that start a sibling branch for a second time, where this step's should start."""
    calls, steps = evidence.agent.calls, evidence.gold.steps
    siblings = {s.plan for s in steps if step.tables and s.tables == step.tables and s in recovered}
    built_on = {table for call in calls for table in call.tables} - set(recovered.values())
    return [
        call
        for call in calls
        if call in built_on and call.plan in siblings and uses_tool_of(step, call)
    ]


def _is_for(call: LinkedCall, other: LinkedCall, step: LinkedCall) -> bool:
    """A wrong call can happen to leave another step's content; it is still a try at this one."""
    return uses_tool_of(other, call) or not uses_tool_of(step, call)


def uses_tool_of(step: LinkedCall, call: LinkedCall) -> bool:
    return bool(step.tool and call.tool and are_equivalent(step.tool, call.tool))


def progress(step: LinkedCall, call: LinkedCall) -> tuple[bool, int, bool, int]:
    agreeing = sum(cell(call.settings.get(n)) == cell(v) for n, v in step.settings.items())
    return has_right_names(call), agreeing, call.ok, -call.number


def share_recovered(evidence: Evidence, finding: Finding) -> float:
    """Of gold's steps after get_data. One that another route made needless counts as recovered."""
    if finding.verdict == "pass" or finding.stage == "final_response":
        return 1.0
    steps = {step for step in evidence.gold.steps if step.operation != "get_data"}
    unrecovered = _open_steps(evidence, by_chance=True)
    missed = set(unrecovered) - _applied_filters(evidence, unrecovered).keys()
    return len(steps - missed) / len(steps)


def stages_passed(evidence: Evidence, *, passed: bool) -> int:
    """The benchmark's own funnel, which holds the whole trajectory against gold's.

    It counts how many of these hold in a row: gold's tools, right names, gold's values, a pass.
    """
    steps = [step for step in evidence.gold.steps if step.operation != "get_data"]
    calls = evidence.agent.calls
    named_rightly = [call for call in calls if has_right_names(call)]
    for stage, made in enumerate((calls, named_rightly)):
        if Counter(step.name for step in steps) - Counter(call.name for call in made):
            return stage
    asked = {call.request for call in named_rightly if call.ok}

    def has_values(step: LinkedCall) -> bool:
        if step.gives == "passages":  # a query may be worded in any way
            return evidence.support(step).strength is Strength.FULL
        return step.request in asked

    return 3 + passed if all(map(has_values, steps)) else 2
