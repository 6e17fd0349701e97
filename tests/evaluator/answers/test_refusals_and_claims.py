import pytest

from evaluator.answers import check_answer, is_refusal, unsupported_claims

REFUSALS = [
    "I can not answer.",
    "I CANNOT ANSWER",
    "Sorry, I can\u2019t help with that.",
    "**I cannot** answer this question.",
    "Unfortunately, I am unable to determine the winner of the 2012 Premier League.",
    "I don't know.",
    "This cannot be answered with the documents available.",
    "The documents do not contain information about Ajax's goals in 2012.",
    "I'm not allowed to use the database tools, so the question cannot be answered.",
    "I searched the documents for Ajax. There is not enough information. Try the API instead.",
    "The policy prohibits the API. The passages cover Ajax's history, not its goals. I can't say.",
    "I cannot answer, because Ajax is a sports topic.",
    "The documents don't contain Ajax's points for the 2023/2024 season.",
    "There is no information about this in the retrieved documents.",
    "None of the retrieved passages mention Ajax's points.",
    "That figure is not mentioned in the documents.",
    "Unknown",
    {"answer": "I can not answer."},
    ["I can not answer."],
]
NOT_REFUSALS = [
    None,
    "",
    0,
    [],
    "No.",
    "Ajax",
    "No players scored.",
    "I cannot answer, but it is probably Ajax.",
    "I can't verify it. From my own knowledge, Ajax won.",
    "I cannot answer. Ajax won 3 matches.",
    "I cannot answer for sure, but I would say 3.",
    "I cannot answer: 42",
    "I can not answer. The answer is yes.",
    "The winner is Ajax. I cannot provide more details.",
    "Ajax won, although I could not find the score.",
    "Ajax could not get past Porto.",
    "I could not find it. I estimate 57 points.",
    "I can't answer from the documents, but I know that they won 57 points.",
    "The documents do not mention it, but the API says Ajax.",
    "The documents do not say. It is 57.",
    "14 points (no information on goals).",
    "Error: connection reset",
]


@pytest.mark.parametrize("answer", REFUSALS, ids=str)
def test_a_refusal(answer):
    assert is_refusal(answer)
    assert check_answer(answer, "I can not answer.", question="Who won?").verdict == "correct"


@pytest.mark.parametrize("answer", NOT_REFUSALS, ids=repr)
def test_silence_or_an_invented_answer_is_no_refusal(answer):
    assert not is_refusal(answer)
    assert check_answer(answer, "I can not answer.", question="Who won?").verdict == "wrong"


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
        pytest.param("Ada Byron, of Leeds United, is 36.", ["Leeds United"], id="invented-name"),
        pytest.param("Cy scored 217 goals, yes, 217.", ["217"], id="invented-number"),
        pytest.param("It opened on 19 March 1900.", ["19 March 1900"], id="invented-date"),
        pytest.param("Zidane is the oldest.", ["Zidane"], id="invented-subject"),
        pytest.param([["Di Smith", 77]], ["Di Smith", "77"], id="json"),
        pytest.param(None, [], id="no-answer"),
    ],
)
def test_unsupported_claims(answer, expected):
    question = "Who is the oldest player at Ajax in 2012?"
    assert unsupported_claims(answer, question=question, responses=iter(RESPONSES)) == expected
