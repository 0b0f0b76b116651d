import re
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import pytest
from scenario.scenario_files import PAIR, load, refusal, write

from testbed.basics import MILLISECOND, SECOND
from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario, with_event
from testbed.scenario.events.kinds.wifi import Wifi
from testbed.scenario.events.labels import label_of
from testbed.scenario.events.reading import Nodes
from testbed.scenario.keys import key, values
from testbed.scenario.model.bookings import Bookings, ClashError
from testbed.scenario.model.event import Claim, Event
from testbed.scenario.syntax.units import TIME

MESH = (
    PAIR + "  c: {position: [20, 0]}\ngroups: {g: {nodes: [b, c]}, none: {nodes: []}}\nevents:\n"
)  # 7 lines
LOSS = "frame_loss: {node: a, rate: 1%}"


def timeline(*lines: str) -> str:
    return MESH + "".join(f"  - {{{line}}}\n" for line in lines)


def fields(action, names):
    found = {name: getattr(action, name) for name in names}
    return {name: tuple(value) if isinstance(value, Nodes) else value for name, value in found.items()}


def links(sources, targets, both_ways=True):
    return {"sources": tuple(sources), "targets": tuple(targets), "both_ways": both_ways}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("frame_loss: {between: [a, g], rate: 7%}", links("a", "bc") | {"rate": 0.07, "burst_frames": None}),
        ("frame_loss: {from: g, to: a, rate: 80%, burst: 4}", links("bc", "a", False) | {"burst_frames": 4}),
        ("attenuate: {node: b, by: 1.5dB}", links("b", "ac") | {"by_db": 1.5}),
        ("attenuate: {node: g, by: 3dB}", links("bc", "abc")),
        ("attenuate: {between: [[c, a], b], by: 3dB}", links("ca", "b")),
        ("packet_loss: {node: g, rate: 2%}", {"nodes": ("b", "c"), "rate": 0.02}),
        ("power_off: [c, g]", {"nodes": ("c", "b")}),
        ("reset: g", {"nodes": ("b", "c")}),
        ("move: {node: a, to: [4, -1]}", {"node": "a", "to_m": (4, -1, 0)}),
        ("console: {node: g, send: 'null'}", {"nodes": ("b", "c"), "text": "null"}),
        (
            "wifi: {position: [5, 5], channel: 6, load: 30%}",
            {"position_m": (5, 5, 0), "power_dbm": 15, "load": ((0, 0.3),), "burst_ns": MILLISECOND},
        ),
        (
            "bluetooth: {position: [5, 5], load: {'18:00': 2%, 9:00: 30%, 12:00:30: 1e-9%}}",
            {"power_dbm": 0, "load": ((32_400, 0.3), (43_230, 1e-11), (64_800, 0.02)), "losses_db": None},
        ),
        ("bluetooth: {path_loss: 60dB}", {"losses_db": dict.fromkeys("abc", 60), "load": ((0, 1),)}),
        (
            "jam: {path_loss: {c: 50dB, g: 70dB}, channel: 26, power: -3dBm}",
            {"losses_db": {"b": 70, "c": 50}, "channels": (26,), "power_dbm": -3},
        ),
        ("jam: {position: [5, 5], channels: [26, 11]}", {"channels": (11, 26)}),
        ("jam: {position: [5, 5]}", {"channels": tuple(range(11, 27))}),
    ],
)
def test_action_resolves_and_loads_back(line, expected):
    scenario = load(timeline(line))
    assert fields(scenario.events[0].action, expected) == expected
    assert load(dump_scenario(scenario)) == scenario


def test_an_event_repeats_until_the_end() -> None:
    scenario = load(timeline("at: 10s, for: 5s, every: 25s, power_off: a", "at: 59s, reset: a"))
    starts = [list(event.starts_ns(scenario.duration_ns)) for event in scenario.events]
    assert starts == [[10 * SECOND, 35 * SECOND], [59 * SECOND]]


def test_set_reaches_an_event_by_its_name() -> None:
    action = (
        load(timeline("reset: a", f"name: loss, {LOSS}"), "events.loss.frame_loss.rate=9%").events[1].action
    )
    assert action.rate == 0.09


