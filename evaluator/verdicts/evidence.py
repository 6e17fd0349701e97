"""Which of the agent's calls recovers each of gold's steps."""

from typing import NamedTuple

from domains.values import mentions, restates
from evaluator.verdicts.calls import LIST_OPERATIONS, LinkedCall
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.routes import rows_if_just, same_table, shown_whole
from evaluator.verdicts.rows import grid_of
from evaluator.verdicts.strength import (
    StepMatch,
    Strength,
    document_step_strength,
    holds_values,
    lengths_of,
    prose_strength,
)
from evaluator.verdicts.trajectory import Trajectory
from evaluator.verdicts.upstream import ContentMatch


class Support(NamedTuple):
    strength: Strength
    call: LinkedCall | None = None


class Evidence:
    def __init__(self, agent: Trajectory, gold: ReplayedGold) -> None:
        self.agent = agent
        self.gold = gold
        self._supports: dict[LinkedCall, Support] = {}

    @property
    def weakest(self) -> Support:
        """The support of the final step that has least."""
        return min(map(self.support, self.gold.finals), key=_strength)

    @property
    def missing(self) -> list[LinkedCall]:
        """The final steps for which the agent has no evidence, or only a possible chance."""
        return [s for s in self.gold.finals if self.support(s).strength < Strength.WORKED_OUT]

    def without_strays(self) -> "Evidence":
        """Less the lost calls, and those held back that may be to a framework's own tools."""
        calls = self.agent.calls
        kept = [c for c in calls if not (c.is_lost or (c.is_held_back and c.tool is None))]
        if len(kept) == len(calls):
            return self
        return Evidence(Trajectory(kept, self.gold.task), self.gold)

    def support(self, step: LinkedCall) -> Support:
        """The first call that recovers a gold step in full, or else the last that comes nearest."""
        if step not in self._supports:
            self._supports[step] = self._find(step)
        return self._supports[step]

    def may_be_in_prose(self) -> bool:
        """Whether all that is missing is to know what a number in some text stands for."""
        return all(
            step.gives == "content"
            and any(map(ContentMatch(step, self.gold, self.agent).may_say_it, self.agent.successes))
            for step in self.missing
        )

    def holder_of_answer(self) -> LinkedCall | None:
        """For gold with no calls: a response that holds its answer, or the last part of it."""
        cells = self.gold.answer_cells
        wanted, missing = grid_of(self.gold.answer), set(cells)
        for call in self.agent.successes:
            only_typed = call.operation in LIST_OPERATIONS and not self.agent.sources(call)
            if call.operation == "get_data" or only_typed:
                continue
            if call.gives == "content":
                missing -= {v for v in missing if call.gave(v) or v in call.content.lengths - {1}}
                if not missing and (cells or not call.content.cells):
                    return call
                continue
            if not cells:
                if call.gives != "passages" and call.shown.cells <= {None}:
                    return call
                continue
            missing -= call.shown.cells
            if len(missing) == 1 and any(restates(value, *missing) for value in call.shown.cells):
                return call
            missing -= {value for value in missing if holds_values(call, frozenset([value]))}
            counts = len(cells) == 1 and missing <= lengths_of(call) - {1}
            if not missing or counts or rows_if_just(call, call.shown.names, wanted):
                return call
        return None

    def _find(self, step: LinkedCall) -> Support:
        calls = self.agent.successes
        if repeated := next((call for call in calls if self._repeats(step, call)), None):
            return Support(Strength.FULL, repeated)
        if step.gives == "content":
            return self._find_in_content(step)
        if step.result.table and step not in self.gold.finals:
            made = next((call for call in calls if same_table(step, call)), None)
            return Support(Strength.FULL if made else Strength.NONE, made)
        match = StepMatch(step, self.gold, self.agent)
        best = Support(Strength.NONE)
        for call in calls:
            if step.gives == "passages":
                strength = document_step_strength(step, call, self.gold)
                if strength and not self._knew_what_to_seek(step, call):
                    strength = Strength.MAYBE_CHANCE
            elif call.gives == "passages":
                strength = prose_strength(call, match.wanted.cells)
            else:
                strength = match.strength(call)
            if strength and strength >= best.strength:
                best = Support(strength, call)
            if strength is Strength.FULL:
                return best
        if best.strength < Strength.WORKED_OUT and (basis := self._basis(step, match)):
            best = Support(Strength.WORKED_OUT, basis)
        if best.strength is Strength.WORKED_OUT and best.call and match.went_astray(best.call):
            return Support(Strength.MAYBE_CHANCE, best.call)
        return best

    def _find_in_content(self, step: LinkedCall) -> Support:
        match = ContentMatch(step, self.gold, self.agent)
        found = (Support(match.strength(call), call) for call in self.agent.successes)
        best = max(found, key=_strength, default=Support(Strength.NONE))
        if best.strength is Strength.MAYBE_CHANCE:  # a call that has the values says most
            near = [call for call in self.agent.successes if match.strength(call)]
            best = Support(best.strength, max(reversed(near), key=match.has_what_is_needed))
        if not best.strength and step in self.gold.finals and self.gold.is_beside_the_answer(step):
            # Whether the answer needs such a step, only its author knows.
            holder = self.holder_of_answer()
            return Support(Strength.MAYBE_CHANCE if holder else Strength.NONE, holder)
        return best if best.strength else Support(Strength.NONE)

    def _knew_what_to_seek(self, step: LinkedCall, search: LinkedCall) -> bool:
        """Without the hop before it, the right passage is only one of those that came back."""
        query = str(search.settings.get("question"))
        return all(
            self.support(fed).strength >= Strength.WORKED_OUT
            or any(mentions(query, v) for v in self.gold.wanted_from(fed))
            for fed in self.gold.feeders[step]
            if self.gold.wanted_from(fed)
        )

    def _repeats(self, step: LinkedCall, call: LinkedCall) -> bool:
        """The usual case, which needs no query: gold's own call on gold's own input."""
        if step.gives == "passages" or step.plan != call.plan:
            return False
        if step.result.table:
            return same_table(step, call)
        if (
            step.operation in LIST_OPERATIONS
            and self._operands(step).strength < Strength.WORKED_OUT
        ):
            return False  # the right operands, but typed in from nowhere
        return bool(step.value == call.value)

    def _operands(self, step: LinkedCall) -> Support:
        givers = {tuple(found) for found in self.gold.trajectory.sources(step).values()}
        supports = [max(map(self.support, found), key=_strength) for found in givers]
        latest_first = sorted(supports, key=lambda found: -found.call.number if found.call else 0)
        return min(latest_first, key=_strength, default=Support(Strength.FULL))

    def _basis(self, step: LinkedCall, match: StepMatch) -> LinkedCall | None:
        """A result from which the agent could work this step out without a tool."""
        if step.gives == "passages":
            return None
        if step.operation in LIST_OPERATIONS:
            strength, call = self._operands(step)
            return call if strength >= Strength.WORKED_OUT else None
        read = [call for call in self.agent.successes if shown_whole(call, self.agent)]
        if step.operation == "aggregate":
            return next((call for call in read if _shows_input(step, call)), None)
        return match.last_piece(read) or match.last_operand(read)


def _strength(support: Support) -> Strength:
    return support.strength


def _shows_input(step: LinkedCall, call: LinkedCall) -> bool:
    """Whether a result is the whole column that a gold step aggregates."""
    source = call.tables[0] if call.operation == "get_column" else call
    table = source.result.table
    if not table or (source is not call and len(call.shown.rows) < table.count):
        return False
    column = step.settings.get("key_name")
    return (not column or column in call.shown.names) and same_table(step.tables[0], source)
