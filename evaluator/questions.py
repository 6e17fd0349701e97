"""Write episodes on an upstream as entries of a questions file, to be reviewed and made gold."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from domains.catalog import open_domain
from domains.domain import Domain
from domains.values import cell, cells_in
from evaluator.answers import is_refusal
from evaluator.answers.marks import answer_in
from evaluator.attempt import Attempt, attempt_from_trace
from evaluator.verdicts.calls import LinkedCall, rejection
from evaluator.verdicts.replay import replay_recorded
from evaluator.verdicts.terms import Terms
from evaluator.verdicts.trajectory import Trajectory
from tracestore import Entry, load_traces
from vakra_common.errors import InputError, counted, warn

_NOTE = "# These are an agent's own calls and answers. Check each one, and correct or remove it.\n"


def as_questions(entries: Sequence[Entry], data: Path | None) -> str:
    """One entry for each task, from its latest answered episode. The others have no gold."""
    entries = [e for e in entries if e.episode.task_id]
    names = sorted({entry.episode.domain for entry in entries})
    if len(names) != 1:
        raise InputError(
            f"--as-questions takes the tasks of one domain, and these traces have {len(names)}. "
            "Choose a run with --run."
        )
    made: dict[str | None, dict[str, Any]] = {}
    for trace in sorted(load_traces(entries), key=lambda trace: trace.episode.started_at):
        domain = open_domain(names[0], data, trace.episode.pack_fingerprint)
        if not domain.pack.manifest.upstream_tools:
            raise InputError(
                f"--as-questions is for a domain made with --upstream, not {names[0]}."
            )
        attempt = attempt_from_trace(trace, domain.pack)
        if attempt.task and (attempt.status == "success" or attempt.task_id not in made):
            made[attempt.task_id] = _entry(attempt, domain)
    if bare := sum(entry.keys().isdisjoint(("answer", "refusal")) for entry in made.values()):
        warn(f"No episode answered {counted(bare, 'task')}, so they have only their question.")
    manifest = domain.pack.manifest
    about = {"description": manifest.description, "topic": manifest.topic}
    document = {name: text for name, text in about.items() if text} | {
        "questions": [*made.values()]
    }
    return _NOTE + yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=100)


def _entry(attempt: Attempt, domain: Domain) -> dict[str, Any]:
    task = attempt.task
    assert task
    fields = task.model_dump(mode="json") | {
        "tags": list(attempt.gold.tags if attempt.gold else ())
    }
    names = ("id", "question", "split", "tags", "history", "policy")
    entry = {name: fields[name] for name in names if fields[name]}
    if attempt.status != "success":
        return entry
    if is_refusal(attempt.answer):
        return entry | {"refusal": True}
    answer = answer_in(attempt.answer)[0]
    if isinstance(answer, list):
        answer = list(answer)
    elif str(cell(answer)) == answer:
        answer = cell(answer)
    agent = Trajectory(replay_recorded(Terms(attempt, domain)), task)
    steps = [_step(call) for call in _leading_to(answer, agent)]
    return entry | ({"steps": steps} if steps else {}) | {"answer": answer}


def _leading_to(answer: Any, agent: Trajectory) -> Iterator[LinkedCall]:
    """Gold's every step is asked of later agents, so this one's detours must not be among them."""
    calls = [call for call in agent.successes if call.tool]
    ends = []
    for value in cells_in(answer):
        holders = [call for call in calls if call.gave(value)]
        # An answer that was worked out may rest on any of the calls.
        ends += holders[-1:] or calls
    ends += (call for call in calls if call.is_marked_as_writing)
    seen = set()
    for call in sorted(agent.route(ends), key=lambda call: call.number):
        if (call.plan, call.result.text) not in seen:
            seen.add((call.plan, call.result.text))
            yield call


def _step(call: LinkedCall) -> dict[str, Any]:
    """With its response if a compile must not run it. What the upstream ignored is left out."""
    assert call.tool
    arguments = call.given
    if rejection(call.tool, arguments):
        arguments = {n: v for n, v in arguments.items() if call.tool.takes(n) and v is not None}
    step = {"call": call.name, "arguments": arguments}
    return step if call.tool.is_read_only else step | {"response": call.result.text}
