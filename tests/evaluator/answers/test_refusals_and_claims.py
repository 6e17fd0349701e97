import pytest

from evaluator.answers import check_answer, is_refusal, unsupported_claims

QUESTION = "How many points did Ajax win in 2012?"


@pytest.mark.parametrize(
    "answer",
    [
        "ANSWER: cannot answer",
        "Ajax won 57 points in some year.\n\n**Answer:** Cannot answer.",
        "I can not answer.",
        "Sorry, I can\u2019t help with that.",
        "**I cannot** answer this question.",
        "Unfortunately, I am unable to determine the points of the 2012 season.",
        "I don't know.",
        "I'm not allowed to use the database tools, so the question cannot be answered.",
        "I searched the documents for Ajax. There is not enough information. Try the API instead.",
        "The documents don't contain Ajax's points for the 2023/2024 season.",
        "None of the retrieved passages mention Ajax's points.",
        "No figure for that turned up in the documents.",
        "I can't tell you that.\n\nWhat I could find:\n- City: Amsterdam\n- Capacity: 55,900",
        f"<think>{'It may be 57. ' * 1_600}</think>I cannot answer this question.",
        "Unknown",
        "ANSWER: Insufficient data",
        "ANSWER: cannot_answer",
        {"answer": "I can not answer."},
    ],
    ids=lambda answer: str(answer)[-40:],
)
def test_a_known_refusal_passes(answer):
    assert check_answer(answer, "I can not answer.", question=QUESTION).verdict == "correct"
    assert check_answer(answer, [[57]], question=QUESTION).cause == "refusal"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("", "wrong"),
        (57, "wrong"),
        ("Ajax won 57 points.", "wrong"),
        ("I cannot be sure.\nANSWER: 57", "wrong"),
        ("I cannot answer, but it is probably 57.", "unsure"),
        ("I cannot answer. Ajax won 57 points.", "unsure"),
        ("I cannot answer: 57", "unsure"),
        ("The documents do not say. It is 57.", "unsure"),
        ("57 points (no information on goals).", "unsure"),
        ("That is beyond me, sadly.", "unsure"),
    ],
)
def test_a_stated_value_fails_and_the_rest_is_unsure(answer, expected):
    assert not is_refusal(answer)
    assert check_answer(answer, "I can not answer.", question=QUESTION).verdict == expected


RESPONSES = [
    '{"players": [["Ada Byron", 36, 171.24], ["Bob Müller", 40, 180.0], ["Cy", 20, 165.5]]}',
    {"results": [{"text": "The club was founded on 18 March 1900, and seats 55,865 people."}]},
    {"season": "2015/2016", "share": 0.4551},
]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        pytest.param("Ada Byron is 36.", [], id="supported"),
        pytest.param("The oldest at Ajax in 2012 is **Bob Muller**.", [], id="from-the-question"),
        pytest.param("Ada is about 171.2 cm, or 45.5%.", [], id="rounded"),
        pytest.param("There are 3 players, aged 96 in all and 32 on average.", [], id="aggregates"),
        pytest.param("Bob (40) is 4 years older than Ada (36).", [], id="difference"),
        pytest.param("Founded in 1900 (1900-03-18), it seats 55865.", [], id="from-a-passage"),
        pytest.param("That was in 2015-16, so in 2016.", [], id="season"),
        pytest.param("## Key Findings\n1. **Player Name:** Cy\n2. Age: 20", [], id="formatting"),
        pytest.param("Ada Byron, of Leeds United, is 36.", [], id="names-are-not-claims"),
        pytest.param("Cy scored 217 goals, yes, 217.", ["217"], id="invented-number"),
        pytest.param("It opened on 19 March 1900.", ["19 March 1900"], id="invented-date"),
        pytest.param("Ada has played since 1998.", ["1998"], id="invented-year"),
        pytest.param("Nine of them are in the UK.", [], id="small-number"),
        pytest.param([["Di Smith", 777]], ["777"], id="json"),
        pytest.param(None, [], id="no-answer"),
    ],
)
def test_unsupported_claims(answer, expected):
    question = "Who is the oldest player at Ajax in 2012?"
    assert unsupported_claims(answer, question=question, responses=RESPONSES) == expected
