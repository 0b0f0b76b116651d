"""Where in time a run's points go, so that InfluxDB keeps them and gets none twice.

Some versions accept points from before their retention period and drop them without a word. So a time
is chosen that is known to be kept, and a refusal is never waited for.
"""

import math
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlencode

import pandas as pd
import pyarrow as pa

from testbed.basics import MILLISECOND, SECOND
from testbed.results.folder import read_label
from testbed.views.influx.client import Client
from testbed.views.influx.lines import to_lines

_SHORTEST_RETENTION_S = 3600  # that InfluxDB allows
_GAP_S = 600  # for the drain, which follows the measured time
_USABLE_SHARE = 0.5  # of a retention period, so that points are not about to expire when they arrive


@dataclass(frozen=True)
class Placement:
    label: str
    origin_s: int  # when measuring starts, since 1970

    @classmethod
    def at_clock(cls, folder: Path, clock: datetime) -> "Placement":
        return cls(read_label(folder), round(clock.replace(tzinfo=clock.tzinfo or UTC).timestamp()))

    def dashboard_link(self, grafana: str, duration_s: float) -> str:
        """The range is the whole measured time, which fills from the left however fast the run goes."""
        from_ms = self.origin_s * SECOND // MILLISECOND
        to_ms = from_ms + math.ceil(duration_s * SECOND / MILLISECOND)
        query = urlencode({"var-run": self.label, "from": from_ms, "to": to_ms, "refresh": "5s"})
        return f"{grafana.rstrip('/')}/d/testbed-overview?{query}"


def place(client: Client, folder: Path, clock: datetime, warmup_s: float, duration_s: float) -> Placement:
    """Takes the first that is kept: an earlier copy's time, the scenario's clock, the run's start, or now."""
    at_clock, lead_s = Placement.at_clock(folder, clock), math.ceil(warmup_s)
    now_s, retention_s = int(time.time()), _retention_s(client)
    label, marks = at_clock.label, _read_marks(client, at_clock.label)
    usable_s = (retention_s or _SHORTEST_RETENTION_S) * _USABLE_SHARE
    earliest_s = now_s - usable_s + lead_s  # for the start of measuring, with the warm-up before it
    if marks:
        origin_s = max(marks.values())
        if origin_s - lead_s in marks and origin_s - lead_s > now_s - (retention_s or math.inf):
            return Placement(label, origin_s)
        # Its start has expired, but its end may still lie ahead.
        origin_s = int(max(now_s, earliest_s, max(marks) + lead_s + _GAP_S))
    elif retention_s == math.inf:
        return at_clock
    elif kept_s := [time_s for time_s in (at_clock.origin_s, _started_s(folder)) if time_s >= earliest_s]:
        origin_s = kept_s[0]
    else:
        origin_s = int(max(now_s, earliest_s))
        if marks is None:
            label = f"{label}-{now_s}"  # there may be an earlier copy, and the two must not add up
    times_ns = [(origin_s - lead_s) * SECOND, (origin_s + math.ceil(duration_s)) * SECOND]
    rows = pa.table({"run": [label] * 2, "measuring_starts_s": [origin_s] * 2})
    client.write(to_lines("runs", rows, ["run"], pa.array(times_ns)))
    return Placement(label, origin_s)


def _started_s(folder: Path) -> int:
    file = folder / "label.txt"
    return int(file.stat().st_mtime) if file.is_file() else 0


def _read_marks(client: Client, label: str) -> dict[int, int] | None:
    """An earlier copy left a mark at its start and at its end: by time, when its measuring starts."""
    quoted = label.replace("\\", "\\\\").replace("'", "\\'")
    answer = client.query(f"""SELECT "measuring_starts_s" FROM "runs" WHERE "run" = '{quoted}'""")
    if answer is None:
        return None
    return {row["time"] // SECOND: int(row["measuring_starts_s"]) for row in answer.rows}


def _retention_s(client: Client) -> float | None:
    """Only version 1 is believed: version 2 calls every policy endless."""
    answer = client.query("SHOW RETENTION POLICIES")
    if answer is None or not answer.version.startswith("1."):
        return None
    for policy in answer.rows:
        if policy["name"] == client.policy if client.policy else policy["default"]:
            return pd.Timedelta(policy["duration"]).total_seconds() or math.inf
    return None
