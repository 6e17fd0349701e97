"""Prediction files, the published scorer's defects, and what an outcome carries."""

import pickle
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import real_predictions
from domains.model import Call
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import (
    aggregate,
    call,
    chain,
    claim,
    play,
    quiz,
    retrieve,
    summary,
    where,
)

AGES = quiz(
    "Name the lions, with ages.",
    [call("get_ages_by_species", species="lion")],
    [["Ada", 7], ["Bo", 3]],
)
OLDER_FORMS = quiz(
    "Count the otters, once more.",
    [
        Call(name="initialize_active_data", arguments={"database_path": "x"}, label="start"),
        Call(
            name="filter_data",
            arguments={
                "data_source": "$start.data_path$",
                "key_name": "species",
                "value": "otter",
                "condition": "equal_to",
            },
            label="F",
        ),
        aggregate("count", data_source="$F.data_path$"),
    ],
    ["5"],
    universe="slot",
)
LONG_NAMES = quiz(
    "Where was the keeper of pen 11 born?",
    [
        call("get_keeper_by_pen_v1_zoo_keeper_get", pen_id="11"),
        z.search("NONE", "imani", tool="retriever_clapnq_zoo"),
    ],
    "Mombasa",
)
AS_TEXT = [call(z.KEEPER_OF_PEN.name, pen_id="11")]
GET_DATA = call("get_data")


def counting(handle):
    return [
        where("species", "otter", data_label=handle),
        aggregate("count", data_label="filtered_data_1"),
    ]


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        pytest.param(z.KEEPER, AS_TEXT, "Imani", "pass", id="arguments-are-coerced"),
        pytest.param(
            z.KEEPER,
            [call("mcp__zoo__get_keeper_by_pen", pen_id=11)],
            "Imani",
            "pass",
            id="client-prefix",
        ),
        pytest.param(
            z.COUNTED,
            counting("retrieved_data_1"),
            "5",
            "pass",
            id="the-runner-opened-the-universe",
        ),
        pytest.param(
            z.COUNTED, [GET_DATA, *counting("retrieved_data_1")], "5", "pass", id="the-agent-did"
        ),
        pytest.param(
            z.COUNTED, [GET_DATA, *counting("retrieved_data_2")], "5", "pass", id="both-did"
        ),
        pytest.param(
            OLDER_FORMS, counting("retrieved_data_1"), "5", "pass", id="gold-with-references"
        ),
        pytest.param(
            LONG_NAMES,
            [call("query_zoo", question="Imani")],
            "Mombasa",
            "pass",
            id="long-names-and-a-real-search",
        ),
        pytest.param(
            z.COUNTED,
            [*counting("retrieved_data_1"), *[call("nothing")] * 25],
            "5",
            "pass",
            id="no-window-of-twenty",
        ),
        pytest.param(
            AGES, AGES.gold.calls, "Ada and Bo", "final_response/wrong_answer", id="whole-rows"
        ),
        pytest.param(
            z.KEEPER,
            z.KEEPER.gold.calls,
            "Jonas",
            "final_response/wrong_answer",
            id="exact-calls-and-a-wrong-answer",
        ),
        pytest.param(z.KEEPER, [], None, "unfinished/not_attempted", id="missing"),
        pytest.param(z.COUNTED, [], None, "unfinished/not_attempted", id="missing-chain"),
    ],
)
def test_predictions_are_run_again(zoo, quiz, calls, answer, expected):
    outcome = evaluate(claim(zoo, quiz, calls, answer), zoo)
    assert (summary(outcome), len(outcome.agent_calls)) == (expected, len(calls))


def test_a_traces_arguments_are_not_coerced(zoo):
    assert (
        summary(play(zoo, z.KEEPER, [z.PEN_OF_ADA, *AS_TEXT], "Imani"))
        == "argument_values/wrong_type"
    )


