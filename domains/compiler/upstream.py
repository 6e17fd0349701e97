"""Compile a domain from an upstream's tool list, and questions whose steps are calls to it."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from domains.check import answer_problem, policy_breach
from domains.compiler.questions import Entry, Step, read_questions
from domains.compiler.report import Problem, Rejected, Report, Suspicion
from domains.compiler.tasks import short_hash
from domains.domain import Domain
from domains.errors import ToolError
from domains.limits import Limits
from domains.model import Call, Gold, Manifest, PolicyEffect, Task
from domains.pack_writer import write_pack
from domains.replay import ReplayedCall, replay
from domains.toolbox import Result, Toolbox
from domains.tools.upstream import Definition, UpstreamTool, response_value, served_name
from domains.upstream.client import Upstream
from domains.values import as_text, cell, decode_text, fold, leaves, mentions, rows_of
from policies import PolicyError, parse_policy
from vakra_common.errors import InputError, did_you_mean, one_line, shorten

_MOST_WORDS_IN_A_VALUE = 3  # a longer text may be a sentence around the answer
_MOST_PAIRED = 20  # among more numbers, some pair gives almost any other
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,15}(?:\.\d+)?(?!\w)")


class CallStep(Step):
    call: str
    arguments: Annotated[dict[str, Any], BeforeValidator(lambda v: decode_text(v) or {})] = {}  # noqa: RUF012
    response: Any = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if others := self.model_fields_set & Step.model_fields.keys():
            raise ValueError(f"with --upstream, a step has no {min(others)!r}")
        return self


class CallEntry(Entry):
    """With a question alone, it makes a task that has no gold yet."""

    steps: Annotated[tuple[CallStep, ...], BeforeValidator(decode_text)] = ()

    @model_validator(mode="after")
    def _says_how_to_answer(self) -> Self:
        if self.sql:
            raise ValueError("with --upstream, give 'steps' of 'call' and 'arguments', not 'sql'")
        return self


def compile_upstream(
    name: str, address: str, questions: Path, folder: Path, *, allow_writes: bool
) -> Report:
    asked = read_questions(questions, CallEntry)
    asked.warn_of_misspelt()
    report = Report(name, len(asked.entries) + len(asked.unreadable))
    report.problems += (Problem(p.where, p.question, "task", p.reason) for _, p in asked.unreadable)
    lists: list[list[Definition]] = []
    upstream = Upstream(address, Limits.from_environment().seconds, lists.append, shows_log=True)
    with closing(upstream), tempfile.TemporaryDirectory(prefix="vakra-compile-") as scratch:
        tools = tuple({tool["name"]: tool for tool in lists[0]}.values())
        if not tools:
            raise InputError("The upstream lists no tools. Check --upstream.")
        manifest = Manifest(
            name=name,
            description=asked.description,
            topic=asked.topic,
            upstream_tools=tools,
            upstream_instructions=upstream.instructions,
        )
        draft = Domain(write_pack(Path(scratch), manifest, chosen_with="TMPDIR"), upstream=upstream)
        made = list(_make_tasks(asked.entries, Toolbox(draft), report, allow_writes))
    report.problems.sort(key=lambda problem: int(problem.where.split()[-1]))
    if not made:
        first = report.problems[0]
        raise InputError(f"No question compiled. {questions}, {first.where}: {first.reason}")
    write_pack(folder, manifest, tasks=made)
    report.tools = len(tools)
    return report


def _make_tasks(
    entries: Iterable[Entry], toolbox: Toolbox, report: Report, allow_writes: bool
) -> Iterator[tuple[Task, Gold | None]]:
    first_with: dict[str, Entry] = {}
    for entry in entries:
        assert isinstance(entry, CallEntry)
        task = _task(entry)
        try:
            if (other := first_with.setdefault(task.id, entry)) is not entry:
                what = f"has the id {task.id!r}, like" if entry.id else "repeats"
                raise Rejected(f"It {what} {other.where}.")
            gold = _gold(entry, toolbox, allow_writes)
        except Rejected as error:
            report.problems.append(Problem(entry.where, entry.question, "task", str(error)))
            continue
        report.tasks[task.capability] += 1
        warnings = ["It has no gold yet, so it cannot be judged."]
        if gold:
            warnings = [*gold.warnings, *_unsteady(entry, gold, toolbox)]
        report.warnings += (Suspicion(entry.where, entry.question, w) for w in warnings)
        yield task, gold


def _task(entry: CallEntry) -> Task:
    """Its id stays the same when the entry gets its gold."""
    return Task(
        id=entry.id or short_hash(entry.question, entry.history, entry.policy),
        capability=4 if entry.history or entry.policy else 3 if entry.steps[1:] else 2,
        question=entry.question,
        history=entry.history,
        policy=entry.policy,
        split=entry.split,
        turn_id=len(entry.history),
    )


def _gold(entry: CallEntry, toolbox: Toolbox, allow_writes: bool) -> Gold | None:
    """Nothing runs until the whole entry is known to be sound."""
    _require_checkable(entry.policy, toolbox.domain)
    tools = [_tool_for(step, toolbox) for step in entry.steps]
    pairs = list(zip(entry.steps, tools, strict=True))
    unrun = [Call(name=tool.name, arguments=step.arguments, response="") for step, tool in pairs]
    breach = policy_breach(toolbox.domain, entry.policy, replay(toolbox, unrun))
    if entry.refusal:
        if pairs and not breach:
            raise Rejected("It is marked as a refusal, but no policy forbids its steps.")
        effect: PolicyEffect | None = "unanswerable" if entry.policy else None
        return Gold(refusal=True, policy_effect=effect, tags=entry.tags)
    if breach:
        raise Rejected(breach)
    if not pairs and entry.answer is None:
        return None
    for step, tool in pairs:
        if step.response is None and not (tool.is_read_only or allow_writes):
            raise Rejected(
                f"{tool.name} is not marked read-only, so it was not run. "
                "Give the step its 'response', or add --allow-writes."
            )
    responses = [_response(entry, step, tool, toolbox) for step, tool in pairs]
    answer = _plain_answer(responses[-1]) if entry.answer is None else entry.answer
    return Gold(
        calls=tuple(
            c.model_copy(update={"response": r}) for c, r in zip(unrun, responses, strict=True)
        ),
        answer=answer,
        policy_effect=(entry.policy_effect or "none") if entry.policy else None,
        warnings=tuple(_unseen(answer, responses, _task(entry), toolbox.domain)),
        tags=entry.tags,
    )


def _require_checkable(text: str | None, domain: Domain) -> None:
    try:
        policy = parse_policy(text, topic=domain.pack.manifest.topic)
    except PolicyError as error:
        raise Rejected(str(error)) from error
    if policy.unchecked:
        raise Rejected(
            f"No verdict could rest on its policy: {policy.unchecked}. "
            "Write its rules in the entry, as in policy: {rules: [{deny: {tool: 'add_*'}}]}."
        )
    if policy.lacks_documents:
        raise Rejected("Its policy speaks of documents, but has no 'documents' rule to name them.")


def _tool_for(step: CallStep, toolbox: Toolbox) -> UpstreamTool:
    tool = toolbox.tools.get(served_name(step.call))
    if not isinstance(tool, UpstreamTool):
        hint = did_you_mean(step.call, toolbox.tools)
        raise Rejected(f"The upstream has no tool {shorten(step.call)!r}. {hint}")
    try:
        tool.check(step.arguments)
    except ToolError as error:
        raise Rejected(f"{tool.name}: {error.with_hint}") from error
    return tool


def _response(entry: CallEntry, step: CallStep, tool: UpstreamTool, toolbox: Toolbox) -> str:
    if step.response is not None:
        return as_text(step.response)
    result = toolbox.call(tool.name, step.arguments)
    if result.error == "unavailable":  # it may be an outage, which must not cost a task
        raise InputError(
            f"Nothing was compiled, as {tool.name} in {entry.where} could not run. {result.text} "
            "If that step always fails, remove it or give it its 'response'."
        )
    if result.error:
        raise Rejected(f"{tool.name} fails: {one_line(result.text, 200)}")
    return result.text


def _unsteady(entry: CallEntry, gold: Gold, toolbox: Toolbox) -> Iterator[str]:
    """Run the steps again, unless one may have changed what the others read."""
    ran = [
        call for step, call in zip(entry.steps, gold.calls, strict=False) if step.response is None
    ]
    tools = (toolbox.tools[call.name] for call in ran)
    if not all(isinstance(tool, UpstreamTool) and tool.is_read_only for tool in tools):
        return
    for call in ran:
        first, second = call.response or "", toolbox.call(call.name, call.arguments).text
        if cell(response_value(first)) != cell(response_value(second)):
            differing = (n for n, (a, b) in enumerate(zip_longest(first, second)) if a != b)
            start = max(0, next(differing) - 30)
            yield (
                f"{call.name} gave {one_line(first[start:], 70)!r} and then "
                f"{one_line(second[start:], 70)!r}, so an episode that makes this call will be "
                "undecided. Have the upstream leave out what varies, or give only the 'answer'."
            )
            return


def _plain_answer(response: str) -> Any:
    value = response_value(response)
    rows = rows_of(value)
    is_short = all(len(str(leaf).split()) <= _MOST_WORDS_IN_A_VALUE for leaf in leaves(value))
    if (
        not response.strip()
        or " sha256:" in response
        or not is_short
        or any(row[1:] for row in rows)
    ):
        raise Rejected(f"It needs an 'answer'. Its last step gives: {one_line(response, 200)}")
    return [row[0] for row in rows] if len(rows) != 1 else rows[0][0]


def _unseen(answer: Any, responses: list[str], task: Task, domain: Domain) -> Iterator[str]:
    text = "\n".join(str(leaf) for each in responses for leaf in leaves([each, decode_text(each)]))
    tables = [
        ReplayedCall(kind, {}, None, Result("", table))
        for response in responses
        for kind, table in _tables(response).items()
    ]
    for value in leaves(answer) if responses else ():
        if fold(str(value)) in ("yes", "no", "true", "false") or mentions(text, value):
            continue
        is_number = isinstance(number := cell(value), int | float)
        if not is_number or answer_problem(domain, task, Gold(answer=number), tables):
            yield f"No response holds {shorten(repr(value), 80)}. Check that the steps lead to it."
            return


def _tables(response: str) -> dict[str, Any]:
    """The ways to read a response as rows, for what may be counted or worked out from it."""
    if not isinstance(value := response_value(response), str):
        return {"data": value}
    lines = list(filter(str.strip, value.splitlines()))
    rows = [row for line in lines if (row := list(map(cell, _NUMBER.findall(line))))]
    numbers = list(leaves(rows))
    if len(numbers) > _MOST_PAIRED:
        rows, numbers = [row[:_MOST_PAIRED] for row in rows], []
    return {"lines": lines, "columns": rows, "numbers": [numbers]}
