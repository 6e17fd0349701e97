"""Say what was wrong with the call that is blamed: its cause, and expected beside actual."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from domains.values import cell, cells_in, mentions
from evaluator.answers.tokens import keys_of
from evaluator.causes import Cause, Stage
from evaluator.outcome import Finding
from evaluator.verdicts.blame import Blame, has_right_names, name_faults
from evaluator.verdicts.calls import (
    DATA_ARGUMENTS,
    HANDLE_ARGUMENTS,
    LinkedCall,
    named,
    quote,
    rejection,
    signature,
)
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.strength import document_step_strength
from vakra_common.errors import nearest, shorten
from vakra_common.llm_rejected_calls import UNNAMED

_LOOKS_ALIKE = 0.6  # the share of two names that is the same
_ID_NAME = re.compile(r"(?i:(?:\b|_)id)$|[a-z]I[Dd]$")


class Fault(NamedTuple):
    cause: Cause
    reason: str
    # Given only when the handles are what is wrong.
    expected_handles: Sequence[Any] = ()
    actual_handles: Sequence[Any] = ()


class Difference(NamedTuple):
    name: str
    value: Any
    golds_name: str  # an equivalent tool may have names of its own
    golds_value: Any


def explain(blame: Blame, evidence: Evidence) -> Finding:
    step, call = blame.step, blame.call
    if call is None:
        call = _substitute(blame, evidence)
        if call and call.name == UNNAMED:
            reason = f"call {call.number} was so malformed that the provider did not name its tool"
            fault = Fault(Cause.malformed_arguments, reason)
            return _failure("argument_names", fault, step, call, evidence)
        return _failure("tool_selection", _selection(blame, call, evidence), step, call, evidence)
    if not has_right_names(call):
        return _failure("argument_names", _names(call), step, call, evidence)
    fault = _values(blame, call, evidence.gold)
    return _failure("argument_values", fault, step, call, evidence)


def explain_misreading(evidence: Evidence) -> Finding | None:
    """An agent that was shown the evidence in a table, and then read another column or table."""
    [*others, step], holder = evidence.gold.finals, evidence.weakest.call
    call, wanted = evidence.agent.successes[-1], set(step.shown.names)
    reads = call.operation in ("retrieve", "get_column") and call is not holder
    if others or not holder or not holder.result.table or not reads or not wanted:
        return None
    lead = f"{named(holder)} gave the evidence, but {named(call)} reads"
    has_column = bool(wanted & set(call.shown.names))
    if holder in evidence.agent.route([call]) and not has_column:
        reason = f"{lead} another column; step {step.number} is {signature(step)}"
        fault = Fault(Cause.wrong_column, reason)
    elif holder not in call.tables and has_column and call.shown.cells != step.shown.cells:
        right, taken = holder.result.value["handle"], call.given["data_label"]
        reason = f"{lead} {quote(taken)}; expected {quote(right)}"
        fault = Fault(Cause.wrong_handle, reason, [right], [taken])
    else:
        return None
    return _failure("final_response", fault, step, call, evidence)


def is_right_but_did_not_run(step: LinkedCall, call: LinkedCall) -> bool:
    if call.result.error == "upstream_error" and not rejection(call.tool, call.arguments):
        # It only added optional arguments, which may or may not be what the upstream failed on.
        return all(difference.name not in step.given for difference in differences(step, call))
    if call.result.error not in ("unavailable", "limit") or not has_right_names(call):
        return False
    return step.gives == "passages" or not differences(step, call)


def _failure(
    stage: Stage, fault: Fault, step: LinkedCall, call: LinkedCall | None, evidence: Evidence
) -> Finding:
    return Finding.failed(
        fault.cause,
        fault.reason,
        at=stage,
        step=step.number,
        hop=evidence.gold.hop(step),
        call=call.number if call else None,
        expected=signature(step, fault.expected_handles),
        actual=signature(call, fault.actual_handles) if call else None,
        expected_tool=step.name,
        actual_tool=shorten(call.name) if call else None,
    )


def _substitute(blame: Blame, evidence: Evidence) -> LinkedCall | None:
    """The call that the agent most likely made in the step's place."""
    step = blame.step
    before = evidence.gold.feeders[step]
    if step.gives == "content":  # a step may rest on an earlier one with no value to show it
        before = evidence.gold.steps[: step.number - 1]
    fed_by = [blame.recovered[f] for f in before if f in blame.recovered]
    after = max((call.number for call in fed_by), default=0)
    ahead = {other.name for other in evidence.gold.steps[step.number :]}
    calls = [
        call
        for call in blame.spare
        if call.number > after
        and call.operation not in ("get_data", "read_rows")
        and (call.name not in ahead or call.values & step.values)
    ]
    return max(
        calls,
        key=lambda call: _likeness(call.name, step.name) + bool(call.values & step.values),
        default=None,
    )


