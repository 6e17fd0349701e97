"""The values in an agent's responses, by column."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from evaluator.answers.gold import Gold
from evaluator.answers.layout import Text
from evaluator.answers.structured import decode
from evaluator.answers.tokens import Key, keys_of

_CONTAINERS = (dict, list, tuple)


@dataclass
class Seen:
    """Text values that the answer may repeat."""

    rivals: set[tuple[Key, ...]] = field(default_factory=set)  # in a column with a gold value
    others: set[tuple[Key, ...]] = field(default_factory=set)  # side facts


def columns_of(responses: Iterable[Any]) -> list[list[Any]]:
    """Every scalar, grouped with those in the same place in the other rows. Never recurses."""
    decoded = [decode(response) for response in responses]  # kept alive: ids name the columns
    columns: dict[object, list[Any]] = defaultdict(list)
    pending: list[tuple[Any, int | None]] = [({"": response}, None) for response in decoded]
    while pending:
        value, table = pending.pop()
        is_object = isinstance(value, dict)
        for key, item in value.items() if is_object else enumerate(value):
            if isinstance(item, _CONTAINERS):
                pending.append((item, None if is_object else id(value)))
            else:
                columns[key if is_object else (table, key) if table else id(value)].append(item)
    return list(columns.values())


def holds_text(columns: list[list[Any]], text: str) -> bool:
    """As a cell, or within a passage."""
    wanted = text.strip().casefold()
    return any(wanted in str(value).casefold() for column in columns for value in column)


def read_seen(columns: list[list[Any]], gold: Gold, answer: Text) -> Seen:
    seen = Seen()
    gold_texts = {cell.text for cell in gold.cells if cell.value is None}
    words = {token.text.casefold() for token in answer.tokens}
    for column in columns:
        texts = {value for value in column if isinstance(value, str)}
        kind = seen.others if texts.isdisjoint(gold_texts) else seen.rivals
        kind.update(keys_of(text) for text in texts - gold_texts if _may_occur(text, words))
    seen.rivals.discard(())
    seen.others -= seen.rivals
    return seen


def _may_occur(text: str, words: set[str]) -> bool:
    """A quick look, so that thousands of values are not tokenised for nothing."""
    if len(text) > 200:
        return False
    parts = text.casefold().split()
    return all(part in words for part in parts if part.isascii() and part.isalpha())
