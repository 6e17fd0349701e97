"""What a sweep is made of. These records travel to other machines, so none holds a key."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Status = Literal["success", "error", "provider_error"]


@dataclass(frozen=True, kw_only=True)
class Settings:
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
class TaskKey:
    domain: str
    task_id: str
    capability: int
    split: str | None


@dataclass(frozen=True)
class Job:
    """One episode to run."""

    run: Run
    task: TaskKey
    trial: int


@dataclass(frozen=True)
class Result:
    job: Job
    status: Status
    error: str | None
    tokens: int
    fatal: bool  # every other episode would fail too
    evaluate: str  # the server's command for evaluating the run


def by_domain(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    """Each domain has a server of its own."""
    shares: dict[str, list[Job]] = {}
    for job in jobs:
        shares.setdefault(job.task.domain, []).append(job)
    return shares
