"""The nodes' part of a run's printed summary."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import click

from testbed.basics import list_names
from testbed.cli.display import Column, figure, milliseconds, print_figures, print_sentence
from testbed.scenario.model import Node, OpenThreadFirmware, Scenario
from testbed.summary.nodes import NodeFigures
from testbed.summary.run import Summary

_ALL_SHOWN_UP_TO = 20
_WORST_SHOWN = 12
_ALWAYS_ON = 0.9  # a radio with such a duty cycle does not sleep
_OUTSIDE = ("off", "detached", "disabled")


class _Row(NamedTuple):
    node: Node
    figures: NodeFigures
    lost_here: int
    worst_by: str = "-"

    @property
    def sleepers_duty_cycle(self) -> float | None:
        duty_cycle = self.figures.radio_duty_cycle
        is_built_in = isinstance(self.node.firmware, OpenThreadFirmware)  # then less means that it was off
        sleeps = self.node.role == "sleepy" or (not is_built_in and (duty_cycle or 0) < _ALWAYS_ON)
        return duty_cycle if sleeps else None


# Each is the higher, the worse. A node that has 0 or None is not among the worst by it.
_FAULTS: Mapping[str, Callable[[_Row], float | None]] = {
    "role": lambda row: row.figures.role in _OUTSIDE,
    "lost here": lambda row: row.lost_here,
    "drops": lambda row: (row.figures.queue_drops or 0) + (row.figures.buffer_drops or 0),
    "battery life": lambda row: row.figures.battery_life_days and 1 / row.figures.battery_life_days,
    "radio on": lambda row: row.sleepers_duty_cycle,
    "retries": lambda row: row.figures.link_retries,
}


def print_nodes(summary: Summary, scenario: Scenario, out: Path) -> None:
    lost = _losses_by_node(summary, out)
    rows = {name: _Row(scenario.nodes[name], own, lost[name]) for name, own in summary.nodes.items()}
    on_battery = [name for name, row in rows.items() if row.node.battery_mah is not None]
    native = [name for name in on_battery if rows[name].node.backend == "native"]
    columns = [
        Column[_Row]("role", lambda row: row.figures.role or "-", is_text=True),
        Column[_Row]("radio on", lambda row: figure(row.figures.radio_duty_cycle, "{:.3%}")),
        Column[_Row]("CPU on", lambda row: figure(row.figures.cpu_duty_cycle, "{:.3%}")),
    ]
    if native:
        columns.append(Column("radio's current", lambda row: _current(row.figures.radio_current_ua)))
    if on_battery:
        columns.append(Column("current", lambda row: _current(row.figures.current_ua)))
        columns.append(Column("battery life", lambda row: _life(row.figures.battery_life_days)))
    columns += [
        Column("lost here", lambda row: str(row.lost_here), hides_zeros=True),
        Column("queue drops", lambda row: figure(row.figures.queue_drops, "{}"), hides_zeros=True),
        Column("buffer drops", lambda row: figure(row.figures.buffer_drops, "{}"), hides_zeros=True),
    ]
    title = ""
    if len(rows) > _ALL_SHOWN_UP_TO:
        rows, title = _worst(rows)
        columns.append(
            Column("retries", lambda row: figure(row.figures.link_retries, "{}"), hides_zeros=True)
        )
        columns.insert(0, Column("worst by", lambda row: row.worst_by, is_text=True))
    print_figures("node", rows, columns, title)
    if native:
        print_sentence(
            f"No battery life for {list_names(native)}: a native node has no CPU time, so only its radio's "
            "current is known. `--backend renode` gives both."
        )
        click.echo()


def print_lights(summary: Summary) -> None:
    lights = {
        f"{name}.{led}": (own, times)
        for name, node in summary.nodes.items()
        for led, own in (node.devices or {}).items()
        if own.presses and (times := own.press_to_light_ms)
    }
    title = ""
    if len(lights) > _ALL_SHOWN_UP_TO:
        title = f"The {_WORST_SHOWN} worst of the {len(lights)} LEDs, by missed presses, then by time:"
        ranked = sorted(lights.items(), key=lambda led: (-(led[1][0].missed or 0), -(led[1][1].max or 0)))
        lights = dict(ranked[:_WORST_SHOWN])
    print_figures(
        "LED",
        lights,
        (
            Column("presses", lambda row: str(row[0].presses)),
            Column("missed", lambda row: str(row[0].missed)),
            Column("press to light", lambda row: milliseconds(row[1].median)),
            Column("at most", lambda row: milliseconds(row[1].max)),
        ),
        title,
    )


def _worst(rows: Mapping[str, _Row]) -> tuple[dict[str, _Row], str]:
    """The faults take turns at naming their next worst node. The rows go by the first fault, and so on."""
    rankings = []
    for fault, read in _FAULTS.items():
        values = {name: value for name, row in rows.items() if (value := read(row))}
        rankings.append([(name, fault) for name in sorted(values, key=lambda name: -values[name])])
    reasons: dict[str, str] = {}
    for name, fault in (pick for turn in zip_longest(*rankings) for pick in turn if pick):
        if len(reasons) < _WORST_SHOWN:
            reasons.setdefault(name, fault)
    roles = Counter(row.figures.role for row in rows.values() if row.figures.role)
    census = f" ({', '.join(f'{role}: {count}' for role, count in roles.most_common())})" if roles else ""
    if not reasons:
        first = dict(list(rows.items())[:_WORST_SHOWN])
        return (
            first,
            f"{len(first)} of the {len(rows)} nodes{census}, none of which fared worse than another:",
        )
    order = sorted(reasons, key=lambda name: [-(read(rows[name]) or 0) for read in _FAULTS.values()])
    worst = {name: rows[name]._replace(worst_by=reasons[name]) for name in order}
    return worst, f"The {len(worst)} worst of the {len(rows)} nodes{census}:"


def _losses_by_node(summary: Summary, out: Path) -> Counter[str]:
    if any(flow.sent != flow.delivered for flow in summary.flows.values()):
        import pyarrow.parquet as pq

        with suppress(OSError, ValueError):  # a run that failed for a full disk has said so
            return Counter(
                pq.read_table(out.absolute() / "tables" / "losses.parquet", columns=["node"])[0].to_pylist()
            )
    return Counter()


def _current(current_ua: float | None) -> str:
    if current_ua is not None and current_ua >= 1000:
        return f"{current_ua / 1000:.2f} mA"
    return figure(current_ua, "{:.1f} µA")


def _life(days: float | None) -> str:
    return figure(days, "{:.1f} days" if days is not None and days < 100 else "{:,.0f} days")
