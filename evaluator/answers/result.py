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


@dataclass(frozen=True)
class Sibling:
    """A value that is not gold's, given on a level with one that is."""

    quoted: str
    alternative: bool = False  # joined by "or", or the other end of a range
    certain: bool = True  # a name after a comma may instead describe the one before it


def verdict_on(sibling: Sibling) -> AnswerCheck:
    if not sibling.certain:
        role = "an alternative" if sibling.alternative else "a further item"
        return AnswerCheck("unsure", f"{sibling.quoted} may be {role}")
    if sibling.alternative:
        return wrong("hedged", f"the answer offers {sibling.quoted} as an alternative")
    return wrong("extra_items", f"the answer also gives {sibling.quoted}")
