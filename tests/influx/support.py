"""What the tests of InfluxDB share."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

from support.runs import ROOT

DASHBOARDS = {
    path.stem: json.loads(path.read_text()) for path in sorted(ROOT.glob("dashboards/grafana/*.json"))
}
ALL_PANELS = [(name, panel) for name, dashboard in DASHBOARDS.items() for panel in dashboard["panels"]]
CAUSES_AND_CHARGE = ("losses", "charge", "partitions", "mesh_summary")
INTERVAL_S = 2
_COUNTED = {"deliveries": "size_bytes", "tcp": "cwnd_bytes", "nodes": "radio_duty_cycle", "events": "text"}


def assert_complete(influxd, database, result):
    for table, field in _COUNTED.items():
        count = influxd.query(f"SELECT count({field}) FROM {table}", database)["count"].item()
        assert count == len(result.table(table)), table
    assert influxd.query("SELECT sum(frames) FROM frames", database)["sum"].item() == len(
        result.table("frames")
    )
    goodput_kbps = influxd.query("SELECT goodput_kbps FROM flow_summary", database).goodput_kbps.item()
    assert goodput_kbps == result.summary["flows"]["upload"]["goodput_kbps"]


def measurement_of(panel):
    return re.search(r'FROM "(\w+)"', panel["targets"][0]["query"])[1]


def printed_link(printed):
    """The variables and the time range."""
    link = urlsplit(re.search(r"Grafana: (\S+)", printed)[1])
    assert link.path == f"/d/{DASHBOARDS['overview']['uid']}"
    return dict(parse_qsl(link.query))


def ask(influxd, query, runs, **variables):
    """Fills the variables in as Grafana does."""
    link = next(iter(runs.values())).link
    patterns = {name: re.escape(value) for name, value in variables.items()}
    patterns["run"] = f"({'|'.join(map(re.escape, runs))})"
    query = re.sub(r"\$\{(\w+):regex\}", lambda found: patterns[found[1]], query)
    query = query.replace("$timeFilter", f"time >= {link['from']}ms and time <= {link['to']}ms")
    query = query.replace("$__interval_ms", f"{INTERVAL_S}000").replace("$__interval", f"{INTERVAL_S}s")
    rows = influxd.query(query)
    assert not rows.empty, query
    if "time" in rows:
        rows["time_s"] = (rows.pop("time") - int(link["from"]) * 10**6) / 1e9
    return rows