@pytest.mark.parametrize(
    ("content", "keys", "expected"),
    [
        ("-98\n", "", {"sample_ns": MILLISECOND, "losses_db": dict.fromkeys("abc", 0)}),
        (
            "0,-98\n0.5,-90\n",
            ", nodes: g, channel: 12",
            {"sample_ns": SECOND // 2, "losses_db": {"b": 0, "c": 0}, "channels": (12,)},
        ),
        ("0,-98\n0.5,-90\n", ", nodes: a, sample: 2s", {"sample_ns": 2 * SECOND, "nodes": ("a",)}),
    ],
)
def test_noise(content: str, keys: str, expected: dict[str, Any]) -> None:
    path = write("n.txt", content).resolve()
    scenario = load(timeline(f"noise: {{trace: n.txt{keys}}}"))
    assert fields(scenario.events[0].action, ["trace", *expected]) == {"trace": path, **expected}
    assert load(dump_scenario(scenario)) == scenario


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("at: 1s", "needs an action"),
        ("reset: a, power_off: b", "cannot share an event"),
        ("poweroff: a", "did you mean 'power_off'?"),
        ("power_off: bb", "did you mean 'b'?"),
        ("power_off: ", "has no value"),
        ("power_off: []", "empty"),
        ("power_off: none", "has no nodes"),
        ("at: 1min, reset: a", "before the end of the duration, 1min"),
        ("for: 0s, power_off: a", "from 1us"),
        ("for: 1s, reset: a", "use `power_off`"),
        ("for: 1s, console: {node: a, send: x}", "takes no time"),
        ("every: 1s, power_off: a", "needs `for`"),
        ("every: 1s, for: 2s, power_off: a", "at least `for`"),
        ("until: 1s, reset: a", "needs `every`"),
        ("at: 1s, until: 1s, every: 1s, reset: a", "must be after the start"),
        ("every: 599us, reset: a", "limit of 100,000"),
        ("frame_loss: {rate: 1%}", "needs one of"),
        ("frame_loss: {node: a, to: b, rate: 1%}", "needs one of"),
        ("frame_loss: {between: [a, a], rate: 1%}", "two different nodes"),
        ("frame_loss: {node: a, rate: 0.2}", "did you mean 20%?"),
        ("frame_loss: {node: a, rate: 101%}", "from 0% to 100%"),
        ("frame_loss: {node: a, rate: 100%, burst: 2}", "below 100%"),
        ("frame_loss: {node: a, rate: 90%, burst: 2}", "at least 9"),
        ("frame_loss: {node: a, rate: 9%, burst: 0.5}", "from 1 to"),
        ("move: {node: g, to: [0, 0]}", "is a group"),
        ('console: {node: a, send: "a\\nb"}', "one line"),
        (f"console: {{node: a, send: {'é' * 191}}}", "382 bytes"),
        ("wifi: {position: [0, 0], channel: 6}", "load: is required"),
        ("wifi: {position: [0, 0], channel: 15, load: 1%}", "from 1 to 14"),
        ("wifi: {position: [0, 0], channel: 1, load: 1%, burst: 11ms}", "from 100us to 10ms"),
        ("bluetooth: {position: [0, 0], load: {24:00: 1%}}", "time of day"),
        ("bluetooth: {position: [0, 0], load: {9:00: 1%, 09:00: 2%}}", "twice"),
        ("jam: {}", "either a `position`"),
        ("jam: {position: [0, 0], path_loss: 1dB}", "either a `position`"),
        ("jam: {path_loss: {aa: 1dB}}", "did you mean 'a'?"),
        ("jam: {path_loss: {a: 1}}", "needs a unit"),
        ("jam: {path_loss: 1dB, channels: [10]}", "from 11 to 26"),
        ("jam: {path_loss: 1dB, channels: [11], channel: 12}", "not both"),
        ("noise: {trace: none.txt}", "there is no file"),
    ],
)
def test_refusal_names_the_line_and_the_cause(line: str, cause: str) -> None:
    message = refusal(timeline(line))
    assert message.startswith("s.yaml:8: events.0")
    assert cause in message


@pytest.mark.parametrize(
    ("line", "overrides", "cause"),
    [
        ("move: {node: a, to: [0, 0]}", ["links=[]"], "would change nothing"),
        ("jam: {position: [0, 0]}", ["links=[]", "nodes.c.position=null"], "'c' has no `position`"),
        ("console: {node: g, send: state}", ["nodes.c.firmware=probe"], "'c' is a probe"),
    ],
)
def test_an_event_must_suit_the_mesh(line: str, overrides: list[str], cause: str) -> None:
    assert cause in refusal(timeline(line), *overrides)


def test_names_are_unique() -> None:
    assert refusal(timeline("name: x, reset: a", "name: x, reset: b")).endswith("already used at s.yaml:8")


