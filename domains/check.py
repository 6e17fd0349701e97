"""Replay a domain's gold, and say where it does not give its own answer."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, combinations
from typing import Any

from domains.domain import Domain
from domains.errors import ToolError
from domains.limits import json_cell
from domains.model import Gold, Task
from domains.published.importing.checksums import verify
from domains.replay import ReplayedCall, replay
from domains.toolbox import Toolbox
from domains.values import (
    Rows,
    from_column,
    from_pair,
    leaves,
    mentions,
    rounds_to,
    rows_of,
    same_rows,
    scaled,
)
from policies import PolicyError, parse_policy
from vakra_common.errors import shorten

_VERDICTS = ("yes", "no", "true", "false")


@dataclass(frozen=True)
class Mismatch:
    task_id: str | None  # None: it concerns the whole domain
    capability: int | None
    reason: str


@dataclass
class Checked:
    name: str
    replayed: int = 0
    without_calls: int = 0  # no gold, a refusal, or an answer alone
    mismatches: list[Mismatch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what could not be checked


def check_domain(domain: Domain) -> Checked:
    checked = Checked(domain.pack.name)
    if domain.published:
        checked.mismatches += (Mismatch(None, None, problem) for problem in verify(domain))
    if domain.pack.manifest.upstream_tools:
        renew = "" if domain.published else " Compile again to run it and renew its responses."
        checked.notes.append(f"No gold was replayed, as only the upstream can run it.{renew}")
        return checked
    try:
        domain.database.rows("SELECT count(*) FROM sqlite_master")
    except ToolError as error:
        if domain.published:  # importing the tools without their database is normal
            checked.notes.append(f"No gold was replayed. {error}")
        else:
            checked.mismatches.append(Mismatch(None, None, str(error)))
        return checked
    for task in _by_universe(domain):
        _check_task(domain, task, checked)
    return checked


def _check_task(domain: Domain, task: Task, checked: Checked) -> None:
    gold = domain.pack.gold(task)
    if not gold or not gold.calls:
        checked.without_calls += 1
        return
    steps = replay(Toolbox.for_task(domain, task), gold.calls)
    if failed := next((s for s in steps if _searches(s) and s.result.error == "unavailable"), None):
        note = f"Gold that searches documents was not replayed. {failed.result.text}"
        checked.notes = list(dict.fromkeys([*checked.notes, note]))
        return
    checked.replayed += 1
    if reason := _is_stale(domain, gold) or gold_problem(domain, task, gold, steps):
        question = shorten(" ".join(task.question.split()), 60)
        checked.mismatches.append(Mismatch(task.id, task.capability, f"{reason} ({question})"))


def gold_problem(
    domain: Domain, task: Task, gold: Gold, steps: Sequence[ReplayedCall]
) -> str | None:
    """Why the steps of a gold trajectory do not bear out its answer, or None."""
    for number, step in enumerate(steps, 1):
        if step.result.error:
            return f"Call {number}, {step.name}, fails: {shorten(step.result.text)}"
    if breach := policy_breach(domain, task.policy, steps):
        return breach
    return answer_problem(domain, task, gold, steps)


def answer_problem(
    domain: Domain, task: Task, gold: Gold, steps: Sequence[ReplayedCall]
) -> str | None:
    """For steps that all ran."""
    try:
        if gold.sql or gold.scale:
            return _differs(gold, steps)
        return _unsupported(domain, task, gold, steps)
    except ToolError as error:
        return f"Its last table cannot be read: {error}"


def policy_breach(domain: Domain, text: str | None, steps: Sequence[ReplayedCall]) -> str | None:
    try:
        policy = parse_policy(text, topic=domain.pack.manifest.topic)
    except PolicyError as error:
        return str(error)
    if broken := policy.first_violation((s.name, s.tool.source if s.tool else None) for s in steps):
        index, rule = broken
        return f"Call {index + 1}, {steps[index].name}, breaks the task's own policy: {rule}."
    return None


def final_rows(steps: Sequence[ReplayedCall], width: int) -> Rows:
    """What a compiled trajectory ends with. SEL reads `width` columns in as many calls."""
    last = steps[-1]
    if last.result.table:
        return [[json_cell(cell) for cell in row] for row in last.result.table.rows()]
    columns = steps[-width:] if last.tool and last.tool.gives == "table" else [last]
    return rows_of(dict(enumerate(step.result.value for step in columns)))


def _differs(gold: Gold, steps: Sequence[ReplayedCall]) -> str | None:
    expected = rows_of(gold.answer)
    found = final_rows(steps, len(expected[0]) if expected else 1)
    if scale := gold.scale:
        found = [[scaled(v, scale) if isinstance(v, int | float) else v for v in r] for r in found]
    if same_rows(found, expected, ordered=bool(gold.ordered)):
        return None
    return f"The calls give {_show(found)}, but the SQL gives {_show(expected)}."


def _is_stale(domain: Domain, gold: Gold) -> str | None:
    if not gold.sql:
        return None
    fix = "If the database has changed, compile it again."
    try:
        now = [[json_cell(cell) for cell in row] for row in domain.database.rows(gold.sql)]
    except ToolError as error:
        return f"{error}. {fix}"
    stored = rows_of(gold.answer)
    if same_rows(stored, now, ordered=bool(gold.ordered)):
        return None
    return f"The gold answer is {_show(stored)}, but the SQL now gives {_show(now)}. {fix}"


def _unsupported(
    domain: Domain, task: Task, gold: Gold, steps: Sequence[ReplayedCall]
) -> str | None:
    """With no SQL to compare with, the answer's values must at least be in the results."""
    if gold.refusal or (domain.published and any(map(_searches, steps))):
        return None  # the published answer is then prose, written from the passages
    cells = {cell for step in steps for cell in _cells(step)} - {None, ""}
    text = "\n".join([task.question, *map(str, cells)])
    numbers = [cell for cell in cells if isinstance(cell, int | float)]
    for value in leaves(gold.answer):
        if value in cells or value is None or str(value).lower() in _VERDICTS:
            continue
        if isinstance(value, str):
            is_there = mentions(text, value) or any(mentions(value, cell) for cell in cells)
        else:
            derived = () if domain.published else _worked_out(task, gold, steps)
            is_there = mentions(text, value) or any(
                rounds_to(number, value) for number in chain(numbers, derived)
            )
        if not is_there:
            return f"No call gives {shorten(repr(value), 80)}, which is in the gold answer."
    return None


