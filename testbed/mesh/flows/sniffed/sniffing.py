"""Goes through the capture once, when the run is over, for all the flows that the air did not follow."""

from collections import defaultdict, deque
from collections.abc import Sequence

from testbed.basics import SECOND
from testbed.mesh.flows.cli.source import CliSource
from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.flows.sniffed.carriers import Carriers, LoggedCarriers, MarkedCarriers
from testbed.mesh.flows.sniffed.marks import marks_of
from testbed.mesh.flows.sniffed.messages import Messages, read_messages
from testbed.mesh.flows.sniffed.probes import tell_probes
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.mesh.flows.sniffed.stories import Story
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.on_air import OnAir
from testbed.mesh.nodes.outages import Outages
from testbed.results.folder import ResultFolder
from testbed.results.sniffer.packets import Follower, Packet
from testbed.results.sniffer.transmissions import read_transmissions
from testbed.results.sniffer.ways import Ends
from testbed.simulation.simulation import Simulation
from testbed.wire.link import NEVER_NS

_LEAD_NS = 10 * SECOND  # a packet from before a flow's start must not seem to begin at a relay
_LEAST_LIFE_NS = 100 * SECOND  # for which a packet is followed, and a message waits for more of them
_POLLS_IN_A_LIFE = 5


def sniff(
    simulation: Simulation,
    stats: Sequence[MemberStats],
    folder: ResultFolder,
    air: OnAir,
    outages: Outages,
    drops: StackDrops,
) -> None:
    members = [member for member in stats if member.sent and not member.is_followed]
    for member in members:
        if isinstance(member, CliSource):
            member.give_up_untyped(simulation.now_ns)
    if not members or not simulation.traces or not folder.capture.exists():
        return
    known = list(zip(members, read_messages(folder.tables.deliveries, members), strict=True))
    if probes := [pair for pair in known if not pair[0].flow.transport.is_routed]:
        tell_probes(probes, folder.tables, outages)
    routed = [pair for pair in known if pair[0].flow.transport.is_routed]
    _Sniffer(simulation, folder, air, outages).tell(routed, drops)


class _Sniffer:
    def __init__(self, simulation: Simulation, folder: ResultFolder, air: OnAir, outages: Outages) -> None:
        scenario = simulation.scenario
        self._folder = folder
        self._scenario = scenario
        self._follower = Follower(air.decrypter(), air.eui64, scenario.border_routers)
        self._ends = Ends(outages, self._follower.patience_ns, simulation.now_ns)
        polls_ns = [node.idle_poll_ns for node in scenario.nodes.values() if node.role == "sleepy"]
        self._life_ns = max(_LEAST_LIFE_NS, _POLLS_IN_A_LIFE * max(polls_ns, default=0))
        self._stories: list[Story] = []
        self._by_source: defaultdict[str, list[Story]] = defaultdict(list)
        self._by_reply_address: defaultdict[bytes, dict[Story, None]] = defaultdict(dict)
        self._live: deque[Packet] = deque()

    def tell(self, members: Sequence[tuple[MemberStats, Messages]], drops: StackDrops) -> None:
        for member, messages in members:
            carriers = self._carriers(member, messages)
            self._stories.append(story := Story(member, carriers, self._ends, drops, self._scenario))
            for source in story.sources:
                self._by_source[source].append(story)
        if not self._stories:
            return
        since_ns = min(story.member.start_ns for story in self._stories) - _LEAD_NS
        next_ns = since_ns + self._life_ns
        for sent in read_transmissions(
            self._folder.capture, self._folder.tables.frames.saved_parts(), since_ns
        ):
            if sent.time_ns >= next_ns:
                next_ns = sent.time_ns + self._life_ns
                self._settle(sent.time_ns - self._life_ns)
            if packet := self._follower.add(sent):
                self._live.append(packet)
        self._settle(NEVER_NS // 4)
        for story in self._stories:
            story.explain_rest()

    def _carriers(self, member: MemberStats, messages: Messages) -> Carriers:
        if isinstance(member, LogMember):
            owners = self._follower.owners
            return LoggedCarriers(messages, member.target_name, owners, has_numbers=member.has_numbers)
        return MarkedCarriers(messages, marks_of(member) or (lambda packet, is_reply: []))

    def _settle(self, time_ns: int) -> None:
        """The packets that began before then have ended."""
        self._follower.forget_before(time_ns)
        while self._live and self._live[0].time_ns < time_ns:
            packet = self._live.popleft()
            for story in self._by_reply_address.get(packet.start.destination, ()):
                if packet.origin in story.targets:
                    story.carriers.offer(packet, is_reply=True)
            for story in self._by_source.get(packet.origin, ()):
                if story.carriers.offer(packet, is_reply=False) and story.member.is_answered:
                    self._by_reply_address[packet.start.source][story] = None
        rows = [row for story in self._stories for row in story.rows_before(time_ns - self._life_ns)]
        self._folder.tables.journeys.extend(sorted(rows, key=lambda row: row[:1]))
