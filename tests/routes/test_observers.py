"""Recording takes none of a node's time or charge."""

import pandas as pd
import pytest
from support.runs import write_scenario

from testbed.batch import run_scenario
from testbed.mesh.control import Options
from testbed.scenario import load_scenario
from testbed.simulation.simulation import Stepping

SCENARIO = """
duration: 4s
warmup: 20s
drain: 1s
defaults: {{backend: {backend}}}
nodes:
  a: {{position: [0, 0]}}
  b: {{position: [40, 0], role: end-device}}
  c: {{position: [-40, 0], role: sleepy, poll: 300ms}}
flows:
  pings: {{from: c, to: b, protocol: ping, traffic: {{every: 500ms, size: 200B}}}}
events: [{{at: 2s, reset: b}}]
"""


@pytest.mark.parametrize("backend", ["native", "renode"])
def test_a_run_is_the_same_without_its_observers(tmp_path, backend):
    scenario = load_scenario(write_scenario(tmp_path, SCENARIO.format(backend=backend)))
    on, off = (
        run_scenario(scenario, tmp_path / str(traces), Options(stepping=Stepping(traces=traces)))
        for traces in (True, False)
    )
    assert on.flows["pings"].delivered > 0
    assert (tmp_path / "True/capture.pcap").read_bytes() == (tmp_path / "False/capture.pcap").read_bytes()
    for name, node in on.nodes.items():
        other = off.nodes[name]
        assert (node.cpu_duty_cycle, node.peak_ram_bytes) == (other.cpu_duty_cycle, other.peak_ram_bytes)
        assert (node.current_ua or 0) == pytest.approx(other.current_ua or 0, rel=1e-12)  # summed by parts
    assert (on.nodes["c"].current_ua is None) == (backend == "native")
    assert (on.mesh.most_partitions, off.mesh.most_partitions) == (1, None)
    assert pd.read_parquet(tmp_path / "False/tables/routes.parquet").empty
    assert not on.harmless_registers
