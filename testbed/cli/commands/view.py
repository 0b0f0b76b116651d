"""`testbed view`"""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="The page's port. [default: a free one]"
)
def view(folder: Path, port: int) -> int:
    """Replay a run in the browser, or follow one that is still going."""
    # These are slow to load, and `testbed --help` loads every command.
    from testbed.views.live.browser import announce, serve_until_interrupted
    from testbed.views.live.server import Server
    from testbed.views.live.shown_runs import StoredRun

    with Server(StoredRun(folder), port) as server:
        announce(server.url)
        serve_until_interrupted()
    return 0
