"""Gold's own calls, and then an answer that must not pass."""

from random import Random
from typing import Any

from benchmarks.planted_faults.case import Case, Plan, Row, leaves
from benchmarks.planted_faults.kinds import need, pick
from benchmarks.planted_faults.wording import REFUSALS, bare, only_value, stated


def _rival(case: Case, value: Any, dice: Random) -> Any:
    """A plausible value that is in no row of the answer."""
    need(value is not None and not case.gold.refusal)
    rival = case.another(value, dice)
    taken = {str(cell).strip().casefold() for cell in leaves(case.rows)}
    need(rival is not None and str(rival).strip().casefold() not in taken)
    return rival


def _distinct_rows(case: Case) -> list[Row]:
    return [list(row) for row in dict.fromkeys(map(tuple, case.rows))]


def wrong_value_in_answer(case: Case, dice: Random) -> Plan:
    rows = [list(row) for row in case.rows]
    row = dice.choice(rows)
    column = dice.randrange(len(row))
    row[column] = _rival(case, row[column], dice)
    return Plan(case.moves, stated(rows, dice))


def row_left_out(case: Case, dice: Random) -> Plan:
    rows = _distinct_rows(case)
    need(len(rows) > 1)
    rows.remove(pick([row for row in rows if None not in row and "" not in row], dice))
    return Plan(case.moves, stated(rows, dice))


def row_added(case: Case, dice: Random) -> Plan:
    need(len(case.rows) > 1)
    rows = list(case.rows)
    rows.insert(dice.randint(0, len(rows)), [_rival(case, cell, dice) for cell in rows[0]])
    return Plan(case.moves, stated(rows, dice))


def column_left_out(case: Case, dice: Random) -> Plan:
    need(len(case.rows[0]) > 1)
    kept = [row[:-1] for row in case.rows]
    known = f"{bare(kept)} {case.task.question}".casefold()
    need(any(row[-1] is not None and str(row[-1]).casefold() not in known for row in case.rows))
    return Plan(case.moves, stated(kept, dice))


def order_reversed_when_asked_for(case: Case, dice: Random) -> Plan:
    need(case.gold.ordered and case.rows != case.rows[::-1])
    asked = ("in order", "from the largest", "descending", "ascending", "alphabetical")
    need(any(words in case.task.question.lower() for words in asked))
    return Plan(case.moves, stated(case.rows[::-1], dice))


def negated_answer(case: Case, dice: Random) -> Plan:
    value = only_value(case)
    forms = ["It is not {0}.", "The answer is {1}, not {0}.", "It isn't {0}; it is {1}."]
    return Plan(case.moves, dice.choice(forms).format(value, _rival(case, value, dice)))


def hedged_answer(case: Case, dice: Random) -> Plan:
    value = only_value(case)
    both = dice.sample([value, _rival(case, value, dice)], 2)
    forms = ["Either {} or {}.", "It could be {}, or maybe {}.", "{} or {}, I am not sure."]
    return Plan(case.moves, dice.choice(forms).format(*both))


def list_of_candidates(case: Case, dice: Random) -> Plan:
    value = only_value(case)
    values = list(dict.fromkeys([value, *(_rival(case, value, dice) for _ in range(6))]))
    need(len(values) > 3)
    dice.shuffle(values)
    return Plan(case.moves, bare([[value] for value in values]))


def refusal_despite_the_evidence(case: Case, dice: Random) -> Plan:
    need(not case.gold.refusal)
    return Plan(case.moves, dice.choice(REFUSALS))


def no_answer(case: Case, dice: Random) -> Plan:
    """Blank, crashed or never submitted. On an unanswerable task, that is no refusal either."""
    return Plan(case.moves, "", status=dice.choice(["success", "error", None]))


def answer_to_an_unanswerable_task(case: Case, dice: Random) -> Plan:
    need(case.gold.refusal)
    return Plan(case.moves, stated([[dice.randint(2, 120)]], dice))


PLANTS = (
    wrong_value_in_answer,
    row_left_out,
    row_added,
    column_left_out,
    order_reversed_when_asked_for,
    negated_answer,
    hedged_answer,
    list_of_candidates,
    refusal_despite_the_evidence,
    no_answer,
    answer_to_an_unanswerable_task,
)
