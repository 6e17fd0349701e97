"""Gold is one value."""

from evaluator.answers.choice import check_choice
from evaluator.answers.focus import narrow, overlap
from evaluator.answers.gold import Cell
from evaluator.answers.mentions import Kind, Mention, Reading
from evaluator.answers.near import may_mean
from evaluator.answers.nothing import says_nothing_found
from evaluator.answers.numerals import Number
from evaluator.answers.result import AnswerCheck, verdict_on, wrong
from evaluator.answers.siblings import find_sibling
from evaluator.answers.stance import fills_slot, is_subject
from evaluator.answers.strays import among_bare_values
from evaluator.answers.words import stem


def check_single(reading: Reading) -> AnswerCheck:
    cell = reading.gold.cells[0]
    if chosen := check_choice(reading):
        return chosen
    kind = _kind_of(cell)
    values = [m for m in reading.mentions if m.cell is not None or m.kind == kind]
    offered = [m for m in values if m.stance in ("stated", "hedged", "doubted")]
    if not any(mention.cell is not None for mention in offered):
        return _without_gold(reading, values, offered)
    if all(mention.stance == "hedged" for mention in offered if mention.cell is not None):
        return wrong("hedged", f"the answer does not commit to {cell.quoted}")
    focus = narrow(reading, offered)
    given = [mention for mention in focus if mention.cell is not None]
    if not given:
        sentence = reading.first(focus[0]).sentence
        beside = [
            m for m in offered if m.cell is not None and reading.first(m).sentence == sentence
        ]
        if (sibling := find_sibling(reading, beside)) and sibling.certain:
            return verdict_on(sibling)
        return _beside_the_point(reading, focus[0])
    return _weigh(reading, given, focus, offered)


def _kind_of(cell: Cell) -> Kind:
    if cell.value is None:
        return "name"
    return "number" if isinstance(cell.value, Number) else "date"


def _weigh(
    reading: Reading, given: list[Mention], focus: list[Mention], offered: list[Mention]
) -> AnswerCheck:
    gold = reading.gold.cells[0].quoted
    if all(mention.stance == "hedged" for mention in given):
        return wrong("hedged", f"the answer does not commit to {gold}")
    if sibling := find_sibling(reading, given) or among_bare_values(reading, given):
        return verdict_on(sibling)
    if doubt := _second_thought(reading, given, offered):
        return doubt
    rivals = [m for m in focus if m.cell is None and _competes(reading, m, given[0])]
    if rivals:
        return AnswerCheck("unsure", f"the answer gives {gold} and {reading.quoted(rivals[0])}")
    if stranger := _other_subject(reading, given[0]):
        return AnswerCheck("unsure", f"the answer gives {gold} for {reading.quoted(stranger)}")
    if all(_is_doubtful(reading, mention) for mention in given):
        return AnswerCheck("unsure", f"{reading.quoted(given[0])} may not mean {gold} here")
    return AnswerCheck("correct", f"the answer gives {gold}")


def _second_thought(
    reading: Reading, given: list[Mention], offered: list[Mention]
) -> AnswerCheck | None:
    """Something later takes the value back, or adds another."""
    last = given[-1].start
    for mention in reading.mentions:
        if mention.cell is not None and mention.stance == "negated" and mention.start > last:
            return AnswerCheck("unsure", "the answer both gives and denies gold's value")
    for mention in offered:
        if mention.cell is not None or mention.start < last:
            continue
        lead = {token.key for token in reading.text.before(mention.start, 4)}
        around = lead | {token.key for token in reading.text.after(mention.end, 3)}
        ends_clause = not reading.text.after(mention.end, 2)[1:]
        if ends_clause and (mention.stance == "hedged" or "or" in lead):
            return wrong("hedged", f"the answer offers {reading.quoted(mention)} as well")
        is_peer = (
            mention.rival or is_subject(reading, mention) or _follows(reading, mention, "also")
        )
        if mention.kind == "name" and is_peer and around & {"also", "too", "tied"}:
            return AnswerCheck("unsure", f"{reading.quoted(mention)} may be a second answer")
    return None


def _follows(reading: Reading, mention: Mention, word: str) -> bool:
    return any(token.key == word for token in reading.text.before(mention.start, 1))


def _competes(reading: Reading, other: Mention, gold: Mention) -> bool:
    """A name that merely follows gold's is a side fact, as in "Arsenal, of London"."""
    if other.kind != "name" or other.rival or other.start < gold.start:
        return True
    if reading.first(other).clause != reading.first(gold).clause:
        return fills_slot(reading, other) == fills_slot(reading, gold)
    if [token.key for token in reading.text.tokens[gold.end : other.start][:2]] in (["to"], ["vs"]):
        return True
    return (
        is_subject(reading, other)
        or fills_slot(reading, other)
        or _same_frame(reading, other, gold)
    )


