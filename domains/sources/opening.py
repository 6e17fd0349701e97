"""Tell what `--db` names, and open it."""

import re
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from domains.sources.csv_files import csv_table
from domains.sources.tables import Progress, Source
from vakra_common.errors import InputError, shorten, warn

_TEXT, _PARQUET = (".csv", ".tsv"), (".parquet", ".pq")
_UNREAD = (".xlsx", ".xls", ".ods", ".gz", ".zip")


def is_address(db: str) -> bool:
    """If so it may hold a password, so it must never be shown as a path would be."""
    return bool(re.search(r"(?i)://|password\s*=|:.*@", db)) and not Path(db).exists()


def is_source(db: str, besides: Collection[Path] = ()) -> bool:
    """Whether it needs a snapshot. `besides` are files, such as the questions, that are no data."""
    return is_address(db) or _is_duckdb(Path(db)) or bool(_table_files(Path(db), besides))


def open_source(
    db: str, besides: Collection[Path], progress: Progress
) -> AbstractContextManager[Source]:
    if is_address(db):
        scheme = re.match(r"(?i)postgres(ql)?(\+\w+)?://", db)  # SQLAlchemy adds its driver
        if not scheme:
            raise InputError(
                "The only address that --db takes is postgresql://USER@HOST:PORT/DATABASE. Give a "
                "file by its path, and export any other database as CSV or Parquet files."
            )
        with _extra("PostgreSQL"):
            from domains.sources.postgres import open_postgres
        return open_postgres(f"postgresql://{db[scheme.end() :]}")
    if _is_duckdb(Path(db)):
        with _extra("DuckDB"):
            from domains.sources.duck import open_duckdb
        return open_duckdb(Path(db))
    return _open_files(Path(db), besides, progress)


@contextmanager
def _extra(what: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        message = f"Reading {what} needs an extra. In the clone, run: pip install '.[sources]'"
        raise InputError(message) from None


def _is_duckdb(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _table_files(path: Path, besides: Collection[Path]) -> dict[Path, list[Path]]:
    """Each file that is a table, or folder of Parquet files that is one, with its files."""
    skipped = {file.resolve() for file in besides}
    tables = {}
    for entry in sorted(path.iterdir()) if path.is_dir() else [path]:
        if entry.name.startswith((".", "~$")) or entry.resolve() in skipped:
            continue
        if entry.is_file() and entry.suffix.lower() in _TEXT + _PARQUET:
            tables[entry] = [entry]
        elif parts := _parts(entry):
            tables[entry] = parts
    return tables


def _parts(folder: Path) -> list[Path]:
    """As Spark, pandas and DuckDB write them: in the folder, or in subfolders like year=2024."""
    deeper = (part for inner in folder.glob("*=*") for part in _parts(inner))
    return sorted([*folder.glob("[!.]*.parquet"), *deeper])


@contextmanager
def _open_files(path: Path, besides: Collection[Path], progress: Progress) -> Iterator[Source]:
    folder = path if path.is_dir() else path.parent
    others = (file for file in path.glob("[!.~]*") if file.suffix.lower() in _UNREAD)
    if unread := sorted(f.name for f in others if not any(map(f.samefile, besides))):
        warn(f"Only CSV and Parquet are read. Left out of {path}: {shorten(', '.join(unread))}")
    with ExitStack() as stack:
        tables, engine = [], None
        for entry, files in _table_files(path, besides).items():
            if entry.is_file() and entry.suffix.lower() in _TEXT:
                tables.append(csv_table(entry, progress))
                continue
            with _extra("Parquet"):
                from domains.sources.duck import connect, parquet_table
            engine = engine or stack.enter_context(connect())
            tables.append(parquet_table(engine, entry, files))
        yield Source(path.resolve().stem, tables, folder=folder)
