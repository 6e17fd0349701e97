"""Evidence is content, however it was reached."""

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

COINCIDENCE = "undecided/possible_coincidence"
OTTERS_IN_PROSE = "Cleo, Dax, Edda, Finn and Gus"
NO_BEARS = quiz("Which animals are bears?", [call("get_animals_by_species", species="bear")], [])
YOUNGEST = quiz("How old is the youngest?", [call("get_youngest_age")], 2)
PEN_COUNT = quiz(
    "How many share Dax's pen?",
    [call("get_pen_id_by_animal", name="Dax"), call("get_count_by_pen", pen_id=12)],
    3,
)
OLDER = quiz(
    "Who is older, Ada or Bo?", [call("get_age_by_animal", name=n) for n in ("Ada", "Bo")], "Ada"
)
TOTAL = quiz(
    "What do the otters weigh in all?", chain(z.OTTERS, aggregate("sum", "kg")), 50, universe="slot"
)
AGES = quiz(
    "Name the lions, with ages.",
    [call("get_ages_by_species", species="lion")],
    [["Ada", 7], ["Bo", 3]],
)
GAP = quiz(
    "How many more otters than lions are there?",
    chain(*z.COUNT_BOTH, call("Calculator", input_1=5, input_2=2, operation="subtract")),
    3,
    universe="slot",
)
RESTATED = quiz(
    "What id has Savanna?",
    [call("get_pen_details", pen_id=11), call("get_pen_id_by_name", name="Savanna")],
    11,
)
UNLINKED = quiz(
    "Which lion, other than Bo, is over 3?",
    [call("get_age_by_animal", name="Bo"), call("get_animals_older_than", age=3)],
    "Ada",
)
NAMES_ONLY = quiz("Name the lions.", AGES.gold.calls, ["Ada", "Bo"])


def case(name, quiz, calls, answer, expected="pass"):
    return pytest.param(quiz, calls, answer, expected, id=name)