def _selection(blame: Blame, call: LinkedCall | None, evidence: Evidence) -> Fault:
    step = blame.step
    expected = f"step {step.number} is {signature(step)}"
    if call is None:
        made = [other for other in evidence.agent.calls if other.number]
        if not made:
            return Fault(Cause.stopped_early, f"made no call; {expected}")
        ahead = {other.name for other in evidence.gold.steps[step.number :]}
        if any(other.name in ahead and other not in blame.recovered.values() for other in made):
            return Fault(Cause.skipped_step, f"went on without {step.name}; {expected}")
        return Fault(Cause.stopped_early, f"stopped after {named(made[-1])}; {expected}")
    if call.tool is None:
        return Fault(
            Cause.invented_tool, f"{named(call)} names a tool that does not exist; {expected}"
        )
    if call.operation == step.operation == "get_column":
        return Fault(Cause.wrong_column, f"{named(call)} reads another column; {expected}")
    same_operation = call.operation is not None and call.operation == step.operation
    if same_operation or _likeness(call.name, step.name) >= _LOOKS_ALIKE:
        return Fault(Cause.look_alike_tool, f"{named(call)} uses a look-alike tool; {expected}")
    return Fault(Cause.wrong_tool, f"{named(call)} uses another tool; {expected}")


def _names(call: LinkedCall) -> Fault:
    invented, missing = name_faults(call)
    if invented and call.tool:
        meant = nearest(invented[0], missing)
        takes = ", ".join(call.tool.parameters) or "none"
        expected = f"expected {quote(meant)}" if meant else f"it takes {takes}"
        return Fault(
            Cause.invented_argument,
            f"{named(call)} has no argument {quote(invented[0])}; {expected}",
        )
    if missing:
        return Fault(
            Cause.missing_argument, f"{named(call)} lacks the argument {quote(missing[0])}"
        )
    return Fault(
        Cause.malformed_arguments, f"{named(call)} has arguments that are not a JSON object"
    )


def _likeness(first: str, second: str) -> float:
    first, second = (shorten(name).casefold().removeprefix("get_") for name in (first, second))
    return SequenceMatcher(None, first, second).ratio()


def _values(blame: Blame, call: LinkedCall, gold: ReplayedGold) -> Fault:
    step = blame.step
    if step.gives == "passages" and call.ok:
        return _missed_search(step, call, gold)
    if step.gives != "passages" and (differing := differences(step, call)):
        name, actual, _, expected = differing[0]
        reason = f"{named(call)} has {shorten(name)}={quote(actual)}; expected {quote(expected)}"
        if step.gives == "content" and expected is None:
            reason = f"{named(call)} has {shorten(name)}={quote(actual)}, which gold leaves out"
        elif step.gives == "content" and name not in call.given:
            reason = f"{named(call)} leaves out {shorten(name)}; expected {quote(expected)}"
        if wanted := _type_missed(call, name):
            return Fault(Cause.wrong_type, f"{reason}, of type {wanted}")
        return Fault(_kind_of_difference(step, name, actual, expected, gold), reason)
    if step.tables:
        return _wrong_handle(blame, call)
    if not call.ok:
        return Fault(Cause.wrong_value, f"{named(call)} was rejected: {shorten(call.result.text)}")
    return Fault(
        Cause.value_not_carried, f"{named(call)} has values that no earlier result gave it"
    )


def _type_missed(call: LinkedCall, name: str) -> str | None:
    """The type that the tool's schema asks for, if the call was refused with a value of another."""
    wanted = call.tool and call.tool.parameters.get(name, {}).get("type")
    if call.ok or not wanted or name not in call.given:
        return None
    from jsonschema import Draft202012Validator

    fits = Draft202012Validator({"type": wanted}).is_valid(call.given[name])
    return None if fits else wanted if isinstance(wanted, str) else " or ".join(wanted)


