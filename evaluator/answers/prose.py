"""Prose that holds all of gold's values. It passes, unless something else may be its answer."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from types import NoneType

from domains.values import fold
from evaluator.answers.comparison import (
    AnswerCheck,
    cells_of,
    check_rows,
    correct,
    required_cells,
    unsure,
)
from evaluator.answers.gold import stems_of, word_set
from evaluator.answers.lists import check_lists
from evaluator.answers.reading import Mention, Part, Reading
from evaluator.answers.refusals import declines
from evaluator.answers.tokens import Number

_HEDGES = word_set("maybe perhaps probably possibly might guess whether if")
_BOUNDS = word_set("least most than over under top between")  # just before a number
_CONCLUSIONS = word_set("so therefore thus hence overall altogether final")
_REPORTING = word_set("back returns returned gives says mentions")  # what a tool gave
_OPERATOR = re.compile(r"[+*/\u00d7\u00f7=]| [-x] ")
_RESTATES = 0.5  # the share of the question's words


def drop_denied(reading: Reading) -> list[Mention]:
    """ "It is not 3" does not state 3."""
    negated = (m for m in reading.mentions if m.cells and reading.before(m, 1) == ["not"])
    denied = [m for m in negated if not reading.gold.question.holds(["not", m.first.key])]
    for mention in denied:
        mention.role, mention.cells = "other", []
    return denied


def check_one(reading: Reading) -> AnswerCheck:
    """Gold is one value."""
    gold = reading.gold.cells[0]
    stated = [m for m in reading.mentions if m.role == "gold" and not _is_echo(m, reading)]
    if not stated:
        return unsure(f"the answer may only repeat {gold} from the question")
    is_said_once = stated[0].sentence == stated[-1].sentence
    if is_said_once and (listed := check_lists(reading.parts, reading)):
        return unsure(listed.reason) if stated[1:] or stated[0].is_bold else listed
    last_said = [part for part in reading.parts if part.sentence == stated[-1].sentence]
    if not is_said_once and (listed := check_lists(last_said, reading)):
        return unsure(listed.reason)
    if name := _concluding_name(reading):
        return unsure(f"the answer names {gold}, but concludes with {name.first.text}")
    if all(mention.is_aside for mention in stated) and declines(fold(reading.text)):
        return unsure(f"the answer has {gold} only in brackets, and may refuse")
    if all(_is_doubted(mention, reading) for mention in stated) or _ends_by_declining(reading):
        return unsure(f"the answer names {gold}, but may not assert it")
    others = [mention for mention in reading.mentions if _competes(mention, reading)]
    if others and not _is_put_forward(stated, others, reading):
        other = " ".join(token.text for token in others[0].tokens)
        return unsure(f"it takes reading to tell whether the answer is {gold} or {other}")
    return correct()


def check_marked(reading: Reading) -> AnswerCheck | None:
    """After the mark, nothing but gold may look like an answer, not even in brackets."""
    gold = reading.gold
    if all(mention.is_aside for mention in reading.mentions if mention.cells):
        return unsure("the answer has gold only in brackets")
    for mention in reading.mentions:
        value = mention.first.value
        is_alike = bool(value) and type(value) in gold.kinds and not mention.is_aside
        is_new = not (mention.cells or mention.first.key in gold.question.keys)
        if is_new and (is_alike or (mention.role == "rival" and not value)):
            return unsure(f"{mention.first.text} may be a further answer")
    return None


def check_several(reading: Reading, *, ordered: bool) -> AnswerCheck:
    """Gold is a list or a row. The last place that states all of it is the answer."""
    gold = reading.gold
    *earlier, parts = _statements(reading) or [reading.parts]
    if listed := check_lists(parts, reading):
        is_consistent = all(check_lists(statement, reading) for statement in earlier)
        is_conclusion = reading.sentences[parts[0].sentence][0].key in _CONCLUSIONS
        is_last_word = (
            parts[-1] is reading.parts[-1] and len(parts[0].mentions) - len(parts[0].item) < 5
        )
        return listed if is_consistent or is_conclusion or is_last_word else unsure(listed.reason)
    mentions = _mentions(parts, reading)
    with_gold = {mention.sentence for mention in mentions if mention.cells}
    for part in parts:
        is_beside = part.sentence in with_gold or len(with_gold) > 1
        is_row = any(other.first.gap.count("|") for other in reading.sentences[part.sentence][1:])
        for mention in (
            part.mentions if is_beside and not (is_row and part.sentence in with_gold) else ()
        ):
            is_alike = not mention.first.value or NoneType not in gold.kinds
            if mention.role == "rival" and is_alike and not _is_set_aside(mention, reading):
                return unsure(f"{part} may hold a further item")
    *_, last = reading.sentences.values()
    if last[0].key in _CONCLUSIONS and gold.rows[1:] and 1 < len(cells_of(last)) < len(gold.cells):
        return unsure("the answer's conclusion leaves out some of gold's values")
    has_a_line_a_row = len({part.line for part in parts}) >= len(gold.rows)
    is_plain = has_a_line_a_row and all(part.is_only_gold or part.is_label for part in parts)
    return check_rows(mentions, gold, ordered=ordered, is_plain=is_plain)


def _statements(reading: Reading) -> list[list[Part]]:
    """The blocks that hold all of gold, or the last sentence of one that does so by itself."""
    rows, required = reading.gold.rows, required_cells(reading.gold)
    fewest = len(rows) + 1 if rows[1:] and rows[0][1:] else 1  # rows may share their cells

    def whole(parts: list[Part], key: Callable[[Part], int]) -> Iterator[list[Part]]:
        for _, group in groupby(sorted(parts, key=key), key):
            found = list(group)
            said = [m for m in _mentions(found, reading) if m.cells]
            if required <= cells_of(said) and len(said) >= fewest:
                yield found

    statements = []
    for block in whole(reading.parts, lambda part: part.block):
        is_on_lines = block[0].line != block[-1].line
        sentences = list(whole(block, lambda part: part.sentence))
        statements += [block] if is_on_lines and not sentences[1:] else sentences or [block]
    return statements


def _mentions(parts: list[Part], reading: Reading) -> list[Mention]:
    """With those in brackets."""
    numbers = dict.fromkeys(part.sentence for part in parts)
    return [mention for number in numbers for mention in reading.sentences[number]]


def _concluding_name(reading: Reading) -> Mention | None:
    """A new name in a last sentence that starts with "So" and lacks gold's name."""
    opening, *rest = list(reading.sentences.values())[-1]
    if opening.key not in _CONCLUSIONS or reading.gold.cells[0].value or cells_of(rest):
        return None
    names = (m for m in rest if m.first.is_capitalised and not (m.is_common or m.is_aside))
    return next((name for name in names if name.first.key not in reading.gold.question.keys), None)


