"""Tables on the terminal. Names and messages are printed as they are, never as markup."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from textwrap import fill
from typing import Generic, NamedTuple, TypeVar

import click
from rich import box
from rich.console import Console
from rich.table import Table

T = TypeVar("T")

_UNWRAPPED_COLUMNS = 200
_WIDEST = 100  # of a run's summary
_GAP = 3  # between two columns
_NOTHING = "-"
_LONGEST_MS = 10_000  # longer times are given in seconds


class Column(NamedTuple, Generic[T]):
    heading: str
    cell: Callable[[T], str]
    is_text: bool = False  # it is aligned to the left
    hides_zeros: bool = False  # it is left out if it has nothing else


def print_sentence(text: str) -> None:
    click.echo(fill(text, _width(), break_long_words=False, break_on_hyphens=False))


def print_figures(heading: str, rows: Mapping[str, T], columns: Iterable[Column[T]], title: str = "") -> None:
    """Leaves out the columns that are empty. Those that do not fit go on in a table below."""
    names = [heading, *rows]
    parts: list[list[tuple[Column[T], list[str]]]] = []
    room = 0
    for column in columns:
        cells = [column.cell(row) for row in rows.values()]
        if set(cells) <= ({_NOTHING, "0"} if column.hides_zeros else {_NOTHING}):
            continue
        if (needed := _GAP + max(map(len, [column.heading, *cells]))) > room:
            parts.append([])
            room = _width() - max(map(len, names))
        parts[-1].append((column, cells))
        room -= needed
    if title and parts:
        print_sentence(title)
    for part in parts:
        headings = [heading, *(column.heading for column, _ in part)]
        are_text = [True, *(column.is_text for column, _ in part)]
        _print(headings, zip(rows, *(cells for _, cells in part), strict=True), are_text)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    _print(headings, rows, [index < text_columns for index in range(len(headings))])


def _width() -> int:
    console = Console()
    return min(console.width, _WIDEST) if console.is_terminal else _WIDEST


def _print(headings: Sequence[str], rows: Iterable[Sequence[str]], are_text: Sequence[bool]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading, is_text in zip(headings, are_text, strict=True):
        table.add_column(heading, justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*row)
    if table.rows:
        console = Console(markup=False, emoji=False, highlight=False)
        if not console.is_terminal:
            console.width = _UNWRAPPED_COLUMNS
        console.print(table)
        console.print()


def figure(value: float | None, pattern: str) -> str:
    return _NOTHING if value is None or math.isnan(value) else pattern.format(value)


def share(value: float | None) -> str:
    """With as many decimals as keep it from reading as all or none."""
    if value is None:
        return _NOTHING
    texts = (f"{value:.{decimals}%}" for decimals in range(1, 10))
    return next((text for text in texts if value in (0, 1) or float(text[:-1]) not in (0, 100)), f"{value:%}")


def milliseconds(value_ms: float | None) -> str:
    is_long = value_ms is not None and value_ms >= _LONGEST_MS
    return figure(value_ms and value_ms / 1000, "{:.1f} s") if is_long else figure(value_ms, "{:.1f} ms")
