import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

import domains.european_football
from domains.replay import replay
from domains.toolbox import Toolbox

SOURCES = Path(domains.european_football.__file__).parent
RETRIEVER = "query_european_football"


@pytest.fixture(scope="module")
def tasks(football):
    pack = football.pack
    return [(pack.task(key), pack.gold(key)) for key in pack.task_keys()]


def test_the_best_known_example_runs_as_written(football):
    task = football.pack.find_task("486ea46224d1")
    toolbox = Toolbox.for_task(football, task)

    table = toolbox.call("get_data", {"tool_universe_id": "486ea46224d1"}).value
    counts = []
    for column, value in [("play_speed", 31), ("play_dribble", 53), ("play_passing", 32)]:
        arguments = {"data_label": table["handle"], "key_name": column, "value": value}
        table = toolbox.call("select_data_equal_to", arguments).value
        counts.append(table["num_records"])
    names = toolbox.call("get_team_name", {"data_label": table["handle"], "n": 1}).value

    assert task.question == (
        "Which football team has a build-up play speed of 31, dribbling of 53, and passing of 32?"
    )
    assert names == ["FC Barcelona"]
    assert counts[0] > counts[1] > counts[2] == 1, "each filter should be needed"


def test_there_are_more_tools_than_model_apis_take_and_enough_documents_and_tasks(football):
    assert len(football.pack.endpoints) >= 130
    assert football.pack.count("documents") >= 100
    assert football.pack.count("tasks") >= 160


def test_no_question_is_dropped_by_the_compiler(football, tasks):
    expected = Counter()
    for file in (SOURCES / "questions").glob("*.yaml"):
        for entry in yaml.safe_load(file.read_bytes()):
            both_vocabularies = entry.get("capabilities") == [1] and "vocabulary" not in entry
            expected[int(file.name[0])] += 1 + both_vocabularies

    assert Counter(task.capability for task, _ in tasks) == expected
    assert len(football.pack.endpoints) == expected[2], "a step has no named tool to share"


@pytest.mark.parametrize("vocabulary", ["slot", "sel"])
def test_chains_have_1_to_12_calls_after_get_data(football, tasks, vocabulary):
    lengths = {
        len(gold.calls) - 1
        for task, gold in tasks
        if task.capability == 1 and football.pack.universe(task.id).vocabulary == vocabulary
    }
    assert lengths == set(range(1, 13))


def test_multi_hop_tasks_have_1_to_5_hops(tasks):
    assert {len(gold.calls) for task, gold in tasks if task.capability == 3} == {1, 2, 3, 4, 5}


def test_capability_4_has_each_mix_of_sources_turns_and_policies(tasks):
    fourth = [(task, gold) for task, gold in tasks if task.capability == 4]
    routes = {tuple(call.name == RETRIEVER for call in gold.calls) for _, gold in fourth}

    assert routes >= {(True,), (False,), (True, False), (False, True), (True, False, True)}
    assert {len(task.history) for task, _ in fourth} == {0, 1, 2}
    assert {gold.policy_effect for task, gold in fourth if task.policy} == {
        "none",
        "updates_answer",
        "unanswerable",
    }


def test_where_a_policy_updates_the_answer_the_two_sources_disagree(football):
    leaflets = [d.text for d in football.pack.documents() if d.id.startswith("visit-")]
    prices = football.database.rows("SELECT stadium_name, tour_price FROM stadiums")
    pairs = [(text, price) for text in leaflets for name, price in prices if f"of {name} " in text]

    assert len(pairs) == len(leaflets) > 0
    assert not [text for text, price in pairs if f"costs {price} euros" in text]


def test_each_hop_takes_its_values_from_the_dialogue_or_the_step_before(football, tasks):
    unfounded = []
    for task, gold in (pair for pair in tasks if pair[0].capability > 2):
        dialogue = " ".join([task.question, *(f"{t.question} {t.answer}" for t in task.history)])
        previous = ""
        steps = replay(Toolbox.for_task(football, task), gold.calls)
        for call, step in zip(gold.calls, steps, strict=True):
            values = [] if call.passages else map(str, call.arguments.values())
            unfounded += [(task.question, v) for v in values if v not in dialogue + previous]
            previous = json.dumps(call.supplies or step.result.value, ensure_ascii=False)

    assert unfounded == []


def test_each_gold_search_finds_its_passage_among_the_first_three(football, tasks):
    toolbox = Toolbox(football, 4)
    searches = [call for _, gold in tasks for call in gold.calls if call.passages]
    missed = []
    for call in searches:
        found = toolbox.call(call.name, {**call.arguments, "n_results": 3}).value["results"]
        if not {passage["id"] for passage in found} & {passage.id for passage in call.passages}:
            missed.append(call.arguments)

    assert searches
    assert missed == []


def test_tools_that_read_made_up_figures_say_so(football):
    made_up = ("FROM matches", "FROM standings", "FROM tickets", "capacity", "price", "prize")
    made_up += ("play_", "chance_", "defence_")
    tools = [e for e in football.pack.endpoints if any(word in e.sql for word in made_up)]

    assert len(tools) > 100
    assert [tool.name for tool in tools if "sample" not in tool.description] == []


def test_each_team_meets_each_rival_once_at_home_in_a_season(football):
    counts = "count(*), count(DISTINCT away_team), count(DISTINCT matchday)"
    sql = f"SELECT DISTINCT {counts} FROM matches GROUP BY home_team, season"

    assert football.database.rows(sql) == [(7, 7, 7)]
