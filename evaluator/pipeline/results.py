"""Keep scored episodes, write them as `--json` does, and read that back with no replay."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, Self

from pydantic import TypeAdapter

from evaluator.outcome import Outcome
from vakra_common.errors import InputError, shorten
from vakra_common.files import encoding_of, read_text
from vakra_common.scratch import FREE_TEMP
from vakra_common.tasks import TaskKey

FORMAT_VERSION = 1

_START = re.compile(r'\s*\{\s*"(results_format|summary|episodes|repair_episodes|unattempted)"')
_KEPT_IN_MEMORY = 8 << 20


class EpisodeKey(NamedTuple):
    run: str
    task: TaskKey
    id: str
    repairs: str | None = None  # the episode that it goes on from; it is then in no score


def task_key(domain: str, id: str | None, capability: int | None, split: str | None) -> TaskKey:
    """Outside any task, the id is empty and the capability may be 0."""
    return TaskKey(domain, id or "", capability or 0, split)


def task_of(outcome: Outcome) -> TaskKey:
    return task_key(outcome.domain, outcome.task_id, outcome.capability, outcome.split)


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
    def key(self) -> TaskKey:
        return TaskKey(self.domain, self.task_id, self.capability, self.split)


@dataclass(frozen=True)
class ScoredEpisode:
    """Ready to be stored."""

    outcome: Outcome  # without its calls and long texts, which only `text` has
    started_at: str | None
    text: str  # the episode's entry in the JSON report

    @classmethod
    def of(cls, outcome: Outcome, started_at: str | None = None) -> Self:
        entry = {**vars(outcome), "calls": len(outcome.agent_calls), "started_at": started_at}
        brief = replace(
            outcome,
            agent_calls=(),
            gold_calls=(),
            alignment=(),
            history=(),
            messages=(),
            repair=None,
            answer=outcome.answer and shorten(outcome.answer),
            gold_answer=outcome.gold_answer and shorten(outcome.gold_answer),
        )
        return cls(brief, started_at, _to_json(entry))


class _StoredEpisode(NamedTuple):
    outcome: Outcome
    started_at: str
    offset: int


class Results:
    """Calls wait in a temporary file, so memory does not grow with them."""

    def __init__(self) -> None:
        self.problems: list[str] = []  # with the input
        self.expected: list[ExpectedTask] = []
        self.runs: list[str] = []  # in the order to report them; the first is the baseline
        self._stored: dict[EpisodeKey, _StoredEpisode] = {}
        self._file = SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):  # what a full disk did not take is not needed any more
            self._file.close()

    def add(self, episode: ScoredEpisode) -> None:
        """An episode that is added twice counts once."""
        try:
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(f"{episode.text}\n".encode())
        except OSError as error:
            raise InputError(f"Cannot keep the results: {error.strerror}. {FREE_TEMP}") from error
        self._stored[_key(episode.outcome)] = _StoredEpisode(
            episode.outcome, episode.started_at or "", offset
        )

    def update(self, outcome: Outcome) -> None:
        """Replace a stored episode's outcome. The new one comes with its calls."""
        self.add(ScoredEpisode.of(outcome, self._stored[_key(outcome)].started_at or None))

    def keep(self, wanted: Callable[[EpisodeKey], bool]) -> None:
        self._stored = {key: stored for key, stored in self._stored.items() if wanted(key)}

    def episode_keys(self) -> list[EpisodeKey]:
        """Oldest first, whatever order they were scored in."""
        return sorted(self._stored, key=lambda key: (self._stored[key].started_at, key.run, key.id))

    def outcome(self, key: EpisodeKey) -> Outcome:
        """Without its calls, turns and messages, and with only the start of each answer."""
        return self._stored[key].outcome

    def outcomes(self) -> list[Outcome]:
        """Those of the runs themselves."""
        return [self.outcome(key) for key in self.episode_keys() if not key.repairs]

    def repair_outcomes(self) -> list[Outcome]:
        return [self.outcome(key) for key in self.episode_keys() if key.repairs]

    def unattempted(self) -> list[ExpectedTask]:
        attempted = {(key.run, key.task) for key in self._stored if not key.repairs}
        return [task for task in self.expected if (task.run, task.key) not in attempted]

    def text(self, outcome: Outcome) -> str:
        """The episode's JSON entry, in ASCII."""
        self._file.seek(self._stored[_key(outcome)].offset)
        return self._file.readline().decode().rstrip()

    def with_calls(self, outcome: Outcome) -> Outcome:
        return _outcome_from(json.loads(self.text(outcome)))


def json_report(results: Results, summary: object) -> Iterator[str]:
    """The report in pieces, with one episode on each line."""
    yield f'{{"results_format": {FORMAT_VERSION},\n"summary": {_to_json(summary, indent=2)}'
    lists = {
        "episodes": map(results.text, results.outcomes()),
        "repair_episodes": map(results.text, results.repair_outcomes()),
        "unattempted": map(_to_json, results.unattempted()),
    }
    for name, entries in lists.items():
        yield f',\n"{name}": ['
        for index, entry in enumerate(entries):
            yield f"{',' if index else ''}\n{entry}"
        yield "\n]"
    yield "}\n"


def is_saved(path: Path) -> bool:
    """Whether a file starts like the output of `--json`."""
    with path.open("rb") as file:
        start = file.read(256)
    return bool(_START.match(start.decode(encoding_of(start), errors="ignore")))


def read_saved(path: Path, results: Results) -> None:
    try:
        saved = json.loads(read_text(path))
        if saved["results_format"] > FORMAT_VERSION:
            raise InputError(f"{path} was saved by a later release. Upgrade vakra-mcp.")
        for entry in (*saved["episodes"], *saved.get("repair_episodes", ())):
            started_at = entry["started_at"] and str(entry["started_at"])
            results.add(ScoredEpisode.of(_outcome_from(entry), started_at))
        results.expected += TypeAdapter(list[ExpectedTask]).validate_python(saved["unattempted"])
        results.problems += TypeAdapter(list[str]).validate_python(saved["summary"]["problems"])
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a whole result of 'vakra-eval --json'. Save it again."
        ) from error


def _key(outcome: Outcome) -> EpisodeKey:
    repairs = outcome.repair_of.episode_id if outcome.repair_of else None
    return EpisodeKey(outcome.run, task_of(outcome), outcome.episode_id, repairs)


def _outcome_from(entry: object) -> Outcome:
    return _outcome_reader().validate_python(entry)


@cache
def _outcome_reader() -> TypeAdapter[Outcome]:
    return TypeAdapter(Outcome)


def _to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: an agent's NaN becomes a string. Dataclasses become objects."""
    text = json.dumps(value, default=vars, indent=indent)
    if "NaN" in text or "Infinity" in text:
        return json.dumps(json.loads(text, parse_constant=str), indent=indent)
    return text
