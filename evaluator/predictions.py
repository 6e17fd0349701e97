"""Read prediction files in the benchmark's submission format as attempts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from domains.catalog import domain_names, find_pack
from domains.model import Call, Task
from domains.published.records.files import OnProblem, RecordFile, find_files, read_objects
from domains.published.records.layouts import TaskRecord, read_task_records
from domains.published.records.tasks import StatedTask, likely_capability, read_tasks
from domains.published.topics import TOPICS
from evaluator.attempt import Attempt
from vakra_common.errors import InputError
from vakra_common.tasks import TaskKey


class Predictions(NamedTuple):
    attempts: list[Attempt]
    problems: list[str]  # one line each, with its place


def read_attempts(
    paths: Sequence[Path], gold_path: Path | None = None, data: Path | None = None
) -> Predictions:
    """With `gold_path`, each gold task that a run did not predict is an attempt with no answer.

    Without it, tasks and gold come from the packs, and only what was predicted counts.
    """
    problems: list[str] = []
    tasks = _Tasks(gold_path, data, problems.append)
    attempts: list[Attempt] = []
    for run, files in _runs(paths, {*TOPICS, *domain_names(data)}).items():
        predicted: dict[TaskKey, Attempt] = {}
        for file in files:
            offered = _offered(file, files, problems.append)
            for record in _predictions(file, problems.append):
                try:
                    stated = tasks.find(record, file)
                except InputError as error:
                    problems.append(f"{record.place}: {error}")
                    continue
                attempt = _attempt(run, stated, record, offered.get(record.id))
                if predicted.setdefault(stated.key, attempt) is not attempt:
                    problems.append(record.repeat_problem)
        if not predicted:
            cause = problems[0] if problems else "A file is a JSON array of submission records."
            raise InputError(f"No predictions could be read in {files[0].root}.\n{cause}")
        if gold_path and not any(attempt.gold for attempt in predicted.values()):
            problems.append(
                f"--gold {gold_path} has gold for no prediction of {run}. Check that it is for "
                "the same domains and split; the test split has none."
            )
        attempts += predicted.values()
        attempts += (_attempt(run, stated) for stated in tasks.unpredicted(predicted))
    return Predictions(attempts, problems)


class _Tasks:
    """Finds the task that a prediction answers: in the gold files, or else in its pack."""

    def __init__(self, gold_path: Path | None, data: Path | None, on_problem: OnProblem) -> None:
        self._data = data
        self._on_problem = on_problem
        self._pack = cache(partial(find_pack, data=data))
        self._keys = cache(self._keys_by_id)
        self._gold_path = gold_path
        self._gold: defaultdict[tuple[str, str], list[StatedTask]] = defaultdict(list)
        files = _gold_files(gold_path) if gold_path else []
        self._names_capabilities = all(file.capability for file in files)
        problems: list[str] = []
        for stated in read_tasks(files, problems.append):
            self._gold[stated.domain, stated.task.id].append(stated)
        if gold_path and not self._gold:
            cause = problems[0] if problems else "Give a gold file, a dataset folder or a zip."
            raise InputError(f"--gold {gold_path} holds no gold records.\n{cause}")
        for problem in problems:
            on_problem(problem)

    def find(self, record: TaskRecord, file: RecordFile) -> StatedTask:
        if self._gold_path:
            found = self._gold.get((record.domain, record.id), [])
        else:
            found = self._in_pack(record.domain, record.id)
        if file.capability and self._names_capabilities:
            found = [each for each in found if each.task.capability == file.capability]
        if file.split:
            found = [each for each in found if each.task.split in (file.split, None)]
        if len(found) > 1:
            found = [each for each in found if each.task.question == record.question] or found
        if len(found) > 1:
            raise InputError(
                f"{len(found)} tasks have the uuid {record.id}. Put the file in a folder named "
                "for its split and capability, such as train/capability_2_dashboard_apis/."
            )
        if found:
            return self._completed(found[0], file.capability)
        capability = file.capability or likely_capability(record)
        pack = self._pack(record.domain) if capability == 1 else None
        universe_id = record.id if pack and pack.universe(record.id) else None
        task = Task(
            id=record.id, capability=capability, question=record.question, universe_id=universe_id
        )
        return StatedTask(record.domain, task, None)

    def unpredicted(self, predicted: dict[TaskKey, Attempt]) -> list[StatedTask]:
        """Splits are never pooled, so only those that the run took part in count."""
        if not self._gold_path:
            self._note_unpredicted(predicted)
        answered = {(key.domain, key.id) for key in predicted}
        splits = {key.split for key in predicted if (key.domain, key.id) in self._gold} - {None}
        candidates = (
            self._completed(stated, None)
            for name, found in self._gold.items()
            for stated in found
            if stated.gold and (self._names_capabilities or name not in answered)
        )
        return [
            stated
            for stated in candidates
            if stated.key not in predicted and (not splits or stated.task.split in (*splits, None))
        ]

    def _note_unpredicted(self, predicted: dict[TaskKey, Attempt]) -> None:
        groups = Counter(
            (key.domain, key.capability, key.split)
            for key, attempt in predicted.items()
            if attempt.gold
        )
        left_out = 0
        for (domain, capability, split), count in groups.items():
            keys = (key for found in self._keys(domain).values() for key in found)
            left_out += (
                sum((key.capability, key.split) == (capability, split) for key in keys) - count
            )
        if left_out:
            self._on_problem(
                f"Tasks with no prediction are not counted: {left_out} in the predicted domains. "
                "Pass --gold to count them as failures, as the benchmark does."
            )

    def _completed(self, stated: StatedTask, capability: int | None) -> StatedTask:
        """Gold files may lack the policy, the history and the capability, which inputs have."""
        if not self._gold_path:
            return stated
        domain, task = stated.domain, stated.task
        if self._names_capabilities:
            capability = task.capability
        known = [
            each.task
            for each in self._in_pack(domain, task.id)
            if capability in (None, each.task.capability) and task.split in (None, each.task.split)
        ]
        update: dict[str, object] = {"capability": capability or task.capability}
        if len(known) == 1:
            update = {
                "capability": known[0].capability,
                "split": known[0].split,
                "policy": task.policy or known[0].policy,
                "history": task.history or known[0].history,
            }
        return stated._replace(task=task.model_copy(update=update))

    def _in_pack(self, domain: str, id: str) -> list[StatedTask]:
        if pack := self._pack(domain):
            keys = self._keys(domain).get(id, [])
            return [StatedTask(domain, pack.task(key), pack.gold(key)) for key in keys]
        return []

    def _keys_by_id(self, domain: str) -> dict[str, list[TaskKey]]:
        keys = defaultdict(list)
        for key in pack.task_keys() if (pack := self._pack(domain)) else ():
            keys[key.id].append(key)
        return keys


def _runs(paths: Sequence[Path], domains: set[str]) -> dict[str, list[RecordFile]]:
    """A run is a folder of capability folders, however many of its files were named.

    A file that is given alone and is named for no domain, such as model_a.json, is its own run.
    """
    by_root: defaultdict[Path, dict[RecordFile, None]] = defaultdict(dict)
    for path in paths:
        files = find_files(path)
        if all(file.is_tool_log for file in files):
            raise InputError(
                f"{path} holds no traces and no predictions. Give the server's traces folder, "
                "or <domain>.json files in the submission format."
            )
        for file in files:
            is_alone = path.is_file() and not (
                file.archive or file.capability or file.domain in domains
            )
            by_root[file.path.with_suffix("") if is_alone else file.root][file] = None
    repeats = Counter(root.name for root in by_root)
    return {
        (root.name.removesuffix(".zip") if repeats[root.name] == 1 else str(root)): list(files)
        for root, files in by_root.items()
    }


def _gold_files(path: Path) -> list[RecordFile]:
    """With the inputs beside them, which hold the policies."""
    files = find_files(path)
    outputs = [file.path for file in files if not file.archive]
    beside = [
        *(p.parent.with_name("input") / p.name for p in outputs if p.parent.name == "output"),
        *(p.with_stem("input") for p in outputs if p.stem == "output"),
    ]
    return list(dict.fromkeys([*files, *(RecordFile(path) for path in beside if path.is_file())]))


def _predictions(file: RecordFile, on_problem: OnProblem) -> Iterator[TaskRecord]:
    if file.is_tool_log or file.is_input:
        return
    for record in read_task_records(file, on_problem, predicted=True):
        if record.answered:
            yield record
        else:
            on_problem(f"{record.place}: it has no output, so it is not a prediction.")


def _offered(
    file: RecordFile, files: list[RecordFile], on_problem: OnProblem
) -> dict[str, frozenset[str]]:
    """The tools that each task's agent was shown, from the log beside its predictions."""
    path = file.path.with_name(f"{file.path.stem}_tools.json")
    log = next((other for other in files if other.path == path), RecordFile(path))
    if log not in files and not path.is_file():
        return {}
    return {
        str(record.get("uuid")): frozenset(map(str, tools))
        for _, record in read_objects(log, on_problem)
        if isinstance(tools := record.get("shortlisted_tools") or record.get("all_tools"), list)
    }


def _attempt(
    run: str,
    stated: StatedTask,
    record: TaskRecord | None = None,
    offered: frozenset[str] | None = None,
) -> Attempt:
    domain, task, gold, universe = stated
    # Responses in a prediction are never trusted, so its passages are dropped.
    calls = record.calls if record else ()
    return Attempt(
        id="/".join(filter(None, (run, domain, task.split, str(task.capability), task.id))),
        run=run,
        domain=domain,
        task_id=task.id,
        capability=task.capability,
        task=task.model_copy(update={"universe": universe}) if universe else task,
        gold=gold,
        policy=task.policy,
        claimed=tuple(Call(name=c.name, arguments=c.arguments, label=c.label) for c in calls),
        # The benchmark's runner lists tools once a domain, so its log misses the chains' own.
        offered=offered if task.capability != 1 else None,
        answer=record.answer if record else None,
        status=None if record is None else "error" if record.failed else "success",
        error=record.error if record else "There is no prediction for this task.",
        seconds=record.seconds if record else None,
    )
