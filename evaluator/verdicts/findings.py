"""What the checks conclude, before it is dressed as an Outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evaluator.outcome import Break, Stage, Verdict


class Undecided(Exception):
    """The result cannot be put on the agent."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


class Fault(NamedTuple):
    cause: str
    reason: str
    # Given only when the handles are what is wrong.
    expected_handles: Sequence[Any] = ()
    actual_handles: Sequence[Any] = ()


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    stage: Stage | None = None
    first_break: Break | None = None
    undecided_cause: str | None = None
