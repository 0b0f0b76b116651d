"""The panels of losses, partitions and charge, for a run that was streamed and for its exported copy."""

import shutil
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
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
from support.forked import command
from support.runs import ROOT, Run, run

from testbed.results.columns import LOSSES
from testbed.views.influx.export import write_line_protocol
from testbed.views.influx.partitions import PartitionCounts

pytestmark = pytest.mark.xdist_group("influx")

DURATION_S = 400
# Without n1 the mesh splits. No message of `doomed` arrives, and the last of `pings` are lost at the end.
SCENARIO = f"""
duration: {DURATION_S}s
topology: {ROOT}/topologies/line-3.yaml
defaults: {{backend: native}}
flows:
  pings: {{from: n2, to: n0, protocol: ping, traffic: {{every: 1s, size: 20B}}}}
  doomed: {{from: n2, to: n1, protocol: udp, traffic: {{every: 1s, size: 20B}}, start: 30s, stop: 40s}}
events:
  - {{at: 2s, for: 10s, packet_loss: {{node: n2, rate: 50%}}}}
  - {{at: 20s, for: 200s, power_off: n1}}
  - {{at: 398s, packet_loss: {{node: n0, rate: 100%}}}}
"""
CHOSEN = {"node": {"node": "n2"}, "flow": {"flow": "pings"}}


def panels(measurement):
    assert measurement in CAUSES_AND_CHARGE
    found = [(name, panel) for name, panel in ALL_PANELS if measurement_of(panel) == measurement]
    return pytest.mark.parametrize(
        ("dashboard", "panel"), found, ids=[f"{n}: {p['title']}" for n, p in found]
    )


