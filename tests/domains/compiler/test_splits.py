import pytest

from domains.check import check_domain
from domains.compiler.questions import read_questions
from tests.domains.compiler.shop import BY_MAKER, Compiled
from tests.domains.compiler.test_generated import ENTRIES

SQL = "SELECT name FROM city"
FILES = {
    "q.json": f'[{{"question": "A?", "sql": "{SQL}", "Split": "test"}}]',
    "whole.json": f'{{"split": "test", "questions": [{{"question": "A?", "sql": "{SQL}"}}]}}',
    "q.jsonl": f'{{"question": "A?", "sql": "{SQL}", "split": "test"}}\n',
    "q.csv": f"question,sql,SPLIT\nA?,{SQL}, test \n",
    "q.yaml": f"split: train\nquestions:\n- question: A?\n  sql: {SQL}\n  split: test\n",
}


def split(entries, *splits):
    return [entry | {"split": name} for entry, name in zip(entries, splits, strict=True)]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_a_split(tmp_path, name):
    (tmp_path / name).write_text(FILES[name])
    assert [entry.split for entry in read_questions(tmp_path / name).entries] == ["test"]


def test_every_task_of_a_question_has_its_split(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/brio.md").write_text("Brio gives 5 years of warranty.")
    read = {
        "question": "How long is Brio's warranty?",
        "steps": [{"document": "brio", "search": "warranty", "supplies": 5}],
    }
    entries = split([ENTRIES[0] | {"id": "a"}, read | {"id": "b"}], "train", "test")
    compiled = Compiled(tmp_path, *entries, documents=tmp_path / "docs")
    assert {id: task.split for id, task in compiled.tasks.items()} == {
        **dict.fromkeys(["a-slot", "a-sel", "a-rest"], "train"),
        **dict.fromkeys(["b", "b-no-documents", "b-only-documents"], "test"),
    }
    assert check_domain(compiled.domain).mismatches == []


def test_hops_stay_within_a_split(tmp_path):
    compiled = Compiled(tmp_path, *split(ENTRIES, "train", "train", "test", "test", "dev"))
    assert {task.question: task.split for task in compiled.tasks.values() if task.generated} == {
        "Find the most expensive product. Who is the maker of that product?": "train",
        "Find the home city of Cello. Give the country of that city.": "test",
    }


def test_a_hop_does_not_answer_another_splits_question(tmp_path):
    held_out = {"question": "Mixer?", "sql": f"SELECT m.name {BY_MAKER} WHERE p.name = 'Mixer'"}
    compiled = Compiled(tmp_path, *split([*ENTRIES[:2], held_out], "train", "train", "test"))
    assert (compiled.report.generated, compiled.reasons("task")) == (0, [])


@pytest.mark.parametrize(
    ("second", "reason"),
    [
        ({"question": "which  cities", "sql": "SELECT id FROM city"}, "same question as row 1"),
        ({"question": "Towns?", "sql": "select c.name from city c;"}, "same SQL as row 1"),
        ({"question": "Towns?", "steps": [{"sql": SQL}]}, "which is in the split 'train'"),
    ],
)
def test_a_repeat_in_another_split_is_reported(tmp_path, second, reason):
    entries = [{"question": "Which cities?", "sql": SQL}, second]
    compiled = Compiled(tmp_path, *split(entries, "train", "test"))
    [problem] = compiled.report.problems
    assert (problem.where, problem.missing, reason in problem.reason) == ("row 2", "task", True)
    assert {task.split for task in compiled.tasks.values()} == {"train"}


def test_a_split_that_could_not_be_selected_is_reported(tmp_path):
    compiled = Compiled(tmp_path, *split(ENTRIES[:2], "train", "held out"))
    assert "one word" in compiled.reasons("tool")[0]


def test_a_blank_split_is_none(tmp_path):
    blank = Compiled(tmp_path / "a", *split(ENTRIES, "", " ", None, "", ""))
    assert blank.pack.fingerprint == Compiled(tmp_path / "b", *ENTRIES).pack.fingerprint
