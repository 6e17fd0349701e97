"""Compare an answer with gold: first as data, then as text."""

from collections.abc import Iterable
from typing import Any

from evaluator.answers.as_data import compare_as_data
from evaluator.answers.gold import Gold, read_gold
from evaluator.answers.layout import read_text
from evaluator.answers.many import check_many
from evaluator.answers.mentions import find_mentions
from evaluator.answers.nothing import check_nothing
from evaluator.answers.number_lists import split_packed_numbers
from evaluator.answers.question import Question, read_question
from evaluator.answers.refusals import is_refusal, only_found_nothing
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.seen import columns_of, holds_text, read_seen
from evaluator.answers.single import check_single
from evaluator.answers.stance import mark_stances
from evaluator.answers.structured import as_text, decode
from evaluator.answers.yes_no import check_yes_no, expected_truth


def check_answer(
    answer: Any,
    gold: Any,
    *,
    question: str,
    ordered: bool | None = None,
    responses: Iterable[Any] = (),
) -> AnswerCheck:
    """Decide by rules whether `answer` says what `gold` does.

    `ordered` is whether the order of rows matters; None leaves it to the question's wording.
    `responses` are what the agent saw, which tell a rival value from a side fact.
    """
    if answer is None or (isinstance(answer, str) and not answer.strip()):
        return wrong("no_answer", "the answer is empty")
    answer, gold = decode(answer), decode(gold)
    asked = read_question(question)
    if check := compare_as_data(answer, gold, asked, ordered):
        return check
    source = as_text(answer)
    expected = read_gold(gold, asked)
    if expected.written and len(gold.split()) > 1 and is_refusal(gold):
        if is_refusal(source):
            return AnswerCheck("correct", "the answer is a refusal, as gold is")
        return wrong("wrong_value", "gold is a refusal, and the answer is not")
    if is_refusal(source) and not _is_answer_all_the_same(source, expected):
        return wrong("refusal", "the answer is a refusal")
    return _check_text(source, expected, asked, ordered, responses)


def _is_answer_all_the_same(refusal: str, gold: Gold) -> bool:
    """There was nothing to find, or gold is itself a value such as "Unknown"."""
    if all(cell.keys == (0,) for cell in gold.cells):
        return only_found_nothing(refusal)
    return len(gold.cells) == 1 and is_refusal(gold.cells[0].text)


def _check_text(
    source: str, gold: Gold, question: Question, ordered: bool | None, responses: Iterable[Any]
) -> AnswerCheck:
    text = read_text(split_packed_numbers(source, gold))
    if not text.tokens:
        if not gold.cells and not source:
            return AnswerCheck("correct", "the answer is empty, as gold is")
        return wrong("no_answer", "the answer is empty")
    if (truth := expected_truth(gold, question)) is not None:
        return check_yes_no(text, truth, question)
    needs_responses = gold.written or any(cell.value is None for cell in gold.cells)
    columns = columns_of(responses) if needs_responses else []
    gold.written = gold.written and not holds_text(columns, gold.cells[0].text)
    reading = find_mentions(text, gold, question, read_seen(columns, gold, text))
    mark_stances(reading)
    if not gold.cells:
        return check_nothing(reading)
    if len(gold.cells) == 1 and gold.rows[0].count(0) == 1:
        return check_single(reading)
    return check_many(reading, ordered=question.asks_order if ordered is None else ordered)
