"""Measures how long the emulated chip takes over a frame, for nodes/platforms/native/charged_mac.c.

With pings of several sizes, the shortest pause before a packet's second fragment is the time to send a
frame, and a relay's shortest pause is the time to receive one and to send one. The shortest have no random
back-off in them. No TCP runs, and no goodput is looked at.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from testbed.batch import run_scenario
from testbed.scenario import scenario_from_mapping

_ONE_FRAME_BYTES = (4, 20, 40, 60)
_TWO_FRAMES_BYTES = (110, 130, 150, 170)

# What a native node spends anyway: the receiver's delay, entering the service, two ramp-ups and the CCA.
_RADIO_US = 23 + 10 + 2 * 40 + 128


def _frames() -> pd.DataFrame:
    """Each frame, with the sender and the end of the two before it."""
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
        "duration": "100s",
        "nodes": {name: {} for name in ("n0", "n1", "n2", "a", "b")},
        "links": [
            {"between": ends, "path_loss": "70dB"} for ends in (("n0", "n1"), ("n1", "n2"), ("a", "b"))
        ],
        "flow_defaults": {"protocol": "ping"},
        "flows": flows,
    }
    with tempfile.TemporaryDirectory() as folder:
        summary = run_scenario(scenario_from_mapping(scenario), Path(folder))
        frames = pd.read_parquet(Path(folder, "tables", "frames.parquet"))
    frames = frames[frames["time_s"] > (summary.warmup_s or 0)].drop_duplicates("frame").sort_values("frame")
    frames["end_s"] = frames["time_s"] + (6 + frames["size_bytes"]) * 32e-6
    joined: pd.DataFrame = pd.concat(
        [frames, frames.shift(1).add_suffix("_ack"), frames.shift(2).add_suffix("_before")], axis=1
    )
    return joined


def _line(frames: pd.DataFrame, since: str) -> np.ndarray:
    """Nanoseconds for each byte and for each frame, through the shortest pause before each size of frame."""
    pauses_ns = ((frames["time_s"] - frames[since]) * 1e9 - _RADIO_US * 1000).groupby(frames["size_bytes"])
    shortest_ns = pauses_ns.min()[pauses_ns.size() >= 20]
    print(shortest_ns.round().to_string())
    return np.polyfit(shortest_ns.index.to_numpy(float), shortest_ns.to_numpy(float), deg=1)


def main() -> None:
    frames = _frames().query("type == 'data' and type_ack == 'ack' and time_s - end_s_ack < 0.005")
    sending = _line(frames.query("sender == 'a' and sender_before == 'a'"), "end_s_ack")
    relaying = _line(frames.query("sender == 'n1' and receiver_before == 'n1'"), "end_s_before")
    for name, (byte_ns, frame_ns) in (("SEND", sending), ("RECEIVE", relaying - sending)):
        print(f"{name}_FRAME_NS {frame_ns:.0f}\n{name}_BYTE_NS {byte_ns:.0f}")


if __name__ == "__main__":
    main()
