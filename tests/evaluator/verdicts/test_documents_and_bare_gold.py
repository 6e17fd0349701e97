"""Evidence in passages, and for gold that has an answer but no calls."""

import pytest

from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import (
    call,
    chain,
    play,
    quiz,
    search,
    summary,
)

COINCIDENCE = "undecided/possible_coincidence"


def case(name, quiz, calls, answer, expected="pass"):
    return pytest.param(quiz, calls, answer, expected, id=name)


MISSED = "argument_values/retrieval_missed"
BY_PASSAGE = quiz("Where is Imani from?", [search("NONE", "imani")], "Kenya")
BY_VALUE = quiz("Where was Imani born?", [search("Imani", "hours", supplies="Mombasa")], "Mombasa")
BARE = call("retriever_clapnq_zoo", query="NONE")
BARE_LAST = quiz("Where was the keeper of Ada born?", [z.KEEPER_OF_ADA, BARE], "Mombasa")
BARE_FIRST = quiz("What does the mascot weigh?", [BARE, z.MASCOT_WEIGHT.gold.calls[1]], 320)
UNKNOWABLE = quiz("Where is Imani from?", [BARE], "Kenya")


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        case(
            "golds-passage-among-others",
            BY_PASSAGE,
            [search("her home", "hours", "imani", "jonas")],
            "Kenya",
        ),
        case("another-passage-with-the-value", BY_VALUE, [search("born", "imani")], "Mombasa"),
        case("neither", BY_VALUE, [search("born", "jonas")], "Mombasa", MISSED),
        case("published-last-step", BARE_LAST, [search("keeper", "imani")], "Mombasa"),
        case(
            "published-last-step-missed",
            BARE_LAST,
            [z.KEEPER_OF_ADA, search("Imani", "hours")],
            z.REFUSAL,
            MISSED,
        ),
        case("published-first-step", BARE_FIRST, z.MASCOT_WEIGHT.gold.calls, "320"),
        case("published-first-step-missed", BARE_FIRST, [search("mascot", "hours")], "12", MISSED),
        case(
            "published-first-step-found",
            BARE_FIRST,
            [z.MASCOT],
            "12",
            "tool_selection/stopped_early",
        ),
        case(
            "nothing-to-hold-a-search-against",
            UNKNOWABLE,
            [search("Imani", "imani")],
            "Kenya",
            COINCIDENCE,
        ),
        case(
            "prose-that-names-a-database-value",
            z.KEEPER,
            [search("Ada", "imani")],
            "Imani",
            COINCIDENCE,
        ),
    ],
)
def test_document_steps(zoo, quiz, calls, answer, expected):
    assert summary(play(zoo, quiz, calls, answer)) == expected


ONLY_NAMES = quiz("Which animals are lions?", [], ["Ada", "Bo"])
ONLY_COUNT = quiz("How many otters are there?", [], 5)
ONLY_PLACE = quiz("Where was Imani born?", [], "Mombasa")
ONLY_CHAIN = quiz("Which animal comes first?", [], "Ada", universe="slot")
UNGROUNDED = "final_response/ungrounded_answer"


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected"),
    [
        case("a-response-holds-it", ONLY_NAMES, [call("get_animals")], "Ada and Bo"),
        case("a-passage-holds-it", ONLY_PLACE, [search("Imani", "imani")], "Mombasa"),
        case(
            "a-list-of-that-length",
            ONLY_COUNT,
            [call("get_animals_by_species", species="otter")],
            "5",
        ),
        case(
            "no-response-holds-it", ONLY_NAMES, [call("get_youngest_age")], "Ada and Bo", UNGROUNDED
        ),
        case(
            "a-figure-before-rounding",
            quiz("Otters to a lion?", [], 1.7),
            [call("get_ratio")],
            "1.7",
        ),
        case("get-data-alone", ONLY_CHAIN, chain(), "Ada", UNGROUNDED),
        case(
            "any-calls-and-a-wrong-answer",
            ONLY_COUNT,
            [call("get_otter_count")],
            "6",
            "final_response/wrong_answer",
        ),
        case(
            "never-a-tool-stage",
            ONLY_COUNT,
            [call("no_such_tool")],
            "6",
            "final_response/wrong_answer",
        ),
    ],
)
def test_gold_with_an_answer_and_no_calls(zoo, quiz, calls, answer, expected):
    assert summary(play(zoo, quiz, calls, answer)) == expected
