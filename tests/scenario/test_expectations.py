import pytest
from scenario.scenario_files import SAMPLE, refusal

from testbed.scenario import evaluate_expectations, load_scenario
from testbed.summary.run import Summary


def evaluate(scenario, flows):
    summary = Summary.model_validate({"format": 1, "status": "completed", "seed": 1, "flows": flows})
    return [expectation.as_dict() for expectation in evaluate_expectations(scenario, summary)]


@pytest.mark.parametrize(
    ("value", "passed"), [(19.9, False), (20, True), (90, True), (90.1, False), (None, False)]
)
def test_bounds_are_inclusive(value: float | None, passed: bool) -> None:
    results = evaluate(load_scenario(SAMPLE), {"upload": {"goodput_kbps": value}})
    assert results[0] == {
        "key": "flows.upload.goodput_kbps",
        "value": value,
        "min": 20,
        "max": 90,
        "passed": passed,
        "cause": None,
    }


def test_a_member_that_the_summary_lacks_fails() -> None:
    results = evaluate(load_scenario(SAMPLE), {"pings": {"members": {"c": {"reliability": 0.99}}}})[1:]
    assert [(result["key"], result["value"], result["passed"]) for result in results] == [
        ("flows.pings.members.c.reliability", 0.99, True),
        ("flows.pings.members.d.reliability", None, False),
    ]


def test_star_skips_flows_without_members() -> None:
    scenario = load_scenario(SAMPLE, overrides=["expect={flows.*.members.c.latency_ms.p95: {max: 0}}"])
    results = evaluate(scenario, {"pings": {"members": {"c": {"latency_ms": None}}}})
    assert [(result["key"], result["passed"]) for result in results] == [
        ("flows.pings.members.c.latency_ms.p95", False)
    ]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("flows.uplod.sent: {min: 1}", "did you mean 'upload'?"),
        ("flows.upload.goodput: {min: 1}", "did you mean 'goodput_kbps'?"),
        ("flows.*.members.*.reliabilty: {min: 1}", "did you mean 'reliability'?"),
        ("flows.pings.members.b.sent: {min: 1}", "unknown member 'b'"),
        ("flows.upload.members.b.sent: {min: 1}", "is a group"),
        ("flows.pings.latency_ms: {max: 1}", "latency_ms.median"),
        ("flows.pings.sent.median: {max: 1}", "is a number"),
        ("flows.pings.readers.alice.refused: {max: 1}", "unknown figure 'readers'"),
        ("nodes.gww.joined_s: {max: 1}", "did you mean 'gw'?"),
        ("wall_s: {max: 5s}", "no unit"),
        ("wall_s: {max: 5%}", "not a share"),
        ("wall_s: {min: 2, max: 1}", "above max"),
        ("wall_s: 5", "{min: 0.99}"),
        ("wall_s: {}", "needs `min`"),
    ],
)
def test_checked_at_load(entry: str, cause: str) -> None:
    message = refusal(f"{SAMPLE.read_text()}  {entry}")
    assert message.startswith("s.yaml:48: expect.")
    assert cause in message
