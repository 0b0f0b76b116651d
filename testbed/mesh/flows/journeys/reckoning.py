"""Gives each message that was due and not delivered its one loss. The figures and the table both use it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice

from testbed.mesh.flows.log_member import LogMember
from testbed.mesh.flows.member import FlowMember
from testbed.mesh.flows.stats import MemberStats
from testbed.results.loss import Loss
from testbed.scenario.model import Periodic
from testbed.summary.losses import CAUSES, Lost
from testbed.summary.section import Section

Entry = tuple[int | None, int | None, Loss]  # the sequence, and when it was due


class Stage(Enum):
    RUNNING = auto()  # or stopped without a last word from the air
    STOPPED = auto()  # before the end of its drain
    DRAINED = auto()


def has_losses(member: MemberStats, until_ns: int) -> bool:
    """Whether it has a figure `delivered`."""
    was_on = min(member.stop_ns, until_ns) > member.start_ns
    return was_on and isinstance(member.flow.traffic, Periodic) and member.sees_arrivals


def lost_figures(counts: Sequence[Counter[str] | None]) -> Section:
    if None in counts:
        return Lost.model_validate(dict.fromkeys(CAUSES))
    return Lost.model_validate({cause: sum(each[cause] for each in counts if each) for cause in CAUSES})


def count_losses(member: MemberStats, until_ns: int, stage: Stage) -> Counter[str]:
    counts = member.losses.written_causes(member.under_way)
    counts.update(loss.cause for *_, loss in unwritten_losses(member, until_ns, stage))
    return counts


def unwritten_losses(member: MemberStats, until_ns: int, stage: Stage) -> Iterator[Entry]:
    losses = member.losses
    for sequence in sorted(member.under_way.keys() - losses.written.keys()):
        due_ns = member.under_way[sequence]
        loss = losses.for_now.get(sequence) or losses.explained.get(sequence)
        yield sequence, due_ns, loss or _unexplained(member, due_ns, until_ns, stage)
    yield from _unmade(member, until_ns)
    # A source that has restarted may use a number again, and then the older message is forgotten.
    for _ in range(member.sent - member.delivered - len(member.under_way) - losses.dropped.total()):
        yield None, None, Loss(until_ns, member.source_name, "unknown", None)


def _unexplained(member: MemberStats, due_ns: int, until_ns: int, stage: Stage) -> Loss:
    """If the air has followed it, it has arrived, and yet it was not counted."""
    if not (isinstance(member, FlowMember) and member.is_followed):
        return Loss(
            max(due_ns, until_ns) if stage != Stage.DRAINED else due_ns,
            member.source_name,
            "unknown" if stage == Stage.DRAINED else "under_way",
            None,
        )
    reader, is_reply = (member.source, True) if member.is_answered else (member.target, False)
    if stage != Stage.RUNNING:
        if cuts_ns := [ns for ns in reader.boot_ends_ns.values() if ns >= due_ns]:
            detail = "it arrived, but the node lost power or restarted before it had reported that"
            return Loss(min(cuts_ns), reader.name, "source_off" if is_reply else "node_off", detail, is_reply)
        if member.sealed and stage == Stage.DRAINED:
            return Loss(due_ns, reader.name, "refused", "it arrived, but could not be opened")
    return Loss(max(due_ns, until_ns), reader.name, "under_way", "its arrival was not yet counted", is_reply)


def _cuts_ns(member: MemberStats) -> list[int]:
    """When its source stopped. Of one that only prints, the first time while the flow was on."""
    if isinstance(member, FlowMember):
        return [ns for ns in member.source.boot_ends_ns.values() if ns]
    assert isinstance(member, LogMember)
    if member.outages.was_off(member.source_name, member.start_ns):
        return [member.start_ns]
    return [member.outages.next_stop_ns(member.source_name, member.start_ns)]


def _unmade(member: MemberStats, until_ns: int) -> Iterator[Entry]:
    if not (unmade := member.unmade(until_ns)):
        return
    cause, detail, cuts_ns = "source_off", "the source was off or starting", _cuts_ns(member)
    if member.flow.is_transfer:
        cause, detail = "under_way", "its source had yet to begin with it"
    elif isinstance(member, FlowMember) and member.has_lacked_peer and not cuts_ns:
        cause, detail = "no_route", "the target had no address to send to"
    for sequence, last_ns in islice(member.losses.never_reported(), unmade):
        if (due_ns := member.due_ns(sequence)) is None:
            time_ns = max(member.start_ns, min(cuts_ns, default=0))
        else:  # with jitter, the power may have gone after its period had begun
            time_ns = max(due_ns, min((ns for ns in cuts_ns if last_ns and ns >= last_ns), default=0))
        loss = Loss(time_ns, member.source_name, cause, detail)
        if due_ns is None:
            yield None, None, loss
        elif isinstance(member, FlowMember) and member.has_arrived_unannounced(sequence):
            yield sequence, due_ns, loss._replace(detail="it arrived, but the source lost its record of it")
        else:  # it may have been made, and its record lost with the source's power
            known = member.losses.explained.get(sequence)
            yield sequence, due_ns, known or member.losses.for_now.get(sequence) or loss
