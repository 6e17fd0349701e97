import pytest

from domains.compiler.questions import read_questions
from tests.domains.compiler.shop import Compiled

SQL = "SELECT COUNT(*) FROM product"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.csv", f'question,sql,tags\nHow many?,{SQL},"units, id only"\n'),
        ("q.csv", f"question,sql,Tag\nHow many?,{SQL},units;id only;\n"),
        ("q.csv", f"question,sql,tags\nHow many?,{SQL},\"['units', 'id only']\"\n"),
        ("q.yaml", f"- question: How many?\n  sql: {SQL}\n  tags: [units, id only]\n"),
    ],
)
def test_tags_are_a_list_or_a_cell(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_questions(tmp_path / name).entries[0].tags == ("units", "id only")


def test_every_task_of_an_entry_has_its_tags(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/brio.md").write_text("Brio gives 5 years of warranty.")
    step = {"document": "brio", "search": "warranty", "supplies": 5}
    compiled = Compiled(
        tmp_path,
        {"id": "a", "question": "How many products?", "sql": SQL, "tags": ["count", "count"]},
        {"id": "b", "question": "How long is Brio's warranty?", "steps": [step], "tags": "text"},
        documents=tmp_path / "docs",
    )
    assert {id: compiled.pack.gold(task).tags for id, task in compiled.tasks.items()} == {
        **dict.fromkeys(["a-slot", "a-sel", "a-rest"], ("count",)),
        **dict.fromkeys(["b", "b-no-documents", "b-only-documents"], ("text",)),
    }
