"""The plainest answers, settled without reading any prose."""

from typing import Any

from evaluator.answers.gold import as_rows
from evaluator.answers.question import Question
from evaluator.answers.result import AnswerCheck, wrong

_EQUAL = AnswerCheck("correct", "the answer equals gold")
_LONGEST_INTEGER = 20


def compare_as_data(
    answer: Any, gold: Any, question: Question, ordered: bool | None
) -> AnswerCheck | None:
    ours, theirs = _spelt(answer), _spelt(gold)
    if ours is None or theirs is None:
        return None
    if ours == theirs:
        return _EQUAL
    if set(ours) == set(theirs) and not (question.asks_order if ordered is None else ordered):
        return _EQUAL
    match ours, theirs:
        case [[given]], [[expected]] if _is_whole(given) and _is_whole(expected):
            return wrong("wrong_value", f"the answer gives {given}, not {expected}")
    return None


def _spelt(value: Any) -> list[tuple[str, ...]] | None:
    """Rows of text, so that 3 equals "3". None if a cell is itself a list or an object."""
    rows = as_rows(value)
    if any(isinstance(cell, list | tuple | dict) for row in rows for cell in row):
        return None
    return [tuple([str(cell).strip().casefold() for cell in row]) for row in rows]


def _is_whole(text: str) -> bool:
    return text.isascii() and text.isdecimal() and text[0] != "0" and len(text) < _LONGEST_INTEGER
