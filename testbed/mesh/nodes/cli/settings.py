"""The lines that give a command line what nodes/app/mesh.c gives the built-in firmware."""

from collections.abc import Iterator

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.nodes.stack import ChildTimes, child_times
from testbed.scenario.model import Node, Scenario
from testbed.simulation.identity import eui64, network_identity

_MODES = {"router": "rdn", "end-device": "r", "sleepy": "-"}


def dataset(scenario: Scenario, name: str) -> bytes:
    """Its TLVs, by their numbers in OpenThread's otMeshcopTlvType."""
    network = network_identity(scenario, scenario.nodes[name].network)
    tlvs = {
        14: (1 << 16).to_bytes(8),  # active timestamp: 1 s
        0: scenario.nodes[name].channel.to_bytes(3),
        53: bytes.fromhex("0004001fffe0"),  # channel mask: 11 to 26
        2: network.extended_pan_id,
        7: network.mesh_local_prefix,
        5: network.key,
        3: network.name.encode(),
        1: network.pan_id.to_bytes(2),
        4: bytes(16),  # PSKc
        12: bytes.fromhex("02a0a778"),  # security policy
    }
    return b"".join(bytes([kind, len(value)]) + value for kind, value in tlvs.items())


def settings(scenario: Scenario, name: str) -> Iterator[str]:
    """Where a key is at its default, the image keeps its own value, and may lack the command."""
    node, usual = scenario.nodes[name], Node()
    yield f"extaddr {eui64(scenario, name):016x}"
    yield f"mode {_MODES[node.role]}"
    yield f"txpower {node.tx_power_dbm}"
    if node.role == "sleepy":
        yield f"pollperiod {node.poll_ns // MILLISECOND}"
    if node.csl_ns:
        yield f"csl timeout {node.csl_timeout_ns // SECOND}"
        yield f"csl period {node.csl_period_ns // MICROSECOND}"
    times, usual_times = child_times(node), ChildTimes()
    for command, value, default in (
        ("childtimeout", times.timeout_s, usual_times.timeout_s),
        ("childsupervision interval", times.supervision_interval_s, usual_times.supervision_interval_s),
        ("childsupervision checktimeout", times.supervision_timeout_s, usual_times.supervision_timeout_s),
        ("ccathreshold", node.cca.threshold_dbm, usual.cca.threshold_dbm),
        ("mac retries direct", node.link_retries, usual.link_retries),
    ):
        if value != default:
            yield f"{command} {value}"
    if node.can_route and node.max_children != usual.max_children:
        yield f"childmax {node.max_children}"
    if node.can_route and node.indirect_retries != usual.indirect_retries:
        yield f"mac retries indirect {node.indirect_retries}"
    if (neighbours := scenario.allow_list(name)) is not None:
        yield "macfilter addr allowlist"
        yield from (f"macfilter addr add {eui64(scenario, neighbour):016x}" for neighbour in neighbours)
