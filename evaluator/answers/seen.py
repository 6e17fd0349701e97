"""The values in the agent's responses. One response is read at a time, as some are large."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from domains.values import decode_text, mentions
from evaluator.answers.gold import GoldAnswer, GoldCell, read_cell
from evaluator.answers.tokens import Key, Token

Place = tuple[object, ...]  # the names, and the position in a row, that lead to a value

_DEEPEST = 64
_FEWEST_IN_A_PASSAGE = 12  # words
_NUMBERS, _LISTS = (int, float), (list, tuple)
_BETWEEN_WORDS = re.compile(r"\W+")


class Contents(NamedTuple):
    """The plain values of one response."""

    columns: dict[Place, list[Any]]
    passages: list[str]


class Overlap(NamedTuple):
    """What the responses have in common with an answer, apart from gold's values."""

    known: list[GoldCell]
    rivals: list[GoldCell]  # these could be taken for the answer
    taken: set[Key]  # the answer's words that are part of some other value


class Seen:
    def __init__(self, responses: Iterable[Any], passed: Iterable[Any], gold: GoldAnswer) -> None:
        """`responses` is gone through more than once."""
        self._responses = responses
        self._passed = passed
        self._gold = gold
        self._wanted = {cell.text for cell in gold.cells} | {
            cell.keys[0] for cell in gold.cells if cell.value
        }

    @cached_property
    def gold_is_wording(self) -> bool:
        """A bare string that no response holds is someone's wording, which may have synonyms."""
        text = self._gold.text
        return bool(text) and not any(
            not all(map(self._wanted.isdisjoint, columns.values()))
            or any(mentions(passage, text) for passage in passages)
            for columns, passages in map(contents_of, self._responses)
        )

    def overlap(self, tokens: Sequence[Token]) -> Overlap:
        keys = {token.key for token in tokens}
        words = {token.text.casefold() for token in tokens} | set(map(str, keys))
        cells: dict[Any, GoldCell] = {}  # those whose every word is in the answer
        places: defaultdict[Any, set[Place]] = defaultdict(set)
        taken: set[Key] = set()
        beside_gold, lone = set(), set()
        for columns, passages in map(contents_of, self._responses):
            for place, column in columns.items():
                if not self._wanted.isdisjoint(column):
                    beside_gold.add(place)
                if len(columns) == len(column) == 1 and not passages:
                    lone.add(column[0])
                for value in _candidates(column, words, keys):
                    if (cell := cells.get(value) or read_cell(value)) is None:
                        continue
                    if not self._gold.has(cell):
                        taken |= keys.intersection(cell.keys)
                    if keys.issuperset(cell.keys):
                        cells[value] = cell
                        places[value].add(place)
        overlap = Overlap([], [], taken)
        for value, cell in cells.items():
            # What an earlier hop gave was passed on. Another call's whole result was not.
            is_rival = places[value] & beside_gold or (
                value in lone and not mentions(self._arguments, value)
            )
            (overlap.rivals if is_rival else overlap.known).append(cell)
        return overlap

    @cached_property
    def _arguments(self) -> str:
        return " ".join(map(str, self._passed))


def _candidates(column: list[Any], words: set[str], keys: set[Key]) -> Iterator[Any]:
    """A response may be long, so only what could be in the answer is cut into tokens."""
    for value in dict.fromkeys(column):
        if type(value) is not str:
            could_be = type(value) is bool or not abs(value) < 1e30 or value in keys
            if could_be or round(value) in keys:
                yield value
        elif not (value[:1].isalpha() and value.isascii()) or not words.isdisjoint(
            _BETWEEN_WORDS.split(value.casefold(), maxsplit=2)[:2]
        ):
            yield value


def contents_of(response: Any) -> Contents:
    contents = Contents({}, [])
    _add([decode_text(response)], ("",), contents)
    return contents


def _add(values: Sequence[Any], place: Place, contents: Contents) -> None:
    """All that stands at one place goes together, which is far quicker for a long list."""
    plain: list[Any] = []
    lists = []
    fields: defaultdict[object, Any] = defaultdict(list)
    for value in values:
        if isinstance(value, str):
            (contents.passages if value.count(" ") > _FEWEST_IN_A_PASSAGE else plain).append(value)
        elif isinstance(value, _NUMBERS):
            plain.append(value)
        elif isinstance(value, _LISTS):
            lists.append(value)
        elif isinstance(value, dict):
            for name, part in value.items():
                fields[name].append(part)
    if plain:
        contents.columns[place] = plain
    if lists and place[-1] is None:  # these are rows, whose cells are in different columns
        fields.update(enumerate(zip_longest(*lists)))
    elif lists:
        fields[None] = list(chain.from_iterable(lists))
    for step, parts in fields.items() if len(place) <= _DEEPEST else ():
        _add(parts, (*place, step), contents)
