"""Find what there is to score, and narrow it to what was asked for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evaluator.pipeline.inputs import sort_inputs
from evaluator.pipeline.results import EpisodeRef, Results, TaskRef
from evaluator.pipeline.saved import read_saved
from evaluator.pipeline.scope import Shard, TaskSet, find_pack, select_runs
from evaluator.pipeline.scorer import Job, ref_of_job, version_of
from tracestore import Entry, TraceError, list_episodes, load_traces
from vakra_common.errors import InputError, did_you_mean, shorten

_SHORTEST_ID_PREFIX = 6


@dataclass(frozen=True, kw_only=True)
class Request:
    paths: Sequence[Path]
    data: Path | None = None
    gold: Path | None = None
    runs: Sequence[str] = ()
    tasks: str | None = None
    episode: str | None = None
    shard: Shard = field(default_factory=Shard)


@dataclass
class Plan:
    jobs: list[Job]  # still to be scored
    results: Results  # so far, those that were saved earlier

    def episodes(self) -> list[EpisodeRef]:
        return [*self.results.refs(), *map(ref_of_job, self.jobs)]

    def scored_runs(self) -> list[str]:
        """The runs that have tasks, and so an accuracy."""
        with_tasks = {ref.run for ref in self.episodes() if ref.task.id is not None}
        with_tasks |= {task.run for task in self.results.expected}
        return [run for run in self.results.runs if run in with_tasks]

    def keep(self, wanted: Callable[[EpisodeRef], bool]) -> None:
        self.jobs = [job for job in self.jobs if wanted(ref_of_job(job))]
        self.results.keep(wanted)


def make_plan(request: Request, results: Results) -> Plan:
    plan = _find(request, results)
    results.runs = select_runs([ref.run for ref in plan.episodes()], request.runs)
    plan.keep(lambda ref: ref.run in results.runs)
    expected = [task for task in results.expected if task.run in results.runs]
    seen = {ref.task for ref in plan.episodes()} | {task.task for task in expected}
    task_set = TaskSet(request.tasks, seen, request.data)
    versions = _latest_versions(plan.jobs)
    for run, touched in _touched(plan, request).items():
        expected += task_set.expected(run, touched, versions[run])
    expected = [task for task in dict.fromkeys(expected) if task_set.holds(task.task)]
    plan.keep(lambda ref: task_set.holds(ref.task))
    if not plan.episodes() and not expected:
        raise InputError(f"No episode is among --tasks {shorten(request.tasks or '')!r}.")
    if request.episode is not None:
        _keep_episode(plan, request.episode)
        expected = []
    results.problems += _earlier_versions(plan.jobs, request.data)
    plan.keep(lambda ref: request.shard.holds(ref.task))
    # Other shards' tasks stay expected, so a shard that is never merged cannot raise the score.
    results.expected = expected
    return plan


def _find(request: Request, results: Results) -> Plan:
    inputs = sort_inputs(request.paths)
    if request.gold and not inputs.predictions:
        raise InputError("--gold is for prediction files. Traces take their gold from --data.")
    listing = list_episodes(inputs.traces)
    plan = Plan([entry for entry in listing.entries if _is_attempt(entry)], results)
    results.problems += listing.problems
    if inputs.predictions:
        from evaluator.predictions import read_attempts

        attempts, problems = read_attempts(inputs.predictions, request.gold, request.data)
        plan.jobs += attempts
        results.problems += problems
    for path in inputs.saved:
        read_saved(path, results)
    results.problems = list(dict.fromkeys(results.problems))
    if not plan.episodes():
        where = shorten(", ".join(map(str, request.paths)))
        cause = results.problems[0] if results.problems else "Let an agent make a call first."
        raise InputError(f"Found no episode in {where}.\n{cause}")
    return plan


def _is_attempt(entry: Entry) -> bool:
    """Listing tasks before starting one is recorded as an episode, but attempts nothing."""
    if entry.episode.task_id is not None or entry.status:
        return True
    try:
        [trace] = load_traces([entry])
    except TraceError:
        return True  # scoring it will say why it cannot be read
    return any(call.family != "control" for call in trace.calls)


def _touched(plan: Plan, request: Request) -> dict[str, set[TaskRef]]:
    """The tasks of each run whose task set is to be looked up in the packs.

    With --gold each item is already an episode, and saved results bring their own task set.
    """
    refs = [ref_of_job(job) for job in plan.jobs if isinstance(job, Entry) or not request.gold]
    refs += plan.results.refs() if request.tasks else ()
    touched: dict[str, set[TaskRef]] = {}
    for ref in refs:
        if ref.task.id is not None:
            touched.setdefault(ref.run, set()).add(ref.task)
    return touched


def _latest_versions(jobs: list[Job]) -> defaultdict[str, dict[str, str | None]]:
    """For each run, the fingerprint that it last saw of each domain."""
    versions: defaultdict[str, dict[str, str | None]] = defaultdict(dict)
    for job in jobs:
        versions[ref_of_job(job).run].update([version_of(job)])
    return versions


def _earlier_versions(jobs: list[Job], data: Path | None) -> Iterator[str]:
    for (domain, fingerprint), count in Counter(map(version_of, jobs)).items():
        now, then = find_pack(domain, data), find_pack(domain, data, fingerprint)
        if now and then and now.fingerprint != then.fingerprint:
            yield (
                f"Episodes recorded on an earlier version of {domain!r} (fingerprint "
                f"{fingerprint}, now {now.fingerprint}) were judged on that version: {count:,}."
            )


def _keep_episode(plan: Plan, name: str) -> None:
    """A name is the id of an episode or of its task, or else the start of one."""
    ids = {ref: (ref.id, ref.task.id or ref.id) for ref in plan.episodes()}
    found = {ref for ref in ids if name in ids[ref]}
    if not found and len(name) >= _SHORTEST_ID_PREFIX:
        found = {ref for ref in ids if any(id.startswith(name) for id in ids[ref])}
    if not found:
        hint = did_you_mean(name, {task_id for _, task_id in ids.values()})
        raise InputError(f"--episode: no episode or task has the id {shorten(name)!r}. {hint}")
    plan.keep(found.__contains__)
