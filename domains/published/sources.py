"""Decide where an import's code, databases, tasks and index come from, and run it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from domains.errors import NewerFormat
from domains.pack import PACK_FILE, Pack, pack_folder
from domains.published.checkout import Checkout, Definition, fetch_checkout
from domains.published.files import INDEX_FOLDER, RecordFile, find_files
from domains.published.importer import Sources, Summary, definition_in, import_domain, is_imported
from domains.published.records import read_items
from domains.published.topics import TOPICS
from vakra_common.errors import InputError, did_you_mean, shorten, warn
from vakra_common.files import data_folder

_DOWNLOADS = ".published"


@dataclass(frozen=True)
class Request:
    names: Sequence[str]  # none: every domain
    repo: Path | None
    dataset: Path | None
    databases: Path | None
    index: bool
    data: Path | None


def run_import(request: Request) -> Iterator[Summary]:
    """Import each domain in turn. One that fails stops no other; its error comes at the end."""
    _check(request)
    home = data_folder(request.data) / _DOWNLOADS
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot write in {home.parent}: {error.strerror}. Choose a folder with --data."
        raise InputError(message) from error
    # An import reads the pack that it replaces, so two at once could lose each other's tasks.
    with FileLock(home / "import.lock"):
        names, define = _definitions(request, home)
        downloads = home / "dataset"
        failures = _download(request, downloads)
        dataset = request.dataset or downloads
        index = (
            dataset / INDEX_FOLDER
            if (dataset / INDEX_FOLDER).is_dir()
            else downloads / INDEX_FOLDER
        )
        # Earlier downloads must not take the place of folders that the user has given since.
        brings_data = request.dataset or _needs_hub(request)
        files = _task_files(dataset) if brings_data and dataset.is_dir() else []
        for name in names:
            try:
                database = _find_database(name, request.databases)
                database = database or (_find_database(name, dataset) if brings_data else None)
                sources = Sources(database, index, [f for f, held in files if name in held])
                folder = pack_folder(name, request.data)
                yield import_domain(folder, define(name), sources, _earlier(folder))
            except InputError as error:
                failures.append(str(error))
    if failures:
        raise InputError("\n".join(dict.fromkeys(failures)))


def _check(request: Request) -> None:
    if "bpo" in request.names:
        raise InputError(
            "The benchmark's 'bpo' domain is left out: it is not SQL over a database. "
            "Import the other domains without it."
        )
    folders = {"repo": request.repo, "dataset": request.dataset, "databases": request.databases}
    for option, folder in folders.items():
        if folder and not folder.is_dir():
            raise InputError(f"--{option} {folder} is not a folder. Check the path.")
    if request.databases and not _find_database("*", request.databases):
        raise InputError(
            f"--databases {request.databases} holds no database. "
            "Give the folder that has <domain>/<domain>.sqlite."
        )
    dataset = request.dataset
    if dataset and not (
        (dataset / "databases").is_dir()
        or (dataset / INDEX_FOLDER).is_dir()
        or any(file.capability for file in find_files(dataset))
    ):
        raise InputError(
            f"--dataset {dataset} is not a copy of the dataset. Give the folder that has "
            f"train/, test/, databases/ or {INDEX_FOLDER}/."
        )


def _definitions(request: Request, home: Path) -> tuple[list[str], Callable[[str], Definition]]:
    names = list(dict.fromkeys(request.names))
    if request.repo is None:
        packs = {name: is_imported(pack_folder(name, request.data)) for name in names or TOPICS}
        if all(packs.values()):
            return list(packs), lambda name: definition_in(Pack(pack_folder(name, request.data)))
        _require_known([name for name in names if not packs[name]], list(TOPICS))
        print("Getting the tool definitions from IBM/vakra.", file=sys.stderr)
    checkout = Checkout(request.repo or fetch_checkout(home))
    _require_known(names, checkout.domains)
    return names or checkout.domains, checkout.definition


def _require_known(names: list[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known)
            raise InputError(f"The benchmark has no domain {shorten(name)!r}. {hint}")


def _earlier(folder: Path) -> Pack | None:
    if not (folder / PACK_FILE).exists():
        return None
    try:
        pack = Pack(folder)
    except NewerFormat:
        raise
    except InputError:
        warn(f"The pack in {folder} cannot be read, so it is written afresh.")
        return None
    if pack.manifest.dialect != "published":
        raise InputError(
            f"{folder} holds a domain that you compiled, and was left as it is. "
            "Rename that folder, or import into another with --data."
        )
    return pack


def _needs_hub(request: Request) -> bool:
    return bool(request.names) and not (request.dataset or request.databases)


def _download(request: Request, downloads: Path) -> list[str]:
    """A failed download is returned, not raised: the tools can be imported without it."""
    folders = (downloads, request.dataset)
    needs_index = request.index and not any(f and (f / INDEX_FOLDER).is_dir() for f in folders)
    if not (needs_index or _needs_hub(request)):
        return []
    from domains.published.hub import Hub

    try:
        hub = Hub(downloads)
        if _needs_hub(request):
            hub.download_domains(request.names)
        if needs_index:
            hub.download_index()
    except InputError as error:
        return [str(error)]
    return []


def _task_files(dataset: Path) -> list[tuple[RecordFile, set[str]]]:
    """Each file with the domains in it. Only one that is not named for a domain is opened."""
    return [
        (file, {file.domain} if file.domain else {i.domain for i in read_items(file, warn)})
        for file in find_files(dataset)
        if file.capability
    ]


def _find_database(name: str, folder: Path | None) -> Path | None:
    if folder is None:
        return None
    file = f"{name}.sqlite"
    # The last also covers BIRD's own train_databases/ and dev_databases/.
    patterns = (f"{name}/{file}", file, f"*/{name}/{file}")
    return next((path for pattern in patterns for path in sorted(folder.glob(pattern))), None)
