"""Sends a run to InfluxDB while it goes. The backlog is the tables on disk, so an outage loses nothing."""

import logging
import shlex
import threading
from pathlib import Path

from testbed.basics import SECOND
from testbed.mesh.mesh import Mesh
from testbed.scenario.model import Scenario
from testbed.summary.run import Summary
from testbed.views.influx.client import Client, InfluxError, Outage
from testbed.views.influx.placement import Placement, place
from testbed.views.influx.points import Points

_LOG = logging.getLogger(__name__)
_LOOK_EVERY_S = 1


class Stream:
    def __init__(self, address: str, grafana: str, folder: Path) -> None:
        self._client = Client(address)
        self._client.check_access()
        self._grafana = grafana
        self._folder = folder
        self._thread: threading.Thread | None = None
        self._ended = threading.Event()
        self._summary: Summary | None = None
        self._placement: Placement | None = None
        self._failure: Exception | None = None
        self._is_complete = False

    def on_start(self, mesh: Mesh) -> None:
        self._thread = threading.Thread(target=self._follow, args=[mesh.experiment.scenario], daemon=True)
        self._thread.start()

    def finish(self, summary: Summary) -> None:
        """Sends the rest, once the results are safe. An outage is a warning, and a refusal an error."""
        if self._thread is None:
            return
        self._summary = summary
        self._ended.set()
        self._thread.join()
        if self._is_complete:
            return
        remedy = (
            "InfluxDB lacks part of this run. To fill it in: "
            f"testbed export {shlex.quote(str(self._folder))} --format influx --out URL"
        )
        if not isinstance(self._failure, Outage):
            raise InfluxError(f"{self._failure or 'the stream broke'}. {remedy}")
        _LOG.warning("warning: %s", remedy)

    def _follow(self, scenario: Scenario) -> None:
        points, is_last = Points(self._folder), False
        while not is_last:
            is_last = self._ended.wait(_LOOK_EVERY_S)
            try:
                self._send(points, scenario, self._summary if is_last else None)
                self._is_complete = is_last
            except InfluxError as error:
                if not isinstance(self._failure, type(error)) and (isinstance(error, Outage) or not is_last):
                    _LOG.warning("warning: %s. The run goes on, and its tables keep everything.", error)
                self._failure = error
            except OSError as error:
                self._failure = error if is_last else self._failure  # before that, tables are being joined
        self._client.close()

    def _send(self, points: Points, scenario: Scenario, summary: Summary | None) -> None:
        if self._placement is None:
            if (warmup_s := points.warmup_s()) is None and summary is None:
                return
            duration_s = scenario.duration_ns / SECOND
            self._placement = place(self._client, self._folder, scenario.clock, warmup_s or 0, duration_s)
            _LOG.info("Grafana: %s", self._placement.dashboard_link(self._grafana, duration_s))
        for lines in points.pending(self._placement, summary):
            self._client.write(lines)
            self._failure = None
