"""A pack's vector index. Chroma writes even when it reads, so the index is a cache, not content."""

import hashlib
import os
import shutil
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import chromadb
from chromadb.api import ClientAPI
from chromadb.config import Settings
from chromadb.errors import ChromaError
from filelock import FileLock

from domains.embedding import embed
from domains.pack import Pack
from vakra_common.errors import InputError
from vakra_common.files import cache_folder

_COLLECTION = "documents"
_BATCH = 32
# A wide search keeps the approximate index close to an exact one.
_HNSW: Any = {"hnsw": {"ef_construction": 200, "ef_search": 200, "num_threads": 1}}


def open_store(folder: Path) -> ClientAPI:
    # Chroma would otherwise take settings from a .env file in the working folder.
    settings = Settings(anonymized_telemetry=False, _env_file=None)  # type: ignore[call-arg]
    return chromadb.PersistentClient(folder, settings)


class Index:
    """Opening one embeds the pack's documents, unless that was done before."""

    def __init__(self, pack: Pack, on_progress: Callable[[int], None] = lambda done: None) -> None:
        self._pack = pack
        ready = pack.manifest.index
        self._folder = pack.folder / ready if ready else _cache_location(pack)
        try:
            if not ready:
                self._build(on_progress)
            elif not self._folder.is_dir():
                raise InputError(
                    f"The vector index is missing at {self._folder}. "
                    f"Get it with 'vakra-domains import {pack.name} --index'."
                )
            self._store = open_store(self._folder)
        except (OSError, ChromaError) as error:
            raise self._unusable(error) from error

    def search(self, collection: str, question: str, count: int) -> list[dict[str, Any]]:
        """The nearest passages, nearest first. Equal distances go by id, so the order is stable."""
        vectors = embed([question], self._pack.manifest.embedding_model)
        name = collection if self._pack.manifest.index else _COLLECTION
        try:
            found: Any = self._store.get_collection(name, embedding_function=None).query(
                query_embeddings=vectors, n_results=count
            )
        except ChromaError as error:
            raise self._unusable(error) from error
        columns = (found[key][0] for key in ("distances", "ids", "documents", "metadatas"))
        return [
            {"id": id, "text": text, "distance": distance, "metadata": _in_order(metadata)}
            for distance, id, text, metadata in sorted(zip(*columns, strict=True))
        ]

    def _build(self, on_progress: Callable[[int], None]) -> None:
        complete = self._folder / "complete"
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder.with_suffix(".lock")):
            if complete.exists():
                return
            shutil.rmtree(self._folder, ignore_errors=True)  # what a killed build left
            store: Any = open_store(self._folder)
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
                store.close()
            complete.touch()

    def _unusable(self, cause: Exception) -> InputError:
        return InputError(
            f"Cannot use the vector index in {self._folder}: {cause}. "
            "Chroma needs that folder whole and writable, even to search it."
        )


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
