"""The figures of a device on a node."""

from typing import Annotated

from testbed.summary.flows import Latency
from testbed.summary.section import Measure, Note, Section, Share


class PressToLight(Latency):
    max: Annotated[float | None, Measure("The longest", "ms")] = None


class DeviceFigures(Section):
    """Every device has a current. Only an LED has the rest."""

    current_ua: Annotated[float | None, Measure("Its mean [current](devices.md#currents)", "µA")] = None
    changes: Annotated[int | None, Measure("An LED's changes of brightness in the measured time")] = None
    duty_cycle: Annotated[float | None, Share("An LED's mean brightness")] = None
    presses: Annotated[int | None, Measure("Presses of the buttons that an LED follows")] = None
    missed: Annotated[int | None, Measure("Those that it did not answer")] = None
    press_to_light_ms: Annotated[
        PressToLight | None, Note("[From a press to the LED's answer](devices.md#from-press-to-light)")
    ] = None
