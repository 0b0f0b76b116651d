"""Resolves flows, and checks that each node has the memory for its share of them."""

import math
from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import replace

from testbed.scenario.limits import MAX_FLOW_MEMBERS
from testbed.scenario.model import (
    SERVER,
    Bulk,
    Flow,
    ImageFirmware,
    LogPatterns,
    Node,
    OpenThreadFirmware,
    Periodic,
    ProbeFirmware,
    RcpFirmware,
    Scenario,
    Traffic,
)
from testbed.scenario.schema.clis import check_cli_flow
from testbed.scenario.schema.flow_memory import NODE_LIMITS, needs
from testbed.scenario.schema.group_flows import check_multicast, resolve_count
from testbed.scenario.schema.log_patterns import resolve_patterns
from testbed.scenario.schema.observing import check_observed
from testbed.scenario.schema.polls import poll_periods_ns
from testbed.scenario.schema.sealing import check_sealing
from testbed.scenario.schema.secure import check_secure
from testbed.scenario.schema.thread.networks import check_flow_networks
from testbed.scenario.syntax.spelling import known_name, unknown
from testbed.scenario.syntax.tree import Item, merge
from testbed.scenario.syntax.units import TIME
from testbed.transports import TRANSPORTS
from testbed.transports.description import Transport
from testbed.wire.console import SESSION_BYTES

_SESSIONS_HINT = f". Each secure session takes {SESSION_BYTES}, but the `server` has room for any number"


def resolve_flows(written: Mapping[str, Item], scenario: Scenario) -> dict[str, Flow]:
    """Those that `scenario` has, and then the written ones. Their keys are added to its `origins`."""
    nodes = scenario.nodes
    senders = {name: (name,) for name in (*nodes, SERVER)} | dict(scenario.groups)
    polls_ns = poll_periods_ns(scenario)
    flows = dict(scenario.flows)
    members = sum(len(flow.ends) for flow in flows.values())
    used: Counter[tuple[str, str]] = Counter()
    for flow in flows.values():
        used.update(needs(flow))
    for name, own in written.items():
        item = merge(scenario.flow_defaults or own, own.with_entries({}))
        scenario.origins.places.update(item.places(("flows", name)))
        flow = _flow(name, item, nodes, senders)
        check_flow_networks(scenario, flow, item, f"flows.{name}")
        check_sealing(scenario, flow, item, f"flows.{name}")
        flow = resolve_count(flow, own, item, used, f"flows.{name}")
        if isinstance(flow.traffic, Periodic) and not flow.patterns and item.at("traffic", "jitter").empty:
            jitter_ns = _default_jitter_ns(flow, flow.traffic, nodes, polls_ns)
            flow = replace(flow, traffic=replace(flow.traffic, jitter_ns=jitter_ns))
        flows[name] = flow
        for key in (
            ("traffic",) if flow.patterns else LogPatterns.defined_keys()
        ):  # the defaults may be meant for other flows
            if not own.at(key).empty:
                raise own.at(key).error(
                    f"flows.{name}.{key}: has no meaning with protocol {flow.protocol}"
                    + ("; it belongs under `traffic`" if key == "size" else "")
                )
        check_multicast(flows, name, scenario, item)
        check_cli_flow(flows, name, nodes, item)
        _check_times(flow, item, scenario.horizon_ns, f"flows.{name}")
        members += len(flow.ends)
        if members > MAX_FLOW_MEMBERS:
            raise item.error(f"flows.{name}: more than the limit of {MAX_FLOW_MEMBERS:,} flow members in all")
        for (node, resource), amount in needs(flow).items():
            used[node, resource] += amount
            if not nodes[node].has_cli and used[node, resource] > NODE_LIMITS[resource]:
                raise item.error(
                    f"flows.{name}: node {node!r} would have {used[node, resource]} {resource}, "
                    f"but has memory for {NODE_LIMITS[resource]}" + (_SESSIONS_HINT if flow.is_secure else "")
                )
    return flows


