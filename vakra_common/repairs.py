"""What the evaluator, the runner and the server tell one another of a repair."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter

REPAIR_OF = "vakra/repair"  # in start_task's _meta


@dataclass(frozen=True)
class GivenCall:
    """A call that is made for the agent."""

    tool: str
    arguments: Any  # as first sent, so not always an object


@dataclass(frozen=True)
class Repair:
    """How to mend a failed episode's first break."""

    own_calls: tuple[GivenCall, ...]  # the agent's, up to the break
    gold_call: GivenCall | None  # with the episode's handles; None: leave forbidden calls out
    may_write: tuple[str, ...] = ()  # the tools among those calls that are not marked read-only


@dataclass(frozen=True)
class RepairOf:
    """What marks an episode as played for a repair, and so as no part of any run."""

    run: str
    episode_id: str  # the failed one, which may itself be a repaired one
    stage: str
    steps: tuple[int, ...] = ()  # those of gold's that were put in, in this round or earlier
    control: bool = False  # it went on from the same place, with no repair

    @classmethod
    def read(cls, stored: object) -> "RepairOf | None":
        """Raises ValueError for anything but None or these fields."""
        return None if stored is None else _reader().validate_python(stored)

    @property
    def leaves_out_forbidden_calls(self) -> bool:
        return self.stage == "policy" and not self.control


@cache
def _reader() -> TypeAdapter[RepairOf]:
    return TypeAdapter(RepairOf)
