"""What an agent could read or work out is evidence, whatever it then says."""

import pytest

from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, search, summary, where

AGES = [call("get_age_in_species", name=name, species="otter") for name in z.OTTER_NAMES]
TOTAL_AGE = quiz("How old are the otters in all?", [call("get_total_age", species="otter")], 23)
WEIGHT_OF_DAX = quiz(
    "What does Dax weigh?", chain(where("name", "Dax"), z.retrieve("kg")), 11, universe="slot"
)


@pytest.mark.parametrize(
    ("quiz", "calls", "right", "wrong"),
    [
        pytest.param(
            z.HEAVIEST,
            chain(z.OTTERS, z.BY_WEIGHT),
            "Finn is heaviest, ahead of Dax and Gus.",
            "Dax",
            id="read-off-a-sorted-preview",
        ),
        pytest.param(z.HEAVIEST, chain(z.OTTERS, call("read_rows")), "Finn", "Dax", id="by-eye"),
        pytest.param(WEIGHT_OF_DAX, chain(z.OTTERS), "11", "9", id="its-row-is-in-the-preview"),
        pytest.param(TOTAL_AGE, AGES, "23", "33", id="added-up"),
        pytest.param(z.OTTER_COUNT, [call("get_animals")], "5", "4", id="counted-in-a-list"),
        pytest.param(
            z.COUNTED,
            chain(where("age", 1, "greater_than"), call("read_rows")),
            "5",
            "4",
            id="counted-in-a-table",
        ),
    ],
)
def test_a_slip_is_the_responses(zoo, quiz, calls, right, wrong):
    outcomes = [summary(play(zoo, quiz, calls, answer)) for answer in (right, wrong)]
    assert outcomes == ["pass", "final_response/wrong_answer"]


def test_a_passage_that_holds_the_value_about_something_else(zoo):
    steps = [z.KEEPER_OF_ADA, search("Since when has Imani worked?", "jonas", supplies=2009)]
    about_imani = quiz("Since when has the keeper of Ada worked?", steps, 2009)
    steps = [call("get_keeper_by_animal", name="Dax"), search("Jonas", "jonas", supplies=2009)]
    about_jonas = quiz("Since when has the keeper of Dax worked?", steps, 2009)
    found = [search("Imani and Jonas", "imani")]
    assert summary(play(zoo, about_imani, found, "2009")) == "pass"
    assert summary(play(zoo, about_jonas, found, "2009")) == "undecided/possible_coincidence"


def test_a_value_that_a_passage_may_hold_by_chance_is_not_said_to_be_missing(zoo):
    task = quiz("Since when has Jonas worked?", [search("on Jonas", "jonas", supplies=2009)], 2009)
    outcome = play(zoo, task, [search("keepers", "imani")], "2009")
    assert summary(outcome) == "undecided/possible_coincidence"
    assert "one of the passages found holds 2009" in outcome.reason


def test_a_hop_that_the_agent_did_without_is_not_asked_for(zoo):
    outcome = play(zoo, z.MASCOT_WEIGHT, [call("get_weight_by_animal", name="hedy")], "0")
    assert summary(outcome) == "argument_values/value_not_carried_across_sources"
    assert outcome.first_break.step == 2


def test_rows_that_were_never_shown_are_not_evidence(zoo):
    previewed = play(zoo, z.ALL_OTTERS, chain(z.OTTERS), "Cleo, Dax and Edda")
    read = play(zoo, z.ALL_OTTERS, chain(z.OTTERS, call("read_rows")), "Cleo, Dax and Edda")
    assert (previewed.stage, read.stage) == ("tool_selection", "final_response")


@pytest.mark.parametrize(
    ("test", "expected"),
    [(where("name", "Zed", "contains"), "pass"), (where("species", "Zed"), "fail")],
)
def test_no_rows_are_evidence_only_for_golds_own_test(zoo, test, expected):
    steps = chain(z.OTTERS, where("name", "Zed"), z.aggregate("count"))
    task = quiz("How many otters are called Zed?", steps, 0, universe="slot")
    assert play(zoo, task, chain(test), "None.").verdict == expected


def test_golds_last_tool_on_another_value_matches_only_by_chance(zoo):
    oldest = call("get_oldest_by_species", species="otter")
    steps = [
        call("get_species_by_animal", name="Dax"),
        oldest,
        call("get_species_by_animal", name="Finn"),
    ]
    task = quiz("What species is the oldest animal of Dax's kind?", steps, "otter")
    assert summary(play(zoo, task, steps[:1], "otter")) == "undecided/possible_coincidence"
