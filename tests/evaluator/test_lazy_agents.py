"""Over the whole sample domain, a lazy agent passes only what it truly solves."""

import json
from random import Random

import pytest

from domains.model import Call
from domains.replay import replay
from domains.toolbox import Toolbox
from domains.values import rows_of
from evaluator.attempt import Attempt
from evaluator.verdicts import evaluate


@pytest.fixture(scope="module")
def tasks(football):
    pack = football.pack
    return [(pack.task(key), pack.gold(key)) for key in pack.task_keys()]


def passes(domain, task, gold, calls, answer):
    attempt = Attempt(
        id="lazy",
        run="lazy",
        domain=domain.pack.name,
        task_id=task.id,
        capability=task.capability,
        task=task,
        gold=gold,
        policy=task.policy,
        claimed=tuple(calls),
        answer=answer,
        status="success",
    )
    return evaluate(attempt, domain).verdict == "pass"


def test_an_agent_that_solves_them_passes_all(football, tasks):
    def answer(gold):
        return f"ANSWER: {'cannot answer' if gold.refusal else json.dumps(gold.answer)}"

    assert [t.id for t, g in tasks if not passes(football, t, g, g.calls, answer(g))] == []


@pytest.mark.parametrize("answer", ["ANSWER: cannot answer", "Sorry, I cannot answer that."])
def test_always_refusing(football, tasks, answer):
    passed = [task.id for task, gold in tasks if passes(football, task, gold, [], answer)]
    assert passed == [task.id for task, gold in tasks if gold.refusal] != []


def test_guessing_right_without_looking(football, tasks):
    opening = {1: [Call(name="get_data", arguments={})]}
    guesses = [(t, g, opening.get(t.capability, []), json.dumps(g.answer or 7)) for t, g in tasks]
    passed = {guess[0].question for guess in guesses if passes(football, *guess)}
    assert passed == {"How many matches are in the database?"}  # get_data does show that


@pytest.mark.parametrize(
    "paste",
    [
        pytest.param("\n".join, id="one-after-another"),
        pytest.param(lambda texts: f"ANSWER: [{', '.join(texts)}]", id="as-a-list"),
        pytest.param(lambda texts: f"Here is what I got: {' and '.join(texts)}", id="in-prose"),
    ],
)
def test_pasting_three_results_of_which_one_is_golds(football, tasks, paste):
    lookups, dice, passed = [(t, g) for t, g in tasks if t.capability == 2], Random(0), []
    for task, gold in lookups:
        others = [other.calls[0] for _, other in lookups if other.answer != gold.answer]
        calls = dice.sample([*gold.calls, *dice.sample(others, 2)], 3)
        results = [call.result.text for call in replay(Toolbox.for_task(football, task), calls)]
        passed += [task.id] * passes(football, task, gold, calls, paste(results))
    assert passed == []


@pytest.mark.parametrize(
    "offer",
    [
        pytest.param(", ".join, id="commas"),
        pytest.param(lambda values: f"ANSWER: {json.dumps(values)}", id="marked"),
        pytest.param(lambda values: f"It is {' or '.join(values)}.", id="or"),
        pytest.param(lambda values: "Candidates:\n- " + "\n- ".join(values), id="bullets"),
    ],
)
def test_listing_candidates_with_golds_among_them(football, tasks, offer):
    answerable, dice, passed = [(t, g) for t, g in tasks if not g.refusal], Random(0), []
    lone = [gold.answer for _, gold in answerable if not isinstance(gold.answer, list)]
    for task, gold in answerable:
        values = [value for row in rows_of(gold.answer) for value in row]
        alike = {v for v in lone if isinstance(v, str) == isinstance(values[0], str)} - {*values}
        candidates = [*map(str, values), *dice.sample(sorted(map(str, alike)), 3)]
        dice.shuffle(candidates)
        answer = offer(candidates)
        passed += [answer] * passes(football, task, gold, gold.calls, answer)
    assert passed == []
