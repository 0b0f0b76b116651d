"""The `testbed` command."""

import gc
import importlib
import logging
import os
import pkgutil
import sys

import click

from testbed.cli import commands, plugin_commands
from testbed.cli.loading import lasting_imports
from testbed.errors import TestbedError

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's 700 would have it search a large mesh often


class _Commands(click.Group):
    """Loads only the command that is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*_built_in(), *plugin_commands.names()})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _built_in():
            return plugin_commands.named(cmd_name)
        with lasting_imports():
            module = importlib.import_module(f"{commands.__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command


def _built_in() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(commands.__path__)]


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mesh-testbed")
def testbed() -> None:
    """Runs real IEEE 802.15.4 mesh firmware on emulated chips, over a simulated radio channel."""


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # Arrow's own allocator, mimalloc, holds ever more free memory while a page reads the tables.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads would only spin beside the start
    log = logging.getLogger("testbed")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        sys.exit(testbed.main(standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except TestbedError as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(error.exit_status)
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    finally:
        gc.freeze()  # or Python would search and free every object as it ends
