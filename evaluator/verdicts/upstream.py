"""How well a call to an upstream stands for a step. Nothing is known of what its tools read."""

import posixpath
import re
from collections.abc import Iterable
from functools import cached_property

from domains.values import Cell, cell, cells_in, fold, is_commonplace
from evaluator.verdicts.calls import LinkedCall
from evaluator.verdicts.content import Content, words_of
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.strength import Strength
from evaluator.verdicts.trajectory import Trajectory

_MOST_PICKED = 20  # each costs a pass over the records
_SMALL = 100  # any record has many of the numbers below this
_FEWEST_IN_A_PASSAGE = 5  # words that say something
_ASKS_COUNT = re.compile(r"(?i)\bhow many\b|\bnumber of\b|\bcount\b")


class ContentMatch:
    """Holds one gold step against any of the agent's calls."""

    def __init__(self, step: LinkedCall, gold: ReplayedGold, agent: Trajectory) -> None:
        self._step, self._gold, self._agent = step, gold, agent
        self._wanted = gold.wanted_from(step)  # none, where the answer is worked out from it all

    def strength(self, call: LinkedCall) -> Strength:
        step, content = self._step, call.content
        if not self.has_what_is_needed(call):
            if step not in self._gold.finals or not self._is_near(call):
                return Strength.NONE
            # The answer may follow from it in a way that no rule here can see.
            counts = self._counts(call) and self._follows(call)
            return Strength.WORKED_OUT if counts else Strength.MAYBE_CHANCE
        if step not in self._gold.finals and self._was_passed_on(call):
            return Strength.FULL
        if self._contradicts(call):
            is_about_golds = all(map(content.holds, self._named - call.values))
            return (
                Strength.FULL
                if is_about_golds and call.value == step.value
                else Strength.MAYBE_CHANCE
            )
        if (self._follows(call) and self._means_the_same(call)) or self._shares_a_passage(call):
            return Strength.FULL
        return Strength.WORKED_OUT if self._can_pick_out(call) else Strength.MAYBE_CHANCE

    def may_say_it(self, call: LinkedCall) -> bool:
        """Another tool's text about the same thing, with the wanted values somewhere in it."""
        is_text = isinstance(call.value, str) and call.name != self._step.name
        is_about_it = self._wanted and self._gold.subject(self._step) and self._follows(call)
        return bool(is_text and is_about_it and self.has_what_is_needed(call))

    @cached_property
    def _needed(self) -> frozenset[Cell] | set[Cell]:
        """The wanted values, or else all that the step says, line by line and in any order."""
        if self._wanted:
            return self._wanted
        cells = self._step.content.cells
        texts = {line for c in cells if isinstance(c, str) for line in c.splitlines()}
        return {c for c in cells if not isinstance(c, str)} | set(filter(str.strip, texts))

    @cached_property
    def _named(self) -> frozenset[Cell]:
        """The step's arguments that say which thing is meant, and are not free text."""
        step = self._step
        required = step.tool.required if step.tool else ()
        return frozenset(
            value
            for name, given in step.given.items()
            for value in cells_in(given)
            if value in step.values and " " not in str(value)
            if name in required or words_of([value]) & self._gold.subject(step)
        )

    def has_what_is_needed(self, call: LinkedCall) -> bool:
        if not self._needed:
            return not call.content.cells  # the step found nothing
        holds_all = all(map(call.content.holds, self._needed))
        return holds_all and not all(self._is_echo(call, value) for value in self._needed)

    def _is_near(self, call: LinkedCall) -> bool:
        subject = self._gold.subject(self._step)
        if any(call.plan == step.plan for step in self._gold.steps) or self._contradicts(call):
            return False
        return self._follows(call) or bool(subject & (self._passed(call) | call.content.words))

    def _is_echo(self, call: LinkedCall, value: Cell) -> bool:
        """The agent's own guess, handed back to it."""
        typed = Content([v for v in call.values if v not in self._agent.sources(call)])
        is_golds_too = Content(list(self._step.values)).holds(value)
        return typed.holds(value) and not is_golds_too and not self._agent.was_told(value)

    def _was_passed_on(self, call: LinkedCall) -> bool:
        later = (other for other in self._agent.calls if other.number > call.number)
        return any(all(map(Content(list(c.values)).holds, self._wanted)) for c in later)

    def _contradicts(self, call: LinkedCall) -> bool:
        """Whether it is gold's tool, but asked about another id, date, file or the like."""
        if call.name != self._step.name:
            return False
        for name, golds in self._step.given.items():
            own = list(cells_in(call.given.get(name)))
            for value in self._named.intersection(cells_in(golds)) if own != [None] else ():
                if not any(_are_alike(value, other) for other in own):
                    return True
        return False

    def _passed(self, call: LinkedCall) -> frozenset[str]:
        return words_of(value for fed in self._agent.route([call]) for value in fed.values)

    def _follows(self, call: LinkedCall) -> bool:
        return self._is_covered(self._step, self._passed(call))

    def _is_covered(self, step: LinkedCall, words: frozenset[str]) -> bool:
        """By the step's own subject. What it takes from earlier steps may give way to theirs."""
        missing = self._gold.subject(step) - words
        givers = self._gold.feeders[step]
        if not missing or not missing <= words_of(self._gold.trajectory.sources(step)):
            return not missing
        return all(self._gold.subject(fed) and self._is_covered(fed, words) for fed in givers)

    def _means_the_same(self, call: LinkedCall) -> bool:
        """Another tool on the same thing can give the same small number for something else."""
        step = self._step
        values = self._needed
        if call.name == step.name:
            return bool(self._gold.subject(step)) or not self._wanted or self._has_golds_needs(call)
        if not self._gold.subject(step):
            return not self._wanted and len(values) > 1
        if len(values) > 1 or not all(map(_is_frequent, values)):
            return True
        return self._has_same_field(call)

    def _has_golds_needs(self, call: LinkedCall) -> bool:
        required = self._step.tool.required if self._step.tool else ()
        return all(_are_alike(cell(self._step.given[n]), cell(call.given.get(n))) for n in required)

    def _shares_a_passage(self, call: LinkedCall) -> bool:
        """A search in other words that finds the very text which has gold's value."""
        step, passed = self._step, self._passed(call)
        subjects = (words_of([value]) & self._gold.subject(step) for value in step.values)
        topics = [_stems(words) for words in subjects if words]
        for passage in step.content.records_with(sorted(self._wanted, key=str)[:_MOST_PICKED]):
            if len(passage.words - words_of(self._wanted)) < _FEWEST_IN_A_PASSAGE:
                continue
            texts = [value for value in passage.cells if isinstance(value, str)]
            is_on_topic = all(topic & _stems(passage.words | passed) for topic in topics)
            if is_on_topic and any(" " in t for t in texts) and all(map(call.content.holds, texts)):
                return True
        return False

    @cached_property
    def _known(self) -> frozenset[str]:
        """What the agent could look for: the task's words, and those of hops that it has made."""
        known = self._gold.trajectory.told_words
        for fed in self._gold.feeders[self._step]:
            match = ContentMatch(fed, self._gold, self._agent)
            if any(match.strength(call) >= Strength.WORKED_OUT for call in self._agent.successes):
                known |= words_of(self._gold.wanted_from(fed))
        return known

    def _can_pick_out(self, call: LinkedCall) -> bool:
        """A wider result, in which each wanted value stands beside what gold looks it up by."""
        passed = self._passed(call)
        if not self._needed or self._follows(call) or self._is_about_another(call):
            return False
        if all(map(_is_frequent, self._needed)) and not self._has_same_field(call):
            return False
        return all(
            any(
                self._is_covered(self._step, passed | record.words & self._known)
                for record in call.content.records_with([value])
            )
            for value in sorted(self._needed, key=str)[:_MOST_PICKED]
        )

    def _is_about_another(self, call: LinkedCall) -> bool:
        """One thing's record may name gold's subject too, as its manager or its neighbour."""
        typed = call.values - self._agent.sources(call).keys()
        others = [v for v in typed if not words_of([v]) <= self._gold.subject(self._step)]
        if all(map(self._step.content.holds, others)) and self._quotes_the_step(call):
            return False  # a search that found gold's own text
        is_list = isinstance(call.value, list) or max(call.content.lengths, default=0) > 1
        return not is_list and any(isinstance(v, str) and call.content.holds(v) for v in others)

    def _has_same_field(self, call: LinkedCall) -> bool:
        golds, own, values = self._step.content, call.content, self._needed
        is_labelled = all(
            any(name in own.fields_with(v) or own.labels(v, name) for name in golds.fields_with(v))
            for v in values
        )
        return bool(values) and (is_labelled or self._quotes_the_step(call))

    def _quotes_the_step(self, call: LinkedCall) -> bool:
        """Whether each wanted value stands in the same words as in gold's response."""
        golds, own = self._step.content, call.content
        values = sorted(self._wanted, key=str)[:_MOST_PICKED]
        return bool(values) and all(golds.phrases_with(v) & own.phrases_with(v) for v in values)

    def _counts(self, call: LinkedCall) -> bool:
        """A list about the same thing, of the length that the question asks for."""
        counts = self._gold.answer_cells & call.content.lengths - {0, 1}
        is_last = self._step in self._gold.finals and len(self._gold.answer_cells) == 1
        is_same_thing = self._gold.subject(self._step) or call.name == self._step.name
        return bool(
            counts and is_last and is_same_thing and _ASKS_COUNT.search(self._gold.task.question)
        )


def _are_alike(one: Cell, other: Cell) -> bool:
    """In another letter case, or as a shorter form of one path, name or hash."""
    if not isinstance(one, str) or not isinstance(other, str):
        return one == other
    shorter, longer = sorted(
        (posixpath.normpath(fold(text)).strip("./") for text in (one, other)), key=len
    )
    return shorter == longer or Content(longer).holds(shorter)


def _is_frequent(value: Cell) -> bool:
    return abs(value) < _SMALL if isinstance(value, int) else is_commonplace(str(value))


def _stems(words: Iterable[str]) -> set[str]:
    return {word[:5] for word in words}
