"""Drafted tasks, played through `Env` by an agent that never sees gold."""

import json
import re
from collections import Counter

import pytest

from domains.check import check_domain
from domains.compiler import compile_domain
from domains.domain import Domain
from domains.drafts import save_draft
from domains.pack import Pack
from tests.domains.drafts import studio
from tests.domains.drafts.solver import Solver
from vakra_mcp import Env

HARD = {"shared_name", "other_spelling", "id_only", "look_alike", "unit", "implicit_hop"}
HARD |= {"fan_out", "cross_source", "no_answer", "long_list"}


def compiled(name, database, data, size):
    questions, documents = save_draft(name, database, data=data, size=size)
    report = compile_domain(
        name, database=database, questions=questions, documents=documents, folder=data / name
    )
    return report, Pack(data / name)


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    data = tmp_path_factory.mktemp("drafted")
    report, pack = compiled("studio", studio.create(data / "studio.sqlite"), data, 150)
    assert (report.problems, report.warnings, sum(report.tasks.values())) == ([], [], 150)
    golds = {task: pack.gold(task) for task in map(pack.task, pack.task_keys())}
    return Env("studio", data=data), pack, golds


def test_every_capability_and_hard_kind_is_there(drafted):
    _, pack, golds = drafted
    assert {task.capability for task in golds} == {1, 2, 3, 4}
    assert all(gold.tags for gold in golds.values())
    assert {tag for gold in golds.values() for tag in gold.tags} == HARD | {"policy", "plain"}
    combined = [gold for gold in golds.values() if len(HARD.intersection(gold.tags)) >= 3]
    assert len(combined) > len(golds) / 3
    assert check_domain(Domain(pack)).mismatches == []


def test_easy_tasks_are_few_and_questions_are_short(drafted):
    _, _, golds = drafted
    assert sum(task.capability < 3 for task in golds) <= 0.11 * len(golds)
    for task in golds:
        for sentence in re.sub(r'"[^"]*"', "X", task.question).split(". "):
            assert sentence.count(" of the ") <= 2 and sentence.count("whose") <= 1, task.question


def test_each_policy_has_tasks_with_an_answer_and_without(drafted):
    _, _, golds = drafted
    assert len({(task.policy, gold.refusal) for task, gold in golds.items() if task.policy}) == 4


@pytest.mark.parametrize("route", [None, "lists"])
def test_a_right_agent_passes_by_its_own_route(drafted, route):
    env, _, golds = drafted
    outcomes = {t.question: Solver(env, t.id, route).play() for t in golds if t.capability > 1}
    assert {q: outcome.reason for q, outcome in outcomes.items() if outcome.verdict != "pass"} == {}


@pytest.mark.parametrize(
    ("slip", "tag", "stages"),
    [
        ("first", "shared_name", {"tool_selection", "argument_values"}),
        ("preview", "look_alike", {"tool_selection"}),
        ("bound", "look_alike", {"tool_selection"}),
        ("unit", "unit", {"final_response"}),
        ("page", "long_list", {"tool_selection", "argument_values"}),
        ("row", "long_list", {"final_response"}),
        ("policy", "no_answer", {"policy"}),
    ],
)
def test_a_slip_fails_at_its_stage(drafted, slip, tag, stages):
    env, _, golds = drafted
    outcomes = []
    for task, gold in golds.items():
        # A preview that shows the whole list is no slip.
        is_long = any(n > 5 for n in Counter(call.name for call in gold.calls).values())
        if task.capability > 1 and tag in gold.tags and (is_long or slip != "preview"):
            solver = Solver(env, task.id, slip)
            outcome = solver.play()
            outcomes += [outcome] * solver.slipped
    assert {outcome.verdict for outcome in outcomes} == {"fail"}
    # A search may also have shown the right row, and the fault is then in the answer.
    assert sum(outcome.stage in stages for outcome in outcomes) > 0.8 * len(outcomes)


def test_no_tool_shows_a_withheld_column(drafted):
    env, pack, golds = drafted
    assert any("The size of" in document.text for document in pack.documents())
    assert not [tool.name for tool in pack.endpoints if "bytes" in tool.sql]
    previews = []
    for task in (task for task in golds if task.universe_id):
        listed = env.reset(task.id).tools
        preview = env.call("get_data", {"tool_universe_id": task.universe_id})
        previews.append(preview + json.dumps([tool["function"]["name"] for tool in listed]))
    assert "milliseconds" in "".join(previews) and "bytes" not in "".join(previews)


@pytest.mark.slow
def test_drafts_of_the_real_databases_pass_the_check(test_data, tmp_path):
    databases = sorted((test_data / "data/databases").glob("*/*.sqlite"))
    assert len(databases) == 14
    for database in databases:
        report, pack = compiled(database.stem, database, tmp_path, 24)
        assert (database.stem, check_domain(Domain(pack)).mismatches) == (database.stem, [])
        assert sum(report.tasks.values()) >= max(0.9 * report.questions, 1), database.stem


@pytest.mark.slow
def test_chinook_gives_over_300_tasks(test_data, tmp_path):
    report, pack = compiled("chinook", test_data / "data/chinook/chinook.sqlite", tmp_path, None)
    assert sum(report.tasks.values()) >= 300 and all(report.tasks.values())
    assert (report.problems, check_domain(Domain(pack)).mismatches) == ([], [])
