"""Writes expectations as JUnit XML, which CI systems show as tests."""

import re
from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

from testbed.errors import InputError
from testbed.summary.run import Summary

# XML 1.0 has no way to write these, and an error may quote a node's console.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(summary: Summary, name: str, path: Path) -> None:
    """One test for the run itself, and one for each expectation."""
    write_junit_suites({name: summary}, path)


def write_junit_suites(summaries: Mapping[str, Summary], path: Path) -> None:
    """One suite for each run."""
    root = ElementTree.Element("testsuites")
    root.extend([_suite(name, summary) for name, summary in summaries.items()])
    for element in (root, *root):
        for attribute, tag in _COUNTED.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_NOT_XML.sub("\N{REPLACEMENT CHARACTER}", text) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write the JUnit report to {path}: {error.strerror}") from error


def _suite(name: str, summary: Summary) -> ElementTree.Element:
    host_s = sum(span_s or 0 for span_s in (summary.startup_s, summary.warmup_wall_s, summary.wall_s))
    suite = ElementTree.Element("testsuite", name=name, time=f"{host_s:.3f}")
    run = ElementTree.SubElement(suite, "testcase", classname=name, name="run", time=f"{host_s:.3f}")
    if not summary.is_complete:
        ElementTree.SubElement(run, "error", message=summary.error or summary.status)
    for expectation in summary.expectations:
        case = ElementTree.SubElement(suite, "testcase", classname=name, name=expectation.key)
        if not summary.is_complete:  # a part of a run proves nothing either way
            ElementTree.SubElement(case, "skipped", message="the run did not complete")
        elif not expectation.passed:
            ElementTree.SubElement(case, "failure", message=expectation.describe())
    if summary.warnings:
        ElementTree.SubElement(suite, "system-err").text = "\n".join(summary.warnings)
    return suite
