"""The summary's models: what they keep of a stored summary, what plug-ins add, and what follows from them."""

import json
from typing import Annotated

import pytest
from support.runs import ROOT

import testbed
from testbed.results import reference
from testbed.scenario.figures import Level, summary_figures
from testbed.scenario.load import load_stored_scenario
from testbed.summary.flows import FlowFigures, MemberFigures
from testbed.summary.run import Summary, measure_of
from testbed.summary.section import ByName, Measure, Note, Section, Share

FORMATS = ROOT / "tests" / "formats"
STORED = sorted(path.parent for path in FORMATS.rglob("summary.json"))


class Epoch(Section):
    verified: Annotated[float, Share("The share of its writes that were checked")]


class Store(Section):
    stored: Annotated[int, Measure("Messages")]
    epochs: Annotated[dict[str, Epoch], ByName("Each epoch", "epoch")]


class StoreSection(Section):
    store: Annotated[Store, Note("What the store did")]


def edited(folder, edit):
    summary = json.loads((FORMATS / "1" / "summary.json").read_text())
    edit(summary)
    (folder / "summary.json").write_text(json.dumps(summary))
    return summary


def test_the_page_of_figures_is_up_to_date():
    assert (ROOT / "docs" / "figures.md").read_text() == reference.markdown(), "run `make reference`"


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_summary_keeps_its_keys_order_and_kinds_of_number(folder):
    stored = json.loads((folder / "summary.json").read_text())
    if stored["status"] != "completed":
        stored["expectations"] = [each | {"passed": None} for each in stored["expectations"]]
    assert json.dumps(testbed.load(folder).summary) == json.dumps(stored)


def test_figures_that_no_model_defines_are_kept_and_found(tmp_path):
    def add(summary):
        summary["store"] = {"stored": 7, "detected_s": None, "kind": "plain"}
        summary["flows"]["stream"] |= {"lost": {"no_route": 2}}
        summary["flows"]["stream"]["latency_ms"]["p99"] = 140.5
        summary["nodes"]["gw"]["charge_uc"] = {"radio": 1.5}

    stored = edited(tmp_path, add)
    result = testbed.load(tmp_path)
    assert result.summary == stored
    added = result.figures.drop(testbed.load(FORMATS / "1").figures.index)
    assert added.fillna(-1).to_dict() == {
        "flows.stream.latency_ms.p99": 140.5,
        "flows.stream.lost.no_route": 2,
        "nodes.gw.charge_uc.radio": 1.5,
        "store.stored": 7,
        "store.detected_s": -1,
    }


def test_a_value_of_the_wrong_type_is_refused_with_its_key(tmp_path):
    edited(tmp_path, lambda summary: summary["flows"]["stream"].update(sent="many"))
    with pytest.raises(testbed.InputError, match=r"summary\.json is damaged: flows\.stream\.sent"):
        testbed.load(tmp_path)


def test_a_run_writes_every_key_and_expect_reaches_every_figure(tmp_path):
    flow = {"from": "both", "to": "a", "protocol": "frames", "traffic": {"every": "100ms", "size": "20B"}}
    scenario = {
        "duration": "1s",
        "defaults": {"firmware": "probe", "backend": "native"},
        "nodes": {name: {"position": [x, 0]} for x, name in enumerate("abc")},
        "groups": {"both": {"nodes": ["b", "c"]}},
        "flows": {"f": flow},
    }
    result = testbed.run(scenario, tmp_path)
    assert list(result.summary) == [key for key in Summary.model_fields if key != "networks"]
    of_multicasts = ("messages", "reached_all", "last_member_ms")
    assert list(result.summary["flows"]["f"]) == [
        n for n in FlowFigures.model_fields if n not in of_multicasts
    ]
    figures = summary_figures(load_stored_scenario(tmp_path))
    assert "flows.f.members.c.latency_ms.p95" in result.figures
    for path in result.figures.index.drop("lag_ms"):
        assert list(figures.expand(tuple(path.split("."))).values()) == [measure_of(path)], path


def test_a_plug_in_adds_figures_and_their_key_paths_with_one_section():
    part = StoreSection(store=Store(stored=3, epochs={"first": Epoch(verified=0.5)}))
    summary = Summary(format=1, status="completed", seed=1).extended(part)
    assert summary.numbers() == {"store.stored": 3, "store.epochs.first.verified": 0.5}
    level = Level.of(Summary).extended(Level.of(StoreSection, epochs=["first"]))
    assert list(level.expand(("store", "epochs", "*", "*"))) == [("store", "epochs", "first", "verified")]
    with pytest.raises(ValueError, match="unknown epoch 'frist'"):
        level.expand(("store", "epochs", "frist", "verified"))


def test_added_figures_come_before_a_flows_members():
    flow = FlowFigures(sent=1, members={"a": MemberFigures(sent=1)}).extended(Epoch(verified=1))
    assert list(flow.as_dict()) == ["sent", "verified", "members"]


def test_a_plug_in_cannot_replace_a_figure():
    class Counted(Section):
        sent: Annotated[int, Measure("Its own count")]

    with pytest.raises(ValueError, match="Counted defines 'sent'"):
        MemberFigures().extended(Counted(sent=1))


def test_a_figure_needs_a_description():
    class Bare(Section):
        count: int

    with pytest.raises(TypeError, match=r"Bare\.count needs a note"):
        Level.of(Bare)
