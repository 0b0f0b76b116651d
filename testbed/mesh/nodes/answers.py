"""Which change of an LED answers which press of a button."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from testbed.mesh.nodes.devices import Devices, DeviceState
from testbed.scenario.devices.kinds.led import Led


def pair(presses_ns: Sequence[int], changes_ns: Sequence[int], within_ns: int) -> list[tuple[int, int]]:
    """Each answered press with its answer. Both lists are in order.

    A change answers the latest press that has no answer, so a lost press does not shift the later ones.
    Answers then keep the order of the presses, as those do that waited together for a sleepy lamp.
    An LED with changes to spare, such as one that fades, cannot be told to have answered an earlier press.
    """
    changes_ns = changes_ns[bisect_left(changes_ns, presses_ns[0]) :] if presses_ns else ()
    has_spare_changes = len(changes_ns) > len(presses_ns)
    answered_ns, answers_ns = [], []
    waiting_ns: list[int] = []
    seen = 0
    for change_ns in changes_ns:
        if (count := bisect_left(presses_ns, change_ns + 1)) > seen:
            waiting_ns += presses_ns[seen:count]
            seen = count
        if waiting_ns and change_ns - waiting_ns[-1] <= within_ns:
            answered_ns.append(waiting_ns.pop())
            answers_ns.append(change_ns)
        if has_spare_changes:
            waiting_ns.clear()
    return list(zip(sorted(answered_ns), answers_ns, strict=True))


def answers(led: Led, state: DeviceState, presses_ns: Sequence[int], now_ns: int) -> list[tuple[int, int]]:
    """Going dark with the node's power, or at a reset, answers nothing."""
    if not presses_ns:
        return []
    times_ns, steps = np.array(state.times_ns), np.diff(state.levels, prepend=0)
    wanted = {"any": steps != 0, "brighter": steps > 0, "dimmer": steps < 0}[led.answer]
    counts = wanted & np.array(state.is_by_firmware, bool) & (times_ns < now_ns)
    return pair(presses_ns, times_ns[counts].tolist(), led.within_ns)


def awaits_answer(devices: Devices, now_ns: int) -> bool:
    for led, state in devices.leds():
        presses_ns = devices.presses_ns(led)
        if presses_ns and presses_ns[-1] + led.within_ns > now_ns:
            answered_ns = {press_ns for press_ns, _ in answers(led, state, presses_ns, now_ns)}
            if any(ns + led.within_ns > now_ns and ns not in answered_ns for ns in presses_ns):
                return True
    return False