def _worked_out(task: Task, gold: Gold, steps: Sequence[ReplayedCall]) -> Iterator[float]:
    """What an author may compute: a count, total or mean, then one operation on two numbers."""
    stated = re.findall(r"\d+(?:\.\d+)?", task.question.replace(",", ""))
    terms = [*map(float, stated), *(call.supplies for call in gold.calls)]
    results = [(step.name, final_rows([step], 1)) for step in steps if not _searches(step)]
    by_tool: dict[str, Rows] = {}  # one tool may be called for each of several things
    for name, rows in results:
        by_tool.setdefault(name, []).extend(rows)
    own = [rows for _, rows in results]
    for rows in (*own, *(rows for rows in by_tool.values() if rows not in own)):
        terms += [len(rows)] if rows[1:] else []
        for column in zip(*rows, strict=False):
            terms += from_column([cell for cell in column if isinstance(cell, int | float)])
    known = [term for term in terms if isinstance(term, int | float)]
    yield from known
    for pair in combinations(known, 2):
        yield from from_pair(*pair)


def _cells(step: ReplayedCall) -> Iterator[Any]:
    if step.result.table is None:
        return leaves(step.result.value)
    if step.tool and step.tool.operation == "retrieve":
        return (json_cell(cell) for row in step.result.table.rows() for cell in row)
    return iter(())


def _searches(step: ReplayedCall) -> bool:
    return step.tool is not None and step.tool.gives == "passages"


def _by_universe(domain: Domain) -> list[Task]:
    """Tasks on the same join come together, so that it is opened once."""

    def join(task: Task) -> str:
        universe = domain.pack.universe(task.universe_id) if task.universe_id else None
        return repr((universe.sources, universe.joins)) if universe else ""

    return sorted(map(domain.pack.task, domain.pack.task_keys()), key=join)


def _show(rows: Rows) -> str:
    text = json.dumps(
        rows[0][0] if len(rows) == 1 == len(rows[0]) else rows[:5], ensure_ascii=False
    )
    return shorten(text, 80) + (f" ({len(rows)} rows)" if len(rows) > 1 else "")
