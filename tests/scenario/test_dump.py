import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from scenario.scenario_files import PAIR, SAMPLE, load, write

from testbed.scenario import dump_scenario, load_scenario

MANUAL = Path(__file__).parents[2] / "docs" / "scenario.md"


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE.read_text(),
        PAIR
        + "warmup: 0s\ndrain: 1500ns\nclock: 2030-02-03\ndefaults: {sensitivity: -97.3dBm, neighbours: []}",
        "duration: 1s\nnodes: {007: , 'null': , '-': }\nlinks: [{between: [007, 'null'], path_loss: 1dB}]",
        "duration: 1s\nnodes: {a: }\nlinks: []",
        "duration: 1d\ntopology: [{random: 9, area: [9, 9], group: g}, {star: 4, radius: 1, prefix: s}]",
    ],
    ids=["sample", "odd values", "odd names", "no links", "generated"],
)
def test_loads_back_equal_and_in_order(text: str) -> None:
    scenario = load(text)
    again = load(dump_scenario(scenario))
    assert again == scenario
    assert (list(again.nodes), list(again.flows)) == (list(scenario.nodes), list(scenario.flows))


def test_stands_alone_in_another_folder() -> None:
    write("sub/app.elf", "")
    topology = write("sub/t.yaml", "nodes: {a: {firmware: {image: app.elf, chip: nrf52840}}}")
    scenario = load(PAIR + "topology: sub/t.yaml\nwarmup: 1s\ndefaults: {firmware: {openthread: sub}}")
    topology.unlink()
    assert load_scenario(write("out/scenario.yaml", dump_scenario(scenario))) == scenario


def test_defaults_are_written_out() -> None:
    document = YAML(typ="safe").load(dump_scenario(load(PAIR)))
    assert (document["warmup"], document["drain"], document["seed"]) == ("auto", "1min", 1)
    assert document["defaults"]["retry_delay"] == "40ms"
    assert document["propagation"]["reference_loss"] == "40dB"


def test_the_manuals_example_loads() -> None:
    examples = re.findall(r"```yaml\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    scenario = load(examples[0] + next(text for text in examples if text.startswith("events:")))
    assert (list(scenario.flows), len(scenario.events)) == (["upload", "pings"], 7)
