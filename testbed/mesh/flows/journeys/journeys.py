"""Tells the air whose messages to follow, and makes tables of the rows that come back."""

from collections import Counter
from collections.abc import Container, Sequence
from functools import partial

import pyarrow as pa

from testbed.basics import MILLISECOND, SECOND
from testbed.mesh.flows.journeys.reasons import AT_SOURCE, REASONS
from testbed.mesh.flows.journeys.reckoning import Stage, count_losses, has_losses, unwritten_losses
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.stats import MemberStats
from testbed.mesh.nodes.managed_node import Host, ManagedNode
from testbed.mesh.nodes.thread_node import ThreadNode
from testbed.results.loss import Loss
from testbed.results.tables import Columns, Tables
from testbed.results.tables.arrays import labels, numbers
from testbed.scenario.model import SERVER, Periodic
from testbed.simulation.simulation import Simulation
from testbed.wire import journeys as wire
from testbed.wire.journeys import Reason
from testbed.wire.link import NO_NODE, SERVER_NODE, Fate, Hearing

_KEYS = ("flow", "source", "target", "sequence")
_KEPT_NS = 600 * SECOND  # of a written loss, in case that its source or its target reports on it late


def _is_observed(end: Host) -> bool:
    return end.name == SERVER or (isinstance(end, ThreadNode) and not end.console.is_on_board)


def can_follow(member: MemberStats) -> bool:
    """Whether both its ends tell the air of its messages. It is known before the member is scheduled."""
    if not isinstance(member, FlowMember) or member.flow.transport.runs_on != "stack":
        return False
    return _is_observed(member.source) and _is_observed(member.target)


def _without(unwanted: Container[tuple[object, ...]], losses: pa.Table) -> pa.Table:
    keys = zip(*(losses[key].to_pylist() for key in _KEYS), strict=True)
    return losses.filter(pa.array([key not in unwanted for key in keys], pa.bool_()))


