"""A long run's report is begun while it goes."""

from testbed.batch import run_scenario
from testbed.mesh import experiment
from testbed.scenario import scenario_from_mapping
from testbed.views.page import following, report
from testbed.views.page.digest import Digest

LOSSY = {
    "duration": "10min",
    "defaults": {"backend": "native"},
    "topology": {"line": 4, "spacing": 60},
    "flows": {"up": {"from": "n3", "to": "n0", "protocol": "udp", "traffic": {"every": "50ms"}}},
    "events": [{"at": "1min", "for": "1min", "frame_loss": {"between": ["n1", "n2"], "rate": "90%"}}],
}


def test_a_report_that_followed_its_run_is_the_one_made_afterwards(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "LOOK_EVERY_S", 0.01)
    monkeypatch.setattr(experiment, "_SAVE_EVERY_S", 0.02)
    looks, catch_up = [], Digest.catch_up
    monkeypatch.setattr(Digest, "catch_up", lambda own, but=None: (catch_up(own, but), looks.append(own)))
    scenario, out = scenario_from_mapping(LOSSY), tmp_path / "out"

    summary = run_scenario(scenario, out)

    assert summary.flows["up"].delivered < summary.flows["up"].sent
    assert len(looks) > 1
    assert len(set(looks)) == 1
    followed = (out / "report.html").read_bytes()
    report.write_report(out, scenario, summary)
    assert (out / "report.html").read_bytes() == followed
