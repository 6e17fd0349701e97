"""The question offers gold's value as one of two: "Who is older, A or B?"."""

from itertools import dropwhile, takewhile

from evaluator.answers.mentions import Reading
from evaluator.answers.question import Question
from evaluator.answers.result import AnswerCheck, wrong
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import ARTICLES, NEGATORS, PREPOSITIONS, stem, word_set

_OPPOSITES = [
    (word_set(more), word_set(less))
    for more, less in (
        ("older oldest elder earlier earliest first before", "younger youngest newer later after"),
        (
            "more most higher highest greater larger largest bigger taller tallest longer",
            "less least fewer fewest lower lowest smaller smallest shorter shortest",
        ),
        ("heavier heaviest", "lighter lightest"),
        ("faster fastest", "slower slowest"),
        ("better best won win wins winner beat defeated", "worse worst lost lose loses loser"),
    )
]
_COMPARED = word_set("than to with against vs versus beat defeated before after over")
_UNSURE = word_set("maybe perhaps probably possibly might either whether same equal both tied")
_LONGEST_OPTION = 6


def check_choice(reading: Reading) -> AnswerCheck | None:
    cell = reading.gold.cells[0]
    other = _other_option(reading.question.tokens, reading.question.find(cell.keys), len(cell.keys))
    if not other:
        return None
    picks = _picks(reading, cell.keys, other)
    if picks is None:
        return wrong("hedged", "the answer does not choose between the two")
    if picks == {True}:
        return AnswerCheck("correct", f"the answer chooses {cell.quoted}")
    if picks == {False}:
        return wrong("wrong_value", f"the answer does not choose {cell.quoted}")
    return AnswerCheck("unsure", "it is not plain which of the two the answer chooses")


def _other_option(tokens: list[Token], places: list[int], length: int) -> list[Key]:
    """What stands across the "or" from gold's value; "and" will do after "between" or "of"."""
    for start in places:
        for step, edge in ((1, start + length), (-1, start - 1)):
            side = tokens[edge:] if step == 1 else tokens[: edge + 1][::-1]
            side = [token for token in side if token.key not in ARTICLES]
            if len(side) < 2 or side[0].key not in ("or", "and", "vs", "versus"):
                continue
            if side[0].key == "and" and not any(_pole(token.key) for token in tokens):
                continue
            return _option(side[1:], step)
    return []


def _option(side: list[Token], step: int) -> list[Key]:
    option = side[:1]
    for token in side[1:_LONGEST_OPTION]:
        gap = token.gap if step == 1 else option[-1].gap
        is_name = token.is_content and (token.is_capitalised or token.text.isdecimal())
        if not (is_name and gap in (" ", "-", ". ")) or option[0].text.islower():
            break
        option.append(token)
    return [token.key for token in option[::step]]


def _pole(key: Key) -> tuple[int, bool] | None:
    for scale, (more, less) in enumerate(_OPPOSITES):
        if key in more or key in less:
            return scale, key in more
    return None


def _picks(reading: Reading, gold: tuple[Key, ...], other: list[Key]) -> set[bool] | None:
    """For each clause that chooses, whether it chooses gold. None: it declines to choose."""
    # An option is known by the words that the other lacks, so a surname is enough.
    marks = {key: key in gold for key in set(gold) ^ set(other)}
    if len(set(marks.values())) < 2:
        return _whole_option(reading, gold, other)
    if not any(token.key in marks for token in reading.text.tokens):
        return {False}
    picks: set[bool] = set()
    is_about_one = False
    for clause in reading.text.clauses:
        tokens = [t for t in reading.text.tokens[clause.start : clause.end] if not t.aside]
        named = _named(tokens, marks)
        if any(token.key in _UNSURE for token in tokens) and (named or not picks):
            return None
        is_about_one = is_about_one or bool(named)
        if len(named) == 1 and (affirms := _affirms(reading.question, tokens)) is not None:
            picks.add(named.pop() == affirms)
    return picks if is_about_one else None


def _affirms(question: Question, tokens: list[Token]) -> bool | None:
    """Whether a clause says of its option what was asked, or the opposite. None: neither."""
    asked = dict(filter(None, (_pole(token.key) for token in question.tokens)))
    is_negated = any(token.key in NEGATORS and "," not in token.gap for token in tokens)
    poles = [pole for token in tokens if (pole := _pole(token.key))]
    for scale, more in poles:
        if scale in asked:
            return (asked[scale] == more) != is_negated
    if tokens[0].key in PREPOSITIONS | {"based", "according"}:  # "Based on the data, it is Ada"
        tokens = [*dropwhile(lambda token: "," not in token.gap, tokens)] or tokens
    head = [tokens[0], *takewhile(lambda token: "," not in token.gap, tokens[1:])]
    adds_nothing = all(
        not t.is_content or stem(str(t.key)) in question.stems or t.key in question.positions
        for t in head
    )
    if adds_nothing or any(token.key == "answer" for token in tokens):
        return question.is_negative or not is_negated
    return None


def _whole_option(reading: Reading, gold: tuple[Key, ...], other: list[Key]) -> set[bool]:
    """One option holds the other, so only a bare answer is plain."""
    keys = [token.key for token in reading.text.tokens]
    return {False} if keys == other else {True} if keys == list(gold) else set()


def _named(tokens: list[Token], marks: dict[Key, bool]) -> set[bool]:
    """The options that a clause is about: not a pair, nor one that it compares with."""
    runs: list[tuple[bool, int, int]] = []
    for place, token in enumerate(tokens):
        if token.key not in marks:
            continue
        if runs and runs[-1][0] == marks[token.key] and place - runs[-1][2] <= 1:
            runs[-1] = (runs[-1][0], runs[-1][1], place)
        else:
            runs.append((marks[token.key], place, place))
    dropped = set()
    for number, (option, start, _) in enumerate(runs):
        lead = {token.key for token in tokens[max(start - 2, 0) : start]}
        follows_other = number > 0 and runs[number - 1][0] != option
        if follows_other and lead & {"and", "or"} and start - runs[number - 1][2] <= 3:
            dropped |= {number - 1, number}
        elif "than" in lead or (follows_other and lead & (_COMPARED | {"not"})):
            dropped.add(number)
    return {option for number, (option, _, _) in enumerate(runs) if number not in dropped}
