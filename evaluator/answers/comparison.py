"""For a value and for prose alike: nothing may be missing, and rows must be whole and in order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, islice, pairwise, product
from types import NoneType
from typing import Literal

from evaluator.answers.gold import COMMON, NULLS, GoldAnswer, GoldCell, Row
from evaluator.answers.reading import Mention, Reading
from evaluator.answers.tokens import Date, Number, Token
from vakra_common.errors import counted

Flaw = Literal[
    "no_answer",
    "refusal",
    "wrong_value",
    "missing_items",
    "extra_items",
    "mixed_rows",
    "wrong_order",
    "negated",
    "hedged",
]

# 1.234.567, 1 234,5, 1'234, 12,34,567 and 0,75
_GROUPED_ABROAD = re.compile(
    r"(?<![\d.,])(?:\d{1,3}(?:[.' ]\d{3})+(?:,\d+)?|\d\d?(?:,\d\d)+,\d{3}|\d+,\d+)(?![.,]?\d)"
)
_RANGE = re.compile(r"(?<![\d.,])(\d{1,9})(?:-| to | through )(\d{1,9})(?![.,]?\d)")
_ROUGHLY = re.compile(
    r"(?i)\b(?:about|around|roughly|approximately|nearly) \W?(\d[\d,]*0)(?![.,]?\d)"
)
_ALIKE = 0.6  # the share of two spellings that is the same
_MOST_COMPARED = 20


@dataclass(frozen=True)
class AnswerCheck:
    verdict: Literal["correct", "wrong", "unsure"]
    reason: str  # one clause
    cause: Flaw | None = None  # set when the verdict is "wrong"
    read_as: Literal["value", "prose", "judge"] = "prose"


def correct(reason: str = "the answer matches gold") -> AnswerCheck:
    return AnswerCheck("correct", reason)


def unsure(reason: str) -> AnswerCheck:
    return AnswerCheck("unsure", reason)


def wrong(cause: Flaw, reason: str) -> AnswerCheck:
    return AnswerCheck("wrong", reason, cause)


def cells_of(mentions: Iterable[Mention]) -> set[int]:
    return {cell for mention in mentions if mention.role == "gold" for cell in mention.cells}


def required_cells(gold: GoldAnswer) -> set[int]:
    """A row need not repeat what the question says of it."""
    given = {i for i, cell in enumerate(gold.cells) if gold.question.holds(cell.keys)}
    is_row = len(gold.rows) == 1 and len(given) < len(gold.cells)
    return set(range(len(gold.cells))) - (given if is_row else set())


def check_missing(reading: Reading) -> AnswerCheck | None:
    gold = reading.gold
    missing = sorted(required_cells(gold) - cells_of(reading.mentions))
    if not missing:
        return None
    possible = {cell for mention in reading.mentions for cell in mention.cells}
    names = _unexplained_names(reading)
    absent = [
        index
        for index in missing[:_MOST_COMPARED]
        if index not in possible and not _may_be_reworded(gold.cells[index], reading, names)
    ]
    first = gold.cells[(absent or missing)[0]]
    is_amount = isinstance(first.value, Number) and not first.value.is_year
    if not absent or (reading.gold_is_wording and not is_amount):
        return unsure(f"the answer may give {first} in other words")
    if gold.question.only_selects_by_amount and _lacks_only_amounts(missing, reading):
        return unsure("the answer leaves out gold's amounts, which the question may not ask for")
    if len(gold.cells) > 1:
        others = f" and {counted(len(missing) - 1, 'other value')}" if missing[1:] else ""
        cause: Flaw = "missing_items" if cells_of(reading.mentions) else "wrong_value"
        return wrong(cause, f"the answer leaves out {first}{others}")
    if len(reading.parts) == 1 and len(reading.mentions) <= 3 and not reading.parts[0].lead_in:
        return wrong("wrong_value", f"the answer gives {reading.parts[0]}, not {first}")
    return wrong("wrong_value", f"the expected answer, {first}, is not stated")


def _lacks_only_amounts(missing: list[int], reading: Reading) -> bool:
    """Every name is there, and no other number stands in an amount's place."""
    gold = reading.gold
    are_numbers = all(isinstance(gold.cells[cell].value, Number) for cell in missing)
    strays = (m for m in reading.mentions if m.first.value and m.role in ("other", "rival"))
    return are_numbers and NoneType in gold.kinds and not any(strays)


