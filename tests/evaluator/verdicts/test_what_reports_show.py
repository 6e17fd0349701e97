"""The parts of an outcome that explain its verdict: the alignment, the turns and the messages."""

from dataclasses import astuple, replace

import pytest

from benchmarks.speed import episodes
from domains.model import Turn
from evaluator.outcome import ShownMessage, ShownTurn
from evaluator.pipeline.results import Results, ScoredEpisode
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, claim, play, quiz, record, where


def got(step, number):
    return (step, number, True, (), ())


def missed(step, number=None, ours=(), golds=None):
    return (step, number, False, ours, ours if golds is None else golds)


ALIGNMENTS = {
    "a detour": (
        z.KEEPER,
        [call("get_animals"), z.PEN_OF_ADA, z.KEEPER_OF_PEN],
        "Imani",
        [got(1, 2), got(2, 3)],
    ),
    "a shortcut": (z.KEEPER, [z.KEEPER_OF_ADA], "Imani", [missed(1), got(2, 1)]),
    "a wrong value that the next call inherits": (
        z.KEEPER,
        [call("get_pen_id_by_animal", name="Cleo"), call("get_keeper_by_pen", pen_id=12)],
        "Jonas",
        [missed(1, 1, ("name",)), missed(2, 2, ("pen_id",))],
    ),
    "an equivalent tool's own name": (
        z.KEEPER,
        [z.PEN_OF_ADA, call("get_warden", enclosure_id=12)],
        "Jonas",
        [got(1, 1), missed(2, 2, ("enclosure_id",), ("pen_id",))],
    ),
    "an invented name": (
        z.LIONS,
        [call("get_animals_by_species", kind="lion")],
        "none",
        [missed(1, 1, ("kind",), ("species",))],
    ),
    "another tool": (z.LIONS, [call("get_count_by_species", species="lion")], "2", [missed(1, 1)]),
    "no call": (z.KEEPER, [], "Lena", [missed(1), missed(2)]),
    "one argument of several, and never the handle": (
        z.ALL_OTTERS,
        chain(where("species", "lion"), z.NAME),
        "Ada",
        [got(1, 1), missed(2, 2, ("value",)), missed(3, 3)],
    ),
    "the handle, when it is the fault": (
        z.ALL_OTTERS,
        chain(z.OTTERS, z.retrieve("name", data_label="$0$")),
        "Ada",
        [got(1, 1), got(2, 2), missed(3, 3, ("data_label",))],
    ),
}


@pytest.mark.parametrize("case", ALIGNMENTS)
def test_calls_are_paired_with_golds_steps(zoo, case):
    *episode, expected = ALIGNMENTS[case]
    assert list(map(astuple, play(zoo, *episode).alignment)) == expected


def test_a_table_that_the_benchmarks_runner_opened_is_no_call_of_the_agent(zoo):
    calls = [where("species", "lion", data_label="retrieved_data_1")]
    outcome = evaluate(claim(zoo, z.ALL_OTTERS, calls, "Ada"), zoo)
    assert [(each.call, each.recovered) for each in outcome.alignment[:2]] == [
        (None, True),
        (1, False),
    ]


def test_turns_and_messages_are_kept_and_saved(zoo):
    task = z.LIONS.task.model_copy(update={"history": (Turn(question="Pens?", answer=[11, 12]),)})
    attempt = record(zoo, z.Quiz(task, z.LIONS.gold), z.LIONS.gold.calls, "Ada and Bo")
    function = {"name": "get_animals_by_species", "arguments": '{"species": "lion"}'}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": task.question},
        {
            "role": "assistant",
            "reasoning_content": "Lions.",
            "tool_calls": [{"function": function}],
        },
        {"role": "tool", "content": attempt.recorded[0].response},
        {
            "role": "assistant",
            "content": [{"type": "text", "text": "<think>Two.</think>Ada and Bo"}],
        },
    ]
    outcome = evaluate(replace(attempt, messages=messages), zoo)
    assert outcome.history == (ShownTurn("Pens?", "[11, 12]"),)
    assert outcome.messages == (
        ShownMessage("user", task.question),
        ShownMessage("assistant", "", "Lions.", ('get_animals_by_species({"species": "lion"})',)),
        ShownMessage("tool", response_of=1),
        ShownMessage("assistant", "<think>Two.</think>Ada and Bo"),
    )
    with Results() as results:
        results.add(ScoredEpisode.of(outcome))
        [brief] = results.outcomes()
        assert (brief.messages, results.with_calls(brief)) == ((), outcome)


def test_a_very_long_answer_keeps_its_end(zoo):
    answer = play(zoo, z.LIONS, [], "Well. " * 20_000 + "ANSWER: Bo").answer
    assert "\n[cut: 20,010 of 120,010 characters are not shown]\n" in answer
    assert answer.endswith("ANSWER: Bo")


def test_responses_are_whole_up_to_a_limit_for_each_and_one_for_all(tmp_path):
    shop = episodes.shop(tmp_path)
    name = quiz("Name one.", [call("get_name", id=7)], "item 7")

    def responses(*counts):
        attempt = record(shop, name, [call("list_items", id=110_000 - n) for n in counts], "?")
        shown = evaluate(attempt, shop).agent_calls
        return [made.response for made in attempt.recorded], [made.response for made in shown]

    (medium, large), shown = responses(1_000, 6_000)
    mark = f"[cut: {len(large) - 100_000:,} of {len(large):,} characters are not shown]"
    assert len(medium) > 10_000 and shown == [medium, f"{large[:100_000]}\n{mark}"]
    (small, *_), shown = responses(5, *[6_000] * 12)
    assert shown[0] == small and 500_000 < sum(map(len, shown)) < 1_000_000
