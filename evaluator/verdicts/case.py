"""One attempt under examination, with what has been worked out about it so far."""

from collections.abc import Callable, Iterable

from domains.domain import Domain
from domains.model import Call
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
        self.policy = self.read_policy(attempt.policy)
        task = attempt.task
        self._toolbox = Toolbox.for_task(domain, task) if task else Toolbox(domain)
        universe = self._toolbox.universe
        self.vocabulary = universe.vocabulary if task and universe else None
        self.recorded = [call for call in attempt.recorded or () if call.family != "control"]
        self.agent_uses = [
            *(Use(call.tool, _SOURCES.get(call.family)) for call in self.recorded),
            *self._uses(attempt.claimed),
        ]
        self.gold_uses = self._uses(attempt.gold.calls if attempt.gold else ())
        # A verdict can come before these are needed.
        self.reference: Reference | None = None
        self.agent: Trajectory | None = None
        self.evidence: Evidence | None = None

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

    def replay_gold(self) -> Reference:
        task, gold = self.attempt.task, self.attempt.gold
        assert task is not None and gold is not None
        self.reference = self.reference or reference_for(task, gold, self.domain)
        return self.reference

    def replay_agent(self) -> Trajectory:
        if self.agent is None:
            reference = self.replay_gold()
            if self.attempt.recorded is None:
                moves = replay_claims(self.attempt.claimed, reference.task, self.domain)
            else:
                moves = replay_trace(self.recorded, self._toolbox, reference.steps)
            self.agent = Trajectory(moves, reference.task)
        return self.agent

    def ask(self, question: Callable[[Judge], Ruling]) -> Ruling:
        assert self.judge is not None
        try:
            ruling = question(self.judge)
        except JudgeError as error:
            raise Undecided("judge_failed", f"the judge failed: {error}") from error
        self.judged = True
        return ruling

    def _uses(self, calls: Iterable[Call]) -> list[Use]:
        tools = self._toolbox.tools
        names = (resolve_name(call.name, self._toolbox) for call in calls)
        return [Use(name, tools[name].source if name in tools else None) for name in names]
