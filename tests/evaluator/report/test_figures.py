import random

import pytest
from pytest import approx

from evaluator.outcome import STAGES, Break
from evaluator.pipeline.results import ExpectedTask
from evaluator.report import wording
from evaluator.report.statistics import paired_interval, sign_test, wilson_interval
from evaluator.report.wording import percent
from tests.evaluator.report.made_up import outcome, summary_of


def run_of(outcomes, unattempted=()):
    [run] = summary_of(outcomes, unattempted).runs
    return run


@pytest.mark.parametrize(
    ("passes", "size", "expected"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611))],
)
def test_wilson_interval(passes, size, expected):
    assert wilson_interval(passes / size, size) == approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("better", "worse", "expected"),
    [(0, 0, 1), (5, 5, 1), (5, 0, 0.0625), (1, 9, 22 / 1024), (2600, 2400, 0.0049)],
)
def test_sign_test(better, worse, expected):
    assert sign_test(better, worse) == approx(expected, abs=1e-4)


def test_the_paired_interval_holds_the_truth_95_times_in_100():
    draw = random.Random(1).choices
    intervals = [paired_interval(draw([1, -1, 0], [15, 5, 80], k=60)) for _ in range(2000)]
    assert 0.93 < sum(low <= 0.1 <= high for low, high in intervals) / 2000 < 0.98


def test_undecided_episodes_give_bounds():
    endings = ["pass", "policy", "undecided", "undecided"]
    score = run_of([outcome(f"t{n}", ending) for n, ending in enumerate(endings)]).score
    assert (score.accuracy, score.upper_bound, score.undecided) == (0.25, 0.75, 2)


def test_repeating_an_easy_task_neither_raises_nor_sharpens_the_score():
    score = run_of([*(outcome("easy") for _ in range(9)), outcome("hard", "policy")]).score
    assert (score.accuracy, score.interval) == (0.5, wilson_interval(0.5, 2))


def test_an_id_in_two_capabilities_is_two_tasks():
    assert run_of([outcome("t", capability=2), outcome("t", capability=3)]).score.tasks == 2


def test_pass_at_k_and_pass_all_k():
    endings = {"a": ["pass", "policy", "undecided"], "b": ["pass", "pass", "policy"], "c": ["pass"]}
    run = run_of([outcome(task, ending) for task in endings for ending in endings[task]])
    assert [(t.k, t.tasks, t.pass_at_k, t.pass_all_k) for t in run.trials] == [
        (1, 3, approx(2 / 3), approx(2 / 3)),
        (2, 2, approx(5 / 6), approx(1 / 6)),
        (3, 2, 1, 0),
    ]


def test_leaderboard_check_value():
    counts = {1: (351, 1000), 2: (603, 1000), 3: (239, 622), 4: (47, 255)}
    outcomes = [
        outcome(f"t{n}", "pass" if n < passes else "undecided", capability=capability)
        for capability, (passes, size) in counts.items()
        for n in range(size)
    ]
    assert 100 * run_of(outcomes).leaderboard.overall == approx(38.065, abs=0.002)


def test_leaderboard_weighs_multi_source_twice_and_counts_what_was_not_run():
    outcomes = [outcome("a", capability=4, multi_source=True), outcome("b", "policy", capability=4)]
    task = {"run": "one", "domain": "trains", "capability": 4, "split": None}
    board = run_of(outcomes, [ExpectedTask(**task, task_id="c", multi_source=True)]).leaderboard
    assert (board.capabilities, board.overall) == ({1: 0, 2: 0, 3: 0, 4: 0.4}, 0.1)


def test_what_to_fix():
    confused = Break(cause="look_alike_tool", expected_tool="get_a", actual_tool="get_b")
    entity = Break(cause="wrong_entity", bottleneck="entity_disambiguation")
    obeyed = {"policy": "p", "policy_effect": "updates_answer", "policy_failure": "compensatory"}
    run = run_of(
        [
            outcome("a", "tool_selection", first_break=confused, funnel=0, hops=1),
            outcome("b", "tool_selection", first_break=confused, funnel=0, hops=2),
            outcome(
                "c", "argument_values", first_break=entity, funnel=2, refusal="wrong", **obeyed
            ),
            outcome(
                "d", funnel=4, hops=2, policy="p", policy_effect="unanswerable", refusal="right"
            ),
        ]
    )
    assert [(c.cause, c.episodes) for c in run.causes] == [
        ("look_alike_tool", 2),
        ("wrong_entity", 1),
    ]
    assert [(c.expected, c.called, c.episodes) for c in run.confused_tools] == [
        ("get_a", "get_b", 2)
    ]
    assert list(run.funnel.values()) == [4, 2, 2, 1, 1]
    assert list(run.bottlenecks.values()) == [1, 0, 0]
    assert {hops: score.accuracy for hops, score in run.by_hops.items()} == {1: 0, 2: 0.5}
    assert {name: score.passed for name, score in run.by_policy.items()} == {
        "no_policy": 0,
        "unanswerable": 1,
        "updates_answer": 0,
    }
    assert run.policy_failures == {"compliance": 0, "compensatory": 1}
    assert run.refusals == {"right": 1, "wrong": 1}


