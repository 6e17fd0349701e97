"""Which part of a reply is read, whether as a value or as prose, and how numbers may be written."""

import pytest

from evaluator.answers import check_answer

TEAMS = ["Ajax", "Porto"]


@pytest.mark.parametrize(
    ("answer", "gold", "verdict", "read_as"),
    [
        ("It is not 12, and hardly 13.\nANSWER: 9500", 9500, "correct", "value"),
        ("It is 9500.\nANSWER: 12", 9500, "wrong", "value"),
        ("ANSWER: 12\nNo, wait.\nanswer: 9,500", 9500, "correct", "value"),
        ("## **Answer:** 9500\n\nWould you like 2 more?", 9500, "correct", "value"),
        ("> `ANSWER: 9500`", 9500, "correct", "value"),
        ('ANSWER:\n```json\n["Porto",\n\n "Ajax"]\n```', TEAMS, "correct", "value"),
        ("ANSWER: Porto and Ajax", TEAMS, "correct", "value"),
        ('ANSWER: ["Ajax", "Porto", "Celtic"]', TEAMS, "wrong", "value"),
        ('ANSWER: ["Ajax"]', TEAMS, "wrong", "value"),
        ('ANSWER: ["Dundee United", "Rangers FC"]', "Rangers FC", "wrong", "value"),
        ("ANSWER: 9500 or 12", 9500, "wrong", "value"),
        ("ANSWER: Everton", [["Everton FC"]], "unsure", "value"),
        ("Everton won it.", [["Everton FC"]], "correct", "prose"),
        ("Answer: The ground holds 9500.", 9500, "correct", "prose"),
        ("12, I think. <answer>9500</answer>", 9500, "correct", "value"),
        (r"So $\boxed{9{,}500}$, not 12.", 9500, "correct", "value"),
        (r"\boxed{\text{Ajax}}", "Ajax", "correct", "value"),
        (r"\boxed{\frac{3}{4}}", 0.75, "correct", "value"),
        ("[THINK]It is 9500.[/THINK]12", 9500, "wrong", "value"),
        ("<thinking>ANSWER: 9500</thinking>It is 12.", 9500, "wrong", "prose"),
        ("<think>It is 9500.", 9500, "wrong", "prose"),
        ("9500", 9500, "correct", "value"),
        ('{"away": "Dundee United"}\n{"away": "Rangers FC"}', "Rangers FC", "wrong", "value"),
        ('[{"home": []}, {"away": ["Rangers FC"]}]', "Rangers FC", "wrong", "value"),
        ('I got {"a": "Hull"} and {"away": "Rangers FC"}', "Rangers FC", "unsure", "prose"),
        ('{"team": "Rangers FC", "city": "Glasgow"}', "Rangers FC", "unsure", "value"),
        (
            "The tool says Ajax, but that looks wrong.\n**Final Answer:** Porto",
            [["Ajax"]],
            "wrong",
            "value",
        ),
        ("The tool gave Ajax. ANSWER: Porto", [["Ajax"]], "wrong", "value"),
        ("ANSWER: Porto (or Ajax)", [["Ajax"]], "unsure", "prose"),
        ('ANSWER: ["Ajax (or Porto)"]', [["Ajax"]], "unsure", "value"),
        ("ANSWER: Ajax or Porto", TEAMS, "unsure", "value"),
        ("ANSWER: Ajax, Porto (also Celtic)", TEAMS, "unsure", "prose"),
        ("ANSWER: Ajax, Holland", [["Ajax"]], "unsure", "value"),
        ("ANSWER: 4+", 4, "unsure", "prose"),
        ("ANSWER: >4", 4, "unsure", "prose"),
        ("ANSWER: 4-5", 4, "unsure", "prose"),
        ("ANSWER: 4 to 6", 4, "unsure", "prose"),
        ("ANSWER: 4/5", 4, "unsure", "prose"),
        ("ANSWER: 9500k", 9500, "wrong", "value"),
        ('ANSWER: ["red", "green"]', [["red,green"]], "correct", "value"),
        ("It is in the United States.", [["USA"]], "correct", "prose"),
        (
            "Spain: Ana, Bo\nPeru: Cy",
            [["Ana", "Spain"], ["Bo", "Spain"], ["Cy", "Peru"]],
            "correct",
            "prose",
        ),
        (
            "Spain: Ana\nPeru: Bo, Cy",
            [["Ana", "Spain"], ["Bo", "Spain"], ["Cy", "Peru"]],
            "unsure",
            "prose",
        ),
        ("Under Art, there are music and dance.", ["Art Music", "Art Dance"], "unsure", "prose"),
        ("[[1, 2]]", [[2, 1]], "unsure", "value"),
    ],
)
def test_what_is_read_and_how(answer, gold, verdict, read_as):
    check = check_answer(answer, gold, question="Which?")
    assert (check.verdict, check.read_as) == (verdict, read_as)


