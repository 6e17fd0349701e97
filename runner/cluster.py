"""Run shards of a sweep, and of its evaluation, on Dask workers that share no disk with us."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import anyio

from runner.records import EndedEpisode, PlannedEpisode, RunError, RunSettings, by_domain, file_name
from runner.server import output_of, own_command
from runner.sweep import Sweep, Tally, run_episodes
from vakra_common.errors import InputError, one_line
from vakra_common.files import draft_of
from vakra_common.tasks import selected_names

try:
    import distributed
except ImportError:
    raise InputError("--scheduler needs Dask. In the clone, run: pip install '.[dask]'") from None

Files = dict[str, bytes]

# A shard pays for one server start, and is what a dead worker's heir must run again.
_ROUNDS_IN_A_SHARD = 4
_CONNECT_SECONDS = 10
_TASKS_FILE = "tasks.txt"


@contextmanager
def open_cluster(address: str) -> Iterator[Any]:
    try:
        cluster = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise RunError(
            f"Cannot reach a Dask scheduler: {one_line(str(error))}. Check --scheduler."
        ) from None
    with cluster:
        try:
            yield cluster
        except (distributed.KilledWorker, CancelledError) as error:
            raise RunError(f"The cluster lost a shard: {one_line(str(error))}") from None


def run_shards(
    cluster: Any, episodes: Sequence[PlannedEpisode], settings: RunSettings, tally: Tally
) -> None:
    """Only a shard's one returned result reaches the traces, so a repeated shard counts once."""
    size = _ROUNDS_IN_A_SHARD * settings.concurrency
    domains = by_domain(episodes).values()
    shards = [group[i : i + size] for group in domains for i in range(0, len(group), size)]
    futures = distributed.as_completed(
        [cluster.submit(_run_shard, shard, settings, pure=False) for shard in shards]
    )
    for future in futures:
        files, results, error = future.result()
        _write(files, settings.traces)
        for result in results:
            tally.add(result)
        if error:
            raise RunError(error)


def evaluate_shards(cluster: Any, sweep: Sweep, settings: RunSettings) -> list[Path]:
    """Evaluate the runs, a shard for each worker, into files that vakra-eval merges."""
    files = _read(settings.traces)
    if sweep.tasks:
        files[_TASKS_FILE] = "\n".join(selected_names(sweep.tasks)).encode()
    [inputs] = cluster.scatter([files], broadcast=True, hash=False)
    count = len(cluster.nthreads()) or 1
    options = sweep.run_options
    futures = {
        f"{index}-of-{count}.json": cluster.submit(
            _evaluate_shard, inputs, settings.data, [*options, f"--shard={index}/{count}"]
        )
        for index in range(1, count + 1)
    }
    folder = settings.traces / "results" / file_name(sweep.runs[0].name)
    _write(cluster.gather(futures), folder)
    return [folder / name for name in futures]


def _run_shard(
    episodes: list[PlannedEpisode], settings: RunSettings
) -> tuple[Files, list[EndedEpisode], str | None]:
    tally, error = Tally(), None
    with _scratch_folder() as traces:
        try:
            anyio.run(run_episodes, episodes, replace(settings, traces=traces), tally)
        except (InputError, RunError) as failure:
            error = str(failure)
        return _read(traces), tally.results, error


def _evaluate_shard(files: Files, data: Path | None, options: list[str]) -> bytes:
    with _scratch_folder() as traces:
        _write(files, traces)
        if _TASKS_FILE in files:
            options = [*options, f"--tasks={traces / _TASKS_FILE}"]
        return output_of(own_command("evaluator", data, traces, "--json", *options)).encode()


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """In the worker's own folder, which Dask clears after a kill."""
    with tempfile.TemporaryDirectory(dir=distributed.get_worker().local_directory) as folder:
        yield Path(folder)


def _read(folder: Path) -> Files:
    """A killed server leaves its last calls in the log, which goes first: no file lacks its own."""
    paths = [*folder.rglob("*.sqlite-wal"), *folder.rglob("*.sqlite")]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _write(files: Files, folder: Path) -> None:
    for name, content in files.items():
        with draft_of(folder / name) as draft:
            draft.write_bytes(content)
