"""Compare the whole tables behind handles, without holding their rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from domains.sqlite.table import Table
from evaluator.verdicts.grids import Grid, Row, stream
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
    if step.operation == "sort" and _preview(step, names) != _preview(move, names):
        return False
    is_in_place = (wanted.database, wanted.source) == (made.database, made.source)
    if is_in_place and all(wanted.columns[name] == made.columns[name] for name in names):
        if not _keep_the_same_rows(wanted, made):
            return False
        if step.operation != "sort" or wanted.order == made.order:
            return True
    if step.operation == "sort":
        pairs = zip(wanted.rows(names), made.rows(names), strict=True)
        return all(first == second for first, second in pairs)
    return _digest(wanted, names) == _digest(made, names)


def rows_if_just(move: Move, names: Sequence[str], wanted: Grid) -> Grid | None:
    """A table's rows on these columns, without repeats, if they are the wanted ones."""
    table = move.result.table
    if not table or not names or not set(names) <= table.columns.keys():
        return None
    seen: dict[Row, None] = {}
    # The preview costs no query, and most tables end there.
    for row in chain(_preview(move, names), stream(table, names)):
        if row not in wanted.distinct:
            return None
        seen[row] = None
    return Grid(list(seen)) if len(seen) == len(wanted.distinct) else None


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


def _preview(move: Move, names: Sequence[str]) -> Sequence[Row]:
    return move.shown.project([move.shown.names.index(name) for name in names]).rows


def _keep_the_same_rows(first: Table, second: Table) -> bool:
    """For tables of one size over one source, which SQLite can compare without sending a row."""
    where, values = (*first.where, *second.where), {**first.values, **second.values}
    return replace(first, where=where, values=values, known_count=None).count == first.count


def _digest(table: Table, names: Sequence[str]) -> int:
    """Equal for the same rows in any order. Hashing twice keeps swapped cells from cancelling."""
    return sum(hash(repr(hash(row))) for row in table.rows(names))
