"""`testbed survey`"""

import gzip
import tempfile
from pathlib import Path

import click

from testbed.basics import CHANNELS
from testbed.batch import run_scenario
from testbed.cli.options import bench_option, scenario_options
from testbed.cli.outcome import judge
from testbed.cli.progress import progress_bar
from testbed.errors import InputError
from testbed.mesh.control import Options
from testbed.mesh.survey import Survey
from testbed.scenario import load_scenario
from testbed.scenario.schema.boards import with_bench


@click.command()
@scenario_options
@bench_option
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="NAME.k7 or NAME.k7.gz"
)
@click.option("--channel", "channels", type=click.IntRange(11, 26), multiple=True, help="[default: all 16]")
@click.option(
    "--frames", type=click.IntRange(1, 100_000), default=100, show_default=True, help="In each turn."
)
@click.option(
    "--size", type=click.IntRange(17, 127), default=127, show_default=True, help="Of a frame, in bytes."
)
@click.option(
    "--rounds", type=click.IntRange(1), default=1, show_default=True, help="Over all nodes and channels."
)
def survey(
    path: Path,
    seed: int | None,
    backend: str | None,
    overrides: tuple[str, ...],
    bench: Path | None,
    out: Path,
    channels: tuple[int, ...],
    frames: int,
    size: int,
    rounds: int,
) -> int:
    """Measure every link between a scenario's nodes, and write a K7 trace."""
    site = load_scenario(path, overrides=overrides, seed=seed, backend=backend)
    site = with_bench(site, bench) if bench else site
    plan = Survey(site, sorted(set(channels or CHANNELS)), frames, size, rounds)
    try:
        out.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write the trace to {out}: {error.strerror}") from error
    try:
        with tempfile.TemporaryDirectory(prefix="testbed-survey-") as folder, progress_bar() as show:
            summary = run_scenario(
                plan.scenario,
                Path(folder),
                Options(on_progress=show),
                on_start=plan.on_start,
                on_second=[plan.on_second],
            )
    except BaseException:
        out.unlink()
        raise
    lines = list(plan.lines(location=path.stem))
    data = "".join(f"{line}\n" for line in lines).encode()
    out.write_bytes(gzip.compress(data) if out.suffix == ".gz" else data)
    click.echo(f"{out} has {len(lines) - 2} measurements. Replay it with `links: {{trace: {out}}}`.")
    return judge(summary)
