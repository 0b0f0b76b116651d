"""A node's charge by what used it, from the times that the air has booked."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from testbed.basics import SECOND
from testbed.energy.charge import ChargeMeter, radio_current_ua, sleep_ua, working_ua
from testbed.scenario.model import Node
from testbed.simulation.usage import Usage
from testbed.wire.charge import Consumer, Purpose, PurposeTime
from testbed.wire.emulated import Load, loads_in

# By a purpose's name in lower case, or `sleep` or `devices`; a flow's by its number.
Charges = defaultdict[str | int, float]
_Row = tuple[int, int, int, int, int, float]  # a `PurposeTime` without its node

_SERIAL = frozenset({Load.UART, Load.DMA})


class Splitter:
    """Of the time from `first`, at which the air's purposes were cleared, to `last`."""

    def __init__(self, meter: ChargeMeter, first: Usage, last: Usage) -> None:
        self._first, self._last = first, last
        self._rows = PurposeTime.array(last.purpose_times)
        self._starts = np.searchsorted(self._rows["node"], np.arange(len(last.rx_ns) + 1))
        self._radio_ua = radio_current_ua(meter.totals(last) - meter.totals(first))
        self._state_ua = cache(lambda power_dbm: meter.radio_ua(last, power_dbm))

    def radio_uc(self, number: int, measured_ns: int, *, is_real: bool) -> Charges:
        charges = Charges(float)
        for purpose, flow, consumer, power_dbm, _, spent_ns in (
            self._real_radio_rows(number) if is_real else self._booked_rows(number)
        ):
            if consumer != Consumer.CHIP:
                state_ua = self._state_ua(power_dbm if consumer == Consumer.TRANSMITTER else None)[number]
                charges[_key(purpose, flow)] += spent_ns * state_ua
        # Of a regulator that was switched, only its share of all the radio's time is known.
        total = sum(charges.values())
        return _scaled(charges, self._radio_ua[number] * measured_ns / SECOND / total if total else 0)

    def rest_uc(self, number: int, node: Node, measured_ns: int) -> Charges:
        first, last, charges = self._first, self._last, Charges(float)
        rows = self._board_rows(number) if node.backend == "board" else self._booked_rows(number)
        for purpose, flow, consumer, _, combination, spent_ns in rows:
            if consumer == Consumer.CHIP:
                for key, current_ua in _shares_ua(node, combination, purpose, flow).items():
                    charges[key] += spent_ns * current_ua / SECOND
        for place in range(len(node.devices)):
            before_uc, after_uc = (usage.device_charges_uc.get((number, place), 0) for usage in (first, last))
            charges["devices"] += after_uc - before_uc
        # A board's reports, and the samples of a run that broke off, leave a last stretch uncounted.
        return _scaled(charges, measured_ns / (last.cpu_counted_ns[number] - first.cpu_counted_ns[number]))

    def _booked_rows(self, number: int) -> Iterator[_Row]:
        return (row[1:] for row in self._rows[self._starts[number] : self._starts[number + 1]].tolist())

    def _real_radio_rows(self, number: int) -> Iterator[_Row]:
        first, last = self._first, self._last
        yield Purpose.LISTENING, 0, Consumer.RECEIVER, 0, 0, last.rx_ns[number] - first.rx_ns[number]
        for power_dbm, tx_ns in last.tx_ns_by_dbm.items():
            spent_ns = (tx_ns - first.tx_ns_by_dbm.get(power_dbm, 0))[number]
            yield Purpose.OTHER_FRAMES, 0, Consumer.TRANSMITTER, power_dbm, 0, spent_ns

    def _board_rows(self, number: int) -> Iterator[_Row]:
        for combination, total_ns in self._last.ns_by_loads.items():
            spent_ns = (total_ns - self._first.ns_by_loads.get(combination, 0))[number]
            yield Purpose.UNCLAIMED, 0, Consumer.CHIP, 0, combination, spent_ns


def _shares_ua(node: Node, combination: int, purpose: int, flow: int) -> Mapping[str | int, float]:
    """What the chip draws beside its radio."""
    loads = _loads_in(combination)
    if Load.POWERED not in loads:
        return {}
    shares_ua: Charges = Charges(float, {"sleep": sleep_ua(node, loads), "devices": node.extra_current_ua})
    is_idle = purpose == Purpose.LISTENING and Load.CPU not in loads
    own_ua = working_ua(node, loads)
    if Load.UART in loads:
        shares_ua["console"] = own_ua if is_idle else own_ua - working_ua(node, loads - _SERIAL)
        own_ua -= shares_ua["console"]
    shares_ua["core" if is_idle else _key(purpose, flow)] += own_ua
    return shares_ua


_loads_in = cache(loads_in)


def _key(purpose: int, flow: int) -> str | int:
    return flow if purpose == Purpose.FLOW else Purpose(purpose).name.lower()


def _scaled(charges: Charges, factor: float) -> Charges:
    return Charges(float, {key: float(charge * factor) for key, charge in charges.items()})
