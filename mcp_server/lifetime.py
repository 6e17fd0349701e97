"""Run a server so that SIGTERM and Ctrl-C end it promptly and cleanly."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future


def run_until_stopped(serve: Callable[[], None], stop: Callable[[], None]) -> None:
    """Return when `serve` does, which `stop` must bring about."""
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
    finished.result()
