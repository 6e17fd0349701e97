"""Whether a mention is stated, or only repeated, denied, hedged or given for comparison."""

import re
from collections import Counter
from itertools import groupby

from evaluator.answers.mentions import Mention, Reading, Stance
from evaluator.answers.tokens import Key, Token
from evaluator.answers.words import (
    ARTICLES,
    AUXILIARIES,
    COPULAS,
    FILLERS,
    NEGATORS,
    PREPOSITIONS,
    is_verb,
    stem,
    word_set,
)

_HEDGE = re.compile(
    r"\b(?:maybe|perhaps|possibly|probably|presumably|likely|either|guess\w*|unsure|uncertain"
    r"|unclear|whether|(?:might|may|could) (?:also |well )?(?:be|have)|i (?:think|believe|suspect)"
    r"|not (?:\w+ )?(?:sure|certain)|(?:can|could) not (?:\w+ )?(?:confirm|verify|say|tell|answer"
    r"|determine)|candidates|possibilities|possible answers|one of (?:these|the following)"
    r"|^if(?! you)|or (?:so|thereabouts))\b"
)
_DOUBTS_ALL = re.compile(
    r"\b(?:i a?m not (?:\w+ )?(?:sure|certain)|a guess|i (?:may|might|could) be wrong)\b"
)
_DENIAL = re.compile(
    r"\b(?:rather than|instead of|other than|except(?: for)?|excluding|non|anything but)$"
)
_BOUND = re.compile(
    r"\b(?:at (?:least|most)|(?:more|less|fewer|greater) than|up to|between"
    r"|(?:is|are|was|were|has|have|had|just|well) (?:over|under|above|below))$|^(?:over|under)$"
)
_COMPARISON = re.compile(
    r"\b(?:than|ahead of|behind|followed by|compared (?:to|with)|unlike"
    r"|beat(?:ing)?|defeat(?:ed|ing)|former(?:ly)?|previously|left"
    r"|moved from|runners? up"
    r"(?: is| was)?)$"
)
_SCOPE = re.compile(
    r"\b(?:out of|top|bottom|first|last|step|units of|among|of all"
    r"|^of|\d of(?: its| their| his| her)?)$"
)
_FAILURE = re.compile(r"\b(?:error|failed|not found|looked up|searched for|used to)\b")
_FALSE = word_set("wrong incorrect false")
_VERDICT_WORDS = word_set("answer correct right it true")
_REACH = 8


def mark_stances(reading: Reading) -> None:
    sentences = _sentences(reading)
    hedged = _hedged_sentences(reading, sentences)
    doubted = _sentences_with(_FAILURE, sentences, reading)
    repeats = Counter(
        reading.keys(mention)
        for mention in reading.mentions
        if reading.first(mention).key in reading.question.positions
    )
    for mention in reading.mentions:
        sentence = reading.first(mention).sentence
        is_echo = _is_echo(reading, mention, repeats)
        mention.stance = "echoed" if is_echo else _stance(reading, mention)
        if mention.stance == "stated" and sentence in hedged:
            mention.stance = "hedged"
        elif mention.stance == "stated" and sentence in doubted:
            is_reached = fills_slot(reading, mention) and not sentences[sentence].startswith(
                "error"
            )
            mention.stance = "stated" if is_reached else "doubted"


def fills_slot(reading: Reading, mention: Mention) -> bool:
    """It follows "is", a colon or an equals sign."""
    token = reading.first(mention)
    for previous in reading.text.before(mention.start, 5):
        if ":" in token.gap or "=" in token.gap or previous.key in COPULAS:
            return True
        if previous.key not in FILLERS:
            break
        token = previous
    return False


def is_counted(reading: Reading, mention: Mention) -> bool:
    """It counts the thing that the question counts."""
    for token in reading.text.after(mention.end, 3):
        if token.value or token.key in PREPOSITIONS or token.gap.strip(" *-"):
            break
        if stem(token.text.casefold()) in reading.question.counted:
            return True
    return False


def is_subject(reading: Reading, mention: Mention) -> bool:
    if any(token.is_content for token in reading.text.before(mention.start, 1)):
        return False
    return any(is_verb(token.text) for token in reading.text.after(mention.end, 1))


def _sentences(reading: Reading) -> list[str]:
    """The words of each, with gold's values blanked: a title such as "Maybe" hedges nothing."""
    tokens = reading.text.tokens
    words = [str(token.key) for token in tokens]
    for mention in reading.mentions:
        if mention.cell is not None:
            words[mention.start : mention.end] = "_" * (mention.end - mention.start)
    grouped = groupby(zip(tokens, words, strict=True), key=lambda pair: pair[0].sentence)
    return [" ".join([word for _, word in group]) for _, group in grouped]


def _sentences_with(phrases: re.Pattern[str], sentences: list[str], reading: Reading) -> set[int]:
    """Words that come from the question do not count."""
    return {
        number
        for number, sentence in enumerate(sentences)
        for phrase in phrases.findall(sentence)
        if f" {phrase}" not in f" {reading.question.folded}"
    }


def _hedged_sentences(reading: Reading, sentences: list[str]) -> set[int]:
    if _sentences_with(_DOUBTS_ALL, sentences, reading):
        return set(range(len(sentences)))
    asked = {token.sentence for token in reading.text.tokens if token.tail.startswith("?")}
    if asked and any("?" in cell.text for cell in reading.gold.cells):
        asked.clear()
    return asked | _sentences_with(_HEDGE, sentences, reading)


