"""A failure gets one stage, at its first real break."""

from dataclasses import replace

import pytest

from domains.model import Call
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import (
    aggregate,
    call,
    chain,
    play,
    quiz,
    retrieve,
    search,
    summary,
)

LION = z.LIONS.gold.calls[0]
MISNAMED = call("get_animals_by_species", kind="lion")
ZEBRA = call("get_animals_by_species", species="zebra")
OLD = quiz("Who is over 6?", [call("get_animals_older_than", age=6)], ["Ada", "Finn"])
FIRST_LION = quiz(
    "What does the first lion weigh?", [LION, call("get_weight_by_animal", name="Ada")], 190
)
SPELT_OTHERWISE = quiz(
    "Who is in the mascot's pen?", [z.MASCOT, call("get_animals_by_pen", pen_id=14)], "Hedy"
)


def case(name, quiz, calls, expected, step, blamed):
    return pytest.param(quiz, calls, (expected, step, blamed), id=name)


@pytest.mark.parametrize(
    ("quiz", "calls", "expected"),
    [
        case("no-call", z.LIONS, [], "tool_selection/stopped_early", 1, None),
        case("invented-tool", z.LIONS, [call("get_lions")], "tool_selection/invented_tool", 1, 1),
        case(
            "look-alike",
            z.LIONS,
            [call("get_animals_by_pen", pen_id=12)],
            "tool_selection/look_alike_tool",
            1,
            1,
        ),
        case(
            "another-tool", z.LIONS, [call("get_youngest_age")], "tool_selection/wrong_tool", 1, 1
        ),
        case("invented-argument", z.LIONS, [MISNAMED], "argument_names/invented_argument", 1, 1),
        case(
            "missing-argument", z.LIONS, [call(LION.name)], "argument_names/missing_argument", 1, 1
        ),
        case(
            "arguments-not-json",
            z.LIONS,
            [Call(name=LION.name, arguments="{species")],
            "argument_names/malformed_arguments",
            1,
            1,
        ),
        case("wrong-entity", z.LIONS, [ZEBRA], "argument_values/wrong_entity", 1, 1),
        case(
            "letter-case",
            z.LIONS,
            [call(LION.name, species="Lion")],
            "argument_values/case_or_format",
            1,
            1,
        ),
        case(
            "number-as-text",
            OLD,
            [call("get_animals_older_than", age="6")],
            "argument_values/wrong_type",
            1,
            1,
        ),
        case(
            "wrong-value-gives-a-superset",
            OLD,
            [call("get_animals_older_than", age=4)],
            "argument_values/wrong_value",
            1,
            1,
        ),
        case(
            "furthest-attempt-is-last",
            z.LIONS,
            [MISNAMED, ZEBRA],
            "argument_values/wrong_entity",
            1,
            2,
        ),
        case(
            "furthest-attempt-is-first",
            z.LIONS,
            [ZEBRA, MISNAMED],
            "argument_values/wrong_entity",
            1,
            1,
        ),
        case(
            "hop-1-value-so-hop-2-never-came",
            z.KEEPER,
            [call(z.PEN_OF_ADA.name, name="Zed")],
            "argument_values/wrong_entity",
            1,
            1,
        ),
        case(
            "hop-1-value-carried-on",
            z.KEEPER,
            [call(z.PEN_OF_ADA.name, name="Dax"), call(z.KEEPER_OF_PEN.name, pen_id=12)],
            "argument_values/wrong_entity",
            1,
            1,
        ),
        case(
            "stopped-after-hop-1", z.KEEPER, [z.PEN_OF_ADA], "tool_selection/stopped_early", 2, None
        ),
        case(
            "value-not-carried",
            z.KEEPER,
            [z.PEN_OF_ADA, call(z.KEEPER_OF_PEN.name, pen_id=1)],
            "argument_values/value_not_carried",
            2,
            2,
        ),
        case(
            "another-of-hop-1s-results",
            FIRST_LION,
            [LION, call("get_weight_by_animal", name="Bo")],
            "argument_values/wrong_entity",
            2,
            2,
        ),
        case(
            "document-spells-it-otherwise",
            SPELT_OTHERWISE,
            [z.MASCOT, call("get_animals_by_pen", pen_id=1)],
            "argument_values/value_not_carried_across_sources",
            2,
            2,
        ),
        case(
            "equivalent-tool",
            z.KEEPER,
            [z.PEN_OF_ADA, call("get_warden", enclosure_id=1)],
            "argument_values/value_not_carried",
            2,
            2,
        ),
        case(
            "repaired-hop-1-is-not-blamed",
            z.KEEPER,
            [call(z.PEN_OF_ADA.name), z.PEN_OF_ADA, call("get_keeper")],
            "tool_selection/invented_tool",
            2,
            3,
        ),
        case(
            "document-to-tool",
            z.MASCOT_WEIGHT,
            [z.MASCOT, call("get_weight_by_animal", name="Bo")],
            "argument_values/value_not_carried_across_sources",
            2,
            2,
        ),
        case(
            "tool-to-document",
            z.BIRTHPLACE,
            [z.KEEPER_OF_ADA, search("keeper born", "jonas")],
            "argument_values/value_not_carried_across_sources",
            2,
            2,
        ),
        case(
            "retrieval-missed",
            z.BIRTHPLACE,
            [z.KEEPER_OF_ADA, search("Imani", "hours")],
            "argument_values/retrieval_missed",
            2,
            2,
        ),
        case(
            "another-retriever",
            z.BIRTHPLACE,
            [z.KEEPER_OF_ADA, search("Imani", "hours", tool="query_farm")],
            "tool_selection/look_alike_tool",
            2,
            2,
        ),
    ],
)
def test_endpoints_and_documents(zoo, quiz, calls, expected):
    outcome = play(zoo, quiz, calls, "Zorro")
    assert (summary(outcome), outcome.first_break.step, outcome.first_break.call) == expected
    assert outcome.first_break.hop == outcome.first_break.step


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "fields", "expected"),
    [
        pytest.param(z.KEEPER, None, "Jonas", {}, "final_response/wrong_answer", id="wrong"),
        pytest.param(z.KEEPER, None, None, {}, "final_response/no_answer", id="never-submitted"),
        pytest.param(z.KEEPER, None, " ", {}, "final_response/no_answer", id="blank"),
        pytest.param(z.KEEPER, None, z.REFUSAL, {}, "final_response/wrong_refusal", id="refusal"),
        pytest.param(
            z.KEEPER, [], z.REFUSAL, {}, "tool_selection/stopped_early", id="blind-refusal"
        ),
        pytest.param(
            z.KEEPER,
            None,
            "Imani",
            {"status": "error"},
            "unfinished/crashed",
            id="crash-at-the-end",
        ),
        pytest.param(
            z.LIONS,
            [MISNAMED],
            "",
            {"status": "error"},
            "argument_names/invented_argument",
            id="crash-on-the-way",
        ),
        pytest.param(
            z.KEEPER,
            [z.KEEPER_OF_ADA],
            "Jonas",
            {},
            "final_response/wrong_answer",
            id="another-route",
        ),
        pytest.param(
            z.ALL_OTTERS,
            chain(z.OTTERS, call("read_rows")),
            "Cleo",
            {},
            "final_response/wrong_answer",
            id="evidence-in-a-handle",
        ),
        pytest.param(
            z.LIONS,
            [call("get_animals")],
            "Hedy",
            {},
            "final_response/wrong_answer",
            id="evidence-in-a-superset",
        ),
    ],
)
def test_the_response(zoo, quiz, calls, answer, fields, expected):
    calls = quiz.gold.calls if calls is None else calls
    outcome = play(zoo, quiz, calls, answer, **fields)
    assert summary(outcome) == expected
    assert outcome.refusal == ("wrong" if answer == z.REFUSAL else None)


