"""Find a bullet, a table row or a line that stands among gold's and holds none of its values."""

from collections import defaultdict
from collections.abc import Collection

from evaluator.answers.layout import Line
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.result import Sibling
from evaluator.answers.stance import is_subject
from evaluator.answers.tokens import Token
from evaluator.answers.words import stem, word_set

NOT_ITEMS = word_set("total null none unknown n note source count")


def unmatched_items(reading: Reading, given: Collection[Mention]) -> list[Sibling]:
    lines = reading.text.lines
    holding = {reading.first(m).line for m in reading.mentions if m.cell is not None}
    levels: dict[tuple[int, int], Mention] = {}
    for mention in given:
        line = lines[reading.first(mention).line]
        if line.listed or _is_bare(reading, line):
            levels.setdefault((line.block, line.indent), mention)
    if not levels:
        return []
    by_line = defaultdict(list)
    for mention in reading.mentions:
        by_line[reading.first(mention).line].append(mention)
    for number, line in enumerate(lines):
        gold = levels.get((line.block, line.indent))
        if gold and number not in holding and _is_item(reading, line, gold, by_line[number]):
            return [Sibling(_quoted(reading, line))]
    if len(reading.gold.rows) == 1:
        return []
    kinds = {mention.kind for mention in given}
    return [  # another list, which may go on from gold's or say what was left out
        Sibling(_quoted(reading, line), certain=False)
        for number, line in enumerate(lines)
        if line.listed and not line.indent and number not in holding and not line.introduces
        if any(
            m.start == line.start and m.kind in kinds and not is_subject(reading, m)
            for m in by_line[number]
        )
        if not _label(reading, line) or reading.gold.rows[0][1:]
    ][:1]


def _quoted(reading: Reading, line: Line) -> str:
    return reading.quoted(Mention(line.start, line.end, "name"))


def _is_bare(reading: Reading, line: Line) -> bool:
    """A line that holds a value and no sentence."""
    if line.end - line.start > 8 or line.introduces:
        return False
    label = _label(reading, line)
    lead_in = len(label) if label and label[-1].key == "answer" else 0
    first, *rest = reading.text.tokens[line.start + lead_in : line.end]
    if lead_in and first.key in NOT_ITEMS:
        return False
    return first.is_content and all(t.is_content and ":" not in t.gap for t in rest)


def _is_item(reading: Reading, line: Line, gold: Mention, mentions: list[Mention]) -> bool:
    tokens = reading.text.tokens
    if line.introduces or tokens[line.start].key in NOT_ITEMS:
        return False
    if not line.listed and (not _is_bare(reading, line) or is_header(reading, line)):
        return False
    if mentions and all(mention.stance in ("negated", "background") for mention in mentions):
        return False
    label, gold_label = _label(reading, line), _label(reading, reading.line(gold))
    in_value = gold_label and gold.start >= reading.line(gold).start + len(gold_label)
    # "Name: Ada" beside "Age: 36" is one record. Labels that are values or repeat make a list.
    if label and in_value and label[0].key != gold_label[0].key:
        return any(token.value for token in label) and any(token.value for token in gold_label)
    return True


def is_header(reading: Reading, line: Line) -> bool:
    """The first line of comma-separated values."""
    token = reading.text.tokens[line.start]
    is_noun = stem(token.text.casefold()) in reading.question.nouns
    return line.start == 0 and (is_noun or (token.text.islower() and "," in token.tail))


def _label(reading: Reading, line: Line) -> list[Token]:
    tokens = reading.text.tokens[line.start : min(line.end, line.start + 8)]
    return next((tokens[:count] for count, token in enumerate(tokens) if ":" in token.gap), [])
