"""Find an item too many, in a value or in a list inside prose."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from types import NoneType

from evaluator.answers.comparison import AnswerCheck, unsure, wrong
from evaluator.answers.gold import NULLS, stems_of
from evaluator.answers.reading import Mention, Part, Reading

Item = Sequence[Part]  # one part of a sentence, or all the parts of a line

_LONGEST_LOWER_CASE = 3  # words; more make a clause


def is_bare(reading: Reading) -> bool:
    """Whether the answer is nothing but values of gold's kinds."""
    parts = reading.parts
    if reading.questions or (parts[1:] and _is_heading(parts[0], reading)):
        return False
    if any(p.block != parts[0].block or p.is_label or p.lead_in or p.asides for p in parts):
        return False
    others = [part for part in parts if not _is_plain(part)]
    are_alike = len(others) == len(parts) or all(_is_alike(part, reading) for part in others)
    return are_alike and all(not p.has_gold and _is_value(p.item, reading) for p in others)


def check_value_items(reading: Reading) -> AnswerCheck | None:
    """In a value, anything but gold is an item too many, unless it may describe one of gold's."""
    lines = {part.line for part in reading.parts if part.has_gold}
    has_rows = len(lines) > 1 or len(reading.gold.rows[0]) > 1
    tabular = {part.line for part in reading.parts if part.joint == "cell"}
    doubt = None
    for part in reading.parts:
        is_given = part.line in tabular and part.line in lines and _is_asked(part, reading)
        if part.joint == "or" or not all(mention.cells for mention in part.asides):
            doubt = unsure(f"{part} may come with an alternative")
        if _is_plain(part) or is_given:
            continue
        is_qualifier = len(reading.parts) == 2 and part.joint == "comma" and not part.has_gold
        is_known_name = (_is_known(part) or is_qualifier) and not part.item[0].first.value
        is_in_a_row = has_rows or part.line in tabular
        may_describe = part.has_gold or not _is_alike(part, reading)
        may_describe |= (is_in_a_row or is_known_name) and not _has_rival(part)
        if part.line not in lines or not may_describe:
            return _also_gives(part, part.joint)
        doubt = doubt or unsure(f"{part} may be a further item, or may describe one")
    return doubt


def check_lists(parts: Sequence[Part], reading: Reading) -> AnswerCheck | None:
    """A list of just the answer, on lines or in a sentence, that has something else in it too."""
    rows = reading.gold.rows
    sentences = [list(group) for _, group in groupby(parts, lambda part: part.sentence)]
    lists = list(_lists_of_lines(sentences))
    if all(len(row) == 1 for row in rows):
        lists += [[[part] for part in sentence] for sentence in sentences]
    offered = (p.asides[0] for p in parts if p.is_only_gold and p.asides)  # "3 (or 4)"
    found = [
        unsure("the brackets may add an item") for m in offered if m.key in ("and", "or", "also")
    ]
    for left, right in pairwise(parts):
        if (
            right.joint == "or"
            and left.has_gold != right.has_gold
            and all(_is_value(part.item, reading) for part in (left, right))
        ):
            found.append(unsure("the answer offers an alternative"))
    for listed in lists:
        items = [item for item in listed if not all(map(_is_null, item))]
        if sum(_is_golds(item, reading) for item in items) >= min(len(rows), 2):
            found += _extra_items(items, reading)
    return min(found, key=lambda check: check.verdict != "wrong", default=None)


def _lists_of_lines(sentences: list[list[Part]]) -> Iterator[list[Item]]:
    """Lines that follow each other in one block. The first may start with "I found:"."""
    items: list[Item] = []
    for sentence in sentences:
        if items and (sentence[0].joint != "line" or sentence[0].block != items[-1][0].block):
            yield items
            items = []
        start = next((place + 1 for place, part in enumerate(sentence) if part.is_label), 0)
        has_lead_in = not items and not any(part.has_gold for part in sentence[:start])
        items += filter(None, [sentence[start:] if has_lead_in else sentence])
    yield items


