"""Prints the tables of docs/performance.md."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import click

from benchmarks import alone, compared

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)


def _name(case: Callable[..., object]) -> str:
    return case.__name__.replace("_", "-")


def _print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            click.echo(f"\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
        click.echo(f"| {' | '.join(row)} |")


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice([*map(_name, compared.CASES), *map(_name, alone.CASES)]))
@click.option("--otns", nargs=2, type=_FILE, metavar="OTNS OT_CLI_FTD", help="Time this Release build too.")
@click.option(
    "--contiki", nargs=2, type=_FILE, metavar="SERVER CLIENT", help="rpl-udp's images for cc2538dk."
)
def main(cases: tuple[str, ...], otns: tuple[Path, Path] | None, contiki: tuple[Path, Path] | None) -> None:
    """Runs the named cases, or all. Keep the machine otherwise idle."""

    def is_wanted(case: Callable[..., object]) -> bool:
        return not cases or _name(case) in cases

    given = compared.Given(otns, contiki)
    _print_table(
        compared.HEADINGS, (row for case in compared.CASES if is_wanted(case) for row in case(given))
    )
    _print_table(alone.HEADINGS, (row for case in alone.CASES if is_wanted(case) for row in case()))


main()
