"""What list_tasks and start_task tell a client. No part of the server reads gold."""

from collections.abc import Mapping
from typing import Any

from domains.model import Task
from mcp_server.environment import Environment
from mcp_server.progress import Assignment
from mcp_server.settings import check_run_name
from policies import Policy
from vakra_common.errors import InputError, shorten

PAGE_SIZE = 100

Fields = Mapping[str, Any]


def list_page(environment: Environment, arguments: Fields, meta: Fields) -> dict[str, Any]:
    run = _run_name(environment, meta)
    keys = environment.tasks(arguments.get("capability"))
    cursor = arguments.get("cursor") or "0"
    if cursor not in map(str, range(0, len(keys) or 1, PAGE_SIZE)):
        raise InputError(
            f"There is no page {shorten(cursor)!r}. Pass the last page's next_cursor, or none."
        )
    end = int(cursor) + PAGE_SIZE
    page = []
    for key in keys[int(cursor) : end]:
        trials = environment.progress.finished_trials(run, key)
        page.append(
            {
                "task_id": key.id,
                "capability": key.capability,
                "split": key.split,
                "question": environment.pack.task(key).question,
                "done": bool(trials),
                "trials_done": sorted(trial for trial in trials if trial is not None),
            }
        )
    return {"tasks": page, "total": len(keys), "next_cursor": str(end) if end < len(keys) else None}


def take(environment: Environment, arguments: Fields, meta: Fields) -> Assignment:
    """The task that start_task names, or else the run's next."""
    run, trial = _run_name(environment, meta), arguments.get("trial")
    capability, split = arguments.get("capability"), arguments.get("split") or None
    if arguments.get("task_id"):
        key = environment.find_task(arguments["task_id"], capability, split)
        return environment.progress.take(Assignment(run, key, trial))
    keys = environment.tasks(capability, split)
    if not keys:
        raise InputError("This server has no such tasks. list_tasks shows those that it has.")
    if assignment := environment.progress.take_next(run, keys, trial):
        return assignment
    if waiting := set(environment.progress.open_tasks(run)).intersection(keys):
        raise InputError(
            f"No task is left to hand out: {len(waiting)} are open and await submit_answer. "
            "To start one again, give its task_id, which list_tasks shows."
        )
    raise InputError(
        f"Run {run!r} has finished all {len(keys)} task(s). Give a task_id to try one again, "
        f"or evaluate the run: {environment.settings.evaluate_command(run)}"
    )


def episode_options(meta: Fields) -> dict[str, Any]:
    """What a harness asked of one episode. It may tighten the policy mode, never loosen it."""
    size, mode = meta.get("vakra/shortlist"), meta.get("vakra/policy_mode")
    if size is not None and (type(size) is not int or size < 1):
        raise InputError("_meta['vakra/shortlist'] must be a whole number above 0.")
    if mode not in (None, "observe", "enforce"):
        raise InputError("_meta['vakra/policy_mode'] must be 'observe' or 'enforce'.")
    return {"size": size, "mode": "enforce" if mode == "enforce" else None}


def briefing(task: Task, policy: Policy) -> dict[str, Any]:
    return {
        "task_id": task.id,
        "capability": task.capability,
        "split": task.split,
        "question": task.question,
        "history": [turn.model_dump() for turn in task.history],
        "policy": policy.text,
        "tool_universe_id": task.universe_id,
    }


def _run_name(environment: Environment, meta: Fields) -> str:
    name = meta.get("vakra/run")
    return environment.settings.run if name is None else check_run_name(name)
