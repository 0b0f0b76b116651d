"""Ends a run between two steps, where its results are whole."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Finished(Exception):
    """Ends a batch run early, as a completed one."""


@contextmanager
def deferred_interrupts(
    event: threading.Event | None = None, *, can_be_forced: bool = True
) -> Iterator[threading.Event]:
    """The event is set by the first signal. A second one forces KeyboardInterrupt at once."""
    asked = event or threading.Event()

    def handle(*_: object) -> None:
        if asked.is_set() and can_be_forced:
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


def interrupt_on_termination(is_wanted: Callable[[], object]) -> None:
    """While `is_wanted()`, SIGTERM and SIGHUP act as Ctrl-C, unless the program handles them itself."""
    pid = os.getpid()

    def handle(number: int, _: object) -> None:
        if os.getpid() == pid and is_wanted():  # a forked child inherits the handler, but not the run
            raise KeyboardInterrupt
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, handle)
