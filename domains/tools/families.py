"""What each family of tools is like. Other code asks this, and never what a family is called."""

from dataclasses import dataclass
from typing import Literal

from policies import Source
from vakra_common.errors import InputError, shorten

Gives = Literal["rows", "table", "passages"]


@dataclass(frozen=True, kw_only=True)
class Family:
    source: Source  # what a policy sees
    gives: Gives  # "table": its tools work on tables behind handles
    runs_again: bool  # in a replay; or else the recorded response stands


FAMILIES = {
    "rest": Family(source="api", gives="rows", runs_again=True),
    "table": Family(source="api", gives="table", runs_again=True),
    "retriever": Family(source="documents", gives="passages", runs_again=False),
}


def family_named(name: str) -> Family:
    """By the name that tools and traces carry."""
    if name not in FAMILIES:
        raise InputError(
            f"There is no tool family {shorten(name)!r}; this release has {', '.join(FAMILIES)}. "
            "If a later release wrote the trace, upgrade vakra-mcp."
        )
    return FAMILIES[name]
