"""Write one published domain as a pack, keeping what earlier imports brought."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from domains.errors import ToolError
from domains.model import Call, Endpoint, Gold, Task, Universe
from domains.pack import Pack
from domains.pack_writer import write_pack
from domains.published.checkout import Definition
from domains.published.files import RecordFile
from domains.published.tasks import read_tasks
from domains.sqlite.database import Database
from domains.tools.rest import sql_problem
from vakra_common.errors import InputError
from vakra_common.tasks import TaskKey


@dataclass(frozen=True)
class Sources:
    """What this import brings for one domain."""

    database: Path | None
    index: Path  # it need not be there yet: one download serves every pack
    files: Sequence[RecordFile]


@dataclass
class Summary:
    name: str
    tools: int = 0
    has_database: bool = False
    needs_index: bool = False
    tasks: Counter[str] = field(default_factory=Counter)  # by split
    broken_tools: list[str] = field(default_factory=list)
    bad_records: list[str] = field(default_factory=list)


def is_imported(folder: Path) -> bool:
    try:
        return Pack(folder).manifest.dialect == "published"
    except InputError:
        return False


def definition_in(pack: Pack) -> Definition:
    """An imported pack can stand in for the checkout that it came from."""
    return Definition(pack.manifest, list(pack.endpoints), _universes_of(pack))


def import_domain(
    folder: Path, definition: Definition, sources: Sources, earlier: Pack | None
) -> Summary:
    summary = Summary(folder.name, len(definition.endpoints))
    database = sources.database or (earlier.database_path if earlier else None)
    index = sources.index
    if earlier and earlier.manifest.index and not index.is_dir():
        kept = earlier.folder / earlier.manifest.index
        index = kept if kept.is_dir() else index
    places = {"database": database and _stored(database, folder), "index": _stored(index, folder)}
    universes = {universe.id: universe for universe in definition.universes}
    for universe in _universes_of(earlier) if earlier else ():
        universes.setdefault(universe.id, universe)
    summary.has_database = bool(database and database.is_file())
    summary.broken_tools = _broken(definition.endpoints, database if summary.has_database else None)
    pack = write_pack(
        folder,
        definition.manifest.model_copy(update=places),
        endpoints=definition.endpoints,
        tasks=_tasks(sources.files, earlier, universes, summary),
        universes=_later(universes),
    )
    summary.tasks.update(key.split or "" for key in pack.task_keys())
    summary.needs_index = bool(pack.task_keys(4)) and not index.is_dir()
    return summary


def _tasks(
    files: Sequence[RecordFile],
    earlier: Pack | None,
    universes: dict[str, Universe],
    summary: Summary,
) -> Iterator[tuple[Task, Gold | None]]:
    """The files' tasks, then the earlier pack's others. New universes are added to `universes`."""
    kept = dict.fromkeys(earlier.task_keys() if earlier else ())
    for domain, task, gold, universe in read_tasks(files, summary.bad_records.append):
        key = TaskKey(domain, task.id, task.capability, task.split)
        if domain != summary.name:
            if all(file.domain for file in files):  # other files mix domains
                summary.bad_records.append(f"{summary.name}: {task.id} is a task of {domain}.")
            continue
        if universe:
            task, gold = _share_universe(task, universe, gold, universes)
        elif earlier and key in kept and gold is None:
            gold = earlier.gold(key)
            task = task.model_copy(update={"universe_id": earlier.task(key).universe_id})
        if task.universe_id and task.universe_id not in universes:
            summary.bad_records.append(
                f"{summary.name}: task {task.id} is left out: it has no universe, "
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
