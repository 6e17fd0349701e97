"""Append to this process's own trace file."""

import hashlib
import json
import sqlite3
import tempfile
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from tracestore.records import Answer, Call, Episode, TraceError, new_id, unwritable
from tracestore.schema import JSON_COLUMNS, NULLABLE_JSON_COLUMNS, SUFFIX, create_trace_file
from tracestore.sinks import TraceSink
from vakra_common.errors import counted, warn

_Row = tuple[str, str, dict[str, Any]]  # how to insert, the table, and the values

_TABLE_OF = {Episode: "episodes", Call: "calls", Answer: "answers"}


class TraceWriter(TraceSink):
    """Each write is committed when it returns. The file appears with the first. Thread-safe."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{new_id()[:12]}{SUFFIX}"
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._owed: list[_Row] = []
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(b"\0")
        except FileExistsError as error:
            raise TraceError(f"{folder} is a file. Give --traces a folder.") from error
        except OSError as error:
            raise unwritable(folder, error.strerror) from error

    def write(self, *records: Episode | Call | Answer) -> None:
        """Commit all of the records or none."""
        self._commit([("INSERT", _TABLE_OF[type(record)], vars(record)) for record in records])

    def write_later(self, *records: Episode | Call | Answer) -> None:
        """Keep records that cannot be written now. They go with the next write, or on closing."""
        with self._lock:
            self._owed += (("INSERT OR IGNORE", _TABLE_OF[type(r)], vars(r)) for r in records)

    def write_offer(self, episode_id: str, tools: Iterable[str]) -> None:
        """Record a tool list that the episode's client was sent."""
        names = list(tools)
        list_id = hashlib.sha256(json.dumps(names).encode()).hexdigest()[:16]
        self._commit(
            [
                ("INSERT OR IGNORE", "tool_lists", {"id": list_id, "tools": names}),
                ("INSERT OR IGNORE", "offers", {"episode_id": episode_id, "tool_list_id": list_id}),
            ]
        )

    def close(self) -> None:
        """Closing checkpoints the log into the file, which can then be copied alone."""
        try:
            if self._owed:
                self.write()
        except TraceError as error:
            lost = counted(len(self._owed), "record")
            warn(f"{lost} of failed calls never reached the trace. {error}")
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _commit(self, rows: list[_Row]) -> None:
        try:
            with self._lock:
                with self._connect() as connection:
                    for verb, table, row in (*self._owed, *rows):
                        places = ", ".join("?" * len(row))
                        connection.execute(
                            f"{verb} INTO {table} ({', '.join(row)}) VALUES ({places})",
                            [_encode(column, value) for column, value in row.items()],
                        )
                self._owed.clear()
        except (OSError, sqlite3.OperationalError) as error:
            raise unwritable(self.path.parent, error) from error

    def _connect(self) -> sqlite3.Connection:
        # SQLite would go on writing to a deleted file, and every later call would be lost.
        if self._connection and not self.path.exists():
            raise TraceError(f"{self.path} was deleted or moved while in use. Restart the server.")
        if not self._connection:
            if not self.path.exists():
                create_trace_file(self.path)
            self._connection = sqlite3.connect(self.path, check_same_thread=False)
            # In WAL mode this survives a killed process, and spares each call an fsync.
            self._connection.execute("PRAGMA synchronous = NORMAL")
        return self._connection


def _encode(column: str, value: Any) -> Any:
    if column in JSON_COLUMNS and not (value is None and column in NULLABLE_JSON_COLUMNS):
        value = json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and not value.isascii():
        # JSON can carry a lone surrogate, which SQLite's UTF-8 cannot.
        return value.encode(errors="backslashreplace").decode()
    return value
