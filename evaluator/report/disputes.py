"""Find tasks on which several runs give one answer that is not gold's, as gold may be wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evaluator.answers.tokens import Key, keys_of
from evaluator.outcome import Outcome
from evaluator.pipeline.results import task_of
from evaluator.report.score import grouped


@dataclass(frozen=True, kw_only=True)
class Dispute:
    domain: str
    task_id: str | None
    capability: int | None
    split: str | None
    question: str | None
    answer: str
    gold_answer: str | None
    runs: list[str]  # that gave `answer`
    passed: int  # runs in which an episode of the task passed
    episode_id: str  # one that gave `answer`


def disputes(outcomes: Sequence[Outcome]) -> list[Dispute]:
    """The strongest cases against gold come first."""
    tasks = grouped(outcomes, task_of).values()
    found = [dispute for episodes in tasks for dispute in _of_task(episodes)]
    return sorted(found, key=lambda dispute: dispute.passed - len(dispute.runs))


def _of_task(episodes: list[Outcome]) -> Iterator[Dispute]:
    # Someone who labelled an episode has looked at its gold already.
    wrong = [episode for episode in episodes if episode.wrong_value and not episode.label]
    if len({episode.run for episode in wrong}) < 2:
        return  # the usual case, which needs no answer read
    for alike in grouped(wrong, _meaning).values():
        first, runs = alike[0], list(dict.fromkeys(episode.run for episode in alike))
        if len(runs) > 1:
            yield Dispute(
                domain=first.domain,
                task_id=first.task_id,
                capability=first.capability,
                split=first.split,
                question=first.question,
                answer=str(first.wrong_value),
                gold_answer=first.gold_answer,
                runs=runs,
                passed=len({episode.run for episode in episodes if episode.verdict == "pass"}),
                episode_id=first.episode_id,
            )


def _meaning(episode: Outcome) -> frozenset[Key]:
    """The same for answers that differ only in order, letter case or the form of a number."""
    return frozenset(keys_of(str(episode.wrong_value)))
