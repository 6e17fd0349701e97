import pytest

from domains.check import check_domain
from domains.compiler.english.rewording import as_instruction, referring_back
from domains.compiler.schema import SchemaColumn, SchemaTable
from domains.compiler.scope import Field, Relation
from tests.domains.compiler.shop import BY_MAKER, Compiled

IN_CITY = "FROM maker m JOIN city c ON m.city_id = c.id"
QUESTIONS = {
    "What is the most expensive product?": "SELECT name FROM product ORDER BY price DESC LIMIT 1",
    "Who is the maker of 'Kettle'?": f"SELECT m.name {BY_MAKER} WHERE p.name = 'Kettle'",
    "What is the home city of Cello?": f"SELECT c.name {IN_CITY} WHERE m.name = 'Cello'",
    "Give the country of Graz.": "SELECT country FROM city WHERE name = 'Graz'",
    "How many cities are in Portugal?": "SELECT COUNT(*) FROM city WHERE country = 'Portugal'",
}
ENTRIES = [{"question": question, "sql": sql} for question, sql in QUESTIONS.items()]


def test_questions_are_chained_through_their_columns(tmp_path):
    compiled = Compiled(tmp_path, *ENTRIES)
    golds = {t.question: compiled.pack.gold(t) for t in compiled.tasks.values() if t.generated}
    longest = golds[
        "Find the most expensive product. Then find the maker of that product. "
        "Then find the home city of that maker. Then find the country of that city. "
        "How many cities are in that country?"
    ]
    assert [list(call.arguments.values()) for call in longest.calls] == [
        [],
        ["Mixer"],
        ["Brio"],
        ["Turin"],
        ["Italy"],
    ]
    assert longest.answer == 2
    assert {len(gold.calls) for gold in golds.values()} == {2, 3, 4, 5}
    assert compiled.report.generated == compiled.report.tasks[3] == len(golds)
    assert check_domain(compiled.domain).mismatches == []


def test_generated_tasks_can_be_switched_off(tmp_path):
    assert Compiled(tmp_path, *ENTRIES, generate=False).report.tasks[3] == 0


def test_a_round_trip_is_not_a_task(tmp_path):
    back = {
        "question": "Which product is made by Duna?",
        "sql": f"SELECT p.name {BY_MAKER} WHERE m.name = 'Duna'",
    }
    assert Compiled(tmp_path, ENTRIES[1], back).report.tasks[3] == 0


@pytest.mark.parametrize(
    ("question", "instruction"),
    [
        ("What's the capital of Peru?", "find the capital of Peru"),
        ("Please name the tallest player.", "find the tallest player"),
        ("Which club won the cup?", "find out which club won the cup"),
        ("Which club did Ana play for?", None),
        ("Which country is Turin located in?", None),
        ("Who is the oldest? Give the name.", None),
    ],
)
def test_a_question_as_an_instruction(question, instruction):
    assert as_instruction(question) == instruction


@pytest.mark.parametrize(
    ("question", "reworded"),
    [
        ('Who directed the film "Red Sky"?', "Who directed that film?"),
        ("Who directed the movie Red Sky?", "Who directed that film?"),
        ("What is Red Sky's budget?", "What is that film's budget?"),
        ("Who made the film with the title 'Red Sky'?", "Who made the film with that title?"),
        ("Which cinema has the most Red Sky on show?", None),
        ("How many Red Sky posters are there?", None),
        ("Count the films whose title is Red Sky.", None),
        ("Is Red Sky longer than Red Sky 2?", None),
    ],
)
def test_a_value_becomes_a_reference_only_where_that_reads_well(question, reworded):
    title = SchemaColumn("film", "title", "text", is_key=False, label="title")
    field = Field(Relation(SchemaTable("film", {}), "film", "film"), title)
    wording = referring_back(question, "Red Sky", field)
    assert (wording and wording.text) == reworded
