"""Where scored episodes are kept until they are reported."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from evaluator.outcome import Outcome

_KEPT_IN_MEMORY = 8 << 20


class TaskRef(NamedTuple):
    domain: str
    capability: int | None
    split: str | None
    id: str | None


class EpisodeRef(NamedTuple):
    run: str
    task: TaskRef
    id: str


def task_of(outcome: Outcome) -> TaskRef:
    return TaskRef(outcome.domain, outcome.capability, outcome.split, outcome.task_id)


@dataclass(frozen=True, kw_only=True)
class ExpectedTask:
    """A task that a run is measured on."""

    run: str
    domain: str
    capability: int
    split: str | None
    task_id: str
    multi_source: bool = False

    @property
    def task(self) -> TaskRef:
        return TaskRef(self.domain, self.capability, self.split, self.task_id)


@dataclass(frozen=True)
class Scored:
    """One episode, ready to be stored."""

    outcome: Outcome  # without its calls, which only `text` has
    started_at: str | None
    text: str  # the episode's entry in the JSON report

    @classmethod
    def of(cls, outcome: Outcome, started_at: str | None = None) -> Self:
        entry = {**vars(outcome), "calls": len(outcome.agent_calls), "started_at": started_at}
        return cls(replace(outcome, agent_calls=(), gold_calls=()), started_at, to_json(entry))


class _Stored(NamedTuple):
    outcome: Outcome
    started_at: str
    offset: int


class Results:
    """Calls wait in a temporary file, so memory does not grow with them."""

    def __init__(self) -> None:
        self.problems: list[str] = []  # with the input
        self.expected: list[ExpectedTask] = []
        self.runs: list[str] = []  # in the order to report them; the first is the baseline
        self._stored: dict[EpisodeRef, _Stored] = {}
        self._file = SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def add(self, scored: Scored) -> None:
        """An episode that is added twice counts once."""
        offset = self._file.seek(0, os.SEEK_END)
        self._file.write(f"{scored.text}\n".encode())
        self._stored[_ref(scored.outcome)] = _Stored(
            scored.outcome, scored.started_at or "", offset
        )

    def keep(self, wanted: Callable[[EpisodeRef], bool]) -> None:
        self._stored = {ref: stored for ref, stored in self._stored.items() if wanted(ref)}

    def refs(self) -> list[EpisodeRef]:
        """Oldest first, whatever order they were scored in."""
        return sorted(self._stored, key=lambda ref: (self._stored[ref].started_at, ref.run, ref.id))

    def outcomes(self) -> list[Outcome]:
        """Without their calls."""
        return [self._stored[ref].outcome for ref in self.refs()]

    def unattempted(self) -> list[ExpectedTask]:
        attempted = {(ref.run, ref.task) for ref in self._stored}
        return [task for task in self.expected if (task.run, task.task) not in attempted]

    def text(self, outcome: Outcome) -> str:
        """The episode's JSON entry, in ASCII."""
        self._file.seek(self._stored[_ref(outcome)].offset)
        return self._file.readline().decode().rstrip()

    def with_calls(self, outcome: Outcome) -> Outcome:
        return outcome_from(json.loads(self.text(outcome)))


def _ref(outcome: Outcome) -> EpisodeRef:
    return EpisodeRef(outcome.run, task_of(outcome), outcome.episode_id)


def outcome_from(entry: object) -> Outcome:
    return _outcome_reader().validate_python(entry)


@cache
def _outcome_reader() -> TypeAdapter[Outcome]:
    return TypeAdapter(Outcome)


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: an agent's NaN becomes a string. Dataclasses become objects."""
    text = json.dumps(value, default=vars, indent=indent)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=str), indent=indent)
    return text
