"""The final response: what the rules make of it, and what a judge is asked where they cannot."""

from collections.abc import Iterable
from typing import Any

from domains.limits import json_cell
from domains.values import Rows
from evaluator.answers import AnswerCheck, check_answer
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.judge import Judge, Ruling
from evaluator.verdicts.calls import LinkedCall, quote
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.replay import ReplayedGold

_CAUSES = {"no_answer": Cause.no_answer, "refusal": Cause.wrong_refusal}
_MOST_ROWS = 200  # of one table; the judge cuts its input further if it must


def check(attempt: Attempt, evidence: Evidence) -> AnswerCheck:
    if attempt.status != "success":
        return AnswerCheck("wrong", unfinished(attempt), "no_answer")
    return check_answer(
        attempt.answer,
        evidence.gold.answer,
        question=evidence.gold.task.question,
        ordered=evidence.gold.ordered,
        responses=[call.result.value for call in evidence.agent.successes],
    )


def cause_of(wrong: AnswerCheck) -> Cause:
    return _CAUSES.get(wrong.cause or "", Cause.wrong_answer)


def unfinished(attempt: Attempt) -> str:
    if attempt.status is None:
        is_trace = attempt.recorded is not None
        return "no answer was submitted" if is_trace else "there is no prediction for this task"
    return f"the agent ended with an error: {quote(attempt.error or 'no cause given', 120)}"


def rows_that_belie_gold(gold: ReplayedGold, answer: object) -> Rows | None:
    """What gold's calls give, if the agent said that and gold's answer is something else."""
    *others, last = gold.finals
    if others or last.gives == "passages":
        return None
    content = gold.content(last)
    if content.cells & gold.answer_cells or len(content.rows) > 1:
        return None
    rows = [list(row) for row in content.rows]
    is_said = check_answer(answer, rows, question=gold.task.question).verdict == "correct"
    return rows if is_said else None


class Referral:
    """One episode's questions to the optional judge. Any of them may raise `JudgeError`."""

    def __init__(
        self, judge: Judge | None, attempt: Attempt, evidence: Evidence, *, judge_all: bool
    ) -> None:
        self._judge = judge
        self._judge_all = judge_all
        self._answer = attempt.answer
        self._gold = evidence.gold
        self._question = evidence.gold.task.question
        self._calls = evidence.agent.successes
        self.has_ruled = False

    @property
    def is_possible(self) -> bool:
        """Whether there is a judge, and a response in which it could find evidence."""
        return self._judge is not None and bool(_responses(self._calls))

    def settle(self, check: AnswerCheck) -> AnswerCheck:
        """With a judge, no answer stays unsure."""
        is_open = check.verdict == "unsure" or (self._judge_all and check.verdict == "correct")
        if not is_open or self._judge is None:
            return check
        ruling = self._judge.correct(
            question=self._question, answer=self._answer, gold=self._gold.answer
        )
        if self._holds(ruling):
            return AnswerCheck("correct", f"the judge finds the answer correct: {ruling.reason}")
        reason = f"the judge finds the answer wrong: {ruling.reason}"
        return AnswerCheck("wrong", reason, "wrong_value")

    def finds_same_evidence(self) -> bool:
        assert self._judge
        ruling = self._judge.same_evidence(
            question=self._question,
            responses=_responses(self._calls, whole=True),
            gold_responses=_responses(self._gold.steps, whole=True),
        )
        return self._holds(ruling)

    def finds_grounded(self) -> bool:
        """Held against what the agent was sent, not against rows that it never read."""
        assert self._judge
        ruling = self._judge.grounded(
            question=self._question, answer=self._answer, responses=_responses(self._calls)
        )
        return self._holds(ruling)

    def _holds(self, ruling: Ruling) -> bool:
        self.has_ruled = True
        return ruling.holds


def _responses(calls: Iterable[LinkedCall], *, whole: bool = False) -> list[dict[str, Any]]:
    read = [call for call in calls if call.operation != "get_data"]
    used = {table for call in read for table in call.tables}
    return [
        {
            "tool": call.name,
            "arguments": call.arguments,
            "response": _with_rows(call) if whole and call not in used else call.result.value,
        }
        for call in read
    ]


def _with_rows(call: LinkedCall) -> Any:
    if (table := call.result.table) is None:
        return call.result.value
    rows = [list(map(json_cell, row)) for row in table.rows(limit=_MOST_ROWS)]
    return {"columns": list(table.columns), "num_records": table.count, "rows": rows}