def _flow(name: str, item: Item, nodes: Mapping[str, Node], senders: Mapping[str, tuple[str, ...]]) -> Flow:
    context = f"flows.{name}"
    given = Flow.given(item, context, is_whole=False)
    for key in Flow.required_keys():
        if item.at(key).empty:
            raise item.error(f"{context}: needs `{key}`, as in {Flow.example}")
    source_name, target_name, transport = given["source_name"], given["target"], TRANSPORTS[given["protocol"]]
    known_name(item.at("from"), "node or group", senders, f"{context}.from")
    known_name(item.at("to"), "node or group", senders, f"{context}.to")
    is_to_group = senders[target_name] != (target_name,)
    if is_to_group and senders[source_name] != (source_name,):
        raise item.at("to").error(f"{context}.to: {target_name!r} is a group, so `from` must be one node")
    # A generator's group holds all its nodes, so the one at the other end is left out, not refused.
    sources = tuple(source for source in senders[source_name] if source != target_name)
    targets = tuple(target for target in senders[target_name] if target != source_name)
    if not sources or not targets:
        raise item.at("from").error(f"{context}: `from` needs a node other than {target_name!r}, its `to`")
    for key, ends in (("from", sources), ("to", targets)):
        for end in ends:
            cause = _unfit_server(nodes, transport) if end == SERVER else _unfit(nodes[end], transport)
            if cause:
                raise item.at(key).error(
                    f"{context}: {'the server' if end == SERVER else f'node {end!r}'} {cause}"
                )
    if transport.runs_on == "log":
        patterns = resolve_patterns(given.get("patterns", {}), item, context, shares_target=len(sources) > 1)
        given |= {"patterns": patterns, "traffic": Periodic()}
    else:
        given |= {"patterns": None, "traffic": _traffic(transport, item.at("traffic"), f"{context}.traffic")}
    flow = Flow(**given, sources=sources, targets=targets if is_to_group else ())
    if flow.is_observed:
        check_observed(flow, item, context)
    check_secure(flow, nodes, item, context)
    _check_sizes(flow, item, context)
    return flow


def _default_jitter_ns(
    flow: Flow, traffic: Periodic, nodes: Mapping[str, Node], polls_ns: Mapping[str, Set[int]]
) -> int:
    """Clocks drift slowly, so without jitter the messages would meet the polls at one phase for hours."""
    if flow.start_ns is not None or traffic.arrivals == "poisson" or not flow.transport.is_routed:
        return 0
    waiting = [target for _, target in flow.ends.values() if target in polls_ns]
    if traffic.reply_bytes or flow.transport.is_reliable or flow.transport.echoes:  # the source is answered
        sources = (source for source in flow.sources if source in polls_ns)
        waiting += (
            n for n in sources if nodes[n].has_cli or not 0 < nodes[n].fast_poll_ns < min(polls_ns[n])
        )
    firmware = (nodes[name].firmware for name in waiting)
    if any(isinstance(own, OpenThreadFirmware) and own.application for own in firmware):
        return traffic.every_ns  # it may set any period
    periods_ns = {period_ns for name in waiting for period_ns in polls_ns[name]}
    return min(math.lcm(*periods_ns), traffic.every_ns) if periods_ns else 0


def _unfit_server(nodes: Mapping[str, Node], transport: Transport) -> str | None:
    if transport.runs_on == "probe":
        return "has no radio"
    if transport.runs_on == "log":
        return "writes no log"
    if not any(node.role == "border-router" for node in nodes.values()):
        return "lies behind a border router, but no node has `role: border-router`"
    return None


