"""Find a further item that an answer gives in prose, away from its list of gold's."""

import re

from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.result import Sibling
from evaluator.answers.stance import is_subject
from evaluator.answers.words import stem, word_set

_OPEN_END = re.compile(r"etc\b|(?:and|among) (?:\w+ )?(?:others|more)\b")
_SENTENCE = 5  # words
_ADDING = word_set("also too additionally plus another addition well")


def find_stray(reading: Reading, given: list[Mention]) -> Sibling | None:
    lines = reading.text.lines
    kinds = {mention.kind for mention in given}
    sentences = {reading.first(mention).sentence for mention in given}
    frames = _shared_frames(reading, given)
    tallies = (len(reading.gold.rows), reading.gold.row_count)
    found = None
    for mention in reading.mentions:
        token = reading.first(mention)
        if mention.cell is not None or mention.stance not in ("stated", "hedged"):
            continue
        if mention.kind not in kinds or token.key in tallies:
            continue
        if mention.kind == "name" and reading.keys(mention) in reading.seen.others:
            continue
        is_beside = token.sentence in sentences and not token.aside
        in_prose = not lines[token.line].listed
        if is_beside and in_prose and (mention.rival or _frame(reading, mention) in frames):
            return Sibling(reading.quoted(mention))
        is_peer = mention.rival or (not token.aside and _frame(reading, mention) in frames)
        if (in_prose and is_peer) or _is_added(reading, mention):
            found = found or Sibling(reading.quoted(mention), certain=False)
    return found


def among_bare_values(reading: Reading, given: list[Mention]) -> Sibling | None:
    """An answer of values alone is a list, whatever separates them."""
    if (
        len(reading.gold.rows[0]) > 1
        or not reading.is_only_values
        or "=" in reading.first(given[0]).gap
    ):
        return None
    others = [
        mention
        for mention in reading.others(0, len(reading.text.tokens))
        if mention.kind == given[0].kind and reading.keys(mention) not in reading.seen.others
        if not reading.line(mention).listed
        if not reading.line(mention).introduces
    ]
    apart = [mention for mention in others if not reading.first(mention).aside]
    is_marked_up = any(line.listed for line in reading.text.lines)
    if is_marked_up or not (apart or (given[0].kind == "name" and len(others) > 2 * len(given))):
        return None
    certain = len(apart) > 1 or (bool(apart) and len(given) > 1)
    return Sibling(
        reading.quoted((apart or others)[0]), certain=certain and not reading.gold.written
    )


def open_end(reading: Reading, given: list[Mention]) -> Sibling | None:
    """A list that goes on, unsaid."""
    words = " ".join(str(token.key) for token in reading.text.tokens[given[-1].end :][:3])
    match = _OPEN_END.match(words)
    return Sibling(repr(match[0]), certain=False) if match else None


def further_description(reading: Reading, given: list[Mention]) -> Sibling | None:
    """Where the items are sentences, more sentences look like any explanation."""
    if any(mention.end - mention.start < _SENTENCE for mention in given):
        return None
    inside = {index for mention in given for index in range(mention.start, mention.end)}
    unexplained = [
        token
        for index, token in enumerate(reading.text.tokens)
        if index not in inside and token.is_content
        if stem(str(token.key)) not in reading.question.stems
        if not reading.text.lines[token.line].introduces
    ]
    if len(unexplained) < _SENTENCE:
        return None
    return Sibling(f"the text from {unexplained[0].text[:30]!r}", certain=False)


def _frame(reading: Reading, mention: Mention) -> tuple[object, ...] | None:
    """How a value is followed, such as by "scored", or by a number in brackets."""
    following = reading.text.after(mention.end, 1)
    if not following or mention.kind != "name":
        return None
    token = following[0]
    return token.gap.strip(" *"), "number" if token.value else token.key


def _shared_frames(reading: Reading, given: list[Mention]) -> set[tuple[object, ...]]:
    frames = {_frame(reading, mention) for mention in given}
    is_list = len(reading.gold.rows) > 1
    return {
        frame
        for frame in frames
        if frame and frame[1] not in ("and", "or") and (is_list or frame[1] == "number")
    }


def _is_added(reading: Reading, mention: Mention) -> bool:
    if len(reading.gold.rows) == 1 and not is_subject(reading, mention):
        return False
    around = [*reading.text.before(mention.start, 4), *reading.text.after(mention.end, 3)]
    return any(token.key in _ADDING for token in around)
