"""docker-compose.yml, and its scripts as they run without Docker."""

import json
import os
import re
import stat
import subprocess
import time
from contextlib import closing

import httpx
import pytest
from ruamel.yaml import YAML
from support.runs import ROOT

from testbed.errors import InputError
from testbed.views.influx.client import Client

pytestmark = pytest.mark.xdist_group("influx")

SERVICES = YAML().load(ROOT / "docker-compose.yml")["services"]
(SOURCE,) = YAML().load(ROOT / "dashboards/provisioning/datasources/influxdb.yaml")["datasources"]


def script_of(service):
    shell, script = SERVICES[service]["entrypoint"][:2]
    assert "./dashboards/compose:/compose:ro" in SERVICES[service]["volumes"]
    return [shell, f"{ROOT}/dashboards{script}"]


def test_compose_is_valid_pinned_on_loopback_and_wired_to_the_dashboards():
    printed = subprocess.check_output(["docker-compose", "config"], cwd=ROOT, text=True)
    assert set(YAML().load(printed)["services"]) == {"influxdb", "grafana", "scenario"}
    for name in ("influxdb", "grafana"):
        assert re.search(r":\d+\.\d+\.\d+$", SERVICES[name]["image"])
        assert all(port.startswith("127.0.0.1:") for port in SERVICES[name]["ports"])
    mounts = {
        inside: ROOT / outside
        for outside, inside, _ in (v.split(":") for v in SERVICES["grafana"]["volumes"])
    }
    provisioning = mounts["/etc/grafana/provisioning"]
    (provider,) = YAML().load(provisioning / "dashboards/testbed.yaml")["providers"]
    assert {path.stem for path in mounts[provider["options"]["path"]].iterdir()} == {
        "overview",
        "node",
        "flow",
        "compare",
    }
    dashboards = [json.loads(path.read_text()) for path in ROOT.glob("dashboards/grafana/*.json")]
    assert {panel["datasource"]["uid"] for one in dashboards for panel in one["panels"]} == {SOURCE["uid"]}
    assert SOURCE["url"] == SERVICES["scenario"]["entrypoint"][-1]
    assert (ROOT / SERVICES["scenario"]["command"][0]).is_file()


def test_grafana_has_viewers_and_no_administrator():
    settings = SERVICES["grafana"]["environment"]
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    assert settings["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"


def test_grafanas_user_reads_old_and_new_points_and_changes_none(unstarted_influxd, tmp_path, monkeypatch):
    server, token = unstarted_influxd, tmp_path / "token"
    paths = {"INFLUX_TOKEN_FILE": str(token), "DATA_VOLUME": str(tmp_path)}
    login = (SOURCE["user"], SOURCE["secureJsonData"]["password"])
    server.start()  # a volume from before there were users
    with closing(Client(server.url)) as client:
        client.write(["notes value=1 1"])

    with httpx.Client(base_url=server.url, params={"db": "testbed"}, auth=login, trust_env=False) as viewer:
        for start in (2, 3):
            server.stop()
            server.start(script_of("influxdb"), {**SERVICES["influxdb"]["environment"], **paths})
            while viewer.post("/query", data={"q": "SHOW MEASUREMENTS"}).is_error:
                time.sleep(0.05)
            monkeypatch.setenv("INFLUX_TOKEN", token.read_text())
            with closing(Client(server.url)) as client:
                client.write([f"notes value=1 {start}"])
        for statement in (
            "DROP DATABASE testbed",
            "DROP MEASUREMENT notes",
            "DELETE FROM notes",
            "SELECT * INTO copy FROM notes",
            "ALTER RETENTION POLICY autogen ON testbed DURATION 200h",
            "CREATE USER other WITH PASSWORD 'other' WITH ALL PRIVILEGES",
        ):
            assert viewer.post("/query", data={"q": statement}).status_code == 403, statement
        assert viewer.post("/write", content="notes value=1 4").status_code == 403
        (result,) = viewer.post("/query", data={"q": "SELECT count(value) FROM notes"}).json()["results"]
        assert result["series"][0]["values"][0][1] == 3
    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    monkeypatch.delenv("INFLUX_TOKEN")
    with closing(Client(server.url)) as client, pytest.raises(InputError, match=r"401.*INFLUX_TOKEN"):
        client.check_access()


def test_results_belong_to_the_owner_of_the_project(tmp_path):
    """Only root can give a folder away. For anyone else, this shows that the script keeps its user."""
    owner = (4321, 8765) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    for name in ("scenarios", "results"):
        (tmp_path / name).mkdir()
    os.chown(tmp_path / "scenarios", *owner)
    tmp_path.chmod(0o755)
    (tmp_path / "token").touch(0o600)
    (tmp_path / "token").write_text("admin:secret\n")
    command = ["sh", "-c", 'echo "$INFLUX_TOKEN" > "results/$0"; exit 7', "two words"]
    environment = os.environ | {"INFLUX_TOKEN_FILE": str(tmp_path / "token")}
    assert subprocess.call([*script_of("scenario"), *command], cwd=tmp_path, env=environment) == 7
    assert (tmp_path / "results/two words").read_text() == "admin:secret\n"
    for path in (tmp_path / "results", tmp_path / "results/two words"):
        assert (path.stat().st_uid, path.stat().st_gid) == owner
