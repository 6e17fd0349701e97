"""What the evaluator judges: one episode, from a trace or from a prediction file."""

from dataclasses import dataclass
from typing import Any

import tracestore
from domains.model import Call, Gold, Task
from domains.pack import Pack
from domains.replay import current_name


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
    offered: frozenset[str] | None = None  # None: not known
    answer: Any = None
    status: tracestore.Status | None = None  # None: no answer was submitted
    error: str | None = None
    usage: dict[str, Any] | None = None
    seconds: float | None = None
    pack_fingerprint: str | None = None


def is_multi_source(gold: Gold | None, pack: Pack) -> bool:
    """Whether gold both searches documents and calls an API."""
    retrievers = {retriever.name for retriever in pack.manifest.retrievers}
    calls = gold.calls if gold else ()
    searches = (bool(call.passages) or current_name(call.name) in retrievers for call in calls)
    return len(set(searches)) == 2
