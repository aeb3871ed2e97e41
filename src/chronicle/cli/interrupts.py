"""Lets a command that runs until Ctrl-C end in good order."""

import signal
import threading


def stop_on_interrupt() -> threading.Event:
    """Set by Ctrl-C or SIGTERM. A second Ctrl-C interrupts as usual."""
    stop = threading.Event()

    def request_stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        # The interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, request_stop)
    return stop
