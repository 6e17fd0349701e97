"""Find the gold step where an episode first went wrong, and the agent's best attempt at it."""

from itertools import takewhile
from typing import NamedTuple

from domains.values import cell
from evaluator.verdicts.endpoints import are_equivalent
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.matching import Strength
from evaluator.verdicts.moves import Move
from evaluator.verdicts.tables import same_table


class Blame(NamedTuple):
    step: Move
    attempt: Move | None  # None: the step's tool was never tried
    spare: list[Move]  # the calls that neither recovered nor copied another step
    recovered: dict[Move, Move]  # gold step -> the agent's call


def _open_steps(evidence: Evidence, *, by_chance: bool) -> list[Move]:
    """The unrecovered steps that still matter: one behind a recovered step does not."""
    reference = evidence.reference
    found: list[Move] = []
    for step in reversed(reference.steps):
        needed = step in reference.finals or any(c in found for c in reference.consumers(step))
        if needed and not _recoverer(step, evidence, by_chance):
            found.append(step)
    return found[::-1]


def blame(evidence: Evidence) -> Blame:
    """An agent may pass through the right table by chance, and spoil it with its next call."""
    found = _blame(evidence, by_chance=True)
    step, attempt = found.step, found.attempt
    inputs = [found.recovered[table].number for table in step.tables if table in found.recovered]
    if inputs and attempt and _shows_the_same(attempt, step):
        return _blame(evidence, by_chance=False)  # it read the right rows, so their source is wrong
    if not inputs or (attempt and attempt.request != step.request):
        return found
    literal = _blame(evidence, by_chance=False)
    if literal.attempt:
        spoilt = literal.attempt.number > min(inputs)
    else:
        spoilt = attempt is not None and any(
            min(inputs) < move.number < attempt.number for move in literal.spare
        )
    return literal if spoilt else found


def _blame(evidence: Evidence, *, by_chance: bool) -> Blame:
    reference, moves = evidence.reference, evidence.agent.moves
    unrecovered = _open_steps(evidence, by_chance=by_chance)
    applied = _applied_filters(evidence, unrecovered)
    step = _first_break([s for s in unrecovered if s not in applied] or unrecovered, evidence)
    recovered = applied | {
        other: move for other in reference.steps if (move := _recoverer(other, evidence, by_chance))
    }
    elsewhere = {other.request for other in reference.steps} - {step.request}
    taken = {move for other, move in recovered.items() if _is_for(move, other, step, evidence)}
    spare = [move for move in moves if move not in taken and move.request not in elsewhere]
    attempts = [move for move in spare if _uses_tool_of(step, move, evidence)]
    attempts = attempts or _repeated_branches(step, recovered, evidence)
    attempt = max(attempts, key=lambda move: _progress(step, move), default=None)
    return Blame(step, attempt, spare, recovered)


def name_faults(move: Move) -> tuple[list[str], list[str]]:
    """The arguments that the tool does not take, and the required ones that were left out."""
    if move.tool is None or not isinstance(move.arguments, dict):
        return [], []
    # The schema says what is required: gold's call can also hold optional arguments.
    return (
        [name for name in move.arguments if name not in move.tool.parameters],
        [name for name in move.tool.required if name not in move.arguments],
    )


def has_right_names(move: Move) -> bool:
    return isinstance(move.arguments, dict) and not any(name_faults(move))


def _shows_the_same(move: Move, step: Move) -> bool:
    reads = step.operation in ("retrieve", "get_column") and move.ok
    return reads and move.shown.rows == step.shown.rows and move.request != step.request


def _recoverer(step: Move, evidence: Evidence, by_chance: bool) -> Move | None:
    strength, move = evidence.support(step)
    if move is None or (step.result.table and not by_chance and move.plan != step.plan):
        return None
    if strength is Strength.FULL or step in evidence.reference.finals:
        return move if strength is Strength.FULL else None
    # A value that the agent picked out and passed on was recovered, wherever it stood.
    wanted = evidence.reference.wanted_from(step)
    later = (other for other in evidence.agent.moves if other.number > move.number)
    carried = bool(wanted) and any(wanted <= other.values for other in later)
    return move if carried and (strength is Strength.PARTIAL or move.name != step.name) else None


def _applied_filters(evidence: Evidence, unrecovered: list[Move]) -> dict[Move, Move]:
    """Consecutive filters match in any order: credit the agent's longest run of right ones."""
    applied: dict[Move, Move] = {}
    for end in unrecovered:
        consumers = evidence.reference.consumers(end)
        if not end.filter_run or (consumers and all(end in c.filter_run for c in consumers)):
            continue
        wanted = {step.request: step for step in end.filter_run}
        start = end.filter_run[0].tables[0]
        runs = [
            run
            for move in evidence.agent.successes
            if (run := move.filter_run)
            and all(other.request in wanted for other in run)
            and same_table(start, run[0].tables[0])
        ]
        applied |= {wanted[move.request]: move for move in max(runs, key=len, default=())}
    return applied


def _first_break(candidates: list[Move], evidence: Evidence) -> Move:
    """A filter that was asked for rightly, but after a faulty one, only follows from that."""
    moves, right = evidence.agent.moves, {step.request for step in evidence.reference.steps}
    run = [step for step in candidates if candidates[0] in step.filter_run]

    def inherits_fault(move: Move) -> bool:
        if move.tables:
            return any(earlier.request not in right for earlier in move.filter_run)
        failures = takewhile(lambda other: not other.ok, reversed(moves[: moves.index(move)]))
        return any(other.request != move.request for other in failures)  # its handle was never made

    excused = {move.request for move in moves if has_right_names(move) and inherits_fault(move)}
    return next((step for step in run if step.request not in excused), candidates[0])


def _repeated_branches(step: Move, recovered: dict[Move, Move], evidence: Evidence) -> list[Move]:
    """Calls that start a sibling branch for a second time, where this step's should start."""
    moves, steps = evidence.agent.moves, evidence.reference.steps
    siblings = {s.plan for s in steps if step.tables and s.tables == step.tables and s in recovered}
    built_on = {table for move in moves for table in move.tables} - set(recovered.values())
    return [
        move
        for move in moves
        if move in built_on and move.plan in siblings and _uses_tool_of(step, move, evidence)
    ]


def _is_for(move: Move, other: Move, step: Move, evidence: Evidence) -> bool:
    """A wrong call can happen to leave another step's content; it is still an attempt here."""
    return _uses_tool_of(other, move, evidence) or not _uses_tool_of(step, move, evidence)


def _uses_tool_of(step: Move, move: Move, evidence: Evidence) -> bool:
    return bool(step.tool and move.tool and are_equivalent(step.tool, move.tool, evidence.domain))


def _progress(step: Move, move: Move) -> tuple[bool, int, bool, int]:
    agreeing = sum(cell(move.settings.get(n)) == cell(v) for n, v in step.settings.items())
    return has_right_names(move), agreeing, move.ok, -move.number
