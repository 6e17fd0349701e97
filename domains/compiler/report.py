"""What a compile made, and what it left out."""

from dataclasses import dataclass, field
from typing import Literal


class Rejected(Exception):
    """One question cannot give a tool or a task. The message says why; the rest go on."""


@dataclass(frozen=True)
class Problem:
    where: str  # such as "row 12" or "line 3"
    question: str
    missing: Literal["tool", "task", "chain"]  # no tool means no task, and no task no chain
    reason: str


@dataclass(frozen=True)
class Suspicion:
    """The question has its tasks, but their gold may answer another one."""

    where: str
    question: str
    reason: str


@dataclass
class Report:
    name: str
    questions: int
    tools: int = 0
    documents: int = 0
    tasks: dict[int, int] = field(default_factory=lambda: dict.fromkeys((1, 2, 3, 4), 0))
    generated: int = 0  # how many of those tasks the compiler composed
    with_chain: int = 0  # questions
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Suspicion] = field(default_factory=list)
