"""The rows of probes' flows. Each message is one frame, and there may be millions, so all is done in bulk."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from testbed.basics import MICROSECOND, MILLISECOND, SECOND
from testbed.mesh.flows.sniffed.messages import LOST, Messages, explain
from testbed.mesh.flows.stats import MemberStats
from testbed.results.capture import airtime_ns
from testbed.results.columns import JOURNEYS
from testbed.results.loss import Loss
from testbed.results.sniffer.frames import sorted_frames
from testbed.results.sniffer.ways import Power
from testbed.results.tables import Tables

_COLUMNS = ("frame", "time_s", "sender", "type", "receiver", "fate", "culprit", "is_hidden")
_NEAR_NS = 400 * MICROSECOND  # a probe keeps its times within 0.1 ms, and its frames over 0.9 ms apart


def tell_probes(members: Sequence[tuple[MemberStats, Messages]], tables: Tables, power: Power) -> None:
    links = sorted({_link(member) for member, _ in members})
    since_ns = min(member.start_ns for member, _ in members) - _NEAR_NS
    numbers = {link: number for number, link in enumerate(links)}
    for frames in sorted_frames(tables.frames.saved_parts(), _COLUMNS, since_ns, ("data",)):
        ends = pc.binary_join_element_wise(frames["sender"], frames["receiver"], "\n")
        on_link = pc.index_in(ends, pa.array(links)).fill_null(-1).to_numpy()
        order = np.argsort(on_link, kind="stable")
        edges = np.searchsorted(on_link[order], range(len(links) + 1))
        rows = []
        for member, messages in members:
            number = numbers[_link(member)]
            if len(messages) and len(own := order[edges[number] : edges[number + 1]]):
                rows.append(_tell(member, messages, frames.take(own), power))
        if rows:
            tables.journeys.add_table(pa.concat_tables(rows).sort_by("time_s"))


def _link(member: MemberStats) -> str:
    return f"{member.source_name}\n{member.target_name}"


def _tell(member: MemberStats, messages: Messages, frames: pa.Table, power: Power) -> pa.Table:
    times_ns = np.rint(frames["time_s"].to_numpy() * SECOND).astype(np.int64)
    places = np.searchsorted(messages.sent_ns, times_ns - _NEAR_NS).clip(max=len(messages) - 1)
    is_own = abs(messages.sent_ns[places] - times_ns) < _NEAR_NS
    frames, places = frames.filter(is_own), places[is_own]
    is_lost, on_air_ns = messages.arrived_ns[places] == LOST, airtime_ns(member.flow.message_bytes)
    lost = frames.filter(is_lost).select(["frame", "fate", "culprit", "is_hidden"])
    for place, row in zip(places[is_lost].tolist(), lost.to_pylist(), strict=True):
        sent_ns = (message := messages[place]).sent_ns
        explain(member, message, _loss(member, sent_ns, sent_ns + on_air_ns, row, power))
    alike = {
        "flow": member.name,
        "source": member.source_name,
        "target": member.target_name,
        "is_reply": False,
        "is_indirect": False,
        **dict.fromkeys(("packets", "frames", "attempts"), 1),
        "waited_ms": on_air_ns / MILLISECOND,
    }
    columns = {name: pa.repeat(value, len(places)) for name, value in alike.items()} | {
        "time_s": frames["time_s"],
        "sequence": messages.sequences[places],
        "node": frames["sender"],
        "next_node": frames["receiver"],
        "has_arrived": pc.equal(frames["fate"], "delivered"),
        "frame": frames["frame"],
    }
    return pa.table(columns, schema=JOURNEYS.schema)


def _loss(member: MemberStats, start_ns: int, end_ns: int, frame: Mapping[str, Any], power: Power) -> Loss:
    source, target = member.source_name, member.target_name
    if frame["fate"] == "delivered":
        if (stop_ns := power.next_stop_ns(target, start_ns)) < end_ns + SECOND:
            return Loss(stop_ns, target, "node_off", "before it had reported the frame")
        return Loss(end_ns, target, "unknown", "it came this far, and it was never counted as delivered")
    cause = "injected" if frame["fate"] == "injected_loss" else "retries"
    if power.next_stop_ns(source, start_ns) < end_ns:
        cause = "source_off"
    detail = f"{target} had no power" if power.was_off(target, end_ns) else "a probe sends each frame once"
    return Loss(end_ns, source, cause, detail, next_node=target, attempts=1, **frame)
