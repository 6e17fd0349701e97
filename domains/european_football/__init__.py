"""The built-in sample domain, compiled on first use from the sources in this folder."""

import errno
import hashlib
import sqlite3
from importlib.metadata import version
from pathlib import Path

from domains.pack import BUILT_IN, PACK_FILE, Pack
from vakra_common.errors import InputError
from vakra_common.files import cache_folder

__all__ = ["ensure_built"]

_SOURCES = Path(__file__).parent
_SOURCE_SUFFIXES = {".csv", ".jsonl", ".py", ".sql", ".yaml"}
_READ_ONLY = {errno.EACCES, errno.EPERM, errno.EROFS}


def ensure_built(folder: Path) -> Pack:
    """The built-in pack. A read-only folder serves the one it has, or else the cache does."""
    try:
        try:
            return _up_to_date(folder)
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
        return _whole_pack(folder) or _up_to_date(cache_folder() / BUILT_IN)
    except (OSError, sqlite3.OperationalError) as error:
        raise InputError(
            f"Cannot build {BUILT_IN} in {folder}: {error}. It needs a writable folder with free "
            "space, which --data chooses, and some room in the temporary one, which TMPDIR does."
        ) from error


def _up_to_date(folder: Path) -> Pack:
    wanted = _source_version()
    if pack := _whole_pack(folder, wanted):
        return pack

    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".build.lock"):
        if pack := _whole_pack(folder, wanted):  # built by another process while this one waited
            return pack

        from domains.european_football.build import build

        build(folder, wanted)
        return Pack(folder)


def _whole_pack(folder: Path, source_version: str | None = None) -> Pack | None:
    if not (folder / PACK_FILE).exists():
        return None
    pack = Pack(folder)  # one that is damaged, or from a newer release, is named and left alone
    has_database = pack.database_path is not None and pack.database_path.is_file()
    is_wanted = source_version in (None, pack.manifest.source_version)
    return pack if has_database and is_wanted else None


def _source_version() -> str:
    """The compiler counts as a source: a checkout changes without a new release number."""
    digest = hashlib.sha256()
    for folder in (_SOURCES, _SOURCES.with_name("compiler")):
        for path in sorted(folder.rglob("*")):
            if path.suffix in _SOURCE_SUFFIXES:
                digest.update(path.read_bytes())
    return f"{version('vakra-mcp')}+{digest.hexdigest()[:16]}"
