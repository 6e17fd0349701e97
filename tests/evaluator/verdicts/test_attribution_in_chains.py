"""The first real break in a chain of table operations."""

import pytest

from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import (
    aggregate,
    call,
    chain,
    play,
    quiz,
    retrieve,
    summary,
    where,
)

KIND = quiz(
    "What is the animal under 3 in pen 12?",
    chain(z.IN_RIVER, z.YOUNG, retrieve("species")),
    "otter",
    universe="slot",
)
BIG_OTTERS = quiz(
    "Which otters are over 3 and over 10 kg?",
    chain(z.OTTERS, where("age", 3, "greater_than"), where("kg", 10, "greater_than"), z.NAME),
    ["Dax", "Finn"],
    universe="slot",
)
ELDEST = quiz(
    "Which lion is eldest?",
    chain(where("species", "lion"), call("sort_data", key_name="age"), retrieve("name", limit=1)),
    "Ada",
    universe="slot",
)
RANKED = quiz(
    "Rank the otters, heaviest first.",
    chain(z.OTTERS, z.BY_WEIGHT, z.NAME),
    ["Finn", "Dax", "Gus", "Cleo", "Edda"],
    universe="slot",
    ordered=True,
)
LIGHTEST_FIRST = call("sort_data", key_name="kg", ascending=True)


def case(name, quiz, calls, expected, step, blamed):
    return pytest.param(quiz, calls, (expected, step, blamed), id=name)


