"""A whole scenario, and the keys at its top."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from testbed.basics import MICROSECOND, MILLISECOND, OPEN_END_NS, SECOND
from testbed.plugins import SCHEMES, SERVICES, Plugin
from testbed.scenario.keys import Keys, key, layer, plugin_keys, section, values
from testbed.scenario.keys.shapes import by_name, listed, or_word, scalar, unread
from testbed.scenario.keys.values import NAME, SHARE, UNREAD, choice, quantity
from testbed.scenario.limits import MAX_TIME_NS
from testbed.scenario.model.bookings import Bookings
from testbed.scenario.model.channel import Link, Propagation, Trace
from testbed.scenario.model.commissioning import COMMISSIONER, Commissioner
from testbed.scenario.model.event import Event
from testbed.scenario.model.extensions import Rotations, Store, scheme_key, scheme_named
from testbed.scenario.model.firmware import RcpFirmware
from testbed.scenario.model.flow import Flow
from testbed.scenario.model.node import AIR, Air, Group, Node
from testbed.scenario.syntax import units
from testbed.scenario.syntax.origins import Origins
from testbed.scenario.syntax.tree import Item

Join = Literal["in-turn", "together", "manual"]


def _read_clock(text: str) -> datetime:
    try:
        clock = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise ValueError(f"expected a date and time such as 2025-01-06T09:30, not {text!r}") from None
    if clock.tzinfo is not None:
        raise ValueError(f"the clock has no time zone; write {clock.replace(tzinfo=None).isoformat()}")
    return clock


def _read_bound(text: str) -> float:
    return float(units.SHARE.read(text) if "%" in text else units.read_number(text))


_BOUND = scalar(_read_bound, shown="a number, a share", type=["number", "string"], pattern="%")


class Bounds(Keys):
    kind = "expectation"
    title = "Expectation"
    example = "{min: 0.99}"

    min: float | None = key(
        "min",
        _BOUND,
        "The least that the figure may be, in its own unit. A share may be written as 0.99 or as 99%.",
        default=None,
    )
    max: float | None = key("max", _BOUND, "The most that the figure may be.", default=None)
    max_drop: float | None = key(
        "max_drop",
        SHARE,
        "The share by which the figure may fall between two runs, for `compare --check`.",
        default=None,
    )
    max_rise: float | None = key(
        "max_rise",
        SHARE,
        "The share by which the figure may rise between two runs, for `compare --check`.",
        default=None,
    )


class Server(Keys):
    kind = "server"
    example = "{rtt: 12ms}"

    rtt_ns: int = key(
        "rtt",
        quantity(units.TIME, 0, 60 * SECOND, MICROSECOND),
        "The time of a round trip from a border router's serial line to the server.",
        default=12 * MILLISECOND,  # as in the TCPlp study
    )
    store: Store | None = key(
        "store",
        section(Store),
        "The [service](schemes.md#services) that keeps what arrives. Without it, that is `plain`, "
        "and the summary has no `store`.",
        default=None,
    )


class Scenario(Keys, kw_only=True):
    kind = "scenario"

    duration_ns: int = key(
        "duration",
        values.TIME,
        "How long to measure, from the end of the warm-up. "
        "Without `open_end` it is at least 1ms, in whole microseconds.",
    )
    open_end: bool = key(
        "open_end",
        values.SWITCH,
        "The nodes are not told when measuring ends, as when a script drives the mesh: "
        "flows without `stop` and repeating events go on until it does.",
        default=False,
    )
    warmup_ns: int | None = key(
        "warmup",
        or_word(values.TIME, "warm-up", {"auto": None}),
        "How long the mesh gets to form before measuring starts. `auto` waits until it has settled.",
        default=None,
    )
    drain_ns: int = key(
        "drain",
        values.TIME,
        "How long messages that are still on their way may take to arrive after measuring has ended.",
        default=60 * SECOND,
    )
    clock: datetime = key(
        "clock",
        scalar(_read_clock, datetime.isoformat, shown="a date and time", type="string"),
        "The date and time at which measuring starts. It has no time zone.",
        default=datetime(2025, 1, 6),
    )
    seed: int = key("seed", values.SEED, "Every random draw of the run follows from this.", default=1)
    join: Join = key(
        "join",
        choice("way to join", Join),
        "Whether the nodes start Thread one after another, all at once, or only when their consoles "
        "are told to.",
        default="in-turn",
    )
    commissioner: Commissioner | None = key(
        "commissioner",
        COMMISSIONER,
        "The node that [admits](life-cycle.md#commissioning) those that have a `joiner`.",
        default=None,
    )
    air: Air | None = key(  # None without boards
        "air",
        AIR,
        "What boards send on. By default it is real if all nodes are boards, and simulated otherwise.",
        default=None,
    )
    sample_every_ns: int = key(
        "sample_every",
        quantity(units.TIME, 10 * MILLISECOND, MAX_TIME_NS),
        "How often the tables get a row. "
        "By default it is 1s, or as many whole seconds as keep the run to 1,000 samples.",
        is_derived=True,
    )
    topology: Item | None = key(
        "topology",
        UNREAD,
        "Where nodes, groups and links come from. The scenario's own keys are merged over it.",
        default=None,
        is_stored=False,
    )
    sweep: Item | None = key(
        "sweep",
        unread(by_name(values.TEXT, UNREAD)),
        "The keys that `testbed sweep` varies, named as for `--set`. "
        "Each has a list of values, or labelled cases. A single run ignores it.",
        default=None,
        is_stored=False,
    )
    defaults: Item | None = key(
        "defaults", layer(Node), "Keys that all nodes share.", default=None, is_stored=False
    )
    nodes: Mapping[str, Node] = key(
        "nodes",
        by_name(NAME, layer(Node)),
        "The nodes. A scenario needs at least one, here or in its `topology`.",
        is_derived=True,
    )
    groups: Mapping[str, tuple[str, ...]] = key(
        "groups",
        by_name(NAME, layer(Group)),
        "Sets of nodes that share keys. A group's name can stand for its members in a flow or an event.",
        default_factory=dict,
    )
    propagation: Propagation = key(
        "propagation", section(Propagation), "How distance turns into path loss.", default=Propagation()
    )
    links: tuple[Link, ...] | None = key(  # None: `propagation` decides
        "links",
        unread(listed(section(Link)), section(Trace)),
        "The path losses between nodes, in place of `propagation`. "
        "A direction that is not listed hears nothing.",
        default=None,
    )
    trace: Path | None = None  # a K7 file; `links` is then empty
    server: Server = key(
        "server", section(Server), "The wired host behind the border routers.", default=Server()
    )
    schemes: Mapping[str, Keys] = plugin_keys(SCHEMES, scheme_key)  # also of those that only a flow names
    flow_defaults: Item | None = key(
        "flow_defaults", layer(Flow), "Keys that all flows share.", default=None, is_stored=False
    )
    flows: Mapping[str, Flow] = key(
        "flows", by_name(NAME, layer(Flow)), "The traffic between the nodes.", default_factory=dict
    )
    events: tuple[Event, ...] = key(
        "events",
        UNREAD,
        "What happens during the run. Each event has exactly one action, and events may overlap.",
        default=(),
    )
    expect: Mapping[str, Bounds] = key(
        "expect",
        by_name(values.TEXT, section(Bounds)),
        "Bounds that the run's figures must keep. Each figure is named by its path into summary.json.",
        default_factory=dict,
    )
    warnings: tuple[str, ...] = field(default=(), compare=False)  # what an imported topology lost
    origins: Origins = field(default_factory=Origins, compare=False, repr=False)
    bookings: Bookings | None = field(default=None, compare=False, repr=False)  # what its events take

    @property
    def name(self) -> str | None:
        """Its file's, or for a result's scenario.yaml the folder's. One from a mapping has none."""
        root = self.origins.places.get(())
        if root is None or root.line is None:
            return None
        file = Path(root.source)
        return root.folder.resolve().name if file.name == "scenario.yaml" else file.stem

    @property
    def horizon_ns(self) -> int:
        """When measuring ends, for all that the nodes are told."""
        return OPEN_END_NS if self.open_end else self.duration_ns

    @cached_property
    def border_routers(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.role == "border-router"]

    @cached_property
    def networks(self) -> Mapping[str | None, list[str]]:
        """The nodes of each Thread network. The one without a name is first, and the rest go by name."""
        members: dict[str | None, list[str]] = {}
        for name, node in self.nodes.items():
            if node.runs_thread:
                members.setdefault(node.network, []).append(name)
        return dict(sorted(members.items(), key=lambda each: each[0] or ""))

    def is_wired(self, name: str) -> bool:
        """Whether the node's network has a border router."""
        return any(self.nodes[each].network == self.nodes[name].network for each in self.border_routers)

    @property
    def rcps(self) -> list[str]:
        return [name for name, node in self.nodes.items() if isinstance(node.firmware, RcpFirmware)]

    @cached_property
    def boards(self) -> list[str]:
        return [name for name, node in self.nodes.items() if node.backend == "board"]

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        """The schemes and the service that it names."""
        services = self.server.store.services if self.server.store else ()
        return (*(SCHEMES[name] for name in sorted(self.schemes)), *(SERVICES[name] for name in services))

    @property
    def plugin_versions(self) -> dict[str, str]:
        """Of the other packages that bring them."""
        return {plugin.package: plugin.version for plugin in self.plugins if not plugin.is_built_in}

    def rotations(self, flow: Flow) -> Rotations | None:
        """None if the flow's sources never change their keys."""
        if (name := flow.scheme) is None:
            return None
        return scheme_named(name).rotations(self.schemes[name], flow.sealings[name], self.clock)

    def allow_list(self, name: str) -> tuple[str, ...] | None:
        """Whom the node's MAC listens to. On real air, nothing else can keep to `links`."""
        node = self.nodes[name]
        if self.air != "real" or self.links is None:
            return node.allow_list
        return tuple(
            link.source
            for link in self.links
            if link.target == name
            and self.nodes[link.source].tx_power_dbm - link.path_loss_db >= node.sensitivity_dbm
            and (node.allow_list is None or link.source in node.allow_list)
        )

    def locate(self, *key_path: str | int) -> str:
        """Where a key was written, as "file:line" or the option that gave it.

        `locate("nodes", "c", "poll")` leads to the group or the defaults if the node took the value
        from there. For a key that nobody wrote, it gives the nearest key above it.
        """
        return self.origins.locate(key_path)
