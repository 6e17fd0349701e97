"""Evidence in retrieved passages."""

from domains.values import Cell, fold, is_commonplace, mentions
from evaluator.verdicts.matching import Strength
from evaluator.verdicts.moves import Move
from evaluator.verdicts.reference import Reference

_SMALL = 100  # ten passages on any subject hold many of the numbers below this


def document_step_strength(step: Move, move: Move, reference: Reference) -> Strength:
    wanted = reference.wanted_from(step)
    if move.family != "retriever":
        if not wanted or move.shown.cells != wanted or move.family == "table":
            return Strength.NONE
        return Strength.DOUBTFUL if all(map(is_commonplace, wanted)) else Strength.PARTIAL
    if _has_gold_passage(move, step):
        return Strength.FULL
    if holds_values(move, wanted):
        small = all(isinstance(value, int) and abs(value) < _SMALL for value in wanted)
        return Strength.DOUBTFUL if small and step.passages else Strength.FULL
    # With no passage and no stated value, gold does not say what a search had to find.
    unknown = not step.passages and step not in reference.supplies
    return Strength.DOUBTFUL if unknown and move.name == step.name else Strength.NONE


def prose_strength(search: Move, wanted: frozenset[Cell]) -> Strength:
    """A passage that names a value of the database need not say of it what the database does."""
    return Strength.DOUBTFUL if holds_values(search, wanted) else Strength.NONE


def holds_values(search: Move, values: frozenset[Cell]) -> bool:
    texts = [passage["text"] for passage in search.passages]
    return bool(values) and all(any(mentions(text, value) for text in texts) for value in values)


def _has_gold_passage(search: Move, step: Move) -> bool:
    """Any one of gold's passages will do, at any rank. Ids are unique within one retriever."""
    ids = {passage["id"] for passage in step.passages} if search.name == step.name else set()
    if any(found["id"] in ids for found in search.passages):
        return True
    texts = {fold(passage["text"]) for passage in step.passages} - {""}
    return any(fold(found["text"]) in texts for found in search.passages)
