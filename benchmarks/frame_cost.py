"""Measures how long the emulated chip takes over a frame, for nodes/platforms/native/charged_mac.c.

With pings of several sizes, the pause from an ACK's end until the MAC has a packet's second fragment is the
time to send a frame, and a relay's pause is the time to receive one and to send one. An application takes
them, since on the air the spacing of frames and the relay's own ACK hide them. No TCP runs, and no goodput is
looked at.

For charged_groups.c, a multicast's pauses in the two cores are taken too: the shortest from making it to its
first frame, and the shortest from that frame's end to its delivery. A native node is charged what they have
beyond the frame's own time.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from testbed.batch import run_scenario
from testbed.scenario import scenario_from_mapping

_ONE_FRAME_BYTES = (4, 20, 40, 60)
_TWO_FRAMES_BYTES = (110, 130, 150, 170)

_LONGEST_PAUSE_US = 2000  # a frame that comes later did not wait for the one before
_LEAST_PAUSES = 15

# What a native node spends anyway: entering the service, the receiver's delay, two ramp-ups and the CCA.
_SERVICE_US = 10
_RECEIVER_US = 23 + _SERVICE_US
_SENDER_US = 2 * 40 + 128


def _logs() -> tuple[str, str]:
    """Of a node that sends fragments, and of a relay."""
    flows = {
        f"p{size}": {
            "from": ends[0],
            "to": ends[1],
            "start": f"{100 * turn}ms",
            "traffic": {"size": f"{size}B"},
        }
        for turn, size in enumerate(_ONE_FRAME_BYTES + _TWO_FRAMES_BYTES)
        for ends in [("n2", "n0") if size in _ONE_FRAME_BYTES else ("a", "b")]
    }
    scenario = {
        "duration": "30s",
        "defaults": {"firmware": {"application": Path(__file__).with_name("frame_pauses")}},
        "nodes": {name: {} for name in ("n0", "n1", "n2", "a", "b")},
        "links": [
            {"between": ends, "path_loss": "70dB"} for ends in (("n0", "n1"), ("n1", "n2"), ("a", "b"))
        ],
        "flow_defaults": {"protocol": "ping"},
        "flows": flows,
    }
    with tempfile.TemporaryDirectory() as folder:
        run_scenario(scenario_from_mapping(scenario), Path(folder))
        return Path(folder, "logs", "a.log").read_text(), Path(folder, "logs", "n1.log").read_text()


def _line(log: str) -> np.ndarray:
    """Nanoseconds for each byte and for each frame, through the median pause before each size of frame."""
    rows = pd.DataFrame(re.findall(r"pause (\d+) (\d+)", log), columns=["size_bytes", "pause_us"]).astype(int)
    pauses_us = rows[rows["pause_us"] < _LONGEST_PAUSE_US].groupby("size_bytes")["pause_us"]
    medians_us = pauses_us.median()[pauses_us.size() >= _LEAST_PAUSES] - _SERVICE_US
    print(medians_us.to_string())
    return np.polyfit(medians_us.index.to_numpy(float), medians_us.to_numpy(float) * 1000, deg=1)


def _packet_pauses() -> tuple[int, float, float]:
    """The size of a multicast's frame, and the nanoseconds before and after it."""
    flow = {"from": "a", "to": "group", "protocol": "coap-non", "multicast": True}
    scenario = {
        "duration": "30s",
        "nodes": {"a": {}, "b": {}},
        "groups": {"group": {"nodes": ["b"]}},
        "links": [{"between": ["a", "b"], "path_loss": "70dB"}],
        "flows": {"off": flow | {"traffic": {"every": "300ms"}}},
    }
    with tempfile.TemporaryDirectory() as folder:
        run_scenario(scenario_from_mapping(scenario), Path(folder))
        frames, arrivals = (
            pd.read_parquet(Path(folder, "tables", f"{name}.parquet")) for name in ("frames", "deliveries")
        )
    frames = frames.query("sender == 'a'").assign(start_s=frames["time_s"]).sort_values("time_s")
    rows = pd.merge_asof(arrivals[["time_s", "latency_ms"]], frames, on="time_s")
    size_bytes = int(rows["size_bytes"].median())
    since_start_ns = (rows["time_s"] - rows["start_s"]) * 1e9
    before_ns = (rows["latency_ms"] * 1e6 - since_start_ns).min() - _SENDER_US * 1000
    return size_bytes, before_ns, since_start_ns.min() - ((6 + size_bytes) * 32 + _RECEIVER_US) * 1000


def main() -> None:
    sending, relaying = map(_line, _logs())
    size_bytes, before_ns, after_ns = _packet_pauses()
    for name, (byte_ns, frame_ns), pause_ns in (
        ("SEND", sending, before_ns),
        ("RECEIVE", relaying - sending, after_ns),
    ):
        print(f"{name}_FRAME_NS {frame_ns:.0f}\n{name}_BYTE_NS {byte_ns:.0f}")
        print(f"{name}_PACKET_NS {pause_ns - frame_ns - byte_ns * size_bytes:.0f}")


if __name__ == "__main__":
    main()
