"""Other threads run the cores that compute at length. Nothing depends on how many there are."""

import subprocess

import pytest
from support.runs import ROOT, run

import testbed
from testbed.scenario import scenario_from_mapping
from testbed.simulation.reuse import kept
from testbed.simulation.simulation import Simulation, Stepping
from testbed.wire import link

MS = 1_000_000

SEALING = """
duration: 5s
warmup: 20s
nodes:
  br: {role: border-router, position: [0, 0]}
  a: {role: sleepy, poll: 1s, position: [3, 3]}
  b: {role: sleepy, poll: 1s, position: [6, 3]}
  c: {role: end-device, position: [9, 3]}
flows:
  a: {from: a, to: server, protocol: coap, traffic: {every: 1s}, jedi: {uri: site/a, sign: true}}
  b: {from: b, to: server, protocol: coap, traffic: {every: 1s}, jedi: {uri: site/b, sign: true}}
  c: {from: c, to: server, protocol: coap, traffic: {every: 1s}, jedi: {uri: site/c, sign: true}}
jedi: {grants: [{to: manager, uri: site/*}]}
"""


@pytest.fixture
def take_led(tmp_path, monkeypatch):
    """Gives the instructions that other threads ran in the latest run."""
    file = tmp_path / "counts"
    monkeypatch.setenv("TESTBED_LEAD_COUNTS", str(file))

    def take():
        by_node = dict(line.split() for line in file.read_text().splitlines())
        file.unlink()
        return sum(map(int, by_node.values()))

    return take


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    built = tmp_path_factory.mktemp("computing") / "computing.elf"
    compiler = ["arm-none-eabi-gcc", "-O2", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-nostdlib"]
    layout = "-Wl,--section-start=.vectors=0,-Ttext=0x100,-Tbss=0x20000000,-e,start"
    subprocess.run([*compiler, layout, ROOT / "tests/chip/firmware/computing.c", "-o", built], check=True)
    return built


def looks_at(image, count, cores):
    """RAM, busy times and PCs now and then. One node is reset on the way."""
    firmware = {"image": str(image), "chip": "nrf52840"}
    nodes = {f"n{number}": {"firmware": firmware, "position": [number, 0]} for number in range(count)}
    looks = []
    with Simulation(
        scenario_from_mapping({"duration": "1s", "warmup": "0s", "nodes": nodes}), Stepping(cores=cores)
    ) as simulation:
        for number in range(count):
            simulation.send(number, link.PowerOn())
        simulation.send(0, link.Reset(), 333 * MS)
        for time_ms in (101, 417, 418, 900):
            assert not [
                news for news in simulation.run_until(time_ms * MS) if isinstance(news.message, link.Fault)
            ]
            looks += [simulation.peek(number, 0x20000000, 0x40000) for number in range(0, count, 2)]
            usage = simulation.usage()
            looks += [usage.busy_ns.tolist(), usage.pcs]
    return looks


def test_a_core_is_the_same_whenever_it_is_looked_at(image, take_led):
    alone = looks_at(image, 5, 1)
    assert take_led() == 0
    assert len({look for look in alone if isinstance(look, bytes)}) == 12  # they all keep computing
    for cores in (2, 3):
        assert looks_at(image, 5, cores) == alone
        assert take_led() > 0
    assert looks_at(image, 5, None) == alone


def test_a_node_that_computes_alone_is_not_handed_over(image, take_led):
    looks_at(image, 1, 2)
    assert take_led() == 0


def test_a_copy_of_a_formed_mesh_starts_workers_of_its_own(image, take_led, tmp_path, monkeypatch):
    monkeypatch.delenv("TESTBED_REUSE", raising=False)
    monkeypatch.setattr(kept, "_are_repeats_likely", True)
    monkeypatch.setattr(kept, "_RECORDERS", ())  # the counts of leads would forbid a copy
    firmware = {"image": str(image), "chip": "nrf52840"}
    nodes = {name: {"firmware": firmware, "position": [x, 0]} for x, name in enumerate("ab")}
    digests = []
    for is_copy in (False, True):
        with testbed.start(
            {"warmup": "2s", "drain": "0s", "nodes": nodes}, tmp_path / str(is_copy), cores=2
        ) as mesh:
            simulation = mesh.experiment.simulation
            simulation.usage()
            led = take_led()
            mesh.advance("500ms")
            simulation.usage()
            assert simulation.line.is_reused == is_copy
            assert take_led() > led > 0
            digests.append(simulation.peek(1, 0x20000000, 4))
    kept.release_all()
    assert digests[0] == digests[1]


def test_captures_and_tables_are_the_same_on_any_number_of_cores(tmp_path, take_led):
    alone = run(tmp_path / "1", SEALING, "--cores", "1")
    assert take_led() == 0
    assert all(flow["delivered"] > 0 for flow in alone.summary["flows"].values())
    for cores in (2, 3):
        result = testbed.run(tmp_path / "1" / "scenario.yaml", tmp_path / str(cores), cores=cores)
        assert take_led() > 0
        assert (result.folder / "capture.pcap").read_bytes() == alone.capture
        assert [result.summary[part] for part in ("nodes", "flows")] == [
            alone.summary[part] for part in ("nodes", "flows")
        ]
        for name, table in testbed.load(alone.folder).tables.items():
            assert result.tables[name].equals(table), name


@pytest.mark.parametrize("cores", [0, -1, 1.5, "2", True, 1000])
def test_a_wrong_number_of_cores_is_refused(tmp_path, cores):
    with pytest.raises(testbed.InputError, match="cores must be a whole number from 1 to 256"):
        testbed.start({"nodes": {"a": {}}}, tmp_path / "out", cores=cores)
    assert not (tmp_path / "out").exists()
