import pytest
from scenario.scenario_files import PAIR, load, refusal

from testbed.basics import MILLISECOND
from testbed.scenario import dump_scenario
from testbed.scenario.model import Periodic, ProbeFirmware
from testbed.wire.console import MAX_PROBE_FLOWS

PROBES = (
    PAIR + "defaults: {firmware: probe}\nflow_defaults: {from: a, to: b, protocol: frames}\nflows:\n  f:\n"
)


def test_frames_have_defaults_of_their_own() -> None:
    scenario = load(PROBES)
    assert scenario.nodes["a"].firmware == ProbeFirmware()
    assert scenario.flows["f"].traffic == Periodic(20 * MILLISECOND, 127)
    assert load(dump_scenario(scenario)) == scenario


def test_frames_may_follow_as_closely_as_the_radio_allows() -> None:
    assert load(PROBES, "flows.f.traffic.every=4456us").flows["f"].traffic == Periodic(4_456_000, 127)


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("nodes.b.firmware=openthread", "'b' needs `firmware: probe`"),
        ("flows.f.protocol=ping", "'a' is a probe"),
        ("flows.f.traffic=bulk", "cannot be bulk"),
        ("flows.f.traffic.size=128B", "to 127B"),
        ("flows.f.traffic.size=4B", "whole PSDU"),
        ("flows.f.traffic.every=4455us", "at least 4456us"),
        ("flows.f.traffic.jitter=16ms", "at least 4456us"),
    ],
)
def test_refusals(override: str, cause: str) -> None:
    assert cause in refusal(PROBES, override)


def test_limit_on_flows_from_one_probe() -> None:
    assert "flows of frames" in refusal(PROBES + "".join(f"  f{n}:\n" for n in range(MAX_PROBE_FLOWS)))
