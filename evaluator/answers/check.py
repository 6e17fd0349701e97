"""Compare an answer with gold: as data if it is a value, and otherwise as prose."""

import re
from collections.abc import Iterable
from dataclasses import replace
from types import NoneType
from typing import Any

from domains.values import Rows, cell, fold, rows_of
from evaluator.answers import prose
from evaluator.answers.comparison import (
    AnswerCheck,
    check_missing,
    check_rows,
    correct,
    unsure,
    wrong,
)
from evaluator.answers.gold import NEGATORS, GoldAnswer, read_question
from evaluator.answers.lists import check_value_items, is_bare
from evaluator.answers.marks import Pasted, answer_in, decode
from evaluator.answers.reading import Reading
from evaluator.answers.refusals import check_refusal, declines, is_refusal
from evaluator.answers.seen import Seen
from evaluator.answers.tokens import Key, Number

_TRUTHS: dict[Key, bool] = {
    **dict.fromkeys(("yes", "true", "y", "t", 1), True),
    **dict.fromkeys(("no", "false", "n", "f", 0), False),
}
_PASTED_OBJECT = re.compile(r"""\{\s*["'].*\}""", re.DOTALL)
_FOUND_NONE = re.compile(r"\b(?:none|not (?:\w+ ){0,2}any|no (?!idea|way|tool|information)\w)")


def check_answer(
    answer: Any,
    gold: Any,
    *,
    question: str,
    ordered: bool | None = None,
    responses: Iterable[Any] = (),
    passed: Iterable[Any] = (),
) -> AnswerCheck:
    """Decide by rules whether `answer` says what `gold` does.

    `ordered` is whether the order of rows matters; None leaves it to the question's wording.
    `responses` are what the agent saw, and `passed` the values that it gave as arguments. They
    tell a rival value from a side fact. `responses` is gone through more than once.
    """
    said, is_marked = answer_in(answer)
    gold = answer_in(gold)[0] if not isinstance(gold, str) else decode(gold)
    if said is None or (isinstance(said, str) and not said.strip()):
        return wrong("no_answer", "the answer is empty")
    if isinstance(said, Pasted):
        return _as_value(
            wrong("extra_items", "the answer pastes several results, and is no one value")
        )
    if _spelt(said) == _spelt(gold):
        return _as_value(correct("the answer equals gold"))
    if isinstance(gold, str) and " " in gold and is_refusal(gold):
        return check_refusal(answer, question)

    expected = GoldAnswer(gold, read_question(question))
    seen = Seen(responses, passed, expected)
    is_text = isinstance(said, str)
    reading = Reading(said if is_text else _rows(said, expected), expected, seen)
    is_value = not is_text or is_bare(reading)
    ordered = expected.question.asks_order if ordered is None else ordered
    check = _check(reading, is_value=is_value, ordered=ordered)
    if check.verdict == "correct" and is_text and _PASTED_OBJECT.search(said):
        own_words = Reading(_PASTED_OBJECT.sub(" ", said), expected, seen)
        if check_missing(own_words):
            return unsure("gold's value is only in results that the answer pastes")
    if check.verdict == "correct" and is_marked and not is_value:
        check = prose.check_marked(reading) or check
    if check.verdict != "correct" and (items := _items_of(expected)):
        as_list = check_answer(answer, items, question=question, ordered=False)
        if as_list.verdict == "correct":
            return as_list
    is_phrase = seen.gold_is_wording and is_text and not is_marked and NoneType in expected.kinds
    if check.cause == "extra_items" and is_phrase:
        check = unsure(f"{check.reason}, which gold's wording may leave out")
    lacks_gold = check.verdict != "correct" and not any(m.role == "gold" for m in reading.mentions)
    if lacks_gold and is_refusal(answer, question):
        read_as = check_refusal(answer, question).read_as
        return AnswerCheck("wrong", "the answer is a refusal", "refusal", read_as)
    return _as_value(check) if is_value else check


