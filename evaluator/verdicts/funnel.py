"""The benchmark's own funnel, which holds the whole trajectory against gold's, call by call."""

from collections import Counter

from evaluator.verdicts.attribution import has_right_names
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.matching import Strength
from evaluator.verdicts.moves import Move


def stages_passed(evidence: Evidence, *, passed: bool) -> int:
    """How many in a row of: gold's tools, right argument names, gold's values, the response."""
    steps = [step for step in evidence.reference.steps if step.operation != "get_data"]
    moves = evidence.agent.moves
    named_rightly = [move for move in moves if has_right_names(move)]
    for stage, made in enumerate((moves, named_rightly)):
        if Counter(step.name for step in steps) - Counter(move.name for move in made):
            return stage
    asked = {move.request for move in named_rightly if move.ok}

    def has_values(step: Move) -> bool:
        if step.family == "retriever":  # a query may be worded in any way
            return evidence.support(step).strength is Strength.FULL
        return step.request in asked

    return 3 + passed if all(map(has_values, steps)) else 2
