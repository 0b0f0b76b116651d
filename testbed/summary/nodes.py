"""The figures of a node."""

from typing import Annotated

from testbed.summary.charge import part_names
from testbed.summary.devices import DeviceFigures
from testbed.summary.section import ByName, Measure, Note, Section, Share


class NodeFigures(Section):
    radio_duty_cycle: Annotated[
        float | None, Share("The share of the measured time that the radio was on, ramp-ups included")
    ] = None
    cpu_duty_cycle: Annotated[
        float | None, Share("The share that the core was awake. Native nodes have none")
    ] = None
    current_ua: Annotated[
        float | None, Measure("Its mean [current](energy.md). Native nodes have none", "µA")
    ] = None
    radio_current_ua: Annotated[float | None, Measure("The radio's part of the mean current", "µA")] = None
    device_current_ua: Annotated[float | None, Measure("Its devices' part of the mean current", "µA")] = None
    charge_uc: Annotated[
        dict[str, float | None] | None,
        Measure(
            "The charge of the measured time, under [what used it](energy.md#where-the-charge-went): "
            + ", ".join(f"`{part}`" for part in part_names(["NAME"])),
            "µC",
        ),
    ] = None
    battery_life_days: Annotated[
        float | None, Measure("How long its [battery](energy.md) would last", "days")
    ] = None
    joined_s: Annotated[float | None, Measure("When it first joined, from power-on", "s")] = None
    commissioned_s: Annotated[
        float | None, Measure("When a [joiner](life-cycle.md) first had its credentials, from power-on", "s")
    ] = None
    registered_s: Annotated[
        float | None,
        Measure("When its [service](border-routers.md#services) was first registered, from power-on", "s"),
    ] = None
    link_retries: Annotated[int | None, Measure("Frames that it sent again")] = None
    polls: Annotated[
        int | None, Measure("Data polls that it sent, retries included. Real air has no count")
    ] = None
    queue_drops: Annotated[
        int | None, Measure("Packets and fragments that OpenThread dropped from its send queue")
    ] = None
    packets_in: Annotated[
        int | None, Measure("Packets that a [border router](border-routers.md) took from the wire")
    ] = None
    packets_out: Annotated[int | None, Measure("Packets that a border router passed to the wire")] = None
    buffer_drops: Annotated[
        int | None,
        Measure("Messages that OpenThread evicted or could not take in, as all its `buffers` were in use"),
    ] = None
    role_changes: Annotated[int | None, Measure("Changes of its role in the measured time")] = None
    parent_changes: Annotated[int | None, Measure("Changes of its parent in the measured time")] = None
    flash_bytes: Annotated[int | None, Measure("The flash that an emulated node's image occupies", "B")] = (
        None
    )
    peak_ram_bytes: Annotated[int | None, Measure("The RAM that an emulated node ever wrote", "B")] = None
    drift_ppm: Annotated[float | None, Note("How much too fast its [sleep clock](clocks.md) ran, in ppm")] = (
        None
    )
    fast_drift_ppm: Annotated[float | None, Note("The same for an emulated node's fast clock")] = None
    ram_bytes: Annotated[
        int | None,
        Measure("The [RAM](stack.md#ram) that the built-in firmware took of an emulated chip", "B"),
    ] = None
    product_flash_bytes: Annotated[
        int | None, Measure("`flash_bytes` without the testbed's own instruments", "B")
    ] = None
    product_ram_bytes: Annotated[
        int | None, Measure("`ram_bytes` without the testbed's own instruments and the flows", "B")
    ] = None
    peak_buffers: Annotated[int | None, Measure("The most message buffers in use, from power-on")] = None
    peak_heap_bytes: Annotated[int | None, Measure("The size that its heap grew to, from power-on", "B")] = (
        None
    )
    heap_refusals: Annotated[
        int | None, Measure("Requests that its heap had no room for, in the boot that had the most")
    ] = None
    device: Annotated[str | None, Note("What its OpenThread was built as: `ftd` or `mtd`")] = None
    role: Annotated[str | None, Note("Its last role in Thread, or `off` if it has no power")] = None
    eui64: Annotated[str | None, Note("The extended address that it last sent with")] = None
    short_address: Annotated[str | None, Note("Its last short address; in Thread, its RLOC16")] = None
    devices: Annotated[
        dict[str, DeviceFigures] | None,
        ByName("The figures of each [device](devices.md), if it has any", "device"),
    ] = None
