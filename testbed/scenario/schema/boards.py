"""What a scenario with physical boards may ask for, and the bench file that names their ports."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from testbed.errors import InputError
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.keys.shapes import by_name
from testbed.scenario.limits import MAX_NEIGHBOURS
from testbed.scenario.model import Air, Node, ProbeFirmware, Scenario
from testbed.scenario.model.node import AIR
from testbed.scenario.syntax.tree import Item
from testbed.scenario.syntax.yaml_reader import read_file


class _Bench(Keys):
    kind = "bench"
    example = "{boards: {gw: /dev/ttyACM0}}"

    ports: Mapping[str, str] = key("boards", by_name(values.NAME, values.TEXT), "The port of each board.")


def with_bench(scenario: Scenario, path: Path) -> Scenario:
    """The scenario's boards get the bench's ports. The bench may list others too."""
    ports = _Bench.read(read_file(path, str(path))).ports
    if not scenario.boards:
        raise InputError(
            f"{path} is of no use: no node has `backend: board`. `--backend board` gives it to all"
        )
    given = {
        name: replace(scenario.nodes[name], port=ports[name]) for name in scenario.boards if name in ports
    }
    return replace(scenario, nodes={**scenario.nodes, **given})


def resolve_air(root: Item, nodes: Mapping[str, Node], items: Mapping[str, Item]) -> Air | None:
    boards = [name for name, node in nodes.items() if node.backend == "board"]
    if not boards:
        return None
    asked = {
        AIR.read(item, "air"): item
        for item in (root.at("air"), *(items[name].at("air") for name in boards))
        if item.value is not None
    }
    if len(asked) > 1:
        raise asked["real"].error(
            f"air: all nodes share one, but it is simulated at {asked['simulated'].origin}"
        )
    others = [name for name in nodes if name not in boards]
    if "real" in asked and others:
        raise asked["real"].error(f"air: only boards can share real air, and {others[0]!r} is none")
    air: Air = next(iter(asked), "simulated" if others else "real")
    for name in boards:
        if air == "simulated" and isinstance(nodes[name].firmware, ProbeFirmware):
            cause = "a probe's frames cannot keep their times over a serial line, so it needs `air: real`"
            raise items[name].at("backend").error(f"nodes.{name}: {cause}")
    return air


def check_real_air(scenario: Scenario, root: Item) -> tuple[str, ...]:
    """Returns warnings."""
    if scenario.air != "real":
        return ()
    if scenario.trace:
        raise root.at("links").error("links: a trace needs `air: simulated`")
    for name in scenario.nodes:
        if len(scenario.allow_list(name) or ()) > MAX_NEIGHBOURS:
            raise root.at("links").error(
                f"links: the board {name!r} can allow {MAX_NEIGHBOURS} neighbours at most"
            )
    if scenario.links is None and any(node.position_m for node in scenario.nodes.values()):
        return ("on real air, positions have no effect; `links` keeps boards on one desk apart",)
    return ()
