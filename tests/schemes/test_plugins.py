"""How schemes are found, and what one that is broken or clashes does to the rest."""

import re
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support.runs import ROOT
from support.workloads import served

from testbed import cli
from testbed.errors import InputError, SetupError
from testbed.scenario import scenario_from_mapping
from testbed.scenario.load import with_flow
from testbed.scenario.reference import json_schema
from testbed.toolchain.cache import files_below

EXAMPLE = ROOT / "examples" / "groupkey" / "groupkey"
GROUPKEY = f"""{(EXAMPLE / "__init__.py").read_text()}
class Plugin(GroupKey):
    firmware = Path({str(EXAMPLE / "firmware")!r})
"""
GROUPS = {"groups": {"staff": ["alice"]}}
FLOW = {"from": "a", "to": "server", "protocol": "coap"}
SEALED = FLOW | {"groupkey": {"group": "staff"}}


def load(**keys):
    nodes = {"gw": {"role": "border-router", "position": [0, 0]}, "a": {"position": [5, 0]}}
    return scenario_from_mapping({"duration": "10s", "nodes": nodes} | keys)


def test_only_its_own_folders_name_jedi():
    own = (ROOT / "testbed" / "schemes" / "jedi", ROOT / "nodes" / "schemes" / "jedi")
    naming = {
        str(path.relative_to(ROOT))
        for folder in ("testbed", "nodes", "emulators")
        for path in files_below(ROOT / folder)
        if not any(map(path.is_relative_to, own))
        and b"jedi" in (path.name.encode() + path.read_bytes()).lower()
    }
    assert naming == {"testbed/jedi.py", "nodes/jedi/CMakeLists.txt"}  # the two names that the manual gives


def test_a_scenario_without_a_plugin_does_not_look_for_one():
    script = f"""
import sys
from testbed import plugins
from testbed.scenario import dump_scenario, load_scenario
dump_scenario(load_scenario({str(ROOT / "scenarios" / "relay-fails.yaml")!r}))
print(plugins._installed.cache_info().misses, [name for name in sys.modules if "schemes." in name])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0 []\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import a_library_that_is_missing", "No module named 'a_library_that_is_missing'"),
        ("Plugin = 3", "Plugin is no subclass of Scheme"),
        ("from testbed.schemes import Scheme\nclass Plugin(Scheme): pass", "abstract"),
        (f"{GROUPKEY}\ndel GroupKey.settings", "no attribute 'settings'"),
    ],
    ids=["import", "type", "methods", "attributes"],
)
def test_a_broken_scheme_is_named_with_its_package_only_where_it_is_used(install, source, cause):
    package = install(source, "shaky")
    with pytest.raises(SetupError, match=f"the scheme shaky of the package {package} is broken: .*{cause}"):
        load(shaky={})
    assert load(jedi={"grants": [{"to": "b", "uri": "x"}]}, events=[{"at": "1s", "revoke": "b"}]).events


def test_the_help_lists_the_commands_beside_a_broken_one(install):
    package = install("raise RuntimeError('unfinished')", "shaky")
    listed = CliRunner().invoke(cli.testbed, ["--help"]).output
    assert re.search(r"jedi +Manage JEDI keys", listed)
    assert re.search(r"shaky +Its package is broken", listed)
    assert "plain" not in listed
    assert package in str(CliRunner().invoke(cli.testbed, ["shaky", "setup", "--out", "x"]).exception)


def test_two_packages_cannot_share_a_name(install):
    package = install(GROUPKEY, "jedi")
    with pytest.raises(SetupError, match=f"mesh-testbed .* and {package} each have a scheme jedi"):
        load(jedi={})
    assert not load().schemes


def test_a_scheme_cannot_take_a_key_of_the_scenario(install):
    package = install(GROUPKEY, "seed")
    assert load(seed=7).seed == 7
    with pytest.raises(SetupError, match=f"{package} needs another name"):
        json_schema()


def test_a_scheme_cannot_take_the_key_of_an_event(install):
    source = (
        f"{GROUPKEY}\nfrom testbed.scenario.events.kinds.reset import Reset\nPlugin.event_kinds = (Reset,)"
    )
    package = install(source, "groupkey")
    with pytest.raises(SetupError, match=f"{package} adds the event key 'reset'"):
        load(groupkey=GROUPS, events=[{"at": "1s", "reset": "a"}])


@pytest.mark.parametrize("body", ["kind = 'rekey'", "meaning = 'New keys.'"])
def test_an_event_without_its_key_or_its_meaning_is_laid_at_its_package(install, body):
    event = f"from testbed.scenario.events.kind import EventKind\nclass Rekey(EventKind): {body}"
    package = install(f"{GROUPKEY}\n{event}\nPlugin.event_kinds = (Rekey,)", "groupkey")
    with pytest.raises(SetupError, match=f"{package} is broken: the event Rekey needs"):
        load(groupkey=GROUPS, events=[{"at": "1s", "reset": "a"}])


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"groupkey": {"grups": {}}}, "unknown groups key 'grups'"),
        ({"grupkey": GROUPS}, "groupkey"),
        ({"flows": {"f": SEALED}}, "groupkey.groups: is required"),
        ({"groupkey": {"groups": {}}, "flows": {"f": SEALED}}, "flows.f.groupkey: there is no group 'staff'"),
        ({"groupkey": GROUPS, "flows": {"f": SEALED | {"jedi": {"uri": "x"}}}}, "at most one scheme"),
        ({"groupkey": GROUPS, "flows": {"f": SEALED | {"traffic": {"size": "433B"}}}}, "at most 432B"),
        ({"groupkey": GROUPS, "flows": {"f": SEALED, "g": FLOW | {"jedi": {"uri": "x"}}}}, "2 sealed flows"),
        (
            {
                "groupkey": GROUPS,
                "flows": {"f": SEALED},
                "expect": {"flows.f.readers.eve.refused": {"max": 0}},
            },
            "eve",
        ),
    ],
)
def test_bad_input_is_refused(install, keys, cause):
    install(GROUPKEY, "groupkey")
    with pytest.raises(InputError, match=cause):
        load(**keys)


def test_a_flow_can_be_added_only_with_a_scheme_that_the_firmware_has(install):
    install(GROUPKEY, "groupkey")
    assert with_flow(load(groupkey=GROUPS), "f", SEALED, 0).flows["f"].scheme == "groupkey"
    assert list(with_flow(load(), "f", FLOW | {"jedi": {"uri": "x"}}, 0).schemes) == ["jedi"]
    with pytest.raises(InputError, match="Start the mesh with a section `groupkey`"):
        with_flow(load(), "f", SEALED, 0)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("GroupAuthority.sensor_keys = lambda *_: [bytes(5000)]", "2.0 has 5002 bytes of keys for n2"),
        ("GroupReaders.take = lambda *_: 1 / 0", "2.0 is broken: ZeroDivisionError"),
        ("_TAG_BYTES = 4", "refused LoadKeys"),
    ],
    ids=["keys", "readers", "overhead"],
)
def test_a_scheme_that_fails_in_a_run_ends_it_with_the_cause(install, tmp_path, change, cause):
    install(f"{GROUPKEY}\n{change}", "groupkey")
    with pytest.raises(AssertionError, match=cause):
        served(tmp_path, "3s", {"f": SEALED | {"from": "n2"}}, groupkey=GROUPS)