def _unexplained_names(reading: Reading) -> list[list[Token]]:
    """Runs of words that are neither gold's nor another value that the agent saw."""
    names: list[list[Token]] = []
    is_open = False
    for mention in reading.mentions:
        token = mention.first
        is_asked = token.key in reading.gold.question.keys and token.is_capitalised
        is_free = (mention.role == "other" or is_asked) and mention.key not in (None, *COMMON)
        if (
            is_free
            and is_open
            and token.gap in (" ", "-")
            and (token.is_capitalised or token.value)
        ):
            names[-1].append(token)
        elif is_free:
            names.append([token])
        is_open = is_free and token.is_capitalised
    return names


def _may_be_reworded(cell: GoldCell, reading: Reading, names: list[list[Token]]) -> bool:
    question = reading.gold.question
    if isinstance(cell.value, Date):
        return any(token.key == cell.value.year for [token, *_] in names)
    if cell.value:
        return _may_be_written(
            cell.value.value,
            reading.text,
            is_listed=len(reading.gold.rows) > 1,
        )
    if cell.text.casefold() in NULLS and len(reading.gold.cells) > 1:
        return True  # a NULL, stored as text
    if not any(map(str.isalnum, cell.text)):
        return cell.text in reading.text
    loose = {m.first.key for m in reading.mentions if m.role == "other" and not m.is_common}
    if loose.intersection(cell.keys) and reading.keys.union(question.keys).issuperset(cell.keys):
        return True  # its words are there but apart, as when what items share is said once
    is_choice = question.holds(cell.keys)
    unasked = (name for name in names if is_choice or not question.holds([t.key for t in name]))
    return any(_resembles(name, cell) for name in unasked)


def _may_be_written(number: float, text: str, *, is_listed: bool) -> bool:
    """With its digits grouped in another way, inside a range, or as a round figure."""
    for digits in _GROUPED_ABROAD.findall(text):
        whole, _, fraction = re.sub(r"[.' ]|,(?=.*,)|,(?=\d{3}$)", "", digits).partition(",")
        if Number(float(f"{whole}.{fraction}"), 0.1 ** len(fraction)).rounds(abs(number)):
            return True
    if is_listed and any(float(low) < number < float(high) for low, high in _RANGE.findall(text)):
        return True
    rough = (digits.replace(",", "") for digits in _ROUGHLY.findall(text))
    return any(
        Number(float(n), 10.0 ** min(len(n) - len(n.rstrip("0")), 30)).rounds(number) for n in rough
    )


def _initials(text: str) -> str:
    return "".join(word[0] for word in text.split() if word[0].isupper())


def _resembles(name: list[Token], cell: GoldCell) -> bool:
    """Part of it, its words in another order, another spelling, or what its code stands for."""
    keys = [token.key for token in name]
    ours, theirs = ("".join(map(str, words)) for words in (keys, cell.keys))
    if set(keys) <= set(cell.keys) or (len(ours) > 1 and name[0].text == _initials(cell.text)):
        return True
    if cell.text.isupper() and len(theirs) <= 5:
        initials = "".join(str(key)[0] for key in keys)
        is_spelt_out = name[0].text.istitle() and re.match(".*?".join(map(re.escape, theirs)), ours)
        return bool(is_spelt_out) or (len(initials) > 1 and theirs.startswith(initials))
    if re.findall(r"\d+", ours) != re.findall(r"\d+", theirs):
        return False
    # Only the words that differ are compared, as many names share one.
    ours, theirs = (
        "".join(str(key) for key in one if key not in other)
        for one, other in ((keys, cell.keys), (cell.keys, keys))
    )
    return ours[:2] == theirs[:2] and SequenceMatcher(None, ours, theirs).ratio() >= _ALIKE


