"""Digests the tables of a long run while it goes, on the other core, so that its report is soon made."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from testbed.scenario.model import Scenario

if TYPE_CHECKING:
    from testbed.views.page.digest import Digest

LOOK_EVERY_S = 10.0


class Follower:
    """For a run whose scenario stays as it is."""

    def __init__(self, folder: Path, scenario: Scenario) -> None:
        self._has_ended = threading.Event()
        beside = ThreadPoolExecutor(1)
        self._digest = beside.submit(self._follow, folder, scenario)
        beside.shutdown(wait=False)

    def stop(self) -> "Digest | None":
        """None if the run was too short to look at."""
        self._has_ended.set()
        return self._digest.result()

    def _follow(self, folder: Path, scenario: Scenario) -> "Digest | None":
        digest = None
        while not self._has_ended.wait(LOOK_EVERY_S):
            from testbed.views.page.digest import Digest  # slow to load, and the run can start without it

            digest = digest or Digest(folder, scenario)
            with suppress(OSError):  # the run is joining the parts
                digest.catch_up(but="losses")  # the run's end takes out those that arrived after all
        return digest