def _check_sizes(flow: Flow, item: Item, context: str) -> None:
    if flow.block_bytes.bit_count() != 1:
        raise item.at("block").error(f"{context}.block: must be a power of two, from 16B to 1024B")
    if not isinstance(traffic := flow.traffic, Periodic):
        return
    place, most_bytes = item.at("traffic"), flow.transport.most_message_bytes
    keys = flow.transport.traffic_keys
    for key, size_bytes in (("size", traffic.size_bytes), ("reply", traffic.reply_bytes)):
        if most_bytes and size_bytes > most_bytes:
            protocol = f"secure {flow.protocol}" if flow.is_secure else flow.protocol
            cause = f"{size_bytes}B is out of range; with {protocol} it must be from 4B to {most_bytes}B"
            raise place.at(key).error(f"{context}.traffic.{key}: {cause}")
    for key, is_wrong, cause in (
        ("reply", 0 < traffic.reply_bytes < 4, "must be at least 4B, to hold the request's number"),
        ("reply", traffic.reply_bytes and "reply" not in keys, f"{flow.protocol} has none to set"),
        ("batch", traffic.batch > 1 and "batch" not in keys, f"{flow.protocol} has no batches"),
        ("burst", traffic.burst > 1 and "burst" not in keys, f"{flow.protocol} has no bursts"),
        ("batch", traffic.batch > 1 and traffic.reply_bytes, "a request that has a `reply` goes alone"),
        ("batch", traffic.batch > flow.queue_messages, f"is more than the `queue` of {flow.queue_messages}"),
    ):
        if is_wrong:
            raise place.at(key).error(f"{context}.traffic.{key}: {cause}")


def _unfit(node: Node, transport: Transport) -> str | None:
    """Why a node cannot be an end of a flow."""
    if isinstance(node.firmware, RcpFirmware):
        return "is a co-processor, so its traffic comes from Linux programs, and not from flows"
    if isinstance(node.firmware, ProbeFirmware):
        hint = f"is a probe, which has no {transport.name}; use `protocol: frames`"
        return None if transport.runs_on == "probe" else hint
    if isinstance(node.firmware, ImageFirmware) and transport.runs_on != "log":
        if node.has_cli:
            hint = (
                f"is run through its CLI, so its flows must be `ping`, `udp` or `log`, not `{transport.name}`"
            )
            return None if transport.runs_on_cli else hint
        return (
            "runs its own image, so it cannot be the end of a flow other than `protocol: log`. `ping` and "
            "`udp` need OpenThread's CLI, which `cli` has switched off or was not found in the image"
        )
    return (
        f"needs `firmware: probe` for the protocol {transport.name}" if transport.runs_on == "probe" else None
    )


def _traffic(transport: Transport, item: Item, context: str) -> Traffic:
    kinds = transport.traffic_kinds
    kind = kinds[0] if item.value is None else "bulk" if isinstance(item.value, str) else "periodic"
    if kind == "bulk" and kind not in kinds:
        raise item.error(f"{context}: {transport.name} cannot be bulk; write, say, {{every: 1s, size: 16B}}")
    if kind not in kinds:
        raise item.error(f"{context}: {unknown(f'traffic for {transport.name}', kind, kinds)}")
    if kind == "bulk":
        return Bulk()
    traffic = Periodic(**{**transport.traffic_defaults, **Periodic.given(item, context)})
    if traffic.jitter_ns > traffic.every_ns:
        raise item.at("jitter").error(
            f"{context}.jitter: must be at most `every`, {TIME.write(traffic.every_ns)}"
        )
    if refusal := transport.check_timing(traffic):
        raise item.at(refusal.key).error(f"{context}.{refusal.key}: {refusal.cause}")
    if traffic.arrivals == "poisson" and traffic.jitter_ns:
        raise item.at("jitter").error(f"{context}.jitter: has no meaning with `arrivals: poisson`")
    return traffic


def _check_times(flow: Flow, item: Item, duration_ns: int, context: str) -> None:
    end = f"the end of the duration, {TIME.write(duration_ns)}"
    start_ns = flow.begin_ns
    if flow.start_ns is not None and flow.added_ns is not None and flow.start_ns < flow.added_ns:
        raise item.at("start").error(
            f"{context}.start: must not be before `added`, {TIME.write(flow.added_ns)}"
        )
    if start_ns >= duration_ns:
        key = "added" if flow.start_ns is None else "start"
        raise item.at(key).error(f"{context}.{key}: must be before {end}")
    if flow.stop_ns is not None and flow.stop_ns > duration_ns:
        raise item.at("stop").error(f"{context}.stop: must not be after {end}")
    if flow.stop_ns is not None and flow.stop_ns <= start_ns:
        raise item.at("stop").error(f"{context}.stop: must be after the start, {TIME.write(start_ns)}")
