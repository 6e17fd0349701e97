"""What was wrong with an attempt whose tool and argument names were right."""

import re
import unicodedata
from typing import Any

from domains.values import cell, cells_in, mentions
from evaluator.answers.tokens import keys_of
from evaluator.verdicts.attribution import Blame
from evaluator.verdicts.findings import Fault, Undecided
from evaluator.verdicts.moves import DATA_ARGUMENTS, HANDLE_ARGUMENTS, Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.wording import named, quote
from vakra_common.errors import shorten

_ID_NAME = re.compile(r"(?i:(?:\b|_)id)$|[a-z]I[Dd]$")


def value_fault(blame: Blame, move: Move, reference: Reference) -> Fault:
    step = blame.step
    if step.family == "retriever" and move.ok:
        return _missed_search(step, move, reference)
    if step.family != "retriever" and (difference := _first_difference(step, move)):
        name, actual, expected = difference
        reason = f"{named(move)} has {shorten(name)}={quote(actual)}; expected {quote(expected)}"
        return Fault(_kind_of_difference(step, name, actual, expected, reference), reason)
    if move.result.error in ("unavailable", "limit"):
        raise could_not_run(move)
    if step.tables:
        return _wrong_handle(blame, move)
    if not move.ok:
        return Fault("wrong_value", f"{named(move)} was rejected: {shorten(move.result.text)}")
    return Fault("value_not_carried", f"{named(move)} has values that no earlier result gave it")


def could_not_run(move: Move) -> Undecided:
    return Undecided("tool_failed", f"{named(move)} could not run: {shorten(move.result.text)}")


def _missed_search(step: Move, move: Move, reference: Reference) -> Fault:
    query, wanted = move.settings["question"], reference.wanted_from(step)
    sought = f"holds {quote(min(wanted, key=str))}" if wanted else "is one of gold's"
    reason = f"{named(move)} searched for {quote(query)}, and no passage found {sought}"
    carried = [value for fed in reference.feeders[step] for value in reference.wanted_from(fed)]
    if not carried or any(mentions(query, value) for value in carried):
        return Fault("retrieval_missed", reason)
    across = any(fed.family != "retriever" for fed in reference.feeders[step])
    cause = "value_not_carried_across_sources" if across else "value_not_carried"
    return Fault(cause, f"{reason}; the query leaves out {quote(min(carried, key=str))}")


def _first_difference(step: Move, move: Move) -> tuple[str, Any, Any] | None:
    """An argument's name, its value, and gold's."""
    names = theirs = [name for name in step.settings if name in move.settings]
    if step.family == "rest" and len(names) < len(step.settings):
        names, theirs = list(step.settings), list(move.settings)  # an equivalent tool's own names
    pairs = [(t, move.settings[t], step.settings[n]) for n, t in zip(names, theirs, strict=False)]
    differing = [pair for pair in pairs if cell(pair[1]) != cell(pair[2])]
    if not differing and not move.ok:  # "7" for 7 is rejected, and so is a count of no column
        differing = [pair for pair in pairs if isinstance(pair[1], str) != isinstance(pair[2], str)]
        key, golds = move.given.get("key_name", ""), step.given.get("key_name", "")
        if key and key != golds and len(move.tables) == len(step.tables):
            differing.append(("key_name", key, golds))
    return differing[0] if differing else None


def _kind_of_difference(
    step: Move, name: str, actual: Any, expected: Any, reference: Reference
) -> str:
    if step.family == "table" and name not in (*DATA_ARGUMENTS, "tool_universe_id"):
        return "wrong_column" if name == "key_name" else "wrong_option"
    sources = reference.trajectory.sources(step)
    givers = {giver for value in cells_in(expected) for giver in sources.get(value, ())}
    if any(giver.family == "retriever" for giver in givers):
        return "value_not_carried_across_sources"
    if _is_respelt(actual, expected):
        return "case_or_format"
    if givers:
        rivals = (c for giver in givers for c in giver.shown.columns if cell(expected) in c)
        return "wrong_entity" if any(cell(actual) in c for c in rivals) else "value_not_carried"
    is_name = isinstance(expected, str) and any(map(str.isalpha, expected))
    is_id = _ID_NAME.search(str(step.settings.get("key_name", name)))
    return "wrong_entity" if is_name or is_id else "wrong_value"


def _is_respelt(actual: Any, expected: Any) -> bool:
    if _bare(actual) == _bare(expected) or cell(actual) == cell(expected):
        return True
    # Read as an answer would be, "9 March 2024" is "2024-03-09" and "2023-24" is "2023/2024".
    is_text = isinstance(actual, str) and isinstance(expected, str)
    return is_text and keys_of(actual) == keys_of(expected)


def _bare(value: Any) -> list[str]:
    """A value without case, accents or punctuation. The parts of a date may be in any order."""
    text = unicodedata.normalize("NFKD", str(value)).casefold()
    if isinstance(value, str) and re.fullmatch(r"[0-9]+([-/. :][0-9]+)+", text):
        return sorted(part.lstrip("0") for part in re.findall(r"[0-9]+", text))
    return [text if isinstance(value, int | float) else "".join(filter(str.isalnum, text))]


def _wrong_handle(blame: Blame, move: Move) -> Fault:
    step = blame.step
    right = [blame.recovered[table] for table in step.tables if table in blame.recovered]
    if step.filter_run:  # a filter belongs on the last of those applied, whatever their order
        run = [m for s, m in blame.recovered.items() if s.filter_run[:1] == step.filter_run[:1]]
        right = sorted(run, key=lambda other: other.number)[-1:] or right
    expected = [other.result.value["handle"] for other in right if other.result.table]
    expected = expected or [f"the table of step {table.number}" for table in step.tables]
    actual = [move.given[name] for name in HANDLE_ARGUMENTS if name in move.given]
    reason = (
        f"{named(move)} has the handle {' and '.join(map(quote, actual))}; "
        f"expected {' and '.join(map(quote, expected))}"
    )
    if step.filter_run and move.ok and right and right[0].number > move.number:
        reason = f"{named(right[0])} goes on from a table that lacks the filter of {named(move)}"
    return Fault("wrong_handle", reason, expected, actual)
