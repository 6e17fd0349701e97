import signal
import threading
from _thread import interrupt_main

from vakra_common.processes import run_until_stopped


def test_ctrl_c_stops_a_server_even_if_it_interrupts_no_wait():
    """As on Windows: `interrupt_main` marks the signal as come, and wakes no one."""
    stopped, in_time = threading.Event(), []

    def serve():
        threading.Timer(0.1, interrupt_main).start()
        in_time.append(stopped.wait(20))

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        run_until_stopped(serve, stopped.set)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    assert in_time == [True]
