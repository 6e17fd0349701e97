"""The one finding that a report leads with."""

import pytest

from evaluator.causes import Cause
from evaluator.outcome import Break
from tests.evaluator.pipeline.trains import vakra_eval
from tests.evaluator.report.made_up import HOSTILE, outcome, save, summary_of
from tests.evaluator.report.reader import page_of
from vakra_common.repairs import RepairOf


def failing(cause, count, start=0, **fields):
    ending = Cause[cause].value.stage or "unfinished"
    return [
        outcome(f"{cause}-{n}", ending, first_break=Break(cause=cause, step=1), **fields)
        for n in range(start, start + count)
    ]


def passing(count):
    return [outcome(f"pass-{n}") for n in range(count)]


def repairs(failures, repaired, control=None):
    def played(failure, ending, is_control):
        of = RepairOf("one", failure.episode_id, failure.stage, (1,), is_control)
        return outcome(failure.task_id, ending, repair_of=of)

    pairs = ((played(f, repaired, False), played(f, control or f.stage, True)) for f in failures)
    return [each for pair in pairs for each in pair]


def lead(outcomes):
    [run] = summary_of(outcomes).runs
    return run.fix_first, run.fix_first_note


def test_the_commonest_cause_leads_with_its_plainest_example():
    chains, single = failing("wrong_type", 11, hops=3), failing("wrong_type", 1, 11, hops=1)

    fix, note = lead([*failing("wrong_tool", 2), *chains, *single, *passing(4)])

    assert (fix.stage, fix.cause, fix.episodes, note) == ("argument_values", "wrong_type", 12, None)
    assert fix.advice == Cause.wrong_type.value.advice
    assert fix.example.episode_id == single[0].episode_id


def test_a_task_that_is_played_often_weighs_no_more():
    repeated = [each for _ in range(9) for each in failing("wrong_tool", 2)]

    fix, _ = lead([*repeated, *failing("wrong_type", 4)])

    assert fix.cause == "wrong_type"


def test_a_close_second_is_named():
    fix, note = lead([*failing("wrong_tool", 6), *failing("wrong_type", 5)])

    assert fix.cause == "wrong_tool"
    assert note == "Next comes wrong_type (5 episodes), and the gap is within noise."


@pytest.mark.parametrize(
    ("outcomes", "why"),
    [
        (passing(50), "No episode failed."),
        (failing("wrong_tool", 4) + passing(50), "Too few episodes to tell."),
        (failing("wrong_tool", 1) + failing("wrong_type", 2) + failing("crashed", 2), "Too few"),
        ([each for _ in range(9) for each in failing("wrong_tool", 1)], "Too few episodes"),
        (
            [outcome(str(n), "policy", first_break=Break(cause="labelled")) for n in range(9)],
            "known",
        ),
    ],
)
def test_with_no_finding_it_says_why(outcomes, why):
    fix, note = lead(outcomes)

    assert fix is None
    assert why in note


def test_crashes_lead_when_they_outweigh_every_repair():
    tools = failing("wrong_tool", 4)

    fix, _ = lead([*failing("crashed", 9), *tools, *repairs(tools, "pass")])

    assert (fix.stage, fix.cause, fix.rests_on) == (None, "crashed", "counts")


def test_within_the_best_stage_the_cause_that_gains_most_leads():
    hiding, plain = failing("wrong_tool", 12), failing("look_alike_tool", 8)
    played = repairs(hiding, "final_response") + repairs(plain, "pass")

    fix, note = lead([*hiding, *plain, *played])

    assert (fix.cause, fix.episodes, fix.rests_on, note) == ("look_alike_tool", 8, "repair", None)


def test_wrong_answers_lead_when_repair_shows_that_the_rest_gains_less():
    tools = failing("wrong_tool", 12)

    fix, _ = lead([*tools, *failing("wrong_answer", 6), *repairs(tools, "final_response")])

    assert (fix.cause, fix.rests_on) == ("wrong_answer", "repair")


def test_a_stage_that_was_not_repaired_is_not_passed_over():
    few = failing("wrong_type", 3)

    fix, note = lead([*failing("wrong_tool", 12), *few, *repairs(few, "pass")])

    assert (fix.cause, fix.rests_on) == ("wrong_tool", "counts")
    assert "no failure at tool_selection was repaired" in note


def test_the_terminal_leads_with_it(tmp_path):
    tools, types = failing("wrong_tool", 12), failing("wrong_type", 8)
    played = repairs(tools, "argument_names") + repairs(types, "pass")

    def printed(outcomes):
        return " ".join(vakra_eval(save(tmp_path / "r.json", outcomes)).out.split())

    counted, repaired, few = printed(tools), printed(tools + types + played), printed(tools[:2])

    assert counted.index("Fix first: wrong tool (12 episodes") < counted.index("Where episodes")
    assert f"Change {Cause.wrong_tool.value.advice}" in counted
    assert "Example wrong_tool-0: The reason for wrong_tool-0." in counted
    assert "Fix first: wrong type (8 episodes, at argument_values)" in repaired
    assert "Mending argument_values is worth 40.0 points of accuracy (95% interval" in repaired
    assert "Broke next: argument_names 12." in repaired
    assert "Fix first: Too few episodes to tell." in few


@pytest.mark.browser
def test_the_page_leads_with_it_and_links_to_its_episodes(visit, tmp_path):
    tools, types = failing("wrong_tool", 12), failing("wrong_type", 8, question=HOSTILE)
    played = repairs(tools, "argument_names") + repairs(types, "pass")
    reader = visit(page_of(tmp_path, tools + types + played))

    assert "Wrong type, at argument values" in reader.text(".lead")
    assert "worth 40.0 points" in reader.text(".lead")
    assert "Broke next: argument_names 12." in reader.text(".stages")
    assert len(reader.listed) == 20
    assert sorted(reader.click("See 8 episodes").listed) == [each.task_id for each in types]
    assert types[0].episode_id in reader.click("<img src=x").reload().text(".facts")
