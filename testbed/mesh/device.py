"""The devices of a running mesh's node, as a script sees them."""

from testbed.basics import SECOND
from testbed.errors import InputError, UnknownNameError
from testbed.mesh.additions import inject_event
from testbed.mesh.control import Control
from testbed.mesh.nodes.devices import DeviceState
from testbed.mesh.waiting import Duration, Waiter
from testbed.scenario.devices.kinds.button import PRESSED
from testbed.scenario.devices.kinds.led import BRIGHTNESS, Led
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.units import TIME

__tracebackhide__ = True  # pytest then shows the line of the test, and none of ours


class Device:
    """What it does goes into the scenario as events, so the result repeats it. Reading changes nothing."""

    def __init__(self, node: str, state: DeviceState, control: Control, waiter: Waiter) -> None:
        self.name = str(state.device.name)
        self.kind = state.device.kind
        self._node = node
        self._state = state
        self._control = control
        self._waiter = waiter

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} of node {self._node}>"

    def __str__(self) -> str:
        """So that it can stand for its name in an event."""
        return self.name

    def __getitem__(self, name: str) -> float:
        """An input such as `temperature`, an LED's `brightness`, or what was written to a register."""
        device = self._state.device
        if name not in (known := {*device.inputs, *device.outputs}):
            raise UnknownNameError(
                self._control.stamped(f"{self!r}: {unknown('value', name, sorted(known))}")
            )
        self._waiter.note_counts()
        return self._control.experiment.network.devices.value(self._state, name)

    @property
    def brightness(self) -> float:
        """An LED's, from 0 to 1."""
        return self[BRIGHTNESS]

    @property
    def is_on(self) -> bool:
        """Whether an LED shines at all."""
        return self[BRIGHTNESS] > 0

    @property
    def is_pressed(self) -> bool:
        return self[PRESSED] != 0

    @property
    def changes(self) -> list[tuple[float, float]]:
        """An LED's so far: each time, counted as `mesh.time_s` is, with the new brightness."""
        if not isinstance(self._state.device, Led):
            raise InputError(self._control.stamped(f"{self!r} is no LED, and keeps no changes"))
        self._waiter.note_counts()
        start_ns, state = self._control.experiment.start_ns or 0, self._state
        return [
            ((ns - start_ns) / SECOND, level) for ns, level in zip(state.times_ns, state.levels, strict=True)
        ]

    def press(self, time: Duration = "200ms") -> None:
        """Holds a button down for that long. Returns when it is down, which takes 8 ms."""
        with self._control.call(f"{self!r}.press"):
            length = TIME.write(self._waiter.span(time, "press").length_ns)
            inject_event(self._control, {"press": {"node": self._node, "button": self.name}, "for": length})

    def set(self, **inputs: float | str) -> None:
        """Holds inputs at these values from now on, as in `set(temperature=30)`. Each takes 8 ms."""
        with self._control.call(f"{self!r}.set"):
            for name, value in inputs.items():
                to = int(value) if isinstance(value, bool) else value
                action = {"node": self._node, "device": self.name, "input": name, "to": to}
                inject_event(self._control, {"set_input": action})


class NodeDevices(dict[str, Device]):
    def __init__(self, node: str, control: Control, waiter: Waiter) -> None:
        states = control.experiment.network.devices.states.get(node, ())
        super().__init__({str(state.device.name): Device(node, state, control, waiter) for state in states})
        self._node = node
        self._control = control

    def __missing__(self, name: str) -> Device:
        raise UnknownNameError(
            self._control.stamped(f"node {self._node}: {unknown('device', str(name), self)}")
        )
