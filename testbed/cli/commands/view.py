"""`testbed view`"""

from pathlib import Path

import click

from testbed.errors import InputError
from testbed.scenario.load import load_stored_scenario


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's port. [default: a free one]"
)
def view(folder: Path, port: int) -> int:
    """Replay a finished run in the browser."""
    # These are slow to load, and `testbed --help` loads every command.
    from testbed.results.reading import read_summary
    from testbed.views.live.browser import announce, serve_until_interrupted
    from testbed.views.live.server import Server

    summary = read_summary(folder)
    if not (folder / "tables").is_dir():
        raise InputError(f"{folder} holds no tables")
    server = Server(folder, load_stored_scenario(folder), port)
    server.finish(summary)
    with server:
        announce(server.url)
        serve_until_interrupted()
    return 0
