"""Write a pack whole or not at all."""

import hashlib
import os
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from domains.errors import NewerFormat
from domains.model import Document, Endpoint, Gold, Manifest, Record, Task, Universe
from domains.pack import APPLICATION_ID, FORMAT_VERSION, PACK_FILE, Pack, kept_file
from vakra_common.errors import InputError
from vakra_common.files import draft_of

_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE manifest (record TEXT NOT NULL, fingerprint TEXT NOT NULL);
CREATE TABLE endpoints (name TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
CREATE TABLE universes (id TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
CREATE TABLE documents (id TEXT NOT NULL UNIQUE, record TEXT NOT NULL);
CREATE TABLE tasks (
    id TEXT NOT NULL, capability INTEGER NOT NULL, split TEXT, record TEXT NOT NULL, gold TEXT
);
CREATE UNIQUE INDEX tasks_by_key ON tasks (id, capability, coalesce(split, ''));
"""

# Paths differ between machines and must not make equal packs look different.
_NOT_CONTENT = {"database", "index", "source_version"}


def write_pack(
    folder: Path,
    manifest: Manifest,
    *,
    endpoints: Iterable[Endpoint] = (),
    tasks: Iterable[tuple[Task, Gold | None]] = (),
    universes: Iterable[Universe] = (),
    documents: Iterable[Document] = (),
    chosen_with: str = "--data",
) -> Pack:
    """Stream the records to a draft, in the order of the arguments, then swap it in at once."""
    digest = hashlib.sha256(manifest.model_dump_json(exclude=_NOT_CONTENT).encode())

    def dump(record: Record | None) -> str | None:
        if record is None:
            return None
        text = record.model_dump_json()
        digest.update(text.encode())
        return text

    rows = {
        "endpoints VALUES (?, ?)": ((e.name, dump(e)) for e in endpoints),
        "tasks VALUES (?, ?, ?, ?, ?)": (
            (task.id, task.capability, task.split, dump(task), dump(gold)) for task, gold in tasks
        ),
        "universes VALUES (?, ?)": ((u.id, dump(u)) for u in universes),
        "documents VALUES (?, ?)": ((d.id, dump(d)) for d in documents),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".write.lock"):
            for stale in folder.glob("*.draft"):  # left by a killed writer
                stale.unlink()
            with draft_of(folder / PACK_FILE) as draft:
                with closing(sqlite3.connect(draft)) as connection:
                    connection.executescript(_SCHEMA)
                    for target, values in rows.items():
                        connection.executemany(f"INSERT INTO {target}", values)
                    fingerprint = digest.hexdigest()[:16]
                    connection.execute(
                        "INSERT INTO manifest VALUES (?, ?)",
                        (manifest.model_dump_json(), fingerprint),
                    )
                    connection.commit()
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())
                _keep_current(folder, unless=fingerprint)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot write the pack in {folder}: {error}. "
            f"Free some space, or choose another folder with {chosen_with}."
        ) from error
    return Pack(folder)


def _keep_current(folder: Path, *, unless: str) -> None:
    try:
        current = Pack(folder)
    except NewerFormat:
        raise
    except InputError:
        return  # none yet, or none that a trace could be replayed on
    kept = folder / kept_file(current.fingerprint)
    if current.fingerprint != unless and not kept.exists():
        with draft_of(kept) as draft:
            shutil.copyfile(current.path, draft)
