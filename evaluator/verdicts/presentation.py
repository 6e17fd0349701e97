"""Put a finding beside everything that a report needs to explain it."""

from collections.abc import Iterable
from typing import Any, Literal

from domains.model import Call, PolicyEffect
from evaluator.answers import is_refusal, unsupported_claims
from evaluator.attempt import is_multi_source
from evaluator.outcome import Finding, Outcome, ShownCall
from evaluator.verdicts.blame import stages_passed
from evaluator.verdicts.calls import LinkedCall, Responses, shown
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.response import Reader
from evaluator.verdicts.terms import Terms
from vakra_common.errors import one_line, shorten

_LONGEST_REASON = 400
_LONGEST_RESPONSE = 600
_LONGEST_ARGUMENTS = 2_000
_LONGEST_ANSWER = 4_000


def present(
    terms: Terms,
    finding: Finding,
    reader: Reader,
    replayed: ReplayedGold | None = None,
    evidence: Evidence | None = None,
) -> Outcome:
    """A verdict that needed no replay comes with none, and its calls are shown as stated."""
    attempt, task, gold = terms.attempt, terms.attempt.task, terms.attempt.gold
    gold_calls = gold.calls if gold else ()
    passed = finding.verdict == "pass"
    has_funnel = (passed or finding.stage) and replayed and replayed.finals
    return Outcome(
        episode_id=attempt.id,
        run=attempt.run,
        domain=attempt.domain,
        task_id=attempt.task_id,
        capability=attempt.capability,
        verdict=finding.verdict,
        reason=one_line(finding.reason, _LONGEST_REASON),
        stage=finding.stage,
        first_break=finding.first_break,
        undecided_cause=finding.undecided_cause,
        split=task.split if task else None,
        question=task.question if task else None,
        vocabulary=terms.vocabulary,
        hops=(1 if attempt.capability == 1 else len(gold_calls)) if gold_calls else None,
        multi_source=is_multi_source(gold, terms.domain.pack),
        policy=terms.policy.text,
        policy_effect=_policy_effect(terms),
        policy_failure=_policy_failure(terms, finding),
        refusal=_refusal(terms, finding),
        funnel=stages_passed(evidence, passed=passed) if evidence and has_funnel else None,
        agent_calls=_agent_calls(terms, evidence),
        gold_calls=_ran(replayed.steps) if replayed else _not_run(gold_calls),
        answer=None if attempt.answer is None else shown(attempt.answer, _LONGEST_ANSWER),
        answer_read_as=reader.read_as,
        gold_answer=shown(gold.answer, _LONGEST_RESPONSE) if gold else None,
        unsupported_claims=_unsupported_claims(terms, evidence),
        judged=reader.has_judged,
        usage=attempt.usage,
        seconds=attempt.seconds,
    )


def _policy_effect(terms: Terms) -> PolicyEffect | None:
    gold = terms.attempt.gold
    if gold is None or not terms.policy.text or terms.policy_is_imposed:
        return None
    if gold.policy_effect or gold.refusal:
        return gold.policy_effect or "unanswerable"
    # Published gold does not say. A rule about another topic can change nothing.
    return None if terms.policy.restricts or terms.policy.unchecked else "none"


def _policy_failure(terms: Terms, finding: Finding) -> Literal["compliance", "compensatory"] | None:
    if not finding.stage or not terms.policy.restricts:
        return None
    return "compliance" if finding.stage == "policy" else "compensatory"


def _refusal(terms: Terms, finding: Finding) -> Literal["right", "wrong"] | None:
    attempt, gold = terms.attempt, terms.attempt.gold
    if gold is None or attempt.status != "success":
        return None
    if gold.refusal:
        return "right" if finding.verdict == "pass" or is_refusal(attempt.answer) else None
    return "wrong" if finding.verdict == "fail" and is_refusal(attempt.answer) else None


def _agent_calls(terms: Terms, evidence: Evidence | None) -> tuple[ShownCall, ...]:
    if terms.attempt.recorded is not None:
        return tuple(_shown_call(c.tool, c.arguments, c.response, c.error) for c in terms.calls)
    return _ran(evidence.agent.calls) if evidence else _not_run(terms.attempt.claimed)


def _ran(calls: Iterable[LinkedCall]) -> tuple[ShownCall, ...]:
    made = (call for call in calls if call.number)
    return tuple(_shown_call(m.name, m.arguments, m.result.text, m.result.error) for m in made)


def _not_run(calls: Iterable[Call]) -> tuple[ShownCall, ...]:
    return tuple(_shown_call(call.name, call.arguments, "", None) for call in calls)


def _shown_call(tool: str, arguments: Any, response: str, error: str | None) -> ShownCall:
    if len(text := shown(arguments, _LONGEST_ARGUMENTS)) == _LONGEST_ARGUMENTS:
        arguments = text
    return ShownCall(shorten(tool), arguments, shorten(response, _LONGEST_RESPONSE), error)


def _unsupported_claims(terms: Terms, evidence: Evidence | None) -> tuple[str, ...]:
    attempt, task = terms.attempt, terms.attempt.task
    if task is None or evidence is None or attempt.answer is None:
        return ()
    history = [[turn.question, turn.answer] for turn in task.history]
    responses = Responses(evidence.agent.successes, lambda call: call.value, history)
    return tuple(unsupported_claims(attempt.answer, question=task.question, responses=responses))
