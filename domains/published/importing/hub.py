"""Download parts of the benchmark's two datasets from the Hugging Face hub."""

import hashlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from huggingface_hub import HfApi, RepoFile, get_token, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from rich.filesize import decimal

from domains.published.records.files import INDEX_FOLDER, RecordFile
from vakra_common.errors import InputError, counted, warn

DATASET = "ibm-research/VAKRA"
TEST_DATASET = "ibm-research/VAKRA-GatedTest"
ACCESS_FORM = "https://github.com/IBM/vakra/issues/new?template=gated_test_access.yml"

_GIVE_TOKEN = "run 'hf auth login' or set HF_TOKEN to a token of your Hugging Face account"


class _Refused(InputError):
    """The dataset is not open to this user."""


@dataclass(frozen=True)
class _File:
    dataset: str
    revision: str | None
    listed: RepoFile

    @property
    def path(self) -> str:
        """In the main dataset's layout. The test dataset's paths may leave out their split."""
        file = RecordFile(Path(self.listed.path))
        lacks_split = self.dataset == TEST_DATASET and file.capability and not file.split
        return (
            f"test/{file.path.relative_to(file.root).as_posix()}"
            if lacks_split
            else self.listed.path
        )


class Hub:
    """Files go to `folder` in the dataset's own layout, each under its name only when whole."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files = _list(DATASET)

    def download_domains(self, domains: Sequence[str]) -> None:
        """Their databases and task files. A refusal of the test split is only a warning."""
        what = ", ".join(domains) if len(domains) <= 3 else counted(len(domains), "domain")

        def download(files: Iterable[_File]) -> None:
            _download_all([f for f in files if _domain_of(f) in domains], self._folder, what)

        download(file for file in self._files if not file.path.startswith("test/"))
        with suppress(_Refused):
            download(_list(TEST_DATASET))
            return
        # Some revisions of the main dataset hold the test split themselves.
        if older := [file for file in self._files if file.path.startswith("test/")]:
            with suppress(_Refused):
                download(older)
                return
        lack = "Your token has no access to it" if get_token() else "You gave no token"
        warn(
            f"The test split is gated, so its tasks were not downloaded from {TEST_DATASET}. "
            f"{lack}.\nAsk for access at {ACCESS_FORM}\nThen {_GIVE_TOKEN}, and import again."
        )

    def download_index(self) -> None:
        wanted = [file for file in self._files if file.path.startswith(f"{INDEX_FOLDER}/")]
        if not wanted:
            raise InputError(
                f"{DATASET} has no {INDEX_FOLDER} folder. Pass a copy with --dataset DIR."
            )
        # Chroma would open half an index without complaint, so it moves into place at the end.
        staging = self._folder / ".staging"
        _download_all(wanted, staging, "the retriever index")
        (staging / INDEX_FOLDER).rename(self._folder / INDEX_FOLDER)


def _list(dataset: str) -> list[_File]:
    with _as_input_errors(dataset):
        api = HfApi()
        revision = api.dataset_info(dataset, timeout=30).sha
        tree = api.list_repo_tree(dataset, recursive=True, repo_type="dataset", revision=revision)
        return [
            _File(dataset, revision, f) for f in tree if isinstance(f, RepoFile) and _is_safe(f)
        ]


def _download_all(files: list[_File], folder: Path, what: str) -> None:
    """The files are of one dataset."""
    if not files:
        return
    total = sum(file.listed.size for file in files)
    missing = sum(file.listed.size for file in files if not (folder / file.path).exists())
    sizes = (
        f"{counted(len(files), 'file')}, {decimal(total)}, of which {decimal(missing)} to download"
    )
    print(f"{files[0].dataset}, {what}: {sizes}.", file=sys.stderr)
    with _as_input_errors(files[0].dataset):
        for file in files:
            _download(file, folder / file.path)


def _download(file: _File, target: Path) -> None:
    """hf_hub_download starts a broken download afresh, and some files are gigabytes."""
    listed = file.listed
    if _is_current(listed, target):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{_digest_wanted(listed)[:16]}.part")
    with partial.open("ab") as stream:
        http_get(
            hf_hub_url(file.dataset, listed.path, repo_type="dataset", revision=file.revision),
            stream,
            resume_size=stream.tell(),
            expected_size=listed.size,
            headers=build_hf_headers(),
            displayed_filename=file.path,
        )
        stream.flush()
        os.fsync(stream.fileno())
    if not _is_current(listed, partial):
        partial.unlink()
        raise InputError(f"{file.path} was damaged in transit. Run the import again.")
    partial.replace(target)


def _domain_of(file: _File) -> str | None:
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


@contextmanager
def _as_input_errors(dataset: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the hub's HTTP library has its own errors, with no common base
        # The hub answers that a private dataset does not exist.
        if isinstance(error, RepositoryNotFoundError) or (
            isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403)
        ):
            raise _Refused(
                f"The hub refused access to {dataset}. Request access on its page, "
                f"{_GIVE_TOKEN}, and import again."
            ) from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"Cannot download from {dataset} ({cause}).\n"
            "Import again to resume, or pass your own copy with --dataset or --databases."
        ) from error