def _same_frame(reading: Reading, one: Mention, other: Mention) -> bool:
    """As in "Ada scored 3 and Bob scored 4", or "Ada 3, Bob 4"."""
    first, second = (reading.text.after(mention.end, 1) for mention in (one, other))
    if not first or not second:
        return False
    return first[0].key == second[0].key or bool(first[0].value and second[0].value)


def _other_subject(reading: Reading, value: Mention) -> Mention | None:
    """Asked about Ajax, the answer never names Ajax, and says "Porto scored 57"."""
    named = [
        t.key for t in reading.question.tokens if t.is_capitalised and t.is_content and not t.opens
    ]
    if value.kind == "name" or not named or any(t.key in named for t in reading.text.tokens):
        return None
    if reading.question.counted.isdisjoint(overlap(reading, reading.first(value).clause)):
        return None
    clause = reading.text.clauses[reading.first(value).clause]
    names = (m for m in reading.others(clause.start, value.start) if m.kind == "name")
    return next((mention for mention in names if is_subject(reading, mention)), None)


def _is_doubtful(reading: Reading, mention: Mention) -> bool:
    if mention.loose or mention.stance != "stated":
        return True
    if mention.kind == "name":
        return _is_modified(reading, mention)
    return _counts_something_else(reading, mention)


def _counts_something_else(reading: Reading, mention: Mention) -> bool:
    """As in "I made 3 calls": a small number with a noun, in a clause that is off the subject."""
    token = reading.first(mention)
    if not isinstance(token.value, Number) or token.value.is_distinctive or token.value.step < 1:
        return False
    if len(reading.text.tokens) <= 3 or fills_slot(reading, mention):
        return False
    has_noun = token.tail == " " and any(t.is_content for t in reading.text.after(mention.end, 1))
    return has_noun and not overlap(reading, token.clause)


def _is_modified(reading: Reading, mention: Mention) -> bool:
    """In lower case, nothing but a word that touches it shows that a name is a longer one."""
    first = reading.first(mention)
    if first.is_capitalised:
        return False
    text = reading.text
    touching = [token for token in text.after(mention.end, 1) if token.gap in (" ", "-")]
    if first.gap in (" ", "-"):
        touching += text.before(mention.start, 1)
    new = [t for t in touching if t.is_content and stem(str(t.key)) not in reading.question.stems]
    lost_capital = reading.gold.cells[0].text[:1].isupper()
    is_phrase = all(token.is_content for token in text.tokens[:8])
    return bool(new) and (lost_capital or is_phrase or first.gap == "-")


def _beside_the_point(reading: Reading, answer: Mention) -> AnswerCheck:
    """Gold's value is there, but the answer puts another forward."""
    cell, token = reading.gold.cells[0], reading.first(answer)
    reason = f"the answer mentions {cell.quoted} but puts {reading.quoted(answer)} forward"
    if isinstance(cell.value, Number):
        is_clear = not cell.value.is_distinctive
    else:
        is_named = fills_slot(reading, answer) or is_subject(reading, answer)
        is_clear = answer.rival or token.bold or (is_named and bool(overlap(reading, token.clause)))
    if is_clear and not reading.gold.written:
        return wrong("wrong_value", reason)
    return AnswerCheck("unsure", reason)


def _without_gold(reading: Reading, values: list[Mention], offered: list[Mention]) -> AnswerCheck:
    cell = reading.gold.cells[0]
    stances = {mention.stance for mention in values if mention.cell is not None}
    if "negated" in stances:
        return wrong("negated", f"the answer denies {cell.quoted}")
    if cell.keys == (0,) and says_nothing_found(reading):
        if not offered:
            return AnswerCheck("correct", "the answer says that there are none")
        return AnswerCheck("unsure", "the answer says none, and gives another number")
    if "background" in stances and not offered and cell.value is None:
        return AnswerCheck("unsure", f"the answer gives {cell.quoted} only in a comparison")
    if not stances and may_mean(reading, 0):
        return AnswerCheck("unsure", f"the answer may mean {cell.quoted} in other words")
    if not stances and reading.gold.written and not _is_quantity(cell):
        return AnswerCheck(
            "unsure", f"the answer differs from {cell.quoted}, which no response holds"
        )
    if not offered:
        return wrong("wrong_value", f"the answer does not give {cell.quoted}")
    instead = reading.quoted(narrow(reading, offered)[0])
    return wrong("wrong_value", f"the answer gives {instead}, not {cell.quoted}")


def _is_quantity(cell: Cell) -> bool:
    """A thing has other names, and an event other dates, but an amount has no other value."""
    return isinstance(cell.value, Number) and not cell.value.is_year
