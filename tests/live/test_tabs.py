"""Several tabs on one run, and what they and other readers say of a run that goes, ends or is killed."""

import pytest
from playwright.sync_api import expect
from support.forked import command
from support.pages import api, await_pause, open_page, serving
from support.runs import line, write_scenario

import testbed

pytestmark = pytest.mark.xdist_group("live")

PINGS = {"from": "n1", "to": "n0", "protocol": "ping", "traffic": {"every": "1s"}}


def live(folder, duration):
    scenario = write_scenario(folder, line(1, duration).replace("tcp, traffic: bulk", "ping") + "drain: 1s")
    return serving("run", scenario, "--out", folder / "out", "--backend", "native", "--live", "--paused")


def test_tabs_agree_on_pace_and_pause_and_all_get_the_end_before_the_process_exits(tmp_path, browser):
    with (
        live(tmp_path, "10min") as (process, url),
        api(url) as http,
        open_page(browser, url) as one,
        open_page(browser, url) as other,
    ):
        for tab in (one, other):
            expect(tab.locator("#status")).to_contain_text("paused")
        other.focus("#pace")
        one.select_option("#pace", "0.2")
        expect(other.locator("#pace")).to_have_value("0.2")
        other.evaluate("byId('pace').value = ''; byId('pause').click()")  # as if it had not heard yet
        expect(one.locator("#pause")).to_have_text("Pause")
        assert http.get("api/state").json()["run"]["pace"] == 0.2
        one.dblclick("#pause")
        expect(other.locator("#pause")).to_have_text("Resume")
        expect(other.locator("#pace")).to_have_value("0.2")

        # A hidden tab's timers may not fire for a minute.
        other.evaluate("clearTimeout(page.timer); refresh = ((own) => () => page.final && own())(refresh); 0")
        http.post("api/pace", json={"pace": None, "is_paused": False}).raise_for_status()
        assert process.wait() == 0
        for tab in (one, other):
            expect(tab.locator("#notice")).to_contain_text("has exited")
            expect(tab.locator("header")).to_contain_text("completed")
            expect(tab.locator("#flows")).to_contain_text("100")
            expect(tab.locator("#inject button")).to_be_disabled()
            expect(tab.locator("#line")).to_be_disabled()
            expect(tab.locator("#closed")).to_have_text("The run has ended, so nothing can be injected.")


def test_a_run_is_running_for_every_reader_until_it_is_killed(tmp_path, browser):
    out = tmp_path / "out"
    with live(tmp_path, "10min") as (process, url), api(url) as http:
        await_pause(http)
        result = testbed.load(out)
        assert (result.status, result.passed, result.summary["simulated_s"]) == ("running", False, 1)
        assert "still going" in command("export", out, "--out", tmp_path / "csv").stderr
        with (
            serving("view", out) as (_, followed),
            open_page(browser, followed) as viewer,
            open_page(browser, url) as own,
        ):
            expect(viewer.locator("#status")).to_contain_text("measuring · 1 s of 600 s")
            expect(viewer.locator("#notice")).to_contain_text("Still running")
            expect(viewer.locator("#injection")).to_be_hidden()
            own.select_option("#pace", "2")
            own.click("#pause")
            viewer.wait_for_function("() => page.state.run.now_s > 1")
            process.kill()
            expect(own.locator("#status")).to_contain_text("has exited before the end")
            expect(own.locator("#inject button")).to_be_disabled()
            expect(viewer.locator("header")).to_contain_text("interrupted")
            expect(viewer.locator("#notice")).to_be_hidden()
    assert testbed.load(out).status == "interrupted"


def test_view_follows_a_script_that_adds_a_flow_and_an_event_to_its_end(tmp_path):
    with (
        testbed.start({"topology": {"grid": [2, 1], "spacing": 10}}, tmp_path, backend="native") as mesh,
        serving("view", tmp_path) as (_, url),
        api(url) as http,
    ):
        assert http.get("api/state").json()["run"]["phase"] == "measuring"
        first, second = mesh.nodes
        mesh.add_flow("pings", PINGS | {"from": first, "to": second})
        for until_s in (10, 15, 50):
            mesh.advance(until_s - mesh.time_s)
            mesh.schedule({"frame_loss": {"node": first, "rate": "1%"}, "for": "1s"})
            mesh.save()
            state = http.get("api/state").raise_for_status().json()
            assert state["run"]["now_s"] == pytest.approx(until_s)
            assert state["plots"]["latency_ms"]["values"][0][-1] > 0
        refused = http.post("api/inject", json={"reset": first})
        assert (refused.status_code, "--live" in refused.text) == (400, True)
        mesh.close()
        assert http.get("api/state").json()["summary"]["status"] == "completed"
        assert http.post("api/inject", json={"reset": first}).text == "the run has ended"
