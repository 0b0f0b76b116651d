"""Each transport's description agrees with its code, on the nodes and on the server."""

from support.workloads import served

from testbed.transports import TRANSPORTS


def test_each_carries_its_largest_message_each_way_and_has_its_figures(tmp_path):
    flows = {}
    for name, transport in TRANSPORTS.items():
        size = f"{transport.most_message_bytes or 1500}B"
        traffic = {"every": "20s", "size": size} | (
            {"reply": size} if "reply" in transport.traffic_keys else {}
        )
        for source, target in [("n0", "server"), ("server", "n0")] if transport.runs_on == "stack" else []:
            flows[f"{name}-{source}"] = {
                "from": source,
                "to": target,
                "protocol": name,
                "traffic": traffic,
                "queue": 1,
            }
    figures = served(tmp_path, "40s", flows).summary["flows"]
    assert len(figures) >= 14
    for name, flow in figures.items():
        transport = TRANSPORTS[flows[name]["protocol"]]
        assert (flow["sent"], flow["delivered"]) == (2, 2), name
        assert (flow["retransmissions"] is not None) == transport.is_reliable, name
        assert (flow["fast_retransmissions"] is not None) == transport.is_stream, name
