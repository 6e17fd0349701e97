"""Find other values that an answer lists on a level with gold's."""

from collections.abc import Collection
from itertools import pairwise

from evaluator.answers.list_items import unmatched_items
from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.result import Sibling
from evaluator.answers.tokens import Token
from evaluator.answers.words import AFFIXES, ARTICLES, AUXILIARIES, PREPOSITIONS, stem, word_set

_JOINERS = word_set("and or also plus then as well along together with") | ARTICLES
_CONJUNCTIONS = word_set("and or plus well along together")
_LONGEST_ASIDE = 12


def find_sibling(reading: Reading, given: Collection[Mention]) -> Sibling | None:
    """The clearest value that is not gold's, in a list with one of the given mentions."""
    found = [*_in_sentences(reading, set(given)), *unmatched_items(reading, given)]
    return max(found, key=lambda sibling: sibling.certain, default=None)


def _in_sentences(reading: Reading, given: set[Mention]) -> list[Sibling]:
    kinds = {mention.kind for mention in given}
    values = [
        mention
        for mention in reading.mentions
        if mention in given
        or (mention.kind in kinds and not reading.first(mention).aside)
        or any(
            token.key in ("or", "and") and (token.key == "or" or "(" in token.gap)
            for token in reading.text.before(mention.start, 1)
        )
    ]
    pairs = list(pairwise(values))
    joints = [None, *(_joint(reading, left, right) for left, right in pairs), None]
    found = [
        _sibling(reading, left, right, joint, goes_on=bool(earlier or later))
        for (left, right), earlier, joint, later in zip(
            pairs, joints, joints[1:], joints[2:], strict=False
        )
        if joint and (left in given or right in given)
    ]
    return [
        *filter(None, found),
        *(w for gold in given for w in _plain_words_beside(reading, gold)),
    ]


def _sibling(
    reading: Reading, left: Mention, right: Mention, joint: str, *, goes_on: bool
) -> Sibling | None:
    """`goes_on` is whether the list has a third value."""
    other = right if right.cell is None else left
    if other.cell is not None:
        is_either = joint == "or" and left.cell != right.cell
        return (
            Sibling(reading.quoted(right), alternative=True, certain=False) if is_either else None
        )
    if other.stance in ("negated", "background") or not _alike(reading, left, right):
        return None
    if joint == "or":
        is_restated = other.stance == "echoed" and other is left
        return None if is_restated else Sibling(reading.quoted(other), alternative=True)
    if (other.stance == "echoed" and not goes_on) or _has_own_clause(reading, left, right, other):
        return None
    if other is left and (
        _describes_previous(reading, left) or (joint == "," and _ends_opening_phrase(reading, left))
    ):
        return None
    if other.kind != "name" or other.rival:
        return Sibling(reading.quoted(other))
    if reading.keys(other) in reading.seen.others and joint == ",":
        return None
    # In a list of many, "- Ada, Ajax" is likelier an item with its club than two items.
    is_annotated = len(reading.gold.rows) > 1 and reading.line(left).listed and other is right
    is_list = joint == "and" or (not is_annotated and (goes_on or reading.is_only_values))
    return Sibling(reading.quoted(other), certain=is_list and not reading.gold.written)


def _describes_previous(reading: Reading, mention: Mention) -> bool:
    """The Ajax of "Ada of Ajax, Bob of Porto"."""
    before = reading.text.before(mention.start, 2)
    if len(before) < 2 or len(reading.gold.rows) == 1 or before[0].key not in ("of", "from", "in"):
        return False
    return before[1].is_capitalised and mention.start - 2 in reading.covered and not mention.rival


def _ends_opening_phrase(reading: Reading, mention: Mention) -> bool:
    """As in "In Spain, Ajax won"."""
    before = reading.text.before(mention.start, 5)
    return (
        bool(before)
        and before[-1].opens
        and before[-1].key in PREPOSITIONS | {"based"}
        and not any("," in t.tail or ":" in t.tail for t in before)
    )


