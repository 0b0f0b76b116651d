"""What the events on devices share: finding a device, and holding one of its inputs at a value."""

import math
from collections import defaultdict
from typing import NamedTuple

from testbed.scenario.devices.kind import Device
from testbed.scenario.events.reading import Reading
from testbed.scenario.model.stage import Stage
from testbed.scenario.syntax.spelling import unknown
from testbed.wire import emulated, link


class Hold(NamedTuple):
    node: str
    device: int  # its place in the node's list
    input: str
    value: float


def find_device(reading: Reading, node: str, name: str | None, what: str, among: type[Device]) -> int:
    """`reading` is at the key that gives `name`, which may be left out if the node has only one such."""
    devices = reading.scenario.nodes[node].devices
    places = {str(each.name): index for index, each in enumerate(devices) if isinstance(each, among)}
    if not places:
        raise reading.error(f"node {node!r} has no {what} among its `devices`")
    if name is None and len(places) > 1:
        raise reading.error(f"is required, because node {node!r} has {', '.join(places)}")
    if name is not None and name not in places:
        raise reading.error(f"node {node!r}: {unknown(what, name, places)}")
    return places[name or next(iter(places))]


class Holds:
    """Of those that overlap on one input, the one that began last counts."""

    def __init__(self) -> None:
        self._values: defaultdict[tuple[str, int, str], dict[object, float]] = defaultdict(dict)

    def add(self, stage: Stage, hold: Hold, start_ns: int, end_ns: int) -> None:
        values, own = self._values[hold.node, hold.device, hold.input], object()

        def send(time_ns: int) -> None:
            value = next(reversed(values.values()), math.nan)
            stage.send(emulated.SetDeviceInput(hold.device, value, hold.input.encode()), time_ns, hold.node)

        def end(time_ns: int) -> None:
            counted = own is next(reversed(values), None)
            values.pop(own, None)
            if counted:
                send(time_ns)

        if end_ns == link.NEVER_NS:
            values.clear()
        values[own] = hold.value
        send(start_ns)
        stage.later(end_ns, end)
