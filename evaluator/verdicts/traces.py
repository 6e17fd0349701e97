"""Join a recorded episode with its task and gold."""

from contextlib import suppress
from datetime import datetime

from domains.pack import Pack
from evaluator.attempt import Attempt
from tracestore import Trace
from vakra_common.errors import InputError


def attempt_from_trace(trace: Trace, pack: Pack) -> Attempt:
    episode, answer = trace.episode, trace.answer
    task = None
    if episode.task_id is not None:
        with suppress(InputError):  # the verdict says that the pack has no such task
            task = pack.find_task(episode.task_id, episode.capability, episode.split)
    return Attempt(
        id=episode.id,
        run=episode.run,
        domain=episode.domain,
        task_id=episode.task_id,
        capability=task.capability if task else episode.capability,
        task=task,
        gold=pack.gold(task) if task else None,
        policy=episode.policy,
        recorded=trace.calls,
        offered=trace.offered,
        answer=answer.answer if answer else None,
        status=answer.status if answer else None,
        error=answer.error if answer else None,
        usage=answer.usage if answer else None,
        seconds=_seconds(episode.started_at, answer.submitted_at) if answer else None,
        pack_fingerprint=episode.pack_fingerprint,
    )


def _seconds(start: str, end: str) -> float:
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
