import pytest

from domains.values import cell, mentions, rounds_to, rows_of, same_value


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("a fall of 5", -5, False),
        ("it stood at \u22125", -5, True),
        ("ticket 007", 7, False),
        ("version 1.2.3", 1.2, False),
        ("1,234.50 in all", 1234.5, True),
        ("it cost 7.00.", 7, True),
        ("REAL  Madrid's ground", "Real Madrid", True),
        ("Madridista", "Madrid", False),
        ("none of them", None, False),
        ("a, b", "", False),
    ],
)
def test_whether_a_text_states_a_value(text, value, expected):
    assert mentions(text, value) is expected


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [(0.1 + 0.2, 0.3, True), (7, 7.0, True), (1.00001, 1, False), (10**15 + 1, 10**15, False)],
)
def test_cells_and_values_agree_on_equal_numbers(one, other, expected):
    assert (same_value(one, other), cell(one) == cell(other)) == (expected, expected)


@pytest.mark.parametrize(
    ("number", "stated", "expected"),
    [
        (181.8674, 181.87, True),
        (181.8674, 182, True),
        (181.8674, 181.86, False),
        (10001, 1e4, False),
    ],
)
def test_rounding(number, stated, expected):
    assert rounds_to(number, stated) is expected


@pytest.mark.parametrize(
    ("value", "rows"),
    [
        (3, [[3]]),
        (["a", "b"], [["a"], ["b"]]),
        ([["a", 1]], [["a", 1]]),
        ({"name": "a", "age": 1}, [["a", 1]]),
        ({"people": [{"name": "a", "age": 1}, {"name": "b", "age": 2}]}, [["a", 1], ["b", 2]]),
        ({"year": 2020, "names": ["a", "b"]}, [[2020, "a"], [2020, "b"]]),
        ({"names": []}, []),
    ],
)
def test_json_as_rows(value, rows):
    assert rows_of(value) == rows