@pytest.fixture(scope="module")
def runs(influxd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    streamed = run(folder, SCENARIO, "--influx", influxd.url)
    copy = shutil.copytree(streamed.folder, folder / "copy")
    (copy / "label.txt").write_text("exported\n")
    exported = Run(copy, 0, "", command("export", copy, "--format", "influx", "--out", influxd.url).stderr)
    for result in (streamed, exported):
        result.link = printed_link(result.stderr)
    return {result.link["var-run"]: result for result in (streamed, exported)}


def answers(influxd, runs, dashboard, panel):
    """For each run: the run, the panel's rows for it, and the columns that they are grouped by."""
    (target,) = panel["targets"]
    for label, result in runs.items():
        shown = runs if dashboard == "compare" else {label: result}
        rows = ask(influxd, target["query"], shown, **CHOSEN.get(dashboard, {}))
        for step in panel.get("transformations", ()):
            assert {name for key, name in step["options"].items() if key.endswith("Field")} <= set(rows)
        if dashboard == "compare":
            rows = rows[rows.pop("run") == label]
        yield result, rows, [key for key in ("flow", "source", "node", "cause", "part") if key in rows]


def chosen_rows(rows, dashboard):
    for key, value in CHOSEN.get(dashboard, {}).items():
        rows = rows[rows[key] == value]
    return rows


@panels("losses")
def test_lost_messages_agree_with_the_table_and_the_summary(influxd, runs, dashboard, panel):
    for result, got, keys in answers(influxd, runs, dashboard, panel):
        rows = chosen_rows(result.table("losses"), dashboard)
        if panel["type"] == "timeseries":
            due_s = (rows.due_s - result.summary["warmup_s"]).round(9)
            rows, keys = rows.assign(time_s=due_s // INTERVAL_S * INTERVAL_S), [*keys, "time_s"]
        assert got[got.lost > 0].groupby(keys).lost.sum().to_dict() == rows.groupby(keys).size().to_dict()
        if dashboard == "node":
            continue
        flows = [result.summary["flows"][name] for name in set(rows.flow)]
        assert got.lost.sum() == sum(flow["sent"] - flow["delivered"] for flow in flows)
        if "cause" in keys:
            by_cause = sum((Counter(flow["lost"]) for flow in flows), Counter())
            assert got.groupby("cause").lost.sum().to_dict() == by_cause
            assert len(by_cause) > 1


@panels("charge")
def test_the_charge_agrees_with_the_summary(influxd, runs, dashboard, panel):
    for result, got, keys in answers(influxd, runs, dashboard, panel):
        nodes = result.summary["nodes"]
        parts = [(name, *part) for name, node in nodes.items() for part in node["charge_uc"].items()]
        rows = chosen_rows(pd.DataFrame(parts, columns=["node", "part", "charge_uc"]).dropna(), dashboard)
        assert got.groupby(keys).charge_uc.sum().to_dict() == pytest.approx(
            rows.groupby(keys).charge_uc.sum().to_dict()
        )
        current_ua = sum(nodes[name]["radio_current_ua"] for name in set(rows.node))
        assert got.charge_uc.sum() == pytest.approx(current_ua * DURATION_S, rel=1e-3)


@panels("partitions")
def test_the_partitions_agree_with_the_routes_and_the_summary(influxd, runs, dashboard, panel):
    for result, got, _ in answers(influxd, runs, dashboard, panel):
        assert got.partitions.max() == result.summary["mesh"]["most_partitions"] == 2
        assert got.time_s.iloc[[0, -1]].tolist() == [0, DURATION_S]
        places = result.table("routes").query("target.isna()")
        for point in got.drop_duplicates().itertuples():
            until_s = point.time_s + result.summary["warmup_s"] + 1e-7
            then = places[places.time_s <= until_s].drop_duplicates("node", keep="last")
            assert point.partitions == then.partition.nunique()
            if dashboard == "overview":
                roles = Counter(then.role)
                assert (point.leaders, point.detached) == (roles["leader"], roles["detached"])


@panels("mesh_summary")
def test_the_meshs_figures_are_the_summarys(influxd, runs, dashboard, panel):
    for result, got, _ in answers(influxd, runs, dashboard, panel):
        assert got.drop(columns="time_s").to_dict("records") == [result.summary["mesh"]]


def test_a_flow_that_lost_everything_can_be_chosen_and_its_summary_has_the_causes(influxd, runs):
    (variable,) = (each for each in DASHBOARDS["flow"]["templating"]["list"] if each["name"] == "flow")
    assert set(ask(influxd, variable["query"], runs).value) == {"pings", "doomed"}
    doomed = runs["exported"].summary["flows"]["doomed"]
    assert doomed["delivered"] == 0
    row = influxd.query("SELECT /^lost_/ FROM flow_summary WHERE flow = 'doomed' AND run = 'exported'").iloc[
        0
    ]
    assert {cause: row[f"lost_{cause}"] for cause in doomed["lost"]} == doomed["lost"]


def test_a_piece_that_is_sent_again_after_an_outage_gives_the_same_partitions(runs):
    result, counts = runs["exported"], PartitionCounts()
    routes, warmup_s = pq.read_table(result.folder / "tables/routes.parquet"), result.summary["warmup_s"]
    points = {}
    for index in range(len(routes)):
        first = counts.of_piece(index, routes.slice(index, 1), warmup_s)
        assert counts.of_piece(index, routes.slice(index, 1), warmup_s) == first
        points |= {count.since_ns: count for count in first}
    assert list(points.values()) == PartitionCounts().of_piece(0, routes, warmup_s)


def test_a_released_folder_exports_and_thousands_lost_at_one_moment_stay_apart(influxd, tmp_path):
    folder, url = shutil.copytree(ROOT / "tests/formats/1", tmp_path / "out"), f"{influxd.url}?db=released"
    write_line_protocol(folder, url)
    measurements = set(influxd.query("SHOW MEASUREMENTS", "released").name)
    assert "flow_summary" in measurements
    assert not measurements & set(CAUSES_AND_CHARGE)
    same = {"time_s": 500, "due_s": 400, "flow": "f", "source": "a", "node": "a", "cause": "source_off"}
    rows = [same | {"target": target, "sequence": number} for target in "bc" for number in range(2500)]
    pq.write_table(pa.Table.from_pylist(rows, LOSSES.schema), folder / "tables/losses.parquet")
    write_line_protocol(folder, url)
    assert influxd.query("SELECT sum(messages) FROM losses", "released")["sum"].item() == len(rows)
