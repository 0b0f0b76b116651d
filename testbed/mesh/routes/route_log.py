"""Writes the `routes` table, and makes the summary's `mesh` and its warnings of the same changes."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from testbed.basics import SECOND
from testbed.mesh.nodes.on_air import SHORT, OnAir
from testbed.mesh.routes.cohesion import Cohesion
from testbed.mesh.routes.cuts import Cuts
from testbed.mesh.routes.partitions import Partitions
from testbed.mesh.routes.place import DETACHED, DISABLED, OFF, Place, Route
from testbed.mesh.routes.splits import Splits
from testbed.mesh.routes.thread_places import Named, ThreadPlaces, ThreadState
from testbed.results.tables import Table
from testbed.scenario.model import OpenThreadFirmware
from testbed.simulation.notes import read_notes
from testbed.simulation.simulation import Simulation
from testbed.summary.mesh import MeshFigures
from testbed.wire.console import RoleChanged
from testbed.wire.routes import PlaceChanged
from testbed.wire.trace import NodeStopped


class RouteLog:
    """News comes by several ways, so it waits for `settle`, which takes it in the order of its times."""

    def __init__(self, simulation: Simulation, air: OnAir, table: Table, thread_names: Iterable[str]) -> None:
        self._simulation = simulation
        self._air = air
        self._table = table
        nodes = simulation.scenario.nodes
        self._thread_names = set(thread_names)
        self.has_strangers = len(self._thread_names) < len(simulation.names)
        self._observed = {
            name
            for name, node in nodes.items()
            if isinstance(node.firmware, OpenThreadFirmware) and node.backend != "board"
        }
        self._thread = ThreadPlaces(self._foreign_owner)
        self._waiting: list[tuple[int, Callable[[int], None]]] = []
        self._places: dict[str, Place] = {}
        self._routes: dict[str, Mapping[str, Route]] = {}
        self._partitions = Partitions()
        self._cuts = Cuts(self._partitions, self._places)
        self._measures: tuple[Cohesion, Splits] | None = None
        self._measured_ns = 0  # how far the measures have come
        self._end_ns: int | None = None

    def report(
        self, name: str, time_ns: int, place: Place, routes: Mapping[str, Route] | None = None
    ) -> None:
        """For a node that is read in some other way, with all its routes by target. Repeats make no rows."""
        self._waiting.append((time_ns, partial(self._write, name, place, dict(routes or {}))))

    def take_notes(self, rows: bytes) -> None:
        for number, time_ns, note in read_notes(rows):
            if isinstance(note, PlaceChanged):
                state = ThreadState(note.role, note.rloc16, note.partition, note.network, note.routes)
                self._waiting.append((time_ns, partial(self._take, self._simulation.names[number], state)))
            elif isinstance(note, NodeStopped):
                self._waiting.append((time_ns, partial(self._stop, self._simulation.names[number])))

    def on_role(self, name: str, time_ns: int, record: RoleChanged) -> None:
        """All that is known of a board, or of a node that is driven through its CLI."""
        if name not in self._observed:
            state = ThreadState(record.role, record.rloc16, record.partition)
            self._waiting.append((time_ns, partial(self._take, name, state)))

    def on_power(self, name: str, time_ns: int, *, is_on: bool) -> None:
        self._waiting.append((time_ns, partial(self._switch, name, is_on)))

    def on_second(self) -> None:
        if self.has_strangers:
            self._write_all(self._thread.retry(), self._simulation.now_ns)

    def settle(self) -> None:
        if self._waiting:
            waiting, self._waiting = sorted(self._waiting, key=lambda news: news[0]), []
            for time_ns, apply in waiting:
                if self._simulation.traces:
                    apply(time_ns)

    def begin_measuring(self, time_ns: int) -> None:
        self._measures = Cohesion(self._partitions, time_ns), Splits(self._partitions, self._cuts, time_ns)
        self._cuts.begin_measuring(time_ns)
        self._measured_ns = time_ns

    def end_measuring(self, time_ns: int) -> None:
        self._end_ns = time_ns

    def figures(self) -> MeshFigures:
        if not self._measures:
            return MeshFigures(most_partitions=None, leaderless_s=None, heal_s=None)
        return self._measures[0].figures(self._until_ns)

    def warnings(self) -> list[str]:
        sources = (self._cuts, self._measures[1]) if self._measures else ()
        return [line for each in sources for line in each.warnings(self._until_ns, self._simulation.when)]

    @property
    def _until_ns(self) -> int:
        return max(self._measured_ns, self._simulation.now_ns if self._end_ns is None else self._end_ns)

    def _foreign_owner(self, rloc16: int) -> str | None:
        owner = self._air.owner(SHORT, rloc16)
        return None if owner in self._thread_names else owner

    def _take(self, name: str, state: ThreadState, time_ns: int) -> None:
        self._write_all(self._thread.take(name, state), time_ns)

    def _stop(self, name: str, time_ns: int) -> None:
        if name in self._observed and self._places.get(name) != OFF:
            self._switch(name, True, time_ns)

    def _switch(self, name: str, is_on: bool, time_ns: int) -> None:
        self._thread.forget(name)
        if name in self._thread_names or name in self._places:
            booted = DISABLED if name in self._thread_names else DETACHED
            self._write(name, booted if is_on else OFF, {}, time_ns)

    def _write_all(self, nodes: Iterable[Named], time_ns: int) -> None:
        for name, place, routes in nodes:
            self._write(name, place, routes, time_ns)

    def _write(self, name: str, place: Place, routes: Mapping[str, Route], time_ns: int) -> None:
        before, old_routes = self._places.get(name), self._routes.get(name, {})
        self._places[name], self._routes[name] = place, routes
        head = (time_ns / SECOND, name, place.role, place.partition, place.parent)
        if not before or before[:3] != place[:3]:
            self._table.add(*head, None, None, None)
        for target in old_routes:
            if target not in routes:
                self._table.add(*head, target, None, None)
        for target, route in routes.items():
            if route != old_routes.get(target):
                self._table.add(*head, target, *route)
        if self._end_ns is None:
            if place != before:
                self._move(name, place, time_ns)
            next_hops = frozenset(hop for hop, _ in routes.values()) if name in self._observed else None
            self._cuts.take(name, time_ns, next_hops, has_moved=place != before)

    def _move(self, name: str, place: Place, time_ns: int) -> None:
        usual_network = self._simulation.scenario.nodes[name].home
        if not self._measures:
            self._partitions.move(name, place, usual_network)
            return
        cohesion, splits = self._measures
        time_ns = self._measured_ns = max(self._measured_ns, time_ns)  # what was read from a frame comes late
        splits.before_change(time_ns)
        self._partitions.move(name, place, usual_network)
        cohesion.after_change(time_ns)
        splits.after_change(
            name, time_ns, is_attached=place.partition is not None, is_running=place.is_running
        )
