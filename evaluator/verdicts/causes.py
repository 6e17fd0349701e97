"""Say why a step was missed: its stage, a finer cause, and expected beside actual."""

import re
import unicodedata
from difflib import SequenceMatcher
from typing import Any

from domains.errors import nearest, shorten
from evaluator.outcome import Bottleneck, Break, Stage
from evaluator.verdicts.attribution import Blame, has_right_names, name_faults
from evaluator.verdicts.cells import cell, cells_in, mentions
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.findings import Finding, Undecided
from evaluator.verdicts.moves import DATA_ARGUMENTS, HANDLE_ARGUMENTS, Move
from evaluator.verdicts.wording import named, quote, signature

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
    stage: Stage
    if move is None:
        move = _substitute(blame, evidence)
        stage, (cause, reason) = "tool_selection", _selection(blame, move, evidence)
    elif not has_right_names(move):
        stage, (cause, reason) = "argument_names", _names(move)
    else:
        stage, (cause, reason) = "argument_values", _values(blame, move, evidence)
    return _failure(stage, cause, reason, step, move, evidence)


def explain_misreading(evidence: Evidence) -> Finding | None:
    """An agent that was shown the evidence in a table, and then read another column of it."""
    [*others, step], holder = evidence.reference.finals, evidence.weakest.move
    move, wanted = evidence.agent.successes[-1], set(step.shown.names)
    reads = holder in move.tables and move.operation in ("retrieve", "get_column")
    if others or not holder or not reads or not wanted or wanted & set(move.shown.names):
        return None
    reason = (
        f"{named(holder)} gave the evidence, but {named(move)} reads another column; "
        f"step {step.number} is {signature(step)}"
    )
    return _failure("final_response", "wrong_column", reason, step, move, evidence)


def _failure(
    stage: Stage, cause: str, reason: str, step: Move, move: Move | None, evidence: Evidence
) -> Finding:
    found = Break(
        cause=cause,
        bottleneck=_BOTTLENECKS.get(cause),
        step=step.number,
        hop=evidence.reference.hop(step),
        call=move.number if move else None,
        expected=signature(step),
        actual=signature(move) if move else None,
        expected_tool=step.name,
        actual_tool=shorten(move.name) if move else None,
    )
    return Finding("fail", reason, stage, found)


def could_not_run(move: Move) -> Undecided:
    return Undecided("tool_failed", f"{named(move)} could not run: {shorten(move.result.text)}")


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


def _selection(blame: Blame, move: Move | None, evidence: Evidence) -> tuple[str, str]:
    step = blame.step
    expected = f"step {step.number} is {signature(step)}"
    if move is None:
        made = [other for other in evidence.agent.moves if other.number]
        if not made:
            return "stopped_early", f"made no call; {expected}"
        ahead = {other.name for other in evidence.reference.steps[step.number :]}
        if any(other.name in ahead and other not in blame.recovered.values() for other in made):
            return "skipped_step", f"went on without {step.name}; {expected}"
        return "stopped_early", f"stopped after {named(made[-1])}; {expected}"
    if move.tool is None:
        return "invented_tool", f"{named(move)} names a tool that does not exist; {expected}"
    if move.operation == step.operation == "get_column":
        return "wrong_column", f"{named(move)} reads another column; {expected}"
    same_operation = move.operation is not None and move.operation == step.operation
    if same_operation or _likeness(move.name, step.name) >= _LOOKS_ALIKE:
        return "look_alike_tool", f"{named(move)} uses a look-alike tool; {expected}"
    return "wrong_tool", f"{named(move)} uses another tool; {expected}"


def _names(move: Move) -> tuple[str, str]:
    invented, missing = name_faults(move)
    if invented and move.tool:
        meant = nearest(invented[0], missing)
        takes = ", ".join(move.tool.parameters) or "none"
        expected = f"expected {quote(meant)}" if meant else f"it takes {takes}"
        return (
            "invented_argument",
            f"{named(move)} has no argument {quote(invented[0])}; {expected}",
        )
    if missing:
        return "missing_argument", f"{named(move)} lacks the argument {quote(missing[0])}"
    return "malformed_arguments", f"{named(move)} has arguments that are not a JSON object"


def _values(blame: Blame, move: Move, evidence: Evidence) -> tuple[str, str]:
    step = blame.step
    if step.family == "retriever" and move.ok:
        return _search(step, move, evidence)
    if step.family != "retriever" and (difference := _first_difference(step, move)):
        name, actual, expected = difference
        cause = _kind_of_difference(step, name, actual, expected, evidence)
        return cause, f"{named(move)} has {name}={quote(actual)}; expected {quote(expected)}"
    if move.result.error in ("unavailable", "limit"):
        raise could_not_run(move)
    if step.tables:
        return "wrong_handle", _handle(blame, move)
    if not move.ok:
        return "wrong_value", f"{named(move)} was rejected: {shorten(move.result.text, 120)}"
    return "value_not_carried", f"{named(move)} has values that no earlier result gave it"