def check_rows(
    mentions: Sequence[Mention], gold: GoldAnswer, *, ordered: bool, is_plain: bool
) -> AnswerCheck:
    """Every value is there. `is_plain` says that nothing else is, so a fault is certain."""
    amounts = [m for m in mentions if isinstance(m.first.value, Number) and m.role != "known"]
    mentions = [mention for mention in mentions if mention.role == "gold"]
    echoes = {  # "0 (not really zero)"
        right.place
        for left, right in pairwise(mentions)
        if right.is_aside and not left.is_aside and left.cells == right.cells
    }
    mentions = [mention for mention in mentions if mention.place not in echoes]
    columns = [set(column) for column in zip(*gold.rows, strict=False)]
    shared = {cell for column in columns if len(column) == 1 for cell in column}
    shared -= {cell for column in columns if len(column) > 1 for cell in column}
    rows: dict[frozenset[int | None], list[Row]] = {}
    for row in gold.rows if gold.rows[1:] else ():  # a value that all rows share may be said once
        rows.setdefault(frozenset(row) - shared - {None}, []).append(row)
    rows.pop(frozenset(), None)
    said, left_over = _rows_said([m for m in mentions if not shared.issuperset(m.cells)], rows)
    times = Counter(said)
    if any(times[cells] < len(alike) for cells, alike in rows.items()) or (
        is_plain and rows and left_over
    ):
        if is_plain:
            return wrong("mixed_rows", "the answer pairs its values otherwise than gold")
        return unsure("it takes reading to tell which values belong together")
    for cell in shared if len(gold.rows) > 1 else ():
        said_for = sum(cell in mention.cells for mention in amounts)
        is_on_some_rows = 1 < sum(cell in mention.cells for mention in mentions) < len(rows)
        if (
            is_on_some_rows
            or said_for > len(rows)
            or (0 < said_for < len(rows) and not all(m.cells for m in amounts))
        ):
            return unsure(f"it takes reading to tell which rows have {gold.cells[cell]}")
    if rows and gold.rows[0][1:] and any(mention.first.value for mention in left_over):
        return unsure("an amount may belong to a further row")
    if ordered and not _is_in_order([rows[cells][0] for cells in dict.fromkeys(said)], gold):
        if is_plain or len(said) == len(rows):
            return wrong("wrong_order", "the answer is not in the order that was asked for")
        return unsure("it takes reading to tell the answer's order")
    return correct()


def _rows_said(
    mentions: list[Mention], rows: dict[frozenset[int | None], list[Row]]
) -> tuple[list[frozenset[int | None]], list[Mention]]:
    """The rows whose values stand next to each other, and the values that are in none."""
    widths = sorted(
        {len(row) - row.count(None) for [row, *_] in rows.values()} | set(map(len, rows))
    )
    said, start, left_over = [], 0, []
    times: Counter[frozenset[int | None]] = Counter()
    heading: list[Mention] = []  # "Spain: Ana, Bo" says it once for several rows
    while start < len(mentions):
        readings = [
            (width - len(first), frozenset[int | None](cells))
            for first in ([], heading)
            for width in reversed(widths)
            for cells in _choices([*first, *mentions[start : start + width - len(first)]])
            if len(cells) == width > len(first) and frozenset(cells) in rows
        ]
        # Of rows that are alike once rounded, take one that has not been said yet.
        readings.sort(key=lambda reading: (-reading[0], times[reading[1]]))
        if readings:
            width, row = readings[0]
            said.append(row)
            is_whole = width >= len(row) > 1 and ":" in mentions[start + 1].first.gap
            heading = [mentions[start]] if is_whole else heading
            times[row] += 1
            start += width
        else:
            left_over.append(mentions[start])
            start += 1
    return said, left_over


def _choices(mentions: list[Mention]) -> Iterator[tuple[int, ...]]:
    return islice(product(*(mention.cells for mention in mentions)), _MOST_COMPARED)


def _is_in_order(said: list[Row], gold: GoldAnswer) -> bool:
    """Rows that tie on the column that gold is sorted by may come in any order."""
    for place, column in enumerate(zip(*gold.rows, strict=False)):
        values = [None if cell is None else gold.cells[cell].value for cell in column]
        numbers = [value.value for value in values if isinstance(value, Number)]
        is_sorted = len(numbers) == len(column) and sorted(numbers) in (numbers, numbers[::-1])
        if is_sorted and len(set(numbers)) > 1:
            runs = (
                [key for key, _ in groupby(row[place] for row in rows)]
                for rows in (said, gold.rows)
            )
            return next(runs) == next(runs)
    remaining = iter(gold.rows)
    return all(row in remaining for row in said)
