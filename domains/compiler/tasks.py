"""Make the tasks that a questions file asks for, keeping only those whose gold holds."""

import hashlib
import json
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from domains.check import gold_problem, policy_breach
from domains.compiler.chains import Chain
from domains.compiler.endpoints import ToolSet
from domains.compiler.query import Query
from domains.compiler.questions import Entry, Step
from domains.compiler.report import Rejected
from domains.compiler.soundness import SqlAnswer
from domains.domain import Domain
from domains.model import Call, Document, Gold, PolicyEffect, Task, Vocabulary
from domains.replay import replay
from domains.toolbox import Toolbox
from domains.values import fold, mentions, scaled
from policies import PolicyError, parse_policy
from vakra_common.errors import did_you_mean

Made = tuple[Task, Gold]


@dataclass(frozen=True, eq=False)
class ParsedEntry:
    """An entry whose queries have been parsed and run."""

    entry: Entry
    results: list[tuple[Query, SqlAnswer]]  # one for each SQL step
    warnings: tuple[str, ...] = ()

    @property
    def query(self) -> Query:
        return self.results[-1][0]

    @property
    def answer(self) -> SqlAnswer:
        return self.results[-1][1]

    @cached_property
    def stem(self) -> str:
        entry = self.entry
        steps = [step.sql or step.document for step in entry.all_steps]
        return entry.id or short_hash(entry.question, steps, entry.history, entry.policy)

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.entry.tags))

    @property
    def vocabularies(self) -> list[Vocabulary]:
        if not self.entry.is_plain or not self.wants(1):
            return []
        return [self.entry.vocabulary] if self.entry.vocabulary else ["slot", "sel"]

    @cached_property
    def unstated(self) -> list[str]:
        """The parameters whose values the question does not spell out."""
        return [
            name
            for query, _ in self.results
            for found, name in query.names.items()
            if name != "limit" and not mentions(self.entry.question, found.value)
        ]

    @property
    def marks(self) -> list[Hashable]:
        """Its question and each of its queries, none of which another split may have."""
        asked = [turn.question for turn in self.entry.history] + [self.entry.question]
        words = fold(" ".join(asked)).rstrip("?. ")
        return [words, *(query.key_with_values for query, _ in self.results)]

    def question(self, *, hints: bool) -> str:
        """A hint is shown only where the question alone does not give the arguments."""
        entry = self.entry
        if hints and entry.hint and self.unstated:
            return f"{entry.question}\nHint: {' '.join(entry.hint.split())}"
        return entry.question

    def wants(self, capability: int) -> bool:
        return self.entry.capabilities is None or capability in self.entry.capabilities

    def chain_id(self, vocabulary: Vocabulary) -> str:
        alone = self.entry.id and self.entry.vocabulary and not self.wants(2)
        return self.stem if alone else f"{self.stem}-{vocabulary}"


def short_hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:12]