def test_moves_of_one_node_may_touch_but_not_overlap() -> None:
    there, back = "every: 20s, for: 10s, move: {node: a, to: [9, 9]}", "move: {node: a, to: [0, 0]}"
    assert len(load(timeline(there, f"at: 10s, every: 20s, for: 10s, {back}")).events) == 2
    assert refusal(timeline(there, f"at: 45s, {back}")).startswith("s.yaml:9: events.1: at 45s node 'a'")
    assert "overlap" in refusal(timeline(back, back))


def test_limit_on_the_nodes_that_events_name() -> None:
    crowd = timeline(*["reset: crowd"] * 2001) + "topology: {grid: [50, 20], spacing: 1, group: crowd}"
    assert "2,000,000 nodes" in refusal(crowd)


def open_ended(*lines):
    return load(timeline(*lines), "open_end=true")


def test_until_ends_the_repeats_and_times_are_exact():
    scenario = load(
        timeline("at: 1000000001ns, for: 1001ns, every: 9999999999ns, until: 20999999999ns, power_off: a")
    )
    assert list(scenario.events[0].starts_ns(scenario.horizon_ns)) == [1_000_000_001, 11 * SECOND]
    assert load(dump_scenario(scenario)) == scenario


def test_an_open_end_lets_events_lie_and_repeat_beyond_the_duration():
    scenario = open_ended("at: 2h, reset: a", "every: 1s, reset: b")
    lasts_ns = [event.starts_ns(scenario.horizon_ns)[-1] for event in scenario.events]
    assert lasts_ns == [7200 * SECOND, scenario.horizon_ns - SECOND]
    assert load(dump_scenario(scenario)) == scenario
    assert "limit of 100,000" in refusal(timeline("every: 599us, reset: a"), "open_end=true")


def test_a_duration_still_ends_the_repeats_when_the_end_is_opened():
    scenario = load_scenario(write("s.yaml", timeline("every: 25s, reset: a")), open_end=True)
    assert len(scenario.events[0].starts_ns(scenario.horizon_ns)) == 3


def test_endless_moves_are_refused_where_they_first_meet():
    move = "move: {node: a, to: [0, 0]}"
    assert (
        len(open_ended(f"every: 20s, for: 10s, {move}", f"at: 10s, every: 40s, for: 10s, {move}").events) == 2
    )
    drifting = timeline(f"every: 20s, for: 5s, {move}", f"at: 10s, every: 20001ms, for: 5s, {move}")
    assert "events.1: at 100040s node 'a'" in refusal(drifting, "open_end=true")


def first_refusal(bookings, event):
    try:
        bookings.add(replace(event, claims=(Claim("a", 1, event.for_ns, "{at}"),)))
    except ClashError as clash:
        return TIME.read(str(clash)) // SECOND
    return None


def test_bookings_agree_with_counting_every_second():
    draws, horizon_ns, refused = Random(1), 2000 * SECOND, 0
    action = load(timeline("reset: a")).events[0].action
    for _ in range(1000):
        taken, bookings = set(), Bookings(horizon_ns, has_open_end=True)
        for _ in range(4):
            at_s, held_s = draws.randrange(60), draws.randint(1, 3)
            every_s = draws.choice([None, draws.randint(3, 40), 6 * draws.randint(1, 6)])
            until_s = every_s and draws.choice([None, None, at_s + 50])
            times_s = {"at_ns": at_s, "for_ns": held_s, "every_ns": every_s, "until_ns": until_s}
            event = Event(action=action, **{name: s and s * SECOND for name, s in times_s.items()})
            seconds = {ns // SECOND + step for ns in event.starts_ns(horizon_ns) for step in range(held_s)}
            assert first_refusal(bookings, event) in (seconds & taken or {None})
            if seconds & taken:
                refused += 1
                break
            taken |= seconds
    assert 300 < refused < 950


def test_a_loss_that_repeats_for_ever_keeps_its_places_in_the_nodes_memory():
    loss = "packet_loss: {node: a, rate: 1%}"
    scenario = open_ended(f"every: 1s, for: 1s, {loss}", *[f"at: 1d, for: 1s, {loss}"] * 4)
    with pytest.raises(InputError, match="has memory for 8"):
        with_event(scenario, {"packet_loss": {"node": "a", "rate": "1%"}}, 3600 * SECOND)


def test_an_added_event_is_the_one_that_a_file_would_hold():
    added = with_event(open_ended("reset: a"), {"every": "1s", "until": "3s", "reset": "g"}, 70 * SECOND + 1)
    assert added == open_ended("reset: a", "at: 70000000001ns, every: 1s, until: 73000000001ns, reset: g")


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ({"at": "1s", "reset": "a"}, "takes no `at`"),
        ({"reset": "aa"}, "did you mean 'a'?"),
        ({"name": "walk", "reset": "a"}, "already used at s.yaml:8"),
        ({"move": {"node": "a", "to": [1, 1]}}, "at 5s node 'a' is already moving (s.yaml:8)"),
        ({"every": "1s", "until": "0s", "reset": "a"}, "must be after the start"),
        ("reset", "expected a mapping"),
    ],
)
def test_an_added_event_is_checked_against_the_others(mapping, cause):
    scenario = open_ended("name: walk, for: 10s, move: {node: a, to: [0, 0]}")
    with pytest.raises(InputError, match=re.escape(cause)):
        with_event(scenario, mapping, 5 * SECOND)


