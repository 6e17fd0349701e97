"""A scripted agent plays a few tasks on the real server, and the evaluator says where it broke.

No model is involved: every call below is written out, mistakes included. Run it with `make demo`.
"""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

from domains.catalog import BUILT_IN, open_pack
from domains.errors import InputError
from tracestore import TraceError, TraceWriter, list_episodes, traces_folder

RUN = "scripted-demo"
HANDLE = object()  # stands for the handle in the previous result
RESULT = object()  # stands for the value in the previous result


@dataclass(frozen=True)
class Script:
    question: str
    calls: list[tuple[str, dict[str, Any]]]
    answer: Any = RESULT


def select(column: str, value: int) -> tuple[str, dict[str, Any]]:
    return "select_data_equal_to", {"data_label": HANDLE, "key_name": column, "value": value}


SCRIPTS = [
    # Right: the benchmark's best-known chain.
    Script(
        "Which football team has a build-up play speed of 31, dribbling of 53, and passing of 32?",
        [
            ("get_data", {"tool_universe_id": "486ea46224d1"}),
            select("play_speed", 31),
            select("play_dribble", 53),
            select("play_passing", 32),
            ("get_team_name", {"data_label": HANDLE, "n": 1}),
        ],
    ),
    # Right, after an error that it repairs.
    Script(
        "In which year was the team with the code FCP founded?",
        [
            ("get_team_by_code", {"code": "FCP"}),
            ("get_team_by_code", {"team_code": "FCP"}),
            ("get_team_founded_year", {"team_name": RESULT}),
        ],
    ),
    # Right, by another route than gold's.
    Script(
        "In which town is the home ground of RCD Espanyol?",
        [
            ("get_team_stadium", {"team_name": "RCD Espanyol"}),
            ("get_stadium_city", {"stadium_name": RESULT}),
        ],
    ),
    # Calls an API where the task's policy allows only documents.
    Script(
        "How many euros does a stadium tour of Anfield cost?",
        [("get_stadium_tour_price", {"stadium_name": "Anfield"})],
    ),
    # Its habit: it picks a look-alike tool.
    Script(
        "What is the build-up play passing of Inter Milan?",
        [("get_team_chance_passing", {"team_name": "Inter Milan"})],
    ),
    Script("Who was the away team in match 2020?", [("get_match_home_team", {"match_id": 2020})]),
    Script(
        "What is the defence pressure of Borussia Dortmund?",
        [("get_team_defence_aggression", {"team_name": "Borussia Dortmund"})],
    ),
    Script(
        "How many goals did Juventus score over all the sample seasons?",
        [("get_team_total_goals_against", {"team_name": "Juventus"})],
    ),
    # Invents an argument, and gives up.
    Script(
        "What is the capacity of the Allianz Arena?",
        [("get_stadium_capacity", {"venue": "Allianz Arena"})],
        answer="I cannot answer this question.",
    ),
    # Asks about the club across the street.
    Script(
        "What is the home ground of Dundee United?",
        [("get_team_stadium", {"team_name": "Dundee FC"})],
    ),
    # Finds the answer, and then gives another from memory.
    Script(
        "Which team has the code FCB?",
        [("get_team_by_code", {"team_code": "FCB"})],
        answer="FC Barcelona",
    ),
]


async def call(client: Client, tool: str, arguments: dict[str, Any]) -> Any:
    """A tool's result as data, or None after an error."""
    result: Any = await client.call_tool(tool, arguments)
    return None if result.is_error else json.loads(result.content[0].text)


async def task_ids(client: Client) -> dict[str, str]:
    page = await call(client, "list_tasks", {})
    tasks = page["tasks"]
    while page["next_cursor"]:
        page = await call(client, "list_tasks", {"cursor": page["next_cursor"]})
        tasks += page["tasks"]
    return {task["question"]: task["task_id"] for task in tasks}


def fill(value: Any, previous: Any) -> Any:
    if value is HANDLE:
        return previous["handle"]
    if value is RESULT:
        while isinstance(previous, dict | list):
            [previous] = previous.values() if isinstance(previous, dict) else previous
        return previous
    return value


async def play(traces: Path) -> None:
    options = ["--domain", BUILT_IN, "--traces", str(traces), "--run", RUN]
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "mcp_server", *options], env=dict(os.environ)
    )
    async with Client(server) as client:
        ids = await task_ids(client)
        for script in SCRIPTS:
            previous = await call(client, "start_task", {"task_id": ids[script.question]})
            for tool, arguments in script.calls:
                filled = {name: fill(value, previous) for name, value in arguments.items()}
                previous = await call(client, tool, filled)
            await call(client, "submit_answer", {"answer": str(fill(script.answer, previous))})


def forget_earlier_demos(traces: Path) -> None:
    """Only files that hold nothing but the demo's own episodes."""
    entries = list_episodes([traces]).entries
    others = {entry.path for entry in entries if entry.episode.run != RUN}
    for path in {entry.path for entry in entries} - others:
        for suffix in ("-wal", "-shm", ""):
            path.with_name(path.name + suffix).unlink(missing_ok=True)


def typed(path: Path) -> str:
    """A path as one would type it from here."""
    here = Path.cwd()
    return shlex.quote(str(path.relative_to(here) if path.is_relative_to(here) else path))


def main() -> None:
    traces = traces_folder() / "demo"
    try:
        # Found here, a bad folder is one line and not a dropped connection.
        open_pack(BUILT_IN)
        TraceWriter(traces).close()
    except (InputError, TraceError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    print(f"A scripted agent (no model) plays {len(SCRIPTS)} tasks of {BUILT_IN}", end=" ")
    print("(sample data) over MCP.", flush=True)
    forget_earlier_demos(traces)
    anyio.run(play, traces)
    evaluation = subprocess.run([sys.executable, "-m", "evaluator", traces, "--run", RUN])
    if evaluation.returncode:
        sys.exit(evaluation.returncode)
    evaluator = Path(sys.executable).with_name("vakra-eval")
    print(f"Next: {typed(evaluator)} {typed(traces)} --html report.html")


if __name__ == "__main__":
    main()
