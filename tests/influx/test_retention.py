"""Points arrive in a real influxd whatever its retention period, or the command fails with the cause."""

import re
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from influx.support import assert_complete
from support.forked import command
from support.runs import ROOT, line, run

from testbed.views.influx.client import Client
from testbed.views.influx.placement import place

pytestmark = pytest.mark.xdist_group("influx")

STORED = ROOT / "tests/formats/1"
CLOCK = datetime(2025, 1, 6, tzinfo=UTC)


def export(folder, url):
    done = command("export", folder, "--format", "influx", "--out", url)
    assert done.returncode == 0, done.stderr
    return done.stderr


def linked(stderr):
    return dict(parse_qsl(urlsplit(re.search(r"Grafana: (\S+)", stderr)[1]).query))


def shown_rows(influxd, database, link):
    where = f"run = '{link['var-run']}' AND time >= {link['from']}ms AND time <= {link['to']}ms"
    return influxd.query(f"SELECT count(radio_duty_cycle) FROM nodes WHERE {where}", database)["count"].item()


def placed(url, clock=CLOCK, duration_s=60):
    with closing(Client(url)) as client:
        return place(client, STORED, clock, 20, duration_s).origin_s


def test_a_run_with_a_long_warm_up_arrives_in_the_shortest_period_and_is_not_doubled(influxd, tmp_path):
    influxd.query("CREATE DATABASE hour WITH DURATION 1h")
    url = f"{influxd.url}?db=hour"
    result = run(tmp_path, line(1, "3s", "70min"), "--backend", "native", "--influx", url)
    assert_complete(influxd, "hour", result)
    assert shown_rows(influxd, "hour", linked(result.stderr)) == len(result.table("nodes"))
    assert linked(export(result.folder, url)) == linked(result.stderr)
    assert_complete(influxd, "hour", result)


def test_a_stored_run_leaves_its_clock_only_where_that_would_be_dropped(influxd):
    influxd.query("CREATE DATABASE week WITH DURATION 7d")
    links = {name: linked(export(STORED, f"{influxd.url}?db={name}")) for name in ("week", "endless")}
    assert int(links["week"]["from"]) > (time.time() - 4 * 86_400) * 1000
    assert int(links["endless"]["from"]) == CLOCK.timestamp() * 1000
    assert [shown_rows(influxd, name, link) for name, link in links.items()] == [6, 6]


def test_an_exports_link_leads_to_the_given_grafana(influxd):
    url, grafana = f"{influxd.url}?db=linked", "http://127.0.0.1:3001/lab/"
    done = command("export", STORED, "--format", "influx", "--out", url, "--grafana", grafana)
    assert f"Grafana: {grafana}d/testbed-overview?" in done.stderr
    assert shown_rows(influxd, "linked", linked(done.stderr)) == 6


def test_a_recent_clock_is_kept_and_the_policy_in_the_address_counts(influxd):
    influxd.query("CREATE DATABASE two WITH DURATION 7d")
    influxd.query("CREATE RETENTION POLICY brief ON two DURATION 1h REPLICATION 1")
    yesterday = datetime.now(UTC).replace(microsecond=0) - timedelta(days=1)
    assert placed(f"{influxd.url}?db=two", yesterday) == yesterday.timestamp()
    assert placed(f"{influxd.url}?db=two&rp=brief", yesterday) > time.time() - 3600


def test_a_copy_is_filled_in_while_it_is_whole_and_a_new_one_follows_it_afterwards(influxd, monkeypatch):
    influxd.query("CREATE DATABASE later WITH DURATION 1h")
    url, day_s = f"{influxd.url}?db=later", 86_400
    first_s = placed(url, duration_s=day_s)
    monkeypatch.setattr(time, "time", lambda: first_s + 3000)
    assert placed(url, duration_s=day_s) == first_s
    monkeypatch.setattr(time, "time", lambda: first_s + 4000)
    assert placed(url, duration_s=day_s) > first_s + day_s


def test_refused_points_fail_the_run_and_the_export_with_the_cause(influxd, tmp_path):
    url = f"{influxd.url}?db=clash"
    with closing(Client(url)) as client:
        client.write([f'nodes radio_duty_cycle="text" {int(CLOCK.timestamp())}000000000'])
    result = run(tmp_path, line(1, "3s"), "--backend", "native", "--influx", url, expect=3)
    assert "field type conflict" in result.stderr.splitlines()[-1]
    assert result.summary["status"] == "completed"
    done = command("export", result.folder, "--format", "influx", "--out", url)
    assert (done.returncode, "field type conflict" in done.stderr) == (3, True)
