"""Calls that are in the messages, but that never reached the server."""

import json
from dataclasses import replace

import pytest

from domains.model import Call
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, chain, play, quiz, record, summary
from vakra_common.tool_calls import function_name

LION, LIONS = z.LIONS.gold.calls[0], "Ada and Bo"
PEN, KEEPER = z.PEN_OF_ADA, z.KEEPER_OF_PEN
INVENTED, MISNAMED = call("list_lions"), call(LION.name, kind="lion")
SHELL = call("Bash", command="ls")
TWO_CALLS = "rules:\n  - max_calls: 2"


def asks(*calls, prefix=""):
    """One reply of the model, with its calls in parallel."""
    functions = [
        {
            "name": prefix + made.name,
            "arguments": made.arguments
            if isinstance(made.arguments, str)
            else json.dumps(made.arguments),
        }
        for made in calls
    ]
    tool_calls = [{"id": "1", "type": "function", "function": f} for f in functions]
    return {"role": "assistant", "content": None, "tool_calls": tool_calls}


def both_ways(domain, task, calls, held, answer, **fields):
    """The outcome had every call arrived, and with those at the indexes `held` kept back."""
    whole = record(domain, task, calls, answer, **fields)
    messages = [asks(Call(name=c.tool, arguments=c.arguments)) for c in whole.recorded]
    arrived = tuple(c for index, c in enumerate(whole.recorded) if index not in held)
    return evaluate(whole, domain), evaluate(
        replace(whole, recorded=arrived, messages=messages), domain
    )


def held_back(outcome):
    return [n for n, shown in enumerate(outcome.agent_calls) if shown.error == "held_back"]


@pytest.mark.parametrize("answer", [z.REFUSAL, None])
@pytest.mark.parametrize(
    ("task", "calls", "held", "expected"),
    [
        pytest.param(z.LIONS, [INVENTED], [0], "tool_selection/invented_tool", id="tool"),
        pytest.param(
            z.LIONS,
            [call(LION.name.upper(), species="lion")],
            [0],
            "tool_selection/invented_tool",
            id="letter-case",
        ),
        pytest.param(z.LIONS, [MISNAMED], [0], "argument_names/invented_argument", id="argument"),
        pytest.param(
            z.LIONS, [call(LION.name)], [0], "argument_names/missing_argument", id="missing"
        ),
        pytest.param(
            z.LIONS,
            [Call(name=LION.name, arguments='{"species": ')],
            [0],
            "argument_names/malformed_arguments",
            id="not-json",
        ),
        pytest.param(
            z.KEEPER,
            [PEN, call(KEEPER.name, pen_id="11")],
            [1],
            "argument_values/wrong_type",
            id="type",
        ),
        pytest.param(
            z.LIONS,
            [MISNAMED, call(LION.name, species="yak"), MISNAMED],
            [0, 2],
            "argument_values/wrong_entity",
            id="a-better-try-arrived",
        ),
        pytest.param(
            z.LIONS,
            [SHELL, call("get_animals_by_pen", pen_id=12), call("transfer_to_writer")],
            [0, 2],
            "tool_selection/look_alike_tool",
            id="a-frameworks-own-tools",
        ),
        pytest.param(
            z.YOUNG_OTTER,
            chain(z.OTTERS, z.where("pen_id", 12, "is")),
            [2],
            "argument_values/wrong_option",
            id="option-in-a-chain",
        ),
        pytest.param(
            z.COUNTED,
            chain(z.OTTERS, call("count_rows")),
            [2],
            "tool_selection/invented_tool",
            id="after-a-preview",
        ),
        pytest.param(
            z.LIONS.under(z.NO_DOCUMENTS),
            [LION, call("query_zoo", text="lions")],
            [1],
            "policy/forbidden_call",
            id="forbidden",
        ),
        pytest.param(
            z.LIONS.under(TWO_CALLS),
            [MISNAMED, MISNAMED, LION],
            [0, 1],
            "policy/forbidden_call",
            id="too-many",
        ),
    ],
)
def test_a_mistake_is_attributed_as_if_it_had_arrived(zoo, task, calls, held, expected, answer):
    status = "success" if answer else "error"
    arrived, kept_back = both_ways(zoo, task, calls, held, answer, status=status)
    assert summary(kept_back) == summary(arrived) == expected
    assert (kept_back.first_break, kept_back.funnel) == (arrived.first_break, arrived.funnel)
    assert held_back(kept_back) == held
    is_blamed = kept_back.first_break.call - 1 in held
    assert ("never reached the server" in kept_back.reason) == is_blamed


def test_an_extra_argument_that_the_published_server_would_have_ignored(published_zoo):
    messages = [asks(call(LION.name, species="lion", limit=5))]
    outcome = play(published_zoo, z.LIONS, [], z.REFUSAL, messages=messages)
    assert summary(outcome) == "argument_names/invented_argument"


