"""Gold is yes or no."""

from evaluator.answers.gold import Gold
from evaluator.answers.layout import Text
from evaluator.answers.question import Question
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import NEGATORS, stem, word_set

_WORDS: dict[Key, bool] = {"yes": True, "true": True, "no": False, "false": False}
_CODES: dict[Key, bool] = {1: True, "y": True, "t": True, 0: False, "n": False, "f": False}
_AFTER_NO = word_set("it he she they there the or and")
_HEDGES = word_set("maybe perhaps probably possibly might unclear unsure likely depends guess")


def expected_truth(gold: Gold, question: Question) -> bool | None:
    if len(gold.cells) != 1 or len(gold.cells[0].keys) != 1:
        return None
    key = gold.cells[0].keys[0]
    if key in _CODES and question.asks_yes_or_no and not question.counted:
        is_choice = "or" in question.positions and "or not" not in question.folded
        return None if is_choice else _CODES[key]
    return _WORDS.get(key)


def check_yes_no(text: Text, expected: bool, question: Question) -> AnswerCheck:
    said = _said(text)
    opening = [token for token in text.tokens if token.sentence == 0]
    if len(said) > 1 or "?" in opening[-1].tail or any(t.key in _HEDGES for t in opening):
        return wrong("hedged", "the answer does not commit to yes or no")
    truth = said.pop() if said else _restated(opening, question)
    if truth is None:
        return AnswerCheck("unsure", "the answer says neither yes nor no")
    word = "yes" if truth else "no"
    if truth == expected:
        return AnswerCheck("correct", f"the answer says {word}")
    return wrong("wrong_value", f"the answer says {word}, and gold the opposite")


def _said(text: Text) -> set[bool]:
    """A word that stands alone: the "no" of "no doubt" says nothing."""
    if len(text.tokens) == 1 and text.tokens[0].key in _CODES:
        return {_CODES[text.tokens[0].key]}
    said = set()
    for index, token in enumerate(text.tokens):
        if token.key not in _WORDS:
            continue
        following = text.after(index + 1, 1) if token.tail == " " else []
        if token.key == "yes" or all(word.key in _AFTER_NO for word in following):
            negated = any(word.key == "not" for word in text.before(index, 1))
            said.add(_WORDS[token.key] != negated)
    return said


def _restated(tokens: list[Token], question: Question) -> bool | None:
    """The question itself as a statement, with or without a "not"."""
    said = [stem(str(token.key)) for token in tokens if token.is_content]
    asked = [stem(str(token.key)) for token in question.tokens if token.is_content]
    if not said or said != asked or any(t.key in ("if", "whether") for t in tokens):
        return None
    if question.is_negative and "or not" not in question.folded:
        return None
    return not any(token.key in NEGATORS for token in tokens)
