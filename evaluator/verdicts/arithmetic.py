"""Find the results from which an agent could work a number out in its head."""

from collections.abc import Iterator
from itertools import combinations

from domains.values import Cell, cell
from evaluator.verdicts.moves import Move

_MOST_PAIRED = 8  # among more, some pair gives any small number


def operands_of(number: Cell, read: list[Move]) -> Iterator[list[Move]]:
    """Two lone numbers, one tool's lone numbers, or one result's column, that give this number."""
    results = {move.plan: move for move in read if move.family == "rest"}.values()
    lone = {move: column[0] for move in results for column in _columns(move) if _is_lone(move)}
    for first, second in combinations(lone, 2) if len(lone) <= _MOST_PAIRED else ():
        if number in _of_pair(lone[first], lone[second]):
            yield [first, second]
    for name in dict.fromkeys(move.name for move in lone):
        moves = [move for move in lone if move.name == name]
        if number in _of_column([lone[move] for move in moves]):
            yield moves
    for move in results:
        if any(number in _of_column(column) for column in _columns(move)):
            yield [move]


def _is_lone(move: Move) -> bool:
    return len(move.shown.rows) == len(move.shown.columns) == 1


def _columns(move: Move) -> list[list[float]]:
    columns = zip(*move.shown.rows, strict=True)
    numbers = ([value for value in column if isinstance(value, int | float)] for column in columns)
    return [column for column in numbers if column]


def _of_pair(first: float, second: float) -> set[Cell]:
    ratios = [top / bottom for top, bottom in ((first, second), (second, first)) if bottom]
    percentages = [100 * ratio for ratio in ratios]
    return set(map(cell, [first + second, first - second, second - first, *ratios, *percentages]))


def _of_column(numbers: list[float]) -> set[Cell]:
    return {cell(sum(numbers)), cell(sum(numbers) / len(numbers))} if len(numbers) > 1 else set()
