"""Which tasks a run has finished, and which to hand out next, among all servers of the run."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mcp_server.claims import Claims
from tracestore.records import FINISHED, unwritable
from tracestore.watcher import Watcher
from vakra_common.errors import warn
from vakra_common.tasks import TaskKey

_MOST_PLAYERS = 10  # a harness may put something new in each episode's usage


class Assignment(NamedTuple):
    run: str
    task: TaskKey
    trial: int | None


class Progress:
    """One domain's. Safe to share between threads.

    The traces say what is finished. There may be thousands, so they are read only when asked.
    """

    def __init__(self, domain: str, traces: Path) -> None:
        self._domain = domain
        self._traces = traces
        self._watcher = Watcher(traces)
        self._reading = threading.Lock()
        self._finished: defaultdict[tuple[str, TaskKey], set[int | None]] = defaultdict(set)
        self._players: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        # The rest has a lock of its own, so that giving a task back never waits for the disk.
        self._lock = threading.Lock()
        self._claims = Claims(traces / f".{domain}.claims")
        self._handed_out: set[tuple[str, TaskKey]] = set()
        self._open: Counter[Assignment] = Counter()

    def finished_trials(self, run: str, tasks: Iterable[TaskKey]) -> list[set[int | None]]:
        """For each task. None stands for any number of unnumbered trials."""
        with self._reading:
            self._read_news()
            return [set(self._finished.get((run, task), ())) for task in tasks]

    def played_by(self, run: str) -> list[dict[str, Any]]:
        """Who finished the run's episodes, in any domain, as their usage says."""
        with self._reading:
            self._read_news()
            return list(self._players.get(run, ()))

    def unfinished(self, run: str, tasks: Iterable[TaskKey], trial: int | None) -> list[Assignment]:
        with self._reading:
            self._read_news()
            assignments = (Assignment(run, task, trial) for task in tasks)
            return [assignment for assignment in assignments if not self._is_finished(assignment)]

    def take(self, assignment: Assignment) -> Assignment:
        """Whether or not someone else is working on it."""
        with self._lock:
            self._claim(assignment)
            self._note_taken(assignment)
        return assignment

    def take_next(self, unfinished: Sequence[Assignment]) -> Assignment | None:
        """The first that nobody is working on. Abandoned ones come last."""
        for assignment in sorted(unfinished, key=self._was_abandoned):
            with self._lock:
                if assignment in self._open or not self._claim(assignment):
                    continue
                self._note_taken(assignment)
            # Another server may have finished it, and dropped its claim, since we last read.
            if self.unfinished(assignment.run, [assignment.task], assignment.trial):
                return assignment
            self.give_back(assignment)
        return None

    def give_back(self, assignment: Assignment) -> None:
        with self._lock:
            self._open[assignment] -= 1
            if not self._open[assignment]:
                del self._open[assignment]
                self._claims.drop(assignment)

    def close(self) -> None:
        with self._lock:
            self._claims.close()

    def _claim(self, assignment: Assignment) -> bool:
        try:
            return self._claims.claim(assignment)
        except OSError as error:
            raise unwritable(self._traces, error.strerror) from error

    def _note_taken(self, assignment: Assignment) -> None:
        self._open[assignment] += 1
        self._handed_out.add((assignment.run, assignment.task))

    def _was_abandoned(self, assignment: Assignment) -> bool:
        return assignment.trial is None and (assignment.run, assignment.task) in self._handed_out

    def _is_finished(self, assignment: Assignment) -> bool:
        trials = self._finished.get((assignment.run, assignment.task), ())
        return bool(trials) if assignment.trial is None else assignment.trial in trials

    def _read_news(self) -> None:
        for _, episode, status, usage in self._watcher.look():
            if status not in FINISHED:
                continue
            if episode.domain == self._domain:
                task_id, capability = episode.task_id or "", episode.capability or 0
                key = TaskKey(episode.domain, task_id, capability, episode.split)
                self._finished[episode.run, key].add(episode.trial)
            player, players = _player(usage or {}), self._players[episode.run]
            if player and player not in players and len(players) < _MOST_PLAYERS:
                players.append(player)
        while self._watcher.problems:
            warn(self._watcher.problems.pop())


def _player(usage: dict[str, Any]) -> dict[str, Any]:
    fields = ("agent",) if "agent" in usage else ("model", "strategy", "params")
    return {field: usage[field] for field in fields if field in usage}
