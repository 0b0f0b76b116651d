"""JEDI in a run: the example building, with its hours shortened to minutes."""

import pytest
from support.runs import ROOT
from support.workloads import example

import testbed
from testbed.errors import InputError
from testbed.scenario import load_scenario
from testbed.scenario.dump import dump_scenario

pytestmark = pytest.mark.xdist_group("jedi scenarios")

BUILDING = ROOT / "scenarios" / "jedi-building.yaml"
FLOW = "flows.temperature"
GRANTS = """jedi.grants=[
    {to: manager, uri: site/*},
    {from: manager, to: alice, uri: site/floor1/+/temp, until: 4min},
    {name: tenant, from: manager, to: bob, uri: site/floor1/*},
    {from: bob, to: guest, uri: site/floor1/room3/*},
    {from: manager, to: carol, uri: site/floor2/*}]"""
MINUTES = ("duration=6min", "jedi.rotation=2min", GRANTS, f"{FLOW}.start=5s", "nodes.n2.poll=1s")
REVOKE = "{at: 3min, revoke: tenant}"


def building(folder, *overrides, events=REVOKE, backend="native"):
    return example(folder, "jedi-building", *MINUTES, f"events=[{events}]", *overrides, backend=backend)


def decrypted(result):
    readers = result.summary["flows"]["temperature"]["readers"]
    return {name: reader["decrypted"] for name, reader in readers.items()}


def payloads(result):
    return {bytes.fromhex(row[0]) for row in result.tshark("tcp.len > 0", "tcp.payload") if row[0]}


@pytest.fixture(scope="module")
def emulated(tmp_path_factory):
    return building(tmp_path_factory.mktemp("building"), backend="renode")


def test_only_the_right_principals_decrypt(emulated):
    assert decrypted(emulated) == {"manager": 36, "alice": 24, "bob": 18, "guest": 18, "carol": 0}
    flow = emulated.summary["flows"]["temperature"]
    assert all(reader["decrypted"] + reader["refused"] == 36 for reader in flow["readers"].values())
    assert flow["readers"]["alice"]["authentic"] == 24
    assert (flow["reliability"], flow["rotations"]) == (1, 4)  # the revocation costs one


def test_no_plaintext_is_on_the_air(emulated, tmp_path):
    plain = payloads(building(tmp_path, f"{FLOW}.jedi=null", "expect=null", events=""))
    pieces = {payload[start : start + 8] for payload in plain for start in (4, 40, 70)}
    sealed = payloads(emulated)
    assert len(plain) == 36 <= len(sealed)
    assert not any(piece in payload for piece in pieces for payload in sealed)


@pytest.mark.parametrize("protocol", ["tcp", "coap"])
def test_a_wrapped_key_that_is_lost_is_sent_again(tmp_path, protocol):
    outage = "{at: 119s, for: 100s, packet_loss: {node: n0, rate: 100%}}"
    result = building(tmp_path, f"{FLOW}.protocol={protocol}", events=outage)
    flow = result.summary["flows"]["temperature"]
    assert flow["rotations"] == 3
    assert {22, 23} <= set(result.table("deliveries")["sequence"])  # the last under that key
    assert decrypted(result)["manager"] == flow["delivered"]


def test_a_revocation_holds_after_a_reboot(tmp_path):
    result = building(tmp_path, events=REVOKE + ", {at: 200s, reset: n2}")
    assert decrypted(result)["bob"] == 18
    assert result.table("deliveries")["sequence"].max() == 35


def test_a_script_adds_a_sealed_flow_and_revokes_and_its_scenario_repeats_that(tmp_path):
    readings = {"to": "server", "protocol": "coap", "start": "0.5s", "jedi": {"uri": "site/floor1/door"}}
    bare = [GRANTS, "duration=null", "flows=null", "events=[]", "expect=null", "nodes.n2.poll=0.2s"]
    with testbed.start(BUILDING, tmp_path / "script", backend="native", overrides=bare) as mesh:
        mesh.advance("1.234s")
        mesh.add_flow("early", readings | {"from": "n2"})
        mesh.advance("5s")
        assert mesh.figures["flows.early.readers.bob.decrypted"] == 5
        mesh.inject({"revoke": "tenant"})
        mesh.advance("2s")
        mesh.add_flow("late", readings | {"from": "n1"})
        mesh.advance("3s")
    flows = mesh.result.summary["flows"]
    read = {name: [flows[name]["readers"][who]["decrypted"] for who in ("manager", "bob")] for name in flows}
    assert read == {"early": [10, 5], "late": [3, 0]}
    testbed.run(tmp_path / "script" / "scenario.yaml", tmp_path / "again")
    assert len({(tmp_path / name / "capture.pcap").read_bytes() for name in ("script", "again")}) == 1


def test_aes_alone_sends_no_keys(tmp_path):
    result = building(tmp_path, f"{FLOW}.jedi={{uri: site/a, aes_only: true}}", "expect=null", events="")
    flow = result.summary["flows"]["temperature"]
    assert (flow["delivered"], flow["key_bytes"]) == (36, 0)


def test_a_run_shorter_than_a_rotation_gives_no_battery_life(emulated, tmp_path):
    result = building(tmp_path, "duration=1min", events="", backend="renode")
    assert result.summary["nodes"]["n2"]["battery_life_days"] is None
    assert any("battery" in warning for warning in result.summary["warnings"])
    assert emulated.summary["nodes"]["n2"]["battery_life_days"] > 0


def test_the_stored_scenario_keeps_the_grants(tmp_path):
    scenario = load_scenario(BUILDING)
    (tmp_path / "stored.yaml").write_text(dump_scenario(scenario))
    assert load_scenario(tmp_path / "stored.yaml") == scenario


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("jedi.grants=[{to: a, uri: x/y/*}, {from: a, to: b, name: tenant, uri: x/*}]", "wider"),
        (f"{FLOW}.jedi.uri={'/'.join('a' * 15)}", "14"),
        (f"{FLOW}.protocol=udp", "protocol must be"),
        (f"{FLOW}.to=n0", "to: server"),
        ("events=[{at: 1s, revoke: nobody}]", "nobody"),
    ],
)
def test_bad_input_is_refused(override, cause):
    with pytest.raises(InputError, match=cause):
        load_scenario(BUILDING, overrides=[override])
