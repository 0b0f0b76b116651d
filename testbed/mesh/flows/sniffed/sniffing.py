"""Makes the journeys and losses of the flows that the air did not follow, from the capture's frames."""

from collections import defaultdict, deque
from collections.abc import Sequence

from testbed.basics import SECOND
from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.flows.sniffed.carriers import Carriers, LoggedCarriers, MarkedCarriers
from testbed.mesh.flows.sniffed.marks import marks_of
from testbed.mesh.flows.sniffed.messages import Messages
from testbed.mesh.flows.sniffed.stack_drops import StackDrops
from testbed.mesh.flows.sniffed.stories import Story
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.outages import Outages
from testbed.results.sniffer.contents import Contents
from testbed.results.sniffer.packets import Follower, Packet
from testbed.results.sniffer.transmissions import Transmission
from testbed.results.sniffer.ways import Ends
from testbed.results.tables import Table
from testbed.simulation.simulation import Simulation
from testbed.wire.link import NEVER_NS

_LEAD_NS = 10 * SECOND  # a packet from before a flow's start must not seem to begin at a relay
_LEAST_LIFE_NS = 100 * SECOND  # for which a packet is followed, and a message waits for more of them
_POLLS_IN_A_LIFE = 5


class Sniffer:
    """It is given each frame from `since_ns` on."""

    def __init__(
        self,
        simulation: Simulation,
        members: Sequence[tuple[MemberStats, Messages]],
        contents: Contents,
        journeys: Table,
        outages: Outages,
        drops: StackDrops,
    ) -> None:
        scenario = simulation.scenario
        self._journeys = journeys
        self._follower = Follower(contents, scenario.border_routers)
        self._ends = Ends(outages, self._follower.patience_ns, simulation.now_ns)
        polls_ns = [node.idle_poll_ns for node in scenario.nodes.values() if node.role == "sleepy"]
        self._life_ns = max(_LEAST_LIFE_NS, _POLLS_IN_A_LIFE * max(polls_ns, default=0))
        self._stories: list[Story] = []
        self._by_source: defaultdict[str, list[Story]] = defaultdict(list)
        self._by_reply_address: defaultdict[bytes, dict[Story, None]] = defaultdict(dict)
        self._live: deque[Packet] = deque()
        for member, messages in members:
            carriers = self._carriers(member, messages)
            self._stories.append(story := Story(member, carriers, self._ends, drops, scenario))
            for source in story.sources:
                self._by_source[source].append(story)
        self.since_ns = min((story.member.start_ns - _LEAD_NS for story in self._stories), default=NEVER_NS)
        self._settle_ns = self.since_ns + self._life_ns

    def add(self, sent: Transmission) -> None:
        if sent.time_ns >= self._settle_ns:
            self._settle_ns = sent.time_ns + self._life_ns
            self._settle(sent.time_ns - self._life_ns)
        if packet := self._follower.add(sent):
            self._live.append(packet)

    def finish(self) -> None:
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
        self._journeys.extend(sorted(rows, key=lambda row: row[:1]))
