"""When the judge is asked, and what its rulings change."""

import pytest

from evaluator.judge import JudgeError, Ruling
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, summary

STORY = quiz(
    "Why is the lagoon closed?",
    [z.search("lagoon", "hours")],
    "The filter pumps are being replaced before the summer season",
)
PARAPHRASE = "Workers are swapping out the pumps that clean its water ahead of summer."
UNRELATED = [call("get_shop_staff", name="Kiosk")]
ONLY_ANSWER = quiz("How many more otters than lions are there?", [], 3)


class Scripted:
    """Gives the rulings that it was handed, and fails the test if asked for another."""

    def __init__(self, **rulings):
        self.rulings, self.asked = rulings, {}

    def __getattr__(self, question):
        def rule(**fields):
            self.asked[question] = fields
            if self.rulings[question] is None:
                raise JudgeError("rate limited")
            return Ruling(self.rulings[question], "so it says")

        return rule


def case(name, quiz, calls, answer, expected, **rulings):
    return pytest.param(quiz, calls, answer, expected, rulings, id=name)


@pytest.mark.parametrize(
    ("quiz", "calls", "answer", "expected", "rulings"),
    [
        case("rules-pass-it", z.KEEPER, z.KEEPER.gold.calls, "Imani", "pass"),
        case("rules-fail-it", z.OTTER_COUNT, UNRELATED, "6", "tool_selection/wrong_tool"),
        case("nothing-to-show-it", z.OTTER_COUNT, [], "5", "tool_selection/stopped_early"),
        case("correct", STORY, STORY.gold.calls, PARAPHRASE, "pass", correct=True),
        case(
            "incorrect",
            STORY,
            STORY.gold.calls,
            PARAPHRASE,
            "final_response/wrong_answer",
            correct=False,
        ),
        case(
            "failure-is-no-zero",
            STORY,
            STORY.gold.calls,
            PARAPHRASE,
            "undecided/judge_failed",
            correct=None,
        ),
        case(
            "equivalent", z.OTTER_COUNT, UNRELATED, "5", "pass", same_evidence=True, grounded=True
        ),
        case(
            "not-equivalent",
            z.OTTER_COUNT,
            UNRELATED,
            "5",
            "tool_selection/wrong_tool",
            same_evidence=False,
        ),
        case(
            "not-grounded",
            z.OTTER_COUNT,
            UNRELATED,
            "5",
            "tool_selection/wrong_tool",
            same_evidence=True,
            grounded=False,
        ),
        case(
            "fails-on-evidence",
            z.OTTER_COUNT,
            UNRELATED,
            "5",
            "undecided/judge_failed",
            same_evidence=None,
        ),
        case("derived", ONLY_ANSWER, [call("get_animals")], "3", "pass", grounded=True),
        case(
            "made-up",
            ONLY_ANSWER,
            UNRELATED,
            "3",
            "final_response/ungrounded_answer",
            grounded=False,
        ),
    ],
)
def test_the_judge_rules_on_what_is_left_open(zoo, quiz, calls, answer, expected, rulings):
    judge = Scripted(**rulings)
    outcome = play(zoo, quiz, calls, answer, judge)
    assert (summary(outcome), judge.asked.keys()) == (expected, rulings.keys())
    assert outcome.judged == any(ruling is not None for ruling in rulings.values())


def test_without_a_judge_such_an_answer_is_undecided(zoo):
    assert summary(play(zoo, STORY, STORY.gold.calls, PARAPHRASE)) == "undecided/needs_judge"


def test_the_judge_is_shown_the_table_behind_a_handle(zoo):
    judge = Scripted(same_evidence=False)
    play(zoo, z.ALL_OTTERS, chain(z.where("kg", 1, "greater_than"), z.NAME), z.OTTER_NAMES, judge)
    asked = judge.asked["same_evidence"]
    assert asked["gold_responses"][-1]["response"]["rows"] == [[name] for name in z.OTTER_NAMES]
    assert len(asked["responses"][-1]["response"]["rows"]) == len(z.ANIMALS)


@pytest.mark.parametrize(
    ("answer", "holds", "expected", "read_as"),
    [
        ("Imani has never kept Ada.", False, "final_response/wrong_answer", "judge"),
        ("Ada is kept by Imani.", True, "pass", "judge"),
        ("Ada is kept by Imani.\nANSWER: Imani", None, "pass", "value"),
    ],
)
def test_a_second_reading_is_for_prose_that_passed(zoo, answer, holds, expected, read_as):
    attempt = z.record(zoo, z.KEEPER, z.KEEPER.gold.calls, answer)
    outcome = evaluate(attempt, zoo, Scripted(correct=holds), judge_all=True)
    assert (summary(outcome), outcome.answer_read_as) == (expected, read_as)


@pytest.mark.parametrize(
    ("judge", "expected"),
    [
        (None, "undecided/needs_judge"),
        (Scripted(refuses=True), "pass"),
        (Scripted(refuses=False), "final_response/ungrounded_answer"),
    ],
)
def test_the_judge_reads_a_doubtful_refusal(zoo, judge, expected):
    assert summary(play(zoo, z.UNANSWERABLE, [], "That is beyond me.", judge)) == expected
