"""Every way for an episode to pass, to fail or to be undecided, in the order they are tried."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from domains.domain import Domain
from domains.errors import ToolError
from domains.pack import PACK_FILE, kept_file
from evaluator.answers import AnswerCheck
from evaluator.attempt import Attempt
from evaluator.causes import Cause
from evaluator.judge import JudgeError
from evaluator.outcome import Finding, Outcome
from evaluator.verdicts import faults, response
from evaluator.verdicts.blame import blame, lost_chance, was_offered
from evaluator.verdicts.calls import LinkedCall, named, quote, shown
from evaluator.verdicts.conversation import FIND_TOOLS
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.presentation import present
from evaluator.verdicts.replay import (
    BrokenGold,
    GoldCache,
    ReplayDiffers,
    UnusableFile,
    replay_agent,
    unusable_file,
)
from evaluator.verdicts.response import Reader
from evaluator.verdicts.strength import Strength
from evaluator.verdicts.terms import Terms
from vakra_common.errors import shorten
from vakra_common.scratch import FREE_TEMP

if TYPE_CHECKING:
    from evaluator.judge import Judge

_PASS_MESSAGES = "A framework may have held a call back: send messages with the answer to find out"


def evaluate(
    attempt: Attempt,
    domain: Domain,
    judge: "Judge | None" = None,
    *,
    judge_all: bool = False,
    cache: GoldCache | None = None,
) -> Outcome:
    """Judge one episode. With no judge this uses no network, and gives the same outcome twice."""
    terms, reader = Terms(attempt, domain), Reader(attempt, judge, judge_all=judge_all)
    if finding := _without_replay(terms):
        return present(terms, _unless_cut_off(terms, finding), reader)
    assert attempt.task and attempt.gold
    gold, evidence = None, None
    try:
        if attempt.gold.refusal:
            finding = _when_gold_refuses(attempt, reader)
        else:
            gold = (cache or GoldCache()).replay(attempt.task, attempt.gold, domain)
            evidence = Evidence(replay_agent(terms, gold), gold)
            finding = (_by_evidence if gold.finals else _by_answer_alone)(terms, evidence, reader)
        finding = _unless_cut_off(terms, _all_things_considered(terms, finding))
        return present(terms, finding, reader, gold, evidence)
    except BrokenGold as error:
        finding = Finding.undecided(Cause.broken_gold, str(error))
    except ReplayDiffers as error:
        finding = Finding.undecided(Cause.replay_differs, str(error))
    except UnusableFile as error:
        finding = Finding.undecided(Cause.bad_input, str(error))
    except OSError as error:  # a replay writes nothing but temporary files
        finding = Finding.undecided(Cause.bad_input, f"{error}. {FREE_TEMP}")
    except JudgeError as error:
        finding = Finding.undecided(Cause.judge_failed, f"the judge failed: {error}")
    except ToolError as error:  # from reading a table, outside any call
        problem = unusable_file(str(error))
        cause = Cause.bad_input if problem else Cause.tool_failed
        finding = Finding.undecided(cause, f"a result could not be read: {problem or error}")
    return present(terms, finding, reader, gold, evidence)


def without_domain(attempt: Attempt | None, problem: str) -> Finding:
    """A task with no prediction fails, and it takes no pack to see that."""
    if attempt and attempt.gold and not attempt.status:
        return Finding.failed(Cause.not_attempted, response.unfinished(attempt))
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
    if violation := terms.violation:  # trying is enough
        tool = shorten(violation.use.tool, 80)
        return Finding.failed(
            Cause.forbidden_call,
            str(violation),
            call=violation.call,
            expected=violation.rule,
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
        reason = f"the run or the model's provider failed: {attempt.error or 'no cause given'}"
        return Finding.undecided(Cause.provider_error, reason)
    if attempt.status is None and not terms.agent_tools:
        return Finding.failed(Cause.not_attempted, response.unfinished(attempt))
    return None


def _when_gold_refuses(attempt: Attempt, reader: Reader) -> Finding:
    check = reader.check_refusal()
    if check.verdict == "correct":
        return Finding.passed(f"the task cannot be answered, and {check.reason}")
    if check.verdict == "unsure":
        return _needs_judge(check)
    cause = Cause.no_answer if check.cause == "no_answer" else Cause.ungrounded_answer
    reason = f"the task cannot be answered, so a refusal was expected, but {check.reason}"
    return _failed_response(cause, reason, attempt, "a refusal")


def _by_answer_alone(terms: Terms, evidence: Evidence, reader: Reader) -> Finding:
    """Gold has an answer and no calls, so any response that holds the answer is evidence."""
    attempt, gold = terms.attempt, evidence.gold
    check, holder = reader.check(evidence), evidence.holder_of_answer()
    if holder or reader.can_weigh(evidence):
        check = reader.settle(check, gold.answer)
        if check.verdict == "unsure":
            return _needs_judge(check)
    lost = None if holder else next((c for c in evidence.agent.calls if c.is_lost), None)
    if check.verdict == "wrong" and not lost:
        return _failed_response(response.cause_of(check), check.reason, attempt, gold.answer)
    if holder:
        return Finding.passed(f"{named(holder)} holds the answer, and {check.reason}")
    if check.verdict != "wrong" and reader.can_weigh(evidence) and reader.finds_grounded(evidence):
        return Finding.passed(f"the judge finds the answer grounded, and {check.reason}")
    for call in evidence.agent.calls:
        if call.is_lost or call.result.error == "unavailable":
            return _could_not_run(call)
    reason = f"no response holds the expected answer, {quote(gold.answer)}"
    if not reader.can_weigh(evidence) and any(
        c.gives == "content" for c in evidence.agent.successes
    ):
        doubt = "but it may follow from one, which a judge can settle (--judge-url)"
        return Finding.undecided(Cause.possible_coincidence, f"{reason}, {doubt}")
    return _failed_response(Cause.ungrounded_answer, reason, attempt, gold.answer)


def _by_evidence(terms: Terms, evidence: Evidence, reader: Reader) -> Finding:
    """Only the calls say whether there is evidence. The answer cannot move a break to them."""
    check = reader.check(evidence)
    strength, holder = (evidence if check.verdict == "wrong" else evidence.without_strays()).weakest
    if holder and strength >= Strength.WORKED_OUT:
        check = reader.settle(check, evidence.gold.answer)
        if check.verdict == "correct":
            return Finding.passed(f"{named(holder)} gave the evidence, and {check.reason}")
        if check.verdict == "unsure":
            return _needs_judge(check)
        return _blame_the_response(terms, evidence, holder, check)
    if reader.can_weigh(evidence):
        check = reader.settle(check, evidence.gold.answer)
        is_right = check.verdict == "correct"
        if is_right and reader.finds_same_evidence(evidence) and reader.finds_grounded(evidence):
            return Finding.passed(f"the judge finds the evidence equivalent, and {check.reason}")
        is_open = check.verdict == "wrong" and evidence.may_be_in_prose()
        if holder and is_open and reader.finds_same_evidence(evidence):
            return _blame_the_response(terms, evidence, holder, check)
    elif holder and check.verdict != "wrong":
        return _may_be_chance(evidence, holder)
    elif holder and terms.attempt.status == "success" and evidence.may_be_in_prose():
        return Finding.undecided(
            Cause.needs_judge,
            f"{check.reason}, but the stage needs a judge (--judge-url): the text of "
            f"{named(holder)} has gold's value, which may or may not mean the same there",
        )
    return _blame_a_step(terms, evidence)


def _may_be_chance(evidence: Evidence, holder: LinkedCall) -> Finding:
    doubt = f"{named(holder)} may hold the evidence by chance"
    if all(map(evidence.gold.is_beside_the_answer, evidence.missing)):
        step = evidence.missing[0]
        doubt = f"the answer may or may not need gold's step {step.number} ({step.name})"
    why = faults.explain(blame(evidence), evidence).reason
    reason = f"{doubt}, which a judge can settle (--judge-url): {why}"
    return Finding.undecided(Cause.possible_coincidence, reason)


def _blame_a_step(terms: Terms, evidence: Evidence) -> Finding:
    found = blame(evidence)
    if not was_offered(found.step, evidence, terms):
        reason = f"gold's step {found.step.number} uses {found.step.name}, which was never offered"
        if FIND_TOOLS in (terms.attempt.offered or ()):
            reason += ": neither the agent's searches nor a fair search gave it"
        return Finding.undecided(Cause.tool_not_offered, reason)
    if found.call and faults.is_right_but_did_not_run(found.step, found.call):
        return _could_not_run(found.call)
    finding = faults.explain(found, evidence)
    assert finding.first_break
    if lost := lost_chance(found, finding.first_break.call, evidence):
        return _could_not_run(lost)
    return finding


def _blame_the_response(
    terms: Terms, evidence: Evidence, holder: LinkedCall, check: AnswerCheck
) -> Finding:
    attempt, gold = terms.attempt, evidence.gold
    only_previews = terms.vocabulary == "slot" and terms.domain.published
    step = only_previews and attempt.status == "success" and gold.final_past_its_preview()
    if step and step.result.table:
        return Finding.undecided(
            Cause.unreadable_table,
            "the agent has the right table, but the published SLOT tools show only "
            f"{len(step.shown.rows)} of its {step.result.table.count} rows",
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
    attempt, cause = terms.attempt, finding.first_break and finding.first_break.cause
    if attempt.status == "error" and cause in (Cause.stopped_early.name, Cause.no_answer.name):
        return Finding.failed(Cause.crashed, response.unfinished(attempt))
    if finding.stage not in (None, "final_response") and attempt.status != "success":
        finding = replace(finding, reason=f"{finding.reason}; {response.unfinished(attempt)}")
    if cause == Cause.stopped_early.name and attempt.recorded is not None and not attempt.messages:
        return replace(finding, reason=f"{finding.reason}. {_PASS_MESSAGES}")
    return finding


def _unless_cut_off(terms: Terms, finding: Finding) -> Finding:
    """An agent that the server stopped answering can only have broken a policy before that."""
    if not finding.first_break or not (outage := terms.outage):
        return finding
    number = finding.first_break.call
    if finding.stage == "policy" and number and terms.calls[number - 1] not in outage:
        return finding
    reason = f"the agent's last calls were lost, from {shorten(outage[0].tool, 80)} on"
    return Finding.undecided(Cause.tool_failed, f"{reason}: {shorten(outage[0].response)}")


def _failed_response(cause: Cause, reason: str, attempt: Attempt, expected: Any) -> Finding:
    actual = None if attempt.answer is None else shown(attempt.answer, 200)
    return Finding.failed(cause, reason, expected=shown(expected, 200), actual=actual)


def _needs_judge(check: AnswerCheck) -> Finding:
    reason = f"the answer needs a judge (--judge-url): {check.reason}"
    return Finding.undecided(Cause.needs_judge, reason)


def _could_not_run(call: LinkedCall) -> Finding:
    why = "is well formed" if call.is_held_back else f"could not run: {shorten(call.result.text)}"
    reason = f"{named(call)} {why}"
    return Finding.undecided(Cause.tool_failed, reason)
