"""What the evaluator judges: one episode, from a trace or from a prediction file."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import tracestore
from domains.model import Call, Gold, Task
from domains.pack import Pack
from domains.replay import current_name
from vakra_common.errors import InputError
from vakra_common.repairs import RepairOf
from vakra_common.tasks import RUNNER


@dataclass(frozen=True, kw_only=True)
class Attempt:
    id: str
    run: str
    domain: str
    task_id: str | None = None
    capability: int | None = None
    task: Task | None = None  # None: outside any task, or the pack has no such task
    gold: Gold | None = None
    policy: str | None = None  # the text in force
    # A trace has recorded calls, control calls included. A prediction only claims its calls.
    recorded: tuple[tracestore.Call, ...] | None = None
    claimed: tuple[Call, ...] = ()
    messages: list[dict[str, Any]] | None = None  # as the client gave them, so never evidence
    offered: frozenset[str] | None = None  # None: not known
    answer: Any = None
    status: tracestore.Status | None = None  # None: no answer was submitted
    error: str | None = None
    usage: dict[str, Any] | None = None
    seconds: float | None = None
    pack_fingerprint: str | None = None
    repair_of: RepairOf | None = None


def attempt_from_trace(trace: tracestore.Trace, pack: Pack) -> Attempt:
    episode, answer = trace.episode, trace.answer
    status, error = (answer.status, answer.error) if answer else (None, None)
    # The runner submits whatever its agent does, unless it or its server is killed.
    if not answer and episode.task_id and (episode.client or "").startswith(f"{RUNNER} "):
        status, error = "provider_error", "The run was cut off. Run its command again."
    task, repair_of = None, RepairOf.read(episode.repair)
    if episode.task_id is not None:
        with suppress(InputError):  # the verdict says that the pack has no such task
            task = pack.find_task(episode.task_id, episode.capability, episode.split)
    return Attempt(
        id=episode.id,
        run=repair_of.run if repair_of else episode.run,
        domain=episode.domain,
        task_id=episode.task_id,
        capability=task.capability if task else episode.capability,
        task=task,
        gold=pack.gold(task) if task else None,
        policy=episode.policy,
        recorded=trace.calls,
        messages=answer.messages if answer else None,
        offered=trace.offered,
        answer=answer.answer if answer else None,
        status=status,
        error=error,
        usage=answer.usage if answer else None,
        seconds=_seconds(episode.started_at, answer.submitted_at) if answer else None,
        pack_fingerprint=episode.pack_fingerprint,
        repair_of=repair_of,
    )


def is_multi_source(gold: Gold | None, pack: Pack) -> bool:
    """Whether gold both searches documents and calls an API."""
    retrievers = {retriever.name for retriever in pack.manifest.retrievers}
    calls = gold.calls if gold else ()
    searches = (bool(call.passages) or current_name(call.name) in retrievers for call in calls)
    return len(set(searches)) == 2


def _seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
