"""Embedding models, downloaded once by name and cached."""

import threading
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from domains.model import DEFAULT_EMBEDDING_MODEL
from vakra_common.errors import InputError

Vectors = NDArray[np.float32]
Embedder = Callable[[Sequence[str]], Vectors]

_ONNX_REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # the default model's weights, exported to ONNX
_MAX_TOKENS = 256
_loading = threading.Lock()


def embed(texts: Sequence[str], model: str = DEFAULT_EMBEDDING_MODEL) -> Vectors:
    """One vector for each of at least one text."""
    with _loading:
        embedder = _load(model)
    return embedder([text.encode(errors="replace").decode() for text in texts])


@cache
def _load(model: str) -> Embedder:
    return _load_onnx() if model == DEFAULT_EMBEDDING_MODEL else _load_sentence_transformer(model)


def _load_onnx() -> Embedder:
    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_download("tokenizer.json"))
    tokenizer.enable_truncation(_MAX_TOKENS)
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Spinning threads would take the cores from other servers on the same machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(
        _download("onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
    )

    def embed_one(text: str) -> Vectors:
        # One text at a time needs no padding, so its vector never depends on its neighbours.
        ids = np.array([tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, {"input_ids": ids, **inputs})[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    return lambda texts: np.stack([embed_one(text) for text in texts])


def _download(filename: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(_ONNX_REPOSITORY, filename), str):
        return cached
    try:
        return hf_hub_download(_ONNX_REPOSITORY, filename)
    except Exception as error:  # the hub's HTTP library has its own errors, with no common base
        raise _missing(_ONNX_REPOSITORY, error) from error


def _load_sentence_transformer(model: str) -> Embedder:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError(
            f"The embedding model {model} needs an extra. In your vakra-mcp checkout, run: "
            "pip install '.[sentence-transformers]'"
        ) from error
    try:
        transformer = SentenceTransformer(model)
    except OSError as error:
        raise _missing(model, error) from error
    return lambda texts: np.asarray(
        transformer.encode(list(texts), show_progress_bar=False), dtype=np.float32
    )


def _missing(model: str, error: Exception) -> InputError:
    return InputError(
        f"The embedding model {model} is not in the cache and could not be downloaded "
        f"({type(error).__name__}). With a network, run: hf download {model}"
    )
