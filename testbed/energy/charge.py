"""The charge that each node has drawn, from its times and its chip's currents."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from testbed.basics import SECOND
from testbed.chips.catalogue import CHIPS
from testbed.scenario.model import Node
from testbed.simulation.usage import Tallies, Values
from testbed.wire.emulated import Load, loads_in

TOTALS = 4
_RADIO_UC, _RADIO_S, _REST_UC, _REST_S = range(TOTALS)


def radio_current_ua(spent: Values) -> Values:
    """`spent` is the difference between two of `ChargeMeter.totals`."""
    with np.errstate(invalid="ignore"):  # a board may have reported nothing
        return np.asarray(spent[_RADIO_UC] / spent[_RADIO_S])


def current_ua(spent: Values) -> Values:
    """NaN for a node with no core to count."""
    with np.errstate(invalid="ignore"):
        return np.asarray(radio_current_ua(spent) + spent[_REST_UC] / spent[_REST_S])


def charge_uc(spent: Values) -> Values:
    """For a node with no core to count, the radio's alone."""
    return np.asarray(spent[_RADIO_UC] + np.nan_to_num(spent[_REST_UC]))


class ChargeMeter:
    def __init__(self, nodes: Sequence[Node]) -> None:
        kinds = [(node.chip, node.currents, node.extra_current_ua) for node in nodes]
        alike = dict(zip(kinds, nodes, strict=True))  # one node of each kind stands for the rest
        places = {kind: place for place, kind in enumerate(alike)}
        self._kinds = np.array([places[kind] for kind in kinds], np.intp)
        self._nodes = [(node, CHIPS[node.chip].data_sheet) for node in alike.values()]
        self._radio_ua = cache(self._radio_currents_ua)
        self._rest_ua = cache(self._rest_currents_ua)

    def totals(self, usage: Tallies) -> Values:
        """The radio's charge and the rest's, each with the time that it covers, for each of the tallies.

        The sums go in one order, so that no digit depends on how a sample came.
        """
        radio_ua_ns = usage.rx_ns * self.radio_ua(usage, None)
        for power_dbm, tx_ns in sorted(usage.tx_ns_by_dbm.items()):
            radio_ua_ns += tx_ns * self.radio_ua(usage, power_dbm)
        rest_ua_ns = np.where(np.isnan(usage.busy_ns), np.nan, 0)
        for combination, spent_ns in sorted(usage.ns_by_loads.items()):
            rest_ua_ns += spent_ns * self._rest_ua(combination)
        for (number, _), device_uc in sorted(usage.device_charges_uc.items()):
            rest_ua_ns[..., number] += device_uc * SECOND
        totals: Values = np.array([radio_ua_ns, usage.radio_counted_ns, rest_ua_ns, usage.cpu_counted_ns])
        return totals / SECOND

    def radio_ua(self, usage: Tallies, power_dbm: int | None) -> Values:
        """No power means receiving. The air knows the power, and the chip which regulator supplied it."""
        mode = Load.RX if power_dbm is None else Load.TX
        ldo_share = usage.ns_with(mode, Load.LDO) / np.maximum(usage.ns_with(mode), 1)
        return np.add(
            (1 - ldo_share) * self._radio_ua(power_dbm, False), ldo_share * self._radio_ua(power_dbm, True)
        )

    def _radio_currents_ua(self, power_dbm: int | None, on_ldo: bool) -> Values:
        return np.array(
            [
                _chosen(node.currents.rx_ua, sheet.rx_ua(on_ldo=on_ldo))
                if power_dbm is None
                else _chosen(node.currents.tx_ua, sheet.tx_ua(power_dbm, on_ldo=on_ldo))
                for node, sheet in self._nodes
            ],
            float,
        )[self._kinds]

    def _rest_currents_ua(self, combination: int) -> Values:
        loads = loads_in(combination)
        return np.array([_rest_ua(node, loads) for node, _ in self._nodes], float)[self._kinds]


def _rest_ua(node: Node, loads: frozenset[Load]) -> float:
    if Load.POWERED not in loads:
        return 0
    return sleep_ua(node, loads) + node.extra_current_ua + working_ua(node, loads)


def sleep_ua(node: Node, loads: frozenset[Load]) -> float:
    chip = CHIPS[node.chip]
    return _chosen(node.currents.sleep_ua, chip.data_sheet.sleep_ua) * chip.sleep_share(loads)


def working_ua(node: Node, loads: frozenset[Load]) -> float:
    """What the core and the peripherals add."""
    own, sheet = node.currents, CHIPS[node.chip].data_sheet
    cpu_ua = _chosen(own.cpu_ua, sheet.cpu_ua(loads)) if Load.CPU in loads else 0
    peripherals_ua = sheet.peripherals_ua(loads)
    if own.idle_ua is None:
        return cpu_ua + peripherals_ua
    return cpu_ua + own.idle_ua * (peripherals_ua > 0 and not loads & {Load.CPU, Load.RX, Load.TX})


def _chosen(own_ua: float | None, sheets_ua: float) -> float:
    return sheets_ua if own_ua is None else own_ua
