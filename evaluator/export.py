"""Write traces as a submission to the benchmark."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import tracestore
from domains.catalog import domain_names, find_pack, open_domain
from domains.domain import Domain
from domains.model import Each, Fields, Task, WholeRow
from domains.pack import BUILT_IN, PACK_FILE
from domains.published.corrections import corrected_behaviour
from domains.published.records.files import CAPABILITY_FOLDERS
from domains.sqlite.table import Table
from domains.toolbox import Toolbox
from domains.values import as_text, decode_text
from tracestore import Entry, Trace, load_traces
from vakra_common.errors import InputError, counted, shorten
from vakra_common.files import write_whole

OFFICIAL_WINDOW = 20  # the official scorer looks at no more calls than this

Submitted = dict[str, Any]


def export(entries: Sequence[Entry], folder: Path, data: Path | None = None) -> list[str]:
    """Write one file for each capability and domain. Returns notes for the user, one a line."""
    chosen, notes = _one_episode_a_task(entries)
    groups: defaultdict[tuple[str, int | None], list[Entry]] = defaultdict(list)
    for entry in chosen:
        groups[entry.episode.domain, entry.episode.capability].append(entry)
    open_version = cache(lambda name, fingerprint: open_domain(name, data, fingerprint))
    contents = {}
    for (name, capability), group in groups.items():
        if not open_version(name, None).published:
            notes.append(f"{name} is not one of the benchmark's domains, so it cannot score it.")
        records = [
            _record(trace, open_version(name, trace.episode.pack_fingerprint), notes)
            for trace in load_traces(group)
        ]
        path = folder / CAPABILITY_FOLDERS[capability or 0] / f"{name}.json"
        contents[path] = json.dumps(records, indent=2) + "\n"
    if chosen[0].episode.split == "test":
        notes += _unfinished_tasks(chosen, data)
    notes += (f"{path} was replaced." for path in contents if path.exists())
    for path, text in contents.items():
        write_whole(path, [text], fix="Give --export another folder.")
    for path in sorted(set(folder.glob("capability_*/*.json")) - contents.keys()):
        notes.append(f"{path} was already there and is not from this export.")
    return [*dict.fromkeys(notes), f"Episodes exported to {folder}: {len(chosen):,}."]


def _one_episode_a_task(entries: Sequence[Entry]) -> tuple[list[Entry], list[str]]:
    """The first finished trial, so that the choice owes nothing to how a trial went."""
    in_tasks = [entry for entry in entries if entry.episode.task_id and entry.episode.capability]
    if not in_tasks:
        raise InputError("There is nothing to export: no episode in these traces is at a task.")
    for field, option in (("run", "--run"), ("split", "--tasks")):
        if len(names := {str(getattr(entry.episode, field)) for entry in in_tasks}) > 1:
            raise InputError(
                f"A submission holds one {field}, and these traces have {len(names)}: "
                f"{', '.join(sorted(names))}. Choose one with {option}."
            )
    first: dict[tuple[object, ...], Entry] = {}
    for entry in sorted(in_tasks, key=lambda e: (not e.finished, e.episode.started_at)):
        episode = entry.episode
        first.setdefault((episode.domain, episode.capability, episode.task_id), entry)
    notes = []
    if others := len(in_tasks) - len(first):
        notes.append(f"Each task's first finished trial was exported. Trials left out: {others}.")
    if outside := len(entries) - len(in_tasks):
        notes.append(f"Episodes outside any task were left out: {outside}.")
    return sorted(first.values(), key=lambda entry: entry.episode.started_at), notes


def _unfinished_tasks(chosen: Sequence[Entry], data: Path | None) -> list[str]:
    """The leaderboard divides by every test task, and the benchmark's validator misses a gap."""
    episodes = (entry.episode for entry in chosen if entry.finished)
    finished = {(e.domain, e.capability, e.task_id) for e in episodes}
    packs = (find_pack(name, data) for name in domain_names(data) if name != BUILT_IN)
    domains = [
        key.domain
        for pack in packs
        if pack and pack.manifest.dialect == "published"
        for key in pack.task_keys()
        if key.split == "test" and (key.domain, key.capability, key.id) not in finished
    ]
    where = shorten(", ".join(dict.fromkeys(domains)))
    note = f"{counted(len(domains), 'test task')} will score 0 for want of a finished episode"
    return [f"{note}, in {where}. Resume the run, and export again."] if domains else []


