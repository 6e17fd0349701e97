"""What a sweep is made of. These records travel to other machines, so none holds a key."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from vakra_common.errors import InputError, shorten
from vakra_common.repairs import GivenCall, RepairOf
from vakra_common.tasks import TaskKey

Status = Literal["success", "error", "provider_error"]


class RunError(Exception):
    """The provider, the server or the cluster has failed, so the run cannot go on."""


class ServerLost(RunError):
    """A server that was working has died, or its connection has."""


@dataclass(frozen=True)
class OwnAgent:
    """The user's function or program, which plays in place of the baseline."""

    kind: Literal["function", "command"]
    target: str  # FILE.py:FUNCTION or MODULE:FUNCTION; or the command
    name: str  # for the run
    identity: str  # for the traces: the same on any machine, and with no secret of the command's
    folder: Path  # where the run was started

    @classmethod
    def of_function(cls, target: str) -> Self:
        source, _, function = target.rpartition(":")
        is_module = all(part.isidentifier() for part in source.split("."))
        if not function.isidentifier() or not (source.endswith(".py") or is_module):
            raise InputError(
                f"--agent {shorten(target)!r} names no function. "
                "Write FILE.py:FUNCTION or MODULE:FUNCTION, such as my_agent.py:solve."
            )
        module = source
        if source.endswith(".py"):
            path = Path(source).expanduser().absolute()
            if not path.is_file():
                raise InputError(f"--agent: there is no file {path}. Check the path.")
            source, module = str(path), path.stem
        name = file_name(f"{module}-{function}") or "agent"
        return cls("function", f"{source}:{function}", name, f"{module}:{function}", Path.cwd())

    @classmethod
    def of_command(cls, command: str) -> Self:
        if not command.strip():
            raise InputError("--agent-command is empty. Give the command that plays a task.")
        program = re.sub(r"""^\s*(\w+=('[^']*'|"[^"]*"|\S)*\s+)*""", "", command).split()[0]
        name = file_name(Path(program.partition("=")[0]).name)[:50] or "agent"
        digest = hashlib.sha256(ascii(command.strip()).encode()).hexdigest()[:8]
        return cls("command", command, name, f"{name} (command {digest})", Path.cwd())


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    agent: OwnAgent | None  # None: the baseline, whose settings are the next five
    base_url: str
    params: dict[str, Any]  # added to every model request
    retries: int
    max_steps: int
    max_characters: int
    time_limit: float
    shortlist: int  # 0: every tool
    concurrency: int
    data: Path | None
    traces: Path
    server: str | None  # the URL of a running server; None: start one


@dataclass(frozen=True)
class Run:
    name: str
    model: str = ""  # the user's own agent chooses its own
    strategy: str = "react"

    def setup(self, settings: RunSettings) -> dict[str, Any]:
        """Who plays. Each episode records it, and episodes that differ in it are never pooled."""
        if settings.agent:
            return {"agent": settings.agent.identity}
        return {"model": self.model, "strategy": self.strategy, "params": settings.params}


@dataclass(frozen=True)
class HeadStart:
    """What an episode of a repair begins with."""

    calls: tuple[GivenCall, ...]  # made for the player, which goes on from there
    policy: str | None  # as the failed episode had it
    repair_of: RepairOf


@dataclass(frozen=True)
class PlannedEpisode:
    run: Run
    task: TaskKey
    trial: int
    head_start: HeadStart | None = field(default=None, compare=False)


@dataclass(frozen=True)
class EndedEpisode:
    episode: PlannedEpisode
    status: Status
    error: str | None
    tokens: int
    never_began: bool  # the user's agent failed before its first call
    fatal: bool  # every other episode would fail too
    evaluate: str  # the server's command for evaluating the run


def file_name(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", name).strip("-._")


def by_domain(episodes: Iterable[PlannedEpisode]) -> dict[str, list[PlannedEpisode]]:
    """Each domain has a server of its own."""
    shares: dict[str, list[PlannedEpisode]] = {}
    for episode in episodes:
        shares.setdefault(episode.task.domain, []).append(episode)
    return shares
