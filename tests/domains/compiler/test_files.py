import json

import pytest

from domains.compiler.documents import read_documents
from domains.compiler.questions import read_questions
from vakra_common.errors import InputError

QUESTION, SQL = "Où, then?", "SELECT name, id FROM city"
RECORD = json.dumps({"question": QUESTION, "sql": SQL})
FILES = {
    "json-list": ("q.json", f"[{RECORD}]"),
    "json-object": ("q.json", f'{{"Questions": [{RECORD}]}}'),
    "json-other-key": ("q.json", f'{{"version": 1, "data": [{RECORD}]}}'),
    "bird": ("q.json", json.dumps([{"Question": QUESTION, "SQL": SQL, "difficulty": "simple"}])),
    "spider": ("q.json", json.dumps([{"question": QUESTION, "query": SQL, "sql": {"from": []}}])),
    "json-lines": ("q.jsonl", f"\r\n{RECORD}\r\n\r\n"),
    "csv": ("q.csv", f'question,sql\n"{QUESTION}","{SQL}"\n'),
    "csv-from-a-spreadsheet": (
        "q.csv",
        f"My questions;;\n;;\n QUESTION ;Sql;\n{QUESTION};{SQL} ;\n;;\n",
    ),
    "tabs": ("q.txt", f"sql\tquestion\n{SQL}\t{QUESTION}"),
    "yaml": ("q.yml", f"- Question: {QUESTION}\n  SQL: |\n    {SQL}\n"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "text"), FILES.values(), ids=FILES)
def test_every_format_gives_the_same_question(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    questions = read_questions(tmp_path / name)
    assert [(entry.question, entry.sql) for entry in questions.entries] == [(QUESTION, SQL)]
    assert questions.unreadable == []


@pytest.mark.parametrize("capabilities", [2, "2", "2.0", ["2"], [2.0]], ids=repr)
def test_numbers_as_exports_write_them(tmp_path, capabilities):
    record = {"question": "A?", "sql": SQL, "id": 12.0, "capabilities": capabilities}
    (tmp_path / "q.json").write_text(json.dumps([record]))
    [entry] = read_questions(tmp_path / "q.json").entries
    assert (entry.id, entry.capabilities) == ("12", (2,))


def test_a_tool_given_as_text_is_its_name(tmp_path):
    (tmp_path / "q.yaml").write_text("- {question: A, sql: SELECT 1, tool: one}")
    assert read_questions(tmp_path / "q.yaml").entries[0].tool.name == "one"


def test_entries_without_a_db_id_are_for_any_database(tmp_path):
    (tmp_path / "q.csv").write_text("question,sql,db_id\nA?,SELECT 1,\nB?,SELECT 2,zoo")
    assert [e.question for e in read_questions(tmp_path / "q.csv").about("shop").entries] == ["A?"]


def test_csv_has_flat_columns_for_options(tmp_path):
    (tmp_path / "q.csv").write_text(
        'question,sql,Tool Name,capabilities,id\nA?,SELECT 1,one,"1, 2",007'
    )
    [entry] = read_questions(tmp_path / "q.csv").entries
    assert (entry.tool.name, entry.capabilities, entry.id) == ("one", (1, 2), "007")


@pytest.mark.parametrize(
    ("written", "value"),
    [("NO", "NO"), ("007", "007"), ("12:30", "12:30"), ("2020-01-02", "2020-01-02"), ("1.5", 1.5)],
)
def test_yaml_keeps_text_as_text(tmp_path, written, value):
    (tmp_path / "q.yaml").write_text(f"- question: A?\n  sql: SELECT 1\n  answer: {written}")
    assert read_questions(tmp_path / "q.yaml").entries[0].answer == value


@pytest.mark.parametrize(
    ("name", "text", "where", "reason"),
    [
        ("q.json", f'[{RECORD}, {{"question": "A?"}}]', "row 2", "no 'sql'"),
        ("q.json", f"[7, {RECORD}]", "row 1", "not a set of fields"),
        ("q.jsonl", f'{RECORD}\n\n{{"question": ', "line 3", "not valid JSON"),
        ("q.csv", "question,sql\nA?,SELECT 1\nB?,SELECT 1, 2", "row 3", "double quotes"),
        ("q.csv", "question,sql\n,SELECT 1\nA?,SELECT 1", "row 2", "no 'question'"),
    ],
)
def test_a_bad_record_costs_only_itself(tmp_path, name, text, where, reason):
    (tmp_path / name).write_text(text)
    questions = read_questions(tmp_path / name)
    [(_, problem)] = questions.unreadable
    assert (len(questions.entries), problem.where) == (1, where)
    assert reason in problem.reason


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("q.json", f"[{RECORD},", "not valid JSON.*line 1"),
        ("q.json", "[]", "no usable question"),
        ("q.yaml", "- question: A: b\n", "not valid YAML.*line 1"),
        ("q.csv", "prompt,sql\nA?,SELECT 1", "no header row with a 'question'"),
        ("q.csv", "question,code\nA?,SELECT 1", "row 2: It has no 'sql'"),
        ("q.xlsx", "PK\x03\x04", "Save it as"),
    ],
)
def test_an_unusable_file_is_explained(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / name)


def test_a_long_document_is_cut_between_sentences_and_loses_nothing(tmp_path):
    sentences = [f"Fact number {number} is here." for number in range(200)]
    (tmp_path / "guide.md").write_text(f"---\ntags: x\n---\n# Guide\n\n{' '.join(sentences)}")
    (tmp_path / "logo.png").write_bytes(b"\x89PNG")
    (tmp_path / "._guide.md").write_bytes(b"\0\5")
    [passages] = read_documents(tmp_path).values()
    assert all(p.text.startswith("Guide\nFact") and len(p.text) <= 1_006 for p in passages)
    assert " ".join(p.text.removeprefix("Guide\n") for p in passages) == " ".join(sentences)


def test_json_lines_documents_keep_their_ids(tmp_path):
    (tmp_path / "d.jsonl").write_text('{"id": 7, "title": "T", "text": "a"}\n{"Text": "b"}')
    passages = [p for document in read_documents(tmp_path / "d.jsonl").values() for p in document]
    assert [(p.id, p.text) for p in passages] == [("7", "T\na"), ("d-2", "b")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "Two documents"),
        ('{"id": 1, "text": "a"}\n{"id": 2}', "line 2: It has no 'text'"),
        ("", "no documents"),
    ],
)
def test_unusable_documents_are_explained(tmp_path, text, message):
    (tmp_path / "d.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_documents(tmp_path / "d.jsonl")