@pytest.mark.parametrize(
    ("quiz", "calls", "reason", "bottleneck"),
    [
        (
            z.LIONS,
            [ZEBRA],
            'call 1 (get_animals_by_species) has species="zebra"; expected "lion"',
            "entity_disambiguation",
        ),
        (
            z.LIONS,
            [MISNAMED],
            'call 1 (get_animals_by_species) has no argument "kind"; expected "species"',
            None,
        ),
        (
            z.KEEPER,
            [z.PEN_OF_ADA],
            "stopped after call 1 (get_pen_id_by_animal); step 2 is get_keeper_by_pen(pen_id=11). "
            "A framework may have held a call back: "
            "send messages with the answer to find out",
            None,
        ),
        (
            z.ALL_OTTERS,
            chain(z.OTTERS, retrieve("kg")),
            'call 3 (retrieve_data) has key_name="kg"; expected "name"',
            "field_semantics",
        ),
        (
            z.COUNTED,
            chain(z.OTTERS, aggregate("count", data_label="$0$")),
            'call 3 (aggregate_data) has the handle "retrieved_data_1"; expected "filtered_data_1"',
            None,
        ),
        (
            z.MASCOT_WEIGHT,
            [z.MASCOT, call("get_weight_by_animal", name="Bo")],
            'call 2 (get_weight_by_animal) has name="Bo"; expected "Hedy"',
            "cross_source_alignment",
        ),
    ],
)
def test_reasons_name_the_call_and_what_was_expected(zoo, quiz, calls, reason, bottleneck):
    outcome = play(zoo, quiz, calls, "Zorro")
    assert (outcome.reason, outcome.first_break.bottleneck) == (reason, bottleneck)


