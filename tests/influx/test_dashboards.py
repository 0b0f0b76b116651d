"""The dashboards' queries, against streamed runs in a real influxd. test_causes has the rest."""

import pandas as pd
import pytest
from influx.support import (
    ALL_PANELS,
    CAUSES_AND_CHARGE,
    DASHBOARDS,
    INTERVAL_S,
    ask,
    measurement_of,
    printed_link,
)
from support.runs import line, run

pytestmark = pytest.mark.xdist_group("influx")

PANELS = [(name, panel) for name, panel in ALL_PANELS if measurement_of(panel) not in CAUSES_AND_CHARGE]
DURATION_S = 10
# One node is emulated, because only those have CPU time.
SCENARIO = (
    line(2, f"{DURATION_S}s", "30s")
    + """  pings: {from: n2, to: n0, protocol: ping, traffic: {every: 1s, size: 20B}}
defaults: {backend: native}
events: [{at: 2s, for: 4s, frame_loss: {node: n0, rate: 30%}}]
"""
)
VARIABLES = {"node": "n2", "flow": "upload"}


@pytest.fixture(scope="module")
def runs(influxd, tmp_path_factory):
    """By the label in the link that each printed."""
    found = {}
    for change in ("nodes.n2.backend=renode", "seed=2"):
        result = run(tmp_path_factory.mktemp("run"), SCENARIO, "--set", change, "--influx", influxd.url)
        result.link = printed_link(result.stderr)
        found[result.link["var-run"]] = result
    return found


def table_of(runs, name):
    """The runs' own tables, with times from the start of measuring."""
    tables = []
    for label, result in runs.items():
        rows = result.table(name).assign(run=label).rename(columns={"sender": "node"})
        tables.append(rows.assign(time_s=rows.time_s - result.summary["warmup_s"]))
    return pd.concat(tables)


def expected_series(rows, column, keys):
    if column == "rssi_dbm":  # a point is the mean of one second, link and fate
        second = ["receiver", "fate", (rows.time_s // 1).rename("second")]
        rows = (
            rows.fillna({"receiver": ""})
            .groupby(second)
            .agg({"time_s": "min", column: "mean"})
            .reset_index(["receiver"])
        )
    groups = rows.assign(time_s=rows.time_s // INTERVAL_S * INTERVAL_S).groupby(keys)
    match column:
        case "goodput_kbps":
            return groups.size_bytes.sum() * 8 / 1000 / INTERVAL_S
        case "frames_per_s":
            return groups.size() / INTERVAL_S
        case "p99_ms":  # InfluxQL takes the nearest rank
            return groups.latency_ms.agg(lambda ms: ms.sort_values().iloc[int(len(ms) * 0.99 + 0.5) - 1])
        case "most_ms":
            return groups.latency_ms.max()
        case "retransmissions":
            return groups.retransmissions.max()
    return groups[column].mean()


@pytest.mark.parametrize(("dashboard", "panel"), PANELS, ids=[f"{name}: {p['title']}" for name, p in PANELS])
def test_a_panel_agrees_with_the_tables(influxd, runs, dashboard, panel):
    (target,) = panel["targets"]
    runs = runs if dashboard == "compare" else dict([next(iter(runs.items()))])
    chosen = {dashboard: VARIABLES[dashboard]} if dashboard in VARIABLES else {}
    if (dashboard, panel["title"]) == ("flow", "Latency"):
        chosen = {"flow": "pings"}
    got = ask(influxd, target["query"], runs, **chosen)
    table = measurement_of(panel)
    if table.endswith("_summary"):
        kind = table.removesuffix("_summary")
        assert len(got) == (1 if chosen else 2 * len(runs))
        for row in got.to_dict("records"):
            figures = runs[row.pop("run", next(iter(runs)))].summary[f"{kind}s"][row.pop(kind)]
            figures |= {"time_s": 0} | {
                f"latency_{k}_ms": v for k, v in figures.get("latency_ms", {}).items()
            }
            assert {k: None if pd.isna(v) else v for k, v in row.items()} == {k: figures[k] for k in row}
        return
    rows = table_of(runs, table)
    for key, value in chosen.items():
        rows = rows[rows[key] == value]
    if table == "events":
        assert [text.split()[0] for text in got.text] == list(rows.sort_values("time_s").event)
        return
    rows, got = rows[(rows.time_s >= 0) & (rows.time_s < DURATION_S)], got[got.time_s < DURATION_S]
    if panel["title"].startswith("Lost"):
        rows = rows[~rows.fate.isin(["delivered", "no_receiver"])]
    keys = [key for key in ("run", "flow", "source", "node", "receiver", "fate", "time_s") if key in got]
    for column, values in got.set_index(keys).items():
        expected = expected_series(rows, column, keys).dropna()
        assert len(expected)
        assert values[values != 0].dropna().to_dict() == pytest.approx(expected[expected != 0].to_dict())


@pytest.mark.parametrize("name", DASHBOARDS)
def test_variables_and_annotations_find_the_runs(influxd, runs, name):
    offered = {"run": set(runs), "node": {"n0", "n1", "n2"}, "flow": {"upload", "pings"}}
    for variable in DASHBOARDS[name]["templating"]["list"]:
        assert set(ask(influxd, variable["query"], runs).value) == offered[variable["name"]]
    (annotation,) = DASHBOARDS[name]["annotations"]["list"]
    marks = ask(influxd, annotation["target"]["query"], runs)
    assert list(marks[marks.text.str.startswith("frame_loss")].time_s) == pytest.approx([2, 2], abs=1e-5)
