"""Splits a message's time into its waits: where each was, and for what."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from testbed.basics import SECOND
from testbed.results.diagnosis.air import describe_failures, tally_of
from testbed.results.diagnosis.base.records import Records, Row, among, as_rows, field, within
from testbed.results.diagnosis.base.states import States
from testbed.results.diagnosis.base.words import percent
from testbed.scenario.model import SERVER, OpenThreadFirmware

MESSAGE = ["source", "target", "sequence"]
MOST_FOLLOWED = 30  # messages: each costs a look into `frames`

# Each follows "went on".
_REASONS = {
    "batch": "waiting for the batch to fill and its turn in it",
    "source": "waiting in the source's queue",
    "unsent": "waiting in vain to be sent",
    "server": "waiting at the server or the border router",
    "wire": "the wire and the server",
    "poll": "waiting for a poll",
    "csl": "waiting for a CSL window",
    "queue": "queueing behind other frames",
    "access": "waiting for the first attempt",
    "busy": "waiting for a clear channel",
    "sending": "sending",
    "retries": "link retries",
    "resend": "waiting for the transport to send again",
    "packets": "waiting for further packets",
    "loop": "going round a routing loop",
    "onward": "waiting after a hop",
}
_COLUMNS = [*MESSAGE, "is_reply", "time_s", "node", "next_node", "reason", "waited_ms", "frame"]
# A parent answers a poll at once. This leaves room for its backoffs on a busy channel.
_ANSWERS_POLL_S = 0.1
_ROUNDING_MS = 1e-4
_LONGEST_BACKOFFS_S = 0.04  # of one round of CSMA-CA: 7 + 15 + 3 * 31 periods of 320 µs


def with_span(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `deliveries` or of `losses`, as `Waits` takes them."""
    if "cause" not in rows:
        return rows.assign(
            due_s=rows["time_s"] - rows["latency_ms"] / 1000,
            end_s=rows["time_s"],
            is_unsent=False,
            was_busy=False,
        )
    is_at_source = (rows["node"] == rows["source"]) & rows["cause"].isin(
        ["no_route", "under_way", "source_off"]
    )
    is_unsent = is_at_source & ~(rows["attempts"] > 0)
    return rows.assign(end_s=rows["time_s"], is_unsent=is_unsent, was_busy=rows["cause"] == "channel_busy")


