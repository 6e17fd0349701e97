"""Compare the whole tables behind handles, without holding their rows."""

from collections.abc import Sequence

from domains.tools.table import Table
from evaluator.verdicts.moves import Move


def same_table(step: Move, move: Move) -> bool:
    """Whether a call made the table that a gold step makes, on the columns that it kept."""
    wanted, made = step.result.table, move.result.table
    if not wanted or not made or wanted.count != made.count:
        return False
    if step.plan == move.plan:
        return True
    if not wanted.count or "get_data" in (step.operation, move.operation):
        return False
    names = [name for name in wanted.columns if name in made.columns]
    changed = [step.settings["key_name"]] if step.operation in ("sort", "transform") else []
    needed = wanted.columns if step.operation == "retrieve" else filter(None, changed)
    if not names or not set(needed) <= set(names):
        return False
    if step.operation == "sort" or wanted.order == made.order:
        pairs = zip(wanted.rows(names), made.rows(names), strict=True)
        return all(first == second for first, second in pairs)
    return _digest(wanted, names) == _digest(made, names)


def shown_whole(move: Move, moves: Sequence[Move]) -> bool:
    """Whether the agent was sent every row of a result: at once, or page by page."""
    table = move.result.table
    if table is None:
        return not move.result.cut and move.operation != "read_rows"
    reached = 0 if move.operation == "get_data" else len(move.shown.rows)
    for page in sorted(pages_of(move, moves), key=lambda page: page.result.value["offset"]):
        if (offset := page.result.value["offset"]) <= reached:
            reached = max(reached, offset + len(page.shown.rows))
    return reached >= table.count


def pages_of(move: Move, moves: Sequence[Move]) -> list[Move]:
    return [
        page for page in moves if move in page.tables and page.operation == "read_rows" and page.ok
    ]


def _digest(table: Table, names: Sequence[str]) -> int:
    """Equal for the same rows in any order. Hashing twice keeps swapped cells from cancelling."""
    return sum(hash(repr(hash(row))) for row in table.rows(names))