class Journeys:
    def __init__(self, simulation: Simulation, members: Sequence[MemberStats], tables: Tables) -> None:
        """`members` are by their numbers, and more may be added."""
        self.hop_counts: dict[int, Counter[int]] = {}  # once the run is over
        self._simulation = simulation
        self._members = members
        self._tables = tables
        self._stage = Stage.RUNNING
        self._asked_ns: int | None = None
        self._forgotten_ns = 0
        self._follows_any = False
        tables.journeys.unpacker = self._unpack_hops

    def follow(self, member: MemberStats) -> None:
        member.losses.write = partial(self._write, member)
        if not isinstance(member, FlowMember) or not self._simulation.traces:
            return
        flow, ends = member.flow, (member.source, member.target)
        member.is_followed = can_follow(member)
        self._follows_any |= member.is_followed
        source, target = (
            end.number if isinstance(end, ManagedNode) else self._simulation.names.index(end.name)
            for end in ends
        )
        following = wire.FollowMember(
            member=member.number,
            flow=member.wire_number,
            source=source,
            target=target,
            has_journeys=member.is_followed,
            is_bulk=not isinstance(flow.traffic, Periodic),
            is_multicast=flow.is_multicast,
            is_reliable=flow.transport.is_reliable,
            is_transfer=flow.is_transfer,
            is_sealed=flow.scheme is not None,
            is_secure=flow.is_secure,
        )
        self._simulation.tell(following)

    def take(self, rows: wire.Hops | wire.Verdicts, time_ns: int) -> None:
        if isinstance(rows, wire.Hops):
            self._tables.journeys.add_packed(rows.rows)
            return
        verdicts = wire.Verdict.array(rows.rows)
        if self._stage == Stage.RUNNING:  # there may be thousands of these, and no figure needs their places
            verdicts = verdicts[verdicts["why"] > Reason.WAITS_AT_SOURCE]
        for fields in verdicts.tolist():
            verdict = wire.Verdict(*fields)
            member, sequence = self._members[verdict.member], verdict.sequence
            if not verdict.is_settled:
                member.losses.for_now[sequence] = self._loss(member, verdict)
            elif member.sees_arrivals:
                member.losses.for_now.pop(sequence, None)
                member.losses.explain(sequence, self._loss(member, verdict))
                if sequence in member.under_way:
                    member.losses.settle(sequence, member.under_way[sequence])
        self._forget_old_losses(time_ns)

    def ask(self) -> None:
        """For the figures so far."""
        if self._stage == Stage.RUNNING and self._asked_ns != self._simulation.now_ns:
            self._asked_ns = self._simulation.now_ns
            self._ask_for_verdicts()

    def collect(self, *, has_drained: bool) -> None:
        """The run is over, and the air still answers."""
        if self._stage != Stage.RUNNING:
            return
        self._stage = Stage.DRAINED if has_drained else Stage.STOPPED
        self._ask_for_verdicts()
        if self._follows_any:
            self.take(self._simulation.ask(wire.AskLastHops(), wire.Hops), self._simulation.now_ns)
            counts = self._simulation.ask(wire.AskHopCounts(), wire.HopCounts)
            for number, hops, packets in wire.HopCount.array(counts.rows).tolist():
                self.hop_counts.setdefault(number, Counter())[hops] = packets

    def count(self, member: MemberStats, until_ns: int) -> Counter[str] | None:
        is_known = has_losses(member, until_ns) and self._simulation.traces
        return count_losses(member, until_ns, self._stage) if is_known else None

    def finish(self, until_ns: int) -> None:
        """Leaves in the table exactly the losses that the figures count."""
        late = {  # such as those that another firmware has held for longer than the air waits
            (member.name, member.source_name, member.target_name, sequence)
            for member in self._members
            for sequence in member.losses.written.keys() - member.under_way.keys()
        }
        if late:
            self._tables.losses.amend(partial(_without, late))
        rest = [
            (member, *entry)
            for member in self._members
            if has_losses(member, until_ns)
            for entry in unwritten_losses(member, until_ns, self._stage)
        ]
        for entry in sorted(rest, key=lambda entry: entry[-1].time_ns):
            self._write(*entry)

    def _forget_old_losses(self, now_ns: int) -> None:
        if (before_ns := now_ns - _KEPT_NS) >= self._forgotten_ns + _KEPT_NS:
            self._forgotten_ns = before_ns
            for member in self._members:
                if member.is_followed and not member.flow.is_transfer:  # which sends its lost ones again
                    member.losses.forget(member.under_way, before_ns)

    def _ask_for_verdicts(self) -> None:
        if self._follows_any:
            for member in self._members:
                member.losses.for_now = {}
            verdicts = self._simulation.ask(wire.AskVerdicts(self._stage == Stage.DRAINED), wire.Verdicts)
            self.take(verdicts, self._simulation.now_ns)

    def _name(self, node: int) -> str:
        return SERVER if node == SERVER_NODE else self._simulation.names[node]

    def _loss(self, member: MemberStats, verdict: wire.Verdict) -> Loss:
        cause, detail = REASONS[Reason(verdict.why)]
        node = member.source_name if verdict.node == NO_NODE else self._name(verdict.node)
        if node == member.source_name and not (verdict.is_reply and cause == "relay_queue"):
            cause = AT_SOURCE.get(cause, cause)
        next_node = None if verdict.next_node == NO_NODE else self._name(verdict.next_node)
        loss = Loss(verdict.time_ns, node, cause, detail, verdict.is_reply, next_node)
        if not verdict.has_frame:
            return loss
        return loss._replace(
            attempts=verdict.attempts,
            frame=verdict.frame or None,
            fate=Fate(verdict.fate).name.lower() if verdict.attempts else None,
            culprit=None if verdict.culprit == NO_NODE else self._tables.frames.culprits[verdict.culprit],
            is_hidden=None if verdict.hearing == Hearing.UNKNOWN else verdict.hearing == Hearing.HIDDEN,
        )

    def _write(self, member: MemberStats, sequence: int | None, due_ns: int | None, loss: Loss) -> None:
        if member.sees_arrivals and self._simulation.traces:
            due_s = None if due_ns is None else due_ns / SECOND
            self._tables.losses.add(
                loss.time_ns / SECOND,
                *(member.name, member.source_name, member.target_name, sequence, due_s),
                *(loss.is_reply, loss.node, loss.cause, loss.next_node, loss.attempts, loss.frame),
                *(loss.fate, loss.culprit, loss.is_hidden, loss.detail),
            )

    def _unpack_hops(self, packed: bytes) -> Columns:
        rows, names = wire.Hop.array(packed), self._simulation.names
        members = zip(*((m.name, m.source_name, m.target_name) for m in self._members), strict=True)
        return [
            rows["time_ns"] / SECOND,
            *(labels(rows["member"], texts) for texts in members),
            numbers(rows["sequence"], pa.int64(), rows["is_bulk"]),
            rows["is_reply"],
            labels(rows["node"], names),
            labels(rows["next_node"], names),
            *(rows[name] for name in ("packets", "frames", "attempts")),
            rows["waited_ns"] / MILLISECOND,
            rows["has_arrived"],
            numbers(rows["frame"], pa.int64(), rows["frame"] == 0),
            rows["is_indirect"],
        ]
