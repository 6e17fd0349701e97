"""What mending a run's failures is worth, from the episodes that `vakra-run --repair` played."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evaluator.causes import Cause, Stage
from evaluator.outcome import STAGES, Outcome, broke_again, ending
from evaluator.pipeline.results import task_of
from evaluator.report.score import grouped, mean, pass_rate
from evaluator.report.statistics import Interval, paired_interval, wilson_interval


@dataclass(frozen=True, kw_only=True)
class StageRepair:
    stage: Stage
    episodes: int  # of the run, which first broke at this stage
    gain: float  # in accuracy: what the repairs won, less `luck`
    interval: Interval
    luck: float = 0.0  # what the controls won
    played: int = 0  # of `episodes`, those with both a repair and a control
    repaired: dict[str, int]  # how their repairs ended: "pass", or where they broke next
    controls: dict[str, int]
    broke_again: int = 0  # repairs that a later step of this stage stopped; another round goes on


class Repairs:
    """One run's episodes, and those that went on from its failures."""

    def __init__(self, outcomes: Sequence[Outcome], played: Sequence[Outcome]) -> None:
        self._outcomes = outcomes
        self._trials = Counter(map(task_of, outcomes))
        self._going_on = grouped(
            (each for each in played if each.undecided_cause != Cause.provider_error.name),
            lambda each: each.repair_of and (each.repair_of.episode_id, each.repair_of.control),
        )

    def by_stage(self) -> list[StageRepair]:
        """Largest first. Empty until a repair and its control have been played."""
        failures = grouped(self._outcomes, lambda outcome: outcome.stage)
        found = [
            self._measured(stage, failures[stage])
            for stage in STAGES
            if any(map(self._was_played, failures.get(stage, ())))
        ]
        if found and (answers := failures.get("final_response")):
            # They had the evidence, so a right answer is all that they lack.
            share = self.share(answers)
            interval = wilson_interval(share, len(self._trials))
            found.append(
                StageRepair(
                    stage="final_response",
                    episodes=len(answers),
                    gain=share,
                    interval=interval,
                    repaired={},
                    controls={},
                )
            )
        return sorted(found, key=lambda each: (-round(each.gain, 9), -each.interval[0]))

    def share(self, failures: Sequence[Outcome]) -> float:
        """The accuracy that these episodes would add if they all passed."""
        return math.fsum(1 / self._trials[task_of(each)] for each in failures) / len(self._trials)

    def gain(self, failures: Sequence[Outcome]) -> float:
        return self._worth(failures, self._difference)

    def is_mended(self, failure: Outcome) -> bool:
        return self._was_played(failure) and self._difference(failure) > 0

    def _measured(self, stage: Stage, failures: list[Outcome]) -> StageRepair:
        played = list(filter(self._was_played, failures))
        repaired = [each for failure in played for each in self._repaired(failure)]
        controls = [each for failure in played for each in self._controls(failure)]
        gain = self.gain(failures)
        low, _ = paired_interval(self._by_task(failures, self._difference))
        _, high = paired_interval(self._by_task(failures, self._difference_at_best))
        return StageRepair(
            stage=stage,
            episodes=len(failures),
            gain=gain,
            interval=(min(low, gain), max(high, gain)),
            luck=self._worth(failures, lambda failure: pass_rate(self._controls(failure))),
            played=len(played),
            repaired=dict(Counter(map(ending, repaired)).most_common()),
            controls=dict(Counter(map(ending, controls)).most_common()),
            broke_again=sum(broke_again(each, each.repair_of) for each in repaired),
        )

    def _worth(self, failures: Sequence[Outcome], won: Callable[[Outcome], float]) -> float:
        """The failures that were played stand for those that were not."""
        played = list(filter(self._was_played, failures))
        total = math.fsum(won(each) * self.share([each]) for each in played)
        return total * self.share(failures) / self.share(played) if played else 0.0

    def _by_task(self, failures: list[Outcome], won: Callable[[Outcome], float]) -> list[float]:
        """Each task's change. If only some failures were played, as small a part of the others."""
        tasks = grouped(failures, task_of)
        changes = [
            mean([won(each) for each in played]) * len(own) / self._trials[task]
            for task, own in tasks.items()
            if (played := list(filter(self._was_played, own)))
        ]
        unchanged = (len(self._trials) - len(tasks)) * len(changes) / len(tasks)
        return changes + [0.0] * round(unchanged)

    def _difference(self, failure: Outcome) -> float:
        return pass_rate(self._repaired(failure)) - pass_rate(self._controls(failure))

    def _difference_at_best(self, failure: Outcome) -> float:
        """An agent that is rid of this stage's faults would not have broken at it again."""
        again = mean([broke_again(each, each.repair_of) for each in self._repaired(failure)])
        return self._difference(failure) + again

    def _was_played(self, failure: Outcome) -> bool:
        return not failure.overruled and bool(self._repaired(failure) and self._controls(failure))

    def _controls(self, failure: Outcome) -> list[Outcome]:
        return self._going_on.get((failure.episode_id, True), [])

    def _repaired(self, failure: Outcome) -> list[Outcome]:
        """Of each repair, its last round."""
        rounds = self._going_on.get((failure.episode_id, False), [])
        return [last for each in rounds for last in self._repaired(each) or [each]]
