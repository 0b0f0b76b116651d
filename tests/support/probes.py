"""Scenarios of probe nodes, run in this process."""

import math

from support.runs import Run

from testbed.batch import run_scenario
from testbed.scenario import scenario_from_mapping


def error_formula_loss(snr_db, size_bytes):
    """IEEE 802.15.4-2006, E.4.1.8."""
    snr = 10 ** (snr_db / 10)
    terms = ((-1) ** k * math.comb(16, k) * math.exp(20 * snr * (1 / k - 1)) for k in range(2, 17))
    return 1 - (1 - 8 / 15 / 16 * sum(terms)) ** (8 * size_bytes)


def frames(source, target, size=127, every="10ms", **keys):
    return {
        "from": source,
        "to": target,
        "protocol": "frames",
        "traffic": {"every": every, "size": f"{size}B"},
        **keys,
    }


def link(one, other, loss_db):
    return {"between": [one, other], "path_loss": f"{loss_db:.4f}dB"}


def survey(folder, backend="native", duration="10s", **keys):
    """Nodes that `links` names need not be listed."""
    linked = [
        end for entry in keys.get("links", ()) if isinstance(entry, dict) for end in entry.get("between", ())
    ]
    keys["nodes"] = {name: {} for name in linked} | keys.get("nodes", {})
    keys["defaults"] = {"firmware": "probe", "backend": backend} | keys.get("defaults", {})
    summary = run_scenario(
        scenario_from_mapping({"duration": duration, **keys}, folder=folder), folder / "out"
    )
    assert summary.is_complete, summary.error
    return Run(folder / "out", 0, "", "")


def arrivals(result, sender=None):
    """The frames table, with `at_s` counted as event times are."""
    table = result.table("frames").sort_values("time_s")
    table["at_s"] = table["time_s"] - result.summary["warmup_s"]
    return table[table["sender"] == sender] if sender else table


def loss(table):
    assert len(table) > 0
    return (table["fate"] != "delivered").mean()