def _is_echo(reading: Reading, mention: Mention, repeats: Counter[tuple[Key, ...]]) -> bool:
    question, tokens = reading.question, reading.text.tokens
    if mention.kind == "name" and mention.cell is None and not mention.rival:
        return _is_name_from_question(reading, mention)
    if tokens[mention.start].key not in question.positions:
        return False
    keys = reading.keys(mention)
    places = question.find(keys)
    if not places or mention.end - mention.start == len(tokens):
        return False
    if mention.kind == "number" and all(_is_padded(question.tokens[place]) for place in places):
        return _is_padded(tokens[mention.start])
    lead = _content(reading.text.before(mention.start, 3))
    if lead and any(lead == _content(question.tokens[max(p - 3, 0) : p][::-1]) for p in places):
        return True
    line = reading.text.lines[tokens[mention.start].line]
    is_item = line.listed and lead is None
    is_asserted = fills_slot(reading, mention) or is_counted(reading, mention) or is_item
    ends_clause = not reading.text.after(mention.end, 1)
    return not (is_asserted or (ends_clause and repeats[keys] > len(places)))


def _is_padded(token: Token) -> bool:
    """The 04 of "Schalke 04" is not the number 4."""
    return token.text.isdecimal() and token.text.startswith("0") and token.key != 0


def _is_name_from_question(reading: Reading, mention: Mention) -> bool:
    """In full, or with a first name added."""
    question, keys = reading.question, reading.keys(mention)
    if all(key in question.positions for key in keys):
        return True
    return isinstance(keys[-1], str) and any(
        not (place and question.tokens[place - 1].is_capitalised)
        for place in question.positions.get(keys[-1], ())
    )


def _content(tokens: list[Token]) -> str | None:
    return next((stem(str(token.key)) for token in tokens if token.is_content), None)


def _stance(reading: Reading, mention: Mention) -> Stance:
    token = reading.first(mention)
    before = _unbroken(token, reading.text.before(mention.start, _REACH))
    lead = " ".join([str(word.key) for word in before[2::-1] if word.key not in ARTICLES])
    if _DENIAL.search(lead):
        return "negated"
    if mention.kind != "name" and _BOUND.search(lead):
        return "hedged"
    if mention.kind == "number":
        if token.gap.strip("* ") in ("<", ">") or token.tail.rstrip("*. ") == "+":
            return "hedged"
        if _SCOPE.search(lead):
            return "background"
    comparison = _COMPARISON.search(lead)
    if comparison and (comparison[0] == "than" or comparison[0] not in reading.question.folded):
        return "background"
    if _is_about_something_else(reading, mention):
        return "doubted"
    return _denied_before(reading, before) or _denied_after(reading, mention) or "stated"


def _is_about_something_else(reading: Reading, mention: Mention) -> bool:
    """An owner ("Ada's brother"), an argument of a call, or an item labelled "Not ...:"."""
    tokens, token = reading.text.tokens, reading.first(mention)
    if token.gap.endswith(('="', "='")):
        return True
    if tokens[mention.end - 1].tail == "'" and len(reading.text.after(mention.end, 2)) == 2:
        return tokens[mention.end].key == "s"
    label = tokens[reading.text.lines[token.line].start]
    is_left_out = label.key in ("not", "excluded") and ":" in token.gap
    return is_left_out and not reading.question.is_negative


def _unbroken(token: Token, before: list[Token]) -> list[Token]:
    """The tokens back to the nearest comma, colon or bracket."""
    for count, previous in enumerate(before):
        if token.gap != " " and token.gap.strip(" *\"'`-_"):
            return before[:count]
        token = previous
    return before


def _denied_before(reading: Reading, before: list[Token]) -> Stance | None:
    for distance, token in enumerate(before):
        if token.key not in NEGATORS:
            continue
        between = [word for word in before[:distance] if word.key not in FILLERS]
        if distance and before[distance - 1].key == "only":
            return None
        if not between or (len(between) == 1 and between[0].key == "be"):
            return "negated"
        if any(word.key in ("think", "believe", "true") for word in between):
            return "negated"
        if reading.question.is_negative or any(word.key in COPULAS for word in between):
            return None
        return "negated" if _restates(reading, between) else "doubted"
    return None


def _denied_after(reading: Reading, mention: Mention) -> Stance | None:
    after = reading.text.after(mention.end, 6)
    if after and mention.kind == "number" and after[0].is_content:
        after = after[1:]  # its unit
    if len(after) < 2 or after[0].gap.strip(" *\"'`"):
        return None
    if after[0].key == "or" and after[1].key in ("more", "less", "fewer", "so"):
        return "hedged"
    if after[0].key in COPULAS and after[1].key in _FALSE:
        return "negated"
    if after[0].key != "never" and not (after[0].key in AUXILIARIES and after[1].key in NEGATORS):
        return None
    if any(token.key in _VERDICT_WORDS for token in after[2:4]):
        return "negated"
    if reading.question.is_negative or after[1].key == "no":
        return None
    return "negated" if len(after) == 2 or _restates(reading, after[1:4]) else "doubted"


def _restates(reading: Reading, tokens: list[Token]) -> bool:
    """Every word of substance is the question's, so a "not" denies just what was asked."""
    stems = {stem(str(token.key)) for token in tokens if token.is_content}
    return stems <= reading.question.stems
