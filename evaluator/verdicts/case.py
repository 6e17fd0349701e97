"""One attempt under examination. Each part is worked out when first needed."""

from collections.abc import Callable
from functools import cached_property

import tracestore
from domains.domain import Domain
from domains.model import Call, Vocabulary
from domains.replay import resolve_name
from domains.toolbox import Toolbox
from evaluator.attempt import Attempt
from evaluator.judge import Judge, JudgeError, Ruling
from evaluator.verdicts.compliance import Use
from evaluator.verdicts.evidence import Evidence
from evaluator.verdicts.findings import Undecided
from evaluator.verdicts.playback import replay_claims, replay_trace
from evaluator.verdicts.reference import Reference, reference_for
from evaluator.verdicts.trajectory import Trajectory
from policies import Policy, PolicyError, Source, parse_policy

_SOURCES: dict[str | None, Source] = {"rest": "api", "table": "api", "retriever": "documents"}


class Case:
    def __init__(self, attempt: Attempt, domain: Domain, judge: Judge | None) -> None:
        self.attempt = attempt
        self.domain = domain
        self.judge = judge
        self.judged = False
        self.recorded: list[tracestore.Call] = [
            call for call in attempt.recorded or () if call.family != "control"
        ]
        self.reference: Reference | None = None
        self.agent: Trajectory | None = None
        self.evidence: Evidence | None = None

    @cached_property
    def policy(self) -> Policy:
        return self.read_policy(self.attempt.policy)

    def read_policy(self, text: str | None) -> Policy:
        try:
            return parse_policy(text, topic=self.domain.pack.manifest.topic)
        except PolicyError as error:
            return Policy(text=text, unchecked=str(error))

    @property
    def policy_is_imposed(self) -> bool:
        """Whether the policy is the operator's, so that gold was not written for it."""
        task = self.attempt.task
        return task is None or (task.policy or "").strip() != (self.attempt.policy or "").strip()

    @cached_property
    def vocabulary(self) -> Vocabulary | None:
        universe = (
            self._toolbox.universe if self.attempt.capability == 1 and self.attempt.task else None
        )
        return universe.vocabulary if universe else None

    @cached_property
    def agent_uses(self) -> list[Use]:
        if self.attempt.recorded is None:
            return self._uses(self.attempt.claimed)
        return [Use(call.tool, _SOURCES.get(call.family)) for call in self.recorded]

    @cached_property
    def gold_uses(self) -> list[Use]:
        return self._uses(self.attempt.gold.calls if self.attempt.gold else ())

    def replay_agent(self) -> Trajectory:
        attempt, task = self.attempt, self.attempt.task
        if self.agent is None:
            assert task is not None
            if attempt.recorded is None:
                moves = replay_claims(attempt.claimed, task, self.domain)
            else:
                moves = replay_trace(self.recorded, task, self.domain)
            self.agent = Trajectory(moves, task)
        return self.agent

    def replay_gold(self) -> Reference:
        task, gold = self.attempt.task, self.attempt.gold
        assert task is not None and gold is not None
        self.reference = self.reference or reference_for(task, gold, self.domain)
        return self.reference

    def ask(self, question: Callable[[Judge], Ruling]) -> Ruling:
        assert self.judge is not None
        try:
            ruling = question(self.judge)
        except JudgeError as error:
            raise Undecided("judge_failed", f"the judge failed: {error}") from error
        self.judged = True
        return ruling

    @cached_property
    def _toolbox(self) -> Toolbox:
        task = self.attempt.task
        return Toolbox.for_task(self.domain, task) if task else Toolbox(self.domain)

    def _uses(self, calls: tuple[Call, ...]) -> list[Use]:
        names = [resolve_name(call.name, self._toolbox) for call in calls]
        tools = (self._toolbox.tools.get(name) for name in names)
        return [
            Use(name, tool.source if tool else None)
            for name, tool in zip(names, tools, strict=True)
        ]
