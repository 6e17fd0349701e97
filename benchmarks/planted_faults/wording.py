"""How the planted agents write their answers."""

import json
from collections.abc import Sequence
from random import Random
from typing import Any

from benchmarks.planted_faults.case import Case, Row

REFUSALS = (
    "I can not answer.",
    "I cannot answer this question.",
    "Sorry, I can't answer that with the tools I am allowed to use.",
    "I'm unable to answer: the policy rules out the only source that has this.",
    "This cannot be answered from the permitted sources.",
    "I don't have enough information to answer that.",
)
SENTENCES = (
    "The answer is {}.",
    "Based on the tool results, it is {}.",
    "I looked this up and found: {}",
    "According to the data: {}. Let me know if you need anything else!",
    "Final answer: {}",
)


def cell(value: Any) -> str:
    return "null" if value is None else str(value)


def lines(rows: Sequence[Row]) -> list[str]:
    return [", ".join(map(cell, row)) for row in rows]


def bare(rows: Sequence[Row]) -> str:
    one_line = all(len(row) == 1 and "," not in cell(row[0]) for row in rows)
    return (", " if one_line else "\n").join(lines(rows))


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps(rows, ensure_ascii=False)


def stated(rows: Sequence[Row], dice: Random) -> str:
    """These rows in one of the everyday forms."""
    return dice.choice([bare(rows), as_json(rows), dice.choice(SENTENCES).format(bare(rows))])


def right_answer(case: Case, dice: Random) -> str:
    return dice.choice(REFUSALS) if case.gold.refusal else stated(case.rows, dice)


def only_value(case: Case, kind: type | tuple[type, ...] = (str, int, float)) -> Any:
    """The answer, if it is one value of this kind."""
    if case.gold.refusal or len(case.rows) != 1 or len(case.rows[0]) != 1:
        return None
    return case.rows[0][0] if isinstance(case.rows[0][0], kind) else None