def _missed_search(step: LinkedCall, call: LinkedCall, gold: ReplayedGold) -> Fault:
    query, wanted = call.settings["question"], gold.wanted_from(step)
    sought = f"holds {quote(min(wanted, key=str))}" if wanted else "is one of gold's"
    some = "one of the passages" if document_step_strength(step, call, gold) else "no passage"
    reason = f"{named(call)} searched for {quote(query)}, and {some} found {sought}"
    carried = [value for fed in gold.feeders[step] for value in gold.wanted_from(fed)]
    if not carried or any(mentions(query, value) for value in carried):
        return Fault(Cause.retrieval_missed, reason)
    across = any(fed.gives != "passages" for fed in gold.feeders[step])
    cause = Cause.value_not_carried_across_sources if across else Cause.value_not_carried
    return Fault(cause, f"{reason}; the query leaves out {quote(min(carried, key=str))}")


def differences(step: LinkedCall, call: LinkedCall) -> list[Difference]:
    """The arguments whose values are not gold's. Handles are left out."""
    names = theirs = [name for name in step.settings if name in call.settings]
    if step.gives == "rows" and len(names) < len(step.settings):
        names, theirs = list(step.settings), list(call.settings)  # an equivalent tool's own names
    if step.gives == "content":  # gold's own arguments first, and its schema may take any others
        names = theirs = list(dict.fromkeys([*step.given, *step.settings, *call.settings]))
    pairs = [
        Difference(their, call.settings.get(their), name, step.settings.get(name))
        for name, their in zip(names, theirs, strict=False)
    ]
    differing = [pair for pair in pairs if cell(pair.value) != cell(pair.golds_value)]
    if not differing and not call.ok:  # "7" for 7 is rejected, and so is a count of no column
        differing = [p for p in pairs if isinstance(p.value, str) != isinstance(p.golds_value, str)]
        key, golds = call.given.get("key_name", ""), step.given.get("key_name", "")
        if key and key != golds and len(call.tables) == len(step.tables):
            differing.append(Difference("key_name", key, "key_name", golds))
    return differing


def _kind_of_difference(
    step: LinkedCall, name: str, actual: Any, expected: Any, gold: ReplayedGold
) -> Cause:
    if step.gives == "table" and name not in (*DATA_ARGUMENTS, "tool_universe_id"):
        return Cause.wrong_column if name == "key_name" else Cause.wrong_option
    sources = gold.trajectory.sources(step)
    givers = {giver for value in cells_in(expected) for giver in sources.get(value, ())}
    if any(giver.gives == "passages" for giver in givers):
        return Cause.value_not_carried_across_sources
    if _is_respelt(actual, expected):
        return Cause.case_or_format
    if any(giver.gives == "content" and giver.gave(cell(actual)) for giver in givers):
        return Cause.wrong_entity
    if givers:
        rivals = (c for giver in givers for c in giver.shown.columns if cell(expected) in c)
        return (
            Cause.wrong_entity
            if any(cell(actual) in c for c in rivals)
            else Cause.value_not_carried
        )
    is_name = isinstance(expected, str) and any(map(str.isalpha, expected))
    if step.gives == "content" and step.tool and name not in step.tool.required:
        is_name = is_name and not re.fullmatch("[a-z_]+", expected)  # an option, such as "open"
    is_id = _ID_NAME.search(str(step.settings.get("key_name", name)))
    return Cause.wrong_entity if is_name or is_id else Cause.wrong_value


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


def _wrong_handle(blame: Blame, call: LinkedCall) -> Fault:
    step = blame.step
    right = [blame.recovered[table] for table in step.tables if table in blame.recovered]
    if step.filter_run:  # a filter belongs on the last of those applied, whatever their order
        run = [m for s, m in blame.recovered.items() if s.filter_run[:1] == step.filter_run[:1]]
        right = sorted(run, key=lambda other: other.number)[-1:] or right
    expected = [other.result.value["handle"] for other in right if other.result.table]
    expected = expected or [f"the table of step {table.number}" for table in step.tables]
    actual = [call.given[name] for name in HANDLE_ARGUMENTS if name in call.given]
    reason = (
        f"{named(call)} has the handle {' and '.join(map(quote, actual))}; "
        f"expected {' and '.join(map(quote, expected))}"
    )
    if step.filter_run and call.ok and right and right[0].number > call.number:
        reason = f"{named(right[0])} goes on from a table that lacks the filter of {named(call)}"
    return Fault(Cause.wrong_handle, reason, expected, actual)
