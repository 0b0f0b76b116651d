"""Goes through the capture once, when the run is over, for all that the air could not follow."""

from collections import Counter
from collections.abc import Sequence

from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.sniffed.messages import read_messages
from testbed.mesh.flows.sniffed.probes import tell_probes
from testbed.mesh.flows.sniffed.sniffing import Sniffer
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.network import Network
from testbed.results.sniffer.contents import Contents
from testbed.results.sniffer.frames import read_transmissions
from testbed.results.sniffer.hops import WIRE, HopCounter, Route
from testbed.results.sniffer.multicast_hops import MulticastHopCounter
from testbed.scenario.model import SERVER
from testbed.wire.link import NEVER_NS


def read_capture(
    network: Network, unfollowed: Sequence[MemberStats], uncounted: Sequence[MemberStats], start_ns: int
) -> dict[int, Counter[int]]:
    """Tells the journeys of the first members. Returns the hops of the second, since `start_ns`."""
    simulation, folder = network.simulation, network.folder
    for member in unfollowed:
        if isinstance(member, CliSource):
            member.give_up_untyped(simulation.now_ns)
    if not folder.capture.exists():
        return {}
    contents = Contents(network.air.decrypter(), network.air.eui64)
    sniffer = _sniffer(network, unfollowed if simulation.traces else (), contents)
    counters = _hop_counters(network, uncounted)
    count_ns = start_ns if counters else NEVER_NS
    if (since_ns := min(sniffer.since_ns, count_ns)) == NEVER_NS:
        return {}
    for sent in read_transmissions(folder.capture, folder.tables.frames.saved_parts(), since_ns):
        if sent.time_ns >= sniffer.since_ns:
            sniffer.add(sent)
        piece = contents.of(sent).piece if sent.time_ns >= count_ns and not sent.is_ack else None
        if piece and piece.start:
            for counter in counters:
                counter.add(sent, piece.start, piece.data)
    sniffer.finish()
    return {number: hops for counter in counters for number, hops in counter.counts().items()}


def _sniffer(network: Network, members: Sequence[MemberStats], contents: Contents) -> Sniffer:
    """For the routed flows. Those of probes need only the table of frames, and are dealt with at once."""
    tables, outages = network.folder.tables, network.outages
    known = list(zip(members, read_messages(tables.deliveries, members), strict=True)) if members else []
    if probes := [pair for pair in known if not pair[0].flow.transport.is_routed]:
        tell_probes(probes, tables, outages)
    routed = [pair for pair in known if pair[0].flow.transport.is_routed]
    return Sniffer(network.simulation, routed, contents, tables.journeys, outages, network.stack_drops)


def _hop_counters(network: Network, members: Sequence[MemberStats]) -> list[HopCounter | MulticastHopCounter]:
    numbers = {name: number for number, name in enumerate(network.simulation.names)} | {SERVER: WIRE}
    borders = [numbers[name] for name in network.scenario.border_routers]
    unicasts: dict[int, Route] = {}
    multicasts: dict[int, Route] = {}
    for member in members:
        route = Route(
            member.flow.transport.next_header, numbers[member.source_name], numbers[member.target_name]
        )
        (multicasts if member.flow.is_multicast else unicasts)[member.number] = route
    counters: list[HopCounter | MulticastHopCounter] = []
    if unicasts:
        counters.append(HopCounter(numbers, unicasts, borders))
    if multicasts:
        counters.append(MulticastHopCounter(numbers, multicasts, borders, network.folder.tables.events))
    return counters
