"""Worker processes and servers that stop promptly, and leave nothing running."""

import multiprocessing
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait

_SIGNAL_SECONDS = 0.2  # on Windows, Ctrl-C is heard only between waits


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worker_pool(workers: int) -> ProcessPoolExecutor:
    # A forked child would inherit open SQLite connections.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()


def run_until_stopped(serve: Callable[[], None], stop: Callable[[], None]) -> None:
    """Return when `serve` does. SIGTERM and Ctrl-C call `stop`, which must bring that about."""
    finished: Future[None] = Future()

    def run() -> None:
        try:
            serve()
        except BaseException as error:
            finished.set_exception(error)
        else:
            finished.set_result(None)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop())
    # Threads that a daemon starts are daemons too, so the exit waits for no slow query.
    threading.Thread(target=run, daemon=True).start()
    while not wait([finished], _SIGNAL_SECONDS).done:
        pass
    finished.result()


def write_if_ready(descriptor: int, line: bytes) -> bool:
    """Write a short line if that cannot block, which costs far less than a thread does."""
    if sys.platform == "win32" or len(line) > select.PIPE_BUF:
        return False
    poll = select.poll()
    poll.register(descriptor, select.POLLOUT)
    return poll.poll(0) == [(descriptor, select.POLLOUT)] and bool(os.write(descriptor, line))
