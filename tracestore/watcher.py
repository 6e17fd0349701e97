"""Follow a folder of traces that servers are writing to, and read each episode only once."""

import os
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tracestore.reader import LOG, Listing, is_trace_file, list_episodes, open_trace_file, select
from tracestore.records import Episode, Status, TraceError

_CLOCK_TICK = 2  # seconds: on some disks, two writes this close get the same time


class News(NamedTuple):
    """An episode that has begun, or has ended."""

    path: Path
    episode: Episode
    status: Status | None
    usage: dict[str, Any] | None


@dataclass
class _Place:
    """How far a file has been read. Its rows are only ever added."""

    episode: int = 0
    answer: int = 0
    read_at: float = 0


class Watcher:
    """Use it from one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._settled: dict[str, set[str]] = {}  # in each folder, the names that bring no more news
        self._growing: dict[Path, _Place] = {}
        self.problems: list[str] = []  # one line for each file that could not be read

    def look(self) -> Iterator[News]:
        """What is new since the last look."""
        for folder, _, names in os.walk(self._folder):
            settled = self._settled.setdefault(folder, set())
            for name in set(names) - settled:
                if not is_trace_file(name) or (yield from self._read(Path(folder, name))):
                    settled.add(name)

    def _read(self, path: Path) -> Generator[News, None, bool]:
        """Returns whether its writer has closed it."""
        place = self._growing.pop(path, _Place())
        try:
            written_at = path.with_name(path.name + LOG).stat().st_mtime
        except OSError:
            written_at = None
        if written_at is None or written_at + _CLOCK_TICK > place.read_at:
            place.read_at = time.time()
            try:
                yield from _news(path, place)
            except TraceError as error:
                self.problems.append(str(error))
                return True
        if written_at is None and place.episode:  # an empty file is about to get its log
            return True
        self._growing[path] = place
        return False


class Finder:
    """Finds episodes by id, without opening every file each time. Safe to share between threads."""

    def __init__(self, traces: Path) -> None:
        self._traces = traces
        self._watcher = Watcher(traces)
        self._files: dict[str, tuple[Path, ...]] = {}
        self._lock = threading.Lock()

    def find(self, episode_id: str) -> Listing:
        def among(paths: Iterable[Path]) -> Listing:
            return list_episodes(paths, verify=False, episode_id=episode_id)

        known = among(self._files.get(episode_id, ()))
        if any(entry.status for entry in known.entries):  # no copy of it can be fuller
            return known
        with self._lock:
            for news in self._watcher.look():
                self._files[news.episode.id] = (
                    *{*self._files.get(news.episode.id, ()), news.path},
                )
        found = among(self._files.get(episode_id, ()))
        # The watcher sees neither a single file, nor one that was replaced after it was closed.
        return found if found.entries else among([self._traces])


def _news(path: Path, place: _Place) -> list[News]:
    with open_trace_file(path) as connection:
        rows = select(
            connection,
            "SELECT episodes.*, status, usage,"
            " episodes.rowid AS episode_row, coalesce(answers.rowid, 0) AS answer_row"
            " FROM episodes LEFT JOIN answers ON answers.episode_id = episodes.id WHERE id IN"
            " (SELECT id FROM episodes WHERE rowid > ? UNION ALL"
            "  SELECT episode_id FROM answers WHERE rowid > ?)",
            place.episode,
            place.answer,
        )
        news = []
        for row in rows:
            place.episode = max(place.episode, row.pop("episode_row"))
            place.answer = max(place.answer, row.pop("answer_row"))
            status, usage = row.pop("status"), row.pop("usage")
            news.append(News(path, Episode(**row), status, usage))
        return news
