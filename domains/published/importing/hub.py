"""Download parts of the benchmark's dataset from the Hugging Face hub."""

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from huggingface_hub import HfApi, RepoFile, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from rich.filesize import decimal

from domains.published.records.files import INDEX_FOLDER, RecordFile
from vakra_common.errors import InputError, warn

DATASET = "ibm-research/VAKRA"

_ACCESS = (
    f"Request access to {DATASET} on Hugging Face, run 'hf auth login', and then import again."
)


class Hub:
    """Files go to `folder` in the dataset's own layout, each under its name only when whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with _as_input_errors():
            api = HfApi()
            self._revision = api.dataset_info(DATASET, timeout=30).sha
            tree = api.list_repo_tree(
                DATASET, recursive=True, repo_type="dataset", revision=self._revision
            )
            self._files = [file for file in tree if isinstance(file, RepoFile) and _is_safe(file)]

    def download_domains(self, domains: Sequence[str]) -> None:
        """Their databases and task files. A refusal of the test split is only a warning."""
        wanted = [file for file in self._files if _domain_of(file) in domains]
        _announce(wanted, self._folder, ", ".join(domains))
        gated = False
        for file in sorted(wanted, key=lambda file: file.path.startswith("test/")):
            with _as_input_errors():
                try:
                    self._download(file, self._folder)
                except HfHubHTTPError as error:
                    if not (_is_refusal(error) and file.path.startswith("test/")):
                        raise
                    gated = True
                    break
        if gated or not any(file.path.startswith("test/") for file in self._files):
            warn(f"The test split is gated, so its tasks were not downloaded. {_ACCESS}")

    def download_index(self) -> None:
        wanted = [file for file in self._files if file.path.startswith(f"{INDEX_FOLDER}/")]
        if not wanted:
            raise InputError(
                f"{DATASET} has no {INDEX_FOLDER} folder. Pass a copy with --dataset DIR."
            )
        # Chroma would open half an index without complaint, so it moves into place at the end.
        staging = self._folder / ".staging"
        _announce(wanted, staging, "the retriever index")
        with _as_input_errors():
            for file in wanted:
                self._download(file, staging)
        (staging / INDEX_FOLDER).rename(self._folder / INDEX_FOLDER)

    def _download(self, file: RepoFile, folder: Path) -> None:
        """hf_hub_download starts a killed download afresh, and some files are gigabytes."""
        target = folder / file.path
        if _is_current(file, target):
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.{_digest_wanted(file)[:16]}.part")
        with partial.open("ab") as stream:
            http_get(
                hf_hub_url(DATASET, file.path, repo_type="dataset", revision=self._revision),
                stream,
                resume_size=stream.tell(),
                expected_size=file.size,
                headers=build_hf_headers(),
                displayed_filename=file.path,
            )
            stream.flush()
            os.fsync(stream.fileno())
        if not _is_current(file, partial):
            partial.unlink()
            raise InputError(f"{file.path} was damaged in transit. Run the import again.")
        partial.replace(target)


def _domain_of(file: RepoFile) -> str | None:
    path = PurePosixPath(file.path)
    if path.parts[0] == "databases":
        return path.stem if path.suffix == ".sqlite" else None
    record_file = RecordFile(Path(path))
    return record_file.domain if record_file.capability and path.suffix == ".json" else None


def _is_safe(file: RepoFile) -> bool:
    parts = file.path.replace("\\", "/").split("/")
    return all(part not in ("", "..") for part in parts) and _digest_wanted(file).isalnum()


def _digest_wanted(file: RepoFile) -> str:
    return file.lfs.sha256 if file.lfs else file.blob_id


def _is_current(file: RepoFile, path: Path) -> bool:
    if not path.is_file() or path.stat().st_size != file.size:
        return False
    digest = hashlib.sha256() if file.lfs else hashlib.sha1(b"blob %d\0" % file.size)
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).hexdigest() == _digest_wanted(file)


def _announce(files: list[RepoFile], folder: Path, what: str) -> None:
    total = sum(file.size for file in files)
    missing = sum(file.size for file in files if not (folder / file.path).exists())
    sizes = f"{len(files)} files, {decimal(total)}, of which {decimal(missing)} to download"
    print(f"{DATASET}, {what}: {sizes}.", file=sys.stderr)


def _is_refusal(error: HfHubHTTPError) -> bool:
    return error.response.status_code in (401, 403)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the hub's HTTP library has its own errors, with no common base
        if isinstance(error, HfHubHTTPError) and _is_refusal(error):
            raise InputError(f"The hub refused access. {_ACCESS}") from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Cannot download from {DATASET} ({cause}).\n"
            "Import again to resume, or pass your own copy with --dataset or --databases."
        ) from error
