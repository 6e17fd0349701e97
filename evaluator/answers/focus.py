"""Among several values in an answer, find the one that it puts forward."""

import re
from collections.abc import Callable

from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.stance import fills_slot, is_counted, is_subject
from evaluator.answers.words import stem, word_set

_ANSWER_CUE = re.compile(r"\b(?:answer|actually|correction|wait|i mean|conclusion)\b")
_CONCLUSION = word_set("so therefore thus hence giving making leaving")
_NEAR = 4

Filter = Callable[[Reading, list[Mention]], list[Mention]]


def narrow(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """Apply each sign of an answer in turn, the strongest first, until one value is left."""
    for keep in _FILTERS:
        if len(candidates) == 1:
            break
        candidates = keep(reading, candidates) or candidates
    return candidates


def _announced(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """After the last "the answer is", or a correction."""
    tokens = reading.text.tokens
    for clause in reversed(reading.text.clauses):
        words = " ".join([str(token.key) for token in tokens[clause.start : clause.end]])
        if (cue := _ANSWER_CUE.search(words)) and "to answer" not in words:
            later = [mention for mention in candidates if mention.start >= clause.start]
            is_subject_first = words[: cue.start()].endswith(("is the ", "is the correct "))
            after = clause.start + (0 if is_subject_first else words[: cue.start()].count(" "))
            later = [mention for mention in later if mention.start >= after]
            sentence = tokens[clause.start].sentence
            reach = sentence + (clause.end - after <= 2)  # a heading, with the value below it
            return [mention for mention in later if reading.first(mention).sentence <= reach]
    return []


def _of_the_kind_asked(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    def fits(mention: Mention) -> bool:
        value = reading.first(mention).value
        if mention.kind == "name":
            return reading.keys(mention) not in reading.seen.others
        if not isinstance(value, Number):
            return True
        if reading.question.asks_time:
            return value.is_year
        is_when = value.is_year and not fills_slot(reading, mention)
        is_share = value.percent or (value.step < 1 and not any_percent)
        return is_share if reading.question.asks_share else not (value.percent or is_when)

    values = [reading.first(mention).value for mention in candidates]
    any_percent = any(isinstance(value, Number) and value.percent for value in values)
    return list(filter(fits, candidates))


def _outside_parentheses(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    return [mention for mention in candidates if not reading.first(mention).aside]


def _outside_lists(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    lines = reading.text.lines
    in_prose = [m for m in candidates if not lines[reading.first(m).line].listed]
    return [m for m in in_prose if fills_slot(reading, m) or not _introduces(reading, m)]


def _introduces(reading: Reading, mention: Mention) -> bool:
    line = reading.text.lines[reading.first(mention).line]
    last = reading.text.tokens[line.end - 1]
    return line.introduces and last.sentence == reading.first(mention).sentence


def _in_bold(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    return [mention for mention in candidates if reading.first(mention).bold]


def _concluded(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """After the last "so" or "=", unless an earlier clause restates the question better."""
    tokens, clauses = reading.text.tokens, reading.text.clauses
    results = [mention for mention in candidates if "=" in reading.first(mention).gap]
    concluded = [
        mention
        for mention in candidates
        if tokens[clauses[reading.first(mention).clause].start].key in _CONCLUSION
        or any(token.key in _CONCLUSION for token in reading.text.before(mention.start, _NEAR))
    ]
    if not (results or concluded):
        return []
    last = max(results + concluded, key=lambda mention: mention.start)
    clause = reading.first(last).clause
    opening = candidates[0]
    stated_first = fills_slot(reading, opening) and 2 * _overlap(
        reading, reading.first(opening).clause
    ) > len(reading.question.stems)
    if stated_first and not _overlap(reading, clause) and not results:
        return []
    if last in results:
        return [last]
    return [mention for mention in concluded if reading.first(mention).clause == clause]


def _restating(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """In the clause that repeats most of the question."""
    clauses = {reading.first(mention).clause for mention in candidates}
    overlaps = {clause: _overlap(reading, clause) for clause in clauses}
    most = max(overlaps.values())
    first = reading.first(candidates[0])
    opening = reading.text.clauses[first.clause]
    is_bare = first.clause == 0 and opening.end - opening.start <= (
        candidates[0].end - candidates[0].start + 1
    )
    if is_bare and not opening.header and not reading.text.lines[0].listed:
        return [m for m in candidates if m is candidates[0] or _is_main_claim(reading, m, overlaps)]
    return [mention for mention in candidates if overlaps[reading.first(mention).clause] == most]


def _is_main_claim(reading: Reading, mention: Mention, overlaps: dict[int, int]) -> bool:
    return overlaps[reading.first(mention).clause] >= max(len(reading.question.stems), 1)


def _overlap(reading: Reading, index: int) -> int:
    clause = reading.text.clauses[index]
    words = [str(token.key) for token in reading.text.tokens[clause.start : clause.end]]
    parts = " ".join([*words, clause.header]).replace("_", " ").split()
    stems = set(map(stem, parts))
    if reading.question.counted and not stems.isdisjoint(("count", "total")):
        stems |= reading.question.counted
    is_naming = "nam" in stems and reading.gold.cells[0].value is None
    return len(stems & reading.question.stems) + is_naming


def _counting(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    return [m for m in candidates if m.kind == "number" and is_counted(reading, m)]


def _as_predicate(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    return [m for m in candidates if fills_slot(reading, m) or is_subject(reading, m)]


def _outside_breakdown(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """The 5 of "5 matches: 3 at home and 2 away" or "5, of which 3"."""
    first, second = candidates[:2]
    between = reading.text.tokens[first.end : second.start + 1]
    if first.kind == "number" and any(
        token.key in ("which", "including", "with", "from", "across") or ":" in token.gap
        for token in between
        if token.sentence == reading.first(first).sentence
    ):
        return [first]
    return []


_FILTERS: tuple[Filter, ...] = (
    _announced,
    _of_the_kind_asked,
    _outside_parentheses,
    _outside_lists,
    _in_bold,
    _concluded,
    _restating,
    _counting,
    _as_predicate,
    _outside_breakdown,
)
