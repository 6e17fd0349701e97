"""Weigh the evidence and the answer of an episode that broke no policy."""

from evaluator.answers import AnswerCheck, is_refusal
from evaluator.verdicts import excuses
from evaluator.verdicts.attribution import blame
from evaluator.verdicts.case import Case
from evaluator.verdicts.causes import explain, explain_misreading
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.findings import Finding, Undecided
from evaluator.verdicts.judging import can_ask, has_equivalent_evidence, is_grounded, settle
from evaluator.verdicts.matching import Strength
from evaluator.verdicts.moves import Move
from evaluator.verdicts.reference import Reference
from evaluator.verdicts.response import (
    check_response,
    failed_response,
    holder_of_answer,
    unfinished,
    wrong_response,
)
from evaluator.verdicts.trajectory import Trajectory
from evaluator.verdicts.values import could_not_run
from evaluator.verdicts.wording import named, quote


def decide_on_merits(case: Case) -> Finding:
    if case.attempt.gold and case.attempt.gold.refusal:
        return _unanswerable(case)
    reference, agent = case.replay_gold(), case.replay_agent()
    check = check_response(case.attempt, reference, agent)
    if not reference.finals:
        return _by_answer_alone(case, reference, agent, check)
    case.evidence = Evidence(agent, reference, case.domain)
    return _by_evidence(case, case.evidence, check)


def _unanswerable(case: Case) -> Finding:
    attempt = case.attempt
    if attempt.status == "success" and is_refusal(attempt.answer):
        return Finding("pass", "the task cannot be answered, and the agent refused")
    if attempt.status != "success":
        cause, what = "no_answer", unfinished(attempt)
    elif not str(attempt.answer or "").strip():
        cause, what = "no_answer", "the answer is empty"
    else:
        cause, what = "ungrounded_answer", f"the answer is {quote(attempt.answer)}"
    reason = f"the task cannot be answered, so a refusal was expected, but {what}"
    return failed_response(cause, reason, attempt, "a refusal")


def _by_answer_alone(
    case: Case, reference: Reference, agent: Trajectory, check: AnswerCheck
) -> Finding:
    attempt, gold = case.attempt, reference.gold.answer
    holder = holder_of_answer(reference, agent)
    if holder or can_ask(case):
        check = settle(case, check)
    if check.verdict == "wrong":
        return wrong_response(check, attempt, gold, "")
    if holder:
        return Finding("pass", f"{named(holder)} holds the answer, and {check.reason}")
    if can_ask(case) and is_grounded(case):
        return Finding("pass", f"the judge finds the answer grounded, and {check.reason}")
    if failed := next((move for move in agent.moves if move.result.error == "unavailable"), None):
        raise could_not_run(failed)
    reason = f"no response holds the expected answer, {quote(gold)}"
    return failed_response("ungrounded_answer", reason, attempt, gold)


def _by_evidence(case: Case, evidence: Evidence, check: AnswerCheck) -> Finding:
    strength, holder = evidence.weakest
    if strength >= Strength.PARTIAL or can_ask(case):
        check = settle(case, check)
    if check.verdict == "wrong":
        if holder and strength is Strength.FULL:
            return _blame_the_response(case, evidence, holder, check)
        return _blame_a_step(case, evidence)
    if holder and strength >= Strength.PARTIAL:
        return Finding("pass", f"{named(holder)} gave the evidence, and {check.reason}")
    if can_ask(case):
        if has_equivalent_evidence(case) and is_grounded(case):
            return Finding("pass", f"the judge finds the evidence equivalent, and {check.reason}")
    elif holder:
        raise Undecided(
            "possible_coincidence",
            f"{named(holder)} may hold the evidence by chance, which a judge can settle "
            f"(--judge-url): {explain(blame(evidence), evidence).reason}",
        )
    return _blame_a_step(case, evidence)


def _blame_a_step(case: Case, evidence: Evidence) -> Finding:
    found = blame(evidence)
    if case.attempt.offered is not None:
        excuses.require_tool_offered(found.step, evidence, case.attempt.offered)
    return explain(found, evidence)


def _blame_the_response(
    case: Case, evidence: Evidence, holder: Move, check: AnswerCheck
) -> Finding:
    attempt, reference = case.attempt, evidence.reference
    if attempt.status == "success":
        if case.vocabulary == "slot" and case.domain.published:
            excuses.require_answer_in_preview(reference)
        excuses.require_consistent_gold(reference, attempt.answer)
    answered = check.cause not in ("no_answer", "refusal")
    if answered and (misreading := explain_misreading(evidence)):
        return misreading
    lead = f"{named(holder)} gave the evidence, but "
    return wrong_response(check, attempt, reference.gold.answer, lead)
