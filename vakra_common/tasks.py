"""What names a task, and how `--tasks` and `--shard` choose among tasks."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.files import read_text

_FILE_NAME = re.compile(r"[^,]+\.(txt|csv|json)", re.IGNORECASE)
_ID_COLUMNS = ("task_id", "task_ids", "taskid", "uuid", "id", "ids", "task", "tasks")  # best first

RUNNER = "vakra-run"  # its name as an MCP client, which each episode records


class TaskKey(NamedTuple):
    """The published benchmark reuses ids across domains, capabilities and splits."""

    domain: str
    id: str
    capability: int
    split: str | None


class Shard(NamedTuple):
    """Part `number`, from 1, of `parts`."""

    number: int = 1
    parts: int = 1

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(
                f"--shard {shorten(text)!r} is not I/N with I from 1 to N. Write it like 2/8."
            )
        return cls(int(match[1]), int(match[2]))


def selected_names(selection: str) -> list[str]:
    """The splits and ids in a selection: a comma-separated list, or a file that holds one."""
    # Not pathlib, which raises for a list too long to be a file name, or for an unknown "~name".
    path = os.path.expanduser(selection)  # noqa: PTH111
    is_file = os.path.isfile(path) or _FILE_NAME.fullmatch(path)  # noqa: PTH113
    text = _names_in(Path(path)) if is_file else selection
    names = re.findall(r"""[^\s,;"'\[\]]+""", text)
    if not names:
        raise InputError(
            f"--tasks {selection!r} names no task. Give a split, ids or a file of ids."
        )
    return list(dict.fromkeys(names))


def _names_in(path: Path) -> str:
    """A file's text without its comments. Of a table with a header, only the column of ids."""
    from vakra_common.record_files import table_records  # imports YAML, which a start does not need

    text = re.sub(r"(?m)^[ \t]*#(?![,;\t]).*$", "", read_text(path))  # "#," heads a column
    records = table_records(text, _ID_COLUMNS, fewest_columns=2)
    records = records or table_records(text, _ID_COLUMNS, fewest_columns=1)
    if records is None:
        return text
    ids = []
    for place, record in records:
        if isinstance(record, ValueError):
            raise InputError(f"{path}, {place}: {record}")
        ids.append(next((record[column] for column in _ID_COLUMNS if column in record), ""))
    return " ".join(ids)


def select_tasks(keys: Sequence[TaskKey], selection: str | None) -> list[TaskKey]:
    """The tasks that a selection names, in their own order. Every name must match something."""
    if selection is None:
        return list(keys)
    names = selected_names(selection)
    known = {key.id for key in keys} | {key.split for key in keys if key.split}
    for name in names:
        if name not in known:
            no_splits = "" if any(key.split for key in keys) else "These tasks have no splits. "
            raise InputError(
                f"--tasks: {shorten(name)!r} is not a task, a split or a file. "
                f"{no_splits}{did_you_mean(name, known)}".strip()
            )
    wanted = set(names)
    return [key for key in keys if key.id in wanted or key.split in wanted]
