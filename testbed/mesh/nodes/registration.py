"""A node's `service`: the command that has it registered over SRP, and how far that has got."""

from collections.abc import Iterable

from testbed.basics import SECOND, list_names
from testbed.mesh.nodes.stack import Stack
from testbed.simulation.identity import derive
from testbed.wire.services import RegisterService, ServiceChanged

_AT_BOOT = ServiceChanged(has_server=False, is_registered=False, error=0)
_PORTS = {"_udp": 5683, "_tcp": 80}  # where the firmware serves CoAP and HTTP

# A client waits 1.8 s for an answer, and 1.7 times as long after each try. This is time for nine.
_PATIENCE_NS = 300 * SECOND

# By otError; srp_client.h says which answer of the server each stands for.
_CAUSES = {
    0: "the SRP server had not answered yet",
    1: "the SRP server failed, as it does when its heap is full",
    3: "it had no buffers or heap for the update",
    28: "the SRP server did not answer",
    29: "another key holds its name",
}


class Registration:
    def __init__(self, node: Stack, service: str, seed: int) -> None:
        name = node.name
        from cryptography.hazmat.primitives import serialization  # slow to load, and few nodes need it
        from cryptography.hazmat.primitives.asymmetric import ec

        self.node = node
        self.service = service
        self.first_ns: int | None = None
        self._state = _AT_BOOT
        key = ec.derive_private_key(derive(seed, "SRP key", name, size_bytes=31), ec.SECP256R1())
        der = key.private_bytes(
            serialization.Encoding.DER,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        port = _PORTS[service.rpartition(".")[2]]
        self.command = RegisterService(port, len(name), len(service), (name + service).encode() + der)

    def take(self, time_ns: int, state: ServiceChanged) -> bool:
        """Returns whether it has just been registered."""
        is_new = state.is_registered and not self._state.is_registered
        self._state = state
        if is_new and self.first_ns is None:
            self.first_ns = time_ns
        return is_new

    def on_boot(self) -> None:
        self._state = _AT_BOOT

    def describe_obstacle(self) -> str:
        if self.node.joined_ns is None:
            return "it never joined a mesh"
        if not self._state.has_server:
            return "no border router had offered its partition an SRP server"
        return _CAUSES.get(
            self._state.error, f"its update failed with OpenThread's error {self._state.error}"
        )


def awaits_any(registrations: Iterable[Registration], border_routers: Iterable[Stack], now_ns: int) -> bool:
    """Only nodes with a border router in their partition are worth a wait."""
    served = {node.partition for node in border_routers if node.is_attached}
    waiting = (each.node for each in registrations if each.first_ns is None)
    return any(node.partition in served and now_ns - node.changed_ns < _PATIENCE_NS for node in waiting)


def describe_unregistered(registrations: Iterable[Registration]) -> list[str]:
    names: dict[str, list[str]] = {}
    for each in registrations:
        if each.first_ns is None:
            names.setdefault(each.describe_obstacle(), []).append(each.node.name)
    return [
        f"the service of {list_names(them)} was never registered: {cause}" for cause, them in names.items()
    ]
