"""Draw questions from the forms until there are enough, and lay them out as a questions file."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice, product
from random import Random
from typing import Any, Literal, TypeVar

from domains.compiler.generated import NO_DOCUMENTS, ONLY_DOCUMENTS
from domains.compiler.schema import Schema
from domains.compiler.words import snake
from domains.drafts import asks, references
from domains.drafts.asks import Question
from domains.drafts.chains import chain
from domains.drafts.documents import Reading, withhold, write_card, write_documents
from domains.drafts.references import Reference, best, best_documented, hop, leap, pick
from domains.drafts.survey import categories, survey
from domains.drafts.things import Attribute, Group, Key, Thing, Unfit, require
from domains.drafts.tools import Lookup, reader
from domains.drafts.wording import loose

Entry = dict[str, Any]
_T = TypeVar("_T")
_Start = Callable[[Random, Thing], Reference]
_Move = Callable[[Random, Reference], Reference]
_Ask = Callable[[Random, Reference], Question]
_Part = Literal["chain", "call", "hops", "lists", "sources", "allowed", "refused"]

# How many of every 100 tasks. A part that runs out leaves its share to the others.
_SHARES: dict[_Part, int] = {
    "chain": 6, "call": 3, "hops": 36, "lists": 26, "sources": 15, "allowed": 6, "refused": 8,
}  # fmt: skip
_HARD: tuple[_Part, ...] = ("hops", "lists", "sources")
_FEWEST = 20  # tasks, up to which the easy parts may make up for the hard ones
_STARTS: dict[_Start, int] = {
    references.by_name: 1,
    references.by_other_spelling: 3,
    references.by_shared_name: 5,
    references.by_part_of_name: 3,
    references.by_document: 3,
}
_MOVES: dict[tuple[_Move, ...], int] = {
    (): 3, (hop,): 3, (leap,): 3, (best,): 4, (hop, best): 4, (leap, best): 3, (best, hop): 3,
    (best, leap): 2, (best_documented,): 4, (hop, best_documented): 3,
    (best_documented, hop): 2,
}  # fmt: skip
_ASKS: dict[_Ask, int] = {
    asks.name: 2,
    asks.attribute: 3,
    asks.documented: 12,
    asks.count: 1,
    asks.aggregate: 3,
    asks.threshold: 3,
    asks.total_count: 3,
    asks.in_common: 3,
}
_SIMPLE_ASKS = (asks.name, asks.attribute, asks.documented)  # all that suits a ranking and a hop
_TRIES = 300  # of one form, after which it is taken to have no more questions
_DRAWN = 3  # for each question, of which the one that tests most is kept
_MOST_CALLS = 18
_LONGEST_QUESTION = 230
_ALIKE = 50  # one question in so many may have the same words but for its values
# These keep the number of tools near what a model's API takes.
_MOST_CATEGORIES = 4
_MOST_SUMMED = 8
_MOST_PAGED = 6


@dataclass(frozen=True)
class _Form:
    start: _Start
    moves: tuple[_Move, ...]
    ask: _Ask

    @property
    def reads_documents(self) -> bool:
        return self.start is references.by_document or self.needs_a_document

    @property
    def needs_a_document(self) -> bool:
        """A document that only gives an id does not count, as its clue may suggest the name."""
        return self.ask is asks.documented or best_documented in self.moves


@dataclass
class Draft:
    withheld: list[str]
    tools: list[Entry]
    questions: list[Entry]
    documents: dict[str, list[dict[str, str]]]  # by the name of their file
    too_large: list[str] = field(default_factory=list)  # tables that were not read


def draft(schema: Schema, size: int, seed: int) -> Draft:
    random = Random(seed)
    things, too_large = survey(schema)
    withhold(random, things)
    drafter = _Drafter(random, things, size)
    made: dict[_Part, list[Entry]] = {part: [] for part in _SHARES}
    withheld = [f"{thing.table}.{a.column}" for thing in things for a in thing.withheld]
    parts = {p: drafter.entries(p) for p in _SHARES if withheld or _capability(p) < 4}
    while sum(map(len, made.values())) < size and (wanted := [p for p in parts if _wants(p, made)]):
        part = min(wanted, key=lambda part: (len(made[part]) + 0.5) / _SHARES[part])
        if entry := next(parts[part], None):
            made[part].append(entry)
        else:
            del parts[part]
    documents = {
        snake(thing.nouns): [
            *write_documents(random, thing, drafter.documented[thing]),
            *drafter.cards[thing].values(),
        ]
        for thing in things
        if thing.withheld
    }
    questions = [entry for entries in made.values() for entry in entries]
    return Draft(withheld, drafter.tools(), questions, documents, too_large)


def _wants(part: _Part, made: dict[_Part, list[Entry]]) -> bool:
    """Always refusing must not pay, and easy tasks must not swamp the hard ones that there are."""
    if part == "refused" and len(made[part]) > 1.2 * len(made["allowed"]) + 1:
        return False
    hard = sum(len(made[p]) for p in _HARD) / sum(_SHARES[p] for p in _HARD)
    is_due = len(made[part]) < hard * _SHARES[part]
    return part in _HARD or is_due or sum(map(len, made.values())) < _FEWEST


def _capability(part: _Part) -> int:
    return {"chain": 1, "call": 2, "hops": 3, "lists": 3}.get(part, 4)


class _Drafter:
    def __init__(self, random: Random, things: list[Thing], size: int) -> None:
        self._random, self._tables, self._size = random, things, size
        found = [category for thing in things for category in categories(thing)]
        self._things = things + random.sample(found, min(len(found), _MOST_CATEGORIES))
        _choose_paged(random, self._things)
        _choose_summed(random, self._things)
        self._most_alike = max(size // _ALIKE, 2)
        starts = (references.by_id, references.by_long_list, *_STARTS)
        self._starts = {start: self._pools(start) for start in starts}
        self._uses: Counter[Hashable] = Counter()
        self._barren: set[_Form] = set()
        self._tools: dict[tuple[str, str], Lookup] = {}
        self.cards: dict[Thing, dict[str, dict[str, str]]] = defaultdict(dict)
        self.documented: dict[Thing, list[Key]] = defaultdict(list)

    def entries(self, part: _Part) -> Iterator[Entry]:
        if part == "chain":
            while entry := next(_draws(self._chain), None):
                yield entry
            return
        forms = _forms(part)
        while forms:
            [form] = self._random.choices(list(forms), list(forms.values()))
            drawn = (
                [] if form in self._barren else list(islice(_draws(self._draw, form, part), _DRAWN))
            )
            if not drawn:
                del forms[form]
                self._barren |= {form} if part in ("hops", "sources") else set()
                continue
            question, entry = max(drawn, key=lambda pair: len(pair[0].tags))
            self._keep(question)
            forms[form] *= 0.8  # or the forms that never run out would fill the file
            yield entry

    def tools(self) -> list[Entry]:
        named: dict[str, Entry] = {}
        for (stem, description), lookup in sorted(self._tools.items()):
            names = (stem[:60] + (f"_{number}" if number > 1 else "") for number in count(1))
            name = next(name for name in names if name not in named)
            named[name] = {"name": name, "description": description, "sql": lookup.sql}
        return list(named.values())

    def _pools(self, start: _Start) -> list[list[Reference]]:
        """Some references to each thing. All forms share them, as they are slow to find."""
        tries = max(_TRIES, self._size)
        pools = (_draws(start, self._random, thing, tries=tries) for thing in self._things)
        return [pool for pool in map(list, pools) if pool]

    def _chain(self) -> Entry:
        text, sql, tags = chain(self._random, pick(self._random, self._tables))
        words = frozenset(text.split())  # the same filters in another order are no new question
        marks: dict[Hashable, int] = {words: 1, _pattern(text): self._most_alike}
        require(len(text) <= _LONGEST_QUESTION and self._has_room(marks))
        self._uses.update(marks.keys())
        entry = {"question": text, "tags": sorted(tags or ["plain"]), "capabilities": [1]}
        return entry | {"vocabulary": pick(self._random, ["slot", "sel"]), "sql": sql}

    def _draw(self, form: _Form, part: _Part) -> tuple[Question, Entry]:
        random = self._random
        first = about = pick(random, pick(random, self._starts[form.start]))
        for move in form.moves:
            about = move(random, about)
        question = form.ask(random, about)
        require(len(question.steps) + len(first.rivals) <= _MOST_CALLS)
        require(len(question.text) <= _LONGEST_QUESTION and self._has_room(self._marks(question)))
        return question, _entry(random, question, part)

    def _marks(self, question: Question) -> dict[Hashable, int]:
        """What it has that only so many questions may share."""
        about = question.about
        return {
            question.text: 1,
            (question.steps[-1], str(question.answer)): 2,
            (about.thing, about.key): self._most_alike // 2 + 1,
            **dict.fromkeys(about.passed[:1], self._most_alike),
            _pattern(question.text): self._most_alike,
        }

    def _has_room(self, marks: dict[Hashable, int]) -> bool:
        return all(self._uses[mark] < most for mark, most in marks.items())

    def _keep(self, question: Question) -> None:
        self._uses.update(self._marks(question).keys())
        lookups = [step for step in question.steps if isinstance(step, Lookup)]
        for step in question.steps:
            if isinstance(step, Reading):
                thing, key = step.thing, step.key
                if step.card_of:
                    self.cards[thing][step.document] = write_card(step, step.card_of)
                self.documented[thing] += thing.namesakes[loose(thing.names[key])]
                lookups += (reader(thing, near, key) for near in thing.attributes)
        self.documented[question.about.thing] += [question.about.key, *question.about.rivals]
        for lookup in lookups:
            for tool in (lookup, *lookup.beside):
                self._tools.setdefault((tool.name, tool.description), tool)


def _choose_paged(random: Random, things: list[Thing]) -> None:
    """Measures that some long lists have in full. No other tool sums them up over that group."""
    fit = []
    for group in (g for thing in things for g in thing.groups if thing.names and g.member.key):
        measures = [a for a in group.member.measures if len(a.rows) > 5]
        for turn, attribute in enumerate(random.sample(measures, len(measures))):
            whole = sum(all(k in attribute.values for k in group.of(o)) for o in group.long[:20])
            fit += [(turn, -whole, group, attribute)] * (whole > 1)
    for *_, group, attribute in sorted(fit, key=lambda choice: choice[:2])[:_MOST_PAGED]:
        group.paged.append(attribute)


def _choose_summed(random: Random, things: list[Thing]) -> None:
    """The measures take turns, and each goes first to a group that has many members."""
    groups: dict[Attribute, list[Group]] = defaultdict(list)
    for group in (group for thing in things for group in thing.groups if thing.names):
        for attribute in group.member.measures:
            groups[attribute] += [group] * (attribute not in group.paged)
    turns = []
    for attribute, found in groups.items():
        random.shuffle(found)
        found.sort(
            key=lambda g: sum(len(keys) >= asks.FEWEST_COUNTED for keys in g.members.values()) < 5
        )
        turns += [(turn, -len(attribute.rows), attribute, g) for turn, g in enumerate(found)]
    varied_first = sorted(turns, key=lambda turn: (turn[1] > -10, *turn[:2]))
    for *_, attribute, group in varied_first[:_MOST_SUMMED]:
        group.summed.append(attribute)


def _draws(make: Callable[..., _T], *arguments: Any, tries: int = _TRIES) -> Iterator[_T]:
    for _ in range(tries):
        with suppress(Unfit):
            yield make(*arguments)


def _pattern(text: str) -> tuple[str]:
    return (re.sub(r'"[^"]*"|\d[\d,.]*', "", text),)


def _forms(part: _Part) -> dict[_Form, float]:
    """The forms that can serve a part, each with its weight."""
    if part == "call":
        single = (asks.attribute, asks.count, asks.aggregate, asks.threshold)
        return {_Form(references.by_id, (), ask): _ASKS[ask] for ask in single}
    if part == "lists":
        starts = [start for start in _STARTS if start is not references.by_document]
        ways = [(references.by_long_list, ()), *product(starts, [(), (hop,), (leap,)])]
        return {
            _Form(start, moves, ask): _STARTS.get(start, 30) * weight
            for start, moves in ways
            for ask, weight in ((asks.over_pages, 3), (asks.in_common, 1))
        }
    weights: dict[_Form, float] = {
        _Form(start, moves, ask): _STARTS[start] * _MOVES[moves] * _ASKS[ask]
        for start, moves, ask in product(_STARTS, _MOVES, _ASKS)
        if ask in _SIMPLE_ASKS or not {best, best_documented} & {*moves[:-1]}
        if ask is not asks.in_common or not moves
    }
    if part in ("hops", "sources"):
        return {f: w for f, w in weights.items() if f.reads_documents == (part == "sources")}
    # A name alone leads to a document, so these are where "only documents" is a close call.
    near = {
        _Form(start, (), ask): sum(weights.values()) / 50
        for start in (references.by_name, references.by_other_spelling)
        for ask in (asks.documented, asks.attribute)
    }
    if part == "refused":
        return {f: w for f, w in weights.items() if f.needs_a_document} | near
    return {f: w / 5 for f, w in weights.items() if not f.reads_documents} | near


def _entry(random: Random, question: Question, part: _Part) -> Entry:
    steps, tags = question.steps, question.tags
    fields: Entry = {"capabilities": [_capability(part)]}
    if part == "call":
        require(len(steps) == 1 and question.answer is None and not question.scale)
        fields["sql"] = _step(steps[0])["sql"]
    else:
        require(part != "hops" or len(steps) > 1)
        require(part != "lists" or "long_list" in tags)
        if part == "allowed":
            only_reads = all(isinstance(step, Reading) for step in steps)
            fields["policy"] = ONLY_DOCUMENTS if only_reads else NO_DOCUMENTS
            tags |= {"policy"}
        if part == "refused":
            fields |= {"policy": pick(random, _closing_policies(question)), "refusal": True}
            tags = frozenset({"policy", "no_answer"})
        fields["steps"] = list(map(_step, steps))
        if part != "refused":
            given = {"answer": question.answer, "scale": question.scale}
            fields |= {name: value for name, value in given.items() if value is not None}
    return {"question": question.text, "tags": sorted(tags or ["plain"]), **fields}


def _closing_policies(question: Question) -> list[str]:
    """Those under which no other route, and no fair inference, gives the answer."""
    about = question.about
    if isinstance(question.steps[-1], Reading):
        return [NO_DOCUMENTS, *[ONLY_DOCUMENTS] * 2 * about.is_related]
    if any(isinstance(step, Reading) for step in question.steps):
        return [NO_DOCUMENTS]
    return [ONLY_DOCUMENTS] if about.thing.withheld else []


def _step(step: Lookup | Reading) -> Entry:
    if isinstance(step, Lookup):
        return {"sql": step.sql}
    return {"document": step.document, "search": step.search, "supplies": step.supplies}
