"""Layouts of nodes that a scenario can ask for in one line."""

import math
import random
from abc import abstractmethod

from testbed.basics import Position
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.keys.shapes import listed
from testbed.scenario.limits import MAX_NODES
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item, from_python

Point = tuple[float, float]

_COUNT = values.integer(1, MAX_NODES)
_DISTANCE = values.metres(0)


class Generator(Keys, kw_only=True):
    kind = "generator"

    prefix: str = key("prefix", values.TEXT, "Each node's name is this and its number, from 0.", default="n")
    origin: Position = key(
        "origin", values.POSITION, "The layout is shifted by this.", default=(0.0, 0.0, 0.0)
    )
    group: str | None = key("group", values.NAME, "A group that gets all these nodes.", default=None)
    name: str | None = key("name", values.NAME, "What `--set` calls this entry of a list.", default=None)

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def points_m(self) -> list[Point]: ...


class Line(Generator):
    line: int = key("line", _COUNT, "The number of nodes, which lie along x.")
    spacing: float = key("spacing", _DISTANCE, "The distance from one node to the next.")

    def count(self) -> int:
        return self.line

    def points_m(self) -> list[Point]:
        return [(index * self.spacing, 0) for index in range(self.line)]


class Grid(Generator):
    grid: tuple[int, ...] = key(
        "grid",
        listed(_COUNT, "columns and rows, such as [10, 10]", 2, 2),
        "The size of the grid. Its nodes are numbered row by row.",
    )
    spacing: float = key("spacing", _DISTANCE, "The distance between columns, and between rows.")

    def count(self) -> int:
        return math.prod(self.grid)

    def points_m(self) -> list[Point]:
        columns, rows = self.grid
        return [(x * self.spacing, y * self.spacing) for y in range(rows) for x in range(columns)]


class Star(Generator):
    star: int = key(
        "star", _COUNT, "The number of nodes. The first is the hub, and the others form a circle."
    )
    radius: float = key("radius", _DISTANCE, "The distance from the hub to each other node.")

    def count(self) -> int:
        return self.star

    def points_m(self) -> list[Point]:
        angles = [math.tau * index / (self.star - 1) for index in range(self.star - 1)]
        return [(0, 0), *((self.radius * math.cos(angle), self.radius * math.sin(angle)) for angle in angles)]


class Random(Generator):
    random: int = key("random", _COUNT, "The number of nodes, which are spread uniformly over `area`.")
    area: tuple[float, ...] = key(
        "area",
        listed(_DISTANCE, "a width and a depth in metres, such as [300, 300]", 2, 2),
        "The rectangle that holds the nodes.",
    )
    seed: int = key(
        "seed", values.SEED, "The positions follow from this, not from the run's seed.", default=1
    )

    def count(self) -> int:
        return self.random

    def points_m(self) -> list[Point]:
        draw = random.Random(self.seed).random  # the one method whose sequence Python promises to keep
        width_m, depth_m = self.area
        return [(draw() * width_m, draw() * depth_m) for _ in range(self.random)]


GENERATORS: dict[str, type[Generator]] = {"line": Line, "grid": Grid, "star": Star, "random": Random}


def generate(item: Item) -> Item:
    """What a topology file with the same nodes would hold."""
    generator = _choose(item).read(item, "topology")
    if generator.count() > MAX_NODES:
        raise item.error(f"topology: {generator.count():,} nodes are more than the limit of {MAX_NODES:,}")
    x_m, y_m, z_m = generator.origin
    # Rounded to micrometres, because the last bit of a sine differs between maths libraries.
    nodes = {
        f"{generator.prefix}{index}": {"position": [round(x_m + dx_m, 6), round(y_m + dy_m, 6), z_m]}
        for index, (dx_m, dy_m) in enumerate(generator.points_m())
    }
    groups = {} if generator.group is None else {generator.group: {"nodes": list(nodes)}}
    return from_python({"nodes": nodes, "groups": groups}, item.origin)


def _choose(item: Item) -> type[Generator]:
    shapes = [name for name in item.entries if name in GENERATORS]
    if len(shapes) == 1:
        return GENERATORS[shapes[0]]
    if shapes:
        cause = f"{shapes[0]} and {shapes[1]} cannot share a generator; write a list of two"
        raise item.at(shapes[1]).error(f"topology: {cause}")
    for name, entry in item.entries.items():
        if not any(name in generator.defined_keys() for generator in GENERATORS.values()):
            raise entry.error(f"topology: {unknown('generator', name, GENERATORS)}")
    raise item.error(f"topology: expected a file's name, or a generator with one of {', '.join(GENERATORS)}")
