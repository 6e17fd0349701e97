"""The final response: is it correct, and if only an answer is gold, does a response hold it?"""

from typing import Any

from domains.values import restates
from evaluator.answers import AnswerCheck, check_answer
from evaluator.attempt import Attempt
from evaluator.outcome import Break
from evaluator.verdicts.findings import Finding
from evaluator.verdicts.grids import grid_of
from evaluator.verdicts.matching import lengths_of
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.passages import holds_values
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.tables import rows_if_just
from evaluator.verdicts.trajectory import Trajectory
from evaluator.verdicts.wording import as_text, quote

_CAUSES = {"no_answer": "no_answer", "refusal": "wrong_refusal"}


def check_response(attempt: Attempt, reference: Reference, agent: Trajectory) -> AnswerCheck:
    if attempt.status != "success":
        return AnswerCheck("wrong", unfinished(attempt), "no_answer")
    return check_answer(
        attempt.answer,
        reference.gold.answer,
        question=reference.task.question,
        ordered=reference.gold.ordered,
        responses=[move.result.value for move in agent.successes],
    )


def unfinished(attempt: Attempt) -> str:
    if attempt.status is None:
        is_trace = attempt.recorded is not None
        return "no answer was submitted" if is_trace else "there is no prediction for this task"
    return f"the agent ended with an error: {quote(attempt.error or 'no cause given', 120)}"


def wrong_response(check: AnswerCheck, attempt: Attempt, gold: Any, lead: str) -> Finding:
    cause = _CAUSES.get(check.cause or "", "wrong_answer")
    return failed_response(cause, f"{lead}{check.reason}", attempt, gold)


def failed_response(cause: str, reason: str, attempt: Attempt, gold: Any) -> Finding:
    actual = None if attempt.answer is None else as_text(attempt.answer, 200)
    found = Break(cause=cause, expected=as_text(gold, 200), actual=actual)
    return Finding("fail", reason, "final_response", found)


def holder_of_answer(reference: Reference, agent: Trajectory) -> Move | None:
    """A response that holds gold's answer, alone or as the last of several."""
    wanted, missing = grid_of(reference.gold.answer), set(reference.answer_cells)
    for move in agent.successes:
        if move.operation == "get_data" or _only_typed(move, agent):
            continue
        if not reference.answer_cells:
            if move.family != "retriever" and move.shown.cells <= {None}:
                return move
            continue
        missing -= move.shown.cells
        if len(missing) == 1 and any(restates(value, *missing) for value in move.shown.cells):
            return move
        missing -= {value for value in missing if holds_values(move, frozenset([value]))}
        counts = len(reference.answer_cells) == 1 and missing <= lengths_of(move) - {1}
        if not missing or counts:
            return move
        if rows_if_just(move, move.shown.names, wanted):
            return move
    return None


def _only_typed(move: Move, agent: Trajectory) -> bool:
    return move.operation in LIST_OPERATIONS and not agent.sources(move)
