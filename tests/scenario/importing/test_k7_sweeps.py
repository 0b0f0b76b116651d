"""Which rows of a K7 trace hold from the start, and when a link that has no row is dead."""

import random
from datetime import datetime, timedelta
from itertools import permutations

import pytest
from scenario.scenario_files import FILES, write

from testbed.basics import ALL_CHANNELS, SECOND
from testbed.scenario.traces.k7 import read_k7

LINKS = ["ab", "ac", "ba", "bc", "ca", "cb"]


def row(time_s, link, channel=26, quality="-70,1,100"):
    return f"{datetime(2020, 1, 1) + timedelta(seconds=time_s)},{link[0]},{link[1]},{channel},{quality}"


def sweep(start_s, without=(), **cells):
    """A sender's turn takes 10 s."""
    return [row(start_s + 10 * "abc".index(link[0]), link, **cells) for link in LINKS if link not in without]


def states(rows, header="{}"):
    path = write("t.k7", "\n".join([header, "datetime,src,dst,channel,mean_rssi,pdr,tx_count", *rows, ""]))
    names = {name for line in rows for name in line.split(",")[1:3]}
    return [
        (s.time_ns / SECOND, s.source + s.target, s.channel, s.pdr) for s in read_k7(path, names).itertuples()
    ]


def deaths(rows, header="{}"):
    return [(time_s, link) for time_s, link, _, pdr in states(rows, header) if pdr == 0]


def first_links(rows):
    return [link for time_s, link, *_ in states(rows) if time_s == 0]


@pytest.mark.parametrize("starts_s", [(0, 30, 60), (0, 100, 200), (0, 1000, 1100), (0, 100, 5000)])
@pytest.mark.parametrize("missing", [["ab"], ["cb"], ["ab", "ac"], ["ba", "bc"], ["ca", "cb"]])
def test_a_missing_link_is_dead_from_its_turn(starts_s, missing):
    first, second, third = starts_s
    found = deaths(sweep(first) + sweep(second, without=missing) + sweep(third))
    assert found == [(second + 10 * "abc".index(link[0]), link) for link in missing]


def test_most_links_may_die_at_once():
    rows = sweep(0) + sweep(30) + sweep(60, without=LINKS[1:]) + sweep(90)
    assert [link for _, link in deaths(rows)] == LINKS[1:]


@pytest.mark.parametrize("node", "abc")
@pytest.mark.parametrize("returns", [False, True])
def test_a_node_that_falls_silent_takes_all_its_links_though_they_are_most(node, returns):
    its = [link for link in LINKS if node in link]
    rows = sweep(0) + sweep(30, its, quality="-71.5,0.97,100") + sweep(60, () if returns else its)
    assert deaths(rows) == [(30 + 10 * "abc".index(link[0]), link) for link in its]


@pytest.mark.parametrize(
    "qualities",
    [
        ["-90,0.5,100", "-95,0.2,100"],
        [f"{-70 - db},1,100" for db in range(1, 12)],
        ["-70,0,100", "-70,1,100"] * 3,
    ],
)
def test_changes_to_both_ways_of_a_link_leave_the_others(qualities):
    changes = [row(30 * n, link, 26, q) for n, q in enumerate(qualities, 1) for link in ("ab", "ba")]
    assert not [link for _, link in deaths(sweep(0) + changes) if "c" in link]


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (sweep(0) + sweep(30)[:4], "{}"),
        (sweep(0) + sweep(30) + sweep(9000) + sweep(9030), "{}"),
        (sweep(0) + sweep(30) + sweep(60, channel=11) + sweep(90, channel=11), "{}"),
        (sweep(0) + [row(time_s, "ab") for time_s in range(30, 900, 30)], "{}"),
        (sweep(0) + sweep(30) + sweep(31) + sweep(60), "{}"),
        (sweep(0) + sweep(30, without=["ab"]), '{"interframe_duration": "null"}'),
        ([f"{line}{n}" for n, line in enumerate(sweep(0) + sweep(30, without=["ab"]))], "{}"),
    ],
    ids=["ends in mid-sweep", "pause", "other channel", "changes", "repeats", "reports", "traffic"],
)
def test_a_link_that_was_not_measured_lives(rows, header):
    assert deaths(rows, header) == []


@pytest.mark.parametrize("seed", range(5))
def test_deaths_in_a_random_campaign_are_those_that_happened(seed):
    """Rows are stamped up to 3 s into their turn, sweeps are apart at random, and the file is shuffled."""
    draw = random.Random(seed)
    rows, expected, alive, start_s = [], [], set(), 0
    for _ in range(8):
        for link in map("".join, permutations("abcdef", 2)):
            turn_s = start_s + 20 * "abcdef".index(link[0])
            if draw.random() < 0.85:
                rows.append(row(turn_s + draw.randint(0, 3) * (turn_s > 0), link))
                alive.add(link)
            elif link in alive:
                expected.append((link, turn_s))
                alive.remove(link)
        start_s += draw.choice([120, 120, 150, 2000])
    rows += [row(start_s + 20 * "abcdef".index(link[0]), link) for link in sorted(alive)]
    draw.shuffle(rows)
    found = sorted((link, time_s) for time_s, link in deaths(rows))
    assert found == [(link, pytest.approx(turn_s, abs=10)) for link, turn_s in sorted(expected)]


@pytest.mark.parametrize("repeat", [row(0, "ab"), row(1, "ab"), row(10, "ba"), row(0, "ab", channel="")])
def test_a_repeated_row_does_not_end_the_first_sweep(repeat):
    rows = [row(0, "ab"), row(10, "ba"), row(30, "bc"), row(60, "cb"), repeat]
    assert set(first_links(rows)) == {"ab", "ba", "bc", "cb"}


def test_a_link_that_appears_in_the_second_sweep_is_not_there_before():
    assert first_links(sweep(0, without=["bc"]) + sweep(30)) == ["ab", "ac", "ba", "ca", "cb"]


def test_each_channel_has_its_own_first_sweep():
    assert len(first_links(sweep(0) + sweep(30) + sweep(60, channel=11))) == 2 * len(LINKS)


@pytest.mark.parametrize("placeholder", [",0.0,", ",,", ",0,0", "nan,0,nan"])
def test_a_placeholder_changes_nothing(placeholder):
    rows = sweep(0) + sweep(30)
    measured = states(rows)
    assert (
        states(rows + sweep(0, quality=placeholder) + sweep(5, channel="", quality=placeholder)) == measured
    )


def test_a_measured_ratio_of_nought_is_dead():
    assert deaths([row(0, "ab"), row(20, "ab", quality=",0,100")]) == [(20, "ab")]


def test_rows_for_one_channel_and_for_all_take_turns():
    rows = [row(0, "ab", ""), row(20, "ab", 26, "-80,0.5,100"), row(40, "ab", "", "-90,0.25,100")]
    assert states(rows) == [
        (0, "ab", ALL_CHANNELS, 1),
        (20, "ab", 26, 0.5),
        (40, "ab", ALL_CHANNELS, 0.25),
        (40, "ab", 26, 0.25),
    ]


def test_a_survey_of_the_first_release():
    """It has no `txpower`, and no rows for b in its second round, when b was off."""
    found = read_k7(FILES / "released-survey.k7", ["a", "b"])
    assert found[["time_ns", "source", "pdr"]].to_numpy().tolist() == [[0, "a", 1], [0, "b", 1]]
