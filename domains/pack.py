"""Read a pack: one SQLite file that holds a domain's tools, universes, documents and tasks."""

import re
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from domains.errors import NewerFormat
from domains.model import Document, Endpoint, Gold, Manifest, Record, Task, Universe
from vakra_common.errors import InputError, did_you_mean, shorten
from vakra_common.files import data_folder
from vakra_common.tasks import TaskKey

BUILT_IN = "european_football"
DOMAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}")
PACK_FILE = "pack.sqlite"
APPLICATION_ID = 0x564B5031  # "VKP1"
FORMAT_VERSION = 1

R = TypeVar("R", bound=Record)


def pack_folder(name: str, data: Path | None = None) -> Path:
    if not DOMAIN_NAME.fullmatch(name) or name == "all":
        raise InputError(
            f"{shorten(name)!r} cannot name a domain. Use up to 48 letters, digits, '_' and '-', "
            "starting with a letter or digit, and not the word 'all'."
        )
    return data_folder(data) / name


def narrow_keys(
    keys: Iterable[TaskKey], capability: int | None = None, split: str | None = None
) -> list[TaskKey]:
    return [k for k in keys if capability in (None, k.capability) and split in (None, k.split)]


def find_task_key(
    keys: Sequence[TaskKey], id: str, capability: int | None, split: str | None, *, holder: str
) -> TaskKey:
    """The one key that matches. `holder` starts the error, as "This server" does."""
    same_id = [key for key in keys if key.id == id]
    if not same_id:
        hint = did_you_mean(id, (key.id for key in keys))
        raise InputError(f"{holder} has no task {shorten(id)!r}. {hint}".strip())
    found = narrow_keys(same_id, capability, split)
    if len(found) != 1:
        places = " and ".join(f"capability {k.capability}, split {k.split}" for k in same_id)
        raise InputError(f"Task {id!r} is in {places}. Set capability and split to one of them.")
    return found[0]


def kept_file(fingerprint: str) -> str:
    """What a pack is called once it has been replaced. Traces made on it still need it."""
    return f"replaced-{fingerprint}.sqlite"


class Pack:
    """Records are read on demand, so a large pack costs no memory. Safe to share between threads.

    The file stays open: replacing the pack on disk does not change what a running server sees.
    """

    def __init__(
        self, folder: Path, file: str = PACK_FILE, successor: "Pack | None" = None
    ) -> None:
        self._successor = successor
        self.folder = folder.resolve()
        self.path = self.folder / file
        self._lock = threading.Lock()
        uri = f"{self.path.as_uri()}?immutable=1"
        try:
            self._connection = sqlite3.connect(uri, uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._damaged(error) from error
        weakref.finalize(self, self._connection.close)
        self._check_format()
        self._rows("PRAGMA cache_size = -256")
        manifests = self._rows("SELECT record, fingerprint FROM manifest")
        if not manifests:
            raise self._damaged("it has no manifest")
        self.manifest = self._parse(Manifest, manifests[0][0])
        self.fingerprint: str = manifests[0][1]

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def published(self) -> bool:
        return self.manifest.dialect == "published"

    @property
    def database_path(self) -> Path | None:
        """A replaced pack whose database has moved finds it where its successor does."""
        path = self.folder / self.manifest.database if self.manifest.database else None
        has_moved = not (path and path.is_file())
        return self._successor.database_path if self._successor and has_moved else path

    def version(self, fingerprint: str | None) -> "Pack":
        """The replaced pack with this fingerprint if it was kept, or else this one."""
        if not fingerprint or fingerprint == self.fingerprint or not fingerprint.isalnum():
            return self
        file = kept_file(fingerprint)
        return Pack(self.folder, file, self) if (self.folder / file).is_file() else self

    @cached_property
    def endpoints(self) -> tuple[Endpoint, ...]:
        rows = self._rows("SELECT record FROM endpoints ORDER BY rowid")
        return tuple(self._parse(Endpoint, record) for (record,) in rows)

    def universe_ids(self) -> list[str]:
        return [id for (id,) in self._rows("SELECT id FROM universes ORDER BY rowid")]

    def universe(self, id: str | None = None) -> Universe | None:
        """The universe with this id, or with no id the first."""
        if id is None:
            rows = self._rows("SELECT record FROM universes ORDER BY rowid LIMIT 1")
        else:
            rows = self._rows("SELECT record FROM universes WHERE id = ?", id)
        return self._parse(Universe, rows[0][0]) if rows else None

    def documents(self) -> Iterator[Document]:
        for (rowid,) in self._rows("SELECT rowid FROM documents ORDER BY rowid"):
            [(record,)] = self._rows("SELECT record FROM documents WHERE rowid = ?", rowid)
            yield self._parse(Document, record)

    def count(self, table: str) -> int:
        """How many "endpoints", "universes", "documents" or "tasks" there are."""
        return int(self._rows(f"SELECT count(*) FROM {table}")[0][0])

    def task_keys(self, capability: int | None = None) -> list[TaskKey]:
        rows = self._rows(
            "SELECT id, capability, split FROM tasks"
            " WHERE capability = coalesce(?, capability) ORDER BY rowid",
            capability,
        )
        return [TaskKey(self.name, *row) for row in rows]

    def find_task(self, id: str, capability: int | None = None, split: str | None = None) -> Task:
        """The one task that matches. The published benchmark reuses ids across capabilities."""
        rows = self._rows("SELECT id, capability, split FROM tasks WHERE id = ?", id)
        keys = [TaskKey(self.name, *row) for row in rows] or self.task_keys(capability)
        return self.task(find_task_key(keys, id, capability, split, holder=f"Domain {self.name!r}"))

    def task(self, key: TaskKey) -> Task:
        return self._parse(Task, self._task_column("record", key))

    def gold(self, task: Task | TaskKey) -> Gold | None:
        record = self._task_column("gold", task)
        return None if record is None else self._parse(Gold, record)

    def _task_column(self, column: str, task: Task | TaskKey) -> Any:
        sql = f"SELECT {column} FROM tasks WHERE id = ? AND capability = ? AND split IS ?"
        rows = self._rows(sql, task.id, task.capability, task.split)
        if not rows:
            raise InputError(f"Domain {self.name!r} has no task {shorten(task.id)!r}.")
        return rows[0][0]

    def _check_format(self) -> None:
        if self._rows("PRAGMA application_id")[0][0] != APPLICATION_ID:
            raise self._damaged("it is not a pack")
        version = self._rows("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise NewerFormat(
                f"{self.path} has pack format {version}, and this release reads "
                f"up to {FORMAT_VERSION}. Upgrade vakra-mcp."
            )

    def _rows(self, sql: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._connection.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise self._damaged(error) from error

    def _parse(self, model: type[R], record: str) -> R:
        try:
            return model.model_validate_json(record)
        except ValidationError as error:
            raise self._damaged(f"a {model.__name__.lower()} is malformed") from error

    def _damaged(self, cause: object) -> InputError:
        return InputError(
            f"Cannot read {self.path}: {cause}. "
            "Compile or import the domain again, or delete that folder."
        )
