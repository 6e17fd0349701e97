"""In a list with no markup, any part that holds none of gold's values may be a further item."""

from itertools import pairwise

from evaluator.answers.list_items import NOT_ITEMS, is_header
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.result import Sibling
from evaluator.answers.words import PREPOSITIONS, stem, word_set

_OPENERS = PREPOSITIONS | word_set("based according using sure yes so therefore")
_ENDS = (".", "!", "?")


def foreign_part(reading: Reading, given: list[Mention]) -> Sibling | None:
    """It catches the items that do not look like names, such as "Not Fade Away" or "zzz"."""
    if len(reading.gold.rows) == 1 or any(reading.line(mention).listed for mention in given):
        return None
    golds = {i for m in reading.mentions if m.cell is not None for i in range(m.start, m.end)}
    parts = _parts(reading, given)
    holding = [part for part in parts if not golds.isdisjoint(part)]
    if len(holding) < 2 or not all(golds.issuperset(part) for part in holding[1:]):
        return None
    for part in parts:
        is_inside = holding[0].start < part.start < holding[-1].start
        if golds.isdisjoint(part) and not _is_remark(reading, part, is_inside=is_inside):
            return Sibling(reading.quoted(Mention(part.start, part.stop, "name")), certain=False)
    return None


def _parts(reading: Reading, given: list[Mention]) -> list[range]:
    """The lines and sentences, or what commas separate if all the values are in one sentence."""
    tokens = reading.text.tokens
    if len({reading.first(mention).line for mention in given}) > 1:
        lines = reading.text.lines
        starts = [index for index, token in enumerate(tokens) if token.opens]
        parts = (range(*ends) for ends in pairwise([*starts, len(tokens)]))
        return [part for part in parts if not lines[tokens[part.start].line].introduces]
    sentence = reading.first(given[0]).sentence
    inside = [index for index, token in enumerate(tokens) if token.sentence == sentence]
    cuts = [index for index in inside[1:] if {",", ";"} & set(tokens[index].gap)]
    return [range(*ends) for ends in pairwise([inside[0], *cuts, inside[-1] + 1])]


def _is_remark(reading: Reading, part: range, *, is_inside: bool) -> bool:
    tokens = reading.text.tokens[part.start : part.stop]
    first, last = tokens[0], tokens[-1]
    is_null = last.key in NOT_ITEMS and ":" in last.gap
    if first.key in NOT_ITEMS or is_null or first.bold or first.aside:
        return True
    if is_inside:
        return False
    line = reading.text.lines[first.line]
    is_prose = len(tokens) == 1 or any(token.text.islower() for token in tokens)
    is_sentence = is_prose and first.opens and last.tail.rstrip("* )").endswith(_ENDS)
    is_heading = first.is_content and part.start == line.start and is_header(reading, line)
    words = (stem(str(token.key)) for token in tokens if token.is_content)
    restates = all(word in reading.question.stems for word in words)
    is_opener = first.key in _OPENERS and not any("," in token.gap for token in tokens)
    return is_sentence or is_heading or restates or is_opener
