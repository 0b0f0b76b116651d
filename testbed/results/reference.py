"""Prints the manual's page of figures and columns, from their definitions."""

from collections.abc import Iterable, Iterator

from testbed.results.columns import LAYOUTS
from testbed.summary.devices import DeviceFigures
from testbed.summary.flows import FlowFigures, ReaderFigures
from testbed.summary.losses import Lost
from testbed.summary.nodes import NodeFigures
from testbed.summary.run import Expectation, Summary
from testbed.summary.section import Measure, Section

_Row = tuple[str, str, str]  # a key, its unit and its meaning

_SECTIONS: dict[type[Section], tuple[str, str]] = {
    Summary: ("The run", "At the top of `summary.json`."),
    FlowFigures: (
        "A flow",
        "Under `flows.NAME`. A [scheme](schemes.md) adds figures of its own.",
    ),
    Lost: (
        "Lost messages",
        "Under `flows.NAME.lost`, and for each member. See [Journeys and losses](journeys.md).",
    ),
    ReaderFigures: ("A reader", "Under `flows.NAME.readers.PRINCIPAL`, if a scheme seals the flow."),
    NodeFigures: ("A node", "Under `nodes.NAME`."),
    DeviceFigures: ("A device", "Under `nodes.NAME.devices.DEVICE`."),
    Expectation: ("An expectation", "Each entry of `expectations`."),
}


def markdown() -> str:
    lines = [
        "# Figures and tables",
        "",
        "Every key of a result's summary, and every column of its tables. `make reference` writes this page.",
        "",
        "## Summary",
        "",
        "A figure that was not measured is `null`.",
    ]
    for section, (title, place) in _SECTIONS.items():
        lines += _table(title, place, "Key", _keys(section))
    lines += ["", "## Tables", "", "Each is `tables/NAME.parquet`. Times count from power-on."]
    for layout in LAYOUTS:
        rows = ((column.name, column.unit, column.description) for column in layout.columns)
        lines += _table(f"`{layout.name}`", f"A row for each {layout.rows}.", "Column", rows)
    return "\n".join(lines) + "\n"


def _keys(section: type[Section], prefix: str = "") -> Iterator[_Row]:
    for key, (note, inner) in section.entries().items():
        title = _SECTIONS[inner][0].lower() if inner in _SECTIONS else None
        link = f". See [{title}](#{title.replace(' ', '-')})" if title else ""
        yield prefix + key, note.unit if isinstance(note, Measure) else "", note.description + link
        if inner and not title and not issubclass(section, inner):
            yield from _keys(inner, f"{prefix}{key}.")


def _table(title: str, lead: str, heading: str, rows: Iterable[_Row]) -> list[str]:
    head = ["", f"### {title}", "", lead, "", f"| {heading} | Unit | Meaning |", "|---|---|---|"]
    return [*head, *(f"| `{key}` | {unit} | {meaning} |" for key, unit, meaning in rows)]


if __name__ == "__main__":
    print(markdown(), end="")
