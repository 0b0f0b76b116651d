"""Describes a scenario's radios and channel to the air."""

import math
from collections.abc import Mapping
from itertools import permutations
from pathlib import Path

from testbed.scenario.model import ImageFirmware, Link, Node, ProbeFirmware, Scenario
from testbed.simulation.connection import Connection
from testbed.simulation.identity import derive, eui64, probe_address
from testbed.simulation.trace import first_states, trace_states
from testbed.wire import link
from testbed.wire.layout import constant

_DESK_LOSS_DB = 50.0
_HIGHEST_THRESHOLD_DBM = -70  # assumed of a user's image: 5 dB over what IEEE 802.15.4-2006, 6.9.9 allows


def node_order(scenario: Scenario) -> list[str]:
    """A node's number is its place here, so the order of the file does not matter."""
    return sorted(scenario.nodes)


def describe_channel(
    air: Connection,
    scenario: Scenario,
    hosts: Mapping[str, int],
    capture: Path | None,
    longest_advance_ns: int | None = None,
) -> None:
    model, links = scenario.propagation, scenario.links
    if scenario.air == "real" and links is None:  # only to plan the order in which the boards join
        links = tuple(Link(*ends, _DESK_LOSS_DB) for ends in permutations(scenario.nodes, 2))
    air.send(
        link.OpenAir(
            propagation=link.Propagation[constant(model.model) if links is None else "LINKS"],
            nakagami_m={"none": 0.0, "rayleigh": 1.0, "nakagami": model.nakagami_m}[model.fading],
            building=link.Building[constant(model.building)],
            room_x_m=model.room_m[0],
            room_y_m=model.room_m[1],
            floor_height_m=model.floor_height_m,
            wall_loss_db=model.wall_loss_db,
            exponent=model.exponent,
            reference_loss_db=model.reference_loss_db,
            shadowing_db=model.shadowing_db,
            longest_advance_ns=longest_advance_ns or link.NEVER_NS,
            capture_path=bytes(capture) if capture else b"",
        )
    )
    numbers = {name: number for number, name in enumerate(node_order(scenario))}
    for name, number in numbers.items():
        node = scenario.nodes[name]
        x_m, y_m, z_m = node.position_m or (math.nan,) * 3
        radio = link.AddRadio(
            host=hosts.get(name, 0),
            eui64=eui64(scenario, name),
            seed=derive(scenario.seed, "radio", name),
            x_m=x_m,
            y_m=y_m,
            z_m=z_m,
            sensitivity_dbm=node.sensitivity_dbm,
            short_address=probe_address(number) if isinstance(node.firmware, ProbeFirmware) else 0xFFFF,
            tx_power_dbm=node.tx_power_dbm,
            channel=node.channel,
            **_sensing(node),
        )
        air.send(radio, number)
    states = (
        link.LinkState(0, numbers[way.source], numbers[way.target], 0, way.path_loss_db, 1 - way.frame_loss)
        for way in links or ()
    )
    air.send(link.SetLinks(b"".join(state.pack() for state in states)))
    if scenario.trace:
        air.send(link.SetLinks(first_states(trace_states(scenario, numbers)).tobytes()))


def _sensing(node: Node) -> dict[str, float]:
    frames_dbm, energy_dbm, doubt_db = (
        node.cca.least_frame_dbm(node.sensitivity_dbm),
        node.cca.least_energy_dbm,
        0.0,
    )
    if isinstance(node.firmware, ImageFirmware):  # it sets its own threshold
        frames_dbm = energy_dbm = node.sensitivity_dbm
        doubt_db = _HIGHEST_THRESHOLD_DBM - node.sensitivity_dbm
    return {"senses_frames_dbm": frames_dbm, "senses_energy_dbm": energy_dbm, "cca_doubt_db": doubt_db}
