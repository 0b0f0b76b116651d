"""report.html: the page of a finished run, with its data and its scripts, in one file."""

from pathlib import Path

from testbed.errors import SetupError
from testbed.scenario.model import Scenario
from testbed.summary.run import Summary
from testbed.views.page.digest import Digest
from testbed.views.page.html import standalone_page
from testbed.views.page.messages import RadioWindow, Snapshot, State
from testbed.views.page.outcome import heading, shown_figures
from testbed.views.page.stills import stills

__all__ = ["add_report", "final_state", "shown_figures", "write_report"]

_MOST_LOST_MESSAGES = 500
_MOST_COLLISIONS = 5


def final_state(digest: Digest, summary: Summary, map_at_s: float | None = None) -> State:
    digest.catch_up()
    state = digest.state(summary.end_s, map_at_s=map_at_s)
    state["name"] = summary.scenario or state["name"]
    state["summary"] = shown_figures(summary)
    state["heading"] = heading(summary)
    return state


def add_report(folder: Path, scenario: Scenario, summary: Summary, begun: Digest | None = None) -> None:
    """For a run that has just ended, whose result is whole without it."""
    try:
        write_report(folder, scenario, summary, begun)
    except (OSError, SetupError) as failure:
        summary.warnings.append(f"report.html could not be written: {failure}")


def write_report(folder: Path, scenario: Scenario, summary: Summary, begun: Digest | None = None) -> None:
    digest = begun or Digest(folder, scenario)
    state = final_state(digest, summary)
    lost = digest.lost_messages(_MOST_LOST_MESSAGES)
    snapshot: Snapshot = {
        "state": state,
        "radios": _first_windows(digest),
        "stills": stills(digest, state["until_s"]),
        "lost": lost,
        "hops": digest.hops(lost),
    }
    with (folder / "report.html").open("w", encoding="utf-8") as file:
        file.writelines(standalone_page(state["name"], snapshot))


def _first_windows(digest: Digest) -> list[RadioWindow]:
    windows = [digest.first_radios()]
    while len(windows) < _MOST_COLLISIONS and "collision" in windows[-1]:
        if (window := digest.next_collision(windows[-1]["to_s"])) is None:
            break
        windows.append(window)
    return windows
