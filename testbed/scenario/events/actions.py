"""Resolves what an event does: its nodes, its links, or its interferer."""

from collections.abc import Mapping
from typing import Any

from testbed.scenario.events import forms
from testbed.scenario.events.model import (
    Action,
    Attenuate,
    Bluetooth,
    ConsoleLine,
    FrameLoss,
    Jam,
    Move,
    Noise,
    PacketLoss,
    Pairs,
    Placement,
    PowerOff,
    Reset,
    Revoke,
    Wifi,
)
from testbed.scenario.limits import MAX_EVENT_NODES
from testbed.scenario.model import OpenThreadFirmware, ProbeFirmware, Scenario
from testbed.scenario.syntax.named_files import is_read, named_path
from testbed.scenario.syntax.spelling import known_name
from testbed.scenario.syntax.tree import Item
from testbed.scenario.traces.noise import read_noise_trace

_PLACEMENT_FIELDS = ("position_m", "path_loss")
_ROUNDING = 1e-9  # 80% / (1 - 80%) is not quite 4 in floats


class ActionResolver:
    """Each method takes the action's item, and the `context` by which messages call it."""

    def __init__(self, scenario: Scenario, nodes_named: int) -> None:
        self._scenario = scenario
        self._members = {name: (name,) for name in scenario.nodes} | dict(scenario.groups)
        self._unplaced = [name for name, node in scenario.nodes.items() if node.position_m is None]
        self.nodes_named = nodes_named

    def resolve(self, key: str, form: Any, item: Item, context: str) -> Action:
        match form:
            case forms.FrameLossForm():
                _check_burst(form, item, context)
                return FrameLoss(self._pairs(item, context), form.rate, form.burst_frames)
            case forms.PacketLossForm():
                return PacketLoss(self._stacks(item.at("node"), f"{context}.node"), form.rate)
            case forms.AttenuateForm():
                return Attenuate(self._pairs(item, context), form.by_db)
            case forms.MoveForm():
                return Move(self._mover(item.at("node"), context), _three(form.to_m))
            case forms.ConsoleForm():
                return ConsoleLine(self._consoles(item.at("node"), f"{context}.node"), form.text)
            case forms.WifiForm():
                return Wifi(self._placement(form, item, context), **form.given(*_PLACEMENT_FIELDS))
            case forms.BluetoothForm():
                return Bluetooth(self._placement(form, item, context), **form.given(*_PLACEMENT_FIELDS))
            case forms.JamForm():
                values = _with_channels(form.given(*_PLACEMENT_FIELDS), item, context)
                return Jam(self._placement(form, item, context), **values)
            case forms.NoiseForm():
                return self._noise(form, item, context)
        if key == Revoke.key:
            return Revoke(
                known_name(item, "grant", [grant.name for grant in self._scenario.jedi.grants], context)
            )
        nodes = self._nodes(item, context)
        return PowerOff(nodes) if key == PowerOff.key else Reset(nodes)

    def _nodes(self, item: Item, context: str) -> tuple[str, ...]:
        nodes: dict[str, None] = {}
        for part in item.elements or [item]:
            members = self._members[known_name(part, "node or group", self._members, context)]
            if not members:
                raise part.error(f"{context}: the group {part.value!r} has no nodes")
            nodes |= dict.fromkeys(self._counted(members, part))
        return tuple(nodes)

    def _stacks(self, item: Item, context: str) -> tuple[str, ...]:
        nodes = self._nodes(item, context)
        for name in nodes:
            if not isinstance(self._scenario.nodes[name].firmware, OpenThreadFirmware):
                raise item.error(f"{context}: node {name!r} does not run our OpenThread; use `frame_loss`")
        return nodes

    def _all_nodes(self, item: Item) -> tuple[str, ...]:
        return self._counted(tuple(self._scenario.nodes), item)

    def _counted(self, nodes: tuple[str, ...], item: Item) -> tuple[str, ...]:
        self.nodes_named += len(nodes)
        if self.nodes_named > MAX_EVENT_NODES:
            raise item.error(f"events: together they name more than the limit of {MAX_EVENT_NODES:,} nodes")
        return nodes

    def _pairs(self, item: Item, context: str) -> Pairs:
        keys = [key for key in ("between", "from", "to", "node") if not item.at(key).empty]
        if keys not in (["between"], ["from", "to"], ["node"]):
            raise item.error(f"{context}: needs one of `between: [a, b]`, both `from` and `to`, or `node`")
        ends = item.at("between").elements or [item.at(key) for key in keys]
        sources = self._nodes(ends[0], f"{context}.{keys[0]}")
        if keys == ["node"]:
            targets = tuple(name for name in self._all_nodes(item) if (name,) != sources)
        else:
            targets = self._nodes(ends[1], f"{context}.{keys[-1]}")
        if len({*sources, *targets}) == 1:
            raise item.error(f"{context}: a link needs two different nodes, but there is only {sources[0]!r}")
        return Pairs(sources, targets, both_ways=len(keys) == 1)

    def _mover(self, item: Item, context: str) -> str:
        if item.value in self._scenario.groups:
            raise item.error(f"{context}.node: {item.value!r} is a group, but a move takes one node")
        name = known_name(item, "node", self._scenario.nodes, f"{context}.node")
        if self._scenario.links is not None:
            raise item.error(
                f"{context}: `links` ({self._scenario.locate('links')}) fixes every path loss, "
                "so a move would change nothing; use `attenuate`, or `propagation` with no `links`"
            )
        if name in self._unplaced:
            raise item.error(f"{context}: node {name!r} needs a `position` to start from")
        return name

    def _consoles(self, item: Item, context: str) -> tuple[str, ...]:
        nodes = self._nodes(item, context)
        for name in nodes:
            if isinstance(self._scenario.nodes[name].firmware, ProbeFirmware):
                raise item.error(f"{context}: node {name!r} is a probe, which has no command line")
        return nodes

    def _placement(self, form: forms.InterfererForm, item: Item, context: str) -> Placement:
        if (form.position_m is None) == (form.path_loss is None):
            raise item.error(f"{context}: needs either a `position`, such as [5, 5], or a `path_loss`")
        if form.position_m is None:
            return Placement(None, self._path_losses_db(item.at("path_loss"), context))
        if self._unplaced:
            raise item.at("position").error(
                f"{context}.position: node {self._unplaced[0]!r} has no `position` to measure from; "
                "give every node one, or give the interferer a `path_loss` instead"
            )
        return Placement(_three(form.position_m), None)

    def _path_losses_db(self, item: Item, context: str) -> Mapping[str, float]:
        def loss_db(value: Item) -> float:
            return forms.PathLossForm.read(Item({"path_loss": value}, value.origin), context).path_loss

        if not item.entries:
            return dict.fromkeys(self._all_nodes(item), loss_db(item))
        losses_db: dict[str, float] = {}
        # As with node keys, later groups win, and a node's own entry wins over them all.
        for name, value in sorted(item.entries.items(), key=lambda entry: entry[0] in self._scenario.nodes):
            nodes = self._nodes(Item(name, value.origin), f"{context}.path_loss")
            losses_db |= dict.fromkeys(nodes, loss_db(value))
        return losses_db

    def _noise(self, form: forms.NoiseForm, item: Item, context: str) -> Noise:
        values = _with_channels(form.given("trace", "nodes"), item, context)
        path = named_path(item.at("trace"), f"{context}.trace")
        if is_read(item) and (sample_ns := read_noise_trace(path).sample_ns):
            values.setdefault("sample_ns", sample_ns)
        nodes = self._nodes(item.at("nodes"), f"{context}.nodes") if form.nodes else self._all_nodes(item)
        return Noise(path, nodes=nodes, **values)


def _three(position_m: tuple[float, ...]) -> tuple[float, float, float]:
    x_m, y_m, z_m = position_m
    return x_m, y_m, z_m


def _with_channels(values: dict[str, Any], item: Item, context: str) -> dict[str, Any]:
    if "channel" in values and "channels" in values:
        raise item.at("channel").error(f"{context}: give `channel` or `channels`, not both")
    return {"channels" if name == "channel" else name: value for name, value in values.items()}


def _check_burst(form: forms.FrameLossForm, item: Item, context: str) -> None:
    if form.burst_frames is None:
        return
    if form.rate == 1:
        raise item.at("burst").error(
            f"{context}.burst: needs a rate below 100%, or a run of losses never ends"
        )
    # A good frame separates two runs, which bounds the rate that runs of a given length can reach.
    shortest = form.rate / (1 - form.rate)
    if form.burst_frames < shortest - _ROUNDING:
        raise item.at("burst").error(
            f"{context}.burst: must be at least {shortest:.6g} to reach this rate: rate / (1 - rate)"
        )