def _extra_items(items: list[Item], reading: Reading) -> Iterator[AnswerCheck]:
    is_list = len(reading.gold.rows) > 1
    plain = [all(map(_is_plain, item)) for item in items]
    tied = [False, *(_are_tied(left[-1], right[0]) for left, right in pairwise(items)), False]
    values = [all(p.has_gold or _is_value(p.item, reading) for p in item) for item in items]
    named = [value or _starts_as_value(item[0]) for item, value in zip(items, values, strict=True)]
    are_many = sum(named) > 2 + plain[0]  # "Paris, Texas, USA" is one place
    for place, item in enumerate(items):
        follows, precedes = tied[place] and plain[place - 1], tied[place + 1] and plain[place + 1]
        part = item[0]
        if _is_golds(item, reading) or item[-1].is_label:
            continue
        if not (follows or precedes):
            # Gold's own lines may say more than gold, as a table does.
            beside = (items[i][0] for i in (place - 1, place + 1) if 0 <= i < len(items))
            is_line = any(other.is_only_gold and other.line != part.line for other in beside)
            if is_line and part.joint == "line" and _is_sibling(part, reading):
                yield unsure(f"{part} may be a further item")
            continue
        joint = (item if follows else items[place + 1])[0].joint
        if is_list and follows and precedes:
            yield _also_gives(part, joint)
            continue
        is_heading = precedes and _is_heading(part, reading)
        is_item = values[place] and _is_alike(part, reading) and not is_heading
        is_opener = joint == "comma" and part.joint in ("line", "stop") and not part.mentions[1:]
        is_apposition = joint == "comma" and not (is_list or are_many)
        is_side_fact = is_opener or is_apposition or part.is_label
        if is_item and (_has_rival(part) or joint == "or" or not (is_side_fact or _is_known(part))):
            yield _also_gives(part, joint)
        elif is_list:
            starts_as_item = _is_alike(part, reading) and _starts_as_value(part)
            if is_item or (starts_as_item and follows and joint != "line"):
                yield unsure(f"{part} may be a further item")
        elif named[place] and sum(named) > 2 and not part.is_label:
            yield unsure(f"{part} may be a further answer")


def _starts_as_value(part: Part) -> bool:
    first = part.item[0]
    return not first.is_common and (first.first.is_capitalised or first.first.text[0].isdigit())


def _is_sibling(part: Part, reading: Reading) -> bool:
    is_value = _is_alike(part, reading) and _is_value(part.item, reading)
    is_value &= not any(m.role == "known" and m.first.is_capitalised for m in part.item[:1])
    return is_value and not (_is_heading(part, reading) or _is_known(part))


def _also_gives(part: Part, joint: str) -> AnswerCheck:
    if joint == "or":
        return wrong("hedged", f"the answer offers {part} as an alternative")
    return wrong("extra_items", f"the answer also gives {part}")


def _are_tied(left: Part, right: Part) -> bool:
    return right.joint not in ("label", "cell") and not (right.lead_in or left.is_label)


def _is_golds(item: Item, reading: Reading) -> bool:
    """A row that is not gold's may still have one of gold's amounts."""
    found = [m for part in item for m in (*part.mentions, *part.asides) if m.cells]
    needs_name = NoneType in reading.gold.kinds and not item[0].has_gold
    return any(not (needs_name and mention.first.value) for mention in found)


def _is_plain(part: Part) -> bool:
    return part.is_only_gold or _is_null(part)


def _is_null(part: Part) -> bool:
    return len(part.item) == 1 and not part.has_gold and part.item[0].key in NULLS


def _is_heading(part: Part, reading: Reading) -> bool:
    """It says what was asked for, and is no item: "Teams"."""
    words = stems_of(mention.first for mention in part.mentions)
    is_asked = bool(words) and words <= reading.gold.question.stems
    return is_asked and not (part.has_gold or _has_rival(part))


def _is_alike(part: Part, reading: Reading) -> bool:
    """A number beside numbers, or a name beside names."""
    first, *rest = part.item
    is_name = len(first.tokens) > 1 or any(word.first.is_capitalised for word in rest)
    return (NoneType if is_name else type(first.first.value)) in reading.gold.kinds


def _has_rival(part: Part) -> bool:
    return any(mention.role == "rival" for mention in part.item)


def _is_asked(part: Part, reading: Reading) -> bool:
    return reading.gold.question.holds([t.key for mention in part.item for t in mention.tokens])


def _is_known(part: Part) -> bool:
    return all(mention.role == "known" for mention in part.item)


def _is_value(mentions: list[Mention], reading: Reading) -> bool:
    """A number, a date or a name, and not a clause."""
    first, last = mentions[0].first, mentions[-1].tokens[-1]
    if len(mentions) == 1 and (mentions[0].role == "rival" or not first.text.isalpha()):
        return True
    if all(token.is_capitalised or token.text[0].isdigit() for token in (first, last)):
        is_clause = sum(m.first.text.islower() and not m.is_common for m in mentions) > 1
        opens = reading.sentences[mentions[0].sentence][0] is mentions[0]
        return not is_clause and not (mentions[0].is_common and (opens or not mentions[1:]))
    is_short = len(mentions) <= _LONGEST_LOWER_CASE and not any(m.is_common for m in mentions)
    return is_short and (reading.has_lower_case_names or bool(first.value))
