"""A strategy may make the model think before a step, or have the server enforce the policy."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from runner.server import Observation

Steps = Sequence[Sequence[Observation]]  # the results of each step so far

_MOST_REFLECTIONS = 2


@dataclass(frozen=True)
class Pause:
    think: str  # answered without tools
    resume: str


@dataclass(frozen=True)
class Strategy:
    pause: Callable[[Steps], Pause | None] = lambda steps: None
    enforce_policy: bool = False


def _plan_first(steps: Steps) -> Pause | None:
    if steps:
        return None
    return Pause(
        "Before you act, write a short numbered plan: which tools you will call, in what order, "
        "and where each argument comes from.",
        "Now carry out the plan by calling the tools, then answer the question.",
    )


def _reflect_on_setback(steps: Steps) -> Pause | None:
    setbacks = [any(map(is_setback, step)) for step in steps]
    if not setbacks or not setbacks[-1] or sum(setbacks) > _MOST_REFLECTIONS:
        return None
    return Pause(
        "A call failed or found nothing. In two sentences, say what may be wrong with the tool, "
        "the argument names or their values, and what to try instead.",
        "Now try again with a different call, then answer the question.",
    )


def is_setback(observation: Observation) -> bool:
    """An error or an empty result. A count of 0 is an answer."""
    try:
        value = json.loads(observation.text)
    except ValueError:
        return observation.failed
    if isinstance(value, dict) and ("error" in value or value.get("num_records") == 0):
        return True
    return observation.failed or _is_empty(value)


def _is_empty(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_empty, value.values() if isinstance(value, dict) else value))
    return value is None or value == ""


STRATEGIES = {
    "react": Strategy(),
    "plan": Strategy(_plan_first),
    "retry": Strategy(_reflect_on_setback),
    "guard": Strategy(enforce_policy=True),
}
