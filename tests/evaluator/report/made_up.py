"""Outcomes that no replay produced, to test the reports on their own."""

import uuid

from evaluator.outcome import (
    Break,
    Label,
    Outcome,
    Overruled,
    Pairing,
    ShownCall,
    ShownMessage,
    ShownTurn,
)
from evaluator.pipeline.results import Results, ScoredEpisode, json_report
from evaluator.report.summary import summarise

HOSTILE = '\x1b[2J\x9b\u202e[bold red]</script><img src=x onerror="window.hacked=1">{{7*7}}<!--'
HOSTILE += "\ud800"  # half a surrogate pair, which JSON can carry and UTF-8 cannot


def outcome(task, ending="pass", **fields):
    """`ending` is a verdict, "unfinished", or the stage that failed."""
    if ending == "unfinished":
        fields = {"stage": None, "first_break": Break(cause="crashed"), **fields}
    failed = ending not in ("pass", "undecided")
    defaults = {
        "episode_id": uuid.uuid4().hex,
        "run": "one",
        "domain": "trains",
        "task_id": task,
        "capability": 2,
        "verdict": "fail" if failed else ending,
        "stage": ending if failed else None,
        "reason": f"The reason for {task}.",
        "question": f"The question of {task}?",
        "first_break": Break(cause="wrong_entity") if failed else None,
    }
    return Outcome(**{**defaults, **fields})


def hostile_outcome(task=HOSTILE, ending="tool_selection", **fields):
    call = ShownCall(HOSTILE, {HOSTILE: HOSTILE}, HOSTILE)
    texts = ("episode_id", "run", "domain", "split", "reason", "question", "policy", "answer")
    tools = {"expected_tool": f"{HOSTILE}'", "actual_tool": HOSTILE}
    defaults = {
        **dict.fromkeys((*texts, "gold_answer"), HOSTILE),
        "first_break": Break(cause="x", call=1, expected=HOSTILE, actual=HOSTILE, **tools),
        "agent_calls": (call,),
        "gold_calls": (call,),
        "alignment": (Pairing(1, 1, call_arguments=(HOSTILE,), step_arguments=(HOSTILE,)),),
        "history": (ShownTurn(HOSTILE, HOSTILE),),
        "messages": (ShownMessage(HOSTILE, HOSTILE, HOSTILE, (HOSTILE,)),),
        **dict.fromkeys(("unsupported_claims", "tags", "gold_warnings"), (HOSTILE,)),
        "label": Label((ending,), note=HOSTILE),
        "overruled": Overruled("undecided", HOSTILE, by="rules"),
    }
    return outcome(task, ending, **{**defaults, **fields})


def fill(results, outcomes, unattempted=()):
    for index, each in enumerate(outcomes):
        results.add(ScoredEpisode.of(each, f"{index:09}"))
    results.runs = list(dict.fromkeys(each.run for each in outcomes))
    results.expected = list(unattempted)
    return summarise(results)


def summary_of(outcomes, unattempted=()):
    with Results() as results:
        return fill(results, outcomes, unattempted)


def save(path, outcomes):
    with Results() as results:
        path.write_text("".join(json_report(results, fill(results, outcomes))))
    return path
