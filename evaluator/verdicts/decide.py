"""Every way for an episode to pass, to fail or to be undecided, in the order they are tried."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from domains.domain import Domain
from domains.errors import ToolError
from domains.pack import PACK_FILE, kept_file
from evaluator.answers import AnswerCheck, is_refusal
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.judge import JudgeError
from evaluator.outcome import Finding, Outcome
from evaluator.verdicts import faults, response
from evaluator.verdicts.blame import blame, was_offered
from evaluator.verdicts.calls import LinkedCall, named, quote, shown
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.presentation import present
from evaluator.verdicts.replay import GoldCache, ReplayError, replay_agent
from evaluator.verdicts.response import Referral
from evaluator.verdicts.strength import Strength
from evaluator.verdicts.terms import Terms, not_allowed
from vakra_common.errors import shorten

if TYPE_CHECKING:
    from evaluator.judge import Judge


def evaluate(
    attempt: Attempt,
    domain: Domain,
    judge: "Judge | None" = None,
    *,
    judge_all: bool = False,
    cache: GoldCache | None = None,
) -> Outcome:
    """Judge one episode. With no judge this uses no network, and gives the same outcome twice."""
    terms = Terms(attempt, domain)
    if finding := _without_replay(terms):
        return present(terms, finding)
    assert attempt.task and attempt.gold
    try:
        gold = (cache or GoldCache()).replay(attempt.task, attempt.gold, domain)
    except ReplayError as error:
        return present(terms, Finding.undecided(Cause.broken_gold, str(error)))
    try:
        agent = replay_agent(terms, gold)
    except ReplayError as error:
        return present(terms, Finding.undecided(Cause.replay_differs, str(error)), gold)

    evidence = Evidence(agent, gold)
    referral = Referral(judge, attempt, evidence, judge_all=judge_all)
    weigh = _by_evidence if gold.finals else _by_answer_alone
    try:
        finding = _all_things_considered(terms, weigh(terms, evidence, referral))
        return present(terms, finding, gold, evidence, judged=referral.has_ruled)
    except JudgeError as error:
        finding = Finding.undecided(Cause.judge_failed, f"the judge failed: {error}")
    except ToolError as error:  # from reading a table, outside any call
        finding = Finding.undecided(Cause.tool_failed, f"a result could not be read: {error}")
    return present(terms, finding, gold, evidence, judged=referral.has_ruled)


def without_domain(attempt: Attempt | None, problem: str) -> Finding:
    """A task with no prediction fails, and it takes no pack to see that."""
    if attempt and attempt.gold and not attempt.status:
        cause = Cause.stopped_early if attempt.gold.calls else Cause.no_answer
        return Finding.failed(cause, response.unfinished(attempt))
    return Finding.undecided(Cause.no_domain, " ".join(problem.split()))


def _without_replay(terms: Terms) -> Finding | None:
    attempt, gold, pack = terms.attempt, terms.attempt.gold, terms.domain.pack
    if attempt.pack_fingerprint and attempt.pack_fingerprint != pack.fingerprint:
        return Finding.undecided(
            Cause.pack_changed,
            f"the trace was recorded on another version of {pack.name!r}, with another "
            f"fingerprint. Run it again, or copy that version's {PACK_FILE} to "
            f"{pack.folder / kept_file(attempt.pack_fingerprint)}",
        )
    if not terms.policy_is_imposed and (reason := terms.gold_violation):
        return Finding.undecided(Cause.gold_breaks_policy, reason)
    if violation := terms.policy.first_violation(terms.agent_tools):  # trying is enough
        index, rule = violation
        tool = shorten(terms.agent_tools[index][0], 80)
        reason = not_allowed(terms.agent_tools, index, rule)
        return Finding.failed(
            Cause.forbidden_call,
            reason,
            call=index + 1,
            expected=rule,
            actual=tool,
            actual_tool=tool,
        )
    if attempt.task_id is None:
        reason = "the calls were made outside any task; call start_task first"
        return Finding.undecided(Cause.no_task, reason)
    if attempt.task is None:
        reason = f"{attempt.domain!r} has no task {attempt.task_id!r}"
        return Finding.undecided(Cause.no_task, reason)
    if gold is None or (gold.answer is None and not gold.refusal):
        fix = "; give --gold if you have it" if attempt.recorded is None else ""
        return Finding.undecided(Cause.no_gold, f"the task has no gold answer{fix}")
    if terms.gold_rests_on_replaced_policy:
        reason = "gold rests on the task's own policy, which was replaced"
        return Finding.undecided(Cause.no_gold, reason)
    if attempt.status == "provider_error":
        reason = f"the model's provider failed: {attempt.error or 'no cause given'}"
        return Finding.undecided(Cause.provider_error, reason)
    return _all_things_considered(terms, _when_gold_refuses(attempt)) if gold.refusal else None


def _when_gold_refuses(attempt: Attempt) -> Finding:
    if attempt.status == "success" and is_refusal(attempt.answer):
        return Finding.passed("the task cannot be answered, and the agent refused")
    if attempt.status != "success":
        cause, what = Cause.no_answer, response.unfinished(attempt)
    elif not str(attempt.answer or "").strip():
        cause, what = Cause.no_answer, "the answer is empty"
    else:
        cause, what = Cause.ungrounded_answer, f"the answer is {quote(attempt.answer)}"
    reason = f"the task cannot be answered, so a refusal was expected, but {what}"
    return _failed_response(cause, reason, attempt, "a refusal")


def _by_answer_alone(terms: Terms, evidence: Evidence, referral: Referral) -> Finding:
    """Gold has an answer and no calls, so any response that holds the answer is evidence."""
    attempt, gold = terms.attempt, evidence.gold
    check, holder = response.check(attempt, evidence), evidence.holder_of_answer()
    if holder or referral.is_possible:
        check = referral.settle(check)
        if check.verdict == "unsure":
            return _needs_judge(check)
    if check.verdict == "wrong":
        return _failed_response(response.cause_of(check), check.reason, attempt, gold.answer)
    if holder:
        return Finding.passed(f"{named(holder)} holds the answer, and {check.reason}")
    if referral.is_possible and referral.finds_grounded():
        return Finding.passed(f"the judge finds the answer grounded, and {check.reason}")
    for call in evidence.agent.calls:
        if call.result.error == "unavailable":
            return _could_not_run(call)
    reason = f"no response holds the expected answer, {quote(gold.answer)}"
    return _failed_response(Cause.ungrounded_answer, reason, attempt, gold.answer)


def _by_evidence(terms: Terms, evidence: Evidence, referral: Referral) -> Finding:
    check, (strength, holder) = response.check(terms.attempt, evidence), evidence.weakest
    if strength >= Strength.IF_ANSWER_RIGHT or referral.is_possible:
        check = referral.settle(check)
        if check.verdict == "unsure":
            return _needs_judge(check)
    if check.verdict == "wrong":
        if holder and strength is Strength.FULL:
            return _blame_the_response(terms, evidence, holder, check)
    elif holder and strength >= Strength.IF_ANSWER_RIGHT:
        return Finding.passed(f"{named(holder)} gave the evidence, and {check.reason}")
    elif referral.is_possible:
        if referral.finds_same_evidence() and referral.finds_grounded():
            return Finding.passed(f"the judge finds the evidence equivalent, and {check.reason}")
    elif holder:
        return Finding.undecided(
            Cause.possible_coincidence,
            f"{named(holder)} may hold the evidence by chance, which a judge can settle "
            f"(--judge-url): {faults.explain(blame(evidence), evidence).reason}",
        )
    return _blame_a_step(terms, evidence)


def _blame_a_step(terms: Terms, evidence: Evidence) -> Finding:
    found = blame(evidence)
    if not was_offered(found.step, evidence, terms):
        reason = f"gold's step {found.step.number} uses {found.step.name}, which was never offered"
        return Finding.undecided(Cause.tool_not_offered, reason)
    if found.call and faults.is_right_but_did_not_run(found.step, found.call):
        return _could_not_run(found.call)
    return faults.explain(found, evidence)


def _blame_the_response(
    terms: Terms, evidence: Evidence, holder: LinkedCall, check: AnswerCheck
) -> Finding:
    attempt, gold = terms.attempt, evidence.gold
    if attempt.status == "success":
        only_previews = terms.vocabulary == "slot" and terms.domain.published
        if only_previews and (step := gold.final_past_its_preview()) and step.result.table:
            return Finding.undecided(
                Cause.unreadable_table,
                "the agent has the right table, but the published SLOT tools show only "
                f"{len(step.shown.rows)} of its {step.result.table.count} rows",
            )
        if (rows := response.rows_that_belie_gold(gold, attempt.answer)) is not None:
            return Finding.undecided(
                Cause.broken_gold,
                f"gold's calls give {quote(rows)}, as the agent said, "
                f"but its answer is {quote(gold.answer)}",
            )
    cause = response.cause_of(check)
    if cause is Cause.wrong_answer and (misreading := faults.explain_misreading(evidence)):
        return misreading
    reason = f"{named(holder)} gave the evidence, but {check.reason}"
    return _failed_response(cause, reason, attempt, gold.answer)


def _all_things_considered(terms: Terms, finding: Finding) -> Finding:
    """What a policy, or an episode that never ended, does to a verdict on the merits."""
    if finding.verdict == "fail" and (reason := terms.gold_violation):
        return Finding.undecided(Cause.gold_breaks_policy, reason)
    if finding.verdict == "pass" and terms.policy.unchecked:
        reason = f"it would pass, but the policy could not be checked: {terms.policy.unchecked}"
        return Finding.undecided(Cause.unchecked_policy, reason)
    if finding.stage not in (None, "final_response") and terms.attempt.status != "success":
        return replace(finding, reason=f"{finding.reason}; {response.unfinished(terms.attempt)}")
    return finding


def _failed_response(cause: Cause, reason: str, attempt: Attempt, expected: Any) -> Finding:
    actual = None if attempt.answer is None else shown(attempt.answer, 200)
    return Finding.failed(cause, reason, expected=shown(expected, 200), actual=actual)


def _needs_judge(check: AnswerCheck) -> Finding:
    reason = f"the answer needs a judge (--judge-url): {check.reason}"
    return Finding.undecided(Cause.needs_judge, reason)


def _could_not_run(call: LinkedCall) -> Finding:
    reason = f"{named(call)} could not run: {shorten(call.result.text)}"
    return Finding.undecided(Cause.tool_failed, reason)