def _record(trace: Trace, domain: Domain, notes: list[str]) -> Submitted:
    episode, answer = trace.episode, trace.answer
    task = domain.pack.find_task(episode.task_id or "", episode.capability, episode.split)
    recorded = [call for call in trace.calls if not call.is_control]
    differences = list(_differences(recorded, domain))
    if task.capability == 1:
        calls = _chain(recorded, domain, task, differences)
    else:
        calls = [_submitted(call) for call in recorded]
    if len(calls) > OFFICIAL_WINDOW:
        differences.append(f"it has {len(calls)} calls, and only the last {OFFICIAL_WINDOW} count")
    if episode.pack_fingerprint != domain.pack.fingerprint or domain.pack.path.name != PACK_FILE:
        differences.append("its domain has changed since it was recorded")
    if differences:
        causes = "; ".join(dict.fromkeys(differences))
        notes.append(f"{episode.domain} {task.id} may score differently there: {causes}.")
    succeeded = answer is not None and answer.status == "success"
    error = (answer.error or answer.status) if answer else "No answer was submitted."
    turn = {
        "turn_id": task.turn_id,
        "query": task.question,
        "answer": "" if answer is None or answer.answer is None else as_text(answer.answer),
        "sequence": {"tool_call": calls},
    }
    return {
        "uuid": task.id,
        "domain": episode.domain,
        "status": "success" if succeeded else "error",
        "error": "" if succeeded else error,
        "duration_s": _seconds(trace),
        "output": [turn],
    }


def _submitted(call: tracestore.Call) -> Submitted:
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    return {"name": call.tool, "arguments": dict(arguments)}


def _differences(calls: Sequence[tracestore.Call], domain: Domain) -> Iterator[str]:
    # The benchmark's server fails on the endpoints that key their rows by column name.
    named = Each(WholeRow(named=True))
    failing = {
        endpoint.name
        for endpoint in domain.pack.endpoints
        if isinstance(endpoint.shape, Fields) and named in endpoint.shape.fields.values()
    }
    for call in calls:
        if not isinstance(call.arguments, dict):
            yield f"the arguments of {call.tool} were not an object, and are exported empty"
        elif call.error == "refused":
            yield f"{call.tool} was refused here, and will run"
        elif call.tool in failing:
            yield f"it uses a behaviour that we corrected ({call.tool} fails there)"


def _chain(
    recorded: Sequence[tracestore.Call], domain: Domain, task: Task, differences: list[str]
) -> list[Submitted]:
    """The official replay opens the universe itself, which can shift the handles' numbers.

    So the chain runs again in that way, and each handle takes the name that it gets there.
    """
    toolbox = Toolbox.for_task(domain, task)
    start = toolbox.call("get_data", {})
    if start.table is None:
        raise InputError(f"Cannot name the handles of task {task.id}. {start.text}")
    tables: dict[str, Table] = {start.value["handle"]: start.table}
    renamed: dict[str, str] = {}
    calls = []
    for call in recorded:
        submitted = _submitted(call)
        arguments = submitted["arguments"]
        handle = _handle_of(call)
        own_universe = arguments.get("tool_universe_id") in (None, task.universe_id)
        if call.tool == "get_data" and handle and own_universe and not renamed:
            renamed[handle] = start.value["handle"]
            continue
        for name, value in arguments.items():
            if name.startswith("data_label") and isinstance(value, str):
                arguments[name] = renamed.get(value, value)
        tool = toolbox.tools.get(call.tool)
        if behaviour := tool and corrected_behaviour(tool, arguments, tables):
            differences.append(f"it uses a behaviour that we corrected ({behaviour})")
        result = toolbox.call(call.tool, arguments)
        if call.tool == "get_data" and not own_universe:
            differences.append("it opens another universe than its task's")
        if result.table:
            tables[result.value["handle"]] = result.table
            if handle:
                renamed[handle] = result.value["handle"]
        calls.append(submitted)
    return calls


def _handle_of(call: tracestore.Call) -> str | None:
    """The handle that the agent was given."""
    response = None if call.error else decode_text(call.response)
    handle = response.get("handle") if isinstance(response, dict) else None
    return handle if isinstance(handle, str) else None


def _seconds(trace: Trace) -> float:
    start = trace.episode.started_at
    last_call = trace.calls[-1].started_at if trace.calls else start
    end = trace.answer.submitted_at if trace.answer else last_call
    return max((datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds(), 0.0)
