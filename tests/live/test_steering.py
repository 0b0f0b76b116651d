"""A run that is watched and steered from its page."""

import json
import signal

import numpy as np
import pytest
from playwright.sync_api import expect
from support.forked import command
from support.pages import api, await_pause, open_page, serving, traces
from support.runs import Run, line, run, write_scenario

from testbed.wire.console import MAX_PACKET_LOSSES

pytestmark = pytest.mark.xdist_group("live")

# It starts in the same second as the injected events, and its label sorts after theirs.
OWN_EVENT = "events: [{at: 2s, for: 3s, name: own, frame_loss: {node: n1, rate: 10%}}]\ndrain: 2s\n"


def live(folder, scenario):
    options = ("--out", folder / "out", "--backend", "native", "--live", "--paused")
    return serving("run", write_scenario(folder, scenario), *options)


def test_loss_injected_from_the_page_lowers_goodput_and_the_stored_scenario_repeats_it(tmp_path, browser):
    with live(tmp_path, line(2, "150s") + "drain: 2s") as (process, url), open_page(browser, url) as page:
        expect(page.locator("#status")).to_have_text("paused · 1 s of 150 s")
        page.select_option("#pace", "5")
        page.click("#pause")
        page.wait_for_function("() => page.state.until_s >= 8")
        page.click("#pause")
        expect(page.locator("#status")).to_contain_text("paused")

        page.select_option("#kind", "frame_loss")
        page.select_option("#target", "n1")
        page.fill("[name=rate]", "lots")
        page.click("#inject button")
        expect(page.locator("#answer.bad")).to_contain_text("rate")
        page.fill("[name=rate]", "100%")
        page.fill("#for", "")
        page.click("#inject button")
        expect(page.locator("#answer")).to_contain_text("live-1 starts at")
        page.fill("#line", "ipaddr rloc")
        page.click("#type button")
        expect(page.locator("#answer")).to_contain_text("live-2 starts at")
        page.select_option("#pace", "")
        page.click("#pause")
        expect(page.locator("#status")).to_contain_text("measured")
        assert process.wait() == 0

        result = Run(tmp_path / "out", 0, "", "")
        at_s = result.table("events").query("name == 'live-1'").time_s.item() - result.summary["warmup_s"]
        goodput = traces(page, "goodput_kbps")["upload"]
        times_s, kbps = np.array(goodput["x"]), np.array(goodput["y"])
        assert kbps[times_s > at_s].mean() < 0.5 * kbps[times_s < at_s].mean()
        assert kbps.mean() == pytest.approx(result.summary["flows"]["upload"]["goodput_kbps"], rel=1e-3)
        assert page.evaluate("byId('goodput_kbps').layout.shapes[0].x0") == at_s
        assert "injected loss" in traces(page, "lost_frames")
        expect(page.locator("#console")).to_contain_text("0:ff:fe00:")
    assert run(tmp_path / "again", result.folder / "scenario.yaml").capture == result.capture


@pytest.mark.parametrize("warmup", ["auto", "200.5s"])
def test_every_kind_of_injected_event_is_repeated_by_the_stored_scenario(tmp_path, warmup):
    events = [
        {"for": "2s", "frame_loss": {"node": "n1", "rate": "20%"}},
        {"for": "5s", "packet_loss": {"node": "n0", "rate": "30%"}},
        {"for": "3s", "attenuate": {"between": ["n0", "n1"], "by": "25dB"}},
        {"wifi": {"path_loss": {"n1": "60dB"}, "channel": "13", "load": "20%"}},
        {"for": "100ms", "jam": {"path_loss": "50dB"}},
        {"for": "4s", "power_off": "n3"},
        {"reset": "n4"},
    ]
    scenario = line(4, "15s", warmup).replace("from: n4", "from: n1") + OWN_EVENT
    with live(tmp_path, scenario) as (process, url), api(url) as http:
        await_pause(http)
        for event in events:
            http.post("api/inject", json=event).raise_for_status()
        http.post("api/pace", json={"pace": None, "is_paused": False}).raise_for_status()
        assert process.wait() == 0
    result, again = Run(tmp_path / "out", 0, "", ""), run(tmp_path / "again", tmp_path / "out/scenario.yaml")
    assert set(result.table("events").name.dropna()) == {
        "own",
        *(f"live-{n + 1}" for n in range(len(events))),
    }
    assert again.capture == result.capture
    assert again.table("events").equals(result.table("events"))


def test_packet_loss_from_the_page_stops_a_flow_for_its_time_and_a_node_takes_only_so_many(tmp_path, browser):
    with live(tmp_path, line(1, "10s") + "drain: 0s") as (process, url), open_page(browser, url) as page:
        expect(page.locator("#status")).to_contain_text("paused")
        page.select_option("#kind", "packet_loss")
        page.fill("[name=rate]", "100%")
        page.fill("#for", "3s")
        for number in range(1, MAX_PACKET_LOSSES + 1):
            page.click("#inject button")
            expect(page.locator("#answer")).to_have_text(f"live-{number} starts at 1.008 s")
        page.click("#inject button")
        expect(page.locator("#answer.bad")).to_contain_text("has memory for")
        page.click("#pause")
        assert process.wait() == 0
    result = Run(tmp_path / "out", 0, "", "")
    seconds = set((result.table("deliveries").time_s - result.summary["warmup_s"] - 0.01).astype(int))
    assert seconds & {0, 2, 3} == {0}
    assert max(seconds) >= 4


def test_the_controls_refuse_strangers_and_bad_requests_and_a_paused_run_can_be_interrupted(tmp_path):
    event = json.dumps({"power_off": "n0"})
    as_json = {"Content-Type": "application/json"}
    with live(tmp_path, line(1)) as (process, url), api(url) as http:
        await_pause(http)
        for path in ("api/inject", "api/pace"):
            for stranger in (
                {"Origin": "http://example.test"},
                {"Origin": "http://127.0.0.1:1"},
                {"Origin": "null"},
                {"Origin": "http://example.test", "Host": "example.test"},
            ):
                assert http.post(path, content=event, headers=as_json | stranger).status_code == 403
            assert http.post(path, content=event, headers={"Content-Type": "text/plain"}).status_code == 415
            assert http.post(path, content="[", headers=as_json).status_code == 400
        for bad, cause in (
            ({"power_off": "nobody"}, "nobody"),
            ({"noise": {"trace": "noise.csv"}}, "cannot be injected"),
            ({"for": "1s"}, "needs an action"),
        ):
            answer = http.post("api/inject", json=bad)
            assert (answer.status_code, cause in answer.text) == (400, True)
        assert http.post("api/pace", json={"pace": 0, "is_paused": False}).status_code == 400
        assert http.get("api/console", params={"node": "../logs/n0"}).status_code == 400
        assert http.get("api/state").json()["run"]["now_s"] == 1
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert "live-1" not in (tmp_path / "out/scenario.yaml").read_text()
    assert (tmp_path / "out/report.html").is_file()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--paused"], "need --live"),
        (["--pace", "0"], "above 0"),
        (["--influx", "localhost"], "must be a URL"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_runs(tmp_path, options, cause):
    done = command("run", write_scenario(tmp_path, line(1)), "--out", tmp_path / "out", *options)
    assert (done.returncode, cause in done.stderr, (tmp_path / "out").exists()) == (2, True, False)
