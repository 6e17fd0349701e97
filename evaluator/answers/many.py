"""Gold is several values: a set, a row or a table."""

from itertools import pairwise

from evaluator.answers.gold import Cell, Row
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.near import may_mean
from evaluator.answers.numerals import Number
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.rows import Found, find_rows
from evaluator.answers.siblings import find_sibling, verdict_on
from evaluator.answers.strays import find_stray

_MOST_REWORDED = 10


def check_many(reading: Reading, *, ordered: bool) -> AnswerCheck:
    given = _given(reading)
    rows = _rows_to_find(reading, given)
    if problem := _missing(reading, rows, given):
        return problem
    if sibling := find_sibling(reading, given) or find_stray(reading, given):
        return verdict_on(sibling)
    firm = {mention.cell for mention in given if mention.stance != "hedged"}
    if any(mention.cell not in firm for mention in given):
        return wrong("hedged", "the answer does not commit to its values")
    if problem := _arrangement(reading, rows, given, ordered=ordered):
        return problem
    plain = {m.cell for m in given if m.stance == "stated" and not m.loose}
    if unclear := next((mention for mention in given if mention.cell not in plain), None):
        return AnswerCheck("unsure", f"{reading.quoted(unclear)} may not mean gold's value here")
    return AnswerCheck("correct", f"the answer gives all {len(reading.gold.cells)} values of gold")


def _given(reading: Reading) -> list[Mention]:
    """Gold's cells as the answer gives them; one from the question counts beside another."""
    mentions = [mention for mention in reading.mentions if mention.cell is not None]
    for mention in mentions:
        mention.cell = reading.aliases.get(mention.cell or 0, mention.cell)
        if mention.stance == "background" and mention.kind == "name":
            mention.stance = "stated"  # "A, followed by B"
    for left, right in [*pairwise(mentions), *pairwise(reversed(mentions))]:
        apart = max(right.start - left.end, left.start - right.end)
        beside = apart <= 1 and reading.first(left).line == reading.first(right).line
        if beside and left.stance == "stated" and right.stance == "echoed":
            right.stance = "stated"
    if len(reading.gold.rows) > 1 and len(reading.gold.rows[0]) > 1:
        stated = {mention.cell for mention in mentions if mention.stance == "stated"}
        for mention in mentions:  # "Ada is 36 and Bob 40", when asked how old Ada and Bob are
            if mention.stance == "echoed" and mention.cell not in stated:
                mention.stance = "stated"
    counted = ("stated", "hedged", "doubted")
    return [m for m in mentions if m.stance in counted and not _is_tally(reading, m)]


def _is_tally(reading: Reading, mention: Mention) -> bool:
    """The 3 of "There are 3 ids: ..." is not one of the ids."""
    if mention.kind != "number" or len(reading.gold.rows) == 1:
        return False
    token = reading.first(mention)
    following = reading.text.after(mention.end, 16)
    if not following or following[0].gap.strip(" *") or following[0].key in ("and", "or"):
        return False
    line = reading.text.lines[token.line]
    if following[0].value or line.listed:
        return False
    leads_in = line.introduces or any(":" in later.gap for later in following)
    is_count = token.key in (len(reading.gold.rows), reading.gold.row_count)
    return (
        (leads_in and (is_count or len(reading.gold.rows[0]) == 1))
        or token.text.isalpha()
        and is_count
    )


def _rows_to_find(reading: Reading, given: list[Mention]) -> list[Row]:
    """A column that only repeats the question may be left out."""
    gold, aliases = reading.gold, reading.aliases
    rows = gold.rows
    if aliases:
        rows = [tuple(c if c is None else aliases.get(c, c) for c in row) for row in rows]
    if len(rows[0]) == 1:
        return rows
    said = {mention.cell for mention in given}
    implied = {
        cell
        for cell in _constant_cells(rows)
        if cell not in said and reading.question.find(gold.cells[cell].keys)
    }
    return _without(rows, implied) if len(implied) < len(gold.cells) else rows


def _constant_cells(rows: list[Row]) -> set[int]:
    return {
        cell
        for column, cell in enumerate(rows[0])
        if cell is not None and all(row[column : column + 1] == (cell,) for row in rows)
    }


