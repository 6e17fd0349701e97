import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.answers import check_answer, is_refusal, unsupported_claims

PIECES = [
    *("Ada", "Bob", "3", "1,200", "4.5%", "2015/16", "May 2012", "1.2 million", "one", "1e+99"),
    *("not", "or", "and", "is", "the", "than", "answer", "I cannot answer", "yes", "to", "so"),
    *(" ", " ", " ", ", ", ". ", ": ", "\n", "\n- ", "\n1. ", "|", "\n|--|\n", "**", "(", ")", "-"),
    *("$", "?", "=", "é", "\u0663", "\x00", "\ud800", "[", "]", "_", "."),
    *("ANSWER: ", "<think>", "\\boxed{", "}", '{"a": ', "nine hundred", "negative ", "/", "0"),
]
PROSE = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | PROSE | st.text(max_size=8)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(PROSE, inner, max_size=3)
)
NAMES = st.sampled_from(["Ada", "Bob Stone", "Zoë", "O'Neal", "Schalke 04", "St. Pauli", "Cy"])
TABLES = st.dictionaries(NAMES, st.integers(-5, 3000), min_size=2).map(
    lambda table: [list(row) for row in table.items()]
)
LAYOUTS = st.sampled_from(
    [
        json.dumps,
        lambda rows: "\n".join(f"- **{name}**: {n}" for name, n in rows),
        lambda rows: "| A | B |\n|---|---|\n" + "\n".join(f"| {n} | {name} |" for name, n in rows),
        lambda rows: "They are " + ", ".join(f"{name} ({n:,})" for name, n in rows) + ".",
    ]
)


@settings(max_examples=600)
@given(PROSE | VALUES, VALUES, PROSE, st.lists(VALUES, max_size=2))
def test_nothing_crashes_the_rules(answer, gold, question, responses):
    check = check_answer(answer, gold, question=question, responses=responses)
    assert (check.cause is not None) == (check.verdict == "wrong")
    assert not (is_refusal(answer) and check.reason == "the answer is empty")
    assert len(unsupported_claims(answer, question=question, responses=responses)) <= 20


@given(TABLES, LAYOUTS, st.randoms())
def test_a_table_passes_in_any_layout_and_never_with_a_fault(gold, layout, random):
    def verdict(rows):
        return check_answer(layout(rows), gold, question="Give names and points.").verdict

    (name, points), (other, other_points), *rest = rows = random.sample(gold, len(gold))
    assert verdict(rows) == "correct"
    assert verdict(rows[1:]) != "correct"
    assert verdict([*rows, ["Di", points]]) != "correct"
    assert verdict([[name, points + 1], *rows[1:]]) != "correct"
    if points != other_points:
        assert verdict([[name, other_points], [other, points], *rest]) != "correct"


def nested(depth):
    value = [3]
    for _ in range(depth):
        value = [value, 4]
    return value


@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(nested(10_000), id="deep-value"),
        pytest.param("[" * 10_000 + "]" * 10_000, id="deep-text"),
        pytest.param("9" * 10_000, id="long-number"),
        pytest.param(10**400, id="huge-number"),
        pytest.param(float("nan"), id="nan"),
    ],
)
def test_an_outlandish_answer_is_wrong(answer):
    assert check_answer(answer, [[3]], question="How many?").verdict == "wrong"
    assert len(unsupported_claims(answer, question="How many?", responses=[answer, 3])) <= 20
