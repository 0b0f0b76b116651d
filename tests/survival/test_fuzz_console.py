"""Damaged and senseless input on the consoles of sanitized nodes. TESTBED_FUZZ_ROUNDS sets how much."""

import binascii
import os
import random
import re
import struct
from collections import defaultdict
from contextlib import suppress

import pytest

from testbed.batch import run_scenario
from testbed.mesh.nodes.console import Console
from testbed.scenario import scenario_from_mapping
from testbed.wire import board, console, framing, link
from testbed.wire.layout import fixed_size, layout
from testbed.wire.protocol import CONSOLE

ROUNDS = int(os.environ.get("TESTBED_FUZZ_ROUNDS", "4"))
INPUTS_EACH_SECOND = 40

pytestmark = pytest.mark.xdist_group("sanitized")

SCENARIO = {
    "duration": "15s",
    "warmup": "15s",
    "drain": "0s",
    "defaults": {"backend": "native"},
    "nodes": {
        "gw": {"role": "border-router", "position": [0, 0]},
        "leaf": {"role": "end-device", "position": [5, 0]},
        "p": {"firmware": "probe", "position": [0, 5], "channel": 11},
        "q": {"firmware": "probe", "position": [5, 5], "channel": 11},
    },
    "flows": {
        "sealed": {"from": "leaf", "to": "server", "protocol": "coap", "jedi": {"uri": "a/b", "sign": True}},
        "pages": {"from": "gw", "to": "leaf", "protocol": "http", "traffic": {"reply": "100B"}},
        "bare": {"from": "p", "to": "q", "protocol": "frames"},
    },
    "jedi": {"grants": [{"name": "g", "to": "reader", "uri": "a/*"}]},
    "events": [{"packet_loss": {"node": "gw", "rate": "1%"}}, {"at": "1s", "revoke": "g"}],
}


def frame_of(kind, body):
    """With a right checksum around any body, and no wish for an answer."""
    content = console.Header(kind, len(body), 0).pack() + body
    content += binascii.crc_hqx(content, 0xFFFF).to_bytes(2)
    return b"\xfe" + re.sub(b"[\xfd-\xff]", lambda m: bytes([0xFD, m[0][0] ^ 0x20]), content) + b"\xff"


def last_words(envelopes):
    """Of the nodes that failed."""
    texts = defaultdict(bytes)
    for number, _, message in envelopes:
        texts[number] += message.data if isinstance(message, link.ConsoleOutput) else b""
        if isinstance(message, link.Fault):
            yield message, texts[number][-100:]


def mutated(draw, body):
    body = bytearray(body)
    for _ in range(draw.randint(1, 3) if body else 0):
        start, size = draw.randrange(len(body)), draw.choice([1, 1, 2, 4, 8])
        body[start : start + size] = draw.choice([bytes(size), b"\xff" * size, draw.randbytes(size)])[
            : len(body) - start
        ]
    return bytes(body)


def affordable(kind, body):
    """A flow of millions of messages a second is valid, and only takes long."""
    if kind != CONSOLE.kinds[console.StartFlow] or len(body) != fixed_size(console.StartFlow):
        return body
    fields = {field.name: field for field in layout(console.StartFlow)[0]}
    packer = struct.Struct("<" + "".join(field.code for field in fields.values()))
    plan = dict(zip(fields, packer.unpack(body), strict=True))
    plan["burst"] %= 8
    plan["every_us"] += 50_000 if 0 < plan["every_us"] < 50_000 else 0
    return packer.pack(*plan.values())


def random_input(draw, seen):
    """`seen` are the real commands of this run, with JEDI's parameters, keys and revocations among them."""
    kind = draw.choice([n for n in range(len(CONSOLE.messages) + 2) if n != CONSOLE.kinds[console.LoadKeys]])
    size = fixed_size(CONSOLE.messages[kind]) if kind < len(CONSOLE.messages) else 0
    real = draw.choice([command for command in seen if not isinstance(command, console.LoadKeys)])
    real_kind = CONSOLE.kinds[type(real)]
    whole = frame_of(real_kind, real.pack())
    # A flow is known by its number, so another number makes the node take in the rest.
    body = draw.randbytes(2) + real.pack()[2:] if isinstance(real, console.StartFlow) else real.pack()
    return draw.choice(
        [
            draw.randbytes(draw.randrange(600)),
            mutated(draw, whole),
            whole,
            frame_of(kind, draw.randbytes(draw.choice([size, size, draw.randrange(1400)]))),
            *[frame_of(real_kind, affordable(real_kind, mutated(draw, body)))] * 4,
        ]
    )


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_input_crashes_a_node_or_the_server(tmp_path, monkeypatch, sanitized, seed):
    draw, answers = random.Random(seed), set()
    seen = [console.ServePage(b"hello"), board.DropFrames.zeroed()]
    give = Console.give
    monkeypatch.setattr(Console, "give", lambda self, command: seen.append(command) or give(self, command))

    def fuzz(mesh):
        simulation = mesh.experiment.simulation
        if mesh.control.now_ns != 17e9:
            return

        # From here on the records are nonsense too, so the controller is left out.
        def feed(make_input, count):
            for node in mesh.experiment.network.nodes.values():
                for at_ns in range(simulation.soonest_ns, simulation.now_ns + 10**9, 10**9 // count):
                    simulation.send(node.number, link.ConsoleInput(make_input()), at_ns)
            return list(simulation.run_until(simulation.now_ns + 10**9))

        for _ in range(8):
            assert not list(last_words(feed(lambda: random_input(draw, seen), INPUTS_EACH_SECOND)))
        outputs = defaultdict(bytes)  # an answer may come in pieces
        for number, _, message in feed(lambda: framing.encode(console.Flush(), 2**40), 1):
            outputs[number] += message.data if isinstance(message, link.ConsoleOutput) else b""
        answers.update(number for number, data in outputs.items() if console.Answer(2**40, 0).pack() in data)
        # A node that has been given damaged keys stops when it loads them, and says why.
        load = framing.encode(next(command for command in seen if isinstance(command, console.LoadKeys)))
        assert all(b"of the scheme jedi" in words for _, words in last_words(feed(lambda: load, 1)))
        raise StopFuzzing

    with suppress(StopFuzzing):
        summary = run_scenario(scenario_from_mapping(SCENARIO), tmp_path / "out", on_second=[fuzz])
        pytest.fail(summary.error)
    assert len(answers) == 5


class StopFuzzing(Exception):
    pass
