"""Put a finding beside everything that a report needs to explain it."""

from typing import Literal

from domains.model import PolicyEffect
from evaluator.answers import is_refusal, unsupported_claims
from evaluator.attempt import is_multi_source
from evaluator.outcome import Finding, Outcome
from evaluator.verdicts import transcript
from evaluator.verdicts.alignment import align
from evaluator.verdicts.blame import share_recovered, stages_passed
from evaluator.verdicts.calls import Responses
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.repair import repair_for
from evaluator.verdicts.replay import ReplayedGold
from evaluator.verdicts.response import Reader
from evaluator.verdicts.terms import Terms
from vakra_common.errors import one_line

_LONGEST_REASON = 400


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
        tags=gold.tags if gold else (),
        policy=terms.policy.text,
        policy_effect=_policy_effect(terms),
        policy_failure=_policy_failure(terms, finding),
        refusal=_refusal(terms, finding),
        funnel=stages_passed(evidence, passed=passed) if evidence and has_funnel else None,
        steps_recovered=share_recovered(evidence, finding) if evidence and has_funnel else None,
        agent_calls=transcript.agent_calls(terms, evidence),
        gold_calls=transcript.gold_calls(terms, replayed),
        alignment=align(finding, evidence) if evidence else (),
        history=transcript.history(terms),
        messages=transcript.messages(terms),
        answer=None if attempt.answer is None else transcript.answer(attempt.answer),
        answer_read_as=reader.read_as,
        wrong_value=reader.wrong_value if evidence and finding.verdict == "fail" else None,
        gold_answer=transcript.answer(gold.answer) if gold else None,
        gold_warnings=gold.warnings if gold else (),
        unsupported_claims=_unsupported_claims(terms, evidence, passed=passed),
        judged=reader.has_judged,
        repair=repair_for(terms, finding, evidence),
        repair_of=attempt.repair_of,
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


def _unsupported_claims(
    terms: Terms, evidence: Evidence | None, *, passed: bool
) -> tuple[str, ...]:
    attempt, task = terms.attempt, terms.attempt.task
    if task is None or evidence is None or attempt.answer is None:
        return ()
    known: list[object] = [[turn.question, turn.answer] for turn in task.history]
    if passed:  # it was worked out from the evidence, if no response holds it
        known.append(evidence.gold.answer)
    responses = Responses(evidence.agent.successes, lambda call: call.value, known)
    return tuple(unsupported_claims(attempt.answer, question=task.question, responses=responses))
