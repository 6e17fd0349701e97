"""Score episodes so that trouble with one costs no other its verdict."""

import threading
import traceback
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from domains.catalog import open_domain
from domains.domain import Domain
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.outcome import Finding, Outcome
from evaluator.pipeline.results import EpisodeRef, Scored, TaskRef
from evaluator.verdicts import attempt_from_trace, evaluate
from evaluator.verdicts.decide import without_domain
from evaluator.verdicts.replay import GoldCache
from tracestore import Entry, Trace, TraceError, load_traces
from vakra_common.errors import InputError, shorten

if TYPE_CHECKING:
    from evaluator.judge import Judge

Job = Entry | Attempt  # a trace is read only when its turn comes

_OPEN_DOMAINS = 4  # jobs come sorted by domain


def ref_of_job(job: Job) -> EpisodeRef:
    source = job.episode if isinstance(job, Entry) else job
    split = job.episode.split if isinstance(job, Entry) else job.task.split if job.task else None
    task = TaskRef(source.domain, source.capability, split, source.task_id)
    return EpisodeRef(source.run, task, source.id)


def version_of(job: Job) -> tuple[str, str | None]:
    """The domain, and the fingerprint of the pack that the episode was played on."""
    source = job.episode if isinstance(job, Entry) else job
    return source.domain, source.pack_fingerprint


class Scorer:
    """Safe to share between threads."""

    def __init__(self, data: Path | None, judge: "Judge | None" = None) -> None:
        self._judge = judge
        self._golds = GoldCache()
        self._lock = threading.Lock()
        self._open = lru_cache(_OPEN_DOMAINS)(partial(_open_or_explain, data))

    def score(self, jobs: Sequence[Job]) -> list[Scored]:
        return [self._score(job, source) for job, source in _with_sources(jobs)]

    def _score(self, job: Job, source: Trace | Attempt | TraceError) -> Scored:
        if isinstance(source, TraceError):
            return _undecided(job, Cause.damaged_trace, str(source))
        try:
            with self._lock:
                domain = self._open(*version_of(job))
            if isinstance(domain, str):
                return _scored(
                    job, without_domain(job if isinstance(job, Attempt) else None, domain)
                )
            if isinstance(source, Trace):
                source = attempt_from_trace(source, domain.pack)
            return Scored.of(
                evaluate(source, domain, self._judge, cache=self._golds), _started_at(job)
            )
        except InputError as error:
            return _undecided(job, Cause.bad_input, str(error))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return _undecided(
                job,
                Cause.evaluator_bug,
                f"a bug in vakra-eval, not the agent's fault: {shorten(repr(error))} at "
                f"{Path(place.filename).name}:{place.lineno}. Please report it.",
            )


def _open_or_explain(data: Path | None, name: str, fingerprint: str | None) -> Domain | str:
    try:
        return open_domain(name, data, fingerprint)
    except InputError as error:
        return str(error)


def _with_sources(jobs: Sequence[Job]) -> Iterator[tuple[Job, Trace | Attempt | TraceError]]:
    yield from ((job, job) for job in jobs if isinstance(job, Attempt))
    entries = sorted((job for job in jobs if isinstance(job, Entry)), key=lambda job: job.path)
    traces = load_traces(entries)
    for index, entry in enumerate(entries):
        try:
            yield entry, next(traces)
        except TraceError as error:
            yield entry, error
            traces = load_traces(entries[index + 1 :])


def _started_at(job: Job) -> str | None:
    return job.episode.started_at if isinstance(job, Entry) else None


def _undecided(job: Job, cause: Cause, reason: str) -> Scored:
    return _scored(job, Finding.undecided(cause, " ".join(reason.split())))


def _scored(job: Job, finding: Finding) -> Scored:
    run, task, id = ref_of_job(job)
    outcome = Outcome(
        episode_id=id,
        run=run,
        domain=task.domain,
        task_id=task.id,
        capability=task.capability,
        split=task.split,
        **vars(finding),
    )
    return Scored.of(outcome, _started_at(job))