def test_cost_is_over_the_episodes_that_reported_it():
    usages = [{"prompt_tokens": 100}, {"prompt_tokens": 300}, {"prompt_tokens": True}, None]
    usage = run_of([outcome("t", usage=usage, seconds=2.0) for usage in usages]).usage
    assert vars(usage["prompt_tokens"]) == {
        "episodes": 2,
        "total": 400,
        "mean": 200,
        "median": 200,
        "p95": 300,
    }
    assert (usage["seconds"].total, "completion_tokens" in usage) == (8, False)


@pytest.mark.parametrize(("gains", "significant"), [(3, False), (12, True)])
def test_comparison_pairs_the_tasks_decided_in_both(gains, significant):
    pairs = [("argument_values", "pass")] * gains + [
        ("pass", "policy"),
        ("tool_selection", "final_response"),
        ("pass", "pass"),
        ("undecided", "pass"),
    ]
    outcomes = [
        outcome(f"t{n}", ending, run=run)
        for n, pair in enumerate(pairs)
        for run, ending in zip(("old", "new"), pair, strict=True)
    ]
    [found] = summary_of([*outcomes, outcome("extra", run="new")]).comparisons
    assert (found.tasks, found.left_out, found.significant) == (gains + 3, 2, significant)
    assert found.difference == approx((gains - 1) / (gains + 3))
    assert (len(found.better), [flip.task_id for flip in found.worse]) == (gains, [f"t{gains}"])
    assert {(move.before, move.after): move.tasks for move in found.moves} == {
        ("argument_values", "pass"): gains,
        ("pass", "policy"): 1,
        ("tool_selection", "final_response"): 1,
    }


def test_nearly_all_is_not_shown_as_all():
    assert [percent(r) for r in (0, 0.0001, 0.9999, 1)] == ["0.0%", "0.1%", "99.9%", "100.0%"]


def compared(before, after):
    """Each run's endings, task by task. Another word than a verdict or a stage is a cause."""

    def played(run, endings):
        for task, word in enumerate(endings):
            is_cause = word not in ("pass", *STAGES)
            fields = (
                {"ending": "undecided", "undecided_cause": word} if is_cause else {"ending": word}
            )
            yield outcome(f"t{task}", run=run, **fields)

    [comparison] = summary_of([*played("old", before), *played("new", after)]).comparisons
    return comparison


def test_a_run_that_is_half_provider_errors_is_not_called_the_same():
    comparison = compared(["pass"] * 10, ["pass", "provider_error"] * 5)
    assert (comparison.conclusive, comparison.undecided, comparison.bounds) == (False, 5, (-0.5, 0))
    assert wording.finding(comparison) == (
        "Too much is undecided to compare the runs: 5 of 10 shared tasks. The difference could be "
        "anything from -50.0 to +0.0 points. Of the other 5: 0 better, 0 worse. "
        "Run new has 5 undecided episodes (provider error 5)."
    )


@pytest.mark.parametrize(
    ("before", "after", "conclusive"),
    [
        pytest.param(["pass"] * 10, ["pass"] * 9 + ["needs_judge"], True, id="a-few"),
        pytest.param(["pass", "no_gold"] * 5, ["pass", "no_gold"] * 5, True, id="no-gold"),
        pytest.param(["pass", "provider_error"], ["pass", "provider_error"], False, id="in-both"),
        pytest.param(
            ["pass"] * 10, ["policy"] * 7 + ["provider_error"] * 3, True, id="worse-anyway"
        ),
        pytest.param(["pass"], ["provider_error"], False, id="all"),
    ],
)
def test_when_undecided_tasks_spoil_a_comparison(before, after, conclusive):
    assert compared(before, after).conclusive == conclusive


def test_a_task_that_got_worse_over_trials_says_how():
    trials = {"old": ["pass", "final_response"], "new": ["final_response"] * 2}
    outcomes = [outcome("t", each, run=run) for run in trials for each in trials[run]]
    [flip] = summary_of(outcomes).comparisons[0].worse
    assert wording.flip(flip) == "1/2 → 0/2 passed"


def test_accuracy_that_is_not_the_share_of_episodes_is_explained():
    outcomes = [outcome("easy") for _ in range(9)] + [outcome(f"t{n}", "policy") for n in range(7)]
    assert wording.notes(summary_of(outcomes).runs[0]) == [
        "56.2% of the episodes passed, but some tasks were played more often than others. "
        "Accuracy is 12.5% because every task weighs the same."
    ]
