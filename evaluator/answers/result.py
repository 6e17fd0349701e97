"""What the rules conclude about an answer."""

from dataclasses import dataclass
from typing import Literal

Cause = Literal[
    "no_answer",
    "refusal",
    "wrong_value",
    "missing_items",
    "extra_items",
    "mixed_rows",
    "wrong_order",
    "negated",
    "hedged",
]


@dataclass(frozen=True)
class AnswerCheck:
    verdict: Literal["correct", "wrong", "unsure"]
    reason: str  # one clause
    cause: Cause | None = None  # set when the verdict is "wrong"


def wrong(cause: Cause, reason: str) -> AnswerCheck:
    return AnswerCheck("wrong", reason, cause)
