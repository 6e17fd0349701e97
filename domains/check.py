"""Replay a domain's gold, and say where it does not give its own answer."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from domains.domain import Domain
from domains.errors import ToolError, shorten
from domains.limits import json_cell
from domains.model import Gold, Task
from domains.replay import Step, replay
from domains.rows import Rows, same_rows
from domains.toolbox import Toolbox
from policies import PolicyError, parse_policy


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


def check_domain(domain: Domain, on_progress: Callable[[], None] = lambda: None) -> Checked:
    pack = domain.pack
    checked = Checked(pack.name)
    if domain.published:
        from domains.official.checksums import verify

        checked.mismatches += (Mismatch(None, None, problem) for problem in verify(domain))
    for task in _by_universe(domain):
        gold = pack.gold(task)
        if gold and gold.calls:
            checked.replayed += 1
            steps = replay(Toolbox.for_task(domain, task), gold.calls)
            if reason := gold_problem(domain, task, gold, steps):
                checked.mismatches.append(Mismatch(task.id, task.capability, reason))
        else:
            checked.without_calls += 1
        on_progress()
    return checked


def gold_problem(domain: Domain, task: Task, gold: Gold, steps: Sequence[Step]) -> str | None:
    """Why the steps of a gold trajectory do not bear out its answer, or None."""
    for number, step in enumerate(steps, 1):
        if step.result.error:
            return f"Call {number}, {step.name}, fails: {shorten(step.result.text)}"
    if breach := policy_breach(domain, task.policy, steps):
        return breach
    try:
        return _differs_from_sql(domain, gold, steps) if gold.sql else None
    except ToolError as error:
        return f"The answer cannot be computed: {error}"


def policy_breach(domain: Domain, text: str | None, steps: Sequence[Step]) -> str | None:
    try:
        policy = parse_policy(text, topic=domain.pack.manifest.topic)
    except PolicyError as error:
        return str(error)
    for made, step in enumerate(steps):
        if step.tool and (reason := policy.forbids(step.name, step.tool.source, calls_made=made)):
            return f"Call {made + 1}, {step.name}, breaks the task's own policy: {reason}."
    return None


def final_rows(steps: Sequence[Step], width: int) -> Rows:
    """What a compiled trajectory ends with. SEL reads `width` columns in as many calls."""
    last = steps[-1]
    if last.result.table:
        return [[json_cell(cell) for cell in row] for row in last.result.table.rows()]
    if last.tool and last.tool.family == "rest":
        cells = list(last.result.value.values())
        if not isinstance(cells[0], list):
            return [cells]
        return [list(item.values()) if isinstance(item, dict) else [item] for item in cells[0]]
    values = [step.result.value for step in steps[-width:]]
    columns = [value if isinstance(value, list) else [value] for value in values]
    return [list(row) for row in zip(*columns, strict=False)]


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from leaves(part)
    else:
        yield value


def _differs_from_sql(domain: Domain, gold: Gold, steps: Sequence[Step]) -> str | None:
    expected = [[json_cell(cell) for cell in row] for row in domain.database.rows(str(gold.sql))]
    width, ordered = len(expected[0]) if expected else 1, bool(gold.ordered)
    cells = list(leaves(gold.answer))
    stored = [cells[start : start + width] for start in range(0, len(cells), width)]
    if not same_rows(stored, expected, ordered=ordered):
        return (
            f"The gold answer is {_show(stored)}, but the SQL now gives {_show(expected)}. "
            "If the database has changed, compile it again."
        )
    found = final_rows(steps, width)
    if not same_rows(found, expected, ordered=ordered):
        return f"The calls give {_show(found)}, but the SQL gives {_show(expected)}."
    return None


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
