"""Checks that each node's `service` can be registered, and found."""

from collections import Counter

from testbed.errors import InputError
from testbed.scenario.model import OpenThreadFirmware, Scenario

_LONGEST_LABEL = 63  # RFC 1035, 2.3.4
_MOST_ANSWER_BYTES = 1232  # what UDP leaves of a packet; OpenThread sends none in IPv6 fragments
_QUESTION_BYTES = 12 + len("..default.service.arpa.") + 4  # with the header, and without the type
_POINTER_BYTES = 15  # a PTR record with compressed names, without the instance's own label


def check_services(scenario: Scenario) -> tuple[str, ...]:
    """Returns warnings."""
    answer_bytes: Counter[tuple[str | None, str]] = Counter()
    for name, node in scenario.nodes.items():
        if node.service:
            if cause := _obstacle(scenario, name):
                raise InputError(
                    f"{scenario.locate('nodes', name, 'service')}: nodes.{name}.service: {cause}"
                )
            answer_bytes[node.network, node.service] += _POINTER_BYTES + len(name)
    return tuple(
        f"in one mesh, a browse for {service} would get no answer: all its names take {total} B, "
        f"and a packet holds {_MOST_ANSWER_BYTES}"
        for (_, service), size in answer_bytes.items()
        if (total := _QUESTION_BYTES + len(service) + size) > _MOST_ANSWER_BYTES
    )


def _obstacle(scenario: Scenario, name: str) -> str | None:
    if not isinstance(scenario.nodes[name].firmware, OpenThreadFirmware):
        return "only the built-in firmware registers it; give this node `service: none`"
    if not scenario.is_wired(name):
        among = " of its network" * bool(scenario.border_routers)
        return f"it is registered with a border router, but no node{among} has `role: border-router`"
    for needed, option in (
        (name, "SRP_CLIENT_ENABLE"),
        *((n, "SRP_SERVER_ENABLE") for n in scenario.border_routers),
    ):
        firmware = scenario.nodes[needed].firmware
        if isinstance(firmware, OpenThreadFirmware) and not firmware.number(option, 1):
            return f"it needs {option}, which the `config` of {needed!r} turns off"
    if len(name) > _LONGEST_LABEL:
        return f"it is named after the node, and a name in DNS has at most {_LONGEST_LABEL} characters"
    return None
