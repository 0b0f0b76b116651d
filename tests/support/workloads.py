"""A border router n0, a router n1 and a sleepy node n2 in a line, with the server behind them."""

from support.runs import ROOT, Run

from testbed.batch import run_scenario
from testbed.scenario import load_scenario, scenario_from_mapping


def finished(scenario, folder):
    summary = run_scenario(scenario, folder / "out")
    assert summary.is_complete, summary.error
    return Run(folder / "out", 0, "", "")


def served(folder, duration, flows, sleepy=(), **keys):
    keys["defaults"] = {"backend": "native"} | keys.get("defaults", {})
    nodes = {"n0": {"role": "border-router"}, "n2": {"role": "sleepy", **dict(sleepy)}}
    scenario = {
        "duration": duration,
        "topology": ROOT / "topologies" / "line-3.yaml",
        "nodes": nodes,
        "flows": flows,
    }
    return finished(scenario_from_mapping(scenario | keys), folder)


def example(folder, name, *overrides, backend="native"):
    return finished(
        load_scenario(ROOT / "scenarios" / f"{name}.yaml", overrides=overrides, backend=backend), folder
    )
