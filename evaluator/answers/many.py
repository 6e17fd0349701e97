"""Gold is several values: a set, a row or a table."""

from itertools import pairwise

from evaluator.answers.arrangement import check_arrangement
from evaluator.answers.gold import Row, constant_cells, without_cells
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.near import may_mean
from evaluator.answers.number_lists import fill_ranges
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.siblings import find_sibling, verdict_on
from evaluator.answers.strays import find_stray

_MOST_REWORDED = 10


def check_many(reading: Reading, *, ordered: bool) -> AnswerCheck:
    written = _given(reading)
    given, inside_range = fill_ranges(reading, written)
    if inside_range is not None:
        return wrong("extra_items", f"a range in the answer also gives {inside_range}")
    rows = _rows_to_find(reading, given)
    if problem := _missing(reading, rows, given):
        return problem
    if sibling := find_sibling(reading, written) or find_stray(reading, written):
        return verdict_on(sibling)
    firm = {mention.cell for mention in given if mention.stance != "hedged"}
    if any(mention.cell not in firm for mention in given):
        return wrong("hedged", "the answer does not commit to its values")
    if problem := check_arrangement(reading, rows, given, ordered=ordered):
        return problem
    plain = {m.cell for m in given if m.stance == "stated" and not m.loose}
    if unclear := next((mention for mention in given if mention.cell not in plain), None):
        return AnswerCheck("unsure", f"{reading.quoted(unclear)} may not mean gold's value here")
    return AnswerCheck("correct", "the answer gives all of gold's values")


def _given(reading: Reading) -> list[Mention]:
    """Gold's cells as the answer gives them."""
    mentions = [mention for mention in reading.mentions if mention.cell is not None]
    for mention in mentions:
        if mention.stance == "background" and mention.kind == "name":
            mention.stance = "stated"  # "A, followed by B"
    _admit_echoes(reading, mentions)
    counted = ("stated", "hedged", "doubted")
    return [m for m in mentions if m.stance in counted and not _is_tally(reading, m)]


def _admit_echoes(reading: Reading, mentions: list[Mention]) -> None:
    """A value from the question counts as an item of a list, or as the label of a row."""
    tokens, rows = reading.text.tokens, reading.gold.rows
    for one, other in [*pairwise(mentions), *pairwise(reversed(mentions))]:
        if one.stance == "stated" and other.stance == "echoed":
            between = tokens[min(one.end, other.end) : max(one.start, other.start)]
            same_line = reading.first(one).line == reading.first(other).line
            if same_line and all(token.key == "and" for token in between):
                other.stance = "stated"
    if len(rows) > 1 and len(rows[0]) > 1:
        stated = {mention.cell for mention in mentions if mention.stance == "stated"}
        for mention in mentions:
            if mention.stance == "echoed" and mention.cell not in stated:
                mention.stance = "stated"


def _is_tally(reading: Reading, mention: Mention) -> bool:
    """The 3 of "There are 3 ids: ..." is not one of the ids."""
    token, gold = reading.first(mention), reading.gold
    line = reading.text.lines[token.line]
    if (
        mention.kind != "number"
        or len(gold.rows) == 1
        or line.listed
        or token.tail.strip("*") != " "
    ):
        return False
    following = reading.text.after(mention.end, 16)
    if not following or following[0].value or following[0].key in ("and", "or", "to", "through"):
        return False
    leads_in = line.introduces or any(":" in word.gap for word in following)
    if token.key in (len(gold.rows), gold.row_count):
        return leads_in or token.text.isalpha()
    return leads_in and len(gold.rows[0]) == 1


def _rows_to_find(reading: Reading, given: list[Mention]) -> list[Row]:
    """A column that only repeats the question may be left out."""
    gold, aliases = reading.gold, reading.aliases
    rows = gold.rows
    if aliases:
        rows = [tuple(c if c is None else aliases.get(c, c) for c in row) for row in rows]
    unsaid = constant_cells(rows) - {mention.cell for mention in given}
    implied = {cell for cell in unsaid if reading.question.find(gold.cells[cell].keys)}
    return without_cells(rows, implied) if given else rows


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
