"""Temporary copies of a query's rows. Each is a cache: made again when stale, evicted by size."""

import shutil
import sqlite3
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from domains.sqlite.database import Database, NoRoom, Values, as_tool_errors, stop_at_deadline

MOST_BYTES = 1 << 30  # of all the copies in a process

_all: "weakref.WeakSet[Copy]" = weakref.WeakSet()
_all_lock = threading.Lock()


class Copy:
    """Reads a database that also has `copy.kept`: the rows of `select`, in their order."""

    def __init__(self, database: Database, select: str) -> None:
        self._database = database
        self._select = select
        self._file: _File | None = None
        self._making = threading.Lock()
        self._last_used = time.monotonic()
        with _all_lock:
            _all.add(self)

    @contextmanager
    def cursor(self, sql: str, values: Values = ()) -> Iterator[sqlite3.Cursor]:
        file = self._current()  # an eviction leaves the file until this query ends
        with file.reader.cursor(sql, values) as cursor:
            yield cursor

    def _current(self) -> "_File":
        with self._making:
            self._last_used = time.monotonic()
            file = self._file
            if file and file.is_current():
                return file
            file = self._file = None  # frees its room first
            try:
                file = _File(self._database, self._select)
            except NoRoom:
                self._evict_others(room=0)
                file = _File(self._database, self._select)
            self._file = file
            free = shutil.disk_usage(file.path.parent).free
            used = sum(size for _, size in _oldest_first())
            # The other half is for SQLite's sorts, and for other programs.
            self._evict_others(room=min(MOST_BYTES, (free + used) // 2))
            return file

    def _evict_others(self, room: int) -> None:
        copies = _oldest_first()
        used = sum(size for _, size in copies)
        for copy, size in copies:
            if used > room and copy is not self:
                copy._file = None
                used -= size


def _oldest_first() -> list[tuple[Copy, int]]:
    """The copies that have a file, and its size."""
    with _all_lock:
        copies = sorted(_all, key=lambda copy: copy._last_used)
    return [(copy, file.size) for copy in copies if (file := copy._file)]


class _File:
    """It is deleted once nothing refers to it."""

    def __init__(self, database: Database, select: str) -> None:
        self._database = database
        self._version = database.version()
        try:
            folder = tempfile.TemporaryDirectory(prefix="vakra-copy-", ignore_cleanup_errors=True)
        except OSError as error:
            raise NoRoom(error) from error
        self.path = Path(folder.name) / "copy.sqlite"
        try:
            self._write(select)
        except BaseException:
            folder.cleanup()
            raise
        self.size = self.path.stat().st_size
        self.reader = Database(database.path, copy=self.path)
        weakref.finalize(self, _remove, self.reader, folder)

    def is_current(self) -> bool:
        # Systems clear old files out of their temporary folder.
        return self._version == self._database.version() and self.path.exists()

    def _write(self, select: str) -> None:
        with as_tool_errors(), closing(sqlite3.connect(self._database.uri, uri=True)) as connection:
            stop_at_deadline(connection)
            connection.execute("ATTACH ? AS copy", [self.path.as_uri()])
            connection.executescript("PRAGMA copy.journal_mode = OFF; PRAGMA copy.synchronous = 0")
            # CREATE TABLE ... AS would give the columns types, which convert values.
            columns = connection.execute(f"{select} LIMIT 0").description
            connection.execute(f"CREATE TABLE copy.kept ({', '.join(c[0] for c in columns)})")
            connection.execute(f"INSERT INTO copy.kept {select}")
            connection.commit()


def _remove(reader: Database, folder: "tempfile.TemporaryDirectory[str]") -> None:
    reader.close()  # Windows cannot delete an open file
    folder.cleanup()
