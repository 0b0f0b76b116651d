"""A long flow's latencies leave the memory, and its percentiles stay exact."""

import tracemalloc

import numpy as np
import pytest

from testbed.mesh.flows.latencies import Latencies, joined_ms, percentiles_ms
from testbed.results.spool import Spool

PERCENTS = [0, 25, 50, 75, 95, 99, 100]
DRAWS = {
    "spread": lambda random, count: random.lognormal(3, 2, count),
    "alike": lambda random, count: random.choice([0, 7.5, 7.500001, 9], count),
}


def filled(values_ms, spool):
    latencies = Latencies(spool)
    for value_ms in values_ms.tolist():
        latencies.add(value_ms)
    return latencies


@pytest.mark.parametrize("counts", [(1,), (4096, 0, 5), (140_001, 0, 9_000)], ids=str)
@pytest.mark.parametrize("draw", DRAWS)
def test_percentiles_are_numpys_to_the_last_digit(tmp_path, counts, draw):
    spool, random = Spool(tmp_path), np.random.default_rng(1)
    drawn_ms = [DRAWS[draw](random, count) for count in counts]
    pooled = [filled(values_ms, spool) for values_ms in drawn_ms]
    assert joined_ms(pooled).tolist() == np.concatenate(drawn_ms).tolist()
    assert percentiles_ms(pooled, PERCENTS) == np.percentile(np.concatenate(drawn_ms), PERCENTS).tolist()


def test_only_the_latest_are_held_and_a_preview_changes_nothing(tmp_path):
    tracemalloc.start()
    latencies = filled(np.arange(25 * 4096 - 1.0), Spool(tmp_path))
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < len(latencies)
    preview = latencies.for_preview()
    preview.add(1e9)
    assert percentiles_ms([preview], [100]) == [1e9]
    assert percentiles_ms([latencies], [100]) == [len(latencies) - 1]
