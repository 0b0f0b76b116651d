"""What must hold of every summary's `charge_uc`."""

import pytest


def check_charge(summary):
    for name, node in summary["nodes"].items():
        current_ua = node["radio_current_ua"] if node["current_ua"] is None else node["current_ua"]
        parts = [part for part in node["charge_uc"].values() if part is not None]
        assert sum(parts) == pytest.approx(current_ua * summary["simulated_s"], rel=1e-9, abs=1e-4), name
        assert min(parts) >= 0, name
