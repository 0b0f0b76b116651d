"""`testbed run`"""

import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from testbed.cli.loading import lasting_imports
from testbed.cli.options import bench_option, scenario_options
from testbed.cli.progress import progress_bar
from testbed.errors import InputError
from testbed.scenario import load_scenario
from testbed.scenario.schema.boards import with_bench
from testbed.summary.run import Status
from testbed.views.influx import GRAFANA

T = TypeVar("T")


def _call_each(calls: Iterable[Callable[[T], None]], argument: T) -> None:
    for call in calls:
        call(argument)


@click.command()
@scenario_options
@click.option("--out", type=click.Path(path_type=Path), help="The result folder. [default: results/NAME-N]")
@click.option("--overwrite", is_flag=True, help="Replace the results that are in that folder.")
@click.option("--live", is_flag=True, help="Watch and steer the run in a browser.")
@click.option("--port", type=click.IntRange(0, 65535), help="The page's port. [default: a free one]")
@click.option("--paused", is_flag=True, help="With --live: wait one second into the measured time.")
@click.option(
    "--pace", type=float, metavar="TIMES", help="Measure at most this many times faster than real time."
)
@click.option("--realtime", is_flag=True, help="Let the measured time follow the wall clock.")
@click.option(
    "--cores",
    type=int,
    metavar="N",
    help="Count on this many for Renode's nodes. [default: those that are idle]",
)
@bench_option
@click.option("--tun", is_flag=True, help="Make Linux the server, in a network namespace of its own.")
@click.option("--exec", "command", help="With --tun: run this shell command there, and end with it.")
@click.option(
    "--influx", metavar="URL", help="Stream the metrics to this InfluxDB. A token comes from INFLUX_TOKEN."
)
@click.option(
    "--grafana",
    metavar="URL",
    default=GRAFANA,
    help="Grafana, for the link that --influx prints.",
)
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Write `expect` as JUnit XML.")
@click.option("--gdb", metavar="NODE", help="Halt that node at its first instruction, and wait for gdb.")
@click.option(
    "--gdb-port", type=click.IntRange(0, 65535), default=3333, show_default=True, help="On loopback."
)
def run(
    path: Path,
    seed: int | None,
    backend: str | None,
    overrides: tuple[str, ...],
    out: Path | None,
    overwrite: bool,
    live: bool,
    port: int | None,
    paused: bool,
    pace: float | None,
    realtime: bool,
    cores: int | None,
    bench: Path | None,
    tun: bool,
    command: str | None,
    influx: str | None,
    grafana: str,
    junit: Path | None,
    gdb: str | None,
    gdb_port: int,
) -> int:
    """Run one scenario."""
    if not live and (paused or port is not None):
        raise InputError("--paused and --port need --live")
    if command is not None and not tun:
        raise InputError("--exec needs --tun")
    if pace is not None and (realtime or tun or not 0 < pace < float("inf")):
        raise InputError("--pace must be a number above 0, and cannot go with --realtime or --tun")
    scenario = load_scenario(path, overrides=overrides, seed=seed, backend=backend)
    scenario = with_bench(scenario, bench) if bench else scenario
    # These are slow to load, and a wrong scenario should fail at once. Some only an option needs.
    with lasting_imports():
        from testbed.batch import measure, run_scenario
        from testbed.mesh.control import Options
        from testbed.results.folder import ResultFolder, chosen_folder
        from testbed.simulation.simulation import Stepping
        from testbed.views.live.browser import announce, serve_until_interrupted
        from testbed.views.live.steering import Steering

    stepping = Stepping(cores=cores)
    out = click.get_current_context().with_resource(chosen_folder(out, path.stem))
    ResultFolder.check_free(out, overwrite)
    steering = Steering(scenario, pace, paused)
    on_start = [steering.on_start] if live or pace else []
    if influx is not None:
        from testbed.views.influx.stream import Stream

        stream = Stream(influx, grafana, out)
        on_start.append(stream.on_start)
    with ExitStack() as stack:
        if live:
            from testbed.views.live.server import Server
            from testbed.views.live.shown_runs import SteeredRun

            shown = SteeredRun(out, steering)
            server = stack.enter_context(Server(shown, port or 0))
            announce(server.url)
        if tun:
            from testbed.linux.server import LinuxServer

            linux = stack.enter_context(LinuxServer(scenario, command))
            on_start.append(linux.on_start)
        with progress_bar(is_shown=command is None) as show:
            summary = run_scenario(
                scenario,
                out,
                Options(
                    overwrite, realtime or tun, tun, stepping, gdb=gdb, gdb_port=gdb_port, on_progress=show
                ),
                on_start=partial(_call_each, on_start),
                on_second=[linux.on_second] if tun else [],
                drive=steering.drive if live or steering.pace else measure,
            )
        if live:
            shown.finish(summary)
        from testbed.cli.outcome import judge, print_results
        from testbed.results.junit import write_junit

        print_results(summary, scenario, out)
        status = judge(summary)
        if tun and linux.command_status:
            click.echo(f"the command ended with status {linux.command_status}", err=True)
            status = status or 1
        if junit:
            write_junit(summary, path.stem, junit)
        if live:
            server.show_end()
        if influx is not None:
            stream.finish(summary)
        if live and sys.stdin.isatty() and sys.stderr.isatty() and summary.status != Status.INTERRUPTED:
            serve_until_interrupted()
    return status
