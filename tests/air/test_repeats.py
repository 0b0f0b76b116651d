"""The air counts link retries from the frames alone."""

from itertools import groupby

from support.runs import run


def test_a_frame_that_is_repeated_at_a_later_poll_is_a_link_retry(tmp_path):
    """Frames to another child come between the two."""
    scenario = """
duration: 20s
drain: 0s
defaults: {backend: native}
nodes: {parent: {}, child: {role: sleepy, poll: 500ms}, awake: {role: end-device}}
links: [{between: [parent, child], path_loss: 60dB}, {between: [parent, awake], path_loss: 60dB}]
flows:
  rare: {from: parent, to: child, protocol: udp, traffic: {every: 1s, burst: 2}}
  often: {from: parent, to: awake, protocol: udp, traffic: {every: 50ms}}
events: [{frame_loss: {from: parent, to: child, rate: 30%}}]
"""
    result = run(tmp_path, scenario)
    start_s = result.summary["warmup_s"]
    shown = f"wpan.frame_type == 1 && wpan.security == 1 && frame.time_epoch >= {start_s}"
    own = set(result.table("frames").query("sender == 'parent'")["frame"])
    rows = result.tshark(shown, "frame.number", "wpan.aux_sec.frame_counter")
    counters = [counter for number, counter in rows if int(number) in own]
    assert len(set(counters)) + 5 < len(list(groupby(counters)))
    assert result.summary["nodes"]["parent"]["link_retries"] == len(counters) - len(set(counters))
