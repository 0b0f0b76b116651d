"""The figures of a flow."""

from typing import Annotated, Any

from pydantic import SerializerFunctionWrapHandler, model_serializer

from testbed.summary.losses import Lost
from testbed.summary.section import ByName, Measure, Note, Section, Share


class Latency(Section):
    median: Annotated[float | None, Measure("The median", "ms")] = None
    p25: Annotated[float | None, Measure("The 25th percentile", "ms")] = None
    p75: Annotated[float | None, Measure("The 75th percentile", "ms")] = None
    p95: Annotated[float | None, Measure("The 95th percentile", "ms")] = None
    p99: Annotated[float | None, Measure("The 99th percentile", "ms")] = None
    max: Annotated[float | None, Measure("The longest", "ms")] = None


class MemberFigures(Section):
    """Of a flow as a whole, or of one member of a group's flow."""

    goodput_kbps: Annotated[
        float | None,
        Measure("`delivered_bytes` over the time that the flow was on. A kb/s is 1,000 bit/s", "kb/s"),
    ] = None
    delivered_bytes: Annotated[
        int | None,
        Measure(
            "Payload that the receiving application checked while the flow was on. "
            "A last batch counts even if it left in the drain",
            "B",
        ),
    ] = None
    sent: Annotated[
        int | None, Measure("Messages that were [due](workloads.md#traffic). Bulk traffic has none")
    ] = None
    delivered: Annotated[int | None, Measure("Those that were received by the end of the drain")] = None
    reliability: Annotated[float | None, Share("`delivered` over `sent`")] = None
    lost: Annotated[Lost | None, Note("The others, by cause. They add up to `sent` less `delivered`")] = None
    latency_ms: Annotated[Latency | None, Note("One way; with a `reply`, and for `ping`, the round trip")] = (
        None
    )
    hops: Annotated[
        int | None,
        Measure(
            "The median number of radio hops, from following each packet. "
            "Null if nothing arrived, or if a member's packets could not be followed",
            least=1,
        ),
    ] = None
    retransmissions: Annotated[int | None, Measure("Segments or CoAP messages that were sent again")] = None
    segment_loss: Annotated[float | None, Share("Their share of all that were sent")] = None
    rtt_ms: Annotated[
        int | float | None,
        Measure(
            "The median of TCP's smoothed estimate, taken at each acknowledgement; "
            "or of the pings, or of CoAP exchanges with no retransmission",
            "ms",
        ),
    ] = None
    timeouts: Annotated[int | None, Measure("Times that the retransmission timer ran out")] = None
    fast_retransmissions: Annotated[
        int | None, Measure("Retransmissions that duplicate acknowledgements set off")
    ] = None
    reconnections: Annotated[int | None, Measure("Connections that broke")] = None
    registrations: Annotated[
        int | None, Measure("With `observe`, the times that the target registered with the source")
    ] = None
    queue_drops: Annotated[int | None, Measure("Messages that found the source's queue full")] = None
    fairness: Annotated[
        float | None, Measure("Jain's index over the goodputs of a group's members", "0 to 1", most=1)
    ] = None
    longest_gap_s: Annotated[
        float | None, Measure("The longest time without a delivery while the flow was on", "s")
    ] = None
    completed_s: Annotated[
        float | None,
        Measure(
            "When traffic with a `count` had all arrived, from the start of measuring. Null if it had not",
            "s",
        ),
    ] = None
    unfinished: Annotated[
        int | None,
        Measure(
            "Messages of the `count` that were still to be made or being sent at the end. They are not lost"
        ),
    ] = None
    progress: Annotated[
        float | None, Share("How much of traffic with a `count` had arrived, to 4 KiB within a message")
    ] = None
    handshakes: Annotated[
        int | None, Measure("Of a [secure flow](secure-flows.md#figures): the handshakes that completed")
    ] = None
    handshake_ms: Annotated[float | None, Measure("The mean time of one, at its client", "ms")] = None
    handshake_bytes: Annotated[
        float | None, Measure("The mean size of one: its records both ways, with those sent again", "B")
    ] = None
    handshake_charge_uc: Annotated[
        float | None,
        Measure(
            "The mean of all that one node drew during one: the sleepy end, or else the first of `from` and "
            "`to` that is a node. On a native node, the radio's part alone",
            "µC",
        ),
    ] = None


class FlowFigures(MemberFigures):
    messages: Annotated[
        int | None, Measure("Multicasts that were due. `sent` counts each once for every member")
    ] = None
    reached_all: Annotated[float | None, Share("The share of those that every member received")] = None
    last_member_ms: Annotated[
        Latency | None, Note("Of the multicasts that every member received, the latency to the last")
    ] = None
    members: Annotated[
        dict[str, MemberFigures] | None,
        ByName("A group's flow is pooled above, and has the same figures here for each member", "member"),
    ] = None

    @model_serializer(mode="wrap")
    def _with_members_last(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """After a scheme's figures too, which are the whole flow's."""
        figures = serialize(self)
        return figures | {"members": figures.pop("members")} if "members" in figures else figures


class ReaderFigures(Section):
    """What one principal could read of a sealed flow. A scheme gives them under `readers`."""

    decrypted: Annotated[int | None, Measure("Messages that the principal's keys opened")] = None
    refused: Annotated[int | None, Measure("Those that they did not open")] = None
    authentic: Annotated[
        int | None, Measure("Those whose origin was proven. Null unless the flow is signed")
    ] = None
    last_decrypted_s: Annotated[
        float | None, Measure("When the last one that it opened arrived, from the start of measuring", "s")
    ] = None


class ReadersFigures(Section):
    """What every scheme adds to a sealed flow, after its own figures."""

    readers: Annotated[dict[str, ReaderFigures], ByName("What each principal could read", "principal")]
