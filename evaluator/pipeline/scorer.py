"""Score episodes so that trouble with one costs no other its verdict."""

import threading
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from domains.catalog import open_domain
from domains.domain import Domain
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.outcome import Finding, Outcome
from evaluator.pipeline.results import EpisodeKey, ScoredEpisode, task_key
from evaluator.verdicts import attempt_from_trace, evaluate
from evaluator.verdicts.decide import without_domain
from evaluator.verdicts.replay import GoldCache
from tracestore import Entry, Trace, TraceError, load_traces
from vakra_common.errors import InputError, shorten
from vakra_common.repairs import RepairOf

if TYPE_CHECKING:
    from evaluator.judge import Judge

_OPEN_DOMAINS = 4  # episodes come sorted by domain


@dataclass(frozen=True)
class UnscoredEpisode:
    key: EpisodeKey
    fingerprint: str | None  # of the pack that it was played on
    started_at: str | None
    source: Entry | Attempt  # a prediction, or a trace that is read only when its turn comes
    repair_of: RepairOf | None = None

    @classmethod
    def of(cls, source: Entry | Attempt) -> Self:
        if isinstance(source, Entry):
            split, started_at = source.episode.split, source.episode.started_at
            repair_of = RepairOf.read(source.episode.repair)
        else:
            repair_of = None
            split, started_at = source.task.split if source.task else None, None
        about = source.episode if isinstance(source, Entry) else source
        task = task_key(about.domain, about.task_id, about.capability, split)
        run, repairs = (repair_of.run, repair_of.episode_id) if repair_of else (about.run, None)
        key = EpisodeKey(run, task, about.id, repairs)
        return cls(key, about.pack_fingerprint, started_at, source, repair_of)

    @property
    def version(self) -> tuple[str, str | None]:
        return self.key.task.domain, self.fingerprint


class Scorer:
    """Safe to share between threads."""

    def __init__(
        self, data: Path | None, judge: "Judge | None" = None, *, judge_all: bool = False
    ) -> None:
        self.data = data
        self._judge = judge
        self._judge_all = judge_all
        self._lock = threading.Lock()
        self._open = lru_cache(_OPEN_DOMAINS)(partial(_open_or_explain, data))

    def score(self, episodes: Sequence[UnscoredEpisode]) -> list[ScoredEpisode]:
        return [self._score(episode, content) for episode, content in _read(episodes)]

    def _score(
        self, episode: UnscoredEpisode, content: Trace | Attempt | TraceError
    ) -> ScoredEpisode:
        if isinstance(content, TraceError):
            return _undecided(episode, Cause.damaged_trace, str(content))
        try:
            with self._lock:
                opened = self._open(*episode.version)
            if isinstance(opened, str):
                prediction = content if isinstance(content, Attempt) else None
                return _scored(episode, without_domain(prediction, opened))
            domain, golds = opened
            if isinstance(content, Trace):
                content = attempt_from_trace(content, domain.pack)
            return ScoredEpisode.of(self._evaluate(content, domain, golds), episode.started_at)
        except InputError as error:
            return _undecided(episode, Cause.bad_input, str(error))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            return _undecided(
                episode,
                Cause.evaluator_bug,
                f"a bug in vakra-eval, not the agent's fault: {shorten(repr(error))} at "
                f"{Path(place.filename).name}:{place.lineno}. Please report it.",
            )

    def _evaluate(self, attempt: Attempt, domain: Domain, golds: GoldCache) -> Outcome:
        outcome = evaluate(attempt, domain, self._judge, judge_all=self._judge_all, cache=golds)
        has_ruled = self._judge_all and outcome.judged and outcome.verdict != "undecided"
        # The judge also rules on what the rules left open, which is no second reading.
        if has_ruled and evaluate(attempt, domain, cache=golds).verdict == "pass":
            is_upheld = outcome.verdict == "pass"
            return replace(outcome, second_reading="upheld" if is_upheld else "overturned")
        return outcome


def _open_or_explain(
    data: Path | None, name: str, fingerprint: str | None
) -> tuple[Domain, GoldCache] | str:
    """Each has its own cache, which would otherwise keep it open."""
    try:
        return open_domain(name, data, fingerprint), GoldCache()
    except InputError as error:
        return str(error)


def _read(
    episodes: Sequence[UnscoredEpisode],
) -> Iterator[tuple[UnscoredEpisode, Trace | Attempt | TraceError]]:
    yield from ((e, e.source) for e in episodes if isinstance(e.source, Attempt))
    traced = [(e.source, e) for e in episodes if isinstance(e.source, Entry)]
    traced.sort(key=lambda pair: pair[0].path)
    entries = [entry for entry, _ in traced]
    traces = load_traces(entries)
    for index, (_, episode) in enumerate(traced):
        try:
            yield episode, next(traces)
        except TraceError as error:
            yield episode, error
            traces = load_traces(entries[index + 1 :])


def _undecided(episode: UnscoredEpisode, cause: Cause, reason: str) -> ScoredEpisode:
    return _scored(episode, Finding.undecided(cause, " ".join(reason.split())))


def _scored(episode: UnscoredEpisode, finding: Finding) -> ScoredEpisode:
    run, task, id, _ = episode.key
    outcome = Outcome(
        episode_id=id,
        run=run,
        domain=task.domain,
        task_id=task.id or None,
        capability=task.capability or None,
        split=task.split,
        repair_of=episode.repair_of,
        **vars(finding),
    )
    return ScoredEpisode.of(outcome, episode.started_at)
