"""How well the mesh held together in the measured time."""

from typing import Annotated

from testbed.summary.section import Measure, Section


class MeshFigures(Section):
    most_partitions: Annotated[
        int | None, Measure("The most partitions that one network was in at a time")
    ] = None
    leaderless_s: Annotated[
        float | None, Measure("The time without a leader, from the moment that one was lost", "s")
    ] = None
    heal_s: Annotated[
        float | None,
        Measure(
            "The longest time from a break until all were in one partition with a leader again. "
            "0 if it never broke, and null if it had not healed by the end",
            "s",
        ),
    ] = None
