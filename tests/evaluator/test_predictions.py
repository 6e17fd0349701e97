import shutil

import pytest

from domains.catalog import open_domain
from domains.replay import replay
from domains.toolbox import Toolbox
from evaluator.predictions import read_attempts
from tests.domains.published import zoo
from tests.domains.published.zoo import answered, call
from vakra_common.errors import InputError

PEN = answered("pen", "In pen 2.", call("get_pen", name="Cy"), status="success", duration_s="2.5")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the packs of `data`, and those of `tools`, which have no tasks."""
    folder = zoo.import_zoo(tmp_path_factory.mktemp("zoo")).parent
    zoo.run(folder / "tools", repo=folder / "repo", databases=folder / "dataset/databases")
    shutil.make_archive(folder / "dataset", "zip", folder / "dataset")
    return folder


def predict(folder, capability, *records):
    return zoo.write(folder / f"capability_{capability}_x/zoo.json", records).parent.parent


def outline(attempts):
    return {(a.task_id, a.capability): (a.status, a.gold is not None) for a in attempts}


@pytest.mark.parametrize("gold", ["dataset", "dataset/train", "dataset.zip"])
def test_gold_with_no_prediction_is_an_attempt_with_no_answer(folder, tmp_path, gold):
    run = predict(tmp_path / "mine", 2, PEN, answered("stray", "x"))
    attempts, problems = read_attempts([run], folder / gold, folder / "tools")
    assert outline(attempts) == {
        ("pen", 2): ("success", True),
        ("stray", 2): ("success", False),
        ("kg", 2): (None, True),
        ("chain", 1): (None, True),
        ("pen", 4): (None, True),
    }
    assert (attempts[0].run, attempts[0].seconds, problems) == ("mine", 2.5, [])
    assert len({attempt.id for attempt in attempts}) == 5


@pytest.mark.parametrize("name", ["gold.json", "capability_2_x/zoo.json"])
def test_gold_that_takes_its_split_from_the_pack_still_counts_whole(folder, tmp_path, name):
    elsewhere = {**answered("far", 1), "domain": "farm"}
    gold = zoo.write(tmp_path / name, [*zoo.DATASET["train", 2, "output"], elsewhere])
    attempts, _ = read_attempts([predict(tmp_path / "run", 2, PEN)], gold, folder / "data")
    assert [(a.task_id, a.task.split, a.status) for a in attempts] == [
        ("pen", "train", "success"),
        ("kg", "train", None),
        ("far", None, None),
    ]


def test_a_run_on_the_test_split_is_not_charged_with_train(folder, tmp_path):
    run = predict(tmp_path, 1, answered("u-slot", "3"))
    attempts, [warning] = read_attempts([run], folder / "dataset", folder / "tools")
    assert outline(attempts) == {("u-slot", 1): ("success", False)}
    assert "has gold for no prediction" in warning


@pytest.mark.parametrize(
    ("answer", "refusal"),
    [
        ("I can not answer.", True),
        ("I cannot answer this question.", True),
        ("Sorry, I can\u2019t answer", True),
        ("Ali cannot answer the phone.", False),
    ],
)
def test_gold_refuses_in_any_spelling(folder, tmp_path, answer, refusal):
    gold = zoo.write(tmp_path / "gold.json", [answered("pen", answer)])
    [attempt], _ = read_attempts([predict(tmp_path / "run", 2, PEN)], gold, folder / "tools")
    assert attempt.gold.refusal is refusal


def test_without_gold_files_the_pack_has_the_gold(folder, tmp_path):
    attempts, [note] = read_attempts([predict(tmp_path, 2, PEN)], None, folder / "data")
    assert [attempt.gold.answer for attempt in attempts] == [[[2]]]
    assert "not counted: 1 " in note


@pytest.mark.parametrize("source", ["input beside it", "pack"])
def test_a_lone_gold_file_still_gets_its_policy(folder, tmp_path, source):
    gold, data = folder / "dataset" / zoo.dataset_path("train", 4, "output"), folder / "tools"
    if source == "pack":
        gold, data = shutil.copy(gold, tmp_path / "gold.json"), folder / "data"
    [attempt], _ = read_attempts([predict(tmp_path / "run", 4, PEN)], gold, data)
    assert (attempt.capability, attempt.policy) == (4, zoo.NO_DOCUMENTS)


def test_a_chain_that_was_never_imported_replays(folder, tmp_path):
    run = predict(
        tmp_path, 1, answered("chain", "x", call("get_pen_names", data_label="retrieved_animal_1"))
    )
    attempt, *_ = read_attempts([run], folder / "dataset", folder / "tools").attempts
    domain = open_domain("zoo", folder / "tools")
    results = [
        replay(Toolbox.for_task(domain, attempt.task), calls)[-1].result.value
        for calls in (attempt.claimed, attempt.gold.calls)
    ]
    assert results == [["North", "North", "South"], ["Émile", "Bo"]]


def test_bad_and_repeated_records_are_reported_and_the_rest_go_on(folder, tmp_path):
    crashed = {"uuid": "kg", "status": "error", "error": "Timed out", "output": []}
    run = predict(tmp_path, 2, PEN, 7, answered("pen", "Again"), crashed)
    attempts, problems = read_attempts([run], None, folder / "data")
    assert [(a.answer, a.error) for a in attempts] == [("In pen 2.", None), (None, "Timed out")]
    assert ["record 2" in problems[0], "record 3" in problems[1], len(problems)] == [True, True, 2]


def test_an_id_in_two_capabilities_goes_by_its_question_or_is_reported(folder, tmp_path):
    path = zoo.write(tmp_path / "zoo.json", [PEN, answered("pen", "No.", query="Is it sad?")])
    attempts, [problem] = read_attempts([path], None, folder / "data")
    assert list(outline(attempts)) == [("pen", 4)]
    assert "2 tasks have the uuid pen" in problem


def test_claimed_responses_are_dropped_and_the_tool_log_is_read(folder, tmp_path):
    record = answered("pen", "x", call("query_zoo", question="x"))
    record["output"][0]["sequence"]["tool_response"] = [[{"text": "Made up"}]]
    run = predict(tmp_path, 4, record)
    log = [{"uuid": "pen", "all_tools": ["a", "b"], "shortlisted_tools": ["a"]}]
    zoo.write(run / "capability_4_x/zoo_tools.json", log)
    [attempt], problems = read_attempts([run], None, folder / "data")
    assert (attempt.claimed[0].passages, attempt.offered, problems) == ((), {"a"}, [])


def test_output_and_gold_in_one_record_are_kept_apart(folder, tmp_path):
    gold = answered("pen", "right")["output"]
    crashed = {**PEN, "uuid": "kg", "status": "error", "output": []}
    run = predict(tmp_path, 2, *({**record, "ground_truth": gold} for record in (PEN, crashed)))
    attempts, _ = read_attempts([run], run, folder / "tools")
    assert [(a.answer, a.gold.answer) for a in attempts] == [
        ("In pen 2.", "right"),
        (None, "right"),
    ]


def test_files_named_for_no_domain_are_runs_of_their_own(folder, tmp_path):
    paths = [zoo.write(tmp_path / f"{name}.json", [answered("kg", "x")]) for name in "ab"]
    attempts, _ = read_attempts(paths, None, folder / "data")
    assert [attempt.run for attempt in attempts] == ["a", "b"]


def test_runs_are_the_folders_that_hold_the_capability_folders(folder, tmp_path):
    first, second = (predict(tmp_path / name / "out", 2, PEN) for name in "ab")
    paths = [first / "capability_2_x", predict(first, 4, PEN) / "capability_4_x", second]
    attempts, _ = read_attempts(paths, None, folder / "data")
    assert [attempt.run for attempt in attempts] == [str(first), str(first), str(second)]


@pytest.mark.parametrize(
    ("content", "gold", "words"),
    [
        (None, None, "holds no traces and no predictions"),
        ("[]", None, "No predictions could be read"),
        ("uuid,answer\n1,2", None, "not valid JSON"),
        ([zoo.asked("pen", "Where?")], None, "not a prediction"),
        ([PEN], "tools", "holds no gold records"),
        ([PEN], "absent", "does not exist"),
    ],
)
def test_unusable_paths_are_explained(folder, tmp_path, content, gold, words):
    if content:
        zoo.write(tmp_path / "zoo.json", content)
    with pytest.raises(InputError, match=words):
        read_attempts([tmp_path], gold and folder / gold, folder / "data")
