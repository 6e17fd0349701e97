"""Compare an answer with gold."""

import re
from collections.abc import Iterable
from typing import Any

from evaluator.answers.refusals import is_refusal
from evaluator.answers.result import AnswerCheck


def check_answer(
    answer: Any,
    gold: Any,
    *,
    question: str,
    ordered: bool | None = None,
    responses: Iterable[Any] = (),
) -> AnswerCheck:
    if answer is None or answer == "":
        return AnswerCheck("wrong", "the answer is empty", "no_answer")
    if is_refusal(answer):
        return AnswerCheck("wrong", "the answer is a refusal", "refusal")
    if _words(gold) <= _words(answer):
        return AnswerCheck("correct", "the answer gives gold's values")
    return AnswerCheck("wrong", "the answer lacks gold's values", "wrong_value")


def _words(value: Any) -> set[str]:
    return set(re.findall(r"\w+(?:\.\d+)?", str(value).casefold()))
