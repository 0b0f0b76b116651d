"""One field defines a key."""

import json
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest
from scenario.scenario_files import PAIR, load, refusal, write

import testbed
from testbed.scenario.keys import Key, Keys, key, more_keys, values
from testbed.scenario.model import ProbeFirmware
from testbed.scenario.syntax.origins import Origin
from testbed.scenario.syntax.tree import from_python

LAST_NODE_KEY = '    air: Air | None = key("air", AIR'
NEW_KEY = '    nap_ns: int = key("nap", quantity(TIME, 0, 9 * SECOND), "How long it naps.", default=SECOND)\n'
USE = """
import json, pathlib
from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario, reference

scenario = load_scenario("s.yaml")
pathlib.Path("stored.yaml").write_text(dump_scenario(scenario))
try:
    load_scenario("s.yaml", overrides=["nodes.a.nap=10s"])
except InputError as error:
    print(json.dumps({
        "read": [node.nap_ns for node in scenario.nodes.values()],
        "stored": [node.nap_ns for node in load_scenario("stored.yaml").nodes.values()],
        "refusal": str(error),
        "schema": reference.json_schema()["$defs"]["Node"]["properties"]["nap"],
        "manual": [line for line in reference.markdown().splitlines() if "`nap`" in line],
    }))
"""


def test_one_new_line_gives_a_node_a_key():
    copy = Path(shutil.copytree(Path(testbed.__file__).parent, "testbed"))
    source = copy / "scenario" / "model" / "node.py"
    source.write_text(source.read_text().replace(LAST_NODE_KEY, NEW_KEY + LAST_NODE_KEY))
    write("s.yaml", PAIR + "groups: {g: {nodes: [b], nap: 20ms}}")
    found = json.loads(subprocess.run([sys.executable, "-c", USE], stdout=subprocess.PIPE, check=True).stdout)
    assert found["read"] == found["stored"] == [1_000_000_000, 20_000_000]
    assert found["refusal"].endswith("nodes.a.nap: 10s is out of range; it must be from 0s to 9s")
    assert (found["schema"]["description"], found["schema"]["default"]) == ("How long it naps.", "1s")
    assert found["manual"] == ["| `nap` | `1s` | 0s to 9s | How long it naps. |"]


def host_of(*added):
    class Host(Keys):
        kind = "host"

        own: int = key("own", values.integer(0, 9), "Its own.", default=1)
        others: Mapping[str, Any] = more_keys(lambda: added)

    return Host


def test_keys_from_elsewhere_are_read_and_written_with_the_others():
    keys = host_of(Key("wait", values.TIME, "A wait."), Key("unused", values.TIME, "Not written."))
    host = keys.read(from_python({"wait": "2 us"}, Origin("test", None, Path())))
    assert (host.others, host.write()) == ({"wait": 2_000}, {"own": 1, "wait": "2us"})


def test_a_key_from_elsewhere_cannot_replace_one():
    with pytest.raises(TypeError, match="two keys called 'own'"):
        host_of(Key("own", values.TIME, "A wait.")).defined_keys()


def test_several_mistakes_are_reported_at_once_each_with_its_line():
    lines = refusal(PAIR + "  c: {poll: 1}\n  d: {role: chief, channel: 5}\nseed: x").splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["s.yaml:5", "nodes.c.poll"],
        ["s.yaml:6", "nodes.d.role"],
        ["s.yaml:6", "nodes.d.channel"],
        ["s.yaml:7", "seed"],
    ]
    assert len(refusal(PAIR + "".join(f"  n{index}: {{poll: 1}}\n" for index in range(9))).splitlines()) == 5


def test_a_file_that_no_node_keeps_need_not_exist():
    text = PAIR + "defaults: {firmware: {image: unbuilt.elf, chip: cc2538}}"
    assert "there is no file" in refusal(text)
    assert load(text, "nodes.*.firmware=probe").nodes["a"].firmware == ProbeFirmware()
