"""Check every call against the policy in force."""

from collections.abc import Iterable
from typing import NamedTuple

from evaluator.outcome import Break
from evaluator.verdicts.findings import Finding
from policies import Policy, Source
from vakra_common.errors import shorten


class Use(NamedTuple):
    tool: str
    source: Source | None  # None: there is no such tool, so it draws on no source


def first_violation(uses: Iterable[Use], policy: Policy) -> Finding | None:
    """Trying is enough, so it does not matter whether a call ran."""
    for made, (name, source) in enumerate(uses):
        if source and (rule := policy.forbids(name, source, calls_made=made)):
            tool = shorten(name, 80)
            found = Break(
                cause="forbidden_call", call=made + 1, expected=rule, actual=tool, actual_tool=tool
            )
            return Finding(
                "fail", f"call {made + 1} ({tool}) is not allowed: {rule}", "policy", found
            )
    return None
