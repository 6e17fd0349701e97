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
    correct | table | | Team | Goals |\n|:--|--:|\n| Ajax | 2 |\n| Porto | 1 |\n| Real Madrid | 4 |
    correct | flat-json | ["Porto", "Ajax", "Real Madrid"]
    correct | python-rows | [('Porto',), ('Ajax',), ('Real Madrid',), (None,)]
    correct | json-object | {"teams": ["Porto", "Ajax", "Real Madrid"], "count": 3}
    correct | excludes-another | Ajax, Porto and Real Madrid, but not Celtic.
    correct | with-side-fact | In the Champions League, Ajax, Porto and Real Madrid beat Arsenal.
    correct | lines-under-a-heading | Teams\nAjax\nPorto\nReal Madrid
    correct | lines-after-a-sentence | I found three.\nAjax\nPorto\nReal Madrid
    correct | commas-after-an-opener | Based on the tool output, Ajax, Porto, Real Madrid
    correct | null-after-lead-in | Final answer: null\nAjax\nPorto\nReal Madrid
    extra_items | extra-after-lead-in | Final answer: Celtic\nAjax\nPorto\nReal Madrid
    extra_items | extra-with-a-no | Accel World: Ginyoku no Kakusei, Ajax, Porto, Real Madrid
    unsure | extra-line-of-plain-words | Ajax\nNot Fade Away\nPorto\nReal Madrid
    unsure | extra-line-with-an-article | The Strongest\nAjax\nPorto\nReal Madrid
    unsure | extra-line-in-a-lead-in | The results are Celtic\nAjax\nPorto\nReal Madrid
    unsure | extra-line-after-an-opener | Based on the data, it is Celtic\nAjax\nPorto\nReal Madrid
    unsure | extra-line-before-a-remark | Ajax\nThe Rescuers\nPorto\nReal Madrid. Let me know!
    unsure | extra-line-with-a-full-stop | Ajax\nPorto\nReal Madrid\nThe Rescuers. Let me know!
    unsure | extra-in-lower-case | Ajax, Porto, Real Madrid, zzz
    missing_items | one-short | Ajax and Porto
    missing_items | one-swapped | Ajax, Porto and Real Sociedad
    missing_items | longer-name | Ajax, Porto and Real Madrid Castilla
    wrong_value | count-only | 3 teams beat Arsenal.
    extra_items | extra-last | Ajax, Porto, Real Madrid and Celtic
    extra_items | extra-first | Celtic, Ajax, Porto, Real Madrid
    extra_items | extra-lower | ajax, porto, real madrid, celtic
    extra_items | extra-from-question | Ajax, Porto, Real Madrid and Arsenal
    extra_items | extra-bullet | - Ajax\n- Porto\n- Celtic\n- Real Madrid
    unsure | extra-group | Spain:\n- Real Madrid\n- Ajax\n- Porto\n\nScotland:\n- Celtic
    extra_items | extra-in-bullet | - Ajax\n- Porto and Celtic\n- Real Madrid
    extra_items | extra-with-brackets | Ajax (2), Porto (1), Celtic (3), Real Madrid (4)
    extra_items | extra-json | ["Ajax", "Porto", "Real Madrid", "x"]
    negated | one-denied | Ajax and Porto, but not Real Madrid.
    hedged | one-hedged | Ajax and Porto. Perhaps Real Madrid.
    unsure | alternatives | Ajax, Porto or Real Madrid
    correct | each-described | Ajax of Holland, Porto of Portugal, and Real Madrid of Spain.
    extra_items | extra-line | Ajax, Porto, Real Madrid\nCeltic, Leeds
    extra_items | extra-in-brackets | Ajax, Porto and Real Madrid (and Celtic)
    unsure | open-ended | Ajax, Porto, Real Madrid, and many others.
    unsure | remarked-apart | Ajax and Porto. Real Madrid was only close.
    unsure | labelled-not | Winners: Ajax, Porto\nNot winners: Real Madrid
    unsure | added-later | Ajax, Porto and Real Madrid. Celtic also did.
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
    correct | range | 1-3 and 120
    missing_items | markers-are-no-ids | 1. 120\n2. 7\n3. 8
    missing_items | question-is-no-id | The games in genre 2 are 1, 3 and 120.
    missing_items | tally-is-no-id | There are 3 games: 1, 2 and 120.
    extra_items | extra-id | 1, 2, 3, 4, 120
    extra_items | extra-inside-range | 1, 2, 3-120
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
    extra_items | second-row-in-prose | Ada (36) and Bob (40)
    unsure | value-of-another | The captain is Ada, aged 40, and Bob is 36.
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
    correct | respectively | Ada, Bob and Cy are 36, 40 and 36 respectively.
    correct | grouped-ahead | Age 36: Ada, Cy. Age 40: Bob.
    correct | grouped-behind | Ada and Cy are 36; Bob is 40.
    mixed_rows | swapped | Ada is 40, Bob is 36 and Cy is 36.
    mixed_rows | swapped-json | [["Ada", 36], ["Bob", 36], ["Cy", 40]]
    mixed_rows | neighbour-s-value | - Ada: 36\n- Bob: 40\n- Cy: 40
    mixed_rows | extra-pairing | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Ada: 40
    mixed_rows | one-cell-wrong | - Ada: 36\n- Bob: 40\n- Cy: 37
    extra_items | extra-row | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Di: 29
    mixed_rows | extra-row-with-known-age | - Ada: 36\n- Bob: 40\n- Cy: 36\n- Di: 40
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
    *cases("What was the score?", [[2, 1]], "mixed_rows | score-reversed | [[1, 2]]"),
    *cases("What was the score?", [[2, 1]], "unsure | score-from-the-other-side | They lost 1-2."),
    *cases("What was the score?", [[2, 2]], "correct | draw | It ended 2-2."),
    *cases("What was the score?", [[2, 2]], "unsure | half-a-draw | 2"),
    *cases(
        "Give the wins and losses of Ajax.",
        [[20, 5]],
        """
        correct | labels-in-any-order | 5 losses and 20 wins
        unsure | labels-swapped | Ajax has 20 losses and 5 wins.
        unsure | label-on-another | 20 wins, 5 draws and 9 losses
        """,
    ),
    *cases(
        "Give each club and its country.",
        [["Ajax", "Holland"], ["PSV", "Holland"]],
        r"""
        correct | shared-value-said-once | Ajax and PSV, both in Holland.
        mixed_rows | shared-value-replaced | - Ajax: Spain\n- PSV: Holland
        """,
    ),
    *cases(
        "Describe the books.",
        ["A short guide to baking at home.", "Six tales of the cold sea."],
        r"""
        correct | sentences | Here:\nSix tales of the cold sea.\nA short guide to baking at home.
        unsure | further-sentence | {}\n{}\nOne long study of old maps and their many makers.
        """.format("A short guide to baking at home.", "Six tales of the cold sea."),
    ),
    *cases("Which ids?", [100, 200, 300], "correct | like-thousands | 300,100,200"),
    *cases("Who is ada.king@example.org?", [["Ada", "King"]], "missing_items | address | Ada"),
    *cases("Who is in Ajax?", [["Ajax", "Ada"]], "correct | column-from-the-question | Ada"),
    *cases(
        "How old are Ada and Bob?",
        [["Ada", 36], ["Bob", 40]],
        """
        correct | names-from-the-question | Ada is 36 and Bob is 40.
        mixed_rows | names-from-the-question-swapped | Ada is 40 and Bob is 36.
        """,
    ),
    *cases(
        "List each match's home and away team.",
        [["Ajax", "Porto"], ["Porto", "Ajax"], ["Ajax", "Celtic"]],
        r"""
        correct | both-legs | - Porto v Ajax\n- Ajax v Celtic\n- Ajax v Porto
        mixed_rows | one-leg | - Ajax v Porto\n- Ajax v Celtic
        unsure | sides-swapped | - Porto v Ajax\n- Celtic v Ajax\n- Ajax v Porto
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
