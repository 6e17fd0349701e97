"""A real database and its real questions, from `compile` to a verdict, through the commands."""

import json
import subprocess
import sys
from random import Random

import pytest

from benchmarks.planted_faults.case import cases_of
from benchmarks.planted_faults.faults import FAULTS
from benchmarks.planted_faults.harmless import HARMLESS
from benchmarks.planted_faults.measure import Planted, draw, play_and_score
from domains.catalog import open_domain

KINDS = {kind.name: kind for kind in (*FAULTS, *HARMLESS)}
STAGE_OF = {
    "invented tool": "tool_selection",
    "missing argument": "argument_names",
    "wrong entity": "argument_values",
    "wrong value in answer": "final_response",
}


def vakra_domains(*arguments):
    command = [sys.executable, "-m", "domains", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def compiled(test_data, tmp_path_factory):
    data = tmp_path_factory.mktemp("superhero")
    finished = vakra_domains(
        *("compile", "superhero", "--data", data),
        *("--db", test_data / "data/databases/superhero/superhero.sqlite"),
        *("--questions", test_data / "data/bird/dev.json"),
    )
    assert finished.returncode == 0, finished.stderr
    return data


@pytest.fixture(scope="module")
def cases(compiled):
    return cases_of(open_domain("superhero", compiled), most_rows=sys.maxsize)


def test_the_pack_checks_and_is_listed(compiled):
    checked = vakra_domains("check", "superhero", "--data", compiled)
    listed = json.loads(vakra_domains("list", "--json", "--data", compiled).stdout)

    assert checked.returncode == 0, checked.stdout + checked.stderr
    [tasks] = [domain["tasks"] for domain in listed if domain["name"] == "superhero"]
    assert tasks["1"] > 100
    assert tasks["2"] > 100


def test_gold_calls_pass_on_every_task(cases, compiled, tmp_path):
    gold, dice = KINDS["gold as it is"], Random(0)
    episodes = [Planted.of(gold, case, dice) for case in cases]

    scored = play_and_score(episodes, compiled, tmp_path)

    assert len(scored) == cases[0].domain.pack.count("tasks")
    assert [str(episode) for episode in scored if episode.got != "pass"] == []


def test_planted_faults_land_on_their_stage(cases, compiled, tmp_path):
    episodes = draw([KINDS[name] for name in STAGE_OF], cases, count=40, seed=0)

    scored = play_and_score(episodes, compiled, tmp_path)

    assert {(episode.planted.kind.name, episode.got) for episode in scored} == {*STAGE_OF.items()}
