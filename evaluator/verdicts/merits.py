"""Weigh the evidence and the answer of an episode that broke no policy."""

from evaluator.answers import AnswerCheck, check_answer, is_refusal
from evaluator.verdicts.attribution import blame, open_steps
from evaluator.verdicts.case import Case
from evaluator.verdicts.causes import explain, explain_misreading
from evaluator.verdicts.endpoints import are_equivalent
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
    reference = evidence.reference
    strength, holder = evidence.weakest
    if strength >= Strength.PARTIAL or can_ask(case):
        check = settle(case, check)
    if check.verdict == "wrong":
        if strength is not Strength.FULL or holder is None:
            return _blame_a_step(case, evidence)
        _require_fair_answer(case, evidence)
        if check.cause not in ("no_answer", "refusal") and (
            misread := explain_misreading(evidence)
        ):
            return misread
        lead = f"{named(holder)} gave the evidence, but "
        return wrong_response(check, case.attempt, reference.gold.answer, lead)
    if holder and strength >= Strength.PARTIAL:
        return Finding("pass", f"{named(holder)} gave the evidence, and {check.reason}")
    if can_ask(case):
        if has_equivalent_evidence(case) and is_grounded(case):
            return Finding("pass", f"the judge finds the evidence equivalent, and {check.reason}")
    elif holder:
        raise Undecided(
            "possible_coincidence",
            f"{named(holder)} may hold the evidence by chance: rules cannot tie it to gold's "
            "route. A judge can (--judge-url)",
        )
    return _blame_a_step(case, evidence)


def _blame_a_step(case: Case, evidence: Evidence) -> Finding:
    if (offered := case.attempt.offered) is not None:
        for step in open_steps(evidence):
            if not _was_within_reach(step, offered, evidence):
                reason = f"gold's step {step.number} uses {step.name}, which was never offered"
                raise Undecided("tool_not_offered", reason)
    return explain(blame(evidence), evidence)


def _was_within_reach(step: Move, offered: frozenset[str], evidence: Evidence) -> bool:
    domain = evidence.domain
    # A harness calls get_data itself, and a client may know a tool from an earlier list.
    if step.name in offered or step.operation == "get_data":
        return True
    called = [move.tool for move in evidence.agent.moves if move.tool]
    tools = [*called, *(tool for tool in domain.rest_tools if tool.name in offered)]
    return any(step.tool and are_equivalent(step.tool, tool, domain) for tool in tools)


def _require_fair_answer(case: Case, evidence: Evidence) -> None:
    """An agent that had the evidence is not to blame if it could not give gold's answer."""
    reference, attempt = evidence.reference, case.attempt
    if attempt.status != "success":
        return
    for step in reference.finals:
        table = step.result.table
        unreadable = table and len(reference.content(step).distinct) > len(step.shown.rows)
        is_slot = case.vocabulary == "slot"
        if table and unreadable and is_slot and case.domain.published:
            raise Undecided(
                "unreadable_table",
                f"the agent has the right table, but the published SLOT tools show only "
                f"{len(step.shown.rows)} of its {table.count} rows",
            )
    [*others, last] = reference.finals
    if others or last.family == "retriever":
        return
    content = reference.content(last)
    if content.cells & reference.answer_cells or len(content.rows) > 1:
        return
    rows, question = [list(row) for row in content.rows], reference.task.question
    if check_answer(attempt.answer, rows, question=question).verdict == "correct":
        raise Undecided(
            "broken_gold",
            f"gold's calls give {quote(rows)}, as the agent said, "
            f"but its answer is {quote(reference.gold.answer)}",
        )
