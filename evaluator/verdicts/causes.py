"""Say why a step was missed: its stage, a finer cause, and expected beside actual."""

from difflib import SequenceMatcher

from evaluator.outcome import Bottleneck, Break, Stage
from evaluator.verdicts.attribution import Blame, has_right_names, name_faults
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.findings import Fault, Finding
from evaluator.verdicts.moves import Move
from evaluator.verdicts.values import value_fault
from evaluator.verdicts.wording import named, quote, signature
from vakra_common.errors import nearest, shorten

_BOTTLENECKS: dict[str, Bottleneck] = {
    "wrong_entity": "entity_disambiguation",
    "case_or_format": "entity_disambiguation",
    "value_not_carried_across_sources": "cross_source_alignment",
    "wrong_column": "field_semantics",
    "look_alike_tool": "field_semantics",
}
_LOOKS_ALIKE = 0.6  # the share of two names that is the same


def explain(blame: Blame, evidence: Evidence) -> Finding:
    step, move = blame.step, blame.attempt
    if move is None:
        move = _substitute(blame, evidence)
        return _failure("tool_selection", _selection(blame, move, evidence), step, move, evidence)
    if not has_right_names(move):
        return _failure("argument_names", _names(move), step, move, evidence)
    fault = value_fault(blame, move, evidence.reference)
    return _failure("argument_values", fault, step, move, evidence)


def explain_misreading(evidence: Evidence) -> Finding | None:
    """An agent that was shown the evidence in a table, and then read another column or table."""
    [*others, step], holder = evidence.reference.finals, evidence.weakest.move
    move, wanted = evidence.agent.successes[-1], set(step.shown.names)
    reads = move.operation in ("retrieve", "get_column") and move is not holder
    if others or not holder or not holder.result.table or not reads or not wanted:
        return None
    lead = f"{named(holder)} gave the evidence, but {named(move)} reads"
    has_column = bool(wanted & set(move.shown.names))
    if holder in move.tables and not has_column:
        reason = f"{lead} another column; step {step.number} is {signature(step)}"
        fault = Fault("wrong_column", reason)
    elif holder not in move.tables and has_column and move.shown.cells != step.shown.cells:
        right, taken = holder.result.value["handle"], move.given["data_label"]
        reason = f"{lead} {quote(taken)}; expected {quote(right)}"
        fault = Fault("wrong_handle", reason, [right], [taken])
    else:
        return None
    return _failure("final_response", fault, step, move, evidence)


def _failure(
    stage: Stage, fault: Fault, step: Move, move: Move | None, evidence: Evidence
) -> Finding:
    found = Break(
        cause=fault.cause,
        bottleneck=_BOTTLENECKS.get(fault.cause),
        step=step.number,
        hop=evidence.reference.hop(step),
        call=move.number if move else None,
        expected=signature(step, fault.expected_handles),
        actual=signature(move, fault.actual_handles) if move else None,
        expected_tool=step.name,
        actual_tool=shorten(move.name) if move else None,
    )
    return Finding("fail", fault.reason, stage, found)


def _substitute(blame: Blame, evidence: Evidence) -> Move | None:
    """The call that the agent most likely made in the step's place."""
    step = blame.step
    fed_by = [blame.recovered[f] for f in evidence.reference.feeders[step] if f in blame.recovered]
    after = max((move.number for move in fed_by), default=0)
    ahead = {other.name for other in evidence.reference.steps[step.number :]}
    moves = [
        move
        for move in blame.spare
        if move.number > after
        and move.operation not in ("get_data", "read_rows")
        and (move.name not in ahead or move.values & step.values)
    ]
    return max(
        moves,
        key=lambda move: _likeness(move.name, step.name) + bool(move.values & step.values),
        default=None,
    )


def _selection(blame: Blame, move: Move | None, evidence: Evidence) -> Fault:
    step = blame.step
    expected = f"step {step.number} is {signature(step)}"
    if move is None:
        made = [other for other in evidence.agent.moves if other.number]
        if not made:
            return Fault("stopped_early", f"made no call; {expected}")
        ahead = {other.name for other in evidence.reference.steps[step.number :]}
        if any(other.name in ahead and other not in blame.recovered.values() for other in made):
            return Fault("skipped_step", f"went on without {step.name}; {expected}")
        return Fault("stopped_early", f"stopped after {named(made[-1])}; {expected}")
    if move.tool is None:
        return Fault("invented_tool", f"{named(move)} names a tool that does not exist; {expected}")
    if move.operation == step.operation == "get_column":
        return Fault("wrong_column", f"{named(move)} reads another column; {expected}")
    same_operation = move.operation is not None and move.operation == step.operation
    if same_operation or _likeness(move.name, step.name) >= _LOOKS_ALIKE:
        return Fault("look_alike_tool", f"{named(move)} uses a look-alike tool; {expected}")
    return Fault("wrong_tool", f"{named(move)} uses another tool; {expected}")


def _names(move: Move) -> Fault:
    invented, missing = name_faults(move)
    if invented and move.tool:
        meant = nearest(invented[0], missing)
        takes = ", ".join(move.tool.parameters) or "none"
        expected = f"expected {quote(meant)}" if meant else f"it takes {takes}"
        return Fault(
            "invented_argument",
            f"{named(move)} has no argument {quote(invented[0])}; {expected}",
        )
    if missing:
        return Fault("missing_argument", f"{named(move)} lacks the argument {quote(missing[0])}")
    return Fault("malformed_arguments", f"{named(move)} has arguments that are not a JSON object")


def _likeness(first: str, second: str) -> float:
    first, second = (shorten(name).casefold().removeprefix("get_") for name in (first, second))
    return SequenceMatcher(None, first, second).ratio()
