"""`charge_uc`, against what the standard's timings and the data sheet's currents make of each part."""

import pytest
from support.charge import check_charge

import testbed

pytestmark = pytest.mark.xdist_group("charge")

DURATION_S = 20
RX_UC_PER_US, TX_UC_PER_US = 6530e-6, 6400e-6  # at 0 dBm
# A ramp-up and a check, then a turn, 22 bytes behind 6 of header and the transmitter's stop. The ACK has
# ended a turnaround and 11 bytes after the frame, and the receiver tells of it 23 µs later.
POLL_UC = (40 + 128 + 192 - 21 + 11 * 32 + 23) * RX_UC_PER_US + (20 + 28 * 32 + 21) * TX_UC_PER_US
SLEEPY = {"role": "sleepy", "poll": "1s"}


def flow(source, target, every, **keys):
    return {
        "from": source,
        "to": target,
        "protocol": "udp",
        "traffic": {"every": every, "size": "40B"},
    } | keys


def scenario(backend, children, flows, **keys):
    """`far` reaches the gateway through the relay, and each of the others is the gateway's own child."""
    pairs = [("gw", "relay"), ("relay", "far"), *(("gw", name) for name in children)]
    return {
        "duration": f"{DURATION_S}s",
        "defaults": {"backend": backend},
        "nodes": {"gw": {"role": "border-router"}, "relay": {}, "far": SLEEPY} | children,
        "links": [{"between": list(pair), "path_loss": "70dB"} for pair in pairs],
        "flows": flows,
    } | keys


@pytest.fixture(scope="module", params=["native", "renode"])
def result(request, tmp_path_factory):
    children = dict.fromkeys(
        ["idle", "slow", "fast", "lossy", "lossier", "asked", "secure", "sealed"], SLEEPY
    )
    children["synced"] = {"role": "sleepy", "csl": "500ms"}
    children["reset"] = SLEEPY | {"extra_current": "2uA", "currents": {"sleep": "5uA", "rx": "9mA"}}
    flows = {name: flow(name, "gw", "2s") for name in ("far", "slow", "lossy", "lossier")}
    flows["fast"] = flow("fast", "gw", "1s")
    flows["asked"] = flow("server", "asked", "2s")
    flows["secure"] = flow("secure", "server", "60s", secure=True, start="1s")
    flows["sealed"] = flow("sealed", "server", "2s", protocol="coap", jedi={"uri": "a/b"})
    flows["sealed"]["traffic"]["size"] = "80B"
    events = [
        {"frame_loss": {"node": "lossy", "rate": "10%"}},
        {"frame_loss": {"node": "lossier", "rate": "40%"}},
        {"at": "2s", "console": {"node": "reset", "send": "txpower 8"}},
        {"at": "5s", "for": "4s", "power_off": "reset"},
        {"at": "14s", "reset": "reset"},
    ]
    expect = {"nodes.far.charge_uc.flow_far": {"min": 100}, "nodes.*.charge_uc.other_frames": {"max": 0}}
    written = scenario(request.param, children, flows, events=events, expect=expect)
    return testbed.run(written, tmp_path_factory.mktemp("charge") / "out")


@pytest.fixture
def charge(result):
    return {name: node["charge_uc"] for name, node in result.summary["nodes"].items()}


def is_emulated(result):
    return result.summary["nodes"]["gw"]["current_ua"] is not None


def message_us(result, ends):
    frames = result.frames[result.frames["time_s"] > result.summary["warmup_s"]]
    return (6 + frames.query(f"{ends} and size_bytes > 60")["size_bytes"].median()) * 32


def test_the_parts_add_up_and_meet_the_expectations(result):
    check_charge(result.summary)
    assert {each["passed"] for each in result.summary["expectations"]} == {True}
    assert result.node_summary.loc["far", "charge_uc.flow_far"] > 100


