"""Describes a scenario's interferers to the air."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from testbed.basics import CHANNELS, SECOND
from testbed.mesh.effects.agenda import Agenda
from testbed.scenario.events import model as events
from testbed.scenario.traces.noise import read_noise
from testbed.simulation.simulation import Simulation
from testbed.wire import link
from testbed.wire.link import Emitter

_DAY_NS = 86_400 * SECOND

Source = events.Wifi | events.Bluetooth | events.Jam | events.Noise


class Interference:
    def __init__(self, simulation: Simulation, agenda: Agenda, measuring_starts_ns: int) -> None:
        self._agenda = agenda
        self._simulation = simulation
        clock = simulation.scenario.clock
        since_midnight = clock - clock.replace(hour=0, minute=0, second=0, microsecond=0)
        self._midnight_ns = measuring_starts_ns - round(since_midnight.total_seconds() * SECOND)
        self._noise_traces: dict[Path, int] = {}

    def add(self, source: Source, seed: int, start_ns: int, end_ns: int) -> str:
        """Returns a few words for the events table."""
        placement = (
            source.placement
            if not isinstance(source, events.Noise)
            else events.Placement(None, dict.fromkeys(source.nodes, 0.0))
        )
        x_m, y_m, z_m = placement.position_m or (0.0, 0.0, 0.0)
        power_dbm = 0.0 if isinstance(source, events.Noise) else source.power_dbm
        losses = self._packed_losses(placement.path_losses_db)
        base = link.AddInterferer(
            Emitter.JAMMER, end_ns, seed, power_dbm, 1.0, 0, 0, 0, x_m, y_m, z_m, losses
        )
        match source:
            case events.Wifi():
                wifi = replace(base, emitter=Emitter.WIFI, burst_ns=source.burst_ns, number=source.channel)
                self._add_by_load(wifi, source.load, start_ns)
                return f"channel {source.channel} at {power_dbm:g}dBm"
            case events.Bluetooth():
                self._add_by_load(replace(base, emitter=Emitter.BLUETOOTH), source.load, start_ns)
                return f"at {power_dbm:g}dBm"
            case events.Jam():
                self._simulation.send(0, replace(base, channels=_mask(source.channels)), start_ns)
                return f"channels {list(source.channels)} at {power_dbm:g}dBm"
            case events.Noise():
                noise = replace(
                    base,
                    emitter=Emitter.NOISE_TRACE,
                    burst_ns=source.sample_ns,
                    channels=_mask(source.channels),
                )
                self._simulation.send(0, replace(noise, number=self._noise_trace(source.trace)), start_ns)
                return source.trace.name

    def _packed_losses(self, losses_db: Mapping[str, float] | None) -> bytes:
        if losses_db is None:
            return b""
        return np.array([losses_db.get(name, math.inf) for name in self._simulation.names], "<f4").tobytes()

    def _noise_trace(self, path: Path) -> int:
        if path not in self._noise_traces:
            self._noise_traces[path] = len(self._noise_traces)
            self._simulation.send(0, link.AddNoiseTrace(read_noise(path).astype("<f4").tobytes()))
        return self._noise_traces[path]

    def _add_by_load(self, interferer: link.AddInterferer, load: events.DailyLoad, start_ns: int) -> None:
        """One for each stretch of constant load. The day's last load holds past midnight."""
        day_ns = start_ns - (start_ns - self._midnight_ns) % _DAY_NS
        marks = [
            (day_ns + day * _DAY_NS + at_s * SECOND, share) for day in (-1, 0, 1) for at_s, share in load
        ]
        share = [share for time_ns, share in marks if time_ns <= start_ns][-1]
        end_ns = min(interferer.end_ns, *(time_ns for time_ns, _ in marks if time_ns > start_ns))
        if share > 0:
            stretch = replace(interferer, end_ns=end_ns, load=share)
            self._simulation.send(0, stretch, max(start_ns, self._simulation.soonest_ns))
        if end_ns < interferer.end_ns:
            self._agenda.add(end_ns, partial(self._add_by_load, interferer, load))


def _mask(channels: tuple[int, ...]) -> int:
    return sum(1 << CHANNELS.index(channel) for channel in set(channels))
