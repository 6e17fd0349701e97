"""The order in which the rules are applied."""

from dataclasses import replace
from typing import TYPE_CHECKING

from domains.domain import Domain
from domains.errors import ToolError
from domains.pack import PACK_FILE, Pack, kept_file
from evaluator.attempt import Attempt
from evaluator.outcome import Outcome
from evaluator.verdicts.case import Case
from evaluator.verdicts.compliance import first_violation
from evaluator.verdicts.findings import Finding, Undecided
from evaluator.verdicts.merits import decide_on_merits
from evaluator.verdicts.presentation import present
from evaluator.verdicts.response import unfinished
from policies import Policy

if TYPE_CHECKING:
    from evaluator.judge import Judge


def evaluate(attempt: Attempt, domain: Domain, judge: "Judge | None" = None) -> Outcome:
    """Judge one attempt. With no judge this uses no network, and gives the same outcome twice."""
    case = Case(attempt, domain, judge)
    try:
        finding = _decide(case)
        return present(case, finding)
    except Undecided as error:
        finding = Finding("undecided", str(error), undecided_cause=error.cause)
    except ToolError as error:  # from reading a table, outside any call
        reason = f"a result could not be read: {error}"
        finding = Finding("undecided", reason, undecided_cause="tool_failed")
    return present(case, finding)


def _decide(case: Case) -> Finding:
    attempt, policy = case.attempt, case.policy
    _require_same_pack(attempt, case.domain.pack)
    gold_at_fault = _gold_breach(case)
    if gold_at_fault and not case.policy_is_imposed:
        raise gold_at_fault
    if violation := first_violation(case.agent_uses, policy):
        return violation
    _require_gold(case)
    if attempt.status == "provider_error":
        cause = attempt.error or "no cause given"
        raise Undecided("provider_error", f"the model's provider failed: {cause}")
    finding = decide_on_merits(case)
    if finding.verdict == "fail" and gold_at_fault:
        raise gold_at_fault
    if finding.verdict == "pass" and policy.unchecked:
        raise Undecided(
            "unchecked_policy",
            f"it would pass, but the policy could not be checked: {policy.unchecked}",
        )
    if finding.stage not in (None, "final_response") and attempt.status != "success":
        return replace(finding, reason=f"{finding.reason}; {unfinished(attempt)}")
    return finding


def _require_same_pack(attempt: Attempt, pack: Pack) -> None:
    if attempt.pack_fingerprint and attempt.pack_fingerprint != pack.fingerprint:
        raise Undecided(
            "pack_changed",
            f"the trace was recorded on another version of {pack.name!r}, with another "
            f"fingerprint. Run it again, or copy that version's {PACK_FILE} to "
            f"{pack.folder / kept_file(attempt.pack_fingerprint)}",
        )


def _gold_breach(case: Case) -> Undecided | None:
    """A refusal needs no calls, so any that gold lists with it do not matter."""
    if case.attempt.gold is None or case.attempt.gold.refusal:
        return None
    breach = first_violation(case.gold_uses, case.policy)
    return Undecided("gold_breaks_policy", f"gold's {breach.reason}") if breach else None


def _require_gold(case: Case) -> None:
    attempt, gold = case.attempt, case.attempt.gold
    if attempt.task_id is None:
        raise Undecided("no_task", "the calls were made outside any task; call start_task first")
    if attempt.task is None:
        raise Undecided("no_task", f"{attempt.domain!r} has no task {attempt.task_id!r}")
    if gold is None or (gold.answer is None and not gold.refusal):
        fix = "; give --gold if you have it" if attempt.recorded is None else ""
        raise Undecided("no_gold", f"the task has no gold answer{fix}")
    shaped_by_policy = attempt.task.policy and (
        gold.refusal or gold.policy_effect == "updates_answer"
    )
    if shaped_by_policy and _rules(case.read_policy(attempt.task.policy)) != _rules(case.policy):
        raise Undecided("no_gold", "gold rests on the task's own policy, which was replaced")


def _rules(policy: Policy) -> tuple[object, ...]:
    return policy.allow, policy.deny, policy.max_calls
