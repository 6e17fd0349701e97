"""Write episodes on an upstream as entries of a questions file, to be reviewed and made gold."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

import yaml

from domains.catalog import open_domain
from domains.values import Cell, cell, cells_in
from evaluator.answers import is_refusal
from evaluator.answers.marks import answer_in
from evaluator.attempt import Attempt, attempt_from_trace
from evaluator.verdicts.calls import LinkedCall, rejection
from evaluator.verdicts.content import words_of
from evaluator.verdicts.replay import replay_recorded
from evaluator.verdicts.terms import Terms
from evaluator.verdicts.trajectory import Trajectory
from tracestore import Entry, load_traces
from vakra_common.errors import InputError, counted, warn

_NOTE = "# These are an agent's own calls and answers. Check each one, and correct or remove it.\n"
_LEFT_OUT = "# Left out. If the answer needs this call, uncomment it:\n"
_WORKED_OUT = (
    "# No response holds this answer. Check it, and remove any step that it does not need.\n"
)


def as_questions(entries: Sequence[Entry], data: Path | None) -> str:
    """One entry for each task, from its latest answered episode. The others have no gold."""
    entries = [e for e in entries if e.episode.task_id]
    names = sorted({entry.episode.domain for entry in entries})
    if len(names) != 1:
        raise InputError(
            f"--as-questions takes the tasks of one domain, and these traces have {len(names)}. "
            "Choose one domain's tasks with --tasks, or its run with --run."
        )
    made: dict[str | None, str] = {}
    answered = set()
    for trace in sorted(load_traces(entries), key=lambda trace: trace.episode.started_at):
        domain = open_domain(names[0], data, trace.episode.pack_fingerprint)
        if not domain.pack.manifest.upstream_tools:
            raise InputError(
                f"--as-questions is for a domain made with --upstream, not {names[0]}."
            )
        attempt = attempt_from_trace(trace, domain.pack)
        if not attempt.task:
            continue
        agent = Trajectory(replay_recorded(Terms(attempt, domain)), attempt.task)
        if not (lack := _why_no_gold(attempt, agent)):
            made[attempt.task_id] = _question(attempt) + indent(_gold(attempt, agent), "  ")
            answered.add(attempt.task_id)
        elif attempt.task_id not in answered:
            made[attempt.task_id] = f"{_question(attempt)}  # No gold: {lack}\n"
    if bare := len(made) - len(answered):
        warn(f"No episode gave gold for {counted(bare, 'task')}. The file says why.")
    manifest = domain.pack.manifest
    about = {"description": manifest.description, "topic": manifest.topic}
    head = "".join(_yaml({name: text}) for name, text in about.items() if text)
    return f"{_NOTE}{head}questions:\n{''.join(made.values())}"


def _yaml(value: Any) -> str:
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=98)


def _question(attempt: Attempt) -> str:
    assert attempt.task
    fields = attempt.task.model_dump(mode="json") | {
        "tags": list(attempt.gold.tags if attempt.gold else ())
    }
    names = ("id", "question", "split", "tags", "history", "policy")
    return _yaml([{name: fields[name] for name in names if fields[name]}])


def _answer(attempt: Attempt) -> Any:
    answer = answer_in(attempt.answer)[0]
    if isinstance(answer, list):
        return list(answer)
    return cell(answer) if str(cell(answer)) == answer else answer


def _why_no_gold(attempt: Attempt, agent: Trajectory) -> str | None:
    """A right refusal looks the same as giving up, so only the user can mark one."""
    if attempt.status != "success" or (answer := _answer(attempt)) in (None, ""):
        return "the agent gave no answer."
    made = {call.plan for call in agent.successes}
    is_cut_off = any(call.is_lost and call.plan not in made for call in agent.calls)
    is_held = all(_holder(value, agent) for value in cells_in(answer))
    declines = is_refusal(attempt.answer)
    if is_cut_off and (declines or not is_held):
        return "a call could not run, and the answer may be due to that. Play it again."
    if declines:
        return "the agent did not answer. Only if no answer is right, add `refusal: true`."
    return None


def _gold(attempt: Attempt, agent: Trajectory) -> str:
    """The calls that are left out stay in their places, as comments."""
    answer = _answer(attempt)
    kept = {_likeness(call) for call in _leading_to(answer, agent)}
    calls = {_likeness(call): call for call in reversed(agent.successes) if call.tool}
    text = "steps:\n" if calls else ""
    for call in sorted(calls.values(), key=lambda call: call.number):
        step = _yaml([_step(call)])
        text += step if _likeness(call) in kept else _LEFT_OUT + indent(step, "# ")
    if not all(_holder(value, agent) for value in cells_in(answer)):
        text += _WORKED_OUT
    return text + _yaml({"answer": answer})


def _likeness(call: LinkedCall) -> Hashable:
    return call.plan, call.result.text


def _holder(value: Cell, agent: Trajectory) -> LinkedCall | None:
    return next((call for call in reversed(agent.successes) if call.gave(value)), None)


def _leading_to(answer: Any, agent: Trajectory) -> list[LinkedCall]:
    """Gold's every step is asked of later agents, so this one's detours must not be among them."""
    calls = [call for call in agent.successes if not _only_shows_the_way(call, agent)]
    ends = [call for call in agent.successes if call.is_marked_as_writing]
    for value in cells_in(answer):
        holder = _holder(value, agent)
        # An answer that was worked out may rest on any of the calls.
        ends += [holder, *_pointing_to(value, holder, agent)] if holder else calls
    return [call for call in agent.route(ends) if call in ends or call in calls]


def _only_shows_the_way(call: LinkedCall, agent: Trajectory) -> bool:
    """It was asked nothing, and gave only parts of later arguments, as a root folder is."""
    is_whole = [
        value in later.values
        for later in agent.successes
        for value, givers in agent.sources(later).items()
        if call in givers
    ]
    return not call.values and bool(is_whole) and not any(is_whole)


def _pointing_to(value: Cell, holder: LinkedCall, agent: Trajectory) -> list[LinkedCall]:
    """The call that said which of the holder's records to read, unless the task or arguments do."""
    marks = holder.content.words_beside(value)
    if marks & (agent.told_words | words_of(holder.values)):
        return []
    others = (c for c in agent.successes if marks & c.content.words and not c.gave(value))
    return sorted(others, key=lambda call: len(marks & call.content.words))[-1:]


def _step(call: LinkedCall) -> dict[str, Any]:
    """With its response if a compile must not run it. What the upstream ignored is left out."""
    assert call.tool
    arguments = call.given
    if rejection(call.tool, arguments):
        arguments = {n: v for n, v in arguments.items() if call.tool.takes(n) and v is not None}
    step = {"call": call.name, "arguments": arguments}
    return step if call.tool.is_read_only else step | {"response": call.result.text}
