"""Runs scenarios as users do, and reads what they leave."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from support.forked import command

ROOT = Path(__file__).parents[2]
TESTBED = [sys.executable, "-m", "testbed"]


@dataclass
class Run:
    folder: Path
    status: int
    stdout: str
    stderr: str

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def capture(self):
        return (self.folder / "capture.pcap").read_bytes()

    def table(self, name):
        return pd.read_parquet(self.folder / "tables" / f"{name}.parquet")

    def log(self, node):
        return (self.folder / "logs" / f"{node}.log").read_text()

    def tshark(self, shown, *fields):
        network_keys = [self.summary["network_key"], *self.summary["later_network_keys"]]
        network_keys += (network["network_key"] for network in self.summary.get("networks", {}).values())
        keys = [f'-ouat:ieee802154_keys:"{key}","1","Thread hash"' for key in network_keys]
        command = ["tshark", "-r", self.folder / "capture.pcap", *keys, "-Y", shown, "-T", "fields"]
        done = subprocess.run(
            [*command, *(f"-e{f}" for f in fields)], capture_output=True, text=True, check=True
        )
        return [line.split("\t") for line in done.stdout.splitlines()]


def write_scenario(folder, scenario):
    """`scenario` is a file, or the text of one."""
    if isinstance(scenario, Path):
        return scenario
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "scenario.yaml").write_text(scenario)
    return folder / "scenario.yaml"


def run(folder, scenario, *options, expect=0):
    done = command("run", write_scenario(folder, scenario), "--out", folder / "out", *options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return Run(folder / "out", done.returncode, done.stdout, done.stderr)


def line(hops, duration="20s", warmup="auto"):
    return f"""
duration: {duration}
warmup: {warmup}
topology: {ROOT}/topologies/line-{hops + 1}.yaml
flows:
  upload: {{from: n{hops}, to: n0, protocol: tcp, traffic: bulk}}
"""
