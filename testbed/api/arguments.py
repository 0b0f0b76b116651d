"""What `run`, `start` and `run_sweep` make of their common arguments."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from testbed.scenario import Scenario, load_scenario, scenario_from_mapping
from testbed.scenario.schema.boards import with_bench


def read_scenario(
    scenario: str | PathLike[str] | Mapping[str, object],
    seed: int | None,
    backend: str | None,
    overrides: Mapping[str, object] | Sequence[str],
    bench: str | PathLike[str] | None,
    *,
    open_end: bool = False,
) -> tuple[str, Scenario]:
    """With the name of its default folder."""
    texts = as_options(overrides)
    if isinstance(scenario, Mapping):
        name = "run"
        loaded = scenario_from_mapping(
            scenario, overrides=texts, seed=seed, backend=backend, open_end=open_end
        )
    else:
        name = Path(scenario).stem
        loaded = load_scenario(scenario, overrides=texts, seed=seed, backend=backend, open_end=open_end)
    return name, with_bench(loaded, Path(bench)) if bench else loaded


def as_options(overrides: Mapping[str, object] | Sequence[str]) -> Sequence[str]:
    if isinstance(overrides, Mapping):
        return [f"{key}={json.dumps(v, default=str, ensure_ascii=False)}" for key, v in overrides.items()]
    return [overrides] if isinstance(overrides, str) else overrides