def _ends_by_declining(reading: Reading) -> bool:
    *_, last = reading.sentences.values()
    words = " ".join(str(mention.first.key) for mention in last)
    return not cells_of(last) and declines(words) and _restating(last[0], reading) >= _RESTATES


def _is_echo(mention: Mention, reading: Reading) -> bool:
    """Whether it stands beside the same word as in the question: "genre 3", "3 stars"."""
    keys, question = [token.key for token in mention.tokens], reading.gold.question
    before, after = reading.before(mention, 1), [t.key for t in reading.after(mention, 1)]
    contexts = ([*before, *keys] if before else [], [*keys, *after] if after else [])
    return any(context and question.holds(context) for context in contexts)


def _is_doubted(mention: Mention, reading: Reading) -> bool:
    """It is hedged, bounded or denied."""
    asked, before = reading.gold.question.keys, reading.before(mention, 4)
    after = [token.key for token in reading.after(mention, 2)]
    if mention.sentence in reading.questions or _HEDGES.intersection(before):
        return True
    is_open_ended = after in (["or", "more"], ["or", "less"], ["or", "fewer"])
    if mention.first.value and (is_open_ended or _BOUNDS.intersection(before[:1])):
        return True
    if "not" in (*before[:2], *after[1:]) and "not" not in asked:
        return True
    return bool(mention.first.value) and _is_in_a_range(mention, reading)