@pytest.mark.parametrize(
    ("task", "calls", "held", "answer"),
    [
        pytest.param(z.LIONS, [MISNAMED, LION], [0], LIONS, id="repaired"),
        pytest.param(z.LIONS.under(TWO_CALLS), [SHELL, SHELL, LION], [0, 1], LIONS, id="limit"),
        pytest.param(z.LIONS.under(TWO_CALLS), [LION] * 3, [1, 2], LIONS, id="sent-again"),
        pytest.param(z.COUNTED, [*chain(z.OTTERS), SHELL], [2], "5", id="after-a-preview"),
        pytest.param(z.UNANSWERABLE, [SHELL], [0], z.REFUSAL, id="refusal"),
    ],
)
def test_a_pass_stays_a_pass(zoo, task, calls, held, answer):
    _, outcome = both_ways(zoo, task, calls, held, answer)
    assert (summary(outcome), held_back(outcome)) == ("pass", held)


def test_handles_keep_their_numbers(zoo):
    attempt = record(zoo, z.YOUNG_OTTER, z.YOUNG_OTTER.gold.calls, "Edda")
    opening, *rest = (Call(name=c.tool, arguments=c.arguments) for c in attempt.recorded)
    lions = call("filter_data", **{**rest[0].arguments, "value": "lion"})
    messages = [asks(lions), *map(asks, rest)]  # a harness made the first call itself
    outcome = evaluate(replace(attempt, messages=messages), zoo)
    assert (summary(outcome), held_back(outcome)) == ("pass", [1])
    assert outcome.agent_calls[0].tool == opening.name


@pytest.mark.parametrize(
    ("task", "arrived", "lost", "expected"),
    [
        pytest.param(z.KEEPER, [PEN], KEEPER, "undecided/tool_failed", id="golds-call"),
        pytest.param(z.KEEPER, [], z.KEEPER_OF_ADA, "undecided/tool_failed", id="another-route"),
        pytest.param(
            z.KEEPER,
            [call(PEN.name, name="Gus")],
            z.KEEPER_OF_ADA,
            "undecided/tool_failed",
            id="a-repair",
        ),
        pytest.param(
            z.KEEPER,
            [call(PEN.name, name="Gus")],
            call("get_shop_staff", name="Cafe"),
            "argument_values/wrong_entity",
            id="beside-the-point",
        ),
        pytest.param(
            quiz("Who keeps Ada?", [], "Imani"),
            [],
            z.KEEPER_OF_ADA,
            "undecided/tool_failed",
            id="gold-without-steps",
        ),
        pytest.param(
            z.KEEPER.under(z.NO_DOCUMENTS),
            [],
            call("query_zoo", question="Ada"),
            "policy/forbidden_call",
            id="forbidden",
        ),
    ],
)
@pytest.mark.parametrize("answer", ["Imani", z.REFUSAL])
def test_a_well_formed_call_gives_neither_evidence_nor_blame(
    zoo, task, arrived, lost, expected, answer
):
    result = {"role": "tool", "tool_call_id": "1", "content": '{"result": "Imani"}'}
    messages = [*map(asks, arrived), asks(lost), result]
    outcome = play(zoo, task, arrived, answer, messages=messages)
    assert (summary(outcome), held_back(outcome)) == (expected, [len(arrived)])


LONG = "get " + "very " * 20 + "long"
SEARCH = z.search("lions", "imani")


@pytest.mark.parametrize(
    ("asked", "arrived"),
    [
        pytest.param([call(KEEPER.name, pen_id="11")], [KEEPER], id="coerced"),
        pytest.param([call(KEEPER.name, pen_id=11, x=1, y=None)], [KEEPER], id="dropped"),
        pytest.param(
            [SEARCH],
            [SEARCH.model_copy(update={"arguments": {"question": "lions", "n_results": 10}})],
            id="default-filled-in",
        ),
        pytest.param([Call(name=KEEPER.name, arguments="{pen_id: 11")], [KEEPER], id="repaired"),
        pytest.param([PEN, KEEPER, LION, PEN], [LION, PEN, PEN, KEEPER], id="any-order"),
        pytest.param([KEEPER], [PEN, KEEPER, LION], id="not-in-the-messages"),
        pytest.param(
            [call(LION.name)], [Call(name=LION.name, arguments="{oops")], id="sent-as-raw-text"
        ),
        pytest.param([call(function_name(LONG))], [call(LONG)], id="renamed"),
        pytest.param([call("get_keeper_4f2a", pen_id=11)], [KEEPER], id="shortened"),
        pytest.param([call("start_task")], [call("start_task (not offered)")], id="not-offered"),
        pytest.param(
            [call("call_tool", name=PEN.name, arguments=PEN.arguments)], [PEN], id="wrapped"
        ),
        pytest.param([call("call_tool", name="get_animals")], [call("get_animals")], id="bare"),
        pytest.param(
            [call("list_tasks"), call("find_tools", query="x"), call("submit_answer")],
            [],
            id="control",
        ),
        pytest.param(
            [INVENTED, call("submit_answer"), call("start_task"), PEN], [PEN], id="an-earlier-task"
        ),
        pytest.param([PEN, call("final_result", response="Jonas")], [PEN], id="the-answer"),
    ],
)
@pytest.mark.parametrize("prefix", ["", "mcp__vakra__"])
def test_no_phantom_call(zoo, asked, arrived, prefix):
    outcome = play(zoo, z.KEEPER, arrived, "Jonas", messages=[asks(*asked, prefix=prefix)])
    assert [shown.tool for shown in outcome.agent_calls] == [made.name for made in arrived]


