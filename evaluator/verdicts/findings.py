"""What the checks conclude, before it is dressed as an Outcome."""

from dataclasses import dataclass

from evaluator.outcome import Break, Stage, Verdict


class Undecided(Exception):
    """The result cannot be put on the agent."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    reason: str
    stage: Stage | None = None
    first_break: Break | None = None
    undecided_cause: str | None = None