def test_a_wrong_handle_shows_in_expected_and_actual(zoo):
    calls = chain(z.SELECT_OTTERS, call("get_name", data_label="otters"))
    found = play(zoo, z.SEL_OTTERS, calls, "Ada").first_break
    assert (found.expected, found.actual) == (
        'get_name(data_label="filtered_data_1")',
        'get_name(data_label="otters")',
    )


def test_a_break_has_expected_beside_actual(zoo):
    found = play(zoo, z.LIONS, [call("get_animals_by_pen", pen_id=12)], "Cleo").first_break
    assert (found.expected, found.actual) == (
        'get_animals_by_species(species="lion")',
        "get_animals_by_pen(pen_id=12)",
    )
    assert (found.expected_tool, found.actual_tool) == (
        "get_animals_by_species",
        "get_animals_by_pen",
    )


@pytest.mark.parametrize(
    ("calls", "answer", "verdict", "funnel"),
    [
        pytest.param(
            [z.KEEPER_OF_ADA], "Imani", "pass", 0, id="a-shortcut-passes-but-not-the-funnel"
        ),
        pytest.param(
            [call(z.PEN_OF_ADA.name, name="Zed")], "Nobody", "fail", 0, id="hop-2-missing"
        ),
        pytest.param([z.PEN_OF_ADA, call(z.KEEPER_OF_PEN.name)], "Jonas", "fail", 1, id="names"),
        pytest.param(
            [z.PEN_OF_ADA, call(z.KEEPER_OF_PEN.name, pen_id=12)], "Jonas", "fail", 2, id="values"
        ),
        pytest.param(z.KEEPER.gold.calls, "Jonas", "fail", 3, id="response"),
        pytest.param(z.KEEPER.gold.calls, "Imani", "pass", 4, id="all"),
    ],
)
def test_the_benchmarks_funnel(zoo, calls, answer, verdict, funnel):
    outcome = play(zoo, z.KEEPER, calls, answer)
    assert (outcome.verdict, outcome.funnel) == (verdict, funnel)


@pytest.mark.parametrize(
    ("written", "expected", "cause"),
    [
        ("9 March 2024", "2024-03-09", "case_or_format"),
        ("2023-24", "2023/2024", "case_or_format"),
        ("2022-23", "2023/2024", "wrong_value"),
    ],
)
def test_a_date_in_another_format_is_not_another_date(zoo, written, expected, cause):
    asked = z.quiz("Who keeps it?", [call("get_toy_stock", species=expected)], 5)
    outcome = play(zoo, asked, [call("get_toy_stock", species=written)], "7")
    assert outcome.first_break.cause == cause


CRASH = {"status": "error", "error": "Out of steps"}
WRONG_TOOL = [call("get_shop_staff", name="Kiosk")]


@pytest.mark.parametrize(
    ("calls", "fields", "expected", "ending"),
    [
        ([], {}, "tool_selection/stopped_early", 'species="lion")'),
        ([], {"status": None}, "unfinished/not_attempted", "no answer was submitted"),
        ([], {"status": None, "recorded": None}, "unfinished/not_attempted", "for this task"),
        ([], CRASH, "unfinished/crashed", 'ended with an error: "Out of steps"'),
        (WRONG_TOOL, CRASH, "tool_selection/wrong_tool", 'ended with an error: "Out of steps"'),
        (WRONG_TOOL, {"status": None}, "tool_selection/wrong_tool", "; no answer was submitted"),
    ],
)
def test_an_unfinished_episode_has_a_stage_only_for_a_faulty_call(
    zoo, calls, fields, expected, ending
):
    outcome = evaluate(replace(z.record(zoo, z.LIONS, calls, "Ada"), **fields), zoo)
    assert summary(outcome) == expected and ending in outcome.reason
