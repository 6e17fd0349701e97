"""One episode in the terminal: the agent's calls and gold's, with the first break marked."""

from collections.abc import Iterable, Sequence

from evaluator.outcome import Outcome, ShownCall
from evaluator.report import wording
from evaluator.report.screen import Screen

_COLOURS = {"pass": "green", "fail": "red", "undecided": "yellow"}


def print_episodes(outcomes: Iterable[Outcome]) -> None:
    screen = Screen()
    for outcome in outcomes:
        _print_episode(screen, outcome)


def _print_episode(screen: Screen, outcome: Outcome) -> None:
    first = outcome.first_break
    call, step = wording.marked(outcome)
    verdict = f"fail at {outcome.stage}" if outcome.stage else outcome.verdict
    task = f"Task {outcome.task_id}" if outcome.task_id else "Outside any task"
    screen.gap()
    screen.line((f"{task}: ", "bold"), (verdict, f"bold {_COLOURS[outcome.verdict]}"))
    screen.paragraph(outcome.reason)
    _fields(
        screen,
        Question=outcome.question,
        Policy=outcome.policy,
        Cause=wording.cause(outcome),
        Expected=first.expected if first else None,
        Actual=first.actual if first else None,
    )
    _calls(screen, "The agent's calls", outcome.agent_calls, call)
    if outcome.gold_calls:
        _calls(screen, "Gold's calls", outcome.gold_calls, step)
    _fields(
        screen,
        Answer="(none)" if outcome.answer is None else outcome.answer,
        Gold=outcome.gold_answer,
        Unsupported="; ".join(outcome.unsupported_claims),
        Cost=wording.cost(outcome),
        Episode=f"{outcome.episode_id} of run {outcome.run}",
        Task=wording.place(outcome),
    )


def _fields(screen: Screen, **fields: str | None) -> None:
    screen.gap()
    for name, text in fields.items():
        if text:
            screen.paragraph(text, (f"{name:13}", "dim"), max_lines=12)


def _calls(screen: Screen, heading: str, calls: Sequence[ShownCall], broken: int | None) -> None:
    screen.gap()
    screen.line((heading, "bold"), "" if calls else ": none")
    for number, call in enumerate(calls, 1):
        marker, style = (">", "red") if number == broken else (" ", "")
        text = f"{call.tool}({wording.arguments(call)})"
        screen.paragraph(text, (f"{marker} {number:2}  ", style), style=style, max_lines=6)
        outcome = f"error: {call.response}" if call.error else call.response
        screen.paragraph(outcome, "        ", style="dim", max_lines=2)