def _joint(reading: Reading, left: Mention, right: Mention) -> str | None:
    """ "and", "or" or "," if nothing else stands between the two."""
    tokens = reading.text.tokens
    first, last = tokens[left.end - 1], tokens[right.start]
    if right.start - left.end > _LONGEST_ASIDE or first.line != last.line:
        return None
    between = [token for token in tokens[left.end : right.start] if not token.aside or last.aside]
    if left.kind == "number" and between and _is_unit(reading, between[0], right):
        between = between[1:]
    keys = {token.key for token in between} - AFFIXES - {"de", "van", "von"}
    gaps = "".join(token.gap for token in (*between, last))
    if left.kind == right.kind == "number" and (keys == {"to"} or (not keys and gaps == "-")):
        return "or" if len(reading.gold.cells) == 1 else None
    if not keys <= _JOINERS or ":" in gaps:
        return None
    if "or" in keys:
        return "or"
    if first.sentence != last.sentence or "(" in last.gap:
        return None
    if keys & _CONJUNCTIONS or (not keys and "/" in gaps and left.kind == "name"):
        return "and"
    is_separated = "," in gaps or ";" in gaps or (gaps == " " and left.kind == "number")
    return "," if is_separated and keys <= ARTICLES | {"then"} else None


def _is_unit(reading: Reading, token: Token, right: Mention) -> bool:
    """As in "3 goals or 4"; "3 goals and 4 assists" is no list."""
    before = reading.text.before(right.start, 1)
    return token.is_content and any(word.key == "or" for word in before)


def _alike(reading: Reading, left: Mention, right: Mention) -> bool:
    one, other = reading.first(left).value, reading.first(right).value
    if isinstance(one, Number) and isinstance(other, Number):
        return one.percent == other.percent
    return left.kind == right.kind


def _has_own_clause(reading: Reading, left: Mention, right: Mention, other: Mention) -> bool:
    """As in "In 2010, 3 games came out", "Arsenal, and Chelsea was second" or "Ada, 36, London"."""
    text = reading.text
    if len(reading.gold.rows[0]) > 1 and len(reading.gold.rows) > 1:
        return text.lines[reading.first(left).line].listed
    following = [token for token in text.after(right.end, 1) if not token.gap.strip(" *")]
    if not following or following[0].value or following[0].key in _JOINERS | AFFIXES:
        return False
    if right.kind == "number":
        return following[0].is_content or other is left
    has_comma = any("," in t.gap or ";" in t.gap for t in text.tokens[left.end : right.start + 1])
    leads = bool(text.before(left.start, 1))
    is_verb = following[0].key in AUXILIARIES or following[0].is_content
    return has_comma and leads and is_verb and len(reading.gold.cells) == 1


def _plain_words_beside(reading: Reading, gold: Mention) -> list[Sibling]:
    """Values in lower case, as in "left or right", have no capital to be found by."""
    tokens = reading.text.tokens
    if gold.kind != "name" or not tokens[gold.start].text.islower():
        return []
    found = []
    for step, edge in ((1, gold.end - 1), (-1, gold.start)):
        place = edge + step
        joiner = tokens[place].key if 0 <= place < len(tokens) else None
        place += step * (joiner in ("and", "or"))
        if not 0 <= place < len(tokens) or tokens[place].sentence != tokens[edge].sentence:
            continue
        has_comma = "," in tokens[max(place, edge)].gap
        if (joiner in ("and", "or") or has_comma) and _is_plain_item(reading, place, step, joiner):
            found.append(Sibling(repr(tokens[place].text), joiner == "or"))
    return found


def _is_plain_item(reading: Reading, place: int, step: int, joiner: object) -> bool:
    tokens = reading.text.tokens
    token = tokens[place]
    if not token.is_content or token.value or place in reading.covered:
        return False
    if joiner != "or" and stem(str(token.key)) in reading.question.stems:
        return False
    beyond = place + step
    if joiner == "or" or not 0 <= beyond < len(tokens):
        return True
    if tokens[max(place, beyond)].gap != " " or tokens[beyond].key in _JOINERS - ARTICLES:
        return True
    is_short = beyond + 1 == len(tokens) and step == 1
    return is_short or (step == -1 and tokens[beyond].key in AUXILIARIES)
