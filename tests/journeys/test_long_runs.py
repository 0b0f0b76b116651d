"""What the controller keeps of lost messages, and how a transport's many tries are summed up."""

import testbed
from testbed.mesh.flows.losses import MemberLosses
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.results.loss import Loss

NODES = {"gw": {"role": "border-router", "position": [0, 0]}, "a": {"position": [30, 0]}}


def test_old_losses_are_only_counted(tmp_path, monkeypatch):
    kept, forget = [], MemberLosses.forget

    def watched(self, under_way, before_ns):
        kept.append(max(len(under_way), len(self.written), len(self.explained)))
        forget(self, under_way, before_ns)

    monkeypatch.setattr(MemberLosses, "forget", watched)
    drops = []  # which only the flows of other firmware need
    monkeypatch.setattr(StackDrops, "take", lambda self, node, drop: drops.append(drop))
    scenario = {
        "duration": "2h",
        "defaults": {"backend": "native"},
        "nodes": NODES,
        "flows": {"up": {"from": "a", "to": "server", "protocol": "udp", "traffic": {"every": "10s"}}},
        "events": [{"at": "0s", "packet_loss": {"node": "gw", "rate": "100%"}}],
    }
    result = testbed.run(scenario, tmp_path / "out")
    assert result.summary["flows"]["up"]["lost"]["injected"] == result.summary["flows"]["up"]["sent"] == 720
    assert sorted(result.losses["sequence"]) == list(range(720))
    assert len(kept) > 8
    assert max(kept) < 130  # those of 20 minutes
    assert not drops


def test_a_drop_that_the_air_tells_of_before_the_source_has_one_row():
    losses, rows = MemberLosses("a"), []
    losses.write = lambda *row: rows.append(row)
    losses.explain(0, Loss(5, "a", "source_queue", "it gave way to a newer message"))
    losses.on_sent(0, 1, has_arrived=False)
    losses.drop(0, 5, 1)
    assert len(rows) == 1
    assert losses.written_causes({}) == {"source_queue": 1}
    assert not losses.written  # or the row would be taken for that of a late arrival


def test_a_stream_to_a_dead_node_blames_how_most_of_its_packets_ended(tmp_path):
    """Beside the other flows, the relay drops some of them for their age, and in the end loses its route."""
    flow = {"from": "gw", "to": "s", "traffic": {"every": "2s"}}
    scenario = {
        "duration": "60s",
        "defaults": {"backend": "native"},
        "nodes": {"gw": NODES["gw"], "r": {"position": [60, 0]}, "s": {"position": [120, 0]}},
        "flows": {name: flow | {"protocol": name} for name in ("udp", "coap", "ping", "tcp")},
        "events": [{"at": "10s", "power_off": "s"}],
    }
    losses = testbed.run(scenario, tmp_path / "out").losses.query("flow == 'tcp'")
    assert losses[["cause", "node", "next_node"]].to_numpy().tolist() == [["retries", "r", "s"]] * 25