@pytest.mark.parametrize("prefix", ["", "mcp__vakra__", "zoo_", "zoo."])
def test_the_try_that_did_not_arrive_is_told_from_the_one_that_was_tidied(zoo, prefix):
    asked = [call(KEEPER.name, pen_id="12"), call(KEEPER.name, pen=11), PEN]
    arrived = [call(KEEPER.name, pen_id=12), PEN]
    outcome = play(zoo, z.KEEPER, arrived, "Jonas", messages=[asks(*asked, prefix=prefix)])
    assert held_back(outcome) == [1]
    assert (outcome.agent_calls[1].tool, outcome.agent_calls[1].arguments) == (
        KEEPER.name,
        {"pen": 11},
    )


def test_of_equal_tries_the_first_well_formed_one_arrived(zoo):
    as_text, as_number = call(KEEPER.name, pen_id="12"), call(KEEPER.name, pen_id=12)
    messages = [asks(made) for made in (PEN, as_text, as_number, INVENTED, PEN)]
    arrived = [PEN, call(KEEPER.name, pen_id=12.0)]
    assert held_back(play(zoo, z.KEEPER, arrived, "Jonas", messages=messages)) == [1, 3, 4]


FUNCTION = {"name": MISNAMED.name, "arguments": MISNAMED.arguments}


@pytest.mark.parametrize(
    "message",
    [
        pytest.param({"role": "assistant", "tool_calls": [{"function": FUNCTION}]}, id="object"),
        pytest.param({"role": "assistant", "function_call": FUNCTION}, id="older"),
        pytest.param({"type": "function_call", **FUNCTION}, id="responses-api"),
        pytest.param(asks(MISNAMED, prefix="mcp__vakra__"), id="prefixed"),
        pytest.param(asks(call("call_tool", **FUNCTION), prefix="zoo_"), id="wrapped"),
    ],
)
def test_ways_to_write_a_call(zoo, message):
    outcome = play(zoo, z.LIONS, [], z.REFUSAL, messages=[message])
    assert summary(outcome) == "argument_names/invented_argument"


def test_a_worked_example_before_the_question_is_not_the_agents(zoo):
    question = {"role": "user", "content": [{"type": "text", "text": z.LIONS.task.question}]}
    messages = [{"role": "user", "content": "Who keeps Ada?"}, asks(PEN), question, asks(INVENTED)]
    outcome = play(zoo, z.LIONS, [], z.REFUSAL, messages=messages)
    assert [shown.tool for shown in outcome.agent_calls] == [INVENTED.name]


ODD = [None, 7, "", "\ud800", [], {}, [None, [1]], {"name": []}, float("nan"), "[" * 5_000]
ODD += [json.loads('{"name":' * 300 + "1" + "}" * 300), {"species": "[" * 900 + "]" * 900}]
ODD += [{"pen_id": "[" * 900 + "]" * 900}, {"pen_id": "9" * 5_000}, {"pen_id": 10**400}]


@pytest.mark.parametrize("odd", ODD, ids=range(len(ODD)))
def test_messages_of_any_shape(zoo, odd):
    functions = [odd, {"name": odd}]
    functions += [{"name": name, "arguments": odd} for name in (KEEPER.name, "call_tool", "x")]
    functions += [{"name": "call_tool", "arguments": {"name": KEEPER.name, "arguments": odd}}]
    messages = [
        odd,
        {"role": odd, "type": odd},
        {"role": "user", "content": odd},
        {"role": "assistant", "tool_calls": odd, "function_call": odd},
        {"role": "assistant", "tool_calls": [odd, *({"function": f} for f in functions)]},
    ]
    assert summary(play(zoo, z.LIONS, [LION], LIONS, messages=messages)) == "pass"
    assert play(zoo, z.KEEPER, [PEN], "Jonas", messages=messages).verdict == "fail"


def test_without_messages_the_reason_says_what_they_would_show(zoo):
    reply = {"role": "assistant", "content": LIONS}
    assert "send messages" in play(zoo, z.LIONS, [], LIONS).reason
    assert "send messages" in play(zoo, z.KEEPER, [PEN], "Imani").reason
    assert "messages" not in play(zoo, z.LIONS, [], LIONS, messages=[reply]).reason
    assert "messages" not in evaluate(z.claim(zoo, z.LIONS, [], LIONS), zoo).reason
