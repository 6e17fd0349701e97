"""Turn an attempt's calls into moves, by running them again."""

from collections.abc import Sequence
from typing import cast

import tracestore
from domains.domain import Domain
from domains.errors import ErrorKind
from domains.model import Call, Task
from domains.published.calls import decode_text
from domains.replay import SET_UP_CALLS, ReplayedCall, replay
from domains.toolbox import Result, Toolbox
from domains.values import cell
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.moves import HANDLE_ARGUMENTS, Move, link

OPENING = Call(name="get_data", arguments={}, label="starting_table_var")


def replay_trace(
    calls: Sequence[tracestore.Call], toolbox: Toolbox, gold: Sequence[Move]
) -> list[Move]:
    """What the agent saw rules: only calls that read the database, and worked, run again."""
    known = _as_gold_ran_them([call for call in calls if not call.error], gold)
    steps = []
    for number, call in enumerate(calls, 1):
        tool = toolbox.tools.get(call.tool)
        result = known.get(call.position) or _run_again(call, toolbox)
        if result is None:
            raise Undecided(
                "replay_differs",
                f"call {number} ({call.tool}) no longer gives what the agent saw: "
                "the database or the limits have changed",
            )
        steps.append(ReplayedCall(call.tool, call.arguments, tool, result))
    return link(steps)


def replay_claims(calls: Sequence[Call], task: Task, domain: Domain) -> list[Move]:
    """The benchmark's runner opens the universe itself, and its files may or may not show that."""

    def run(*opening: Call) -> list[Move]:
        steps = replay(Toolbox.for_task(domain, task), [*opening, *calls])
        return link(steps, start=1 - len(opening))

    if lacks_opening(calls, task):
        return run(OPENING)
    moves = run()
    # A handle that worked, though no call made it, came from the runner's own get_data.
    handles = (len(m.given.keys() & HANDLE_ARGUMENTS) - len(m.tables) for m in moves if m.ok)
    return run(OPENING) if task.capability == 1 and any(handles) else moves


def lacks_opening(calls: Sequence[Call], task: Task) -> bool:
    return task.capability == 1 and not (calls and calls[0].name.endswith(SET_UP_CALLS))


def _as_gold_ran_them(calls: list[tracestore.Call], gold: Sequence[Move]) -> dict[int, Result]:
    """Results that gold's replay has confirmed, by position. Those calls need not run twice."""

    def repeats(call: tracestore.Call, step: Move) -> bool:
        ran = (step.name, step.arguments, step.result.text)
        return (call.tool, call.arguments, call.response) == ran

    # A chain's handles live in the toolbox, so it is skipped whole or not at all.
    if len(calls) <= len(gold) and all(map(repeats, calls, gold)):
        pairs = list(zip(calls, gold, strict=False))
    else:
        pairs = [(c, s) for c in calls for s in gold if s.family == "rest" and repeats(c, s)]
    return {call.position: step.result for call, step in pairs}


def _run_again(call: tracestore.Call, toolbox: Toolbox) -> Result | None:
    """The result, or None if it is not the recorded one."""
    if call.error:
        return Result(call.response, error=cast(ErrorKind, call.error))
    if call.family == "retriever":
        value = decode_text(call.response)
        is_search = isinstance(value, dict) and isinstance(value.get("results"), list)
        return Result(call.response, value) if is_search else None
    result = toolbox.call(call.tool, call.arguments)
    if result.error:
        return None
    agrees = result.text == call.response or cell(result.value) == cell(decode_text(call.response))
    return result if agrees else None
