"""One folder for the temporary files of a command and its workers, so that none is left behind."""

import multiprocessing
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

FREE_TEMP = "Free some space in the temporary folder, or name another with TMPDIR."


@contextmanager
def scratch_folder() -> Iterator[None]:
    """Inside, `tempfile` uses the folder, here and in new processes. SIGTERM removes it too."""
    with ExitStack() as undo:
        with suppress(OSError):  # temp is full or read-only, and not every command needs it
            folder = tempfile.mkdtemp(prefix="vakra-")
            undo.callback(shutil.rmtree, folder, ignore_errors=True)
            undo.callback(_use, tempfile.tempdir, os.environ.get("TMPDIR"))
            _use(folder, folder)

        def stop(*_: object) -> None:
            # It cannot raise: SQLite swallows an exception that comes during a query.
            for worker in multiprocessing.active_children():
                worker.kill()
                worker.join()
            undo.close()
            signal.raise_signal(signal.SIGTERM)

        undo.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, stop))
        yield


def _use(folder: str | None, variable: str | None) -> None:
    tempfile.tempdir = folder
    os.environ.pop("TMPDIR", None)
    os.environ.update({} if variable is None else {"TMPDIR": variable})
