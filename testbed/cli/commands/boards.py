"""`testbed boards`"""

import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from testbed.boards import attached
from testbed.boards.bench import ports_of
from testbed.boards.line import Line
from testbed.boards.stand_in import StandIns
from testbed.cli.display import print_table
from testbed.cli.options import bench_option
from testbed.errors import InputError
from testbed.scenario import load_scenario, scenario_from_mapping
from testbed.scenario.model import Node
from testbed.scenario.schema.boards import with_bench
from testbed.simulation.images import flash_content
from testbed.simulation.simulation import built_image

_overrides = click.option("--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Override any key.")


@click.group(invoke_without_command=True)
@click.pass_context
def boards(context: click.Context) -> None:
    """List, flash and check physical boards, or start stand-ins for them."""
    if context.invoked_subcommand is None:
        context.invoke(list_boards)


@boards.command("list")
def list_boards() -> None:
    """List the boards on this machine's USB."""
    found = attached.attached_boards()
    print_table(("port", "serial number"), found.items(), text_columns=2)
    if not found:
        click.echo("No board is attached. `testbed boards stand-in` emulates some.")


def _choice_of_boards(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        _overrides,
        bench_option,
        click.option("--backend", metavar="NAME", help="With `board`, every node is one."),
        click.option("--port", "ports", multiple=True, help="Without a scenario. [default: those on USB]"),
        click.argument("path", metavar="[SCENARIO]", required=False, type=click.Path(path_type=Path)),
    ):
        command = option(command)
    return command


def _images_by_port(
    path: Path | None,
    ports: tuple[str, ...],
    backend: str | None,
    bench: Path | None,
    overrides: tuple[str, ...],
) -> dict[str, Path]:
    if ports if path else (bench or overrides or backend):
        raise InputError("give either --port, or a scenario with its options")
    if path:
        scenario = load_scenario(path, overrides=overrides, backend=backend)
        scenario = with_bench(scenario, bench) if bench else scenario
        nodes = {port: scenario.nodes[name] for name, port in ports_of(scenario).items()}
        schemes = list(scenario.schemes)
    else:
        nodes = dict.fromkeys(ports or attached.attached_boards(), Node())
        schemes = []
    if not nodes:
        raise InputError(f"no node of {path} has `backend: board`" if path else "no board is attached")
    return {port: built_image(node, schemes) for port, node in nodes.items()}


@boards.command()
@_choice_of_boards
@click.option("--all", "every_board", is_flag=True, help="Erase every board on USB, if there are several.")
def flash(every_board: bool, **choice: Any) -> None:
    """Erase boards, and write the firmware that the scenario gives them, or else the built-in one."""
    attached.require_pyocd()
    if (
        not (every_board or choice["path"] or choice["ports"])
        and len(found := attached.attached_boards()) > 1
    ):
        raise InputError(
            f"flashing erases a board, and several are attached: {', '.join(found)}. "
            "Choose with --port or a scenario, or add --all"
        )
    images = _images_by_port(**choice)
    serial_numbers = {port: attached.serial_number_at(port) for port in images}
    for port, image in images.items():
        attached.write_flash(serial_numbers[port], image)
        _check(port, image)


@boards.command()
@_choice_of_boards
def check(**choice: Any) -> None:
    """Check that boards answer, and have the firmware that this host builds."""
    for port, image in _images_by_port(**choice).items():
        _check(port, image)


def _check(port: str, image: Path) -> None:
    with closing(Line(port)) as line:
        identity = line.check_firmware(flash_content(image))
    click.echo(f"{port}: the chip {identity.device_id:016x} has this host's {image.name}")


@boards.command("stand-in")
@click.argument("names", nargs=-1, required=True)
@click.option("--out", type=click.Path(path_type=Path), required=True, help="The folder for their ports.")
@_overrides
def stand_in(names: tuple[str, ...], out: Path, overrides: tuple[str, ...]) -> None:
    """Emulate boards on one desk, until Ctrl-C. Type `unplug NAME`, `plug NAME` or `reset NAME`."""
    desk = {
        "duration": "1s",
        "nodes": {name: {} for name in names},
        "links": [{"between": list(pair), "path_loss": "50dB"} for pair in combinations(set(names), 2)],
    }
    stand_ins = StandIns(scenario_from_mapping(desk, overrides=overrides), out)
    if taken := [name for name in names if (out / name).exists()]:
        raise InputError(f"{out / taken[0]} is in use")
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name in names:
            (out / name).unlink(missing_ok=True)  # a link that leads nowhere
    except OSError as error:
        raise InputError(f"cannot use {out}: {error.strerror}") from error
    stop, ready = threading.Event(), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    threading.Thread(target=_take_orders, args=(stand_ins, ready, out), daemon=True).start()
    stand_ins.serve(stop, ready)


def _take_orders(stand_ins: StandIns, ready: threading.Event, out: Path) -> None:
    ready.wait()
    click.echo(f"Ready: --bench {out / 'bench.yaml'}")
    # Unbuffered, since a thread that waits in sys.stdin's buffer would hold up the exit.
    for line in open(sys.stdin.fileno(), "rb", buffering=0, closefd=False):  # noqa: SIM115
        try:
            stand_ins.order(line.decode(errors="replace"))
        except InputError as error:
            click.echo(f"error: {error}", err=True)
