"""Figures in an answer that nothing which the agent saw accounts for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Any

from domains.values import as_text, from_pair
from evaluator.answers.marks import answer_in
from evaluator.answers.seen import Place, contents_of
from evaluator.answers.tokens import Date, Key, Number, Token, normalise, tokenise

_MOST_CLAIMS = 20
_MOST_OPERANDS = 12
_TEXTS_AT_ONCE = 1_000


def unsupported_claims(answer: Any, *, question: str, responses: Iterable[Any]) -> list[str]:
    """Years, dates and numbers of three or more digits that are likely to be invented.

    Names and small numbers are left out, as most that no response holds are common knowledge.
    `responses` is gone through more than once.
    """
    stated = [token for token in _tokens([answer_in(answer)[0]]) if token.value]
    claims = [token for token in stated if _is_specific(token)]
    if not claims:
        return []
    claims = _not_among_numbers(claims, responses)
    for texts in chain([[question]], map(_texts, responses)):
        if not claims:
            return []
        claims = _not_in_texts(claims, texts)
    # Working that the answer shows: one operation on two of its other numbers.
    doubtful = {token.key for token in claims}
    operands = _numbers({t.key: 0 for t in stated if t.key not in doubtful})[:_MOST_OPERANDS]
    worked_out = {n for pair in combinations(operands, 2) for n in from_pair(*pair)}
    return list(dict.fromkeys(token.text for token in _without(claims, worked_out)))[:_MOST_CLAIMS]


@dataclass
class _Column:
    """Of all the responses together."""

    length: int = 0
    numbers: int = 0
    total: float = 0


def _not_among_numbers(claims: list[Token], responses: Iterable[Any]) -> list[Token]:
    """Those that are no number of a response, nor a column's length, total or mean."""
    columns: defaultdict[Place, _Column] = defaultdict(_Column)
    for response in responses:
        known = []
        for place, values in contents_of(response).columns.items():
            column, numbers = columns[place], _numbers(values)
            column.length += len(values)
            column.numbers += len(numbers)
            column.total = sum(numbers, column.total)
            known += numbers
        if not (claims := _without(claims, known)):
            return []
    sums = (n for c in columns.values() if c.numbers for n in (c.total, c.total / c.numbers))
    return _without(claims, [*sums, *(column.length for column in columns.values())])


def _texts(response: Any) -> list[str]:
    columns, passages = contents_of(response)
    values = chain.from_iterable(columns.values())
    return [*passages, *dict.fromkeys(value for value in values if isinstance(value, str))]


def _not_in_texts(claims: list[Token], texts: list[str]) -> list[Token]:
    keys: set[Key] = set()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        tokens = _tokens(texts[start : start + _TEXTS_AT_ONCE])
        keys |= {token.key for token in tokens}
        keys |= {token.value.year for token in tokens if isinstance(token.value, Date)}
    seasons = [key for key in keys if isinstance(key, str) and "/" in key]
    keys |= {int(year) for season in seasons for year in season.split("/")}
    return _without([token for token in claims if token.key not in keys], _numbers(keys))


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
    exact = set(map(abs, numbers))
    claims = [token for token in claims if token.key not in exact]
    if not claims or not exact:
        return claims
    ranked = sorted(exact)

    def is_among(number: Number) -> bool:
        number = Number(abs(number.value), number.step)
        place = bisect_left(ranked, number.value)
        return any(map(number.rounds, ranked[max(place - 1, 0) : place + 1]))

    def is_supported(value: Number | Date | None) -> bool:
        if not isinstance(value, Number):
            return False
        places = {-value.power, -2 * value.percent} - {0}
        return is_among(value) or any(is_among(value.shifted(p)) for p in places)

    return [token for token in claims if not is_supported(token.value)]
