"""What a Dask worker does with a point. All that it needs comes in the task, and all it makes goes back."""

import pickle
import tempfile
from collections.abc import Mapping
from pathlib import Path

from distributed import get_worker

from testbed.errors import SetupError, TestbedError
from testbed.results.inputs import Archive, replace_paths
from testbed.sweep.answers import Answer, Failure, Ran
from testbed.sweep.jobs import plugin_software, software
from testbed.sweep.packing import keep_on_worker, pack
from testbed.sweep.point import run_point


def run_task(
    name: str,
    versions: Mapping[str, str],
    pickled_point: bytes,
    is_shared: bool,
    keys: Mapping[Path, str],
    *packed_inputs: bytes,
) -> Answer:
    """A failure is an answer too, since Dask would log an exception with its arguments.

    `keys` has the sweep's own folder of each of `packed_inputs`.
    """
    try:
        if software() != versions:
            raise SetupError(f"the worker has {software()}, but the sweep needs {versions}")
        places = {
            folder: keep_on_worker(key, packed)
            for (folder, key), packed in zip(keys.items(), packed_inputs, strict=True)
        }

        def here(path: Path) -> Path:
            return next(
                (places[above] / path.relative_to(above) for above in path.parents if above in places), path
            )

        try:
            scenario, archive, plugins = pickle.loads(pickled_point)
        except (ImportError, AttributeError) as error:
            raise SetupError(
                f"the worker lacks a scheme or a service that the sweep needs: {error}"
            ) from None
        if plugin_software(scenario) != plugins:
            raise SetupError(f"the worker has {plugin_software(scenario)}, but the sweep needs {plugins}")
        scenario = replace_paths(scenario, here)
        archive = Archive({here(path): stored for path, stored in archive.paths.items()}, archive.digests)
        # Dask clears its own folder after a worker that was killed.
        with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as scratch:
            out = Path(scratch, name)
            ran = run_point(scenario, archive, out, is_shared, _stop_if_cancelled)
            return Ran(pack(out), ran.is_reused)
    except (TestbedError, OSError) as error:
        return Failure(str(error))


def _stop_if_cancelled() -> None:
    """Dask cannot stop a task that has begun, and a shared cluster should not go on with an abandoned one."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    if task is None or task.state == "cancelled" or worker.status.name in ("closing", "closed"):
        raise KeyboardInterrupt  # which ends a run as interrupted
