"""An open page takes no more memory in a long run, and does not hold the run up."""

import tracemalloc
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from testbed.batch import measure, run_scenario
from testbed.results.columns import EVENTS, FRAMES, ROUTES
from testbed.scenario import scenario_from_mapping
from testbed.views.live.steering import Steering
from testbed.views.page import digest as digest_module
from testbed.views.page import links
from testbed.views.page.digest import Digest

HOURS_IN_A_PART = 4
PART_S = HOURS_IN_A_PART * 3_600
LINE = {"topology": {"line": 3, "spacing": 20}, "defaults": {"backend": "native"}}


def write_part(folder, layout, index, **columns):
    count = len(columns["time_s"])
    rows = {field.name: pa.nulls(count, field.type) for field in layout.schema}
    rows |= {name: np.resize(values, count) for name, values in columns.items()}
    (table := folder / "tables" / layout.file_name).mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(rows, layout.schema), table / f"{index + 1:08}.parquet")


def write_restless_hours(folder, index):
    """A frame every 10 s, and each minute a node that founds a partition or comes back."""
    times_s = index * PART_S + np.arange(0.0, PART_S, 10)
    ends = {"sender": ["n0", "n2"], "receiver": ["n1"], "fate": ["delivered", "delivered", "collided"]}
    write_part(folder, FRAMES, index, time_s=times_s, frame=times_s.astype(int), **ends)
    roles = {"node": ["n0", "n1", "n1"], "role": ["leader", "leader", "child"], "partition": [1, 2, 1]}
    write_part(folder, ROUTES, index, time_s=times_s[::6], **roles)
    events = ["role" if time_s else "measuring_starts" for time_s in times_s[::6]]
    write_part(
        folder, EVENTS, index, time_s=times_s[::6], event=events, node=roles["node"], detail=roles["role"]
    )


def test_a_restless_week_is_held_in_bounded_memory_and_its_past_is_still_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(digest_module, "_CHANGES_HELD", 100)
    monkeypatch.setattr(links, "_MOST_ROWS", 5_000)
    scenario = scenario_from_mapping({**LINE, "duration": "168h"})
    live, whole, held_bytes = Digest(tmp_path, scenario), Digest(tmp_path, scenario), []
    parts = range(168 // HOURS_IN_A_PART)
    for index in parts:
        if index in (6, parts[-1]):
            tracemalloc.start()
            held_bytes.append(tracemalloc.get_traced_memory()[0])
        write_restless_hours(tmp_path, index)
        live.catch_up()
        live.let_go_before((index + 1) * PART_S - 60)
    tracemalloc.stop()
    splits = 2 * 168 * 20  # the page draws each of them
    assert held_bytes[1] - held_bytes[0] < 40 * splits + 150_000
    whole.catch_up()
    assert live.state(168 * 3_600) == whole.state(168 * 3_600)
    assert all(live.map_at(time_s) == whole.map_at(time_s) for time_s in (270, 300_030))
    assert live.map_at(270)["leaders"] == [0, 1]


def watch(stops, steering, mesh):
    loop = mesh.experiment.loop
    loop.on_stop.append(lambda: stops.update([mesh.experiment.progress.phase]))
    if steering:
        loop.on_pass.append(steering.save_rows)  # a page that never rests
        steering.on_start(mesh)


@pytest.mark.parametrize(("pace", "most_stops"), [(None, 5), (50_000, 20)])
def test_a_watched_hour_stops_hardly_more_often_than_one_alone(tmp_path, pace, most_stops):
    scenario = scenario_from_mapping({**LINE, "duration": "1h"})
    alone, watched, steering = Counter(), Counter(), Steering(scenario, pace)
    run_scenario(scenario, tmp_path / "a", on_start=partial(watch, alone, None), drive=measure)
    run_scenario(scenario, tmp_path / "b", on_start=partial(watch, watched, steering), drive=steering.drive)
    assert steering.saved_s > 0
    assert watched["measuring"] <= alone["measuring"] + most_stops < 360
    assert (tmp_path / "a/capture.pcap").read_bytes() == (tmp_path / "b/capture.pcap").read_bytes()
