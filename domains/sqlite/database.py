"""Run SQL on a database that we never change, though its owner may."""

import os
import re
import sqlite3
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from domains.errors import ToolError
from domains.limits import current_deadline

Values = Sequence[Any] | Mapping[str, Any]

_STEPS_BETWEEN_CLOCK_CHECKS = 200_000  # each check takes the GIL
_STEPS_BEFORE_A_NEAR_DEADLINE = 5_000
_IDLE_CONNECTIONS = 4
_LONGEST_WAIT_SECONDS = 5
_LONGEST_VALUE = 64 << 20
_READING_PRAGMAS = {
    *("busy_timeout", "data_version", "foreign_key_list"),
    *("table_info", "table_list", "table_xinfo"),
}
_FORBIDDEN = {sqlite3.SQLITE_ATTACH, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_SAVEPOINT}
_LIMIT_MESSAGES = (
    *("too big", "too large", "too many", "out of memory"),
    *("stack overflow", "Recursion limit"),  # an older and a newer SQLite's parser
)
_query = threading.local()


def quote(identifier: str) -> str:
    escaped = identifier.replace("`", "``")
    return f"`{escaped}`"  # SQLite would read an unknown "name" as a string


class NoRoom(ToolError):
    def __init__(self, cause: Exception) -> None:
        super().__init__(
            "unavailable",
            f"The temporary folder has no room ({cause}). "
            "Free some space there, or set TMPDIR to a larger folder.",
        )


class _Connections:
    """Those made on one state of a file. They would go on reading a file that was replaced."""

    def __init__(self, state: Hashable) -> None:
        self.state = state
        self.idle: list[sqlite3.Connection] = []
        self.watching: list[sqlite3.Connection] = []  # one, for `version`
        self.close = weakref.finalize(self, _close_all, self.idle, self.watching)


class Database:
    """Each query has a connection to itself, so a slow one holds up no other thread."""

    def __init__(self, path: Path, *, copy: Path | None = None) -> None:
        """`copy` is a second file, whose tables are `copy.<name>`."""
        self.path = path.resolve()
        self._copy = copy
        self._connections = _Connections(None)
        self._watch_lock = threading.Lock()

    @property
    def uri(self) -> str:
        return f"{self.path.as_uri()}?{'immutable=1' if self._cannot_lock() else 'mode=ro'}"

    def version(self) -> Hashable:
        """It changes when anyone commits to the database, or replaces its file."""
        with self._watch_lock, as_tool_errors():
            connections = self._current_connections()
            if not connections.watching:  # SQLite counts commits for each connection apart
                connections.watching.append(self._connect())
            [connection] = connections.watching
            stop_at_deadline(connection)
            return connections.state, *connection.execute("PRAGMA data_version").fetchall()

    def rows(self, sql: str, values: Values = ()) -> list[Any]:
        with self.cursor(sql, values) as cursor:
            return cursor.fetchall()

    @contextmanager
    def cursor(self, sql: str, values: Values = ()) -> Iterator[sqlite3.Cursor]:
        """Stream a query's rows. Any failure, the time limit included, is a ToolError."""
        with as_tool_errors():
            connections = self._current_connections()
            try:
                connection = connections.idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                stop_at_deadline(connection)
                with closing(connection.execute(sql, values)) as cursor:
                    yield cursor
            finally:
                if len(connections.idle) < _IDLE_CONNECTIONS:
                    connections.idle.append(connection)
                else:
                    connection.close()

    def close(self) -> None:
        """For when no query is running. A later one connects again."""
        self._connections.close()
        self._connections = _Connections(None)

    def _current_connections(self) -> _Connections:
        try:
            status = self.path.stat()
        except OSError as error:
            message = f"Cannot read the database {self.path}: {error.strerror}. Put it back."
            raise ToolError("unavailable", message) from error
        connections, state = self._connections, (status.st_ino, status.st_mtime_ns)
        if connections.state != state:
            connections = self._connections = _Connections(state)
        return connections

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.uri, uri=True, check_same_thread=False, isolation_level=None
        )
        if self._copy:
            connection.execute("ATTACH ? AS copy", [f"{self._copy.as_uri()}?immutable=1"])
        connection.text_factory = lambda raw: raw.decode(errors="replace")
        connection.execute("PRAGMA query_only = ON")
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        connection.set_authorizer(_authorize)
        for name, function in _FUNCTIONS.items():
            connection.create_function(name, -1, function, deterministic=True)
        return connection

    def _cannot_lock(self) -> bool:
        """Reading in WAL mode needs side files, which a read-only folder cannot be given."""
        has_log = self.path.with_name(f"{self.path.name}-wal").exists()
        return not has_log and not os.access(self.path.parent, os.W_OK)