def _is_in_a_range(number: Mention, reading: Reading) -> bool:
    """Or in a score: 4-5, 4 to 6."""
    near = reading.mentions[max(number.place - 1, 0) : number.place + 2]
    pairs = pairwise(mention.first for mention in near)
    if any(
        left.value and right.value and left.key != right.key and right.gap == "-"
        for left, right in pairs
    ):
        return True
    following = reading.after(number, 2)
    return len(following) == 2 and following[0].key == "to" and bool(following[1].value)


def _competes(mention: Mention, reading: Reading) -> bool:
    """Whether a reader could take it for the answer."""
    gold, question = reading.gold.cells[0], reading.gold.question
    value = None if mention.tokens[1:] else mention.first.value
    if mention.cells or type(value) is not type(gold.value):
        return False
    if question.holds([token.key for token in mention.tokens]):
        # In "Who is older, A or B?", B is the other choice.
        is_choice = question.holds(gold.keys) and {"or", "between"} & question.keys
        return bool(is_choice and mention.first.is_capitalised and not mention.is_common)
    is_offer = mention.sentence in reading.questions
    if mention.role == "known" or is_offer or _is_set_aside(mention, reading):
        return False
    if not isinstance(value, Number) or not isinstance(gold.value, Number):
        return mention.role == "rival" or bool(value)
    if mention.first.text.isalpha() and (value.value == 1 or gold.value.is_distinctive):
        return False  # "only one of them"
    if value.is_year != gold.value.is_year or reading.before(mention, 1) == ["id"]:
        return False
    is_asked_for = value.ordinal <= question.asks_place and value.percent <= question.asks_share
    return is_asked_for and not _is_operand(mention, reading)


def _is_set_aside(mention: Mention, reading: Reading) -> bool:
    return mention.is_aside or reading.before(mention, 1) == ["not"]


def _is_operand(mention: Mention, reading: Reading) -> bool:
    gaps = [mention.first.gap.replace("=", ""), *(t.gap for t in reading.after(mention, 1))]
    return any(_OPERATOR.search(gap.replace("**", "")) for gap in gaps)


def _is_put_forward(stated: list[Mention], others: list[Mention], reading: Reading) -> bool:
    """Emphasis decides. Failing that, gold must come first, or lead the last sentence."""

    def emphasis(mention: Mention) -> tuple[bool, ...]:
        concludes = reading.sentences[mention.sentence][0].key in _CONCLUSIONS
        is_claim = not (mention.is_aside or _is_operand(mention, reading))
        return is_claim, "answer" in reading.before(mention, 4), concludes or mention.is_bold

    ours, theirs = max(map(emphasis, stated)), max(map(emphasis, others))
    if ours != theirs:
        return ours > theirs
    is_only_reported = all(_REPORTING.intersection(reading.before(m, 3)) for m in stated)
    if is_only_reported and others[-1].place > stated[-1].place:
        return False
    ranked = sorted((m for m in (*stated, *others) if emphasis(m) == ours), key=lambda m: m.place)
    leads = [next(group) for _, group in groupby(ranked, lambda mention: mention.sentence)]
    restating = {m.sentence: _restating(m, reading) for m in leads}
    with_gold = {mention.sentence for mention in stated} & restating.keys()
    best = max(_RESTATES, *(restating[sentence] for sentence in with_gold))
    if any(
        restating[other] > best or restating[other] == 1 for other in restating.keys() - with_gold
    ):
        return False
    value = stated[0].first.value
    if leads[0].cells or (ranked[-1].cells and isinstance(value, Number) and value.is_distinctive):
        return True
    return bool(leads[-1].cells) and restating[leads[-1].sentence] >= restating[leads[0].sentence]


def _restating(mention: Mention, reading: Reading) -> float:
    """How much of the question its sentence repeats. "It is 4" can answer nothing else."""
    asked = reading.gold.question.stems
    said = stems_of(token for m in reading.sentences[mention.sentence] for token in m.tokens)
    return len(said & asked) / max(len(asked), 1) if said else 1
