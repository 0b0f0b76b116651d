"""What the page says of a run, in report.html and in `testbed view`."""

import json
import re
import shutil
from collections import Counter
from itertools import combinations

import pytest
from playwright.sync_api import expect
from support.pages import open_page, serving, traces
from support.runs import ROOT, run

from testbed.results.reading import read_summary
from testbed.scenario.load import load_stored_scenario
from testbed.views.page import report
from testbed.views.page.digest import Digest
from testbed.views.page.html import STATIC

pytestmark = pytest.mark.xdist_group("live")

WIDE, NARROW = {"width": 1400, "height": 900}, {"width": 390, "height": 800}

# No flows. The last node dies early, and a hundred different events follow.
CHAIN = """
duration: 60s
topology: {grid: [5, 1], spacing: 80}
defaults: {battery: 225mAh}
events:
  - {at: 5s, power_off: n4}
""" + "".join(f'  - {{at: {6 + n / 2}s, console: {{node: n0, send: "router {n}"}}}}\n' for n in range(100))

# `far` reaches the server only through `relay`, which Wi-Fi deafens and which later dies.
TROUBLE = """
duration: 200s
drain: 2s
topology: {random: 15, area: [60, 40], origin: [-10, -20], prefix: sensor-, group: sensors}
groups: {sensors: {role: sleepy, poll: 2s}}
nodes:
  gw: {role: border-router, position: [0, 0]}
  relay: {position: [60, 0]}
  next: {position: [120, 0]}
  far: {position: [180, 0]}
flows:
  readings: {from: sensors, to: server, protocol: udp, traffic: {every: 2s, size: 150B}}
  distant: {from: far, to: server, protocol: udp, traffic: {every: 1s, size: 20B}}
events:
  - {at: 10s, for: 20s, name: oven, jam: {position: [60, 3], power: -35dBm}}
  - {at: 40s, power_off: relay}
expect:
  flows.distant.reliability: {min: 99%}
  flows.readings.sent: {min: 1}
"""


def opened(browser, url):
    with open_page(browser, url) as page:
        expect(page.locator("#status")).to_contain_text("seed")
        yield page


def run_named(tmp_path_factory, name, scenario, **options):
    folder = tmp_path_factory.mktemp(name)
    (folder / f"{name}.yaml").write_text(scenario)
    return run(folder, folder / f"{name}.yaml", "--backend", "native", **options)


@pytest.fixture(scope="module")
def chain(tmp_path_factory, browser):
    yield from opened(browser, (run_named(tmp_path_factory, "chain", CHAIN).folder / "report.html").as_uri())


@pytest.fixture(scope="module")
def trouble(tmp_path_factory):
    return run_named(tmp_path_factory, "trouble", TROUBLE, expect=1)


@pytest.fixture(scope="module")
def offline(trouble, browser):
    yield from opened(browser, (trouble.folder / "report.html").as_uri())


@pytest.fixture(scope="module")
def served(trouble, browser):
    with serving("view", trouble.folder) as (_, url):
        yield from opened(browser, url)


@pytest.fixture(params=["offline", "served"])
def either(request):
    return request.getfixturevalue(request.param)


