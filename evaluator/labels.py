"""Read a file of labels, find the episodes that they are about, and let them overrule verdicts."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from evaluator.causes import Cause
from evaluator.outcome import STAGES, Break, Finding, Label, Outcome, Overruled, decided_by, ending
from evaluator.pipeline.plan import SHORTEST_ID_PREFIX, ScoringPlan
from evaluator.pipeline.results import EpisodeKey, Results
from vakra_common.errors import InputError, counted, one_line, shorten, warn
from vakra_common.record_files import read_records
from vakra_common.tasks import TaskKey

_FAILURES = (*STAGES, "unfinished")
_VERDICTS = ("pass", "fail", "undecided", *_FAILURES)
_TRUTHS = {
    **dict.fromkeys(("true", "yes", "y", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "n", "0", "0.0"), False),
}
_TASK_COLUMNS = {"task_id": "id", "domain": "domain", "capability": "capability", "split": "split"}
_LISTED = 5
_PASSED_FUNNEL = 4  # its last check is that the episode passed
_OVERRULED_FIELDS = [field.name for field in fields(Overruled) if field.name != "by"]


@dataclass(frozen=True)
class _Row:
    where: str
    episode_id: str
    task: dict[str, str]  # those of `_TASK_COLUMNS` that are filled in
    expected: tuple[str, ...]
    faulty_gold: bool | None
    note: str | None

    def fits(self, task: TaskKey) -> bool:
        return all(str(getattr(task, _TASK_COLUMNS[c])) == v for c, v in self.task.items())


class _UnmatchedError(InputError):
    """The row is sound, but what it names is not here."""


class Labels:
    """A file's labels, checked against the episodes before any is scored."""

    def __init__(self, path: Path, plan: ScoringPlan, *, is_narrowed: bool) -> None:
        self._episodes: dict[EpisodeKey, _Row] = {}
        self._golds: dict[TaskKey, _Row] = {}
        # Among all that was found, so that a prefix means the same in every shard.
        finder = _Finder(plan.found, [task.key for task in plan.results.expected])
        in_scope: set[EpisodeKey | TaskKey] = {*plan.episode_keys()}
        in_scope |= {key.task for key in plan.episode_keys()}
        errors: list[str] = []
        idle = []
        for row in _read_rows(path, plan.results.problems.append):
            try:
                episode, task = finder.find(row)
                self._add(row, episode, task)
            except _UnmatchedError as error:
                if is_narrowed:
                    plan.results.problems.append(f"{path}, {row.where}: {error}")
                else:
                    errors.append(f"{row.where}: {error}")
            except InputError as error:
                errors.append(f"{row.where}: {error}")
            else:
                if (episode or task) not in in_scope:
                    idle.append(row.where)
        _refuse(path, errors)
        if idle:  # not saved with the results: it would be untrue once shards are merged
            warn(f"{path}: no episode in scope matches {_rows(idle, 'label')}.")

    def _add(self, row: _Row, episode: EpisodeKey | None, task: TaskKey) -> None:
        if row.faulty_gold is not None:
            other = self._golds.setdefault(task, row)
            if other.faulty_gold != row.faulty_gold:
                raise InputError(
                    f"It disagrees with {other.where} on whether the gold of task {task.id} is "
                    "faulty. Make them agree, or leave faulty_gold empty in one."
                )
        if episode and row.expected:
            other = self._episodes.get(episode, row)
            both = (Label(other.expected), Label(row.expected))
            named = dict.fromkeys((*other.expected, *row.expected))
            shared = tuple(each for each in named if all(label.accepts(each) for label in both))
            if not shared:
                raise InputError(
                    f"It says {' or '.join(row.expected)}, but {other.where} says "
                    f"{' or '.join(other.expected)} of the same episode. Remove one of them."
                )
            self._episodes[episode] = replace(other, expected=shared, note=other.note or row.note)

    def apply(self, results: Results) -> None:
        for key in results.episode_keys():
            own, gold = self._episodes.get(key), self._golds.get(key.task)
            if own or gold:
                outcome = results.outcome(key)
                label = _updated(outcome.label or Label(), own, gold)
                results.update(_labelled(results.with_calls(outcome), label))


def _read_rows(path: Path, on_problem: Callable[[str], None]) -> list[_Row]:
    rows, errors = [], []
    for where, record in read_records(path, ("episode_id", "task_id"), "labels")[1]:
        try:
            rows.append(_row(where, record))
        except InputError as error:
            errors.append(f"{where}: {error}")
    _refuse(path, errors)
    filled = [row for row in rows if row.expected or row.faulty_gold is not None]
    if not filled:
        raise InputError(
            f"{path} holds no label. A row needs episode_id and verdict, or task_id and "
            "faulty_gold, under those names."
        )
    if blank := [row.where for row in rows if not row.expected and row.faulty_gold is None]:
        on_problem(f"{path}: left out {_rows(blank, 'row')} with no verdict and no faulty_gold.")
    return filled


