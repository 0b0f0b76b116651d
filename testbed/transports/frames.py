"""Bare frames from one probe to another. nodes/probe sends them."""

from testbed.basics import MICROSECOND, MILLISECOND
from testbed.transports.description import Refusal, Timing, Transport

_LEAST_BYTES = 17  # a probe frame's header, flow and sequence numbers, and checksum
_MOST_BYTES = 127
_BYTE_US = 32
_PHY_HEADER_BYTES = 6
_TURNAROUND_US = 200  # what a probe needs between two frames


def _check_timing(timing: Timing) -> Refusal | None:
    if timing.arrivals == "poisson":
        return Refusal("arrivals", "frames must keep their distance; use `jitter`")
    if not _LEAST_BYTES <= timing.size_bytes <= _MOST_BYTES:
        return Refusal("size", f"a frame is the whole PSDU, from {_LEAST_BYTES}B to {_MOST_BYTES}B")
    shortest_us = (timing.size_bytes + _PHY_HEADER_BYTES) * _BYTE_US + _TURNAROUND_US
    if timing.every_ns - timing.jitter_ns < shortest_us * MICROSECOND:
        return Refusal(
            "every",
            f"`every` less `jitter` must be at least {shortest_us}us, "
            f"the time to send {timing.size_bytes}B and turn around",
        )
    return None


TRANSPORT = Transport(
    name="frames",
    number=7,
    runs_on="probe",
    traffic_defaults={"every_ns": 20 * MILLISECOND, "size_bytes": _MOST_BYTES},
    traffic_keys=(),
    check_timing=_check_timing,
)