def test_an_idle_child_spends_a_poll_s_charge_on_each_poll(result, charge):
    node, parts = result.summary["nodes"]["idle"], charge["idle"]
    # docs/energy.md: the core, the crystal and the timers add 2 µC.
    assert parts["polls"] / node["polls"] == pytest.approx(POLL_UC + 2 * is_emulated(result), rel=0.1)
    assert not any(parts[part] for part in ("listening", "csl", "forwarding", "other_frames", "core"))
    assert parts["sleep"] == (pytest.approx(3.16 * DURATION_S) if is_emulated(result) else None)


def test_twice_the_messages_cost_twice_as_much_and_leave_the_rest(charge):
    slow, fast = charge["slow"], charge["fast"]
    assert fast["flow_fast"] == pytest.approx(2 * slow["flow_slow"], rel=0.1)
    assert charge["gw"]["flow_fast"] == pytest.approx(2 * charge["gw"]["flow_slow"], rel=0.1)
    assert fast["polls"] == pytest.approx(slow["polls"], rel=0.1)
    assert fast["sleep"] == slow["sleep"]


def test_a_message_costs_its_frame_and_its_ack_at_both_ends(result, charge):
    frame_us, count = message_us(result, "sender == 'slow'"), result.summary["flows"]["slow"]["sent"]
    sending_uc = POLL_UC + (frame_us - 28 * 32) * TX_UC_PER_US
    receiving_uc = (frame_us + 23) * RX_UC_PER_US + (40 + 11 * 32 + 21) * TX_UC_PER_US
    most = 1.25 if is_emulated(result) else 1.05
    assert 0.98 < charge["slow"]["flow_slow"] / count / sending_uc < most
    assert 0.98 < charge["gw"]["flow_slow"] / count / receiving_uc < most


def test_data_that_a_poll_brings_is_its_flow_s(result, charge):
    frame_us = message_us(result, "receiver == 'asked'")
    count = result.summary["flows"]["asked"]["delivered"]
    assert 1 < charge["asked"]["flow_asked"] / count / (frame_us * RX_UC_PER_US) < 1.6
    assert charge["asked"]["polls"] > 1.2 * charge["idle"]["polls"]  # it listens until the data comes


def test_retries_cost_nothing_on_a_clean_link_and_grow_with_loss(result, charge):
    nodes = result.summary["nodes"]
    clean = [name for name, node in nodes.items() if not node["link_retries"]]
    assert clean
    assert {charge[name]["retries"] for name in clean} == {0}
    assert POLL_UC < charge["lossy"]["retries"] < charge["lossier"]["retries"]
    assert POLL_UC < charge["lossier"]["retries"] / nodes["lossier"]["link_retries"] < 3 * POLL_UC
    assert charge["lossier"]["flow_lossier"] == pytest.approx(charge["slow"]["flow_slow"], rel=0.15)


def test_only_those_who_pass_packets_on_have_forwarding(charge):
    assert {name for name, parts in charge.items() if parts["forwarding"]} == {"relay", "gw"}
    assert "flow_far" not in charge["relay"]
    # It receives as the target does and sends as the source does, but listens through its back-offs.
    ends_uc = charge["far"]["flow_far"] + charge["gw"]["flow_far"]
    assert 0.9 * ends_uc < charge["relay"]["forwarding"] < 1.5 * ends_uc


def test_only_a_csl_child_has_windows_and_only_a_router_idle_listening(charge):
    assert [name for name, parts in charge.items() if parts["csl"]] == ["synced"]
    assert charge["synced"]["listening"] == 0
    assert charge["synced"]["csl"] > 2 * DURATION_S * 192 * RX_UC_PER_US
    assert charge["relay"]["listening"] == pytest.approx(6530 * DURATION_S, rel=0.02)
    assert charge["relay"]["upkeep"] > 0