def test_a_scenario_is_not_changed_by_an_event_that_was_added_or_refused():
    scenario, move = open_ended("at: 9s, move: {node: a, to: [0, 0]}"), {"move": {"node": "a", "to": [1, 1]}}
    with pytest.raises(InputError, match="already moving"):
        with_event(scenario, {"name": "x", "every": "1s", "until": "1min", **move}, 0)
    assert with_event(scenario, {"name": "x", **move}, 0) == with_event(scenario, {"name": "x", **move}, 0)


def labels(scenario):
    return [label_of(event) for event in scenario.events]


WIFI = "wifi: {position: [5, 5], channel: 6, load: 30%}"
SPELLINGS = [
    (WIFI, "at: 0ms, wifi: {load: {'0:00': 30.0%}, channel: 6, position: [5m, 5.0, 0], power: 15dBm}"),
    (f"at: 1.5s, {WIFI}", f"{WIFI}, at: 1s 500ms"),
    (f"for: 1min, {WIFI}", f"for: 60s, {WIFI}"),
    (
        "jam: {path_loss: {a: 5dB, g: 6dB}, channel: 26}",
        "jam: {path_loss: {g: 6.0dB, a: 5dB}, channels: [26]}",
    ),
    ("frame_loss: {between: [[b, c], a], rate: 5%}", "frame_loss: {between: [[a], [c, b]], rate: 5 percent}"),
    ("frame_loss: {node: g, rate: 5%}", "frame_loss: {node: [g], rate: 5%, burst: null}"),
    ("frame_loss: {node: a, rate: 5%}", "frame_loss: {node: a, rate: 5e0%}"),
    ("frame_loss: {node: a, rate: 5%, burst: 4}", "frame_loss: {node: a, rate: 5%, burst: 4.0}"),
    ("noise: {trace: n.txt}", "noise: {trace: copy/n.txt, sample: 1000us}"),
]


def test_an_unnamed_event_is_labelled_by_its_values_and_by_nothing_else():
    Path("copy").mkdir()
    for name in ("n.txt", "copy/n.txt"):
        write(name, "-98\n")
    ones, others = zip(*SPELLINGS, strict=True)
    scenario = load(timeline(*ones))
    expected = labels(scenario)
    assert len(set(expected)) == len(ones)
    assert labels(load(timeline(*others))) == expected
    assert labels(load(dump_scenario(scenario))) == expected
    assert labels(load(timeline(*reversed(ones)))) == expected[::-1]
    grown = load(timeline(*ones), "nodes.d={position: [0, 9]}", "groups.g.nodes=[b, c, d]")
    assert labels(grown) == expected


def test_a_label_outlasts_a_new_key_with_a_default_and_an_open_end():
    class LaterWifi(Wifi):
        width_mhz: int = key("width", values.integer(20, 40), "Of its channel.", default=20)

    path = write("s.yaml", timeline(f"for: 1s, every: 2s, {WIFI}"))
    (event,) = load_scenario(path).events
    later = [replace(event, action=LaterWifi(**vars(event.action), width_mhz=mhz)) for mhz in (20, 40)]
    assert [label_of(each) == label_of(event) for each in later] == [True, False]
    assert labels(load_scenario(path, open_end=True)) == [label_of(event)]


def test_labels_stay_as_they_are_so_that_stored_scenarios_repeat():
    assert labels(load(timeline(f"name: x, {WIFI}", f"at: 30s, {WIFI}"))) == [
        "x",
        '(wifi) [{"at": "30s"}, {"channel": 6, "load": "30%", "position": [5.0, 5.0, 0.0]}]',
    ]
