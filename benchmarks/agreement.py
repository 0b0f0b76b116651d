"""Compares native with emulated TCP goodput, over one to four hops and five seeds."""

import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from testbed.batch import run_scenario
from testbed.scenario import scenario_from_mapping
from testbed.toolchain.builds import source_root

_SEEDS = range(1, 6)


def goodput_kbps(backend: str, hops: int, seed: int) -> float:
    scenario = {
        "duration": "60s",
        "topology": source_root() / "topologies" / f"line-{hops + 1}.yaml",
        "flows": {"upload": {"from": f"n{hops}", "to": "n0", "protocol": "tcp"}},
    }
    with tempfile.TemporaryDirectory() as folder:
        summary = run_scenario(scenario_from_mapping(scenario, seed=seed, backend=backend), Path(folder))
    return summary.flows["upload"].goodput_kbps or 0


def main() -> None:
    print("| Hops | Renode, kb/s | Native, kb/s | Difference |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for hops in range(1, 5):
            runs = [[pool.submit(goodput_kbps, b, hops, s) for s in _SEEDS] for b in ("renode", "native")]
            figures = [[run.result() for run in seeds] for seeds in runs]
            emulated, native = map(statistics.mean, figures)
            cells = " | ".join(f"{statistics.mean(f):.1f} ± {statistics.stdev(f):.1f}" for f in figures)
            print(f"| {hops} | {cells} | {native / emulated - 1:+.1%} |", flush=True)


if __name__ == "__main__":
    main()