def _check(reading: Reading, *, is_value: bool, ordered: bool) -> AnswerCheck:
    gold = reading.gold
    keys = [cell.keys for cell in gold.cells]
    only = keys[0][0] if len(keys) == 1 == len(keys[0]) else None
    if only in _TRUTHS and gold.question.asks_yes_or_no and not gold.question.asks_count:
        return _check_yes_or_no(reading, _TRUTHS[only])
    is_nothing = not keys or (only == 0 and not any(m.cells for m in reading.mentions))
    if is_nothing and (check := _check_nothing(reading)):
        return check
    denied = [] if is_value else prose.drop_denied(reading)
    if check := check_missing(reading):
        is_denial = denied and len(keys) == 1
        return wrong("negated", f"the answer denies {gold.cells[0]}") if is_denial else check
    if not is_value:
        return (
            prose.check_several(reading, ordered=ordered) if keys[1:] else prose.check_one(reading)
        )
    if check := check_value_items(reading):
        return check
    if any(mention.is_short_form for mention in reading.mentions):
        return unsure("the answer gives only part of a name")
    numbers = [
        m.cells[0] for m in reading.mentions if m.cells and isinstance(m.first.value, Number)
    ]
    if len(gold.rows) == 1 and numbers != sorted(numbers):
        return unsure("the answer's numbers are not in the order of gold's columns")
    is_laid_out = not gold.rows[0][1:] or len({p.line for p in reading.parts}) >= len(gold.rows)
    return check_rows(reading.mentions, gold, ordered=ordered, is_plain=is_laid_out)


def _items_of(gold: GoldAnswer) -> list[str]:
    """A database may keep a list in one cell: "red,green"."""
    text = gold.cells[0].text if len(gold.cells) == 1 and not gold.cells[0].value else ""
    return text.split(",") if re.fullmatch(r"[^,]+(,[^\s,\d][^,]*)+", text) else []


def _as_value(check: AnswerCheck) -> AnswerCheck:
    return replace(check, read_as="value")


def _spelt(value: Any) -> list[list[Any]]:
    """Most answers are gold's own rows, which takes no reading to see."""
    return [
        [fold(v) if isinstance(v := cell(raw), str) else v for raw in row] for row in rows_of(value)
    ]


def _rows(data: Any, gold: GoldAnswer) -> Rows:
    """The names in an object may be values too: {"Ada": 36, "Bob": 40}."""
    texts = {fold(cell.text) for cell in gold.cells}
    is_mapping = isinstance(data, dict) and any(fold(name) in texts for name in data)
    return rows_of([[*pair] for pair in data.items()] if is_mapping else data)


def _check_yes_or_no(reading: Reading, expected: bool) -> AnswerCheck:
    """Only a word that stands by itself counts: the "no" of "no doubt" says nothing."""
    words = [
        part.mentions[-1]
        for part in reading.parts
        if len(part.item) == 1 or (part.mentions[0].key == "so" and len(part.mentions) == 2)
    ]
    spelt = [word for word in words if len(reading.parts) == 1 or len(word.first.text) > 1]
    said = {_TRUTHS[word.key] for word in spelt if word.key is not None and word.key in _TRUTHS}
    if len(said) != 1:
        return unsure("the answer does not plainly say yes or no")
    word = "yes" if True in said else "no"
    if expected in said:
        return correct(f"the answer says {word}")
    return wrong("wrong_value", f"the answer says {word}, and gold the opposite")


def _check_nothing(reading: Reading) -> AnswerCheck | None:
    """Gold is no rows, or a 0 that the answer does not write."""
    for sentence in reading.sentences.values():
        if _FOUND_NONE.search(" ".join(str(mention.first.key) for mention in sentence)):
            new = [m for m in sentence[1:] if m.role in ("other", "rival") and not m.is_common]
            if any(mention.first.value or mention.first.is_capitalised for mention in new):
                return unsure("the answer finds none, but gives values too")
            if declines(text := fold(reading.text)) and not re.search(r"not \w+ any", text):
                return unsure("the answer may find none, or may refuse")
            return correct()
    if reading.gold.cells:
        return None
    if not reading.mentions:
        return correct()
    if any(mention.key in NEGATORS for mention in reading.mentions):
        return unsure("the answer may say that there is none")
    return wrong("extra_items", "the answer gives values, and gold has none")
