"""A kind of case: how to plant it, and the verdict or stage that the documented rules give it."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple, TypeVar

from benchmarks.planted_faults.case import Case, Plan

T = TypeVar("T")


class DoesNotFit(Exception):
    """This kind cannot be planted on this task, or this draw of it changed nothing."""


class Kind(NamedTuple):
    expected: str  # "pass", "undecided" or a stage
    plant: Callable[[Case, Random], Plan]

    @property
    def name(self) -> str:
        return self.plant.__name__.replace("_", " ")


def expecting(expected: str, *plants: Callable[[Case, Random], Plan]) -> list[Kind]:
    return [Kind(expected, plant) for plant in plants]


def need(condition: T | None) -> T:
    if not condition:
        raise DoesNotFit
    return condition


def pick(options: Sequence[T], dice: Random) -> T:
    return dice.choice(need(options))
