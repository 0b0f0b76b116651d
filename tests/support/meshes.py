"""Small meshes for scripts, and the check that a script's result repeats without it."""

import testbed

PAIR = {"nodes": {"a": {"position": [0, 0]}, "b": {"position": [20, 0]}}, "defaults": {"backend": "native"}}
# The sensor reaches the border router through the relay.
CHAIN = {
    "defaults": {"backend": "native"},
    "nodes": {"gw": {"role": "border-router"}, "relay": {}, "sensor": {"role": "sleepy"}},
    "links": [{"between": pair, "path_loss": "70dB"} for pair in (["gw", "relay"], ["relay", "sensor"])],
}


def capture(result):
    return (result.folder / "capture.pcap").read_bytes()


def assert_same(one, other):
    assert capture(one) == capture(other)
    assert one.summary["flows"] == other.summary["flows"]
    assert one.summary["nodes"] == other.summary["nodes"]
    for name in one.tables:
        keys = list(one[name].columns)  # rows of one moment may come in another order
        first, second = (each[name].astype(str).sort_values(keys, ignore_index=True) for each in (one, other))
        assert first.equals(second), name


def assert_repeats(result):
    assert_same(result, testbed.run(result.folder / "scenario.yaml"))
