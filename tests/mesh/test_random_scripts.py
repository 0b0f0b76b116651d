"""Whatever a script does, and whenever, its stored scenario repeats it."""

import random
from contextlib import suppress

import pytest
from support.meshes import CHAIN, assert_repeats, assert_same

import testbed

NAMES = list(CHAIN["nodes"])
LINES = ["state", "reset", "factoryreset", "pollperiod 200", "thread stop", "thread start", "ping ff03::1"]


def some_event(draw):
    node, lasting = draw.choice(NAMES), {"for": draw.choice(["1ms", "8ms", "1s", "2s"])}
    repeats = draw.choice([{}, {}, {"every": "2s"}, {"every": "2500ms", "until": "7s"}])
    return repeats | draw.choice(
        [
            {"reset": node},
            {"console": {"node": node, "send": draw.choice(LINES)}},
            lasting | {"power_off": node},
            lasting | {"frame_loss": {"node": node, "rate": "30%"}},
            lasting | {"attenuate": {"node": node, "by": "40dB"}},
        ]
    )


def some_flow(draw):
    source, target = draw.sample([*NAMES, "server"], 2)
    traffic = {"every": draw.choice(["200ms", "777ms"])} | draw.choice([{}, {"arrivals": "poisson"}])
    protocol = draw.choice(["ping", "udp", "tcp", "coap", "http"])
    times = draw.choice([{}, {"start": "1s"}, {"stop": "2001ms"}])
    return {"from": source, "to": target, "protocol": protocol, "traffic": traffic} | times


def act(mesh, draw, number):
    to_second_s = -(mesh.warmup_s + mesh.time_s + draw.choice([0, 0.008])) % 1
    draw.choice(
        [
            lambda: mesh.advance(draw.choice([1e-9, 0.007, 3 * draw.random()])),
            lambda: mesh.advance(to_second_s),  # or so that the next event begins on one
            lambda: mesh.inject(some_event(draw)),
            lambda: mesh.schedule(some_event(draw)),
            lambda: mesh.add_flow(f"{draw.choice('az')}{number}", some_flow(draw)),
            lambda: mesh.nodes[draw.choice(NAMES)].command(draw.choice(LINES), timeout=2),
            lambda: dict(mesh.figures),
        ]
    )()


@pytest.mark.parametrize(("seed", "warmup"), [(1, "30s"), (2, "41234567us"), (3, "0s")])
def test_a_random_script_is_repeated_by_a_run_and_by_another_script(seed, warmup):
    draw = random.Random(seed)
    planned = {"flows": {"first": some_flow(draw)}, "events": [some_event(draw) | {"at": "1s"}]}
    with testbed.start(CHAIN | planned | {"warmup": warmup, "drain": "2s"}, seed=seed) as mesh:
        for number in range(40):
            with suppress(testbed.CommandError, testbed.Timeout):
                act(mesh, draw, number)
    with testbed.start(mesh.folder / "scenario.yaml") as again:
        again.advance(mesh.time_s)

    assert len(mesh.result.summary["flows"]) > 2
    assert_repeats(mesh.result)
    assert_same(mesh.result, again.result)
