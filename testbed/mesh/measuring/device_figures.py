"""The figures of a node's devices."""

import numpy as np

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.network import Network
from testbed.mesh.nodes.answers import answers
from testbed.mesh.nodes.devices import DeviceState
from testbed.scenario.devices.kinds.led import Led
from testbed.simulation.usage import Usage
from testbed.summary.devices import DeviceFigures, PressToLight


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


def _add_shine(figures: DeviceFigures, state: DeviceState, start_ns: int, end_ns: int) -> None:
    times_ns = np.array(state.times_ns)
    spans_ns = np.diff(times_ns.clip(start_ns, end_ns), append=end_ns)
    figures.changes = int(np.count_nonzero((start_ns <= times_ns) & (times_ns < end_ns)))
    figures.duty_cycle = min(1.0, float(spans_ns @ np.array(state.levels)) / (end_ns - start_ns))


def _spread(times_ms: list[float]) -> PressToLight:
    found = np.percentile(times_ms, [50, 25, 75, 95, 100]).tolist() if times_ms else [None] * 5
    return PressToLight(median=found[0], p25=found[1], p75=found[2], p95=found[3], max=found[4])
