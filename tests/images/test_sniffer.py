"""Packets and RPL's tree from frames alone, which are put together here by RFC 6282 and RFC 6550."""

import struct
from types import SimpleNamespace

import pytest

from testbed.mesh.nodes.on_air import Frame
from testbed.mesh.nodes.outages import Outages
from testbed.mesh.routes.rpl import RplTree
from testbed.results.capture import Decrypter
from testbed.results.sniffer.contents import Contents
from testbed.results.sniffer.lowpan import read_piece
from testbed.results.sniffer.packets import Follower
from testbed.results.sniffer.ties import Cue, Ties
from testbed.results.sniffer.transmissions import Reception, Transmission
from testbed.results.sniffer.ways import Ends, legs

MS = 1_000_000
NAMES = "-abcd"  # by the last byte of their addresses
DODAG = bytes.fromhex("fd00") + bytes(13) + b"\x01"
RPL_OPTION = bytes.fromhex("e1 06 6304 00 00 0200")


def interface(name):
    return NAMES.index(name).to_bytes(8)


def psdu(sender, receiver, payload, sequence=0, is_tsch=False):
    source = (2 << 56 | NAMES.index(sender)).to_bytes(8, "little")
    if not receiver:
        return struct.pack("<HBHH", 0xD841, sequence, 0xABCD, 0xFFFF) + source + payload + bytes(2)
    target = (2 << 56 | NAMES.index(receiver)).to_bytes(8, "little")
    if is_tsch:  # of 2015, with no PAN ID, and with IEs of both kinds
        return (
            struct.pack("<HB", 0xEE61, sequence)
            + target
            + source
            + bytes.fromhex("003f 01a8 00 00f8")
            + payload
            + bytes(2)
        )
    return struct.pack("<HBH", 0xDC61, sequence, 0xABCD) + target + source + payload + bytes(2)


def udp(source, target, data=b"hello", extension=b""):
    return (
        b"\x7e\x55"
        + interface(source)
        + interface(target)
        + extension
        + bytes.fromhex("f0 1234 5678 abcd")
        + data
    )


class Air:
    def __init__(self):
        self.follower = Follower(Contents(Decrypter(bytes(16)), lambda name, time_ns: 0), ())
        self.outages = Outages()
        self.packets = []
        self._count = 0

    def send(self, at_ms, sender, receiver, payload, fates=("delivered",), **keys):
        self._count += 1
        frame = psdu(sender, receiver, payload, self._count, **keys)
        for index, fate in enumerate(fates):
            reception = Reception(receiver, fate, *(("d", True) if fate == "collided" else (None, None)))
            sent = Transmission(
                10 * self._count + index, (at_ms + 6 * index) * MS, sender, False, frame, [reception]
            )
            self.packets += filter(None, [self.follower.add(sent)])
            if fate == "delivered":
                self.follower.add(Transmission(0, sent.end_ns + MS, receiver, True, b"", []))

    def way(self, packet):
        return [
            (leg.node, leg.next_node, leg.frames, leg.attempts, leg.has_arrived)
            for leg in legs([packet], 0, "a")
        ]

    def end(self, packet, run_end_ms=60_000):
        return Ends(self.outages, self.follower.patience_ns, run_end_ms * MS).of(packet, "a")


@pytest.mark.parametrize("is_tsch", [False, True])
def test_a_packet_is_the_same_however_each_hop_compresses_it(is_tsch):
    air, tail = Air(), RPL_OPTION + bytes.fromhex("f0 1234 5678 abcd") + b"hello"
    air.send(0, "c", "b", b"\x7e\x75" + interface("a") + tail, ["collided", "delivered"], is_tsch=is_tsch)
    air.send(20, "b", "a", b"\x7c\x57\x3f" + interface("c") + tail, is_tsch=is_tsch)
    (packet,) = air.packets
    assert (packet.data, packet.start.source, packet.start.destination) == (
        b"hello",
        interface("c"),
        interface("a"),
    )
    assert air.way(packet) == [("c", "b", 1, 2, True), ("b", "a", 1, 1, True)]


def test_a_source_route_and_a_tunnel_give_the_true_ends():
    route = bytes.fromhex("e3 0e 03 02 ff 60 0000 03 04 000000000000")
    assert read_piece(udp("a", "b", extension=route), b"", b"").start.destination == interface("d")
    tunnelled = b"\x7e\x55" + interface("a") + interface("b") + RPL_OPTION + b"\xee" + udp("d", "c")
    assert read_piece(tunnelled, b"", b"").start[:2] == (interface("d"), interface("c"))


def fragments(tag):
    """Of 40 + 8 + 64 bytes."""
    return b"\xc0\x70\x00" + bytes([tag]) + udp("c", "a", bytes(32)), b"\xe0\x70\x00" + bytes(
        [tag, 10]
    ) + bytes(32)


def test_a_lost_fragment_ends_the_packet_at_its_sender_with_the_evidence():
    air = Air()
    for at_ms, payload in zip((0, 10), fragments(1), strict=True):
        air.send(at_ms, "c", "b", payload)
    air.send(20, "b", "a", fragments(7)[0])
    air.send(30, "b", "a", fragments(7)[1], ["collided", "too_weak", "collided"])
    (packet,) = air.packets
    assert air.way(packet) == [("c", "b", 2, 2, True), ("b", "a", 2, 4, False)]
    assert air.end(packet)[1:] == ("b", "retries", None, False, "a", 3, 42, "collided", "d", True)


