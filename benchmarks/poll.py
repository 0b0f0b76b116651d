"""Where the charge of a sleepy node goes, when it only polls its parent each second."""

import tempfile
from collections import Counter
from pathlib import Path

from testbed.basics import MICROSECOND, SECOND
from testbed.batch import run_scenario
from testbed.chips import nrf52840
from testbed.mesh.mesh import Mesh
from testbed.scenario import scenario_from_mapping
from testbed.simulation.usage import Usage
from testbed.wire.emulated import Load, loads_in

_WARMUP_S, _POLLS = 90, 600
_CHILD = 0  # nodes are numbered by name


def _parts_ua(loads: frozenset[Load]) -> dict[str, float]:
    chip = nrf52840.FACTS.data_sheet
    return {
        "Radio sends": (Load.TX in loads) * chip.tx_ua(0, on_ldo=False),
        "Radio listens": (Load.RX in loads) * chip.rx_ua(on_ldo=False),
        "Core is awake": (Load.CPU in loads) * chip.cpu_ua(loads),
        "Crystal starts" if Load.CRYSTAL_START in loads else "Timers": chip.peripherals_ua(loads),
    }


def main() -> None:
    nodes = {"child": {"position": [5, 0], "role": "sleepy", "poll": "1s"}, "parent": {"position": [0, 0]}}
    scenario = scenario_from_mapping({"duration": f"{_POLLS}s", "warmup": f"{_WARMUP_S}s", "nodes": nodes})
    marks: list[Usage] = []

    def mark(mesh: Mesh) -> None:
        if mesh.control.now_ns in (_WARMUP_S * SECOND, (_WARMUP_S + _POLLS) * SECOND):
            marks.append(mesh.experiment.simulation.usage())

    with tempfile.TemporaryDirectory() as folder:
        summary = run_scenario(scenario, Path(folder, "out"), on_second=[mark])
    times_us: Counter[str] = Counter()
    charges_uc: Counter[str] = Counter()
    for sign, usage in zip((-1, 1), marks, strict=True):
        for combination, spent_ns in usage.ns_by_loads.items():
            for part, current_ua in _parts_ua(loads_in(combination)).items():
                times_us[part] += sign * bool(current_ua) * spent_ns[_CHILD] / MICROSECOND / _POLLS
                charges_uc[part] += sign * current_ua * spent_ns[_CHILD] / SECOND / _POLLS
    for part, charge_uc in charges_uc.items():
        print(f"{part}: {times_us[part]:.0f} µs, {charge_uc:.2f} µC")
    print(f"A poll: {charges_uc.total():.2f} µC. Mean current: {summary.nodes['child'].current_ua:.2f} µA")


if __name__ == "__main__":
    main()
