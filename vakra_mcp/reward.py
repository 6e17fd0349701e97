"""What a verdict is worth in training."""

from dataclasses import dataclass
from pathlib import Path

import evaluator
from evaluator import outcome as verdicts
from vakra_common.errors import InputError

MAX_CALLS = 20


@dataclass(frozen=True, kw_only=True)
class Outcome(verdicts.Outcome):
    reward: float
    stage_reached: int  # how many of the five stages it got past

    def __repr__(self) -> str:
        shown = ("task_id", "verdict", "stage", "reward", "reason")
        return f"Outcome({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)}, ...)"


def score_episode(
    traces: Path | str,
    episode_id: str,
    *,
    data: Path | str | None = None,
    max_calls: int = MAX_CALLS,
) -> Outcome:
    """The verdict and the reward of one episode that a server recorded.

    `episode_id` is in the receipt from `submit_answer`, and `data` is the server's `--data`. It is
    safe to call from threads, and while the server writes.
    """
    check_count("max_calls", max_calls)
    return rewarded(evaluator.score_episode(traces, episode_id, data=data), max_calls)


def rewarded(outcome: verdicts.Outcome, max_calls: int) -> Outcome:
    """Prose can hedge, and enough calls can try every tool, so neither earns anything."""
    has_passed = outcome.verdict == "pass"
    is_plain = outcome.answer_read_as == "value" and len(outcome.agent_calls) <= max_calls
    if outcome.stage:
        reached = verdicts.STAGES.index(outcome.stage)
    else:
        reached = len(verdicts.STAGES) if has_passed else 0
    reward = float(has_passed and is_plain and not outcome.repair_of)  # a repair has seen gold
    return Outcome(**vars(outcome), reward=reward, stage_reached=reached)


def check_count(name: str, value: object) -> None:
    if type(value) is not int or value < 1:
        raise InputError(f"{name} is {value!r}. Give a whole number above 0.")
