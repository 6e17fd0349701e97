"""Turn an attempt's calls into moves, by running them again."""

import json
from collections.abc import Sequence
from typing import Any, cast

import tracestore
from domains.domain import Domain
from domains.errors import ErrorKind
from domains.model import Call, Task
from domains.replay import SET_UP_CALLS, Step, replay
from domains.toolbox import Result, Toolbox
from evaluator.verdicts.cells import cell
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.moves import HANDLE_ARGUMENTS, Move, link

OPENING = Call(name="get_data", arguments={}, label="starting_table_var")


def replay_trace(calls: Sequence[tracestore.Call], task: Task, domain: Domain) -> list[Move]:
    """What the agent saw rules: only calls that read the database, and worked, run again."""
    toolbox = Toolbox.for_task(domain, task)
    steps = []
    for number, call in enumerate(calls, 1):
        tool = toolbox.tools.get(call.tool)
        result: Result | None
        if call.error:
            result = Result(call.response, error=cast(ErrorKind, call.error))
        elif tool and tool.family == "retriever":
            result = _recorded_passages(call.response)
        else:
            result = toolbox.call(call.tool, call.arguments)
            if not _agrees(result, call.response):
                result = None
        if result is None:
            raise Undecided(
                "replay_differs",
                f"call {number} ({call.tool}) no longer gives what the agent saw: "
                "the database or the limits have changed",
            )
        steps.append(Step(call.tool, call.arguments, tool, result))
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


def _agrees(result: Result, response: str) -> bool:
    if result.error:
        return False
    return result.text == response or cell(result.value) == cell(_decode(response))


def _recorded_passages(response: str) -> Result | None:
    match value := _decode(response):
        case {"results": list()}:
            return Result(response, value)
    return None


def _decode(response: str) -> Any:
    try:
        return json.loads(response)
    except ValueError:
        return response
