"""Tell the other servers on a traces folder which tasks are being worked on.

A claim is a lock on one byte of an empty file. So any number of claims take one descriptor, and the
system drops them when their server dies.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

_PRESENT = 0  # the byte that every server with the file open shares

if sys.platform == "win32":
    import msvcrt

    def _lock(file: int, byte: int, *, held: bool = True) -> None:
        os.lseek(file, byte, os.SEEK_SET)
        msvcrt.locking(file, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)

    def _join(path: Path) -> int:
        return os.open(path, os.O_RDWR | os.O_CREAT)

    def _leave(file: int, path: Path) -> None:
        os.close(file)
        with suppress(OSError):  # another server has it open
            path.unlink()

else:
    import fcntl

    def _lock(file: int, byte: int, *, held: bool = True) -> None:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN, 1, byte)

    def _join(path: Path) -> int:
        while True:
            file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
            fcntl.lockf(file, fcntl.LOCK_SH, 1, _PRESENT)
            if os.fstat(file).st_nlink:  # or else the last server has just removed it
                return file
            os.close(file)

    def _leave(file: int, path: Path) -> None:
        with suppress(OSError):  # another server is present
            _lock(file, _PRESENT)
            path.unlink()
        os.close(file)


class Claims:
    """The file appears with the first claim, and the last server removes it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: int | None = None

    def claim(self, what: object) -> bool:
        """False if another server has claimed it."""
        if self._file is None:
            self._file = _join(self._path)
        try:
            _lock(self._file, _byte_of(what))
        except (BlockingIOError, PermissionError):
            return False
        return True

    def drop(self, what: object) -> None:
        if self._file is not None:
            with suppress(PermissionError):  # Windows, when the claim was another server's
                _lock(self._file, _byte_of(what), held=False)

    def close(self) -> None:
        if self._file is not None:
            _leave(self._file, self._path)
            self._file = None


def _byte_of(what: object) -> int:
    return 1 + int.from_bytes(hashlib.sha256(ascii(what).encode()).digest()[:7])
