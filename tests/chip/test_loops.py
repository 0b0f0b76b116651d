"""Main loops that never sleep are skipped, and nothing shows it but the host's own count."""

import pytest
from chip.bench import Program, run

from testbed.basics import MILLISECOND
from testbed.simulation.simulation import Simulation
from testbed.wire import link

UNTIL_NS = 80 * MILLISECOND
LIMIT_NS = 50 * MILLISECOND
UNMODELLED = 0x40012514
IDLE = [
    *("poll_flag", "poll_table", "watch_rtc", "watch_timer", "keep_time", "mask", "rewrite", "feed"),
    *("pass_wfe", "count_rounds", "count_down", "watch_systick", "read_unmodelled", "compute"),
    *("meet_count", "meet_pattern", "meet_round", "branch_to_itself", "mask_briefly"),
]
WORKING = ["sum_counts", "mix_counts", "scramble"]
HANGING = ["hang_on_flag", "hang_on_unmodelled"]
PROGRAMS = {
    **{name: Program(name) for name in IDLE + WORKING},
    **{name: Program(name, busy_limit_ns=LIMIT_NS) for name in [*HANGING, "count_for_ever"]},
    "poll_dma": Program("poll_dma", inputs=[(40 * MILLISECOND, link.ConsoleInput(b"x"))]),
    "reset": Program("watch_rtc", inputs=[(10_123_456, link.Reset())]),
}


@pytest.fixture(scope="module")
def image(build):
    return build("loops.c", "-masm-syntax-unified")


@pytest.fixture(scope="module")
def counted(image, tmp_path_factory):
    """The outcomes, and the share of each node's busy time that was skipped."""
    counts = tmp_path_factory.mktemp("loops") / "counts"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TESTBED_SPIN_COUNTS", str(counts))
        nodes = run(image, PROGRAMS, until_ns=UNTIL_NS)
    rows = [map(int, line.split()) for line in counts.read_text().splitlines()]
    return nodes, {list(nodes)[number]: skipped_ns / max(busy_ns, 1) for number, busy_ns, skipped_ns in rows}


@pytest.fixture(scope="module")
def nodes(counted):
    return counted[0]


@pytest.fixture(scope="module")
def whole(image):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TESTBED_RUN_SPINS", "1")
        return run(image, PROGRAMS, until_ns=UNTIL_NS)


@pytest.mark.parametrize("name", PROGRAMS)
def test_skipping_changes_nothing(nodes, whole, name):
    assert nodes[name] == whole[name]


@pytest.mark.parametrize("name", [name for name in PROGRAMS if name not in WORKING])
def test_most_of_a_loop_that_only_polls_is_skipped(counted, name):
    assert counted[1][name] > 0.8


@pytest.mark.parametrize("name", WORKING)
def test_a_loop_that_remembers_every_round_is_run(counted, name):
    assert counted[1][name] < 0.1


def test_every_loop_ends_and_is_busy_until_then(nodes):
    for name in IDLE + WORKING:
        assert nodes[name].busy_ns / 1000 > nodes[name].us("time") > 61_000


def test_a_loop_meets_its_deadlines_and_single_counts(nodes):
    assert [ticks // 16_000 for ticks in nodes["watch_timer"].reports["due"]] == [20, 40, 60]
    assert len(nodes["watch_rtc"].reports["due"]) == 3
    assert nodes["meet_pattern"]["tally"] > 3 * nodes["meet_count"]["tally"] > 100
    assert len(nodes["meet_round"].reports["due"]) == 1


def test_dma_ends_a_loop_that_polls_ram(nodes):
    assert nodes["poll_dma"].us("time") == pytest.approx(40_010, abs=2)


def test_skipped_rounds_count_as_notices(nodes):
    assert nodes["read_unmodelled"].notice_counts[UNMODELLED] > 100_000


def test_a_parked_node_is_found_to_hang(nodes):
    faults = {name: node.sent(link.Fault) for name, node in nodes.items() if node.sent(link.Fault)}
    assert {name: fault.detail for name, [(_, fault)] in faults.items()} == dict(
        zip(HANGING, (0, UNMODELLED), strict=True)
    )
    assert all(LIMIT_NS < time_ns < LIMIT_NS + MILLISECOND for [(time_ns, _)] in faults.values())


def test_looking_at_parked_nodes_changes_nothing(image, nodes, monkeypatch):
    run_until, tallies = Simulation.run_until, []

    def run_a_little(simulation, until_ns):
        yield from run_until(simulation, min(until_ns, simulation.now_ns + 1_234_567))
        simulation.usage()
        tally = simulation.peek(simulation.names.index("count_for_ever"), image.address("tally"), 4)
        tallies.append(int.from_bytes(tally, "little"))

    monkeypatch.setattr(Simulation, "run_until", run_a_little)
    looked_at = run(image, PROGRAMS, until_ns=UNTIL_NS)
    for name, node in nodes.items():
        assert (looked_at[name].messages, looked_at[name].busy_ns) == (node.messages, node.busy_ns)
    assert tallies == sorted(tallies)
    assert len(set(tallies)) > 60


def test_a_loop_stays_parked_while_the_radio_moves_bytes_that_it_leaves_alone(build, tmp_path, monkeypatch):
    programs = {
        name: Program(name) for name in ("poll_while_sending", "poll_while_receiving", "poll_the_packet")
    }
    links = {("poll_while_sending", name): 60 for name in list(programs)[1:]}
    image, counts = build("radio_loops.c"), tmp_path / "counts"
    monkeypatch.setenv("TESTBED_SPIN_COUNTS", str(counts))
    parked = run(image, programs, losses_db=links, until_ns=40 * MILLISECOND)
    rows = [map(int, line.split()) for line in counts.read_text().splitlines()]
    skipped_us = {list(parked)[number]: skipped_ns / 1000 for number, _, skipped_ns in rows}
    monkeypatch.setenv("TESTBED_RUN_SPINS", "1")
    assert parked == run(image, programs, losses_db=links, until_ns=40 * MILLISECOND)
    assert [node["byte"] for node in parked.values()] == [0xEE] * 3
    assert parked["poll_the_packet"].us("time") == pytest.approx(1000 + (6 + 100) * 32 + 23, abs=2)
    # They wait for 4.3 ms of frame, and less than 3 ms besides.
    assert min(skipped_us["poll_while_sending"], skipped_us["poll_while_receiving"]) > 5000
