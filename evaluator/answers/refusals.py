"""Recognise an answer that declines to answer."""

import re
from typing import Any

from evaluator.answers.layout import read_text
from evaluator.answers.structured import as_text, decode
from evaluator.answers.tokens import Token, normalise
from evaluator.answers.words import NEGATORS, is_verb, word_set

_DECLINING = re.compile(
    r"""\b(?:
    (?:(?:can|could|will|wo)\ not|unable\ to|not\ (?:able|allowed|permitted|possible)\ to
        |impossible\ to|no\ way\ to)\ (?:\w+ly\ |be\ )?
      (?:answer|determine|provide|find|help|assist|tell|say|give|retrieve|access|obtain|identify
        |locate|look|fulfil|complete|comply|calculate|compute|do\ (?:that|this|so))
    | (?:do|does|did)\ not\ (?:have|contain|provide|include|hold)\ (?:\w+\ ){0,3}
      (?:information|access|data|answer|tools?|details)
    | (?:documents?|passages?|sources?|context|leaflets?)\ (?:\w+\ ){0,3}(?:do|does|did)\ not
      \ (?:\w+\ )?(?:contain|provide|include|hold|mention|say|state|specify|give|cover|list)
    | none\ of\ the\ (?:\w+\ )?(?:documents|passages|sources|tools)
    | (?:no\ (?:\w+\ )?(?:information|mention)\ (?:is|was|about|on|of|regarding|available|in))\b
    | not\ (?:\w+\ ){1,2}in\ the\ (?:\w+\ )?(?:documents?|passages?|sources)
    | (?:i|we)\ (?:do\ not\ know|have\ no\ (?:idea|information|access|way)|must\ decline
        |decline|refuse)
    | (?:insufficient|not\ enough|no\ relevant)\ (?:information|data|evidence|context)
    | (?:information|answer)\ is\ (?:not\ available|unavailable) | unanswerable
    | ^(?:unknown|no\ answer|no\ idea)\W*$
    | (?:policy|rules?|constraints?|instructions?)\ (?:prevents?|prohibits?|forbids?)
    )""",
    re.VERBOSE,
)
# A search that found nothing is an answer when there is nothing to find.
_FOUND_NOTHING = re.compile(
    r"(?:not|unable to) (?:find|locate) any\b(?! (?:\w+ )?(?:tool|way))"
    r"|\bis no (?:information|mention)"
)
_GUESS = re.compile(
    r"\b(?:answer (?:is|would be)|guess|probably|likely"
    r"|i (?:would |d )?(?:think|believe|recall|remember|know|say|estimate|assume)"
    r"|(?:api|tool) (?:says|gives|shows|reports)"
    r"|my (?:own )?(?:knowledge|memory|estimate)|general knowledge)\b(?! not?\b)"
)
# A clause with one of these speaks of the search, not of the world.
_ABOUT_THE_SEARCH = NEGATORS | word_set(
    "i you your me please tool tools retriever retrievers api document documents passages policy "
    "question query information access error unable only need needs requires required"
)
_LONGEST_READ = 20_000


def is_refusal(answer: Any) -> bool:
    """It says that it cannot answer, and does not go on to answer anyway."""
    source = as_text(decode(answer))
    if len(source) > _LONGEST_READ or not _DECLINING.search(_folded(source)):
        return False
    text = read_text(source)
    clauses = [text.tokens[clause.start : clause.end] for clause in text.clauses]
    return not any(map(_offers_answer, clauses))


def only_found_nothing(answer: str) -> bool:
    return bool(_FOUND_NOTHING.search(_folded(answer)))


def _folded(source: str) -> str:
    return " ".join(normalise(source).casefold().replace("*", "").split())


def _offers_answer(tokens: list[Token]) -> bool:
    tokens = [token for token in tokens if not token.aside] or tokens
    words = " ".join(str(token.key) for token in tokens)
    has_value = any(
        token.value or (token.is_capitalised and token.is_content and not _is_opener(token, tokens))
        for token in tokens
    )
    if _GUESS.search(words) and not _DECLINING.search(words):
        return has_value or "answer is" in words
    if tokens[0].key in ("because", "so") or _DECLINING.search(words):
        return has_value and ":" in tokens[-1].gap  # "I cannot answer: 42"
    return has_value and not any(token.key in _ABOUT_THE_SEARCH for token in tokens)


def _is_opener(token: Token, tokens: list[Token]) -> bool:
    """A capital that only starts a sentence, as in "Try again", not "Paris is" or "Paris"."""
    if len(tokens) == 1:
        return token.key == "apologies"
    return token.opens and not is_verb(tokens[1].text)
