"""The example application, by itself and under a script."""

import re

import pytest
from playwright.sync_api import expect
from support.charge import check_charge
from support.made_up import call
from support.meshes import assert_repeats
from support.pages import chromium, open_page
from support.runs import ROOT, run

import testbed
from testbed.errors import InputError

pytestmark = pytest.mark.xdist_group("light switch")

EXAMPLE = ROOT / "scenarios" / "light-switch.yaml"
SOONER = ("warmup=12s", "nodes.relay=null", "links=[{between: [switch, lamp], path_loss: 70dB}]")


def test_the_example_reads_its_sensor_and_switches_the_lamp(tmp_path):
    result = run(tmp_path, EXAMPLE)
    readings = dict.fromkeys(re.findall(r"(\d+) millidegrees, (\d+) percent", result.log("switch")))
    assert [(round(int(milli), -1), int(percent)) for milli, percent in readings] == [
        (19_500, 55),
        (20_250, 52),
        (21_500, 48),
    ]
    rows = result.table("devices").query("value == 1 or device == 'light'")
    pressed_s, lit_s = (rows.time_s[rows.device == name].to_numpy() for name in ("b1", "light"))
    light = result.summary["nodes"]["lamp"]["devices"]["light"]
    assert (light["presses"], light["missed"], len(lit_s)) == (12, 0, 12)
    assert light["press_to_light_ms"]["max"] == pytest.approx(1000 * max(lit_s - pressed_s))
    assert min(lit_s - pressed_s) > 0.003  # two frames
    assert re.search(r"lamp\.light +12 +0 +[\d.]+ ms", result.stdout)

    switch = result.summary["nodes"]["switch"]
    assert switch["device_current_ua"] == pytest.approx(
        3e6 / 13e3 * 0.2 / 5 + 0.08 + 320 * 8.3e-3 / 10, rel=0.01
    )
    check_charge(result.summary)
    assert switch["charge_uc"]["devices"] == pytest.approx(60 * switch["device_current_ua"])
    assert switch["charge_uc"]["other_frames"] > 12 * 10  # each press is a frame of no flow
    assert switch["battery_life_days"] == pytest.approx(220_000 / switch["current_ua"] / 24, rel=0.03)
    assert result.summary["warnings"] == result.summary["remarks"] == []

    assert "lamp.devices.light.press_to_light_ms.median" in call("compare", result.folder, result.folder)[1]
    call("export", result.folder, "--format", "influx", "--out", tmp_path / "points")
    assert (tmp_path / "points").read_text().count("devices,device=light,node=lamp,quantity=brightness") == 12
    with chromium() as browser, open_page(browser, (result.folder / "report.html").as_uri()) as page:
        expect(page.locator("#lights")).to_contain_text("lamp.light")


def test_a_script_presses_sets_and_reads_and_its_scenario_repeats_it(tmp_path):
    overrides = [*SOONER, "events=[]", "expect=null", "nodes.lamp.devices.light.current=5mA"]
    with testbed.start(EXAMPLE, out=tmp_path / "out", overrides=overrides) as mesh:
        switch, light = mesh.nodes["switch"], mesh.nodes["lamp"].devices["light"]
        button, sensor = switch.devices["b1"], switch.devices["sht4x"]
        mesh.until(lambda: switch.role == "child")
        assert not light.is_on
        button.press("1s")
        assert button.is_pressed
        assert mesh.until(lambda: light.is_on, timeout="1s") < 0.05
        assert switch.command("state") == ["child"]  # the console shares the button's interrupt
        mesh.until(lambda: not button.is_pressed, timeout="1s")

        assert sensor["temperature"] == 19.5
        sensor.set(temperature="86F")
        assert sensor["temperature"] == pytest.approx(30)
        switch.read()
        assert int(switch.wait_for(r"(\d+) millidegrees")[1]) == pytest.approx(30_000, abs=3)
        mesh.advance("20s")
        assert sensor["humidity"] == 52
        with pytest.raises(InputError, match="'light' has no input"):
            light.set(brightness=1)
        with pytest.raises(KeyError, match="did you mean 'b1'"):
            switch.devices["B1"]

        assert [level for _, level in light.changes] == [1]
        assert mesh.figures["nodes.lamp.devices.light.presses"] == 1
        mesh.inject({"press": {"node": switch, "button": button}})  # its answer comes in the drain

    figures = mesh.result.summary["nodes"]["lamp"]["devices"]["light"]
    assert (figures["presses"], figures["missed"], figures["changes"]) == (2, 0, 1)
    assert figures["current_ua"] == pytest.approx(5000 * figures["duty_cycle"], rel=1e-3)
    assert_repeats(mesh.result)
