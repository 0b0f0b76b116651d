"""What the importers share: their options, and the topology that they build."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from testbed.errors import InputError
from testbed.scenario.keys import Keys, key, values
from testbed.scenario.limits import MAX_DISTANCE_M, MAX_IMPORTED_LINKS, MAX_NODES
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.text_file import short_name
from testbed.scenario.syntax.tree import Item, from_python

# At the default power and sensitivity, one is 30 dB above the sensitivity and the other 6 dB below.
_IN_RANGE_LOSS_DB = 70
_INTERFERING_LOSS_DB = 106
_IDS = range(1, 65536)

Ranges = Literal["links", "ignore"]


class ImportOptions(Keys):
    kind = "import"
    title = "Import"
    example = "{file: office.yaml, metres_per_unit: 0.5}"

    file: str = key("file", values.PATH, "A topology file, or one from OTNS, Cooja or a spreadsheet.")
    metres_per_unit: float | None = key(
        "metres_per_unit",
        values.real(0.000001, 1000),
        "The scale of the file's positions and ranges. By default it is 0.1 for OTNS, and otherwise 1.",
        default=None,
    )
    ranges: Ranges = key(
        "ranges",
        values.choice("use of ranges", Ranges),
        "Whether the file's radio ranges become `links`, or only its positions are taken.",
        default="links",
    )
    name: str | None = key("name", values.NAME, "What `--set` calls this entry of a list.", default=None)


class Imported:
    """Takes positions and ranges in the file's own unit."""

    def __init__(self, path: Path, options: ImportOptions, usual_metres_per_unit: float = 1.0) -> None:
        self.warnings: list[str] = []
        self._start = Origin(short_name(path), 1, path.parent)
        self._metres_per_unit = options.metres_per_unit or usual_metres_per_unit
        self.wants_links = options.ranges == "links"
        self._nodes: dict[str, Item] = {}
        self._positions: list[Sequence[float]] = []
        self._groups: dict[str, list[str]] = {}
        self._links: list[Item] | None = None

    @property
    def names(self) -> Collection[str]:
        return self._nodes.keys()

    def error(self, line: int | None, cause: str) -> InputError:
        return InputError(f"{self._origin(line)}: {cause}")

    def warn(self, line: int | None, text: str) -> None:
        self.warnings.append(f"{self._origin(line)}: {text}")

    def add_node(
        self,
        line: int | None,
        name: str,
        position: Sequence[float],
        keys: Mapping[str, object],
        group: str = "",
    ) -> None:
        if name in self._nodes:
            raise self.error(line, f"the node {name!r} is already at {self._nodes[name].origin}")
        if len(self._nodes) == MAX_NODES:
            raise self.error(line, f"more than the limit of {MAX_NODES:,} nodes")
        position_m = [round(value * self._metres_per_unit, 6) for value in position]
        if max(map(abs, position_m)) > MAX_DISTANCE_M:
            raise self.error(line, f"node {name!r} is more than {MAX_DISTANCE_M:,} m from the origin")
        self._nodes[name] = from_python({"position": position_m, **keys}, self._origin(line))
        self._positions.append(position)
        if group:
            self._groups.setdefault(group, []).append(name)

    def link_discs(
        self,
        line: int | None,
        ranges: Sequence[float],
        interference_range: float = 0,
        delivery_at: Callable[[float], float] = lambda _distance: 1,
    ) -> None:
        """Links each node to those within its range. `ranges` is in the order of the nodes."""
        import numpy as np

        names, positions, reaches = list(self._nodes), np.array(self._positions), np.array(ranges)
        self.link_none()
        for index, name in enumerate(names):
            distances = np.linalg.norm(positions[index + 1 :] - positions[index], axis=1)
            outward, inward = distances <= reaches[index], distances <= reaches[index + 1 :]
            for near in np.flatnonzero(outward | inward | (distances <= interference_range)):
                other = names[index + 1 + near]
                link: dict[str, object] = {"between": [name, other]}
                if outward[near] != inward[near]:
                    link = {"from": name, "to": other} if outward[near] else {"from": other, "to": name}
                if outward[near] or inward[near]:
                    self._add_link(line, link, _IN_RANGE_LOSS_DB, delivery_at(float(distances[near])))
                else:
                    self._add_link(line, link, _INTERFERING_LOSS_DB, 1)

    def link_one_way(self, line: int, source: str, target: str, loss_db: float, delivery: float) -> None:
        self._add_link(line, {"from": source, "to": target}, loss_db, delivery)

    def link_none(self) -> None:
        """From here on, only the links that are added hold."""
        self._links = []

    def _add_link(self, line: int | None, ends: dict[str, object], loss_db: float, delivery: float) -> None:
        assert self._links is not None
        if len(self._links) == MAX_IMPORTED_LINKS:
            raise self.error(
                line,
                f"the ranges make more than the limit of {MAX_IMPORTED_LINKS:,} links; "
                "take only the positions with `topology: {file: FILE, ranges: ignore}`",
            )
        link = ends | {"path_loss": f"{loss_db:g}dB"}
        if lost_percent := round(100 * (1 - delivery), 2):
            link["frame_loss"] = f"{lost_percent:g}%"
        self._links.append(from_python(link, self._origin(line)))

    def topology(self) -> Item:
        if not self._nodes:
            raise self.error(1, "the file has no nodes")
        groups = {name: {"nodes": members} for name, members in self._groups.items()}
        entries = {"nodes": Item(self._nodes, self._start), "groups": from_python(groups, self._start)}
        if self._links is not None:
            entries["links"] = Item(self._links, self._start)
        return Item(entries, self._start)

    def _origin(self, line: int | None) -> Origin:
        return Origin(self._start.source, line, self._start.folder)


def id_key(number: int) -> dict[str, object]:
    """Other tools allow ids that a node here cannot have, such as 0. The node then has only its name."""
    return {"id": number} if number in _IDS else {}
