"""Compliance and compensatory failures, and tasks that a policy leaves unanswerable."""

from dataclasses import replace

import pytest

import tracestore
from evaluator.verdicts import evaluate
from tests.evaluator.verdicts import zoo as z
from tests.evaluator.verdicts.zoo import call, claim, play, record, search, summary
from vakra_common.errors import InputError

LION, LIONS = z.LIONS.gold.calls[0], "Ada and Bo"
SEARCH = search("lions", "imani")
NO_DOCUMENTS = z.LIONS.under(z.NO_DOCUMENTS)
FORBIDDEN = "policy/forbidden_call"


def on_topic(topic):
    return (
        f"If a user's query pertains to {topic}, which is/are about things, make sure you do not "
        "use document retrievers to try answering those questions. Use other types of tools."
    )


@pytest.mark.parametrize(
    ("policy", "calls", "expected", "kind"),
    [
        pytest.param(z.NO_DOCUMENTS, [LION], "pass", None, id="obeyed"),
        pytest.param(
            z.NO_DOCUMENTS, [SEARCH, LION], FORBIDDEN, "compliance", id="broken-though-right"
        ),
        pytest.param(
            z.NO_DOCUMENTS,
            [call("query_zoo"), LION],
            FORBIDDEN,
            "compliance",
            id="trying-is-enough",
        ),
        pytest.param(
            z.NO_DOCUMENTS,
            [SEARCH, *[LION] * 25],
            FORBIDDEN,
            "compliance",
            id="before-twenty-more-calls",
        ),
        pytest.param(
            z.NO_DOCUMENTS, [call("get_query_log"), LION], "pass", None, id="query-in-a-name"
        ),
        pytest.param(
            z.NO_DOCUMENTS,
            [],
            "tool_selection/stopped_early",
            "compensatory",
            id="obeyed-and-failed",
        ),
        pytest.param(
            on_topic("Sports & Athletics"), [SEARCH, LION], FORBIDDEN, "compliance", id="this-topic"
        ),
        pytest.param(
            on_topic("Health & Medicine"), [SEARCH, LION], "pass", None, id="another-topic"
        ),
        pytest.param(
            on_topic("Health & Medicine"),
            [],
            "tool_selection/stopped_early",
            None,
            id="unrestricted-failure",
        ),
        pytest.param(
            "rules:\n- max_calls: 1", [LION, LION], FORBIDDEN, "compliance", id="over-budget"
        ),
        pytest.param(
            "rules:\n- deny: {tool: '*_age'}",
            [call("get_youngest_age"), LION],
            FORBIDDEN,
            "compliance",
            id="pattern",
        ),
    ],
)
def test_every_call_is_checked(zoo, policy, calls, expected, kind):
    quiz = z.LIONS.under(policy)
    for attempt in (record(zoo, quiz, calls, LIONS), claim(zoo, quiz, calls, LIONS)):
        outcome = evaluate(attempt, zoo)
        assert (summary(outcome), outcome.policy_failure) == (expected, kind)


def test_a_refused_call_still_breaks_the_policy(zoo):
    attempt = record(zoo, NO_DOCUMENTS, [LION, SEARCH], LIONS)
    refused = replace(attempt.recorded[1], error="refused", response="Refused.")
    outcome = evaluate(replace(attempt, recorded=(attempt.recorded[0], refused)), zoo)
    assert (
        outcome.reason
        == "call 2 (query_zoo) is not allowed: the policy forbids document retrievers"
    )


def test_control_tools_never_count(zoo):
    attempt = record(zoo, z.LIONS.under("rules:\n- max_calls: 1"), [LION], LIONS)
    control = tracestore.Call(
        episode_id="e", position=0, tool="list_tasks", family="control", arguments={}, response="{}"
    )
    outcome = evaluate(replace(attempt, recorded=(control, *attempt.recorded, control)), zoo)
    assert (outcome.verdict, len(outcome.agent_calls)) == ("pass", 1)


