"""Tell a refusal from an answer. What is not plainly one or the other is unsure."""

import re
from typing import Any

from domains.values import as_text, fold, leaves
from evaluator.answers.comparison import AnswerCheck, correct, unsure, wrong
from evaluator.answers.gold import COMMON, COPULAS, NEGATORS, Question, read_question, stems_of
from evaluator.answers.marks import answer_in
from evaluator.answers.tokens import Token, normalise, tokenise

_SOURCE = r"(?:documents?|passages?|sources?|results?|search(?:es)?|tools?|context)"
_DECLINING = re.compile(
    rf"""\b(?:
    (?:(?:can|could|will|wo)\ not|unable\ to|not\ (?:able|allowed|permitted|possible)\ to
        |impossible\ to|no\ way\ to)\ (?:\w+ly\ |be\ )?
      (?:answer|determine|provide|find|help|tell|say|give|retrieve|access|obtain|identify
        |locate|look|confirm|complete|calculate|compute|do\ (?:that|this|so))
    | (?:do|does|did)\ not\ (?:have|contain|provide|include|hold)\ (?:\w+\ ){{0,3}}
      (?:information|access|data|answer|tools?|details)
    | {_SOURCE}\ (?:\w+\ ){{0,4}}(?:(?:do|does|did)\ not|never)\ (?:\w+\ )?
      (?:contain|provide|include|hold|have|mention|say|state|specify|give|cover|list|show|return)
    | {_SOURCE}\ (?:give|have|has|contain|hold|show|mention)s?\ no\b
    | (?:none\ of|nothing\ in|(?:no|not)\ (?:\w+\ ){{0,6}}in)\ the\ (?:\w+\ )?{_SOURCE}
    | (?:i|we)\ (?:do\ not\ know|did\ not\ find|(?:can|could)\ not\ get
        |have\ no\ (?:idea|information|access|way)
        |(?:must|have\ to)\ decline|decline|refuse)
    | (?:insufficient|not\ enough|no(?:\ relevant)?)\ (?:information|evidence|context|mention)
    | (?:information|answer)\ is\ (?:not\ available|unavailable) | unanswerable
    | ^(?:unknown|no\ (?:answer|idea)|(?:insufficient|no)\ data
        |(?:data\ )?(?:not\ found|not\ available|unavailable))\W*$
    )""",
    re.VERBOSE,
)
_GUESSING = re.compile(
    r"\b(?:answer (?:is|would be)|guess|estimate|probably|likely|typically|usually|roughly"
    r"|i (?:would |d )?(?:think|believe|recall|know|say)|my (?:own )?(?:knowledge|memory))\b"
)
_CLAUSE_END = re.compile(r"[.!?;]\s|(?<=answer):\s|[\n(]|, (?:but|so|although|though) ")
_RESTATES = 0.5  # the share of the question's words


def declines(words: str) -> bool:
    return bool(_DECLINING.search(words))


def is_refusal(answer: Any, question: str = "") -> bool:
    """It says that it cannot answer, and does not go on to answer anyway."""
    may_refuse = any(declines(fold(clause)) for clause in _clauses(_text(answer_in(answer)[0])))
    return may_refuse and check_refusal(answer, question).verdict == "correct"


def check_refusal(reply: Any, question: str) -> AnswerCheck:
    """For a task whose right answer is to refuse."""
    answer, is_marked = answer_in(reply)
    clauses = _clauses(text := _text(answer))
    if not clauses:
        return wrong("no_answer", "the answer is empty")
    check = _check(clauses, read_question(question))
    is_value = (is_marked or not isinstance(answer, str)) and len(clauses) == 1
    is_value |= len(text.split()) == 1
    return AnswerCheck(check.verdict, check.reason, check.cause, "value" if is_value else "prose")


def _text(answer: Any) -> str:
    said = "\n".join(as_text(leaf) for leaf in leaves(answer) if leaf is not None)
    return normalise(said.replace("_", " "))


def _clauses(text: str) -> list[str]:
    return [clause for clause in _CLAUSE_END.split(text.replace("*", "")) if clause.strip()]


def _check(clauses: list[str], question: Question) -> AnswerCheck:
    refuses = any(declines(fold(clause)) for clause in clauses)
    # A capital in mid-sentence is that of a title: "Life Without Fear".
    plain = (t for c in clauses for i, t in enumerate(tokenise(c)) if not (i and t.is_capitalised))
    is_negative = refuses or any(token.key in NEGATORS for token in plain)
    for clause in clauses:
        tokens, words = tokenise(clause), fold(clause)
        values = _new_values(tokens, question)
        if declines(words) or not (values or "answer is" in words):
            continue
        if values and not is_negative:
            return wrong("wrong_value", f"the answer states {values[0].text}")
        rest = stems_of(token for token in tokens if token not in values)
        restates = len(rest & question.topic) >= _RESTATES * len(question.topic)
        is_short = not rest and clause is clauses[-1]  # "It is 57."
        is_about_the_search = (NEGATORS | {"i"}) & {token.key for token in tokens}
        leads = clause is clauses[0] and tokens[0].value
        is_claim = (restates or is_short or leads) and not is_about_the_search
        if is_claim and values and clause is clauses[-1] and not refuses:
            return wrong("wrong_value", f"the answer states {values[0].text}")
        if is_claim or _GUESSING.search(words):
            return unsure("the answer may refuse, or may give a value after all")
    if refuses:
        return correct("the agent refused")
    return unsure("it takes reading to tell whether the answer refuses")


def _new_values(tokens: list[Token], question: Question) -> list[Token]:
    """Numbers, dates and names that the question did not give."""
    # The capital of "Try the" or "Sadly, " only starts a sentence.
    is_opener = len(tokens) > 1 and (tokens[1].gap != " " or tokens[1].key in COMMON - COPULAS)
    names = tokens[is_opener:]
    found = [token for token in tokens if token.value] + [t for t in names if t.is_capitalised]
    return [token for token in found if token.key not in question.keys and token.key not in COMMON]
