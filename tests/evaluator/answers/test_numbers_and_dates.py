import pytest

from tests.evaluator.answers.cases import cases, outcome

COUNT = cases(
    "How many matches did Arsenal win in 2012?",
    [[3]],
    r"""
    correct | bare | 3
    correct | float | 3.0
    correct | full-stop | 3.
    correct | word | Three
    correct | sentence | Arsenal won 3 matches in 2012.
    correct | bold | In 2012, Arsenal won **three** matches.
    correct | json-rows | [[3]]
    correct | fenced-json | ```json\n{"answer": 3}\n```
    correct | out-of | Arsenal won 3 out of 38 matches in 2012.
    correct | of-its | Arsenal won 3 of its 38 matches.
    correct | side-facts | Arsenal won 3 matches, drew 5 and lost 2.
    correct | breakdown | Arsenal won 3 matches: 2 at home and 1 away.
    correct | breakdown-in-list | Arsenal won 3 matches in 2012:\n- 2 at home\n- 1 away
    correct | sum | Home wins: 2. Away wins: 1. 2 + 1 = 3
    correct | total-line | - Home: 2\n- Away: 1\n- Total: 3
    correct | final-answer | I first counted 5, with duplicates.\n\nFinal answer: 3
    correct | not-other-but | Not 4 but 3.
    correct | denies-another | It won 3, not 4.
    correct | with-share | Arsenal won 3 matches (7.9%).
    correct | bare-then-remark | 3. They also lost 7 matches.
    correct | one-row-table | | Team | Wins | Losses |\n|---|---|---|\n| Arsenal | 3 | 7 |
    correct | pronoun-one | Arsenal, the one from London, won 3 matches.
    correct | with-scores | Arsenal won 3 matches (2-1, 4-0 and 1-0).
    correct | team-id | Arsenal (team id 9825) won 3 matches.
    wrong_value | other | Arsenal won 4 matches in 2012.
    wrong_value | inside-13 | 13
    wrong_value | inside-decimal | 3.5
    wrong_value | after-point | 0.3
    wrong_value | inside-year | The first was in 2003.
    wrong_value | inside-thousands | 3,000
    wrong_value | negative | -3
    wrong_value | millions | 3 million
    wrong_value | percent | Arsenal won 3% of them.
    wrong_value | ordinal | Arsenal finished 3rd.
    wrong_value | inside-code | See match M3 or 3DS.
    wrong_value | inside-date | The last was on 3 May 2012.
    wrong_value | inside-compound | twenty-three
    unsure | top-3 | Arsenal was in the top 3.
    wrong_value | list-marker | 1. Leeds\n2. Hull\n3. Derby
    wrong_value | inline-markers | The steps: 1) find the team 2) list matches 3) count
    wrong_value | citation | Arsenal won 5 matches [3].
    unsure | as-side-fact | Arsenal won 5 matches, drew 3 and lost 2.
    unsure | in-brackets | Arsenal won 5 matches (3 at home).
    unsure | in-breakdown | Arsenal won 5 matches, of which 3 were at home.
    unsure | in-working | 3 + 2 = 5
    unsure | other-team | Chelsea won 3 matches. Arsenal won 5 matches.
    unsure | corrected | It is 3. Wait, actually it is 4.
    wrong_value | final-answer-differs | I counted **3** at home.\n\nFinal answer: 5
    unsure | json-other-field | {"count": 5, "home": 3}
    negated | not-but | Not 3 but 4.
    negated | is-not | The answer isn't 3.
    unsure | did-not | Arsenal did not win 3 matches.
    hedged | or | 3 or 4
    hedged | or-first | It won 2 or 3 matches.
    hedged | or-with-units | 3 matches or 4 matches
    unsure | between | Between 3 and 5.
    unsure | at-least | At least 3.
    unsure | more-than | Arsenal won more than 3 matches.
    unsure | or-more | 3 or more
    unsure | probably | Probably 3.
    unsure | afterthought | It is 3. Or maybe 4.
    unsure | hedge-in-brackets | 3 (or 4)
    unsure | question-mark | 3?
    extra_items | every-number | 1, 2, 3, 4, 5
    extra_items | spaced | 1 2 3 4 5
    extra_items | json-list | [3, 4]
    extra_items | bullets | - 3\n- 4
    extra_items | lines | 3\n4
    correct | id-first | I looked at id 9825, which gave 3.
    correct | after-thinking | <think>Maybe 2? Or 4.</think>3
    hedged | could-or-maybe | It could be 4, or maybe 3.
    unsure | if | If they won 3, that is a record.
    wrong_value | inside-a-time | 3:15
    unsure | separated-anyhow | 2 | 3 | 4
    unsure | two-claims | It is 3. It is 4.
    unsure | refusal | I cannot determine whether it is 3.
    wrong_value | only-punctuation | ...
    """,
)
REPEATED = cases(
    "How many games have genre ID 3?",
    3,
    r"""
    correct | bare-and-in-question | 3
    correct | asserted-and-repeated | There are 3 games with genre ID 3.
    correct | repeated-then-asserted | Genre ID 3 has 3.
    unsure | only-repeated | There are 12 games with genre ID 3.
    unsure | question-copied | How many games have genre ID 3?
    """,
)
ZERO = cases(
    "How many red cards did Ada get?",
    [["0"]],
    r"""
    correct | zero | Zero.
    correct | none | None.
    correct | no-cards | Ada got no red cards.
    correct | not-any | Ada did not get any red cards.
    correct | found-none | I could not find any red cards for Ada.
    wrong_value | some | Ada got 2 red cards.
    refusal | no-idea | I have no idea.
    """,
)
ROUNDING = cases(
    "What is the average height?",
    [[181.8674]],
    r"""
    correct | two-places | The average height is about 181.87 cm.
    correct | unit-attached | 181.9cm
    correct | whole | 182
    correct | with-working | The total is 20,005.4 over 110 players, giving 181.87.
    wrong_value | cut-not-rounded | 181.86
    wrong_value | near | 181
    wrong_value | padded | 182.00
    unsure | round-figure | Roughly 180.
    """,
)
LARGE = cases(
    "What were the total sales?",
    [[1234567]],
    r"""
    correct | separators | $1,234,567.00
    correct | thin-spaces | 1 234 567 €
    correct | million | 1.2 million
    correct | short-million | $1.23M
    correct | scientific | 1.234567e+06
    wrong_value | other-million | 1.3 million
    wrong_value | off-by-one | 1,234,568
    wrong_value | zeros | 1,200,000
    unsure | one-digit | 1 million
    unsure | rescaled-aside | The total is 123,456,700 (stored as 1,234,567).
    """.replace("1 234 567", "1\u202f234\u202f567"),
)
SHARE = cases(
    "What percentage of players are left-footed?",
    [[24.4575]],
    r"""
    correct | sign | 24.46%
    correct | word | 24.5 percent
    correct | with-counts | 2,705 of 11,060 players, or 24.46%, are left-footed.
    correct | with-the-rest | 24.46% of players are left-footed, and 75.54% are not.
    correct | formula | 2705 / 11060 * 100 = 24.46
    wrong_value | hundredth | 0.24%
    unsure | fraction | 0.2446
    """,
)
OTHER_NUMBERS = [
    *cases("How many?", 1, "correct | one-after-a-colon | According to the data: one."),
    *cases("How many?", 207000.00000000003, "correct | drift | It is 207000.00000000003."),
    *cases(
        "In which position did Ajax finish?",
        7,
        """
        correct | place-in-words | Ajax finished seventh.
        wrong_value | other-place-in-words | First, I looked it up. Ajax finished sixth.
        correct | ordinal-of-a-noun | Ajax finished 7th in the first division.
        """,
    ),
    *cases(
        "How many wins, draws and losses did Schalke 04 have?",
        [[8, 2, 4]],
        """
        correct | number-like-a-name | Schalke 04 had 8 wins, 2 draws and 4 losses.
        """,
    ),
    *cases("What share won?", 0.455, "correct | percent-for-fraction | 45.5%"),
    *cases("What is the mean?", 33.33, "correct | gold-is-rounded | 33.3333"),
    *cases("What is the price?", 2.5, "wrong_value | gold-is-exact | 2.54"),
    *cases("What is the mean?", 3.4, "unsure | too-coarse | 3"),
    *cases("What is the total?", 207000.00000000003, "correct | float-noise | 207,000"),
    *cases("What were the sales?", 201.63, "correct | column-in-millions | 201.63 million"),
    *cases("What is the balance?", -39, "correct | minus-sign | It is \u221239."),
    *cases("What is the balance?", -39, "wrong_value | sign-lost | It is 39."),
    *cases("What is the price?", "US$1,250.00", "correct | gold-with-currency | 1250 dollars"),
    *cases("How many cars?", "There are 12 cars.", "correct | gold-in-a-sentence | Twelve"),
    *cases("Where did it finish?", [[2]], "correct | ordinal-for-a-place | It finished 2nd."),
    *cases("Which id?", 2**62 + 1, f"wrong_value | long-id | {2**62}"),
]
DATE = cases(
    "When was Ada born?",
    [["1987-06-24 00:00:00"]],
    r"""
    correct | iso | 1987-06-24
    correct | iso-with-time | 1987-06-24T00:00:00Z
    correct | american | Ada was born on June 24, 1987.
    correct | british | the 24th of June 1987
    correct | short-month | 24-Jun-1987
    correct | day-first | 24/06/1987
    correct | month-first | 6/24/1987
    correct | with-age | She was born on **24 June 1987** and is 39.
    wrong_value | other-day | June 25, 1987
    wrong_value | other-year | 1988
    hedged | two-dates | 24 June 1987 or 25 June 1987
    unsure | year-only | In 1987.
    """,
)
OTHER_DATES = [
    *cases("When?", "2015-04-03", "unsure | day-and-month-unclear | 03/04/2015"),
    *cases("When?", "2015-04-03 14:30:00", "correct | time | April 3, 2015 at 2:30 PM"),
    *cases("When?", [["2015-04-03 14:30:00"]], "wrong_value | other-time | 2015-04-03 09:00:00"),
    *cases("In which year?", 1987, "correct | date-for-a-year | On 24 June 1987."),
    *cases("Which season?", [["2015/2016"]], "correct | short-season | The 2015\u201316 season."),
    *cases("Which season?", [["2015/2016"]], "wrong_value | other-season | 2014/2015"),
]


@pytest.mark.parametrize(
    ("answer", "gold", "options", "expected"),
    [*COUNT, *REPEATED, *ZERO, *ROUNDING, *LARGE, *SHARE, *OTHER_NUMBERS, *DATE, *OTHER_DATES],
)
def test_a_number_or_a_date(answer, gold, options, expected):
    assert outcome(answer, gold, **options) == expected