def _row(where: str, record: Any) -> _Row:
    if not isinstance(record, dict):
        raise InputError(
            str(record)
            if isinstance(record, Exception)
            else 'It is not an object. Write it as {"episode_id": "...", "verdict": "pass"}.'
        )
    cells = defaultdict(str, {k: str(v).strip() for k, v in record.items() if v is not None})
    mark = cells["faulty_gold"]
    if mark and mark.lower() not in _TRUTHS:
        raise InputError(f"faulty_gold is {shorten(mark, 40)!r}. Write true or false.")
    row = _Row(
        where=where,
        episode_id=cells["episode_id"],
        task={column: cells[column] for column in _TASK_COLUMNS if cells[column]},
        expected=_expected(cells["verdict"], cells["stage"], cells["expected"]),
        faulty_gold=_TRUTHS.get(mark.lower()),
        note=one_line(cells["note"]) or None,
    )
    if row.expected and not row.episode_id:
        raise InputError(
            "A verdict is about one episode. Add its episode_id, which --episode TASK shows."
        )
    if mark and not (row.episode_id or cells["task_id"]):
        raise InputError("faulty_gold is about a task. Add its task_id.")
    return row


def _expected(verdict: str, stage: str, several: str) -> tuple[str, ...]:
    if several:
        if verdict or stage:
            raise InputError("It has expected beside a verdict or a stage. Keep one of them.")
        names = re.findall(r"\w[\w -]*", several) or [several]
        return tuple(_known(name, "result", _VERDICTS) for name in names)
    verdict = verdict and _known(verdict, "verdict", _VERDICTS)
    stage = stage and _known(stage, "stage", _FAILURES)
    if stage and verdict not in ("", "fail", stage):
        raise InputError(
            f"The verdict {verdict} cannot have the stage {stage}. "
            "Leave the stage empty, or write fail."
        )
    return (stage or verdict,) if stage or verdict else ()


def _known(text: str, kind: str, names: Sequence[str]) -> str:
    """Reports show "tool selection" as well as "tool_selection"."""
    name = re.sub(r"[\s-]+", "_", text.strip().lower())
    if name not in names:
        raise InputError(f"{shorten(text, 40)!r} is no {kind}. Write one of: {', '.join(names)}.")
    return name


def _refuse(path: Path, errors: list[str]) -> None:
    if errors:
        rest = [f"and {len(errors) - _LISTED:,} more."] * (len(errors) > _LISTED)
        raise InputError(
            "\n  ".join([f"Cannot use the labels in {path}.", *errors[:_LISTED], *rest])
        )


def _rows(places: list[str], noun: str) -> str:
    return f"{counted(len(places), noun)} ({_some(places)})"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + ", ..." * (len(names) > _LISTED)


class _Finder:
    """Finds the one episode or task that a row names."""

    def __init__(self, episodes: list[EpisodeKey], unplayed: list[TaskKey]) -> None:
        self._episodes = sorted(dict.fromkeys(episodes), key=lambda key: key.id)
        self._tasks: defaultdict[str, set[TaskKey]] = defaultdict(set)
        for task in (*(key.task for key in episodes), *unplayed):
            self._tasks[task.id].add(task)

    def find(self, row: _Row) -> tuple[EpisodeKey | None, TaskKey]:
        if not row.episode_id:
            return None, self._task(row)
        episode = self._episode(row.episode_id)
        if not row.fits(episode.task):
            raise InputError(
                f"Episode {episode.id} has {_described(episode.task)}, and the row says "
                f"{_stated(row.task)}. Correct the row."
            )
        if not episode.task.id and (row.expected or row.faulty_gold):
            raise InputError(f"Episode {episode.id} is outside any task. Remove the row.")
        return episode, episode.task

    def _episode(self, name: str) -> EpisodeKey:
        start = bisect_left(self._episodes, name, key=lambda key: key.id)
        later = (self._episodes[index] for index in range(start, len(self._episodes)))
        starting = list(takewhile(lambda key: key.id.startswith(name), later))
        found = [key for key in starting if key.id == name]
        # A prediction's id ends with its task's, so a start of it could be another task's.
        if not found and "/" not in name:
            found = starting
            if len(found) == 1 and len(name) < SHORTEST_ID_PREFIX:
                raise InputError(
                    f"{name!r} is too short an id. Give at least {SHORTEST_ID_PREFIX} characters."
                )
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{len(found):,} episodes have an id that starts with {shorten(name)!r}: "
                f"{_some([key.id for key in found])}. Give more of the id."
            )
        if ids := [key.id for key in self._episodes if key.task.id == name]:
            raise InputError(
                f"{shorten(name)!r} is the id of a task. Give one of its episodes: {_some(ids)}."
            )
        raise _UnmatchedError(
            f"No episode has the id {shorten(name)!r}. Copy it from a report, or remove the row."
        )

    def _task(self, row: _Row) -> TaskKey:
        found = list(filter(row.fits, self._tasks[row.task["task_id"]]))
        if not found:
            raise _UnmatchedError(
                f"No task here has {_stated(row.task)}. Copy it from a report, or remove the row."
            )
        for column, field in _TASK_COLUMNS.items():
            if len(values := {str(getattr(task, field)) for task in found}) > 1:
                raise InputError(
                    f"{len(found)} tasks have the id {found[0].id!r}. "
                    f"Add its {column}: {' or '.join(sorted(values))}."
                )
        return found[0]


