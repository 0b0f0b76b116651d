"""Adds up what a board's firmware has counted, over all its boots."""

from collections import Counter

import numpy as np

from testbed.basics import MICROSECOND
from testbed.simulation.usage import Usage, Values
from testbed.wire.board import Spent
from testbed.wire.emulated import Load, combination_of


class BoardUsage:
    def __init__(self) -> None:
        self._totals = np.zeros(6, np.int64)  # the time that they cover, then as in `Spent`
        self._last: np.ndarray | None = None
        self._off_since_ns: int | None = None
        self._off_us = 0
        self._sending_us_by_dbm: Counter[int] = Counter()

    @property
    def is_reported(self) -> bool:
        """Since the last boot."""
        return self._last is not None

    def add(self, time_us: int, spent: Spent) -> None:
        counts = np.array(
            [time_us, spent.radio_us, spent.sending_us, spent.busy_us, spent.frames, spent.retries]
        )
        if self._last is not None:
            gained = counts - self._last
            self._totals += gained
            self._sending_us_by_dbm[spent.tx_power_dbm] += int(gained[2])
        self._last = counts

    def restart(self, now_ns: int, *, is_off: bool) -> None:
        """Time that is meant as a loss of power counts, with nothing spent. Other silence does not count."""
        if self._off_since_ns is not None:
            self._off_us += (now_ns - self._off_since_ns) // MICROSECOND
        self._last, self._off_since_ns = None, now_ns if is_off else None

    def fill(self, usage: Usage, number: int, *, has_radio: bool) -> None:
        def put(ns_by_key: dict[int, Values], key: int, spent_ns: float) -> None:
            ns_by_key.setdefault(key, np.zeros_like(usage.rx_ns))[number] = spent_ns

        if self._off_since_ns is not None:
            self.restart(usage.time_ns, is_off=True)
        on_ns, radio_ns, sending_ns, busy_ns = self._totals[:4] * MICROSECOND
        counted_ns = on_ns + self._off_us * MICROSECOND
        put(usage.ns_by_loads, combination_of(Load.POWERED), on_ns - busy_ns)
        put(usage.ns_by_loads, combination_of(Load.POWERED, Load.CPU), busy_ns)
        usage.cpu_counted_ns[number], usage.busy_ns[number] = counted_ns, busy_ns
        if has_radio:
            usage.radio_counted_ns[number] = counted_ns
            usage.rx_ns[number] = radio_ns - sending_ns
            for power_dbm, sending_us in self._sending_us_by_dbm.items():
                put(usage.tx_ns_by_dbm, power_dbm, sending_us * MICROSECOND)
            usage.frames[number], usage.retries[number] = self._totals[4:]
