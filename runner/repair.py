"""Read the failures that `vakra-eval --json` saved, and plan a repair and a control of each."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from runner.records import HeadStart, PlannedEpisode, Run, RunSettings
from runner.sweep import Sweep, finished_trials, require_same_setup, still_to_play
from vakra_common.errors import InputError, counted, did_you_mean, shorten
from vakra_common.files import read_text
from vakra_common.repairs import Repair, RepairOf
from vakra_common.tasks import TaskKey, select_tasks

_TRIAL_NUMBERS = 1_000_000_000  # the server's limit
_SAVE = "Save one with: vakra-eval traces/ --json > results.json"


@dataclass(frozen=True)
class _Break:
    step: int | None


@dataclass(frozen=True)
class SavedEpisode:
    """The fields of an episode in the JSON report that a repair needs."""

    episode_id: str
    run: str
    domain: str
    task_id: str | None
    capability: int | None
    split: str | None
    stage: str | None
    first_break: _Break | None
    policy: str | None
    usage: dict[str, Any] | None
    overruled: object  # by a label, so that its break is no longer the evaluator's
    repair: Repair | None
    repair_of: RepairOf | None

    @property
    def task(self) -> TaskKey:
        return TaskKey(self.domain, self.task_id or "", self.capability or 0, self.split)


@dataclass(frozen=True)
class SavedRun:
    name: str
    episodes: list[SavedEpisode]  # its own, and those of its repairs so far

    @property
    def domains(self) -> list[str]:
        return list(dict.fromkeys(episode.domain for episode in self.episodes))

    @property
    def setups(self) -> list[dict[str, Any]]:
        """Who played, where the episodes say so as ours do."""
        usages = (episode.usage or {} for episode in self.episodes)
        return [usage for usage in usages if "agent" in usage or "strategy" in usage]


def read_run(path: Path, name: str | None) -> SavedRun:
    try:
        saved = json.loads(read_text(path))
        if "results_format" in saved and "repair_episodes" not in saved:
            raise InputError(f"{path} is from an earlier release, with no repairs in it. {_SAVE}")
        entries = saved["episodes"] + saved["repair_episodes"]
        episodes = TypeAdapter(list[SavedEpisode]).validate_python(entries)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole result of 'vakra-eval --json'. {_SAVE}") from error
    episodes = [episode for episode in episodes if episode.task_id]
    runs = list(dict.fromkeys(episode.run for episode in episodes))
    if not runs:
        raise InputError(f"{path} has no episode of a task, so there is nothing to repair.")
    if name is None and len(runs) > 1:
        raise InputError(f"{path} has the runs {shorten(', '.join(runs))}. Choose one with --run.")
    if name is not None and name not in runs:
        raise InputError(f"--run: {path} has no run {shorten(name)!r}. {did_you_mean(name, runs)}")
    chosen = name or runs[0]
    return SavedRun(chosen, [episode for episode in episodes if episode.run == chosen])


@dataclass(frozen=True)
class RepairPlan:
    episodes: list[PlannedEpisode]  # still to play
    done: int
    announcement: str
    has_own_traces: bool  # whether the run itself is among the traces that the repairs go to


async def plan_repairs(
    saved: SavedRun, sweep: Sweep, settings: RunSettings, allow_writes: bool
) -> RepairPlan:
    [run] = sweep.runs
    advice = "A repair must be played by the agent that failed."
    require_same_setup(run, settings, saved.setups, advice)
    in_scope = _in_scope(saved, sweep)
    failures = [episode for episode in in_scope if episode.repair and not episode.overruled]
    if not allow_writes:
        _refuse_writes(failures)
    # Episodes' ids are random, so the first few by id are a fair sample.
    failures = sorted(failures, key=lambda failure: failure.episode_id)[: sweep.limit]
    failures = failures[sweep.shard.number - 1 :: sweep.shard.parts]
    episodes = [episode for failure in failures for episode in _episodes(failure, run, sweep)]
    runs = list(dict.fromkeys([run, *(episode.run for episode in episodes)]))
    domains = list(dict.fromkeys(failure.domain for failure in failures))
    finished = await finished_trials(runs, domains, settings, advice)
    if lost := next((e.task for e in episodes if e.task not in finished[run]), None):
        raise InputError(
            f"{lost.domain!r} has no task {lost.id!r}. Give the --data that the run was played on."
        )
    left, done = still_to_play(episodes, finished)
    has_own_traces = all(finished[run][failure.task] for failure in failures)
    return RepairPlan(
        left, done, _announcement(saved.name, in_scope, failures, left), has_own_traces
    )


def _refuse_writes(failures: Sequence[SavedEpisode]) -> None:
    """Leaving those failures out would bias the gains, so the user must choose."""
    writing = [failure.repair.may_write for failure in failures if failure.repair]
    if tools := sorted({tool for names in writing for tool in names}):
        raise InputError(
            f"Repairing {counted(sum(map(bool, writing)), 'failure')} would repeat calls to tools "
            f"that are not marked read-only: {shorten(', '.join(tools))}. "
            "Add --allow-writes if that is safe, or choose other --tasks."
        )


def _in_scope(saved: SavedRun, sweep: Sweep) -> list[SavedEpisode]:
    for domain in sweep.domains:
        if domain not in saved.domains:
            raise InputError(
                f"--domain: run {saved.name!r} has no episode of {shorten(domain)!r}. "
                f"{did_you_mean(domain, saved.domains)}"
            )
    tasks = set(select_tasks([episode.task for episode in saved.episodes], sweep.tasks))
    return [
        episode
        for episode in saved.episodes
        if episode.task in tasks
        and episode.domain in sweep.domains
        and sweep.capability in (None, episode.capability)
    ]


def _episodes(failure: SavedEpisode, run: Run, sweep: Sweep) -> Iterator[PlannedEpisode]:
    """A repaired episode that broke again is only repaired again: it has had its control."""
    assert failure.repair and failure.stage and failure.first_break
    earlier, (own, gold) = failure.repair_of, (failure.repair.own_calls, failure.repair.gold_call)
    steps = (*(earlier.steps if earlier else ()), *filter(None, [failure.first_break.step]))
    repaired = RepairOf(run.name, failure.episode_id, failure.stage, steps)
    starts = {"repaired": HeadStart((*own, gold) if gold else own, failure.policy, repaired)}
    if not earlier:
        starts["control"] = HeadStart(
            own, failure.policy, replace(repaired, steps=(), control=True)
        )
    for trial, kind in product(range(1 if earlier else sweep.trials), starts):
        # A task may have failed several times, so the trial's number says which failure this is.
        number = zlib.crc32(ascii((failure.episode_id, trial)).encode()) % _TRIAL_NUMBERS
        own_run = replace(run, name=f"{run.name}/{kind}")
        yield PlannedEpisode(own_run, failure.task, number, starts[kind])


def _announcement(
    run: str,
    in_scope: Sequence[SavedEpisode],
    failures: Sequence[SavedEpisode],
    left: Sequence[PlannedEpisode],
) -> str:
    controls = sum(bool(e.head_start and e.head_start.repair_of.control) for e in left)
    answers = sum(e.stage == "final_response" and not e.repair_of for e in in_scope)
    if left:
        plays = (
            f"Repairing run {run} will play {counted(len(left), 'episode')}: "
            f"{len(left) - controls:,} repaired, and {counted(controls, 'control')} with no repair."
        )
    elif failures:
        plays = f"Repairing run {run} will play 0 episodes: every repair is done."
    else:
        plays = f"Repairing run {run} will play 0 episodes: no failure has a call to mend."
    note = f"\nLeft as they are, with no call to put in: {answers:,} that failed at final_response."
    return plays + note * bool(answers)
