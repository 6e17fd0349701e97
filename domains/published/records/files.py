"""Find the benchmark's record files in a file, a folder or a zip, and read their objects."""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from domains.published.records.json_stream import read_values
from vakra_common.errors import InputError

OnProblem = Callable[[str], None]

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


def read_objects(file: RecordFile, on_problem: OnProblem) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each JSON object in a file, with its place."""
    number = 0
    try:
        with file.open() as stream:
            for line, value, fault in read_values(stream, file.path):
                for record in _unwrap(value):
                    number += 1
                    place = f"{file.path}, record {number} (line {line})"
                    if isinstance(record, dict):
                        yield place, record
                    else:
                        on_problem(f"{place}: {fault or 'it is not a JSON object'}.")
    except UnicodeError:
        on_problem(f"{file.path} is not text in one encoding. Save it as UTF-8.")
    # zipfile raises RuntimeError for a password or an unknown compression.
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        on_problem(f"Cannot read {file.path}: {error}.")


def _unwrap(value: Any) -> list[Any]:
    """Some tools save a suite: an object around the list of records."""
    if not isinstance(value, dict):
        return [value]
    if "test_cases" in value:
        return as_list(value["test_cases"])
    lists = [part for part in value.values() if isinstance(part, list)]
    is_suite = "uuid" not in value and len(lists) == 1
    has_records = is_suite and any(isinstance(x, dict) and "uuid" in x for x in lists[0])
    return lists[0] if has_records else [value]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
