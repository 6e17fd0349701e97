"""The HTML report: one file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from evaluator.causes import Cause
from evaluator.outcome import Outcome, ShownCall, ending
from evaluator.pipeline.results import Results
from evaluator.report import wording
from evaluator.report.readers import correction
from evaluator.report.summary import Summary, policy_class
from vakra_common.errors import counted, shorten
from vakra_common.files import write_whole

_LONGEST_TEXT = 4000


def write_page(path: Path, summary: Summary, results: Results) -> None:
    write_whole(path, _render(summary, results), fix="Choose another file.")


def _render(summary: Summary, results: Results) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["w"] = wording
    script = _asset("page.js")
    episodes = (_episode(results.with_calls(outcome)) for outcome in results.outcomes())
    return environment.get_template("page.html").generate(
        summary=summary,
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, no text can close the element that holds the data.
        episodes=(json.dumps(episode).replace("<", "\\u003c") for episode in episodes),
    )


def _asset(name: str) -> str:
    return files(__package__).joinpath("templates", name).read_text(encoding="utf-8")


def _episode(outcome: Outcome) -> dict[str, Any]:
    """Worded here, so the page's script only filters and shows text."""
    first = outcome.first_break
    call, step = wording.marked(outcome)
    facts = {
        "Policy": outcome.policy,
        "Cause": wording.cause(outcome),
        "Expected": first and first.expected,
        "Actual": first and first.actual,
        **wording.reading(outcome),
    }
    # With no call at fault, the answer came too early, unless it is only a label that says so.
    came_early = outcome.stage and first and call is None and first.cause != Cause.labelled.name
    about = (wording.place(outcome), wording.cost(outcome), f"episode {outcome.episode_id}")
    return {
        "id": outcome.episode_id,
        "task": outcome.task_id,
        "verdict": outcome.verdict,
        "facets": _facets(outcome),
        "question": _text(outcome.question),
        "reason": outcome.reason,
        "facts": {name: _text(text) for name, text in facts.items() if text},
        "calls": _calls(outcome.agent_calls, call),
        "gold": _calls(outcome.gold_calls, step),
        "answer": _text(outcome.answer),
        "goldAnswer": _text(outcome.gold_answer),
        "answerBroke": outcome.stage == "final_response" or bool(came_early),
        "goldAnswerMissed": outcome.stage == "final_response",
        "about": " · ".join(filter(None, about)),
    }


def _facets(outcome: Outcome) -> dict[str, str]:
    """What the list filters by, in the words of the summary's rows."""
    first = outcome.first_break
    changed = correction(outcome)
    in_task = outcome.task_id is not None
    facets = {
        "run": wording.title(outcome) if in_task else "outside any task",
        "verdict": outcome.verdict,
        "stage": outcome.verdict == "fail" and wording.label(ending(outcome)),
        "cause": wording.cause_name(outcome),
        "bottleneck": first and first.bottleneck and wording.label(first.bottleneck),
        "capability": outcome.capability and wording.capability(outcome.capability),
        "hops": outcome.hops is not None and counted(outcome.hops, "hop"),
        "policy": wording.label(policy_class(outcome)),
        "vocabulary": outcome.vocabulary and wording.label(outcome.vocabulary),
        "domain": outcome.domain,
        "reading": outcome.answer_read_as,
        "judge": outcome.second_reading,
        "label": "overruled" if changed else outcome.label and "stands",
        "correction": changed and wording.change(*changed),
    }
    return {name: str(value) for name, value in facets.items() if value}


def _calls(calls: Sequence[ShownCall], broken: int | None) -> list[dict[str, Any]]:
    return [
        {
            "tool": _text(call.tool),
            "arguments": _text(wording.arguments(call)),
            "response": _text(call.response),
            "failed": call.error is not None,
            "broke": number == broken,
        }
        for number, call in enumerate(calls, 1)
    ]


def _text(text: str | None) -> str | None:
    return text and shorten(text, _LONGEST_TEXT)
