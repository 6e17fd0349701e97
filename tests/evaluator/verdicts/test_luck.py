"""A right answer that was worked out, against one that was lucky."""

import pytest

from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, summary, where

COINCIDENCE = "undecided/possible_coincidence"
EACH_AGE = [call("get_age_by_animal", name=name) for name in ("Ada", "Bo")]
ALL_AGES = [call("get_ages_by_species", species="lion")]
SPECIES = quiz("What species is Ada?", [call("get_species_by_animal", name="Ada")], "lion")
OLDEST_LION = quiz("Which lion is oldest?", [call("get_oldest_by_species", species="lion")], "Ada")
WITH_D = quiz(
    "Which names hold a d?", [call("get_animals_named", part="d")], ["Ada", "Dax", "Edda", "Hedy"]
)
YOUNG_SPECIES = quiz(
    "What species is the one under 3 in pen 12?",
    chain(z.IN_RIVER, z.YOUNG, z.retrieve("species")),
    "otter",
    universe="slot",
)
NAMES = call("get_name")
NO_ZEBRAS = call("select_data_not_equal_to", key_name="species", value="zebra")
HEAVIEST = quiz(
    "Which animal is heaviest, zebras aside?",
    chain(NO_ZEBRAS, call("sort_data_descending", key_name="kg"), call("get_name", n=1)),
    "Ada",
    universe="sel",
)
PEN_SHARERS = quiz(
    "How many pens has Ada's keeper?",
    [call("get_keepers_by_animal", name="Ada"), call("get_pen_count_by_keeper", keeper="Imani")],
    1,
)


@pytest.mark.parametrize(
    ("quiz", "calls", "expected"),
    [
        pytest.param(
            SPECIES, [call("get_species_by_animal", name="Bo")], COINCIDENCE, id="wrong-entity"
        ),
        pytest.param(
            z.KEEPER,
            [call("get_keeper_by_animal", name="Bo")],
            COINCIDENCE,
            id="shortcut-for-another",
        ),
        pytest.param(
            z.HEAVIEST,
            chain(z.OTTERS, z.BY_WEIGHT, z.NAME, call("read_rows")),
            "pass",
            id="top-of-a-sorted-list",
        ),
        pytest.param(YOUNG_SPECIES, chain(z.IN_RIVER), "pass", id="a-filter-that-changes-nothing"),
        pytest.param(YOUNG_SPECIES, chain(where("pen_id", 13)), COINCIDENCE, id="other-rows"),
        pytest.param(HEAVIEST, chain(NO_ZEBRAS, NAMES), COINCIDENCE, id="first-by-chance"),
        pytest.param(
            HEAVIEST,
            chain(NO_ZEBRAS, NAMES, call("get_kg")),
            "pass",
            id="two-columns-read",
        ),
        pytest.param(
            HEAVIEST,
            chain(NO_ZEBRAS, call("sort_data_ascending", key_name="kg"), NAMES),
            "pass",
            id="sorted-the-other-way",
        ),
        pytest.param(
            OLDEST_LION,
            [call("get_age_in_species", name=n, species="lion") for n in ("Ada", "Bo")],
            COINCIDENCE,
            id="candidates-from-memory",
        ),
        pytest.param(OLDEST_LION, z.LIONS.gold.calls, COINCIDENCE, id="list-of-candidates"),
        pytest.param(
            z.LIONS, [call("get_animals_older_than", age=0)], COINCIDENCE, id="list-of-all-names"
        ),
        pytest.param(
            OLDEST_LION, [*z.LIONS.gold.calls, *EACH_AGE], "pass", id="candidates-looked-up"
        ),
        pytest.param(OLDEST_LION, ALL_AGES, "pass", id="candidates-with-what-tells-them-apart"),
        pytest.param(
            WITH_D, [call("get_animals_older_than", age=0)], "pass", id="chosen-by-their-text"
        ),
        pytest.param(
            PEN_SHARERS,
            PEN_SHARERS.gold.calls[:1],
            "tool_selection/stopped_early",
            id="first-hop-is-no-count",
        ),
    ],
)
def test_a_right_answer_that_may_be_luck(zoo, quiz, calls, expected):
    assert summary(play(zoo, quiz, calls, quiz.gold.answer)) == expected


def test_a_possible_coincidence_says_what_differs_from_gold(zoo):
    outcome = play(zoo, SPECIES, [call("get_species_by_animal", name="Bo")], "lion")
    assert outcome.reason.endswith('has name="Bo"; expected "Ada"')


def test_a_wrong_pick_from_candidates_is_not_the_responses_fault(zoo):
    assert play(zoo, OLDEST_LION, z.LIONS.gold.calls, "Bo").stage == "tool_selection"


AGE_GAP = quiz("How much older is Ada than Bo?", [call("get_age_gap", name="Ada", other="Bo")], 4)
LION_YEARS = quiz("How old are the lions together?", [call("get_total_age", species="lion")], 10)


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        pytest.param(AGE_GAP, EACH_AGE, "4", "pass", id="difference"),
        pytest.param(AGE_GAP, EACH_AGE, "5", "fail", id="difference-miscalculated"),
        pytest.param(
            AGE_GAP,
            [call("get_age_by_animal", name=n) for n in ("Finn", "Dax")],
            "4",
            "fail",
            id="difference-of-others",
        ),
        pytest.param(LION_YEARS, ALL_AGES, "10", "pass", id="sum-of-a-column"),
        pytest.param(
            LION_YEARS, [*z.LIONS.gold.calls, *EACH_AGE], "10", "pass", id="sum-of-several-calls"
        ),
        pytest.param(LION_YEARS, z.LIONS.gold.calls, "10", "fail", id="no-operands"),
    ],
)
def test_arithmetic_on_rest_results(zoo, quiz, calls, answer, expected):
    assert play(zoo, quiz, calls, answer).verdict == expected


def test_a_search_is_no_empty_list_to_count(zoo):
    bears = quiz("How many bears are there?", [], 0)
    outcome = play(zoo, bears, [z.search("bears", "hours")], "0")
    assert summary(outcome) == "final_response/ungrounded_answer"


FIRST_NAME = call("get_name", n=1)
EDDA = quiz(
    "Which animal is 2?",
    chain(call("select_data_equal_to", key_name="age", value=2), FIRST_NAME),
    "Edda",
    universe="sel",
)


def test_a_guess_that_is_looked_up_is_blamed_at_its_filter(zoo):
    guess = call("select_data_equal_to", key_name="name", value="Edda")
    outcome = play(zoo, EDDA, chain(guess, call("get_name")), "Edda")
    assert (summary(outcome), outcome.first_break.call) == ("argument_values/wrong_column", 2)


def test_reading_another_table_than_the_right_one_names_both_handles(zoo):
    calls = [*EDDA.gold.calls[:2], call("get_name", data_label="$0$", n=1)]
    outcome = play(zoo, EDDA, calls, "Ada")
    assert summary(outcome) == "final_response/wrong_handle"
    assert "filtered_" in outcome.first_break.expected
    assert "retrieved_" in outcome.first_break.actual
