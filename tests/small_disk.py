"""Run Python with a real file system that fills up, which no other process sees."""

import os
import shutil
import subprocess
import sys

import pytest

_UNSHARE = ["unshare", "--map-root-user", "--mount"]
_MOUNT_THEN_RUN = 'mount -t tmpfs -o "size=$1k" tmpfs "$2" && shift 2 && exec "$@"'


def on_small_disk(folder, kilobytes, *arguments, **variables):
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"]).returncode:
        pytest.skip("needs Linux's user namespaces, to mount a small disk")
    folder.mkdir()
    command = [*_UNSHARE, "sh", "-c", _MOUNT_THEN_RUN, "sh", kilobytes, folder]
    return subprocess.run(
        [str(word) for word in (*command, sys.executable, *arguments)],
        env=os.environ | {name: str(value) for name, value in variables.items()},
        input="",
        capture_output=True,
        text=True,
    )
