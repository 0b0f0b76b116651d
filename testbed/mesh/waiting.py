"""Waits for a condition, and looks at it only when its answer may have changed."""

import math
from collections.abc import Callable
from datetime import timedelta
from numbers import Real
from typing import NamedTuple

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import InputError, Timeout
from testbed.mesh.control import Control
from testbed.scenario.limits import MAX_TIME_NS
from testbed.scenario.syntax.units import TIME
from testbed.wire.link import NEVER_NS

__tracebackhide__ = True  # pytest then shows the line of the test, and none of ours

Duration = str | float | timedelta

_LOOK_EVERY_NS = 8 * MILLISECOND  # so that a wait is right to within 10 ms


class Span(NamedTuple):
    length_ns: int
    end_ns: int  # from power-on


class Waiter:
    """Roles, power and logs change only when a node speaks, and the air stops for that. A condition that
    reads anything else says so, through `note_clock` or `note_counts`.
    """

    def __init__(self, control: Control) -> None:
        self._control = control
        self._has_read_clock = self._has_read_counts = False

    def note_clock(self) -> None:
        """What was read changes as time passes."""
        self._has_read_clock = True

    def note_counts(self) -> None:
        """What was read changes in silence, but only when some node is at work."""
        self._has_read_counts = True

    def wait(self, condition: Callable[[], object], span: Span, describe: Callable[[], str]) -> None:
        control = self._control
        while True:
            self._has_read_clock = self._has_read_counts = False
            if condition():
                return
            if (now_ns := control.now_ns) >= span.end_ns:
                waited = f"{span.length_ns / SECOND:g} s"
                moment = control.experiment.simulation.when(now_ns, for_logs=True)
                raise Timeout(f"{moment}: after a wait of {waited}, {describe()}")
            control.step_to_news(min(span.end_ns, self._next_look_ns(now_ns)))

    def span(self, time: Duration, name: str) -> Span:
        """From now on. `name` is its argument's."""
        try:
            length_ns = _nanoseconds(time)
            if self._control.measured_ns + length_ns > MAX_TIME_NS:
                raise ValueError(f"{time!r} would pass the limit of {TIME.write(MAX_TIME_NS)} for a run")
        except (ValueError, OverflowError) as error:
            raise InputError(self._control.stamped(f"{name}: {error}")) from None
        return Span(length_ns, self._control.now_ns + length_ns)

    def _next_look_ns(self, now_ns: int) -> int:
        if self._has_read_clock:
            return now_ns + _LOOK_EVERY_NS
        if self._has_read_counts:
            return max(now_ns, self._control.experiment.simulation.next_event_ns) + _LOOK_EVERY_NS
        return NEVER_NS


def _nanoseconds(span: object) -> int:
    if isinstance(span, timedelta):
        span = span.total_seconds()
    if isinstance(span, str):
        span_ns = int(TIME.read(span))
    elif isinstance(span, Real) and not isinstance(span, bool) and not math.isinf(span):
        span_ns = round(float(span) * SECOND)
    else:
        raise ValueError(f"{span!r} is not a time; give seconds, or a text such as '30s'")
    if span_ns < 0:
        raise ValueError(f"{span!r} is below zero, and time cannot go back")
    return span_ns
