"""A pack's vector index. Chroma writes even when it reads, so the index is a cache, not content."""

import hashlib
import os
import shutil
import threading
import uuid
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from chromadb.errors import ChromaError
from filelock import FileLock

from domains.embedding import Vectors, embed
from domains.pack import Pack
from vakra_common.errors import InputError
from vakra_common.files import cache_folder, draft_of

_COLLECTION = "documents"
_COMPLETE = "complete"  # written last; it names the folder of the store
_BATCH = 32
# A wide search keeps the approximate index close to an exact one.
_HNSW: Any = {"hnsw": {"ef_construction": 200, "ef_search": 200, "num_threads": 1}}
_clients_lock = threading.RLock()  # Chroma's list of open clients is not safe between threads


def open_store(folder: Path) -> ClientAPI:
    # Chroma would otherwise take settings from a .env file in the working folder.
    settings = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
    with _clients_lock:
        return chromadb.PersistentClient(folder, settings)


def _close_store(store: Any) -> None:
    with _clients_lock:
        store.close()


class Index:
    """It embeds the pack's documents whenever it finds no index. Safe to share between threads."""

    def __init__(self, pack: Pack, on_progress: Callable[[int], None] = lambda done: None) -> None:
        self._pack = pack
        ready = pack.manifest.index
        self._folder = pack.folder / ready if ready else _cache_location(pack)
        self._store: _Store | None = None
        self._opening = threading.Lock()
        with self._as_input_errors():
            self._open(on_progress)

    def search(self, collection: str, question: str, count: int) -> list[dict[str, Any]]:
        """The nearest passages, nearest first. Equal distances go by id, so the order is stable."""
        vectors = embed([question], self._pack.manifest.embedding_model)
        name = collection if self._pack.manifest.index else _COLLECTION
        with self._as_input_errors():
            store = self._open()
            try:
                return store.nearest(name, vectors, count)
            except ChromaError:
                if store.folder == self._whole_store():
                    raise
            return self._open().nearest(name, vectors, count)  # it was deleted during the search

    def _open(self, on_progress: Callable[[int], None] = lambda done: None) -> "_Store":
        with self._opening:
            folder = self._whole_store()
            if self._store is None or self._store.folder != folder:
                self._store = None
                self._store = _Store(folder or self._build(on_progress))
            return self._store

    def _whole_store(self) -> Path | None:
        """Each build has its own folder, since Chroma remembers a deleted store by its path."""
        try:
            name = "" if self._pack.manifest.index else (self._folder / _COMPLETE).read_text()
        except FileNotFoundError:
            return None
        return self._folder / name if (self._folder / name / "chroma.sqlite3").exists() else None

    def _build(self, on_progress: Callable[[int], None]) -> Path:
        if self._pack.manifest.index:
            raise InputError(
                f"The vector index is missing at {self._folder}. "
                f"Get it with 'vakra-domains import {self._pack.name} --index'."
            )
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder.with_suffix(".lock")):
            if folder := self._whole_store():  # built by another process while this one waited
                return folder
            shutil.rmtree(self._folder, ignore_errors=True)  # what a killed build left
            folder = self._folder / uuid.uuid4().hex[:8]
            try:
                self._embed_documents(folder, on_progress)
                with draft_of(self._folder / _COMPLETE) as draft:
                    draft.write_text(folder.name)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)  # it may be what fills the disk
                raise
            return folder

    def _embed_documents(self, folder: Path, on_progress: Callable[[int], None]) -> None:
        store: Any = open_store(folder)
        try:
            collection = store.create_collection(
                _COLLECTION, configuration=_HNSW, embedding_function=None
            )
            documents = self._pack.documents()
            while batch := list(islice(documents, _BATCH)):
                texts = [document.text for document in batch]
                collection.add(
                    ids=[document.id for document in batch],
                    documents=texts,
                    embeddings=embed(texts, self._pack.manifest.embedding_model),
                    metadatas=[document.metadata or None for document in batch],
                )
                on_progress(len(batch))
        finally:
            _close_store(store)

    @contextmanager
    def _as_input_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ChromaError) as error:
            raise InputError(
                f"Cannot use the vector index in {self._folder}: {error}. "
                "Chroma needs that folder whole, writable and with free space, even to search it."
            ) from error


class _Store:
    """An open Chroma store. It is closed once no search refers to it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._client: Any = open_store(folder)
        weakref.finalize(self, _close_store, self._client)

    def nearest(self, name: str, vectors: Vectors, count: int) -> list[dict[str, Any]]:
        collection = self._client.get_collection(name, embedding_function=None)
        asked = count + 1
        while True:  # Chroma picks among equal passages by chance, so all of them are needed
            found = collection.query(vectors, n_results=asked, include=["distances"])
            ranked = sorted(zip(found["distances"][0], found["ids"][0], strict=True))
            if len(ranked) < asked or ranked[-1][0] > ranked[count - 1][0]:
                break
            asked *= 4
        distances = {id: distance for distance, id in ranked[:count]}
        if not distances:
            return []
        read = collection.get(list(distances))
        texts, metadata = (
            dict(zip(read["ids"], read[key], strict=True)) for key in ("documents", "metadatas")
        )
        return [
            {"id": id, "text": texts[id], "distance": distance, "metadata": _in_order(metadata[id])}
            for id, distance in distances.items()
        ]


def _cache_location(pack: Pack) -> Path:
    """Beside the pack if that can be written, and named for its content so it is never stale."""
    digest = hashlib.sha256(pack.manifest.embedding_model.encode())
    for document in pack.documents():
        digest.update(document.model_dump_json().encode())
    beside = pack.folder / "indexes" / digest.hexdigest()[:16]
    existing = (path for path in (beside, beside.parent, pack.folder) if path.exists())
    if all(os.access(path, os.W_OK) for path in existing):
        return beside
    return cache_folder() / "indexes" / beside.name


def _in_order(metadata: dict[str, Any] | None) -> dict[str, Any]:
    """Chroma returns a passage's metadata in an order that changes between processes."""
    return dict(sorted((metadata or {}).items()))
