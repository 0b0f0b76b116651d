"""What the link budgets say of a scenario, before it runs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import click
import numpy as np

from testbed.basics import list_names
from testbed.cli.display import print_table
from testbed.energy.cycles import describe_short_runs
from testbed.planning.budgets import USABLE_FRAME_LOSS, Budget
from testbed.planning.capacity import describe_shortages
from testbed.planning.hidden import hidden_pairs
from testbed.planning.reach import CUTS_DESCRIBED, Reach
from testbed.planning.routes import Routes
from testbed.planning.tree import Tree
from testbed.scenario.model import SERVER, ImageFirmware, Scenario
from testbed.simulation.images import program
from testbed.simulation.simulation import Simulation

_ROWS_AT_ONCE = 1_000


class Forecast:
    def __init__(self, simulation: Simulation) -> None:
        self._scenario = scenario = simulation.scenario
        self._reach = reach = Reach(simulation)
        self.budgets = budgets = reach.budgets
        tree = Tree(reach)
        self._routes = Routes(tree)
        self.warnings = [*scenario.warnings, *describe_short_runs(scenario), *describe_shortages(tree)]
        apart = [each for network in scenario.networks for each in _cut_off(reach, network)]
        # Nodes that run no Thread need only one link.
        foreign = np.flatnonzero(
            [name not in reach.places and len(budgets.names) > 1 for name in budgets.names]
        )
        unlinked = {budgets.names[number] for number in budgets.without_link(foreign)}
        apart += (({name}, None) for name in sorted(unlinked))
        self.cut_off = sorted(name for part, _ in apart for name in part)
        for part, main in apart[:CUTS_DESCRIBED]:
            rest = main or set(scenario.nodes) - part
            self.warnings.append(f"cut off: {list_names(sorted(part))}; {reach.describe_cut(part, rest)}")
        if len(apart) > CUTS_DESCRIBED:
            self.warnings.append(f"{len(self.cut_off)} nodes are cut off in all")
        if apart and scenario.rcps:
            self.warnings.append(f"that is before a host has joined through {list_names(scenario.rcps)}")
        if reach.names and not reach.meshes and not scenario.rcps:
            self.warnings.append("no node is a router, so no mesh can form")
        self.warnings += self._routes.describe_unroutable()

    def print_tables(self, limit: int | None) -> None:
        if self._scenario.air != "real":
            headings = ("from", "to", "note", "path loss", "RSSI", "margin", "loss of full frames")
            _print_rows(headings, map(self._link_row, self.budgets), 3, limit, "links")
            if any(event.action.changes_channel for event in self._scenario.events):
                click.echo("These figures are from before the scenario's events change the channel.\n")
            pairs = ((f"{pair.one} and {pair.other}", pair.receiver) for pair in hidden_pairs(self.budgets))
            _print_rows(("hidden terminals", "collide at"), pairs, 2, limit, "hidden pairs")
        routes = self._route_rows(limit + 1 if limit else _ROWS_AT_ONCE)
        _print_rows(("flow", "expected route", "hops"), routes, 2, limit, "routes")

    def _link_row(self, link: Budget) -> tuple[str, ...]:
        note = "too weak" if link.frame_loss >= USABLE_FRAME_LOSS else "marginal" if link.is_marginal else ""
        source, target = self._scenario.nodes[link.source], self._scenario.nodes[link.target]
        if source.channel != target.channel:
            note = "other channel"
        elif source.network != target.network and source.runs_thread and target.runs_thread:
            note = "other network"
        levels = (f"{link.path_loss_db:.1f} dB", f"{link.rssi_dbm:.1f} dBm", f"{link.margin_db:.1f} dB")
        return (link.source, link.target, note, *levels, f"{link.frame_loss:.1%}")

    def _route_rows(self, at_once: int) -> Iterator[tuple[str, str, str]]:
        flows = self._scenario.flows
        members = ((name, ends) for name, flow in flows.items() for ends in flow.ends.values())
        while piece := list(islice(members, at_once)):
            legs = self._routes.legs([ends for _, ends in piece])
            found = self._routes.stops([leg for way in legs.values() for leg in way])
            for name, (source, target) in piece:
                is_routed = flows[name].transport.is_routed
                parts = (
                    [found.get(leg, []) for leg in legs[source, target]] if is_routed else [[source, target]]
                )
                if flows[name].patterns and not {source, target} - {SERVER} <= self._reach.places.keys():
                    yield name, f"{source} to {target}, as the firmware routes it", "-"
                elif not all(parts):
                    yield name, f"none from {source} to {target}", "-"
                else:
                    way = " > (wire) > ".join(" > ".join(part) for part in parts)
                    stops = [*[SERVER] * (source == SERVER), way, *[SERVER] * (target == SERVER)]
                    yield name, " > ".join(stops), str(sum(len(part) - 1 for part in parts))


def _cut_off(reach: Reach, network: str | None) -> list[tuple[set[str], set[str] | None]]:
    """The network's parts that are cut off from its largest, each with that one."""
    main, *others = reach.meshes_of(network) or [set()]
    if not main.isdisjoint(reach.wired_leads):  # the wire joins those that have a border router
        others = [mesh for mesh in others if mesh.isdisjoint(reach.wired_leads)]
    others += ({name} for name in reach.orphans if reach.scenario.nodes[name].network == network)
    return [(part, main) for part in others if main]


@contextmanager
def open_forecast(scenario: Scenario) -> Iterator[Forecast]:
    for own in {n.firmware for n in scenario.nodes.values() if isinstance(n.firmware, ImageFirmware)}:
        program(own)
    with Simulation(scenario, runs_nodes=False) as simulation:
        yield Forecast(simulation)


def _print_rows(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int, limit: int | None, what: str
) -> None:
    rows = iter(rows)
    first = list(islice(rows, (limit or _ROWS_AT_ONCE) + 1))
    if limit or len(first) <= _ROWS_AT_ONCE:
        print_table(headings, first[:limit], text_columns)
        if limit and len(first) > limit:
            click.echo(f"There are more {what}; --all lists them.\n")
        return
    # A table is laid out whole and slowly, and there may be millions of rows. The first ones set the widths.
    widths = [max(map(len, column)) for column in zip(headings, *first, strict=True)]
    line = "   ".join(
        f"{{:{'<' if index < text_columns else '>'}{width}}}" for index, width in enumerate(widths)
    )
    rows = chain([headings], first, rows)
    while piece := list(islice(rows, _ROWS_AT_ONCE)):
        click.echo("\n".join(line.format(*row) for row in piece))
    click.echo()
