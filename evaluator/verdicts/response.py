"""The final response: what the rules make of it, and what a judge is asked where they cannot."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from domains.limits import json_cell
from domains.values import as_text, cell
from evaluator.answers import AnswerCheck, check_answer
from evaluator.answers.marks import answer_in
from evaluator.answers.refusals import check_refusal
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.judge import Judge, Ruling
from evaluator.outcome import ReadAs
from evaluator.verdicts.calls import LinkedCall, Responses, quote
from evaluator.verdicts.evidence import Evidence

_CAUSES = {"no_answer": Cause.no_answer, "refusal": Cause.wrong_refusal}
_SHORT = 300  # characters; a report keeps every wrong value in memory
_MOST_ROWS = 200  # of one table; the judge cuts its input further if it must


def cause_of(wrong: AnswerCheck) -> Cause:
    return _CAUSES.get(wrong.cause or "", Cause.wrong_answer)


def unfinished(attempt: Attempt) -> str:
    if attempt.status is None:
        is_trace = attempt.recorded is not None
        return "no answer was submitted" if is_trace else "there is no prediction for this task"
    return f"the agent ended with an error: {quote(attempt.error or 'no cause given', 120)}"


class Reader:
    """Reads one episode's answer, by the rules and then by the optional judge.

    Whatever asks the judge may raise `JudgeError`.
    """

    def __init__(self, attempt: Attempt, judge: Judge | None, *, judge_all: bool) -> None:
        self._attempt = attempt
        self._judge = judge
        self._judge_all = judge_all
        self._question = attempt.task.question if attempt.task else ""
        self._said = answer_in(attempt.answer)[0]
        self._check: AnswerCheck | None = None
        self.has_judged = False

    @property
    def read_as(self) -> ReadAs | None:
        """Also for a verdict that did not depend on the answer."""
        if self._attempt.status != "success" or self._said in (None, ""):
            return None
        gold = self._attempt.gold
        expected = gold.answer if gold else None
        check = self._check or check_answer(self._attempt.answer, expected, question=self._question)
        return check.read_as

    @property
    def wrong_value(self) -> str | None:
        """What the answer gave in place of gold's value. Prose gives no one value to compare."""
        check, said = self._check, as_text(self._said)
        is_wrong = check and check.verdict == "wrong" and check.cause not in _CAUSES
        return said if is_wrong and self.read_as == "value" and len(said) <= _SHORT else None

    def check(self, evidence: Evidence) -> AnswerCheck:
        """By the rules alone."""
        if self._attempt.status != "success":
            return AnswerCheck("wrong", unfinished(self._attempt), "no_answer")
        gold, calls = evidence.gold, evidence.agent.successes
        # As rows, a name from the database is not taken for someone's wording of the answer.
        is_cell = isinstance(gold.answer, str) and any(
            cell(gold.answer) in gold.content(step).cells | gold.supplies.get(step, frozenset())
            or (step.gives == "content" and step.content.holds(cell(gold.answer)))
            for step in gold.finals
        )
        self._check = check_answer(
            self._attempt.answer,
            [[gold.answer]] if is_cell else gold.answer,
            question=self._question,
            ordered=gold.ordered,
            responses=Responses(calls, _by_column),
            passed=(value for call in (*calls, *gold.steps) for value in call.values),
        )
        return self._check

    def settle(self, check: AnswerCheck, gold: Any) -> AnswerCheck:
        return self._second_reading(
            check,
            lambda judge: judge.correct(question=self._question, answer=self._said, gold=gold),
        )

    def check_refusal(self) -> AnswerCheck:
        if self._attempt.status != "success":
            return AnswerCheck("wrong", unfinished(self._attempt), "no_answer")
        self._check = check_refusal(self._attempt.answer, self._question)
        return self._second_reading(
            self._check, lambda judge: judge.refuses(question=self._question, answer=self._said)
        )

    def can_weigh(self, evidence: Evidence) -> bool:
        """Whether there is a judge, and a response in which it could find evidence."""
        return self._judge is not None and bool(_responses(evidence.agent.successes))

    def finds_same_evidence(self, evidence: Evidence) -> bool:
        ours, golds = (
            _responses(calls, whole=True)
            for calls in (evidence.agent.successes, evidence.gold.steps)
        )
        return self._ask(
            lambda judge: judge.same_evidence(
                question=self._question, responses=ours, gold_responses=golds
            )
        ).holds

    def finds_grounded(self, evidence: Evidence) -> bool:
        """Held against what the agent was sent, not against rows that it never read."""
        sent = _responses(evidence.agent.successes)
        return self._ask(
            lambda judge: judge.grounded(question=self._question, answer=self._said, responses=sent)
        ).holds

    def _second_reading(self, check: AnswerCheck, ask: Callable[[Judge], Ruling]) -> AnswerCheck:
        """With a judge, no answer stays unsure. With `judge_all`, no prose passes unread."""
        passes_as_prose = check.verdict == "correct" and check.read_as == "prose"
        if self._judge and (check.verdict == "unsure" or (self._judge_all and passes_as_prose)):
            ruling = self._ask(ask)
            verdict: Literal["correct", "wrong"] = "correct" if ruling.holds else "wrong"
            reason = f"the judge finds the answer {verdict}: {ruling.reason}"
            check = AnswerCheck(verdict, reason, None if ruling.holds else "wrong_value", "judge")
            self._check = check
        return check

    def _ask(self, question: Callable[[Judge], Ruling]) -> Ruling:
        assert self._judge
        ruling = question(self._judge)
        self.has_judged = True
        return ruling


def _by_column(call: LinkedCall) -> Any:
    """A result under names that calls share when they read the same column."""
    if call.gives != "table" or not call.shown.names:
        return {call.name: call.value}
    table, shown = call.result.table, call.shown
    columns = dict(zip(shown.names, map(list, zip(*shown.rows, strict=True)), strict=False))
    return columns | ({call.number: table.count} if table else {})


def _responses(calls: Iterable[LinkedCall], *, whole: bool = False) -> list[dict[str, Any]]:
    read = [call for call in calls if call.operation != "get_data"]
    used = {table for call in read for table in call.tables}
    return [
        {
            "tool": call.name,
            "arguments": call.arguments,
            "response": _with_rows(call) if whole and call not in used else call.value,
        }
        for call in read
    ]


def _with_rows(call: LinkedCall) -> Any:
    if (table := call.result.table) is None:
        return call.value
    rows = [list(map(json_cell, row)) for row in table.rows(limit=_MOST_ROWS)]
    return {"columns": list(table.columns), "num_records": table.count, "rows": rows}
