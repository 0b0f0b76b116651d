"""The figures of a node's devices."""

from collections.abc import Iterator

import numpy as np

from testbed.basics import MILLISECOND, SECOND, list_names
from testbed.mesh.network import Network
from testbed.mesh.nodes.answers import answers
from testbed.mesh.nodes.devices import DeviceState
from testbed.scenario.devices.kinds.led import Led
from testbed.simulation.usage import Usage
from testbed.summary.devices import DeviceFigures, PressToLight

_LIT_FROM_BOOT = 0.9  # of the first second


def device_figures(network: Network, number: int, first: Usage, last: Usage) -> dict[str, DeviceFigures]:
    """Between those two moments. A press in that time may be answered later."""
    figures = {}
    for place, state in enumerate(network.devices.states.get(network.simulation.names[number], ())):
        charge_uc = last.device_charges_uc[number, place] - first.device_charges_uc[number, place]
        own = DeviceFigures(current_ua=charge_uc * SECOND / (last.time_ns - first.time_ns))
        if isinstance(state.device, Led):
            _add_shine(own, state, first.time_ns, last.time_ns)
            presses_ns = [ns for ns in network.devices.presses_ns(state.device) if ns < last.time_ns]
            pairs = answers(state.device, state, presses_ns, network.simulation.now_ns)
            own.presses, own.missed = len(presses_ns), len(presses_ns) - len(pairs)
            own.press_to_light_ms = _spread(
                [(light_ns - press_ns) / MILLISECOND for press_ns, light_ns in pairs]
            )
        figures[str(state.device.name)] = own
    return figures


def polarity_remarks(network: Network) -> Iterator[str]:
    """Firmware begins with its LEDs off, so one that shines from the boot on may be active low."""
    names = []
    for node, states in network.devices.states.items():
        for place, state in enumerate(states):
            key_path = ("nodes", node, "devices", str(place), Led.kind, "active")
            if not isinstance(state.device, Led) or key_path in network.scenario.origins.places:
                continue
            until_ns = min(SECOND, network.simulation.now_ns, *network.devices.presses_ns(state.device)[:1])
            if until_ns and _duty_cycle(state, 0, until_ns) > _LIT_FROM_BOOT:
                names.append(f"{node}.{state.device.name}")
    if names:
        yield (
            f"{list_names(names)} shone from the boot on. An LED between its pin and the supply, as on "
            "Nordic's DK, needs `active: low`; write `active: high` if it is meant to shine"
        )


def _duty_cycle(state: DeviceState, start_ns: int, end_ns: int) -> float:
    spans_ns = np.diff(np.array(state.times_ns).clip(start_ns, end_ns), append=end_ns)
    return min(1.0, float(spans_ns @ np.array(state.levels)) / (end_ns - start_ns))


def _add_shine(figures: DeviceFigures, state: DeviceState, start_ns: int, end_ns: int) -> None:
    times_ns = np.array(state.times_ns)
    figures.changes = int(np.count_nonzero((start_ns <= times_ns) & (times_ns < end_ns)))
    figures.duty_cycle = _duty_cycle(state, start_ns, end_ns)


def _spread(times_ms: list[float]) -> PressToLight:
    found = np.percentile(times_ms, [50, 25, 75, 95, 100]).tolist() if times_ms else [None] * 5
    return PressToLight(median=found[0], p25=found[1], p75=found[2], p95=found[3], max=found[4])
