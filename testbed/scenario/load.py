"""From a file to a `Scenario`: read, expand the topology, apply the options, validate, resolve."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from testbed.basics import SECOND
from testbed.scenario.events.resolving import with_settled_roles, with_written_events
from testbed.scenario.expectations import check_expectations
from testbed.scenario.keys.values import PERIOD
from testbed.scenario.model import Flow, Node, Scenario
from testbed.scenario.overrides import Override, apply_overrides, read_override
from testbed.scenario.schema.boards import check_real_air
from testbed.scenario.schema.clis import resolve_clis
from testbed.scenario.schema.devices import check_devices
from testbed.scenario.schema.flows import resolve_flows
from testbed.scenario.schema.links import resolve_links, resolve_trace
from testbed.scenario.schema.nodes import resolve_groups, resolve_nodes
from testbed.scenario.schema.propagation import resolve_propagation
from testbed.scenario.schema.sealing import schemes_of_added_flow, schemes_of_file
from testbed.scenario.schema.thread.commissioning import resolve_commissioning
from testbed.scenario.schema.thread.csl import check_csl
from testbed.scenario.schema.thread.networks import resolve_networks
from testbed.scenario.schema.thread.ram import check_ram
from testbed.scenario.schema.thread.services import check_services
from testbed.scenario.schema.thread.stacks import check_options, check_stacks
from testbed.scenario.syntax.named_files import is_read, without_files
from testbed.scenario.syntax.origins import Origin, Origins
from testbed.scenario.syntax.tree import Item, from_python, merge
from testbed.scenario.syntax.units import TIME
from testbed.scenario.syntax.yaml_reader import read_file, read_stored

_MOST_DEFAULT_SAMPLES = 1_000


def load_scenario(
    path: str | PathLike[str],
    *,
    overrides: Sequence[str] = (),
    seed: int | None = None,
    backend: str | None = None,
    open_end: bool = False,
) -> Scenario:
    """Reads a scenario file, or raises InputError with the place and the cause.

    `overrides` are the KEY=VALUE texts of --set. `seed` and `backend` win over them.
    With `open_end` the scenario gets an open end, and needs no `duration`. One that it has still ends
    its flows and its repeating events.
    """
    file = Path(path)
    root, warnings = assemble(read_file(file, str(file)), file, overrides, seed, backend)
    return _resolve_open(root, warnings) if open_end else resolve(root, warnings)


def load_stored_scenario(folder: Path) -> Scenario:
    """The scenario of a result, to look at. The files that it names may be gone."""
    return resolve(without_files(read_stored(folder)), ())


def scenario_from_mapping(
    mapping: Mapping[str, object],
    *,
    folder: str | PathLike[str] = ".",
    overrides: Sequence[str] = (),
    seed: int | None = None,
    backend: str | None = None,
    open_end: bool = False,
) -> Scenario:
    """As `load_scenario`, for what a file would hold. Relative paths start at `folder`."""
    root = from_python(mapping, Origin("scenario", None, Path(folder).absolute()))
    root, warnings = assemble(root, None, overrides, seed, backend)
    return _resolve_open(root, warnings) if open_end else resolve(root, warnings)


def with_flow(scenario: Scenario, name: str, mapping: Mapping[str, object], added_ns: int) -> Scenario:
    """With one more flow, from what a file would hold under `flows.NAME`. Its times count from `added_ns`."""
    origin = Origin(f"the flow {name!r}, added at {added_ns / SECOND:g} s", None, Path.cwd())
    item = from_python(mapping, origin)
    Scenario.given(from_python({"flows": {name: mapping}}, origin), is_whole=False)
    if not item.at("added").empty:
        raise item.error(f"flows.{name}.added: is the present time, so leave it out")
    for other in scenario.flows:
        if other.casefold() == name.casefold():
            raise item.error(f"flows.{name}: {_clash(f'flows.{other}', scenario.locate('flows', other))}")
    given = Flow.given(merge(scenario.flow_defaults or item, item), f"flows.{name}", is_whole=False)
    times_ns = {"added": 0, "start": given.get("start_ns"), "stop": given.get("stop_ns")}
    times = {key: Item(TIME.write(added_ns + ns), origin) for key, ns in times_ns.items() if ns is not None}
    schemes = schemes_of_added_flow(scenario, given.get("sealings", {}), item, f"flows.{name}")
    scenario = replace(scenario, schemes=schemes, origins=Origins(dict(scenario.origins.places)))
    scenario = replace(scenario, flows=resolve_flows({name: item.with_entries(times)}, scenario))
    check_options(scenario)
    check_ram(scenario)
    return scenario


def assemble(
    root: Item, file: Path | None, texts: Sequence[str], seed: int | None, backend: str | None
) -> tuple[Item, tuple[str, ...]]:
    """The one mapping that the file, its topology and the options make, and the warnings on the way."""
    root, warnings = apply_overrides(root, file, [read_override(text) for text in texts])
    if seed is not None:
        root = root.with_entries({"seed": _option("--seed", seed)})
    if backend is not None:
        option = _option("--backend", backend)
        Node.read(Item({"backend": option}, option.origin))
        Scenario.given(root, is_whole=False)  # a node that is not a mapping must be refused, not overwritten
        if root.at("nodes").entries:
            root = Override(("nodes", "*", "backend"), option).apply(root)
    return root, warnings


def _option(name: str, value: object) -> Item:
    return Item(str(value), Origin(f"{name} {value}", None, Path.cwd()))


def _resolve_open(root: Item, warnings: tuple[str, ...]) -> Scenario:
    if root.at("duration").value is None:
        open_keys = from_python({"duration": "0s", "open_end": True}, root.origin)
        root = root.with_entries(open_keys.entries)
    scenario = resolve(root, warnings)
    if scenario.open_end:
        return scenario
    end_ns = scenario.duration_ns
    flows = {name: replace(flow, stop_ns=flow.stop_ns or end_ns) for name, flow in scenario.flows.items()}
    events = tuple(
        replace(event, until_ns=min(end_ns, event.until_ns or end_ns)) if event.every_ns else event
        for event in scenario.events
    )
    return replace(scenario, open_end=True, flows=flows, events=events)


def resolve(root: Item, warnings: tuple[str, ...]) -> Scenario:
    given = Scenario.given(root)
    if not given.get("open_end"):
        PERIOD.read(root.at("duration"), "duration")
    _check_names_differ(root, "nodes", "groups")  # a flow's `from` may be either
    _check_names_differ(root, "flows")
    origins = Origins(dict(root.places()))
    groups = resolve_groups(root)
    nodes, air = resolve_nodes(root, groups, origins)
    warnings += tuple(check_stacks(nodes, root))
    given |= {"nodes": nodes, "groups": groups, "air": air, "links": None, "flows": {}, "events": ()}
    if isinstance(root.at("links").value, dict):
        trace, trace_warnings = resolve_trace(root.at("links"), nodes, origins)
        given |= {"links": (), "trace": trace}
        warnings += trace_warnings
    elif not root.at("links").empty:
        given["links"] = resolve_links(root.at("links"), nodes)
    given["schemes"] = schemes_of_file(root, given.get("schemes", {}))
    given["propagation"] = resolve_propagation(root.at("propagation"))
    given["expect"] = {
        key: bounds
        for key, bounds in given.get("expect", {}).items()
        if root.at("expect", key).value is not None
    }
    seconds_per_sample = math.ceil(given["duration_ns"] / (_MOST_DEFAULT_SAMPLES * SECOND))
    given.setdefault("sample_every_ns", max(1, seconds_per_sample) * SECOND)
    scenario = Scenario(**given, origins=origins)
    scenario = replace(
        scenario, warnings=warnings + check_real_air(scenario, root) + check_services(scenario)
    )
    check_devices(scenario, reads_files=is_read(root))
    scenario = with_written_events(scenario, root.at("events"))
    scenario = with_settled_roles(resolve_clis(scenario, root), root.at("events"))
    check_csl(scenario, root)
    scenario = resolve_networks(resolve_commissioning(scenario, root), root)
    scenario = replace(scenario, flows=resolve_flows(root.at("flows").entries, scenario))
    check_options(scenario)
    check_ram(scenario)
    check_expectations(scenario, root.at("expect"))
    return scenario


def _check_names_differ(root: Item, *sections: str) -> None:
    """Names become file names, and some file systems ignore letter case."""
    seen: dict[str, tuple[str, str]] = {}
    for section in sections:
        for name, item in root.at(section).entries.items():
            if name.casefold() in seen:
                raise item.error(f"{section}.{name}: {_clash(*seen[name.casefold()])}")
            seen[name.casefold()] = f"{section}.{name}", str(item.origin)


def _clash(other: str, place: str) -> str:
    return f"clashes with {other} ({place}); names must differ, and by more than letter case"
