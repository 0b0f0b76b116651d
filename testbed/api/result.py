"""A result folder, as Python objects."""

from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from testbed.compare.outcomes import is_sweep
from testbed.errors import InputError
from testbed.results.diagnosis import Diagnosis, Explanation
from testbed.results.diagnosis.charge import charge_table
from testbed.results.reading import read_summary, read_table, table_paths
from testbed.scenario.syntax.spelling import unknown
from testbed.summary.section import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Tables(Mapping[str, pd.DataFrame]):
    """Reads each table at its first use."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = list(table_paths(folder))
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self._names:
            raise KeyError(unknown("table", name, self._names))
        if name not in self._read:
            self._read[name] = read_table(self._folder, name)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<tables {', '.join(self._names)}>"


class Result:
    """One run. Each table is a DataFrame: `result.flows`, `result["flows"]` or `result.tables["flows"]`.

    A column's name ends in its unit, and `time_s` counts simulated seconds from power-on.

    Attributes:
        folder: Where the files are.
        summary: The content of summary.json.
        tables: All tables by name, each read at its first use.
    """

    # Found by `__getattr__`, as is any other table of the folder.
    frames: pd.DataFrame
    radio: pd.DataFrame
    nodes: pd.DataFrame
    flows: pd.DataFrame
    deliveries: pd.DataFrame
    tcp: pd.DataFrame
    events: pd.DataFrame
    devices: pd.DataFrame
    journeys: pd.DataFrame
    losses: pd.DataFrame
    routes: pd.DataFrame

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).absolute()
        self._summary = read_summary(Path(folder))
        self.summary: dict[str, Any] = self._summary.as_dict()
        self.tables: Mapping[str, pd.DataFrame] = _Tables(self.folder)

    @property
    def status(self) -> str:
        """`completed`, `failed`, `interrupted`, or `running` if its run still went when it was loaded."""
        return self._summary.status.value

    @property
    def passed(self) -> bool:
        """Whether the run completed and met every expectation."""
        return self._summary.is_complete and not self._summary.missed

    @property
    def figures(self) -> "pd.Series[float]":
        """The summary's numbers by key path, as in `figures["flows.upload.goodput_kbps"]`; NaN for null."""
        return pd.Series(self._summary.numbers(), dtype=float)

    @property
    def flow_summary(self) -> pd.DataFrame:
        """The summary's figures, with a row for each flow."""
        return _rows(self._summary.flows, "flow")

    @property
    def node_summary(self) -> pd.DataFrame:
        """The summary's figures, with a row for each node."""
        return _rows(self._summary.nodes, "node")

    @property
    def charge_uc(self) -> pd.DataFrame:
        """The measured time's charge in µC, with a row for each node and a column for each part."""
        return charge_table(self._summary)

    def why(
        self,
        *nodes: str,
        node: str | None = None,
        flow: str | None = None,
        message: int | None = None,
        member: str | None = None,
        source: str | None = None,
    ) -> Explanation:
        """What `testbed why` says. It prints as the sentences, and its `evidence` has their DataFrames.

        Args:
            nodes: One node, or the two ends of a link. With no argument at all, the main findings.
            node: The same as one of `nodes`.
            flow: Why this flow's messages were lost or late.
            message: With `flow`, the way of the message with this number.
            member: With `flow`, one member of its group.
            source: The same as `member`.
        """
        names = nodes if node is None else (node, *nodes)
        return Diagnosis(self.folder, self._summary).ask(names, flow, message, member or source)

    def log(self, node: str) -> str:
        """A node's console, each line stamped with simulated time."""
        if node not in self._summary.nodes:
            raise InputError(unknown("node", node, self._summary.nodes))
        return (self.folder / "logs" / f"{node}.log").read_text(encoding="utf-8")

    def plot(
        self,
        *kinds: str,
        flows: Sequence[str] | None = None,
        nodes: Sequence[str] | None = None,
        at: float | str | None = None,
        root: str | None = None,
        path: str | PathLike[str] | None = None,
    ) -> "Figure":
        """Draws panels over the measured time, with the scenario's events marked, or one figure for a paper.

        Args:
            kinds: Any of `goodput`, `latency`, `radio`, `cpu`, `cwnd`, `rtt` and `loss`.
                By default, all for which the run has data. Or one of `tree`, `latency_cdf` and `charge`.
            flows: Only these flows.
            nodes: Only these nodes.
            at: The moment of the `tree`, from the start of measuring: seconds, or "2min". By default the end.
            root: The node that the `tree` leads to. By default a border router, or else the leader.
            path: Also saves the figure, as .png, .svg or .pdf.
        """
        from testbed.views.plots.canvas import canvas  # Matplotlib is slow to load
        from testbed.views.plots.kinds import Choice, draw

        with canvas(path) as figure:
            draw(figure, self.folder, self._summary, self.tables, kinds, Choice(flows, nodes, at, root))
        return figure

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in vars(self).get("tables", ()):  # a copy is asked before it has any
            raise AttributeError(f"a result has no attribute or table {name!r}", name=name, obj=self)
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Result {self.folder}: {self.status}; tables {', '.join(self.tables)}>"


def _rows(sections: Mapping[str, Section], index: str) -> pd.DataFrame:
    parts = ("members", "devices")
    rows = [{key: v for key, v in each.as_dict().items() if key not in parts} for each in sections.values()]
    frame = pd.json_normalize(rows).set_axis(pd.Index(list(sections), name=index))
    return frame.astype({column: float for column in frame if frame[column].isna().all()})


def load(folder: str | PathLike[str]) -> Result:
    """Opens a run's result folder. Raises InputError if it is none."""
    if is_sweep(Path(folder)):
        raise InputError(
            f"{folder} holds a sweep: open it with testbed.load_sweep, or load one of its points"
        )
    return Result(folder)
