"""The form that injects events: its kinds, their inputs, and the values that it offers."""

from collections.abc import Mapping, Sequence

from testbed.scenario.events.catalog import event_kinds
from testbed.scenario.model import Scenario
from testbed.scenario.model.event import Span
from testbed.scenario.model.event_views import Control, Reception

Offers = dict[str, dict[str, str | list[str]]]  # by kind and input: one value, or one for each node


def injectable(scenario: Scenario) -> dict[str, Control]:
    return {key: kind.control for key, kind in event_kinds(scenario.plugins).items() if kind.control}


def form_layout(scenario: Scenario) -> dict[str, object]:
    """For the template. Kinds share the inputs of one name."""
    kinds, controls = event_kinds(scenario.plugins), injectable(scenario)
    inputs: dict[str, list[str]] = {}
    for key, control in controls.items():
        for name in control.inputs:
            inputs.setdefault(name, []).append(key)
    return {
        "controls": controls,
        "inputs": inputs,
        "on_links": [key for key, control in controls.items() if control.aim == "links"],
        "lasting": [key for key in controls if kinds[key].span in (Span.LASTS, Span.TAKES)],
        "heights_m": [node.position_m[2] if node.position_m else 0 for node in scenario.nodes.values()],
    }


def offers(controls: Mapping[str, Control], receptions: Sequence[Reception]) -> Offers:
    return {
        key: {
            name: offered if isinstance(offered, str) else list(map(offered, receptions))
            for name, offered in control.inputs.items()
        }
        for key, control in controls.items()
    }
