"""An answer has all of gold's values: are they in gold's rows, and in its order?"""

from collections import Counter
from itertools import combinations

from evaluator.answers.dates import Date
from evaluator.answers.gold import Row, constant_cells, without_cells
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.rows import Found, find_rows

_MIXED = wrong("mixed_rows", "the answer has gold's values, but not in gold's rows")
_UNCLEAR = AnswerCheck("unsure", "the answer has gold's values, but its rows are unclear")
_SWAPPED = AnswerCheck("unsure", "the answer has similar columns in another order")


def check_arrangement(
    reading: Reading, rows: list[Row], given: list[Mention], *, ordered: bool
) -> AnswerCheck | None:
    """What is amiss, if anything."""
    listed = [m for m in given if reading.text.lines[reading.first(m).line].listed]
    is_list = {mention.cell for mention in listed} == {mention.cell for mention in given}
    if is_list:
        given = listed  # the prose around a complete list only remarks on it
    if len(rows) == 1:
        return _check_one_row(reading, rows[0], given)
    constant = constant_cells(rows)  # these need saying only once
    rows = without_cells(rows, constant)
    given = [mention for mention in given if mention.cell not in constant]
    found = _find(reading, rows, given, prose=not is_list)
    if not found:
        is_regular = len(given) == sum(len(row) - row.count(None) for row in rows)
        return _MIXED if is_list or is_regular else _UNCLEAR
    if ordered and not _in_order(reading, rows, found):
        return wrong("wrong_order", "the answer has gold's values in another order")
    return _SWAPPED if _swaps_columns(reading, rows, found) else None


def _cells(given: list[Mention]) -> list[int]:
    return [mention.cell for mention in given if mention.cell is not None]


def _find(reading: Reading, rows: list[Row], given: list[Mention], *, prose: bool) -> Found | None:
    if all(len(row) - row.count(None) <= 1 for row in rows):
        place = {cell: number for number, row in enumerate(rows) for cell in row}
        return [(place[cell], [cell]) for cell in _cells(given)]
    lines = [reading.first(mention).line for mention in given]
    return find_rows(rows, _cells(given), lines, prose=prose)


def _check_one_row(reading: Reading, row: Row, given: list[Mention]) -> AnswerCheck | None:
    cells = _cells(given)
    if Counter(cell for cell in row if cell is not None) - Counter(cells):
        return AnswerCheck("unsure", "the answer gives once a value that gold's row has twice")
    if _swaps_columns(reading, [row], [(0, cells)]):
        has_labels = len(reading.text.tokens) > len(given)
        return _SWAPPED if has_labels else _MIXED
    return _UNCLEAR if _has_another_number(reading, given) else None


def _has_another_number(reading: Reading, given: list[Mention]) -> bool:
    """As in "Ada is 40 and Bob is 36": gold's name has one number, and gold's number is apart."""
    with_names = {reading.first(mention).clause for mention in given if mention.kind == "name"}
    numbers = [mention for mention in reading.mentions if mention.kind == "number"]
    near = [m for m in numbers if reading.first(m).clause in with_names and m.stance == "stated"]
    placed = {mention.cell for mention in near}
    apart = {_shape(reading.first(m).value) for m in given if m.cell not in placed}
    return any(m.cell is None and _shape(reading.first(m).value) in apart for m in near)


def _in_order(reading: Reading, rows: list[Row], found: Found) -> bool:
    """Rows that tie on a sorted column may come in any order."""
    written = list(dict.fromkeys(rows[number] for number, _ in found))
    rows = [row for row in dict.fromkeys(rows) if row.count(None) < len(row)]
    if written == rows:
        return True
    for column, written_column in zip(
        zip(*rows, strict=False), zip(*written, strict=False), strict=False
    ):
        values = [reading.gold.cells[cell].value for cell in column if cell is not None]
        numbers = [value.value for value in values if isinstance(value, Number)]
        is_sorted = sorted(numbers) in (numbers, numbers[::-1]) and len(set(numbers)) > 1
        if is_sorted and column == written_column:
            return True
    return False


def _swaps_columns(reading: Reading, rows: list[Row], found: Found) -> bool:
    """Columns may come in any order, but only their order tells two similar ones apart."""
    columns = [set(column) - {None} for column in zip(*rows, strict=False)]
    shapes = [{_shape(reading.gold.cells[cell].value) for cell in c} - {None} for c in columns]
    similar = [
        (left, right)
        for left, right in combinations(range(len(columns)), 2)
        if columns[left] & columns[right] or shapes[left] & shapes[right]
    ]
    for number, written in found if similar else ():
        row = rows[number]
        if written == [cell for cell in row if cell is not None]:
            continue
        place = {cell: index for index, cell in reversed(list(enumerate(written)))}
        unique = {cell for cell in place if row.count(cell) == 1}
        for one, other in ((row[left], row[right]) for left, right in similar):
            if one in unique and other in unique and place[one] > place[other]:
                return True
    return False


def _shape(value: Number | Date | None) -> object:
    """Equal for values that could stand in each other's column."""
    if isinstance(value, Number):
        return value.is_year, value.step < 1
    return value and "date"
