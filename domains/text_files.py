"""Read the text files that users bring, however they were saved, and write ours whole."""

import codecs
import uuid
from collections.abc import Iterable
from pathlib import Path

from domains.errors import InputError

_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's, so it comes first
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def detect_encoding(start: bytes) -> str:
    """Name the encoding of a file from its first bytes: Unicode, or else what Windows writes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if b"\0" in start[:2]:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    try:
        codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"


def read_text(path: Path) -> str:
    """The whole file, with "\\n" for every line ending."""
    try:
        raw = path.read_bytes()
        text = raw.decode(detect_encoding(raw))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not text that can be read. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_whole(path: Path, pieces: Iterable[str], *, fix: str) -> None:
    """An earlier file stays as it was unless the new one is complete. `fix` ends the error."""
    draft = path.parent / f".{uuid.uuid4().hex}.draft"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("w", encoding="utf-8", errors="backslashreplace") as file:
                file.writelines(pieces)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. {fix}") from error
