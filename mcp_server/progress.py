"""Which tasks a run has finished, and which to hand out next."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tracestore import list_episodes
from vakra_common.errors import warn
from vakra_common.tasks import TaskKey


class Assignment(NamedTuple):
    run: str
    task: TaskKey
    trial: int | None


class Progress:
    """One domain's. Safe to share between threads."""

    def __init__(self, domain: str, traces: Path) -> None:
        self._domain = domain
        self._traces = traces
        self._lock = threading.Lock()
        self._reading = threading.Lock()
        self._has_read = False
        self._finished: defaultdict[tuple[str, TaskKey], set[int | None]] = defaultdict(set)
        self._handed_out: set[tuple[str, TaskKey]] = set()
        self._open: Counter[Assignment] = Counter()

    def finished_trials(self, run: str, task: TaskKey) -> frozenset[int | None]:
        """None stands for any number of unnumbered trials."""
        self._read_earlier_traces()
        with self._lock:
            return frozenset(self._finished.get((run, task), ()))

    def take(self, assignment: Assignment) -> Assignment:
        with self._lock:
            return self._take(assignment)

    def take_next(self, run: str, tasks: Iterable[TaskKey], trial: int | None) -> Assignment | None:
        """The first unfinished task that nobody is working on. Abandoned ones come last."""
        self._read_earlier_traces()
        with self._lock:
            abandoned = None
            for task in tasks:
                finished = self._finished.get((run, task), ())
                assignment = Assignment(run, task, trial)
                if (finished if trial is None else trial in finished) or assignment in self._open:
                    continue
                if trial is None and (run, task) in self._handed_out:
                    abandoned = abandoned or assignment
                else:
                    return self._take(assignment)
            return abandoned and self._take(abandoned)

    def open_tasks(self, run: str) -> list[TaskKey]:
        with self._lock:
            return [assignment.task for assignment in self._open if assignment.run == run]

    def finish(self, assignment: Assignment) -> None:
        with self._lock:
            self._finished[assignment.run, assignment.task].add(assignment.trial)

    def give_back(self, assignment: Assignment) -> None:
        with self._lock:
            self._open[assignment] -= 1
            if not self._open[assignment]:
                del self._open[assignment]

    def _take(self, assignment: Assignment) -> Assignment:
        self._open[assignment] += 1
        self._handed_out.add((assignment.run, assignment.task))
        return assignment

    def _read_earlier_traces(self) -> None:
        """Once, and only when asked: a folder may hold thousands of files."""
        with self._reading:
            if self._has_read:
                return
            listing = list_episodes([self._traces], verify=False)
            for problem in listing.problems:
                warn(problem)
            for entry in listing.entries:
                episode = entry.episode
                if entry.finished and episode.domain == self._domain:
                    key = TaskKey(
                        episode.domain,
                        episode.task_id or "",
                        episode.capability or 0,
                        episode.split,
                    )
                    self.finish(Assignment(episode.run, key, episode.trial))
            self._has_read = True
