"""Among several values in an answer, find the one that it puts forward."""

import re
from collections.abc import Callable
from itertools import pairwise

from evaluator.answers.mentions import Mention, Reading
from evaluator.answers.numerals import Number
from evaluator.answers.stance import fills_slot, is_counted, is_subject
from evaluator.answers.words import ARTICLES, stem, word_set

_ANSWER_CUE = re.compile(r"\b(?:(?<!to )answer|actually|correction|wait|i mean|conclusion)\b")
_CONCLUSION = word_set("so therefore thus hence giving making leaving")
_SETTING = word_set("in across over during according based")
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
    """With the last "the answer is", or the last correction."""
    tokens = reading.text.tokens
    for clause in reversed(reading.text.clauses):
        words = " ".join([str(token.key) for token in tokens[clause.start : clause.end]])
        if cue := _ANSWER_CUE.search(words):
            place = clause.start + words[: cue.start()].count(" ")
            start = clause.start if " is the " in words[: cue.start()] else place
            is_heading = clause.end - place <= 2  # the value is then on the next line
            last = tokens[clause.start].sentence + is_heading
            return [m for m in candidates if m.start >= start and reading.first(m).sentence <= last]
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


def _outside_setting(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """Without the 19 of "In 19 games they scored 57", or an id that was not asked for."""

    def sets_scene(mention: Mention) -> bool:
        before = reading.text.before(mention.start, 3)
        if before and before[0].key == "id":
            return "id" not in reading.question.stems
        if not before or mention.rival or any("," in token.tail for token in before):
            return False
        return before[-1].opens and before[-1].key in _SETTING

    return [mention for mention in candidates if not sets_scene(mention)]


def _outside_lists(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    lines = reading.text.lines
    in_prose = [m for m in candidates if not lines[reading.first(m).line].listed]
    return [m for m in in_prose if fills_slot(reading, m) or not _introduces(reading, m)]


def _introduces(reading: Reading, mention: Mention) -> bool:
    line = reading.line(mention)
    last = reading.text.tokens[line.end - 1]
    return line.introduces and last.sentence == reading.first(mention).sentence


def _outside_labels(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """The values of a record, such as "Team: Ajax", without its labels."""
    tokens = reading.text.tokens
    values = [mention for mention in candidates if ":" not in tokens[mention.end - 1].tail]
    return values if any(":" in reading.first(mention).gap for mention in values) else []


def _not_describing(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """Without the "Dutch" of "the Dutch club Ajax"."""
    tokens = reading.text.tokens
    describing = {
        mention
        for mention, following in pairwise(candidates)
        if mention.kind == "name" and not mention.rival and 1 <= following.start - mention.end <= 2
        if mention.start and tokens[mention.start - 1].key in ARTICLES
        if all(token.is_content for token in tokens[mention.end : following.start])
        if not is_subject(reading, mention)
    }
    return [mention for mention in candidates if mention not in describing]


def _in_bold(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    return [mention for mention in candidates if reading.first(mention).bold]


def _concluded(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """After the last "so" or "=", unless the answer opened by restating the question."""
    tokens, clauses = reading.text.tokens, reading.text.clauses

    def concludes(mention: Mention) -> bool:
        opening = tokens[clauses[reading.first(mention).clause].start]
        lead = [opening, *reading.text.before(mention.start, _NEAR)]
        return "=" in reading.first(mention).gap or any(word.key in _CONCLUSION for word in lead)

    concluded = list(filter(concludes, candidates))
    if not concluded:
        return []
    first, last = reading.first(candidates[0]), reading.first(concluded[-1])
    restated = len(overlap(reading, first.clause))
    opened_with_it = 3 * restated > 2 * len(reading.question.stems) and fills_slot(
        reading, candidates[0]
    )
    if (
        opened_with_it
        and first.sentence < last.sentence
        and len(overlap(reading, last.clause)) < restated
    ):
        return []
    if "=" in last.gap:
        return concluded[-1:]
    return [mention for mention in concluded if reading.first(mention).clause == last.clause]


def _restating(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """In the clause that clearly repeats most of the question, or opening on its own."""
    clauses = {reading.first(mention).clause for mention in candidates}
    repeated = {clause: overlap(reading, clause) for clause in clauses}
    first, lines = candidates[0], reading.text.lines
    if first.start == 0 and reading.text.clauses[0].end <= first.end + 1 and not lines[0].listed:
        repeated[0] = reading.question.stems
    best = max(repeated.values(), key=len)
    outdone = {
        c for c, words in repeated.items() if words < best or 3 * len(words) <= len(best) > 0
    }
    return [mention for mention in candidates if reading.first(mention).clause not in outdone]


def overlap(reading: Reading, index: int) -> frozenset[str]:
    """The question's words that a clause repeats. A "name" or a "count" is asked for unsaid."""
    if index in reading.overlaps:
        return reading.overlaps[index]
    clause, question = reading.text.clauses[index], reading.question
    words = [str(token.key) for token in reading.text.tokens[clause.start : clause.end]]
    stems = set(map(stem, " ".join([*words, clause.header]).replace("_", " ").split()))
    if not stems.isdisjoint(("count", "total")):
        stems |= question.counted
    implied = {stem("name")} if reading.gold.cells[0].value is None else set()
    return reading.overlaps.setdefault(index, (question.stems | implied) & stems)


def _counting(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    if not _in_one_clause(reading, candidates):
        return []
    return [m for m in candidates if m.kind == "number" and is_counted(reading, m)]


def _as_predicate(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    if not _in_one_clause(reading, candidates):
        return []
    return [m for m in candidates if fills_slot(reading, m) or is_subject(reading, m)]


def _in_one_clause(reading: Reading, candidates: list[Mention]) -> bool:
    return reading.first(candidates[0]).clause == reading.first(candidates[-1]).clause


def _outside_breakdown(reading: Reading, candidates: list[Mention]) -> list[Mention]:
    """The 5 of "5 matches: 3 at home and 2 away" or "5, of which 3"."""
    first, second = candidates[:2]
    between = reading.text.tokens[first.end : second.start + 1]
    if first.kind == "number" and any(
        token.key in ("including", "with", "from", "across")
        or (token.key == "which" and token.gap == " ")
        or ":" in token.gap
        for token in between
        if token.sentence == reading.first(first).sentence
    ):
        return [first]
    return []


_FILTERS: tuple[Filter, ...] = (
    _announced,
    _of_the_kind_asked,
    _outside_parentheses,
    _outside_setting,
    _not_describing,
    _outside_lists,
    _outside_labels,
    _in_bold,
    _concluded,
    _restating,
    _counting,
    _as_predicate,
    _outside_breakdown,
)
