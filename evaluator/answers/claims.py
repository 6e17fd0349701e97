"""Figures in an answer that nothing which the agent saw accounts for."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from domains.values import as_text, from_column, from_pair
from evaluator.answers.gold import GoldAnswer, Seen, read_question
from evaluator.answers.marks import answer_in
from evaluator.answers.tokens import Date, Number, Token, normalise, tokenise

_MOST_CLAIMS = 20
_MOST_OPERANDS = 12


def unsupported_claims(answer: Any, *, question: str, responses: Iterable[Any]) -> list[str]:
    """Years, dates and numbers of three or more digits that are likely to be invented.

    Names and small numbers are left out, as most that no response holds are common knowledge.
    """
    stated = [token for token in _tokens([answer_in(answer)[0]]) if token.value]
    claims = [token for token in stated if _is_specific(token)]
    if not claims:
        return []
    seen = Seen(responses, (), GoldAnswer([], read_question("")))
    numbers = [_numbers(column) for column in seen.columns]
    known = {n for column in numbers for n in (*column, *from_column(column))}
    known |= {len(column) for column in seen.columns}
    if not (claims := _without(claims, known)):
        return []
    texts = _tokens([question, *seen.passages, *(v for v in seen.values if isinstance(v, str))])
    keys = {token.key for token in texts}
    keys |= {token.value.year for token in texts if isinstance(token.value, Date)}
    keys |= {int(year) for key in keys if "/" in str(key) for year in str(key).split("/")}
    claims = _without([token for token in claims if token.key not in keys], _numbers(keys))
    # Working that the answer shows: one operation on two of its other numbers.
    doubtful = {token.key for token in claims}
    operands = _numbers({t.key: 0 for t in stated if t.key not in doubtful})[:_MOST_OPERANDS]
    worked_out = {n for pair in combinations(operands, 2) for n in from_pair(*pair)}
    return list(dict.fromkeys(token.text for token in _without(claims, worked_out)))[:_MOST_CLAIMS]


def _tokens(values: list[Any]) -> list[Token]:
    return tokenise(normalise("\n".join(map(as_text, values))))


def _is_specific(token: Token) -> bool:
    value = token.value
    if not isinstance(value, Number):
        return True
    return value.is_year or (value.is_distinctive and value.value % 100 != 0)


def _numbers(values: Iterable[Any]) -> list[float]:
    return [value for value in values if type(value) in (int, float) and abs(value) < 1e30]


def _without(claims: list[Token], numbers: Iterable[float]) -> list[Token]:
    """Those that are not one of these numbers, rounded or as a percentage."""
    ranked = sorted(map(abs, numbers))

    def is_among(number: Number) -> bool:
        number = Number(abs(number.value), number.step)
        place = bisect_left(ranked, number.value)
        return any(map(number.rounds, ranked[max(place - 1, 0) : place + 1]))

    def is_supported(value: Number | Date | None) -> bool:
        places = (0, -value.power, -2 * value.percent) if isinstance(value, Number) else ()
        return isinstance(value, Number) and any(is_among(value.shifted(p)) for p in places)

    return [token for token in claims if not is_supported(token.value)]