@pytest.mark.parametrize(
    ("stop_ms", "run_end_ms", "cause"),
    [(50, 9000, "node_off"), (5000, 9000, "unknown"), (5000, 50, "under_way")],
)
def test_a_relays_silence_has_a_cause_only_if_it_was_cut_short(stop_ms, run_end_ms, cause):
    air = Air()
    air.send(0, "c", "b", udp("c", "a"))
    air.outages.note_stop("b", stop_ms * MS)
    assert air.end(air.packets[0], run_end_ms)[1:3] == ("b", cause)


def test_equal_packets_are_told_apart_though_a_relay_drops_one():
    air = Air()
    for at_ms in (0, 1000, 2000):
        air.send(at_ms, "c", "b", udp("c", "a"))
        if at_ms != 1000:
            air.send(at_ms + 10, "b", "a", udp("c", "a"))
    assert ["a" in packet.whole_ns for packet in air.packets] == [True, False, True]


def tie(lines_ms, packets):
    """Each packet is its time, or that and its payload. The lines' numbers count from 10."""
    air = Air()
    for index, each in enumerate(packets):
        at_ms, data = each if isinstance(each, tuple) else (each, b"")
        air.send(at_ms, "c", "a", udp("c", "a", data).replace(b"\xab\xcd", index.to_bytes(2)))
    found = Ties().find([Cue(at_ms * MS, 10 + index) for index, at_ms in enumerate(lines_ms)], air.packets)
    return {line: air.packets.index(packet) for line, (packet,) in found.items()}


@pytest.mark.parametrize(
    ("lines_ms", "packets", "tied"),
    [
        ([100, 1100, 2100], [105, 2108], {0: 0, 2: 1}),
        ([100, 1100, 2100], [98, 2098], {0: 0, 2: 1}),  # the lines come after the packets
        ([100, 102, 104], [105, 115, 125], {0: 0, 1: 1, 2: 2}),
        ([100, 102, 104], [105, 115], {}),  # any of the three may be the missing one
        ([100], [110, 120], {}),
        ([100], [9000], {}),
        ([0, 2, 4, 6], [(9, b"t=5 n=10"), (19, b"t=5 n=12"), (29, b"t=5 n=13")], {0: 0, 2: 1, 3: 2}),
        ([0, 1000, 2000], [(5, b"12"), (1005, b"70"), (2005, b"10")], {0: 0, 1: 1, 2: 2}),  # mere readings
        ([0, 1000, 2000, 3000], [(1005, b"10"), (2005, b"11"), (3005, b"12")], {1: 0, 2: 1, 3: 2}),
    ],
)
def test_lines_and_packets_are_tied_only_on_evidence(lines_ms, packets, tied):
    assert tie(lines_ms, packets) == tied


class Tree:
    def __init__(self):
        self.places, self._count = {}, 0
        self._air = SimpleNamespace(on_sent=[], owner=lambda size_bytes, address: NAMES[address & 0xFF])
        self.rpl = RplTree(self._air, self._take)

    def send(self, sender, receiver, payload, sequence=None):
        self._count += 1
        self._air.on_sent[0](
            Frame(self._count, sender, psdu(sender, receiver, payload, sequence or self._count))
        )
        return self.places.get(sender)

    def control(self, sender, receiver, code, body, **keys):
        head = b"\x7a\x33\x3a" if receiver else b"\x7a\x3b\x3a\x1a"
        return self.send(sender, receiver, head + bytes([155, code, 0, 0]) + body, **keys)

    def dio(self, sender, rank):
        configuration = struct.pack(">BB6xH6x", 4, 14, 128)
        return self.control(
            sender, None, 1, struct.pack(">BBH4x", 0, 240, rank) + DODAG + b"\0" + configuration
        )

    def dao(self, sender, receiver, lifetime=30, parent=b"", **keys):
        options = bytes([5, 18, 0, 128]) + DODAG + bytes([6, 4 + len(parent), 0, 0, 0, lifetime]) + parent
        return self.control(sender, receiver, 2, bytes(4) + options, **keys)

    def _take(self, name, time_ns, place, routes):
        self.places[name] = (place.role, place.parent, routes)


@pytest.mark.parametrize("parent", [b"", DODAG], ids=["storing", "non-storing"])
def test_rpls_tree_follows_dios_daos_and_packets_that_go_up(parent):
    tree = Tree()
    assert tree.dio("a", 128) == ("root", None, {})
    assert tree.dio("b", 256) == ("router", None, {})
    assert tree.dao("c", "b", parent=parent, sequence=99) == ("child", "b", {"a": ("b", None)})
    assert tree.dio("c", 384) == ("router", "b", {"a": ("b", 384)})
    moved = ("router", "a", {"a": ("a", 384)})
    assert tree.send("c", "a", udp("c", "d", extension=RPL_OPTION)) == moved
    assert tree.dao("c", "b", parent=parent, sequence=99) == moved  # a link retry
    assert tree.dao("c", "b", lifetime=0, parent=parent) == moved
    assert tree.send("c", "d", udp("a", "d", extension=bytes.fromhex("e1 06 6304 80 00 0200"))) == moved
    assert tree.dio("c", 0xFFFF) == ("detached", None, {})


def test_a_node_that_has_rebooted_has_no_parent_until_it_shows_one():
    tree = Tree()
    tree.dio("a", 128)
    tree.dao("b", "a")
    tree.rpl.on_power("b", 3)
    assert tree.dio("b", 256) == ("router", None, {})
