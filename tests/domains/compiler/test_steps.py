import pytest

from domains.check import check_domain
from tests.domains.compiler.shop import BY_MAKER, Compiled

NO_DOCUMENTS = "Do not use document retrievers to answer questions. Use other types of tools."
MAKER = {"sql": f"SELECT m.name {BY_MAKER} WHERE p.name = 'Kettle'"}
COUNT = {"sql": f"SELECT COUNT(*) {BY_MAKER} WHERE m.name = 'Arda'"}
METAL = {
    "document": "makers/arda",
    "search": "Which metal does Arda use?",
    "supplies": "Pure copper",
}


@pytest.fixture
def compile_entry(tmp_path):
    file = tmp_path / "documents/makers/arda.md"
    file.parent.mkdir(parents=True)
    file.write_text(f"# Arda\n\n{'It makes kettles. ' * 55}\n\nPure copper is used, since 1950.\n")

    def compile_entry(generate=False, **fields):
        tool_only = {"question": "?", "sql": "SELECT id FROM city", "capabilities": []}
        entry = {"question": "Who, of makers 1 and 2?", "id": "t", **fields}
        options = {"documents": tmp_path / "documents", "generate": generate, "topic": "Retail"}
        return Compiled(tmp_path, entry, tool_only, **options)

    return compile_entry


@pytest.mark.parametrize(
    ("fields", "capability", "answer", "effect"),
    [
        pytest.param({"steps": [MAKER, COUNT]}, 3, 1, None, id="two-hops"),
        pytest.param({"steps": [MAKER, METAL]}, 4, "Pure copper", None, id="document"),
        pytest.param(
            {"steps": [MAKER, COUNT], "answer": ["Arda", 1]}, 3, ["Arda", 1], None, id="answer"
        ),
        pytest.param({**MAKER, "history": [{"question": "Hi?"}]}, 4, "Arda", None, id="history"),
        pytest.param({**MAKER, "policy": NO_DOCUMENTS}, 4, "Arda", "none", id="policy"),
        pytest.param(
            {**MAKER, "policy": NO_DOCUMENTS, "policy_effect": "updates_answer"},
            *(4, "Arda", "updates_answer"),
            id="policy-changes-the-answer",
        ),
        pytest.param(
            {"steps": [METAL], "policy": NO_DOCUMENTS, "refusal": True},
            *(4, None, "unanswerable"),
            id="refusal",
        ),
    ],
)
def test_a_spelled_out_task(compile_entry, fields, capability, answer, effect):
    compiled = compile_entry(**fields)
    gold = compiled.gold("t")
    assert (compiled.tasks["t"].capability, gold.answer, gold.policy_effect) == (
        capability,
        answer,
        effect,
    )
    assert gold.refusal == (effect == "unanswerable") == (not gold.calls)
    assert check_domain(compiled.domain).mismatches == []


@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        (3, True),
        (245.5, True),
        (81.83, True),
        (90, True),
        (37.9, True),
        (121.5, False),
        (245.51, False),
    ],
    ids=[
        "count",
        "total",
        "mean",
        "difference",
        "percentage",
        "none-of-these",
        "near-but-not-rounded",
    ],
)
def test_an_authors_number_may_be_worked_out_from_the_results(compile_entry, answer, is_kept):
    prices = "SELECT price FROM product WHERE maker_id = {}"
    steps = [{"sql": prices.format(maker)} for maker in (1, 2)]
    assert ("t" in compile_entry(steps=steps, answer=answer).tasks) is is_kept


def test_a_document_step_names_the_passage_with_its_value(compile_entry):
    [search] = compile_entry(steps=[METAL]).gold("t").calls
    assert (search.name, search.arguments) == (
        "query_shop",
        {"question": "Which metal does Arda use?"},
    )
    assert [(passage.id, passage.text) for passage in search.passages] == [
        ("makers/arda#2", "Arda\nPure copper is used, since 1950.")
    ]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"steps": [{**METAL, "supplies": "Pure copp"}]}, "does not hold 'Pure copp'"),
        ({"steps": [{**METAL, "document": "arda"}]}, "Did you mean 'makers/arda'?"),
        ({"steps": [{**METAL, "supplies": None}]}, "no answer"),
        ({"steps": [METAL], "policy": NO_DOCUMENTS}, "breaks the task's own policy"),
        ({"steps": [MAKER], "policy": "Be careful."}, "not understood"),
        ({"steps": [MAKER], "policy": NO_DOCUMENTS, "refusal": True}, "no policy forbids"),
        ({"steps": [MAKER], "answer": "Brio"}, "No call gives 'Brio'"),
        ({"steps": [MAKER, COUNT], "answer": 999}, "No call gives 999"),
        ({"steps": [METAL], "answer": 1951}, "No call gives 1951"),
        ({**MAKER, "answer": "Brio"}, "but the SQL gives 'Arda'"),
        ({"steps": [{"sql": "SELECT name FROM maker LIMIT 1"}, COUNT]}, "tie"),
        ({"steps": [{"document": "makers/arda"}]}, "'document' and 'search'"),
        ({"steps": [{**MAKER, "tols": {}}]}, "tols"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_an_author_spells_out_is_verified(compile_entry, fields, reason):
    compiled = compile_entry(**fields)
    [problem] = compiled.report.problems
    assert (problem.where, compiled.tasks) == ("row 1", {})
    assert reason in problem.reason


@pytest.mark.parametrize(
    ("steps", "refused"),
    [
        pytest.param([MAKER, METAL], {"t-no-documents", "t-only-documents"}, id="both-sources"),
        pytest.param([METAL], {"t-no-documents"}, id="documents-alone"),
    ],
)
def test_policy_variants(compile_entry, steps, refused):
    compiled = compile_entry(steps=steps, generate=True)
    variants = {id for id, task in compiled.tasks.items() if task.generated and task.policy}
    assert variants == {"t-no-documents", "t-only-documents", "t-other-topic"}
    assert {id for id in variants if compiled.gold(id).refusal} == refused
    assert check_domain(compiled.domain).mismatches == []
