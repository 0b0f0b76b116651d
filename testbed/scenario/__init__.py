"""Reads a scenario file into a validated, fully resolved model."""

from testbed.scenario.dump import dump_scenario
from testbed.scenario.events.resolving import with_event
from testbed.scenario.expectations import evaluate_expectations
from testbed.scenario.load import load_scenario, scenario_from_mapping, with_flow
from testbed.scenario.model import Scenario

__all__ = [
    "Scenario",
    "dump_scenario",
    "evaluate_expectations",
    "load_scenario",
    "scenario_from_mapping",
    "with_event",
    "with_flow",
]