def _without(rows: list[Row], cells: set[int]) -> list[Row]:
    if not cells:
        return rows
    return [tuple(None if cell in cells else cell for cell in row) for row in rows]


def _missing(reading: Reading, rows: list[Row], given: list[Mention]) -> AnswerCheck | None:
    wanted = {cell for row in rows for cell in row if cell is not None}
    missing = sorted(wanted - {mention.cell for mention in given})
    if not missing:
        return None
    first = reading.gold.cells[missing[0]].quoted
    if any(m.cell == missing[0] and m.stance == "negated" for m in reading.mentions):
        return wrong("negated", f"the answer denies {first}")
    if len(missing) <= _MOST_REWORDED and all(may_mean(reading, cell) for cell in missing):
        return AnswerCheck("unsure", f"the answer may give {first} in other words")
    return wrong(
        "missing_items" if given else "wrong_value",
        f"the answer lacks {len(missing)} of gold's {len(wanted)} values, such as {first}",
    )


def _arrangement(
    reading: Reading, rows: list[Row], given: list[Mention], *, ordered: bool
) -> AnswerCheck | None:
    lines = reading.text.lines
    listed = [mention for mention in given if lines[reading.first(mention).line].listed]
    if {mention.cell for mention in listed} == {mention.cell for mention in given}:
        given = listed  # the prose around a complete list only remarks on it
    constant = _constant_cells(rows) if len(rows) > 1 else set()
    varying = {
        c for row in rows for column, c in enumerate(row) if c != rows[0][column % len(rows[0])]
    }
    constant -= varying
    rows = _without(rows, constant)
    cells = [m.cell for m in given if m.cell is not None and m.cell not in constant]
    if len(rows) == 1:
        return _swapped(reading, rows, [(0, list(dict.fromkeys(cells)))])
    if len(rows[0]) - len(constant) <= 1:
        place = {cell: number for number, row in enumerate(rows) for cell in row}
        found: Found | None = [(place[cell], [cell]) for cell in cells]
    else:
        numbers = [reading.first(m).line for m in given if m.cell not in constant]
        found = find_rows(rows, cells, numbers)
    if not found:
        if given is listed or len(cells) == sum(len(row) - row.count(None) for row in rows):
            return wrong("mixed_rows", "the answer has gold's values, but not in gold's rows")
        return AnswerCheck("unsure", "the answer has gold's values, but its rows are unclear")
    if ordered and not _in_order(reading, rows, found):
        return wrong("wrong_order", "the answer has gold's values in another order")
    return _swapped(reading, rows, found)


def _in_order(reading: Reading, rows: list[Row], found: Found) -> bool:
    """Rows that tie on a sorted column may come in any order."""
    written = [rows[number] for number in dict.fromkeys(number for number, _ in found)]
    rows = list(dict.fromkeys(rows))
    if written == rows:
        return True
    for column in range(min(map(len, rows))):
        cells = [row[column] for row in rows]
        values = [None if cell is None else reading.gold.cells[cell].value for cell in cells]
        numbers = [value.value for value in values if isinstance(value, Number)]
        is_sorted = sorted(numbers) in (numbers, numbers[::-1]) and len(set(numbers)) > 1
        if is_sorted and cells == [row[column] for row in written]:
            return True
    return False


def _swapped(reading: Reading, rows: list[Row], found: Found) -> AnswerCheck | None:
    """Columns may come in any order, but only their order tells two counts apart."""
    cells = reading.gold.cells
    for number, written in found:
        expected = list(dict.fromkeys(cell for cell in rows[number] if cell is not None))
        for shape in (
            {_shape(cells[cell]) for cell in expected} - {None} if len(expected) > 1 else ()
        ):
            alike = [
                [c for c in dict.fromkeys(order) if _shape(cells[c]) == shape]
                for order in (expected, written)
            ]
            if alike[0] != alike[1]:
                return AnswerCheck("unsure", "the answer has a row's numbers in another order")
    return None


def _shape(cell: Cell) -> object:
    if isinstance(cell.value, Number):
        return cell.value.is_year, cell.value.step < 1
    return cell.value and "date"
