"""On which channel, and how well, each node hears the others. The form's values follow from that."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow.compute as pc

from testbed.results.pieces import Pieces
from testbed.scenario.model import Scenario
from testbed.scenario.model.event_views import Reception

_ASSUMED_MARGIN_DB = 40.0  # of a node that has heard nothing yet


class Receptions:
    def __init__(self, folder: Path, scenario: Scenario) -> None:
        self._nodes = scenario.nodes
        self._frames = Pieces(folder, "frames")
        self._taken = 0
        self._channels = {name: node.channel for name, node in scenario.nodes.items()}
        self._margins_db: dict[str, float] = {}

    def now(self, reported_channels: Mapping[str, int]) -> list[Reception]:
        """In the order of the nodes. One that reports its channel does so before its next frame shows it."""
        self._catch_up()
        return [
            Reception(reported_channels.get(name, channel), self._margins_db.get(name, _ASSUMED_MARGIN_DB))
            for name, channel in self._channels.items()
        ]

    def _catch_up(self) -> None:
        """By what a node got, since it also sends on other channels when it looks for its mesh."""
        for index in range(self._taken, self._frames.count()):
            rows = self._frames.read(index, ["receiver", "channel", "fate", "rssi_dbm"])
            self._taken += 1
            by_node = rows.filter(pc.field("fate") == "delivered").group_by("receiver", use_threads=False)
            for row in by_node.aggregate([("channel", "last"), ("rssi_dbm", "max")]).to_pylist():
                if (name := row["receiver"]) in self._nodes and row["rssi_dbm_max"] is not None:
                    margin_db = row["rssi_dbm_max"] - self._nodes[name].sensitivity_dbm
                    self._channels[name] = row["channel_last"]
                    self._margins_db[name] = max(margin_db, self._margins_db.get(name, margin_db))
