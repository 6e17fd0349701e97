"""What a sweep is made of. These records travel to other machines, so none holds a key."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from vakra_common.tasks import TaskKey

Status = Literal["success", "error", "provider_error"]


class RunError(Exception):
    """The provider, the server or the cluster has failed, so the run cannot go on."""


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    base_url: str
    params: dict[str, Any]  # added to every model request
    retries: int
    max_steps: int
    time_limit: float
    max_characters: int
    shortlist: int  # 0: every tool
    concurrency: int
    data: Path | None
    traces: Path
    server: str | None  # the URL of a running server; None: start one


@dataclass(frozen=True)
class Run:
    name: str
    model: str
    strategy: str


@dataclass(frozen=True)
class PlannedEpisode:
    run: Run
    task: TaskKey
    trial: int


@dataclass(frozen=True)
class EndedEpisode:
    episode: PlannedEpisode
    status: Status
    error: str | None
    tokens: int
    fatal: bool  # every other episode would fail too
    evaluate: str  # the server's command for evaluating the run


def by_domain(episodes: Iterable[PlannedEpisode]) -> dict[str, list[PlannedEpisode]]:
    """Each domain has a server of its own."""
    shares: dict[str, list[PlannedEpisode]] = {}
    for episode in episodes:
        shares.setdefault(episode.task.domain, []).append(episode)
    return shares
