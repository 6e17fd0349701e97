"""Read trace files, also while servers write them, and never change them."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from tracestore.records import FINISHED, Answer, Call, Episode, Status, Trace, TraceError
from tracestore.schema import APPLICATION_ID, FORMAT_VERSION, JSON_COLUMNS, SUFFIX
from vakra_common.errors import one_line

LOG = "-wal"  # ends the name of the log that lies beside a file while its writer is at work


@dataclass(frozen=True)
class Entry:
    """Where an episode is, and how far it got."""

    path: Path
    episode: Episode
    calls: int
    status: Status | None  # None: no answer was submitted

    @property
    def finished(self) -> bool:
        return self.status in FINISHED


@dataclass(frozen=True)
class Listing:
    entries: list[Entry]  # oldest first
    problems: list[str]  # one line for each file that could not be read


def list_episodes(
    paths: Iterable[Path], *, verify: bool = True, episode_id: str | None = None
) -> Listing:
    """Find the episodes in trace files and in folders of them, at any depth.

    An episode that is in two files counts once. One that a later episode with the same explicit
    trial took over is left out. `verify` reads each file whole to find damage.
    """
    fullest: dict[str, Entry] = {}
    problems = []
    for path in _trace_files(paths):
        try:
            entries = _list_file(path, verify, episode_id)
        except TraceError as error:
            problems.append(str(error))
            continue
        for entry in entries:
            other = fullest.setdefault(entry.episode.id, entry)
            if (entry.calls, bool(entry.status)) > (other.calls, bool(other.status)):
                fullest[entry.episode.id] = entry
    in_order = sorted(fullest.values(), key=lambda e: (e.episode.started_at, e.episode.id))
    return Listing(_without_replaced(in_order), problems)


def load_traces(entries: Iterable[Entry]) -> Iterator[Trace]:
    """Read episodes one at a time. Neighbours in the same file share a connection."""
    for path, neighbours in groupby(entries, key=lambda entry: entry.path):
        with open_trace_file(path) as connection:
            for entry in neighbours:
                yield _load(connection, entry.episode)


def is_trace_file(name: str) -> bool:
    # Names starting with "._" are metadata that macOS adds to copies.
    return name.endswith(SUFFIX) and not name.startswith("._")


def _trace_files(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if path.is_dir():
            files += sorted(file for file in path.rglob("*") if is_trace_file(file.name))
        else:
            files.append(path)
    return list(dict.fromkeys(file.resolve() for file in files))


def _list_file(path: Path, verify: bool, episode_id: str | None) -> list[Entry]:
    with open_trace_file(path) as connection:
        if verify:
            _verify(connection)
        where, values = ("1", []) if episode_id is None else ("episodes.id = ?", [episode_id])
        rows = select(
            connection,
            "SELECT episodes.*, status,"
            " (SELECT count(*) FROM calls WHERE calls.episode_id = episodes.id) AS calls"
            f" FROM episodes LEFT JOIN answers ON answers.episode_id = episodes.id WHERE {where}",
            *values,
        )
        return [
            Entry(path, calls=row.pop("calls"), status=row.pop("status"), episode=Episode(**row))
            for row in rows
        ]


def _verify(connection: sqlite3.Connection) -> None:
    (found,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    if found != "ok":
        raise sqlite3.DatabaseError(one_line(found))
    for column, table in JSON_COLUMNS.items():
        columns = connection.execute("SELECT name FROM pragma_table_info(?)", [table])
        if (column,) in columns.fetchall():  # an older format has fewer
            # Python has the last word: it reads an agent's NaN, which SQLite calls invalid.
            select(connection, f"SELECT {column} FROM {table} WHERE NOT json_valid({column})")


def _without_replaced(entries: list[Entry]) -> list[Entry]:
    def attempt(episode: Episode) -> tuple[object, ...]:
        task = (episode.domain, episode.task_id, episode.capability, episode.split)
        return (episode.run, *task, episode.trial)

    latest = {attempt(entry.episode): entry for entry in entries}
    return [
        entry
        for entry in entries
        if entry.finished or entry.episode.trial is None or latest[attempt(entry.episode)] is entry
    ]


def _load(connection: sqlite3.Connection, episode: Episode) -> Trace:
    def of_episode(columns: str, source: str, order: str = "NULL") -> list[dict[str, Any]]:
        sql = f"SELECT {columns} FROM {source} WHERE episode_id = ? ORDER BY {order}"
        return select(connection, sql, episode.id)

    # The answer is read first: on a live file, the calls that led to it are then all there.
    answers = of_episode("*", "answers")
    calls = of_episode("*", "calls", "position")
    lists = of_episode("tools", "offers JOIN tool_lists ON id = tool_list_id")
    return Trace(
        episode,
        tuple(Call(**row) for row in calls),
        Answer(**answers[0]) if answers else None,
        frozenset().union(*(row["tools"] for row in lists)) if lists else None,
    )


def select(connection: sqlite3.Connection, sql: str, *values: object) -> list[dict[str, Any]]:
    cursor = connection.execute(sql, values)
    names = [column[0] for column in cursor.description]
    return [
        {
            name: json.loads(value) if name in JSON_COLUMNS and value is not None else value
            for name, value in zip(names, row, strict=True)
        }
        for row in cursor
    ]


@contextmanager
def open_trace_file(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise TraceError(
            f"{path} does not exist. Give the folder that the server's --traces names."
        )
    try:
        with closing(_connect(path)) as connection:
            _check_format(connection, path)
            yield connection
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise TraceError(f"{path} is damaged ({error}). Restore it or move it away.") from error


def _connect(path: Path) -> sqlite3.Connection:
    uri = path.absolute().as_uri()
    if not path.with_name(path.name + LOG).exists():
        # The writer is gone, and "immutable" keeps SQLite from making a log.
        return sqlite3.connect(f"{uri}?immutable=1", uri=True)
    if path.with_name(f"{path.name}-shm").exists() or os.access(path.parent, os.W_OK):
        return sqlite3.connect(f"{uri}?mode=ro", uri=True)
    # A copy of a killed server's files, where the log's index cannot be made. So no one is writing,
    # and with no locks SQLite keeps the index in memory.
    connection = sqlite3.connect(f"{uri}?mode=ro&vfs=unix-none", uri=True)
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise TraceError(f"{path} is not a trace file written by vakra-mcp.")
    version = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise TraceError(
            f"{path} has trace format {version}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade vakra-mcp."
        )
