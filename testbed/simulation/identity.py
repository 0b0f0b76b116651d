"""Seeds, addresses and keys. Each follows from the scenario's seed and a name, and from nothing else."""

import hashlib
from functools import lru_cache
from ipaddress import IPv6Address, IPv6Network
from itertools import count
from typing import NamedTuple

from testbed.scenario.model import SERVER, ImageFirmware, Scenario
from testbed.scenario.schema.thread.networks import USUAL_NETWORK

MESHES = IPv6Network("fd00:db8::/48")  # each mesh with a border router has a /64 of it

_LOCALLY_ADMINISTERED = 0x02 << 56
_USUAL_PAN_ID = 0xFACE
_PROBES_PAN_ID, _BROADCAST_PAN_ID = 0x5EED, 0xFFFF


class NetworkIdentity(NamedTuple):
    """A Thread network's first dataset, but for its channel."""

    name: str
    pan_id: int
    extended_pan_id: bytes
    mesh_local_prefix: bytes
    key: bytes


def derive(seed: int, *purpose: str, size_bytes: int = 8) -> int:
    return int.from_bytes(hashlib.sha256(repr((seed, *purpose)).encode()).digest()[:size_bytes])


def network_identity(scenario: Scenario, network: str | None) -> NetworkIdentity:
    return _network_identities(scenario.seed, tuple(scenario.networks))[network]


def network_keys(scenario: Scenario) -> list[bytes]:
    """The first key of each network. There is one even if no node runs Thread."""
    return [network_identity(scenario, network).key for network in scenario.networks or [None]]


def describe_networks(scenario: Scenario) -> dict[str, dict[str, str]]:
    """Those that have a name, as the summary lists them."""
    identities = (network_identity(scenario, network) for network in scenario.networks if network)
    return {
        own.name: {
            "pan_id": f"{own.pan_id:#06x}",
            "extended_pan_id": own.extended_pan_id.hex(),
            "mesh_local_prefix": str(IPv6Network((own.mesh_local_prefix + bytes(8), 64))),
            "network_key": own.key.hex(),
        }
        for own in identities
    }


@lru_cache(maxsize=8)
def _network_identities(seed: int, networks: tuple[str | None, ...]) -> dict[str | None, NetworkIdentity]:
    def draw(size_bytes: int, *purpose: str) -> bytes:
        return derive(seed, *purpose, size_bytes=size_bytes).to_bytes(size_bytes)

    # As nodes/app/life_cycle/dataset.c has it.
    usual = USUAL_NETWORK, _USUAL_PAN_ID, b"testbed\0", bytes.fromhex("fddead00beef0000")
    identities: dict[str | None, NetworkIdentity] = {None: NetworkIdentity(*usual, draw(16, "network key"))}
    taken = {_USUAL_PAN_ID, _PROBES_PAN_ID, _BROADCAST_PAN_ID}
    for name in filter(None, networks):
        pan_ids = (derive(seed, "PAN ID", name, str(attempt), size_bytes=2) for attempt in count())
        taken.add(pan_id := next(each for each in pan_ids if each not in taken))
        prefix = b"\xfd" + draw(5, "mesh-local prefix", name) + bytes(2)  # RFC 4193, 3.1
        identities[name] = NetworkIdentity(
            name, pan_id, draw(8, "extended PAN ID", name), prefix, draw(16, "key of network", name)
        )
    return identities


def eui64(scenario: Scenario, name: str) -> int:
    node = scenario.nodes[name]
    if node.eui64 is not None:
        return node.eui64
    if node.id and isinstance(node.firmware, ImageFirmware) and node.firmware.chip == "nrf52840":
        # Of its device ID, Contiki-NG takes the last five bytes. Zephyr and ot-nrf528xx take the first five.
        return _LOCALLY_ADMINISTERED | node.id << 40 | node.id
    # The same under every seed, so that a filter for one capture fits the next.
    return _LOCALLY_ADMINISTERED | (node.id or derive(0, "eui64", name, size_bytes=7))


def renewed_address(scenario: Scenario, name: str, resets: int) -> int:
    """The node's extended address after that many factory resets."""
    return _LOCALLY_ADMINISTERED | derive(eui64(scenario, name), "address", str(resets), size_bytes=7)


def joiner_id(scenario: Scenario, name: str) -> int:
    """The extended address that a joiner shakes hands with, as in OpenThread's ComputeJoinerId."""
    digest = hashlib.sha256(eui64(scenario, name).to_bytes(8)).digest()
    return _LOCALLY_ADMINISTERED | int.from_bytes(digest[:8])


def probe_address(number: int) -> int:
    """A short address with bit 9 set, which Thread never gives out."""
    return number >> 9 << 10 | 0x200 | number & 0x1FF


def routable_address(scenario: Scenario, name: str, subnet: int = 0) -> bytes:
    """In its mesh's prefix, or the server's own."""
    if name == SERVER:
        return IPv6Address("fd00:5e::1").packed
    return MESHES[subnet << 64 | eui64(scenario, name) ^ _LOCALLY_ADMINISTERED].packed
