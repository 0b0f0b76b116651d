"""Damaged messages between the processes, and damaged frames on their way to the controller."""

import binascii
import random
import socket
import subprocess
import tempfile
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed.scenario import scenario_from_mapping
from testbed.simulation import air
from testbed.simulation.connection import Connection
from testbed.toolchain import builds, renode_host
from testbed.wire import console, framing, link
from testbed.wire.protocol import CONSOLE, LINK

pytestmark = pytest.mark.xdist_group("sanitized")


class Recording(list):
    def send(self, message, node=0, time_ns=0):
        self.append((LINK.kinds[type(message)], node, time_ns, message.pack()))


def stream_with_damage(draw, messages):
    """One message is cut, lengthened, misnamed, misaddressed, left out or given a wrong size."""
    parts = [link.Header(len(body), *head).pack() + body for *head, body in messages]
    place = draw.randrange(len(messages))
    kind, node, time_ns, body = messages[place]
    body = draw.choice([body, body[: draw.randrange(len(body) + 1)], body + bytes(draw.randrange(1, 9))])
    heads = [(len(body), kind, node)] * 3
    heads += [
        (len(body), 999, node),
        (len(body), kind, draw.choice([7, link.SERVER_NODE])),
        (2**32 - 1, kind, node),
    ]
    parts[place] = draw.choice([*(link.Header(*head, time_ns).pack() + body for head in heads), b""])
    return b"".join(parts)


def assert_survives(messages, cases, *hosts):
    program = builds.air()
    for seed in range(cases):
        ours, theirs = socket.socketpair()
        with ours, theirs, tempfile.TemporaryFile() as page:
            page.truncate(64)
            ours.sendall(stream_with_damage(random.Random(seed), messages))
            ours.shutdown(socket.SHUT_WR)
            descriptors = [theirs.fileno(), page.fileno()]
            argv = [*program.argv, *map(str, descriptors), *hosts]
            done = subprocess.run(
                argv,
                pass_fds=descriptors,
                env=program.env,
                capture_output=True,
                text=True,
                timeout=60,
                check=False,
            )
        # It ends with the stream, or gives one line that says why not.
        assert (done.returncode, done.stderr.count("\n")) in ((0, 0), (1, 1)), f"{seed}: {done.stderr}"
        assert "runtime error" not in done.stderr


def described_channel():
    scenario = scenario_from_mapping(
        {
            "duration": "1s",
            "nodes": {"a": {}, "b": {}},
            "links": [{"between": ["a", "b"], "path_loss": "60dB"}],
        }
    )
    messages = Recording()
    air.describe_channel(messages, scenario, {}, None)
    return messages


def test_the_air_takes_any_damage(sanitized):
    messages = described_channel()
    messages.send(link.AddNoiseTrace(bytes(16)))
    messages.send(link.AddLinkEffect(10**9, 1, 3.0, 0.5, 0.0, True, 2, b"\1\2"))
    messages.send(link.Move(10**6, 1.0, 2.0, 0.0), 1)
    messages.send(link.Survey(-5.0, b"\3\3"))
    messages.send(link.RunUntil(), 0, 10**9)
    assert_survives(messages, 60)


def test_the_native_host_takes_any_damage(sanitized):
    image = builds.firmware(None, "native").with_name("probe.elf")
    messages = described_channel()  # the air passes the rest on
    messages.send(link.AddNode(1, 1, 10**9, True, False, b"nrf52840", 0, 0, bytes(image)))
    messages.send(link.PowerOn())
    messages.send(link.ConsoleInput(framing.encode(console.ConfigureProbe(26, 0, 1), 1)), 0, 10**6)
    messages.send(link.RunUntil(), 0, 10**7)
    messages.send(link.FrameStart(-50.0, bytes(127)), 0, 10**7)
    messages.send(link.FrameEnd(True), 0, 2 * 10**7)
    messages.send(link.Measured(-90.0, False), 0, 2 * 10**7)
    messages.send(link.RunUntil(), 0, 10**8)
    assert_survives(messages, 100, "--host", *builds.native_host().argv)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(LINK.messages) + 1), st.binary(max_size=80), st.sampled_from([0, 1, 2**31]))
def test_the_controller_gets_a_message_or_a_connection_error(kind, body, surplus):
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.sendall(link.Header(len(body) + surplus, kind, 0, 0).pack() + body)
    with closing(Connection(ours)) as connection, suppress(ConnectionError):
        assert type(connection.receive().message) is LINK.messages[kind]
        assert surplus == 0


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.binary(max_size=300),
    st.integers(0, len(CONSOLE.messages) + 1),
    st.integers(0, 30),
    st.binary(max_size=30),
)
def test_the_next_frame_is_found_after_any_noise(noise, kind, size, body):
    content = console.Header(kind, size, 0).pack() + body
    checked = b"\xfe" + content + binascii.crc_hqx(content, 0xFFFF).to_bytes(2) + b"\xff"
    decoder = framing.Decoder()
    *_, last = (
        part
        for data in (noise, checked, noise, framing.encode(console.Flush(), 7))
        for part in decoder.feed(data)
    )
    assert last.records == [framing.Record(7, console.Flush())]


def test_a_frame_that_never_ends_is_given_up():
    decoder = framing.Decoder()
    found = [part for data in (b"\xfe", *[b"x" * 1000] * 9) for part in decoder.feed(data)]
    assert (found[0], found[-1]) == (framing.DamagedFrame(), b"x" * 1000)


def test_only_a_run_with_dotnet_is_spared_the_checks_of_new_and_delete():
    assert "mismatch" not in {**builds.air().env, **builds.native_host().env}["ASAN_OPTIONS"]
    beside_dotnet = {**builds.air().env, **renode_host.program().env, **builds.native_host().env}
    assert beside_dotnet["ASAN_OPTIONS"].count("mismatch=0") == 2
