"""The terms that an episode was played on: all that is known without running a call."""

from collections.abc import Iterable

from domains.domain import Domain
from domains.model import Call
from domains.replay import resolve_name
from domains.toolbox import Toolbox
from domains.tools.families import family_named
from evaluator.attempt import Attempt
from policies import Policy, Source, read_policy
from vakra_common.errors import shorten

ToolsUsed = list[tuple[str, Source | None]]  # each call's tool; an invented one has no source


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
        self.recorded = [call for call in attempt.recorded or () if not call.is_control]
        self.gold_tools = self._tools_of(attempt.gold.calls if attempt.gold else ())
        self.agent_tools = self._tools_of(attempt.claimed) + [
            (call.tool, family_named(call.family).source if call.family else None)
            for call in self.recorded
        ]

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
        found = gold and not gold.refusal and self.policy.first_violation(self.gold_tools)
        return f"gold's {not_allowed(self.gold_tools, *found)}" if found else None

    def _read(self, policy: str | None) -> Policy:
        return read_policy(policy, topic=self.domain.pack.manifest.topic)

    def _tools_of(self, calls: Iterable[Call]) -> ToolsUsed:
        tools = self.toolbox.tools
        names = (resolve_name(call.name, self.toolbox) for call in calls)
        return [(name, tools[name].source if name in tools else None) for name in names]


def not_allowed(tools: ToolsUsed, index: int, rule: str) -> str:
    return f"call {index + 1} ({shorten(tools[index][0], 80)}) is not allowed: {rule}"


def _rules(policy: Policy) -> tuple[object, ...]:
    return policy.allow, policy.deny, policy.max_calls
