"""The example building, in which all the parts of a product meet."""

from support.workloads import example


def test_the_building_outlives_its_leader_a_new_channel_and_a_factory_reset(tmp_path):
    result = example(tmp_path, "building-outage")
    flows, events = result.summary["flows"], result.table("events")
    # The server may give its session up, and try for a new one, before the way to the lock is back.
    in_the_outage = "flow unlock began a handshake that never completed, between server and lock"
    assert set(result.summary["warnings"]) <= {in_the_outage}
    assert len(result.summary["nodes"]) == 40
    assert flows["lights-off"]["reliability"] > 0.95
    assert flows["unlock"]["reliability"] > 0.95
    # A lock that comes back under another parent gets nothing until the old one has given it up, after 240 s.
    lost_s = result.table("losses").query("flow == 'afterwards'")["time_s"] - result.summary["warmup_s"]
    assert lost_s.between(30 * 60, 35 * 60).all()
    assert flows["afterwards"]["reliability"] > 0.75
    assert len(events.query("event == 'commissioned' and node == 'lock'")) == 2
    assert events.query("event == 'dataset_active'")["node"].nunique() == 40
    assert "Host:lock.default.service.arpa." in result.log("plug2")
