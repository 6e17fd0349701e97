"""Tell a choice from a guess, when the agent was shown a bare list that holds the answer."""

from domains.values import Cell, fold
from evaluator.verdicts.moves import Move
from evaluator.verdicts.trajectory import Trajectory


def could_choose(
    wanted: frozenset[Cell], listing: Move, agent: Trajectory, gold_values: frozenset[Cell]
) -> bool:
    is_sorted = any(move.operation == "sort" for move in agent.route([listing]))
    return (
        is_sorted
        or _read_another_column(listing, agent)
        or _looked_several_up(wanted, listing, agent)
        or _shows_in_the_text(wanted, gold_values)
    )


def _read_another_column(listing: Move, agent: Trajectory) -> bool:
    return bool(listing.tables) and any(
        move.tables == listing.tables and set(move.shown.names) - set(listing.shown.names)
        for move in agent.successes
        if move.operation in ("retrieve", "get_column")
    )


def _looked_several_up(wanted: frozenset[Cell], listing: Move, agent: Trajectory) -> bool:
    passed_on = {value for move in agent.successes for value in move.values}
    return wanted < listing.shown.cells & passed_on


def _shows_in_the_text(wanted: frozenset[Cell], gold_values: frozenset[Cell]) -> bool:
    """As when gold asks for the names that contain a word."""
    parts = [fold(str(value)).strip("%") for value in gold_values]
    return bool(parts) and all(part in fold(str(value)) for part in parts for value in wanted)
