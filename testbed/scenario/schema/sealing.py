"""Which schemes a scenario has, and what every sealed flow must keep to."""

from collections.abc import Iterable, Mapping

from testbed.plugins import SCHEMES
from testbed.scenario.keys import Keys
from testbed.scenario.model import SERVER, Flow, Periodic, Scenario
from testbed.scenario.model.extensions import scheme_named
from testbed.scenario.syntax.tree import Item
from testbed.transports import TRANSPORTS
from testbed.wire.console import MAX_SEALED_BYTES

_PROTOCOLS = [name for name, transport in TRANSPORTS.items() if transport.is_reliable]


def schemes_of_file(root: Item, sections: Mapping[str, Keys]) -> dict[str, Keys]:
    """The written sections, and an empty one for each scheme that only a flow names."""
    schemes, own_keys = dict(sections), Flow.defined_keys()
    for flow in (root.at("flow_defaults"), *root.at("flows").entries.values()):
        for name, item in flow.entries.items():
            if name not in own_keys and name not in schemes and item.value is not None:
                schemes[name] = _without_section(name, item)
    return schemes


def schemes_of_added_flow(
    scenario: Scenario, names: Iterable[str], item: Item, context: str
) -> dict[str, Keys]:
    schemes = dict(scenario.schemes)
    for name in names:
        if name not in schemes:
            if scheme_named(name).firmware:
                cause = f"the nodes' firmware lacks this scheme. Start the mesh with a section `{name}`"
                raise item.error(f"{context}.{name}: {cause}")
            schemes[name] = _without_section(name, item)
    return schemes


def check_sealing(scenario: Scenario, flow: Flow, item: Item, context: str) -> None:
    if (name := flow.scheme) is None:
        return
    if len(flow.sealings) > 1:
        first, second, *_ = flow.sealings
        raise item.at(second).error(f"{context}: has {first} and {second}, but a flow has at most one scheme")
    with SCHEMES[name].blamed():
        most_bytes = MAX_SEALED_BYTES - flow.overhead_bytes
        try:
            scheme_named(name).check(scenario.schemes[name], flow.sealings[name])
        except ValueError as error:
            raise item.at(name).error(f"{context}.{name}: {error}") from None
    for is_wrong, cause in (
        (flow.target != SERVER, "the flow must go `to: server`, the broker"),
        (flow.protocol not in _PROTOCOLS, f"the protocol must be one of {', '.join(_PROTOCOLS)}"),
        (
            not isinstance(flow.traffic, Periodic) or flow.traffic.reply_bytes,
            "it seals readings, not bulk or requests",
        ),
        (flow.message_bytes > most_bytes, f"a reading may have at most {most_bytes}B"),
    ):
        if is_wrong:
            raise item.at(name).error(f"{context}.{name}: {cause}")


def _without_section(name: str, place: Item) -> Keys:
    settings: Keys = scheme_named(name).settings.read(Item({}, place.origin), name)
    return settings
