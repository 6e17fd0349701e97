"""The process in which a user's agent runs, so that its crash or hang can cost only one episode.

It is started as a script, and imports none of our packages: the agent may have modules of the same
names. Its arguments are the kind of agent and its target. It writes one line of JSON when it is
ready, and then one for each task that it reads.
"""

import asyncio
import importlib
import importlib.util
import inspect
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from pydantic_core import to_jsonable_python

# The base classes of what the providers' own SDKs raise, and the statuses that blame the request.
_PROVIDER_ERRORS = {"OpenAIError", "AnthropicError", "GroqError"}
_BAD_REQUEST = (400, 422)


@dataclass(frozen=True)
class Task:
    prompt: str
    url: str
    id: str
    question: str


class _Unusable(Exception):
    """What the user named is not an agent."""


def main(kind: str, target: str) -> None:
    # The agent's own input and output must not mix with ours.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    threading.Thread(target=_read_tasks, args=[requests, tasks], daemon=True).start()

    def reply(**fields: Any) -> None:
        print(json.dumps(fields), file=replies, flush=True)

    try:
        solve = _load(target) if kind == "function" else lambda task: _run(target, task)
    except _Unusable as error:
        reply(raised=str(error))
        return
    except BaseException as error:
        reply(**_failure(error))
        return
    reply()
    # One loop for all tasks, since a client that the agent keeps is tied to the loop of its first.
    with asyncio.Runner() as loop:
        while True:
            task = tasks.get()
            try:
                result = solve(task)
                if inspect.isawaitable(result):
                    result = loop.run(_awaited(result))
                reply(**_as_json(result))
            except (Exception, BaseExceptionGroup, asyncio.CancelledError) as error:
                reply(**_failure(error))


def _read_tasks(requests: Iterator[str], tasks: "queue.SimpleQueue[Task]") -> None:
    for line in requests:
        tasks.put(Task(**json.loads(line)))
    # The runner was killed, and nothing that the agent started may go on spending.
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _load(target: str) -> Callable[[Task], Any]:
    source, _, name = target.rpartition(":")
    path = Path(source)
    sys.path.insert(0, str(path.parent if source.endswith(".py") else Path.cwd()))
    if source.endswith(".py"):
        spec = importlib.util.spec_from_file_location(path.stem, path)
        assert spec and spec.loader
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(source)
    if not callable(function := getattr(module, name, None)):
        own = (
            n for n, f in vars(module).items() if getattr(f, "__module__", "") == module.__name__
        )
        raise _Unusable(f"it has no function {name!r}, only: {', '.join(own) or 'none'}")
    try:
        inspect.signature(function).bind("the task")
    except TypeError as error:
        raise _Unusable(f"{name} cannot be called with a task ({error})") from None
    return cast(Callable[[Task], Any], function)


def _run(command: str, task: Task) -> Any:
    # A file, as a pipe would stay open for as long as anything that the command left running.
    with tempfile.TemporaryFile("w+", encoding="utf-8-sig", errors="replace") as output:
        environment = os.environ | {"VAKRA_URL": task.url}
        status = subprocess.run(
            command, shell=True, input=task.prompt.encode(), stdout=output, env=environment
        ).returncode
        output.seek(0)
        text = output.read().strip()
    if status:  # we end as it did, and the runner reports that with the last thing written
        print(text, file=sys.stderr)
        sys.exit(status if status > 0 else 128 - status)
    for part in (text, text.rpartition("\n")[2]):  # a program may log before its last line
        with suppress(ValueError):
            if _has_fields(result := json.loads(part)):
                return result
    return text


def _has_fields(result: Any) -> bool:
    return isinstance(result, dict) and bool(result.keys() & {"answer", "messages", "error"})


def _as_json(result: Any) -> dict[str, Any]:
    """An odd object among the messages or the usage must not cost the answer."""
    given = result if _has_fields(result) else {"answer": result}
    fields = {}
    for name in ("answer", "error", "messages", "usage"):
        try:
            odd = None if name == "answer" else str
            fields[name] = to_jsonable_python(given.get(name), fallback=odd)
        except ValueError:
            unusable = (
                f"{name} is of type {type(given[name]).__name__}, which is neither text nor JSON"
            )
            if name == "answer":
                return {"error": f"its {unusable}. Return the model's last text."}
            fields[name] = unusable
    return fields


async def _awaited(result: Any) -> Any:
    return await result


def _failure(raised: BaseException) -> dict[str, Any]:
    error = raised
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if not (by_provider := _is_from_provider(error)):
        trace = traceback.TracebackException.from_exception(raised)
        ours = [place for place, frame in enumerate(trace.stack) if frame.filename == __file__]
        del trace.stack[: max(ours, default=-1) + 1]
        trace.print()
    why = f"{type(error).__name__}: {error}".removesuffix(": ")
    return {"raised": why, "by_provider": by_provider}


def _is_from_provider(error: BaseException | None) -> bool:
    """Frameworks raise errors of their own from the SDK's."""
    while error:
        if _PROVIDER_ERRORS.intersection(base.__name__ for base in type(error).__mro__):
            return getattr(error, "status_code", None) not in _BAD_REQUEST
        error = error.__cause__ if error.__cause__ is not error else None
    return False


if __name__ == "__main__":
    main(*sys.argv[1:])
