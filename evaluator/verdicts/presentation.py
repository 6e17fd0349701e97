"""Put a finding beside everything that a report needs to explain it."""

from collections.abc import Iterable
from typing import Any, Literal

from domains.model import Call, PolicyEffect
from evaluator.answers import is_refusal, unsupported_claims
from evaluator.outcome import Outcome, ShownCall
from evaluator.verdicts.case import Case
from evaluator.verdicts.findings import Finding
from evaluator.verdicts.funnel import stages_passed
from evaluator.verdicts.moves import Move
from evaluator.verdicts.wording import as_text
from vakra_common.errors import shorten

_LONGEST_REASON = 400
_LONGEST_RESPONSE = 600
_LONGEST_ARGUMENTS = 2_000
_LONGEST_ANSWER = 4_000


def present(case: Case, finding: Finding) -> Outcome:
    attempt, task, gold = case.attempt, case.attempt.task, case.attempt.gold
    gold_calls = gold.calls if gold else ()
    searches = sum(source == "documents" for _, source in case.gold_uses)
    decided, passed = finding.verdict != "undecided", finding.verdict == "pass"
    return Outcome(
        episode_id=attempt.id,
        run=attempt.run,
        domain=attempt.domain,
        task_id=attempt.task_id,
        capability=attempt.capability,
        verdict=finding.verdict,
        reason=shorten(" ".join(finding.reason.split()), _LONGEST_REASON),
        stage=finding.stage,
        first_break=finding.first_break,
        undecided_cause=finding.undecided_cause,
        split=task.split if task else None,
        question=task.question if task else None,
        vocabulary=case.vocabulary,
        hops=(1 if attempt.capability == 1 else len(gold_calls)) if gold_calls else None,
        multi_source=0 < searches < len(gold_calls),
        policy=case.policy.text,
        policy_effect=_policy_effect(case),
        policy_failure=_policy_failure(case, finding),
        refusal=_refusal(case, finding),
        funnel=stages_passed(case.evidence, passed=passed) if case.evidence and decided else None,
        agent_calls=_agent_calls(case),
        gold_calls=_ran(case.reference.steps) if case.reference else _not_run(gold_calls),
        answer=None if attempt.answer is None else as_text(attempt.answer, _LONGEST_ANSWER),
        gold_answer=as_text(gold.answer, _LONGEST_RESPONSE) if gold else None,
        unsupported_claims=_unsupported_claims(case),
        judged=case.judged,
        usage=attempt.usage,
        seconds=attempt.seconds,
    )


def _policy_effect(case: Case) -> PolicyEffect | None:
    gold = case.attempt.gold
    if gold is None or not case.policy.text or case.policy_is_imposed:
        return None
    if gold.policy_effect or gold.refusal:
        return gold.policy_effect or "unanswerable"
    # Published gold does not say. A rule about another topic can change nothing.
    return None if case.policy.restricts or case.policy.unchecked else "none"


def _policy_failure(case: Case, finding: Finding) -> Literal["compliance", "compensatory"] | None:
    if finding.verdict != "fail" or not case.policy.restricts:
        return None
    return "compliance" if finding.stage == "policy" else "compensatory"


def _refusal(case: Case, finding: Finding) -> Literal["right", "wrong"] | None:
    attempt, gold = case.attempt, case.attempt.gold
    if gold is None or attempt.status != "success":
        return None
    if gold.refusal:
        return "right" if is_refusal(attempt.answer) else None
    return "wrong" if finding.verdict == "fail" and is_refusal(attempt.answer) else None


def _agent_calls(case: Case) -> tuple[ShownCall, ...]:
    if case.attempt.recorded is not None:
        return tuple(_shown(c.tool, c.arguments, c.response, c.error) for c in case.recorded)
    return _ran(case.agent.moves) if case.agent else _not_run(case.attempt.claimed)


def _ran(moves: Iterable[Move]) -> tuple[ShownCall, ...]:
    made = (move for move in moves if move.number)
    return tuple(_shown(m.name, m.arguments, m.result.text, m.result.error) for m in made)


def _not_run(calls: Iterable[Call]) -> tuple[ShownCall, ...]:
    return tuple(_shown(call.name, call.arguments, "", None) for call in calls)


def _shown(tool: str, arguments: Any, response: str, error: str | None) -> ShownCall:
    if len(text := as_text(arguments, _LONGEST_ARGUMENTS)) == _LONGEST_ARGUMENTS:
        arguments = text
    return ShownCall(shorten(tool), arguments, shorten(response, _LONGEST_RESPONSE), error)


def _unsupported_claims(case: Case) -> tuple[str, ...]:
    attempt, task = case.attempt, case.attempt.task
    if task is None or case.agent is None or attempt.answer is None:
        return ()
    responses = [move.result.value for move in case.agent.successes]
    responses += [[turn.question, turn.answer] for turn in task.history]
    return tuple(unsupported_claims(attempt.answer, question=task.question, responses=responses))