class Waits:
    """Of a few messages of one flow, each `with_span`."""

    def __init__(self, records: Records, states: States, flow: str, messages: pd.DataFrame) -> None:
        self._records = records
        self._states = states
        self._flow = flow
        self._messages = messages[[*MESSAGE, "due_s", "end_s", "is_unsent", "was_busy"]]
        self._spans = within(zip(messages["due_s"], messages["end_s"], strict=True))
        wanted = (among("sequence", messages["sequence"].astype(int)), among("source", messages["source"]))
        hops = records.rows("journeys", self._spans, *wanted, flow=flow)
        self.hops = hops.merge(messages[MESSAGE].drop_duplicates()) if len(hops) else hops

    @cached_property
    def frames(self) -> pd.DataFrame:
        """Those that the nodes on the way sent meanwhile."""
        nodes = pd.concat([self.hops["node"], self.hops["next_node"]]).dropna()
        return self._records.rows("frames", self._spans, among("sender", nodes))

    @cached_property
    def table(self) -> pd.DataFrame:
        """The waits of a message add up to its time. One that arrived by unknown hops has none."""
        hops: dict[tuple[object, ...], list[Row]] = {}
        for hop in as_rows(self.hops):
            hops.setdefault(tuple(hop[key] for key in MESSAGE), []).append(hop)
        rows = [
            {**message, **wait}
            for message in as_rows(self._messages)
            for wait in self._split(message, hops.get(tuple(message[key] for key in MESSAGE), []))
            if wait["waited_ms"] > _ROUNDING_MS
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    @property
    def is_plain(self) -> bool:
        """Whether the messages hardly waited for anything but their turn on the channel."""
        waits_ms, reasons = self.table["waited_ms"], self.table["reason"]
        is_brief = reasons.isin(["access", "sending", "wire", "onward"]) & (
            waits_ms < 1000 * _LONGEST_BACKOFFS_S
        )
        return bool(len(waits_ms) and waits_ms[is_brief].sum() >= 0.95 * waits_ms.sum())

    def describe_resends(self) -> str | None:
        """Where the packets that were waited for longest had ended."""
        waits = self.table[self.table["reason"] == "resend"]
        if waits.empty:
            return None
        worst = _worst_place(waits)
        longest = as_rows(worst.nlargest(1, "waited_ms"))[0]
        hop = f"{longest['node']} to {longest['next_node']}"
        fact = self._fact(worst, longest, with_mesh=True)
        return f"packets got no further than the hop from {hop}" + (f"; {fact}" if fact else "")

    def describe(self, most: int, at_times_s: Iterable[float] | None = None) -> list[str]:
        """The reasons that took the most time, each with its worst place. No full stops.

        With `at_times_s`, only of the waits that were going on at one of those.
        """
        waits = self.table
        if at_times_s is not None:
            times_s, ends_s = np.sort(list(at_times_s)), waits["time_s"] + waits["waited_ms"] / 1000
            waits = waits[np.searchsorted(times_s, waits["time_s"]) < np.searchsorted(times_s, ends_s)]
        total_ms = waits["waited_ms"].sum()
        reasons = waits.groupby("reason")["waited_ms"].sum().sort_values(ascending=False, kind="stable")
        texts: list[str] = []
        for reason, reason_ms in reasons.head(most).items():
            if texts and reason_ms < 0.1 * total_ms:
                break
            worst = _worst_place(waits[waits["reason"] == reason])
            longest = as_rows(worst.nlargest(1, "waited_ms"))[0]
            node, next_node = longest["node"], longest["next_node"]
            is_on_hop = next_node and reason not in ("source", "batch")
            place = f"on the hop from {node} to {next_node}" if is_on_hop else f"at {node}"
            if worst["waited_ms"].sum() < 0.99 * reason_ms:
                place = f"above all {place}"
            text = f"{percent(reason_ms, total_ms)} of the time went on {_REASONS[str(reason)]}"
            text += "" if reason in ("wire", "server") else f", {place}"
            if fact := self._fact(worst, longest, with_mesh=at_times_s is None):
                text += f"; {fact}"
            elif longest["frame"] is not None:
                text += f" (frame {longest['frame']:.0f})"
            texts.append(text)
        return texts

    def exchange(self, node: str, next_node: str, spans_s: list[tuple[float, float]]) -> list[pd.DataFrame]:
        """The data frames on that link in those times, and their ACKs."""
        found = []
        for sender, receiver, kind in ((node, next_node, "data"), (next_node, node, "ack")):
            sent = self._sent_by(sender)
            is_meanwhile = np.zeros(len(sent), bool)
            for first_s, last_s in spans_s:
                is_meanwhile |= sent["time_s"].between(first_s - _ROUNDING_MS / 1000, last_s).to_numpy()
            found.append(sent[is_meanwhile & (sent["receiver"] == receiver) & (sent["type"] == kind)])
        return found

    def _fact(self, waits: pd.DataFrame, longest: Row, *, with_mesh: bool) -> str | None:
        """What else the tables hold on the waits at one place."""
        node, next_node = longest["node"], longest["next_node"]
        middle_s = longest["time_s"] + longest["waited_ms"] / 2000
        if (off_s := self._states.off_since_s(next_node, middle_s)) is not None:
            return f"{next_node} had lost power at {self._records.at(off_s)}"
        goal = longest["source" if longest["is_reply"] else "target"]
        if with_mesh and (obstacle := self._states.obstacle(node, goal, middle_s)):
            return f"at {self._records.at(middle_s)} {obstacle}"
        if longest["reason"] == "server":
            return self._injected_loss(self._records.border_routers, middle_s)
        if longest["reason"] not in ("retries", "resend"):
            return None
        spans_s = list(zip(waits["time_s"], waits["time_s"] + waits["waited_ms"] / 1000, strict=True))
        data, acks = self.exchange(node, next_node, spans_s)
        sent = max(data, acks, key=lambda frames: (frames["fate"] != "delivered").sum())
        if longest["reason"] == "resend" and (sent["fate"] == "delivered").mean() > 0.5:
            return self._injected_loss([node, next_node], longest["time_s"])  # the link hardly explains it
        failures = describe_failures(tally_of(sent, self._states), "ACK" if sent is acks else "frame")
        return failures and f"meanwhile {failures}"

    def _injected_loss(self, nodes: list[str], time_s: float) -> str | None:
        lasts = field("until_s").is_null() | (field("until_s") > time_s)
        begun = (among("node", filter(None, nodes)), field("time_s") <= time_s, lasts)
        events = self._records.rows("events", *begun, event="packet_loss")
        return f"a packet_loss event was on at {events['node'].iloc[0]}" if len(events) else None

    def _split(self, message: Row, hops: list[Row]) -> Iterator[Row]:
        hops = [hop for hop in hops if hop["time_s"] <= message["end_s"]]
        source, due_s = message["source"], message["due_s"]
        if not hops:
            if message["is_unsent"] and self._has_journeys:
                yield _wait(
                    {"node": source}, "server" if source == SERVER else "unsent", due_s, message["end_s"]
                )
            return
        begin_s, reason = hops[0]["time_s"], "source"
        if source == SERVER:
            reason = "wire" if begin_s - due_s <= self._records.scenario.server.rtt_ns / SECOND else "server"
        yield _wait({"node": source}, reason, due_s, begin_s)
        for hop, next_s in zip(hops, [*(hop["time_s"] for hop in hops[1:]), message["end_s"]], strict=True):
            # The next hop begins with the first fragment, but cannot end before this one has.
            last_s = hop["time_s"] + (hop["waited_ms"] or 0) / 1000
            is_piped = (hop["frames"] or 0) > 1 and hop["has_arrived"] and not self._has_resent(hop)
            end_s = min(message["end_s"], max(begin_s, next_s, last_s if is_piped else next_s))
            for wait in self._split_hop(hop, begin_s, max(begin_s, min(end_s, last_s)), end_s):
                if wait["reason"] == "packets" and revisited(hops):
                    wait["reason"] = "loop"
                if wait["reason"] in ("source", "access") and message["was_busy"] and not hop["has_arrived"]:
                    wait["reason"] = "busy"
                is_elsewhere = wait["reason"] == "resend" and hop["has_arrived"]
                yield wait | _place(_where_packets_ended(hops) or hop) if is_elsewhere else wait
            begin_s = end_s

    def _split_hop(self, hop: Row, begin_s: float, done_s: float, end_s: float) -> Iterator[Row]:
        sent = self._sent_by(hop["node"])
        attempt = sent.loc[sent["frame"] == hop["frame"], "time_s"]
        first_s = max(begin_s, min(done_s, attempt.iloc[0])) if len(attempt) else done_s
        yield _wait(hop, self._before_attempt(hop, first_s), begin_s, first_s)
        yield _wait(hop, self._after_attempt(hop), first_s, done_s)
        if not hop["has_arrived"]:
            yield _wait(hop, "resend" if self._was_resent(hop, first_s, end_s) else "onward", done_s, end_s)
            return
        goal = hop["source" if hop["is_reply"] else "target"]
        is_wired = goal == SERVER and hop["next_node"] in self._records.border_routers
        arrived = {"node": hop["next_node"], "is_reply": hop["is_reply"]}
        yield _wait(arrived, "wire" if is_wired else "onward", done_s, end_s)

    def _before_attempt(self, hop: Row, first_s: float) -> str:
        node, next_node = hop["node"], hop["next_node"]
        is_source = node == hop["source"] and not hop["is_reply"]
        if is_source and getattr(self._records.scenario.flows[self._flow].traffic, "batch", 1) > 1:
            return "batch"
        if hop.get("is_indirect"):
            answers = self._sent_by(next_node)
            polls = answers[(answers["receiver"] == node) & (answers["type"] == "command")]
            was_polled = polls["time_s"].between(first_s - _ANSWERS_POLL_S, first_s).any()
            return "poll" if was_polled or not self._records.scenario.nodes[next_node].csl_ns else "csl"
        sent = self._sent_by(node)
        is_other = sent["time_s"].between(hop["time_s"], first_s, "left") & (sent["type"] == "data")
        waited_s = first_s - hop["time_s"]
        if np.diff([hop["time_s"], *sent["time_s"][is_other], first_s]).max() < waited_s / 2:
            return "queue"
        return "source" if is_source and waited_s > _LONGEST_BACKOFFS_S else "access"

    def _after_attempt(self, hop: Row) -> str:
        if (hop["packets"] or 0) > 1:
            return "resend" if self._has_resent(hop) else "packets"
        return "retries" if (hop["attempts"] or 0) > (hop["frames"] or 1) else "sending"

    def _has_resent(self, hop: Row) -> bool:
        last_s = hop["time_s"] + (hop["waited_ms"] or 0) / 1000
        return (hop["packets"] or 0) > 1 and self._was_resent(hop, hop["time_s"], last_s)

    def _was_resent(self, message: Row, first_s: float, last_s: float) -> bool:
        resends = self._resends
        own = resends[(resends["source"] == message["source"]) & (resends["target"] == message["target"])]
        return bool(own["time_s"].between(first_s, last_s).any())

    @cached_property
    def _resends(self) -> pd.DataFrame:
        """The rows of `tcp` and `coap` at which a count of retransmissions or timeouts rose."""
        ends = (among("source", self._messages["source"]), among("target", self._messages["target"]))
        found = []
        for table, keys in (("tcp", ["source", "target", "node"]), ("coap", ["source", "target"])):
            counts = ["retransmissions", "timeouts"]
            rows = self._records.rows(table, *ends, flow=self._flow, columns=["time_s", *keys, *counts])
            before = rows.groupby(keys)[counts].shift(fill_value=0)
            found.append(rows[(rows[counts] > before).any(axis="columns")])
        return max(found, key=len)

    @cached_property
    def _has_journeys(self) -> bool:
        """Whether a message without hops is known to have had none."""
        nodes = self._records.scenario.nodes
        sources = (nodes[name] for name in self._messages["source"] if name != SERVER)
        return all(
            isinstance(node.firmware, OpenThreadFirmware) and node.backend != "board" for node in sources
        )

    @cached_property
    def _by_sender(self) -> dict[object, pd.DataFrame]:
        return dict(iter(self.frames.groupby("sender")))

    def _sent_by(self, node: str | None) -> pd.DataFrame:
        return self._by_sender[node] if node in self._by_sender else self.frames.head(0)


def reason_words(reason: str) -> str:
    return _REASONS[reason]


def revisited(hops: list[Row]) -> list[str]:
    """The nodes that got a message back from one that had it through them. Its hops are in order."""
    way: dict[tuple[str, bool], list[str]] = {}  # by which each node first got it
    found = []
    for hop in (hop for hop in hops if hop["has_arrived"]):
        before = [*way.get((hop["node"], hop["is_reply"]), []), hop["node"]]
        if hop["next_node"] in before:
            found.append(hop["next_node"])
        way.setdefault((hop["next_node"], hop["is_reply"]), before)
    return list(dict.fromkeys(found))


def _where_packets_ended(hops: list[Row]) -> Row | None:
    """The hop that carried more of a message's packets than the next one did."""
    drops = [
        (hop["packets"] - onward["packets"], n)
        for n, (hop, onward) in enumerate(pairwise(hops))
        if hop["packets"] and onward["packets"] and hop["is_reply"] == onward["is_reply"]
    ]
    count, number = max(drops, default=(0, 0))
    return hops[number] if count > 0 else None


def _worst_place(waits: pd.DataFrame) -> pd.DataFrame:
    places = (rows for _, rows in waits.groupby(["node", "next_node"], dropna=False))
    return max(places, key=lambda rows: rows["waited_ms"].sum())


def _place(hop: Row) -> Row:
    return {key: hop.get(key) for key in ("node", "next_node", "frame", "is_reply")}


def _wait(hop: Row, reason: str, first_s: float, last_s: float) -> Row:
    return {**_place(hop), "reason": reason, "time_s": first_s, "waited_ms": 1000 * (last_s - first_s)}
