"""Find the calls that are in an episode's messages, but that never reached the server."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial

import tracestore
from domains.tools.tool import Tool
from domains.values import cell, decode_text
from evaluator.attempt import Attempt
from evaluator.verdicts.calls import HELD_BACK, rejection
from evaluator.verdicts.conversation import AskedCall, asked_calls

Tools = Mapping[str, Tool]
Key = Callable[[AskedCall], Hashable]


def with_held_back(attempt: Attempt, tools: Tools) -> list[tracestore.Call]:
    """The recorded calls to the domain, with each held-back call in its place as a failed one."""
    everything = attempt.recorded or ()
    recorded = [call for call in everything if not call.is_control]
    if not attempt.messages or not attempt.task:
        return recorded
    arrived = [call.tool for call in everything]
    asked = asked_calls(attempt.messages, attempt.task.question, tools, arrived)
    partners = _pair(asked, [AskedCall(call.tool, call.arguments) for call in recorded], tools)
    if asked and len(asked) - 1 not in partners and _gives_the_answer(asked[-1], attempt, tools):
        asked.pop()
    # Parallel calls arrive in any order, so one goes before all that were asked for after it.
    before: defaultdict[int, deque[tracestore.Call]] = defaultdict(deque)
    place = len(recorded)
    for index in reversed(range(len(asked))):
        if index in partners:
            place = min(place, partners[index])
        else:
            before[place].appendleft(_as_failed(asked[index], attempt, tools))
    placed = [call for place, own in enumerate(recorded) for call in (*before[place], own)]
    return [*placed, *before[len(recorded)]]


def _pair(asked: Sequence[AskedCall], arrived: Sequence[AskedCall], tools: Tools) -> dict[int, int]:
    """Which call that arrived is each of those asked for. The surest likeness goes first."""
    keys: tuple[Key, ...] = (
        lambda call: json.dumps(call, sort_keys=True),
        partial(_as_tidied, tools),
        lambda call: call.tool,  # a framework repaired the arguments, or the messages lack them
        lambda call: cell(call.arguments) or call.tool,  # a client shortened the tool's name
    )
    partners: dict[int, int] = {}
    waiting, unpaired = dict(enumerate(asked)), dict(enumerate(arrived))
    for key in keys:
        asked_alike = _grouped(waiting, key)
        for likeness, places in _grouped(unpaired, key).items():
            tries = asked_alike[likeness]
            if len(tries) > len(places):  # the well-formed ones are those that got through
                tries.sort(
                    key=lambda i: bool(rejection(tools.get(asked[i].tool), asked[i].arguments))
                )
            tries = sorted(tries[: len(places)])
            # A harness makes its own calls first.
            for index, place in zip(reversed(tries), reversed(places), strict=False):
                partners[index] = place
                del waiting[index], unpaired[place]
    return partners


def _grouped(calls: Mapping[int, AskedCall], key: Key) -> defaultdict[Hashable, list[int]]:
    groups = defaultdict(list)
    for index, call in calls.items():
        groups[key(call)].append(index)
    return groups


def _as_tidied(tools: Tools, call: AskedCall) -> Hashable:
    """The same before and after a framework coerces, fills in defaults and drops what is extra."""
    tool = tools.get(call.tool)
    if tool is None or not isinstance(call.arguments, dict):
        return call.tool, None
    given = {name: value for name, value in call.arguments.items() if value is not None}
    return call.tool, cell([given.get(n, s.get("default")) for n, s in tool.parameters.items()])


def _gives_the_answer(call: AskedCall, attempt: Attempt, tools: Tools) -> bool:
    """Some frameworks have the model end by calling a tool of their own."""
    if call.tool in tools or attempt.status != "success" or not isinstance(call.arguments, dict):
        return False
    answers = (cell(attempt.answer), cell(decode_text(attempt.answer)))
    return any(cell(part) in answers for part in (call.arguments, *call.arguments.values()))


def _as_failed(call: AskedCall, attempt: Attempt, tools: Tools) -> tracestore.Call:
    tool = tools.get(call.tool)
    return tracestore.Call(
        episode_id=attempt.id,
        position=-1,
        tool=call.tool,
        family=tool.family if tool else None,
        arguments=call.arguments,
        response=f"Never reached the server. {rejection(tool, call.arguments) or ''}".strip(),
        error=HELD_BACK,
    )
