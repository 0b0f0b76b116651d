"""The Parquet tables of a result: each one's name and columns, with their units and descriptions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from testbed.summary.nodes import NodeFigures
from testbed.summary.section import Measure

_NUMBER, _COUNT, _TEXT = pa.float64(), pa.int64(), pa.string()


class Column(NamedTuple):
    name: str
    type: pa.DataType
    description: str
    unit: str = ""


@dataclass(frozen=True)
class Layout:
    name: str
    rows: str  # what it has a row for
    columns: tuple[Column, ...]

    @property
    def file_name(self) -> str:
        return f"{self.name}.parquet"

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema({column.name: column.type for column in self.columns})


def _time(description: str) -> Column:
    return Column("time_s", _NUMBER, description, "s")


def _node_figure(name: str, kind: pa.DataType) -> Column:
    note = NodeFigures.entries()[name].note
    assert isinstance(note, Measure)
    return Column(name, kind, "As in the [summary](#a-node), for this sample", note.unit)


_MEMBER = (
    Column("flow", _TEXT, "The flow's name"),
    Column("source", _TEXT, "Its source; in a group's flow, this member's"),
    Column("target", _TEXT, "Its target"),
)
_TOTALS = (
    Column("segments", _COUNT, "Segments or CoAP messages that were sent so far"),
    Column("retransmissions", _COUNT, "Those of them that were sent again"),
    Column("timeouts", _COUNT, "Times so far that the retransmission timer ran out"),
)

FRAMES = Layout(
    "frames",
    "frame and node that it was meant for",
    (
        _time("When the frame began"),
        Column("frame", _COUNT, "Its number in the capture"),
        Column("sender", _TEXT, "The node that sent it"),
        Column("receiver", _TEXT, "The node that it was meant for, if there is one"),
        Column("channel", _COUNT, "11 to 26"),
        Column("size_bytes", _COUNT, "The PSDU's size", "B"),
        Column("type", _TEXT, "Such as `beacon`, `data`, `ack` or `command`"),
        Column("fate", _TEXT, "[What became of it](channel.md#a-frames-fate)"),
        Column("rssi_dbm", pa.float32(), "Its power at the receiver", "dBm"),
        Column("sinr_db", pa.float32(), "Its ratio to noise and interference there, at its worst", "dB"),
        Column("culprit", _TEXT, "The node or event that was [in its way](channel.md#who-was-in-the-way)"),
        Column("culprit_frame", _COUNT, "That node's frame, by its number in the capture"),
        Column("is_hidden", pa.bool_(), "Whether the sender's clear-channel check cannot hear the culprit"),
    ),
)
RADIO = Layout(
    "radio",
    "time that a radio came on, or went off for more than 192 µs",
    (
        _time("When it switched"),
        Column("node", _TEXT, "Whose radio it is"),
        Column("is_on", pa.bool_(), "Its state from then on"),
    ),
)
NODES = Layout(
    "nodes",
    "node and `sample_every`",
    (
        _time("The sample's end"),
        Column("node", _TEXT, "The node's name"),
        Column("role", _TEXT, "Its role in Thread at that time"),
        _node_figure("radio_duty_cycle", _NUMBER),
        Column("rx_duty_cycle", _NUMBER, "The share that the radio listened or received", "0 to 1"),
        Column("tx_duty_cycle", _NUMBER, "The share that it sent", "0 to 1"),
        _node_figure("cpu_duty_cycle", _NUMBER),
        _node_figure("current_ua", _NUMBER),
        _node_figure("link_retries", _COUNT),
        _node_figure("queue_drops", _COUNT),
    ),
)
FLOWS = Layout(
    "flows",
    "source of a flow and `sample_every`",
    (
        _time("The sample's end"),
        *_MEMBER,
        Column("goodput_kbps", _NUMBER, "`delivered_bytes` over the sample's length", "kb/s"),
        Column("delivered_bytes", _COUNT, "Payload that arrived in this sample", "B"),
    ),
)
DELIVERIES = Layout(
    "deliveries",
    "message or piece of a stream",
    (
        _time("When it arrived"),
        *_MEMBER,
        Column("sequence", _COUNT, "The message's number. A piece of a stream has none"),
        Column("size_bytes", _COUNT, "Its payload", "B"),
        Column("latency_ms", _NUMBER, "As in the [summary](#a-flow), for this message", "ms"),
    ),
)
TCP = Layout(
    "tcp",
    "acknowledgement and retransmission",
    (
        _time("When it happened"),
        *_MEMBER,
        Column("node", _TEXT, "The end that sends"),
        Column("cwnd_bytes", _COUNT, "The congestion window", "B"),
        Column("ssthresh_bytes", _COUNT, "The slow-start threshold", "B"),
        Column("srtt_ms", _COUNT, "The smoothed round trip", "ms"),
        *_TOTALS,
        Column("fast_retransmissions", _COUNT, "Those so far that duplicate acknowledgements set off"),
    ),
)
COAP = Layout(
    "coap",
    "answer and timeout",
    (
        _time("When it happened"),
        *_MEMBER,
        Column("rtt_ms", _COUNT, "The round trip of an exchange with no retransmission", "ms"),
        *_TOTALS,
    ),
)
EVENTS = Layout(
    "events",
    "scenario event and node; boot, change of role or parent, registration of a service, "
    "step of the [life cycle](life-cycle.md#events), broken connection, new observation and failure",
    (
        _time("When it began"),
        Column("event", _TEXT, "Its kind, such as `power_off` or `role`"),
        Column("node", _TEXT, "The node that it concerns, if any"),
        Column("detail", _TEXT, "Such as the new role"),
        Column("name", _TEXT, "A scenario event's `name`"),
        Column("until_s", _NUMBER, "When a scenario event with `for` ends", "s"),
    ),
)
DEVICES = Layout(
    "devices",
    "change of an LED or a described register, and each input that an event holds or lets go",
    (
        _time("When it changed"),
        Column("node", _TEXT, "The node that has the [device](devices.md)"),
        Column("device", _TEXT, "The device's name"),
        Column("quantity", _TEXT, "`brightness`, `pressed`, another input, or a register"),
        Column("value", _NUMBER, "Its value from then on. A brightness is from 0 to 1"),
    ),
)
JOURNEYS = Layout(
    "journeys",
    "message and radio hop",
    (
        _time("When the node had the message, and began to wait"),
        *_MEMBER,
        Column("sequence", _COUNT, "The message's number. A piece of a stream has none"),
        Column("is_reply", pa.bool_(), "Whether this is a hop of its reply"),
        Column("node", _TEXT, "The node that sent on this hop"),
        Column("next_node", _TEXT, "The node that it sent to"),
        Column("packets", _COUNT, "The packets that carried the message here, counting those sent again"),
        Column("frames", _COUNT, "The frames of those packets, without link retries"),
        Column("attempts", _COUNT, "The frames on the air, with link retries"),
        Column("waited_ms", _NUMBER, "From `time_s` until the last attempt ended", "ms"),
        Column("has_arrived", pa.bool_(), "Whether `next_node` got all of it"),
        Column("frame", _COUNT, "The first attempt's number in the capture"),
        Column("is_indirect", pa.bool_(), "Whether it waited for a sleepy child's poll or CSL window"),
    ),
)
LOSSES = Layout(
    "losses",
    "lost message",
    (
        _time("When it was lost"),
        *_MEMBER,
        Column("sequence", _COUNT, "The message's number"),
        Column("due_s", _NUMBER, "When it was due at its source", "s"),
        Column("is_reply", pa.bool_(), "Whether it was its reply that was lost"),
        Column("node", _TEXT, "Where it was lost"),
        Column("cause", _TEXT, "One of the [causes](#lost-messages)"),
        Column("next_node", _TEXT, "The node that it was to go to, if one was chosen"),
        Column("attempts", _COUNT, "How often the frame that failed was on the air"),
        Column("frame", _COUNT, "The last attempt's number in the capture"),
        Column("fate", _TEXT, "The commonest [fate](channel.md#a-frames-fate) of those attempts"),
        Column("culprit", _TEXT, "The node or the event that was most often in their way"),
        Column("is_hidden", pa.bool_(), "Whether `node` cannot hear that culprit"),
        Column("detail", _TEXT, "The stack's own reason, in a few words"),
    ),
)
ROUTES = Layout(
    "routes",
    "change of a node's role, partition or parent, or of its route to a target",
    (
        _time("When it changed"),
        Column("node", _TEXT, "The node's name"),
        Column("role", _TEXT, "Its role from then on; `off` without power"),
        Column("partition", _COUNT, "The ID of its partition, if it is in one"),
        Column("parent", _TEXT, "Its parent, if it has one"),
        Column("target", _TEXT, "The router whose route changed. Null in a row for the node itself"),
        Column("next_hop", _TEXT, "The neighbour that it sends to for `target`. Null once it has no route"),
        Column("cost", _COUNT, "The cost of the whole way to `target`"),
    ),
)
LAYOUTS = (FRAMES, RADIO, NODES, FLOWS, DELIVERIES, TCP, COAP, EVENTS, DEVICES, JOURNEYS, LOSSES, ROUTES)
