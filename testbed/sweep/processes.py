"""The processes that help a sweep on this machine. Each dies with it, and leaves Ctrl-C to it."""

import ctypes
import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

_PR_SET_PDEATHSIG = 1
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_HELD_BYTES = 32 << 20


def can_fork() -> bool:
    """A fork has the imports already, but would have another thread's locks too."""
    return threading.active_count() == 1


def start_process(work: Callable[..., None], *arguments: object) -> BaseProcess:
    context = multiprocessing.get_context("fork") if can_fork() else multiprocessing.get_context("spawn")
    if context.get_start_method() == "spawn":
        resource_tracker.ensure_running()  # starting it later would undo the mask
    process = context.Process(target=_begin, args=(os.getpid(), work, *arguments))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # the process inherits it
    try:
        with warnings.catch_warnings():  # NumPy's and Arrow's own threads are ready for a fork
            warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
            process.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return process


def _begin(sweep_pid: int, work: Callable[..., None], *arguments: object) -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Or each point would give its arrays' pages back, and the next have the kernel clear new ones.
    libc.mallopt(_M_MMAP_THRESHOLD, _HELD_BYTES)
    libc.mallopt(_M_TRIM_THRESHOLD, 2 * _HELD_BYTES)
    gc.freeze()
    if os.getppid() == sweep_pid:
        work(*arguments)