@pytest.mark.parametrize(
    ("answer", "gold", "verdict"),
    [
        ("negative 42", 42, "wrong"),
        ("-**42**", 42, "wrong"),
        ("It fell to minus 42.", -42, "correct"),
        ("nine thousand five hundred", 9500, "correct"),
        ("one hundred and five, in all", 105, "correct"),
        ("It is <b>9\u202f500</b>.", 9500, "correct"),
        ("1.234.567", 1234567, "unsure"),
        ("It is 1 234 567.", 1234567, "unsure"),
        ("12,34,567", 1234567, "unsure"),
        ("0,75", 0.75, "unsure"),
        ("有125个", 125, "correct"),
        ("答案是北京。", [["北京"]], "correct"),
        ("3. They also lost 7 matches.", 3, "correct"),
        (
            "I could not find it in the documents, so I used the database, which gives 17.",
            17,
            "correct",
        ),
        ("There are 42 orders, though the data may be incomplete.", 42, "correct"),
        ("The average margin from 2017 to 2019 is 1.9%.", 1.9, "correct"),
        ("ratio = wins / games\n= 30 / 40\n\nThe ratio is 0.75.", 0.75, "correct"),
        ("The mean comes back as 178.24, which rounds to 187.2.", 178.24, "unsure"),
        ("The table has Oslo, but the notes differ. So it is Bergen.", [["Oslo"]], "unsure"),
        ("I get Emma. There is more, so the list is Emma and Persuasion.", [["Emma"]], "unsure"),
        ("The roles are Ed and Flo.", ["Ed (voice)", "Flo (voice)"], "correct"),
        ("They are Emma, Kim, Under the Net.", ["Emma", "Kim"], "wrong"),
        (
            "Al, Oslo\nBo, Oslo\nCy, Rome",
            [["Al", "Oslo"], ["Bo", "Oslo"], ["Cy", "Oslo"]],
            "unsure",
        ),
        ("HEE", [["HEA"]], "wrong"),
        ("It is from the USA.", [["United States of America"]], "unsure"),
        ('["Al", "Bo"]', ["Al", "None", "Bo"], "unsure"),
        ("I cannot give a number. The tool counts other records (6).", 6, "unsure"),
        ("There is no country code.", [["NO"]], "wrong"),
        ("The country code is NO.", [["NO"]], "correct"),
    ],
)
def test_notation_and_everyday_prose(answer, gold, verdict):
    assert check_answer(answer, gold, question="What is the figure?").verdict == verdict


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("Which are the top 2 countries by revenue?", "unsure"),
        ("Which countries earn more than 50?", "unsure"),
        ("Give the top 2 countries and their revenue.", "wrong"),
    ],
)
def test_amounts_are_needed_only_if_they_were_asked_for(question, verdict):
    gold = [["Peru", 90.5], ["Chad", 70]]
    assert check_answer("Peru and Chad.", gold, question=question).verdict == verdict


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("Porto has the most, ahead of Ajax.", "correct"),
        ("Porto leads in Portugal. Would you like the figures for Europe?", "correct"),
        ("Ajax has the most. Porto is behind.", "unsure"),
        ("Ajax and Porto have the most.", "unsure"),
        ("**Ajax**. Porto had it once.", "unsure"),
        ("The club is Porto or Ajax.", "wrong"),
    ],
)
def test_a_rival_is_another_value_of_golds_column(answer, verdict):
    seen = [{"club": ["Porto", "Ajax"], "country": ["Portugal", "Holland"]}]
    question = "Which club has the most titles?"
    assert check_answer(answer, [["Porto"]], question=question, responses=seen).verdict == verdict
