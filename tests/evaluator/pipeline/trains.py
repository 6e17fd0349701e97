"""A tiny domain, traces on it whose verdicts are known, and the command run in this process."""

import io
import json
import sqlite3
import sys
from contextlib import closing, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

import pytest

import tracestore
from domains.catalog import open_domain
from domains.model import Call, Cell, Endpoint, Fields, Gold, Manifest, Parameter, Task
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from evaluator.cli import main

TOWNS = ["Avon", "Brill", "Corby", "Derby", "Ely", "Frome"]
DRIVERS = ["Ada", "Bea", "Cyd", "Dov", "Eli", "Fay"]
# t0 to t3 are capability 2 and t4 and t5 capability 3, all in "train"; x0 and x1 are in "test".
TASKS = {
    **{f"t{n}": (n, 2 if n < 4 else 3, "train") for n in range(6)},
    **{f"x{n}": (n, 2, "test") for n in range(2)},
}


def install(data, name="trains"):
    folder = data / name
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "trains.db")) as database, database:
        database.execute("CREATE TABLE trains (name TEXT, town TEXT, driver TEXT)")
        rows = [(f"train {n}", TOWNS[n], DRIVERS[n]) for n in range(6)]
        database.executemany("INSERT INTO trains VALUES (?, ?, ?)", rows)
    endpoints = [
        Endpoint(
            name=f"get_{column}_by_train",
            path=column,
            description=f"The {column} of a train.",
            parameters=(Parameter(name="train", type="string", description="Its name."),),
            sql=f"SELECT {column} FROM trains WHERE name = :train",
            shape=Fields({column: Cell()}),
            empty={column: []},
        )
        for column in ("town", "driver")
    ]
    tasks = [
        (
            Task(id=id, capability=capability, split=split, question=f"Where does train {n} go?"),
            Gold(
                calls=(Call(name="get_town_by_train", arguments={"train": f"train {n}"}),),
                answer=[[TOWNS[n]]],
            ),
        )
        for id, (n, capability, split) in TASKS.items()
    ]
    write_pack(folder, Manifest(name=name, database="trains.db"), endpoints=endpoints, tasks=tasks)


def play(n, ending):
    """The call and the answer that make an episode end this way."""
    right = {"train": f"train {n}"}
    return {
        "pass": ("get_town_by_train", right, TOWNS[n]),
        "tool_selection": ("get_driver_by_train", right, DRIVERS[n]),
        "argument_names": ("get_town_by_train", {"locomotive": f"train {n}"}, "Leeds"),
        "argument_values": ("get_town_by_train", {"train": "train 99"}, "Leeds"),
        "final_response": ("get_town_by_train", right, "Leeds"),
    }[ending]


def record(data, traces, endings, *, run="one", domain="trains", calls=1, tool=None, **answer):
    """Write one trace file from (task id, ending) pairs. A task id of None is outside any task."""
    opened = open_domain(domain, data)
    with tracestore.TraceWriter(traces) as writer:
        for task_id, ending in endings.items() if isinstance(endings, dict) else endings:
            n, capability, split = TASKS.get(task_id, (0, None, None))
            name, arguments, text = play(n, ending)
            result = Toolbox(opened, capability).call(tool or name, arguments)
            episode = tracestore.Episode(
                run=run,
                domain=domain,
                pack_fingerprint=opened.pack.fingerprint,
                task_id=task_id,
                capability=capability,
                split=split,
            )
            call = {
                "episode_id": episode.id,
                "tool": tool or name,
                "family": None if tool else "rest",
                "arguments": arguments,
                "response": result.text,
                "error": result.error,
            }
            writer.write(episode, *(tracestore.Call(position=p, **call) for p in range(calls)))
            if task_id:
                writer.write(tracestore.Answer(episode_id=episode.id, **{"answer": text, **answer}))
        return writer.path


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} in JSON"))


def vakra_eval(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", ["vakra-eval", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Ran(stop.value.code or 0, out.getvalue(), err.getvalue())


class Station:
    """A data folder with the domain installed, and a folder for traces."""

    def __init__(self, folder):
        self.folder = folder
        self.data = folder / "data"
        self.traces = folder / "traces"
        install(self.data)

    def record(self, endings, **options):
        return record(self.data, self.traces, endings, **options)

    def evaluate(self, *options):
        return vakra_eval(self.traces, "--data", self.data, *options)

    def report(self, *options):
        ran = self.evaluate("--json", *options)
        assert ran.status == 0, ran.err
        return ran.json


MIXED = {
    "t0": "pass",
    "t1": "tool_selection",
    "t2": "argument_names",
    "t3": "argument_values",
    "t4": "final_response",
    "t5": "pass",
}
