"""Shows how a run goes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import click

from testbed.basics import SECOND
from testbed.mesh.progress import Progress

Show = Callable[[Progress], None]


def progress_bar(*, is_shown: bool = True) -> AbstractContextManager[Show]:
    """A bar on a terminal; elsewhere, a line at each phase and each tenth of the measured time."""
    if not is_shown:
        return nullcontext(lambda _: None)
    return _bar() if sys.stderr.isatty() else nullcontext(_lines())


def _state(now: Progress) -> str:
    total = f" of {now.total_ns / SECOND:g}" if now.total_ns else ""
    return f"{now.done_ns / SECOND:.0f}{total} s simulated, {now.speed:.1f} x real time"


def _lines() -> Show:
    shown = None

    def show(now: Progress) -> None:
        nonlocal shown
        tenth = 10 * now.done_ns // now.total_ns if now.total_ns and now.phase == "measuring" else 0
        if (now.phase, tenth) != shown:
            click.echo(f"{now.phase}: {_state(now)}", err=True)
        shown = now.phase, tenth

    return show


@contextmanager
def _bar() -> Iterator[Show]:
    from rich import progress  # slow to load
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[state]}"),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    task = bar.add_task("", total=None, state="")

    def show(now: Progress) -> None:
        bar.start()
        bar.update(task, description=now.phase, completed=now.done_ns, total=now.total_ns, state=_state(now))

    try:
        yield show
    finally:
        bar.stop()
