"""What an upstream's response says. It may be JSON of any shape, or prose, so it has no columns."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from domains.values import Cell, cell, cells_in, fold, leaves, mentions
from evaluator.answers.gold import COMMON

_WORD = re.compile(r"[^\W_]+")
_HASH = re.compile(r"(?=.*[a-f])[0-9a-f]{7,}")
_BESIDE = 4  # words around a value that two texts seldom share by chance


class Content:
    def __init__(self, value: Any) -> None:
        self._value = value

    def holds(self, value: Cell) -> bool:
        """As a value of its own, as words of a text, or as the start of a hash."""
        if value in self.cells or mentions(self.text, value):
            return True
        return isinstance(value, str) and bool(_HASH.fullmatch(value)) and value in self.text

    @cached_property
    def cells(self) -> frozenset[Cell]:
        return frozenset(cells_in(self._value)) - {None}

    @cached_property
    def text(self) -> str:
        """Without the names of fields, unless they are data: {"Ada": 36, "Bob": 40}."""
        keys = (key for part in _objects(self._value) for key in part if not key[:1].islower())
        return "\n".join(str(each) for each in (*leaves(self._value), *keys) if each is not None)

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of([self.text])

    @cached_property
    def lengths(self) -> set[int]:
        """Of the list that it is, or of those that its fields are, or of its lines."""
        value = self._value
        parts = value.values() if isinstance(value, dict) else [value]
        lists = [value.strip().splitlines()] if isinstance(value, str) else parts
        return {len(part) for part in lists if isinstance(part, list)}

    def fields_with(self, value: Cell) -> set[str]:
        parts = _objects(self._value)
        return {name for part in parts for name, own in part.items() if cell(own) == value}

    def labels(self, value: Cell, field: str) -> bool:
        """Whether its text has a field's name with the value: "12 seats", or "seats: 12"."""
        name, own = "[ _-]".join(_WORD.findall(field)), re.escape(str(value))
        after, before = (
            rf"(?<![\w.,-]){own} {name}\b(?! ?[:=])",
            rf"\b{name} ?[:=] ?{own}(?![.,]?\w)",
        )
        return bool(name and re.search(f"(?i){after}|{before}", self.text))

    def phrases_with(self, value: Cell) -> set[tuple[str, ...]]:
        """Each run of a few words, within one line, that has the value."""
        own = _WORD.findall(fold(str(value)))
        size = len(own) + _BESIDE
        lines = (line for line in self.text.splitlines() if mentions(line, value))
        return {
            tuple(words[start : start + size])
            for words in (_WORD.findall(fold(line)) for line in lines)
            for at in range(len(words))
            if words[at : at + len(own)] == own
            for start in range(max(0, at - _BESIDE), min(at, len(words) - size) + 1)
        }

    def words_beside(self, value: Cell) -> frozenset[str]:
        """Those that tell the value's own record from the others."""
        own = self.records_with([value])
        others = (record.words for record in self._records if not record.holds(value))
        least = min((record.words for record in own), key=len, default=frozenset[str]())
        return least.difference(words_of([value]), *others)

    def records_with(self, values: Iterable[Cell]) -> list["Content"]:
        """The objects, rows, lines and paragraphs that each hold one of these values."""
        values = list(values)
        return [record for record in self._records if any(map(record.holds, values))]

    @cached_property
    def _records(self) -> list["Content"]:
        return [Content(record) for record in _records(self._value, [])]


def words_of(values: Iterable[Any]) -> frozenset[str]:
    """Those that say something. A number is the same with zeros before it."""
    found = (word for value in values for word in _WORD.findall(fold(str(value))))
    return frozenset(w.lstrip("0") or "0" if w.isdigit() else w for w in found) - COMMON


def parts_of(value: Cell) -> list[Cell]:
    """What may have been put together to make an argument, as a folder and a file make a path."""
    parts = re.split(r"""[\s/\\'"=,;:()]+""", value) if isinstance(value, str) else ()
    return [cell(part) for part in parts if words_of([part])]


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _objects(part)


def _records(value: Any, around: list[Any], *, is_row: bool = False) -> Iterator[list[Any]]:
    """A record also has the plain values of the objects that it is inside."""
    if isinstance(value, dict):
        for name, part in value.items():
            if not name[:1].islower() and not isinstance(part, dict | list):
                yield [*around, name, part]
        named = (part for name, part in value.items() if name[:1].islower())
        own = [*around, *(part for part in named if not isinstance(part, dict | list))]
        yield own
        for name, part in value.items():
            if isinstance(part, dict | list):
                yield from _records(part, own if name[:1].islower() else [*own, name])
    elif isinstance(value, list) and not is_row:
        for item in value:
            yield from _records(item, around, is_row=True)
    elif isinstance(value, str) and "\n" in value:
        paragraphs = re.split(r"\n\s*\n", value.strip())
        for part in (*value.splitlines(), *(paragraphs if paragraphs[1:] else ())):
            yield [*around, part]
    else:
        yield [*around, value]
