import pytest

from tests.evaluator.answers.cases import cases, outcome

CLUB = cases(
    "Which team won the league in 2012?",
    [["Real Madrid"]],
    r"""
    correct | lower-case | real madrid
    correct | sentence | The team that won the league in 2012 was **Real Madrid**.
    correct | subject | Real Madrid won the league in 2012 with 100 points.
    correct | side-name | Real Madrid won La Liga under Jose Mourinho.
    correct | runner-up | Real Madrid won the league, ahead of Barcelona.
    correct | runner-up-clause | Real Madrid won the league, and Barcelona came second.
    correct | runner-up-first | Barcelona came second, but Real Madrid won the league.
    correct | abbreviation | Real Madrid (REA)
    correct | adjective | It was won by the Spanish club Real Madrid.
    correct | not-other | It was Real Madrid, not Barcelona.
    correct | record | - **Team:** Real Madrid\n- **Country:** Spain\n- **Points:** 100
    correct | then-the-table | Real Madrid won the league.\n\n1. Real Madrid\n2. Barcelona
    correct | heading | ## Answer\n\nReal Madrid
    correct | preamble | Based on the API results, the winner is Real Madrid.
    wrong_value | other-club | Barcelona
    wrong_value | other-club-lower | barcelona
    wrong_value | other-club-sentence | The league was won by Barcelona.
    wrong_value | shares-a-word | Real Sociedad
    wrong_value | shares-the-city | Atletico Madrid
    unsure | longer-name | Real Madrid Castilla
    unsure | longer-name-in-prose | The winner was Real Madrid Castilla.
    unsure | reserve-team | Real Madrid B
    unsure | numbered-team | Real Madrid 2
    wrong_value | says-nothing | The data shows a clear winner.
    negated | not-gold | It was not Real Madrid.
    unsure | gold-did-not | Real Madrid did not win the league.
    hedged | or | Real Madrid or Barcelona
    hedged | or-lower | real madrid or barcelona
    unsure | might | It might be Real Madrid.
    extra_items | and | Real Madrid and Barcelona
    extra_items | commas | Barcelona, Real Madrid, Valencia
    unsure | pair | Real Madrid, Barcelona
    unsure | with-legal-forms | Dundee FC, Real Madrid CF, Union Berlin
    unsure | slash | Real Madrid / Barcelona
    extra_items | bullets | The teams:\n- Real Madrid\n- Barcelona
    extra_items | ranking | 1. Barcelona\n2. Real Madrid
    unsure | table | | Team | Points |\n|--|--|\n| Real Madrid | 100 |\n| Barcelona | 91 |
    extra_items | json-list | ["Real Madrid", "Barcelona"]
    extra_items | json-records | [{"team": "Real Madrid"}, {"team": "Barcelona"}]
    correct | source-first | According to Wikipedia, Real Madrid won.
    extra_items | separated-anyhow | Real Madrid. Barcelona. Porto.
    unsure | in-an-error | {"error": "Real Madrid not found"}
    unsure | part | Madrid
    unsure | misspelt | Real Madird
    """,
)
TABLE = [
    {"team": "Real Madrid", "city": "Madrid", "country": "Spain"},
    {"team": "Real Madrid Castilla", "city": "Madrid", "country": "Spain"},
    {"team": "Barcelona", "city": "Barcelona", "country": "Spain"},
]
WITH_RESPONSES = cases(
    "Which team won the league in 2012?",
    "Real Madrid",
    r"""
    correct | side-fact-first | Spain's Real Madrid.
    wrong_value | rival | Barcelona
    wrong_value | unseen-name | Porto
    wrong_value | longer-rival-in-lower-case | real madrid castilla
    extra_items | rival-in-lower-case | real madrid, barcelona
    """,
    responses=[TABLE],
)
WRITTEN = cases(
    "What does the club's motto urge?",
    "to keep on fighting",
    r"""
    correct | contains-it | It urges players to keep on fighting.
    unsure | paraphrase | Never give up.
    refusal | unknown | Unknown.
    """,
)
CHOICE = cases(
    "Who is older, Ada Lovelace or Bob Stone?",
    [["Ada Lovelace"]],
    r"""
    correct | chosen | Ada Lovelace.
    correct | after-a-preamble | Based on the tool results, it is Ada Lovelace.
    correct | than | Ada Lovelace is older than Bob Stone.
    correct | between | Between Ada Lovelace and Bob Stone, Ada Lovelace is older.
    correct | with-dates | **Ada Lovelace** (born 1985) is older. Bob Stone was born in 1990.
    wrong_value | other-chosen | Bob Stone
    unsure | other-than | Bob Stone is older than Ada Lovelace.
    unsure | gold-denied | Ada Lovelace is not the older one.
    wrong_value | neither-named | Carl Reed
    unsure | both | Ada Lovelace or Bob Stone
    unsure | copied | Who is older, Ada Lovelace or Bob Stone?
    """,
)
LOWER_CASE = cases(
    "Which way does train 4 run?",
    [["east"]],
    r"""
    correct | lower-in-sentence | Train 4 runs east.
    correct | capital | It runs **East**, with 5 cars.
    wrong_value | opposite | Train 4 runs west.
    wrong_value | inside-a-word | At least it runs.
    unsure | not-east | It does not run east.
    hedged | east-or-west | east or west
    """,
)
YES = cases(
    "Is Ada taller than Bob?",
    [["YES"]],
    r"""
    correct | yes | Yes, Ada is 180 cm and Bob is 170 cm.
    correct | true | true
    correct | no-doubt | Yes, there is no doubt.
    correct | announced | The answer is **yes**.
    wrong_value | no | No, she is not.
    unsure | restated-with-not | Ada is not taller than Bob.
    unsure | yes-and-no | Yes and no.
    unsure | yes-or-no | Yes or no
    unsure | maybe | Probably yes.
    unsure | asked-back | Is Ada taller than Bob?
    unsure | reversed | Bob is taller than Ada.
    """,
)
OTHERS = [
    *cases("Is it open?", [[0]], "correct | no-for-0 | No, it closed in 2010."),
    *cases("Is it open?", True, "wrong_value | no-for-true | No."),
    *cases("Who?", [["Zoë Müller"]], "correct | accents | It is Zoe Muller."),
    *cases("Who?", [["Shaq O'Neal"]], "correct | curly-apostrophe | Shaq O\u2019Neal"),
    *cases("Which?", [["Tom & Jerry"]], "correct | ampersand | Tom and Jerry"),
    *cases(
        "Which?", [["Not Maybe, or Never"]], 'correct | odd-title | It is "Not Maybe, or Never".'
    ),
    *cases("Which?", [["I Cannot Tell"]], "correct | title-like-a-refusal | **I Cannot Tell**"),
    *cases("Which?", [["1. FC Köln"]], "correct | name-like-a-marker | 1. FC Koln won."),
    *cases("Who?", [["Zoë"]], r'correct | json-escape | It is [["Zo\u00eb"]].'),
    *cases("Which?", [["The Hague"]], "correct | article | Hague"),
    *cases("Which?", [["FIFA 14"]], "wrong_value | other-edition | FIFA 15"),
    *cases("Which?", [["Halo"]], "unsure | sequel | Halo 2"),
    *cases("Which?", [["C"]], "unsure | c-sharp | C#"),
    *cases("Which?", [["TR001"]], "wrong_value | longer-code | TR001_2"),
    *cases("Which grade?", [["A"]], "correct | letter | She got an A."),
    *cases("Which grade?", [["A"]], "unsure | article-is-no-grade | A student got a B."),
    *cases("Which grade?", [["A"]], "unsure | a-minus | A-"),
    *cases("Which label?", [["+"]], "correct | symbol | The label is **+**."),
    *cases("Which label?", [["+"]], 'wrong_value | other-symbol | The label is "-".'),
    *cases("Which gender?", [["M"]], "unsure | code-spelt-out | Male"),
    *cases("Which country?", [["USA"]], "unsure | initials | The United States"),
    *cases("Which country?", [["Niger"]], "unsure | one-letter-apart | Nigeria"),
    *cases("Who?", [["Mario Gomez"]], "unsure | near-first-name | Marco Gomez"),
    *cases("Who?", [["Messi"]], "unsure | first-name-added | Lionel Messi"),
    *cases(
        "What is his surname?",
        [["Messi"]],
        "correct | first-name-seen | Lionel Messi",
        responses=['[{"first": "Lionel", "last": "Messi"}]'],
    ),
    *cases(
        "In which city is Madrid Arena?",
        [["Madrid"]],
        """
        correct | repeated-and-asserted | Madrid Arena is in Madrid.
        unsure | only-repeated | Madrid Arena is in Seville.
        """,
    ),
    *cases(
        "Which team did not win a match?",
        [["Derby"]],
        "correct | negation-from-the-question | Derby did not win a match.",
    ),
]


@pytest.mark.parametrize(
    ("answer", "gold", "options", "expected"),
    [*CLUB, *WITH_RESPONSES, *WRITTEN, *CHOICE, *LOWER_CASE, *YES, *OTHERS],
)
def test_a_name_a_choice_or_yes_and_no(answer, gold, options, expected):
    assert outcome(answer, gold, **options) == expected
