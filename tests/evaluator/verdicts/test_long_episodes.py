"""What keeps long episodes quick and small must not change their verdicts."""

import tracemalloc

import pytest

from benchmarks.speed import episodes
from evaluator.verdicts import evaluate
from evaluator.verdicts.replay import ReplayedGold, replay_agent
from evaluator.verdicts.terms import Terms
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, quiz, record, summary


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return episodes.shop(tmp_path_factory.mktemp("shop"))


def last_items(count):
    return call("list_items", id=110_000 - count)


NAME = quiz("Name the last but one.", [call("get_name", id=109_999)], "item 109999")


@pytest.mark.parametrize(
    ("calls", "answer", "expected", "claims"),
    [
        pytest.param([], "It is item 109999.", "pass", (), id="read-off"),
        pytest.param([], "It is item 109998.", "final_response/wrong_answer", (), id="misread"),
        pytest.param(
            [],
            "It is item 109998, of 987,654.",
            "final_response/wrong_answer",
            ("987,654",),
            id="side-claim",
        ),
        pytest.param(NAME.gold.calls, "It is item 109999.", "pass", (), id="then-golds-call"),
    ],
)
def test_a_large_response_is_judged_as_a_small_one(shop, calls, answer, expected, claims):
    small, large = (
        evaluate(record(shop, NAME, [last_items(count), *calls], answer), shop)
        for count in (5, 6_000)
    )
    assert summary(large) == summary(small) == expected
    assert large.unsupported_claims == small.unsupported_claims == claims


def test_memory_does_not_grow_with_large_responses(shop):
    def peak(count):
        calls = [last_items(6_000 + number) for number in range(count)]
        attempt = record(shop, NAME, calls, "It may be number 987,654.")
        tracemalloc.start()
        assert evaluate(attempt, shop).verdict == "fail"
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak(1)  # imports are not counted
    assert peak(8) < 1.3 * peak(2)


@pytest.mark.parametrize("rounds", [3, 300])
def test_a_route_through_repeats_does_not_grow_with_them(zoo, rounds):
    there, back = z.PEN_OF_ADA, call("get_animals_by_pen", pen_id=11)
    attempt = record(zoo, z.OTTER_COUNT, [there, back] * rounds, "5")
    gold = ReplayedGold(z.OTTER_COUNT.task, z.OTTER_COUNT.gold, zoo)
    agent = replay_agent(Terms(attempt, zoo), gold)
    route = agent.route(agent.calls[-1:])
    assert len(route) <= 6
    # The first call is where the name was typed in, which a route must not lose.
    assert agent.calls[0] in route and not agent.sources(agent.calls[0])
    assert {made.name for made in route} == {there.name, back.name}