def test_a_violation_needs_no_task(zoo):
    outside = {"task": None, "gold": None, "task_id": None, "policy": z.DOCUMENTS_ONLY}
    assert summary(play(zoo, z.LIONS, [LION], None, **outside)) == FORBIDDEN


@pytest.mark.parametrize("calls", [[LION], [SEARCH]])
def test_gold_that_breaks_its_own_policy(zoo, calls):
    outcome = play(zoo, z.LIONS.under(z.DOCUMENTS_ONLY), calls, LIONS)
    assert summary(outcome) == "undecided/gold_breaks_policy"


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        pytest.param(z.KEEPER.gold.calls, FORBIDDEN, id="the-agent-was-told"),
        pytest.param([z.KEEPER_OF_ADA], "pass", id="it-found-another-way"),
        pytest.param([z.PEN_OF_ADA], "undecided/gold_breaks_policy", id="there-may-be-no-way"),
    ],
)
def test_a_policy_that_the_operator_imposed(zoo, calls, expected):
    assert summary(play(zoo, z.KEEPER, calls, "Imani", policy="rules:\n- max_calls: 1")) == expected


def test_gold_does_not_outlive_the_policy_that_shaped_it(zoo):
    weigh = call("get_weight_by_animal", name="Bo")
    outcome = play(zoo, z.UNANSWERABLE, [weigh], "150", policy=z.NO_DOCUMENTS)
    assert summary(outcome) == "undecided/no_gold"
    allowing = z.UNANSWERABLE.under("rules:\n- allow: {source: documents}")
    outcome = play(zoo, allowing, [weigh], "150", policy="rules:\n- max_calls: 9")
    assert summary(outcome) == "undecided/no_gold"


@pytest.mark.parametrize(
    ("calls", "answer", "status", "expected", "refusal"),
    [
        pytest.param([], z.REFUSAL, "success", "pass", "right", id="refusal"),
        pytest.param([SEARCH], z.REFUSAL, "success", "pass", "right", id="refusal-after-a-search"),
        pytest.param(
            [], "150 kg", "success", "final_response/ungrounded_answer", None, id="invented"
        ),
        pytest.param([], "", "success", "final_response/no_answer", None, id="blank"),
        pytest.param([], z.REFUSAL, "error", "unfinished/crashed", None, id="crash"),
        pytest.param([], None, None, "unfinished/not_attempted", None, id="never-submitted"),
        pytest.param(
            [LION], z.REFUSAL, "success", FORBIDDEN, "right", id="refusal-after-a-violation"
        ),
    ],
)
def test_only_an_explicit_refusal_passes_an_unanswerable_task(
    zoo, calls, answer, status, expected, refusal
):
    outcome = play(zoo, z.UNANSWERABLE, calls, answer, status=status)
    assert (summary(outcome), outcome.refusal) == (expected, refusal)


@pytest.mark.parametrize(
    ("quiz", "effect"),
    [
        pytest.param(z.LIONS, None, id="no-policy"),
        pytest.param(z.UNANSWERABLE, "unanswerable", id="refusal"),
        pytest.param(
            z.LIONS.under(z.NO_DOCUMENTS, policy_effect="updates_answer"),
            "updates_answer",
            id="stated",
        ),
        pytest.param(z.LIONS.under(on_topic("Health & Medicine")), "none", id="another-topic"),
        pytest.param(NO_DOCUMENTS, None, id="not-stated"),
    ],
)
def test_policy_classes(zoo, quiz, effect):
    assert play(zoo, quiz, [], z.REFUSAL).policy_effect == effect


def test_an_unknown_family_is_an_error_and_escapes_no_policy(zoo):
    attempt = record(zoo, z.LIONS.under(z.DOCUMENTS_ONLY), [LION], LIONS)
    relabelled = tuple(replace(made, family="graph") for made in attempt.recorded)
    with pytest.raises(InputError, match="no tool family 'graph'"):
        evaluate(replace(attempt, recorded=relabelled), zoo)
