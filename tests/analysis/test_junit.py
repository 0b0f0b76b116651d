from xml.etree import ElementTree

import pytest
from support.runs import run

from testbed.errors import InputError
from testbed.results.junit import write_junit
from testbed.summary.run import Summary

EXPECTATIONS = [
    {"key": "flows.a.hops", "value": 3, "min": 3, "max": 3, "passed": True},
    {"key": "flows.a.goodput_kbps", "value": 12.5, "min": 20, "max": None, "passed": False},
    {"key": "flows.a.rtt_ms", "value": None, "min": None, "max": 9, "passed": False},
]


def written(tmp_path, **summary):
    write_junit(
        Summary(format=1, seed=1, expectations=EXPECTATIONS, **summary),
        "a <b>",
        tmp_path / "new" / "junit.xml",
    )
    (suite,) = ElementTree.parse(tmp_path / "new" / "junit.xml").getroot()
    return suite, [int(suite.get(count)) for count in ("tests", "failures", "errors", "skipped")]


def test_each_expectation_is_a_test(tmp_path):
    suite, counts = written(tmp_path, status="completed")
    assert (suite.get("name"), counts) == ("a <b>", [4, 2, 0, 0])
    assert [failure.get("message") for failure in suite.iter("failure")] == [
        "flows.a.goodput_kbps is 12.5, and should be at least 20",
        "flows.a.rtt_ms was not measured, and should be at most 9",
    ]


def test_a_broken_run_is_an_error_whatever_its_console_said(tmp_path):
    suite, counts = written(tmp_path, status="failed", error="b said \x1b[0m</error>")
    assert counts == [4, 0, 1, 3]
    assert suite.find("testcase/error").get("message") == "b said \ufffd[0m</error>"


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot write the JUnit report"):
        write_junit(Summary(format=1, seed=1, status="completed"), "a", tmp_path)


def test_the_run_command_writes_what_its_expectations_came_to(tmp_path):
    scenario = """
duration: 2s
warmup: 0s
nodes: {a: {position: [0, 0], backend: native}}
expect: {simulated_s: {min: 1}, nodes.a.radio_duty_cycle: {max: 0}}
"""
    run(tmp_path, scenario, "--junit", tmp_path / "junit.xml", expect=1)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    assert {case.get("name"): [child.tag for child in case] for case in cases} == {
        "run": [],
        "simulated_s": [],
        "nodes.a.radio_duty_cycle": ["failure"],
    }
