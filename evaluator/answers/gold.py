"""Gold in any of its shapes, as distinct rows of distinct cells."""

import math
from dataclasses import dataclass
from typing import Any

from evaluator.answers import numerals
from evaluator.answers.dates import Date
from evaluator.answers.numerals import Number
from evaluator.answers.question import Question
from evaluator.answers.structured import as_text
from evaluator.answers.tokens import Key, Token, normalise, tokenise
from evaluator.answers.words import NEGATORS, stem
from vakra_common.errors import shorten

Row = tuple[int | None, ...]  # indexes of cells; None is NULL


@dataclass(slots=True)
class Cell:
    text: str
    keys: tuple[Key, ...]
    value: Number | Date | None = None  # None: text

    @property
    def quoted(self) -> str:
        text = shorten(self.text, 60)
        return text if self.value else repr(text)


@dataclass
class Gold:
    cells: list[Cell]
    rows: list[Row]
    row_count: int  # with duplicates
    # A bare string that no response holds. It is someone's wording, so it may have synonyms.
    written: bool


def as_rows(value: Any) -> list[list[Any]]:
    if isinstance(value, dict):
        parts = list(value.values())
        if len(parts) == 1 and isinstance(parts[0], list):
            value = parts[0]
        elif parts and all(isinstance(part, list) for part in parts):
            return [list(row) for row in zip(*parts, strict=False)]
    if not isinstance(value, list | tuple):
        value = [value]
    return [_as_row(row) for row in value]


def read_gold(value: Any, question: Question) -> Gold:
    if isinstance(value, str) and (tokens := _without_frame(tokenise(normalise(value)), question)):
        return Gold([_cell(value, tokens)], [(0,)], 1, written=True)
    cells: list[Cell] = []
    indexes: dict[object, int] = {}

    def index_of(raw: Any) -> int | None:
        cell = _read_cell(raw)
        if cell is None:
            return None
        identity = cell.value if isinstance(cell.value, Date) else cell.keys
        if indexes.setdefault(identity, len(cells)) == len(cells):
            cells.append(cell)
        return indexes[identity]

    rows = [tuple(map(index_of, row)) for row in as_rows(value)]
    filled = [row for row in dict.fromkeys(rows) if row.count(None) < len(row)]
    return Gold(cells, filled, len(rows), written=False)


def constant_cells(rows: list[Row]) -> set[int]:
    """Those that fill a column, and stand in no other that varies."""
    columns = [set(column) for column in zip(*rows, strict=False)]
    constant = {cell for column in columns if len(column) == 1 for cell in column}
    constant -= {cell for column in columns if len(column) > 1 for cell in column}
    return {cell for cell in constant if cell is not None}


def without_cells(rows: list[Row], cells: set[int]) -> list[Row]:
    if not cells:
        return rows
    return [tuple(None if cell in cells else cell for cell in row) for row in rows]


def _as_row(row: Any) -> list[Any]:
    if isinstance(row, dict):
        return list(row.values())
    return list(row) if isinstance(row, list | tuple) else [row]


def _read_cell(raw: Any) -> Cell | None:
    if raw is None or (isinstance(raw, float) and math.isnan(raw)):
        return None
    if type(raw) in (int, float) and abs(raw) < 1e30:
        number = numerals.from_value(raw)
        return Cell(str(number.value), (number.value,), number)
    text = as_text(raw).strip()
    return _cell(text, tokenise(normalise(text))) if text else None


def _cell(text: str, tokens: list[Token]) -> Cell:
    if len(tokens) > 1 and tokens[0].key == "the":
        tokens = tokens[1:]
    keys = tuple([token.key for token in tokens])
    return Cell(text, keys or (text,), tokens[0].value if len(tokens) == 1 else None)


def _without_frame(tokens: list[Token], question: Question) -> list[Token]:
    """The "3" of "There are 3 games": without the words around it that add nothing."""

    def adds_something(token: Token) -> bool:
        if token.key in NEGATORS or token.key in ("over", "under", "before", "after", "between"):
            return True
        if token.is_capitalised and token is not tokens[0]:
            return True
        return token.is_content and stem(token.text) not in question.nouns

    kept = [index for index, token in enumerate(tokens) if adds_something(token)]
    return tokens[kept[0] : kept[-1] + 1] if kept else tokens
