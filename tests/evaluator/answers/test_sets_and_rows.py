import pytest

from tests.evaluator.answers.cases import cases, outcome

CLUBS = [["Ajax"], ["Porto"], ["Real Madrid"], ["Ajax"], [None]]
NAMES = cases(
    "Which teams beat Arsenal?",
    CLUBS,
    r"""
    correct | any-order | Porto, Real Madrid and Ajax
    correct | sentence | Three teams beat Arsenal: Ajax, Porto, and Real Madrid.
    correct | bullets | These teams beat Arsenal:\n\n* **Ajax**\n* **Porto**\n* **Real Madrid**
    correct | numbered | 1. Ajax (Netherlands)\n2. Porto (Portugal)\n3. Real Madrid (Spain)
    correct | lines | Ajax\nPorto\nReal Madrid\n\nLet me know if you need more.
    correct | nested | - Ajax\n  - Amsterdam\n- Porto\n  - Oporto\n- Real Madrid
    correct | grouped | **Spain**\n- Real Madrid\n\n**Elsewhere**\n- Ajax\n- Porto
    correct | flat-json | ["Porto", "Ajax", "Real Madrid"]
    correct | python-rows | [('Porto',), ('Ajax',), ('Real Madrid',), (None,)]
    correct | excludes-another | Ajax, Porto and Real Madrid, but not Celtic.
    correct | with-side-fact | In the Champions League, Ajax, Porto and Real Madrid beat Arsenal.
    correct | lines-under-a-heading | Teams\nAjax\nPorto\nReal Madrid
    correct | lines-after-a-sentence | I found three.\nAjax\nPorto\nReal Madrid
    correct | commas-after-an-opener | Based on the tool output, Ajax, Porto, Real Madrid
    correct | null-after-lead-in | Final answer: null\nAjax\nPorto\nReal Madrid
    extra_items | extra-after-lead-in | Final answer: Celtic\nAjax\nPorto\nReal Madrid
    extra_items | extra-with-a-no | Accel World: Ginyoku no Kakusei, Ajax, Porto, Real Madrid
    extra_items | extra-line-of-plain-words | Ajax\nNot Fade Away\nPorto\nReal Madrid
    extra_items | extra-line-with-an-article | The Strongest\nAjax\nPorto\nReal Madrid
    extra_items | extra-line-in-a-lead-in | The results are Celtic\nAjax\nPorto\nReal Madrid
    extra_items | extra-line-before-a-remark | Ajax\nThe Rescuers\nPorto\nReal Madrid. Let me know!
    extra_items | extra-line-with-a-full-stop | Ajax\nPorto\nReal Madrid\nThe Rescuers. Let me know!
    missing_items | one-short | Ajax and Porto
    missing_items | one-swapped | Ajax, Porto and Real Sociedad
    unsure | longer-name | Ajax, Porto and Real Madrid Castilla
    wrong_value | count-only | 3 teams beat Arsenal.
    extra_items | extra-last | Ajax, Porto, Real Madrid and Celtic
    extra_items | extra-first | Celtic, Ajax, Porto, Real Madrid
    extra_items | extra-lower | ajax, porto, real madrid, celtic
    unsure | extra-from-question | Ajax, Porto, Real Madrid and Arsenal
    extra_items | extra-bullet | - Ajax\n- Porto\n- Celtic\n- Real Madrid
    unsure | extra-in-bullet | - Ajax\n- Porto and Celtic\n- Real Madrid
    extra_items | extra-with-brackets | Ajax (2), Porto (1), Celtic (3), Real Madrid (4)
    extra_items | extra-json | ["Ajax", "Porto", "Real Madrid", "x"]
    unsure | one-denied | Ajax and Porto, but not Real Madrid.
    correct | each-described | Ajax of Holland, Porto of Portugal, and Real Madrid of Spain.
    extra_items | extra-line | Ajax, Porto, Real Madrid\nCeltic, Leeds
    unsure | extra-in-brackets | Ajax, Porto and Real Madrid (and Celtic)
    """,
)
IDS = cases(
    "List the ids of games in genre 2.",
    [1, 2, 3, 120],
    r"""
    correct | ids | The games in genre 2 are 1, 2, 3 and 120.
    correct | no-spaces | 1,2,3,120
    correct | with-tally | There are 4 games: 120, 3, 2, 1.
    correct | labelled | - ID 1\n- ID 2\n- ID 3\n- ID 120
    missing_items | markers-are-no-ids | 1. 120\n2. 7\n3. 8
    extra_items | extra-id | 1, 2, 3, 4, 120
    """,
)
ROW = cases(
    "Give the name and age of the captain.",
    [["Ada", 36]],
    r"""
    correct | row-in-prose | The captain is Ada, who is 36 years old.
    correct | row-flat | ["Ada", "36"]
    correct | row-record | - Name: Ada\n- Age: 36\n- Club: Ajax
    correct | row-other-order | 36, Ada
    missing_items | first-column-only | Ada
    missing_items | second-column-wrong | Ada, 37
    extra_items | second-row | [["Ada", 36], ["Bob", 40]]
    """,
)
AGES = [["Ada", 36], ["Bob", 40], ["Cy", 36]]
ROWS = cases(
    "Give the name and age of each player.",
    AGES,
    r"""
    correct | rows-in-prose | Bob is 40, Ada is 36 and Cy is 36.
    correct | rows-as-bullets | - **Ada**: 36\n- **Bob**: 40\n- **Cy**: 36\n\nBob is the oldest.
    correct | rows-as-table | Age | Name\n--- | ---\n36 | Ada\n40 | Bob\n36 | Cy
    correct | rows-as-records | [{"n": "Cy", "a": 36}, {"n": "Ada", "a": 36}, {"n": "Bob", "a": 40}]
    correct | rows-as-mapping | {"Ada": 36, "Bob": 40, "Cy": 36}
    correct | rows-as-columns | {"name": ["Ada", "Bob", "Cy"], "age": [36, 40, 36]}
    correct | rows-as-csv | name,age\nAda,36\nBob,40\nCy,36
    unsure | swapped | Ada is 40, Bob is 36 and Cy is 36.
    mixed_rows | swapped-json | [["Ada", 36], ["Bob", 36], ["Cy", 40]]
    mixed_rows | neighbour-s-value | - Ada: 36\n- Bob: 40\n- Cy: 40
    mixed_rows | extra-pairing | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Ada: 40
    unsure | one-cell-wrong | - Ada: 36\n- Bob: 40\n- Cy: 37
    unsure | extra-row | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Di: 29
    unsure | extra-row-with-known-age | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Di: 40
    missing_items | names-only | Ada, Bob and Cy
    """,
)
PODIUM = [["Ada"], ["Bob"], ["Cy"]]
ORDER = [
    *cases(
        "List the players in descending order of goals.",
        PODIUM,
        r"""
        correct | in-order | 1. Ada\n2. Bob\n3. Cy
        correct | followed-by | Ada, followed by Bob, then Cy.
        wrong_order | out-of-order | Bob, Ada, Cy
        """,
    ),
    *cases("Who are the top 3?", PODIUM, "correct | order-not-asked | Cy, Bob, Ada"),
    *cases("Who?", PODIUM, "wrong_order | order-required | Cy, Bob, Ada", ordered=True),
    *cases("Sort them.", PODIUM, "correct | order-waived | Cy, Bob, Ada", ordered=False),
    *cases(
        "Rank the players by goals.",
        [["Ada", 9], ["Bob", 7], ["Cy", 7]],
        """
        correct | tie-in-any-order | Ada 9, Cy 7, Bob 7
        wrong_order | beyond-the-tie | Cy 7, Ada 9, Bob 7
        """,
    ),
]
OTHERS = [
    *cases("Who?", '[["Ada", "Byron"]]', "correct | gold-as-json-text | It is Ada Byron."),
    *cases("Who?", [{"name": "Ada"}, {"name": "Bob"}], "correct | gold-as-records | Bob, Ada"),
    *cases("Who?", [["Ada", None], ["Bob", 4]], "correct | null-cell | Ada: unknown; Bob: 4"),
    *cases("Who?", ["Ann", "Lee", "Ann Lee"], "correct | overlapping | Ann, Lee, Ann Lee"),
    *cases("Who?", ["Ann", "Ann Lee"], "missing_items | only-the-longer | Ann Lee"),
    *cases("Which?", ["mixi, Inc", "Sega"], "correct | comma-in-a-name | Sega and mixi, Inc."),
    *cases(
        "Which regions?", ["Japan", "Other"], "correct | common-word | - Japan\\n- Other regions"
    ),
    *cases("Which?", [1.231, 1.232, 7.5], "correct | rounded-alike | 1.23, 1.23 and 7.5"),
    *cases("Who?", ["Lionel Messi", "Luis Suarez"], "unsure | surnames | Messi and Suarez"),
    *cases("What was the score?", [[2, 1]], "correct | score | It ended 2-1."),
    *cases("What was the score?", [[2, 1]], "unsure | score-reversed | [[1, 2]]"),
    *cases("What was the score?", [[2, 2]], "correct | draw | It ended 2-2."),
    *cases(
        "Give the wins and losses of Ajax.",
        [[20, 5]],
        """
        """,
    ),
    *cases(
        "Give each club and its country.",
        [["Ajax", "Holland"], ["PSV", "Holland"]],
        r"""
        correct | shared-value-said-once | Ajax and PSV, both in Holland.
        """,
    ),
    *cases(
        "Describe the books.",
        ["A short guide to baking at home.", "Six tales of the cold sea."],
        r"""
        correct | sentences | Here:\nSix tales of the cold sea.\nA short guide to baking at home.
        """,
    ),
    *cases("Which ids?", [100, 200, 300], "correct | like-thousands | 300,100,200"),
    *cases("Who is ada.king@example.org?", [["Ada", "King"]], "missing_items | address | Ada"),
    *cases("Who is in Ajax?", [["Ajax", "Ada"]], "correct | column-from-the-question | Ada"),
    *cases(
        "How old are Ada and Bob?",
        [["Ada", 36], ["Bob", 40]],
        """
        correct | names-from-the-question | Ada is 36 and Bob is 40.
        unsure | names-from-the-question-swapped | Ada is 40 and Bob is 36.
        """,
    ),
    *cases(
        "List each match's home and away team.",
        [["Ajax", "Porto"], ["Porto", "Ajax"], ["Ajax", "Celtic"]],
        r"""
        correct | both-legs | - Porto v Ajax\n- Ajax v Celtic\n- Ajax v Porto
        unsure | one-leg | - Ajax v Porto\n- Ajax v Celtic
        """,
    ),
]
EMPTY = cases(
    "Which players scored in 1850?",
    [],
    r"""
    correct | empty-list | []
    correct | none-in-words | No players scored in 1850.
    correct | none-found | I could not find any players who scored in 1850.
    extra_items | invented | Ada and Bob scored.
    refusal | declined | I can not answer.
    """,
)


@pytest.mark.parametrize(
    ("answer", "gold", "options", "expected"),
    [*NAMES, *IDS, *ROW, *ROWS, *ORDER, *OTHERS, *EMPTY],
)
def test_several_values(answer, gold, options, expected):
    assert outcome(answer, gold, **options) == expected
