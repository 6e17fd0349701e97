"""What the page's script is given. It is worded here, so the script only filters and shows it."""

import base64
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from domains.values import leaves
from evaluator.causes import Cause
from evaluator.outcome import STAGES, Outcome, ShownCall, cause_of, ending, suspicions
from evaluator.pipeline.results import task_of
from evaluator.report import wording
from evaluator.report.readers import correction
from evaluator.report.score import Comparison, Flip, by_run, grouped, task_flips
from evaluator.report.summary import Summary, costs, policy_class
from evaluator.report.wording import label
from vakra_common.errors import counted, shorten

_ENDINGS = (*STAGES, "unfinished", "undecided", "pass")
_BLOCK_CHARACTERS = 500_000  # opening an episode unpacks this much
_LISTED_QUESTION = 300


class Block(NamedTuple):
    """Some episodes. The page reads `rows` as it loads, and `details` only when it needs them."""

    rows: str  # JSON
    details: str  # JSON, deflated and in base64


class _Filter(NamedTuple):
    title: str
    value: Callable[[Outcome], Any]  # as in a link; a tuple of several, or None or False for none
    words: Callable[[Any], str] = label


def _label(outcome: Outcome) -> str | None:
    return "overruled" if outcome.overruled else "stands" if outcome.label else None


_FILTERS = {
    "verdict": _Filter("Verdict", lambda o: o.verdict),
    "stage": _Filter("Stage", lambda o: o.verdict == "fail" and ending(o)),
    "cause": _Filter("Cause", cause_of),
    "capability": _Filter("Capability", lambda o: o.capability, wording.capability),
    "tag": _Filter("Tag", lambda o: o.tags, str),
    "domain": _Filter("Domain", lambda o: o.domain, str),
    "hops": _Filter("Hops", lambda o: o.hops, lambda hops: counted(hops, "hop")),
    "vocabulary": _Filter("Vocabulary", lambda o: o.vocabulary),
    "bottleneck": _Filter("Bottleneck", lambda o: o.first_break and o.first_break.bottleneck),
    "called": _Filter("Tool called", lambda o: o.first_break and o.first_break.actual_tool, str),
    "expected": _Filter(
        "Tool expected", lambda o: o.first_break and o.first_break.expected_tool, str
    ),
    "policy": _Filter("Policy", policy_class),
    "policy_failure": _Filter("Policy failure", lambda o: o.policy_failure),
    "refusal": _Filter("Refusal", lambda o: o.refusal),
    "reading": _Filter("Answer read as", lambda o: o.answer_read_as),
    "judge": _Filter("Judge", lambda o: o.second_reading),
    "claims": _Filter("Side claims", lambda o: "yes" if o.unsupported_claims else None),
    "suspect": _Filter("Suspect gold", lambda o: "yes" if suspicions(o) else None),
    "label": _Filter("Label", _label),
    "correction": _Filter("Correction", lambda o: "_to_".join(correction(o) or ()) or None),
    "outside": _Filter("Outside any task", lambda o: o.task_id is None and "yes"),
}


def in_link(value: object) -> str:
    """An address cannot hold half a surrogate pair, which a trace can."""
    return str(value).encode(errors="replace").decode()


def index(summary: Summary, outcomes: Sequence[Outcome]) -> str:
    """The views, the filters and the words that episodes share, as JSON."""
    groups = by_run(outcomes)
    places = {id(outcome): place for place, outcome in enumerate(outcomes)}
    comparisons = [
        {
            "compare": in_link(each.run),
            "split": each.split and in_link(each.split),
            "baseline": each.baseline,
            "tasks": list(_tasks(each, groups, lambda outcome: places[id(outcome)])),
        }
        for each in summary.comparisons
    ]
    runs = [{"run": in_link(r.run), "split": r.split and in_link(r.split)} for r in summary.runs]
    return _embedded(
        {
            "views": [*comparisons, *runs],
            "filters": [_menu(name, each, outcomes) for name, each in _FILTERS.items()],
            "endings": [(name, label(name)) for name in _ENDINGS],
            "causes": [(cause.name, cause.value.meaning) for cause in Cause],
            "advice": [(cause.name, cause.value.advice) for cause in Cause],
        }
    )


