"""What the optional judge is asked. It only ever sees what the rules left open."""

from collections.abc import Iterable
from typing import Any

from domains.limits import json_cell
from evaluator.answers import AnswerCheck
from evaluator.verdicts.case import Case
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.moves import Move

_MOST_ROWS = 200  # of one table; the judge cuts its input further if it must


def can_ask(case: Case) -> bool:
    """Whether there is a judge, and a response in which it could find evidence."""
    return case.judge is not None and bool(_responses(case.replay_agent().successes))


def settle(case: Case, check: AnswerCheck) -> AnswerCheck:
    """Leave no answer unsure."""
    if check.verdict != "unsure":
        return check
    if case.judge is None:
        raise Undecided("needs_judge", f"the answer needs a judge (--judge-url): {check.reason}")
    reference = case.replay_gold()
    question, answer, gold = reference.task.question, case.attempt.answer, reference.gold.answer
    ruling = case.ask(lambda judge: judge.correct(question=question, answer=answer, gold=gold))
    if ruling.holds:
        return AnswerCheck("correct", f"the judge finds the answer correct: {ruling.reason}")
    return AnswerCheck("wrong", f"the judge finds the answer wrong: {ruling.reason}", "wrong_value")


def has_equivalent_evidence(case: Case) -> bool:
    reference = case.replay_gold()
    question = reference.task.question
    given = _responses(case.replay_agent().successes, whole=True)
    gold = _responses(reference.steps, whole=True)
    return case.ask(
        lambda judge: judge.same_evidence(question=question, responses=given, gold_responses=gold)
    ).holds


def is_grounded(case: Case) -> bool:
    """Held against what the agent was sent, not against rows that it never read."""
    question, answer = case.replay_gold().task.question, case.attempt.answer
    given = _responses(case.replay_agent().successes)
    return case.ask(
        lambda judge: judge.grounded(question=question, answer=answer, responses=given)
    ).holds


def _responses(moves: Iterable[Move], *, whole: bool = False) -> list[dict[str, Any]]:
    read = [move for move in moves if move.operation != "get_data"]
    used = {table for move in read for table in move.tables}
    return [
        {
            "tool": move.name,
            "arguments": move.arguments,
            "response": _with_rows(move) if whole and move not in used else move.result.value,
        }
        for move in read
    ]


def _with_rows(move: Move) -> Any:
    if (table := move.result.table) is None:
        return move.result.value
    rows = [list(map(json_cell, row)) for row in table.rows(limit=_MOST_ROWS)]
    return {"columns": list(table.columns), "num_records": table.count, "rows": rows}
