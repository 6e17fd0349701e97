"""The trace file's format. Rows are only ever added, so a later copy holds an earlier one."""

from contextlib import closing
from pathlib import Path

APPLICATION_ID = 0x564B5431  # "VKT1"
FORMAT_VERSION = 2  # format 1 lacks episodes.repair, calls.traceparent and answers.messages
SUFFIX = ".sqlite"
JSON_COLUMNS = {
    "repair": "episodes",
    "arguments": "calls",
    "answer": "answers",
    "usage": "answers",
    "messages": "answers",
    "tools": "tool_lists",
}
NULLABLE_JSON_COLUMNS = {"repair"}  # the others hold JSON's own null

_TABLES = """
CREATE TABLE episodes (
    id TEXT PRIMARY KEY, run TEXT NOT NULL, domain TEXT NOT NULL, pack_fingerprint TEXT NOT NULL,
    task_id TEXT, capability INTEGER, split TEXT, trial INTEGER,
    policy TEXT, policy_mode TEXT NOT NULL, client TEXT, started_at TEXT NOT NULL, repair TEXT
);
CREATE TABLE calls (
    episode_id TEXT NOT NULL REFERENCES episodes (id), position INTEGER NOT NULL,
    tool TEXT NOT NULL, family TEXT, arguments TEXT NOT NULL, response TEXT NOT NULL,
    error TEXT, violation TEXT, started_at TEXT NOT NULL, duration_ms REAL NOT NULL,
    traceparent TEXT,
    PRIMARY KEY (episode_id, position)
);
CREATE TABLE answers (
    episode_id TEXT PRIMARY KEY REFERENCES episodes (id), answer TEXT NOT NULL,
    status TEXT NOT NULL, error TEXT, usage TEXT NOT NULL, submitted_at TEXT NOT NULL,
    messages TEXT NOT NULL
);
CREATE TABLE tool_lists (id TEXT PRIMARY KEY, tools TEXT NOT NULL);
CREATE TABLE offers (
    episode_id TEXT NOT NULL REFERENCES episodes (id),
    tool_list_id TEXT NOT NULL REFERENCES tool_lists (id),
    PRIMARY KEY (episode_id, tool_list_id)
);
"""


def create_trace_file(path: Path) -> None:
    """Make an empty trace file under another name first, so no reader sees it half made."""
    from sqlite_utils import Database

    draft = path.with_suffix(".draft")
    try:
        with closing(Database(draft)) as database:
            database.executescript(
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
                f"PRAGMA synchronous = OFF; {_TABLES}"
            )
            database.enable_wal()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