def _menu(name: str, chosen: _Filter, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    values = sorted(set(filter(None, leaves(list(map(chosen.value, outcomes))))))
    if name == "stage":
        values.sort(key=_ENDINGS.index)
    options = [(in_link(value), chosen.words(value)) for value in values]
    return {"name": name, "title": chosen.title, "options": options}


def _tasks(
    comparison: Comparison,
    groups: dict[tuple[str, str | None], list[Outcome]],
    place: Callable[[Outcome], int],
) -> Iterator[dict[str, Any]]:
    """Each task's episodes in both runs. Those that show its change best come first."""
    runs = [groups[run, comparison.split] for run in (comparison.baseline, comparison.run)]
    flips = task_flips(*runs)
    before, after = (grouped(run, task_of) for run in runs)

    def telling_first(trials: list[Outcome], wanted: str) -> list[int]:
        ranked = sorted(trials, key=lambda t: (ending(t) != wanted, t.verdict == "undecided"))
        return list(map(place, ranked))

    for task in before | after:
        flip = flips.get(task)
        change = _change(flip)
        was, now = (flip.before, flip.after) if flip else ("", "")
        yield {
            "before": telling_first(before.get(task, []), "pass" if change == "worse" else was),
            "after": telling_first(after.get(task, []), "pass" if change == "better" else now),
            "facets": {"change": change, "from": was, "to": now},
            "trials": wording.flip(flip) if flip and flip.trials != (1, 1) else None,
        }


def _change(flip: Flip | None) -> str:
    if flip is None:
        return "left_out"
    return "worse" if flip.change < 0 else "better" if flip.change > 0 else "same"


def blocks(outcomes: Iterable[Outcome]) -> Iterator[Block]:
    """The outcomes come with their calls, and only one block of them is held at a time."""
    rows: list[dict[str, Any]] = []
    details: list[str] = []
    size = 0
    for outcome in outcomes:
        rows.append(_row(outcome))
        details.append(json.dumps(_details(outcome), default=vars))
        size += len(details[-1])
        if size >= _BLOCK_CHARACTERS:
            yield _block(rows, details)
            rows, details, size = [], [], 0
    if rows:
        yield _block(rows, details)


def _block(rows: list[dict[str, Any]], details: list[str]) -> Block:
    packed = zlib.compress(f"[{','.join(details)}]".encode())
    return Block(_embedded(rows), base64.b64encode(packed).decode())


def _embedded(value: object) -> str:
    """With no "<" in it, no text can close the element that holds it."""
    return json.dumps(value, default=vars, separators=(",", ":")).replace("<", "\\u003c")


def _row(outcome: Outcome) -> dict[str, Any]:
    cost = costs(outcome)
    seconds = cost.pop("seconds", None)
    values = {name: each.value(outcome) for name, each in _FILTERS.items()}
    return {
        "id": in_link(outcome.episode_id),
        "run": in_link(outcome.run),
        "split": outcome.split and in_link(outcome.split),
        "task": outcome.task_id,
        "ending": ending(outcome),
        "question": outcome.question and shorten(outcome.question, _LISTED_QUESTION),
        "earlier": shorten(outcome.history[-1].question, 80) if outcome.history else None,
        "reason": wording.reason(outcome),
        "calls": len(outcome.agent_calls),
        "seconds": seconds,
        "tokens": sum(cost.values()) if cost else None,
        "label": outcome.label,
        "facets": {name: _facet(value) for name, value in values.items() if value},
    }


def _facet(value: object) -> str | list[str]:
    return list(map(in_link, value)) if isinstance(value, tuple) else in_link(value)


def _details(outcome: Outcome) -> dict[str, Any]:
    first = None if outcome.alignment else outcome.first_break  # else the steps show it
    call, step = wording.marked(outcome)
    facts = {
        "Cause": wording.cause(outcome) or wording.cause_name(outcome),
        "Expected": first and first.expected,
        "Actual": first and first.actual,
        **wording.reading(outcome),
        "Cost": wording.cost(outcome),
    }
    return {
        "question": outcome.question,
        "history": outcome.history,
        "policy": outcome.policy,
        "place": wording.place(outcome),
        "facts": {name: text for name, text in facts.items() if text},
        "calls": list(map(_call, outcome.agent_calls)),
        "gold": list(map(_call, outcome.gold_calls)),
        "alignment": outcome.alignment,
        "brokenCall": call,
        "brokenStep": step,
        "answer": outcome.answer,
        "goldAnswer": _gold_answer(outcome),
        "messages": outcome.messages,
    }


def _gold_answer(outcome: Outcome) -> str | None:
    if outcome.gold_answer != "null":
        return outcome.gold_answer
    is_refusal = outcome.policy_effect == "unanswerable" or outcome.refusal == "right"
    return "A refusal: the task cannot be answered." if is_refusal else None


def _call(call: ShownCall) -> dict[str, Any]:
    """Values are written out here, as a script would round large numbers and drop ".0"."""
    named = call.arguments.items() if isinstance(call.arguments, dict) else [(None, call.arguments)]
    return {
        "tool": call.tool,
        "arguments": [(name, json.dumps(value, ensure_ascii=False)) for name, value in named],
        "response": call.response,
        "error": call.error and label(call.error),
    }
