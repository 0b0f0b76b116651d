"""Writes resolved events back as a scenario's `events`."""

from typing import Any

from testbed.scenario.events import forms
from testbed.scenario.events import model as events
from testbed.scenario.model import Scenario
from testbed.scenario.schema.form import Form
from testbed.scenario.syntax.units import LOSS

_FORMS: dict[type, type[Form]] = {
    events.FrameLoss: forms.FrameLossForm,
    events.PacketLoss: forms.PacketLossForm,
    events.Attenuate: forms.AttenuateForm,
    events.Move: forms.MoveForm,
    events.ConsoleLine: forms.ConsoleForm,
    events.Wifi: forms.WifiForm,
    events.Bluetooth: forms.BluetoothForm,
    events.Jam: forms.JamForm,
    events.Noise: forms.NoiseForm,
}


def dump_events(scenario: Scenario) -> list[dict[str, Any]]:
    writer = _ActionWriter(scenario)
    return [
        forms.EventForm.write(vars(event)) | {event.action.key: writer.write(event.action)}
        for event in scenario.events
    ]


class _ActionWriter:
    """Uses the short ways to name many nodes, which keeps a large mesh within the limit on a file."""

    def __init__(self, scenario: Scenario) -> None:
        self._all_nodes = tuple(scenario.nodes)
        self._groups = {members: name for name, members in scenario.groups.items()}

    def write(self, action: events.Action) -> Any:
        if isinstance(action, events.PowerOff | events.Reset):
            return self._names(action.nodes)
        if isinstance(action, events.Revoke):
            return action.grant
        values = dict(vars(action))
        match action:
            case events.FrameLoss() | events.Attenuate():
                values |= self._pairs(action.pairs)
            case events.Wifi() | events.Bluetooth() | events.Jam():
                values |= self._placement(action.placement)
            case events.ConsoleLine() | events.PacketLoss():
                values["nodes"] = self._names(action.nodes)
            case events.Noise():
                values["nodes"] = None if action.nodes == self._all_nodes else self._names(action.nodes)
                values["trace"] = str(action.trace)
        return _FORMS[type(action)].write(values)

    def _names(self, nodes: tuple[str, ...]) -> str | list[str]:
        return nodes[0] if len(nodes) == 1 else self._groups.get(nodes, list(nodes))

    def _pairs(self, pairs: events.Pairs) -> dict[str, Any]:
        sources, targets = self._names(pairs.sources), self._names(pairs.targets)
        if not pairs.both_ways:
            return {"sources": sources, "targets": targets}
        if pairs.targets == tuple(name for name in self._all_nodes if (name,) != pairs.sources):
            return {"node": sources}
        return {"between": [sources, targets]}

    def _placement(self, placement: events.Placement) -> dict[str, Any]:
        if placement.path_losses_db is None:
            return {"position_m": placement.position_m}
        losses = {name: LOSS.write(loss_db) for name, loss_db in placement.path_losses_db.items()}
        if len(losses) == len(self._all_nodes) and len(set(losses.values())) == 1:
            return {"path_loss": losses[self._all_nodes[0]]}
        return {"path_loss": losses}
