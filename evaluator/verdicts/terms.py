"""The terms that an episode was played on: all that is known without running a call."""

from collections.abc import Iterable
from typing import NamedTuple

import tracestore
from domains.domain import Domain
from domains.model import Call
from domains.replay import resolve_name
from domains.toolbox import Toolbox
from domains.tools.families import family_named
from evaluator.attempt import Attempt
from evaluator.verdicts.calls import CANCELLED, HELD_BACK, is_unrecorded, numbered, rejection
from evaluator.verdicts.conversation import SUBMIT_ANSWER
from evaluator.verdicts.held_back import with_held_back
from policies import Policy, Source, read_policy


class ToolUse(NamedTuple):
    tool: str
    source: Source | None  # an invented tool has none
    error: str | None = None
    counts: bool = True  # towards a policy's limit on calls


class Violation(NamedTuple):
    call: int  # from 1
    use: ToolUse
    rule: str

    def __str__(self) -> str:
        return f"{numbered(self.call, self.use.tool, self.use.error)} is not allowed: {self.rule}"


class Terms:
    def __init__(self, attempt: Attempt, domain: Domain) -> None:
        task = attempt.task
        self.attempt = attempt
        self.domain = domain
        self.policy = self._read(attempt.policy)
        self.toolbox = Toolbox.for_task(domain, task) if task else Toolbox(domain)
        self.vocabulary = (
            self.toolbox.universe.vocabulary if task and self.toolbox.universe else None
        )
        self.calls = with_held_back(attempt, self.toolbox.tools)  # none in a prediction
        if attempt.repair_of and attempt.repair_of.leaves_out_forbidden_calls:
            self.calls = [call for call in self.calls if not self._was_left_out(call)]
        self.gold_tools = self._tools_of(attempt.gold.calls if attempt.gold else ())
        self.agent_tools = [*self._tools_of(attempt.claimed), *map(self._use_of, self.calls)]

    @property
    def policy_is_imposed(self) -> bool:
        """Whether the policy is the operator's, so that gold was not written for it."""
        task = self.attempt.task
        return task is None or (task.policy or "").strip() != (self.attempt.policy or "").strip()

    @property
    def gold_rests_on_replaced_policy(self) -> bool:
        task, gold = self.attempt.task, self.attempt.gold
        if not (task and gold and task.policy):
            return False
        shapes_answer = gold.refusal or gold.policy_effect == "updates_answer"
        return shapes_answer and _rules(self._read(task.policy)) != _rules(self.policy)

    @property
    def gold_violation(self) -> str | None:
        """A refusal needs no calls, so any that gold lists with it do not matter."""
        gold = self.attempt.gold
        found = gold and not gold.refusal and self._first_violation(self.gold_tools)
        return f"gold's {found}" if found else None

    @property
    def violation(self) -> Violation | None:
        return self._first_violation(self.agent_tools)

    @property
    def outage(self) -> list[tracestore.Call]:
        """The calls at the episode's end that the server could not record, or a lost answer."""
        lost: list[tracestore.Call] = []
        for call in reversed(self.attempt.recorded or ()):
            is_answer = call.is_control and call.tool == SUBMIT_ANSWER
            if is_answer and self.attempt.status:
                continue
            if is_unrecorded(call.error, call.response) or (is_answer and call.error == CANCELLED):
                lost.append(call)
            elif not call.is_control:
                break
        return lost[::-1]

    def _first_violation(self, uses: Iterable[ToolUse]) -> Violation | None:
        made = 0
        for number, use in enumerate(uses, 1):
            before = made if use.counts else 0
            if use.source and (
                rule := self.policy.forbids(use.tool, use.source, calls_made=before)
            ):
                return Violation(number, use, rule)
            made += use.counts
        return None

    def _was_left_out(self, call: tracestore.Call) -> bool:
        """The server refused it, or a framework held it back because its tool was hidden."""
        source = self._use_of(call).source
        is_hidden = call.error == HELD_BACK and source and self.policy.forbids(call.tool, source)
        return call.error == "refused" or bool(is_hidden)

    def _use_of(self, call: tracestore.Call) -> ToolUse:
        source = family_named(call.family).source if call.family else None
        if call.error != HELD_BACK:
            return ToolUse(call.tool, source, call.error)
        # An unknown tool may be the framework's own, and a sound call had to be made again.
        tool = self.toolbox.tools.get(call.tool)
        return ToolUse(
            call.tool, source, call.error, bool(tool and rejection(tool, call.arguments))
        )

    def _read(self, policy: str | None) -> Policy:
        return read_policy(policy, topic=self.domain.pack.manifest.topic)

    def _tools_of(self, calls: Iterable[Call]) -> list[ToolUse]:
        tools = self.toolbox.tools
        names = (resolve_name(call.name, self.toolbox) for call in calls)
        return [ToolUse(name, tools[name].source if name in tools else None) for name in names]


def _rules(policy: Policy) -> tuple[object, ...]:
    return policy.allow, policy.deny, policy.max_calls, policy.documents
