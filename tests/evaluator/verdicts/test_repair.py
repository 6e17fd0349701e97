"""Which of a failed episode's calls a repair keeps, and what it puts in."""

import pytest

from benchmarks.labelled_episodes import sound_episodes
from benchmarks.planted_faults.case import cases_of
from benchmarks.planted_faults.faults import FAULTS
from benchmarks.planted_faults.measure import draw
from domains.model import Call
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, claim, play


def written(given):
    return f"{given.tool}({', '.join(str(value) for value in given.arguments.values())})"


LIONS, OLD = z.where("species", "lion"), z.where("age", 3, "greater_than")


@pytest.mark.parametrize(
    ("quiz", "calls", "kept", "put_in"),
    [
        pytest.param(z.KEEPER, [], 0, "get_pen_id_by_animal(Ada)", id="no-call"),
        pytest.param(z.KEEPER, [z.PEN_OF_ADA], 1, "get_keeper_by_pen(11)", id="stopped-early"),
        pytest.param(
            z.KEEPER,
            [call("get_youngest_age"), z.PEN_OF_ADA, call("get_keeper_by_pen", pen_id=12)] * 2,
            2,
            "get_keeper_by_pen(11)",
            id="later-calls-are-dropped",
        ),
        pytest.param(
            z.KEEPER,
            [call("get_keeper_by_pen", pen_id=12)],
            0,
            "get_pen_id_by_animal(Ada)",
            id="a-skipped-step-goes-before-the-next",
        ),
        pytest.param(
            z.KEEPER,
            [call("get_keeper_by_pen", pen_id=12), z.PEN_OF_ADA],
            2,
            "get_keeper_by_pen(11)",
            id="what-the-step-needs-is-kept",
        ),
        pytest.param(
            z.YOUNG_OTTER,
            chain(z.IN_RIVER, z.OTTERS, OLD),
            3,
            "filter_data(filtered_data_2, age, 3, less_than)",
            id="filters-in-another-order",
        ),
        pytest.param(
            z.YOUNG_OTTER,
            chain(z.IN_RIVER, LIONS, z.YOUNG),
            2,
            "filter_data(filtered_data_1, species, otter, equal_to)",
            id="golds-first-filter-on-the-agents-table",
        ),
        pytest.param(
            z.HEAVIEST,
            [
                *chain(LIONS, z.where("species", "otter", data_label="$0$")),
                call("sort_data", data_label="$2$", key_name="kg", ascending=True),
            ],
            3,
            "sort_data(filtered_data_2, kg, False)",
            id="the-episodes-own-handle",
        ),
    ],
)
def test_golds_step_goes_where_the_episode_broke(zoo, quiz, calls, kept, put_in):
    repair = play(zoo, quiz, calls, "ANSWER: Zork").repair

    assert [given.tool for given in repair.own_calls] == [made.name for made in calls[:kept]]
    assert written(repair.gold_call) == put_in


def test_a_policy_failure_keeps_the_calls_before_the_forbidden_one(zoo):
    calls = [z.PEN_OF_ADA, z.MASCOT, z.KEEPER_OF_PEN]

    repair = play(zoo, z.KEEPER.under(z.NO_DOCUMENTS), calls, "Imani").repair

    assert (list(map(written, repair.own_calls)), repair.gold_call) == (
        ["get_pen_id_by_animal(Ada)"],
        None,
    )


def test_no_repair_where_there_is_nothing_to_put_in_or_no_trace(zoo):
    right = [z.PEN_OF_ADA, z.KEEPER_OF_PEN]
    no_query = z.quiz("Who is the mascot?", [z.search("NONE", "mascot", supplies="Hedy")], "Hedy")
    outcomes = [
        play(zoo, z.KEEPER, right, "Imani"),
        play(zoo, z.KEEPER, right, "Jonas"),
        play(zoo, no_query, [], "Bo"),
        evaluate(claim(zoo, z.KEEPER, [z.PEN_OF_ADA], "Jonas"), zoo),
    ]

    assert [o.stage for o in outcomes] == [None, "final_response", *["tool_selection"] * 2]
    assert [outcome.repair for outcome in outcomes] == [None] * 4


def unmended(domain, quiz, outcome):
    """Why playing the repair's calls leaves the broken step unrecovered, if it does."""
    given = (*outcome.repair.own_calls, outcome.repair.gold_call)
    after = play(domain, quiz, [Call(name=c.tool, arguments=c.arguments) for c in given], "Zork")
    is_stuck = after.stage != "final_response" and after.first_break
    if after.agent_calls[-1].error or (
        is_stuck and after.first_break.step == outcome.first_break.step
    ):
        return f"{quiz.task.id}: {outcome.reason} -> {after.reason}"
    return None


def test_the_repair_of_every_kind_of_planted_fault_recovers_its_step(football):
    planted = draw(FAULTS, cases_of(football, most_rows=50), count=6 * len(FAULTS), seed=1)
    repairs = []
    for each in planted:
        quiz = z.Quiz(each.case.task, each.case.gold)
        calls = [Call(name=tool, arguments=arguments) for tool, arguments in each.calls]
        outcome = play(football, quiz, calls, each.plan.answer)
        if outcome.stage not in (None, "policy", "final_response"):
            repairs.append(unmended(football, quiz, outcome))

    assert len(repairs) > 100
    assert list(filter(None, repairs)) == []


def test_the_repair_of_a_real_models_failure_recovers_its_step(test_data):
    with sound_episodes(test_data / "episodes") as episodes:
        outcomes = ((each, evaluate(each.attempt, each.domain)) for each in episodes)
        repairs = [
            unmended(each.domain, z.Quiz(each.attempt.task, each.attempt.gold), outcome)
            for each, outcome in outcomes
            if outcome.stage not in (None, "policy", "final_response")
        ]

    assert len(repairs) > 30
    assert list(filter(None, repairs)) == []
