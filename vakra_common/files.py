"""Where our files go, how users' text files are read, and how ours are written whole."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from vakra_common.errors import InputError, warn

# With every code page to choose from, a file with one accent is often taken for another script.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "gb18030"),
)
_NON_LATIN_WORD = re.compile(rb"(?<![A-Za-z\xa1-\xff])[\xa1-\xff]{3,}(?![A-Za-z\xa1-\xff])")


def data_folder(given: Path | None = None) -> Path:
    folder = Path(given or os.environ.get("VAKRA_DATA") or user_data_path("vakra-mcp"))
    return folder.expanduser().resolve()


def traces_folder(given: Path | None = None) -> Path:
    return Path(given or os.environ.get("VAKRA_TRACES") or "traces").expanduser().resolve()


def cache_folder() -> Path:
    """For what can be rebuilt, when the data folder is read-only."""
    return user_cache_path("vakra-mcp")


def encoding_of(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:  # UTF-16 has zero bytes
        return "utf-8"

    import chardet  # slow to import

    found = chardet.detect(content, max_bytes=len(content) or 1, include_encodings=_ENCODINGS)
    # In a file of questions, English and SQL outweigh another script. So that is shown alone.
    if found["encoding"] == "Windows-1252" and (words := _NON_LATIN_WORD.findall(content)):
        found = chardet.detect(b" ".join(words), include_encodings=_ENCODINGS)
    # There is none for what starts like a binary format, as "BMW" does.
    return found["encoding"] or "utf-8"


@cache  # a file may be read twice, and one warning will do
def report_encoding(path: Path, encoding: str) -> None:
    if not encoding.lower().startswith(("ascii", "utf-8")):
        warn(f"{path} was read as {encoding}. If its text looks wrong, save it as UTF-8.")


def read_text(path: Path) -> str:
    """The whole file, with "\\n" for every line ending."""
    try:
        content = path.read_bytes()
        encoding = encoding_of(content)
        text = content.decode(encoding)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not text that can be read. Save it as UTF-8.") from error
    report_encoding(path, encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.parent / f".{uuid.uuid4().hex}.draft"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, pieces: Iterable[str], *, fix: str) -> None:
    """An earlier file stays as it was unless the new one is complete. `fix` ends the error."""
    try:
        with (
            draft_of(path) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
        ):
            file.writelines(pieces)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. {fix}") from error
