"""report.html: the page of a finished run, with its data and its scripts, in one file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from testbed.scenario.model import Scenario
from testbed.views.page.digest import Digest
from testbed.views.page.html import standalone_page


def end_s(summary: Mapping[str, Any]) -> float:
    """How far measuring, or else the warm-up, got from power-on."""
    return float((summary["warmup_s"] or 0) + (summary["simulated_s"] or 0))


def shown_summary(summary: Mapping[str, Any]) -> dict[str, Any]:
    """A report gets passed around, so it leaves out the network's key."""
    flows = {name: {**flow, "members": None} for name, flow in summary["flows"].items()}
    return {**summary, "flows": flows, "network_key": None, "outcome": _outcome(summary)}


def _outcome(summary: Mapping[str, Any]) -> dict[str, str]:
    """The page's heading, and the style that colours it."""
    status, verdicts = summary["status"], [expectation["passed"] for expectation in summary["expectations"]]
    if status != "completed":
        words = "the run failed" if status == "failed" else status
        return {"kind": "unfinished", "words": f"{words}, expectations not judged" if verdicts else words}
    noun = "expectation" if len(verdicts) == 1 else "expectations"
    if missed := sum(not verdict for verdict in verdicts):
        return {"kind": "missed", "words": f"{missed} of {len(verdicts)} {noun} failed"}
    return {"kind": "met", "words": f"completed, {len(verdicts)} {noun} passed" if verdicts else "completed"}


def write_report(folder: Path, scenario: Scenario, summary: Mapping[str, Any]) -> None:
    digest = Digest(folder, scenario)
    digest.catch_up()
    state = digest.state(end_s(summary)) | {"summary": shown_summary(summary)}
    page = standalone_page(folder.resolve().name, {"state": state, "radios": digest.first_radios()})
    (folder / "report.html").write_text(page, encoding="utf-8")
