"""A small pack with a task for each thing that the runner must handle."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

from domains.model import (
    Call,
    Cell,
    Each,
    Endpoint,
    Fields,
    Gold,
    Manifest,
    Parameter,
    Source,
    Task,
    Turn,
    Universe,
)
from domains.pack_writer import write_pack
from tests.runner.scripted import calls, says
from tracestore import list_episodes, load_traces

YEARS = {f"Vase {number}": 1990 + number for number in range(12)}
DOCUMENTS_ONLY = "Use document retrievers to answer questions. Do not use any other type of tool."
AWKWARD_NAME = "get_the_height (cm)_of_every_exhibit_that_the_museum_has_ever_put_on_display"
LONG_HISTORY = [Turn(question=f"Question {n}?", answer=[["x" * 50_000]]) for n in range(30)]


def endpoint(name, sql, *parameters):
    return Endpoint(
        name=name,
        path=name,
        description=name.replace("_", " "),
        parameters=[Parameter(name=p, type="string", description=p) for p in parameters],
        sql=sql,
        shape=Fields({"values": Each(Cell())}),
        empty={"values": []},
    )


ENDPOINTS = [
    endpoint("get_year", "SELECT year FROM exhibit WHERE name = :name", "name"),
    endpoint("get_first_year", "SELECT min(year) FROM exhibit"),
    endpoint("get_catalogue", "SELECT printf('%.*c', 100000, 'x')"),
    endpoint(AWKWARD_NAME, "SELECT 40"),
]


def year_task(id, name, capability=2, split="years", **fields):
    question = f"When was {name} made?"
    gold = Gold(calls=[Call(name="get_year", arguments={"name": name})], answer=[[YEARS[name]]])
    return Task(id=id, capability=capability, split=split, question=question, **fields), gold


TASKS = [
    *(year_task(f"year-{n}", name, 2 + n % 2) for n, name in enumerate(YEARS)),
    year_task("follow-up", "Vase 1", 4, "other", history=[Turn(question="Any?", answer=[["Yes"]])]),
    year_task("long-history", "Vase 1", 4, "other", history=LONG_HISTORY, policy="Be brief."),
    (
        Task(id="forbidden", capability=4, question="When?", policy=DOCUMENTS_ONLY),
        Gold(refusal=True),
    ),
    (Task(id="chain", capability=1, question="How many?", universe_id="all"), Gold(answer=[[12]])),
]


def write_museum(data, name="museum", endpoints=ENDPOINTS, tasks=TASKS):
    (data / name).mkdir(parents=True)
    with closing(sqlite3.connect(data / name / "museum.sqlite")) as database, database:
        database.execute("CREATE TABLE exhibit (name TEXT, year INTEGER)")
        database.executemany("INSERT INTO exhibit VALUES (?, ?)", YEARS.items())
    universe = Universe(id="all", vocabulary="slot", sources=[Source(table="exhibit", alias="")])
    manifest = Manifest(name=name, database="museum.sqlite")
    write_pack(data / name, manifest, endpoints=endpoints, tasks=tasks, universes=[universe])


def curator(request):
    """A script that looks a year up and reads it out. The model "sloppy" misspells Vase 1x."""
    messages = request["messages"]
    if request.get("tool_choice") == "none":
        return says("I will look it up.")
    if results := [message["content"] for message in messages if message["role"] == "tool"]:
        return says(str(json.loads(results[-1])["values"]))
    [name] = re.findall(r"When was (.*) made\?", "".join(m["content"] for m in messages))
    if request["model"] == "sloppy":
        name = name.replace("Vase 1", "Vaze 1")
    return calls("get_year", {"name": name})


def traces_of(folder, run_prefix=""):
    entries = list_episodes([folder], verify=False).entries
    wanted = [e for e in entries if e.episode.task_id and e.episode.run.startswith(run_prefix)]
    return list(load_traces(wanted))


def tool_calls(trace):
    return [call for call in trace.calls if call.family != "control"]


def report(*arguments, save=None):
    """What vakra-eval --json prints."""
    command = [sys.executable, "-m", "evaluator", "--json", *map(str, arguments)]
    printed = subprocess.check_output(command)
    if save:
        save.write_bytes(printed)
    return json.loads(printed)


def outcomes(*arguments):
    """What vakra-eval says of each episode, in its own order."""
    return [episode for episode in report(*arguments)["episodes"] if episode["task_id"]]


def verdicts(*arguments):
    fields = ("run", "task_id", "verdict", "stage", "calls")
    return sorted((tuple(e[field] for field in fields) for e in outcomes(*arguments)), key=str)
