"""Says when something happened, for people: as the scenario's events and the plots count."""

from testbed.basics import SECOND


def describe_moment(time_ns: int, start_ns: int | None, *, for_logs: bool = False) -> str:
    """Such as "at 12.500 s". Both times count from power-on; `start_ns` is that of measuring, if it is known.

    With `for_logs` it also gives the stamp by which the moment is found in a log or the capture.
    """
    stamp = f"{time_ns / SECOND:.{6 if for_logs else 3}f} s"
    if start_ns is None or time_ns < start_ns:
        return f"in the warm-up, {stamp} after power-on"
    moment = f"at {(time_ns - start_ns) / SECOND:.3f} s"
    return f"{moment} ({stamp} in the logs and the capture)" if for_logs and start_ns else moment
