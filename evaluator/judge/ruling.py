"""What a judge hands back, and how its reply is read."""

import json
import re
from dataclasses import dataclass

from vakra_common.errors import shorten

# The reason comes first, so that the model has written it before it commits to a verdict.
SCHEMA = {
    "type": "object",
    "properties": {
        "reason": {"type": "string"},
        "verdict": {"type": "string", "enum": ["yes", "no"]},
    },
    "required": ["reason", "verdict"],
    "additionalProperties": False,
}

_LONGEST_REASON = 300
_CODE_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class JudgeError(Exception):
    """The judge gave no ruling. This says nothing about the agent."""


@dataclass(frozen=True)
class Ruling:
    holds: bool
    reason: str


def read_ruling(reply: str) -> Ruling | None:
    """The reply must be the object alone: one found amid prose may be quoted from the agent."""
    fenced = _CODE_FENCE.fullmatch(reply.strip())
    try:
        fields = json.loads(fenced[1] if fenced else reply)
    except (ValueError, RecursionError):
        return None
    match fields:
        case {"reason": str(reason), "verdict": "yes" | "no" as verdict}:
            return Ruling(verdict == "yes", shorten(" ".join(reason.split()), _LONGEST_REASON))
    return None