@pytest.mark.parametrize(
    "quiz", [q for q in vars(z).values() if isinstance(q, z.Quiz)], ids=lambda q: q.task.id
)
def test_gold_passes(zoo, quiz):
    assert summary(play(zoo, quiz, quiz.gold.calls, quiz.gold.answer)) == "pass"


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        case(
            "another-tool-with-the-same-data",
            z.LIONS,
            [call("get_animals_by_pen", pen_id=11)],
            "Ada and Bo",
        ),
        case("more-columns", z.LIONS, AGES.gold.calls, "Ada and Bo"),
        case("only-the-needed-columns", NAMES_ONLY, z.LIONS.gold.calls, "Ada and Bo"),
        case(
            "a-needed-column-is-missing",
            AGES,
            z.LIONS.gold.calls,
            AGES.gold.answer,
            "tool_selection/look_alike_tool",
        ),
        case(
            "row-from-several-calls",
            AGES,
            [*z.LIONS.gold.calls, *OLDER.gold.calls],
            AGES.gold.answer,
        ),
        case(
            "filters-in-another-order",
            z.YOUNG_OTTER,
            chain(z.YOUNG, z.OTTERS, z.IN_RIVER, z.NAME),
            "Edda",
        ),
        case(
            "filter-on-maximum",
            z.HEAVIEST,
            chain(z.OTTERS, aggregate("max", "kg"), where("kg", 12), z.NAME),
            "Finn",
        ),
        case(
            "sort-before-filter",
            z.HEAVIEST,
            chain(z.BY_WEIGHT, z.OTTERS, retrieve("name", limit=1)),
            "Finn",
        ),
        case("top-of-a-sorted-preview", z.HEAVIEST, chain(z.OTTERS, z.BY_WEIGHT), "Finn"),
        case(
            "list-for-a-count",
            z.OTTER_COUNT,
            [call("get_animals_by_species", species="otter")],
            "5",
        ),
        case("counted-in-a-wider-list", z.OTTER_COUNT, [call("get_animals")], "5"),
        case(
            "difference-the-other-way-round",
            GAP,
            chain(*z.COUNT_BOTH, call("Calculator", input_1=2, input_2=5, operation="subtract")),
            "3",
        ),
        case("handle-for-a-count", z.COUNTED, chain(z.OTTERS), "5"),
        case(
            "exploring-first",
            z.LIONS,
            [call("get_animals_by_species", species="zebra"), *z.LIONS.gold.calls],
            "Ada, Bo",
        ),
        case(
            "exploring-shifts-the-handles",
            z.COUNTED,
            chain(z.YOUNG, where("species", "otter", data_label="$0$"), aggregate("count", "kg")),
            "5",
        ),
        case(
            "error-then-repair",
            z.LIONS,
            [call("get_animals_by_species", kind="lion"), *z.LIONS.gold.calls],
            "Ada, Bo",
        ),
        case(
            "default-left-out",
            z.HEAVIEST,
            chain(z.OTTERS, call("sort_data", key_name="kg"), retrieve("name", limit=1)),
            "Finn",
        ),
        case("shortcut", z.KEEPER, [z.KEEPER_OF_ADA], "Imani"),
        case("first-hop-only-repeats-the-question", RESTATED, RESTATED.gold.calls[1:], "11"),
        case(
            "a-number-in-the-question-is-no-link",
            UNLINKED,
            UNLINKED.gold.calls[1:],
            "Ada",
            "tool_selection/stopped_early",
        ),
        case("first-hop-skipped", z.KEEPER, [z.KEEPER_OF_PEN], "Imani"),
        case(
            "one-of-two-final-results",
            OLDER,
            OLDER.gold.calls[:1],
            "Ada",
            "tool_selection/stopped_early",
        ),
        case("arithmetic-without-the-calculator", z.RATIO, chain(*z.COUNT_BOTH), "2.5"),
        case("sum-of-a-column-read-whole", TOTAL, chain(z.OTTERS, call("read_rows")), "50"),
        case(
            "sum-of-a-column-not-read", TOTAL, chain(z.OTTERS), "50", "tool_selection/stopped_early"
        ),
    ],
)
def test_routes(zoo, quiz, calls, answer, expected):
    assert summary(play(zoo, quiz, calls, answer)) == expected


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        case(
            "equal-on-the-needed-columns",
            z.ALL_OTTERS,
            chain(z.OTTERS, call("read_rows")),
            OTTERS_IN_PROSE,
        ),
        case(
            "same-preview-and-count-but-other-rows",
            z.ALL_OTTERS,
            chain(
                where("age", 9, "not_equal_to"), where("species", "lion", "not_equal_to"), z.NAME
            ),
            OTTERS_IN_PROSE,
            "argument_values/wrong_entity",
        ),
        case("superset-shown-whole", z.YOUNG_OTTER, chain(z.IN_RIVER), "Edda"),
        case(
            "superset-not-shown-whole",
            z.YOUNG_OTTER,
            chain(z.OTTERS),
            "Edda",
            "tool_selection/stopped_early",
        ),
        case(
            "superset-read-in-pages",
            z.YOUNG_OTTER,
            chain(z.OTTERS, call("read_rows", offset=3)),
            "Edda",
        ),
        case(
            "superset-with-a-page-missing",
            z.YOUNG_OTTER,
            chain(z.OTTERS, call("read_rows", offset=4)),
            "Edda",
            "tool_selection/stopped_early",
        ),
        case("superset-from-an-endpoint", z.LIONS, [call("get_animals")], "Ada and Bo"),
        case(
            "get-data-and-a-lucky-guess",
            z.YOUNG_OTTER,
            chain(),
            "Edda",
            "tool_selection/stopped_early",
        ),
        case(
            "no-call-and-a-lucky-guess", z.LIONS, [], "Ada and Bo", "tool_selection/stopped_early"
        ),
        case(
            "a-guess-looked-up",
            z.HEAVIEST,
            chain(where("name", "Finn"), z.NAME),
            "Finn",
            "argument_values/wrong_column",
        ),
        case(
            "a-guess-echoed",
            z.HEAVIEST,
            chain(call("select_unique_values", unique_array=["Finn"])),
            "Finn",
            "tool_selection/wrong_tool",
        ),
        case("golds-empty-result", NO_BEARS, NO_BEARS.gold.calls, "None."),
        case(
            "related-empty-result", NO_BEARS, [call("get_ages_by_species", species="bear")], "None."
        ),
        case(
            "unrelated-empty-result",
            NO_BEARS,
            [call("get_animals_by_species", species="yak")],
            "None.",
            "argument_values/wrong_entity",
        ),
        case(
            "an-error-is-not-an-empty-result",
            NO_BEARS,
            [call("get_animals_by_species")],
            "None.",
            "argument_names/missing_argument",
        ),
    ],
)
def test_handles_and_supersets(zoo, quiz, calls, answer, expected):
    assert summary(play(zoo, quiz, calls, answer)) == expected


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        case(
            "golds-values-on-golds-table",
            z.OTTER_COUNT,
            [call("get_headcount", species="otter")],
            "5",
        ),
        case("value-written-into-the-tool", z.OTTER_COUNT, [call("get_otter_count")], "5"),
        case(
            "value-from-a-call-that-fed-it",
            PEN_COUNT,
            [PEN_COUNT.gold.calls[0], call("get_animals_by_pen", pen_id=12)],
            "3",
        ),
        case(
            "unrelated-query",
            z.OTTER_COUNT,
            [call("get_shop_staff", name="Kiosk")],
            "5",
            COINCIDENCE,
        ),
        case(
            "golds-table-but-other-values",
            z.OTTER_COUNT,
            [call("get_age_by_animal", name="Dax")],
            "5",
            COINCIDENCE,
        ),
        case(
            "golds-values-but-another-table",
            z.OTTER_COUNT,
            [call("get_toy_stock", species="otter")],
            "5",
            COINCIDENCE,
        ),
        case(
            "values-used-off-the-route",
            z.OTTER_COUNT,
            [call("get_toy_stock", species="otter"), call("get_age_by_animal", name="Dax")],
            "5",
            COINCIDENCE,
        ),
        case(
            "gold-has-no-values",
            YOUNGEST,
            [call("get_count_by_species", species="lion")],
            "2",
            COINCIDENCE,
        ),
        case(
            "another-filter-as-many-rows",
            z.COUNTED,
            chain(where("age", 3, "greater_than"), aggregate("count")),
            "5",
            COINCIDENCE,
        ),
        case(
            "another-filter-the-same-rows",
            z.COUNTED,
            chain(where("kg", 100, "less_than"), aggregate("count")),
            "5",
        ),
        case("operands-from-nowhere", z.RATIO, chain(z.RATIO.gold.calls[-1]), "2.5", COINCIDENCE),
        case(
            "one-operand-from-nowhere",
            z.RATIO,
            chain(*z.COUNT_BOTH[:2], z.RATIO.gold.calls[-1]),
            "2.5",
            COINCIDENCE,
        ),
        case(
            "coincidence-and-a-wrong-answer",
            z.OTTER_COUNT,
            [call("get_shop_staff", name="Kiosk")],
            "6",
            "tool_selection/wrong_tool",
        ),
    ],
)
def test_lone_numbers(zoo, quiz, calls, answer, expected):
    assert summary(play(zoo, quiz, calls, answer)) == expected
