"""Rulings on disk, one file each, so that threads and processes need no lock."""

import hashlib
import json
import tempfile
from pathlib import Path

from evaluator.judge.ruling import Ruling, read_ruling
from vakra_common.errors import InputError


def key_of(*inputs: str) -> str:
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str) -> Ruling | None:
        """A damaged entry is a miss, and is then written afresh."""
        try:
            return read_ruling((self._folder / f"{key}.json").read_text("ascii"))
        except (OSError, UnicodeDecodeError):
            return None

    def put(self, key: str, ruling: Ruling) -> None:
        entry = {"reason": ruling.reason, "verdict": "yes" if ruling.holds else "no"}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, delete=False) as file:
                json.dump(entry, file)
            Path(file.name).replace(self._folder / f"{key}.json")
        except OSError as error:
            raise InputError(
                f"The judge's cache {self._folder} cannot be written: {error.strerror}. "
                "Set VAKRA_JUDGE_CACHE to a writable folder."
            ) from error