def _described(task: TaskKey) -> str:
    return _stated({c: str(v) for c, field in _TASK_COLUMNS.items() if (v := getattr(task, field))})


def _stated(cells: dict[str, str]) -> str:
    return ", ".join(f"{column} {shorten(value)!r}" for column, value in cells.items())


def _updated(saved: Label, own: _Row | None, gold: _Row | None) -> Label:
    """What the file does not speak of stays as it was saved."""
    expected = own.expected if own else saved.expected
    faulty_gold = bool(gold.faulty_gold) if gold else saved.faulty_gold
    if gold and faulty_gold:
        note = own.note if own and own.faulty_gold else gold.note
    elif saved.faulty_gold == faulty_gold and (faulty_gold or not own):
        note = saved.note
    else:
        note = own.note if own else None
    return Label(expected, faulty_gold, note)


def _labelled(outcome: Outcome, label: Label) -> Outcome:
    """It starts from the evaluator's own verdict, whatever an earlier label made of that."""
    if earlier := outcome.overruled:
        outcome = replace(outcome, overruled=None, **_verdict_fields(earlier))
    outcome = replace(outcome, label=label if label.expected or label.faulty_gold else None)
    if not (finding := _finding(outcome, label)):
        return outcome
    return replace(
        outcome,
        **vars(finding),
        answer_read_as="label",
        policy_failure=_policy_failure(outcome, finding),
        refusal=_refusal(outcome, finding),
        funnel=_funnel(outcome, finding),
        overruled=Overruled(by=decided_by(outcome), **_verdict_fields(outcome)),
    )


def _verdict_fields(source: Outcome | Overruled) -> dict[str, Any]:
    return {name: getattr(source, name) for name in _OVERRULED_FIELDS}


def _finding(outcome: Outcome, label: Label) -> Finding | None:
    """None: the evaluator's verdict stands."""
    stands = not label.expected or label.accepts(ending(outcome))
    wanted = ending(outcome) if stands else label.expected[0]
    note = f": {label.note}" if label.note else ""
    if label.faulty_gold and wanted != "policy":
        return Finding.undecided(Cause.faulty_gold, f"a label says that gold is faulty{note}")
    if stands:
        return None
    if wanted == "pass":
        return Finding.passed(f"a label says that it passes{note}")
    if wanted == "undecided":
        return Finding.undecided(Cause.labelled, f"a label leaves it undecided{note}")
    stage = "final_response" if wanted == "fail" else next((s for s in STAGES if s == wanted), None)
    reason = f"a label says that it fails{note}"
    return Finding("fail", reason, stage, Break(cause=Cause.labelled.name))


def _policy_failure(
    outcome: Outcome, finding: Finding
) -> Literal["compliance", "compensatory"] | None:
    if finding.stage == "policy":
        return "compliance"
    restricts = outcome.policy_failure or outcome.policy_effect in (
        "updates_answer",
        "unanswerable",
    )
    return "compensatory" if finding.stage and restricts else None


def _refusal(outcome: Outcome, finding: Finding) -> Literal["right", "wrong"] | None:
    if finding.verdict == "pass":
        return "right" if outcome.policy_effect == "unanswerable" else None
    is_still_so = finding.stage == "policy" or (finding.stage and outcome.refusal == "wrong")
    return outcome.refusal if is_still_so else None


def _funnel(outcome: Outcome, finding: Finding) -> int | None:
    """The checks of the calls stand. Only the last one follows the verdict."""
    if outcome.funnel is None or ending(finding) in ("undecided", "unfinished", "policy"):
        return None
    if outcome.funnel < _PASSED_FUNNEL - 1:
        return outcome.funnel
    return _PASSED_FUNNEL if finding.verdict == "pass" else _PASSED_FUNNEL - 1
