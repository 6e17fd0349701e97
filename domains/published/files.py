"""Find the benchmark's record files in a file, a folder or a zip, and say what each one is."""

import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from vakra_common.errors import InputError

INDEX_FOLDER = "indexed_documents"
CAPABILITY_FOLDERS = {
    1: "capability_1_bi_apis",
    2: "capability_2_dashboard_apis",
    3: "capability_3_multihop_reasoning",
    4: "capability_4_multiturn",
}

_CAPABILITY = re.compile(r"capability_([1-4])(?!\d)", re.IGNORECASE)
_SPLITS = ("train", "dev", "validation", "test")
_SUFFIXES = (".json", ".jsonl")


@dataclass(frozen=True)
class RecordFile:
    path: Path  # inside an archive: the archive's path, then the member's
    archive: Path | None = None
    member: str = ""

    @property
    def capability(self) -> int | None:
        part = self._capability_part
        found = part and _CAPABILITY.search(part.name)
        return int(found[1]) if found else None

    @property
    def root(self) -> Path:
        """The folder that holds this file's capability folder, or else this file."""
        return (self._capability_part or self.path).parent

    @property
    def split(self) -> str | None:
        name = self.root.name.lower().removesuffix(".zip")
        return name if name in _SPLITS else None

    @property
    def is_input(self) -> bool:
        return self.path.parent.name in ("input", "inputs") or self.path.stem == "input"

    @property
    def is_tool_log(self) -> bool:
        return self.path.stem.endswith("_tools")

    @property
    def domain(self) -> str | None:
        """By the file's name. A record's own word for it comes first."""
        name = re.sub(r"_(tools|test_cases)$", "", self.path.stem)
        return None if name in ("input", "output") else name

    @property
    def _capability_part(self) -> Path | None:
        parts = (self.path, *self.path.parents)
        return next((part for part in parts if _CAPABILITY.search(part.name)), None)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.archive is None:
            with self.path.open("rb") as file:
                yield file
        else:
            with zipfile.ZipFile(self.archive) as archive, archive.open(self.member) as file:
                yield file


def find_files(path: Path) -> list[RecordFile]:
    """In name order. Where there are capability folders, files outside them are left out."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100 (a link's own name matters)
    if path.is_dir():
        files = [RecordFile(found) for found in _walk(path)]
    elif not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    elif path.suffix.lower() == ".zip":
        files = _members(path)
    else:
        return [RecordFile(path)]
    files = [file for file in files if file.path.suffix.lower() in _SUFFIXES]
    in_folders = [file for file in files if file.capability]
    return sorted(in_folders or files, key=lambda file: file.path)


def _walk(folder: Path) -> Iterator[Path]:
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_content, folders))
        yield from (Path(parent, name) for name in names if _is_content(name))


def _members(path: Path) -> list[RecordFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {name: re.split(r"[/\\]", name) for name in archive.namelist()}
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is not a whole zip file. Download or pack it again.") from error
    return [
        RecordFile(path.joinpath(*parts), path, name)
        for name, parts in members.items()
        if all(map(_is_content, parts))
    ]


def _is_content(name: str) -> bool:
    return name != "__MACOSX" and (name == "." or not name.startswith("."))
