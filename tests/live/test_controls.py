"""The form and the console, on one paused run of the example office."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.pages import api, open_page, serving
from support.runs import ROOT, Run

from testbed.scenario.events.kinds.wifi import Wifi
from testbed.scenario.model.event_views import Reception

pytestmark = pytest.mark.xdist_group("live")

LASTS_S, RECOVERY_S = 20, 60
NEW_CHANNEL = (
    "dataset init active",
    "dataset channel 22",
    "dataset activetimestamp 99999",
    "dataset pendingtimestamp 99999",
    "dataset delay 30000",
    "dataset commit pending",
)


@pytest.fixture(scope="module")
def office(browser, tmp_path_factory):
    """Each test leaves it paused."""
    out = tmp_path_factory.mktemp("office") / "out"
    options = ("--out", out, "--backend", "native", "--set", "duration=10h", "--set", "events=[]")
    with (
        serving("run", ROOT / "scenarios/office.yaml", *options, "--live", "--paused") as (_, url),
        api(url) as http,
        open_page(browser, url) as page,
    ):
        expect(page.locator("#status")).to_contain_text("paused")
        yield SimpleNamespace(page=page, http=http, result=Run(out, 0, "", ""))


def run_state(office):
    return office.http.get("api/state").raise_for_status().json()["run"]


def advance(office, time_s):
    """At least that far. Returns the moment at which it began, from power-on."""
    began_s = run_state(office)["now_s"]
    office.http.post("api/pace", json={"pace": 100, "is_paused": False}).raise_for_status()
    office.page.wait_for_function("until_s => page.state.run.now_s >= until_s", arg=began_s + time_s)
    office.http.post("api/pace", json={"is_paused": True}).raise_for_status()
    office.page.wait_for_function("() => page.state.run.is_paused && !page.isBusy")
    return began_s + office.result.summary["warmup_s"]


def type_line(page, line):
    page.fill("#line", line)
    page.press("#line", "Enter")
    expect(page.locator("#untyped")).to_contain_text(line)


def inject_defaults(office, kind, node, table="frames"):
    """Returns that table's rows from while it lasted."""
    office.page.select_option("#target", node)
    office.page.select_option("#kind", kind)
    office.page.click("#inject button")
    expect(office.page.locator("#waiting")).to_contain_text(kind.replace("_", " "))
    from_s = advance(office, LASTS_S + RECOVERY_S)
    during = f"{from_s} + 0.008 <= time_s < {from_s + LASTS_S}"
    return office.result.table(table).query(during)


def test_a_double_click_injects_once_and_what_waits_is_listed_until_it_begins(office):
    page = office.page
    page.select_option("#node", "n3")
    page.select_option("#kind", "frame_loss")
    page.fill("[name=rate]", "1%")
    page.dblclick("#inject button", delay=300)  # time enough for the answer to the first click
    page.fill("#line", "rloc16")
    page.dblclick("#type button")
    expect(page.locator("#untyped")).to_have_text("> rloc16 · waits until you resume")
    assert [event["event"] for event in run_state(office)["waiting"]] == ["frame_loss", "console"]
    expect(page.locator("#waiting")).to_contain_text("until you resume")
    expect(page.locator("#waiting li")).to_contain_text(["1% · for 20 s", "console n3: rloc16"])
    advance(office, 1)
    expect(page.locator("#waiting")).to_be_hidden()
    expect(page.locator("#untyped")).to_be_hidden()
    assert office.result.log("n3").count("> rloc16") == 1


@pytest.mark.parametrize("width", [390, 1400])
def test_the_console_shows_all_of_the_router_table_and_can_grow(office, width):
    page, box = office.page, office.page.locator("#console")
    page.set_viewport_size({"width": width, "height": 900})
    node = {390: "n2", 1400: "n5"}[width]
    page.select_option("#node", node)
    type_line(page, "router table")
    advance(office, 1)
    expect(box).to_contain_text("Extended MAC")
    assert office.result.log(node).count("| 0x") > 8
    assert box.evaluate("""box => {
      const [outer, answer] = [box, box.children[1]].map((part) => part.getBoundingClientRect());
      return /> router table[^]*Link[^]*Done/.test(box.children[1].textContent)
        && outer.top <= answer.top && answer.bottom <= outer.bottom
        && box.scrollWidth <= box.clientWidth && outer.right <= innerWidth;
    }""")
    usual = box.bounding_box()
    page.click("#enlarge")
    assert box.bounding_box()["height"] > usual["height"] + 100
    page.click("#enlarge")


def test_the_form_says_that_a_packet_loss_spares_what_is_relayed(office):
    note = office.page.locator("#injection .note", has_text="only relays")
    office.page.select_option("#kind", "packet_loss")
    expect(note).to_be_visible()
    office.page.select_option("#kind", "frame_loss")
    expect(note).to_be_hidden()


def test_the_form_names_the_leader(office):
    roles = office.result.table("events").query("event == 'role'").groupby("node").detail.last()
    (leader,) = roles.index[roles == "leader"]
    expect(office.page.locator("#target option", has_text="leader")).to_have_text(f"{leader} (leader)")
    office.http.post("api/inject", json={"console": {"node": {"role": "leader"}, "send": "state"}})
    expect(office.page.locator("#waiting li")).to_contain_text("role: leader")
    advance(office, 1)


def test_a_paused_run_shows_its_figures_so_far(office):
    advance(office, 30)
    figures = office.http.get("api/state").json()["figures"]
    assert figures["simulated_s"] == run_state(office)["now_s"]
    assert "network_key" not in figures
    expect(office.page.locator("#flows")).to_contain_text("pings")
    expect(office.page.locator("#flows")).to_contain_text("lost or under way")


@pytest.mark.parametrize(
    ("kind", "fate"),
    [("bluetooth", "interfered"), ("frame_loss", "injected_loss"), ("attenuate", "too_weak")],
)
def test_the_forms_defaults_lose_frames(office, kind, fate):
    def fates():
        frames = inject_defaults(office, kind, "n1")
        addressed = frames[~frames.frame.duplicated(keep=False)]
        return set(addressed.query("'n1' in receiver or 'n1' in sender").fate)

    # Bluetooth hops, and so may miss the few dozen frames of one try.
    assert any(fate in fates() for _ in range(5 if kind == "bluetooth" else 1))


def test_the_default_jammer_stops_the_pings(office):
    assert inject_defaults(office, "jam", "n1", "deliveries").empty


def test_the_default_wifi_covers_the_nodes_channel_also_after_a_change(office):
    page = office.page

    def assert_covered(wifi_channel, channel):
        frames = inject_defaults(office, "wifi", "n1").query("receiver == 'n1' and fate == 'interfered'")
        assert page.input_value("[name=channel]") == wifi_channel
        assert set(frames.channel) == {channel}

    assert_covered("6", 17)
    page.select_option("#node", run_state(office)["leader"])
    for line in NEW_CHANNEL:
        type_line(page, line)
    advance(office, 120)
    page.select_option("#target", "n1")
    expect(page.locator("[name=channel]")).to_have_value("11")
    assert_covered("11", 22)
    page.fill("[name=channel]", "3")
    page.select_option("#target", "n2")
    assert page.input_value("[name=channel]") == "3"


@pytest.mark.parametrize("channel", range(11, 27))
def test_the_offered_wifi_channel_overlaps_every_channel(channel):
    offered = int(Wifi.control.inputs["channel"](Reception(channel, 0)))
    assert abs((2407 + 5 * offered) - (2405 + 5 * (channel - 11))) + 1 <= 9  # MHz: half of each one's width
