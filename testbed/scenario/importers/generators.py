"""Layouts of nodes that a scenario can ask for in one line."""

import math
import random
from abc import abstractmethod
from typing import Annotated

from testbed.scenario.limits import MAX_NODES
from testbed.scenario.schema.fields import Distance, Name, Position, Seed, Text, length, number
from testbed.scenario.schema.form import Form
from testbed.scenario.syntax.spelling import unknown
from testbed.scenario.syntax.tree import Item, from_python

Count = Annotated[int, number(1, MAX_NODES)]
Point = tuple[float, float]


class Generator(Form):
    kind = "generator"

    prefix: Text = "n"
    origin: Position = (0.0, 0.0, 0.0)
    group: Name | None = None
    name: Name | None = None

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def points_m(self) -> list[Point]: ...


class Line(Generator):
    line: Count
    spacing: Distance

    def count(self) -> int:
        return self.line

    def points_m(self) -> list[Point]:
        return [(index * self.spacing, 0) for index in range(self.line)]


class Grid(Generator):
    grid: Annotated[tuple[Count, ...], length(2, 2, "columns and rows, such as [10, 10]")]
    spacing: Distance

    def count(self) -> int:
        return math.prod(self.grid)

    def points_m(self) -> list[Point]:
        columns, rows = self.grid
        return [(x * self.spacing, y * self.spacing) for y in range(rows) for x in range(columns)]


class Star(Generator):
    star: Count  # with the hub
    radius: Distance

    def count(self) -> int:
        return self.star

    def points_m(self) -> list[Point]:
        angles = [math.tau * index / (self.star - 1) for index in range(self.star - 1)]
        return [(0, 0), *((self.radius * math.cos(angle), self.radius * math.sin(angle)) for angle in angles)]


class Random(Generator):
    random: Count
    area: Annotated[tuple[Distance, ...], length(2, 2, "a width and a depth in metres, such as [300, 300]")]
    seed: Seed = 1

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
    shapes = [key for key in item.entries if key in GENERATORS]
    if len(shapes) == 1:
        return GENERATORS[shapes[0]]
    if shapes:
        cause = f"{shapes[0]} and {shapes[1]} cannot share a generator; write a list of two"
        raise item.at(shapes[1]).error(f"topology: {cause}")
    for key, entry in item.entries.items():
        if not any(key in generator.written_keys() for generator in GENERATORS.values()):
            raise entry.error(f"topology: {unknown('generator', key, GENERATORS)}")
    raise item.error(f"topology: expected a file's name, or a generator with one of {', '.join(GENERATORS)}")