def deadline_check() -> tuple[Callable[[], bool], int]:
    """Arguments for `set_progress_handler` that stop a query at the current deadline."""
    deadline = current_deadline()
    is_near = deadline - time.monotonic() < 0.1
    steps = _STEPS_BEFORE_A_NEAR_DEADLINE if is_near else _STEPS_BETWEEN_CLOCK_CHECKS
    _query.ran_out = False

    def is_past() -> bool:
        _query.ran_out = ran_out = time.monotonic() > deadline
        return ran_out

    return is_past, steps


def stop_at_deadline(connection: sqlite3.Connection) -> None:
    """For the next query, whether it is running or waiting for a writer's lock."""
    connection.set_progress_handler(*deadline_check())
    seconds = min(int(current_deadline() - time.monotonic()), _LONGEST_WAIT_SECONDS)
    connection.execute(f"PRAGMA busy_timeout = {seconds * 1000}")


@contextmanager
def as_tool_errors() -> Iterator[None]:
    try:
        yield
    except (OverflowError, UnicodeEncodeError) as error:
        message = f"Input validation error: SQLite cannot hold this value ({error})."
        raise ToolError("argument_values", message) from error
    except sqlite3.Error as error:
        if str(error) == "interrupted":
            if not _query.ran_out:  # Ctrl-C was raised inside the check, and SQLite swallowed it
                raise KeyboardInterrupt from None
            message = "The call was stopped at its time limit. Ask for less at a time."
            raise ToolError("limit", message) from error
        # All that a query writes is temporary. Errors from Python's own checks have no name.
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
            raise NoRoom(error) from error
        at_limit = any(words in str(error) for words in _LIMIT_MESSAGES)
        raise ToolError("limit" if at_limit else "unavailable", f"SQL error: {error}") from error


def _authorize(action: int, first: str | None, second: str | None, *context: str | None) -> int:
    """Read-only mode stops writes; this stops the ways around it."""
    denied = (
        action in _FORBIDDEN
        or (action == sqlite3.SQLITE_PRAGMA and (first or "").lower() not in _READING_PRAGMAS)
        or (action == sqlite3.SQLITE_FUNCTION and second in ("load_extension", "fts3_tokenizer"))
    )
    return sqlite3.SQLITE_DENY if denied else sqlite3.SQLITE_OK


def _close_all(*lists: list[sqlite3.Connection]) -> None:
    for connections in lists:
        while connections:
            connections.pop().close()


def _contains(value: object, lowered: str) -> bool:
    return isinstance(value, str) and lowered in value.lower()


def _like(value: object, pattern: str) -> bool:
    return isinstance(value, str) and _like_regex(pattern).fullmatch(value) is not None


@lru_cache(maxsize=64)
def _like_regex(pattern: str) -> re.Pattern[str]:
    first, *rest = (re.escape(part).replace("_", ".") for part in pattern.split("%"))
    # Atomic groups keep "%a%a%a..." from backtracking, which no time limit could interrupt.
    middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""))


def _slice(value: Any, start: int | None, end: int | None) -> Any:
    return value[start:end] if isinstance(value, str | bytes) else value


def _date_part(value: Any, pattern: str) -> Any:
    try:
        date = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return value
    return {"%Y": date.year, "%m": date.month, "%d": date.day}[pattern]


# Given to SQLite where its own differ from the benchmark's.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "vakra_contains": _contains,
    "vakra_like": _like,
    "vakra_slice": _slice,
    "vakra_date_part": _date_part,
}