class TaskMaker:
    """Works on a draft of the pack, which has the tools and universes but no tasks yet."""

    def __init__(
        self, domain: Domain, tools: ToolSet, documents: dict[str, list[Document]], *, hints: bool
    ) -> None:
        self._domain, self._tools, self._documents, self._hints = domain, tools, documents, hints

    def chain(self, item: ParsedEntry, vocabulary: Vocabulary) -> Made:
        id = item.chain_id(vocabulary)
        task = self._task(item, id=id, capability=1, universe_id=id)
        chain = Chain(item.query, Toolbox.for_task(self._domain, task), id)
        gold = sql_gold(chain.calls, item.query, item.answer, task.question)
        if problem := gold_problem(self._domain, task, gold, chain.steps):
            raise Rejected(problem)
        return task, gold

    def single_call(self, item: ParsedEntry, *, alone: bool) -> Made:
        id = item.stem if item.entry.id and alone else f"{item.stem}-rest"
        task = self._task(item, id=id, capability=2)
        calls = (self.call(item.query),)
        return self.verified(task, sql_gold(calls, item.query, item.answer, task.question))

    def spelled_out(self, item: ParsedEntry) -> Made:
        entry = item.entry
        queries = (query for query, _ in item.results)
        calls = tuple(
            self.call(next(queries)) if step.sql else self._search(step) for step in entry.all_steps
        )
        task = self._task(
            item,
            id=item.stem,
            capability=_capability(item),
            history=entry.history,
            policy=self._policy_text(entry.policy),
            turn_id=len(entry.history),
        )
        if entry.refusal:
            return task, self._refusal(task, calls)
        if entry.policy_effect == "unanswerable":
            raise Rejected("An unanswerable task needs 'refusal: true'.")
        effect: PolicyEffect | None = (entry.policy_effect or "none") if entry.policy else None
        gold = _spelled_out_gold(item, calls).model_copy(update={"policy_effect": effect})
        return self.verified(task, gold)

    def call(self, query: Query) -> Call:
        return Call(name=self._tools.name_of(query), arguments=query.arguments)

    def verified(self, task: Task, gold: Gold) -> Made:
        steps = replay(Toolbox.for_task(self._domain, task), gold.calls)
        if problem := gold_problem(self._domain, task, gold, steps):
            raise Rejected(problem)
        return task, gold

    def _task(self, item: ParsedEntry, **fields: Any) -> Task:
        return Task(question=item.question(hints=self._hints), split=item.entry.split, **fields)

    def _search(self, step: Step) -> Call:
        if not self._documents:
            raise Rejected("It has a document step. Add --documents.")
        id = str(step.document)
        if id not in self._documents:
            raise Rejected(f"There is no document {id!r}. {did_you_mean(id, self._documents)}")
        passages = self._documents[id]
        if step.supplies is not None:
            passages = [passage for passage in passages if mentions(passage.text, step.supplies)]
        if not passages:
            raise Rejected(f"The document {id!r} does not hold {step.supplies!r}.")
        return Call(
            name=self._domain.pack.manifest.retrievers[0].name,
            arguments={"question": step.search},
            passages=tuple(passages),
            supplies=step.supplies,
        )

    def _policy_text(self, text: str | None) -> str | None:
        try:
            policy = parse_policy(text, topic=self._domain.pack.manifest.topic)
        except PolicyError as error:
            raise Rejected(str(error)) from error
        if policy.unchecked:
            raise Rejected(f"No verdict could rest on its policy: {policy.unchecked}.")
        return text

    def _refusal(self, task: Task, calls: tuple[Call, ...]) -> Gold:
        """Any steps are the route that the policy closes, so they must break it."""
        steps = replay(Toolbox.for_task(self._domain, task), calls)
        if steps and not policy_breach(self._domain, task.policy, steps):
            raise Rejected("It is marked as a refusal, but no policy forbids its steps.")
        return Gold(refusal=True, policy_effect="unanswerable" if task.policy else None)


def sql_gold(calls: tuple[Call, ...], query: Query, answer: SqlAnswer, question: str) -> Gold:
    ordered = answer.is_ordered_for(question)
    return Gold(calls=calls, answer=answer.value, ordered=ordered, sql=query.text)


def _capability(item: ParsedEntry) -> int:
    entry = item.entry
    needs_4 = entry.history or entry.policy or any(step.document for step in entry.steps)
    capability = 4 if needs_4 or not item.wants(3) else 3
    if not item.wants(capability):
        raise Rejected(
            f"It makes a capability {4 if needs_4 else 3} task, which it does not ask for."
        )
    return capability


def _spelled_out_gold(item: ParsedEntry, calls: tuple[Call, ...]) -> Gold:
    entry, last = item.entry, item.entry.all_steps[-1]
    if entry.scale:
        if not isinstance(item.answer.value, int | float):
            raise Rejected("It has a 'scale', so its last step must give one number.")
        return Gold(calls=calls, answer=scaled(item.answer.value, entry.scale), scale=entry.scale)
    if last.sql and (entry.answer is None or entry.answer == item.answer.value):
        return sql_gold(calls, item.query, item.answer, entry.question)
    answer = last.supplies if entry.answer is None else entry.answer
    if answer is None:
        raise Rejected("It has no answer. Add 'answer', or 'supplies' to its last step.")
    return Gold(calls=calls, answer=answer)