def rows(page, table):
    return page.eval_on_selector_all(
        f"#{table} tbody tr", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def names_at(page, trace):
    """The nodes at a trace's points on the map."""
    names = {tuple(node["place"]): node["name"] for node in page.evaluate("mapView.map.nodes")}
    return [names[point] for point in zip(trace["x"], trace["y"], strict=True) if point[0] is not None]


def lines(page, *kinds):
    drawn = traces(page, "map")
    ends = [name for kind in kinds if kind in drawn for name in names_at(page, drawn[kind])]
    return list(zip(ends[::2], ends[1::2], strict=True))


def links(page):
    return {
        tuple(sorted(ends))
        for ends in lines(page, "idle link", "≥ 90 % of frames arrive", "≥ 60 %", "&lt; 60 %")
    }


def go_to(page, moment_s):
    page.evaluate("moment_s => goTo(moment_s)", moment_s)


def test_idle_links_are_drawn_and_a_dead_node_has_none(chain):
    whole = [("n0", "n1"), ("n1", "n2"), ("n2", "n3"), ("n3", "n4")]
    assert ("n1", "n2") in lines(chain, "idle link")
    assert links(chain) == set(whole[:3])
    chain.locator("#moment").fill("4")
    expect(chain.locator("#map-note")).to_contain_text("at 4 s")
    chain.wait_for_function("() => !byId('map').data.some(trace => trace.name === 'off')")
    assert links(chain) == set(whole)


def test_a_node_loses_the_links_that_it_has_just_used_when_it_dies(either):
    go_to(either, 39)
    assert ("next", "relay") in links(either)
    go_to(either, 40.01)
    assert "relay" not in {name for ends in (*links(either), *lines(either, "next hop")) for name in ends}
    stale = traces(either, "map")["next hop is off"]
    assert 120 in stale["x"]
    assert 60 not in stale["x"]


def test_one_event_does_not_vanish_among_a_hundred_and_none_covers_the_data(chain):
    assert [row[:2] for row in rows(chain, "events")] == [
        ["5 s", "power off"],
        ["6 s to 55.5 s", "console \N{MULTIPLICATION SIGN}\xa0100"],
    ]
    lanes = traces(chain, "lanes")
    assert (lanes["power_off"]["base"], len(lanes["console"]["base"])) == ([5], 100)
    layout = chain.evaluate("byId('radio_duty_cycle').layout")
    assert ([shape["x0"] for shape in layout["shapes"]], layout.get("annotations")) == ([5], None)
    chain.click("#unfold")
    chain.click("#events .more button")
    assert [row[-1] for row in rows(chain, "events")] == ["n4", *(f"n0: router {n}" for n in range(100))]


def test_a_native_run_with_batteries_says_why_it_has_no_battery_life(chain):
    headings = chain.locator("#nodes th").all_text_contents()
    assert {"battery", "current", "radio's current"} <= set(headings)
    assert {row[headings.index("battery")] for row in rows(chain, "nodes")} == {"\N{EN DASH}"}
    expect(chain.locator("#nodes-note")).to_contain_text(re.compile("Native nodes.*no battery life.*Renode"))


def test_the_first_screen_gives_the_run_and_what_failed_and_why(trouble, either):
    either.evaluate("scrollTo(0, 0)")
    cause = trouble.summary["expectations"][0]["cause"]
    for selector, words in (
        ("h1", "trouble"),
        ("#facts", "19 nodes: native"),
        ("#facts", "channel 26: log-distance"),
        ("#status", "1 of 2 expectations failed"),
        ("#failures", "flows.distant.reliability is"),
        ("#failures", cause),
        ("#key-figures", "not healed"),
        ("#problems", "the mesh split"),
    ):
        expect(either.locator(selector)).to_contain_text(words)
        expect(either.locator(selector)).to_be_in_viewport(ratio=1)


def test_a_table_says_what_it_holds_back_starts_with_the_worst_and_sorts_by_keyboard(trouble, offline):
    assert len(rows(offline, "members")) == 15
    assert offline.eval_on_selector_all(
        ".scroll", "all => all.every(box => box.scrollHeight <= box.clientHeight + 1)"
    )
    lost = trouble.table("losses").node.value_counts()
    assert [rows(offline, "nodes")[0][index] for index in (0, 2)] == [lost.index[0], str(lost.iloc[0])]
    assert rows(offline, "flows")[0][0] == "distant"
    expect(offline.locator("#nodes .more")).to_have_text("9 more. Show all 19 nodes")
    offline.locator("#nodes .more button").press("Enter")
    offline.locator("#nodes th button").first.press("Enter")
    in_order = ["far", "gw", "next", "relay", *(f"sensor-{n}" for n in range(15))]
    assert [row[0] for row in rows(offline, "nodes")] == in_order
    offline.keyboard.press("Enter")  # the heading has kept the focus
    assert [row[0] for row in rows(offline, "nodes")] == in_order[::-1]
    expect(offline.locator("#nodes th").first).to_have_attribute("aria-sort", "descending")


def test_losses_are_counted_by_cause_and_place_and_a_chosen_one_has_its_way_on_the_map(trouble, either):
    losses = trouble.table("losses")
    counts = [int(text) for text in either.locator("#causes li > b").all_text_contents()]
    assert counts == list(losses.cause.value_counts())
    (node, cause), count = next(iter(losses.value_counts(["node", "cause"]).items()))
    assert rows(either, "places")[0][:3] == [node, str(count), f"■{cause.replace('_', ' ')}"]

    jammed = losses.query("flow == 'distant' and node == 'next' and culprit == 'oven'").iloc[0]
    if either.locator("#messages .more").count():
        either.click("#messages .more button")
    either.get_by_role("button", name=f"distant {jammed.sequence}", exact=True).press("Enter")
    expect(either.locator("#way-words")).to_contain_text(re.compile("lost at next.*oven"))
    either.wait_for_function("() => byId('map').data.some(trace => trace.name === 'lost here')")
    drawn = traces(either, "map")
    assert (lines(either, "its way"), lines(either, "not made")) == ([("far", "next")], [("next", "relay")])
    assert names_at(either, drawn["lost here"]) == ["next"]
    assert (drawn["in the way"]["x"], drawn["in the way"]["y"]) == ([60], [3])
    assert "oven" in either.locator("#map .annotation").all_text_contents()
    hops = trouble.table("journeys").query(f"flow == 'distant' and sequence == {jammed.sequence}")
    assert [int(row[-3]) for row in rows(either, "hops")] == list(hops.sort_values("time_s").attempts)
    either.click("#forget-way")
    either.wait_for_function("() => !byId('map').data.some(trace => trace.name === 'lost here')")


def test_a_fragment_that_went_on_after_the_loss_is_no_failed_hop(offline):
    way = [("far", "next", 2, True), ("next", "relay", 2, False), ("relay", "gw", 1, False)]
    keys = ("node", "next_node", "frames", "has_arrived")
    hops = [dict(zip(keys, hop, strict=True), at_s=at_s, is_reply=False) for at_s, hop in enumerate(way)]
    lost = {"node": "next", "next_node": "relay", "hops": hops, "culprit_places": [], "words": ""}
    offline.evaluate("lost => (showWay(page.lost = lost), goTo(5))", lost)
    assert [row[-1] for row in rows(offline, "hops")] == ["yes", "in part", "only a part went on"]
    assert lines(offline, "not made") == [("next", "relay")]
    assert lines(offline, "a part went on") == [("relay", "gw")]
    offline.evaluate("reactions.pickLost(null)")


def test_no_two_scripts_declare_one_name():
    """The later one would silently take the other's place."""
    texts = "\n".join(path.read_text() for path in STATIC.rglob("*.js"))
    names = Counter(re.findall(r"^(?:async )?(?:function\*?|const|let) (\w+)", texts, re.MULTILINE))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_the_map_has_the_routes_and_the_partitions_of_its_moment(either):
    go_to(either, 5)
    assert {("far", "next"), ("next", "relay"), ("relay", "gw")} <= set(lines(either, "next hop"))
    assert not [name for name in traces(either, "map") if name and name.startswith("partition")]
    either.select_option("#routes-to", label="far")
    go_to(either, 5)
    assert {("gw", "relay"), ("relay", "next"), ("next", "far")} <= set(lines(either, "next hop"))
    go_to(either, None)
    assert sorted(names_at(either, traces(either, "map")["partition 2: 2 nodes"])) == ["far", "next"]
    assert "split" in traces(either, "lanes")


def test_next_collision_goes_on_after_a_zoom_and_marks_the_frame_that_caused_it(trouble, either):
    frames, seen = trouble.table("frames"), []
    either.evaluate("showNextCollision()")  # the radios may be anywhere
    for _ in range(3):
        expect(either.locator("#collision-words")).to_be_visible()
        words = either.locator("#collision-words").inner_text()
        seen.append(int(re.search(r"frame (\d+)", words)[1]))
        frame = frames.query(f"frame == {seen[-1]}").iloc[0]
        assert (frame.fate, frame.culprit in words) == ("collided", True)
        if frame.culprit_frame > 0:
            culprit = frames.query(f"frame == {frame.culprit_frame}").iloc[0]
            marked = traces(either, "radios")[f"frame {culprit.frame}, in its way"]
            assert marked["base"] == [pytest.approx(culprit.time_s - trouble.summary["warmup_s"])]
            assert either.evaluate("page.radios.lanes")[marked["y"][0]] == culprit.sender
        shown = either.evaluate("byId('radios').layout.xaxis.range")
        either.locator("#radios").hover(position={"x": 120, "y": 40})  # to the left of the collision
        either.mouse.wheel(0, -100)
        either.wait_for_function("old => byId('radios').layout.xaxis.range[1] < old[1]", arg=shown)
        either.click("#collision")
        expect(either.locator("#collision-words")).to_contain_text(re.compile(rf"s, frame (?!{seen[-1]} )"))
    assert seen == sorted(set(seen))


def test_the_tail_and_the_charge_agree_with_the_tables(trouble, offline):
    latencies_ms = trouble.table("deliveries").query("flow == 'readings'").latency_ms
    tail = traces(offline, "tail")["readings"]
    assert (tail["y"][0], tail["x"][-1]) == (100, pytest.approx(latencies_ms.max(), rel=1e-3))
    for time_ms, percent in zip(tail["x"], tail["y"], strict=True):
        assert (
            (latencies_ms > 1.001 * time_ms).mean()
            <= percent / 100
            <= 1.001 * (latencies_ms > time_ms / 1.05).mean()
        )
    sensors = {name: node for name, node in trouble.summary["nodes"].items() if name.startswith("sensor")}
    worst = max(sensors, key=lambda name: sensors[name]["radio_current_ua"])
    name, mean, _, most, then = rows(offline, "charge")[0]
    parts = sensors[worst]["charge_uc"]
    assert (name, mean) == (worst, f"{sensors[worst]['radio_current_ua']:,.4g}\xa0µA")
    ranked = sorted(parts, key=lambda part: -(parts[part] or 0))
    assert [words.split(",")[0] for words in (most, then)] == [part.replace("_", " ") for part in ranked[:2]]


def test_a_narrow_window_cuts_off_no_verdict_and_no_name_covers_another(offline):
    offline.set_viewport_size(NARROW)
    try:
        offline.wait_for_function("() => byId('radios').layout.width < 390")
        assert offline.evaluate("document.documentElement.scrollWidth") <= 390
        for selector in ("#status", "#failures", "#expectations td:last-child"):
            box = offline.locator(selector).first.bounding_box()
            assert box["x"] + box["width"] <= 390
        boxes = offline.eval_on_selector_all(
            "#map .annotation-text", "all => all.map(name => name.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) >= 6
        for one, other in combinations(boxes, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            assert min(across, min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])) <= 0
    finally:
        offline.set_viewport_size(WIDE)


def test_a_zoom_of_the_map_lasts_through_time_until_a_double_click(offline):
    def span_m():
        left_m, right_m = offline.evaluate("byId('map').layout.xaxis.range")
        return right_m - left_m

    offline.locator("#map").scroll_into_view_if_needed()
    offline.wait_for_function("() => byId('map').layout.width === byId('map').clientWidth")
    whole_m, box = span_m(), offline.locator("#map .nsewdrag").bounding_box()
    offline.mouse.move(box["x"] + 5, box["y"] + 30)
    offline.mouse.down()
    offline.mouse.move(box["x"] + 150, box["y"] + 80, steps=2)
    offline.mouse.up()
    offline.wait_for_function("() => mapView.zoom")
    go_to(offline, 20)
    assert span_m() < 0.6 * whole_m
    offline.mouse.dblclick(box["x"] + box["width"] - 5, box["y"] + 5, delay=20)
    offline.wait_for_function("() => !mapView.zoom")
    assert span_m() == pytest.approx(whole_m)


def test_no_time_is_negative_while_the_saved_rows_lag_the_start_of_measuring(trouble, served):
    digest = Digest(trouble.folder, load_stored_scenario(trouble.folder))
    digest.catch_up()
    state = digest.state(digest.origin_s - 3) | {
        "run": {"phase": "measuring", "is_paused": False, "now_s": -3}
    }
    final = served.evaluate("page.state")
    go_to(served, None)
    served.evaluate("state => show(state)", json.loads(json.dumps(state)))
    expect(served.locator("#status")).to_have_text("measuring · 0 s of 200 s")
    expect(served.locator("#map-note")).to_contain_text("at 0 s")
    served.evaluate("state => show(state)", final)


def test_a_report_says_that_it_holds_only_some_losses_and_shows_a_near_miss(
    trouble, browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(report, "_MOST_LOST_MESSAGES", 20)
    folder = shutil.copytree(trouble.folder, tmp_path / "out")
    summary = read_summary(folder)
    summary.expectations[0] = summary.expectations[0].model_copy(
        update={"value": 23.8033, "min": None, "max": 23.8}
    )
    report.write_report(folder, load_stored_scenario(folder), summary)
    for page in opened(browser, (folder / "report.html").as_uri()):
        expect(page.locator("#messages-note")).to_contain_text(
            f"holds 20 of the {len(trouble.table('losses'))}"
        )
        assert rows(page, "expectations")[0][1:] == ["23.8033", "at most 23.8", "failed"]


def test_a_folder_of_the_release_opens_and_says_what_it_lacks(browser):
    with serving("view", ROOT / "tests/formats/1") as (_, url):
        for page in opened(browser, url):
            expect(page.locator("#map-note")).to_contain_text("does not record routes")
            assert links(page) == {("gw", "leaf")}
            assert [row[0] for row in rows(page, "nodes")] == ["leaf", "gw"]
            expect(page.locator("#losses")).to_be_hidden()
