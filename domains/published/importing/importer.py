"""Find an import's code, databases, tasks and index, and write each domain as a pack.

A pack keeps what earlier imports brought.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from domains.errors import NewerFormat, ToolError
from domains.model import Call, Endpoint, Gold, Task, Universe
from domains.pack import PACK_FILE, Pack, pack_folder
from domains.pack_writer import write_pack
from domains.published.importing.checkout import Checkout, Definition, fetch_checkout
from domains.published.records.files import INDEX_FOLDER, RecordFile, find_files
from domains.published.records.layouts import read_task_records
from domains.published.records.tasks import read_tasks
from domains.published.topics import SERVERS, TOPICS
from domains.sqlite.database import Database
from domains.tools.rest import sql_problem
from vakra_common.errors import InputError, did_you_mean, shorten, warn
from vakra_common.files import data_folder

_DOWNLOADS = ".published"


@dataclass(frozen=True)
class ImportOptions:
    names: Sequence[str]  # "all": every domain; none: the same, with nothing downloaded
    repo: Path | None
    dataset: Path | None
    databases: Path | None
    index: bool
    data: Path | None


@dataclass(frozen=True)
class _Sources:
    """What this import brings for one domain."""

    database: Path | None
    index: Path  # it need not be there yet: one download serves every pack
    files: Sequence[RecordFile]


@dataclass
class ImportedDomain:
    name: str
    tools: int = 0
    has_database: bool = False
    needs_index: bool = False
    needs_upstream: bool = False
    tasks: Counter[str] = field(default_factory=Counter)  # by split
    broken_tools: list[str] = field(default_factory=list)
    bad_records: list[str] = field(default_factory=list)


def run_import(options: ImportOptions) -> Iterator[ImportedDomain]:
    """Import each domain in turn. One that fails stops no other; its error comes at the end."""
    _check(options)
    home = data_folder(options.data) / _DOWNLOADS
    try:
        home.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot write in {home.parent}: {error.strerror}. Choose a folder with --data."
        raise InputError(message) from error
    # An import reads the pack that it replaces, so two at once could lose each other's tasks.
    with FileLock(home / "import.lock"):
        names, define = _definitions(options, home)
        downloads = home / "dataset"
        failures = _download(options, names, downloads)
        dataset = options.dataset or downloads
        index = (
            dataset / INDEX_FOLDER
            if (dataset / INDEX_FOLDER).is_dir()
            else downloads / INDEX_FOLDER
        )
        # Earlier downloads must not take the place of folders that the user has given since.
        brings_data = options.dataset or _needs_hub(options)
        files = _task_files(dataset) if brings_data and dataset.is_dir() else []
        for name in names:
            try:
                database = _find_database(name, options.databases)
                database = database or (_find_database(name, dataset) if brings_data else None)
                sources = _Sources(database, index, [f for f, held in files if name in held])
                folder = pack_folder(name, options.data)
                yield _import_domain(folder, define(name), sources, _earlier(folder))
            except InputError as error:
                failures.append(str(error))
    if failures:
        raise InputError("\n".join(dict.fromkeys(failures)))


def _check(options: ImportOptions) -> None:
    folders = {"repo": options.repo, "dataset": options.dataset, "databases": options.databases}
    for option, folder in folders.items():
        if folder and not folder.is_dir():
            raise InputError(f"--{option} {folder} is not a folder. Check the path.")
    if options.databases and not _find_database("*", options.databases):
        raise InputError(
            f"--databases {options.databases} holds no database. "
            "Give the folder that has <domain>/<domain>.sqlite."
        )
    dataset = options.dataset
    if dataset and not (
        (dataset / "databases").is_dir()
        or (dataset / INDEX_FOLDER).is_dir()
        or any(file.capability for file in find_files(dataset))
    ):
        raise InputError(
            f"--dataset {dataset} is not a copy of the dataset. Give the folder that has "
            f"train/, test/, databases/ or {INDEX_FOLDER}/."
        )


def _definitions(
    options: ImportOptions, home: Path
) -> tuple[list[str], Callable[[str], Definition]]:
    names = [] if "all" in options.names else list(dict.fromkeys(options.names))
    if options.repo is None:
        known = [*TOPICS, *SERVERS]
        packs = {name: is_imported(pack_folder(name, options.data)) for name in names or known}
        if all(packs.values()):
            return list(packs), lambda name: _definition_in(Pack(pack_folder(name, options.data)))
        _require_known([name for name in names if not packs[name]], known)
        print("Getting the tool definitions from IBM/vakra.", file=sys.stderr)
    checkout = Checkout(options.repo or fetch_checkout(home))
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


def _needs_hub(options: ImportOptions) -> bool:
    return bool(options.names) and not (options.dataset or options.databases)


def _download(options: ImportOptions, names: list[str], downloads: Path) -> list[str]:
    """A failed download is returned, not raised: the tools can be imported without it."""
    folders = (downloads, options.dataset)
    needs_index = options.index and not any(f and (f / INDEX_FOLDER).is_dir() for f in folders)
    if not (needs_index or _needs_hub(options)):
        return []
    from domains.published.importing.hub import Hub

    try:
        hub = Hub(downloads)
        if _needs_hub(options):
            hub.download_domains(names)
        if needs_index:
            hub.download_index()
    except InputError as error:
        return [str(error)]
    return []


def _task_files(dataset: Path) -> list[tuple[RecordFile, set[str]]]:
    """Each file with the domains in it. Only one that is not named for a domain is opened."""
    return [
        (file, {file.domain} if file.domain else {r.domain for r in read_task_records(file, warn)})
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


def is_imported(folder: Path) -> bool:
    try:
        return Pack(folder).manifest.dialect == "published"
    except InputError:
        return False


def _definition_in(pack: Pack) -> Definition:
    """An imported pack can stand in for the checkout that it came from."""
    return Definition(pack.manifest, list(pack.endpoints), _universes_of(pack))


def _import_domain(
    folder: Path, definition: Definition, sources: _Sources, earlier: Pack | None
) -> ImportedDomain:
    served = definition.manifest.upstream_tools
    imported = ImportedDomain(folder.name, len(definition.endpoints) + len(served))
    imported.needs_upstream = bool(served)
    database = sources.database or (earlier.database_path if earlier else None)
    index = sources.index
    if earlier and earlier.manifest.index and not index.is_dir():
        kept = earlier.folder / earlier.manifest.index
        index = kept if kept.is_dir() else index
    places = {"database": database and _stored(database, folder), "index": _stored(index, folder)}
    universes = {universe.id: universe for universe in definition.universes}
    for universe in _universes_of(earlier) if earlier else ():
        universes.setdefault(universe.id, universe)
    imported.has_database = bool(database and database.is_file())
    imported.broken_tools = _broken(
        definition.endpoints, database if imported.has_database else None
    )
    pack = write_pack(
        folder,
        definition.manifest.model_copy(update=places),
        endpoints=definition.endpoints,
        tasks=_tasks(sources.files, earlier, universes, imported),
        universes=_later(universes),
    )
    imported.tasks.update(key.split or "" for key in pack.task_keys())
    imported.needs_index = bool(pack.task_keys(4)) and not index.is_dir()
    return imported


def _tasks(
    files: Sequence[RecordFile],
    earlier: Pack | None,
    universes: dict[str, Universe],
    imported: ImportedDomain,
) -> Iterator[tuple[Task, Gold | None]]:
    """The files' tasks, then the earlier pack's others. New universes are added to `universes`."""
    kept = dict.fromkeys(earlier.task_keys() if earlier else ())
    for stated in read_tasks(files, imported.bad_records.append):
        (domain, task, gold, universe), key = stated, stated.key
        if domain != imported.name:
            if all(file.domain for file in files):  # other files mix domains
                imported.bad_records.append(f"{imported.name}: {task.id} is a task of {domain}.")
            continue
        if universe:
            task, gold = _share_universe(task, universe, gold, universes)
        elif earlier and key in kept and gold is None:
            gold = earlier.gold(key)
            task = task.model_copy(update={"universe_id": earlier.task(key).universe_id})
        if task.universe_id and task.universe_id not in universes:
            imported.bad_records.append(
                f"{imported.name}: task {task.id} is left out: it has no universe, "
                "in the checkout or in its gold."
            )
            continue
        kept.pop(key, None)
        yield task, gold
    if earlier:
        yield from ((earlier.task(key), earlier.gold(key)) for key in kept)


def _share_universe(
    task: Task, universe: Universe, gold: Gold | None, universes: dict[str, Universe]
) -> tuple[Task, Gold | None]:
    """Add a task's universe to the pack, where a bare `get_data` can find it by id."""
    if universes.setdefault(universe.id, universe) != universe:  # another split took the id
        universe = universe.model_copy(update={"id": f"{task.split or 'gold'}-{universe.id}"})
        universes[universe.id] = universe
    if gold:
        arguments = {"tool_universe_id": universe.id}
        start = Call(name="get_data", arguments=arguments, label=gold.calls[0].label)
        gold = gold.model_copy(update={"calls": (start, *gold.calls[1:])})
    return task.model_copy(update={"universe_id": universe.id}), gold


def _later(universes: dict[str, Universe]) -> Iterator[Universe]:
    """Read only once the tasks have added theirs."""
    yield from universes.values()


def _universes_of(pack: Pack) -> list[Universe]:
    return [universe for id in pack.universe_ids() if (universe := pack.universe(id))]


def _stored(path: Path, folder: Path) -> str:
    """What is inside the data folder is named relatively, so that the folder can move."""
    path = Path(os.path.normpath(path))
    return os.path.relpath(path, folder) if path.is_relative_to(folder.parent) else str(path)


def _broken(endpoints: Sequence[Endpoint], path: Path | None) -> list[str]:
    database = Database(path) if path else None
    try:
        if database:
            database.rows("SELECT count(*) FROM sqlite_master")
    except ToolError as error:
        raise InputError(
            f"{path} is not a readable SQLite database ({error}). If it is a Git LFS pointer "
            "or half a download, fetch it again."
        ) from error
    problems = (
        (endpoint.name, endpoint.problem or (database and sql_problem(endpoint, database)))
        for endpoint in endpoints
    )
    return [f"{name}: {problem}" for name, problem in problems if problem]