def _search(step: Move, move: Move, evidence: Evidence) -> tuple[str, str]:
    query, reference = move.settings["question"], evidence.reference
    wanted = sorted(reference.wanted_from(step), key=str)
    sought = f"holds {quote(wanted[0])}" if wanted else "is one of gold's"
    reason = f"{named(move)} searched for {quote(query)}, and no passage found {sought}"
    carried = [value for fed in reference.feeders[step] for value in reference.wanted_from(fed)]
    if carried and not any(mentions(query, value) for value in carried):
        across = any(fed.family != "retriever" for fed in reference.feeders[step])
        cause = "value_not_carried_across_sources" if across else "value_not_carried"
        return cause, f"{reason}; the query leaves out {quote(min(carried, key=str))}"
    return "retrieval_missed", reason


def _first_difference(step: Move, move: Move) -> tuple[str, Any, Any] | None:
    names = list(step.settings)
    if step.family == "rest":  # an equivalent tool may call its parameters something else
        theirs = names if move.settings.keys() == step.settings.keys() else list(move.settings)
    else:
        theirs = names = [name for name in names if name in move.settings]
    pairs = [(t, move.settings[t], step.settings[n]) for n, t in zip(names, theirs, strict=False)]
    differing = [pair for pair in pairs if cell(pair[1]) != cell(pair[2])]
    if not differing and not move.ok:  # "7" for 7 is rejected; a count may name a wrong column
        differing = [pair for pair in pairs if isinstance(pair[1], str) != isinstance(pair[2], str)]
        key = move.given.get("key_name")
        if key and "key_name" not in move.settings and len(move.tables) == len(step.tables):
            differing.append(("key_name", key, step.given.get("key_name", "")))
    return differing[0] if differing else None


def _kind_of_difference(
    step: Move, name: str, actual: Any, expected: Any, evidence: Evidence
) -> str:
    if name == "key_name" and step.family == "table":
        return "wrong_column"
    if _bare(actual) == _bare(expected) or cell(actual) == cell(expected):
        return "case_or_format"
    values = set(cells_in(expected))
    if step.family == "table" and name not in (*DATA_ARGUMENTS, "tool_universe_id"):
        return "wrong_option"
    sources = evidence.reference.trajectory.sources(step)
    if givers := [giver for value in values for giver in sources.get(value, ())]:
        across = any(giver.family == "retriever" for giver in givers)
        return "value_not_carried_across_sources" if across else "value_not_carried"
    label = str(step.settings.get("key_name", name))
    is_name = isinstance(expected, str) and any(map(str.isalpha, expected))
    return (
        "wrong_entity"
        if is_name or re.search(r"(?i:\b|_)id$|[a-z]I[Dd]$", label)
        else "wrong_value"
    )


def _handle(blame: Blame, move: Move) -> str:
    step = blame.step
    handles = [quote(move.given[name]) for name in HANDLE_ARGUMENTS if name in move.given]
    if len(move.tables) < len(handles):
        return f"{named(move)} has the handle {' and '.join(handles)}, which no call returned"
    right = [blame.recovered[table] for table in step.tables if table in blame.recovered]
    if step.filter_run:
        run = [m for s, m in blame.recovered.items() if s.filter_run[:1] == step.filter_run[:1]]
        right = sorted(run, key=lambda other: other.number)[-1:] or right
        if right and right[0].number > move.number:
            return f"{named(right[0])} goes on from a table that lacks the filter of {named(move)}"
    expected = [quote(m.result.value["handle"]) for m in right if m.result.table]
    wanted = " and ".join(expected) or f"the result of step {step.tables[0].number}"
    return f"{named(move)} has the handle {' and '.join(handles)}; expected {wanted}"


def _bare(value: Any) -> list[str]:
    """A value without case, accents or punctuation. The parts of a date may be in any order."""
    text = unicodedata.normalize("NFKD", str(value)).casefold()
    if isinstance(value, str) and re.fullmatch(r"[0-9]+([-/. :][0-9]+)+", text):
        return sorted(part.lstrip("0") for part in re.findall(r"[0-9]+", text))
    return [text if isinstance(value, int | float) else "".join(filter(str.isalnum, text))]


def _likeness(first: str, second: str) -> float:
    first, second = (shorten(name).casefold().removeprefix("get_") for name in (first, second))
    return SequenceMatcher(None, first, second).ratio()
