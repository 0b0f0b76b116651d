"""Ends a run between two steps, where its results are whole."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Finished(Exception):
    """Ends a batch run early, as a completed one."""


@contextmanager
def deferred_interrupts(event: threading.Event | None = None) -> Iterator[threading.Event]:
    """The event is set by the first signal. A second one raises KeyboardInterrupt at once."""
    asked = event or threading.Event()

    def handle(*_: object) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] if is_main else []
    # nohup asks that a hang-up be ignored.
    numbers = [n for n in numbers if n != signal.SIGHUP or signal.getsignal(n) != signal.SIG_IGN]
    previous = [signal.signal(number, handle) for number in numbers]
    try:
        yield asked
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
