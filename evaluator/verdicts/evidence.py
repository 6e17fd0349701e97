"""Which of the agent's calls recovers each of gold's steps."""

from typing import NamedTuple

from domains.domain import Domain
from evaluator.verdicts.matching import Match, Strength
from evaluator.verdicts.moves import LIST_OPERATIONS, Move
from evaluator.verdicts.passages import document_step_strength, prose_strength
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.tables import same_table, shown_whole
from evaluator.verdicts.trajectory import Trajectory


class Support(NamedTuple):
    strength: Strength
    move: Move | None = None


class Evidence:
    def __init__(self, agent: Trajectory, reference: Reference, domain: Domain) -> None:
        self.agent = agent
        self.reference = reference
        self.domain = domain
        self._supports: dict[Move, Support] = {}

    @property
    def weakest(self) -> Support:
        """The support of the final step that has least."""
        return min(map(self.support, self.reference.finals), key=_strength)

    def support(self, step: Move) -> Support:
        """The first call that best recovers a gold step."""
        if step not in self._supports:
            self._supports[step] = self._find(step)
        return self._supports[step]

    def _find(self, step: Move) -> Support:
        moves = self.agent.successes
        if repeated := next((move for move in moves if self._repeats(step, move)), None):
            return Support(Strength.FULL, repeated)
        if step.result.table and step not in self.reference.finals:
            made = next((move for move in moves if same_table(step, move)), None)
            return Support(Strength.FULL if made else Strength.NONE, made)
        match = Match(step, self.reference, self.agent, self.domain)
        best = Support(Strength.NONE)
        for move in moves:
            if step.family == "retriever":
                strength = document_step_strength(step, move, self.reference)
            elif move.family == "retriever":
                strength = prose_strength(move, match.wanted.cells)
            else:
                strength = match.strength(move)
            if strength > best.strength:
                best = Support(strength, move)
            if strength is Strength.FULL:
                return best
        if best.strength < Strength.PARTIAL and (basis := self._basis(step, match)):
            return Support(Strength.PARTIAL, basis)
        return best

    def _repeats(self, step: Move, move: Move) -> bool:
        """The usual case, which needs no query: gold's own call on gold's own input."""
        if step.family == "retriever" or step.plan != move.plan:
            return False
        if step.result.table:
            return same_table(step, move)
        if step.operation in LIST_OPERATIONS and self._operands(step).strength < Strength.PARTIAL:
            return False  # the right operands, but typed in from nowhere
        return bool(step.result.value == move.result.value)

    def _operands(self, step: Move) -> Support:
        givers = {tuple(found) for found in self.reference.trajectory.sources(step).values()}
        supports = [max(map(self.support, found), key=_strength) for found in givers]
        latest_first = sorted(supports, key=lambda found: -found.move.number if found.move else 0)
        return min(latest_first, key=_strength, default=Support(Strength.FULL))

    def _basis(self, step: Move, match: Match) -> Move | None:
        """A result from which the agent could work this step out without a tool."""
        if step.family == "retriever":
            return None
        if step.operation in LIST_OPERATIONS:
            strength, move = self._operands(step)
            return move if strength >= Strength.PARTIAL else None
        read = [move for move in self.agent.successes if shown_whole(move, self.agent.moves)]
        if step.operation == "aggregate":
            return next((move for move in read if _shows_input(step, move)), None)
        return match.last_piece(read) or match.last_operand(read)


def _strength(support: Support) -> Strength:
    return support.strength


def _shows_input(step: Move, move: Move) -> bool:
    """Whether a result is the whole column that a gold step aggregates."""
    source = move.tables[0] if move.operation == "get_column" else move
    table = source.result.table
    if not table or (source is not move and len(move.shown.rows) < table.count):
        return False
    column = step.settings.get("key_name")
    return (not column or column in move.shown.names) and same_table(step.tables[0], source)
