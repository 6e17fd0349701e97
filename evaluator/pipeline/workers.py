"""Spread the scoring over cores when that pays, or over threads when a judge does the waiting."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from evaluator.pipeline.results import ScoredEpisode
from evaluator.pipeline.scorer import Scorer, UnscoredEpisode
from vakra_common.errors import warn
from vakra_common.processes import cores, worker_pool

if TYPE_CHECKING:
    from evaluator.judge import Judge

Batch = Sequence[UnscoredEpisode]

_BATCH = 32
_JUDGE_THREADS = 8
_TRIAL_SECONDS = 0.5  # scored in this process first, to learn the pace
_SECONDS_PER_WORKER = 2.0  # the least work that repays starting one


def score_episodes(
    episodes: Sequence[UnscoredEpisode],
    data: Path | None,
    judge: "Judge | None",
    *,
    judge_all: bool = False,
) -> Iterator[ScoredEpisode]:
    """Each episode once, in no set order."""
    # Neighbours then share a domain and gold.
    episodes = sorted(episodes, key=lambda episode: str((episode.version, episode.key.task)))
    scorer = Scorer(data, judge, judge_all=judge_all)
    if judge:
        threads = ThreadPoolExecutor(_JUDGE_THREADS)
        results = _map(threads, scorer.score, [[episode] for episode in episodes])
    else:
        batches = [episodes[start : start + _BATCH] for start in range(0, len(episodes), _BATCH)]
        results = _on_enough_cores(batches, scorer, data)
    for batch in results:
        yield from batch


def score_in_processes(
    batches: Sequence[Batch], data: Path | None, workers: int
) -> Iterator[list[ScoredEpisode]]:
    pool = worker_pool(workers)
    done = 0
    try:
        for scored in _map(pool, partial(_score_in_worker, data), batches):
            done += 1
            yield scored
    except BrokenExecutor:
        warn("A worker process died. The remaining episodes are scored in this one.")
        yield from map(Scorer(data).score, batches[done:])


def _on_enough_cores(
    batches: Sequence[Batch], scorer: Scorer, data: Path | None
) -> Iterator[list[ScoredEpisode]]:
    started = 0.0
    for done, batch in enumerate(batches, 1):
        yield scorer.score(batch)
        if done == 1:  # that one paid for imports and for opening a domain
            started = time.perf_counter()
        elif (spent := time.perf_counter() - started) > _TRIAL_SECONDS:
            left = len(batches) - done
            workers = min(cores(), left, int(spent / (done - 1) * left / _SECONDS_PER_WORKER))
            if workers > 1:
                yield from score_in_processes(batches[done:], data, workers)
                return


def _map(
    pool: Executor, score: Callable[[Batch], list[ScoredEpisode]], batches: Sequence[Batch]
) -> Iterator[list[ScoredEpisode]]:
    try:
        yield from pool.map(score, batches)
    finally:
        pool.shutdown(cancel_futures=True)


_worker_scorer = cache(Scorer)


def _score_in_worker(data: Path | None, batch: Batch) -> list[ScoredEpisode]:
    return _worker_scorer(data).score(batch)
