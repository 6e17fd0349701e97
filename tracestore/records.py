"""What a trace holds. The field names are the column names."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

# "error" is the agent's own failure; "provider_error" is its model endpoint's.
Status = Literal["success", "error", "provider_error"]
FINISHED = ("success", "error")  # a provider's failure leaves the task still to do


class TraceError(Exception):
    """A trace cannot be written or read."""


def unwritable(folder: Path, cause: object) -> TraceError:
    return TraceError(
        f"Cannot write traces in {folder}: {cause}. "
        "Free some space, or choose a writable folder with --traces."
    )


def new_id() -> str:
    return uuid.uuid4().hex


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True, kw_only=True)
class Episode:
    """One attempt at one task, or the calls made outside any task."""

    id: str = field(default_factory=new_id)
    run: str
    domain: str
    pack_fingerprint: str
    task_id: str | None = None
    capability: int | None = None
    split: str | None = None
    trial: int | None = None  # only when the client named one: it replaces an unanswered one
    policy: str | None = None  # the text in force
    policy_mode: str = "observe"
    client: str | None = None
    started_at: str = field(default_factory=now)
    repair: dict[str, Any] | None = None  # set on an episode that `vakra-run --repair` played


@dataclass(frozen=True, kw_only=True)
class Call:
    episode_id: str
    position: int  # from 0, in the order the calls ran
    tool: str
    family: str | None  # "rest", "table", "retriever" or "control"; None for an unknown tool
    arguments: Any  # as sent, so not always an object
    response: str  # as the agent saw it
    error: str | None = None  # the kind of failure; "refused" when a policy was enforced
    violation: str | None = None  # the rule that the call broke
    started_at: str = field(default_factory=now)
    duration_ms: float = 0.0
    traceparent: str | None = None  # the caller's span, as W3C Trace Context writes it

    @property
    def is_control(self) -> bool:
        """Whether it went to the server's own tools, such as start_task, and not a domain's."""
        return self.family == "control"


@dataclass(frozen=True, kw_only=True)
class Answer:
    episode_id: str
    answer: Any
    status: Status = "success"
    error: str | None = None
    usage: dict[str, Any] | None = None
    submitted_at: str = field(default_factory=now)
    messages: list[dict[str, Any]] | None = None  # the conversation, in OpenAI's chat format


@dataclass(frozen=True)
class Trace:
    """Everything recorded of one episode."""

    episode: Episode
    calls: tuple[Call, ...] = ()
    answer: Answer | None = None
    offered: frozenset[str] | None = None  # every tool the client was sent; None if it never asked
