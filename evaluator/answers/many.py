"""Gold is several values: a set, a row or a table."""

from collections import Counter
from itertools import pairwise

from evaluator.answers.arrangement import check_arrangement
from evaluator.answers.gold import Row, constant_cells, without_cells
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.near import may_mean
from evaluator.answers.number_lists import fill_ranges
from evaluator.answers.plain_lists import foreign_part
from evaluator.answers.result import AnswerCheck, verdict_on, wrong
from evaluator.answers.siblings import find_sibling
from evaluator.answers.stance import is_subject
from evaluator.answers.strays import among_bare_values, find_stray, further_description, open_end

_MOST_REWORDED = 10
_FINDERS = (
    find_sibling,
    among_bare_values,
    find_stray,
    open_end,
    further_description,
    foreign_part,
)


def check_many(reading: Reading, *, ordered: bool) -> AnswerCheck:
    written = _given(reading, ordered=ordered)
    given, inside_range = fill_ranges(reading, written)
    if inside_range is not None:
        return wrong("extra_items", f"a range in the answer also gives {inside_range}")
    rows = _rows_to_find(reading, given)
    if problem := _missing(reading, rows, given):
        return problem
    for find in _FINDERS:
        if sibling := find(reading, written):
            return verdict_on(sibling)
    firm = {mention.cell for mention in given if mention.stance != "hedged"}
    if any(mention.cell not in firm for mention in given):
        return wrong("hedged", "the answer does not commit to its values")
    if problem := check_arrangement(reading, rows, given, ordered=ordered):
        return problem
    plain = {
        m.cell for m in _without_remarks(reading, given) if m.stance == "stated" and not m.loose
    }
    if unclear := next((mention for mention in given if mention.cell not in plain), None):
        return AnswerCheck("unsure", f"{reading.quoted(unclear)} may not mean gold's value here")
    return AnswerCheck("correct", "the answer gives all of gold's values")


def _given(reading: Reading, *, ordered: bool) -> list[Mention]:
    """Gold's cells as the answer gives them."""
    mentions = [mention for mention in reading.mentions if mention.cell is not None]
    gold = reading.gold
    is_ranking = ordered or len(gold.rows[0]) > 1 or len(gold.rows) in reading.question.positions
    for mention in mentions:
        if mention.stance == "background" and mention.kind == "name":  # "A, followed by B"
            mention.stance = "stated" if is_ranking else "doubted"
    _admit_echoes(reading, mentions)
    counted = ("stated", "hedged", "doubted")
    return [m for m in mentions if m.stance in counted and not _is_tally(reading, m)]


def _without_remarks(reading: Reading, given: list[Mention]) -> list[Mention]:
    """After "Ada and Bob.", a sentence of its own about Cy may say why Cy is left out."""
    sizes = Counter(reading.first(mention).sentence for mention in given)
    if len(reading.gold.rows[0]) > 1 or max(sizes.values()) == 1:
        return given
    return [m for m in given if sizes[reading.first(m).sentence] > 1 or not is_subject(reading, m)]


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
    """A column that only repeats the question may be left out, but not replaced."""
    gold, aliases = reading.gold, reading.aliases
    rows = gold.rows
    if aliases:
        rows = [tuple(c if c is None else aliases.get(c, c) for c in row) for row in rows]
    unsaid = constant_cells(rows) - {mention.cell for mention in given}
    implied = {cell for cell in unsaid if reading.question.names(gold.cells[cell].text)}
    if not given or (implied and reading.others(0, len(reading.text.tokens))):
        return rows
    return without_cells(rows, implied)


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