@pytest.mark.parametrize(
    ("quiz", "calls", "expected"),
    [
        case("no-call", z.YOUNG_OTTER, [], "tool_selection/stopped_early", 1, None),
        case(
            "wrong-universe",
            z.COUNTED,
            [call("get_data", tool_universe_id="x")],
            "argument_values/wrong_entity",
            1,
            1,
        ),
        case(
            "first-filter-wrong",
            z.YOUNG_OTTER,
            chain(where("species", "lion"), z.IN_RIVER, z.YOUNG, z.NAME),
            "argument_values/wrong_entity",
            2,
            2,
        ),
        case(
            "reordered-and-one-wrong",
            z.YOUNG_OTTER,
            chain(z.YOUNG, where("pen_id", 13), z.OTTERS, z.NAME),
            "argument_values/wrong_entity",
            3,
            3,
        ),
        case(
            "filter-skipped",
            z.YOUNG_OTTER,
            chain(z.IN_RIVER, z.OTTERS, z.NAME),
            "tool_selection/skipped_step",
            4,
            None,
        ),
        case(
            "bad-name-then-a-dead-handle",
            z.YOUNG_OTTER,
            chain(z.OTTERS, where("pen_id", 12, exact=True), z.YOUNG, z.NAME),
            "argument_names/invented_argument",
            3,
            3,
        ),
        case(
            "wrong-condition",
            z.YOUNG_OTTER,
            chain(z.OTTERS, z.IN_RIVER, where("age", 3, "greater_than"), z.NAME),
            "argument_values/wrong_option",
            4,
            4,
        ),
        case(
            "unknown-column",
            z.COUNTED,
            chain(where("kind", "otter")),
            "argument_values/wrong_column",
            2,
            2,
        ),
        case(
            "wrong-column-read-out",
            z.ALL_OTTERS,
            chain(z.OTTERS, retrieve("kg")),
            "argument_values/wrong_column",
            3,
            3,
        ),
        case(
            "wrong-column-of-a-row-in-view",
            z.YOUNG_OTTER,
            chain(z.OTTERS, z.IN_RIVER, z.YOUNG, retrieve("kg")),
            "final_response/wrong_column",
            5,
            5,
        ),
        case(
            "stale-handle-then-a-stop",
            BIG_OTTERS,
            chain(z.OTTERS, where("age", 3, "greater_than", data_label="$0$")),
            "argument_values/wrong_handle",
            3,
            3,
        ),
        case(
            "reordered-bad-name-then-a-dead-handle",
            z.YOUNG_OTTER,
            chain(where("pen_id", 12, exact=True), z.OTTERS),
            "argument_names/invented_argument",
            3,
            2,
        ),
        case(
            "invented-handle-twice",
            BIG_OTTERS,
            chain(z.OTTERS, *[where("age", 3, "greater_than", data_label="t")] * 2),
            "argument_values/wrong_handle",
            3,
            3,
        ),
        case(
            "one-branch-twice",
            z.RATIO,
            chain(
                *z.COUNT_BOTH[:2], where("species", "otter", data_label="$0$"), aggregate("count")
            ),
            "argument_values/wrong_entity",
            4,
            4,
        ),
        case(
            "stale-handle",
            z.COUNTED,
            chain(z.OTTERS, aggregate("count", data_label="$0$")),
            "argument_values/wrong_handle",
            3,
            3,
        ),
        case(
            "invented-handle",
            z.COUNTED,
            chain(where("species", "otter", data_label="t")),
            "argument_values/wrong_handle",
            2,
            2,
        ),
        case(
            "filter-on-a-stale-handle",
            z.YOUNG_OTTER,
            chain(z.IN_RIVER, z.OTTERS, where("age", 3, "less_than", data_label="nothing")),
            "argument_values/wrong_handle",
            4,
            4,
        ),
        case(
            "stale-handle-then-a-longer-run-of-filters",
            BIG_OTTERS,
            chain(
                z.OTTERS,
                where("age", 3, "greater_than", data_label="$0$"),
                where("kg", 10, "greater_than"),
                z.NAME,
            ),
            "argument_values/wrong_handle",
            3,
            3,
        ),
        case(
            "wrong-direction",
            z.HEAVIEST,
            chain(z.OTTERS, LIGHTEST_FIRST, retrieve("name", limit=1)),
            "argument_values/wrong_option",
            3,
            3,
        ),
        case(
            "wrong-direction-on-a-small-table",
            ELDEST,
            chain(
                where("species", "lion"),
                call("sort_data", key_name="age", ascending=True),
                retrieve("name", limit=1),
            ),
            "argument_values/wrong_option",
            3,
            3,
        ),
        case(
            "right-rows-in-the-wrong-order",
            RANKED,
            chain(z.OTTERS, LIGHTEST_FIRST, z.NAME),
            "argument_values/wrong_option",
            3,
            3,
        ),
        case(
            "first-of-two-branches",
            z.RATIO,
            chain(
                where("species", "otter", exact=1),
                *z.COUNT_BOTH[1:],
                call("Calculator", input_1=8, input_2=2, operation="divide"),
            ),
            "argument_names/invented_argument",
            2,
            2,
        ),
        case(
            "operands-swapped",
            z.RATIO,
            chain(*z.COUNT_BOTH, call("Calculator", input_1=2, input_2=5, operation="divide")),
            "argument_values/value_not_carried",
            6,
            6,
        ),
        case(
            "counts-read-from-handles",
            z.RATIO,
            chain(*z.COUNT_BOTH[::2], call("Calculator", input_1=5, input_2=2, operation="add")),
            "argument_values/wrong_option",
            6,
            4,
        ),
        case(
            "sel-condition-is-the-tool",
            z.SEL_OTTERS,
            chain(
                call("select_data_not_equal_to", key_name="species", value="otter"),
                call("get_name"),
            ),
            "tool_selection/look_alike_tool",
            2,
            2,
        ),
        case(
            "sel-getter-of-another-column",
            z.SEL_OTTERS,
            chain(z.SELECT_OTTERS, call("get_kg")),
            "tool_selection/wrong_column",
            3,
            3,
        ),
        case(
            "tool-of-the-other-vocabulary",
            z.SEL_OTTERS,
            chain(z.OTTERS),
            "tool_selection/invented_tool",
            2,
            2,
        ),
    ],
)
def test_chains(zoo, quiz, calls, expected):
    outcome = play(zoo, quiz, calls, "Zorro")
    assert (summary(outcome), outcome.first_break.step, outcome.first_break.call) == expected
