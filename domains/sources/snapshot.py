"""Write a source's tables to a SQLite file in the domain's folder, beside the earlier ones."""

import hashlib
import os
import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from domains.pack import PACK_FILE, Pack, kept_file
from domains.sources.engines import leave_out
from domains.sources.keys import find_keys
from domains.sources.tables import Progress, Source, SourceError, Table, quoted, unused
from vakra_common.errors import InputError, warn

SNAPSHOTS = "snapshots"
WAS_A_VIEW = "/* the rows of a view */"  # SQLite keeps a comment in a table's definition
_DESCRIPTIONS = "database_description"
# Rows wait in a temporary database until their keys are known.
_SETUP = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
ATTACH '' AS staged; PRAGMA staged.journal_mode = OFF;
"""


@dataclass(frozen=True)
class Snapshot:
    path: Path
    digest: str
    tables: list[Table]
    found_keys: list[str]  # a line for each table, if the source left them to be found


@contextmanager
def take_snapshot(source: Source, folder: Path, progress: Progress) -> Iterator[Snapshot]:
    """The file stays only if by the end a pack in `folder` refers to it."""
    draft = folder / SNAPSHOTS / "draft" / (re.sub(r'[\\/:*?"<>|]', "_", source.name) + ".sqlite")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".snapshot.lock"):
        try:
            shutil.rmtree(draft.parent, ignore_errors=True)  # left by a killed compile
            draft.parent.mkdir(parents=True)
            tables, found_keys = _write(source, draft, progress)
            with draft.open("rb+") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()[:16]
                os.fsync(file.fileno())
            path = folder / SNAPSHOTS / digest / draft.name
            path.parent.mkdir(exist_ok=True)
            if not path.exists():  # a server may have it open
                draft.replace(path)
            _copy_descriptions(source, path.parent / _DESCRIPTIONS)
            yield Snapshot(path, digest, tables, found_keys)
        finally:
            _remove_unused(folder)


def _write(source: Source, path: Path, progress: Progress) -> tuple[list[Table], list[str]]:
    _name(source.tables)
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(_SETUP)
            tables = [table for table in source.tables if _stage(connection, table, progress)]
            if not tables:
                raise InputError(f"{source.name} has no table that can be read. Check --db.")
            has_links = any(table.foreign_keys for table in tables)
            found_keys = [] if has_links else list(find_keys(connection, tables))
            for table in tables:
                _store(connection, table)
            connection.commit()
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot write the snapshot: {error}. It needs room for the data both in the data "
            "folder and in the temporary folder. Name others with --data and TMPDIR."
        ) from error
    return tables, found_keys


def _name(tables: list[Table]) -> None:
    """SQLite has one schema, so a name that several use goes to the table that it alone finds."""
    uses = Counter(table.name.lower() for table in tables)
    taken: list[str] = []
    for table in sorted(tables, key=lambda table: not table.is_visible):
        is_own = table.is_visible or uses[table.name.lower()] == 1
        name = table.name if is_own else f"{table.schema}_{table.name}"
        table.stored_as = unused(re.sub("(?i)^(?=sqlite_)", "_", name), taken)  # that is reserved
        taken.append(table.stored_as)
        if table.stored_as != table.name:
            full_name = f"{table.schema}.{table.name}".lstrip(".")
            warn(f"The table {full_name} is {table.stored_as} in the snapshot.")


def _stage(connection: sqlite3.Connection, table: Table, progress: Progress) -> bool:
    name = quoted("staged", table.stored_as)
    connection.execute(f"CREATE TABLE {name} ({', '.join(map(quoted, table.columns))})")
    insert, done = f"INSERT INTO {name} VALUES ({', '.join('?' * len(table.columns))})", 0
    try:
        with progress(f"Copying {table.name}", table.size) as show, closing(table.read()) as rows:
            for batch in rows:
                connection.executemany(insert, batch)
                done += len(batch)
                show(done / max(done, table.size))
    except SourceError as error:
        if not table.is_view:
            raise InputError(f"Cannot read {table.name}: {error}.") from None
        leave_out(f"{table.schema}.{table.name}", error)
        return False
    table.size = done
    return True


def _store(connection: sqlite3.Connection, table: Table) -> None:
    def listed(columns: tuple[str, ...]) -> str:
        return f"({', '.join(map(quoted, columns))})"

    name, staged = quoted(table.stored_as), quoted("staged", table.stored_as)
    parts = [f"{quoted(column)} {type}" for column, type in table.columns.items()]
    parts += [f"PRIMARY KEY {listed(table.key)}"] if table.key else []
    parts += (f"UNIQUE {listed(columns)}" for columns in table.unique)
    parts += (
        f"FOREIGN KEY {listed(key.columns)}"
        f" REFERENCES {quoted(key.parent.stored_as)} {listed(key.parent_columns)}"
        for key in table.foreign_keys
    )
    mark = WAS_A_VIEW if table.is_view else ""
    connection.execute(f"CREATE TABLE main.{name} ({mark}{', '.join(parts)})")
    try:
        connection.execute(f"INSERT INTO main.{name} SELECT * FROM {staged}")
    except sqlite3.IntegrityError as error:
        raise InputError(
            f"A key of {table.name} does not hold in SQLite ({error}), as when its decimals have "
            "over 15 digits. Export the data with that column as text, and compile that."
        ) from error
    for columns in dict.fromkeys(key.columns for key in table.foreign_keys):
        if table.key[: len(columns)] != columns:
            index = quoted(f"{table.stored_as} by {listed(columns)}")
            connection.execute(f"CREATE INDEX main.{index} ON {name} {listed(columns)}")


def _copy_descriptions(source: Source, target: Path) -> None:
    """The compiler looks for them beside its database."""
    shutil.rmtree(target, ignore_errors=True)
    for file in (source.folder / _DESCRIPTIONS).glob("*.csv") if source.folder else ():
        target.mkdir(exist_ok=True)
        shutil.copyfile(file, target / file.name)


def _remove_unused(folder: Path) -> None:
    with suppress(InputError):  # a pack that cannot be read may need any of them
        files = [*folder.glob(PACK_FILE), *folder.glob(kept_file("*"))]
        used = {Pack(folder, file.name).manifest.snapshot for file in files}
        for snapshot in (folder / SNAPSHOTS).glob("*"):
            if snapshot.name not in used:
                shutil.rmtree(snapshot, ignore_errors=True)
