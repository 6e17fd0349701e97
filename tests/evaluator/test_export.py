import json
import shutil
from dataclasses import replace

import pytest

from domains.catalog import open_domain
from domains.pack_writer import write_pack
from domains.toolbox import Toolbox
from evaluator.export import export
from evaluator.predictions import read_attempts
from tests.domains.published import zoo
from tests.domains.published.zoo import call
from tracestore import Answer, Call, Episode, TraceWriter, list_episodes
from vakra_common.errors import InputError

PEN = call("get_pen", name="Cy")
START = call("get_data")


@pytest.fixture(scope="module")
def domain(tmp_path_factory):
    return open_domain("zoo", zoo.import_zoo(tmp_path_factory.mktemp("zoo")))


@pytest.fixture
def play(domain, tmp_path):
    """Record an episode as the server does, and return the last response."""

    def play(task_id, capability, *calls, run="run", answer=(2,), **outcome):
        task = domain.pack.find_task(task_id, capability)
        toolbox = Toolbox.for_task(domain, task)
        episode = Episode(
            run=run,
            domain="zoo",
            pack_fingerprint=domain.pack.fingerprint,
            task_id=task_id,
            capability=capability,
            split=task.split,
        )
        made = [("start_task", "control", {}, "{}", None)]
        for name, arguments in (stated.values() for stated in calls):
            result = toolbox.call(name, arguments)
            made.append((name, toolbox.tools[name].family, arguments, result.text, result.error))
        fields = ("tool", "family", "arguments", "response", "error")
        records = [
            Call(episode_id=episode.id, position=index, **dict(zip(fields, values, strict=True)))
            for index, values in enumerate(made)
        ]
        answers = [Answer(episode_id=episode.id, answer=answer, **outcome)] if answer else []
        with TraceWriter(tmp_path / "traces") as writer:
            writer.write(episode, *records, *answers)
        return made[-1][3]

    return play


@pytest.fixture
def exported(domain, tmp_path):
    def exported():
        entries = list_episodes([tmp_path / "traces"]).entries
        *notes, receipt = export(entries, tmp_path / "out", domain.pack.folder.parent)
        files = sorted((tmp_path / "out").glob("*/*"))
        records = [record for file in files for record in json.loads(file.read_text())]
        assert receipt == f"Episodes exported to {tmp_path / 'out'}: {len(records)}."
        return records, notes

    return exported


def test_a_submission_has_the_published_form_and_reads_back(play, exported, domain, tmp_path):
    play("pen", 2, PEN)
    [record], notes = exported()
    assert (record.pop("duration_s") >= 0, notes) == (True, [])
    turn = {
        "turn_id": 1,
        "query": "Where is Cy?",
        "answer": "[2]",
        "sequence": {"tool_call": [PEN]},
    }
    assert record == {
        "uuid": "pen",
        "domain": "zoo",
        "status": "success",
        "error": "",
        "output": [turn],
    }
    path = tmp_path / "out/capability_2_dashboard_apis/zoo.json"
    [attempt], _ = read_attempts([path], None, domain.pack.folder.parent)
    assert attempt.gold.answer == [[2]]


def test_replacing_an_earlier_export_is_noted(play, exported):
    play("pen", 2, PEN)
    exported()
    _, [note] = exported()
    assert note.endswith("zoo.json was replaced.")


def test_the_first_finished_trial_is_exported(play, exported):
    play("pen", 2, answer=None)
    play("pen", 2, answer="down", status="provider_error")
    play("pen", 2, answer="first")
    play("pen", 2, answer="second")
    play("kg", 2, answer=None)
    records, [note] = exported()
    outline = [(r["status"], r["error"], r["output"][0]["answer"]) for r in records]
    assert outline == [("success", "", "first"), ("error", "No answer was submitted.", "")]
    assert "left out: 3" in note


def test_handles_are_renamed_for_a_replay_that_opens_the_universe(play, exported, domain):
    def heavier(kg, handle):
        return call(
            "filter_data", data_label=handle, key_name="id", condition="greater_than", value=kg
        )

    too_early = heavier(0, "retrieved_data_1")  # fails here, and will succeed there
    count = call("aggregate_data", data_label="filtered_data_1", aggregation_operation="count")
    seen = play("u-slot", 1, too_early, START, heavier(2, "retrieved_data_1"), count)
    [record], _ = exported()
    calls = record["output"][0]["sequence"]["tool_call"]
    assert [c["name"] for c in calls] == ["filter_data", "filter_data", "aggregate_data"]
    official = Toolbox(domain, 1, "u-slot")
    assert [official.call(**stated).text for stated in [START, *calls]][-1] == seen == "1"


CONTAINS = call(
    "filter_data", data_label="retrieved_data_1", key_name="code", condition="contains", value="a."
)


def test_a_handle_is_found_however_its_response_is_laid_out(play, exported, monkeypatch):
    def indented(toolbox, name, arguments, real=Toolbox.call):
        result = real(toolbox, name, arguments)
        return replace(result, text=json.dumps(result.value, indent=2))

    monkeypatch.setattr(Toolbox, "call", indented)
    play("u-slot", 1, START, CONTAINS)
    [record], _ = exported()
    assert record["output"][0]["sequence"]["tool_call"] == [CONTAINS]


@pytest.mark.parametrize(
    ("task", "calls", "words"),
    [
        (("pen", 2), [PEN] * 20, None),
        (("pen", 2), [PEN] * 21, "21 calls"),
        (("pen", 2), [call("get_rows")], "get_rows fails there"),
        (("pen", 2), [{"name": "get_pen", "arguments": "{"}], "exported empty"),
        (("u-slot", 1), [START, CONTAINS], "regular expression"),
        (("u-slot", 1), [call("get_data", tool_universe_id="u-sel")], "another universe"),
        (
            ("u-slot", 1),
            [call("Calculator", input_1=1, input_2=-2, operation="divide")],
            "negative",
        ),
    ],
)
def test_episodes_that_may_score_differently_are_listed(play, exported, task, calls, words):
    play(*task, *calls)
    _, notes = exported()
    assert [task[0] in note and words in note for note in notes] == ([True] if words else [])


@pytest.mark.parametrize(
    ("task", "run", "words"),
    [(("kg", 2), "other", "one run.*--run"), (("u-slot", 1), "run", "one split.*--tasks")],
)
def test_runs_and_splits_are_never_pooled(play, exported, task, run, words):
    play("pen", 2)
    play(*task, run=run)
    with pytest.raises(InputError, match=words):
        exported()


def test_a_task_that_a_later_import_dropped_is_exported_from_its_own_pack(play, domain, tmp_path):
    play("pen", 2, PEN)
    folder = shutil.copytree(domain.pack.folder, tmp_path / "data/zoo")
    write_pack(folder, domain.pack.manifest)
    notes = export(list_episodes([tmp_path / "traces"]).entries, tmp_path / "out", folder.parent)
    assert "its domain has changed" in notes[0] and notes[-1].endswith(": 1.")


def test_test_tasks_with_no_finished_episode_are_counted(play, exported):
    play("u-slot", 1, status="provider_error")
    assert exported()[1] == [
        "1 test task will score 0 for want of a finished episode, in zoo. "
        "Resume the run, and export again."
    ]
    play("u-slot", 1)
    assert not any("score 0" in note for note in exported()[1])
