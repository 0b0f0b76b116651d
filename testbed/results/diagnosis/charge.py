"""Where a node's charge went."""

import pandas as pd

from testbed.results.diagnosis.base.words import percent
from testbed.summary.charge import describe_part
from testbed.summary.digits import written
from testbed.summary.run import Summary

_PARTS_SHOWN = 4
_LEAST_SHARE = 0.01
# They are drawn whether or not the radio is on.
_BESIDE_THE_RADIO = ("sleep", "cryptography", "core", "console", "devices")


def charge_table(summary: Summary) -> pd.DataFrame:
    """In µC, with a row for each node and a column for each part. NaN where it is not known."""
    parts = {name: node.charge_uc or {} for name, node in summary.nodes.items()}
    table = pd.DataFrame(list(parts.values()), pd.Index(list(parts), name="node"), dtype=float)
    return table.rename_axis(columns="part")


def describe_charge(summary: Summary, name: str, *, of_radio_work: bool = False) -> str | None:
    """Without a full stop."""
    node = summary.nodes[name]
    parts = {part: uc for part, uc in (node.charge_uc or {}).items() if uc}
    if of_radio_work:
        parts = {part: uc for part, uc in parts.items() if part not in _BESIDE_THE_RADIO}
    if not parts or not summary.simulated_s:
        return None
    total_uc = sum(parts.values())
    ranked = sorted(parts, key=lambda part: -parts[part])[:_PARTS_SHOWN]
    shown = [part for part in ranked if parts[part] >= _LEAST_SHARE * total_uc]
    shares = (f"{percent(parts[part], total_uc)} went to {describe_part(part)}" for part in shown or ranked)
    current = f"{written(total_uc / summary.simulated_s, 3)} µA"
    if node.current_ua is None:
        lead = f"The radio of {name} drew {current}"
    elif of_radio_work:
        lead = f"{name} drew {current} for the radio's work"
    else:
        lead = f"{name} drew {current}"
    return "; ".join([lead, *shares])
