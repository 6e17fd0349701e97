"""Spread the scoring over cores when that pays, or over threads when a judge does the waiting."""

import gc
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from functools import cache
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
_QUEUED = 4  # batches for each worker, so that none waits while this process scores one
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_TRIAL_SECONDS = 0.1  # scored in this process first, to learn the pace
_SECONDS_PER_WORKER = 1.0  # the least work that repays starting one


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
        results = _in_threads(episodes, scorer)
    else:
        batches = [episodes[start : start + _BATCH] for start in range(0, len(episodes), _BATCH)]
        results = _on_enough_cores(batches, scorer)
    for batch in results:
        yield from batch


def score_in_processes(
    batches: Sequence[Batch], scorer: Scorer, workers: int
) -> Iterator[list[ScoredEpisode]]:
    """Workers start from the first batch, and this process from the last."""
    pool = worker_pool(workers)
    waiting = deque(batches)
    sent: deque[tuple[Batch, Future[list[ScoredEpisode]]]] = deque()
    try:
        while waiting or sent:
            if waiting and len(sent) < _QUEUED * workers:
                future = pool.submit(_score_in_worker, scorer.data, waiting[0])
                sent.append((waiting.popleft(), future))
            elif waiting and not sent[0][1].done():
                yield scorer.score(waiting.pop())
            else:
                yield sent[0][1].result()
                sent.popleft()
    except BrokenExecutor:
        warn("A worker process died. The remaining episodes are scored in this one.")
        yield from map(scorer.score, [*(batch for batch, _ in sent), *waiting])
    finally:
        pool.shutdown(cancel_futures=True)


def _on_enough_cores(batches: Sequence[Batch], scorer: Scorer) -> Iterator[list[ScoredEpisode]]:
    started = 0.0
    for done, batch in enumerate(batches, 1):
        yield scorer.score(batch)
        if done == 1:  # that one paid for imports and for opening a domain
            started = time.perf_counter()
        elif (spent := time.perf_counter() - started) > _TRIAL_SECONDS:
            left = len(batches) - done
            processes = min(cores(), left, int(spent / (done - 1) * left / _SECONDS_PER_WORKER))
            if processes > 1:
                yield from score_in_processes(batches[done:], scorer, processes - 1)
                return


def _in_threads(episodes: Batch, scorer: Scorer) -> Iterator[list[ScoredEpisode]]:
    pool = ThreadPoolExecutor(_JUDGE_THREADS)
    try:
        yield from pool.map(scorer.score, ([episode] for episode in episodes))
    finally:
        pool.shutdown(cancel_futures=True)


def collect_garbage_seldom() -> None:
    """Scoring makes many small objects and few cycles, so looking often only costs time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


@cache
def _worker_scorer(data: Path | None) -> Scorer:
    collect_garbage_seldom()
    return Scorer(data)


def _score_in_worker(data: Path | None, batch: Batch) -> list[ScoredEpisode]:
    return _worker_scorer(data).score(batch)
