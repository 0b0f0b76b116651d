"""The JSON Schema agrees with the loader, and the reference page with the keys."""

import copy
import re
from functools import reduce
from operator import getitem

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML
from scenario.scenario_files import PAIR, SAMPLE, load, refusal
from support.runs import ROOT

from testbed.errors import InputError
from testbed.scenario import dump_scenario, load_scenario, reference, scenario_from_mapping

SCHEMA = reference.json_schema()
EXAMPLES = [*sorted(ROOT.glob("scenarios/**/*.yaml")), SAMPLE]
CHIP = "{base: cc2538, ram: 16KiB, memories: [{at: 0x60000000, size: 4KiB}], registers: [{at: 4, reads: 1}]}"


def parse(text):
    return YAML(typ="safe", pure=True).load(text)


def complaints(document):
    """The keys at the top below which the schema finds a mistake; "" for the top itself."""
    return {next(iter(error.path), "") for error in Draft202012Validator(SCHEMA).iter_errors(document)}


def test_the_reference_page_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text() == reference.markdown(), "run `make reference`"


def test_the_reference_page_has_whole_sentences_and_no_broken_link():
    page = reference.markdown()
    meanings = re.findall(r"^\| `.* \| (.*) \|$", page, re.MULTILINE)
    assert len(meanings) > 100
    assert [meaning for meaning in meanings if not re.fullmatch(r"[A-Z`].*\.", meaning)] == []
    headings = {title.lower().replace(" ", "-") for title in re.findall(r"^## (.*)", page, re.MULTILINE)}
    assert set(re.findall(r"\]\(#(.*?)\)", page)) == headings - {"scenario"}


def test_the_schema_is_one():
    Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_the_schema_takes_the_examples(example):
    assert complaints(parse(example.read_text())) == set()


@pytest.mark.parametrize(
    "line",
    [
        "flows:\nevents:\nlinks:\ndrain: null",
        "warmup: auto\ndefaults: {fast_poll: off, aqm: no, position: [3 m, 0], firmware: probe}",
        "defaults: {fast_poll: false, cca: , eui64: null}",
        "topology: [{line: 2, spacing: 5, group: g}, {grid: [1, 2], spacing: 5, prefix: r}]\ngroups: {g: }",
        "flow_defaults: {from: a, to: b}\nflows: {7: {protocol: tcp, traffic: bulk}}",
        "expect: {nodes.a.radio_duty_cycle: {min: 0.1, max: 99%}}",
        f"warmup: 1s\ndefaults: {{firmware: {{image: s.yaml, chip: {CHIP}}}}}",
    ],
)
def test_the_schema_takes_what_the_loader_takes_and_what_it_stores(line):
    stored = dump_scenario(load(PAIR + line))
    assert complaints(parse(PAIR + line)) == complaints(parse(stored)) == set()


@pytest.mark.parametrize(
    "line",
    [
        "join: backwards",
        "open_end: perhaps",
        "seed: 1.5",
        "drain: 10",
        "warmup: 10",
        "defaults: {role: chief}",
        "defaults: {channel: 10}",
        "defaults: {channel: 27}",
        "defaults: {position: [1]}",
        "defaults: {position: [1, 2, 3, 4]}",
        "defaults: {position: [east, 2]}",
        "defaults: {firmware: zephyr}",
        "defaults: {firmware: {image: s.yaml, chip: z80}}",
        "defaults: {firmware: {image: s.yaml, chip: {ram: 16KiB}}}",
        "groups: {a b: {nodes: [a]}}",
        "links: [{between: [a, b]}]",
        "links: {between: [a, b], path_loss: 70dB}",
        "flows: {f: {from: a, to: b, protocol: smtp}}",
        "flows: {f: {from: a, to: b, protocol: udp, traffic: lots}}",
        "topology: {line: 0, spacing: 1}",
        "topology: {line: 3}",
        "topology: {ring: 3}",
        "expect: {seed: {min: high}}",
    ],
)
def test_the_schema_and_the_loader_refuse_the_same_mistake(line):
    assert refusal(PAIR + line).startswith("s.yaml:5: ")
    assert complaints(parse(PAIR + line)) == {line.partition(":")[0]}


def test_the_schema_needs_a_duration():
    assert complaints({"nodes": {"a": None}}) == {""}


def spoil(value, path=()):
    """For each place in a document, values that no key of that type takes."""
    if isinstance(value, dict):
        yield path, value | {"no such key": 1}
        yield path, [[1]]
    elif isinstance(value, list):
        yield path, {"no such key": 1}
    else:
        yield path, [[1]]
        if isinstance(value, int | float) and path[0] != "expect":  # a bound may be any number
            yield path, 10**30
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, part in parts:
        yield from spoil(part, (*path, name))


def test_the_schema_and_the_loader_refuse_a_wrong_key_type_or_range_anywhere():
    """A stored scenario spells out every key that has a default."""
    good = parse(dump_scenario(load_scenario(SAMPLE)))
    assert complaints(good) == set()
    missed = []
    for path, wrong in spoil(good):
        holder = [copy.deepcopy(good)]
        *above, last = (0, *path)
        reduce(getitem, above, holder)[last] = wrong
        # The schema checks each key at the top by itself, so the others need not be checked again.
        part = {"duration": "1s", path[0]: holder[0][path[0]]} if path else holder[0]
        if not complaints(part):
            missed.append((path, wrong))
        if isinstance(holder[0], dict):
            with pytest.raises(InputError):
                scenario_from_mapping(holder[0])
    assert missed == []
