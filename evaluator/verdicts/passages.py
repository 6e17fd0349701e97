"""Whether a search found what a document step needs."""

from evaluator.verdicts.cells import Cell, fold, mentions
from evaluator.verdicts.moves import Move


def is_gold_passage(search: Move, step: Move) -> bool:
    """Any one of gold's passages will do, at any rank. Ids are unique within one retriever."""
    ids = {passage["id"] for passage in step.passages} if search.name == step.name else set()
    texts = {fold(passage["text"]) for passage in step.passages} - {""}
    return any(found["id"] in ids or fold(found["text"]) in texts for found in search.passages)


def holds_values(search: Move, values: frozenset[Cell]) -> bool:
    texts = [passage["text"] for passage in search.passages]
    return bool(values) and all(any(mentions(text, value) for text in texts) for value in values)
