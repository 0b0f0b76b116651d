"""A loss is judged seconds after its frames, by how strong they were then at a radio that did not listen."""

import pytest

import testbed

AWAY = {"at": "1.6s", "move": {"node": "b", "to": [10_000, 0]}}
WEAKENED = {"at": "0.5s", "for": "1s", "attenuate": {"from": "a", "to": "b", "by": "60dB"}}


@pytest.mark.parametrize(
    ("changes", "is_in_reach"),
    [([], True), ([AWAY], True), ([WEAKENED], False)],
    ids=["nothing changes", "it moves away afterwards", "an attenuation has ended since"],
)
def test_a_router_whose_radio_was_off_has_missed_what_was_in_its_reach(tmp_path, changes, is_in_reach):
    once = {"start": "1s", "stop": "1.5s", "traffic": {"every": "10s"}}
    scenario = {
        "duration": "3s",
        "drain": "8s",
        "defaults": {"backend": "native"},
        "nodes": {"a": {"position": [0, 0]}, "b": {"position": [20, 0]}, "c": {"position": [0, 20]}},
        "groups": {"lights": {"nodes": ["b"]}},
        "flows": {
            "off": {"from": "a", "to": "lights", "protocol": "udp", "multicast": True} | once,
            "later": {"from": "a", "to": "c", "protocol": "udp", "traffic": {"every": "100ms"}},
        },
        "events": [
            {"at": "0.5s", "console": {"node": "b", "send": "ifconfig down"}},
            {"at": "0.5s", "for": "1s", "attenuate": {"from": "c", "to": "b", "by": "60dB"}},
            *changes,
        ],
    }
    (loss,) = testbed.run(scenario, tmp_path / "out").losses.query("flow == 'off'").itertuples()
    if is_in_reach:
        assert (loss.cause, loss.node, loss.next_node, loss.fate) == ("retries", "a", "b", "radio_off")
    else:
        assert loss.cause == "no_route"