def test_a_node_without_power_draws_nothing_and_rejoining_is_upkeep(result, charge):
    assert charge["reset"]["upkeep"] > POLL_UC
    if is_emulated(result):
        on_s = DURATION_S - 4
        assert charge["reset"]["sleep"] == pytest.approx(5 * on_s, rel=1e-3)
        assert charge["reset"]["devices"] == pytest.approx(2 * on_s, rel=1e-3)
        assert charge["reset"]["console"] > 1000  # it waits for its settings with the UART on


def test_a_handshake_s_charge_is_its_frames_polls_and_ciphers(result, charge):
    secure, idle = charge["secure"], charge["idle"]
    added = {part: secure[part] - (idle.get(part) or 0) for part in secure if secure[part]}
    handshake_uc = result.summary["flows"]["secure"]["handshake_charge_uc"]
    # The parts also hold the message that follows, and the retries of polls at other times.
    least_uc = added["flow_secure"] + added.get("cryptography", 0) - charge["slow"]["flow_slow"] / 5
    assert least_uc < handshake_uc < 1.05 * sum(added.values())
    assert added["flow_secure"] > 0.5 * handshake_uc
    if is_emulated(result):
        assert 0.05 * handshake_uc < added["cryptography"] < 0.5 * handshake_uc
    else:
        assert secure["cryptography"] is None


def test_a_scheme_s_cryptography_is_the_time_that_it_keeps_the_core_awake(result, charge):
    if is_emulated(result):
        shares = result.node_summary["cpu_duty_cycle"]
        added_uc = (shares["sealed"] - shares["slow"]) * DURATION_S * 3300
        assert 0.85 < (charge["sealed"]["cryptography"] - charge["slow"]["cryptography"]) / added_uc < 1.05
        assert charge["idle"]["cryptography"] > 0  # each poll is sealed
    assert charge["sealed"]["flow_sealed"] > charge["slow"]["flow_slow"]


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_a_probe_listens_between_its_frames(tmp_path, backend):
    survey = {"from": "a", "to": "b", "protocol": "frames", "traffic": {"every": "20ms", "size": "127B"}}
    nodes = {name: {"firmware": "probe", "position": [x, 0]} for x, name in enumerate("ab")}
    keys = {"duration": "1s", "drain": "100ms", "nodes": nodes, "flows": {"survey": survey}}
    summary = testbed.run(keys, tmp_path / "out", backend=backend).summary
    check_charge(summary)
    frames_us = summary["flows"]["survey"]["sent"] * (6 + 127) * 32
    for name, uc_per_us in (("a", TX_UC_PER_US), ("b", RX_UC_PER_US)):
        assert summary["nodes"][name]["charge_uc"]["other_frames"] == pytest.approx(
            frames_us * uc_per_us, rel=0.05
        )


def test_a_script_reads_the_parts_at_any_moment_without_changing_them(tmp_path):
    def run(folder, looks):
        with testbed.start(scenario("native", {}, {}), tmp_path / folder) as mesh:
            mesh.add_flow("late", flow("far", "gw", "100ms"))
            for _ in range(looks):
                mesh.advance(f"{2_000_000 // looks}us")
                figures = mesh.figures
                parts = [value for key, value in figures.items() if key.startswith("nodes.far.charge_uc.")]
                total_uc = figures["nodes.far.radio_current_ua"] * figures["simulated_s"]
                assert sum(part for part in parts if part >= 0) == pytest.approx(total_uc, abs=1e-4)
        return mesh.result.summary["nodes"]["far"]["charge_uc"]

    once = run("once", 1)
    assert once["flow_late"] > 15 * POLL_UC
    assert run("often", 125) == once


@pytest.mark.parametrize(
    ("path", "hint"),
    [("far.charge_uc.poll", "polls"), ("far.charge_uc.flow_upp", "flow_up"), ("far.charge_uc", "sleep")],
)
def test_a_wrong_part_is_refused_before_the_run(path, hint, tmp_path):
    written = scenario("native", {}, {"up": flow("far", "gw", "1s")}, expect={f"nodes.{path}": {"max": 1}})
    with pytest.raises(testbed.InputError, match=hint):
        testbed.run(written, tmp_path / "out")
