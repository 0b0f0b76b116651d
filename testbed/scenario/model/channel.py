"""What lies between the nodes: a model of propagation, or links that are given one by one."""

from pathlib import Path
from typing import Literal

from testbed.scenario.keys import Keys, key, values
from testbed.scenario.keys.shapes import listed
from testbed.scenario.keys.values import LOSS, NODE, choice, metres, real

PropagationModel = Literal["log-distance", "friis", "indoor"]
Fading = Literal["none", "rayleigh", "nakagami"]
Building = Literal["office", "residential", "commercial"]


class Propagation(Keys):
    kind = "propagation"
    example = "{model: log-distance, exponent: 3}"

    model: PropagationModel = key(
        "model",
        choice("propagation model", Literal[PropagationModel, "rayleigh", "nakagami"]),
        "How distance becomes path loss. `rayleigh` and `nakagami` mean `log-distance` with that `fading`.",
        default="log-distance",
    )
    exponent: float = key(
        "exponent",
        real(0, 10),
        "With `log-distance`, the signal falls with this power of the distance.",
        default=3.0,  # that of ns-3's LogDistancePropagationLossModel
    )
    reference_loss_db: float = key(
        "reference_loss",
        LOSS,
        "With `log-distance`, this is the path loss at 1 m.",
        default=40.0,  # free space at 1 m and 2.4 GHz, by Friis's formula
    )
    shadowing_db: float = key(
        "shadowing",
        LOSS,
        "The standard deviation of a further loss that is drawn for each pair of nodes.",
        default=0.0,
    )
    fading: Fading = key(
        "fading",
        choice("fading", Fading),
        "How the signal varies around its mean. It applies with any model, and with `links`.",
        default="none",
    )
    nakagami_m: float = key("m", real(0.5, 1000), "The shape of `nakagami` fading.", default=1.0)
    building: Building = key(
        "building", choice("building", Building), "With `indoor`, the kind of building.", default="office"
    )
    room_m: tuple[float, ...] = key(
        "room",
        listed(metres(1), "a width and a depth in metres, such as [5, 5]", 2, 2),
        "With `indoor`, the size of each room. Each side is at least 1 m.",
        default=(5.0, 5.0),
    )
    floor_height_m: float = key(
        "floor_height", metres(1), "With `indoor`, the height of each floor.", default=3.0
    )
    wall_loss_db: float = key(
        "wall_loss",
        LOSS,
        "With `indoor`, the loss in each wall.",
        default=5.0,  # that of ns-3's InternalWallLoss
    )


class Link(Keys):
    """One direction of a link."""

    kind = "link"
    example = "{between: [a, b], path_loss: 70dB}"

    source: str = key("from", NODE, "The sender of a link that goes one way.", is_derived=True)
    target: str = key("to", NODE, "The receiver of a link that goes one way.", is_derived=True)
    path_loss_db: float = key("path_loss", LOSS, "The loss on the way. Each direction may be given once.")
    frame_loss: float = key(
        "frame_loss",
        values.SHARE,
        "The share of frames that the link loses, whatever their size, on top of what noise takes.",
        default=0.0,
    )
    between: tuple[str, ...] = key(
        "between",
        listed(NODE, "two nodes, such as [a, b]", 2, 2),
        "The ends of a link that is the same both ways, in place of `from` and `to`.",
        default=(),
        is_stored=False,
    )
    name: str | None = key("name", values.NAME, "What `--set` calls the link.", default=None, is_stored=False)


class Trace(Keys):
    kind = "links"

    trace: Path = key("trace", values.FILE, "A K7 file of measured links, in place of the list.")
