"""Find the episodes in traces, predictions and saved results, and keep those asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from domains.catalog import find_pack
from evaluator.pipeline.results import EpisodeKey, Results, is_saved, read_saved
from evaluator.pipeline.scope import TaskSet, in_shard, select_runs
from evaluator.pipeline.scorer import UnscoredEpisode
from tracestore import Entry, TraceError, list_episodes, load_traces
from tracestore.schema import SUFFIX
from vakra_common.errors import InputError, counted, did_you_mean, shorten
from vakra_common.tasks import Shard, TaskKey

SHORTEST_ID_PREFIX = 6

_RECORDS = (".json", ".jsonl", ".zip")
_EXPECTED = "Give the folder that the server's --traces names, or prediction files."


@dataclass(frozen=True, kw_only=True)
class ScoringOptions:
    paths: Sequence[Path]
    data: Path | None = None
    gold: Path | None = None
    runs: Sequence[str] = ()
    tasks: str | None = None
    episode: str | None = None
    shard: Shard = field(default_factory=Shard)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.runs or self.tasks or self.episode) or self.shard.parts > 1


@dataclass
class ScoringPlan:
    unscored: list[UnscoredEpisode]
    results: Results  # so far, those that were saved earlier
    found: list[EpisodeKey] = field(default_factory=list)  # also those that are out of scope

    def episode_keys(self) -> list[EpisodeKey]:
        return [*self.results.episode_keys(), *(episode.key for episode in self.unscored)]

    def scored_runs(self) -> list[str]:
        """The runs that have tasks, and so an accuracy."""
        with_tasks = {key.run for key in self.episode_keys() if key.task.id}
        with_tasks |= {task.run for task in self.results.expected}
        return [run for run in self.results.runs if run in with_tasks]

    def keep(self, wanted: Callable[[EpisodeKey], bool]) -> None:
        self.unscored = [episode for episode in self.unscored if wanted(episode.key)]
        self.results.keep(wanted)


@dataclass(frozen=True)
class _Inputs:
    traces: list[Path] = field(default_factory=list)
    predictions: list[Path] = field(default_factory=list)
    saved: list[Path] = field(default_factory=list)


def make_plan(options: ScoringOptions, results: Results) -> ScoringPlan:
    plan = _find(options, results)
    plan.found = plan.episode_keys()
    runs = [key.run for key in plan.found if not key.repairs]
    ids = {key.id for key in plan.found}
    if lone := [key.run for key in plan.found if key.repairs and key.repairs not in ids]:
        problem = (
            f"Run {shorten(', '.join(sorted(set(lone))))} has {counted(len(lone), 'repair')} "
            "without the failed episodes, so they count for nothing. Also give the results that "
            "--repair read. If the run was played again since, save it afresh and repair that."
        )
        if not runs:
            raise InputError(problem)
        results.problems.append(problem)
    results.runs = select_runs(runs, options.runs)
    plan.keep(lambda key: key.run in results.runs)
    expected = [task for task in results.expected if task.run in results.runs]
    seen = {key.task for key in plan.episode_keys()} | {task.key for task in expected}
    task_set = TaskSet(options.tasks, seen, options.data)
    versions = _latest_versions(plan.unscored)
    for run, touched in _touched(plan, options).items():
        expected += task_set.expected(run, touched, versions[run])
    expected = [task for task in dict.fromkeys(expected) if task_set.holds(task.key)]
    plan.keep(lambda key: task_set.holds(key.task))
    if not plan.episode_keys() and not expected:
        raise InputError(f"No episode is among --tasks {shorten(options.tasks or '')!r}.")
    if options.episode is not None:
        _keep_episode(plan, options.episode)
        expected = []
    results.problems += _earlier_versions(plan.unscored, options.data)
    plan.keep(lambda key: in_shard(key.task, options.shard))
    # Other shards' tasks stay expected, so a shard that is never merged cannot raise the score.
    results.expected = expected
    return plan


def _find(options: ScoringOptions, results: Results) -> ScoringPlan:
    inputs = _sort_inputs(options.paths)
    if options.gold and not inputs.predictions:
        raise InputError("--gold is for prediction files. Traces take their gold from --data.")
    listing = list_episodes(inputs.traces)
    plan = ScoringPlan([UnscoredEpisode.of(e) for e in listing.entries if _is_attempt(e)], results)
    results.problems += listing.problems
    if inputs.predictions:
        from evaluator.predictions import read_attempts

        attempts, problems = read_attempts(inputs.predictions, options.gold, options.data)
        plan.unscored += map(UnscoredEpisode.of, attempts)
        results.problems += problems
    for path in inputs.saved:
        read_saved(path, results)
    results.problems = list(dict.fromkeys(results.problems))
    if not plan.episode_keys():
        where = shorten(", ".join(map(str, options.paths)))
        cause = results.problems[0] if results.problems else "Let an agent make a call first."
        raise InputError(f"Found no episode in {where}.\n{cause}")
    return plan


def _sort_inputs(paths: Sequence[Path]) -> _Inputs:
    """A folder that holds traces stands for those alone, so reports may be kept beside them."""
    inputs = _Inputs()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. {_EXPECTED}")
        if path.is_dir() and any(path.rglob(f"*{SUFFIX}")):
            inputs.traces.append(path)
        elif path.is_dir():
            _sort_folder(path, inputs)
        elif is_saved(path):
            inputs.saved.append(path)
        else:
            (inputs.predictions if path.suffix.lower() in _RECORDS else inputs.traces).append(path)
    return inputs


def _sort_folder(folder: Path, inputs: _Inputs) -> None:
    files = sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in _RECORDS and file.is_file() and not file.name.startswith("._")
    )
    if not files:
        raise InputError(f"{folder} holds no traces or predictions. {_EXPECTED}")
    if all(map(is_saved, files)):
        inputs.saved.extend(files)
    else:
        inputs.predictions.append(folder)


def _is_attempt(entry: Entry) -> bool:
    """Listing tasks before starting one is recorded as an episode, but attempts nothing."""
    if entry.episode.task_id is not None or entry.status:
        return True
    try:
        [trace] = load_traces([entry])
    except TraceError:
        return True  # scoring it will say why it cannot be read
    return any(not call.is_control for call in trace.calls)


def _touched(plan: ScoringPlan, options: ScoringOptions) -> dict[str, set[TaskKey]]:
    """The tasks of each run whose task set is to be looked up in the packs.

    With --gold each task is already an episode, and saved results bring their own task set.
    """
    keys = [e.key for e in plan.unscored if isinstance(e.source, Entry) or not options.gold]
    keys += plan.results.episode_keys() if options.tasks else ()
    touched: dict[str, set[TaskKey]] = {}
    for key in keys:
        if key.task.id and not key.repairs:
            touched.setdefault(key.run, set()).add(key.task)
    return touched


def _latest_versions(episodes: list[UnscoredEpisode]) -> defaultdict[str, dict[str, str | None]]:
    """For each run, the fingerprint that it last saw of each domain."""
    versions: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
    for episode in episodes:
        versions[episode.key.run][episode.key.task.domain] = episode.fingerprint
    return versions


def _earlier_versions(episodes: list[UnscoredEpisode], data: Path | None) -> Iterator[str]:
    for (domain, fingerprint), count in Counter(e.version for e in episodes).items():
        now, then = find_pack(domain, data), find_pack(domain, data, fingerprint)
        if now and then and now.fingerprint != then.fingerprint:
            yield (
                f"Episodes recorded on an earlier version of {domain!r} (fingerprint "
                f"{fingerprint}, now {now.fingerprint}) were judged on that version: {count:,}."
            )


def _keep_episode(plan: ScoringPlan, name: str) -> None:
    """A name is the id of an episode or of its task, or else the start of one."""
    ids = {key: (key.id, key.task.id or key.id) for key in plan.episode_keys()}
    found = {key for key in ids if name in ids[key]}
    if not found and len(name) >= SHORTEST_ID_PREFIX:
        found = {key for key in ids if any(id.startswith(name) for id in ids[key])}
    if not found:
        hint = did_you_mean(name, {task_id for _, task_id in ids.values()})
        raise InputError(f"--episode: no episode or task has the id {shorten(name)!r}. {hint}")
    plan.keep(found.__contains__)
