"""Replay recorded episodes and name the first stage that failed."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from domains.domain import Domain
    from evaluator.outcome import Outcome
    from evaluator.verdicts.replay import GoldCache
    from tracestore.watcher import Finder

__all__ = ["score_episode"]

_OPEN_DOMAINS = _WATCHED_FOLDERS = 8


def score_episode(
    traces: Path | str, episode_id: str, *, data: Path | str | None = None
) -> "Outcome":
    """Give one recorded episode its verdict, without reading the others.

    `traces` is the server's traces folder or a file in it, `episode_id` is in the receipt from
    `submit_answer`, and `data` is the server's `--data`. `vakra_mcp.score_episode` adds a reward.

    It is safe to call from threads, and while the server writes. An episode or a domain that
    cannot be found raises `domains.errors.InputError`.
    """
    # Imported here, so that importing any part of this package stays cheap.
    from evaluator.verdicts import attempt_from_trace, evaluate
    from tracestore import TraceError, load_traces
    from vakra_common.errors import InputError, shorten
    from vakra_common.files import data_folder

    listing = _finder(Path(traces).expanduser().absolute()).find(episode_id)
    if not listing.entries:
        advice = listing.problems or ["Use the episode_id that submit_answer returned."]
        raise InputError(f"No episode {shorten(episode_id)!r} in {traces}. {advice[0]}")
    try:
        [trace] = load_traces(listing.entries)
    except TraceError as error:
        raise InputError(str(error)) from error
    folder = data_folder(Path(data) if data else None)
    domain, cache = _open(trace.episode.domain, folder, trace.episode.pack_fingerprint)
    return evaluate(attempt_from_trace(trace, domain.pack), domain, cache=cache)


@lru_cache(_WATCHED_FOLDERS)
def _finder(traces: Path) -> "Finder":
    from tracestore.watcher import Finder

    return Finder(traces)


@lru_cache(_OPEN_DOMAINS)
def _open(name: str, data: Path, fingerprint: str) -> "tuple[Domain, GoldCache]":
    from domains.catalog import open_domain
    from evaluator.verdicts.replay import GoldCache

    return open_domain(name, data, fingerprint), GoldCache()