def test_side_claims_are_reported_and_change_no_verdict(zoo):
    outcome = play(
        zoo, z.KEEPER, z.KEEPER.gold.calls, "Imani keeps Ada. The pen was built in 1987."
    )
    assert outcome.verdict == "pass"
    assert any("1987" in claim for claim in outcome.unsupported_claims)


@pytest.mark.parametrize(
    ("quiz", "facts"),
    [
        (z.KEEPER, (2, False, None)),
        (z.BIRTHPLACE, (2, True, None)),
        (z.RATIO, (1, False, "slot")),
        (z.SEL_OTTERS, (1, False, "sel")),
    ],
)
def test_an_outcome_says_what_kind_of_task_it_was(zoo, quiz, facts):
    outcome = play(zoo, quiz, [], None)
    assert (outcome.hops, outcome.multi_source, outcome.vocabulary) == facts
    assert [shown.tool for shown in outcome.gold_calls] == [step.name for step in quiz.gold.calls]


def test_huge_and_hostile_text_gives_a_bounded_outcome_with_a_one_line_reason(zoo):
    text = "line\n" * 100_000
    outcome = play(zoo, z.LIONS, [call(text), call("get_animals_by_species", species=text)], text)
    assert outcome.stage == "argument_values"
    assert "\n" not in outcome.reason
    assert len(pickle.dumps(outcome)) < 250_000


def test_changed_gold_is_not_taken_from_the_cache(zoo):
    assert play(zoo, z.LIONS, z.LIONS.gold.calls, "Ada and Bo").verdict == "pass"
    changed = replace(z.LIONS, gold=z.KEEPER.gold)
    assert play(zoo, changed, z.LIONS.gold.calls, "Imani").stage == "tool_selection"


COLUMNS = st.sampled_from(["name", "species", "kg", "age", "nothing"])
VALUES = st.sampled_from(["otter", "Edda", 3, 5, 2.5, None, [1], {"a": 1}, True, ""])
DETOURS = st.one_of(
    st.builds(where, COLUMNS, VALUES, st.sampled_from(["equal_to", "less_than", "like", "is"])),
    st.builds(retrieve, COLUMNS | VALUES, limit=st.integers(-1, 2)),
    st.builds(aggregate, st.sampled_from(["count", "max", "argmin"]), COLUMNS | VALUES),
    st.builds(call, st.sampled_from(["sort_data", "read_rows", "nothing"]), key_name=COLUMNS),
    st.builds(
        call, st.just("Calculator"), input_1=VALUES, input_2=VALUES, operation=st.just("add")
    ),
)
CHAINS = st.sampled_from([z.YOUNG_OTTER, z.HEAVIEST, z.ALL_OTTERS, z.COUNTED, z.RATIO])


@settings(max_examples=60)
@given(CHAINS, st.lists(DETOURS, max_size=4), st.lists(DETOURS, max_size=2))
def test_detours_keep_a_pass_a_pass(zoo, quiz, before, after):
    calls = [*chain(*before), *quiz.gold.calls, *chain(*after)]
    assert play(zoo, quiz, calls, quiz.gold.answer).verdict == "pass"
    assert play(zoo, quiz, calls, z.REFUSAL).stage == "final_response"


@settings(max_examples=150)
@given(CHAINS, st.lists(DETOURS, max_size=5))
def test_any_calls_with_a_refusal_fail_at_one_stage_and_twice_the_same(zoo, quiz, calls):
    outcome = play(zoo, quiz, chain(*calls), z.REFUSAL)
    assert (outcome.verdict, bool(outcome.stage)) == ("fail", True)
    assert outcome == play(zoo, quiz, chain(*calls), z.REFUSAL)


def test_real_predictions_get_their_model_labelled_verdicts(test_data, upstream, tmp_path):
    outcomes = real_predictions.score(test_data, upstream, tmp_path)
    decided = [outcome for outcome in outcomes if outcome.verdict != "undecided"]
    assert len(outcomes) == 63
    assert len(decided) >= 0.9 * len(outcomes)
    assert [o.task_id for o in decided if o.verdict != real_predictions.expected_verdict(o)] == []
