"""An answer has all of gold's values: are they in gold's rows, and in its order?"""

from collections import Counter
from itertools import combinations, pairwise

from evaluator.answers.dates import Date
from evaluator.answers.gold import Row, constant_cells, without_cells
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.rows import Found, find_rows
from evaluator.answers.words import stem

_MIXED = wrong("mixed_rows", "the answer has gold's values, but not in gold's rows")
_UNCLEAR = AnswerCheck("unsure", "the answer has gold's values, but its rows are unclear")
_SWAPPED = AnswerCheck("unsure", "the answer has similar columns in another order")


def check_arrangement(
    reading: Reading, rows: list[Row], given: list[Mention], *, ordered: bool
) -> AnswerCheck | None:
    """What is amiss, if anything."""
    listed = [m for m in given if reading.line(m).listed]
    is_list = {mention.cell for mention in listed} == {mention.cell for mention in given}
    if is_list:
        given = listed  # the prose around a complete list only remarks on it
    if len(rows) == 1:
        return _check_one_row(reading, rows[0], given)
    constant = {cell for cell in constant_cells(rows) if _is_said_for_all(reading, cell, given)}
    rows = without_cells(rows, constant)
    given = [mention for mention in given if mention.cell not in constant]
    found = _find(reading, rows, given, prose=not is_list)
    if not found:
        is_regular = len(given) == sum(len(row) - row.count(None) for row in rows)
        return _MIXED if is_list or is_regular else _UNCLEAR
    if ordered and not _in_order(reading, rows, found):
        return wrong("wrong_order", "the answer has gold's values in another order")
    return _SWAPPED if _swaps_columns(reading, rows, found) else None


def _is_said_for_all(reading: Reading, cell: int, given: list[Mention]) -> bool:
    """A value that every row has needs saying only once, if no row is given another."""
    said, *again = (mention for mention in given if mention.cell == cell)
    if again or reading.line(said).listed:
        return False
    rest = [mention for mention in given if mention is not said]
    return all(other.kind != said.kind for other in _others_among(reading, rest))


def _others_among(reading: Reading, given: list[Mention]) -> list[Mention]:
    """From the first value, or its item in a list, to the end of the last one's line."""
    first, last = (reading.line(m) for m in (given[0], given[-1]))
    return reading.others(first.start if first.listed else given[0].start, last.end)


def _cells(given: list[Mention]) -> list[int]:
    return [mention.cell for mention in given if mention.cell is not None]


def _find(reading: Reading, rows: list[Row], given: list[Mention], *, prose: bool) -> Found | None:
    if all(len(row) - row.count(None) <= 1 for row in rows):
        place = {cell: number for number, row in enumerate(rows) for cell in row}
        return [(place[cell], [cell]) for cell in _cells(given)]
    lines = [reading.first(mention).line for mention in given]
    # A row that seems to take a value from its group may have a wrong one of its own.
    groups = not _others_among(reading, given)
    return find_rows(rows, _cells(given), lines, remarks=prose, groups=groups)


def _check_one_row(reading: Reading, row: Row, given: list[Mention]) -> AnswerCheck | None:
    cells = _cells(given)
    if Counter(cell for cell in row if cell is not None) - Counter(cells):
        return AnswerCheck("unsure", "the answer gives once a value that gold's row has twice")
    fits = _labels_fit(reading, row)
    if fits is False:
        return AnswerCheck("unsure", "the answer's numbers may be under the wrong labels")
    if not fits and _swaps_columns(reading, [row], [(0, cells)]):
        return _MIXED if reading.is_only_values else _SWAPPED
    if _has_second_row(reading, given):
        return AnswerCheck("unsure", "the answer may give a second row")
    return _UNCLEAR if _has_another_number(reading, given) else None


def _labels_fit(reading: Reading, row: Row) -> bool | None:
    """Whether "5 losses and 20 wins" is gold's row in the question's order. None: no labels."""
    asked = {stem(str(token.key)): place for place, token in enumerate(reading.question.tokens)}
    labelled: dict[int, int | None] = {}
    for mention in reading.mentions:
        if mention.kind == "number" and mention.stance == "stated":
            label = _label(reading, mention)
            if label in reading.question.stems:
                labelled.setdefault(asked.get(label, 0), mention.cell)
    cells = reading.gold.cells
    numbers = [cell for cell in row if cell is not None and isinstance(cells[cell].value, Number)]
    is_alike = len({_shape(cells[cell].value) for cell in numbers}) == 1
    if len(numbers) < 2 or len(labelled) != len(numbers) or not is_alike:
        return None
    return [labelled[place] for place in sorted(labelled)] == numbers


def _label(reading: Reading, mention: Mention) -> str:
    """The word before a colon, the header of the column, or the word that follows."""
    token, text = reading.first(mention), reading.text
    beside = text.before(mention.start, 1) if ":" in token.gap else text.after(mention.end, 1)
    return stem(text.clauses[token.clause].header or "".join(str(word.key) for word in beside))


def _has_second_row(reading: Reading, given: list[Mention]) -> bool:
    """Other values of the row's kinds, in the row's order, with no word between them."""
    kinds = [mention.kind for mention in {mention.cell: mention for mention in given}.values()]
    line = reading.text.lines[reading.first(given[0]).line]
    others = reading.others(line.start, line.end)
    runs = (others[start : start + len(kinds)] for start in range(len(others)))
    return len(kinds) > 1 and any(
        [mention.kind for mention in run] == kinds
        and all(left.end == right.start for left, right in pairwise(run))
        for run in runs
    )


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
