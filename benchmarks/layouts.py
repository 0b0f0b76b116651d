"""The benchmarks' layouts."""

import itertools
import math
from pathlib import Path
from typing import Any

Point = tuple[int, int]

SPACING = 100  # in OTNS's units
LINE: list[Point] = [(SPACING * (index + 1), SPACING) for index in range(4)]
LINE_RANGE = 150
GRID: list[Point] = [(SPACING * (x + 1), SPACING * (y + 1)) for y in range(10) for x in range(10)]
GRID_RANGE = 220  # OTNS's default: twelve neighbours


def as_scenario(points: list[Point], radio_range: int) -> dict[str, Any]:
    """As in OTNS: nodes hear each other well within a range, and else not."""
    pairs = itertools.combinations(enumerate(points), 2)
    return {
        "nodes": {f"n{index}": {} for index in range(len(points))},
        "links": [
            {"between": [f"n{one}", f"n{other}"], "path_loss": "70dB"}
            for (one, here), (other, there) in pairs
            if math.dist(here, there) <= radio_range
        ],
    }


def sensors(count: int) -> dict[str, Any]:
    return {
        "duration": "60s",
        "topology": [
            {"grid": [5, 5], "spacing": 30, "prefix": "r"},
            {"random": count - 25, "area": [130, 130], "prefix": "s", "group": "sensors"},
        ],
        "groups": {"sensors": {"role": "sleepy", "poll": "1min"}},
    }


def spread_routers(count: int) -> dict[str, Any]:
    return _routers(count, side_m=40 * math.isqrt(count))


def packed_routers(count: int) -> dict[str, Any]:
    return _routers(count, side_m=70)


def _routers(count: int, side_m: int) -> dict[str, Any]:
    return {
        "duration": "60s",
        "topology": {"random": count, "area": [side_m, side_m]},
        "flows": {
            f"f{index}": {"from": f"n{index}", "to": "n0", "protocol": "udp"} for index in range(1, 51)
        },
    }


def three_hops(duration_s: int, backend: str) -> dict[str, Any]:
    return {
        "duration": f"{duration_s}s",
        "defaults": {"backend": backend},
        "flows": {"upload": {"from": "n3", "to": "n0", "protocol": "tcp"}},
        **as_scenario(LINE, LINE_RANGE),
    }


def first_second() -> dict[str, Any]:
    return {"duration": "1s", "warmup": "0s", "topology": {"line": 4, "spacing": 30}}


def hundred(duration_s: int) -> dict[str, Any]:
    return {
        "duration": f"{duration_s}s",
        "topology": [
            {"grid": [3, 3], "spacing": 30, "prefix": "r"},
            {"random": 91, "area": [60, 60], "group": "sensors"},
        ],
        "groups": {"sensors": {"role": "sleepy"}},
        "flows": {"pings": {"from": "sensors", "to": "r4", "protocol": "ping", "traffic": {"every": "1min"}}},
    }


def rpl_udp(count: int, duration_s: int, server: Path, client: Path) -> dict[str, Any]:
    """The clients stand in three columns 20 m long, one, two and three hops from the root."""
    rows = math.ceil((count - 1) / 3)
    places = itertools.product((45, 90, 135), (20 * row / (rows - 1) - 10 for row in range(rows)))
    clients = {
        f"n{number}": {"id": number, "position": place}
        for number, place in zip(range(2, count + 1), places, strict=False)
    }
    root = {"id": 1, "position": [0, 0], "firmware": {"image": str(server), "chip": "cc2538"}}
    answers = {
        "sent": r"Sending request (?P<seq>\d+)",
        "answered": r"Received response 'hello (?P<seq>\d+)'",
    }
    return {
        "duration": f"{duration_s}s",
        "warmup": "1min",
        "nodes": {"root": root, **clients},
        "groups": {"clients": {"nodes": list(clients), "firmware": {"image": str(client), "chip": "cc2538"}}},
        "propagation": {"model": "log-distance", "exponent": 3.2},
        "flows": {"answers": {"from": "clients", "to": "root", "protocol": "log", **answers}},
    }
