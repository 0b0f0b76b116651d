"""Why a flow's messages were lost or late, and what held it up."""

from functools import cached_property

import pandas as pd

from testbed.basics import MILLISECOND, SECOND
from testbed.results.diagnosis.air import describe_failures, tally_link, worst_links
from testbed.results.diagnosis.explanation import Explanation
from testbed.results.diagnosis.lost import Losses, by_cause
from testbed.results.diagnosis.records import Records, as_rows, field, spread
from testbed.results.diagnosis.states import States
from testbed.results.diagnosis.waits import MOST_FOLLOWED, Waits, with_span
from testbed.results.diagnosis.words import between, counted, length, percent, some_of
from testbed.summary.digits import exactly, written

_PLACES_SHOWN = 6
_SAME_GAP_S = 0.001
_LONG_GAP_SHARE = 0.2  # of the measured time: such a gap is the first thing to say of a goodput


class FlowDiagnosis:
    """Of a whole flow, or of one member of a group's. Its parts come without a full stop."""

    def __init__(self, records: Records, states: States, name: str, member: str | None = None) -> None:
        self._records = records
        self._states = states
        self._name = name
        self._whole = whole = records.summary.flows[name]
        self.figures = whole.members[member] if member and whole.members else whole
        self._member = member
        self._own = [field("flow") == name]
        if member:
            self._own.append((field("source") == member) | (field("target") == member))
        self._evidence: dict[str, pd.DataFrame] = {}

    @cached_property
    def losses(self) -> Losses:
        return Losses(self._records, self._states, self._records.rows("losses", *self._own))

    @property
    def missing(self) -> int:
        figures = self.figures
        return 0 if figures.sent is None or figures.delivered is None else figures.sent - figures.delivered

    def explain(self) -> Explanation:
        parts: list[str | None] = [self.headline()]
        if self.missing:
            parts += self._losses()
        parts += self._lateness() if self.figures.sent is not None else [self.gap(), *self.stream()]
        if self.figures.unfinished:
            parts.append(f"{counted(self.figures.unfinished, 'message')} of its count had yet to arrive")
            parts.append(self.unfinished())
        answer = Explanation(evidence={"losses": self.losses.rows, **self._evidence})
        answer.say(*(f"{part}." for part in parts if part))
        if (self.missing and self.losses.rows.empty) or not self._records.has("journeys"):
            answer.add(worst_links(self._records, self._states, self._member, 2))
        return answer

    def headline(self) -> str:
        figures, flow = (
            self.figures,
            f"Flow {self._name}" + (f", for {self._member}," if self._member else ""),
        )
        if figures.sent is None and figures.goodput_kbps is not None:
            return (
                f"{flow} is a stream, with no messages to lose, "
                f"and carried {written(figures.goodput_kbps, 3)} kb/s"
            )
        if figures.sent is None:
            return f"{flow} was not on in the measured time, or its arrivals could not be seen"
        if figures.delivered is None:
            return f"{flow} sent {counted(figures.sent, 'message')}, but the run cannot see which arrived"
        messages = counted(figures.sent, "message")
        if self._whole.messages is not None and not self._member:
            messages += ", counting each multicast once for every member"
        if not self.missing:
            return f"{flow} lost none of its {messages}" if figures.sent else f"{flow} had no message due"
        verb = "lost" if self._records.summary.is_complete else "had lost or not yet delivered"
        causes = by_cause(self.losses.rows["cause"].value_counts().to_dict()) if len(self.losses.rows) else ""
        share = percent(self.missing, figures.sent)
        return f"{flow} {verb} {self.missing:,} of {messages} ({share})" + (f": {causes}" if causes else "")

    def top_loss(self, cause: str | None = None) -> str | None:
        losses = self.losses
        if cause:
            losses = Losses(self._records, self._states, losses.rows[losses.rows["cause"] == cause])
        if losses.rows.empty:
            return None
        return losses.describe(losses.top_place())

    def slower_than(self, bound_ms: float) -> str | None:
        slow = self._deliveries(field("latency_ms") > bound_ms)
        if slow.empty:
            return None
        followed = spread(slow, MOST_FOLLOWED)
        lead = f"{counted(len(slow), 'message')} took over {exactly(bound_ms)} ms"
        if len(followed) < len(slow):
            lead += f", and for {len(followed)} of them, spread over the run"
        waits = self._waits(followed).describe(1)
        return f"{lead}: {waits[0]}" if waits else None

    def slowest_waits(self) -> str | None:
        waits = self._waits(self._slowest())
        return None if waits.is_plain else next(iter(waits.describe(1)), None)

    def gap(self) -> str | None:
        """The longest time without a delivery."""
        if not (found := self._longest_gap()):
            return None
        member, first_s, last_s = found
        own = (
            self if member == self._member else FlowDiagnosis(self._records, self._states, self._name, member)
        )
        whose = f" for {member}" if member != self._member else ""
        lead = f"The longest gap{whose} ran {self._records.during(first_s, last_s)}"
        lost = own.losses.rows[own.losses.rows["due_s"].between(first_s, last_s)]
        if len(lost):
            losses = Losses(self._records, self._states, lost)
            return f"{lead}; of the messages due in it, {losses.describe(losses.top_place())}"
        return f"{lead}{own._within_gap(first_s, last_s)}"

    def goodput(self) -> str | None:
        if self.missing:
            return self.top_loss()
        if self.figures.unfinished or self.figures.sent is None:
            is_long = (self.figures.longest_gap_s or 0) > _LONG_GAP_SHARE * (
                self._records.summary.simulated_s or 0
            )
            return (is_long and self.gap()) or next(iter(self.stream()), None)
        if not self.figures.sent:
            return None
        late = self._deliveries(field("time_s") > self._records.summary.end_s)
        drain = (
            f"{len(late):,} of them only after the measured time"
            if len(late)
            else "so it carried all that its traffic offered"
        )
        return f"All {counted(self.figures.sent, 'message')} arrived, {drain}"

    def unfinished(self) -> str | None:
        """Of traffic with a `count`."""
        if not self._member and self._whole.members:
            members = self._whole.members
            behind = sorted(
                (n for n, own in members.items() if own.unfinished), key=lambda n: members[n].progress or 0
            )
            if behind:
                worst = FlowDiagnosis(self._records, self._states, self._name, behind[0]).unfinished()
                return f"It was unfinished for {some_of(behind)}" + (
                    f". For {behind[0]}: {worst}" if worst else ""
                )
        if self.missing:
            return self.top_loss()
        return next(iter(self.stream()), None)

    def stream(self) -> list[str]:
        """The hop that took the most attempts, and the one where packets waited longest."""
        sums = ("packets", "frames", "attempts", "waited_ms")
        hops = self._records.totals(
            "journeys", ["node", "next_node"], *self._own, ~field("is_reply"), sums=sums
        )
        self._evidence["hops"] = hops = hops[hops["attempts"] > 0].drop(columns="frame")
        if hops.empty:
            return []
        busiest = as_rows(hops.assign(again=hops["attempts"] - hops["frames"]).nlargest(1, "again"))[0]
        link = (busiest["node"], busiest["next_node"])
        measured = (field("time_s") >= self._records.start_s, field("type") == "data")
        parts = [f"No frame of it had to be sent again, on any of its {counted(len(hops), 'link')}"]
        if busiest["again"] > 0:
            failures = describe_failures(tally_link(self._records, self._states, *link, *measured))
            parts = [
                f"Most link retries were from {busiest['node']} to {busiest['next_node']}, with "
                f"{busiest['attempts']:,} attempts for {counted(busiest['frames'], 'frame')}"
                + (f"; in all, {failures}" if failures else "")
            ]
        if self.figures.retransmissions:
            timeouts = counted(self.figures.timeouts or 0, "timeout")
            parts.append(
                f"The transport sent {percent(self.figures.segment_loss or 0)} of its packets again, "
                f"with {timeouts}"
            )
        return parts

    def _losses(self) -> list[str]:
        losses = self.losses
        if losses.rows.empty:
            return self._outages_of_ends()
        places = list(losses.places(_PLACES_SHOWN))
        parts = [losses.describe(place) for place in places]
        if len(rest := losses.rows.drop(pd.concat(places).index)):
            nodes = some_of(map(str, rest["node"].value_counts().index)) if rest["node"].notna().any() else ""
            causes = by_cause(rest["cause"].value_counts().to_dict())
            parts.append(
                f"The other {len(rest):,} ({causes}) were lost"
                + (f" at {nodes}" if nodes else " at no known node")
            )
        return parts

    def _outages_of_ends(self) -> list[str]:
        """What can be said without `losses`."""
        ends = self._records.scenario.flows[self._name].ends
        names = dict.fromkeys(end for label in ends if self._member in (None, label) for end in ends[label])
        parts = [self._states.describe_outages(name) for name in names]
        if drops := self.figures.queue_drops:
            parts.insert(0, f"{counted(drops, 'message')} found the source's queue full")
        return [part for part in parts if part][:_PLACES_SHOWN]

    def _lateness(self) -> list[str | None]:
        latency = self.figures.latency_ms
        if not latency or latency.median is None:
            return []
        slowest = self._slowest()
        if slowest.empty:
            return [f"The median latency was {length(latency.median)}"]
        self._evidence["slowest"] = slowest.reset_index(drop=True)
        waits = self._waits(slowest)
        top = as_rows(slowest.head(1))[0]
        which = self._records.message_name(top, with_flow=False)
        times = between(length(slowest["latency_ms"].min()), length(top["latency_ms"]))
        lead = f"The median latency was {length(latency.median)}, and the "
        lead += (
            f"{len(slowest)} slowest took {times} (the longest: {which})"
            if len(slowest) > 1
            else f"slowest, {which}, took {times}"
        )
        if not (reasons := waits.describe(2)):
            return [lead]
        self._evidence["waits"] = waits.table
        if waits.is_plain:
            return [f"{lead}, hardly waiting for anything but the channel"]
        return [
            lead,
            f"For {'those' if len(slowest) > 1 else 'that one'}, {reasons[0]}",
            *(f"Another {reason}" for reason in reasons[1:]),
        ]

    def _slowest(self) -> pd.DataFrame:
        """Of those above the 95th percentile."""
        p95_ms = (self.figures.latency_ms and self.figures.latency_ms.p95) or 0
        slow = self._deliveries(field("latency_ms") >= p95_ms * (1 - 1e-9))
        return slow.nlargest(MOST_FOLLOWED, "latency_ms")

    def _longest_gap(self) -> tuple[str | None, float, float] | None:
        """The member, the start and the end. None if the deliveries do not show the summary's gap."""
        gap_s, members = self.figures.longest_gap_s, self._whole.members
        if not gap_s:
            return None
        member = (
            self._member
            or (members and max(members, key=lambda name: members[name].longest_gap_s or 0))
            or None
        )
        own = [(field("source") == member) | (field("target") == member)] if member else []
        times_s = self._records.rows("deliveries", *own, flow=self._name, columns=["time_s"])["time_s"]
        flow, start_s = self._records.scenario.flows[self._name], self._records.start_s
        end_s = self._records.summary.end_s
        end_s = end_s if flow.stop_ns is None else min(end_s, start_s + flow.stop_ns / SECOND)
        edges_s = pd.Series([start_s + flow.begin_ns / SECOND, *times_s[times_s < end_s], end_s])
        ends_s = edges_s[(edges_s.diff() - gap_s).abs() < _SAME_GAP_S]
        return (member, ends_s.iloc[0] - gap_s, ends_s.iloc[0]) if len(ends_s) else None

    def _within_gap(self, first_s: float, last_s: float) -> str:
        """For a gap in which no message was lost."""
        records, flow = self._records, self._records.scenario.flows[self._name]
        source, target = flow.ends[self._member] if self._member else next(iter(flow.ends.values()))
        middle_s = (first_s + last_s) / 2
        for end in (source, target):
            if (off_s := self._states.off_since_s(end, middle_s)) is not None:
                return f"; {end} had lost power at {records.at(off_s)}"
        inside = (field("time_s") >= first_s, field("time_s") < last_s)
        waiting = self._deliveries(*inside[:1], field("time_s") - field("latency_ms") / 1000 < middle_s)
        if len(waiting := waiting[waiting["time_s"] >= last_s].head(1)) and (
            waits := self._waits(waiting).describe(1)
        ):
            return f"; for the message that ended it, {waits[0]}"
        ended = field("time_s") + field("waited_ms") / 1000 >= first_s
        failed = records.rows("journeys", *self._own, ended, inside[1], ~field("has_arrived"))
        if len(failed):
            failed["next_node"] = failed["next_node"].fillna("")
            hops = max((rows for _, rows in failed.groupby(["node", "next_node"])), key=len)
            hop = as_rows(hops.tail(1))[0]
            to = f" to {hop['next_node']}" if hop["next_node"] else ""
            text = (
                f"; in it, {counted(hops['packets'].sum(), 'packet')} did not get on from {hop['node']}{to}"
            )
            if (
                off_s := self._states.off_since_s(hop["next_node"], hop["time_s"] + hop["waited_ms"] / 1000)
            ) is not None:
                return f"{text}, which had lost power at {records.at(off_s)}"
            failures = describe_failures(
                tally_link(records, self._states, hop["node"], hop["next_node"], *inside)
            )
            return text + (f", and {failures}" if failures else "")
        if obstacle := self._states.obstacle(source, target, middle_s):
            return f"; at {records.at(middle_s)} {obstacle}"
        if (every_ns := getattr(flow.traffic, "every_ns", None)) and len(self.losses.rows) == self.missing:
            batch = getattr(flow.traffic, "batch", 1)
            sends = f", and sends them in batches of {batch}" if batch > 1 else ""
            every = length(every_ns / MILLISECOND)
            return f"; no message due in it was lost, and the source makes one every {every}{sends}"
        return ""

    def _deliveries(self, *conditions: object) -> pd.DataFrame:
        """Of numbered messages, with `due_s` and `end_s`."""
        rows = self._records.rows("deliveries", *self._own, field("sequence").is_valid(), *conditions)
        return with_span(rows)

    def _waits(self, messages: pd.DataFrame) -> Waits:
        return Waits(self._records, self._states, self._name, messages)
